"""The reward response is this reward minus a recency-weighted mean of earlier ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, trial
from tegmentum.findings.measures import CLEAR, response_ratio

LAGS = 10


def weights(lab: Lab, learning: bool) -> pd.Series:
    """The regression of the reward response on this reward and each earlier one, in Hz per reward."""
    task = {
        "trial": {"paid": trial("cue", at=3, lasting=3, amount=[0.5, 0.75, 1, 1.25, 1.5])},
        "episodes": 160 if learning else 70,
    }
    trials = lab.run(lab.animal(), task, learning=learning).trials
    history = pd.DataFrame({lag: trials["reward"].shift(lag) for lag in range(LAGS + 1)}).assign(constant=1)
    fit = np.linalg.lstsq(history[20:], trials["outcome_response"][20:], rcond=None)[0]
    return pd.Series(fit[:-1])


def checks(found: pd.Series) -> list[Check]:
    recent, old = found[1:4].mean(), found[-3:].mean()
    return [
        Check("Weight of this reward (Hz)", found[0], above=CLEAR),
        Check("Mean weight of the last three (Hz)", recent, below=-CLEAR),
        Check("Mean weight of rewards 8 to 10 back / the last three", response_ratio(old, recent), below=0.5),
    ]


def experiment(lab: Lab) -> Evidence:
    found, control = weights(lab, True), weights(lab, False)
    curves = {"weights": pd.DataFrame({"learning": found, "learning off": control})}
    return Evidence(checks(found), checks(control), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.lines(axes[0], curves["weights"], "o", xlabel="Rewards back", ylabel="Regression weight (Hz)")
    drawing.level(axes[0])


FINDING = Finding(
    number=7,
    section="Dopamine",
    citation="Bayer & Glimcher 2005",
    claim="The reward response weighs this reward positively, and past ones negatively and less with age.",
    protocol="160 trials of a cue and, 3 s later, a reward of 0.5 to 1.5; the response is regressed on 11 "
    "rewards.",
    control="Plasticity is off.",
    note="The monkeys' rewards depended on the timing of a saccade; here they are drawn at random.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
