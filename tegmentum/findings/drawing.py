"""Panels for findings. Each takes the curves of all seeds, and shows their mean and standard error."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum.plots.parts import Mark, draw_band, mark_events
from tegmentum.plots.style import GREY, INK, PALE, PALETTE

RATE, RESPONSE = "SNc rate (Hz)", "SNc response (Hz)"


def _pooled(curves: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    by_place = curves.groupby(level=1, sort=False)
    return by_place.mean(), by_place.sem().fillna(0)


def _colours(names: Sequence[str]) -> list[str]:
    """Real mice are drawn in black."""
    return [INK if "mice" in str(name) else PALETTE[k % len(PALETTE)] for k, name in enumerate(names)]


def _finish(ax: Axes, names: Sequence[str], labels: dict[str, Any]) -> None:
    legend = labels.pop("legend", len(names) > 1)
    ax.set(**labels)
    if legend:
        ax.legend()


def lines(ax: Axes, curves: pd.DataFrame, marker: str = "", **labels: Any) -> None:
    """A line per column. `labels` go to ``ax.set``, except ``legend=False``."""
    mean, error = (part.sort_index() for part in _pooled(curves))
    for name, colour in zip(mean, _colours(mean.columns), strict=True):
        known = mean[name].dropna()
        draw_band(ax, known.index, known, error[name][known.index], colour, label=name, marker=marker, ms=3)
    ax.margins(x=0.04 if marker else 0)
    _finish(ax, mean.columns, labels)


def traces(ax: Axes, curves: pd.DataFrame, marks: Sequence[Mark], title: str = "", **labels: Any) -> None:
    """Rates through a trial, with its events marked."""
    lines(ax, curves, **{"xlabel": "Time (s)", "ylabel": RATE, **labels})
    mark_events(ax, marks)
    ax.set_title(title, pad=13)


def bars(ax: Axes, curves: pd.DataFrame, **labels: Any) -> None:
    """A group of bars per row, with a bar per column."""
    mean, error = _pooled(curves)
    places, width = np.arange(len(mean)), 0.7 / mean.shape[1]
    for k, (name, colour) in enumerate(zip(mean, _colours(mean.columns), strict=True)):
        at = places + width * (k + 0.5) - 0.35
        ax.bar(at, mean[name], width, yerr=error[name], color=colour, label=name, error_kw={"lw": 0.8})
    ax.set_xticks(places, mean.index)
    ax.margins(0.1, 0.3 if mean.shape[1] > 1 else 0.05)
    level(ax)
    _finish(ax, mean.columns, labels)


def scatter(ax: Axes, x: pd.Series, y: pd.Series, **labels: Any) -> None:
    """Every seed's points, with the line on which y equals x."""
    ax.axline((0, 0), slope=1, color=GREY, linewidth=0.6, zorder=0)
    ax.plot(x, y, ".", color=PALETTE[0], markersize=3)
    ax.margins(0.05)
    ax.set(**labels)


def heat(ax: Axes, curves: pd.DataFrame, label: str, **labels: Any) -> None:
    """Rows from the top down, columns from left to right."""
    mean, _ = _pooled(curves)
    low, high = np.nanpercentile(mean, [1, 98])
    image = ax.pcolormesh(mean.columns, mean.index, mean, cmap="magma", vmin=low, vmax=high, rasterized=True)
    ax.figure.colorbar(image, ax=ax, label=label, extend="max")
    ax.invert_yaxis()
    ax.set(**labels)


def level(ax: Axes, at: float = 0) -> None:
    """A horizontal line to compare with."""
    ax.axhline(at, color=GREY, linewidth=0.6, zorder=0)


def same_scale(axes: Sequence[Axes]) -> None:
    """One y axis for a row of panels."""
    limits = np.array([ax.get_ylim() for ax in axes])
    for k, ax in enumerate(axes):
        ax.set(ylim=(limits.min(), limits.max()), ylabel="" if k else ax.get_ylabel())


def shade(ax: Axes, start: float, stop: float) -> None:
    """Shade a stretch of the x axis."""
    ax.axvspan(start, stop, color=PALE, zorder=0, linewidth=0)
