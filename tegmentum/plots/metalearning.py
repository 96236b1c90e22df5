"""What the modulators do: figures that compare the phases of a run, or runs under different clamps."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from tegmentum.analysis import trial_table, visits
from tegmentum.analysis.events import free_choices, offered, per_trial
from tegmentum.plots.parts import legend, mark_phases, modulator_label, need, population_label
from tegmentum.plots.style import (
    BLUE,
    GREY,
    WIDE,
    colours,
    figure_of,
    modulator_colours,
    panel,
    panels,
    sheet,
    short,
    styled,
)
from tegmentum.recording.source import RecordingLike, recording_of

_MOST_ROWS = 24
_METAPARAMETERS = {"horizon": "Horizon τ (s)", "beta": "Selection gain β", "alpha": "Learning rate α"}  # noqa: RUF001


def _later_half(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The later half of each group's rows."""
    groups = table.groupby(by, sort=False)
    return table[groups.cumcount() >= groups[by[0]].transform("size") // 2]


@styled
def discounting(rec: RecordingLike, ax: Axes | None = None) -> Figure:
    """The response to a cue against the delay to its outcome, late in each phase.

    Args:
        rec: A result, a recording or a run's folder.
        ax: The axes to draw in; by default, those of a new figure.
    """
    rec = recording_of(rec)
    delays = (per_trial(rec, "outcome")["time"] - per_trial(rec, "cue")["time"]).round(2)
    need(delays if rec.roles.error and delays.nunique() > 2 else (), "three delays")
    table = trial_table(rec).assign(delay=delays).dropna(subset="delay")
    ax = panel(ax)
    responses = _later_half(table, ["phase", "delay"]).groupby(["phase", "delay"])["cue_response"]
    for phase, colour in colours(table["phase"].unique()).items():
        mean, error = responses.mean()[phase], responses.sem()[phase]
        ax.vlines(mean.index, mean - error, mean + error, color=colour)
        ax.plot(mean, "o-", color=colour, markersize=3, label=phase)
    ax.axhline(0, color=GREY, linewidth=0.5)
    ax.set(
        xlabel="Delay (s)",
        ylabel=f"{population_label(rec.population_for('error'))} response to the cue (Hz)",
        xlim=(0, 1.05 * table["delay"].max()),
    )
    legend(ax, ncols=2)
    return figure_of(ax)


@styled
def decisions(rec: RecordingLike, ax: Axes | None = None) -> Figure:
    """The share of each action, late in each phase and state.

    Args:
        rec: A result, a recording or a run's folder.
        ax: The axes to draw in; by default, those of a new figure.
    """
    rec = recording_of(rec)
    made = free_choices(rec.choices).join(rec.trials["phase"], on="trial", how="inner")
    made = _later_half(made.replace({"action": {"": "none"}}), ["phase", "state"])
    shares = made.groupby(["phase", "state"], sort=False)["action"].value_counts(normalize=True, sort=False)
    shares = shares.unstack(fill_value=0, sort=False)
    need(shares if made["phase"].nunique() > 1 and len(shares) <= _MOST_ROWS else (), "few choices by phase")
    ax = panel(ax, 4.5, 1 + 0.25 * len(shares))
    several = made.groupby("phase")["state"].nunique().max() > 1
    labels = [f"{short(phase)}: {short(state)}" if several else short(phase) for phase, state in shares.index]
    palette = colours(offered(made))
    for action in shares:
        colour = palette.get(action, GREY)
        left = shares.cumsum(axis=1)[action] - shares[action]
        ax.barh(range(len(shares)), shares[action], left=left, color=colour)
        ax.plot([], color=colour, linewidth=5, label=action)
    ax.set_yticks(range(len(shares)), labels)
    ax.set(xlabel="Share of choices, later half of the phase", xlim=(0, 1), ylim=(len(shares) - 0.5, -0.5))
    legend(ax, ncols=4)
    return figure_of(ax)


@styled
def values(rec: RecordingLike, ax: Axes | None = None) -> Figure:
    """The value of each trial's first state, decoded from spikes, and the reward that followed.

    Args:
        rec: A result, a recording or a run's folder.
        ax: The axes to draw in; by default, those of a new figure.
    """
    rec = recording_of(rec)
    need(rec.events[rec.events["kind"] == "state"], "states")
    first = visits(rec).drop_duplicates("trial")
    need(first["value"].dropna(), "finished trial with a value that can be decoded")
    ax = panel(ax, WIDE, 2.2)
    ax.plot(rec.trials.index + 1, rec.trials["reward"], ".", color=GREY, markersize=2, label="reward")
    ax.plot(first["trial"] + 1, first["value"], color=BLUE, label="V at the start")
    ax.set(xlabel="Trial", ylabel="Standard rewards")
    mark_phases(ax, rec)
    legend(ax)
    return figure_of(ax)


@styled
def phase_levels(rec: RecordingLike, figure: FigureBase | None = None) -> Figure:
    """Each modulator's mean level over the later half of each phase, with the standard error over trials.

    Args:
        rec: A result, a recording or a run's folder.
        figure: The figure or subfigure to draw in; by default, a new one.
    """
    rec = recording_of(rec)
    need(rec.modulators if 3 < len(rec.phases) <= _MOST_ROWS else (), "four phases to compare")
    # Each trial and the second after it: the next phase begins later in the interval.
    spans = (rec.trials[["start_time", "stop_time"]].to_numpy() + np.array([0, 1])) / rec.bin_width
    means = [rec.levels[start:stop].mean(axis=0) for start, stop in spans.astype(int)]
    levels = pd.DataFrame(means, columns=list(rec.modulators)).assign(_phase=rec.trials["phase"])
    by_phase = _later_half(levels, ["_phase"]).groupby("_phase", sort=False)
    mean, error = by_phase.mean(), by_phase.sem()
    figure = sheet(figure, max(WIDE, 1.5 + 1.2 * len(rec.modulators)), 0.8 + 0.2 * len(mean))
    axes = panels(figure, 1, len(rec.modulators), sharey=True)
    for ax, (name, colour) in zip(axes, modulator_colours(rec.modulators).items(), strict=True):
        ax.barh(range(len(mean)), mean[name] - 1, left=1, xerr=error[name].fillna(0), color=colour)
        ax.axvline(1, color=GREY, linewidth=0.5)
        ax.set_xlabel(f"{modulator_label(name)}\n(rest = 1)")
    axes[0].set_yticks(range(len(mean)), map(short, mean.index))
    axes[0].invert_yaxis()
    return figure_of(figure)


@styled
def clamp_table(estimates: pd.DataFrame, figure: FigureBase | None = None) -> Figure:
    """Each metaparameter against the level at which each modulator was clamped.

    Args:
        estimates: A row per run, with `modulator`, `level`, `horizon`, `beta` and `alpha`.
        figure: The figure or subfigure to draw in; by default, a new one.
    """
    modulators = estimates["modulator"].unique()
    figure = sheet(figure, WIDE * 0.8, 4.8)
    axes = np.reshape(np.array(panels(figure, 3, len(modulators), sharex=True, sharey="row")), (3, -1))
    for row, (measure, label) in zip(axes, _METAPARAMETERS.items(), strict=True):
        for ax, name in zip(row, modulators, strict=True):
            own, colour = estimates[estimates["modulator"] == name], modulator_colours(modulators)[name]
            ax.loglog(own["level"], own[measure], ".", color=colour, alpha=0.3, markersize=3)
            ax.plot(own.groupby("level")[measure].mean(), color=colour)
            ax.margins(x=0.08)
            ax.minorticks_off()
            ax.yaxis.set_major_formatter("{x:g}")
            ax.set_xticks(levels := own["level"].unique(), [f"{level:g}" for level in levels])
        row[0].set_ylabel(label)
    for ax, name in zip(axes[-1], modulators, strict=True):
        ax.set_xlabel(f"{name.capitalize()} clamp")
    return figure_of(figure)
