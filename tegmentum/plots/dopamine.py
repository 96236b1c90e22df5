"""The dopamine cells' responses, and how they change with learning."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure, FigureBase

from tegmentum.analysis import (
    classic_trials,
    psth,
    raster,
    resting_cells,
    resting_rate,
    trial_kinds,
    trial_table,
)
from tegmentum.analysis.events import per_trial, select
from tegmentum.analysis.spikes import Span
from tegmentum.plots.exact_error import Exact, draw_errors, error_axis, exact_moments, exact_responses
from tegmentum.plots.parts import (
    align_ylabels,
    draw_raster,
    draw_trials,
    legend,
    mark_events,
    mark_phases,
    need,
    population_label,
    rate_label,
    running_mean,
    trial_marks,
)
from tegmentum.plots.style import (
    BLUE,
    DIVERGING,
    GREEN,
    GREY,
    INK,
    NARROW,
    PALETTE,
    VERMILION,
    figure_of,
    panel,
    panels,
    sheet,
    short,
    styled,
)
from tegmentum.recording import Recording
from tegmentum.recording.source import RecordingLike, recording_of

RASTER_ROWS = 60
HEAT_ROWS = 400


def _bin_width(rec: Recording, window: Span) -> float:
    """A multiple of the recording's bin width that divides the window into about 200 bins at most."""
    return rec.bin_width * max(1, round((window[1] - window[0]) / 200 / rec.bin_width))


