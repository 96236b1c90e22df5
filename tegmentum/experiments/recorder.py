"""Decides what to record from a simulation, and moves it to disk as the run goes."""

from collections import deque
from collections.abc import Callable, Sequence

from tegmentum.circuits.brain import Brain
from tegmentum.engine.simulation import Activity, Cell, Simulation
from tegmentum.recording.spool import Spool

_SAMPLE = 12  # cells per population, or 2 per channel if that is more
_CUE_SAMPLE = 40  # time cells fire one after another, so a raster needs more
_PROBES = 3  # cells per channel
_EVERY = 20.0  # seconds
_SYNAPSES_PER_LOOK = 500_000  # reading more takes longer, so it is done less often


def chosen_cells(brain: Brain, record: Sequence[str]) -> tuple[list[Cell], list[Cell]]:
    """The cells whose spikes and whose voltages are kept. `record` holds ``all``, ``NAME`` or ``NAME.v``."""

    def spaced(population: str, channel: str, wanted: int) -> list[Cell]:
        size = brain.channels[population][channel]
        wanted = min(wanted, size)
        return [(population, channel, int((k + 0.5) * size / wanted)) for k in range(wanted)]

    units, probes = [], []
    for name, sizes in brain.channels.items():
        cued = brain.circuit.populations[name].channels == "stimulus"
        for channel, size in sizes.items():
            sample = _CUE_SAMPLE if cued and channel in brain.cues else max(2, _SAMPLE // len(sizes))
            units += spaced(name, channel, size if name == "snc" or {name, "all"} & set(record) else sample)
            probes += spaced(name, channel, _PROBES * (f"{name}.v" in record))
    return units, probes


class Recorder:
    """The recording starts when this is made, which must be at the edge of a bin."""

    def __init__(self, simulation: Simulation, units: list[Cell], probes: list[Cell]) -> None:
        self._simulation, brain = simulation, simulation.brain
        simulation.drain()
        simulation.record(units, probes)
        self._origin = self._drained = self._weighed = simulation.step
        self._every = simulation.steps(_EVERY)
        synapses = sum(len(simulation.wiring.bundles[name].pre) for name in simulation.wiring.plastic)
        self._weigh_every = self._every * (1 + synapses // _SYNAPSES_PER_LOOK)
        self.spool = Spool(
            simulation.dt,
            simulation.bin_steps * simulation.dt,
            units,
            [(name, channel, brain.channels[name][channel]) for name, channel in simulation.channels],
            list(brain.circuit.modulators),
            simulation.pathways,
            probes,
        )
        self._asked: deque[tuple[int, Callable[[], None]]] = deque()
        """The step of each look that is not saved yet, and what saves it."""
        self.whole = True
        """False if saving failed half-way, so that the spool has a gap."""
        self._weigh()

    def drain(self) -> None:
        """Call it whenever time has passed."""
        if self._simulation.step - self._drained >= self._every:
            last = self._drained
            self._drain()
            self._save(until=last)  # the simulator has the time since then queued, and need not wait

    def weigh(self) -> None:
        """Call it before each trial."""
        if self._simulation.step - self._weighed >= self._weigh_every:
            self._weigh()

    def flush(self) -> None:
        """Take a last look, and save all."""
        self._drain()
        self._weigh()
        self._save(until=self._simulation.step)

    def _drain(self) -> None:
        self._drained, activity = self._simulation.step, self._simulation.ask_activity()
        self._asked.append((self._drained, lambda: self._add(activity())))

    def _weigh(self) -> None:
        self._weighed, weights = self._simulation.step, self._simulation.ask_mean_weights()
        time = (self._weighed - self._origin) * self._simulation.dt
        self._asked.append((self._weighed, lambda: self.spool.add_weights(time, weights())))

    def _save(self, until: int) -> None:
        self.whole = False
        while self._asked and self._asked[0][0] <= until:
            self._asked.popleft()[1]()
        self.whole = True

    def _add(self, activity: Activity) -> None:
        self.spool.add_spikes(activity.steps - self._origin, activity.units)
        self.spool.add_counts(activity.counts)
        self.spool.add_levels(activity.levels)
        self.spool.add_voltages(activity.voltages)
