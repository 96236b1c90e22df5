"""Projections: the synapses from one population to another."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from tegmentum.circuits.plasticity import THREE_FACTOR_PARAMETERS, Rule, ThreeFactor
from tegmentum.errors import InputError
from tegmentum.files import parse
from tegmentum.populations.parameter import Identifier, Parameter, Part, Value, structural
from tegmentum.schema import Prose

Pattern = Literal["all", "mean", "same", "opponent", "appetitive", "contrast", "rivalry"]

# The factor on the weight from one source channel to one target channel, given whether they share a name,
# the product of their polarities, and the number of source channels.
PATTERNS: dict[Pattern, Callable[[bool, int, int], float]] = {
    "all": lambda same, polarity, n: 1,
    "mean": lambda same, polarity, n: 1 / n,
    "same": lambda same, polarity, n: same,
    "opponent": lambda same, polarity, n: polarity,
    "appetitive": lambda same, polarity, n: polarity > 0,
    "contrast": lambda same, polarity, n: same - 1 / n,
    "rivalry": lambda same, polarity, n: 1 if same else -1.5,
}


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
        return f"<Projection {self.name}: weight {self['weight']:g}{', plastic' if self.rule else ''}>"


def projection(
    name: str,
    weight: Value,
    *,
    onto: str = "fast",
    pattern: Pattern = "all",
    rule: ThreeFactor | Rule | None = None,
    via: str | None = None,
    role: str = "",
    **values: Value,
) -> Projection:
    """The projection ``source:target``.

    `weight` is what a target cell gets when every cell of a source channel spikes once, whatever the
    sizes and the in-degree. A negative weight inhibits.
    """
    source, colon, target = name.partition(":")
    if not colon:
        raise InputError(f"a projection is named source:target, not {name!r}")
    if via and rule:
        raise InputError(f"{name} acts through {via}, so it has no synapses for a rule to change")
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
    return bare._with({"weight": weight, **values}, f"{name}.")
