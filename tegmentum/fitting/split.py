"""Which of an animal's data a fit learns from, and which it is scored on."""

import numpy as np
import pandas as pd

TRAINING, HELD_OUT, UNUSED = "training", "held_out", "unused"
_GOLDEN = (5**0.5 - 1) / 2
_STRETCHES = 20  # of a trace


def split_rows(rows: pd.DataFrame, share: float, most: int | None, carry: bool) -> pd.Series:
    """The part that each row of one animal belongs to. At most `most` trials are for training.

    Whole sessions are held out if there are enough, and both parts are spread over the experiment. Otherwise,
    and where one session carries on from the last, the latest trials are held out.
    """
    sessions = pd.factorize(rows["session"])[0]
    trials = pd.factorize(rows["group"])[0] if "group" in rows else np.arange(len(rows))
    firsts = np.unique(trials, return_index=True)[1]
    turns = sessions[firsts] if carry else sessions[firsts] * _GOLDEN % 1
    order = np.argsort(turns, kind="stable")
    count = len(order)
    training = min(round(count * (1 - share)), most or count, count - 1)
    held_out = round(training * share / (1 - share)) if training == most else count - training
    start = training
    if not carry:
        borders = np.flatnonzero(np.diff(turns[order])) + 1
        later = borders[(borders >= training) & (count - borders >= held_out / 2)]
        earlier = borders[(borders < training) & (borders >= 0.75 * training)]
        start = later[0] if len(later) else earlier[-1] if len(earlier) else training
    parts = np.full(count, UNUSED, object)
    parts[order[: min(start, most or count)]] = TRAINING
    parts[order[start : start + max(held_out, 1) if training == most else count]] = HELD_OUT
    return pd.Series(parts[trials], rows.index)


def split_trace(points: int, share: float) -> np.ndarray:
    """Hold out stretches of a trace, since a single point is too like its neighbours to test anything."""
    stretch = np.arange(points) * min(_STRETCHES, points) // points
    held = np.floor((stretch + 1) * share + 0.5) > np.floor(stretch * share + 0.5)
    return np.where(held, HELD_OUT, TRAINING)
