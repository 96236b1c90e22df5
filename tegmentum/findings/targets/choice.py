"""Choice between arms and levers."""

from functools import cache
from statistics import fmean

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit
from scipy.special import expit

from tegmentum import analysis, tasks
from tegmentum.analysis import preferences
from tegmentum.analysis.references import QLearning, play
from tegmentum.experiments.result import Result
from tegmentum.findings.finding import Check, Evidence, target
from tegmentum.findings.lab import Lab, Table, clamps, probe, training
from tegmentum.findings.measures import CLEAR, Settings, chose, combinations, world_of
from tegmentum.tasks import Task, generated

_BANDITS_PER_SEED = 3
_TUNING_BANDITS = range(100, 130)


def _share(result: Result, action: str, first: int, last: int) -> float:
    """The share of trials `first` to `last`, counting from 1, on which the action was chosen."""
    return (result.trials["action"][first - 1 : last] == action).mean()


@target()
def bandits(lab: Lab) -> Evidence:
    """The better of two arms is learned, and learned again after a reversal."""
    reversal = lab.run(lab.animal(), "reversal")
    acquired, relearned = _share(reversal, "left", 41, 60), _share(reversal, "right", 141, 160)
    milder = _share(lab.run(lab.animal(), tasks.load("bandit", amount=-1)), "right", 41, 100)
    actions = lab.run(lab.animal(), "bandit", lesion=["snc"]).trials["action"]
    without_snc = (actions[actions != ""] == "left").mean()
    cut = _share(
        lab.run(lab.animal(), "bandit", lesion=["matrix_d1:snr", "matrix_d2:gpe", "recent:snr"]),
        "left",
        1,
        100,
    )
    return Evidence(
        [
            Check("80/20 bandit: best arm in trials 41-60", acquired, at_least=0.85, on_mean=True),
            Check("The same trials after a reversal", relearned, at_least=0.85, on_mean=True),
            Check("Punishments only: milder arm in trials 41-100", milder, at_least=0.8, on_mean=True),
            Check(
                "Control: best arm with SNc lesioned, of choices made",
                without_snc,
                at_least=0.4,
                at_most=0.6,
                on_mean=True,
            ),
            Check(
                "Control: best arm with the striatum's three taught pathways cut",
                cut,
                at_least=0.4,
                at_most=0.6,
                on_mean=True,
            ),
        ]
    )


@target()
def softmax(lab: Lab) -> Evidence:
    """Choice is a softmax of the decoded action values, and close choices take longer."""
    blocks = [(0.5, 0.5), (0.7, 0.4), (0.4, 0.6), (0.3, 0.3), (0.4, 0.7), (0.6, 0.4)]
    phases = [
        {"name": str(k), "trials": 25, "arms": {"left": a, "right": b}} for k, (a, b) in enumerate(blocks)
    ]
    task = tasks.from_dict({"arms": {"left": 0.5, "right": 0.5}, "phase": phases, "repeat": 4})
    rec = lab.run(lab.animal(), task).recording
    preference = preferences(rec)
    choices = rec.choices.assign(
        gap=preference["left"] - preference["right"], left=rec.choices["action"] == "left"
    ).dropna(subset="gap")
    curve = choices.groupby(pd.qcut(choices["gap"], 8), observed=True)[["gap", "left"]].mean()
    (slope, shift), _ = curve_fit(lambda x, a, b: expit(a * x + b), curve["gap"], curve["left"], (1, 0))
    residual = ((curve["left"] - expit(slope * curve["gap"] + shift)) ** 2).mean()
    explained = 1 - residual / curve["left"].var(ddof=0)
    times = choices.groupby(pd.qcut(choices["gap"].abs(), 3), observed=True)["reaction_time"].mean()
    slower = 1000 * (times.iloc[0] - times.iloc[-1])
    return Evidence(
        [
            Check("Softmax: R² of a logistic in the decoded difference of Q", explained, at_least=0.95),
            Check("Reaction time of the closest third of choices minus the clearest, ms", slower, at_least=0),
        ]
    )


