"""Values and policies decoded from spikes, beside the true ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure, FigureBase

from tegmentum.analysis import greedy_policy, select, state_values
from tegmentum.analysis.decoding import LAST
from tegmentum.errors import Missing
from tegmentum.plots.parts import need
from tegmentum.plots.style import GREY, INK, WIDE, figure_of, panels, sheet, styled
from tegmentum.plots.world import discount, is_gym, task_of
from tegmentum.recording.source import RecordingLike, recording_of
from tegmentum.tasks import Layout

WALL = (0.55, 0.55, 0.55, 1)
MINUS = "\N{MINUS SIGN}"


@styled
def maps(
    rec: RecordingLike,
    phase: str | None = None,
    gamma: float | None = None,
    last: int = LAST,
    figure: FigureBase | None = None,
) -> Figure:
    """A grid's values and greedy policy as decoded from spikes, beside the optimal ones.

    States that were never visited are blank.

    Args:
        rec: A result, a recording or a run's folder.
        phase: By default the last.
        gamma: The discount per step of the true values; by default that of a horizon of 4 s.
        last: How many of each state's latest visits to average over.
        figure: The figure or subfigure to draw in; by default, a new one.

    Example:
        `maps(tg.run(tg.doya2002(), tg.task("gridworld")))`
    """
    rec = recording_of(rec)
    need(select(rec, "state"), "visit to a state")
    # Only Gymnasium's own grids have maps, so a user's environment need not be at hand to draw the rest.
    if is_gym(rec) and not rec.provenance["task"]["gym"].startswith(("FrozenLake", "CliffWalking")):
        raise Missing("grid")
    task, phase = task_of(rec), phase or rec.trials["phase"].iloc[-1]
    layout, mdp = task.layout(phase), task.mdp(phase)
    if layout is None or mdp is None:
        raise Missing("grid")
    from tegmentum.analysis.references import true_q  # SciPy is slow to import

    gamma = discount(rec, task, phase) if gamma is None else gamma
    entered = (mdp.start > 0) | np.isin(range(len(mdp.states)), mdp.edges[:, 2])  # a cliff is never stood on
    q = true_q(mdp, gamma)[entered].dropna(how="all")
    truth, decoded = q.max(axis=1), state_values(rec, last, phase)
    need(decoded["value"].dropna(), "value that can be decoded")
    # Where only one action is offered, the world's own policy is the animal's.
    policy = q[q.count(axis=1) == 1].idxmax(axis=1).to_dict()
    if rec.roles.go:
        policy |= greedy_policy(rec, last, phase)

    both = pd.concat([truth, decoded["value"]])
    scale = ScalarMappable(Normalize(both.min(), max(both.max(), both.min() + 0.01)), colormaps["viridis"])
    rows, columns = layout.shape
    if columns > 2 * rows:  # one map above the other
        figure = sheet(figure, WIDE, 2 * (5.8 * rows / columns + 0.5))
        axes = panels(figure, 2, 1)
    else:
        figure = sheet(figure, WIDE, min(5, 3.1 * rows / columns) + 0.4)
        axes = panels(figure, 1, 2)
    _grid(axes[0], layout, decoded["value"].dropna(), policy, scale)
    _grid(axes[1], layout, truth, q.round(9).idxmax(axis=1).to_dict(), scale)
    axes[0].set_title("Decoded from spikes")
    axes[1].set_title(f"True, \N{GREEK SMALL LETTER GAMMA} = {gamma:.3g}")
    bar = figure.colorbar(scale, ax=axes, label="Value (standard rewards)", shrink=0.85, pad=0.02)
    bar.ax.tick_params(labelsize=7, length=2.5, width=0.6)
    return figure_of(figure)


def _grid(
    ax: Axes, layout: Layout, values: pd.Series, policy: Mapping[str, str], scale: ScalarMappable
) -> None:
    image = np.full((*layout.shape, 4), WALL)
    roomy = max(layout.shape) <= 12
    size = 8 if max(layout.shape) <= 6 else 6
    arrows, inks = [], []
    for state, (row, column) in layout.cells.items():
        known = state in values.index and state not in layout.terminals
        image[row, column] = scale.to_rgba(values[state]) if known else 1
        ink = "white" if image[row, column, :3] @ [0.3, 0.59, 0.11] < 0.5 else INK
        text: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "color": ink,
            "fontsize": size,
            "in_layout": False,
        }
        if state in layout.terminals and max(layout.shape) <= 25:
            reward = f"{layout.terminals[state]:+.3g}" if layout.terminals[state] else "0"
            ax.text(column, row, reward.replace("-", MINUS), weight="bold", **text)
        elif known and roomy:
            ax.text(column, row + 0.27, f"{values[state]:z.2f}".replace("-", MINUS), **text)
        if known and policy.get(state) in layout.arrows:
            down, right = layout.arrows[policy[state]]
            arrows.append((column, row - 0.14 if roomy else row, right, down))
            inks.append(ink)
    ax.imshow(image, interpolation="none")
    if arrows:
        shape: dict[str, Any] = {"width": 0.035, "headwidth": 4.5, "headlength": 4.5, "headaxislength": 4}
        ax.quiver(
            *np.transpose(arrows), color=inks, pivot="middle", angles="xy", units="xy", scale=2.4, **shape
        )
    rows, columns = layout.shape
    ax.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, color=GREY, linewidth=0.5, clip_on=False)
    ax.vlines(np.arange(columns + 1) - 0.5, -0.5, rows - 0.5, color=GREY, linewidth=0.5, clip_on=False)
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), xticks=[], yticks=[], frame_on=False)
