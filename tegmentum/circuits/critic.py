"""The critic: it learns the value V, and its dopamine cells fire at the TD error r + dV/dt - V/tau."""

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.copies import renamed
from tegmentum.circuits.modulator import modulator
from tegmentum.circuits.projection import Projection, projection
from tegmentum.circuits.rules import CORTICOSTRIATAL
from tegmentum.populations.models import DOPAMINERGIC, INTEGRATOR, MIRROR, STRIOSOMAL
from tegmentum.populations.population import Sense, population
from tegmentum.populations.sources import BALANCE, DOPAMINE_RATE, RESTING


def _learns_value(source: str, cells: int, rate_per_cell: float) -> Projection:
    """A weight is per spike of a whole channel, so it is in proportion to the channel's `cells`."""
    return projection(
        f"{source}:patch",
        0,
        role="learns V; the weight is net of feed-forward inhibition",
        indegree=round(0.3 * cells),
        rule=CORTICOSTRIATAL,
        learning_rate=round(rate_per_cell * cells, 3),
        eligibility=700,
        lag=110,  # the time that an error takes to come back, so that no stimulus is credited with its own
        forgetting=0.00003,
        lowest=-cells / 8,
        highest=cells / 8,
        calcium_threshold=-0.75,
    )


CRITIC: tuple[Component, ...] = (
    population(
        "amygdala",
        INTEGRATOR,
        role="the outcome r: one channel answers rewards, the other punishments",
        channels="valence",
        cells=30,
        rate=2,
        spread=0.4,
        responsiveness=5,
        tau_sense=20,
        tau_fast=20,
        noise=0.15,
        senses=(Sense(event="outcome", add={"sensed": 1}),),
    ),
    population(
        "patch",
        STRIOSOMAL,
        role="the value V: the appetitive channel's rate minus the aversive one's",
        channels="valence",
        cells=60,
        rate=(0.5, RESTING),
        influx=2,
    ),
    population(
        "pallidum",
        INTEGRATOR,
        role="dV/dt: it adapts to the patch's inhibition",
        channels="valence",
        cells=40,
        rate=60,
        spread=0.2,
        adaptation=50,
        noise=0.1,
        tau_wobble=20,
        tau_fast=5,
    ),
    population(
        "habenula",
        INTEGRATOR,
        role="the error with its sign reversed",
        cells=40,
        rate=20,
        spread=0.3,
        noise=0.2,
        tau_wobble=30,
        tau_fast=5,
    ),
    population(
        "snc",
        DOPAMINERGIC,
        role="dopamine cells: the TD error",
        cells=100,
        rate=(5.5, DOPAMINE_RATE),
        spread=0.35,
        bias=(3, BALANCE),
        tau_fast=20,
        tau_slow=80,
    ),
    population(
        "snl",
        MIRROR,
        role="dopamine cells that bad news excites: what SNc cannot signal at once",
        cells=50,
        rate=(5.5, DOPAMINE_RATE),
        spread=0.35,
        noise=0.2,
        tau_fast=20,
    ),
    _learns_value("cortex", cells=700, rate_per_cell=0.0021),
    _learns_value("association", cells=2000, rate_per_cell=0.0026),
    projection("patch:pallidum", -4, pattern="same", indegree=20),
    # A reward of 1, or a rise of 1 in V, is worth 3 spikes of each SNc cell: 90% direct, 10% by the habenula.
    projection("pallidum:snc", -1.35, pattern="opponent", role="dV/dt"),
    projection("pallidum:habenula", 1, pattern="opponent", role="-dV/dt"),
    projection("pallidum:snl", 1.5, pattern="opponent", role="-dV/dt"),
    projection("amygdala:snc", 0.54, pattern="opponent", indegree=15, role="r"),
    projection("amygdala:habenula", -0.4, pattern="opponent", indegree=15, role="-r"),
    projection("amygdala:snl", -0.6, pattern="opponent", indegree=15, role="-r"),
    projection(
        "habenula:snc", -0.15, indegree=20, role="stands for the path through the rostromedial tegmentum"
    ),
    projection(
        "patch:snc",
        -0.029,
        onto="slow",
        pattern="opponent",
        indegree=20,
        role="-V/tau; serotonin weakens it, which lengthens the horizon: interaction (a)",
    ),
    modulator(
        "dopamine",
        "snc",
        role="gates plasticity",
        receptors=("d1", "d2"),
        adapts_when_silent="cortex",
        clearance=30,
    ),
    modulator(
        "aversive_dopamine",
        "snl",
        role="gates plasticity the opposite way",
        adapts_when_silent="cortex",
        clearance=30,
    ),
)

_SHARED = ("amygdala",)


def critic(prefix: str, **names: str) -> tuple[Component, ...]:
    """A second critic to add to a circuit. It shares the first one's senses, and has its own dopamine.

    Args:
        prefix: What goes before the name of each of its populations and modulators.
        **names: Names of your own for some of them.

    Example:
        ``tg.doya2002().add(*tg.critic("ventral_", snc="vta", patch="accumbens"))``
    """
    own = [part.name for part in CRITIC if not isinstance(part, Projection) and part.name not in _SHARED]
    return renamed(CRITIC, {name: prefix + name for name in own} | names)
