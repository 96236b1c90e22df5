"""The samples of a recorded PSTH or photometry trace. Reading them needs nothing that is slow to import."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import nan
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from tegmentum.errors import InputError
from tegmentum.files import parse
from tegmentum.schema import Description
from tegmentum.tables import Table, as_number, read_table

_MILLISECONDS = ("time_ms", "t_ms", "ms", "time_msec", "time_milliseconds")
_SECONDS = (
    "time_s",
    "t_s",
    "time_sec",
    "time_seconds",
    "seconds",
    "timestamp",
    "timestamps",
    "SystemTimestamp",
)
_FLUORESCENCE = ("dff", "df/f0", "\N{GREEK CAPITAL LETTER DELTA}F/F", "fluorescence", "zscore")
_RATES = ("rate_hz", "firing_rate", "firing_rate_hz", "rate_spikes/s", "spikes/s", "hz", "fr", "psth", "mean")
_ROLES = {
    "time": ("t", *_SECONDS, *_MILLISECONDS),
    "rate": (*_RATES, *_FLUORESCENCE, "signal"),
    "sem": ("se", "sem_hz", "stderr", "err"),
    "condition": ("cond", "type", "trial_type"),
    "trial": ("trial_id", "trial_number", "sweep"),
    "led": ("LedState", "Flags"),
}
_WORDS_FOR_RATE = ("signal", "dff", "value")
_NUMBERED = re.compile(r"(?P<stem>\D*?)(?P<number>[-+\N{MINUS SIGN}]?\d+([.,]\d+)?(e-?\d+)?) ?(?P<unit>m?s)?")
_SEM_OF = re.compile(r"(?:sem|se|err)[\W_]+(.+)|(.+?)[\W_]+(?:sem|se|err)\W*", re.IGNORECASE)
_REGION = re.compile(r"(Region|G|R)\d")
_ONE_TRIAL = re.compile(r"(trial|sweep)[\W_]*\d+", re.IGNORECASE)
_FEWEST_NUMBERED = 4  # columns; three could be the first row of a file without a header
_MOST_NUMBERED = 20_000
_LONGEST_SPAN = 60  # if the times have no unit and span more, they may well be ms
_BLUE_LED, _GREEN_LED, _LED_BITS = 2, 4, 7  # Neurophotometrics' codes for 470 and 560 nm


class Sample(NamedTuple):
    row: int
    """Its row of the table, from 0."""
    condition: str
    time: float
    """In seconds."""
    recorded: float
    sem: float


class Samples(NamedTuple):
    table: Table
    values: list[Sample]
    by_trial: bool
    """Whether they are single trials, so that those of one condition and time are to be averaged."""


class _Sampling(Description):
    start: float | None = None
    sampling_rate: float | None = Field(default=None, ge=0.001, le=1e6)


def read_samples(
    path: Path,
    signal: str,
    columns: Mapping[str, str] | None = None,
    start: float | None = None,
    sampling_rate: float | None = None,
) -> Samples:
    """Every sample in a table, whatever its layout. `tegmentum.compare` documents the arguments."""
    sampling = parse(_Sampling, {"start": start, "sampling_rate": sampling_rate}, "")
    named = {"rate" if role in _WORDS_FOR_RATE else role: name for role, name in (columns or {}).items()}
    numbered = [f"sample {k}" for k in range(_MOST_NUMBERED if sampling_rate else 0)]
    table = read_table(
        path,
        {},
        _ROLES,
        columns=named,
        one_of=[("time", "rate"), ("time",), *([("rate",)] if sampling_rate else [])],
        or_header=_numbered_columns,
        positional=numbered or ("time", "rate", "sem"),
    )
    if "time" in table and sampling_rate:
        raise InputError(f"{path} has its times in {table.headers['time']!r}, so it needs no sampling rate")
    if "rate" in table and ("time" in table or sampling_rate):
        samples = _row_per_time(table, sampling, signal)
    elif "time" in table:
        samples = _column_per_trace(table, sampling, signal)
    else:
        samples = _row_per_trial(table, sampling, signal)
    return samples._replace(values=_under_one_led(table, samples.values)) if "led" in table else samples


def _values(table: Table, column: str, signal: str) -> list[float]:
    if signal == "rate" and table.is_called(column, _FLUORESCENCE):
        raise InputError(f"{table.path} holds fluorescence, not a rate; set the signal to 'sensor'")
    values = table.numbers(column, blank=nan)
    if signal == "rate":
        advice = "leave the baseline in or, for fluorescence, set the signal to 'sensor'"
        _refuse_negative(table, values, f"a rate cannot be negative; {advice}")
    return values


def _sems(table: Table, column: str) -> list[float]:
    sems = table.numbers(column, blank=nan)
    _refuse_negative(table, sems, "an SEM cannot be negative; is the column another trace?")
    return sems


def _refuse_negative(table: Table, values: list[float], problem: str) -> None:
    for row, value in enumerate(values):
        if value < 0:
            raise InputError(f"{table.where(row)} has {value:g}, but {problem}")


def _from_start(times: list[float], sampling: _Sampling) -> list[float]:
    shift = 0 if sampling.start is None else sampling.start - min(times)
    return [round(time + shift, 9) for time in times]


def _times(table: Table, sampling: _Sampling) -> list[float]:
    """Each row's time: as written, or else counted from the first row of its condition and trial."""
    if sampling.sampling_rate:
        counts: dict[tuple[str, str], int] = defaultdict(int)
        times = []
        for trace in zip(table.text("condition"), table.text("trial"), strict=True):
            times.append(counts[trace] / sampling.sampling_rate)
            counts[trace] += 1
        return _from_start(times, sampling)
    times = table.seconds("time")
    has_unit = table.in_milliseconds("time") or table.is_called("time", _SECONDS)
    if not has_unit and (span := max(times) - min(times)) > _LONGEST_SPAN:
        raise InputError(f"{table.path}: the times span {span:g}; name the column time_ms or time_s")
    return _from_start(times, sampling)