def _gain(task: Task, choices: pd.DataFrame) -> float:
    """What the choices pay on average, from those of chance (0) to the best arm (1). No choice is chance."""
    world = world_of(task)
    pays = pd.Series(world.rewards[0], list(world.actions))
    earned = choices["action"].map(pays).fillna(pays.mean()).mean()
    return (earned - pays.mean()) / (pays.max() - pays.mean())


def _tabular_gain(task: Task, settings: Settings, seeds: range) -> float:
    return float(np.mean([_gain(task, play(QLearning(**settings), task, seed).choices) for seed in seeds]))


@cache
def _tuned_learner(brief: bool) -> Settings:
    each, grid = Lab(brief=brief).each, combinations(alpha=(0.05, 0.1, 0.2, 0.4), beta=(5, 10, 20, 40))
    tuning = [generated.bandit(seed) for seed in each(_TUNING_BANDITS)]
    return max(
        each(grid), key=lambda settings: sum(_tabular_gain(task, settings, range(1)) for task in tuning)
    )


@target()
def generated_bandits(lab: Lab) -> Evidence:
    """Random bandits of 2 to 30 arms are learned about as well as by a tuned Q-learner.

    Three bandits a seed, with rewards, punishments or both, amounts of 0.1 to 100 and intervals of 0.3 to 3
    s. A gain is 0 for chance and 1 for always taking the best arm. The Q-learner has the best of 16 settings
    on 30 other bandits, senses the same scaled amounts, and plays each bandit ten times.
    """
    numbers = range(_BANDITS_PER_SEED * lab.seed, _BANDITS_PER_SEED * (lab.seed + 1))
    bandits = [generated.bandit(number) for number in lab.each(numbers)]
    own = fmean(_gain(task, lab.run(lab.animal(), task).recording.choices) for task in bandits)
    tabular = fmean(_tabular_gain(task, _tuned_learner(lab.brief), range(10)) for task in bandits)
    return Evidence(
        [
            Check("Gain over chance", own),
            Check("A tuned Q-learner's", tabular),
            Check("The gain minus 90% of the Q-learner's", own - 0.9 * tabular, at_least=0, on_mean=True),
        ]
    )


@target()
def sure_rewards(lab: Lab) -> Evidence:
    """No animal locks onto the smaller of two sure rewards.

    Five animals a seed, with amounts of 0.5 against 1, or 2 against 4. Each gets 60 trials.
    """
    shares = []
    for session, small in enumerate(lab.each([0.5, 2, 0.5, 2, 0.5])):
        arms = {"small": {"amount": small}, "large": {"amount": 2 * small}}
        task = tasks.from_dict({"arms": arms, "episodes": 60, "iti": 1})
        shares.append(_share(lab.run(lab.animal(), task, session), "large", 31, 60))
    return Evidence(
        [Check("The larger reward in trials 31-60, in the worst animal", np.min(shares), at_least=0.8)]
    )


def _forced_and_free(**arms: float) -> Table:
    return {"arms": arms, "trial": {"free": {}} | {arm: {"arms": [arm]} for arm in arms}, "iti": (1.2, 1.6)}


@target()
def forced(lab: Lab) -> Evidence:
    """Forced trials alone teach which arm is better.

    100 trials on an arm that pays 90% and 100 on one that pays 10%; then 50 free choices with no learning.
    """
    phases = [training(good=100, bad=100), probe("test", {"free": 50})]
    rec = lab.run(lab.animal(), _forced_and_free(good=0.9, bad=0.1) | {"phase": phases}).recording
    return Evidence([Check("Good choices", chose(rec, "good", "test").mean(), at_least=0.8)])


