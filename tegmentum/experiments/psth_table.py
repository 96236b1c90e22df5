"""The columns of a recorded PSTH or photometry trace. Reading them needs nothing that is slow to import."""

from math import nan
from pathlib import Path
from typing import Any

from tegmentum.errors import InputError
from tegmentum.tables import Table, read_table

_MILLISECONDS = ("time_ms", "t_ms", "ms", "time_msec", "time_milliseconds")
_SECONDS = ("time_s", "t_s", "time_sec", "time_seconds", "seconds")
_FLUORESCENCE = ("dff", "df/f0", "\N{GREEK CAPITAL LETTER DELTA}F/F", "fluorescence", "zscore")
_RATES = ("rate_hz", "firing_rate", "firing_rate_hz", "rate_spikes/s", "spikes/s", "hz", "fr", "psth", "mean")
_REQUIRED = {"time": ("t", *_SECONDS, *_MILLISECONDS), "rate": (*_RATES, *_FLUORESCENCE)}
_OPTIONAL = {"sem": ("se", "sem_hz", "stderr"), "condition": ("cond", "type", "trial_type")}


def read_columns(path: Path, signal: str) -> tuple[Table, dict[str, list[Any]]]:
    """The table, and its condition, time in seconds, recorded value and sem."""
    table = read_table(path, _REQUIRED, _OPTIONAL, positional=("time", "rate", "sem"))
    if signal == "rate" and table.is_called("rate", _FLUORESCENCE):
        raise InputError(f"{path} holds fluorescence, not a rate; set the signal to 'sensor'")
    columns: dict[str, list[Any]] = {
        "condition": table.text("condition"),
        "time": _seconds(table),
        "recorded": table.numbers("rate", blank=nan),
        "sem": table.numbers("sem", blank=nan),
    }
    _refuse_negative(table, columns["sem"], "an SEM cannot be negative; is the column another trace?")
    if signal == "rate":
        advice = "leave the baseline in or, for fluorescence, set the signal to 'sensor'"
        _refuse_negative(table, columns["recorded"], f"a rate cannot be negative; {advice}")
    return table, columns


def _refuse_negative(table: Table, values: list[float], problem: str) -> None:
    for line, value in zip(table.lines, values, strict=True):
        if value < 0:
            raise InputError(f"{table.path}, line {line} has {value:g}, but {problem}")


def other_columns(table: Table) -> Table:
    """The same file, with the columns that were ignored."""
    return table.including(table.ignored)


def _seconds(table: Table) -> list[float]:
    times = table.numbers("time")
    if not table.is_called("time", (*_SECONDS, *_MILLISECONDS)) and (span := max(times) - min(times)) > 60:
        raise InputError(f"{table.path}: the times span {span:g}; name the column time_ms or time_s")
    return [time / 1000 for time in times] if table.is_called("time", _MILLISECONDS) else times
