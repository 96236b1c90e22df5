"""Many populations at once: a band for each, with its spikes on the left and its rate on the right."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from tegmentum.analysis import classic_trials, free_choices, psth, raster, select
from tegmentum.analysis.spikes import Span
from tegmentum.errors import InputError
from tegmentum.plots.parts import Mark, draw_raster, mark_events, need, trial_marks
from tegmentum.plots.style import (
    INK,
    ORANGE,
    PALE,
    PALETTE,
    SKY,
    WIDE,
    colours,
    figure_of,
    panels,
    sheet,
    short,
    styled,
)
from tegmentum.recording import Recording
from tegmentum.recording.source import RecordingLike, recording_of

VALENCES = {"appetitive": ORANGE, "aversive": SKY}
MOST_CELLS = 32
LEAST_SCALE = 2
"""In Hz, so that a nearly silent population does not look busy."""
BAND = 0.8
"""The share of a band's height that is drawn in."""


@styled
def populations(
    rec: RecordingLike,
    trial: int | None = None,
    names: Sequence[str] | None = None,
    window: Span | None = None,
    figure: FigureBase | None = None,
) -> Figure:
    """Every population's spikes and rate through one trial.

    In a task without states, the rates are means over the last 20 trials like it.

    Args:
        rec: A result, a recording or a run's folder.
        trial: Counted from 0; by default the last with a predicted outcome, or else the last.
        names: The populations to show; by default, all.
        window: The start and end, in seconds from the trial's start.
        figure: The figure or subfigure to draw in; by default, a new one.

    Example:
        `populations(run, names=["patch", "snc"])`
    """
    rec = recording_of(rec)
    need(rec.trials, "finished trial")
    if trial is None:
        trial = classic_trials(rec).get("predicted", rec.trials).index[-1]
    shown = _row(rec.trials, trial, "trial")
    alike = rec.trials.loc[: shown.name, ["phase", "type", "reward"]]
    alike = alike[(alike == shown[alike.columns]).all(axis=1)].tail(1 if len(select(rec, "state")) else 20)
    length = shown["stop_time"] - shown["start_time"]
    free = free_choices(rec.choices)
    actions = [] if free.empty else json.loads(free["offered"].iloc[-1])
    return _bands(
        rec,
        names or rec.populations,
        rec.trials["start_time"][alike.index].to_numpy(),
        window or (-0.5, min(length, 20) if len(alike) > 1 else min(length, 6) + 0.8),
        (colours(actions) if len(actions) <= 4 else {}) | VALENCES,
        trial_marks(rec, shown.name, shown["start_time"]),
        "the trial's start",
        figure,
    )


