"""When each thing in an animal's table happens in the simulation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from tegmentum.schema import Description
from tegmentum.tasks.limits import MAX_SECONDS
from tegmentum.tasks.protocol import MOVEMENT, SELECTION

SHORTEST_INTERVAL = 0.5
"""Seconds between two choice trials, in which the outcome's error teaches and dies away."""
CHOICE_TO_OUTCOME = MOVEMENT + 0.04
"""Seconds from the end of the deliberation to the outcome. The choice takes the first few hundredths."""
LEAD_IN = 1.0
"""Seconds of rest before and after each session."""
_LONGEST_GAP = {"choices": 10.0, "events": 30.0}
_CUED_GAPS = 4  # while a cue is on, a gap may be so many times as long
_BIN = 0.02  # seconds; choice trials start on the edge of a recording's bin


class Pace(Description):
    """`tegmentum.replay` documents these."""

    carry: bool = False
    longest_gap: float | None = Field(default=None, ge=0, le=MAX_SECONDS)
    deliberation: float = Field(default=0.3, ge=SELECTION, le=10)


class Step(NamedTuple):
    """One thing that happens."""

    wait: float
    """Seconds since the step before it ended."""
    shortened: bool
    """Whether the animal waited longer than that."""
    kind: str
    """``choice``, ``cue``, ``cue_off``, ``outcome`` or ``omission``."""
    row: Any
    """The row of the sessions, as a named tuple."""


@dataclass(frozen=True)
class Script:
    """The rows of some sessions, and the pace at which they are replayed."""

    rows: pd.DataFrame
    pace: Pace

    @property
    def has_choices(self) -> bool:
        return "choice" in self.rows

    @property
    def n_trials(self) -> int:
        return len(self.rows) if self.has_choices else self.rows["group"].nunique()

    @property
    def deliberation(self) -> float:
        return round(self.pace.deliberation / _BIN) * _BIN

    @property
    def longest_gap(self) -> float:
        given = self.pace.longest_gap
        return _LONGEST_GAP["choices" if self.has_choices else "events"] if given is None else given

    def sessions(self) -> Iterator[tuple[bool, Iterator[list[Step]]]]:
        """Each session, animal by animal: whether it starts from the first brain, and its trials' steps."""
        for _, own in self.rows.groupby("animal", sort=False):
            for number, (_, session) in enumerate(own.groupby("session", sort=False)):
                trials = self._choice_trials(session) if self.has_choices else self._event_trials(session)
                yield not (self.pace.carry and number), trials

    def _choice_trials(self, session: pd.DataFrame) -> Iterator[list[Step]]:
        gaps = session["time"].ffill().diff().fillna(0) - self.deliberation - CHOICE_TO_OUTCOME
        gaps = np.round(gaps.clip(upper=self.longest_gap).clip(lower=SHORTEST_INTERVAL) / _BIN) * _BIN
        for gap, row in zip(gaps, session.itertuples(), strict=True):
            yield [Step(gap, False, "choice", row)]

    def _event_trials(self, session: pd.DataFrame) -> Iterator[list[Step]]:
        moments = _moments(session)
        trial: list[Step] = []
        last, cues_on, group = 0.0, 0, moments[0][2].group
        for time, kind, row in moments:
            if kind != "cue_off" and row.group != group:
                yield trial
                trial, group = [], row.group
            longest = self.longest_gap * (_CUED_GAPS if cues_on else 1)
            trial.append(Step(min(time - last, longest), time - last > longest and not cues_on, kind, row))
            last, cues_on = time, cues_on + (kind == "cue") - (kind == "cue_off")
        yield trial


def _moments(session: pd.DataFrame) -> list[tuple[float, str, Any]]:
    """A session's events and the ends of its cues, in order: the time since the first, the kind, the row."""
    rows = list(session.sort_values("time", kind="stable").itertuples())
    moments: list[tuple[float, float, str, Any]] = []
    next_onsets: dict[str, float] = {}
    for place, row in reversed(list(enumerate(rows))):
        time = round(row.time - rows[0].time, 6)  # so that a cue that ends as another starts, ends first
        moments.append((time, place, row.event, row))
        if row.event == "cue":
            end = min(round(time + row.duration, 6), next_onsets.get(row.name, np.inf))
            moments.append((end, place + 0.5, "cue_off", row))
            next_onsets[row.name] = time
    return [(time, kind, row) for time, _, kind, row in sorted(moments, key=lambda moment: moment[:2])]
