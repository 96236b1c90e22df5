"""The numbers that fill a blueprint: wiring, first values, and the settings that treatments change."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, get_args

import numpy as np

from tegmentum.circuits.brain import Brain, ByChannels, Connections, polarity, stream
from tegmentum.circuits.condition import Condition
from tegmentum.circuits.plasticity import Rule
from tegmentum.circuits.projection import Projection
from tegmentum.engine.blueprint import PAIRS, TISSUE, Blueprint, factor_parameters, plastic_parameters
from tegmentum.engine.transmission import TREATMENT_GAIN
from tegmentum.errors import unknown
from tegmentum.populations.population import UNNAMED_OUTCOMES, Sensation, Sense

Values = dict[tuple[str, str], np.ndarray]
"""Arrays by Brian2 object and variable, in SI units."""


def untagged(weights: np.ndarray) -> np.ndarray:
    """The u and c of event-driven synapses that have these weights and no tag."""
    return np.column_stack([weights, np.zeros_like(weights)])


@dataclass(frozen=True)
class Synapses:
    """A bundle's synapses, in order of delay and then of source cell."""

    pre: np.ndarray
    post: np.ndarray
    rows: np.ndarray
    """Where each source cell's synapses begin, for one delay after another; and then their number."""
    weights: np.ndarray
    places: dict[str, np.ndarray]
    """Where each projection's synapses are, for one pair of channels after another."""


class Change(NamedTuple):
    """What a sensation does to one variable."""

    group: str
    variable: str
    cells: slice
    value: float
    add: bool