@styled
def decision(rec: RecordingLike, choice: int | None = None, figure: FigureBase | None = None) -> Figure:
    """One choice, in every population that has a channel for each action, and those that they learn from.

    Args:
        rec: A result, a recording or a run's folder.
        choice: A row of the recording's `choices`; by default a late, free one with a typical reaction time.
        figure: The figure or subfigure to draw in; by default, a new one.
    """
    rec = recording_of(rec)
    need(rec.choices, "choice")
    if choice is None:
        free = free_choices(rec.choices)
        late = free[free["action"] != ""].tail(15)
        choice = late["reaction_time"].sort_values().index[len(late) // 2] if len(late) else -1
    shown = _row(rec.choices, choice, "choice")
    action, waited = shown["action"], np.nan_to_num(shown["reaction_time"], nan=1)
    offered = json.loads(shown["offered"])
    owners = rec.channels["population"]
    acting = set(owners[rec.channels["channel"].isin(offered)])
    projections = rec.provenance.get("circuit", {}).get("projections", {}).values()
    informing = {each["source"] for each in projections if each["target"] in acting and each["rule"]}
    involved = owners[owners.isin(acting | informing)]
    if len(offered) > len(PALETTE):
        offered = [action] if action else []
    return _bands(
        rec,
        list(involved.unique()) or rec.populations,
        np.array([shown["time"]]),
        (-0.15, waited + 0.25),
        colours(offered),
        [(0, "offer"), (waited, f"chose {action}" if action else "no selection")],
        "the offer",
        figure,
    )


def _row(table: pd.DataFrame, row: int, what: str) -> pd.Series:
    if not -len(table) <= row < len(table):
        raise InputError(f"there is no {what} {row}: the recording has {len(table)}, counted from 0")
    return table.iloc[row]


def _bands(
    rec: Recording,
    names: Sequence[str],
    times: np.ndarray,
    window: Span,
    palette: Mapping[str, str],
    marks: Sequence[Mark],
    zero_name: str,
    figure: FigureBase | None,
) -> Figure:
    figure = sheet(figure, WIDE, 1 + (0.37 if len(names) > 8 else 0.52) * len(names))
    left, right = panels(figure, 1, 2, gridspec_kw={"wspace": 0.04})
    for band, name in enumerate(names):
        _spikes(left, band, rec, name, times[-1], window, palette)
        _rates(right, band, rec, name, times, window, palette)
    mean = f", mean of {len(times)} trials" if len(times) > 1 else ""
    for ax, title in ((left, "Spikes"), (right, f"Rate per cell{mean}")):
        ax.set(xlim=window, ylim=(len(names), 0), yticks=[], xlabel=f"Time from {zero_name} (s)")
        ax.set_title(title, pad=13)
        ax.spines["left"].set_visible(False)
        ax.hlines(range(1, len(names)), *window, color=PALE, linewidth=0.8, zorder=0)
        mark_events(ax, marks)
    for band, name in enumerate(names):
        left.text(
            -0.02, band + 0.5, short(name), transform=left.get_yaxis_transform(), ha="right", va="center"
        )
    present = set(rec.channels["channel"][rec.channels["population"].isin(names)])
    if shown := [channel for channel in palette if channel in present]:
        keys = [Line2D([], [], color=palette[channel]) for channel in shown]
        figure.legend(keys, list(map(short, shown)), loc="outside lower center", ncols=len(shown))
    return figure_of(figure)


def _spikes(
    ax: Axes, band: int, rec: Recording, name: str, time: float, window: Span, palette: Mapping[str, str]
) -> None:
    units = rec.units.iloc[rec.units_of(name)]
    trains = {unit: raster(rec, unit, [time], window)[0] for unit in units.index}
    # Of a population with a channel for each state, nearly all is silent.
    active = units["channel"][[len(train) > 0 for train in trains.values()]]
    units = units[units["channel"].isin([*active, *palette])]
    if units.empty:
        return
    units = units.iloc[np.linspace(0, len(units) - 1, min(len(units), MOST_CELLS)).astype(int)]
    height = BAND / len(units)
    units = units.assign(row=band + (1 - BAND) / 2 + height * np.arange(len(units)))
    for colour, own in units.groupby(units["channel"].map(lambda channel: palette.get(channel, INK))):
        draw_raster(ax, [trains[unit] for unit in own.index], own["row"], height, colour)


def _rates(
    ax: Axes,
    band: int,
    rec: Recording,
    name: str,
    times: ArrayLike,
    window: Span,
    palette: Mapping[str, str],
) -> None:
    channels = rec.channels["channel"].iloc[rec.channels_of(name)]
    lines: dict[str | None, str] = {channel: palette[channel] for channel in channels if channel in palette}
    width = rec.bin_width * max(1, round((window[1] - window[0]) / 80 / rec.bin_width))
    means = {
        colour: psth(rec, name, times, window, channel, width).mean()
        for channel, colour in (lines or {None: INK}).items()
    }
    peak = max(LEAST_SCALE, *(mean.fillna(0).max() for mean in means.values()))
    floor = band + (1 + BAND) / 2
    for colour, mean in means.items():
        ax.plot(mean.index, floor - BAND * mean / peak, color=colour, linewidth=0.8)
    scale = f"0\N{EN DASH}{float(f'{peak:.2g}'):g} Hz"
    ax.text(1.02, band + 0.5, scale, transform=ax.get_yaxis_transform(), va="center", fontsize=7)
