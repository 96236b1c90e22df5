"""Dopamine strengthens a synapse only within a second or two of its use."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum import analysis
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import CLEAR, starts

DELAYS = {f"{delay:g} s": delay for delay in (-1, 0.6, 1, 2, 5)}
START = 1.5
SLICE = {"patch:pallidum": 1, "patch:snc": 1}  # the spiny cells cannot act back on dopamine


def change(lab: Lab, light: float) -> pd.Series:
    """For each delay, the change in the spikes that its own set of cortical inputs evokes, in Hz."""
    inputs = [{"trials": name, "at": START, "duration": 1, "drive": {f"cortex@{name}": 3}} for name in DELAYS]
    spiking = {"at": START, "duration": 1, "drive": {"patch@appetitive": 10}}
    dopamine = [
        {"trials": n, "at": START + at, "duration": 0.3, "drive": {"snc": light}} for n, at in DELAYS.items()
    ]
    each = dict.fromkeys(DELAYS, 3)
    task = {
        "trial": {name: {"duration": max(START + at, 2.5) + 0.5} for name, at in DELAYS.items()}
        | {"unused": trial(*DELAYS, at=1)},  # it gives each set of inputs its cells
        "phase": [
            probe("before", each),
            training(**dict.fromkeys(DELAYS, 8)) | {"window": [spiking, *dopamine]},
            probe("after", each),
        ],
        "iti": (2, 2.5),
    }
    rec = lab.run(lab.mouse().lesioned(SLICE), task, window=inputs).recording

    def evoked(phase: str, name: str) -> float:
        return analysis.response(
            rec, starts(rec, phase, name) + START, (0.1, 1), "patch", "appetitive"
        ).mean()

    return pd.Series({at: evoked("after", name) - evoked("before", name) for name, at in DELAYS.items()})


def checks(found: pd.Series) -> list[Check]:
    return [
        *(Check(f"Change with dopamine at {at} s (Hz)", found[float(at)], above=CLEAR) for at in (0.6, 1)),
        *(Check(f"Change with dopamine at {at} s (Hz)", found[float(at)], below=CLEAR / 2) for at in (-1, 5)),
    ]


def experiment(lab: Lab) -> Evidence:
    found, control = change(lab, 24), change(lab, 0)
    curves = {"change": pd.DataFrame({"dopamine": found, "no dopamine": control})}
    return Evidence(checks(found), checks(control), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    labels = {"xlabel": "Dopamine after the start of pairing (s)", "ylabel": "Change of response (Hz)"}
    drawing.lines(axes[0], curves["change"], "o", **labels)
    drawing.level(axes[0])


FINDING = Finding(
    number=12,
    section="Dopamine",
    citation="Yagishita et al. 2014",
    claim="Dopamine potentiates a synapse 0.6 and 1 s after pairing, but not 1 s before or 5 s after.",
    protocol="As in a mouse slice, the patch's outputs are cut. Cortical inputs and patch cells are driven "
    "together for 1 s, eight times, and the SNc at 30 Hz for 0.3 s. Each delay has its own inputs.",
    control="Pairing without dopamine.",
    note="The paper measured spine volume; this measures evoked spikes, of which naive inputs give none.",
    unchecked="the lengths and rates of the trains.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
