"""Groups of runs side by side. A group is a result, a recording, a run's folder or a list of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tegmentum.analysis import psth, select, trial_table
from tegmentum.analysis.measures import HEADLINES
from tegmentum.analysis.spikes import Span
from tegmentum.errors import InputError, unknown
from tegmentum.plots.parts import (
    draw_band,
    legend,
    mark_events,
    mark_phases,
    need,
    rate_label,
    running_mean,
    trial_marks,
)
from tegmentum.plots.style import GREY, INK, NARROW, PALETTE, figure_of, panel, short, styled
from tegmentum.recording import Recording
from tegmentum.recording.source import recording_of

LABELS = {
    "reward": "Reward per trial",
    "steps": "Steps per trial",
    "reaction_time": "Reaction time (s)",
    "baseline": "Baseline (Hz)",
    "cue_response": "Cue response (Hz)",
    "outcome_response": "Outcome response (Hz)",
    "omission_response": "Omission response (Hz)",
    "cue_error": "Error at the cue (rewards)",
    "outcome_error": "Error at the outcome (rewards)",
    "omission_error": "Error at the omission (rewards)",
}


def _groups(named: Mapping[str, Any]) -> list[tuple[str, list[Recording], str]]:
    """Each group's name, recordings and colour. The first, the control, is black."""
    if not named:
        raise InputError("name the runs to compare, as in compare(intact=..., lesioned=...)")
    groups = []
    for number, (name, group) in enumerate(named.items()):
        several = isinstance(group, Iterable) and not isinstance(group, str)
        try:
            runs = [recording_of(run) for run in (group if several else [group])]
        except InputError as error:
            raise InputError(f"{name} must be a run, a recording or a list of them: {error}") from None
        if not runs:
            raise InputError(f"{name} has no runs")
        groups.append((name, runs, PALETTE[number % len(PALETTE)] if number else INK))
    return groups


def _typical(
    rec: Recording, kind: str, name: str | None, phase: str | None, type: str | None
) -> pd.DataFrame:
    """Those of the selected events that are in the last phase to have any, and in its commonest type."""
    events = select(rec, kind, name, phase, type)
    need(events, f"such {kind} event")
    events = events[events["phase"] == events["phase"].iloc[-1]]
    # A tie goes to the better rewarded type, and so to the same one whatever the order of trials.
    tally = events.join(rec.trials["reward"], on="trial").groupby("type")["reward"].agg(["size", "sum"])
    return events[events["type"] == tally.sort_values(["size", "sum"]).index[-1]]


@styled
def compare(
    *,
    population: str | None = None,
    align: str = "cue",
    name: str | None = None,
    phase: str | None = None,
    type: str | None = None,
    channel: str | None = None,
    window: Span | None = None,
    bin_width: float = 0.04,
    ax: Axes | None = None,
    **named: Any,
) -> Figure:
    """Overlaid PSTHs, with the standard error over a group's runs or over a single run's events.

    Args:
        population: By default the one that carries the error, such as `snc`.
        align: The kind of event at time zero, as in `analysis.select`.
        name: Only events of this name.
        phase: By default the last that has such events.
        type: The trial type; by default the most frequent in that phase.
        channel: One of the population's channels; by default, all its cells.
        window: The start and end, in seconds from the event.
        bin_width: In seconds.
        ax: The axes to draw in; by default, those of a new figure.
        **named: Each group of runs under its label: a result, a recording, a folder or a list of them.
            The first is the control.

    Example:
        `compare(intact=intact, lesioned=lesioned, population="snc", align="cue")`
    """
    groups = _groups(named)
    control = groups[0][1][0]
    population = population or control.population_for("error")
    time, trial = _typical(control, align, name, phase, type)[["time", "trial"]].iloc[-1]
    window = window or (-0.5, float(np.clip(control.trials["stop_time"][int(trial)] - time, 1, 20)))
    marks = trial_marks(control, int(trial), time) if select(control, "state").empty else [(0, align)]
    ax = panel(ax)
    for label, runs, colour in groups:
        times = (_typical(rec, align, name, phase, type)["time"] for rec in runs)
        tables = [
            psth(rec, population, each, window, channel, bin_width)
            for rec, each in zip(runs, times, strict=True)
        ]
        samples = tables[0] if len(tables) == 1 else pd.DataFrame([table.mean() for table in tables])
        draw_band(ax, samples.columns, samples.mean(), samples.sem(), colour, label=label)
    ax.set(xlim=window, ylim=(0, None), xlabel=f"Time from {align} (s)", ylabel=rate_label(population))
    mark_events(ax, marks)
    legend(ax)
    return figure_of(ax)


