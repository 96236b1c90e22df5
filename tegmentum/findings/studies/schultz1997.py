"""The burst moves from the reward to its cue, and an omission gives a pause."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum import analysis
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import histograms, mean_response, response_ratio, starts
from tegmentum.plots.parts import draw_raster
from tegmentum.plots.style import INK
from tegmentum.recording import Recording

DELAY = 1.5
PROBES = {"uncued": 20, "predicted": 20, "omitted": 20}
MARKS = {
    "uncued": [(DELAY, "reward")],
    "predicted": [(0, "cue"), (DELAY, "reward")],
    "omitted": [(0, "cue"), (DELAY, "no reward")],
}
TASK = {
    "trial": {
        "uncued": trial(at=DELAY),
        "predicted": trial("cue", at=DELAY),
        "omitted": trial("cue", at=DELAY, probability=0),
    },
    "phase": [probe("naive", PROBES), training(predicted=60), probe("test", PROBES)],
}


def checks(rec: Recording, phase: str) -> list[Check]:
    uncued, omitted = mean_response(rec, phase, "uncued", DELAY), starts(rec, phase, "omitted")
    pause = analysis.rate(
        rec, rec.population_for("error"), omitted + DELAY, (0, 0.4)
    ).mean() / analysis.resting_rate(rec, phase=phase)
    trough = histograms(rec, phase, ["omitted"], DELAY + 1, 0.1)["omitted"].idxmin()
    return [
        Check(
            "Cue / uncued reward", response_ratio(mean_response(rec, phase, "predicted"), uncued), above=0.5
        ),
        Check(
            "Predicted / uncued reward",
            response_ratio(mean_response(rec, phase, "predicted", DELAY), uncued),
            -0.15,
            0.15,
        ),
        Check("Rate at omission / rest", pause, below=0.4),
        Check("Trough after the due time (s)", trough - DELAY, -0.2, 0.5),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.animal(), TASK).recording
    cell = np.median(rec.units_of(rec.population_for("error"))).astype(int)
    trains = {
        type: analysis.raster(rec, cell, starts(rec, "test", type), (-0.4, DELAY + 1)) for type in PROBES
    }
    rasters = {type: pd.DataFrame(map(pd.Series, each)) for type, each in trains.items()}
    rates = histograms(rec, "test", PROBES, DELAY + 1)
    return Evidence(checks(rec, "test"), checks(rec, "naive"), {"rates": rates, **rasters})


def draw(axes: list[Axes], curves: Curves) -> None:
    for top, bottom, type in zip(axes[:3], axes[3:], PROBES, strict=True):
        marks = MARKS[type]
        drawing.traces(top, curves["rates"][[type]], marks, type.capitalize(), xlabel="")
        trains = curves[type].loc[0].to_numpy()
        draw_raster(bottom, list(trains), np.arange(len(trains)) + 0.6, 0.8, INK)
        bottom.set(xlim=top.get_xlim(), xlabel="Time (s)", ylabel="Trial, one cell")
    drawing.same_scale(axes[:3])
    drawing.same_scale(axes[3:])


FINDING = Finding(
    number=1,
    section="Dopamine",
    citation="Schultz, Dayan & Montague 1997",
    claim="The burst moves from the reward to its cue, and an omission gives a timed pause.",
    protocol="60 pairings of a cue with a reward 1.5 s later, then uncued, predicted and omitted rewards.",
    control="The same probes before training.",
    experiment=experiment,
    draw=draw,
    panels=(2, 3),
)
