"""A ventral striatal lesion removes errors of timing and spares errors of amount."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import mean_response, response_ratio
from tegmentum.recording import Recording

SOON, LATE = 0.5, 2.5
PROBES = dict.fromkeys(["big", "bigger", "late", "later"], 6)
TASK = {
    "trial": {
        "usual": trial("usual", at=SOON, lasting=SOON),
        "big": trial("big", at=SOON, lasting=SOON, amount=2),
        "late": trial("late", at=LATE, lasting=SOON),
        "bigger": trial("usual", at=SOON, lasting=SOON, amount=2),
        "later": trial("usual", at=LATE, lasting=SOON),
    },
    "phase": [
        training(usual=20, big=20, late=20),
        probe("intact", PROBES),
        probe("sham", PROBES),
        probe("lesion", PROBES, lesion=["patch"]),
    ],
}


def errors(rec: Recording, phase: str) -> pd.Series:
    """The same reward when it is a surprise, minus when its cue foretold it."""
    timing = mean_response(rec, phase, "later", LATE) - mean_response(rec, phase, "late", LATE)
    amount = mean_response(rec, phase, "bigger", SOON) - mean_response(rec, phase, "big", SOON)
    return pd.Series({"timing": timing, "amount": amount})


def checks(found: pd.Series, intact: pd.Series) -> list[Check]:
    return [
        Check("Error of timing / intact", response_ratio(found["timing"], intact["timing"]), below=0.3),
        Check("Error of amount / intact", response_ratio(found["amount"], intact["amount"]), above=0.5),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.animal(), TASK).recording
    intact, sham, lesion = (errors(rec, phase) for phase in ("intact", "sham", "lesion"))
    curves = {"errors": pd.DataFrame({"sham": sham, "lesion": lesion})}
    return Evidence(checks(lesion, intact), checks(sham, intact), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.bars(axes[0], curves["errors"], xlabel="Kind of surprise", ylabel="Prediction error (Hz)")


FINDING = Finding(
    number=24,
    section="Challenges to the theory",
    citation="Takahashi et al. 2016",
    claim="A ventral striatal lesion removes errors of timing and spares errors of amount.",
    protocol="Three cues foretell a usual, a big and a late reward. The usual cue is then followed by the "
    "big or the late one, with and without the patch.",
    control="A sham lesion.",
    note="The patch is the circuit's only source of predictions, of time and amount alike, so its loss "
    "removes both errors. Sparing one would need a second predictor. The rats chose between wells in blocks.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
