"""What functional MRI would show of a population: its firing, seen through a haemodynamic response."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import gamma

from tegmentum.analysis.sensor import Kernel, convolved
from tegmentum.analysis.spikes import around, rates, resting_rate
from tegmentum.recording.source import RecordingLike, recording_of


def canonical_response() -> pd.Series:
    """SPM's canonical haemodynamic response, with the default parameters of its `spm_hrf`.

    Returns:
        The response by the time in seconds. It peaks at 5 s, undershoots around 16 s and ends at 32 s.
    """
    times = pd.Index(np.linspace(0, 32, 3201), name="time")
    return pd.Series(gamma.pdf(times, 6) - gamma.pdf(times, 16) / 6, times)


def signal(
    rec: RecordingLike, population: str, channel: str | None = None, kernel: Kernel | None = None
) -> pd.Series:
    """A population's BOLD signal over the whole run.

    Args:
        rec: A result, a recording or a run's folder.
        population: The population's name.
        channel: One of the population's channels; by default, all its cells.
        kernel: A haemodynamic response in place of the `canonical_response`: a Series by the time in
            seconds, or a table with the columns `time` and `response`. Only its shape counts.

    Returns:
        The signal by the time at the end of each bin. It is 0 at the population's `resting_rate`, and
        settles at 1 if each cell fires 1 Hz faster.

    Example:
        `signal(run, "patch", "aversive").plot()`
    """
    rec = recording_of(rec)
    edges = rec.bin_width * np.arange(rec.counts.shape[0] + 1)
    change = rates(rec, population, edges, channel) - resting_rate(rec, population, channel)
    blurred = convolved(change, canonical_response() if kernel is None else kernel, rec.bin_width)
    return pd.Series(blurred, pd.Index(edges[1:], name="time"), name=population)


def responses(
    rec: RecordingLike,
    population: str,
    times: ArrayLike,
    offsets: ArrayLike,
    channel: str | None = None,
    kernel: Kernel | None = None,
) -> pd.DataFrame:
    """A population's BOLD signal around each event.

    Args:
        rec: A result, a recording or a run's folder.
        population: The population's name.
        times: The events' times, as `event_times` gives them.
        offsets: When to read the signal, in seconds from each event, such as once per scan.
        channel: One of the population's channels; by default, all its cells.
        kernel: As for `signal`.

    Returns:
        The `signal`, with a row per event and a column per offset; NaN outside the recording.

    Example:
        `responses(run, "snc", event_times(run, "reward"), range(0, 20, 2)).mean().plot()`
    """
    whole, offsets = signal(rec, population, channel, kernel), np.array(offsets, float, ndmin=1)
    read = np.interp(around(times, offsets), whole.index, whole, np.nan, np.nan)
    return pd.DataFrame(read, columns=pd.Index(offsets, name="time"))
