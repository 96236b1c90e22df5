"""Bandits: one choice a trial, between arms whose payoffs may change from phase to phase."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from random import Random
from typing import Annotated

from pydantic import Field

from tegmentum.errors import InputError
from tegmentum.interventions import Share
from tegmentum.schema import Description
from tegmentum.tasks.limits import Name, Seconds
from tegmentum.tasks.payoff import Payoff
from tegmentum.tasks.protocol import Subject
from tegmentum.tasks.schedule import ScheduledPhase
from tegmentum.tasks.stepped import Forcing
from tegmentum.tasks.world import END, Branch, Dynamics, Player, check_names, phases_field, unique


class Arm(Payoff):
    delay: Seconds | None = None


class Offer(Description):
    arms: tuple[Name, ...] = ()
    """All of them if empty."""
    state: Name = "choice"
    """Shared by default, so that what is learned about an arm carries over to new pairings."""


class BanditPhase(ScheduledPhase):
    arms: dict[Name, Share | Arm] = Field(default_factory=dict)
    reverse: bool = False


class Bandit(Forcing):
    defining_key = "arms"

    arms: dict[Name, Share | Arm] = Field(default_factory=dict)
    baiting: bool = False
    delay: Seconds = 0
    trial: Annotated[dict[Name, Offer], Field(min_length=1, max_length=1_000)] = Field(
        default_factory=lambda: {"choice": Offer()}
    )
    phase: tuple[BanditPhase, ...] = phases_field()

    @cached_property
    def _arms(self) -> list[dict[str, Arm]]:
        """Each phase's arms, every one with its delay."""
        return [self._phase_arms(phase) for phase in self.phase]

    def _phase_arms(self, phase: BanditPhase) -> dict[str, Arm]:
        if self.arms:
            check_names("arm", phase.arms, list(self.arms))
        given = self.arms | phase.arms
        if len(given) < 2:
            raise InputError(f"phase {phase.name!r} needs at least two arms")
        check_names("trial type", phase.mix(self.types), self.types)
        for type in phase.mix(self.types):
            check_names("arm", self.trial[type].arms, list(given))
        arms = [arm if isinstance(arm, Arm) else Arm(probability=arm) for arm in given.values()]
        arms = [arm.model_copy(update={"delay": self.delay}) if arm.delay is None else arm for arm in arms]
        return dict(zip(given, reversed(arms) if phase.reverse else arms, strict=True))

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(self.trial)

    @property
    def states(self) -> tuple[str, ...]:
        waits = (_waiting(name) for arms in self._arms for name, arm in arms.items() if arm.delay)
        return unique([*(offer.state for offer in self.trial.values()), *waits])

    @property
    def actions(self) -> tuple[str, ...]:
        return unique(name for arms in self._arms for name in arms)

    @property
    def offers(self) -> Iterable[Sequence[str]]:
        listed = [unique(offer.arms) for offer in self.trial.values()]
        return listed if all(listed) else [*listed, *map(tuple, self._arms)]

    @property
    def payoffs(self) -> list[Payoff]:
        return [arm for arms in self._arms for arm in arms.values()]

    @property
    def trial_seconds(self) -> float:
        return self.movement + max(arm.delay or 0 for arms in self._arms for arm in arms.values())

    def player(self) -> Player:
        loaded: set[str] = set()

        def play(index: int, type: str, rng: Random, subject: Subject) -> None:
            arms, offer = self._arms[index], self.trial[type]
            offered = unique(offer.arms or arms)
            if not self.baiting:
                loaded.clear()
            loaded.update(name for name in offered if rng.random() < arms[name].probability)
            subject.state(offer.state)
            name = self.act(subject, offered)
            if name is None:
                return
            arm = arms[name]
            if arm.delay:
                subject.state(_waiting(name))
                subject.wait(arm.delay)
            if name in loaded:
                loaded.remove(name)
                self.deliver(subject, arm.draw(rng), arm.name)
            else:
                self.omit(subject, arm.mean, arm.name)

        return play

    def dynamics(self, index: int) -> Dynamics:
        arms = self._arms[index]
        moves: dict[str, dict[str, list[Branch]]] = {}
        start: dict[str, float] = {}
        for type, count in self.phase[index].mix(self.types).items():
            offer = self.trial[type]
            start[offer.state] = start.get(offer.state, 0) + count
            for name in offer.arms or arms:
                results = [Branch(END, 1, arms[name].probability * arms[name].mean)]
                if arms[name].delay:
                    moves[_waiting(name)] = {"wait": results}
                    results = [Branch(_waiting(name), 1, 0)]
                moves.setdefault(offer.state, {})[name] = results
        return Dynamics(moves, start)


def _waiting(arm: str) -> str:
    """The state that bridges a delay, so that the critic can credit the choice."""
    return f"after {arm}"
