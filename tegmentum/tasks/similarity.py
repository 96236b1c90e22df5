"""Cues that resemble each other, because they excite some of the same stimuli."""

from math import cos, floor, hypot, pi
from typing import Annotated, Self

from pydantic import Field, model_validator

from tegmentum.errors import InputError
from tegmentum.schema import Description
from tegmentum.tasks.limits import MAX_AMOUNT, Amount, Name

Positive = Annotated[float, Field(ge=0.001, le=MAX_AMOUNT)]

TUNING_RADIUS = 2
"""A tuned stimulus answers to places within this many spacings of its own."""


class Appearance(Description):
    """What a cue is made of: features, a place on a continuum, or both."""

    features: Name | tuple[Name, ...] | dict[Name, Positive] = ()
    """Names, or names with their relative strengths."""
    continuum: Name | None = None
    place: Amount | None = None
    spacing: Positive = 1
    """The distance between the continuum's tuned stimuli, in the units of `place`."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.continuum is None) != (self.place is None) or not (self.features or self.continuum):
            raise InputError("give features, or a continuum and a place on it")
        return self

    def stimuli(self) -> dict[str, float]:
        """Each stimulus with its strength. The squares add up to 1, so that all cues are equally salient."""
        features = (self.features,) if isinstance(self.features, str) else self.features
        strengths = features if isinstance(features, dict) else dict.fromkeys(features, 1.0)
        return _normalised(strengths | _normalised(self._tuned()))

    def _tuned(self) -> dict[str, float]:
        """The continuum has a stimulus at each multiple of the spacing, with a cosine tuning curve."""
        if self.place is None:
            return {}
        position = round(self.place / self.spacing, 6)
        around = range(floor(position) - TUNING_RADIUS + 1, floor(position) + TUNING_RADIUS + 1)
        return {
            f"{self.continuum} {k * self.spacing:.12g}": cos(pi / 2 * (k - position) / TUNING_RADIUS)
            for k in around
            if abs(k - position) < TUNING_RADIUS
        }


def _normalised(strengths: dict[str, float]) -> dict[str, float]:
    length = hypot(*strengths.values())
    return {name: strength / length for name, strength in strengths.items()}
