"""Pieces that several figures share."""

from collections.abc import Sequence, Sized
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from tegmentum.analysis.events import phase_blocks
from tegmentum.errors import Missing
from tegmentum.plots.style import GREY, INK, PALE, figure_of, short
from tegmentum.recording import Recording

Mark = tuple[float, str]
"""A time and its label."""
MOST_VECTORS = 5000
"""More ticks or dots than this go in an SVG as an image, which is smaller but slow to make."""
_ABBREVIATIONS = {"snc": "SNc", "vta": "VTA"}


def need(something: Sized, what: str) -> None:
    """Refuse to draw a figure if `something` is empty. A run's report then leaves the figure out."""
    if not len(something):
        raise Missing(what)


def population_label(population: str) -> str:
    return _ABBREVIATIONS.get(population, short(population))


def rate_label(population: str) -> str:
    return f"{population_label(population)} rate (Hz)"


def modulator_label(name: str, width: int = 18) -> str:
    words = short(name, 2 * width).replace("_", " ")
    return fill(words.upper() if name == "gaba" else words.capitalize(), width)


def draw_raster(ax: Axes, trains: Sequence[np.ndarray], rows: ArrayLike, height: float, colour: str) -> None:
    """A tick per spike, from each train's row down by `height`. It is one line, broken by NaN, for speed."""
    times = np.concatenate([[], *trains])
    tops = np.repeat(np.asarray(rows), [len(train) for train in trains])
    heights = np.add.outer(tops, [0, height, np.nan]).ravel()
    many = len(times) > MOST_VECTORS
    ax.plot(times.repeat(3), heights, color=colour, linewidth=0.5, solid_capstyle="butt", rasterized=many)


def draw_trials(ax: Axes, values: pd.Series, colour: str, alpha: float) -> None:
    """A dot per trial, counted from 1."""
    many = len(values) > MOST_VECTORS
    ax.plot(values.index + 1, values, ".", color=colour, markersize=2.5, alpha=alpha, mew=0, rasterized=many)


def draw_band(ax: Axes, x: ArrayLike, mean: ArrayLike, error: ArrayLike, colour: str, **line: Any) -> None:
    ax.fill_between(x, np.subtract(mean, error), np.add(mean, error), color=colour, alpha=0.2, linewidth=0)
    ax.plot(x, mean, color=colour, **line)


def _lift(ax: Axes, points: float) -> ScaledTranslation:
    return ScaledTranslation(0, points / 72, figure_of(ax).dpi_scale_trans)


def align_ylabels(axes: Sequence[Axes]) -> None:
    """Line up the y labels, once the ticks are final. `Figure.align_ylabels` is far slower."""
    lefts = [(ax.bbox.x0, label) for ax in axes for label in ax.get_yticklabels()]
    reach = max(left - label.get_window_extent().x0 for left, label in lefts) / figure_of(axes[0]).dpi
    for ax in axes:
        aside = ScaledTranslation(-reach - ax.yaxis.labelpad / 72, 0, figure_of(ax).dpi_scale_trans)
        ax.yaxis.set_label_coords(0, 0.5, ax.transAxes + aside)


def legend(ax: Axes, ncols: int = 3) -> None:
    """Name the labelled lines, above the axes, where no data can be."""
    lines = [line for line in ax.lines if not str(line.get_label()).startswith("_child")]
    if lines:
        labels = [short(str(line.get_label()), 32) for line in lines]
        ax.legend(
            lines,
            labels,
            ncols=ncols,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            bbox_transform=ax.transAxes + _lift(ax, 14 if ax.texts else 4),
            borderaxespad=0,
            borderpad=0,
            columnspacing=1.2,
        )


def running_mean(values: pd.Series | pd.DataFrame, trials: int) -> Any:
    """A centred mean over about a fifteenth of a run's trials."""
    return values.rolling(max(1, trials // 15) | 1, center=True, min_periods=1).mean()


def trial_marks(rec: Recording, trial: int, zero: float) -> list[Mark]:
    """A trial's events, in seconds from `zero`."""
    events = rec.events[rec.events["trial"] == trial]
    # An outcome that comes with a state is a step's cost, so only the state is marked.
    steps = events["time"][events["kind"] == "state"]
    events = events[(events["kind"] != "outcome") | ~events["time"].isin(steps)]
    marks = []
    for at, kind, name, amount in events[["time", "kind", "name", "amount"]].to_numpy():
        outcome = "punishment" if amount < 0 else "reward"
        labels = {
            "cue": name,
            "state": name,
            "outcome": outcome,
            "omission": f"no {outcome}",
            "window": name or kind,
        }
        if kind in labels:
            marks.append((at - zero, labels[kind]))
    return marks


def mark_events(ax: Axes, marks: Sequence[Mark], label: bool = True) -> None:
    """A line at each event, named above the axes where there is room. Set the limits first."""
    names: dict[float, list[str]] = {}
    left, right = ax.get_xlim()
    for time, name in sorted(marks):
        if left <= time <= right:
            names.setdefault(round(time, 3), []).append(name)
    lines = [[(time, 0), (time, 1)] for time in names]
    style: dict[str, Any] = {"colors": GREY, "linewidths": 0.6, "linestyles": (0, (3, 2)), "zorder": 1.5}
    ax.add_collection(LineCollection(lines, transform=ax.get_xaxis_transform(), **style), autolim=False)
    if label:
        _label_top(ax, [(time, ", ".join(each)) for time, each in names.items()])


def _label_top(ax: Axes, marks: Sequence[Mark]) -> None:
    """Labels centred on their places; one that would run into the last is left out."""
    left, right = ax.get_xlim()
    letter_width = (right - left) / (ax.bbox.width / ax.figure.dpi * 72) * 4.4
    above = ax.get_xaxis_transform() + _lift(ax, 2)
    last_end = -np.inf
    for place, name in marks:
        half = len(short(name)) * letter_width / 2
        if place - half > last_end:
            ax.text(place, 1, short(name), transform=above, ha="center", va="bottom", fontsize=7, color=INK)
            last_end = place + half


def mark_phases(ax: Axes, rec: Recording, seconds: bool = False, label: bool = True) -> None:
    """Shade every other phase, on an axis of trials counted from 1 or of seconds, and set its limits."""
    stretches = phase_blocks(rec)
    edges = (
        np.r_[stretches["start_time"], rec.duration]
        if seconds
        else np.r_[stretches["first"], len(rec.trials)] + 0.5
    )
    ax.set_xlim(0 if seconds else 0.5, max(edges[-1], 1))
    if not seconds:
        ax.locator_params("x", integer=True, min_n_ticks=1)
    if len(stretches) > 1:
        spans = np.c_[edges[:-1], np.diff(edges)]
        ax.broken_barh(
            spans[1::2].tolist(), (0, 1), transform=ax.get_xaxis_transform(), color=PALE, lw=0, zorder=0
        )
        if label:
            _label_top(ax, list(zip(spans @ [1, 0.5], stretches["phase"], strict=True)))
