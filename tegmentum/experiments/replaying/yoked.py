"""A simulated animal that is yoked to a real one: it deliberates, and then makes the real one's choice."""

from collections.abc import Sequence
from functools import cache

from numpy.random import Generator

from tegmentum.engine.simulation import Simulation
from tegmentum.experiments.animal import Animal
from tegmentum.experiments.replaying.script import CHOICE_TO_OUTCOME
from tegmentum.interventions import Treatment

# The deliberation has used up the time of a race, so light hastens the action's motor cells: Hz, and for how
# many seconds at most. The weak light gives a burst like a free choice's; the strong one is a last resort.
_LIGHTS = ((25, 0.07), (300, 0.03))
_TAGGING = 0.1  # seconds before a free choice in which synapses are tagged, given their lag


class YokedAnimal(Animal):
    def __init__(self, simulation: Simulation, treatment: Treatment, rng: Generator) -> None:
        super().__init__(simulation, treatment, rng)
        self._gate: Treatment | None = None
        self._only = cache(self._letting_through)

    def _letting_through(self, action: str | None, light: float = 0) -> Treatment:
        """The treatment under which the motor cells of one action at most can fire."""
        brain = self.simulation.brain
        motor = brain.circuit.populations[str(brain.circuit.motor)]
        others = {f"{motor.name}@{other}": 1.0 for other in brain.actions if other != action}
        driven = light and "light" in motor.model.equations
        return Treatment(silence=others, drive={f"{motor.name}@{action}": light} if driven else {})

    def _set_gate(self, gate: Treatment | None) -> None:
        self._active = [treatment for treatment in self._active if treatment is not self._gate]
        self._active += [gate] if gate else []
        self._gate = gate
        self._apply()

    def deliberate(self, actions: Sequence[str], seconds: float) -> None:
        """Offer actions while selection is held back.

        It takes longer than a free choice, so learning begins only near its end, with no older tags.
        """
        self._offered = self.time
        self._learning_paused = True
        self._set_gate(self._only(None))
        for name in actions:
            self.simulation.sense("offer", name)
        self.wait(seconds - _TAGGING)
        self.simulation.erase_tags()
        self._pause_learning(False)
        self.wait(_TAGGING)

    def take(self, action: str | None, actions: Sequence[str]) -> None:
        """End the deliberation on `actions` with this one, or with none, and carry it out."""
        simulation = self.simulation
        end = simulation.step + simulation.steps(CHOICE_TO_OUTCOME)
        if action is not None:
            simulation.sense("offer_off")
            simulation.sense("offer", action)
            simulation.listen([action])
            for light, seconds in _LIGHTS:
                self._set_gate(self._only(action, light))
                if self._pass(seconds, simulation.decide):
                    break
            self._set_gate(self._only(action))
        self._withdraw_offer(self._offered, actions, action)
        self.wait((end - simulation.step) * simulation.dt)
        self._set_gate(None)

    def restore_settings(self) -> None:
        """Put this animal's treatments back, after something else has used its simulation."""
        self._apply()
