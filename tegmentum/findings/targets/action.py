"""Choice and learning in discrete worlds."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit
from scipy.special import expit

from tegmentum import tasks
from tegmentum.analysis import action_values, greedy_policy, preferences, state_values
from tegmentum.analysis.references import ActorCritic, optimal_values, play, policy_value, true_q
from tegmentum.experiments.result import Result
from tegmentum.findings.finding import Check, Evidence, target
from tegmentum.findings.lab import Lab, Table, clamps
from tegmentum.findings.measures import rmse, world_of
from tegmentum.tasks import Task

SHORTEST_PATHS = {"maze-small": 5, "maze-detour": 8, "maze-rooms": 11}
MAZE_EPISODES = 60
LAKE_EPISODES = 500
LAKE_GAMMA = 0.99

Settings = dict[str, float]


def _share(result: Result, action: str, first: int, last: int) -> float:
    """The share of trials `first` to `last`, counting from 1, on which the action was chosen."""
    return (result.trials["action"][first - 1 : last] == action).mean()


def _worth(task: Task, policy: Any, gamma: float = 1) -> float:
    """The reward that a policy earns in an episode, on average."""
    world = world_of(task)
    return world.start @ policy_value(world, policy, gamma).to_numpy()


def _true_q(task: Task) -> pd.Series:
    return true_q(world_of(task), 1).stack().rename_axis(["state", None])


@target()
def bandits(lab: Lab) -> Evidence:
    """The better of two arms is learned, and learned again after a reversal."""
    reversal = lab.run(lab.animal(), "reversal")
    acquired, relearned = _share(reversal, "left", 41, 60), _share(reversal, "right", 141, 160)
    milder = _share(lab.run(lab.animal(), tasks.load("bandit", amount=-1)), "right", 41, 100)
    actions = lab.run(lab.animal(), "bandit", lesion=["snc"]).trials["action"]
    without_snc = (actions[actions != ""] == "left").mean()
    selections = 1 - lab.run(lab.animal(), "bandit", lesion=["matrix_d1:snr"]).summary["no_selection"]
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
            Check("Control: selections with `matrix_d1:snr` cut", selections, at_most=0),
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


@target()
def passive(lab: Lab) -> Evidence:
    """The values of the 4x3 world are learned under a fixed policy.

    V is decoded over each state's last 100 visits.
    """
    task = tasks.load("gridworld-passive")
    decoded = state_values(lab.run(lab.animal(), task).recording, last=100).query("visits >= 30")["value"]
    error = rmse(decoded, optimal_values(world_of(task), 1)[decoded.index])
    name = "Passive 4x3: RMSE of decoded V, states visited 30 times"
    return Evidence([Check(name, error, at_most=0.08, on_mean=True)])


def _learned_values(lab: Lab, transitions: list[Table], trials: int) -> pd.Series:
    task = tasks.from_dict({"transitions": transitions, "phase": [{"trials": trials}]})
    return state_values(lab.run(lab.animal(), task).recording, last=trials // 3)["value"]


@target()
def bad_start(lab: Lab) -> Evidence:
    """A first state that is always punished keeps its true value."""
    value = _learned_values(lab, [{"state": "start", "reward": -1}], 120)["start"]
    name = "V of a first state that ends in a punishment of 1"
    return Evidence([Check(name, value, at_least=-1.15, at_most=-0.85)])


@target()
def bad_turn(lab: Lab) -> Evidence:
    """A state that is always bad news keeps near its true value."""
    transitions: list[Table] = [
        *({"state": "fork", "next": name, "probability": 0.5} for name in ("good", "bad")),
        {"state": "good", "reward": 1},
        {"state": "bad", "reward": -1},
    ]
    values = _learned_values(lab, transitions, 300).reindex(["fork", "bad"])
    return Evidence(
        [
            Check("Even odds of a state worth 1 or -1: V of the state before, truly 0", values["fork"]),
            Check("V of the bad state, truly -1", values["bad"]),
        ]
    )


@target(enough=0.9)
def active(lab: Lab) -> Evidence:
    """The animal finds a good policy for the 4x3 world, and its action values are true.

    Q is decoded over each state's last 100 visits, and the greedy policy over its last 30.
    """
    task = tasks.load("gridworld")
    rec = lab.run(lab.animal(), task).recording
    decoded, true = action_values(rec, last=100).stack(), _true_q(task)
    taken = rec.choices.groupby(["state", "action"]).size().reindex(decoded.index, fill_value=0)
    in_familiar_state = taken.groupby(level=0).transform("sum") >= 30
    tried, every = decoded[taken >= 10].corr(true), decoded[in_familiar_state].corr(true)
    return Evidence(
        [
            Check("Active 4x3: worth of the greedy policy", _worth(task, greedy_policy(rec)), at_least=0.67),
            Check("r of decoded and true Q there, actions taken 10 times", tried, at_least=0.9, on_mean=True),
            Check("The same with the actions that it rarely takes", every, at_least=0.9, on_mean=True),
        ]
    )


@target()
def contexts(lab: Lab) -> Evidence:
    """Action values are true in eight contexts with random payoffs.

    Q is decoded over each context's last 25 visits.
    """
    amounts = np.random.default_rng(lab.seed).uniform(-1, 1, (8, 2))
    names = [f"context {k}" for k in range(len(amounts))]
    rows = [
        {"state": name, "action": action, "probability": chance, "reward": reward}
        for name, pair in zip(names, amounts, strict=True)
        for action, amount in zip(("left", "right"), pair, strict=True)
        for chance, reward in ((0.8, amount), (0.2, 0))
    ]
    task = tasks.from_dict({"transitions": rows, "start": names, "phase": {"trials": 320}})
    r = action_values(lab.run(lab.animal(), task).recording, last=25).stack().corr(_true_q(task))
    name = "r of decoded and true Q, all arms in eight contexts"
    return Evidence([Check(name, r, at_least=0.9, on_mean=True)])


def _episodes_to_learn(events: pd.DataFrame, maze: str) -> int:
    steps = events[events["kind"] == "state"].groupby("trial").size()
    learned = steps.rolling(5).mean() <= 1.5 * SHORTEST_PATHS[maze]
    return learned.argmax() + 1 if learned.any() else len(steps)


def _combinations(**values: tuple[float, ...]) -> list[Settings]:
    return [dict(zip(values, each, strict=True)) for each in product(*values.values())]


@cache
def _tabular_pace(maze: str, brief: bool) -> float:
    """The episodes that an actor-critic needs, with the settings that were best on other seeds."""
    task, each = tasks.load(maze).with_episodes(MAZE_EPISODES), Lab(brief=brief).each

    def episodes(settings: Settings, seeds: range) -> float:
        played = (play(ActorCritic(**settings), task, seed) for seed in each(seeds))
        return float(np.mean([_episodes_to_learn(run.events, maze) for run in played]))

    grid = _combinations(alpha=(0.3, 0.6, 1), actor_alpha=(3, 10, 30), lam=(0, 0.9))
    return episodes(min(each(grid), key=lambda settings: episodes(settings, range(10))), range(100, 130))


@target()
def pace(lab: Lab) -> Evidence:
    """Mazes are learned about as fast as by a textbook actor-critic.

    A maze counts as learned when five episodes in a row average at most 1.5 times the shortest path. The
    actor-critic is the best of 18 settings for that maze alone.
    """
    checks = []
    for maze in lab.each(list(SHORTEST_PATHS)):
        events = lab.run(lab.animal(), tasks.load(maze).with_episodes(MAZE_EPISODES)).recording.events
        ratio = _episodes_to_learn(events, maze) / _tabular_pace(maze, lab.brief)
        checks.append(
            Check(f"`{maze}`: episodes, over a tuned actor-critic's", ratio, at_most=1.5, on_mean=True)
        )
    return Evidence(checks)


@target(enough=0.9)
def cliff(lab: Lab) -> Evidence:
    """The animal finds a short way along the cliff.

    500 episodes with a `reward_unit` of 13. The greedy policy is read over each state's last 200 visits.
    """
    task = tasks.load("gym:CliffWalking-v1", reward_unit=13).with_episodes(500)
    policy = greedy_policy(lab.run(lab.animal(), task).recording, last=200)
    steps = min(round(-task.standard_reward * _worth(task, policy)), 1000)  # each step costs 1
    return Evidence([Check("`CliffWalking-v1`: steps of the greedy path", steps, at_most=17)])


def _lake() -> Task:
    return tasks.load("gym:FrozenLake-v1").with_episodes(LAKE_EPISODES)


@cache
def _tabular_lake(brief: bool) -> float:
    """The worth of an actor-critic's policy, with the settings that were best on other seeds."""
    task, each = _lake(), Lab(brief=brief).each

    def worth(settings: Settings, seeds: range) -> float:
        policies = (play(ActorCritic(**settings), task, seed).policy for seed in each(seeds))
        return float(np.mean([_worth(task, policy, LAKE_GAMMA) for policy in policies]))

    grid = _combinations(alpha=(0.1, 0.3), actor_alpha=(1, 3), lam=(0, 0.6), gamma=(LAKE_GAMMA,))
    return worth(max(each(grid), key=lambda settings: worth(settings, range(3))), range(100, 120))