@styled
def classic(
    rec: RecordingLike, population: str | None = None, figure: FigureBase | None = None, exact: Exact = True
) -> Figure:
    """Uncued, predicted and omitted outcomes, each a raster under its PSTH, as in Schultz et al. (1997).

    Over the error population's PSTH lie the exact TD error and the one that its spikes carry.

    Args:
        rec: A result, a recording or a run's folder.
        population: By default the one that carries the error, such as `snc`.
        figure: The figure or subfigure to draw in; by default, a new one.
        exact: Whether to show the exact TD error, for a horizon of 4 s. It is known for a new brain in
            conditioning with separate trials. For any other, pass what `references.observe` returns.

    Example:
        `classic(tg.run(tg.doya2002(), tg.task("conditioning")))`
    """
    rec = recording_of(rec)
    population = population or rec.population_for("error")
    kinds = classic_trials(rec)
    need(kinds, "uncued, predicted or omitted outcome")
    delay = np.nanmax([0, *(trials["delay"].max() for kind, trials in kinds.items() if kind != "uncued")])
    window = (-delay - 0.6, 1.2)
    width = _bin_width(rec, window)
    moments = exact_moments(rec, exact) if population == rec.roles.error else None
    figure = sheet(figure, NARROW, 0.6 + 1.8 * len(kinds))
    axes = panels(figure, 2 * len(kinds), sharex=True, height_ratios=[1.7, 1] * len(kinds))
    # Cells of typical rate, so that the raster shows neither the best nor the worst.
    at_rest = resting_cells(rec, population)["rate"]
    typical = (at_rest - at_rest.median()).abs().sort_values(kind="stable").index
    for (kind, trials), above, below in zip(kinds.items(), axes[::2], axes[1::2], strict=True):
        outcome = "reward" if trials["amount"].iloc[0] > 0 else "punishment"
        mean = psth(rec, population, trials["due"], window, bin_width=width).mean()
        edges = np.r_[mean.index, mean.index[-1] + width] - width / 2
        above.stairs(mean.fillna(0), edges, fill=True, color=INK if moments is None else GREY, linewidth=0)
        if moments is not None:
            rest = resting_rate(rec, population, phase=trials["phase"].iloc[-1])
            draw_errors(above, rec, moments, trials, window, rest)
        above.set_title(f"{kind.capitalize()} {outcome}", pad=13)
        above.set(xlim=window, ylabel=rate_label(population))
        above.tick_params(bottom=False)
        above.locator_params("y", nbins=4)
        if above is not axes[0]:
            above.sharey(axes[0])

        cells = typical[: max(1, RASTER_ROWS // len(trials))]
        trains = [train for unit in cells for train in raster(rec, unit, trials["due"], window)]
        draw_raster(below, trains, np.arange(len(trains)), 1, INK)
        below.set(ylim=(max(1, len(trains)) + 1, 0), yticks=[])
        below.set_ylabel(f"{_count(len(trials), 'trial')},\n{_count(len(cells), 'cell')}")
        below.spines["left"].set_visible(False)

        marks = trial_marks(rec, trials.index[-1], trials["due"].iloc[-1])
        mark_events(above, marks)
        mark_events(below, marks, label=False)
    axes[0].autoscale(axis="y")
    if moments is not None:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    axes[-1].set_xlabel(f"Time from {outcome} (s)")
    align_ylabels(axes)
    return figure_of(figure)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


@styled
def heat_map(
    rec: RecordingLike,
    type: str | None = None,
    population: str | None = None,
    window: Span | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The rate through each trial of one type; white is the resting rate.

    Args:
        rec: A result, a recording or a run's folder.
        type: The trial type; by default the most frequent.
        population: By default the one that carries the error, such as `snc`.
        window: The start and end, in seconds from the trial's start or, in a task with states, its end.
        ax: The axes to draw in; by default, those of a new figure.
    """
    rec = recording_of(rec)
    need(rec.trials, "finished trial")
    population = population or rec.population_for("error")
    type = type or rec.trials["type"].value_counts().index[0]
    trials = rec.trials.loc[select(rec, "start", type=type)["trial"]]
    zeros, zero_name = trials["start_time"].to_numpy(), "the trial's start"
    lengths = trials["stop_time"] - trials["start_time"]
    if has_states := len(select(rec, "state")):  # episodes differ in length, and their payoff comes last
        zeros, zero_name = trials["stop_time"].to_numpy(), "the trial's end"
        window = window or (-min(lengths.median(), 10) - 0.5, 1)
    window = window or (-0.5, lengths.median())
    width = 2 * _bin_width(rec, window)
    rates = psth(rec, population, zeros, window, bin_width=width)
    rates = rates.groupby(np.arange(len(rates)) * min(len(rates), HEAT_ROWS) // len(rates)).mean()

    ax = panel(ax, NARROW, 3)
    rest = max(0.1, np.nan_to_num(resting_rate(rec, population)))
    top = max(2 * rest, np.quantile(rates.fillna(0), 0.998))
    # A pause has far less room than a burst, so silence stops short of the deepest blue.
    scale = TwoSlopeNorm(rest, -rest, top)
    extent = (rates.columns[0] - width / 2, rates.columns[-1] + width / 2, len(trials) + 0.5, 0.5)
    image = ax.imshow(rates, cmap=DIVERGING, norm=scale, aspect="auto", extent=extent, interpolation="none")
    bar = ax.figure.colorbar(image, ax=ax, label=rate_label(population), aspect=30)
    bar.ax.set(yscale="linear", ylim=(0, top))
    bar.ax.tick_params(labelsize=7, length=2.5, width=0.6)
    ax.set(
        xlabel=f"Time from {zero_name} (s)",
        ylabel="Trial" if len(trials) == len(rec.trials) else f"Trial ({short(type)})",
    )
    ax.locator_params("y", integer=True, min_n_ticks=1)
    mark_events(ax, [(0, "end")] if has_states else trial_marks(rec, trials.index[-1], zeros[-1]))
    changes = np.flatnonzero((trials["phase"] != trials["phase"].shift()).to_numpy())[1:]
    ax.hlines(changes + 0.5, *extent[:2], color=INK, linewidth=0.5)
    return figure_of(ax)


def _curves(rec: Recording) -> Iterator[tuple[str, str, pd.Series, str]]:
    """Each line of `learning_curve`: its label, its kind of event, its trials and its colour."""
    kinds = trial_kinds(rec)
    cues = kinds["cues"][kinds["cues"] != ""].value_counts().index
    for name, colour in zip(cues, (BLUE, *PALETTE[3:]), strict=False):
        yield name, "cue", kinds["cues"] == name, colour
    uncued = kinds["kind"] == "uncued"
    yield "reward", "outcome", (kinds["amount"] > 0) & ~uncued, VERMILION
    yield "punishment", "outcome", (kinds["amount"] < 0) & ~uncued, INK
    yield "uncued", "outcome", uncued, GREY
    yield "omission", "omission", pd.Series(True, kinds.index), GREEN


def _running_means(rec: Recording, sizes: pd.Series) -> tuple[list[float], list[float]]:
    """The x and y of a line through the running means, broken by NaN where the phase changes."""
    phases = rec.trials["phase"]
    x, y = [], []
    for _, part in sizes.groupby((phases != phases.shift()).cumsum()):
        x += [*part.index + 1, np.nan]
        y += [*running_mean(part, len(rec.trials) // 2), np.nan]
    return x, y


@styled
def learning_curve(rec: RecordingLike, ax: Axes | None = None, exact: Exact = True) -> Figure:
    """The error population's response to cues, outcomes and omissions in each trial.

    Solid lines are running means in each phase, and dotted ones the same for the exact TD error.

    Args:
        rec: A result, a recording or a run's folder.
        ax: The axes to draw in; by default, those of a new figure.
        exact: Whether to show the exact TD error, for a horizon of 4 s. It is known for a new brain in
            conditioning with separate trials. For any other, pass what `references.observe` returns.
    """
    rec = recording_of(rec)
    need(rec.trials, "finished trial")
    population = rec.population_for("error")
    ax = panel(ax, NARROW, 2.6)
    ax.axhline(0, color=GREY, linewidth=0.5)
    table, moments = trial_table(rec), exact_moments(rec, exact)
    for label, event, own, colour in _curves(rec):
        if len(sizes := table.loc[own, f"{event}_response"].dropna()):
            draw_trials(ax, sizes, colour, 0.4)
            ax.plot(*_running_means(rec, sizes), color=colour, label=label)
            if moments is not None:
                truth = exact_responses(rec, moments, per_trial(rec, event)["time"][sizes.index])
                ax.plot(*_running_means(rec, truth), ":", color=colour, linewidth=0.9)
    if moments is not None:
        ax.plot([], ":", color=INK, linewidth=0.9, label="exact TD error")
        error_axis(ax, rec, 0)
    ax.set(xlabel="Trial", ylabel=f"{population_label(population)} response (Hz)")
    mark_phases(ax, rec)
    legend(ax, 3)
    return figure_of(ax)
