"""How a Gymnasium observation becomes states of the animal."""

from collections.abc import Sequence
from itertools import product
from math import floor, isnan, tanh
from typing import Any

from tegmentum.errors import InputError

SensedState = tuple[str, dict[str, float] | None]
"""The arguments of `Subject.state`: a name, and perhaps features."""

PLACE_CELLS = {1: 16, 2: 12, 3: 6, 4: 4, 5: 3, 6: 3}
"""Dimensions to the default number of cells along each."""
UNBOUNDED = 1e6
"""Environments write a huge number, as well as infinity, where they have no bound."""


class Numbered:
    """A state for each value of a Discrete space."""

    def __init__(self, values: range) -> None:
        self.values = values
        self.names = tuple(map(str, values))

    def __call__(self, observation: Any) -> SensedState:
        if int(observation) not in self.values:
            raise InputError(f"the observation {observation} is outside its space")
        return str(int(observation)), None


class PlaceCells:
    """A lattice over a Box space. The cells around an observation share an activity of 1 by nearness."""

    def __init__(self, bounds: Sequence[Sequence[float]], counts: Sequence[int]) -> None:
        self.axes = list(zip(bounds, counts, strict=True))
        self.cells = {at: "p" + "_".join(map(str, at)) for at in product(*map(range, counts))}
        self.names = tuple(self.cells.values())

    def __call__(self, observation: Any) -> SensedState:
        corners: dict[tuple[int, ...], float] = {(): 1.0}
        for value, ((low, high), count) in zip(observation.ravel().tolist(), self.axes, strict=True):
            if isnan(value):
                raise InputError("the observation holds NaN")
            position = _share(value, low, high) * (count - 1)
            below = floor(position)
            sides = [(below, 1 - (position - below)), (below + 1, position - below)]
            corners = {(*at, i): level * part for at, level in corners.items() for i, part in sides if part}
        features = {self.cells[at]: level for at, level in corners.items()}
        return max(features, key=features.__getitem__), features


def _share(value: float, low: float, high: float) -> float:
    """Where a value lies on its axis, from 0 to 1; tanh squeezes an axis that lacks a bound."""
    if low > -UNBOUNDED and high < UNBOUNDED:
        share = (value - low) / ((high - low) or 1)
    elif low > -UNBOUNDED:
        share = tanh(value - low)
    elif high < UNBOUNDED:
        share = 1 + tanh(value - high)
    else:
        share = (1 + tanh(value)) / 2
    return min(max(share, 0), 1)