def _row_per_time(table: Table, sampling: _Sampling, signal: str) -> Samples:
    parts = (
        table.text("condition"),
        _times(table, sampling),
        _values(table, "rate", signal),
        _sems(table, "sem"),
    )
    return Samples(table, list(map(Sample, range(len(table.lines)), *parts)), by_trial="trial" in table)


def _column_per_trace(table: Table, sampling: _Sampling, signal: str) -> Samples:
    """Each other column is a condition, a condition's SEM, or a trial. Columns of remarks are skipped."""
    names = [
        name for name, cells in table.other_cells.items() if any(as_number(c) is not None for c in cells)
    ]
    if not names or any(role in table for role in ("condition", "trial", "sem", "led")):
        present = ", ".join(map(repr, names[:12])) or "none"
        raise InputError(
            f"{table.path} has no column 'rate'; name it with --column rate=NAME. The others are: {present}"
        )
    table, times = table.including(names), _times(table, sampling)
    of = {name: match[1] or match[2] for name in names if (match := _SEM_OF.fullmatch(name))}
    sems = {trace: name for name, trace in of.items() if trace in names}
    traces = [name for name in names if name not in sems.values()]
    by_trial = all(map(_ONE_TRIAL.fullmatch, traces))
    samples = []
    for name in traces:
        parts = zip(times, _values(table, name, signal), _sems(table, sems.get(name, "")), strict=True)
        samples += [Sample(row, "" if by_trial else name, *sample) for row, sample in enumerate(parts)]
    return Samples(table, samples, by_trial)


def _numbered_columns(header: Sequence[str]) -> dict[str, float]:
    """The longest series of names such as ``t_-0.5``, ``20 ms`` or ``photometry.3``, each with its number."""
    series: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name in header:
        if (match := _NUMBERED.fullmatch(name)) and (number := as_number(match["number"])) is not None:
            series[match["stem"], match["unit"] or ""][name] = (
                number / 1000 if match["unit"] == "ms" else number
            )
    for (stem, unit), own in list(series.items()):
        if stem == "X":  # R's read.csv turns the names -0.5 and 0.5 into X.0.5 and X0.5
            own |= {name: -number for name, number in series.get(("X.", unit), {}).items()}
        if unit:  # zero needs no unit
            own |= {name: 0 for name, number in series.get((stem, ""), {}).items() if not number}
    (stem, _), found = max(series.items(), key=lambda item: len(item[1]), default=(("", ""), {}))
    steps = [later - earlier for earlier, later in pairwise(found[name] for name in header if name in found)]
    if len(found) < _FEWEST_NUMBERED:
        return {}
    # Bare numbers are a row of data, unless they rise evenly.
    return found if stem or 0 < max(steps) < 1.5 * min(steps) else {}


def _row_per_trial(table: Table, sampling: _Sampling, signal: str) -> Samples:
    numbered = _numbered_columns(table.ignored)
    if all(number < 0 and number.is_integer() for number in numbered.values()):  # as in sample-1, sample-2
        numbered = {name: -number for name, number in numbered.items()}
    names, times = sorted(numbered, key=numbered.__getitem__), sorted(numbered.values())
    if not names:
        raise InputError(f"{table.path} has no column 'time'; name it with --column time=NAME")
    if sampling.sampling_rate:
        times = [k / sampling.sampling_rate for k in range(len(names))]
    elif len(set(times)) < len(times) or times[-1] - times[0] > _LONGEST_SPAN or _only_count(times):
        raise InputError(
            f"{table.path}: the columns {names[0]!r} to {names[-1]!r} do not give times in seconds; give "
            "--sampling-rate in Hz, and --start for the time of the first"
        )
    table, samples = table.including(names), []
    for name, time in zip(names, _from_start(times, sampling), strict=True):
        values = zip(table.text("condition"), _values(table, name, signal), strict=True)
        samples += [Sample(row, condition, time, value, nan) for row, (condition, value) in enumerate(values)]
    return Samples(table, samples, by_trial=True)


def _only_count(numbers: list[float]) -> bool:
    return numbers[0] >= 0 and all(number.is_integer() for number in numbers)


def _under_one_led(table: Table, samples: list[Sample]) -> list[Sample]:
    """Neurophotometrics takes frames under each LED in turn. Only one excites a region's sensor."""
    region = table.headers.get("rate", "")
    if (
        table.is_called("led", ["Flags"])
        and "FrameCounter" not in table.ignored
        and not _REGION.match(region)
    ):
        return samples  # the flags of some other program
    leds = [int(flags) & _LED_BITS for flags in table.numbers("led", blank=0)]
    wanted, colour = (_GREEN_LED, 560) if re.fullmatch(r"Region\d+R|R\d+", region) else (_BLUE_LED, 470)
    states = set(leds)
    lit = {wanted} if wanted in states else {state for state in states if state & wanted}
    if not lit and len(states) > 1:
        raise InputError(
            f"{table.path} has frames under several LEDs, but none under {colour} nm; keep one LED's rows"
        )
    return [sample for sample in samples if leds[sample.row] in (lit or states)]
