"""A circuit: a plain, immutable description of populations, projections and modulators."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Self

from tegmentum.circuits.modulator import Modulator
from tegmentum.circuits.projection import Projection
from tegmentum.circuits.roles import Roles
from tegmentum.errors import InputError, unknown
from tegmentum.files import parse
from tegmentum.populations.parameter import Identifier, Parameter, Part, Value, structural
from tegmentum.populations.population import Population
from tegmentum.schema import Prose

Component = Population | Projection | Modulator
_FIELDS = {Population: "populations", Projection: "projections", Modulator: "modulators"}


class Circuit(Part):
    """Populations, projections and modulators. It cannot be changed: every method returns a changed copy.

    Example:
        ``tg.doya2002().remove("habenula").set({"snc.rate": 6})``
    """

    name: Prose = "circuit"
    populations: dict[str, Population] = {}
    projections: dict[str, Projection] = {}
    modulators: dict[str, Modulator] = {}
    motor: Identifier | None = None
    """The population whose spikes the world reads as actions."""
    roles: Roles = Roles()
    """The populations that analyses and figures read the error, the value and the preferences from."""
    parameters: dict[Identifier, Parameter] = {
        "dt": structural(1, "ms", "time step", 0.01, 1),
        "scale": structural(1, "1", "factor on every population's size, at the same in-degree", 0.1, 100),
    }

    @property
    def parts(self) -> dict[str, Component]:
        return {**self.populations, **self.projections, **self.modulators}

    @property
    def all_parameters(self) -> dict[str, Parameter]:
        """Every parameter, by the name that `set` takes."""
        own = {f"{name}.{key}": p for name, part in self.parts.items() for key, p in part.parameters.items()}
        return {**self.parameters, **own}

    def __getitem__(self, parameter: str) -> Any:
        """A parameter's value, as in ``circuit["snc.rate"]``, in the unit that `set` takes."""
        known = self.parameters if parameter in self.parameters else self.all_parameters
        if parameter not in known:
            raise unknown("parameter", parameter, known)
        return known[parameter].value

    def set(self, values: Mapping[str, Value], source: str = "set by the user") -> Self:
        """Change parameters, as in ``set({"snc.rate": 6})``.

        Args:
            values: By name, a number in the unit that `describe` shows, or a Brian2 quantity. A cell
                model's parameter also takes a `Uniform` or a `Normal`, from which each cell draws its own.
            source: Where the values come from, for `describe`.
        """
        known = self.all_parameters
        by_part: dict[str, dict[str, Value]] = defaultdict(dict)
        for name, value in values.items():
            if name not in known:
                raise unknown("parameter", name, known)
            part, _, key = name.rpartition(".")
            by_part[part][key] = value
        circuit = self.with_values(by_part.pop("", {}), source=source)
        return circuit.replace(
            *(self.parts[n].with_values(own, f"{n}.", source) for n, own in by_part.items())
        )

    def with_roles(self, **roles: str | None) -> Self:
        """Name the population for some `Roles`. None clears a role.

        Moving `error` clears `negative_error` unless that is given too, so that no error mixes two critics.

        Example:
            ``circuit.with_roles(error="vta", negative_error="ventral_snl", value="accumbens")``
        """
        changed = parse(Roles, self.roles.merged(roles), "roles")
        return self.model_copy(update={"roles": changed}).checked()

    def unclamped(self) -> Self:
        """The circuit with every modulator's level free."""
        modulators = []
        for held in self.modulators.values():
            off = held.parameters["clamp"].model_copy(update={"value": None})
            modulators.append(held.model_copy(update={"parameters": held.parameters | {"clamp": off}}))
        return self.put(*modulators)

    def add(self, *parts: Component) -> Self:
        """Add populations, projections and modulators whose names are new."""
        names = [*self.parts]
        for part in parts:
            if part.name in names:
                raise InputError(f"the circuit already has {part.name!r}; replace it instead")
            names.append(part.name)
        return self.put(*parts)

    def replace(self, *parts: Component) -> Self:
        """Put each part in the place of the one with its name."""
        for part in parts:
            if type(self.parts.get(part.name)) is not type(part):
                raise unknown(type(part).__name__.lower(), part.name, getattr(self, _FIELDS[type(part)]))
        return self.put(*parts)

    def remove(self, *names: str) -> Self:
        """Take parts out. A population takes its projections and role along; its modulator stays at rest."""
        for name in names:
            if name not in self.populations and name not in self.projections:
                raise unknown("population or projection", name, [*self.populations, *self.projections])
        gone = frozenset(names)
        kept = {
            "populations": {n: p for n, p in self.populations.items() if n not in gone},
            "projections": {n: p for n, p in self.projections.items() if not gone & {n, p.source, p.target}},
            "motor": None if self.motor in gone else self.motor,
            "roles": Roles(**{role: name for role, name in self.roles if name not in gone}),
        }
        return self.model_copy(update=kept)

    def put(self, *parts: Component) -> Self:
        """Add each part, or put it in the place of the one with its name."""
        fields = {field: dict(getattr(self, field)) for field in _FIELDS.values()}
        for part in parts:
            fields[_FIELDS[type(part)]][part.name] = part
        nuclei = {*fields["populations"], *(m.source for m in self.modulators.values())}  # even if removed
        for modulator in fields["modulators"].values():
            if modulator.source not in nuclei:
                raise unknown(f"nucleus of {modulator.name}", modulator.source, fields["populations"])
        watched = {*fields["populations"], None, *(m.adapts_when_silent for m in self.modulators.values())}
        for modulator in fields["modulators"].values():
            if modulator.adapts_when_silent not in watched:
                raise unknown("population", str(modulator.adapts_when_silent), fields["populations"])
        return self.model_copy(update=fields).checked()

    def checked(self) -> Self:
        """The circuit itself, if its parts fit together."""
        for name in self.populations.keys() & self.modulators.keys():
            raise InputError(f"{name!r} names both a population and a modulator; rename one")
        if self.motor and self.motor not in self.populations:
            raise unknown("motor population", self.motor, self.populations)
        if self.motor and self.populations[self.motor].channels != "action":
            raise InputError(f'the motor population {self.motor} needs channels="action"')
        self.roles.check(self.populations)
        for name, projection in self.projections.items():
            for end in (projection.source, projection.target):
                if end not in self.populations:
                    raise unknown(f"population in {name}:", end, self.populations)
            source, target = self.populations[projection.source], self.populations[projection.target]
            if projection.onto not in target.model.variables:
                raise unknown(f"receptor of {target.name}", projection.onto, target.model.variables)
            if projection.via and projection.via not in self.modulators:
                raise unknown("modulator", projection.via, self.modulators)
            if projection.pattern in ("same", "contrast", "rivalry") and source.channels != target.channels:
                raise InputError(
                    f"{name} cannot pair {source.channels} channels with {target.channels} channels by name; "
                    'use the pattern "all" or "mean"'
                )
            if projection.pattern == "scattered" and projection.rule:
                raise InputError(f"{name} is scattered, so new channels rewire it, and it cannot be plastic")
        of_cells = {f"{name}.{key}" for name, p in self.populations.items() for key in p.model.parameters}
        for name, parameter in self.all_parameters.items():
            if parameter.varies and name not in of_cells:
                raise InputError(
                    f"{name} takes one number; only a cell model's parameters can differ by cell"
                )
        for population in self.populations.values():
            sensed = (v for sense in population.senses for v in (*sense.set, *sense.add))
            for variable in (*sensed, *population.model.clocks):
                if variable not in population.model.variables:
                    raise unknown(f"variable of {population.name}", variable, population.model.variables)
        return self

    def __repr__(self) -> str:
        return (
            f"<Circuit {self.name}: {len(self.populations)} populations, "
            f"{len(self.projections)} projections, {len(self.modulators)} modulators>"
        )
