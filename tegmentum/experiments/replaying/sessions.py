"""A real animal's sessions, read from its table and checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.errors import InputError
from tegmentum.experiments.replaying.choice_table import read_choices
from tegmentum.experiments.replaying.columns import (
    LONGEST_NAME,
    read_labels,
)
from tegmentum.experiments.replaying.event_table import in_trials, read_events, read_trial_events
from tegmentum.names import legible
from tegmentum.tables import read_table
from tegmentum.tasks import Task
from tegmentum.tasks.limits import MAX_TRIALS
from tegmentum.tasks.replayed import Replayed


def _with_units(*names: str) -> tuple[str, ...]:
    return tuple(name + unit for name in names for unit in ("", "_s", "_sec", "_seconds", "_ms"))


ROLES: dict[str, tuple[str, ...]] = {
    "choice": ("action", "chosen", "response"),
    "reward": ("rewarded", "outcome", "feedback"),
    "state": (),
    "offered": ("options",),
    "block": (),
    "time": _with_units("time", "timestamp", "timestamps", "start_time"),
    "event": ("event_type",),
    "name": ("event_name",),
    "amount": ("size", "magnitude"),
    "duration": _with_units("duration"),
    "trial": ("trial_id", "trial_number"),
    "cue_time": _with_units("cue_time", "cue_onset"),
    "outcome_time": _with_units("outcome_time", "reward_time"),
    "animal": (
        "animal_id",
        "subject",
        "subject_id",
        "subj",
        "subjID",
        "mouse",
        "mouse_id",
        "rat",
        "participant",
    ),
    "session": ("session_id",),
}
"""Each role that a column can have, with the other names by which it is recognised."""
_LAYOUTS = {
    ("choice", "reward"): ("time", "state", "offered", "block"),
    ("time", "event"): ("name", "amount", "reward", "duration", "trial"),
    ("cue_time", "outcome_time"): ("name", "amount", "reward", "duration"),
}
"""The roles that each kind of table needs, and those that it may have besides animal and session."""
_OWNERS = ("animal", "session")


@dataclass(frozen=True, eq=False, repr=False)
class Sessions:
    """What `read_sessions` found in a table."""

    rows: pd.DataFrame
    """A row per choice or event, in the table's order, with its `line`, `animal`, `session` and `time`.

    A choice has `state`, `offered`, `block`, `choice` (empty if it was missed) and `reward`. An event has
    `event`, `name`, `amount` and `duration`, and the `group` and `type` of the trial that it counts in.
    """
    extra: pd.DataFrame
    """The further columns that were asked for, as numbers, for the same rows."""
    task: Task
    """The names and the reward unit of the whole table, which a subset keeps."""
    headers: dict[str, str]
    """The column that was read for each role."""
    ignored: list[str]
    """The table's other columns."""

    @property
    def kind(self) -> Literal["choices", "events"]:
        return "choices" if "choice" in self.rows else "events"

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def actions(self) -> tuple[str, ...]:
        return self.task.actions

    @property
    def states(self) -> tuple[str, ...]:
        return self.task.states

    @property
    def cues(self) -> tuple[str, ...]:
        return self.task.cues

    @property
    def reward_unit(self) -> float:
        """The amount, in the table's units, that is one standard reward to a new brain."""
        return self.task.standard_reward

    def subset(self, keep: ArrayLike) -> Sessions:
        """Some of the rows, with their index. `keep` has True or False for each row."""
        keep = np.asarray(keep, bool)
        if not keep.any():
            raise InputError(f"no row of {self.name} is left to replay")
        return replace(self, rows=self.rows[keep], extra=self.extra[keep])

    def first(self, trials: int) -> Sessions:
        """The table's first trials."""
        numbers = np.arange(len(self.rows)) if self.kind == "choices" else pd.factorize(self.rows["group"])[0]
        return self.subset(numbers < trials)

    def without_times(self) -> Sessions:
        """The same choices, to be replayed as quickly as the circuit allows."""
        if self.kind != "choices":
            raise InputError("events cannot be replayed without their times")
        return replace(self, rows=self.rows.assign(time=nan))

    def describe(self) -> str:
        """How the table was understood, for its owner to check."""
        read = ", ".join(role if name == role else f"{role}={name}" for role, name in self.headers.items())
        lines = [repr(self)[1:-1], f"  columns: {read}"]
        if self.ignored:
            lines.append(f"  not used: {', '.join(self.ignored[:20])}")
        if self.kind == "choices":
            lines.append(
                f"  choices: {', '.join(self.actions)}; {(self.rows['choice'] == '').sum():,} missed"
            )
        return "\n".join(lines)

    def __repr__(self) -> str:
        sessions, animals = self.rows.groupby(["animal", "session"]).ngroups, self.rows["animal"].nunique()
        counts = f"{len(self.rows):,} {self.kind}, {sessions} session(s), {animals} animal(s)"
        return f"<Sessions of {self.name}: {counts}>"


def read_sessions(
    table: str | Path | pd.DataFrame,
    columns: Mapping[str, str] | None = None,
    extra: Sequence[str] = (),
    missed: str | Sequence[str] = (),
) -> Sessions:
    """Read and check a table of an animal's choices or events.

    Args:
        table: A text file, gzipped or not, an NWB file or a data frame.
        columns: The table's own name for each role that it calls something else.
        extra: Further columns to read as numbers, such as the recorded dopamine.
        missed: What the table writes for a missed trial's choice, if not a blank, NaN or ``miss``.

    Returns:
        The sessions, for `replay` and `fit`.

    Example:
        ```python
        sessions = tg.read_sessions("mice.csv", columns={"reward": "water_ul"})
        first_mouse = sessions.subset(sessions.rows["animal"] == "m1")
        ```
    """
    columns = dict(columns or {})
    # A role that the user names may tell which kind of table is meant.
    layouts = [needs for needs, more in _LAYOUTS.items() if set(columns) <= {*needs, *more, *_OWNERS}]
    if not layouts and set(columns) <= set(ROLES):
        raise InputError(f"no kind of table has all these roles: {', '.join(columns)}")
    found = read_table(table, {}, ROLES, columns=columns, one_of=layouts)
    if len(found.lines) > MAX_TRIALS:
        raise InputError(f"{found.path} has {len(found.lines):,} rows; the limit is {MAX_TRIALS:,}")
    rows = pd.DataFrame({"line": found.lines, **{role: read_labels(found, role) for role in _OWNERS}})
    layout = next(layout for layout in layouts if all(role in found for role in layout))
    if "choice" in layout:
        rows, names = read_choices(
            found, rows, [missed] if isinstance(missed, str) else list(map(str, missed))
        )
    else:
        rows, names = in_trials(
            read_events(found, rows) if "event" in layout else read_trial_events(found, rows)
        )
    name = "table" if isinstance(table, pd.DataFrame) else Path(table).name.partition(".")[0] or "table"
    data = {"kind": "replay", "name": legible(name)[:LONGEST_NAME], "iti": 0, **names}
    further = found.including(extra)
    numbers = pd.DataFrame({column: further.numbers(column, nan, truth=True) for column in extra})
    numbers = numbers.reindex(rows.index).reset_index(drop=True)
    roles = [role for role in (*layout, *_LAYOUTS[layout], *_OWNERS) if role in found]
    headers = {role: found.headers[role] for role in roles}
    ignored = [name for name in (*found.headers.values(), *found.ignored) if name not in headers.values()]
    return Sessions(
        rows.reset_index(drop=True), numbers, Task.build(Replayed, data, found.path), headers, ignored
    )
