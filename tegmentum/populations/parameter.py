"""Numbers with a unit and a source, and the named parts of a circuit that hold them."""

import math
import sys
from collections.abc import Mapping
from numbers import Real
from typing import Annotated, Any, Self, SupportsFloat

import numpy as np
from pydantic import StringConstraints, model_validator

from tegmentum.errors import InputError, unknown
from tegmentum.files import parse
from tegmentum.populations.distributions import Distribution, Normal, Uniform
from tegmentum.populations.units import Unit, in_si
from tegmentum.schema import Prose, ReadOnly

Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]

Amount = SupportsFloat | Distribution | None
Value = Amount | tuple[Amount, str]
"""A number in the parameter's unit, a Brian2 quantity or a distribution; or one of them and its source."""


def _number(name: str, value: Any, unit: Unit) -> float:
    """A Python or NumPy number as it is, or a Brian2 quantity converted to `unit`."""
    brian2 = sys.modules.get("brian2")  # slow to import, and whoever has a quantity has imported it
    if brian2 and isinstance(value, brian2.Quantity) and value.size == 1:
        factor, si_name = in_si(unit)
        if not brian2.have_same_dimensions(value, brian2.Equations(f"x : {si_name}")["x"].dim):
            wanted = "a plain number" if si_name == "1" else f"in {unit}"
            raise InputError(f"{name} must be {wanted}, not {value}")
        value = float(f"{float(value) / factor:.15g}")  # so that 300*ms is 300, without a rounding error
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    return float(value)


class Parameter(ReadOnly):
    """A value with its unit, its meaning and its allowed range.

    Example:
        ``Parameter(value=20, unit="ms", meaning="membrane time constant", least=2)``
    """

    value: float | Distribution | None
    """In `unit`. A distribution gives each cell its own value. None means off, as for a clamp."""
    unit: Unit = "1"
    """``1``, ``count``, or a unit such as ``ms``, ``nA``, ``uM`` or ``mS/cm2``."""
    meaning: Prose = ""
    source: Prose = "tuned"
    least: float = -1e6
    most: float = 1e6
    structural: bool = False
    """It shapes the network, so it cannot change during a run."""

    @model_validator(mode="before")
    @classmethod
    def _in_own_unit(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or not isinstance(unit := fields.get("unit", "1"), str):
            return fields
        quantities = [key for key in ("value", "least", "most") if isinstance(fields.get(key), np.ndarray)]
        return fields | {key: _number(key, fields[key], unit) for key in quantities}

    @property
    def varies(self) -> bool:
        """Whether each cell has its own value."""
        return isinstance(self.value, Distribution)

    @property
    def si(self) -> float:
        """The value as equations see it: in SI units, and -1 for off."""
        assert not isinstance(self.value, Distribution)
        return -1.0 if self.value is None else self.value * in_si(self.unit).factor

    def drawn(self, rng: np.random.Generator, cells: int) -> np.ndarray:
        """A value for each of some cells, in SI units and within the allowed range."""
        assert isinstance(self.value, Distribution)
        return self.value.draw(rng, cells).clip(self.least, self.most) * in_si(self.unit).factor

    @property
    def shown(self) -> str:
        if self.value is None:
            return "off"
        amount = str(self.value) if self.varies else f"{self.value:g}"
        return amount if self.unit in ("1", "count") else f"{amount} {self.unit}"

    def changed(self, name: str, value: Any, source: str = "tuned") -> "Parameter":
        """This parameter with another `Value`. Errors call it `name`."""
        if isinstance(value, tuple) and len(value) == 2 and isinstance(value[1], str):
            value, source = value
        elif value is self.value:
            return self
        if isinstance(value, tuple | list):
            raise InputError(
                f"{name} takes one number, not {value!r}; "
                "only a cell model's parameters can differ by cell, as in Uniform(low=1, high=5)"
            )
        if isinstance(value, Mapping):  # from a file
            value = parse(Normal if "mean" in map(str.casefold, value) else Uniform, value, name)
        if isinstance(value, Distribution):
            numbers = [value.mean] if isinstance(value, Normal) else [value.low, value.high]
        else:
            value = _number(name, value, self.unit)
            numbers = [value]
        for number in numbers:
            if not self.least <= number <= self.most:
                most = self.model_copy(update={"value": self.most}).shown
                raise InputError(f"{name} must be from {self.least:g} to {most}, not {number:g}")
            if self.unit == "count" and number != int(number):
                raise InputError(f"{name} must be a whole number, not {number:g}")
        return self.model_copy(update={"value": value, "source": source})


def time_constant(ms: float, meaning: str, structural: bool = False) -> Parameter:
    # Forward Euler needs time constants above the time step.
    return Parameter(value=ms, unit="ms", meaning=meaning, least=2, structural=structural)


def positive(value: float, unit: Unit, meaning: str, most: float = 1000) -> Parameter:
    return Parameter(value=value, unit=unit, meaning=meaning, least=0, most=most)


def structural(value: float, unit: Unit, meaning: str, least: float, most: float) -> Parameter:
    return Parameter(value=value, unit=unit, meaning=meaning, least=least, most=most, structural=True)


class Part(ReadOnly):
    """Something that has parameters."""

    parameters: dict[Identifier, Parameter] = {}

    def __getitem__(self, parameter: str) -> Any:
        """A parameter's value in its own unit, as `Circuit.set` takes it."""
        if parameter not in self.parameters:
            raise unknown("parameter", parameter, self.parameters)
        return self.parameters[parameter].value

    def si(self, parameter: str) -> float:
        """A parameter's value as equations see it."""
        return self.parameters[parameter].si

    def with_values(self, values: Mapping[str, Value], prefix: str = "", source: str = "tuned") -> Self:
        """A copy with other values. Errors put `prefix` before a parameter's name."""
        parameters = dict(self.parameters)
        for name, value in values.items():
            if name not in parameters:
                raise unknown("parameter", prefix + name, (prefix + known for known in parameters))
            parameters[name] = parameters[name].changed(prefix + name, value, source)
        return self.model_copy(update={"parameters": parameters})
