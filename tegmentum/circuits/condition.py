"""What treatments do to a brain: which parameters change, and which cells and synapses are affected."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import add, mul

import numpy as np

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.errors import InputError, unknown
from tegmentum.interventions import Treatment


@dataclass(frozen=True)
class Drug:
    """How a dose changes some parameters of modulators."""

    parameters: tuple[str, ...]
    effect: Callable[[float, float], float]
    doses: tuple[float, float]
    action: str


def drugs(circuit: Circuit) -> dict[str, Drug]:
    """Those that act on a circuit's modulators."""

    def blocker(parameters: list[str], most: float, of: str) -> Drug:
        return Drug(tuple(parameters), _reduced, (0, most), f"removes this share of {of}")

    modulators, found = circuit.modulators, {}
    for kind in dict.fromkeys(kind for modulator in modulators.values() for kind in modulator.receptors):
        bearers = [name for name, modulator in modulators.items() if kind in modulator.receptors]
        receptors = f"{kind.upper()} receptors"
        found[f"{kind}_block"] = blocker([f"{name}.{kind}" for name in bearers], 1, receptors)
        if len(bearers) > 1:
            for name in bearers:
                found[f"{name}_{kind}_block"] = blocker([f"{name}.{kind}"], 1, f"{receptors} for {name}")
    for name in modulators:
        found[f"{name}_reuptake_block"] = blocker([f"{name}.reuptake"], 0.95, "reuptake")
        found[f"{name}_depletion"] = blocker([f"{name}.release"], 1, "the release per spike")
        found[f"{name}_tonic"] = Drug((f"{name}.tonic",), add, (-4, 4), "adds to the level")
        found[f"{name}_phasic"] = Drug((f"{name}.phasic",), mul, (0, 10), "scales departures from rest")
    return found


def _reduced(value: float, share: float) -> float:
    return value * (1 - share)


class Condition:
    """A brain under treatments. Making one checks every name in them."""

    def __init__(self, brain: Brain, treatments: Sequence[Treatment] = ()) -> None:
        self.brain = brain
        self.circuit = brain.circuit
        self.learning = all(treatment.learning for treatment in treatments)
        self.gain = dict.fromkeys(self.circuit.projections, 1.0)
        self.cut = dict.fromkeys(self.circuit.projections, 0.0)
        """The share of each projection's synapses that do not transmit."""
        self.dead = self._per_cell(bool)
        self.silent = self._per_cell(bool)
        self.light = self._per_cell(np.float32)
        for treatment in (Treatment(lesion=dict(brain.lesions)), *treatments):
            self._set(treatment)
            self._remove(treatment.lesion, self.dead)
            self._remove(treatment.silence, self.silent)
            self._drive(treatment)
            for name, gain in treatment.gain.items():
                if name not in self.gain:
                    raise unknown("projection", name, self.gain)
                self.gain[name] *= gain
        for treatment in treatments:  # last, so that a drug acts on whatever was set
            self._dose(treatment)

    def intact(self, projection: str, synapses: int) -> np.ndarray:
        """Which synapses transmit. A larger lesion takes all that a smaller one does."""
        if not self.cut[projection]:
            return np.ones(synapses, bool)
        return ~self._chosen(synapses, self.cut[projection], projection)

    def _per_cell(self, dtype: type) -> dict[str, np.ndarray]:
        return {name: np.zeros(sum(sizes.values()), dtype) for name, sizes in self.brain.channels.items()}

    def _chosen(self, size: int, share: float, *names: str) -> np.ndarray:
        return self.brain.stream("lesion", *names).permutation(size) < round(share * size)

    def _set(self, treatment: Treatment) -> None:
        if not treatment.set:
            return
        self.circuit = self.circuit.set(treatment.set)
        for name in treatment.set:
            if self.circuit.all_parameters[name].structural:
                raise InputError(f"{name} shapes the network, so it cannot change in a phase or window")

    def _dose(self, treatment: Treatment) -> None:
        for name, dose in treatment.drug.items():
            if name not in (known := drugs(self.circuit)):
                raise unknown("drug", name, known)
            drug = known[name]
            if not drug.doses[0] <= dose <= drug.doses[1]:
                raise InputError(
                    "the dose of {} must be from {} to {}, not {:g}".format(name, *drug.doses, dose)
                )
            self.circuit = self.circuit.set(
                {key: drug.effect(self.circuit[key], dose) for key in drug.parameters}
            )

    def _remove(self, shares: dict[str, float], masks: dict[str, np.ndarray]) -> None:
        for target, share in shares.items():
            if target in self.cut:
                self.cut[target] = max(self.cut[target], share)
                continue
            for population, channel, cells in self._cells(target, also=list(self.cut)):
                masks[population][cells] |= self._chosen(cells.stop - cells.start, share, population, channel)

    def _drive(self, treatment: Treatment) -> None:
        for target, strength in treatment.drive.items():
            for population, _, cells in self._cells(target):
                if "light" not in self.circuit.populations[population].model.equations:
                    raise InputError(f"{population} cannot be driven: its equations do not use `light`")
                self.light[population][cells] += strength

    def _cells(self, target: str, also: Sequence[str] = ()) -> list[tuple[str, str, slice]]:
        """The channels that ``population``, ``population@channel`` or ``@action`` names."""
        name, at, channel = target.partition("@")
        populations = self.circuit.populations
        if at and not name:
            if channel not in self.brain.actions:
                raise unknown("action", channel, self.brain.actions)
            names = [n for n, population in populations.items() if population.channels == "action"]
        elif name not in populations:
            raise unknown("projection" if also and ":" in name else "population", name, [*populations, *also])
        elif at and channel not in self.brain.channels[name]:
            raise unknown(f"channel of {name}", channel, self.brain.channels[name])
        else:
            names = [name]
        return [
            (population, own, cells)
            for population in names
            for own, cells in self.brain.slices[population].items()
            if not at or own == channel
        ]
