"""Serotonin, noradrenaline and acetylcholine, and the interactions that Doya (2002) predicts for them."""

from typing import Any

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.modulator import modulator
from tegmentum.circuits.projection import projection
from tegmentum.populations.models import INTEGRATOR, LEAKY, SUCCESSION
from tegmentum.populations.population import Sense, population
from tegmentum.populations.sources import BALANCE, RESTING_UNCHECKED

INTERACTIONS = {
    "a": "patch:snc",
    "b": "surprise:raphe",
    "c": "raphe:lc",
    "d": "raphe:basal_forebrain",
    "e": "extreme:lc",
    "f": "spread:lc",
    "g": "flip:basal_forebrain",
}
"""The projection that carries each interaction."""


def _succession(name: str, sign: int, role: str) -> tuple[Component, ...]:
    """One of two populations that keep the same tally, each with its own sign."""
    weights: dict[str, Any] = {
        "per_variance": 2.2 * sign,
        "per_reversal": 1.5 * sign,
        "per_repeat": -2.4 * sign,
    }
    return (
        population(name, SUCCESSION, role=role, cells=10, **weights),
        projection(f"burst:{name}", 0.09, onto="bursts"),
        projection(f"pause:{name}", 0.055, onto="pauses"),
        projection(f"cortex:{name}", 10, onto="alert", indegree=70, delay=330),
    )


METALEARNING: tuple[Component, ...] = (
    population(
        "raphe", INTEGRATOR, role="serotonin cells", rate=(2.5, RESTING_UNCHECKED), spread=0.3, tau_fast=200
    ),
    population(
        "lc",
        INTEGRATOR,
        role="noradrenaline cells",
        rate=(2, RESTING_UNCHECKED),
        spread=0.3,
        bias=(0.2, BALANCE),
    ),
    population(
        "basal_forebrain",
        INTEGRATOR,
        role="acetylcholine cells",
        rate=(6, RESTING_UNCHECKED),
        spread=0.3,
        bias=(0.6, BALANCE),
        tau_fast=200,
    ),
    modulator(
        "serotonin", "raphe", role="lengthens the horizon, at patch:snc", immediacy=0.1, tau_tone=20_000
    ),
    modulator(
        "noradrenaline",
        "lc",
        role="raises the gain of selection, at snr:thalamus",
        clearance=300,
        immediacy=0.2,
        tau_tone=20_000,
    ),
    modulator(
        "acetylcholine",
        "basal_forebrain",
        role="speeds corticostriatal plasticity",
        clearance=200,
        tau_tone=8000,
    ),
    population("burst", LEAKY, role="detects dopamine bursts", cells=10, bias=-0.15, tau_slow=120),
    population("pause", LEAKY, role="detects dopamine pauses", cells=10, bias=1.42, tau_slow=120),
    projection("snc:burst", 6, onto="slow", indegree=100),
    projection("snc:pause", -8, onto="slow", indegree=100),
    # A long refractory period caps this detector, so that no storm of errors can silence the raphe.
    population(
        "surprise",
        LEAKY,
        role="answers errors of either sign",
        cells=10,
        bias=0.4,
        tau_slow=2000,
        tau_refractory=80,
    ),
    *_succession("flip", 1, "answers errors that come and go, as in noise"),
    *_succession("streak", -1, "answers runs of disappointments, as after a change"),
    population(
        "extreme",
        LEAKY,
        role="answers very high or very low V",
        channels="valence",
        cells=10,
        bias=0.3,
        tau_refractory=25,
    ),
    population(
        "spread",
        LEAKY,
        role="answers actions that beat the mean",
        channels="action",
        cells=10,
        bias=0.3,
        tau_refractory=25,
    ),
    population(
        "pgi",
        INTEGRATOR,
        role="the nucleus paragigantocellularis, which tells the LC of any stimulus",
        cells=10,
        rate=0,
        noise=0.1,
        tau_sense=15,
        senses=tuple(Sense(event=event, add={"sensed": 1}, graded=False) for event in ("cue", "state")),
    ),
    projection("pgi:lc", 0.2),
    projection("burst:lc", 0.03, role="a stimulus that matters gets a larger answer"),
    projection("pause:lc", 0.03),
    projection("burst:surprise", 12, onto="slow"),
    projection("pause:surprise", 12, onto="slow"),
    projection("patch:extreme", 4, onto="slow", pattern="opponent", indegree=20),
    projection("matrix_d1:spread", 12, onto="slow", pattern="contrast", indegree=4),
    projection("matrix_d2:spread", -12, onto="slow", pattern="contrast", indegree=4),
    projection("surprise:raphe", -0.035, role="(b) variable dopamine lowers serotonin"),
    projection("raphe:lc", -0.2, via="serotonin", role="(c) serotonin lowers noradrenaline"),
    projection("raphe:basal_forebrain", -0.35, via="serotonin", role="(d) serotonin lowers acetylcholine"),
    projection("extreme:lc", 0.07, role="(e) extreme values raise noradrenaline"),
    projection("spread:lc", -0.05, role="(f) widely spread action values lower noradrenaline"),
    projection(
        "flip:basal_forebrain", -0.42, role="(g) frequent changes of dopamine's sign lower acetylcholine"
    ),
    projection("streak:basal_forebrain", 0.42, role="the other half of (g): errors that persist raise it"),
)
