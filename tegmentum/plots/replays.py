"""A replayed session: what the animal did, and what the circuit made of it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from tegmentum.analysis.regressors import regressors
from tegmentum.errors import InputError
from tegmentum.plots.parts import legend, need, population_label
from tegmentum.plots.style import BLUE, GREY, INK, PALETTE, WIDE, figure_of, panels, sheet, short, styled
from tegmentum.recording.source import RecordingLike, recording_of

_MOST_ROWS = 400


@styled
def replayed(rec: RecordingLike, session: int = 0, figure: FigureBase | None = None) -> Figure:
    """The first 400 choices or events of a replayed session, with the circuit's values and dopamine.

    Args:
        rec: A replay's result, recording or folder.
        session: Which of the table's sessions, counted from 0.
        figure: The figure or subfigure to draw in; by default, a new one.

    Example:
        `replayed(tg.replay(tg.doya2002(), "mice.csv"), session=2)`
    """
    rec = recording_of(rec)
    need(rec.trials, "finished trial")
    table = regressors(rec, ["p_choice", "response", "value"])
    numbers = table.groupby(["animal", "session"], sort=False).ngroup()
    if session not in numbers.to_numpy():
        raise InputError(f"the replay has the sessions 0 to {numbers.max()}, not {session}")
    rows = table[numbers == session].head(_MOST_ROWS)
    rows = rows.set_axis(np.arange(1, len(rows) + 1))
    of_choices = "choice" in rows
    figure = sheet(figure, WIDE, 5.2 if of_choices else 3.8)
    axes = panels(figure, 3 if of_choices else 2, 1, sharex=True)
    (_choices if of_choices else _events)(axes, rows)
    axes[-2].set_ylabel("Value (rewards)")
    axes[-1].set_ylabel(f"{population_label(rec.roles.error or 'dopamine')} response (Hz)")
    axes[-1].axhline(0, color=GREY, linewidth=0.6)
    names = [f"{role} {short(rows[role].iloc[0])}" for role in ("animal", "session") if rows[role].iloc[0]]
    axes[-1].set_xlabel(", ".join(["Trial" if of_choices else "Event", *names]))
    axes[-1].locator_params("x", integer=True)
    for ax in axes:
        legend(ax, ncols=6)
    return figure_of(figure)


def _dots(ax: Axes, values: pd.Series, colour: str, label: str) -> None:
    if len(values):
        ax.plot(values.index, values, ".", color=colour, markersize=4, mew=0, label=label)


def _choices(axes: list[Axes], rows: pd.DataFrame) -> None:
    top, middle, bottom = axes
    made, paid = rows["choice"] != "", rows["reward"] > 0
    actions = [column.removeprefix("p.") for column in rows if column.startswith("p.")]
    action = max(actions, key=lambda name: (rows["choice"] == name).sum())
    top.plot(rows.index, rows[f"p.{action}"], color=BLUE, linewidth=0.9, label="circuit")
    edges = pd.Series(np.where(rows["choice"] == action, 1.1, -0.1), rows.index)
    for kept, colour, label in ((made & paid, INK, "rewarded"), (made & ~paid, GREY, "unrewarded")):
        size = 7 if label == "rewarded" else 3.5
        top.plot(rows.index[kept], edges[kept], "|", color=colour, ms=size, mew=0.7, label=f"animal, {label}")
        if "outcome_response" in rows:
            _dots(bottom, rows["outcome_response"][kept], colour, f"outcome, {label}")
    top.set(ylabel=f"P({short(action, 14)})", ylim=(-0.2, 1.2), yticks=[0, 0.5, 1])
    for name, colour in zip(actions, PALETTE[1:], strict=False):
        if f"q.{name}" in rows:
            middle.plot(rows.index, rows[f"q.{name}"], color=colour, linewidth=0.9, label=f"Q({name})")
    if "value" in rows:
        middle.plot(rows.index, rows["value"], color=INK, linewidth=0.7, dashes=(3, 1.5), label="V")


def _events(axes: list[Axes], rows: pd.DataFrame) -> None:
    top, bottom = axes
    labels = rows["name"].where(rows["event"] != "omission", "no " + rows["name"])
    for label, colour in zip(labels.value_counts().index, PALETTE, strict=False):
        own = rows[labels == label]
        if "value" in own:
            _dots(top, own["value"][own["event"] == "cue"], colour, f"after {label}")
        if "response" in own:
            _dots(bottom, own["response"], colour, label)
