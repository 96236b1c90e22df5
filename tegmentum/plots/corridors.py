"""Position, value and dopamine along a corridor."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure, FigureBase

from tegmentum.analysis.corridor import corridor_values
from tegmentum.analysis.decoding import LAST, value
from tegmentum.analysis.events import select
from tegmentum.analysis.spikes import around, psth, resting_rate
from tegmentum.errors import Missing
from tegmentum.plots.parts import draw_band, mark_events, need, rate_label
from tegmentum.plots.style import (
    BLUE,
    GREY,
    INK,
    NARROW,
    VERMILION,
    WIDE,
    figure_of,
    panels,
    sheet,
    short,
    styled,
)
from tegmentum.plots.world import discount, task_of
from tegmentum.recording.source import RecordingLike, recording_of

MOST_TYPES = 8
_BIN, _MARGIN = 0.2, 1.0  # seconds


@styled
def corridor(rec: RecordingLike, phase: str | None = None, figure: FigureBase | None = None) -> Figure:
    """Position, value and dopamine against time, with a column for each of a corridor's first 8 trial types.

    Lines are means over a type's last 30 trials, with their standard error. The true value is dashed.

    Args:
        rec: A result, a recording or a run's folder.
        phase: The phase to show; by default, the last.
        figure: The figure or subfigure to draw in; by default, a new one.

    Example:
        `corridor(tg.run(tg.doya2002(), tg.task("corridor")))`
    """
    rec = recording_of(rec)
    if rec.provenance.get("task", {}).get("kind") != "corridor":
        raise Missing("corridor")
    need(rec.trials, "trials")
    task, phase = task_of(rec), phase or rec.trials["phase"].iloc[-1]
    starts, population = select(rec, "start", phase=phase), rec.population_for("error")
    types = [type for type in task.types if type in set(starts["type"])][:MOST_TYPES]
    decay = -np.log(discount(rec, task, phase)) / task.step_time
    truths = {type: corridor_values(task, type, 1 / decay if decay else np.inf) for type in types}
    widths = [truth.index[-1] + 2 * _MARGIN for truth in truths.values()]

    figure = sheet(figure, NARROW if len(types) == 1 else WIDE, 4)
    axes = panels(figure, 3, len(types), sharex="col", sharey="row", width_ratios=widths)
    for column, (type, truth) in enumerate(truths.items()):
        places, values, rates = axes[column :: len(types)]
        times, arrival = starts["time"][starts["type"] == type].tail(LAST), truth.index[-1]
        places.plot(truth["position"], color=INK, drawstyle="steps-post")
        places.set_title(short(type, 16), fontsize=7)
        firing = psth(rec, population, times, (-_MARGIN, arrival + _MARGIN), bin_width=_BIN)
        draw_band(rates, firing.columns, firing.mean(), firing.sem(), VERMILION)
        rates.axhline(resting_rate(rec, population), color=GREY, linewidth=0.5)
        edges = np.r_[firing.columns - _BIN / 2, firing.columns[-1] + _BIN / 2]
        decoded = pd.DataFrame(value(rec, around(times, edges)))
        draw_band(values, firing.columns, decoded.mean(), decoded.sem(), BLUE, label="circuit")
        values.plot(truth["value"], color=INK, linewidth=0.8, linestyle="--", label="true")
        for ax in (places, values, rates):
            ax.set_xlim(-_MARGIN, arrival + _MARGIN)
            mark_events(ax, [(0, "start"), (arrival, "end")], label=False)
    for ax, label in zip(
        axes[:: len(types)], ["Position", "Value (rewards)", rate_label(population)], strict=True
    ):
        ax.set_ylabel(label)
    axes[len(types)].legend(loc="upper left")
    figure.supxlabel("Time from the start (s)", fontsize=8)
    return figure_of(figure)
