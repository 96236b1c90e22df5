"""Conditioned inhibition: a cue that cancels a reward has negative value."""

from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import CLEAR, histograms, mean_response
from tegmentum.recording import Recording

DELAY = 1.5
PROBES = dict.fromkeys(["A", "X", "X, reward", "uncued"], 8)
TASK = {
    "trial": {
        "A": trial("A", at=DELAY),
        "AX": trial("A", "X", at=DELAY, probability=0),
        "X": trial("X", at=DELAY, probability=0),
        "X, reward": trial("X", at=DELAY),
        "uncued": trial(at=DELAY),
    },
    "phase": [
        training("A alone", A=20),
        probe("untrained", PROBES),
        training(A=25, AX=25),
        probe("test", PROBES),
    ],
}


def checks(rec: Recording, phase: str) -> list[Check]:
    excess = mean_response(rec, phase, "X, reward", DELAY) - mean_response(rec, phase, "uncued", DELAY)
    return [
        Check("Response to X (Hz)", mean_response(rec, phase, "X"), below=-CLEAR),
        Check("Reward after X, minus uncued (Hz)", excess, above=CLEAR),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.animal(), TASK).recording
    rates = histograms(rec, "test", PROBES, DELAY + 1)
    return Evidence(checks(rec, "test"), checks(rec, "untrained"), {"rates": rates})


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.traces(
        axes[0], curves["rates"][["A", "X"]], [(0, "cue")], "Excitor and inhibitor", xlim=(-0.4, 1.2)
    )
    drawing.traces(axes[1], curves["rates"][["uncued", "X, reward"]], [(0, "X"), (DELAY, "reward")], "Reward")


FINDING = Finding(
    number=5,
    section="Dopamine",
    citation="Tobler, Dickinson & Schultz 2003",
    claim="A conditioned inhibitor depresses firing, and a reward after it bursts more than an uncued one.",
    protocol="A is rewarded and AX is not, 25 trials each; then X alone, with and without a reward.",
    control="The same probes before any AX trial.",
    unchecked="the larger burst after X. The abstract confirms the design and the depression.",
    experiment=experiment,
    draw=draw,
)
