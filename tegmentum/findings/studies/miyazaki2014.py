"""Driving serotonin cells lengthens waiting, and is not itself a reward."""

import pandas as pd
from matplotlib.axes import Axes

from tegmentum.findings import drawing
from tegmentum.findings.finding import Check, Curves, Evidence, Finding
from tegmentum.findings.lab import Lab, Table, probe
from tegmentum.findings.measures import chose

LIGHT = {"raphe": 7.5}
LEAVE = {"state": "port", "action": "leave", "reward": 0.55}


def waiting(chance: float) -> list[Table]:
    """Each wait takes 2.8 s, and brings food with this chance."""
    return [
        {"state": "port", "action": "wait", "next": "waiting 1"},
        *({"state": f"waiting {k}", "next": f"waiting {k + 1}"} for k in range(1, 6)),
        {"state": "waiting 6", "probability": chance, "reward": 1},
        {"state": "waiting 6", "probability": 1 - chance, "next": "port"},
    ]


WAITING = {
    "transitions": [*waiting(0.5), LEAVE],
    "max_steps": 30,
    "phase": [
        {"name": "shaping", "trials": 30, "transitions": waiting(0.5)},
        {"trials": 60},
        probe("omission", 20, transitions=[*waiting(0), LEAVE]),
    ],
}
PLACES = {
    "arms": {"lit": 0, "dark": 0},
    "phase": [{"trials": 200, "window": {"event": "choice", "name": "lit", "duration": 0.8, "drive": LIGHT}}],
}


def waited(lab: Lab, session: int = 0, **treatment: Table) -> float:
    """Seconds before the mouse gives up, when the food never comes."""
    trials = lab.run(lab.mouse(), WAITING, session, **treatment).trials.query("phase == 'omission'")
    return (trials["stop_time"] - trials["start_time"]).mean()


def checks(wait: float, usual: float, lit_choices: float) -> list[Check]:
    return [
        Check("Wait / the wait without light", wait / usual, above=1.25),
        Check("Wait, minus the wait without light (s)", wait - usual, above=2),
        Check("Choices of a place that only turns the light on", lit_choices, below=0.65),
    ]


def experiment(lab: Lab) -> Evidence:
    waits = pd.Series({"no light": waited(lab), "sham": waited(lab, 1), "light": waited(lab, drive=LIGHT)})
    lit_choices = chose(lab.run(lab.mouse(), PLACES).recording, "lit").iloc[20:].mean()
    light, sham = (checks(waits[group], waits["no light"], lit_choices) for group in ("light", "sham"))
    places = pd.Series({"dark": 1 - lit_choices, "lit": lit_choices})
    return Evidence(light, sham, {"waits": waits.to_frame(), "places": places.to_frame()})


def draw(axes: list[Axes], curves: Curves) -> None:
    drawing.bars(axes[0], curves["waits"], ylabel="Wait on omission trials (s)")
    drawing.bars(axes[1], curves["places"], xlabel="Place", ylabel="Share of choices", ylim=(0, 1))


FINDING = Finding(
    number=19,
    section="Choice and the other modulators",
    citation="Miyazaki et al. 2014",
    claim="Driving the raphe lengthens waiting for food, and the drive itself is not rewarding.",
    protocol="A mouse waits for food of 1, which comes with a chance of a half every 2.8 s, or leaves for "
    "0.55. After 30 forced waits and 60 free trials, the food is omitted. Another mouse chooses between two "
    "empty places, of which one drives the raphe.",
    control="Light that drives nothing.",
    note="In mice the light acts within a trial. The circuit's policy is learned, so the light is on "
    "throughout. The result is fragile: some mice wait as long without it.",
    experiment=experiment,
    draw=draw,
)
