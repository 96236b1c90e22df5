"""How an observation, or a place, becomes states of the animal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from math import floor, isnan, prod, tanh
from typing import Any, NamedTuple, Protocol

from tegmentum.errors import InputError
from tegmentum.tasks.limits import MAX_NAMES, check_limit

SensedState = tuple[str, dict[str, float] | None]
"""The arguments of `Subject.state`: a name, and perhaps features."""
Bounds = Sequence[Sequence[float]]
"""The lowest and the highest value in each dimension."""

PLACE_CELLS = {1: 16, 2: 12, 3: 6, 4: 4, 5: 3, 6: 3}
"""Dimensions to the default number of cells along each."""
UNBOUNDED = 1e6
"""Environments write a huge number, as well as infinity, where they have no bound."""
MASK = "action_mask"
"""The key of the allowed actions, in an environment's info or in a Dict observation."""
BLANK = "blank"
MAX_STATES = MAX_NAMES["states"]


class Sense(Protocol):
    """Turns the numbers of an observation into one of its states, or into several with their activities."""

    names: tuple[str, ...]

    def __call__(self, numbers: Sequence[float]) -> SensedState: ...


class Numbered:
    """A state for each combination of some whole numbers, named as in ``3`` or ``14_10_0``."""

    def __init__(self, ranges: Sequence[range]) -> None:
        check_limit("states", prod(map(len, ranges)), MAX_STATES)
        self.states: dict[tuple[float, ...], str] = {at: "_".join(map(str, at)) for at in product(*ranges)}
        self.names = tuple(self.states.values())

    def __call__(self, numbers: Sequence[float]) -> SensedState:
        if tuple(numbers) not in self.states:
            raise InputError(f"the observation {', '.join(f'{n:g}' for n in numbers)} is outside its space")
        return self.states[tuple(numbers)], None


class PlaceCells:
    """A lattice over a space. The cells around a point share an activity of 1 by nearness."""

    def __init__(self, bounds: Bounds, counts: Sequence[int]) -> None:
        check_limit("place cells", prod(counts), MAX_STATES)
        self.axes = list(zip(bounds, counts, strict=True))
        self.cells = {at: "p" + "_".join(map(str, at)) for at in product(*map(range, counts))}
        self.names = tuple(self.cells.values())

    def __call__(self, numbers: Sequence[float]) -> SensedState:
        corners: dict[tuple[int, ...], float] = {(): 1.0}
        for value, ((low, high), count) in zip(numbers, self.axes, strict=True):
            position = _share(value, low, high) * (count - 1)
            below = floor(position)
            sides = [(below, 1 - (position - below)), (below + 1, position - below)]
            corners = {(*at, i): level * part for at, level in corners.items() for i, part in sides if part}
        return _named_by_most_active({self.cells[at]: level for at, level in corners.items()})


class Features:
    """A state for each number, and another for its negative values. `BLANK` fills their activity up to 1."""

    def __init__(self, bounds: Bounds) -> None:
        self.cells: dict[str, tuple[int, float, float]] = {}
        """Each state's number, and the values at which the state is silent and fully active."""
        for index, (low, high) in enumerate(bounds):
            silent = min(max(0, low), high)
            for name, full in ((f"f{index}", high), (f"-f{index}", low)):
                if full != silent:
                    self.cells[name] = index, silent, full
        self.names = (*self.cells, BLANK)
        check_limit("features", len(self.names), MAX_STATES)

    def __call__(self, numbers: Sequence[float]) -> SensedState:
        levels = {}
        for name, (index, silent, full) in self.cells.items():
            sign = 1 if full > silent else -1
            if level := _share(sign * numbers[index], sign * silent, sign * full):
                levels[name] = level
        total = sum(levels.values())
        if total < 1:
            return _named_by_most_active(levels | {BLANK: 1 - total})
        return _named_by_most_active({name: level / total for name, level in levels.items()})


class Part(NamedTuple):
    """Some of an observation's numbers, and the states that they excite."""

    label: str
    size: int
    sense: Sense


class SideBySide:
    """Parts that each have states of their own, and an equal share of the activity."""

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts = parts
        self.names = tuple(f"{part.label}={name}" for part in parts for name in part.sense.names)

    def __call__(self, numbers: Sequence[float]) -> SensedState:
        levels, start = {}, 0
        for label, size, sense in self.parts:
            name, features = sense(numbers[start : start + size])
            for feature, level in (features or {name: 1}).items():
                levels[f"{label}={feature}"] = level / len(self.parts)
            start += size
        return _named_by_most_active(levels)


