"""A real animal's sessions, read from its table and checked."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from math import nan
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.errors import InputError
from tegmentum.names import legible
from tegmentum.tables import Table, as_number, is_missing, read_table
from tegmentum.tasks import Task
from tegmentum.tasks.limits import MAX_AMOUNT, MAX_NAMES, MAX_SECONDS, MAX_TRIALS, MIN_DURATION
from tegmentum.tasks.payoff import outcome_name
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
_EVENTS = ("cue", "outcome", "omission", "reward", "punishment")
_MISSED = ("none", "miss", "missed", "no response", "no_response", "timeout", "omission", "omitted", "-")
_LONGEST_NAME = 200
ONLY_STATE, ONLY_CUE = "choice", "cue"
"""The names of the state and of the cue, in a table that gives none."""
CUE_DURATION = 1.0
"""Seconds, where the table gives none."""
_TOGETHER = 1.4  # seconds within which events always share a trial: a response, and the next one's baseline
_LONGEST_DELAY = 10.0  # seconds from a cue's end within which an outcome belongs to its trial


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
    rows = pd.DataFrame({"line": found.lines, **{role: _labels(found, role) for role in _OWNERS}})
    layout = next(layout for layout in layouts if all(role in found for role in layout))
    if "choice" in layout:
        rows, names = _choices(found, rows, [missed] if isinstance(missed, str) else list(map(str, missed)))
    else:
        rows, names = _in_trials(_events(found, rows) if "event" in layout else _trial_events(found, rows))
    name = "table" if isinstance(table, pd.DataFrame) else Path(table).name.partition(".")[0] or "table"
    data = {"kind": "replay", "name": legible(name)[:_LONGEST_NAME], "iti": 0, **names}
    further = found.including(extra)
    numbers = pd.DataFrame({column: further.numbers(column, nan, truth=True) for column in extra})
    numbers = numbers.reindex(rows.index).reset_index(drop=True)
    roles = [role for role in (*layout, *_LAYOUTS[layout], *_OWNERS) if role in found]
    headers = {role: found.headers[role] for role in roles}
    ignored = [name for name in (*found.headers.values(), *found.ignored) if name not in headers.values()]
    return Sessions(
        rows.reset_index(drop=True), numbers, Task.build(Replayed, data, found.path), headers, ignored
    )


def _refuse(table: Table, wrong: ArrayLike, role: str, problem: str) -> None:
    """Refuse the first of the table's rows that is wrong."""
    for row in np.flatnonzero(wrong):
        raise table.refusal(row, role, problem)


def _label(cell: str) -> str:
    """A column with a gap turns 1 into 1.0, so a number is spelt in one way."""
    number = None if re.fullmatch(r"\d+", cell) else as_number(cell)
    return cell if number is None else f"{number + 0:.15g}"


def _same_spelling(labels: Iterable[str]) -> dict[str, str]:
    """For each label, the first that differs from it by letter case at most."""
    first: dict[str, str] = {}
    return {
        label: first.setdefault(_label(label).casefold(), _label(label)) for label in dict.fromkeys(labels)
    }


def _labels(table: Table, role: str, blanks: bool = False) -> list[str]:
    """A column of names. It is all empty if the table lacks it."""
    cells = table.text(role)
    spelling = _same_spelling(cells)
    for cell in spelling:
        if len(cell) > _LONGEST_NAME or "\0" in cell:
            raise table.refusal(cells.index(cell), role, f"is not a name of up to {_LONGEST_NAME} characters")
        if is_missing(cell):
            if role in table and not blanks:
                raise table.refusal(cells.index(cell), role, "is missing; fill it in on every row")
            spelling[cell] = ""
    return [spelling[cell] for cell in cells]


def _amounts(table: Table, role: str) -> np.ndarray:
    amounts = np.array(table.numbers(role, nan, truth=True))
    _refuse(table, abs(amounts) > MAX_AMOUNT, role, f"is over the limit of {MAX_AMOUNT:,}")
    return amounts


def _check_order(table: Table, rows: pd.DataFrame, times: ArrayLike, role: str) -> None:
    known = rows.assign(time=times).dropna(subset="time")
    steps = known.groupby(["animal", "session"])["time"].diff().reindex(rows.index)
    problem = "is earlier than the one before it; sort the rows, or name the columns of session and animal"
    _refuse(table, steps < 0, role, problem)


