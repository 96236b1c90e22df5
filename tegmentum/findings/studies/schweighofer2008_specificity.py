"""Lowering serotonin left people's learning rate and choice noise as they were."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.analysis.metaparameters import metaparameters
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab
from tegmentum.findings.studies.schweighofer2008 import DEPLETION
from tegmentum.recording import Recording

TASK = {
    "arms": {"left": 0.8, "right": 0.2},
    "phase": [{"name": "left", "trials": 25}, {"name": "right", "trials": 25, "reverse": True}],
    "repeat": 4,
}


def fit(rec: Recording) -> pd.Series:
    found = metaparameters(rec)
    return pd.Series({"learning rate": found.alpha, "inverse temperature": found.beta})


def checks(ratios: pd.Series) -> list[Check]:
    return [Check(f"{name.capitalize()} / placebo", ratio, 1 / 1.5, 1.5) for name, ratio in ratios.items()]


def experiment(lab: Lab) -> Evidence:
    placebo = fit(lab.run(lab.animal(), TASK).recording)
    depleted = fit(lab.run(lab.animal(), TASK, drug=DEPLETION).recording) / placebo
    noisy = fit(lab.run(lab.animal(), TASK, set={"noradrenaline.clamp": 0.25}).recording) / placebo
    ratios = pd.DataFrame({"serotonin depleted": depleted, "noradrenaline low": noisy})
    return Evidence(checks(depleted), checks(noisy), {"ratios": ratios})


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.bars(axes[0], curves["ratios"], ylabel="Estimate / placebo")
    drawing.level(axes[0], 1)


FINDING = Finding(
    number=26,
    section="Challenges to the theory",
    citation="Schweighofer et al. 2008, other parameters",
    claim="Lowering serotonin changes neither the learning rate nor the noise of choice.",
    protocol="Both are estimated from spikes and choices in 200 trials of a reversing 80/20 bandit, with "
    "serotonin release normal or cut by 60%.",
    control="Noradrenaline clamped at 0.25, which does change the noise.",
    note="By interactions (c) and (d), less serotonin means more noradrenaline and acetylcholine, so both "
    "should rise. A pass means only that they change less than 1.5-fold.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
