"""Which of the engine's savings leave the meaning of a population's equations as it is in Brian2."""

from typing import NamedTuple

from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.plasticity import Rule
from tegmentum.engine.transmission import cell_variables_written
from tegmentum.populations.code import assignments, declarations, flagged, identifiers, names_in
from tegmentum.populations.models import MODELS
from tegmentum.populations.population import Population
from tegmentum.populations.units import in_si

TIME = {"t", "t_in_timesteps"}
SPIKE_HISTORY = {"lastspike", "not_refractory"}
INDICES = {"i", "j", "N"}
_MOST_STEPS = 1.01e5  # in a time constant; beyond them, single precision rounds a step by 1% or more
_SLOWEST_RATE = 0.1  # Hz; the least drive that a built-in cell must add up


class Handling(NamedTuple):
    """How the tuned engine treats a population."""

    single: bool
    """Its variables are in single precision, which is faster."""
    as_written: bool
    """It has Brian2's own integrator and refractoriness, and is updated at every step."""
    alone: bool
    """It cannot share a group with other populations of its model."""
    timed: bool
    """Its own code reads the time."""


def handling(circuit: Circuit, population: Population) -> Handling:
    """What a population's model needs, and what the projections to and from it need of it."""
    model = population.model
    own = names_in(model)
    used, written, received = set(own), set(), set()
    for projection in circuit.projections.values():
        for end, name in (("_pre", projection.source), ("_post", projection.target)):
            if name != population.name:
                continue
            if end == "_post":
                received.add(projection.onto)
            if projection.rule:
                names = names_in(projection.rule)
                used |= {name.removesuffix(end) for name in names if name.endswith(end)}
                used |= names & ({"i"} if end == "_pre" else {"j", *SPIKE_HISTORY})
            if isinstance(projection.rule, Rule):
                changed = cell_variables_written(projection.rule, circuit.populations[projection.target])
                written |= {name.removesuffix(end) for name in changed if name.endswith(end)}

    # Brian2 ignores input to a held variable from the very step of a spike, but a countdown starts later.
    held = flagged(model.equations, "unless refractory")
    exposed = held & (written | (received - _overwritten(model.reset)))
    as_written = bool(
        model.method not in (None, "euler")
        or model.refractory
        or "tau_refractory" in declarations(model.equations)
        or used & SPIKE_HISTORY
        or exposed
    )
    timed = bool(own & TIME)
    alone = bool(timed or written or used & INDICES or flagged(model.equations, "shared"))
    return Handling(not (as_written or timed) and _single(circuit, population), as_written, alone, timed)


def _overwritten(reset: str) -> set[str]:
    """The variables whose value before a reset makes no difference after it."""
    statements = assignments(reset)
    read = identifiers(*(statement.value for statement in statements))
    return {statement.variable for statement in statements if not statement.operator} - read


def _single(circuit: Circuit, population: Population) -> bool:
    """Unless a model says so, only the built-in ones are known to have no variable that would stall."""
    model = population.model
    if model.precision:
        return model.precision == "single"
    if model.name not in MODELS or model.variables != MODELS[model.name].variables:
        return False
    times = (p.si for p in population.parameters.values() if in_si(p.unit).name == "second" and not p.varies)
    return max([1 / _SLOWEST_RATE, *times]) <= _MOST_STEPS * circuit.si("dt")