@target()
def lake(lab: Lab) -> Evidence:
    """The slippery lake is learned about as well as by a textbook actor-critic.

    500 episodes, with serotonin and noradrenaline clamped at 4 and acetylcholine at 0.5. The greedy policy is
    read over each state's last 100 visits, its worth is discounted by 0.99, and the actor-critic is the best
    of 8 settings.
    """
    held = clamps(serotonin=4, noradrenaline=4, acetylcholine=0.5)
    policy = greedy_policy(lab.run(lab.animal(), _lake(), set=held).recording, last=100)
    ratio = _worth(_lake(), policy, LAKE_GAMMA) / np.float64(_tabular_lake(lab.brief))
    name = "`FrozenLake-v1`: greedy worth, over a tuned actor-critic's"
    return Evidence([Check(name, ratio, at_least=0.9, on_mean=True)])


@target(seeds=3)
def cartpole(lab: Lab) -> Evidence:
    """The pole stays up for longer with practice.

    The `reward_unit` is 100.
    """
    task = tasks.load("gym:CartPole-v1", reward_unit=100).with_episodes(80)
    steps = lab.run(lab.animal(), task).trials["steps"]
    return Evidence(
        [
            Check("`CartPole-v1`: steps in episodes 1-20", steps[:20].mean()),
            Check("`CartPole-v1`: steps in episodes 61-80", steps[-20:].mean()),
        ]
    )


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