class Observer:
    """Senses the observations of a Gymnasium space.

    `place_cells` and `bounds` are the task's keys. They apply to each Box in the space.
    """

    def __init__(self, space: Any, place_cells: Sequence[int], bounds: Bounds) -> None:
        leaves = dict(_leaves(space, ()))
        self.sizes = {path: prod(leaf.shape) for path, leaf in leaves.items()}
        """The count of numbers under each path of keys and indices into an observation."""
        if not all(self.sizes.values()) or not leaves:
            raise InputError("the observation space is empty")
        check_limit("numbers in an observation", sum(self.sizes.values()), MAX_STATES)
        self.sense = _sense(leaves, lambda box: _box_sense(box, place_cells, bounds))

    def __call__(self, observation: Any) -> SensedState:
        import numpy as np  # slow to import

        numbers: list[float] = []
        for path, size in self.sizes.items():
            try:
                part = observation
                for key in path:
                    part = part[key]
                numbers += np.asarray(part, float).reshape(size).tolist()
            except (LookupError, TypeError, ValueError):
                raise InputError(f"the observation {observation!r:.200} does not fit its space") from None
        if any(map(isnan, numbers)):
            raise InputError("the observation holds NaN")
        return self.sense(numbers)


def unsupported(what: str, space: Any, advice: str) -> InputError:
    shape = f" of shape {space.shape}" if space.shape else ""
    return InputError(f"a {type(space).__name__} {what} space{shape} is not supported; use {advice}")


def _leaves(space: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The spaces of numbers within a space, each after the keys and indices that lead to it."""
    from gymnasium import spaces

    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            if (*path, key) != (MASK,):
                yield from _leaves(part, (*path, key))
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary | spaces.Box):
        yield path, space
    else:
        advice = "Discrete, MultiDiscrete, MultiBinary, Box, or a Tuple or Dict of these"
        raise unsupported("observation", space, advice)


def _ranges(space: Any) -> list[range]:
    """The values of each number of a space of whole numbers. A Box has none."""
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):
        return [range(space.start, space.start + space.n)]
    if isinstance(space, spaces.MultiDiscrete):
        return [range(start, start + n) for start, n in zip(space.start.flat, space.nvec.flat, strict=True)]
    return [range(2)] * prod(space.shape) if isinstance(space, spaces.MultiBinary) else []


def _sense(leaves: Mapping[tuple[Any, ...], Any], box_sense: Callable[[Any], Sense]) -> Sense:
    """A state for each combination of whole numbers if there are few enough, or else states for each part."""
    ranges = {path: _ranges(leaf) for path, leaf in leaves.items()}
    every = [values for some in ranges.values() for values in some]
    if all(ranges.values()) and prod(map(len, every)) <= MAX_STATES:
        return Numbered(every)
    check_limit("states", sum(map(len, every)), MAX_STATES)
    parts = []
    for path, leaf in leaves.items():
        if not ranges[path]:
            parts.append(Part(".".join(map(str, path)), prod(leaf.shape), box_sense(leaf)))
        for index, values in enumerate(ranges[path]):
            keys = (*path, index) if leaf.shape else path
            parts.append(Part(".".join(map(str, keys)), 1, Numbered([values])))
    return parts[0].sense if len(parts) == 1 else SideBySide(parts)


def _box_sense(box: Any, place_cells: Sequence[int], given: Bounds) -> Sense:
    size = box.low.size
    bounds = given or list(zip(box.low.ravel().tolist(), box.high.ravel().tolist(), strict=True))
    if len(place_cells) not in (0, 1, size) or len(bounds) != size:
        raise InputError(f"place_cells and bounds need an entry for each of the {size} dimensions")
    if any(low >= high for low, high in given):
        raise InputError("bounds: each entry is [lowest, highest]")
    if not place_cells and size not in PLACE_CELLS:
        return Features(bounds)
    counts = list(place_cells) or [PLACE_CELLS[size]]
    return PlaceCells(bounds, counts * size if len(counts) == 1 else counts)


def _named_by_most_active(levels: dict[str, float]) -> SensedState:
    return max(levels, key=levels.__getitem__), levels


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