def _choices(table: Table, rows: pd.DataFrame, missed: list[str]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The rows of a choice table, and the names in it."""
    no_choice = {_label(word).casefold() for word in (*_MISSED, *missed)}
    choices = pd.Series(
        ["" if c.casefold() in no_choice else c for c in _labels(table, "choice", blanks=True)]
    )
    made = choices != ""
    if not made.any():
        raise InputError(f"{table.path}: every trial in {table.headers['choice']!r} was missed")
    if choices[made].nunique() > MAX_NAMES["actions"]:
        raise InputError(
            f"{table.path}: {table.headers['choice']!r} has {choices[made].nunique():,} different choices; "
            f"the limit is {MAX_NAMES['actions']}"
        )
    rewards = _amounts(table, "reward")
    _refuse(table, np.isnan(rewards) & made, "reward", "is missing after a choice; write 0 for no reward")
    times = np.array(table.seconds("time", nan))
    if "time" in table:
        _refuse(table, np.isnan(times) & made, "time", "is missing")
        _check_order(table, rows, times, "time")
    offers, actions = _offers(table, choices)
    rows = rows.assign(
        time=times,
        state=[state or ONLY_STATE for state in _labels(table, "state")],
        offered=offers,
        block=_labels(table, "block", blanks=True),
        choice=choices,
        reward=np.nan_to_num(rewards),
    )
    states = sorted(set(rows["state"]))
    names = {"trial_types": states, "state_names": states, "action_names": actions, "episodes": len(rows)}
    return rows, names | {"paid": _paid(rows["reward"], rows["reward"].map(outcome_name))}


def _offers(table: Table, choices: pd.Series) -> tuple[list[tuple[str, ...]], list[str]]:
    """What was on offer in each trial, and all the actions. An empty cell offers them all."""
    cells, taken = table.text("offered"), sorted(set(choices) - {""})
    listed = {cell: _listed(cell, taken) for cell in dict.fromkeys(cells)}
    spelling = _same_spelling([*taken, *(name for names in listed.values() for name in names)])
    actions = sorted(set(spelling.values()))
    menus = {cell: tuple(sorted({spelling[n] for n in names}) or actions) for cell, names in listed.items()}
    offers = [menus[cell] for cell in cells]
    lacking = [bool(choice) and choice not in offer for choice, offer in zip(choices, offers, strict=True)]
    _refuse(table, lacking, "offered", "lacks the choice that was made; list the actions as in left|right")
    return offers, actions


def _listed(cell: str, taken: Sequence[str]) -> list[str]:
    """The names in a cell: one, a JSON list, or several with ``|``, ``;``, commas or spaces between them."""
    if is_missing(cell):
        return []
    if cell in taken:
        return [cell]
    if cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return [str(name) for name in json.loads(cell)]
    cell = cell.strip("[]()")
    separator = next((mark for mark in "|;,/+" if mark in cell), None)
    return [name for part in cell.split(separator) if (name := part.strip(" '\""))]


def _paid(amounts: pd.Series, names: pd.Series) -> list[dict[str, Any]]:
    ranges = amounts[amounts != 0].groupby(names).agg(["min", "max"])
    return [{"name": name, "amount": [float(low), float(high)]} for name, low, high in ranges.itertuples()]


def _durations(table: Table, cues: ArrayLike) -> np.ndarray:
    """How long each cue lasts; NaN for other events. An instant, or a blank, stands for the default."""
    durations = np.where(cues, table.seconds("duration", nan), nan)
    _refuse(
        table, (durations < 0) | (durations > MAX_SECONDS), "duration", f"is not from 0 to {MAX_SECONDS} s"
    )
    return np.where(cues, np.where(durations >= MIN_DURATION, durations, CUE_DURATION), nan)


def _amount_role(table: Table) -> str:
    return "amount" if "amount" in table else "reward"


def _events(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The events of a table with a row for each."""
    kinds = pd.Series(table.text("event")).str.casefold()
    problem = "is not cue, outcome or omission; remove other events, and put names in the column 'name'"
    _refuse(table, ~kinds.isin(_EVENTS), "event", problem)
    times, cues = table.seconds("time"), kinds == "cue"
    _check_order(table, rows, times, "time")
    role = _amount_role(table)
    amounts = _amounts(table, role)
    if not np.isnan(amounts[~cues]).all():
        _refuse(table, np.isnan(amounts) & ~cues & (kinds != "omission"), role, "is missing")
    amounts = np.nan_to_num(amounts, nan=1)
    amounts = np.where(kinds == "punishment", -abs(amounts), amounts)
    return rows.assign(
        time=times,
        event=np.select([cues, (kinds == "omission") | (amounts == 0)], ["cue", "omission"], "outcome"),
        name=_labels(table, "name", blanks=True),
        amount=np.select([cues, kinds == "omission"], [nan, 0], amounts),
        duration=_durations(table, cues),
        group=_labels(table, "trial", blanks=True),
    )


def _trial_events(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The events of a table with a row per trial: its cue and its outcome, either of which may be blank."""
    cue_times, outcome_times = (np.array(table.seconds(role, nan)) for role in ("cue_time", "outcome_time"))
    cued, due = ~np.isnan(cue_times), ~np.isnan(outcome_times)
    _check_order(table, rows, np.fmin(cue_times, outcome_times), "cue_time")
    _refuse(table, outcome_times < cue_times, "outcome_time", "is before the cue; count both from one start")
    if not (cued | due).any():
        raise InputError(f"{table.path} has no time of a cue or of an outcome")
    role = _amount_role(table)
    amounts = _amounts(table, role) if role in table else np.ones(len(rows))
    _refuse(table, np.isnan(amounts) & due, role, "is missing; write 0 for an omitted outcome")
    names = _labels(table, "name", blanks=True)
    cues = rows.assign(time=cue_times, event="cue", name=names, amount=nan, duration=_durations(table, cued))
    kinds = np.where(amounts == 0, "omission", "outcome")
    outcomes = rows.assign(time=outcome_times, event=kinds, name="", amount=amounts, duration=nan)
    return pd.concat([cues[cued], outcomes[due]]).sort_index(kind="stable").assign(group=lambda e: e["line"])


def _in_trials(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The events, each with a name and a trial; and the names in the table.

    The animal senses no trial's start. Trials only say what analyses and figures set side by side.
    """
    cues = (rows["event"] == "cue").to_numpy()
    unnamed = np.where(cues, ONLY_CUE, rows["amount"].map(outcome_name))
    events = rows.assign(name=np.where(rows["name"] == "", unnamed, rows["name"])).reset_index(drop=True)
    groups, types = np.zeros(len(events), int), []
    for _, session in events.groupby(["animal", "session"], sort=False):
        for trial in _split(session.sort_values("time", kind="stable")):
            groups[[event.Index for event in trial]] = len(types)
            shown = dict.fromkeys(event.name for event in trial if event.event == "cue")
            types.append(" + ".join(sorted(shown))[:_LONGEST_NAME] or "uncued")
    events = events.assign(group=groups, type=np.array(types, object)[groups]).set_axis(rows.index)
    outcomes = events[~cues].reset_index(drop=True)
    return events, {
        "continuous": True,
        "trial_types": sorted(set(types)),
        "cue_names": sorted(set(events["name"][cues])),
        "paid": _paid(outcomes["amount"], outcomes["name"]),
        "episodes": len(types),
    }


def _split(session: pd.DataFrame) -> list[list[Any]]:
    """A session's events by trial.

    Unless the table numbers them, a trial ends after an outcome, after a pause, or when its cue comes again.
    """
    if (session["group"] != "").all():
        return [list(trial) for _, trial in groupby(session.itertuples(), key=lambda event: event.group)]
    trials: list[list[Any]] = []
    shown: set[str] = set()
    last, cues_end, waiting = -np.inf, -np.inf, False
    for event in session.itertuples():
        is_cue = event.event == "cue"
        follows_cue = waiting and event.time - cues_end < _LONGEST_DELAY
        if (is_cue and event.name in shown) or not (follows_cue or event.time - last < _TOGETHER):
            trials.append([])
            shown = set()
        trials[-1].append(event)
        last, waiting = event.time, is_cue
        if is_cue:
            shown.add(event.name)
            cues_end = max(cues_end, event.time + event.duration)
    return trials
