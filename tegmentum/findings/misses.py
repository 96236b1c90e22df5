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
    "frank2004": Miss("The animal gives the worst option up before it has learned how bad that is."),
    "amo2022": Miss("The peak moves back, but is not always at the cue by the last trials."),
    "ang2021": Miss("The animal reverses within a few trials, with or without acetylcholine."),
    "bari2019": Miss("The preset was not fitted to these mice."),
    "jeong2022": Miss("A TD learner that keeps time must dip at the old time."),
    "takahashi2016": Miss("The patch makes all of the circuit's predictions."),
    "tervo2014": Miss("The theory gives noradrenaline the opposite sign."),
    "critic.delays": Miss(
        "At 60 s the true mean of V is under 0.07. A set point that is 1% off shifts V by as much over so "
        "long a cue.",
        ("Its mean over the true mean",),
    ),
    "action.passive": Miss("Falls into the pit are too rare to keep acetylcholine low, so each moves V far."),
    "action.active": Miss(
        "A few falls into the pit can turn an animal from its best path, and the actions that it has given "
        "up then keep stale values."
    ),
    "choice.generated_bandits": Miss(
        "Each loss revives the arms that were given up, which is costly where there are many."
    ),
    "choice.sure_rewards": Miss(
        "An animal that first meets the smaller reward may take 40 trials to leave it."
    ),
    "choice.repetition": Miss("The tendency is small, and 300 choices do not show it in every animal."),
    "metalearning.stimuli": Miss("A pause in dopamine stirs the LC less than a burst does."),
    "critic.contingency": Miss("The cause is not known."),
    "metalearning.clamped": Miss(
        "Beta is estimated against Q alone, and `recent` and `habit` sway choices too."
    ),
    "metalearning.nuclei": Miss(
        "Beta is estimated against Q alone, and `recent` and `habit` sway choices too."
    ),
    "metalearning.exploration": Miss("Twenty choices of one animal give only a rough share."),
    "gymnasium.lake": Miss("Not the horizon: an actor-critic that shares it does far better."),
    "gymnasium.cartpole": Miss("Place cells share out one state's activity, so each learns slowly."),
}
