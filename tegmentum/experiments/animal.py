"""A simulated brain as a task's subject: it senses, waits and acts, under the experimenter's windows."""

import heapq
import json
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import count
from typing import Any

from numpy.random import Generator

from tegmentum.circuits.condition import Condition
from tegmentum.engine.simulation import Simulation
from tegmentum.engine.values import Values
from tegmentum.interventions import Treatment, Window
from tegmentum.populations.population import VALENCES
from tegmentum.tasks import Phase, Trial

_LONGEST_RUN = 10.0  # seconds between two chances to save spikes or to stop
SETTLING = 30.0
"""Seconds of rest under new treatments, in which the set points of dopamine adapt to them."""
_NO_LEARNING = Treatment(learning=False)


def _lasting(treatment: Treatment) -> dict[str, Any]:
    """What in a treatment could move dopamine's resting level: not a sham, a clamp or frozen weights."""
    strengths = treatment.model_dump(include={"lesion", "silence", "drive"})
    real = {kind: {name: size for name, size in sizes.items() if size} for kind, sizes in strengths.items()}
    parameters = {name: value for name, value in treatment.set.items() if not name.endswith(".clamp")}
    return real | {"gain": treatment.gain, "drug": treatment.drug, "set": parameters}


class Animal:
    """The `Subject` that a simulation plays. It logs the trials, events and choices for the recording."""

    def __init__(self, simulation: Simulation, treatment: Treatment, rng: Generator) -> None:
        self.simulation, self._rng = simulation, rng
        self.between: Callable[[], None] = lambda: None
        """Called whenever time has passed."""
        self.trials: list[tuple[Any, ...]] = []
        self.events: list[tuple[Any, ...]] = []
        self.choices: list[tuple[Any, ...]] = []
        self._origin = 0
        self._reward = 0.0
        self._state, self._features = "", dict[str, float]()
        self._context: str | None = None
        self._cues: dict[str, Mapping[str, float]] = {}
        """The cues that are on, each with its stimuli and their strengths."""
        self._continuous = self._interrupted = self._learning_paused = False
        self._windows: list[Window] = []
        self._timers: list[tuple[int, int, Window, Callable[[], None]]] = []
        """A heap of the step that is due, the order of asking, the window, and what to do then."""
        self._order = count()
        self._active: list[Treatment] = [treatment]
        self._phase: Phase | None = None
        self._known: dict[int, Treatment] = {}
        """Treatments by their `id`, which stands for them in the cache of settings."""
        # A replay switches between a few settings for each action.
        self._settings = lru_cache(maxsize=8 + 4 * len(simulation.brain.actions))(self._compute_settings)
        self._apply()

    @property
    def time(self) -> float:
        return (self.simulation.step - self._origin) * self.simulation.dt

    def start_clock(self) -> None:
        self._origin = self.simulation.step
        self.simulation.start_clock()

    # The experimenter's side.

    def enter(self, phase: Phase) -> None:
        """End the last phase's treatments, its open windows included, and begin this one's."""
        if phase is not self._phase:
            self.close_windows(self._phase.window if self._phase else ())
            needs_rest = self._adapts and _lasting(phase) != _lasting(self._phase or Treatment())
            self._active = [t for t in self._active if t is not self._phase] + [phase]
            self._phase = phase
            self._apply()
            if needs_rest:
                self._rest()
            if phase.context != self._context:
                self.context(phase.context)

    def close_windows(self, windows: Sequence[Window]) -> None:
        """End those of these windows that are still open."""
        ending, timers = set(map(id, windows)), sorted(self._timers)
        self._timers = [timer for timer in timers if id(timer[2]) not in ending]
        for *_, window, action in timers:
            if id(window) in ending:
                action()

    @property
    def _adapts(self) -> bool:
        return any(
            modulator.adapts_when_silent for modulator in self.simulation.brain.circuit.modulators.values()
        )

    def _rest(self) -> None:
        """Take the animal out of the task, so that it can adapt to a treatment before it learns again."""
        self._pause_learning(True)
        if self._context is not None:
            self.context(None)
        self._leave_state()
        self.simulation.sense("end")
        self.wait(SETTLING)

    def play(self, trial: Trial, windows: Sequence[Window]) -> None:
        """Play a trial under the run's `windows` and those of its phase."""
        self._pause_learning(False)
        # One draw per window whatever the trial, so that windows do not shift each other's.
        drawn = [w for w in (*windows, *trial.phase.window) if self._rng.random() < w.probability]
        self._windows = [w for w in drawn if not w.trials or trial.type in w.trials]
        start, self._reward = self.time, 0.0
        self._continuous, self._interrupted = trial.continuous, False
        if not trial.continuous:
            self.simulation.erase_tags()
        self._trigger("start", "")
        trial.play(self)
        if not (trial.continuous and self._interrupted):
            self._leave_state()
        if not trial.continuous:
            self.simulation.sense("end")
        self._trigger("end", "")
        self._windows = []
        self.trials.append((start, self.time, trial.phase.name, trial.type, self._reward))

    def _compute_settings(self, active: tuple[int, ...]) -> Values:
        return self.simulation.wiring.settings(
            Condition(self.simulation.brain, [self._known[k] for k in active])
        )

    def _apply(self) -> None:
        active = [*self._active, _NO_LEARNING] if self._learning_paused else self._active
        self._known |= {id(treatment): treatment for treatment in active}
        self.simulation.apply(self._settings(tuple(dict.fromkeys(map(id, active)))))

    def _pause_learning(self, paused: bool) -> None:
        if paused != self._learning_paused:
            self._learning_paused = paused
            self._apply()

    def _switch(self, treatment: Treatment, on: bool) -> None:
        places = [k for k, active in enumerate(self._active) if active is treatment]
        if on:
            self._active.append(treatment)
        elif places:
            del self._active[places[0]]
        if on or places:
            self._apply()

    def _trigger(self, kind: str, name: str) -> None:
        for window in self._windows:
            if window.event == kind and window.name in (None, name):
                trial, stop = len(self.trials), window.at + window.duration
                self._after(window.at, window, partial(self._mark, "window", window.label, trial=trial))
                self._after(stop, window, partial(self._mark, "window_off", window.label, trial=trial))
                for on, off in window.intervals():
                    self._after(on, window, partial(self._switch, window, on=True))
                    self._after(off, window, partial(self._switch, window, on=False))

    def _after(self, seconds: float, window: Window, action: Callable[[], None]) -> None:
        due = self.simulation.step + self.simulation.steps(seconds)
        heapq.heappush(self._timers, (due, next(self._order), window, action))

    def _mark(
        self, kind: str, name: str = "", amount: float = float("nan"), trial: int | None = None
    ) -> None:
        self.events.append((self.time, len(self.trials) if trial is None else trial, kind, name, amount))
        self._trigger(kind, name)

    def _leave_state(self) -> None:
        for feature in self._features:
            self.simulation.sense("state_off", feature)
        self._state, self._features = "", {}

    def _pass(self, seconds: float, run: Callable[[int], str | None]) -> str | None:
        """Let time pass, from timer to timer, until it is up or `run` returns an action."""
        simulation = self.simulation
        end = simulation.step + simulation.steps(seconds)
        while simulation.step < end:
            while self._timers and self._timers[0][0] <= simulation.step:
                heapq.heappop(self._timers)[-1]()
            stop = min(end, self._timers[0][0] if self._timers else end)
            action = run(min(stop - simulation.step, simulation.steps(_LONGEST_RUN)))
            self.between()
            if action is not None:
                return action
        return None

    # The task's side.

    def wait(self, seconds: float) -> None:
        self._pass(seconds, self.simulation.run)

    def context(self, name: str | None) -> None:
        if self._context is not None:
            self.simulation.sense("context_off", self._context)
        if name is not None:
            self.simulation.sense("context", name)
        self._context = name
        self._mark("context", name or "")

    def cue(self, name: str, features: Mapping[str, float] | None = None) -> None:
        self._cues[name] = features or {name: 1}
        for stimulus, strength in self._cues[name].items():
            self.simulation.sense("cue", stimulus, strength)
        self._mark("cue", name)

    def cue_off(self, name: str) -> None:
        for stimulus, strength in self._cues.pop(name).items():
            if not any(stimulus in stimuli for stimuli in self._cues.values()):
                self.simulation.sense("cue_off", stimulus, strength)
        self._mark("cue_off", name)

    def state(self, name: str, features: Mapping[str, float] | None = None) -> None:
        self._leave_state()
        self._state, self._features = name, dict(features or {name: 1})
        for feature, strength in self._features.items():
            self.simulation.sense("state", feature, strength)
        self._mark("state", name)

    def outcome(self, amount: float, name: str) -> None:
        self.simulation.sense("outcome", VALENCES[amount < 0], abs(amount), outcome=name)
        self._reward += amount
        self._mark("outcome", name, amount)

    def omission(self, amount: float, name: str) -> None:
        self._mark("omission", name, amount)

    def breakpoint(self, lever: str, presses: int) -> None:
        self._mark("breakpoint", lever, presses)

    def choose(self, actions: Sequence[str], timeout: float) -> str | None:
        offered = self.time
        for name in actions:
            self.simulation.sense("offer", name)
        self.simulation.listen(actions)
        action = self._pass(timeout, self.simulation.decide)
        self._withdraw_offer(offered, actions, action)
        return action

    def _withdraw_offer(self, offered: float, actions: Sequence[str], action: str | None) -> None:
        self.simulation.sense("offer_off")
        reaction_time = float("nan") if action is None else self.time - offered
        self.choices.append(
            (offered, len(self.trials), self._state, json.dumps(actions), action, reaction_time)
        )
        if action is not None:
            self._trigger("choice", action)

    def interrupt(self) -> None:
        self._interrupted = True
        if not self._continuous:
            # Plasticity stops until the next trial, so that leaving the last state teaches nothing.
            self._pause_learning(True)
