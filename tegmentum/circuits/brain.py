"""A brain: one individual's circuit, with its cells, what it has learned and its lesions."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.projection import PATTERNS, Projection
from tegmentum.errors import InputError, unknown
from tegmentum.populations.parameter import Value
from tegmentum.populations.population import VALENCES

MOST_CELLS = 500_000
MOST_SYNAPSES = 50_000_000
EVERY_CHANNEL = "*"
"""The source channel of a scattered projection, which draws on the whole population."""


class Connections(NamedTuple):
    """The synapses from one channel to another. Each array has a row per target cell."""

    sources: np.ndarray
    weights: np.ndarray


ByChannels = Mapping[tuple[str, str], Connections]
"""A projection's synapses, by source channel and target channel."""


def stream(seed: int, *names: str) -> np.random.Generator:
    """Random numbers that belong to these names alone, so that nothing else in a run can shift them."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])


def part_of(name: str) -> str:
    """The part that a parameter (``snc.rate``) or a channel (``gpe@left``) belongs to."""
    return re.split(r"[.@]", name)[0]


def polarity(kind: str, channel: str) -> int:
    return -1 if kind == "valence" and channel == VALENCES[1] else 1


@dataclass(frozen=True, eq=False)
class Brain:
    """One animal: a circuit with its wiring, learned weights and lesions.

    It cannot be changed: a run returns a new brain, and so does every method.

    Example:
        ``tg.run(trained.brain.lesion("snc", 0.6), task)``
    """

    circuit: Circuit
    seed: int | None = None
    """It fixes the wiring, each cell's own values and a lesion's cells. If None, the first run sets it."""
    cues: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    lesions: Mapping[str, float] = field(default_factory=dict)
    learned: Mapping[str, ByChannels] = field(default_factory=dict)
    rest: Mapping[str, float] = field(default_factory=dict)
    """Each modulator's nucleus's resting rate in Hz, measured once in the intact, naive brain."""
    origin: str = ""
    """The file that it was read from, if it has not run since."""
    outcomes: tuple[str, ...] = ()
    reward_unit: float | None = None
    """The amount, in the user's own units, that is one standard reward. Its first run sets it."""
    foretold: Mapping[str, Any] = field(default_factory=dict)
    """The outcomes that followed each cue in training, as JSON values. They never reach the neurons."""

    @classmethod
    def of(cls, subject: "Circuit | Brain") -> "Brain":
        """A brain itself, or a circuit's naive brain."""
        if not isinstance(subject, Circuit | Brain):
            raise InputError(f"expected a circuit or a brain, not a {type(subject).__name__}")
        return subject if isinstance(subject, Brain) else cls(subject)

    def lesion(self, target: str, fraction: float = 1) -> "Brain":
        """Remove a share of a population, a projection or a channel. A fraction of 0 heals it."""
        return self.lesioned({target: fraction})

    def lesioned(self, fractions: Mapping[str, float]) -> "Brain":
        """Several lesions at once."""
        targets = [*self.circuit.populations, *self.circuit.projections]
        for target, fraction in fractions.items():
            if not target.startswith("@") and part_of(target) not in targets:
                raise unknown("projection" if ":" in target else "population", part_of(target), targets)
            if not 0 <= fraction <= 1:
                raise InputError(f"the lesioned fraction of {target} must be from 0 to 1, not {fraction:g}")
        lesions = {**self.lesions, **fractions}
        return replace(self, lesions={target: float(share) for target, share in lesions.items() if share})

    def set(self, values: Mapping[str, Value]) -> "Brain":
        """Change parameters, as `Circuit.set` does."""
        return self.rewired(self.circuit.set(values))

    def rewired(self, circuit: Circuit) -> "Brain":
        """This brain in another circuit, which must have room for all that it has learned."""
        new = replace(self, circuit=circuit)
        for name in self.learned:
            projection = circuit.projections.get(name)
            if projection is None:
                continue
            ends = (projection.source, projection.target)
            if (
                projection.rule is None
                or any(new.channels[end] != self.channels[end] for end in ends)
                or new._shapes(name) != self._shapes(name)
            ):
                raise InputError(
                    f"this brain does not fit the circuit {circuit.name!r}: what it learned in {name} needs "
                    f"the same sizes of {ends[0]} and {ends[1]}, the same in-degree, and plasticity"
                )
        nuclei = {name: modulator.source for name, modulator in circuit.modulators.items()}
        return replace(
            new,
            learned={n: weights for n, weights in self.learned.items() if n in circuit.projections},
            lesions={n: share for n, share in self.lesions.items() if part_of(n) in ("", *circuit.parts)},
            rest={n: hz for n, hz in self.rest.items() if nuclei.get(n) == self.circuit.modulators[n].source},
        )

    def _shapes(self, projection: str) -> dict[tuple[str, str], tuple[int, int]]:
        return {pair: shape for pair, _, shape in self.pairs(self.circuit.projections[projection])}

    def with_channels(
        self,
        cues: Iterable[str] = (),
        states: Iterable[str] = (),
        actions: Iterable[str] = (),
        outcomes: Iterable[str] = (),
    ) -> "Brain":
        """This brain with a channel of naive cells for each new cue, state, action and outcome."""
        new = replace(
            self,
            cues=tuple(dict.fromkeys((*self.cues, *cues))),
            states=tuple(dict.fromkeys((*self.states, *states))),
            actions=tuple(dict.fromkeys((*self.actions, *actions))),
            outcomes=tuple(dict.fromkeys((*self.outcomes, *outcomes))),
        )
        if both := sorted(set(new.cues) & set(new.states)):
            raise InputError(f"{both[0]!r} names both a cue and a state of this brain; rename one")
        stimuli = (p for p in self.circuit.populations.values() if p.channels == "stimulus")
        taken = {population.outcome_channel(name) for population in stimuli for name in new.outcomes}
        for name in taken & {*new.cues, *new.states}:
            raise InputError(f"{name!r} names an outcome's cells; rename that cue or state")
        cells = sum(sum(sizes.values()) for sizes in new.channels.values())
        if cells > MOST_CELLS:
            raise InputError(f"this brain needs {cells:,} cells; the limit is {MOST_CELLS:,}")
        projections = self.circuit.projections.values()
        sizes = (rows * inputs for p in projections for *_, (rows, inputs) in new.pairs(p))
        if any(synapses > MOST_SYNAPSES for synapses in accumulate(sizes)):
            raise InputError(f"this brain needs more synapses than the limit of {MOST_SYNAPSES:,}")
        return new

    @cached_property
    def channels(self) -> dict[str, dict[str, int]]:
        """The number of cells in each channel of each population. A lone channel is named ""."""
        channels = {}
        for name, population in self.circuit.populations.items():
            cells = self.cells(name)
            if population.channels == "stimulus":
                per_state = max(1, round(cells * population["state_share"]))
                outcomes = filter(None, map(population.outcome_channel, self.outcomes))
                sizes = dict.fromkeys((*self.cues, *outcomes), cells)
                if population["state_share"]:
                    sizes |= dict.fromkeys(self.states, per_state)
                channels[name] = sizes or {"": per_state}
            else:
                names = {"single": (), "valence": VALENCES, "action": self.actions, "outcome": self.outcomes}
                channels[name] = dict.fromkeys(names[population.channels] or [""], cells)
        return channels

    @cached_property
    def slices(self) -> dict[str, dict[str, slice]]:
        """Where each channel's cells are in their population."""
        return {
            name: {
                channel: slice(stop - sizes[channel], stop)
                for channel, stop in zip(sizes, stops, strict=True)
            }
            for name, sizes in self.channels.items()
            for stops in [accumulate(sizes.values())]
        }

    def cells(self, population: str) -> int:
        """The size of each of a population's channels, other than a state's."""
        return max(1, round(self.circuit.populations[population]["cells"] * self.circuit["scale"]))

    def stream(self, *names: str) -> np.random.Generator:
        return stream(self.seed or 0, *names)

    def indegree(self, projection: Projection) -> int:
        if projection.pattern == "scattered":
            return int(projection["indegree"])
        return min(int(projection["indegree"]), self.cells(projection.source))

    def pairs(self, projection: Projection) -> Iterator[tuple[tuple[str, str], float, tuple[int, int]]]:
        """Each connected pair of channels, with its factor on the weight and the shape of its arrays."""
        if projection.via:
            return
        source, target = (self.circuit.populations[end] for end in (projection.source, projection.target))
        sources, targets = self.channels[source.name], self.channels[target.name]
        if projection.pattern == "scattered":
            for channel, rows in targets.items():
                yield (EVERY_CHANNEL, channel), 1, (rows, self.indegree(projection))
            return
        density = self.indegree(projection) / self.cells(source.name)
        for a, size in sources.items():
            inputs = max(1, round(density * size))
            for b in [a] if projection.pattern == "same" else targets:
                sign = polarity(source.channels, a) * polarity(target.channels, b)
                if b in targets and (factor := PATTERNS[projection.pattern](a == b, sign, len(sources))):
                    yield (a, b), factor, (targets[b], inputs)

    def synapses(self, projection: Projection) -> ByChannels:
        """A projection's synapses. Fixed weights are in units of its `weight`; plastic ones are absolute."""
        if projection.pattern == "scattered":
            return self._scattered(projection)
        by_pair, learned = {}, self.learned.get(projection.name, {})
        initial = projection["weight"] if projection.rule else 1
        for pair, factor, (rows, inputs) in self.pairs(projection):
            if pair in learned:
                by_pair[pair] = learned[pair]
                continue
            # One input from each stretch of the source, dealt evenly, so that no source counts for more.
            rng = self.stream(projection.name, *pair)
            deal = rng.random((rows, inputs)).argsort(axis=0)
            place = (np.arange(inputs) + (deal + 0.5) / rows) / inputs
            sources = (place * self.channels[projection.source][pair[0]]).astype(np.int32)
            weights = np.full(sources.shape, factor * initial, np.float32)
            if projection.pattern == "random":
                weights *= rng.uniform(-1, 1, sources.shape)
            by_pair[pair] = Connections(sources, weights)
        return by_pair

    def _scattered(self, projection: Projection) -> ByChannels:
        """Inputs drawn from the whole source, so that their number grows only with the target's size.

        Every source cell and every synapse has a random place on a line, and a synapse takes the nearest
        cell. So a new channel takes over its share of the synapses, and leaves the others as they were.
        """
        channels = self.channels[projection.source].items()
        places = np.concatenate(
            [self.stream(projection.name, "from", c).random(size) for c, size in channels]
        )
        cells = places.argsort().astype(np.int32)
        borders = (places[cells[:-1]] + places[cells[1:]]) / 2
        by_pair = {}
        for pair, _, shape in self.pairs(projection):
            sources = cells[borders.searchsorted(self.stream(projection.name, "to", pair[1]).random(shape))]
            by_pair[pair] = Connections(sources, np.ones(shape, np.float32))
        return by_pair

    def cell_values(self, population: str, parameter: str) -> np.ndarray:
        """Each cell's value of a parameter, in SI units. New channels do not change the others'."""
        held, sizes = self.circuit.populations[population].parameters[parameter], self.channels[population]
        if not held.varies:
            return np.full(sum(sizes.values()), held.si)
        return np.concatenate(
            [held.drawn(self.stream("cells", population, c, parameter), size) for c, size in sizes.items()]
        )

    def __repr__(self) -> str:
        names = f"{len(self.cues)} cues, {len(self.states)} states, {len(self.actions)} actions"
        lesions = "".join(f", {name} lesioned by {share:.0%}" for name, share in self.lesions.items())
        return f"<Brain of {self.circuit.name}: {'trained' if self.learned else 'naive'}, {names}{lesions}>"
