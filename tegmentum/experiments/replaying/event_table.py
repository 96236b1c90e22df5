"""A table of cues and outcomes, with a row for each or a row per trial."""

from itertools import groupby
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.errors import InputError
from tegmentum.experiments.replaying.columns import (
    LONGEST_NAME,
    check_order,
    payoffs,
    read_amounts,
    read_labels,
    refuse_first,
)
from tegmentum.tables import Table
from tegmentum.tasks.limits import MAX_SECONDS, MIN_DURATION
from tegmentum.tasks.payoff import outcome_name

ONLY_CUE = "cue"
"""The name of the cue, in a table that gives none."""
CUE_DURATION = 1.0
"""Seconds, where the table gives none."""
_EVENTS = ("cue", "outcome", "omission", "reward", "punishment")
_TOGETHER = 1.4  # seconds within which events always share a trial: a response, and the next one's baseline
_LONGEST_DELAY = 10.0  # seconds from a cue's end within which an outcome belongs to its trial


def _durations(table: Table, cues: ArrayLike) -> np.ndarray:
    """How long each cue lasts; NaN for other events. An instant, or a blank, stands for the default."""
    durations = np.where(cues, table.seconds("duration", nan), nan)
    refuse_first(
        table, (durations < 0) | (durations > MAX_SECONDS), "duration", f"is not from 0 to {MAX_SECONDS} s"
    )
    return np.where(cues, np.where(durations >= MIN_DURATION, durations, CUE_DURATION), nan)


def _amount_role(table: Table) -> str:
    return "amount" if "amount" in table else "reward"


def read_events(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The events of a table with a row for each."""
    kinds = pd.Series(table.text("event")).str.casefold()
    problem = "is not cue, outcome or omission; remove other events, and put names in the column 'name'"
    refuse_first(table, ~kinds.isin(_EVENTS), "event", problem)
    times, cues = table.seconds("time"), kinds == "cue"
    check_order(table, rows, times, "time")
    role = _amount_role(table)
    amounts = read_amounts(table, role)
    if not np.isnan(amounts[~cues]).all():
        refuse_first(table, np.isnan(amounts) & ~cues & (kinds != "omission"), role, "is missing")
    amounts = np.nan_to_num(amounts, nan=1)
    amounts = np.where(kinds == "punishment", -abs(amounts), amounts)
    return rows.assign(
        time=times,
        event=np.select([cues, (kinds == "omission") | (amounts == 0)], ["cue", "omission"], "outcome"),
        name=read_labels(table, "name", blanks=True),
        amount=np.select([cues, kinds == "omission"], [nan, 0], amounts),
        duration=_durations(table, cues),
        group=read_labels(table, "trial", blanks=True),
    )


def read_trial_events(table: Table, rows: pd.DataFrame) -> pd.DataFrame:
    """The events of a table with a row per trial: its cue and its outcome, either of which may be blank."""
    cue_times, outcome_times = (np.array(table.seconds(role, nan)) for role in ("cue_time", "outcome_time"))
    cued, due = ~np.isnan(cue_times), ~np.isnan(outcome_times)
    check_order(table, rows, np.fmin(cue_times, outcome_times), "cue_time")
    refuse_first(
        table, outcome_times < cue_times, "outcome_time", "is before the cue; count both from one start"
    )
    if not (cued | due).any():
        raise InputError(f"{table.path} has no time of a cue or of an outcome")
    role = _amount_role(table)
    amounts = read_amounts(table, role) if role in table else np.ones(len(rows))
    refuse_first(table, np.isnan(amounts) & due, role, "is missing; write 0 for an omitted outcome")
    names = read_labels(table, "name", blanks=True)
    cues = rows.assign(time=cue_times, event="cue", name=names, amount=nan, duration=_durations(table, cued))
    kinds = np.where(amounts == 0, "omission", "outcome")
    outcomes = rows.assign(time=outcome_times, event=kinds, name="", amount=amounts, duration=nan)
    return pd.concat([cues[cued], outcomes[due]]).sort_index(kind="stable").assign(group=lambda e: e["line"])


def in_trials(rows: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The events, each with a name and a trial; and the names in the table.

    The animal senses no trial's start. Trials only say what analyses and figures set side by side.
    """
    cues = (rows["event"] == "cue").to_numpy()
    unnamed = np.where(cues, ONLY_CUE, rows["amount"].map(outcome_name))
    events = rows.assign(name=np.where(rows["name"] == "", unnamed, rows["name"])).reset_index(drop=True)
    groups = np.zeros(len(events), int)
    types: list[str] = []
    for _, session in events.groupby(["animal", "session"], sort=False):
        for trial in _split(session.sort_values("time", kind="stable")):
            groups[[event.Index for event in trial]] = len(types)
            shown = dict.fromkeys(event.name for event in trial if event.event == "cue")
            types.append(" + ".join(sorted(shown))[:LONGEST_NAME] or "uncued")
    events = events.assign(group=groups, type=np.array(types, object)[groups]).set_axis(rows.index)
    outcomes = events[~cues].reset_index(drop=True)
    return events, {
        "continuous": True,
        "trial_types": sorted(set(types)),
        "cue_names": sorted(set(events["name"][cues])),
        "paid": payoffs(outcomes["amount"], outcomes["name"]),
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
