"""Returning a running simulation to an earlier state, while its recording goes on."""

from tegmentum.engine.simulation import Simulation


class Snapshot:
    """The cells, modulators and plastic synapses of a simulation, as they are now.

    Take it and restore it at rest, and under the same settings: spikes on their way are not part of it.
    Both set the equations' ``t`` to 0, so that the times that cells remember keep their meaning.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, process = simulation, simulation.process
        simulation.start_clock()
        changing = {*simulation.wiring.blueprint.groups, *simulation.wiring.plastic}
        self._arrays = {
            name: process[name]
            for name in process.arrays
            if name.partition(".")[0] in changing and "._" not in name
        }

    def restore(self) -> None:
        self._simulation.start_clock()
        for name, values in self._arrays.items():
            self._simulation.process[name] = values
        self._simulation.process["changed"] = [1]
