"""Decides what to record from a simulation, and moves it to disk as the run goes."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from tegmentum.circuits.brain import Brain
from tegmentum.engine.simulation import Activity, Cell, Simulation
from tegmentum.recording.spool import Spool

_SAMPLE = 12  # cells per population, or 2 per channel if that is more
_CUE_SAMPLE = 40  # time cells fire one after another, so a raster needs more
_PROBES = 3  # cells per channel
_EVERY = 20.0  # simulated seconds between readings
_USUAL_SYNAPSES = 500_000  # reading more takes longer, so it is done less often


def chosen_cells(brain: Brain, record: Sequence[str]) -> tuple[list[Cell], list[Cell]]:
    """The cells whose spikes and whose voltages are kept. `record` holds ``all``, ``NAME`` or ``NAME.v``."""

    def evenly_spaced(population: str, channel: str, wanted: int) -> list[Cell]:
        size = brain.channels[population][channel]
        wanted = min(wanted, size)
        return [(population, channel, int((k + 0.5) * size / wanted)) for k in range(wanted)]

    in_full = {brain.circuit.roles.error, brain.circuit.roles.negative_error, *record}
    units, probes = [], []
    for name, sizes in brain.channels.items():
        sensory = brain.circuit.populations[name].channels == "stimulus"
        for channel, size in sizes.items():
            if name in in_full or "all" in record:
                sample = size
            elif sensory and channel in brain.cues:
                sample = _CUE_SAMPLE
            else:
                sample = max(2, _SAMPLE // len(sizes))
            units += evenly_spaced(name, channel, sample)
            if f"{name}.v" in record:
                probes += evenly_spaced(name, channel, _PROBES)
    return units, probes


class _Reading(NamedTuple):
    """Data that the simulator has been asked for."""

    step: int
    receive: Callable[[], Any]
    store: Callable[[Any], None]


class Recorder:
    """The recording starts when this is made, which must be at the edge of a bin."""

    def __init__(self, simulation: Simulation, units: list[Cell], probes: list[Cell]) -> None:
        self._simulation, brain = simulation, simulation.brain
        simulation.drain()
        simulation.record(units, probes)
        self._origin = self._activity_read = self._weights_read = simulation.step
        self._every = simulation.steps(_EVERY)
        synapses = sum(len(simulation.wiring.bundles[name].pre) for name in simulation.wiring.plastic)
        self.weight_cost = 1 + synapses // _USUAL_SYNAPSES
        """How many times longer than usual it takes to read this brain's weights."""
        self.spool = Spool(
            simulation.dt,
            simulation.bin_steps * simulation.dt,
            units,
            [(name, channel, brain.channels[name][channel]) for name, channel in simulation.channels],
            list(brain.circuit.modulators),
            simulation.pathways,
            probes,
        )
        self._pending: deque[_Reading] = deque()
        self.intact = True
        """False once a write to the spool has failed half-way."""
        self.sample_weights(always=True)

    def collect(self) -> None:
        """Call it whenever time has passed."""
        if self._simulation.step - self._activity_read >= self._every:
            previous = self._activity_read
            self._ask_activity()
            self._store(until=previous)  # meanwhile the simulator works on the time since then

    def sample_weights(self, always: bool = False) -> None:
        """Record the mean weights, if they are due. Call it before each trial."""
        step = self._simulation.step
        if always or step - self._weights_read >= self._every * self.weight_cost:
            self._weights_read = step
            store = partial(self.spool.add_weights, (step - self._origin) * self._simulation.dt)
            self._pending.append(_Reading(step, self._simulation.ask_mean_weights(), store))

    def flush(self) -> None:
        """Wait for the simulator, and store all that has happened."""
        self._ask_activity()
        self._store(until=self._simulation.step)

    def _ask_activity(self) -> None:
        self._activity_read = self._simulation.step
        self._pending.append(_Reading(self._activity_read, self._simulation.ask_activity(), self._add))

    def _store(self, until: int) -> None:
        while self._pending and self._pending[0].step <= until:
            data = self._pending[0].receive()  # one that fails stays first, so that the spool gets no gap
            self.intact = False
            self._pending.popleft().store(data)
            self.intact = True

    def _add(self, activity: Activity) -> None:
        self.spool.add_spikes(activity.steps - self._origin, activity.units)
        self.spool.add_counts(activity.counts)
        self.spool.add_levels(activity.levels)
        self.spool.add_voltages(activity.voltages)