class Wiring:
    """A brain laid out as a blueprint says. The seed fixes the first values, and random senses."""

    def __init__(self, brain: Brain, blueprint: Blueprint, seed: int) -> None:
        self.brain, self.blueprint, self._seed = brain, blueprint, seed
        self._chance = stream(seed, "senses")
        self.connections = {name: brain.synapses(p) for name, p in brain.circuit.projections.items()}
        self.bundles = {name: self._bundle(name) for name in blueprint.members}
        self.bundles |= {name: self._onto_tissue(source) for name, source in blueprint.listeners.items()}
        self.releasing = {n: m for n, m in brain.circuit.modulators.items() if m.source in blueprint.cells}
        self._reached: dict[tuple[Sensation, str | None, str | None], list[tuple[Sense, str, slice]]] = {}
        projections = brain.circuit.projections
        self.plastic: dict[str, Projection] = {
            bundle: projections[first]
            for bundle, (first, *_) in blueprint.members.items()
            if projections[first].rule
        }

    def span(self, population: str, channel: str | None = None) -> tuple[str, slice]:
        """The group that holds a population or one of its channels, and the place there."""
        group, cells = self.blueprint.cells[population]
        if channel is None:
            return group, cells
        own = self.brain.slices[population][channel]
        return group, slice(cells.start + own.start, cells.start + own.stop)

    def _onto_tissue(self, population: str) -> Synapses:
        group, own = self.span(population)
        cells = np.r_[own].astype(np.int32)
        rows = cells.searchsorted(np.arange(self.blueprint.groups[group].size + 1))
        return Synapses(cells, 0 * cells, rows, np.ones(len(cells)), {})

    def _bundle(self, bundle: str) -> Synapses:
        members, projections = self.blueprint.members[bundle], self.brain.circuit.projections
        pre: list[np.ndarray] = [np.zeros(0, np.int32)]
        post, weights = pre.copy(), [np.zeros(0, np.float32)]
        sizes = []
        for name in members:
            projection = projections[name]
            for (source, target), pair in self.connections[name].items():
                origin = self.span(projection.source, None if projection.pattern == "scattered" else source)[
                    1
                ]
                pre.append(pair.sources.ravel() + origin.start)
                targets = self.span(projection.target, target)[1]
                post.append(
                    np.arange(targets.start, targets.stop, dtype=np.int32).repeat(pair.sources.shape[1])
                )
                weights.append(pair.weights.ravel())
            sizes.append(sum(pair.sources.size for pair in self.connections[name].values()))
        sources = np.concatenate(pre)
        cells = self.blueprint.groups[self.blueprint.bundles[bundle].source].size
        delays = [self.blueprint.steps(projections[name], "delay") for name in members]
        distinct, ranks = np.unique(delays, return_inverse=True)
        row = sources + (ranks * cells).astype(np.int32).repeat(sizes)
        order = row.astype(np.min_scalar_type(row.max(initial=0))).argsort(kind="stable")  # by radix
        rows = row[order].searchsorted(np.arange(len(distinct) * cells + 1, dtype=np.int32))
        place = np.empty(len(order), np.int32)
        place[order] = np.arange(len(order))
        places = dict(zip(members, np.split(place, np.cumsum(sizes)[:-1]), strict=True))
        return Synapses(
            sources[order], np.concatenate(post)[order], rows, np.concatenate(weights)[order], places
        )

    def changes(
        self, event: Sensation, channel: str | None, strength: float, outcome: str | None
    ) -> Iterator[Change]:
        """What a sensation does. With no channel, it reaches them all."""
        key = event, channel, outcome
        if key not in self._reached:
            self._reached[key] = list(self._reach(*key))
        for sense, group, cells in self._reached[key]:
            size = strength if sense.graded else 1
            if sense.random:
                size *= self._chance.standard_normal()
            for variable, value in sense.set.items():
                yield Change(group, variable, cells, value * size, False)
            for variable, value in sense.add.items():
                yield Change(group, variable, cells, value * size, True)

    def _reach(
        self, event: Sensation, channel: str | None, outcome: str | None
    ) -> Iterator[tuple[Sense, str, slice]]:
        if event not in get_args(Sensation):
            raise unknown("sensation", event, get_args(Sensation))
        for name, population in self.brain.circuit.populations.items():
            concerned = channel
            if event == "outcome" and (named := outcome or UNNAMED_OUTCOMES.get(channel or "", channel)):
                concerned = population.outcome_channel(named) or channel
            for sense in population.senses:
                own = concerned if sense.specific else None
                if sense.event == event and (own is None or own in self.brain.channels[name]):
                    yield sense, *self.span(name, own)

    def event_driven(self, bundle: str) -> bool:
        return bundle in self.blueprint.integrals

    def by_channels(self, bundle: str, weights: np.ndarray) -> ByChannels:
        """A plastic bundle's weights, by pair of channels."""
        name = self.plastic[bundle].name
        flat, by_pair, start = weights[self.bundles[bundle].places[name]].astype(np.float32), {}, 0
        for pair, (sources, _) in self.connections[name].items():
            by_pair[pair] = Connections(sources, flat[start : start + sources.size].reshape(sources.shape))
            start += sources.size
        return by_pair

    def channel_means(self, bundle: str, weights: np.ndarray) -> np.ndarray:
        """A plastic bundle's mean weight for each pair of channels."""
        name = self.plastic[bundle].name
        sizes = np.array([pair.sources.size for pair in self.connections[name].values()])
        flat = weights.take(self.bundles[bundle].places[name])
        return np.add.reduceat(flat, sizes.cumsum() - sizes) / sizes

    def initial(self) -> Values:
        """What is set once, before the first step."""
        parts: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        for name, population in self.brain.circuit.populations.items():
            group = self.blueprint.cells[name][0]
            for channel, size in self.brain.channels[name].items():
                parts[group, "position"].append((np.arange(size) + 0.5) / size)
                parts[group, "polarity"].append(np.full(size, polarity(population.channels, channel)))
                for variable, (low, high) in population.model.initial.items():
                    parts[group, variable].append(
                        stream(self._seed, name, channel, variable).uniform(low, high, size)
                    )
        values = {key: np.concatenate(arrays) for key, arrays in parts.items()}
        values |= {key: values[key][:1] for key in self.blueprint.shared & values.keys()}
        for name, modulator in self.brain.circuit.modulators.items():
            for variable in ("released", "slow", "set_point", "recent"):
                if f"{name}_{variable}" in modulator.equations:
                    values[TISSUE, f"{name}_{variable}"] = np.ones(1)
        for bundle in self.plastic:
            weights = self.bundles[bundle].weights
            if self.event_driven(bundle):
                values[bundle, PAIRS], values[TISSUE, f"E_{bundle}"] = untagged(weights), np.ones(1)
            else:
                values[bundle, "w"] = weights
        return values

    def settings(self, condition: Condition) -> Values:
        """Everything that a treatment can change."""
        return (
            self._cell_settings(condition)
            | self._synapse_settings(condition)
            | self._tissue_settings(condition)
        )

    def _cell_settings(self, condition: Condition) -> Values:
        parts: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        treated = replace(self.brain, circuit=condition.circuit)
        for name, population in condition.circuit.populations.items():
            group, cells = self.blueprint.cells[name]
            for key in population.model.parameters:
                if population.parameters[key].varies:
                    parts[group, key].append(treated.cell_values(name, key))
                else:
                    size = 1 if (group, key) in self.blueprint.shared else cells.stop - cells.start
                    parts[group, key].append(np.full(size, population.si(key)))
            parts[group, "light"].append(condition.light[name])
            parts[group, "silenced"].append(condition.dead[name] | condition.silent[name])
        return {key: np.concatenate(arrays) for key, arrays in parts.items()}

    def _synapse_settings(self, condition: Condition) -> Values:
        values: Values = {}
        for name, receptors in self.blueprint.volumes.items():
            projection = condition.circuit.projections[name]
            group, cells = self.span(projection.target)
            values[group, receptors] = strength = np.zeros(self.blueprint.groups[group].size)
            strength[cells] = projection.si("weight") * condition.gain[name] * (1 - condition.cut[name])
        for bundle, members in self.blueprint.members.items():
            synapses = self.bundles[bundle]
            scale = np.empty(len(synapses.pre), bool if bundle in self.plastic else np.float32)
            for name in members:
                projection, places = condition.circuit.projections[name], synapses.places[name]
                gain = condition.gain[name] / self.brain.indegree(projection)
                intact = condition.intact(name, len(places))
                scale[places] = intact if projection.rule else intact * gain * projection.si("weight")
            if bundle not in self.plastic:
                values[bundle, "w"] = synapses.weights * scale
                continue
            if (dead := condition.dead[projection.target]).any():  # a dead cell's synapses do not learn
                scale &= ~dead[synapses.post - self.span(projection.target)[1].start]
            if isinstance(
                projection.rule, Rule
            ):  # it may act on cells without a spike, as a gap junction does
                values[bundle, TREATMENT_GAIN] = np.array([condition.gain[name]])
                scale &= ~condition.dead[projection.source][
                    synapses.pre - self.span(projection.source)[1].start
                ]
            values[bundle, "intact"], values[bundle, "gain"] = scale, np.array([gain])
            values |= {
                (bundle, key): np.array([projection.si(key)]) for key in plastic_parameters(projection)
            }
            if self.event_driven(bundle):
                for key in factor_parameters(projection):
                    values[TISSUE, f"{bundle}_{key}"] = np.array([projection.si(key)])
        return values

    def _tissue_settings(self, condition: Condition) -> Values:
        values = {(TISSUE, "learning"): np.array([float(condition.learning)])}
        for name, modulator in condition.circuit.modulators.items():
            values |= {
                (TISSUE, f"{name}_{key}"): np.array([modulator.si(key)]) for key in modulator.parameters
            }
            rest = condition.brain.rest.get(name, 0)
            if not (rest and name in self.releasing) and modulator["clamp"] is None:
                values[TISSUE, f"{name}_clamp"] = np.ones(1)  # with no resting release to compare with
            if name in self.releasing:
                cells = len(self.bundles[f"{name}_release"].pre)
                quantum = 1 / (cells * rest * modulator.si("clearance")) if rest else 0
                values[f"{name}_release", "w"] = np.full(cells, quantum)
        return values
