"""A brain running on the tuned engine."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from tegmentum.circuits.brain import Brain, stream
from tegmentum.circuits.condition import Condition
from tegmentum.engine.blueprint import CELL_COUNT, PAIRS, SKIPPED_TOGETHER, TISSUE, Blueprint
from tegmentum.engine.compiler import compiled
from tegmentum.engine.process import Process
from tegmentum.engine.values import Values, Wiring, untagged
from tegmentum.errors import TegmentumError
from tegmentum.interventions import Treatment
from tegmentum.populations.population import Sensation

Cell = tuple[str, str, int]
"""Population, channel, and index in the channel."""

BIN_WIDTH = 0.02
_FOR_EVER = 1e30
_LONG_AGO = -1e4  # seconds; Brian2's first value of lastspike
_SETTLING, _MEASURING = 2.0, 20.0  # seconds before and during the measurement of rest


class Activity(NamedTuple):
    """What was recorded since the last look."""

    steps: np.ndarray
    units: np.ndarray
    counts: np.ndarray
    levels: np.ndarray
    voltages: np.ndarray


class Simulation:
    """Use it in a ``with`` block. A brain that has never run first has its resting rates measured."""

    def __init__(self, brain: Brain, seed: int = 0, binary_of: Brain | None = None) -> None:
        """`binary_of` is a brain of the same circuit with other channels, whose binary this one shares."""
        self.dt = brain.circuit.si("dt")
        self.bin_steps = round(BIN_WIDTH / self.dt)
        self.step = 0
        self.brain = brain
        self.channels = [(name, channel) for name, sizes in brain.channels.items() for channel in sizes]
        """The columns of the counts."""
        self._column = {key: k for k, key in enumerate(self.channels)}
        blueprint = Blueprint(brain, tuned=True)
        if binary_of:
            for name, group in Blueprint(binary_of, tuned=True).groups.items():
                blueprint.groups[name].capacity = max(blueprint.groups[name].capacity, group.capacity)
        folder = compiled(blueprint)
        self.wiring = Wiring(brain, blueprint, seed)
        capacities = {name: group.capacity for name, group in blueprint.groups.items() if name != TISSUE}
        self._first = dict(
            zip([*capacities, None], np.cumsum([0, *capacities.values()]).tolist(), strict=True)
        )
        self._applied: Values = {}
        self._held: dict[str, np.ndarray] = {}
        self.process = Process(folder, {name: group.size for name, group in blueprint.groups.items()})
        try:
            self._load(seed)
            timed = (f"{name}.{key}" for name, keys in blueprint.timed.items() for key in keys)
            self._first_values = {name: self.process[name] for name in timed if name in self.process.arrays}
            self.record()
            self.apply(self.wiring.settings(Condition(brain)))
            if missing := [name for name in self.wiring.releasing if name not in brain.rest]:
                self._measure_rest(missing)
        except BaseException:
            self.process.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.process.close()

    def _load(self, seed: int) -> None:
        process, blueprint = self.process, self.wiring.blueprint
        process["seed"] = [stream(seed, "noise").integers(2**62)]
        process["bin_steps"] = [self.bin_steps]
        process["bin"] = process["quorum"] = np.zeros(len(self.channels))
        columns = np.zeros(self._first[None], np.int32)
        for key, column in self._column.items():
            group, cells = self.wiring.span(*key)
            columns[self._first[group] :][cells] = column
        process["columns"] = columns
        for name, planned in blueprint.groups.items():
            process[f"{name}.i"] = np.arange(planned.size)
            if name != TISSUE:
                process[f"{name}.{CELL_COUNT}"] = [planned.size]
            if self._refractory_as_in_brian(name):
                process[f"{name}.lastspike"] = np.full(planned.size, _LONG_AGO)
                process[f"{name}.not_refractory"] = np.ones(planned.size)
        for name, synapses in self.wiring.bundles.items():
            plan = blueprint.bundles[name]
            for array, (_, _, size) in process.arrays.items():
                if array.rpartition(".")[0] == name and not size:
                    process[array] = np.zeros(len(synapses.pre), np.int8)
            process[f"{name}.N"] = [len(synapses.pre)]
            process[f"{name}.N_outgoing"] = np.bincount(synapses.pre)
            process[f"{name}.N_incoming"] = np.bincount(synapses.post)
            process[f"{name}.sources"], process[f"{name}.targets"] = synapses.pre, synapses.post
            process[f"{name}.rows.pre"] = synapses.rows
            for pathway, delays in plan.delays.items():
                process[f"{name}.delays.{pathway}"] = delays
            if name in blueprint.restarts:
                for field, count in blueprint.restarts[name]._asdict().items():
                    process[f"{name}.restarts.{field}"] = [count]
            if name in blueprint.skipping:
                process[f"{name}.rows.restarts"] = np.zeros(len(synapses.pre) // SKIPPED_TOGETHER + 1)
            if plan.on_post:
                order = synapses.post.argsort(kind="stable")
                rows = synapses.post[order].searchsorted(range(blueprint.groups[plan.target].size + 1))
                process[f"{name}.rows.post"], process[f"{name}.rows.post_synapse"] = rows, order
                process[f"{name}.rows.post_partner"] = synapses.pre[order]
        for (name, variable), value in self.wiring.initial().items():
            process[f"{name}.{variable}"] = value

    def _refractory_as_in_brian(self, group: str) -> bool:
        return f"{group}.lastspike" in self.process.arrays

    def start_clock(self) -> None:
        """Make the equations' ``t`` 0 now. What reads it starts afresh, as at the start of a Brian2 run."""
        process = self.process
        elapsed = (self.step - process["origin"][0]) * self.dt
        process["origin"] = [self.step]
        for name in process.arrays:
            if name.endswith((".lastspike", ".lastupdate")):
                process[name] = process[name] - elapsed
        for name, values in self._first_values.items():
            process[name] = values

    def _measure_rest(self, modulators: list[str]) -> None:
        """Level 1 is what the intact brain releases at rest; it must not follow lesions, clamps and drugs."""
        circuit = self.brain.circuit
        intact = replace(self.brain, circuit=circuit.unclamped(), lesions={})
        self.apply(self.wiring.settings(Condition(intact, [Treatment(learning=False)])))
        self.run(self.steps(_SETTLING))
        self.drain()
        self.run(self.steps(_MEASURING))
        rates = self.rates(self.drain().counts)
        rest = {name: rates[circuit.modulators[name].source] for name in modulators}
        self.brain = replace(self.brain, rest={**self.brain.rest, **rest})
        self.apply(self.wiring.settings(Condition(self.brain)))
        for name in modulators:
            self.process[f"{TISSUE}.{name}_released"] = [1]
            self.process[f"{TISSUE}.{name}_supersensitivity"] = [0]

    def steps(self, seconds: float) -> int:
        return round(seconds / self.dt)

    def rates(self, counts: np.ndarray) -> dict[str, float]:
        """Each population's mean rate in Hz over some bins."""
        spikes: dict[str, float] = defaultdict(float)
        for (name, _), total in zip(self.channels, counts.sum(axis=0).tolist(), strict=True):
            spikes[name] += total
        seconds = len(counts) * self.bin_steps * self.dt
        return {name: n / seconds / sum(self.brain.channels[name].values()) for name, n in spikes.items()}

    def record(self, units: Sequence[Cell] = (), probes: Sequence[Cell] = ()) -> None:
        """Keep the spike times of `units` and the membrane potential of `probes`."""
        numbers = np.full(self._first[None], -1)
        for unit, (population, channel, cell) in enumerate(units):
            group, cells = self.wiring.span(population, channel)
            numbers[self._first[group] + cells.start + cell] = unit
        self.process["units"] = numbers
        voltages = []
        for population, channel, cell in probes:
            group, cells = self.wiring.span(population, channel)
            voltages.append((self.process.arrays[f"{group}.v"][0], cells.start + cell))
        self.process["voltage_probes"] = voltages
        modulators = self.brain.circuit.modulators
        self.process["level_probes"] = [
            (self.process.arrays[f"{TISSUE}.{name}"][0], 0) for name in modulators
        ]
        self._probes = len(probes)

    def apply(self, settings: Values) -> None:
        """Switch to other settings, from `wiring.settings`, sending only what differs."""
        for (name, variable), value in settings.items():
            before = self._applied.get((name, variable))
            if before is not None and (before is value or np.array_equal(before, value)):
                settings[name, variable] = before  # so that switching back and forth compares it once
                continue
            if variable == "silenced" and not self._refractory_as_in_brian(name):
                waiting = self.process[f"{name}.waiting"]
                self.process[f"{name}.waiting"] = np.where(
                    value, _FOR_EVER, np.where(waiting < _FOR_EVER / 2, waiting, 0)
                )
                continue
            if variable == "intact":
                self._hold(name, before)
            if variable in ("lowest", "highest") and name in self.wiring.blueprint.skipping:
                # A new bound must reach idle synapses too.
                self.process[f"{name}.rows.restarts"] = self.process[f"{name}.rows.restarts"].clip(min=1)
            self.process[f"{name}.{variable}"] = value
        self._applied = settings
        self.process["changed"] = [1]

    def _hold(self, bundle: str, intact: np.ndarray | None) -> None:
        """Cut synapses must not learn. Undoing their changes here spares the inner loop a test."""
        self._held[bundle] = weights = self._weights(bundle)()
        if intact is None or intact.all():
            return
        if self.wiring.event_driven(bundle):
            pairs = self.process[f"{bundle}.{PAIRS}"].reshape(-1, 2)
            self.process[f"{bundle}.{PAIRS}"] = np.where(intact[:, None], pairs, untagged(weights))
        else:
            self.process[f"{bundle}.w"] = weights

    def _weights(self, bundle: str) -> Callable[[], np.ndarray]:
        applied, held = self._applied, self._held.get(bundle, 0)  # as they are now, not when the answer comes
        holder = self.wiring.blueprint.integrals.get(bundle)
        stored = self.process.ask(f"{bundle}.{PAIRS if holder else 'w'}")
        sums = self.process.ask(f"{holder}.G_{bundle}") if holder else None

        def weights() -> np.ndarray:
            w = stored()
            if sums:
                u, c = w.reshape(-1, 2).T
                post = self.wiring.bundles[bundle].post
                w = sums().astype(np.float32).take(post, mode="clip")  # the tissue has one for all
                w *= c
                w += u
                if applied:
                    w.clip(applied[bundle, "lowest"][0], applied[bundle, "highest"][0], out=w)
            if not np.isfinite(w).all():
                name = self.wiring.plastic[bundle].name
                raise TegmentumError(f"the weights of {name} are no longer finite; check its rule")
            if applied and not (intact := applied[bundle, "intact"]).all():
                return np.where(intact, w, held)
            return w

        return weights

    @property
    def pathways(self) -> list[tuple[str, str, str]]:
        """Each plastic projection, with each pair of channels that it joins."""
        return [
            (p.name, *pair) for p in self.wiring.plastic.values() for pair in self.wiring.connections[p.name]
        ]

    def ask_mean_weights(self) -> Callable[[], np.ndarray]:
        """A function that waits for the present mean weight of each of the `pathways`."""
        asked = {bundle: self._weights(bundle) for bundle in self.wiring.plastic}
        return lambda: np.concatenate([[], *(self.wiring.channel_means(b, w()) for b, w in asked.items())])

    def current_brain(self) -> Brain:
        """The brain with the weights that it has now."""
        plastic = self.wiring.plastic.items()
        return replace(
            self.brain, learned={p.name: self.wiring.by_channels(b, self._weights(b)()) for b, p in plastic}
        )

    def sense(
        self, event: Sensation, channel: str | None = None, strength: float = 1, outcome: str | None = None
    ) -> None:
        """Deliver a sensation. An outcome's `channel` is its valence, and `outcome` is its name."""
        for group, variable, cells, value, add in self.wiring.changes(event, channel, strength, outcome):
            self.process.fill(f"{group}.{variable}", cells, value, add)

    @property
    def episodic(self) -> list[str]:
        """The bundles whose tags are erased when an episode begins."""
        return self.wiring.blueprint.episodic

    def erase_tags(self) -> None:
        for bundle in self.episodic:
            if self.wiring.event_driven(bundle):
                # Every tag has then faded wholly, and a fresh start of the bundle makes that final.
                self.process[f"{TISSUE}.E_{bundle}"] = [0]
            else:
                self.process[f"{bundle}.tag"] = np.zeros(len(self.wiring.bundles[bundle].pre))
        if self.episodic:
            self.process["restart"] = [1]

    def run(self, steps: int) -> None:
        self.process.run(steps)
        self.step += steps

    def listen(self, actions: Sequence[str]) -> None:
        """Start to count the motor spikes of some actions."""
        motor, quorum = self.brain.circuit.motor, np.zeros(len(self.channels), np.int32)
        self._listening = {action: self._column[motor, action] for action in actions} if motor else {}
        for action, column in self._listening.items():
            quorum[column] = self.brain.channels[str(motor)][action]
        self.process["quorum"] = quorum

    def decide(self, steps: int) -> str | None:
        """Run until one action's channel is the first to fire as many spikes as it has cells."""
        self.step, lacking = self.process.decide(steps)
        reached = [action for action, column in self._listening.items() if lacking[column] == 0]
        if len(reached) > 1:  # a dead heat moves nothing: the count starts again
            self.listen(list(self._listening))
        return reached[0] if len(reached) == 1 else None

    def drain(self) -> Activity:
        return self.ask_activity()()

    def ask_activity(self) -> Callable[[], Activity]:
        """A function that waits for what was recorded up to now."""
        tables = ("spikes", "counts", "levels", "voltages", "diverged")
        asked = [self.process.ask(name, empty=True) for name in tables]
        return lambda: self._activity(*(answer() for answer in asked))

    def _activity(
        self,
        spikes: np.ndarray,
        counts: np.ndarray,
        levels: np.ndarray,
        voltages: np.ndarray,
        diverged: np.ndarray,
    ) -> Activity:
        if not np.isfinite(levels).all():
            raise TegmentumError(
                "a modulator's level is no longer finite; check the parameters that were set"
            )
        if diverged.size:
            raise self._divergence(*diverged[:2])
        counts = counts.reshape(-1, len(self.channels))
        levels = levels.reshape(len(counts), len(self.brain.circuit.modulators))
        voltages = voltages.reshape(len(voltages) // max(self._probes, 1), self._probes)
        return Activity(spikes[::2], spikes[1::2], counts, levels, voltages)

    def _divergence(self, array: int, cell: int) -> TegmentumError:
        group = next(name for name, (k, *_) in self.process.arrays.items() if k == array).partition(".")[0]
        places = self.wiring.blueprint.cells.items()
        population = next(name for name, (own, cells) in places if own == group and cell < cells.stop)
        return TegmentumError(
            f"the cells of {population} diverged at dt = {self.brain.circuit['dt']:g} ms: their variables "
            "are no longer finite. Set a smaller dt, or give their model a method such as exponential_euler"
        )
