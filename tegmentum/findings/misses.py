"""What the default circuit is known to miss: `pytest -m seeds` expects exactly these failures.

The validation's page gives a target's cause. The gallery gives a published finding's own `note`.
"""

from typing import NamedTuple


class Miss(NamedTuple):
    cause: str
    checks: tuple[str, ...] = ()
    """The checks that are missed, where the finding's others must still be met. Empty: any may be missed."""


KNOWN_MISSES = {
    "bayer2005": Miss("Past rewards have the right sign, but weigh too little."),
    "frank2004": Miss("A change of dopamine acts mainly as a standing reward or punishment."),
    "jeong2022": Miss("A TD learner that keeps time must dip at the old time."),
    "takahashi2016": Miss("The patch makes all of the circuit's predictions."),
    "tervo2014": Miss("The theory gives noradrenaline the opposite sign."),
    "schweighofer2008_specificity": Miss(
        "By interactions (c) and (d), serotonin moves the other modulators."
    ),
    "action.active": Miss(
        "V lags in the states beside the pit, which the animal learns to avoid, and bounded weights do not "
        "keep the size of an advantage.",
        (
            "r of decoded and true Q there, actions taken 10 times",
            "The same with the actions that it rarely takes",
        ),
    ),
    "action.contexts": Miss("Bounded weights do not keep the size of an advantage."),
    "action.lake": Miss(
        "Few episodes are rewarded, and in between the large D1 step turns dopamine's noise into preferences."
    ),
}
