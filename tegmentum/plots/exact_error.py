"""The exact TD error, drawn over the responses of the cells that should carry it."""

from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from tegmentum.analysis import error
from tegmentum.analysis.spikes import RESPONSE, Span, around
from tegmentum.errors import InputError
from tegmentum.plots.style import INK, VERMILION
from tegmentum.plots.world import is_gym, task_of
from tegmentum.recording import Recording

if TYPE_CHECKING:
    from tegmentum.analysis.references import Observed

Exact: TypeAlias = "Observed | bool"


def exact_moments(rec: Recording, exact: Exact) -> pd.DataFrame | None:
    """The time, trial and exact error of each moment; None where they are unwanted or cannot be shown."""
    if exact is False or np.isnan(rec.gains.error):
        return None
    if exact is not True:
        return exact.moments
    # What a trained brain expects comes from an earlier task, which its recording does not hold.
    if "task" not in rec.provenance or is_gym(rec) or rec.provenance["brain"].get("trained"):
        return None
    from tegmentum.analysis.references import observe  # SciPy is slow to import

    try:
        return observe(task_of(rec), rec).moments
    except InputError:  # the observer has no answer for this kind of task
        return None


def hz_per_reward(rec: Recording) -> float:
    """The response to an error of one standard reward, if all its spikes fall in the response's window."""
    return rec.gains.error / (RESPONSE[1] - RESPONSE[0])


def error_axis(ax: Axes, rec: Recording, rest: float, label: str = "TD error (rewards)") -> Axis:
    """A scale in standard rewards on the right of axes in Hz, with its zero at the rate `rest`."""
    scale = hz_per_reward(rec)
    right = ax.secondary_yaxis(
        "right", (lambda hz: (np.asarray(hz) - rest) / scale, lambda size: rest + np.asarray(size) * scale)
    )
    right.set_ylabel(label)
    right.tick_params(labelsize=7, length=2.5, width=0.6, pad=2)
    right.locator_params("y", nbins=6, steps=[1, 5, 10])
    return right.yaxis


def draw_errors(
    ax: Axes, rec: Recording, moments: pd.DataFrame, trials: pd.DataFrame, window: Span, rest: float
) -> None:
    """Over a PSTH of some `classic_trials`, draw their mean exact error and the one decoded from spikes.

    The exact error is spread over the response's window, so that its area is the spikes that it is worth.
    """
    own = moments[moments["trial"].isin(trials.index)]
    offsets = (own["time"] - own["trial"].map(trials["due"])).round(3)
    sizes = own["error"].groupby(offsets).sum() / len(trials)
    starts, ends = sizes.index + RESPONSE[0], sizes.index + RESPONSE[1]
    steps = pd.concat([sizes.set_axis(starts), -sizes.set_axis(ends), pd.Series(0.0, window)])
    level = steps.groupby(level=0).sum().cumsum()
    level[level.index >= offsets[own["error"].isna()].min()] = np.nan  # the observer has no answer from there
    scale = hz_per_reward(rec)
    ax.step(level.index, rest + scale * level, where="post", color=VERMILION, label="exact TD error")

    # A dot for each event that most of the trials have at the same time.
    counts = offsets[own["kind"].isin(["cue", "outcome", "omission"])].value_counts()
    usual = counts.index[counts > len(trials) / 2].to_numpy()
    centres = usual + np.mean(RESPONSE)
    decoded = rest + scale * error(rec, around(trials["due"], usual)).mean(axis=0)
    ax.plot(centres, decoded, "o", markersize=3.5, mfc="white", mec=INK, mew=0.7, label="decoded from spikes")
    # The scale stops at the outcome's size, or a burst's brief peak would read as an error of many rewards.
    size = float(f"{trials['amount'].abs().max():.1g}")
    ax.update_datalim([(0, rest - scale * size), (0, rest + scale * size)])
    error_axis(ax, rec, rest, "TD error\n(rewards)").set_ticks([-size, 0, size])


def exact_responses(rec: Recording, moments: pd.DataFrame, times: pd.Series) -> pd.Series:
    """The exact error at each trial's entry in `times`, as the response in Hz that it is worth."""
    errors = moments["error"].groupby(moments["time"].round(6)).sum(min_count=1)
    return times.round(6).map(errors) * hz_per_reward(rec)
