"""Does a circuit that sets its own modulators earn more than one with the best fixed levels?"""

import random
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

from tegmentum import tasks
from tegmentum.analysis.references import optimal_values, policy_value
from tegmentum.findings.finding import Check, Evidence, target
from tegmentum.findings.lab import Lab, clamps
from tegmentum.findings.measures import world_of

TRIALS = 300
LEVELS = (0.25, 0.5, 1, 2, 4)
MODULATORS = ("serotonin", "noradrenaline", "acetylcholine")
ROUNDS = ((125, 1), (6, 3), (2, 6))
"""How many of the best settings so far each round of the search tries, and on how many seeds in all."""
FIRST_SEARCH_SEED = 20
ANIMALS = {"steady": 2}
"""Animals per seed, where not one. A run of luck can fix an animal on either arm of the steady bandit."""

Setting = tuple[float, ...]
"""A clamp for each of `MODULATORS`; or none, which leaves the circuit intact."""
INTACT: Setting = ()


@cache
def four_tasks() -> dict[str, tasks.Task]:
    blocks = [{"name": "left", "trials": 30}, {"name": "right", "trials": 30, "reverse": True}]
    delayed = [
        {"state": "offer", "action": "pay", "next": "1", "reward": -0.25},
        {"state": "offer", "action": "refuse"},
        *({"state": str(k), "next": str(k + 1)} for k in range(1, 8)),
        {"state": "8", "reward": 1},
    ]
    made = {
        "steady": tasks.load("bandit", left=0.6, right=0.4),
        "volatile": tasks.from_dict({"arms": {"left": 0.9, "right": 0.1}, "phase": blocks, "repeat": 5}),
        "grid": tasks.load("gridworld"),
        "delay": tasks.from_dict({"transitions": delayed}),
    }
    return {name: task.with_episodes(TRIALS) for name, task in made.items()}


def _play(lab: Lab, name: str, setting: Setting) -> dict[str, float]:
    """The `score`, from random choice (0) to the best (1), and each modulator's mean level."""
    task = four_tasks()[name]
    result = lab.run(lab.animal(), task, set=clamps(**dict(zip(MODULATORS, setting, strict=False))))
    world, earned = world_of(task), result.summary["mean_reward"]
    if task.kind == "bandit":  # what each choice pays on average, which spares the noise of the draws
        pays = {
            p.name: dict(zip(world.actions, world_of(task, p.name).rewards[0], strict=True))
            for p in task.phases
        }
        choices = result.trials[["phase", "action"]].to_numpy()
        earned = float(np.mean([pays[phase].get(arm, 0) for phase, arm in choices]))
    by_chance = world.start @ policy_value(world, None, 1).to_numpy()
    best = world.start @ optimal_values(world, 1).to_numpy()
    levels = {modulator: result.summary[f"level.{modulator}"] for modulator in MODULATORS}
    return {"score": float((earned - by_chance) / (best - by_chance)), **levels}


def _effective(name: str, setting: Setting) -> Setting:
    """The grid cuts serotonin's site, and the other clamps override the rest of what it does."""
    return (1, *setting[1:]) if setting and name == "grid" else setting


def _played(lab: Lab, name: str, setting: Setting, seed: int) -> dict[str, float]:
    """As `_play` on another seed. All seeds make the same search, so the store shares its runs."""
    setting, other = _effective(name, setting), replace(lab, seed=seed)
    return other.remember([__name__, name, setting], lambda: _play(other, name, setting))


def _best_setting(lab: Lab, names: list[str]) -> Setting:
    """The clamps that earn most over some tasks."""
    distinct = {tuple(_effective(name, s) for name in names): s for s in product(LEVELS, repeat=3)}
    settings = list(lab.each(list(distinct.values())))
    for kept, seeds in lab.each(ROUNDS):
        runs = list(product(names, range(FIRST_SEARCH_SEED, FIRST_SEARCH_SEED + seeds)))
        settings = settings[:kept]
        # Each seed takes them in its own order, so that parallel jobs do not all wait for the same run.
        totals = {
            setting: sum(_played(lab, name, setting, seed)["score"] for name, seed in runs)
            for setting in random.Random(lab.seed).sample(settings, len(settings))
        }
        settings.sort(key=totals.__getitem__, reverse=True)
    return settings[0]


def _mean(lab: Lab, name: str, setting: Setting) -> pd.Series:
    seeds = [lab.seed + (k << 32) for k in range(ANIMALS.get(name, 1))]
    return pd.DataFrame([_played(lab, name, setting, seed) for seed in lab.each(seeds)]).mean()


@target()
def clamp_search(lab: Lab) -> Evidence:
    """The intact circuit earns as much as the best fixed levels of the modulators.

    Four tasks of 300 trials: a steady 60/40 bandit, a volatile 90/10 bandit that reverses every 30 trials,
    the 4x3 grid, and a cost of 0.25 that pays 1 after a delay of eight steps. A score is 0 for random choice
    and 1 for the best. A seed has two animals on the steady task, where one run of luck can decide the score.
    Each best setting is picked on other seeds: all 125 combinations of the levels 0.25, 0.5, 1, 2 and 4 run
    on one seed, the best six on three, and the best two on six. Serotonin has no site in the grid, which
    leaves 25 there. The search is noisy on the steady task, so that margin can be too kind.
    """
    names = list(lab.each(list(four_tasks())))

    def clamped_score(setting: Setting, among: list[str]) -> float:
        return float(np.mean([_mean(lab, name, setting)["score"] for name in among]))

    intact = pd.DataFrame({name: _mean(lab, name, INTACT) for name in names})
    scores, mean_levels = intact.loc["score"], tuple(intact.loc[list(MODULATORS)].mean(axis=1).round(3))
    over_best = scores.mean() - clamped_score(_best_setting(lab, names), names)
    over_mean = scores.mean() - clamped_score(mean_levels, names)
    checks = [
        Check("Intact circuit's mean score", scores.mean()),
        Check("Intact minus the best single setting", over_best, at_least=0, on_mean=True),
        Check("Intact minus itself clamped at its mean levels", over_mean, at_least=0, on_mean=True),
    ]
    for name in names:
        margin = scores[name] - 0.9 * clamped_score(_best_setting(lab, [name]), [name])
        checks += [
            Check(f"Intact score, {name} task", scores[name]),
            Check("The same minus 90% of that task's own best setting's", margin, at_least=0, on_mean=True),
        ]
    return Evidence(checks)
