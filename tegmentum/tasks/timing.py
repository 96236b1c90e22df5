"""Times and durations that are drawn anew on each trial."""

from bisect import bisect
from itertools import accumulate
from math import exp, expm1, floor, log1p
from typing import Annotated, Self

from pydantic import Field, model_validator

from tegmentum.errors import InputError
from tegmentum.schema import Description
from tegmentum.tasks.limits import MAX_SECONDS, Duration, Seconds, Size, check_weights

RESOLUTION = 0.01
"""A range is drawn in steps of this many seconds, so that its exact values can be listed."""
EXPONENTIAL_CUT = 10
"""An exponential without an upper end is cut off at this many times its mean."""


class Distribution(Description):
    """A distribution of times: a list with weights, a uniform range, or an exponential."""

    among: tuple[Seconds, ...] = ()
    weights: tuple[Size, ...] | None = None
    start: Seconds = Field(default=0, alias="from")
    to: Seconds | None = None
    exponential: Duration | None = None
    """The mean of an exponential wait that begins at ``from``."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        is_range = self.to is not None or self.exponential is not None
        if bool(self.among) == is_range or (self.among and self.start):
            raise InputError("give { among = [...] }, { from = ..., to = ... } or { exponential = MEAN }")
        if self.to is not None and self.to < self.start:
            raise InputError(f"to = {self.to:g} is before from = {self.start:g}")
        check_weights(self.weights, len(self.among), "time in among")
        return self

    @property
    def count(self) -> int:
        """How many different times there are to draw."""
        if self.among:
            return len(self.among)
        stop = self.to
        if stop is None:
            stop = min(self.start + EXPONENTIAL_CUT * (self.exponential or 0), MAX_SECONDS)
        return floor((stop - self.start) / RESOLUTION + 1e-6) + 1

    @property
    def shortest(self) -> float:
        return min(self.among, default=self.start)

    @property
    def longest(self) -> float:
        return max(self.among) if self.among else self._time(self.count - 1)

    def quantile(self, share: float) -> float:
        """The time below which this share of the draws fall. A uniform share from 0 to 1 makes a draw."""
        if self.among:
            totals = list(accumulate(self._weights()))
            index = bisect(totals, share * totals[-1])
        elif self.exponential:
            decay = RESOLUTION / self.exponential
            index = floor(-log1p(share * expm1(-decay * self.count)) / decay)
        else:
            index = floor(share * self.count)
        return self._time(min(index, self.count - 1))

    def chances(self) -> list[tuple[float, float]]:
        """Each possible time with its probability."""
        weights = self._weights()
        total = sum(weights)
        return [(self._time(index), weight / total) for index, weight in enumerate(weights) if weight]

    def _weights(self) -> tuple[float, ...]:
        if self.exponential:
            return tuple(exp(-index * RESOLUTION / self.exponential) for index in range(self.count))
        return self.weights or (1.0,) * self.count

    def _time(self, index: int) -> float:
        return self.among[index] if self.among else round(self.start + index * RESOLUTION, 9)


Time = Seconds | Annotated[tuple[Seconds, ...], Field(min_length=1)] | Distribution
"""As a file gives it: a number, a list to draw from, or a distribution."""


def distribution(time: Time) -> Distribution:
    """Any form of a time as a distribution."""
    if isinstance(time, Distribution):
        return time
    return Distribution.model_construct(among=time if isinstance(time, tuple) else (time,))
