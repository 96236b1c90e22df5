"""Does a circuit that sets its own modulators earn more than one with the best fixed levels?"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import product
from statistics import fmean

import numpy as np
import pandas as pd

from tegmentum import tasks
from tegmentum.findings.finding import Check, Evidence, target
from tegmentum.findings.lab import Lab, Table, clamps, trial
from tegmentum.findings.measures import world_of

TRIALS = 240
MODULATORS = ("serotonin", "noradrenaline", "acetylcholine")
LEVELS = ((1,), (0.5, 1, 2), (0.25, 0.5, 1, 2, 3))
"""The clamps that are searched. A bandit's reward comes at once, so serotonin has nothing to set."""
ROUNDS = ((15, 2), (4, 5))
"""How many of the best settings so far each round of the search tries, and on how many seeds in all."""
FIRST_SEARCH_SEED = 20

Setting = tuple[float, ...]
"""A clamp for each of `MODULATORS`; or none, which leaves the circuit intact."""
INTACT: Setting = ()
AT_REST: Setting = (1, 1, 1)


def _bandit(chances: list[float], moves_every: int = TRIALS, otherwise: float = 0) -> tasks.Task:
    """Arms that pay 1 with these chances, which move on by one arm after so many trials."""

    def arms(shift: int) -> Table:
        moved = np.roll(chances, shift).tolist()
        return {f"arm {k}": {"amount": [1, otherwise], "weights": [p, 1 - p]} for k, p in enumerate(moved)}

    phases = [{"name": str(k), "trials": moves_every, "arms": arms(k)} for k in range(TRIALS // moves_every)]
    return tasks.from_dict({"arms": arms(0), "phase": phases, "iti": 1.5})


@cache
def bandits() -> dict[str, tasks.Task]:
    return {
        "noisy pair": _bandit([0.7, 0.5], otherwise=-1),
        "noisy four": _bandit([0.65, 0.45, 0.45, 0.45], otherwise=-1),
        "reversing pair": _bandit([1, 0], moves_every=10),
        "rotating four": _bandit([1, 0, 0, 0], moves_every=20),
        "60/40": _bandit([0.6, 0.4]),
        "noisy three": _bandit([0.7, 0.5, 0.3], otherwise=-0.5),
        "reversing 90/10": _bandit([0.9, 0.1], moves_every=30),
        "rotating three": _bandit([1, 0, 0], moves_every=15),
        "75/25": _bandit([0.75, 0.25]),
        "reversing 80/20": _bandit([0.8, 0.2], moves_every=20),
    }


BATTERY = ("noisy pair", "noisy four", "reversing pair", "rotating four")
HELD_OUT = ("60/40", "noisy three", "reversing 90/10", "rotating three")


def _play(lab: Lab, name: str, setting: Setting) -> dict[str, float]:
    """The `score`, from random choice (0) to the best arm (1), and each modulator's mean level."""
    task = bandits()[name]
    result = lab.run(lab.animal(), task, set=clamps(**dict(zip(MODULATORS, setting, strict=False))))
    # What each choice pays on average, which spares the noise of the draws.
    pays = {p.name: pd.Series(world_of(task, p.name).rewards[0], list(task.actions)) for p in task.phases}
    by_chance, best = pays["0"].mean(), pays["0"].max()
    earned = np.mean(
        [pays[phase].get(arm, by_chance) for phase, arm in result.trials[["phase", "action"]].to_numpy()]
    )
    levels = {modulator: result.summary[f"level.{modulator}"] for modulator in MODULATORS}
    return {"score": float((earned - by_chance) / (best - by_chance)), **levels}


def _played(lab: Lab, name: str, setting: Setting, seed: int | None = None) -> dict[str, float]:
    """As `_play`, perhaps on another seed. All seeds make the same search, so the store shares its runs."""
    other = lab if seed is None else replace(lab, seed=seed)
    return other.remember([__name__, name, setting], lambda: _play(other, name, setting))


def _best_setting(lab: Lab, names: Sequence[str]) -> Setting:
    """The clamps that earn most over some tasks."""
    settings = list(lab.each(list(product(*LEVELS))))
    for kept, seeds in lab.each(ROUNDS):
        runs = list(product(names, lab.each(range(FIRST_SEARCH_SEED, FIRST_SEARCH_SEED + seeds))))
        settings = settings[:kept]
        # Each seed takes them in its own order, so that parallel jobs do not all wait for the same run.
        totals = {
            setting: sum(_played(lab, name, setting, seed)["score"] for name, seed in runs)
            for setting in random.Random(lab.seed).sample(settings, len(settings))
        }
        settings.sort(key=totals.__getitem__, reverse=True)
    return settings[0]


def _score(lab: Lab, names: Sequence[str], setting: Setting) -> float:
    return float(np.mean([_played(lab, name, setting)["score"] for name in names]))


@target()
def clamp_search(lab: Lab) -> Evidence:
    """The intact circuit earns more than the best fixed levels of the modulators.

    Four bandits of 240 trials. Two are steady and noisy: their arms pay 1 or -1, with chances of 70/50 and of
    65/45/45/45. Two are sure and volatile: the one arm that pays moves on every 10 trials among two arms, or
    every 20 among four. A score is 0 for random choice and 1 for the best. Each best setting is picked on
    other seeds, among noradrenaline at 0.5, 1 and 2 and acetylcholine at 0.25, 0.5, 1, 2 and 3: all run on
    two seeds, and the best four on five.
    """
    names = lab.each(BATTERY)
    intact, single = _score(lab, names, INTACT), _score(lab, names, _best_setting(lab, names))
    own = fmean(_score(lab, [name], _best_setting(lab, [name])) for name in names)
    return Evidence(
        [
            Check("Score of the best single setting", single),
            Check(
                "The gap: each task's own best setting, minus that", own - single, at_least=0.15, on_mean=True
            ),
            Check("Intact circuit minus the best single setting", intact - single, above=0, on_mean=True),
            Check("The same, minus half of the gap", intact - (own + single) / 2, at_least=0, on_mean=True),
        ]
    )


@target()
def held_out(lab: Lab) -> Evidence:
    """On other tasks too, the intact circuit earns more than one whose modulators are held at rest.

    A steady 60/40 bandit; 70/50/30 where a miss costs 0.5; 90/10 that reverses every 30 trials; and one sure
    arm of three that moves every 15.
    """
    gains = {name: _score(lab, [name], INTACT) - _score(lab, [name], AT_REST) for name in lab.each(HELD_OUT)}
    overall = Check("Intact score minus that at rest", fmean(gains.values()), above=0, on_mean=True)
    return Evidence([overall, *(Check(f"The same, {name}", gain) for name, gain in gains.items())])


@target()
def volatility(lab: Lab) -> Evidence:
    """Acetylcholine is higher under volatility than under steady noise, and near rest in plain
    conditioning."""

    def excess(volatile: str, steady: str) -> Check:
        first, second = (_played(lab, name, INTACT)["acetylcholine"] for name in (volatile, steady))
        return Check(
            f"Acetylcholine, {volatile} minus steady {steady}", first - second, above=0, on_mean=True
        )

    plain = lab.run(lab.animal(), {"trial": {"paired": trial("cue", at=1.5)}, "iti": 3, "episodes": 100})
    return Evidence(
        [
            excess("reversing 90/10", "60/40"),
            excess("reversing 80/20", "75/25"),
            Check("In 100 pairings", plain.summary["level.acetylcholine"], at_least=0.85, at_most=1.15),
        ]
    )
