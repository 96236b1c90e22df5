"""The figures of a paired study and of the lesion atlas."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.figure import Figure, FigureBase
from scipy.stats import false_discovery_control

from tegmentum.analysis import free_choices, select
from tegmentum.analysis.measures import HEADLINES
from tegmentum.plots.comparison import compare, compare_effects, compare_learning
from tegmentum.plots.style import DIVERGING, INK, WIDE, figure_of, panels, sheet, short, styled
from tegmentum.recording.source import RecordingLike, recording_of

FALSE_DISCOVERIES = 0.05


@styled
def study(
    runs: Mapping[str, Sequence[RecordingLike]],
    measures: Mapping[str, pd.DataFrame],
    figure: FigureBase | None = None,
) -> Figure:
    """Each group's dopamine, learning and effect sizes, from its runs and its table of measures."""

    def named(groups: Mapping[str, Any]) -> dict[str, Any]:
        """A trailing space keeps a group called "window" from being taken for that keyword."""
        control, *others = groups
        return {short(control, 60): groups[control]} | {
            f"{short(name, 60)} ": groups[name] for name in others
        }

    recordings = [recording_of(run) for group in runs.values() for run in group]
    figure = sheet(figure, WIDE, 4.8)
    first, second, third, last = panels(figure, 2, 2)
    choosing = all(len(free_choices(rec.choices)) for rec in recordings)
    alignable = [
        kind
        for kind in ("cue", "outcome", "state")
        if all(rec.roles.error and len(select(rec, kind)) for rec in recordings)
    ]
    curves, type = ["reward", "reaction_time"] if choosing else ["reward"], None
    if pavlovian := "cue" in alignable and not choosing:
        curves, type = ["cue_response", "outcome_response"], select(recordings[0], "cue")["type"].mode()[0]
    spare = [first, second, third]
    if alignable:
        compare(align=alignable[0], ax=spare.pop(0), **named(runs))
    for measure in curves:
        compare_learning(measure=measure, type=type, ax=spare.pop(0), **named(runs))
    for ax in spare:
        ax.set_axis_off()
    compare_effects(standardised=not pavlovian, ax=last, **named(measures))
    if pavlovian:  # dopamine measures are all in Hz
        last.set_xlabel(last.get_xlabel().replace(", 95%", " (Hz), 95%"))
    return figure_of(figure)


@styled
def atlas(
    effects: pd.DataFrame, measures: Sequence[str] | None = None, figure: FigureBase | None = None
) -> Figure:
    """Which measures each lesion changes, from a study's `effects`. Only reliable changes are coloured."""
    found = effects.index.unique("measure")
    others = found[found.str.startswith(("rest.", "level."))]
    columns = list(measures or dict.fromkeys([*(name for name in HEADLINES if name in found), *others]))
    rows = effects.index.unique("group")
    change, p, pairs = (effects[key].unstack().loc[rows, columns] for key in ("difference", "p", "pairs"))
    # The same difference on every seed has no t, and is as reliable as can be.
    p = p.mask(p.isna() & (pairs > 1) & (change.abs() > 0), 0).fillna(1)
    shown = change.where(false_discovery_control(p, axis=None).reshape(p.shape) < FALSE_DISCOVERIES)
    largest = shown.abs().max()

    figure = sheet(figure, max(4.5, 2.2 + 0.15 * len(columns)), 2.4 + 0.13 * len(rows))
    (ax,) = panels(figure)
    colours = mpl.colormaps[DIVERGING].with_extremes(bad="white")
    mesh = ax.pcolormesh(shown / largest, cmap=colours, vmin=-1, vmax=1, edgecolors="#DDDDDD", linewidth=0.3)
    for mask, marker, label in ((shown.notna(), ".", "changed"), (change.isna(), "x", "undefined")):
        if len(at := np.argwhere(mask.to_numpy())[:, ::-1] + 0.5):
            ax.plot(*at.T, marker, color=INK, markersize=2.5, markeredgewidth=0.5, label=label)
    labels = [short(name, 28) + (f"  ({size:.2g})" if size > 0 else "") for name, size in largest.items()]
    ax.set_xticks(np.arange(len(columns)) + 0.5, labels, rotation=90)
    ax.set_yticks(np.arange(len(rows)) + 0.5, [short(name, 28) for name in rows])
    ax.tick_params(length=0, labelsize=6.5)
    ax.set(ylim=(len(rows), 0), ylabel="Lesion", xlabel="Measure (its largest change, in its own unit)")
    ax.set_title(f"{pairs.max(axis=None):.0f} paired seeds, false discovery rate {FALSE_DISCOVERIES:.0%}")
    ax.spines[:].set_visible(False)
    bar = figure.colorbar(mesh, ax=ax, shrink=min(1, 14 / len(rows)), ticks=[-1, 0, 1], aspect=18)
    bar.set_label("Change, relative\nto the largest")
    if ax.lines:
        figure.legend(loc="outside lower left", ncols=2)
    return figure_of(figure)
