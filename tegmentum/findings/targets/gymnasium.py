"""Gymnasium's own environments, with no clamps and no `reward_unit`."""

from functools import cache

import numpy as np

from tegmentum import tasks
from tegmentum.analysis import greedy_policy
from tegmentum.analysis.references import ActorCritic, play
from tegmentum.analysis.references.agents import GAMMA
from tegmentum.findings.finding import Check, Evidence, target
from tegmentum.findings.lab import Lab
from tegmentum.findings.measures import Settings, combinations, worth
from tegmentum.tasks import Task

LAKE_GAMMA = 0.99


def _task(name: str, episodes: int) -> Task:
    return tasks.load(f"gym:{name}", iti=0.5).with_episodes(episodes)


@target(enough=0.9)
def cliff(lab: Lab) -> Evidence:
    """The animal finds a short way along the cliff.

    500 episodes. The greedy policy is read over each state's last 200 visits.
    """
    task = _task("CliffWalking-v1", 500)
    result = lab.run(lab.animal(), task)
    greedy = worth(task, greedy_policy(result, last=200))
    steps = min(round(-task.standard_reward * greedy), 1000)  # each step costs 1
    return Evidence(
        [
            Check("`CliffWalking-v1`: steps of the greedy path", steps, at_most=17),
            Check(
                "Median steps that it takes in the last 50 episodes", result.trials["steps"][-50:].median()
            ),
        ]
    )


@cache
def _tabular_lake(gamma: float, brief: bool) -> float:
    """The worth of an actor-critic's policy, with the settings that were best on other seeds."""
    task, each = _task("FrozenLake-v1", 500), Lab(brief=brief).each

    def mean_worth(settings: Settings, seeds: range) -> float:
        policies = (play(ActorCritic(**settings), task, seed).policy for seed in each(seeds))
        return float(np.mean([worth(task, policy, LAKE_GAMMA) for policy in policies]))

    grid = combinations(alpha=(0.1, 0.3), actor_alpha=(1, 3), lam=(0, 0.6), gamma=(gamma,))
    return mean_worth(max(each(grid), key=lambda settings: mean_worth(settings, range(3))), range(100, 120))


@target()
def lake(lab: Lab) -> Evidence:
    """The slippery lake is learned about as well as by a textbook actor-critic.

    500 episodes. The greedy policy is read over each state's last 100 visits, and its worth is discounted by
    0.99. The actor-critic is the best of 8 settings, and learns with that discount too.
    """
    task = _task("FrozenLake-v1", 500)
    found = np.float64(worth(task, greedy_policy(lab.run(lab.animal(), task), last=100), LAKE_GAMMA))
    far, near = (found / _tabular_lake(gamma, lab.brief) for gamma in (LAKE_GAMMA, GAMMA))
    return Evidence(
        [
            Check(
                "`FrozenLake-v1`: greedy worth, over a tuned actor-critic's", far, at_least=0.9, on_mean=True
            ),
            Check("Over that of one that learns with the circuit's discount of 0.9", near),
        ]
    )


@target()
def cartpole(lab: Lab) -> Evidence:
    """The pole stays up for 200 steps within 300 episodes."""
    steps = lab.run(lab.animal(), _task("CartPole-v1", 300)).trials["steps"]
    best = steps.rolling(50, min_periods=min(50, len(steps))).mean().max()
    return Evidence(
        [
            Check(
                "`CartPole-v1`: mean steps of the best 50 episodes in a row", best, at_least=200, on_mean=True
            ),
            Check("Mean steps of the first 20", steps[:20].mean()),
            Check("Mean steps of the last 50", steps[-50:].mean()),
        ]
    )


@target()
def taxi(lab: Lab) -> Evidence:
    """The taxi learns to deliver its passenger, among 500 states, in 1,500 episodes."""
    rec = lab.run(lab.animal(), _task("Taxi-v4", 1500)).recording
    delivered = rec.trials.index.isin(rec.events.query("kind == 'outcome' and amount > 0")["trial"])
    name = "`Taxi-v4`: share of the last 100 episodes that deliver"
    return Evidence([Check(name, delivered[-100:].mean(), at_least=0.9, on_mean=True)])
