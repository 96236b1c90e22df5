"""The tasks that the search plays, as tables for the stand-in."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from stand_in import BRANCH, END, Table

from tegmentum import tasks
from tegmentum.tasks import generated
from tegmentum.tasks.arrays import MDP


class World(NamedTuple):
    """One of the package's tasks, with its states and actions in the same order in both forms."""

    table: Table
    mdp: MDP


def _tabulate(task: tasks.Task, reward_unit: float = 1) -> World:
    # An MDP holds only expected rewards, and the animal must meet each result's own.
    mdp, moves = task.mdp(), task._world.dynamics(0).moves
    places = {state: index for index, state in enumerate(mdp.states) if state in moves}
    most_results = max(len(results) for offer in moves.values() for results in offer.values())
    branches = np.zeros((*mdp.offered.shape, most_results), BRANCH)
    branches["next"] = END
    for state, offer in moves.items():
        for action, results in offer.items():
            branches[places[state], mdp.actions.index(action), : len(results)] = [
                (result.probability, result.reward / reward_unit, places.get(result.next, END))
                for result in results
            ]
    return World(Table(branches, mdp.offered, mdp.start), mdp)


@cache
def named(name: str, reward_unit: float = 1) -> World:
    """A built-in task or a Gymnasium world, in which `reward_unit` is one standard reward."""
    return _tabulate(tasks.load(name), reward_unit)


@cache
def random_world(seed: int) -> World:
    return _tabulate(generated.world(seed))


def bandit(probabilities: ArrayLike, amounts: ArrayLike = 1, otherwise: float = 0) -> Table:
    """Arms that each pay their amount with their probability, and else pay `otherwise`."""
    chances = np.asarray(probabilities, float)
    branches = np.zeros((1, len(chances), 2), BRANCH)
    branches["next"] = END
    paying, failing = branches[0].T
    paying["probability"], paying["reward"] = chances, amounts
    failing["probability"], failing["reward"] = 1 - chances, otherwise
    return Table(branches, np.ones((1, len(chances)), bool), np.ones(1))


def arm_values(table: Table) -> np.ndarray:
    """The expected reward of each arm of a bandit."""
    return (table.branches["probability"] * table.branches["reward"])[0].sum(axis=1)


@cache
def random_bandits() -> list[Table]:
    """24 bandits of 2 to 30 arms. Every third mixes rewards and punishments; the others have one kind."""
    rng = np.random.default_rng(0)
    bandits = []
    for number in range(24):
        arms = round(2 * 15 ** rng.random())
        probabilities = rng.uniform(0.05, 0.95, arms)
        signs = rng.choice([-1, 1], 1 if number % 3 else arms)
        bandits.append(bandit(probabilities, signs * rng.uniform(0.3, 1, arms)))
    return bandits
