"""The options that `run`, `sweep`, `study` and `atlas` share."""

from collections.abc import Mapping, Sequence
from typing import Any, SupportsFloat

from pydantic import Field

from tegmentum.circuits.circuit import Circuit
from tegmentum.errors import InputError
from tegmentum.files import parse, plain
from tegmentum.interventions import Treatment, Window
from tegmentum.populations.distributions import Distribution

Targets = str | Sequence[str] | Mapping[str, float]
"""``"snc=0.6"``, ``["stn", "gpe"]`` or ``{"snc": 0.6}``. A name alone means all of it."""
Values = Mapping[str, SupportsFloat]
Windows = Window | Mapping[str, Any] | Sequence[Window | Mapping[str, Any]]
Names = str | Sequence[str]


class Options(Treatment):
    """`tegmentum.run` documents them."""

    seed: int = Field(default=0, ge=0, lt=2**63)
    window: tuple[Window, ...] = ()
    record: tuple[str, ...] = ()


def options_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The options that a function was given, from its ``locals()``."""
    return {name: arguments[name] for name in Options.model_fields if arguments[name] is not None}


def parse_options(options: Mapping[str, Any], circuit: Circuit) -> Options:
    """Check the form of each option. Whether the names in it exist is for `plan` to check."""
    if isinstance(values := options.get("set"), Mapping):
        options = {**options, "set": {name: without_unit(name, v, circuit) for name, v in values.items()}}
    return parse(Options, plain(options), "")


def without_unit(name: str, value: Any, circuit: Circuit) -> Any:
    """A Brian quantity as a number in the unit that `name` takes. A plain number stays as it is."""
    if isinstance(value, Distribution):
        raise InputError(f"{name} takes one number here; give a distribution to Circuit.set")
    if not hasattr(value, "dim"):
        return value
    kind = name.partition(".")[0]
    if kind not in ("task", "drive"):
        return circuit.set({name: value}).all_parameters[name].value
    from brian2 import Hz, have_same_dimensions, second  # slow, but whoever has a quantity has imported it

    unit = second if kind == "task" else Hz
    if not have_same_dimensions(value, unit):
        raise InputError(f"{name} takes a plain number or a quantity in {unit}, not {value}")
    return value / unit
