"""Without the habenula, dopamine cells dip less at an omission and still burst."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import histograms, mean_response, response_ratio
from tegmentum.recording import Recording

DELAY = 2
PROBES = {"rewarded": 20, "omitted": 20, "uncued": 6}
TASK = {
    "trial": {
        "mostly": trial("odour", at=DELAY, probability=0.9),
        "rewarded": trial("odour", at=DELAY),
        "omitted": trial("odour", at=DELAY, probability=0),
        "uncued": trial(at=DELAY),
    },
    "phase": [
        probe("recovery", {"uncued": 8}),
        training(mostly=70),
        training("last", rewarded=10),
        probe("test", PROBES),
    ],
}
CHRONIC = {"snc.adaptation": 0.1}  # over the weeks after surgery, the SNc returns to its resting rate


def checks(rec: Recording, intact: Recording) -> list[Check]:
    def kept(type: str, at: float) -> float:
        return response_ratio(mean_response(rec, "test", type, at), mean_response(intact, "test", type, at))

    return [
        Check("Omission dip / intact", kept("omitted", DELAY), below=0.8),
        Check("Reward burst / intact", kept("uncued", DELAY), above=0.5),
        Check("Cue burst / intact", kept("rewarded", 0), above=0.5),
    ]


def experiment(lab: Lab) -> Evidence:
    mouse = lab.mouse()
    intact = lab.run(mouse, TASK, set=CHRONIC).recording
    lesioned = lab.run(mouse.lesion("habenula"), TASK, set=CHRONIC).recording
    sham = lab.run(mouse, TASK, session=1, set=CHRONIC).recording
    rates = {
        name: histograms(rec, "test", PROBES, DELAY + 1)
        for name, rec in (("intact", intact), ("lesion", lesioned))
    }
    curves = {type: pd.DataFrame({name: each[type] for name, each in rates.items()}) for type in PROBES}
    return Evidence(checks(lesioned, intact), checks(sham, intact), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.traces(axes[0], curves["rewarded"], [(0, "odour"), (DELAY, "water")], "Rewarded")
    drawing.traces(axes[1], curves["omitted"], [(DELAY, "no water")], "Omitted", xlim=(1, 3), ylim=(0, 10))


FINDING = Finding(
    number=15,
    section="Causal tests",
    citation="Tian & Uchida 2015",
    claim="A habenula lesion shrinks the dip at an omission, and bursts remain.",
    protocol="Intact and lesioned mice learn an odour that mostly brings water at 2 s. The lesion is "
    "chronic, so the SNc's slow adaptation is on in all groups (snc.adaptation = 0.1 Hz).",
    control="A sham lesion.",
    note="The circuit's habenula carries a tenth of errors of both signs, so its loss shrinks dips and "
    "bursts little, and alike. In the mice it took the dips.",
    experiment=experiment,
    draw=draw,
)
