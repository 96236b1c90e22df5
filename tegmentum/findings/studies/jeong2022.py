"""When a delay is lengthened, mice show no dip at the old time. TD predicts one."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tegmentum.analysis.sensor import photometry
from tegmentum.experiments.compare import read_psth
from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, probe, training, trial
from tegmentum.findings.measures import correlation, starts
from tegmentum.recording import Recording

OLD, NEW = 3, 9
TIMES = np.arange(-1, 5, 0.04)
TASK = {
    "trial": {
        "old": trial("tone", at=OLD, lasting=2),
        "new": trial("tone", at=NEW, lasting=2),
        "punished": trial("tone", at=OLD, lasting=2, amount=-1) | {"duration": 5},
    },
    "phase": [
        training(old=40),
        training("3 s", old=15),
        probe("punished", {"punished": 8}),
        training("9 s", new=50),
    ],
    "iti": (2, 2.5),
}
SESSIONS = {"3 s": "delay3s_last_session", "9 s": "delay9s_first_session"}


def trace(rec: Recording, phase: str) -> pd.Series:
    """The sensor's mean signal, from the second before the tone."""
    mean = pd.Series(np.nanmean(photometry(rec, starts(rec, phase), TIMES), axis=0), TIMES)
    return mean - mean.loc[:0].mean()


def checks(signal: pd.Series, mice: pd.DataFrame) -> list[Check]:
    return [
        Check(
            "Signal in the second after the old time / cue peak",
            signal.loc[OLD : OLD + 1].mean(),
            above=-0.05,
        ),
        Check("r with the mice's trace", correlation(signal, mice["9 s"]) if mice.size else None),
    ]


def experiment(lab: Lab) -> Evidence:
    rec = lab.run(lab.mouse(), TASK).recording
    model = pd.DataFrame({phase: trace(rec, phase) for phase in (*SESSIONS, "punished")})
    peak, mice = model["3 s"].loc[0:1].max(), pd.DataFrame()
    model /= peak if peak > 0.1 else np.nan
    if path := lab.table("jeong2022/traces.csv"):
        recorded = read_psth(path, "sensor")[0].groupby("condition")
        for phase, session in SESSIONS.items():
            rows = recorded.get_group(session)
            mice[phase] = pd.Series(np.interp(TIMES, rows["time"], rows["recorded"]), TIMES)
        mice = (mice - mice.loc[:0].mean()) / mice["3 s"].max()
    curves = {phase: pd.DataFrame({"model": model[phase]}) for phase in SESSIONS}
    for phase in mice:
        curves[phase]["mice"] = mice[phase]
    return Evidence(checks(model["9 s"], mice), checks(model["punished"], mice), curves)


def draw(axes: list[Axes], curves: Curves) -> None:
    for ax, phase, mark in zip(axes, SESSIONS, ("reward", "old time"), strict=True):
        drawing.traces(
            ax, curves[phase], [(0, "tone"), (OLD, mark)], f"Delay of {phase}", ylabel="Sensor / cue peak"
        )
        drawing.level(ax)
    drawing.same_scale(axes)


FINDING = Finding(
    number=23,
    section="Challenges to the theory",
    citation="Jeong et al. 2022",
    claim="When a delay of 3 s becomes 9 s, dopamine does not dip at the old time.",
    protocol="A mouse gets 55 pairings at 3 s, then a session of 50 at 9 s, seen through the simulated "
    "sensor.",
    control="A punishment at the old time, which does give a dip.",
    note="Any TD learner that keeps time must dip at the old time until it has relearned. How much of that "
    "is left in a session's mean depends on how fast it learns, and the circuit learns faster than mice do.",
    unchecked="the tone's length and the number of trials in a session.",
    experiment=experiment,
    draw=draw,
)
