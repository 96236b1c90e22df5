"""A brain as an ordinary Brian2 network, for users to take away and for tests to check the engine with."""

from collections.abc import Iterable
from dataclasses import replace

import brian2 as b2

from tegmentum.circuits.brain import Brain
from tegmentum.circuits.circuit import Circuit
from tegmentum.circuits.condition import Condition
from tegmentum.engine.blueprint import RENAMED, Blueprint
from tegmentum.engine.builder import build
from tegmentum.engine.simulation import Simulation
from tegmentum.engine.values import Wiring
from tegmentum.errors import unknown
from tegmentum.populations.population import Sensation


class PlainNetwork(b2.Network):
    """Groups have their populations' names, synapses are ``source_to_target``, modulators in ``tissue``."""

    def __init__(self, brain: Brain, seed: int) -> None:
        blueprint = Blueprint(brain, tuned=False)
        super().__init__(*build(blueprint))
        self._wiring = wiring = Wiring(brain, blueprint, seed)
        for name, synapses in wiring.bundles.items():
            if len(synapses.pre):
                self[name].connect(i=synapses.pre, j=synapses.post)
            else:
                self[name].active = False
        for (name, variable), value in (wiring.initial() | wiring.settings(Condition(brain))).items():
            if (part := self[name]).active:
                own = variable if variable in part.equations else variable + RENAMED
                setattr(part, f"{own}_", value[0] if len(value) == 1 else value)

    def cells(self, population: str, channel: str | None = None) -> b2.Subgroup:
        """A population or one of its channels, to monitor or to connect to."""
        channels = self._wiring.brain.channels
        if population not in channels:
            raise unknown("population", population, channels)
        if channel is not None and channel not in channels[population]:
            raise unknown(f"channel of {population}", channel, channels[population])
        group, cells = self._wiring.span(population, channel)
        return self[group][cells]

    def sense(
        self, event: Sensation, channel: str | None = None, strength: float = 1, outcome: str | None = None
    ) -> None:
        """Between runs, do what a task does: ``sense("cue", "tone")``, ``sense("outcome", "appetitive")``.

        `outcome` is the name of an outcome, for populations that have a channel for each.
        """
        known = dict.fromkeys(
            name for names in self._wiring.brain.channels.values() for name in names if name
        )
        if channel is not None and channel not in known:
            raise unknown("cue, state, action or valence", channel, known)
        if outcome is not None and outcome not in self._wiring.brain.outcomes:
            raise unknown("outcome", outcome, self._wiring.brain.outcomes)
        for group, variable, cells, value, add in self._wiring.changes(event, channel, strength, outcome):
            state = self[group].state(variable, use_units=False)
            state[cells] = f"{variable} + {value}" if add else value  # a string suits every device


def plain_network(
    subject: Circuit | Brain,
    *,
    cues: Iterable[str] = (),
    states: Iterable[str] = (),
    actions: Iterable[str] = (),
    outcomes: Iterable[str] = (),
    seed: int = 0,
) -> PlainNetwork:
    """A Brian2 ``Network`` with a brain's wiring, weights and lesions, and naive cells for any new names.

    `seed` fixes the cells' first state, and the wiring of a new brain; ``brian2.seed`` fixes the noise.
    """
    brain = Brain.of(subject).with_channels(cues, states, actions, outcomes)
    brain = replace(brain, seed=seed) if brain.seed is None else brain
    with Simulation(brain, seed) as simulation:  # it checks the equations, and measures resting release
        return PlainNetwork(simulation.brain, seed)
