"""A reward is judged against what its cue led the animal to expect."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum import analysis
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import CLEAR
from tegmentum.recording import Recording

DELAY, MIDDLE = 2, 0.6
CONTEXTS = {"small or medium": (MIDDLE / 3, MIDDLE), "medium or large": (MIDDLE, MIDDLE * 3)}
TASK = {
    "trial": {cue: trial(cue, at=DELAY, lasting=DELAY, amount=sizes) for cue, sizes in CONTEXTS.items()},
    "phase": [
        probe("naive", dict.fromkeys(CONTEXTS, 14)),
        training(**dict.fromkeys(CONTEXTS, 15)),
        training("test", **dict.fromkeys(CONTEXTS, 30)),
    ],
}


def medium(rec: Recording, phase: str, cue: str) -> pd.Series:
    """When the medium reward came after a cue."""
    rewards = analysis.select(rec, "reward", phase=phase, type=cue)
    return rewards["time"][np.isclose(rewards["amount"], MIDDLE)]


def checks(rec: Recording, phase: str) -> list[Check]:
    better, worse = (analysis.response(rec, medium(rec, phase, cue)).mean() for cue in CONTEXTS)
    return [
        Check("Medium reward, as the larger of two (Hz)", better, above=CLEAR),
        Check("Medium reward, as the smaller of two (Hz)", worse, below=-CLEAR),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.animal(), TASK).recording
    rates = {
        cue: analysis.psth(
            rec, rec.population_for("error"), medium(rec, "test", cue), (-0.6, 1), bin_width=0.04
        ).mean()
        for cue in CONTEXTS
    }
    return Evidence(checks(rec, "test"), checks(rec, "naive"), {"rates": pd.DataFrame(rates)})


def draw(axes: list[Axes], curves: Curves) -> None:
    for ax, cue in zip(axes, CONTEXTS, strict=True):
        drawing.traces(ax, curves["rates"][[cue]], [(0, "medium reward")], f"Cue for {cue}")
    drawing.same_scale(axes)


FINDING = Finding(
    number=4,
    section="Dopamine",
    citation="Tobler, Fiorillo & Schultz 2005",
    claim="One medium reward excites or depresses, according to what else its cue could have brought.",
    protocol="One cue pays 0.2 or 0.6, another 0.6 or 1.8, each half the time; 45 trials of each.",
    control="The same cues before training.",
    note="The paper also found the gain to adapt to the range of rewards. The circuit has no such mechanism.",
    experiment=experiment,
    draw=draw,
)
