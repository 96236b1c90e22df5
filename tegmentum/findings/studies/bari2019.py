"""Foraging mice follow an unsignalled swap of the better side within about 15 trials."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum.analysis.events import phase_blocks
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab
from tegmentum.findings.measures import chose, in_bins, rmse
from tegmentum.recording import Recording

TASK = {
    "arms": {"left": 0.4, "right": 0.1},
    "baiting": True,
    "phase": [{"name": "left", "trials": (40, 70)}, {"name": "right", "trials": (40, 70), "reverse": True}],
    "repeat": 40,
}
BIN = 5
MICE = pd.Series(  # the 40/10 curve from trial -10 to 29, in the data of Trepka et al. 2021
    [0.741, 0.732, 0.398, 0.559, 0.661, 0.709, 0.716, 0.740], index=np.arange(-8.0, 30, BIN)
)


def curve(rec: Recording, left: pd.Series) -> pd.Series:
    """The chance of taking the side that is better at the time, around a swap."""
    better = (left == (rec.trials["phase"][left.index] == "left")).astype(float)
    swaps = phase_blocks(rec)["first"][1:]
    return in_bins(pd.Series({lag: better.reindex(swaps + lag).mean() for lag in range(-10, 30)}), BIN)


def checks(found: pd.Series) -> list[Check]:
    return [Check("RMSE against the mice's curve", rmse(found, MICE), below=0.08)]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.mouse(), TASK).recording
    left = chose(rec, "left")
    found, shuffled = (
        curve(rec, left),
        curve(rec, left.sample(frac=1, random_state=lab.seed).set_axis(left.index)),
    )
    return Evidence(checks(found), checks(shuffled), {"curve": pd.DataFrame({"model": found, "mice": MICE})})


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.lines(axes[0], curves["curve"], "o", xlabel="Trials from the swap", ylabel="Better side chosen")
    drawing.level(axes[0], 0.5)


FINDING = Finding(
    number=18,
    section="Choice and the other modulators",
    citation="Bari et al. 2019",
    claim="Choices follow a swap of the better side as those of 16 mice do.",
    protocol="Two baited sides pay 40% and 10%, and swap 79 times, every 40 to 70 trials. Both curves are in "
    "bins of five trials.",
    control="The same choices in a shuffled order.",
    note="The mouse preset was not fitted to these mice.",
    unchecked="that the mice, whose data come from Trepka et al. 2021, are those of this paper.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
