"""The critic: it learns the value V, and its dopamine cells fire at the TD error r + dV/dt - V/tau."""

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.copies import renamed
from tegmentum.circuits.modulator import modulator
from tegmentum.circuits.plasticity import CORTICOSTRIATAL
from tegmentum.circuits.projection import Projection, projection
from tegmentum.populations.models import DOPAMINERGIC, INTEGRATOR, SENSORY, SPINY
from tegmentum.populations.population import Sense, population
from tegmentum.populations.sources import BALANCE, DOPAMINE_RATE, RESTING

CRITIC: tuple[Component, ...] = (
    population(
        "cortex",
        SENSORY,
        role="the state: time cells for each cue, and a few cells for each state",
        channels="stimulus",
        cells=500,
        senses=(
            Sense(event="cue", set={"cued": 1, "pace": 1, "elapsed": 0}),
            Sense(event="cue", set={"haste": 1}, random=True),
            Sense(event="cue_off", set={"cued": 0}),
            Sense(event="state", set={"present": 1}),
            Sense(event="state_off", set={"present": 0}),
            Sense(event="outcome", set={"pace": 0}, specific=False),
            Sense(event="end", set={"pace": 0, "cued": 0, "present": 0}),
        ),
    ),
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
        tau_fast=30,
        noise=0.15,
        senses=(Sense(event="outcome", add={"sensed": 1}),),
    ),
    population(
        "patch",
        SPINY,
        role="the value V: the appetitive channel's rate minus the aversive one's",
        channels="valence",
        cells=80,
        bias=(0.45, RESTING),
        noise=0.2,
        influx=2,
    ),
    population(
        "pallidum",
        INTEGRATOR,
        role="dV/dt: it adapts to the patch's inhibition",
        channels="valence",
        cells=40,
        rate=45,
        spread=0.2,
        adaptation=30,
        noise=0.15,
        tau_wobble=20,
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
    ),
    population(
        "snc",
        DOPAMINERGIC,
        role="dopamine cells: the TD error",
        cells=100,
        rate=(5.5, DOPAMINE_RATE),
        spread=0.35,
        bias=(4.5, BALANCE),
        noise=0.45,
        tau_fast=20,
        tau_slow=80,
        # A stimulus that is tagged during the pause from its own onset would lose value without end.
        senses=(
            Sense(event="cue", set={"engaged": 1}),
            Sense(event="state", set={"engaged": 1}),
            Sense(event="state_off", set={"jolt": 1}),
            Sense(event="end", set={"engaged": 0, "since": 0}),
        ),
    ),
    projection(
        "cortex:patch",
        7.5,
        role="learns V",
        indegree=150,
        rule=CORTICOSTRIATAL,
        learning_rate=0.46,
        eligibility=700,
        lag=300,
        forgetting=0.0001,
        highest=50,
        calcium_threshold=-0.5,
    ),
    projection("patch:pallidum", -2.4, pattern="same", indegree=20),
    # A reward of 1, or a rise of 1 in V, is worth 3 spikes of each SNc cell: 70% direct, 30% by the habenula.
    projection("pallidum:snc", -1.05, pattern="opponent", role="dV/dt"),
    projection("pallidum:habenula", 2, pattern="opponent", role="-dV/dt"),
    projection("amygdala:snc", 0.42, pattern="opponent", indegree=15, role="r"),
    projection("amygdala:habenula", -0.8, pattern="opponent", indegree=15, role="-r"),
    projection(
        "habenula:snc", -0.225, indegree=20, role="stands for the path through the rostromedial tegmentum"
    ),
    projection(
        "patch:snc",
        -0.028,
        onto="slow",
        pattern="opponent",
        indegree=20,
        role="-V/tau; serotonin weakens it, which lengthens the horizon: interaction (a)",
    ),
    modulator("dopamine", "snc", role="gates plasticity", receptors=("d1", "d2"), clearance=80),
)

_SHARED = ("cortex", "amygdala")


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
