"""Low dopamine favours learning from losses, and high dopamine learning from gains."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training
from tegmentum.findings.measures import chose
from tegmentum.recording import Recording

OTHERS = "CDEF"
NEW = [f"{known}{other}" for known in "AB" for other in OTHERS]
TASK = {
    "arms": {"A": 0.8, "B": 0.2, "C": 0.7, "D": 0.3, "E": 0.6, "F": 0.4},
    "trial": {pair: {"arms": list(pair)} for pair in ("AB", "CD", "EF", *NEW)},
    "phase": [training(AB=120, CD=120, EF=120), probe("test", dict.fromkeys(NEW, 20))],
    "iti": (1.2, 1.6),
}


def accuracy(rec: Recording) -> pd.Series:
    """In new pairings, how often the best arm is chosen and the worst avoided."""
    best, worst = (chose(rec, arm, "test") for arm in "AB")
    offered = rec.trials["type"].str[0][best.index]
    return pd.Series({"choose A": best[offered == "A"].mean(), "avoid B": 1 - worst[offered == "B"].mean()})


def checks(low: pd.Series, high: pd.Series) -> list[Check]:
    return [
        Check("Low dopamine: avoid B minus choose A", low["avoid B"] - low["choose A"], above=0),
        Check("High dopamine: choose A minus avoid B", high["choose A"] - high["avoid B"], above=0),
    ]


def experiment(lab: Lab) -> Evidence:
    brains = {
        "off medication": lab.patient("parkinsons"),
        "on medication": lab.patient("parkinsons", "parkinsons-ldopa"),
    }
    found = pd.DataFrame({group: accuracy(lab.run(brain, TASK).recording) for group, brain in brains.items()})
    low, high = (found[group] for group in brains)
    return Evidence(checks(low, high), checks(high, low), {"accuracy": found})


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.bars(axes[0], curves["accuracy"], ylabel="Accuracy in new pairings")
    drawing.level(axes[0], 0.5)


FINDING = Finding(
    number=16,
    section="Causal tests",
    citation="Frank, Seeberger & O'Reilly 2004",
    claim="With low dopamine, avoiding the worst beats choosing the best; with high dopamine, the reverse.",
    protocol="The parkinsons and parkinsons-ldopa presets learn pairs of 80/20, 70/30 and 60/40 for 120 "
    "trials each, then meet A and B in new pairings without learning.",
    control="The groups' labels are swapped.",
    note="Low dopamine weakens the D1 pathway, which speaks for the good options. But the animal soon gives "
    "up B, and so never learns that it is worse than D and F, as patients do.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
