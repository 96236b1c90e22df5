"""A dopamine burst at the time of reward is enough to unblock learning."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, Table, probe, training, trial
from tegmentum.findings.measures import CLEAR, histograms, mean_response
from tegmentum.recording import Recording

DELAY = 1.5
TRIALS = {
    "A": trial("A", at=DELAY),
    "AX": trial("A", "X", at=DELAY),
    "X": trial("X", at=DELAY, probability=0),
}
LIGHT = {"drive": {"snc": 20}, "duration": 0.2}
GROUPS: dict[str, Table] = {"at reward": {"event": "outcome"}, "between trials": {"event": "end", "at": 1.5}}


def checks(rec: Recording) -> list[Check]:
    return [Check("Response to X (Hz)", mean_response(rec, "test", "X"), above=2 * CLEAR)]


def experiment(lab: Lab) -> Evidence:
    trained = lab.run(lab.animal(), {"trial": TRIALS, "phase": [training(A=40)]}).brain
    groups = {}
    for group, when in GROUPS.items():
        phases = [training(AX=20) | {"window": [LIGHT | when]}, probe("test", {"X": 15})]
        groups[group] = lab.run(trained, {"trial": TRIALS, "phase": phases, "iti": (3, 3.5)}).recording
    curves = {
        "rates": pd.DataFrame({group: histograms(rec, "test", "X", 1)["X"] for group, rec in groups.items()}),
        "response": pd.Series(
            {group: mean_response(rec, "test", "X") for group, rec in groups.items()}
        ).to_frame(),
    }
    return Evidence(checks(groups["at reward"]), checks(groups["between trials"]), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.traces(axes[0], curves["rates"], [(0, "X")])
    drawing.bars(axes[1], curves["response"], xlabel="SNc driven", ylabel="Response to X (Hz)")


FINDING = Finding(
    number=13,
    section="Causal tests",
    citation="Steinberg et al. 2013",
    claim="Driving dopamine cells at the reward unblocks a cue; driving them between trials does not.",
    protocol="40 trials of A+, then 20 of AX+ with the SNc driven for 0.2 s, then X alone.",
    control="The same light between trials.",
    note="The rats' learning was read from their approach to the port; here, from the SNc's response to X.",
    experiment=experiment,
    draw=draw,
)
