"""Returning a running simulation to an earlier state, while its clock and its recording go on."""

from tegmentum.engine.simulation import Simulation


class Snapshot:
    """The cells, modulators and plastic synapses of a simulation, as they are now.

    Take it and restore it at rest, and under the same settings: spikes on their way are not part of it.
    """

    def __init__(self, simulation: Simulation) -> None:
        self._process = process = simulation.process
        changing = {*simulation.wiring.blueprint.groups, *simulation.wiring.plastic}
        self._arrays = {
            name: process[name]
            for name in process.arrays
            if name.partition(".")[0] in changing and "._" not in name
        }

    def restore(self) -> None:
        for name, values in self._arrays.items():
            self._process[name] = values
        self._process["changed"] = [1]
