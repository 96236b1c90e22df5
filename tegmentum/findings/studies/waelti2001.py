"""Blocking: a cue added to one that already predicts the reward gains no response."""

from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import CLEAR, histograms, mean_response, response_ratio
from tegmentum.recording import Recording

DELAY = 1.5
TRIALS = {
    "A": trial("A", at=DELAY),
    "AX": trial("A", "X", at=DELAY),
    "BY": trial("B", "Y", at=DELAY),
    **{cue: trial(cue, at=DELAY, probability=0) for cue in "BXY"},
}
PHASES = [training("pretraining", A=30, B=10), training(AX=15, BY=15), probe("test", {"X": 12, "Y": 12})]


def checks(rec: Recording) -> list[Check]:
    x, y = (mean_response(rec, "test", cue) for cue in "XY")
    return [
        Check("Response to Y (Hz)", y, above=CLEAR),
        Check("Response to X / Y", response_ratio(x, y), below=0.3),
    ]


def experiment(lab: Lab) -> Evidence:
    rec, control = (
        lab.run(lab.animal(), {"trial": TRIALS, "phase": p}).recording for p in (PHASES, PHASES[1:])
    )
    return Evidence(checks(rec), checks(control), {"rates": histograms(rec, "test", "XY", DELAY + 1)})


def draw(axes: list[Axes], curves: Curves) -> None:
    for ax, cue, title in zip(axes, "XY", ("Blocked cue", "Control cue"), strict=True):
        drawing.traces(ax, curves["rates"][[cue]], [(0, cue), (DELAY, "no reward")], title)
    drawing.same_scale(axes)


FINDING = Finding(
    number=6,
    section="Dopamine",
    citation="Waelti, Dickinson & Schultz 2001",
    claim="A cue added to one that already predicts the reward is blocked from learning.",
    protocol="30 trials of A+ and 10 of B-; 15 each of AX+ and BY+; then X and Y alone.",
    control="No pretraining of A.",
    unchecked="the design, other than in a later paper's account of it.",
    experiment=experiment,
    draw=draw,
)
