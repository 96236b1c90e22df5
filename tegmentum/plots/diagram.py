"""The wiring diagram, drawn from plain data."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import FancyBboxPatch

from tegmentum.plots.diagram_layout import HALF, KEY, place, route
from tegmentum.plots.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PALE,
    VERMILION,
    figure_of,
    modulator_colours,
    panel,
    short,
    styled,
)
from tegmentum.recording.source import RecordingLike, recording_of

ENDS: dict[str, dict[str, Any]] = {
    "excitatory": {"marker": ">", "markersize": 4.5, "markeredgewidth": 0},
    "inhibitory": {"marker": "|", "markersize": 6.5, "markeredgewidth": 1.4},
    "opponent": {"marker": "D", "markersize": 3.6, "markeredgewidth": 0},
    "modulatory": {"marker": "o", "markersize": 3.8, "markeredgewidth": 0.8, "markerfacecolor": "white"},
}
CHANGES: dict[str, dict[str, Any]] = {
    "": {"color": INK, "linestyle": "-"},
    "added": {"color": GREEN, "linestyle": (0, (5, 1))},
    "changed": {"color": BLUE, "linestyle": (0, (4, 1, 1, 1))},
    "lesioned": {"color": VERMILION, "linestyle": (0, (2, 1.5))},
    "removed": {"color": GREY, "linestyle": (0, (1, 2))},
}
THIN, PLASTIC = 0.7, 1.9
BADGES = "osp^hvP*X<"
"""A shape for each modulator, so that none is told by colour alone."""
KEY_LINE = 0.158
"""The height of a line of the legend, in inches."""


@styled
def wiring(source: RecordingLike | Mapping[str, Any], ax: Axes | None = None) -> Figure:
    """A run's circuit, marked where it differs from the default one.

    A modulator tints the population that releases it and puts a badge on each that it acts on.

    Args:
        source: A result, a recording or a run's folder; or the data that `provenance["wiring"]` holds.
        ax: The axes to draw in; by default, those of a new figure.
    """
    data = source if isinstance(source, Mapping) else recording_of(source).provenance["wiring"]
    links = [(projection["source"], projection["target"]) for projection in data["projections"]]
    places = place([population["name"] for population in data["populations"]], links)
    routes = route(places, links)
    colours = modulator_colours(modulator["name"] for modulator in data["modulators"])
    badges = {
        name: {"marker": marker, "markersize": 5.5, "color": colour, "mec": "white", "mew": 0.4}
        for (name, colour), marker in zip(colours.items(), cycle(BADGES), strict=False)
    }
    keys = _keys(data, badges)
    key_corner = (KEY[0, 0], max(KEY[1, 1], KEY[0, 1] + KEY_LINE * len(keys)))
    centres = np.array(list(places.values()))
    points = np.concatenate([centres - HALF, centres + HALF, KEY, [key_corner], *routes.values()])
    low, high = points.min(axis=0) - 0.08, points.max(axis=0) + 0.08
    ax = panel(ax, *(high - low + 0.1))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", xticks=[], yticks=[])
    ax.set_axis_off()

    for projection, link in zip(data["projections"], links, strict=True):
        if link in routes:
            _projection(ax, projection, routes[link])
    tints = {each["source"]: to_rgba(colours[each["name"]], 0.25) for each in data["modulators"]}
    sites = {each["name"]: each["sites"] for each in data["modulators"]}
    for population in data["populations"]:
        name = population["name"]
        _population(ax, population, places[name], tints.get(name, PALE))
        _badges(ax, places[name], [badge for each, badge in badges.items() if name in sites[each]])
    ax.legend(
        keys.values(),
        keys,
        loc="upper left",
        bbox_to_anchor=key_corner,
        bbox_transform=ax.transData,
        borderaxespad=0,
        handlelength=2.2,
    )
    return figure_of(ax)


def _keys(data: Mapping[str, Any], badges: Mapping[str, Mapping[str, Any]]) -> dict[str, Line2D]:
    """The legend's entries, for the kinds of line and badge that this diagram has."""
    effects = {projection["effect"] for projection in data["projections"]}
    keys = {effect: _key(color=INK, **end) for effect, end in ENDS.items() if effect in effects}
    if any(projection["plastic"] for projection in data["projections"]):
        keys["plastic"] = _key(color=INK, linewidth=PLASTIC)
    keys |= {f"{short(name)} acts here": _key(linestyle="none", **badge) for name, badge in badges.items()}
    changes = {part["change"] for part in (*data["populations"], *data["projections"])} - {""}
    return keys | {change: _key(linewidth=1.2, **CHANGES[change]) for change in CHANGES if change in changes}


def _badges(ax: Axes, centre: np.ndarray, badges: Sequence[Mapping[str, Any]]) -> None:
    """Up a box's left and right sides, in as many rows as they need."""
    rows = max(2, math.ceil(len(badges) / 2))
    heights = np.linspace(-1, 1, rows) * (0.075 if rows == 2 else 0.1)
    for badge, (y, x) in zip(badges, product(heights, (-0.36, 0.36)), strict=False):
        ax.plot(centre[0] + x, centre[1] + y, zorder=5, **badge)


def _key(**line: Any) -> Line2D:
    return Line2D([], [], **{"linewidth": THIN, **line})


def _projection(ax: Axes, projection: Mapping[str, Any], points: np.ndarray) -> None:
    line = CHANGES[projection["change"]]
    width = PLASTIC if projection["plastic"] else 1.2 if projection["change"] else THIN
    ax.plot(*points.T, linewidth=width, solid_capstyle="butt", **line)
    end = dict(ENDS[projection["effect"]])
    across, up = points[-1] - points[-2]
    end["marker"] = MarkerStyle(end["marker"]).rotated(rad=np.arctan2(up, across))
    end["markersize"] *= 1.4 if projection["plastic"] else 1
    ax.plot(*points[-1], color=line["color"], zorder=4, **end)


def _population(ax: Axes, population: Mapping[str, Any], centre: np.ndarray, fill: Any) -> None:
    change = population["change"]
    line = CHANGES[change]
    box = FancyBboxPatch(
        tuple(centre - HALF), 2 * HALF[0], 2 * HALF[1], boxstyle="round,pad=0,rounding_size=0.05", zorder=3
    )
    box.set(
        facecolor="white" if change == "removed" else fill,
        edgecolor=line["color"],
        linestyle=line["linestyle"],
    )
    box.set_linewidth(1.2 if change else 0.5)
    ax.add_patch(box)
    x, y = centre
    name = short(population["name"], 16)
    text: dict[str, Any] = {"ha": "center", "va": "baseline", "zorder": 4, "in_layout": False}
    ax.text(x, y + 0.005, name, fontsize=7.5 if len(name) < 14 else 6.8, color=INK, **text)
    cells = population["cells"]
    note = f"{cells:,}, {change}" if change else "1 cell" if cells == 1 else f"{cells:,} cells"
    ax.text(x, y - 0.105, note, fontsize=5.5, color=line["color"] if change else "#555555", **text)
