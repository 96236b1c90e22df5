"""Dopamine responses are graded by the probability of reward."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum import analysis
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import CLEAR, trend
from tegmentum.recording import Recording

DELAY = 2
CHANCES = {f"p = {p:g}": p for p in (0, 0.25, 0.5, 0.75, 1)}
TASK = {
    "trial": {cue: trial(cue, at=DELAY, lasting=DELAY, probability=p) for cue, p in CHANCES.items()},
    "phase": [
        probe("naive", dict.fromkeys(CHANCES, 8)),
        training(**dict.fromkeys(CHANCES, 10)),
        training("test", **dict.fromkeys(CHANCES, 35)),
    ],
}


def responses(rec: Recording, phase: str) -> pd.DataFrame:
    trials = analysis.trial_table(rec).query("phase == @phase")
    means = trials.groupby(trials["type"].map(CHANCES))[["cue_response", "outcome_response"]].mean()
    return means.set_axis(["cue", "reward"], axis=1)


def checks(found: pd.DataFrame) -> list[Check]:
    cue, reward = found["cue"], found["reward"].loc[0.25:]
    return [
        Check("Cue response against p, rank correlation", trend(cue), above=0.85),
        Check("Reward response against p, rank correlation", trend(reward), below=-0.75),
        Check("Cue response, p = 1 minus p = 0 (Hz)", cue[1.0] - cue[0.0], above=CLEAR),
        Check("Reward response, p = 1 minus p = 0.25 (Hz)", reward[1.0] - reward[0.25], below=-CLEAR),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.animal(), TASK).recording
    found = responses(rec, "test")
    trials = rec.trials.query("phase == 'test' and (reward > 0 or type == 'p = 0')")
    rates = {
        cue: analysis.psth(
            rec, rec.population_for("error"), times, (-0.4, DELAY + 0.8), bin_width=0.04
        ).mean()
        for cue, times in trials.groupby("type")["start_time"]
    }
    curves = {"rates": pd.DataFrame(rates), "responses": found}
    return Evidence(checks(found), checks(responses(rec, "naive")), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    for ax, (cue, p) in zip(axes, CHANCES.items(), strict=False):
        marks = [(0.0, "cue"), (DELAY, "reward")] if p else [(0.0, "cue")]
        drawing.traces(ax, curves["rates"][[cue]], marks, cue)
    drawing.same_scale(axes[:5])
    drawing.lines(axes[5], curves["responses"], "o", xlabel="Probability of reward", ylabel=drawing.RESPONSE)


FINDING = Finding(
    number=3,
    section="Dopamine",
    citation="Fiorillo, Tobler & Schultz 2003",
    claim="With the probability of reward, the cue response rises and the reward response falls.",
    protocol="Five cues pay after 2 s with p from 0 to 1. The last 35 of each cue's 45 trials are measured.",
    control="The same cues before training.",
    note="The paper's slow rise of firing under uncertainty is not tested.",
    experiment=experiment,
    draw=draw,
    panels=(2, 3),
)
