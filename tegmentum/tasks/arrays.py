"""A finite world as arrays, from which its true values can be computed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tegmentum.tasks.world import Dynamics, World, unique


@dataclass(frozen=True, eq=False)
class MDP:
    """A Markov decision process. Its names start with the task's own, in the same order."""

    states: tuple[str, ...]
    """The task's states, then the terminal ones, which the animal never sees."""
    actions: tuple[str, ...]
    """The task's actions, then those that are never a choice."""
    edges: np.ndarray
    """A row per possible transition: the indices of state, action and next state."""
    probabilities: np.ndarray
    """Per edge."""
    rewards: np.ndarray
    """Expected reward per state and action, in standard rewards."""
    offered: np.ndarray
    """Per state and action, whether it can be taken."""
    start: np.ndarray
    """Per state, the probability that an episode starts there."""

    @property
    def terminal(self) -> np.ndarray:
        """Per state, whether it offers nothing."""
        return self.offered.sum(axis=1) == 0

    @cached_property
    def transitions(self) -> np.ndarray:
        """Probability per state, action and next state: `edges` as a dense array."""
        dense = np.zeros((*self.rewards.shape, len(self.states)))
        np.add.at(dense, tuple(self.edges.T), self.probabilities)
        return dense


def tabulate(world: World, dynamics: Dynamics) -> MDP:
    rows = [
        (state, action, branch)
        for state, moves in dynamics.moves.items()
        for action, branches in moves.items()
        for branch in branches
        if branch.probability
    ]
    states = unique([*world.states, *dynamics.moves, *(branch.next for _, _, branch in rows)])
    actions = unique([*world.actions, *(action for _, action, _ in rows)])
    place = {name: index for index, name in enumerate(states)}
    edges = np.array([(place[s], actions.index(a), place[branch.next]) for s, a, branch in rows])
    probabilities, amounts = np.array([(branch.probability, branch.reward) for _, _, branch in rows], float).T
    rewards = np.zeros((len(states), len(actions)))
    np.add.at(rewards, (edges[:, 0], edges[:, 1]), probabilities * amounts / world.standard_reward)
    offered = np.zeros(rewards.shape, bool)
    offered[edges[:, 0], edges[:, 1]] = True
    start = np.array([dynamics.start.get(state, 0.0) for state in states])
    return MDP(states, actions, edges, probabilities, rewards, offered, start / start.sum())
