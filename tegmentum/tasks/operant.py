"""Operant conditioning in real time: the animal presses a lever, waits or does nothing."""

from collections import Counter
from functools import cached_property
from random import Random
from typing import Annotated

from pydantic import Field

from tegmentum.errors import InputError
from tegmentum.schema import Description
from tegmentum.tasks.limits import Duration, Name, PositiveCount, Seconds, Size
from tegmentum.tasks.payoff import Payoff
from tegmentum.tasks.protocol import MOVEMENT, TIMEOUT, Subject, cut_short
from tegmentum.tasks.schedule import ScheduledPhase
from tegmentum.tasks.world import Player, World, check_names, phases_field, unique, unnamed_payoffs

WAIT, CHAMBER, FEEDER = "wait", "chamber", "feeder"


class Lever(Payoff):
    """A press pays, with `probability`, once both the ratio and the interval are met."""

    ratio: PositiveCount = 1
    interval: Seconds = 0
    variable: bool = False
    """Whether the ratio and the interval are the means of memoryless draws."""
    cost: Size = 0
    cue: Name | None = None
    """Presses count only in trials that show this cue."""


class OperantTrial(Description):
    cue: Name | None = None

    @property
    def state(self) -> str:
        return f"{CHAMBER} with {self.cue}" if self.cue else CHAMBER


class OperantPhase(ScheduledPhase):
    levers: dict[Name, Lever] = Field(default_factory=dict)


class Schedules:
    """The progress toward each lever's next payment, which carries over from trial to trial."""

    def __init__(self) -> None:
        self.presses = Counter[str]()
        self.paid_at: dict[str, float] = {}
        self.stretch: dict[str, float] = {}
        self.elapsed = 0.0
        """Seconds in past trials; intervals do not run between them."""

    def press(self, name: str, lever: Lever, seconds: float, rng: Random) -> bool:
        """Whether a press this far into the trial pays."""
        now = self.elapsed + seconds
        self.presses[name] += 1
        stretch = self.stretch.setdefault(name, rng.expovariate(1)) if lever.variable else 1
        enough = rng.random() * lever.ratio < 1 if lever.variable else self.presses[name] >= lever.ratio
        if not enough or now - self.paid_at.get(name, 0) < lever.interval * stretch:
            return False
        self.presses[name], self.paid_at[name], self.stretch[name] = 0, now, rng.expovariate(1)
        return rng.random() < lever.probability


class Operant(World):
    defining_key = "levers"

    levers: dict[Name, Lever] = Field(default_factory=dict)
    duration: Duration = 10
    feeding: Seconds = 2
    """Seconds at the feeder after each payment."""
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
        return [*levers, *unnamed_payoffs(-lever.cost for lever in levers)]

    @property
    def trial_seconds(self) -> float:
        return self.duration

    def player(self) -> Player:
        schedules = Schedules()

        def play(index: int, type: str, rng: Random, subject: Subject) -> None:
            trial, start = self.trial[type], subject.time
            if trial.cue:
                self.show(subject, trial.cue)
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
            if lever:
                self.deliver(subject, -lever.cost)
            subject.wait(MOVEMENT)
            if not lever or lever.cue not in (None, trial.cue):
                continue
            if schedules.press(name, lever, subject.time - start, rng):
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
        cut_short(subject, CHAMBER if self.continuous else trial.state)
