"""Choice and learning in discrete worlds."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit
from scipy.special import expit

import tegmentum as tg
from tegmentum.analysis import action_values, greedy_policy, preferences, state_values
from tegmentum.analysis.references import ActorCritic, optimal_values, play, policy_value, true_q
from validation.target import Measures, Target, clamps, experiment, run

MAZES = {"maze-small": 5, "maze-detour": 8, "maze-rooms": 11}
"""Each maze's shortest path."""
MAZE_EPISODES = 60
LAKE_EPISODES = 500
LAKE_CLAMPS = clamps(serotonin=4, noradrenaline=4, acetylcholine=0.5)
TUNING_SEEDS = range(10)


def _share(result: Any, action: str, first: int, last: int) -> float:
    """Of trials `first` to `last`, counting from 1."""
    return (result.trials["action"][first - 1 : last] == action).mean()


def _worth(task: Any, policy: Any, gamma: float = 1) -> float:
    mdp = task.mdp()
    return mdp.start @ policy_value(mdp, policy, gamma).to_numpy()


@experiment(
    Target("80/20 bandit: best arm in trials 41-60", "acquired", low=0.85, over="the mean"),
    Target("The same trials after a reversal", "reversed", low=0.85, over="the mean"),
    Target("Punishments only: milder arm in trials 41-100", "milder", low=0.8, over="the mean"),
    Target("Control: best arm with SNc lesioned, of choices made", "no_dopamine", 0.4, 0.6, over="the mean"),
    Target("Control: selections with `matrix_d1:snr` cut", "no_direct_path", high=0),
)
def bandits(seed: int) -> Measures:
    reversal = run("reversal", seed)
    lesioned = run("bandit", seed, lesion=["snc"]).summary
    return {
        "acquired": _share(reversal, "left", 41, 60),
        "reversed": _share(reversal, "right", 141, 160),
        "milder": _share(run(tg.task("bandit", amount=-1), seed), "right", 41, 100),
        "no_dopamine": lesioned["choice.left"] / (1 - lesioned["no_selection"]),
        "no_direct_path": 1 - run("bandit", seed, lesion=["matrix_d1:snr"]).summary["no_selection"],
    }


@experiment(
    Target("Softmax: R² of a logistic in the decoded difference of Q", "r2", low=0.95),
    Target("Reaction time of the closest third of choices minus the clearest, ms", "slower", low=0),
)
def softmax(seed: int) -> Measures:
    blocks = [(0.5, 0.5), (0.7, 0.4), (0.4, 0.6), (0.3, 0.3), (0.4, 0.7), (0.6, 0.4)]
    phases = [
        {"name": str(k), "trials": 25, "arms": {"left": a, "right": b}} for k, (a, b) in enumerate(blocks)
    ]
    rec = run({"arms": {"left": 0.5, "right": 0.5}, "phase": phases, "repeat": 4}, seed).recording
    liking = preferences(rec)
    choices = rec.choices.assign(gap=liking["left"] - liking["right"], left=rec.choices["action"] == "left")
    choices = choices.dropna(subset="gap")
    curve = choices.groupby(pd.qcut(choices["gap"], 8), observed=True)[["gap", "left"]].mean()
    (slope, shift), _ = curve_fit(lambda x, a, b: expit(a * x + b), curve["gap"], curve["left"], (1, 0))
    residual = ((curve["left"] - expit(slope * curve["gap"] + shift)) ** 2).mean()
    times = choices.groupby(pd.qcut(choices["gap"].abs(), 3), observed=True)["reaction_time"].mean()
    return {"r2": 1 - residual / curve["left"].var(ddof=0), "slower": 1000 * (times.iloc[0] - times.iloc[-1])}


@experiment(
    Target("Passive 4x3: RMSE of decoded V, states visited 30 times", "rmse", high=0.08, over="the mean")
)
def passive(seed: int) -> Measures:
    task = tg.task("gridworld-passive")
    decoded = state_values(run(task, seed).recording, last=100).query("visits >= 30")["value"]
    return {"rmse": np.sqrt(((decoded - optimal_values(task.mdp(), 1)[decoded.index]) ** 2).mean())}