@styled
def compare_learning(
    *, measure: str = "reward", type: str | None = None, ax: Axes | None = None, **named: Any
) -> Figure:
    """A measure over trials: running means, with the standard error over a group's runs.

    Args:
        measure: A column of `analysis.trial_table`.
        type: Only trials of this type.
        ax: The axes to draw in; by default, those of a new figure.
        **named: Each group of runs under its label: a result, a recording, a folder or a list of them.
            The first is the control.

    Example:
        `compare_learning(intact=intact, lesioned=lesioned, measure="cue_response")`
    """
    ax = panel(ax)
    groups = _groups(named)
    for label, runs, colour in groups:
        curves = []
        for rec in runs:
            table = trial_table(rec).select_dtypes("number")
            if measure not in table:
                raise unknown("measure", measure, table.columns)
            own = table[measure].where(table.index.isin(select(rec, "start", type=type)["trial"]))
            curves.append(running_mean(own, len(own)))
        samples = pd.DataFrame(curves)
        draw_band(ax, samples.columns + 1, samples.mean(), samples.sem(), colour, label=label)
    ax.set(xlabel="Trial", ylabel=LABELS.get(measure, measure))
    mark_phases(ax, max((rec for _, runs, _ in groups for rec in runs), key=lambda rec: len(rec.trials)))
    legend(ax)
    return figure_of(ax)


@styled
def compare_effects(
    *, measures: Sequence[str] | None = None, standardised: bool = True, ax: Axes | None = None, **named: Any
) -> Figure:
    """Each group's effect against the first, on runs paired by seed, with 95% intervals.

    Args:
        measures: Names in `analysis.summary`; by default the main ones that any group changes.
        standardised: Whether to show Cohen's dz, rather than the difference in each measure's own unit.
        ax: The axes to draw in; by default, those of a new figure.
        **named: Each group of runs under its label: a result, a recording, a folder or a list of them.
            The first is the control. A group may also be a table of measures with a row per seed.
    """
    from tegmentum.analysis.statistics import by_seed, effects  # SciPy is slow to import

    if len(named) < 2:
        raise InputError("name a control and at least one other group, as in intact=..., lesioned=...")
    (control_name, control), *others = (
        (name, group if isinstance(group, pd.DataFrame) else by_seed(_groups({name: group})[0][1]))
        for name, group in named.items()
    )
    tables = {label: effects(control, runs, measures) for label, runs in others}
    # A measure that no treatment moves, such as the reward in conditioning, is not worth a row.
    moved = {name for table in tables.values() for name in table.index[table["difference"].abs() > 0]}
    names = list(measures or [name for name in HEADLINES if name in moved] or HEADLINES[:1])
    ax = panel(ax, NARROW + 1, 1 + len(names) * (0.12 + 0.1 * len(others)))
    ax.axvline(0, color=GREY, linewidth=0.6)
    columns = ["size", "size_low", "size_high"] if standardised else ["difference", "low", "high"]
    for number, (label, table) in enumerate(tables.items()):
        centre, low, high = table.reindex(names)[columns].to_numpy().T
        rows = np.arange(len(names)) + 0.7 * ((number + 0.5) / len(others) - 0.5)
        colour = PALETTE[(number + 1) % len(PALETTE)]
        ax.hlines(rows, low, high, color=colour, linewidth=1.1)
        ax.plot(centre, rows, "o", color=colour, markersize=3.5, label=label)
    ax.set_yticks(range(len(names)), [short(name, 36) for name in names])
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.margins(x=0.05)
    what = "Effect size (Cohen's dz)" if standardised else "Difference"
    ax.set_xlabel(f"{what} against {short(control_name)}, 95% CI")
    legend(ax)
    return figure_of(ax)
