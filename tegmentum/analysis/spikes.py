"""Rates and responses, in Hz per cell. A window holds its start and not its end.

They are exact where every cell's spikes were kept. Elsewhere they come from the binned counts, and a bin
that a window cuts counts in proportion. Time outside the recording does not count; a window of none is NaN.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.analysis.events import event_times, per_trial, trial_of
from tegmentum.errors import InputError
from tegmentum.recording.recording import Recording, blocks
from tegmentum.recording.source import RecordingLike, recording_of

Span = tuple[float, float]
"""A start and an end, in seconds from an event."""

RESPONSE: Span = (0.0, 0.4)
BASELINE: Span = (-1.0, 0.0)


def rates(rec: RecordingLike, population: str, edges: ArrayLike, channel: str | None = None) -> np.ndarray:
    """A population's rate between given times.

    Args:
        rec: A result, a recording or a run's folder.
        population: The population's name.
        edges: Seconds since the run began, rising along the last axis.
        channel: One of the population's channels; by default, all its cells.

    Returns:
        Hz per cell between each two neighbouring edges, so one fewer along the last axis.
    """
    rec = recording_of(rec)
    edges = np.clip(np.asarray(edges, float), 0, rec.duration)
    columns, units = rec.channels_of(population, channel), rec.units_of(population, channel)
    cells = rec.channels["cells"].to_numpy()[columns].sum()
    known = ~np.isnan(edges)
    times, places = np.unique(edges[known], return_inverse=True)
    spikes_before = np.full(edges.shape, np.nan)
    if times.size:
        all_kept = len(units) == cells
        totals = _from_spikes(rec, units, times) if all_kept else _from_counts(rec, columns, times)
        spikes_before[known] = totals[places]
    cell_seconds = np.diff(edges) * cells
    return np.diff(spikes_before) / np.where(cell_seconds > 0, cell_seconds, np.nan)


def around(times: ArrayLike, offsets: ArrayLike) -> np.ndarray:
    """Each time plus each offset, with the offsets along a new last axis."""
    return np.add.outer(np.array(times, float, ndmin=1), offsets)


def _just_before(rec: Recording, times: np.ndarray) -> np.ndarray:
    """Spikes and events share a grid of time steps, so rounding must not decide a spike's side of an edge."""
    return times - rec.dt / 1000