def _states(rows: list[dict[str, Any]], trials: int, seed: int, **options: Any) -> pd.Series:
    task = {"transitions": rows, "phase": [{"trials": trials}]}
    return state_values(run(task, seed, **options).recording, last=trials // 3)["value"]


@experiment(
    Target("V of a first state that ends in a punishment of 1", "first", -1.15, -0.85),
    Target("Control: the same with no shunt in SNc", "control", high=-2),
)
def bad_start(seed: int) -> Measures:
    rows = [{"state": "start", "reward": -1}]
    return {
        "first": _states(rows, 120, seed)["start"],
        "control": _states(rows, 120, seed, set={"snc.reversal": 12})["start"],
    }


@experiment(
    Target("Even odds of a state worth 1 or -1: V of the state before, truly 0", "fork", over="the mean"),
    Target("V of the bad state, truly -1", "bad", over="the mean"),
    Target("The same with no shunt in SNc", "control", over="the mean"),
)
def bad_turn(seed: int) -> Measures:
    rows = [{"state": "fork", "next": name, "probability": 0.5} for name in ("good", "bad")]
    rows += [{"state": "good", "reward": 1}, {"state": "bad", "reward": -1}]
    control = _states(rows, 300, seed, set={"snc.reversal": 12})
    return {**_states(rows, 300, seed), "control": control["bad"]}


@experiment(
    Target("Active 4x3: worth of the greedy policy", "worth", low=0.67, over="9 in 10 seeds"),
    Target("r of decoded and true Q there, actions taken 10 times", "r_tried", low=0.9, over="the mean"),
    Target("The same with the actions that it rarely takes", "r_all", low=0.9, over="the mean"),
)
def active(seed: int) -> Measures:
    task = tg.task("gridworld")
    rec = run(task, seed).recording
    decoded, true = (
        action_values(rec, last=100).stack(),
        true_q(task.mdp(), 1).stack().rename_axis(["state", None]),
    )
    taken = rec.choices.groupby(["state", "action"]).size().reindex(decoded.index, fill_value=0)
    often = taken.groupby(level=0).transform("sum") >= 30
    return {
        "worth": _worth(task, greedy_policy(rec)),
        "r_tried": decoded[taken >= 10].corr(true),
        "r_all": decoded[often].corr(true),
    }


@experiment(Target("r of decoded and true Q, all arms in eight contexts", "r", low=0.9, over="the mean"))
def contexts(seed: int) -> Measures:
    amounts = np.random.default_rng(seed).uniform(-1, 1, (8, 2))
    rows = [
        {"state": f"context {k}", "action": action, "probability": chance, "reward": reward}
        for k, pair in enumerate(amounts)
        for action, amount in zip(("left", "right"), pair, strict=True)
        for chance, reward in ((0.8, amount), (0.2, 0))
    ]
    starts = sorted({row["state"] for row in rows})
    task = tg.task_from({"transitions": rows, "start": starts, "phase": {"name": "training", "trials": 320}})
    decoded = action_values(run(task, seed).recording, last=25).stack()
    return {"r": decoded.corr(true_q(task.mdp(), 1).stack().rename_axis(["state", None]))}


def _episodes_to_learn(events: pd.DataFrame, shortest: int) -> int:
    """Until five episodes in a row average at most 1.5 times the shortest path."""
    steps = events[events["kind"] == "state"].groupby("trial").size()
    learned = steps.rolling(5).mean() <= 1.5 * shortest
    return learned.argmax() + 1 if learned.any() else len(steps)


def _tabular_pace(maze: str, settings: dict[str, float], seed: int) -> int:
    task = tg.task(maze).with_episodes(MAZE_EPISODES)
    return _episodes_to_learn(play(ActorCritic(**settings), task, seed).events, MAZES[maze])


def _settings(**values: tuple[float, ...]) -> list[dict[str, float]]:
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())]


@cache
def _tuned_for(maze: str) -> dict[str, float]:
    grid = _settings(alpha=(0.3, 0.6, 1), actor_alpha=(3, 10, 30), lam=(0, 0.9))
    return min(grid, key=lambda settings: sum(_tabular_pace(maze, settings, seed) for seed in TUNING_SEEDS))


@experiment(
    *(
        Target(f"`{maze}`: episodes, over a tuned actor-critic's", maze, high=1.5, over="the mean")
        for maze in MAZES
    )
)
def pace(seed: int) -> Measures:
    found = {}
    for maze, shortest in MAZES.items():
        events = run(tg.task(maze).with_episodes(MAZE_EPISODES), seed).recording.events
        tabular = np.mean([_tabular_pace(maze, _tuned_for(maze), fresh) for fresh in range(100, 130)])
        found |= {maze: _episodes_to_learn(events, shortest) / tabular, f"{maze}.tabular": tabular}
    return found


@experiment(Target("`CliffWalking-v1`: steps of the greedy path", "steps", high=17, over="9 in 10 seeds"))
def cliff(seed: int) -> Measures:
    task = tg.task("gym:CliffWalking-v1", reward_unit=13).with_episodes(500)
    return {"steps": min(round(-13 * _worth(task, greedy_policy(run(task, seed).recording, last=200))), 1000)}


def _lake() -> Any:
    return tg.task("gym:FrozenLake-v1").with_episodes(LAKE_EPISODES)


@cache
def _tabular_lake() -> float:
    def worth(settings: dict[str, float], seeds: range) -> float:
        return np.mean(
            [_worth(_lake(), play(ActorCritic(**settings), _lake(), s).policy, 0.99) for s in seeds]
        )

    grid = _settings(alpha=(0.1, 0.3), actor_alpha=(1, 3), lam=(0, 0.6), gamma=(0.99,))
    return worth(max(grid, key=lambda settings: worth(settings, range(3))), range(100, 120))


@experiment(
    Target("`FrozenLake-v1`: greedy worth, over a tuned actor-critic's", "ratio", low=0.9, over="the mean")
)
def lake(seed: int) -> Measures:
    worth = _worth(_lake(), greedy_policy(run(_lake(), seed, set=LAKE_CLAMPS).recording, last=100), 0.99)
    return {"worth": worth, "ratio": worth / _tabular_lake()}


@experiment(
    Target("`CartPole-v1`: steps in episodes 1-20", "first", over="the mean"),
    Target("`CartPole-v1`: steps in episodes 61-80", "last", over="the mean"),
    seeds=3,
)
def cartpole(seed: int) -> Measures:
    steps = run(tg.task("gym:CartPole-v1", reward_unit=100).with_episodes(80), seed).trials["steps"]
    return {"first": steps[:20].mean(), "last": steps[-20:].mean()}


@experiment(
    Target(
        "`skinner`: share of choices that press, late in acquisition", "acquired", low=0.7, over="the mean"
    ),
    Target("The same late in extinction", "extinguished", high=0.3, over="the mean"),
)
def skinner(seed: int) -> Measures:
    choices = run("skinner", seed).recording.choices
    pressing = (choices["action"] == "press").groupby(choices["trial"]).mean()
    return {"acquired": pressing[20:30].mean(), "extinguished": pressing[50:].mean()}
