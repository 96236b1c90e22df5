"""A virtual corridor that carries the animal to a reward, with changes of speed, pauses and teleports."""

from collections.abc import Iterator
from functools import cached_property
from math import ceil
from random import Random
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from tegmentum.errors import InputError
from tegmentum.schema import Description
from tegmentum.tasks.limits import MAX_SECONDS, MAX_STEP_TIME, MAX_STEPS, Duration, Name, Size, check_limit
from tegmentum.tasks.payoff import Payoff
from tegmentum.tasks.protocol import Subject
from tegmentum.tasks.senses import PlaceCells
from tegmentum.tasks.similarity import Positive
from tegmentum.tasks.world import Player, World

MAX_EVENTS = 100
"""Pauses, and teleports, in one trial."""


class Teleport(Description):
    at: Size
    to: Size


class Pause(Description):
    at: Size
    duration: Duration


class Passage(Description):
    """A type of trial: one way through the corridor."""

    start: Size = 0
    speed: Positive | None = None
    """In place of the corridor's own, as is `reward`."""
    reward: Payoff | None = None
    teleports: Annotated[tuple[Teleport, ...], Field(max_length=MAX_EVENTS)] = ()
    """In the order in which they happen, each once."""
    pauses: Annotated[tuple[Pause, ...], Field(max_length=MAX_EVENTS)] = ()
    """Each happens when the animal is first at its place."""


class Leg(NamedTuple):
    """A stretch of a trial at one speed. A pause ends where it starts, and a teleport lies between legs."""

    start: float
    end: float
    seconds: float


class Course(NamedTuple):
    """Where the animal is throughout one type of trial, beside what is usual in its corridor."""

    times: list[float]
    """When each view of the corridor begins, in seconds from the trial's start; and last, the arrival."""
    positions: list[float]
    """At each of those times."""
    seconds_to_go: list[float]
    """From each of those positions to the end, at the corridor's own speed."""
    usual_reward: float
    """What the corridor's own reward pays on average, in standard rewards."""


class Corridor(World):
    defining_key = "length"

    length: Positive
    speed: Positive
    """In the units of `length` per second."""
    reward: Payoff = Payoff()
    place_cells: Annotated[int, Field(ge=2)] = 20
    step_time: Annotated[float, Field(ge=0.01, le=MAX_STEP_TIME)] = 0.1
    """The longest that one view of the corridor lasts."""
    trial: Annotated[dict[Name, Passage], Field(min_length=1, max_length=1_000)] = {"standard": Passage()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, passage in self.trial.items():
            try:
                seconds = sum(leg.seconds for leg in self._legs(passage))
                check_limit("seconds", seconds, MAX_SECONDS)
                check_limit("steps", seconds / self.step, MAX_STEPS)
                if not seconds:
                    raise InputError("it starts at the corridor's end, so it takes no time")
            except InputError as error:
                raise InputError(f"trial {name!r}: {error}") from None
        return self

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(self.trial)

    @cached_property
    def _sense(self) -> PlaceCells:
        return PlaceCells([(0, 1)], [self.place_cells])

    @property
    def states(self) -> tuple[str, ...]:
        return self._sense.names

    @property
    def payoffs(self) -> list[Payoff]:
        return [passage.reward or self.reward for passage in self.trial.values()]

    @property
    def step(self) -> float:
        return self.step_time

    @property
    def trial_seconds(self) -> float:
        return max(sum(leg.seconds for leg in self._legs(passage)) for passage in self.trial.values())

    def _legs(self, passage: Passage) -> Iterator[Leg]:
        places = [passage.start, *(place for jump in passage.teleports for place in (jump.at, jump.to))]
        if max(places) > self.length:
            raise InputError(f"{max(places):g} lies beyond the corridor's length of {self.length:g}")
        speed, pauses = passage.speed or self.speed, sorted(passage.pauses, key=lambda pause: pause.at)
        for here, end in zip(places[::2], [*places[1::2], self.length], strict=True):
            if end < here:
                raise InputError(f"the teleport at {end:g} is never reached, since the animal is at {here:g}")
            for pause in [pause for pause in pauses if here <= pause.at <= end]:
                yield Leg(here, pause.at, (pause.at - here) / speed)
                yield Leg(pause.at, pause.at, pause.duration)
                pauses.remove(pause)
                here = pause.at
            yield Leg(here, end, (end - here) / speed)
        if pauses:
            raise InputError(f"the pause at {pauses[0].at:g} is never reached")

    def course(self, type: str) -> Course:
        times, positions, now = [], [], 0.0
        for start, end, seconds in self._legs(self.trial[type]):
            views = ceil(seconds / self.step * (1 - 1e-9))  # a rounding error must not add one
            times += [now + seconds * view / views for view in range(views)]
            positions += [start + (end - start) * view / views for view in range(views)]
            now += seconds
        positions.append(self.length)
        return Course(
            times=[*times, now],
            positions=positions,
            seconds_to_go=[(self.length - position) / self.speed for position in positions],
            usual_reward=self.reward.probability * self.reward.mean / self.standard_reward,
        )

    def player(self) -> Player:
        return self._play

    def _play(self, index: int, type: str, rng: Random, subject: Subject) -> None:
        course, began = self.course(type), subject.time
        for position, until in zip(course.positions, course.times[1:], strict=False):
            subject.state(*self._sense([position / self.length]))
            subject.wait(max(began + until - subject.time, 0))
        reward = self.trial[type].reward or self.reward
        if rng.random() < reward.probability:
            self.deliver(subject, reward.draw(rng), reward.name)
        else:
            self.omit(subject, reward.mean, reward.name)
