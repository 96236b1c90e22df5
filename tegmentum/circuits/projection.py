"""Projections: the synapses from one population to another."""

from collections.abc import Callable, Mapping
from typing import Annotated, Literal

from pydantic import Field

from tegmentum.circuits.plasticity import THREE_FACTOR_PARAMETERS, Rule, ThreeFactor
from tegmentum.errors import InputError
from tegmentum.files import parse
from tegmentum.populations.code import with_modulators
from tegmentum.populations.parameter import Identifier, Parameter, Part, Value, structural
from tegmentum.schema import Prose

Pattern = Literal[
    "all", "mean", "same", "opponent", "appetitive", "aversive", "contrast", "rivalry", "random", "scattered"
]

# The factor on the weight from one source channel to one target channel, given whether they share a name,
# the product of their polarities, and the number of source channels.
# The pattern "scattered" is not here, because it ignores channels.
PATTERNS: dict[Pattern, Callable[[bool, int, int], float]] = {
    "all": lambda same, polarity, n: 1,
    "mean": lambda same, polarity, n: 1 / n,
    "same": lambda same, polarity, n: same,
    "opponent": lambda same, polarity, n: polarity,
    "appetitive": lambda same, polarity, n: polarity > 0,
    "aversive": lambda same, polarity, n: polarity < 0,
    "contrast": lambda same, polarity, n: same - 1 / n,
    "rivalry": lambda same, polarity, n: 1 if same else -1.5,
    "random": lambda same, polarity, n: 1,  # each synapse then draws a factor of its own, from -1 to 1
}

TIMING = ("delay", "lag", "eligibility")
"""They are structural, so no phase or window can change them. But each run can have its own without
compiling again, and a trained brain keeps its weights."""


class Projection(Part):
    """Synapses onto the receptor `onto`, between the channels that `pattern` pairs."""

    source: Identifier
    target: Identifier
    onto: Identifier = "fast"
    pattern: Pattern = "all"
    rule: Annotated[ThreeFactor | Rule, Field(discriminator="kind")] | None = None
    via: Identifier | None = None
    """A modulator whose level reaches every target cell in place of synapses: volume transmission."""
    role: Prose = ""

    @property
    def name(self) -> str:
        return f"{self.source}:{self.target}"

    def __repr__(self) -> str:
        plastic = ", plastic" if self.rule else ""
        return f"<Projection {self.name}: weight {self.parameters['weight'].shown}{plastic}>"


def projection(
    name: str,
    weight: Value,
    *,
    onto: str = "fast",
    pattern: Pattern = "all",
    rule: ThreeFactor | Rule | None = None,
    via: str | None = None,
    modulators: Mapping[str, str] | None = None,
    role: str = "",
    **values: Value,
) -> Projection:
    """Describe a projection, to add to a circuit.

    Args:
        name: ``source:target``.
        weight: The thresholds that a target cell gets when every cell of a source channel spikes once,
            whatever the sizes and the in-degree. A negative weight inhibits.
        onto: The target's variable that receives it.
        pattern: Which channels it joins; the page on rewiring lists the patterns.
        rule: Its plasticity, if any.
        via: A modulator whose level reaches the target in place of synapses.
        modulators: Modulators that gate it in place of its rule's, as ``{"dopamine": "vta_dopamine"}``.
        role: A few words on what it does, for ``describe``.
        **values: ``indegree``, ``delay``, and any parameter of the rule.

    Example:
        ``tg.projection("rmtg:snc", -0.2, delay=2)``
    """
    source, colon, target = name.partition(":")
    if not colon:
        raise InputError(f"a projection is named source:target, not {name!r}")
    if via and rule:
        raise InputError(f"{name} acts through {via}, so it has no synapses for a rule to change")
    if modulators:
        if rule is None:
            raise InputError(f"{name} has no rule for a modulator to gate")
        rule = with_modulators(rule, modulators, name)
    parameters = {
        "weight": Parameter(
            value=0, meaning="thresholds per spike of a whole source channel", structural=rule is not None
        ),
        "indegree": structural(10, "count", "inputs to a cell from each source channel", 1, 100_000),
        "delay": structural(0, "ms", "conduction delay beyond one time step", 0, 5000),
        **(THREE_FACTOR_PARAMETERS if isinstance(rule, ThreeFactor) else {}),
        **(rule.parameters if rule else {}),
    }
    if via:
        parameters = {
            "weight": Parameter(value=0, unit="Hz", meaning=f"thresholds per second at resting {via}")
        }
    fields = {"source": source, "target": target, "onto": onto, "pattern": pattern, "role": role}
    bare = parse(Projection, fields | {"rule": rule, "via": via, "parameters": parameters}, name)
    return bare.with_values({"weight": weight, **values}, f"{name}.")
