"""A recording's large arrays as data frames that carry their times, in seconds since the run began.

Each reads only the stretch that is asked for. `pynapple.TsdFrame(frame)` converts one.
"""

import math

import numpy as np
import pandas as pd

from tegmentum.analysis.spikes import rates
from tegmentum.errors import InputError, unknown
from tegmentum.recording.source import RecordingLike, recording_of


def _samples(start: float, stop: float | None, step: float, count: int) -> range:
    """Which of `count` samples, one every `step` seconds, begin from `start` and before `stop`."""
    first = max(0, math.ceil(start / step - 1e-6))
    return range(first, count if stop is None else max(first, min(count, math.ceil(stop / step - 1e-6))))


def _times(samples: range, step: float, offset: float) -> pd.Index:
    return pd.Index(np.round((np.asarray(samples) + offset) * step, 9), name="time")


def levels(rec: RecordingLike, start: float = 0, stop: float | None = None) -> pd.DataFrame:
    """The neuromodulators' levels over time.

    Args:
        rec: A result, a recording or a run's folder.
        start: Seconds since the run began.
        stop: The same; by default the run's end.

    Returns:
        A row per bin, labelled by the time of its centre, and a column per modulator. 1 is rest.

    Example:
        `levels(run, 100, 120)["dopamine"].plot()`
    """
    rec = recording_of(rec)
    bins = _samples(start, stop, rec.bin_width, rec.levels.shape[0])
    return pd.DataFrame(rec.levels[bins.start : bins.stop], _times(bins, rec.bin_width, 0.5), rec.modulators)


def activity(
    rec: RecordingLike, start: float = 0, stop: float | None = None, bin_width: float | None = None
) -> pd.DataFrame:
    """Every population's rate over time.

    Args:
        rec: A result, a recording or a run's folder.
        start: Seconds since the run began.
        stop: The same; by default the run's end.
        bin_width: In seconds; by default the recording's.

    Returns:
        Hz per cell, with a row per bin, labelled by the time of its centre, and a column per population.

    Example:
        `activity(run, 100, 120, bin_width=0.1)["snc"].plot()`
    """
    rec = recording_of(rec)
    width = rec.bin_width if bin_width is None else bin_width
    if not width >= rec.dt:
        raise InputError(f"bin_width must be at least the time step of {rec.dt:g} s, not {bin_width}")
    bins = _samples(start, stop, width, math.ceil(rec.duration / width - 1e-6))
    edges = width * np.arange(bins.start, bins.stop + 1)
    return pd.DataFrame({name: rates(rec, name, edges) for name in rec.populations}, _times(bins, width, 0.5))


def voltages(
    rec: RecordingLike, population: str, start: float = 0, stop: float | None = None
) -> pd.DataFrame:
    """The membrane potentials that a run with `record=["POPULATION.v"]` kept.

    Args:
        rec: A result, a recording or a run's folder.
        population: The population's name.
        start: Seconds since the run began.
        stop: The same; by default the run's end.

    Returns:
        A row per time step, and a column per cell, labelled by channel and cell. The unit is that of the
        cell model's v: in the built-in models 0 is reset and 1 is threshold.
    """
    rec = recording_of(rec)
    probed = (rec.probes["population"] == population).to_numpy()
    if not probed.any():
        if population not in rec.populations:
            raise unknown("population", population, rec.populations)
        raise InputError(f"no voltage of {population} was kept; run with record=['{population}.v']")
    steps = _samples(start, stop, rec.dt, rec.voltages.shape[0])
    cells = pd.MultiIndex.from_frame(rec.probes.loc[probed, ["channel", "cell"]])
    return pd.DataFrame(rec.voltages[steps.start : steps.stop][:, probed], _times(steps, rec.dt, 0), cells)


def weights(rec: RecordingLike, projection: str) -> pd.DataFrame:
    """A plastic projection's mean weights over time.

    Args:
        rec: A result, a recording or a run's folder.
        projection: Its name, such as `cortex:patch`.

    Returns:
        A row per sample, and a column per pathway, labelled by its source's and its target's channel.

    Example:
        `weights(run, "cortex:patch")["tone"].plot()`
    """
    rec = recording_of(rec)
    own = np.flatnonzero(rec.pathways["projection"] == projection)
    if not own.size:
        raise unknown("plastic projection", projection, rec.pathways["projection"].unique())
    pathways = pd.MultiIndex.from_frame(rec.pathways.iloc[own][["source", "target"]])
    means = rec.weights[:, own[0] : own[-1] + 1][:, own - own[0]]
    return pd.DataFrame(means, pd.Index(rec.weight_times, name="time"), pathways)
