"""Numbers with a unit and a source, and the named parts of a circuit that hold them."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import StringConstraints

from tegmentum.errors import InputError, unknown
from tegmentum.schema import Description, Prose

Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,39}$")]
Unit = Literal["1", "count", "ms", "s", "Hz", "mV", "pA", "nS", "pF"]

UNITS: dict[Unit, tuple[float, str]] = {  # the factor to SI, and Brian's name for the SI unit
    "1": (1, "1"),
    "count": (1, "1"),
    "ms": (1e-3, "second"),
    "s": (1, "second"),
    "Hz": (1, "hertz"),
    "mV": (1e-3, "volt"),
    "pA": (1e-12, "amp"),
    "nS": (1e-9, "siemens"),
    "pF": (1e-12, "farad"),
}


class Parameter(Description):
    """A value in `unit`. None means off, as for a clamp."""

    value: float | None
    unit: Unit = "1"
    meaning: Prose = ""
    source: Prose = "tuned"
    least: float = -1e6
    most: float = 1e6
    structural: bool = False
    """It shapes the network, so it cannot change once a brain exists."""

    @property
    def si(self) -> float:
        return -1.0 if self.value is None else self.value * UNITS[self.unit][0]

    @property
    def shown(self) -> str:
        unit = "" if self.unit in ("1", "count") else f" {self.unit}"
        return "off" if self.value is None else f"{self.value:g}{unit}"

    def changed(self, name: str, value: "Value", source: str = "tuned") -> "Parameter":
        """This parameter with another value, or with a (value, source) pair."""
        if isinstance(value, tuple):
            value, source = value
        if value is None and self.value is None:
            return self
        if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
            raise InputError(f"{name} must be a finite number, not {value!r}")
        if not self.least <= value <= self.most:
            most = self.model_copy(update={"value": self.most}).shown
            raise InputError(f"{name} must be from {self.least:g} to {most}, not {value:g}")
        if self.unit == "count" and value != int(value):
            raise InputError(f"{name} must be a whole number, not {value:g}")
        return self.model_copy(update={"value": float(value), "source": source})


Value = float | tuple[float, str] | None


def time_constant(ms: float, meaning: str, structural: bool = False) -> Parameter:
    # Forward Euler needs time constants above the time step.
    return Parameter(value=ms, unit="ms", meaning=meaning, least=2, structural=structural)


def positive(value: float, unit: Unit, meaning: str, most: float = 1000) -> Parameter:
    return Parameter(value=value, unit=unit, meaning=meaning, least=0, most=most)


def structural(value: float, unit: Unit, meaning: str, least: float, most: float) -> Parameter:
    return Parameter(value=value, unit=unit, meaning=meaning, least=least, most=most, structural=True)


class Part(Description):
    """Something that has parameters."""

    parameters: dict[Identifier, Parameter] = {}

    def __getitem__(self, parameter: str) -> float:
        """A parameter's value in SI units."""
        return self.parameters[parameter].si

    def _with(self, values: Mapping[str, Any], prefix: str = "", source: str = "tuned") -> Self:
        parameters = dict(self.parameters)
        for name, value in values.items():
            if name not in parameters:
                raise unknown("parameter", prefix + name, (prefix + known for known in parameters))
            parameters[name] = parameters[name].changed(prefix + name, value, source)
        return self.model_copy(update={"parameters": parameters})
