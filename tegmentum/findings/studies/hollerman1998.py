"""Dopamine cells report errors in the time of a reward."""

from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import CLEAR, histograms, mean_response, response_ratio
from tegmentum.recording import Recording

TIMES = {"early": 0.5, "on time": 1.0, "late": 1.5}
PROBES = dict.fromkeys(TIMES, 30)
TASK = {
    "trial": {type: trial("cue", at=at) | {"duration": 2.5} for type, at in TIMES.items()},
    "phase": [probe("naive", 24), training(**{"on time": 60}), probe("test", PROBES)],
}


def checks(rec: Recording, phase: str) -> list[Check]:
    reward = {type: mean_response(rec, phase, type, at) for type, at in TIMES.items()}
    usual = max(reward["on time"], 0)
    return [
        Check("Early reward, beyond an on-time one (Hz)", reward["early"] - usual, above=CLEAR),
        Check("Late reward, beyond an on-time one (Hz)", reward["late"] - usual, above=CLEAR),
        Check("At 1 s, before a late reward (Hz)", mean_response(rec, phase, "late", 1), below=-CLEAR),
        Check("At 1 s, after an early reward (Hz)", mean_response(rec, phase, "early", 1), above=-CLEAR),
        Check("Early / late reward", response_ratio(reward["early"], reward["late"])),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.animal(), TASK).recording
    return Evidence(checks(rec, "test"), checks(rec, "naive"), {"rates": histograms(rec, "test", TIMES, 2.4)})


def draw(axes: list[Axes], curves: Curves) -> None:
    for ax, (type, at) in zip(axes, TIMES.items(), strict=True):
        marks = [(0, "cue"), (at, "reward")]
        if type != "on time":
            marks.append((TIMES["on time"], "due"))
        drawing.traces(ax, curves["rates"][[type]], marks, type.capitalize())
    drawing.same_scale(axes)


FINDING = Finding(
    number=2,
    section="Dopamine",
    citation="Hollerman & Schultz 1998",
    claim="Early and late rewards both burst; only a late one leaves a dip at the usual time.",
    protocol="60 pairings at 1 s, then rewards at 0.5, 1 and 1.5 s.",
    control="The same probes before training.",
    note="The early burst is far smaller than the monkeys'. The reward ends the cue's time cells, so the "
    "fall of value cancels all of it but the discount.",
    unchecked="the three times.",
    experiment=experiment,
    draw=draw,
    panels=(1, 3),
)
