"""Second-order conditioning of pain follows the TD error."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum import analysis
from tegmentum.analysis.references import GAMMA
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training
from tegmentum.findings.measures import CLEAR, correlation, histograms, mean_response, starts
from tegmentum.recording import Recording
from tegmentum.tasks.protocol import STEP

CUE, HIGH, LOW = 3.6, 2.0, 0.4
TYPES = {"1": ("A", "B", HIGH), "2": ("C", "D", LOW), "3": ("C", "B", HIGH), "4": ("A", "D", LOW)}
MIX = {"1": 18, "2": 18, "3": 4, "4": 4}
EVENTS = (0, CUE, 2 * CUE)
STAGES = ("before", "midway", "late")
TASK = {
    "trial": {
        type: {
            "cues": [{"name": first, "duration": CUE}, {"name": second, "at": CUE, "duration": CUE}],
            "outcomes": [{"at": 2 * CUE, "amount": -pain}],
            "duration": 2 * CUE + 1,
        }
        for type, (first, second, pain) in TYPES.items()
    },
    "phase": [
        probe("before", dict.fromkeys(TYPES, 2)),
        {"name": "first trials", "trials": 12, "order": [*"121214212321"]},
        probe("midway", dict.fromkeys(TYPES, 2)),
        training(**{type: count // 2 for type, count in MIX.items()}),
        training("late", **{type: 3 * count for type, count in MIX.items()}),
    ],
}


def textbook() -> pd.DataFrame:
    """The TD error of exact values, in units of pain: a row per event, a column per trial type."""
    gamma = GAMMA ** (CUE / STEP)
    trials = pd.DataFrame(TYPES, index=["first", "second", "pain"]).T.assign(count=MIX)
    pain = trials["pain"].astype(float)

    def expected(cue: str) -> pd.Series:
        return (pain * trials["count"]).groupby(trials[cue]).transform("sum") / trials.groupby(cue)[
            "count"
        ].transform("sum")

    first, second = expected("first"), expected("second")
    return pd.DataFrame([gamma**2 * first, gamma * (second - first), pain - second], index=EVENTS)


def checks(rec: Recording, phase: str) -> list[Check]:
    error = pd.DataFrame(
        {type: {at: -mean_response(rec, phase, type, at) for at in EVENTS} for type in TYPES}
    )
    value = {
        type: -analysis.value(rec, np.add.outer(starts(rec, phase, type), EVENTS)).mean(0) for type in "12"
    }
    first, second = value["1"] - value["2"]
    return [
        Check("Error, 3 minus 2, at the second cue (Hz)", error["3"][CUE] - error["2"][CUE], above=CLEAR),
        Check("Error, 4 minus 1, at the second cue (Hz)", error["4"][CUE] - error["1"][CUE], below=-CLEAR),
        Check("Error, 4 minus 2, at the first cue (Hz)", error["4"][0] - error["2"][0], above=0),
        Check("Error, 4 minus 2, at the second cue (Hz)", error["4"][CUE] - error["2"][CUE], below=-CLEAR),
        Check("Value, 1 minus 2, during the first cue", first, above=0),
        Check("Its rise to the second cue", second - first, above=0),
        Check("r with the textbook TD error", correlation(error, textbook()), above=0.9),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.animal(), TASK).recording
    edges = np.arange(-0.4, 2 * CUE + 1.1, 0.2)
    curves = {}
    for stage in STAGES:
        rates = histograms(rec, stage, TYPES, edges[-1], 0.2)
        curves[f"error {stage}"] = pd.DataFrame(
            {f"{a} minus {b}": rates[b] - rates[a] for a, b in ("32", "41", "42")}
        )
        value = {
            type: -analysis.value(rec, np.add.outer(starts(rec, stage, type), edges)).mean(0) for type in "12"
        }
        curves[f"value {stage}"] = pd.DataFrame({"1 minus 2": value["1"] - value["2"]}, index=edges[1:] - 0.1)
    return Evidence(checks(rec, "late"), checks(rec, "before"), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    marks = list(zip(EVENTS, ("cue 1", "cue 2", "pain"), strict=True))
    for top, bottom, stage in zip(axes[:3], axes[3:], STAGES, strict=True):
        drawing.traces(
            top,
            curves[f"value {stage}"],
            marks,
            stage.capitalize(),
            xlabel="",
            ylabel="Expected pain, 1 minus 2",
        )
        drawing.traces(
            bottom,
            curves[f"error {stage}"],
            marks,
            ylabel="Error: fall of SNc (Hz)",
            legend=stage == "before",
        )
    axes[3].legend(loc="upper left", labelspacing=0.1)
    drawing.same_scale(axes[:3])
    drawing.same_scale(axes[3:])


FINDING = Finding(
    number=11,
    section="Dopamine",
    citation="Seymour et al. 2004",
    claim="In second-order pain conditioning, four contrasts of error and value have TD's sign and timing.",
    protocol="Two cues of 3.6 s, then pain of 2 or 0.4. Types 1 (A, B, high) and 2 (C, D, low) are 41% of "
    "trials each; 3 (C, B, high) and 4 (A, D, low) are 9% each. The last 132 are measured.",
    control="The same trials before training.",
    note="Errors are in the sense of pain: the fall of the SNc's rate. The paper measured BOLD, not spikes.",
    unchecked="the cues' 3.6 s.",
    experiment=experiment,
    draw=draw,
    panels=(2, 3),
)
