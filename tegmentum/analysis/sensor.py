"""What a fluorescent sensor would show, to set beside photometry."""

from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.analysis.spikes import around
from tegmentum.errors import InputError
from tegmentum.recording.source import RecordingLike, recording_of
from tegmentum.tables import read_table

# Round figures, not the constants of a particular sensor.
TAU = 0.3
HALF_SATURATION = 10.0
LONGEST_KERNEL = 120.0
"""Seconds."""

Kernel: TypeAlias = pd.Series | str | Path
"""A sensor's response to a brief release, by the time in seconds since then; or a table that holds it."""


def read_kernel(path: str | Path) -> pd.Series:
    """Read a sensor's response to a brief release from a table with the columns `time` and `response`.

    Args:
        path: The table. Its times are seconds, unless the column is called ``time_ms``.

    Returns:
        The response by the time in seconds.
    """
    names = {
        "time": ("t", "time_s", "time_sec", "time_ms"),
        "response": ("kernel", "signal", "value", "dff", "fluorescence"),
    }
    table = read_table(path, names, positional=("time", "response"))
    return pd.Series(table.numbers("response"), pd.Index(table.seconds("time"), name="time"), name=str(path))


def checked_kernel(kernel: Kernel) -> pd.Series:
    """A kernel as a Series from time 0 on, scaled to an area of 1."""
    from scipy.integrate import trapezoid  # SciPy is slow to import, and every run imports this module

    if isinstance(kernel, str | Path):
        kernel = read_kernel(kernel)
    if not isinstance(kernel, pd.Series):
        raise InputError("a kernel is a table's path, or a pandas Series whose index is the time in seconds")
    name, kernel = kernel.name or "the kernel", kernel.sort_index()
    kernel = kernel[kernel.index >= 0]
    times, response = kernel.index.to_numpy(float), kernel.to_numpy(float)
    if len(times) < 2 or not kernel.index.is_unique or not np.isfinite(response).all():
        raise InputError(f"{name} needs one finite response at each of two or more times from 0 on")
    if times[-1] > LONGEST_KERNEL:
        raise InputError(f"{name} lasts {times[-1]:g} s, over the limit of {LONGEST_KERNEL:g}; is it in ms?")
    if not (area := trapezoid(response, times)) > 0:
        raise InputError(f"{name} must lie mostly above 0")
    return kernel / area


def convolved(signal: np.ndarray, kernel: Kernel, bin_width: float) -> np.ndarray:
    """A signal in bins as it looks through a kernel, which leaves a steady level as it is."""
    from scipy.integrate import cumulative_trapezoid
    from scipy.signal import oaconvolve

    kernel = checked_kernel(kernel)
    areas = cumulative_trapezoid(kernel, kernel.index, initial=0)
    edges = np.arange(0, kernel.index[-1] + bin_width, bin_width)
    return oaconvolve(signal, np.diff(np.interp(edges, kernel.index, areas)))[: len(signal)]


def fluorescence(
    rec: RecordingLike,
    tau: float = TAU,
    half_saturation: float = HALF_SATURATION,
    modulator: str = "dopamine",
    kernel: Kernel | None = None,
) -> pd.Series:
    """A sensor's signal over the whole run.

    Args:
        rec: A result, a recording or a run's folder.
        tau: The time constant with which the sensor follows the level, in seconds.
        half_saturation: The level that binds half of the sensor, as a multiple of the resting level.
        modulator: What the sensor binds: any of the circuit's modulators.
        kernel: Your own sensor's response to a brief release, in place of `tau`: a Series by the time in
            seconds, or a table with the columns `time` and `response`. Only its shape counts.

    Returns:
        The signal by the time at the end of each bin: 0 at rest, -1 without the modulator, and linear for
        small changes.
    """
    rec = recording_of(rec)
    if not (tau > 0 and half_saturation > 0):
        raise InputError("a sensor's tau and half_saturation must be above 0")
    level = rec.level(modulator).astype(float)
    bound = level * (1 + half_saturation) / (level + half_saturation)
    if kernel is None:
        from scipy.signal import lfilter

        decay = np.exp(-rec.bin_width / tau)
        signal = lfilter([1 - decay], [1, -decay], bound - 1)
    else:
        signal = convolved(bound - 1, kernel, rec.bin_width)
    times = pd.Index(rec.bin_width * np.arange(1, len(level) + 1), name="time")
    return pd.Series(signal, times, name=modulator)


def photometry(
    rec: RecordingLike,
    times: ArrayLike,
    offsets: ArrayLike,
    tau: float = TAU,
    half_saturation: float = HALF_SATURATION,
    modulator: str = "dopamine",
    kernel: Kernel | None = None,
) -> np.ndarray:
    """A sensor's signal around each event.

    Args:
        rec: A result, a recording or a run's folder.
        times: The events' times, as `event_times` gives them.
        offsets: When to read the signal, in seconds from each event.
        tau: The time constant with which the sensor follows the level, in seconds.
        half_saturation: The level that binds half of the sensor, as a multiple of the resting level.
        modulator: What the sensor binds: any of the circuit's modulators.
        kernel: Your own sensor's response to a brief release, in place of `tau`: a Series by the time in
            seconds, or a table with the columns `time` and `response`. Only its shape counts.

    Returns:
        The `fluorescence`, with a row per event and a column per offset; NaN outside the recording.

    Example:
        `photometry(run, event_times(run, "reward"), np.arange(-1, 2, 0.05), tau=0.1).mean(axis=0)`
    """
    signal = fluorescence(rec, tau, half_saturation, modulator, kernel)
    return np.interp(around(times, offsets), signal.index, signal, np.nan, np.nan)
