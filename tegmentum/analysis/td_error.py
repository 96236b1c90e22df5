"""The TD error in standard rewards, read from the spikes of the populations that carry it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tegmentum.analysis.events import trial_of
from tegmentum.analysis.spikes import RESPONSE, Span, around, rates
from tegmentum.recording.recording import Recording
from tegmentum.recording.source import RecordingLike, recording_of

AFTERMATH = 1.0
"""Seconds after a trial in which its last error may still show."""
_LEAST_QUIET = 0.2  # seconds; a shorter stretch holds too few spikes to give a rate


def error(rec: RecordingLike, times: ArrayLike, window: Span = RESPONSE) -> np.ndarray:
    """The TD error that the circuit signals in a window around each event.

    It is the spikes per cell that the error's population fires beyond its resting rate, less those of the
    population for negative errors if there is one, over the spikes that a standard reward causes. The
    resting rate is the one between the trials of the event's phase.

    Args:
        rec: A result, a recording or a run's folder.
        times: The events' times, as `event_times` gives them.
        window: Its start and end, in seconds from each event. It should cover the whole burst or pause.

    Returns:
        Standard rewards, for each event; NaN if the circuit's gain for errors could not be measured.

    Example:
        `error(run, event_times(run, "omission"), (0, 0.8)).mean()`
    """
    rec = recording_of(rec)
    edges = np.clip(around(times, window), 0, rec.duration)
    rest = np.r_[resting_error_rate(rec), np.nan][trial_of(rec, times)]  # NaN before the first trial
    return (error_rate(rec, edges)[..., 0] - rest) * np.diff(edges)[..., 0] / rec.gains.error


def error_rate(rec: Recording, edges: ArrayLike) -> np.ndarray:
    """The rate of the error's population less that of the one for negative errors, as in `rates`."""
    positive = rates(rec, rec.population_for("error"), edges)
    negative = rec.roles.negative_error
    return positive - rates(rec, negative, edges) if negative else positive


def quiet_edges(rec: Recording) -> np.ndarray:
    """The start and end of the stretch before each trial in which nothing happens; NaN if it is too short."""
    starts, phases = rec.trials["start_time"], rec.trials["phase"]
    last_stops = rec.trials["stop_time"].shift(fill_value=0)
    # A phase's treatments begin half-way through the interval before its first trial.
    treated = ((last_stops + starts) / 2).where(phases != phases.shift(), 0)
    edges = np.c_[np.maximum(last_stops + AFTERMATH, treated), starts]
    return np.where(np.diff(edges) >= _LEAST_QUIET, edges, np.nan)


def quiet_mean(rec: Recording, readings: np.ndarray) -> pd.Series:
    """For each trial, its phase's mean of `readings`, which were taken between the `quiet_edges`."""
    seconds = np.diff(quiet_edges(rec))[:, 0]
    stretches = pd.DataFrame({"amount": readings[:, 0] * seconds, "seconds": seconds})
    totals = stretches.groupby(rec.trials["phase"]).transform("sum")
    return totals["amount"] / totals["seconds"]


def resting_error_rate(rec: Recording) -> pd.Series:
    """For each trial, the `error_rate` at rest in its phase."""
    rest = quiet_mean(rec, error_rate(rec, quiet_edges(rec)))
    if rest.isna().any():
        # Where trials follow too closely to leave a rest, the median stands in: errors are brief.
        edges = np.arange(rec.trials["start_time"].iloc[0], rec.duration, _LEAST_QUIET)
        phases = rec.trials["phase"].to_numpy()[trial_of(rec, edges[:-1])]
        rest = rest.fillna(
            rec.trials["phase"].map(pd.Series(error_rate(rec, edges)).groupby(phases).median())
        )
    return rest
