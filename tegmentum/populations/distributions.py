"""Distributions for a parameter whose value differs from cell to cell."""

from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from tegmentum.schema import Description


class _Distribution(Description):
    @field_validator("*", mode="before")
    @classmethod
    def _without_unit(cls, number: Any) -> Any:
        if hasattr(number, "dim"):  # a Brian2 quantity, which would pass as its value in SI units
            raise ValueError("give a plain number, in the unit of the parameter")
        return number


class Uniform(_Distribution):
    """Each cell draws its value evenly between `low` and `high`, in the parameter's unit.

    Example:
        ``tg.population("rmtg", tg.models.LEAKY, tau=tg.Uniform(low=10, high=30))``
    """

    low: float
    high: float

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low > self.high:
            raise ValueError("low must not be above high")
        return self

    def draw(self, rng: np.random.Generator, cells: int) -> np.ndarray:
        return rng.uniform(self.low, self.high, cells)

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"


class Normal(_Distribution):
    """Each cell draws its value from a normal distribution, in the parameter's unit.

    A draw outside the parameter's allowed range is moved to the nearest end of it.

    Example:
        ``tg.doya2002().set({"gpe.bias": tg.Normal(mean=1.95, sd=0.1)})``
    """

    mean: float
    sd: float = Field(ge=0)

    def draw(self, rng: np.random.Generator, cells: int) -> np.ndarray:
        return rng.normal(self.mean, self.sd, cells)

    def __str__(self) -> str:
        return f"{self.mean:g} (SD {self.sd:g})"


Distribution = Uniform | Normal
