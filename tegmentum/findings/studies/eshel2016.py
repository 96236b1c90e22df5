"""Expectation subtracts from the reward response, in the model and in 40 mouse dopamine cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.optimize import curve_fit

from tegmentum import analysis
from tegmentum.experiments.compare import read_psth
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, Table, probe, training, trial
from tegmentum.findings.measures import CLEAR, correlation, mean_response, rmse
from tegmentum.recording import Recording

DELAY, WINDOW = 1.5, (0, 0.6)
MICROLITRES = np.array([0.1, 0.3, 1.2, 2.5, 5, 10, 20])
FREQUENCIES = np.array([0.072, 0.101, 0.149, 0.151, 0.301, 0.149, 0.077])
MICE = pd.DataFrame(  # Hz above baseline; means of the cells released with Dabney et al. 2020
    {
        "unexpected": [2.374, 2.662, 3.647, 5.024, 7.024, 9.775, 11.853],
        "expected": [-1.351, -0.534, 0.391, 1.824, 3.527, 7.110, 10.143],
    },
    index=MICROLITRES,
)


def worth(microlitres: np.ndarray, least: float, most: float, half: float) -> np.ndarray:
    """Water in standard rewards."""
    return least + most * microlitres / (microlitres + half)


def calibrate(lab: Lab) -> np.ndarray:
    """The worth of each size, with three parameters fitted to the uncued responses alone."""
    amounts = np.linspace(0.25, 3, 6)
    task = {"trial": {f"{a}": trial(at=0, amount=a) for a in amounts}, "phase": [probe("test", 36)]}
    rec = lab.run(lab.mouse(), task).recording
    hertz = [mean_response(rec, "test", f"{a}", 0, WINDOW) for a in amounts]

    def predicted(microlitres: np.ndarray, *fit: float) -> np.ndarray:
        return np.interp(worth(microlitres, *fit), amounts, hertz)

    return worth(MICROLITRES, *curve_fit(predicted, MICROLITRES, MICE["unexpected"], (0.4, 2.5, 8))[0])


def task(amounts: np.ndarray) -> Table:
    cues, delays = {"unexpected": (), "expected": ("odour",)}, {"unexpected": 0, "expected": DELAY}
    trials = {
        f"{kind} {size}": trial(*cues[kind], at=delays[kind], amount=amount)
        for kind in MICE
        for size, amount in zip(MICROLITRES, amounts, strict=True)
    }

    def mix(count: int) -> dict[str, int]:
        return dict(zip(trials, np.tile(np.ceil(FREQUENCIES * count), 2).astype(int).tolist(), strict=True))

    cued = {type: count for type, count in mix(40).items() if type.startswith("expected")}
    return {
        "trial": trials,
        "phase": [probe("naive", mix(6)), training(**cued), training("test", **mix(70))],
    }


def responses(rec: Recording, phase: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            kind: {size: mean_response(rec, phase, f"{kind} {size}", at, WINDOW) for size in MICROLITRES}
            for kind, at in zip(MICE, (0, DELAY), strict=True)
        }
    )


def pooled(lab: Lab, rec: Recording, phase: str) -> pd.DataFrame:
    """The rate over all sizes in 20 ms bins, and the mice's if their table is at hand."""
    trials = rec.trials[rec.trials["phase"] == phase]
    kinds = trials.groupby(trials["type"].str.split().str[0])["start_time"]
    rates = pd.DataFrame(
        {
            kind: analysis.psth(rec, rec.population_for("error"), times, (-1, 3.5)).mean()
            for kind, times in kinds
        }
    )
    if path := lab.table("eshel2016/psth.csv"):
        recorded = read_psth(path)[0].pivot(index="time", columns="condition", values="recorded")
        return rates.join(recorded[list(MICE)].add_prefix("mice, "))
    return rates


def checks(found: pd.DataFrame, rates: pd.DataFrame) -> list[Check]:
    alone, cued = found["unexpected"], found["expected"]
    shift, gain = (alone - cued).mean(), cued @ alone / (alone @ alone)
    mice = rates.filter(like="mice")
    return [
        Check("Subtracted by expectation (Hz; mice: 3.0)", shift, above=CLEAR),
        Check(
            "Error of a gain minus that of a shift (Hz)",
            rmse(cued, gain * alone) - rmse(cued, alone - shift),
            above=0,
        ),
        Check("RMSE against the mice's 14 means (Hz)", rmse(found, MICE), below=1),
        Check(
            "r with the mice's pooled PSTHs",
            correlation(rates[list(MICE)], mice) if mice.size else None,
            above=0.85,
        ),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.mouse(), task(calibrate(lab)) | {"iti": (2, 2.5)}).recording
    found, rates = responses(rec, "test"), pooled(lab, rec, "test")
    control = checks(responses(rec, "naive"), pooled(lab, rec, "naive"))
    return Evidence(
        checks(found, rates), control, {"sizes": found.join(MICE.add_prefix("mice, ")), "rates": rates}
    )


def draw(axes: list[Axes], curves: Curves) -> None:
    sizes = curves["sizes"].rename(columns={"mice, unexpected": "mice", "mice, expected": "_mice"})
    drawing.lines(axes[0], sizes, "o", xlabel="Water (µL)", ylabel="Response, 0-600 ms (Hz)")
    for ax, kind, marks in zip(
        axes[1:], MICE, ([(0.0, "water")], [(0, "odour"), (DELAY, "water")]), strict=True
    ):
        rates = (
            curves["rates"].rename(columns={kind: "model", f"mice, {kind}": "mice"}).filter(["mice", "model"])
        )
        drawing.traces(ax, rates, marks, kind.capitalize(), xlim=(-0.4, marks[-1][0] + 1))
    drawing.same_scale(axes[1:])


FINDING = Finding(
    number=10,
    section="Dopamine",
    citation="Eshel et al. 2015, 2016",
    claim="Expectation subtracts a constant from the response to rewards of every size.",
    protocol="A mouse gets seven sizes of water, uncued or 1.5 s after an odour that does not tell the size.",
    control="The same trials before training.",
    note="Expectation subtracts, as in the mice, but about twice as much: the circuit comes to expect the "
    "whole mean reward. The worth of each size is fitted to the uncued responses.",
    experiment=experiment,
    draw=draw,
    panels=(1, 3),
)
