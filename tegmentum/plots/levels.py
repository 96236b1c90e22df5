"""The neuromodulators' levels over a run."""

import numpy as np
from matplotlib.figure import Figure, FigureBase

from tegmentum.plots.parts import align_ylabels, draw_band, mark_phases, modulator_label, need
from tegmentum.plots.style import GREY, WIDE, figure_of, modulator_colours, panels, sheet, styled
from tegmentum.recording.recording import Recording, blocks
from tegmentum.recording.source import RecordingLike, recording_of

POINTS = 100


def _coarse(rec: Recording) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times, means and standard deviations of the levels in about `POINTS` stretches."""
    bins = rec.levels.shape[0]
    # Stretches of whole trials, where there are enough, do not beat against the trials' rhythm.
    firsts = rec.trials["start_time"].to_numpy() / rec.bin_width if len(rec.trials) >= 20 else np.arange(bins)
    firsts = np.unique(np.r_[0, firsts[:: -(-len(firsts) // POINTS)][1:].astype(int)].clip(0, bins - 1))
    # The sums of the levels' powers 0, 1 and 2 give the count, mean and variance in one pass.
    sums = np.zeros((3, len(firsts), len(rec.modulators)))
    for rows in blocks(rec.levels):
        owners = np.searchsorted(firsts, np.arange(rows.start, rows.stop), "right") - 1
        stretch, starts = np.unique(owners, return_index=True)
        levels = rec.levels[rows].astype(float)
        for power in range(3):
            sums[power, stretch] += np.add.reduceat(levels**power, starts)
    count, mean, square = sums[0, :, 0], sums[1] / sums[0], sums[2] / sums[0]
    return (count.cumsum() - count / 2) * rec.bin_width, mean, np.sqrt(np.maximum(square - mean**2, 0))


@styled
def modulators(rec: RecordingLike, figure: FigureBase | None = None) -> Figure:
    """Each modulator's level, as a running mean with its standard deviation, and the phases.

    Args:
        rec: A result, a recording or a run's folder.
        figure: The figure or subfigure to draw in; by default, a new one.
    """
    rec = recording_of(rec)
    need(rec.modulators if rec.levels.shape[0] else (), "modulator levels")
    figure = sheet(figure, WIDE, 0.6 + 0.85 * len(rec.modulators))
    axes = panels(figure, len(rec.modulators), sharex=True)
    times, means, spreads = _coarse(rec)
    for ax, (name, colour) in zip(axes, modulator_colours(rec.modulators).items(), strict=True):
        column = rec.modulators.index(name)
        ax.axhline(1, color=GREY, linewidth=0.5)
        draw_band(ax, times, means[:, column], spreads[:, column], colour, linewidth=0.9)
        ax.set_ylabel(f"{modulator_label(name, 14)}\n(rest = 1)")
        ax.set_ylim(0, max(2, ax.get_ylim()[1]))
        ax.locator_params("y", nbins=3)
        mark_phases(ax, rec, seconds=True, label=ax is axes[0])
    axes[-1].set_xlabel("Time (s)")
    align_ylabels(axes)
    return figure_of(figure)
