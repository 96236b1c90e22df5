"""Detection is better when the locus coeruleus responses the stimulus."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum import analysis
from tegmentum.circuits.brain import Brain
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe
from tegmentum.recording import Recording

RIGHT = {"target": "release", "distractor": "hold"}
AT_STIMULUS = {"event": "state", "duration": 0.08, "probability": 0.5, "drive": {"lc": 50}}
TASK = {
    "start": list(RIGHT),
    "transitions": [
        {"state": state, "action": action, "reward": 0.05 if action == right else 0}
        for state, right in RIGHT.items()
        for action in RIGHT.values()
    ],
    "max_steps": 1,
}
TEST = probe("test", 600, window=[AT_STIMULUS], drive={"lc": -1.65})


def correct(rec: Recording) -> pd.Series:
    choices = rec.choices[rec.choices["action"] != ""]
    return choices["action"] == choices["state"].map(RIGHT)


def to_criterion(lab: Lab) -> Brain:
    """Train in short sessions until both stimuli are 70% right, which leaves room to improve."""
    brain = lab.animal()
    for session in lab.each(range(1, 13)):
        result = lab.run(brain, TASK | {"phase": [{"trials": 4}, probe("probe", 50)]}, session)
        brain = result.brain
        rec = result.recording
        if correct(rec).iloc[4:].groupby(rec.choices["state"]).mean().min() >= 0.7:
            break
    return brain


def accuracy(rec: Recording) -> pd.Series:
    """Correct choices, in the halves of the trials with the weaker and the stronger LC response."""
    right = correct(rec)
    responses = analysis.rate(rec, "lc", rec.choices["time"][right.index], (0, 0.1))
    halves = np.where(responses > np.median(responses), "strong", "weak")
    return right.groupby(halves).mean().reindex(["weak", "strong"])


def checks(found: pd.Series) -> list[Check]:
    return [Check("Accuracy, strong minus weak LC response", found["strong"] - found["weak"], above=0.05)]


def experiment(lab: Lab) -> Evidence:
    trained = to_criterion(lab)
    found = pd.DataFrame(
        {
            group: accuracy(
                lab.run(trained, TASK | {"phase": [TEST], "iti": (0.6, 0.9)}, set=clamp).recording
            )
            for group, clamp in (("intact", {}), ("noradrenaline clamped", {"noradrenaline.clamp": 1}))
        }
    )
    return Evidence(checks(found["intact"]), checks(found["noradrenaline clamped"]), {"accuracy": found})


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.bars(axes[0], curves["accuracy"], xlabel="LC response to the stimulus", ylabel="Accuracy")


FINDING = Finding(
    number=21,
    section="Choice and the other modulators",
    citation="Usher et al. 1999",
    claim="Accuracy in target detection rises with the LC's response to the stimulus.",
    protocol="Once trained to 70% correct, the animal releases to a target and holds to a distractor 600 "
    "times. The LC is driven at the stimulus on a random half, and held back in between so that its mean "
    "rate stays at rest.",
    control="Noradrenaline is clamped at rest, so the LC's spikes reach nothing.",
    note="The monkeys' LC changed mode by itself; here light varies its response.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