@target()
def chosen_value(lab: Lab) -> Evidence:
    """A reward surprises more on a 20% arm than on an 80% arm.

    Forced and free trials in one state, with no delay; the responses are those of the last half. The control
    cuts the chosen action's way to the pallidum.
    """
    phases = [training(name, rich=50, poor=50, free=25) for name in ("early", "late")]
    task = _forced_and_free(rich=0.8, poor=0.2) | {"phase": phases}

    def checks(*lesion: str) -> list[Check]:
        rec = lab.run(lab.animal(), task, lesion=lesion).recording
        paid = analysis.select(rec, "outcome", phase="late")
        arms = paid["trial"].map(rec.choices.set_index("trial")["action"]).to_numpy()
        means = pd.Series(analysis.response(rec, paid["time"])).groupby(arms).mean().reindex(["poor", "rich"])
        return [
            Check("SNc response on the 20% arm, Hz", means["poor"], above=CLEAR),
            Check("The same minus twice that on the 80% arm", means["poor"] - 2 * means["rich"], at_least=0),
        ]

    return Evidence(checks(), checks("chosen_better:pallidum", "chosen_worse:pallidum"))


@target()
def all_punished(lab: Lab) -> Evidence:
    """Where every action is punished, the animal still acts, and takes the mildest.

    Three arms that cost 1, 1.5 and 2 standard rewards, for 80 trials.
    """
    arms = {str(cost): {"amount": -cost} for cost in (1, 1.5, 2)}
    result = lab.run(lab.animal(), {"arms": arms, "episodes": 80, "iti": 1})
    return Evidence([Check("The mildest arm, of trials 41-80", _share(result, "1", 41, 80), at_least=0.8)])


@target()
def repetition(lab: Lab) -> Evidence:
    """The animal tends to repeat itself, by way of `habit`.

    300 choices between two arms that never pay, with dopamine clamped so that nothing is learned from its
    noise. The control has a lesion of `habit`.
    """
    task = {"arms": {"left": 0, "right": 0}, "episodes": 300, "iti": 0.5}

    def checks(*lesion: str) -> list[Check]:
        still = clamps(dopamine=1, aversive_dopamine=1)
        left = chose(lab.run(lab.animal(), task, lesion=lesion, set=still).recording, "left")
        return [Check("Share of choices that repeat the last", (left.diff()[1:] == 0).mean(), above=0.56)]

    return Evidence(checks(), checks("habit"))


@target()
def skinner(lab: Lab) -> Evidence:
    """Pressing a lever is acquired, and extinguished."""
    rec = lab.run(lab.animal(), "skinner").recording
    pressing = (rec.choices["action"] == "press").groupby(rec.choices["trial"]).mean()
    late = pressing.groupby(rec.trials["phase"]).agg(lambda sessions: sessions.tail(10).mean())
    return Evidence(
        [
            Check(
                "`skinner`: share of choices that press, late in acquisition",
                late["acquisition"],
                at_least=0.7,
                on_mean=True,
            ),
            Check("The same late in extinction", late["extinction"], at_most=0.3, on_mean=True),
        ]
    )


@target()
def dead_lever(lab: Lab) -> Evidence:
    """Pressing dies away when a lever stops paying, at the default cost.

    Eight paid sessions of 30 s, then 20 unpaid ones. The last four of each are compared.
    """
    unpaid = {"name": "extinction", "trials": 20, "levers": {"press": {"probability": 0}}}
    task = {"duration": 30, "levers": {"press": {}}, "phase": [{"name": "paid", "trials": 8}, unpaid]}
    rec = lab.run(lab.animal(), task).recording
    presses = (rec.choices["action"] == "press").groupby(rec.choices["trial"]).sum()
    late = 2 * presses.groupby(rec.trials["phase"]).agg(lambda sessions: sessions.tail(4).mean())
    return Evidence(
        [
            Check("Presses a minute when paid", late["paid"], at_least=15),
            Check("In extinction, over that", late["extinction"] / late["paid"], below=0.2, on_mean=True),
        ]
    )
