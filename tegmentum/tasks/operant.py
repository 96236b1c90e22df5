"""Operant conditioning in real time: the animal presses a lever, waits or does nothing."""

from collections import Counter
from functools import cached_property
from math import floor
from random import Random
from typing import Annotated

from pydantic import Field

from tegmentum.errors import InputError
from tegmentum.schema import Description
from tegmentum.tasks.limits import Duration, Name, PositiveCount, Seconds, Size
from tegmentum.tasks.payoff import PUNISHMENT, Payoff
from tegmentum.tasks.protocol import TIMEOUT, Subject
from tegmentum.tasks.schedule import ScheduledPhase
from tegmentum.tasks.stepped import Stepped
from tegmentum.tasks.world import Player, check_names, phases_field, unique, unnamed_payoffs

WAIT, CHAMBER, FEEDER = "wait", "chamber", "feeder"


class Lever(Payoff):
    """A press pays, with `probability`, once both the ratio and the interval are met."""

    ratio: PositiveCount = 1
    ratio_step: Size = 0
    """What is added to the ratio each time that it is met."""
    ratio_factor: Annotated[float, Field(ge=1, le=100)] = 1
    """What the ratio is multiplied by each time that it is met."""
    interval: Seconds = 0
    variable: bool = False
    """Whether the ratio and the interval are the means of memoryless draws."""
    cost: Size | None = None
    """Of each press; by default the task's `effort`."""
    cue: Name | None = None
    """Presses count only in trials that show this cue."""

    @property
    def progressive(self) -> bool:
        return self.ratio_step > 0 or self.ratio_factor > 1

    def presses_needed(self, times_met: int) -> int:
        """The ratio after it has been met so often in a trial, to the nearest whole press."""
        return floor(self.ratio * self.ratio_factor**times_met + self.ratio_step * times_met + 0.5)


class OperantTrial(Description):
    cue: Name | None = None

    @property
    def state(self) -> str:
        return f"{CHAMBER} with {self.cue}" if self.cue else CHAMBER


class OperantPhase(ScheduledPhase):
    levers: dict[Name, Lever] = Field(default_factory=dict)


class Schedules:
    """The progress toward each lever's next payment, which carries over between trials unless it is reset."""

    def __init__(self) -> None:
        self.presses = Counter[str]()
        self.times_met = Counter[str]()
        self.paid_at: dict[str, float] = {}
        self.stretch: dict[str, float] = {}
        self.elapsed = 0.0
        """Seconds in past trials; intervals do not run between them."""

    def reset(self, name: str) -> None:
        """Return a lever to its first ratio, with no presses toward it."""
        self.presses[name] = self.times_met[name] = 0

    def press(self, name: str, lever: Lever, seconds: float, rng: Random) -> bool:
        """Whether a press this far into the trial meets the schedule."""
        now = self.elapsed + seconds
        self.presses[name] += 1
        stretch = self.stretch.setdefault(name, rng.expovariate(1)) if lever.variable else 1
        ratio = lever.presses_needed(self.times_met[name])
        enough = rng.random() * ratio < 1 if lever.variable else self.presses[name] >= ratio
        if not enough or now - self.paid_at.get(name, 0) < lever.interval * stretch:
            return False
        self.presses[name], self.paid_at[name], self.stretch[name] = 0, now, rng.expovariate(1)
        self.times_met[name] += 1
        return True


