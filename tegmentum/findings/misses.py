"""What the default circuit is known to miss: `pytest -m seeds` expects exactly these failures.

The validation's page gives a target's cause. The gallery gives a published finding's own `note`.
"""

from typing import NamedTuple


class Miss(NamedTuple):
    cause: str
    checks: tuple[str, ...] = ()
    """The checks that are missed, where the finding's others must still be met. Empty: any may be missed."""


KNOWN_MISSES = {
    "eshel2016": Miss(
        "Expectation cancels the whole mean reward, and in the mice about half.",
        ("RMSE against the mice's 14 means (Hz)", "r with the mice's pooled PSTHs"),
    ),
    "tian2015": Miss(
        "The habenula carries a small share of errors of both signs.", ("Omission dip / intact",)
    ),
    "frank2004": Miss("The D1 and D2 pathways do not differ by valence."),
    "bari2019": Miss("The curve is close to the mice's, but the preset was not fitted to it."),
    "miyazaki2014": Miss("After the forced waits, most mice wait until the time limit even without light."),
    "jeong2022": Miss("A TD learner that keeps time must dip at the old time."),
    "takahashi2016": Miss("The patch makes all of the circuit's predictions."),
    "tervo2014": Miss("The theory gives noradrenaline the opposite sign."),
    "critic.delays": Miss(
        "At 60 s the true mean of V is under 0.07. A set point that is 1% off shifts V by as much over so "
        "long a cue.",
        ("Its mean over the true mean",),
    ),
}
