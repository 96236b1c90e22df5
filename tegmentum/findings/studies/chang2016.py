"""A brief pause of dopamine cells acts as a negative prediction error."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, Table, probe, training, trial
from tegmentum.findings.measures import values_after
from tegmentum.recording import Recording

TRIALS = {"paired": trial("cue", at=1.5)}
LIGHT = {"silence": {"snc": 1}, "duration": 0.5}
GROUPS: dict[str, Table] = {"at reward": {"event": "outcome"}, "between trials": {"event": "end", "at": 1.5}}


def values(rec: Recording) -> pd.Series:
    """The value decoded from the patch during the cue, on each trial."""
    return pd.Series(values_after(rec, rec.trials["start_time"], (0.1, 1.5)))


def checks(value: pd.Series) -> list[Check]:
    return [Check("Fall of the cue's value (rewards)", value[:10].mean() - value[-10:].mean(), above=0.2)]


def experiment(lab: Lab) -> Evidence:
    trained = lab.run(lab.animal(), {"trial": TRIALS, "episodes": 40}).brain
    found = pd.DataFrame()
    for group, when in GROUPS.items():
        phases = [probe("before", 10), training(paired=15) | {"window": [LIGHT | when]}, probe("after", 10)]
        found[group] = values(lab.run(trained, {"trial": TRIALS, "phase": phases, "iti": (3, 3.5)}).recording)
    return Evidence(checks(found["at reward"]), checks(found["between trials"]), {"values": found})


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.lines(axes[0], curves["values"], xlabel="Trial", ylabel="Value of the cue (rewards)")
    drawing.shade(axes[0], 9.5, 24.5)


FINDING = Finding(
    number=14,
    section="Causal tests",
    citation="Chang et al. 2016",
    claim="Briefly silencing dopamine cells at the reward lowers the cue's value; between trials it does "
    "not.",
    protocol="After 40 pairings, 15 more with the SNc silenced for 0.5 s (shaded).",
    control="The same light between trials.",
    note="The paper used a modified over-expectation task; this uses one cue, and reads its value from the "
    "patch.",
    unchecked="the pause's length and the between-trials control. The abstract confirms the effect.",
    experiment=experiment,
    draw=draw,
    panels=(1, 1),
)
