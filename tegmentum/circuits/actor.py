"""The actor: matrix channels learn each action's advantage, and thalamic channels race to select one."""

from typing import Any

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.plasticity import MATRIX
from tegmentum.circuits.projection import projection
from tegmentum.populations.models import LEAKY, RELAY, SENSORY, SPINY
from tegmentum.populations.population import Sense, population
from tegmentum.populations.sources import RESTING

_LAG = 120  # ms; without it an action takes the blame for the pause that its state's onset causes


def _matrix(name: str, receptor: int, role: str, offer: float, **plasticity: Any) -> tuple[Component, ...]:
    return (
        population(
            name,
            SPINY,
            role=role,
            channels="action",
            cells=40,
            receptor=receptor,
            bias=(0.1, RESTING),
            noise=0.12,
            modulation=0.1,
            tau_calcium=80,
        ),
        projection(
            f"cortex:{name}",
            0,
            role="learns the advantage; the weight is net of feed-forward inhibition",
            indegree=140,
            rule=MATRIX,
            lag=_LAG,
            calcium_threshold=1,
            **plasticity,
        ),
        projection(f"premotor:{name}", offer, pattern="same"),
        projection(
            f"thalamus:{name}",
            2.5,
            onto="calcium",
            delay=_LAG,
            pattern="rivalry",
            role="a copy of the choice: it tags the chosen channel, and the others the opposite way",
        ),
    )


ACTOR: tuple[Component, ...] = (
    population(
        "premotor",
        SENSORY,
        role="the actions on offer",
        channels="action",
        cells=40,
        jitter=0.3,
        senses=(Sense(event="offer", set={"present": 1}), Sense(event="offer_off", set={"present": 0})),
    ),
    # D1 learns from a single success, and D2 averages over many: no one learning rate does both.
    *_matrix(
        "matrix_d1",
        1,
        "the direct pathway: recent evidence for each action",
        offer=1.48,
        learning_rate=9,
        rivalry=0.36,
        eligibility=1900,
        turnover=0.12,
        forgetting=0.0012,
        lowest=-2.2,
        highest=10,
    ),
    *_matrix(
        "matrix_d2",
        -1,
        "the indirect pathway: lasting evidence against each action",
        offer=1.2,
        learning_rate=1.15,
        rivalry=0.32,
        eligibility=320,
        forgetting=0.00015,
        lowest=-3.9,
        highest=7.7,
    ),
    # Without the aversive channel: it would hold every action back, and the animal could learn no way out.
    projection(
        "patch:matrix_d1",
        0.25,
        pattern="appetitive",
        role="adds V to each advantage, which makes it Q; so the animal is quicker where it expects more",
    ),
    population("gpe", LEAKY, channels="action", cells=15, bias=(1.95, RESTING), noise=0.05, spread=0.1),
    population("stn", LEAKY, channels="action", cells=10, bias=(1.55, RESTING), spread=0.05),
    population(
        "snr",
        LEAKY,
        role="holds each action back",
        channels="action",
        cells=15,
        bias=(3.85, RESTING),
        noise=0.05,
        spread=0.1,
    ),
    population(
        "thalamus",
        RELAY,
        role="the first channel to burst is the action",
        channels="action",
        cells=10,
        noise=0.15,
        bias=-1.1,
        excitation=32,
        tau_gate=120,
        tau_fast=4,
        hyperpolarisation=8,
    ),
    projection("matrix_d1:snr", -2.7, pattern="same", indegree=20),
    projection("matrix_d2:gpe", -1.6, pattern="same", indegree=20),
    projection("gpe:snr", -1.55, pattern="same", indegree=5),
    projection("gpe:stn", -0.4, pattern="same", indegree=5),
    projection("stn:gpe", 0.3, pattern="mean", indegree=3),
    projection("stn:snr", 1.0, pattern="mean", indegree=5, role="holds every action back"),
    projection("premotor:stn", 0.1, pattern="same", role="the hyperdirect pathway"),
    projection("snr:thalamus", -0.58, onto="slow", pattern="same", indegree=15, role="noradrenaline's site"),
    projection("premotor:thalamus", 2.4, onto="gate", pattern="same", indegree=40),
    projection(
        "thalamus:thalamus",
        6,
        pattern="rivalry",
        role="ignites a channel, and stands for the reticular nucleus in silencing the others",
    ),
)
