"""Striatal cells encode the value of one action."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab
from tegmentum.plots.style import BLUE, GREY

BLOCKS = {"90-50": (0.9, 0.5), "50-90": (0.5, 0.9), "50-10": (0.5, 0.1), "10-50": (0.1, 0.5)}
LENGTH, SETTLED = 40, 15
TASK = {
    "arms": {"left": 0.5, "right": 0.5},
    "phase": [
        {"name": name, "trials": LENGTH, "arms": {"left": left, "right": right}}
        for name, (left, right) in BLOCKS.items()
    ],
    "repeat": 2,
}
DELIBERATION = (0.02, 0.12)  # seconds from the offer
CRITICAL = 2.6  # t at p = 0.01


def tuning(lab: Lab, learning: bool) -> pd.DataFrame:
    """Each matrix cell's t values, in a regression of its rate before the choice on the two arms' values."""
    brain = lab.animal()
    matrix = [name for name in (brain.circuit.roles.go, brain.circuit.roles.no_go) if name]
    rec = lab.run(brain, TASK, learning=learning, record=matrix).recording
    choices = rec.choices[rec.choices["trial"] % LENGTH >= SETTLED]
    edges = np.add.outer(choices["time"].to_numpy(), DELIBERATION)
    cells = np.concatenate([rec.units_of(population) for population in matrix])
    spikes = np.hstack([np.diff(np.searchsorted(rec.spikes(cell), edges)) for cell in cells])
    design = np.array([(*BLOCKS[block], 1) for block in rec.trials["phase"][choices["trial"]]])
    slopes, residue = np.linalg.lstsq(design, spikes, rcond=None)[:2]
    errors = np.sqrt(np.outer(np.diag(np.linalg.inv(design.T @ design)), residue / (len(design) - 3)))
    values = np.divide(slopes, errors, out=np.zeros_like(slopes), where=errors > 0)
    return pd.DataFrame(values[:2].T, columns=["left", "right"])


def kinds(cells: pd.DataFrame) -> pd.Series:
    left, right = (cells[arm].abs() > CRITICAL for arm in cells)
    opposed = cells["left"] * cells["right"] < 0
    found = {
        "left": left & ~right,
        "right": right & ~left,
        "difference": left & right & opposed,
        "sum": left & right & ~opposed,
    }
    return pd.DataFrame(found).mean()


def checks(shares: pd.Series) -> list[Check]:
    single = shares["left"] + shares["right"]
    return [
        Check("Share of cells tuned to one action's value", single, above=0.2),
        Check("That, minus the share tuned to the difference", single - shares["difference"], above=0),
    ]


def experiment(lab: Lab) -> Evidence:
    cells, control = tuning(lab, True), tuning(lab, False)
    shares = pd.DataFrame({"learning": kinds(cells), "learning off": kinds(control)})
    return Evidence(
        checks(shares["learning"]), checks(shares["learning off"]), {"cells": cells, "shares": shares}
    )


def draw(axes: list[Axes], curves: Curves) -> None:
    axes[0].scatter(
        curves["cells"]["left"], curves["cells"]["right"], s=4, color=BLUE, linewidths=0, rasterized=True
    )
    axes[0].set(xlabel="Tuning to the left value (t)", ylabel="Tuning to the right value (t)")
    axes[0].margins(0.05)
    for limit in (-CRITICAL, CRITICAL):
        drawing.level(axes[0], limit)
        axes[0].axvline(limit, color=GREY, linewidth=0.6)
    drawing.bars(axes[1], curves["shares"], xlabel="Value encoded", ylabel="Share of matrix cells")


FINDING = Finding(
    number=17,
    section="Choice and the other modulators",
    citation="Samejima et al. 2005",
    claim="Many striatal cells track the value of one action, and fewer the difference between actions.",
    protocol="Blocks of 40 choices pay 90-50, 50-90, 50-10 and 10-50, twice over. Each matrix cell's rate "
    "before the choice is regressed on the two probabilities, from a block's 16th trial on (p < 0.01).",
    control="Plasticity is off.",
    note="The cells that track one action are D2 cells. D1 cells mostly follow V, and so the sum.",
    unchecked="the blocks' probabilities. The abstract confirms both claims.",
    experiment=experiment,
    draw=draw,
)
