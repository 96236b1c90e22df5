"""Dopamine cells discount delayed rewards."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import CLEAR, mean_response, trend
from tegmentum.recording import Recording

DELAYS = {f"{delay} s": delay for delay in (2, 4, 8, 16)}
TASK = {
    "trial": {cue: trial(cue, at=delay, lasting=delay) for cue, delay in DELAYS.items()},
    "phase": [
        probe("naive", dict.fromkeys(DELAYS, 2)),
        training(**dict.fromkeys(DELAYS, 40)),
        training("test", **dict.fromkeys(DELAYS, 18)),
    ],
}


def responses(rec: Recording, phase: str) -> pd.DataFrame:
    rows = {
        at: (mean_response(rec, phase, cue), mean_response(rec, phase, cue, at)) for cue, at in DELAYS.items()
    }
    return pd.DataFrame(rows, index=["cue", "reward"]).T


def checks(found: pd.DataFrame) -> list[Check]:
    change = found.loc[16] - found.loc[2]
    return [
        Check("Cue response against delay, rank correlation", trend(found["cue"]), below=-0.75),
        Check("Reward response against delay, rank correlation", trend(found["reward"]), above=0.75),
        Check("Cue response, 16 s minus 2 s (Hz)", change["cue"], below=-CLEAR),
        Check("Reward response, 16 s minus 2 s (Hz)", change["reward"], above=CLEAR),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.animal(), TASK).recording
    found = responses(rec, "test")
    return Evidence(checks(found), checks(responses(rec, "naive")), {"responses": found})


def draw(axes: list[Axes], curves: Curves) -> None:
    for ax, event in zip(axes, ("cue", "reward"), strict=True):
        labels = {"xlabel": "Delay (s)", "ylabel": drawing.RESPONSE, "xticks": list(DELAYS.values())}
        drawing.lines(ax, curves["responses"][[event]], "o", title=event.capitalize(), **labels)
        drawing.level(ax)


FINDING = Finding(
    number=8,
    section="Dopamine",
    citation="Kobayashi & Schultz 2008",
    claim="With delay, the cue response falls and the reward response rises.",
    protocol="Four cues last until a reward at 2, 4, 8 or 16 s. The last 18 of 58 trials each are measured.",
    control="The same cues before training.",
    note="The monkeys' discounting was hyperbolic; the circuit's is exponential, and steeper. A late reward "
    "surprises because the time cells' speed varies from trial to trial.",
    unchecked="the four delays. The abstract confirms both directions.",
    experiment=experiment,
    draw=draw,
)
