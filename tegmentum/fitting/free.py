"""The parameters that a fit may change, and their bounds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import log

from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.projection import TIMING
from tegmentum.errors import InputError, unknown
from tegmentum.experiments.options import without_unit

Bounds = Mapping[str, tuple[float, float]]

FOR_CHOICES: Bounds = {
    "cortex:recent.learning_rate": (1, 60),  # win-stay, lose-shift
    "cortex:recent.forgetting": (0.003, 0.08),
    "habit:snr.weight": (-1.5, -0.02),  # the tendency to repeat
    "cortex:habit.learning_rate": (0.3, 4),
    "thalamus.noise": (0.05, 0.5),  # the gain of selection
}
FOR_RESPONSES: Bounds = {
    "amygdala.responsiveness": (1.5, 15),  # the size of a reward
    "cortex:patch.learning_rate": (0.2, 5),
    "cortex:patch.forgetting": (0.00003, 0.2),  # how much of an expected reward still surprises
    "patch:snc.weight": (-0.15, -0.005),  # discounting
}
FOR_TRACES: Bounds = {**FOR_RESPONSES, "amygdala.tau_sense": (5, 150)}  # the width of a burst

MOST_FREE = 20
_LOGARITHMIC_FROM = 5  # the ratio of the bounds
_DIGITS = 4


@dataclass(frozen=True)
class Free:
    """A parameter, and the scale on which the search sees it: 0 at its low bound, and 1 at its high one."""

    name: str
    low: float
    high: float
    unit: str = "1"

    @property
    def logarithmic(self) -> bool:
        """Whether the bounds have one sign, and are so far apart that ratios matter more than differences."""
        smaller, larger = sorted([abs(self.low), abs(self.high)])
        return self.low * self.high > 0 and larger >= _LOGARITHMIC_FROM * smaller

    def value(self, place: float) -> float:
        """The value at a place on the scale, to four digits unless the bounds are too close for that."""
        if self.logarithmic:
            exact = self.low * (self.high / self.low) ** place
        else:
            exact = self.low + (self.high - self.low) * place
        rounded = float(f"{exact:.{_DIGITS}g}")
        near = abs(rounded - exact) < (self.high - self.low) / 1000
        return float(min(max(rounded if near else exact, self.low), self.high))

    def place(self, value: float) -> float:
        """Where a value is on the scale. One beyond a bound is at that bound."""
        value = min(max(value, self.low), self.high)
        if self.logarithmic:
            return log(value / self.low) / log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    def place_in(self, circuit: Circuit) -> float:
        value = circuit[self.name]
        return self.place(value) if isinstance(value, int | float) else 0.5


def values_at(free: Sequence[Free], places: Iterable[float]) -> dict[str, float]:
    return {each.name: each.value(place) for each, place in zip(free, places, strict=True)}


def free_parameters(bounds: Bounds, circuit: Circuit) -> list[Free]:
    """Check that each parameter exists, and can take any value between its bounds."""
    if not isinstance(bounds, Mapping) or not 1 <= len(bounds) <= MOST_FREE:
        raise InputError(f"free must give the bounds of 1 to {MOST_FREE} parameters: {{'snc.rate': (3, 8)}}")
    known, free = circuit.all_parameters, []
    for name, pair in bounds.items():
        if name not in known:
            raise unknown("parameter", name, known)
        is_timing = ":" in name and name.rpartition(".")[2] in TIMING
        if (known[name].structural and not is_timing) or known[name].unit == "count":
            raise InputError(f"{name} shapes the network, so it cannot be fitted; a sweep can vary it")
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"{name} needs a low and a high bound, not {pair!r}")
        low, high = (circuit.set({name: without_unit(name, bound, circuit)})[name] for bound in pair)
        if not low < high:
            raise InputError(f"the low bound of {name} must be below its high one, not {low:g} and {high:g}")
        free.append(Free(name, low, high, known[name].unit))
    return free


def defaults_in(circuit: Circuit, defaults: Bounds, held: Mapping[str, object]) -> Bounds:
    """Those of the default free parameters that a circuit has, and that the user has not set."""
    kept = {
        name: pair for name, pair in defaults.items() if name in circuit.all_parameters and name not in held
    }
    if not kept:
        raise InputError(f"none of {', '.join(defaults)} is left to fit; name the free parameters")
    return kept