def _from_spikes(rec: Recording, units: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The number of spikes before each of the sorted times."""
    times = _just_before(rec, times)
    total = np.zeros(len(times), np.int64)
    for unit in units:
        total += np.searchsorted(rec.spikes(unit), times)
    return total


def _from_counts(rec: Recording, columns: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The number of spikes up to each of the sorted times, counted from the bin that holds the first."""
    bins = times / rec.bin_width
    total, carried = np.zeros(len(bins)), 0
    span = slice(columns[0], columns[-1] + 1)
    for rows in blocks(rec.counts, int(bins[0]), min(int(bins[-1]) + 1, rec.counts.shape[0])):
        running = carried + np.r_[0, rec.counts[rows, span][:, columns - span.start].sum(axis=1).cumsum()]
        here = slice(*np.searchsorted(bins, [rows.start, rows.stop + 1]))
        total[here] = np.interp(bins[here] - rows.start, np.arange(len(running)), running)
        carried = running[-1]
    return total


def rate(
    rec: RecordingLike, population: str, times: ArrayLike, window: Span, channel: str | None = None
) -> np.ndarray:
    """A population's rate in a window around each event.

    Args:
        rec: A result, a recording or a run's folder.
        population: The population's name.
        times: The events' times, as `event_times` gives them.
        window: Its start and end, in seconds from each event.
        channel: One of the population's channels; by default, all its cells.

    Returns:
        Hz per cell, for each event.

    Example:
        `rate(run, "snc", event_times(run, "reward"), (0, 0.4)).mean()`
    """
    return rates(rec, population, around(times, window), channel)[..., 0]


def psth(
    rec: RecordingLike,
    population: str,
    times: ArrayLike,
    window: Span,
    channel: str | None = None,
    bin_width: float | None = None,
) -> pd.DataFrame:
    """A population's rate in bins around each event. The bins have an edge at the event.

    Args:
        rec: A result, a recording or a run's folder.
        population: The population's name.
        times: The events' times, as `event_times` gives them.
        window: Its start and end, in seconds from each event.
        channel: One of the population's channels; by default, all its cells.
        bin_width: In seconds; by default the recording's.

    Returns:
        Hz per cell, with a row per event and a column per bin, labelled by the time of its centre.
        Its `mean()` is the usual histogram and its `sem()` the standard error.

    Example:
        `psth(run, "snc", event_times(run, "cue"), (-0.5, 2.5)).mean().plot()`
    """
    rec = recording_of(rec)
    width = bin_width or rec.bin_width
    edges = width * np.arange(np.floor(window[0] / width + 1e-6), np.ceil(window[1] / width - 1e-6) + 1)
    centres = pd.Index(np.round(edges[:-1] + width / 2, 9), name="time")
    return pd.DataFrame(rates(rec, population, around(times, edges), channel), columns=centres)


def raster(rec: RecordingLike, unit: int, times: ArrayLike, window: Span) -> list[np.ndarray]:
    """One cell's spikes around each event.

    Args:
        rec: A result, a recording or a run's folder.
        unit: The cell's row in the recording's `units`.
        times: The events' times, as `event_times` gives them.
        window: Its start and end, in seconds from each event.

    Returns:
        For each event, the spikes' times in seconds from it.
    """
    rec = recording_of(rec)
    spikes, times = rec.spikes(unit), np.asarray(times, float)
    bounds = np.searchsorted(spikes, _just_before(rec, around(times, window)))
    return [spikes[first:last] - time for time, (first, last) in zip(times, bounds, strict=True)]


def baseline(rec: RecordingLike, population: str | None = None, channel: str | None = None) -> np.ndarray:
    """A population's rate in the second before each trial.

    Args:
        rec: A result, a recording or a run's folder.
        population: By default the one that carries the error, such as `snc`.
        channel: One of the population's channels; by default, all its cells.

    Returns:
        Hz per cell, for each trial.
    """
    rec = recording_of(rec)
    return rate(rec, population or rec.population_for("error"), rec.trials["start_time"], BASELINE, channel)


def response(
    rec: RecordingLike,
    times: ArrayLike,
    window: Span = RESPONSE,
    population: str | None = None,
    channel: str | None = None,
) -> np.ndarray:
    """A population's rate after each event, less its rate in the second before that event's trial.

    Args:
        rec: A result, a recording or a run's folder.
        times: The events' times, as `event_times` gives them.
        window: Its start and end, in seconds from each event.
        population: By default the one that carries the error, such as `snc`.
        channel: One of the population's channels; by default, all its cells.

    Returns:
        Hz per cell above the baseline, for each event.

    Example:
        `response(run, event_times(run, "cue", phase="test")).mean()`
    """
    rec = recording_of(rec)
    population = population or rec.population_for("error")
    before = np.r_[baseline(rec, population, channel), np.nan]  # trial -1, before the first, has none
    return rate(rec, population, times, window, channel) - before[trial_of(rec, times)]


def cell_responses(
    rec: RecordingLike, event: str = "cue", window: Span = RESPONSE, population: str | None = None
) -> pd.DataFrame:
    """Each kept cell's rate after an event in each trial, less its own rate in the second before the trial.

    Args:
        rec: A result, a recording or a run's folder.
        event: A kind of event, as in `select`. Of several in a trial, the largest or else the first counts.
        window: Its start and end, in seconds from the event.
        population: By default the one that carries the error, such as `snc`.

    Returns:
        Hz above the baseline, with a row per trial and a column per unit. A trial without the event is NaN.

    Example:
        `cell_responses(run, "reward").groupby(run.trials["type"]).mean()`
    """
    if not isinstance(event, str):
        raise InputError(
            'cell_responses takes a kind of event, such as "cue", not times; '
            "it gives a row per trial, from which you can choose"
        )
    rec = recording_of(rec)
    units = rec.units_of(population or rec.population_for("error"))
    windows = [around(rec.trials["start_time"], BASELINE), around(per_trial(rec, event)["time"], window)]
    edges = np.clip(windows, 0, rec.duration)
    seconds = np.where(np.diff(edges) > 0, np.diff(edges), np.nan)
    responses = np.empty((len(rec.trials), len(units)))
    for column, unit in enumerate(units):
        before, after = np.diff(np.searchsorted(rec.spikes(unit), _just_before(rec, edges))) / seconds
        responses[:, column] = (after - before)[:, 0]
    return pd.DataFrame(responses, rec.trials.index.rename("trial"), pd.Index(units, name="unit"))


def _rest_edges(rec: Recording, phase: str | None) -> np.ndarray:
    """The second before each trial or, where no trial finished, the whole recording."""
    if rec.trials.empty:
        return np.array([[0, rec.duration]])
    return around(event_times(rec, "start", phase=phase) if phase else rec.trials["start_time"], BASELINE)


def resting_rate(
    rec: RecordingLike, population: str | None = None, channel: str | None = None, phase: str | None = None
) -> float:
    """A population's mean rate in the second before each trial.

    Args:
        rec: A result, a recording or a run's folder.
        population: By default the one that carries the error, such as `snc`.
        channel: One of the population's channels; by default, all its cells.
        phase: Only this phase's trials; by default, all.

    Returns:
        Hz per cell.
    """
    rec = recording_of(rec)
    each_trial = rates(rec, population or rec.population_for("error"), _rest_edges(rec, phase), channel)
    return float(pd.Series(each_trial[:, 0]).mean())


def resting_cells(
    rec: RecordingLike, population: str | None = None, phase: str | None = None
) -> pd.DataFrame:
    """The rate and regularity of each kept cell in the second before each trial.

    An interval between spikes counts if it ends in that second. To keep only those that fit inside it would
    favour short ones.

    Args:
        rec: A result, a recording or a run's folder.
        population: By default the one that carries the error, such as `snc`.
        phase: Only this phase's trials; by default, all.

    Returns:
        A row per unit, with its `rate` in Hz and `isi_cv`, the intervals' coefficient of variation.
    """
    rec = recording_of(rec)
    rests = np.clip(_rest_edges(rec, phase), 0, rec.duration)
    units = rec.units_of(population or rec.population_for("error"))
    found = np.full((len(units), 2), np.nan)
    for row, unit in zip(found, units, strict=True):
        spikes = rec.spikes(unit)
        firsts, ends = np.searchsorted(spikes, _just_before(rec, rests)).T
        counts = ends - firsts
        # Every index from each first up to its end, without a loop over trials.
        resting = np.unique(np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum()))
        intervals = np.diff(spikes)[resting[resting > 0] - 1]
        row[0] = counts.sum() / (np.diff(rests).sum() or np.nan)
        if len(intervals) > 1:
            row[1] = intervals.std() / intervals.mean()
    return pd.DataFrame(found, index=pd.Index(units, name="unit"), columns=["rate", "isi_cv"])


def isi_cv(rec: RecordingLike, population: str | None = None, phase: str | None = None) -> float:
    """How irregularly a population's cells fire at rest: the mean of `isi_cv` in `resting_cells`.

    Args:
        rec: A result, a recording or a run's folder.
        population: By default the one that carries the error, such as `snc`.
        phase: Only this phase's trials; by default, all.

    Returns:
        0 for a clock, and 1 for a Poisson process.
    """
    return float(resting_cells(rec, population, phase)["isi_cv"].mean())
