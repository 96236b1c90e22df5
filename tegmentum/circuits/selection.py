"""Selection: the pallidum and the nigra hold each action back, and thalamic channels race against that."""

from tegmentum.circuits.actor import VALUE_TO_MATRIX
from tegmentum.circuits.circuit import Component
from tegmentum.circuits.projection import projection
from tegmentum.populations.models import PACEMAKER, RACING
from tegmentum.populations.population import population
from tegmentum.populations.sources import BALANCE, RESTING

_DIRECT, _INDIRECT = -1.6, -1.2
# V is in every channel, and would swamp their differences. What is left of it is the animal's vigour.
_OFFSET = -0.92 * VALUE_TO_MATRIX

SELECTION: tuple[Component, ...] = (
    population("gpe", PACEMAKER, channels="action", cells=20, rate=(63, RESTING), spread=0.1, d2_gain=1.5),
    population("stn", PACEMAKER, channels="action", cells=10, rate=(39, RESTING), spread=0.1),
    population(
        "snr",
        PACEMAKER,
        role="holds each action back",
        channels="action",
        cells=20,
        rate=(166, RESTING),
        spread=0.05,
        d1_gain=1,
    ),
    population(
        "thalamus",
        RACING,
        role="the first channel to burst is the action",
        channels="action",
        cells=10,
        urgency=4.7,
        noise=0.07,
        excitation=(10, BALANCE),
        half_effect=1.2,
        tau_slow=10,
        tau_fast=4,
        hyperpolarisation=8,
    ),
    projection("matrix_d1:snr", _DIRECT, onto="striatal", pattern="same", indegree=20),
    projection("matrix_d2:gpe", _INDIRECT, onto="striatal", pattern="same", indegree=20),
    projection(
        "patch:snr", _OFFSET * _DIRECT, onto="striatal", pattern="appetitive", indegree=30, role="offsets V"
    ),
    projection(
        "patch:gpe", _OFFSET * _INDIRECT, onto="striatal", pattern="aversive", indegree=30, role="offsets V"
    ),
    projection("recent:snr", -1.3, pattern="same"),
    projection("habit:snr", -0.09, pattern="same", role="the tendency to repeat"),
    projection("gpe:snr", -1.33, pattern="same"),
    projection("gpe:stn", -0.3, pattern="same"),
    projection("stn:gpe", 0.15, pattern="mean", indegree=3),
    projection("stn:snr", 1.5, pattern="mean", indegree=5, role="holds every action back"),
    projection("premotor:stn", 0.05, pattern="same", role="the hyperdirect pathway"),
    projection("snr:thalamus", -0.15, onto="slow", pattern="same", indegree=10, role="noradrenaline's site"),
    projection("premotor:thalamus", 2.5, onto="gate", pattern="same"),
    projection(
        "thalamus:thalamus",
        6,
        pattern="rivalry",
        role="ignites a channel, and stands for the reticular nucleus in silencing the others",
    ),
)
