"""A second copy of some parts of a circuit, under other names."""

from collections.abc import Iterable, Mapping
from typing import Any

from tegmentum.circuits.circuit import Component
from tegmentum.circuits.modulator import Modulator
from tegmentum.circuits.projection import Projection
from tegmentum.errors import unknown
from tegmentum.populations.code import Code, modulator_variables, with_modulators


def renamed(parts: Iterable[Component], names: Mapping[str, str]) -> tuple[Component, ...]:
    """Copies of the populations and modulators in `names`, and of every projection that touches one.

    The copies sense the renamed modulators, and share the other parts with the originals.
    """
    parts = tuple(parts)
    known = [part.name for part in parts if not isinstance(part, Projection)]
    for name in names.keys() - known:
        raise unknown("population or modulator", name, known)
    modulators = [part.name for part in parts if isinstance(part, Modulator) and part.name in names]

    def sensing_copies(code: Code, where: str) -> Code:
        return with_modulators(code, {m: names[m] for m in modulators if modulator_variables(code, m)}, where)

    copies: list[Component] = []
    for part in parts:
        fields: dict[str, Any] = {
            key: names.get(value, value)
            for key, value in part
            if key in ("name", "source", "target", "via", "adapts_when_silent")
        }
        if isinstance(part, Projection):
            if part.source in names or part.target in names:
                rule = part.rule and sensing_copies(part.rule, part.name)
                copies.append(Projection(**dict(part) | fields | {"rule": rule}))
        elif part.name in names:
            if not isinstance(part, Modulator):
                fields["model"] = sensing_copies(part.model, part.name)
            copies.append(type(part)(**dict(part) | fields))
    return tuple(copies)
