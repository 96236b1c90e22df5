"""Pavlovian conditioning: cues and outcomes at their own times, whatever the animal does."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from random import Random
from typing import Annotated

from pydantic import Field

from tegmentum.schema import Description
from tegmentum.tasks.limits import Duration, Name
from tegmentum.tasks.payoff import Payoff, outcome_name
from tegmentum.tasks.protocol import Subject
from tegmentum.tasks.schedule import ScheduledPhase
from tegmentum.tasks.trial_type import Cue, Event, Omission, Outcome, TrialType
from tegmentum.tasks.world import Interval, Player, World, unique

TAIL = 1.5
"""The default `tail` in seconds, so that an omission has room."""
TAIL_SHARE = 0.5
"""Or this share of the latest event's time, since the longer an animal has waited, the later it gives up."""


class Foretold(Description):
    """An outcome that followed a cue in training."""

    delay: Annotated[float, Field(ge=0)]
    """Seconds from the cue's onset; the longest, if it varied."""
    amount: float
    """In standard rewards."""
    name: Name


class Conditioning(World):
    defining_key = "trial"

    iti: Interval = (3.0, 5.0)
    trial: Annotated[dict[Name, TrialType], Field(min_length=1, max_length=1_000)]
    tail: Duration | None = None
    """Seconds from the task's latest event to the end of each trial that has no duration of its own."""
    foretold: dict[Name, tuple[Foretold, ...]] = Field(default_factory=dict)
    """What cues foretold in the animal's earlier tasks. It sets only default durations and omissions."""

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(self.trial)

    @property
    def cues(self) -> tuple[str, ...]:
        return unique(cue.name for trial in self.trial.values() for cue in trial.cues)

    @property
    def payoffs(self) -> list[Payoff]:
        return [outcome for trial in self.trial.values() for outcome in trial.outcomes]

    @property
    def trial_seconds(self) -> float:
        return max(trial.duration or 0 for trial in self._completed.values())

    def _commonest_first(self, phases: Iterable[ScheduledPhase]) -> dict[str, int]:
        """Each trial type with how often these phases have it."""
        counts = Counter[str](dict.fromkeys(self.trial, 0))
        for phase in phases:
            counts.update(phase.mix(self.types))
        return {name: count for name, count in counts.most_common() if name in self.trial}

    def foretells(self) -> dict[str, tuple[Foretold, ...]]:
        """What follows each cue in the commonest type in which anything does, over the phases that learn."""
        notes: dict[str, tuple[Foretold, ...]] = {}
        for name, count in self._commonest_first(phase for phase in self.phase if phase.learning).items():
            if count:
                for cue, following in self.trial[name].outcomes_after_cues().items():
                    notes.setdefault(cue, tuple(self._note(delay, outcome) for delay, outcome in following))
        return notes

    def _note(self, delay: float, outcome: Outcome) -> Foretold:
        name = outcome_name(outcome.mean, outcome.name)
        return Foretold(delay=delay, amount=outcome.mean / self.standard_reward, name=name)

    @cached_property
    def _completed(self) -> dict[str, TrialType]:
        """The trial types with their default omissions and duration filled in."""
        by_frequency = [self.trial[name] for name in self._commonest_first(self.phase)]
        omissions = {name: self._omissions(trial, by_frequency) for name, trial in self.trial.items()}

        def completed(name: str, duration: float | None) -> TrialType:
            # Unchecked, because a default omission may fall after the type's own duration.
            cues, outcomes = self.trial[name].cues, self.trial[name].outcomes
            return TrialType.model_construct(
                cues=cues, outcomes=outcomes, omissions=omissions[name], duration=duration
            )

        latest = [completed(name, None).latest for name in self.trial]
        expected = [time for trial in self.trial.values() for time, _ in self._expected(trial)]
        last = max(latest + expected)
        default = last + (self.tail or max(TAIL, TAIL_SHARE * last))
        return {name: completed(name, trial.duration or default) for name, trial in self.trial.items()}

    def _omissions(self, trial: TrialType, by_frequency: list[TrialType]) -> tuple[Omission, ...]:
        """Those listed or, for cues alone, what follows the same cues in this task or did in earlier ones."""
        if trial.omissions is not None or trial.outcomes or not trial.cues:
            return trial.omissions or ()
        for other in by_frequency:
            if other.outcomes and other.onsets == trial.onsets:
                return tuple(_omission_of(outcome) for outcome in other.outcomes)
        return tuple(self._expected(trial).values())

    def _expected(self, trial: TrialType) -> dict[tuple[float, str], Omission]:
        """What earlier tasks make the animal expect, by time and name, so that two cues can agree."""
        return {
            (round(onset + note.delay, 9), note.name): Omission.model_construct(
                at=note.delay, after_onset=cue, amount=note.amount * self.standard_reward, name=note.name
            )
            for cue, onset in trial.latest_onsets().items()
            for note in self.foretold.get(cue, ())
        }

    def n_scripts(self, type: str) -> int:
        return self._without_omissions(type).n_scripts

    def scripts(self, type: str) -> Iterator[tuple[float, list[Event]]]:
        """Every way in which a type's cues, outcomes and end can be timed, with its probability."""
        return self._without_omissions(type).scripts()

    def _without_omissions(self, type: str) -> TrialType:
        trial = self._completed[type]
        return TrialType.model_construct(cues=trial.cues, outcomes=trial.outcomes, duration=trial.duration)

    def player(self) -> Player:
        return self._play

    def _play(self, index: int, type: str, rng: Random, subject: Subject) -> None:
        start = subject.time
        for time, kind, what in self._completed[type].draw_script(rng):
            if (left := start + time - subject.time) > 1e-9:
                subject.wait(left)
            if isinstance(what, Cue) and kind == "cue":
                self.show(subject, what.name)
            elif isinstance(what, Cue):
                subject.cue_off(what.name)
            elif isinstance(what, Omission):
                self.omit(subject, what.amount, what.name)
            elif isinstance(what, Outcome) and rng.random() < what.probability:
                self.deliver(subject, what.draw(rng), what.name)
            elif isinstance(what, Outcome):
                self.omit(subject, what.mean, what.name)


def _omission_of(outcome: Outcome) -> Omission:
    return Omission.model_construct(
        at=outcome.at,
        after_onset=outcome.after_onset,
        after_offset=outcome.after_offset,
        amount=outcome.mean,
        name=outcome.name,
    )
