"""One type of conditioning trial: its cues and outcomes, and when they come."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product
from math import prod
from random import Random
from typing import Literal, NamedTuple, Self

from pydantic import model_validator

from tegmentum.errors import InputError
from tegmentum.schema import Description
from tegmentum.tasks.limits import MIN_DURATION, Amount, Duration, Name, check_limit
from tegmentum.tasks.payoff import Payoff
from tegmentum.tasks.timing import Distribution, Time, distribution
from tegmentum.tasks.world import check_names

MAX_TIMED_FROM_CUES = 100
"""Cues of one trial type that are timed from other cues."""


class Timed(Description):
    """Something that happens `at` seconds after the trial's start, or after a cue's onset or offset."""

    at: Time = 0
    after_onset: Name | None = None
    after_offset: Name | None = None

    @model_validator(mode="after")
    def _check_one_origin(self) -> Self:
        if self.after_onset and self.after_offset:
            raise InputError("give after_onset or after_offset, not both")
        return self

    @property
    def origin(self) -> str | None:
        """The cue that it is timed from."""
        return self.after_onset or self.after_offset


class Cue(Timed):
    name: Name
    duration: Time = 1

    @model_validator(mode="after")
    def _check_duration(self) -> Self:
        if distribution(self.duration).shortest < MIN_DURATION:
            raise InputError(f"a cue's duration is at least {MIN_DURATION} s")
        return self


class Due(Timed):
    """Unlike a cue, it has no default time."""

    @model_validator(mode="after")
    def _check_has_time(self) -> Self:
        if "at" not in self.model_fields_set and not self.origin:
            raise InputError("'at' is missing")
        return self


class Outcome(Due, Payoff):
    pass


class Omission(Due):
    name: Name | None = None
    amount: Amount = 1


class Event(NamedTuple):
    """One line of a trial's script, in seconds from the trial's start."""

    time: float
    kind: Literal["cue", "cue_off", "outcome", "omission", "end"]
    what: Cue | Outcome | Omission | None


class _Slot(NamedTuple):
    """An event whose time is still to be drawn: it is the sum of some of the trial's waits."""

    waits: tuple[int, ...]
    """Indices of `TrialType._waits`."""
    kind: Literal["cue", "cue_off", "outcome", "omission"]
    what: Cue | Outcome | Omission


class TrialType(Description):
    cues: tuple[Cue, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    omissions: tuple[Omission, ...] | None = None
    duration: Duration | None = None

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        timed_from_cues = sum(cue.origin is not None for cue in self.cues)
        check_limit("cues that are timed from other cues", timed_from_cues, MAX_TIMED_FROM_CUES)
        latest = self.latest  # which also checks the names of the cues that events are timed from
        if self.duration is not None and self.duration < latest:
            raise InputError(f"duration {self.duration:g} ends before the event at {latest:g} s")
        showings = sorted(
            zip(self._of_kind("cue"), self._of_kind("cue_off"), strict=True),
            key=lambda showing: (showing[0].what.name, self._longest_gap((), showing[0].waits)),
        )
        for (_, offset), (onset, _) in pairwise(showings):
            if offset.what.name == onset.what.name and self._longest_gap(onset.waits, offset.waits) > 0:
                raise InputError(f"cue {onset.what.name!r} can come on again while it is still on")
        return self

    @cached_property
    def _waits(self) -> list[Distribution]:
        """Every ``at``, then every cue's ``duration``. They are drawn independently."""
        timed: list[Timed] = [*self.cues, *self.outcomes, *(self.omissions or ())]
        return [distribution(time) for time in [*(e.at for e in timed), *(c.duration for c in self.cues)]]

    @cached_property
    def _slots(self) -> list[_Slot]:
        """In the order that holds at a tie: an outcome precedes a cue, whose trace it would otherwise end."""
        timed: list[Cue | Outcome | Omission] = [*self.cues, *self.outcomes, *(self.omissions or ())]
        onsets: dict[str, tuple[int, ...]] = {}
        offsets: dict[str, tuple[int, ...]] = {}
        slots = []
        for index, event in enumerate(timed):
            waits: tuple[int, ...] = (index,)
            if event.origin:
                if event.origin not in onsets:
                    check_names("earlier cue", [event.origin], list(onsets))
                waits += (onsets if event.after_onset else offsets)[event.origin]
            if isinstance(event, Cue):
                onsets[event.name], offsets[event.name] = waits, (*waits, len(timed) + index)
                slots += [_Slot(waits, "cue", event), _Slot(offsets[event.name], "cue_off", event)]
            else:
                slots.append(_Slot(waits, "outcome" if isinstance(event, Outcome) else "omission", event))
        return sorted(slots, key=lambda slot: ("cue_off", "outcome", "omission", "cue").index(slot.kind))

    def _of_kind(self, kind: str) -> list[_Slot]:
        return [slot for slot in self._slots if slot.kind == kind]

    def _longest_gap(self, first: tuple[int, ...], second: tuple[int, ...]) -> float:
        """The most seconds from one event to another. Waits that they share cancel."""
        latest = sum(self._waits[k].longest for k in set(second) - set(first))
        earliest = sum(self._waits[k].shortest for k in set(first) - set(second))
        return round(latest - earliest, 9)

    @property
    def latest(self) -> float:
        """The latest time at which an event can come."""
        return max((self._longest_gap((), slot.waits) for slot in self._slots), default=0)

    @property
    def onsets(self) -> set[tuple[object, ...]]:
        """Equal for two types that show the same cues at the same times."""
        return {(cue.name, cue.at, cue.after_onset, cue.after_offset) for cue in self.cues}

    def latest_onsets(self) -> dict[str, float]:
        """The latest time at which each cue can come on."""
        return {str(slot.what.name): self._longest_gap((), slot.waits) for slot in self._of_kind("cue")}

    def outcomes_after_cues(self) -> dict[str, list[tuple[float, Outcome]]]:
        """For each cue that outcomes can follow, those outcomes with their longest delays from its onset."""
        onsets = {str(slot.what.name): slot.waits for slot in self._of_kind("cue")}
        outcomes = list(zip(self._of_kind("outcome"), self.outcomes, strict=True))
        following: dict[str, list[tuple[float, Outcome]]] = {}
        for cue, onset in onsets.items():
            for slot, outcome in outcomes:
                if (delay := self._longest_gap(onset, slot.waits)) > 0 and outcome.probability:
                    following.setdefault(cue, []).append((delay, outcome))
        return following

    @property
    def n_scripts(self) -> int:
        return prod(wait.count for wait in self._waits)

    def draw_script(self, rng: Random) -> list[Event]:
        """One trial's events in order. A fixed time takes no random number."""
        return self._script([wait.quantile(rng.random() if wait.count > 1 else 0) for wait in self._waits])

    def scripts(self) -> Iterator[tuple[float, list[Event]]]:
        """Every script that `draw_script` can give, with its probability."""
        for drawn in product(*(wait.chances() for wait in self._waits)):
            yield prod(chance for _, chance in drawn), self._script([seconds for seconds, _ in drawn])

    def _script(self, seconds: Sequence[float]) -> list[Event]:
        end = self.duration or self.latest
        # Rounded, because 0.1 + 0.2 must not fall after an event at 0.3.
        events = [Event(round(sum(seconds[k] for k in s.waits), 9), s.kind, s.what) for s in self._slots]
        in_time = [event for event in events if event.time <= end]
        return [*sorted(in_time, key=lambda event: event.time), Event(end, "end", None)]
