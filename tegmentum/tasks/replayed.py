"""The task of a replay. It holds only the names in an animal's table, which says itself what happens."""

from tegmentum.errors import InputError
from tegmentum.tasks.limits import Name
from tegmentum.tasks.payoff import Payoff
from tegmentum.tasks.world import Player, World


class Replayed(World):
    trial_types: tuple[Name, ...]
    cue_names: tuple[Name, ...] = ()
    state_names: tuple[Name, ...] = ()
    action_names: tuple[Name, ...] = ()
    paid: tuple[Payoff, ...] = ()
    """Each outcome, with its least and greatest amount."""

    @property
    def types(self) -> tuple[str, ...]:
        return self.trial_types

    @property
    def cues(self) -> tuple[str, ...]:
        return self.cue_names

    @property
    def states(self) -> tuple[str, ...]:
        return self.state_names

    @property
    def actions(self) -> tuple[str, ...]:
        return self.action_names

    @property
    def payoffs(self) -> list[Payoff]:
        return list(self.paid)

    def player(self) -> Player:
        raise InputError(f"{self.name!r} is an animal's table, which only `replay` can play")
