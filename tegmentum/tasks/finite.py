"""Episodes in a world whose states and transitions are all known: grids and transition tables."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random

from tegmentum.tasks.limits import Amount, Steps
from tegmentum.tasks.payoff import Payoff
from tegmentum.tasks.protocol import HORIZON, Subject
from tegmentum.tasks.stepped import Forcing
from tegmentum.tasks.world import Dynamics, Player, unique, unnamed_payoffs


class Finite(Forcing):
    max_steps: Steps = 500
    step_reward: Amount = 0
    """Paid on every step, also one in which nothing is selected."""

    def dynamics(self, index: int) -> Dynamics:
        raise NotImplementedError

    @cached_property
    def _worlds(self) -> list[Dynamics]:
        return [self.dynamics(index) for index in range(len(self.phase))]

    @property
    def states(self) -> tuple[str, ...]:
        return unique(state for world in self._worlds for state in world.moves)

    @property
    def offers(self) -> Iterable[Sequence[str]]:
        return (tuple(offer) for world in self._worlds for offer in world.moves.values())

    @property
    def actions(self) -> tuple[str, ...]:
        return tuple(self.choosable)

    @property
    def payoffs(self) -> list[Payoff]:
        rewards = (branch.reward for world in self._worlds for branch in world.branches)
        return unnamed_payoffs([*rewards, self.step_reward])

    @property
    def accumulated_amount(self) -> float:
        return abs(self.step_reward) * min(HORIZON / self.step, self.max_steps)

    def player(self) -> Player:
        return self._play

    def _play(self, index: int, type: str, rng: Random, subject: Subject) -> None:
        moves, start = self._worlds[index].moves, self._worlds[index].start
        [state] = rng.choices(list(start), list(start.values()))
        for _ in range(self.max_steps):
            subject.state(state)
            action = self.act(subject, tuple(moves[state]))
            reward = self.step_reward
            if action is not None:
                branches = moves[state][action]
                [(state, _, reward)] = rng.choices(branches, [branch.probability for branch in branches])
            self.deliver(subject, reward)
            if state not in moves:
                return
        self.cut_short(subject, state)
