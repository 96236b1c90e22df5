"""What a fluorescent dopamine sensor would show, to set beside photometry."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.signal import lfilter

from tegmentum.analysis.spikes import around
from tegmentum.errors import InputError
from tegmentum.recording.source import RecordingLike, recording_of

# Round figures, not the constants of a particular sensor.
TAU = 0.3
HALF_SATURATION = 10.0


def fluorescence(
    rec: RecordingLike,
    tau: float = TAU,
    half_saturation: float = HALF_SATURATION,
    modulator: str = "dopamine",
) -> pd.Series:
    """A sensor's signal over the whole run.

    Args:
        rec: A result, a recording or a run's folder.
        tau: The time constant with which the sensor follows the level, in seconds.
        half_saturation: The level that binds half of the sensor, as a multiple of the resting level.
        modulator: What the sensor binds.

    Returns:
        The signal by the time at the end of each bin: 0 at rest, -1 without the modulator, and linear for
        small changes.
    """
    rec = recording_of(rec)
    if not (tau > 0 and half_saturation > 0):
        raise InputError("a sensor's tau and half_saturation must be above 0")
    level = rec.level(modulator).astype(float)
    bound = level * (1 + half_saturation) / (level + half_saturation)
    decay = np.exp(-rec.bin_width / tau)
    times = pd.Index(rec.bin_width * np.arange(1, len(level) + 1), name="time")
    return pd.Series(lfilter([1 - decay], [1, -decay], bound - 1), times, name=modulator)


def photometry(
    rec: RecordingLike,
    times: ArrayLike,
    offsets: ArrayLike,
    tau: float = TAU,
    half_saturation: float = HALF_SATURATION,
    modulator: str = "dopamine",
) -> np.ndarray:
    """A sensor's signal around each event.

    Args:
        rec: A result, a recording or a run's folder.
        times: The events' times, as `event_times` gives them.
        offsets: When to read the signal, in seconds from each event.
        tau: The time constant with which the sensor follows the level, in seconds.
        half_saturation: The level that binds half of the sensor, as a multiple of the resting level.
        modulator: What the sensor binds.

    Returns:
        The `fluorescence`, with a row per event and a column per offset; NaN outside the recording.

    Example:
        `photometry(run, event_times(run, "reward"), np.arange(-1, 2, 0.05), tau=0.1).mean(axis=0)`
    """
    signal = fluorescence(rec, tau, half_saturation, modulator)
    return np.interp(around(times, offsets), signal.index, signal, np.nan, np.nan)
