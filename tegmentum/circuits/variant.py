"""A variant lists how it differs from another circuit. Circuit files and presets are both variants."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Component
from tegmentum.circuits.modulator import modulator
from tegmentum.circuits.plasticity import Rule, ThreeFactor
from tegmentum.circuits.projection import Pattern, projection
from tegmentum.circuits.roles import Roles
from tegmentum.circuits.rules import CORTICOSTRIATAL, MATRIX
from tegmentum.errors import InputError, unknown
from tegmentum.files import parse
from tegmentum.interventions import Numbers, Shares
from tegmentum.populations.models import MODELS
from tegmentum.populations.parameter import Identifier
from tegmentum.populations.population import CellModel, Channels, Sense, population
from tegmentum.schema import Description

Table = dict[str, Any]
Found = TypeVar("Found")


class _Population(Description):
    model: str
    channels: Channels = "single"
    senses: tuple[Sense, ...] = ()
    modulators: dict[Identifier, Identifier] = {}
    role: str = ""


class _Projection(Description):
    weight: float
    onto: Identifier = "fast"
    pattern: Pattern = "all"
    rule: str | None = None
    via: Identifier | None = None
    modulators: dict[Identifier, Identifier] = {}
    role: str = ""


class _Modulator(Description):
    source: Identifier
    receptors: tuple[Identifier, ...] = ()
    adapts_when_silent: Identifier | None = None
    role: str = ""


class Variant(Description):
    """Parts are removed, then added or put in the place of their namesakes; `set` and `lesion` come last."""

    name: str
    description: str = ""
    base: str = "doya2002"
    remove: tuple[str, ...] = ()
    model: dict[Identifier, Table] = {}
    rule: dict[Identifier, Table] = {}
    population: dict[Identifier, Table] = {}
    projection: dict[str, Table] = {}
    modulator: dict[Identifier, Table] = {}
    motor: Identifier | None = None
    roles: dict[str, str] = {}
    """Role to population; an empty name clears the role."""
    set: Numbers = {}
    lesion: Shares = {}

    def of(self, base: Brain) -> Brain:
        """A naive brain that differs from `base` as this says."""
        # Roles and motor are checked last, because a part may take the place of the one that had them.
        kept = base.circuit.remove(*self.remove)
        roles = kept.roles.merged({role.casefold(): name or None for role, name in self.roles.items()})
        circuit = kept.model_copy(update={"name": self.name, "motor": None, "roles": Roles()})
        circuit = circuit.put(*self._parts()).set(self.set, f"set by {self.name}")
        circuit = circuit.model_copy(update={"motor": self.motor or kept.motor}).with_roles(**roles)
        return base.rewired(circuit).lesioned(self.lesion)

    def _parts(self) -> list[Component]:
        models = MODELS | {
            name: parse(CellModel, {**table, "name": name}, f"model.{name}")
            for name, table in self.model.items()
        }
        rules: dict[str, Rule | ThreeFactor] = {"corticostriatal": CORTICOSTRIATAL, "matrix": MATRIX}
        for name, table in self.rule.items():
            three_factor, where = "factor" in map(str.casefold, table), f"rule.{name}"
            rules[name] = parse(ThreeFactor, table, where) if three_factor else parse(Rule, table, where)
        makers: dict[str, tuple[type[Description], Callable[..., Component]]] = {
            "population": (_Population, population),
            "projection": (_Projection, projection),
            "modulator": (_Modulator, modulator),
        }
        parts = []
        for kind, (form, make) in makers.items():
            for name, table in getattr(self, kind).items():
                own = {key: value for key, value in table.items() if key.casefold() in form.model_fields}
                keys = dict(parse(form, own, f"{kind}.{name}"))
                for key, known in (("model", models), ("rule", rules)):
                    if keys.get(key) is not None:
                        keys[key] = _named(key, keys[key], known)
                if "name" in table:
                    raise InputError(f"{kind}.{name}: the heading gives the name, so leave out the key")
                parts.append(make(name, **keys, **{key: table[key] for key in table if key not in own}))
        return parts


def _named(kind: str, name: str, known: Mapping[str, Found]) -> Found:
    """Python spells the built-in ones in capitals, so a file may too."""
    for spelling in (name, name.casefold()):
        if spelling in known:
            return known[spelling]
    raise unknown(kind, name, known)
