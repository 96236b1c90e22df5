"""Values and policies in worlds of many steps."""

from functools import cache

import numpy as np
import pandas as pd

from tegmentum import tasks
from tegmentum.analysis import greedy_policy, state_values, visits
from tegmentum.analysis.decoding import choice_values
from tegmentum.analysis.references import ActorCritic, optimal_values, play
from tegmentum.findings.as_played import AsPlayed
from tegmentum.findings.finding import Check, Evidence, target
from tegmentum.findings.lab import Lab, Table
from tegmentum.findings.measures import Settings, combinations, rmse, world_of, worth
from tegmentum.recording import Recording
from tegmentum.tasks import Task, generated
from tegmentum.tasks.protocol import HORIZON

SHORTEST_PATHS = {"maze-small": 5, "maze-detour": 8, "maze-rooms": 11}
MAZE_EPISODES = 60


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


def _action_value_checks(task: Task, rec: Recording, horizon: float) -> list[Check]:
    """Q against the policy's true Q, in the run's last half, for the actions taken 10 times in the run."""
    since = rec.trials["start_time"][len(rec.trials) // 2]
    stays, choices = (table[table["time"] >= since] for table in (visits(rec), rec.choices))
    decoded = choice_values(rec).groupby(choices["state"]).mean().stack().rename_axis([None, None])
    true = AsPlayed(world_of(task), stays, choices, horizon).action_values().stack()
    taken = (
        rec.choices.groupby(["state", "action"])
        .size()
        .rename_axis([None, None])
        .reindex(decoded.index, fill_value=0)
    )
    decoded = decoded[taken >= 10].dropna()
    return [
        Check("r of decoded and true Q", decoded.corr(true), at_least=0.9, on_mean=True),
        Check("RMSE of decoded Q", rmse(decoded, true.reindex(decoded.index)), at_most=0.15, on_mean=True),
    ]


@target(enough=0.9)
def active(lab: Lab) -> Evidence:
    """The animal finds a good policy for the 4x3 world, and its matrix holds the true action values.

    Q is decoded from matrix spikes alone, over the last half of the run, for the actions taken 10 times in
    the run. The truth is that of the policy in that half. The greedy policy is read over 30 visits.
    """
    task = tasks.load("gridworld")
    rec = lab.run(lab.animal(), task).recording
    policy = Check("Active 4x3: worth of the greedy policy", worth(task, greedy_policy(rec)), at_least=0.67)
    return Evidence([policy, *_action_value_checks(task, rec, horizon=np.inf)])


@target()
def worlds(lab: Lab) -> Evidence:
    """The matrix holds the true action values in random worlds of 5 to 30 states.

    Half of the states offer two actions. There are 50 episodes for each state; Q is read as in the 4x3 world.
    """
    world = generated.world(2 * lab.seed + 1)
    task = tasks.from_dict(world.to_dict() | {"iti": 0.5, "episodes": 50 * len(world.states)})
    return Evidence(_action_value_checks(task, lab.run(lab.animal(), task).recording, HORIZON))


def _episodes_to_learn(events: pd.DataFrame, maze: str) -> int:
    steps = events[events["kind"] == "state"].groupby("trial").size()
    learned = steps.rolling(5).mean() <= 1.5 * SHORTEST_PATHS[maze]
    return learned.argmax() + 1 if learned.any() else len(steps)


@cache
def _tabular_pace(maze: str, brief: bool) -> float:
    """The episodes that an actor-critic needs, with the settings that were best on other seeds."""
    task, each = tasks.load(maze).with_episodes(MAZE_EPISODES), Lab(brief=brief).each

    def episodes(settings: Settings, seeds: range) -> float:
        played = (play(ActorCritic(**settings), task, seed) for seed in each(seeds))
        return float(np.mean([_episodes_to_learn(run.events, maze) for run in played]))

    grid = combinations(alpha=(0.3, 0.6, 1), actor_alpha=(3, 10, 30), lam=(0, 0.9))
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
