"""Finding events in a recording."""

import json

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.errors import unknown
from tegmentum.recording import Recording
from tegmentum.recording.source import RecordingLike, recording_of

_RECORDED = (
    "cue",
    "cue_off",
    "context",
    "state",
    "outcome",
    "omission",
    "breakpoint",
    "window",
    "window_off",
)
KINDS = (*_RECORDED, "reward", "punishment", "offer", "choice", "start", "end")


def select(
    rec: RecordingLike, kind: str, name: str | None = None, phase: str | None = None, type: str | None = None
) -> pd.DataFrame:
    """The events of one kind in finished trials.

    Args:
        rec: A result, a recording or a run's folder.
        kind: `start`, `end`, `cue`, `cue_off`, `context`, `state`, `offer`, `choice`, `outcome`,
            `omission`, `breakpoint`, `window` or `window_off`; or `reward` or `punishment`, for outcomes
            of that sign.
        name: Only events of this name. An offer has its state's name, and a choice its action's.
        phase: Only events in this phase.
        type: Only events in trials of this type.

    Returns:
        A row per event, in order of time: `time`, `trial`, `name`, `amount`, `phase` and `type`.

    Example:
        `select(run, "cue", "tone", phase="test")`
    """
    rec = recording_of(rec)
    found = _of_kind(rec, kind).reindex(columns=["time", "trial", "name", "amount"])
    found = found.join(rec.trials[["phase", "type"]], on="trial", how="inner")
    for column, wanted, source in (
        ("name", name, found),
        ("phase", phase, rec.trials),
        ("type", type, rec.trials),
    ):
        if wanted is not None:
            # An action that was never taken, or a type that a phase lacks, is an empty result and no mistake.
            valid = source[column].dropna().unique().tolist()
            if wanted not in valid and not (column == "name" and wanted in set(rec.channels["channel"])):
                raise unknown(kind if column == "name" else column, wanted, valid)
            found = found[found[column] == wanted]
    return found.sort_values("time", kind="stable").reset_index(drop=True)


def event_times(
    rec: RecordingLike, kind: str, name: str | None = None, phase: str | None = None, type: str | None = None
) -> np.ndarray:
    """The times of the events that `select` finds with the same arguments, in seconds since the run began.

    Example:
        `event_times(run, "reward", phase="test")`
    """
    return select(rec, kind, name, phase, type)["time"].to_numpy()


def per_trial(rec: Recording, kind: str) -> pd.DataFrame:
    """The time and amount of each trial's largest event of a kind, or its first; NaN if it has none."""
    found = _of_kind(rec, kind).reindex(columns=["trial", "time", "amount"])
    ranked = found.assign(size=found["amount"].abs()).sort_values(["size", "time"], ascending=[False, True])
    chosen = ranked.drop_duplicates("trial").set_index("trial")
    return chosen[["time", "amount"]].astype(float).reindex(rec.trials.index)


def trial_of(rec: Recording, times: ArrayLike) -> np.ndarray:
    """The latest trial to have started by each time; -1 before the first."""
    return np.searchsorted(rec.trials["start_time"].to_numpy(), np.add(times, rec.dt / 2)) - 1


def offered(choices: pd.DataFrame) -> list[str]:
    """Every action that was on offer in these choices, in order of appearance."""
    return list(dict.fromkeys(name for offer in choices["offered"].unique() for name in json.loads(offer)))


def free_choices(choices: pd.DataFrame) -> pd.DataFrame:
    """The choices that were not forced.

    Args:
        choices: The `choices` of a recording, or of a textbook agent's run.

    Returns:
        The rows in which more than one action was on offer, with their index.

    Example:
        `free_choices(run.recording.choices)["action"].value_counts()`
    """
    free = [offer for offer in choices["offered"].unique() if len(json.loads(offer)) > 1]
    return choices[choices["offered"].isin(free)]


def phase_blocks(rec: Recording) -> pd.DataFrame:
    """Each unbroken stretch of one `phase`: its `start_time`, and the index of its `first` trial."""
    phases = rec.trials["phase"]
    starts = rec.trials.loc[phases != phases.shift(), ["phase", "start_time"]]
    return starts.reset_index(names="first")


def _of_kind(rec: Recording, kind: str) -> pd.DataFrame:
    events, choices = rec.events, rec.choices
    match kind:
        case "start" | "end":
            times = rec.trials["start_time" if kind == "start" else "stop_time"]
            return pd.DataFrame({"time": times, "trial": rec.trials.index, "name": ""})
        case "offer":
            return choices.assign(name=choices["state"])
        case "choice":
            made = choices[choices["action"] != ""]
            return made.assign(time=made["time"] + made["reaction_time"], name=made["action"])
        case "reward" | "punishment":
            sign = 1 if kind == "reward" else -1
            return events[(events["kind"] == "outcome") & (sign * events["amount"] > 0)]
        case _ if kind in _RECORDED:
            return events[events["kind"] == kind]
    raise unknown("event", kind, KINDS)