class Operant(Stepped):
    defining_key = "levers"

    levers: dict[Name, Lever] = Field(default_factory=dict)
    duration: Duration = 10
    feeding: Seconds = 2
    """Seconds at the feeder after each payment."""
    effort: Size = 0.1
    """The cost, in standard rewards, of pressing a lever that has none of its own."""
    max_rewards: PositiveCount | None = None
    trial: Annotated[dict[Name, OperantTrial], Field(min_length=1, max_length=1_000)] = Field(
        default_factory=lambda: {"session": OperantTrial()}
    )
    phase: tuple[OperantPhase, ...] = phases_field()

    @cached_property
    def _levers(self) -> list[dict[str, Lever]]:
        return [self._phase_levers(phase) for phase in self.phase]

    def _phase_levers(self, phase: OperantPhase) -> dict[str, Lever]:
        """The task's levers, with the keys that the phase gives in place of theirs."""
        if self.levers:
            check_names("lever", phase.levers, list(self.levers))
        levers = dict(self.levers)
        for name, lever in phase.levers.items():
            changes = lever.model_dump(exclude_unset=True)
            if "amount" in changes:
                changes["weights"] = lever.weights
            levers[name] = levers.get(name, lever).model_copy(update=changes)
        if not levers or WAIT in levers:
            raise InputError(f"phase {phase.name!r} needs a lever, and none can be named {WAIT!r}")
        for name, lever in levers.items():
            if (lever.ratio_step > 0) + (lever.ratio_factor > 1) + lever.variable > 1:
                raise InputError(
                    f"in phase {phase.name!r}, the lever {name!r} can have only one of ratio_step, "
                    "ratio_factor and variable"
                )
        check_names("cue", (lever.cue for lever in levers.values() if lever.cue), self.cues)
        return levers

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(self.trial)

    @property
    def cues(self) -> tuple[str, ...]:
        return unique(trial.cue for trial in self.trial.values() if trial.cue)

    @property
    def states(self) -> tuple[str, ...]:
        states = [trial.state for trial in self.trial.values()]
        if self.feeding:
            states.append(FEEDER)
        if self.continuous:
            states.append(CHAMBER)
        return unique(states)

    @property
    def actions(self) -> tuple[str, ...]:
        return unique([*(name for levers in self._levers for name in levers), WAIT])

    @property
    def payoffs(self) -> list[Payoff]:
        levers = [lever for levers in self._levers for lever in levers.values()]
        return [*levers, *unnamed_payoffs(-lever.cost for lever in levers if lever.cost)]

    @property
    def outcomes(self) -> tuple[str, ...]:
        effortful = any(lever.cost is None for levers in self._levers for lever in levers.values())
        return unique([*super().outcomes, *([PUNISHMENT] if effortful and self.effort else [])])

    @property
    def trial_seconds(self) -> float:
        return self.duration

    def _cost(self, lever: Lever) -> float:
        return self.effort * self.standard_reward if lever.cost is None else lever.cost

    def player(self) -> Player:
        schedules = Schedules()

        def play(index: int, type: str, rng: Random, subject: Subject) -> None:
            trial, start = self.trial[type], subject.time
            if trial.cue:
                self.show(subject, trial.cue)
            for name, lever in self._levers[index].items():
                if lever.progressive:
                    schedules.reset(name)
                    subject.breakpoint(name, 0)
            self._session(self._levers[index], trial, schedules, rng, subject)
            if trial.cue:
                subject.cue_off(trial.cue)
            schedules.elapsed += subject.time - start

        return play

    def _session(
        self,
        levers: dict[str, Lever],
        trial: OperantTrial,
        schedules: Schedules,
        rng: Random,
        subject: Subject,
    ) -> None:
        start, actions, rewards = subject.time, (*levers, WAIT), 0
        while subject.time - start < self.duration - 1e-9:
            subject.state(trial.state)
            name = subject.choose(actions, TIMEOUT) or WAIT
            lever = levers.get(name)
            subject.wait(self.movement)
            if lever:  # at the choice itself, the cost's error would come before the press is tagged
                self.deliver(subject, -self._cost(lever))
            if not lever or lever.cue not in (None, trial.cue):
                continue
            if not schedules.press(name, lever, subject.time - start, rng):
                continue
            if lever.progressive:
                subject.breakpoint(name, lever.presses_needed(schedules.times_met[name] - 1))
            if rng.random() < lever.probability:
                self.deliver(subject, lever.draw(rng), lever.name)
                rewards += 1
                if rewards == self.max_rewards:
                    if self.continuous:
                        break
                    return
                if self.feeding:
                    subject.state(FEEDER)
                    subject.wait(self.feeding)
        # In a continuous task the animal stays in the chamber between trials.
        self.cut_short(subject, CHAMBER if self.continuous else trial.state)
