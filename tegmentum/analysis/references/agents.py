"""Textbook learners that play tasks as the animal does. They are tabular, or linear where states overlap."""

import json
import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random

from tegmentum.tasks.protocol import HORIZON, SELECTION, STEP

Features = Mapping[str, float]

GAMMA = math.exp(-STEP / HORIZON)
"""The discount per step of 0.4 s under the circuit's default horizon of 4 s."""
FADED = 1e-4
"""Traces below this are dropped."""
BETWEEN_TRIALS = "(between trials)"
"""The state of an agent in the intervals of a continuous task that has no context."""


def default_gamma(step_time: float) -> float:
    """The discount per step of this many seconds, under the circuit's default horizon."""
    return GAMMA ** (step_time / STEP)


@dataclass(eq=False, kw_only=True)
class Agent(ABC):
    """A `Subject` that logs what it senses and learns whenever its state changes."""

    alpha: float = 0.1
    gamma: float | None = None
    """The discount per step of the task, by default that of a horizon of 4 s. Longer stays count more."""

    def __post_init__(self) -> None:
        self.weights: dict[str, float] = defaultdict(float)
        """Feature to value."""
        self.action_weights: dict[str, dict[str, float]] = defaultdict(dict)
        """Feature to action to value or preference."""
        self.start_run(seed=0)

    def start_run(self, seed: int, continuous: bool = False, step_time: float = STEP) -> None:
        """Clear the clock and the logs, and keep what was learned."""
        self.time, self.trial = 0.0, -1
        self.events: list[tuple[float, int, str, str, float]] = []
        self.choices: list[tuple[float, int, str, str, str, float]] = []
        self.errors: list[float] = []
        self.predictions: list[float] = []
        self.preferences: list[dict[str, float]] = []
        self.trial_reward = self.trial_error = 0.0
        self._rng = Random(seed)
        self._step = step_time
        self._gamma = default_gamma(step_time) if self.gamma is None else self.gamma
        self._continuous, self._learning = continuous, False
        self._context: str | None = None
        self._forget()

    def start_trial(self, learning: bool) -> None:
        self.trial += 1
        self.trial_reward = self.trial_error = 0.0
        self._learning, self._interrupted = learning, False
        if not self._continuous:
            self._forget()

    def end_trial(self) -> None:
        if not self._continuous:
            self._advance({}, self._discount())
        elif not self._interrupted:
            self._advance({self._context or BETWEEN_TRIALS: 1.0}, self._discount())

    def end_run(self) -> None:
        """Give an error to the events that still lack one."""
        if len(self.errors) < len(self.events):
            self._advance(self._features, self._discount())

    def wait(self, seconds: float) -> None:
        self.time += seconds

    def context(self, name: str | None) -> None:
        self._context = name
        self.events.append((self.time, self.trial + 1, "context", name or "", math.nan))

    def cue(self, name: str, features: Features | None = None) -> None:
        self._log("cue", name)

    def cue_off(self, name: str) -> None:
        self._log("cue_off", name)

    def state(self, name: str, features: Features | None = None) -> None:
        self._log("state", name)
        self._state = name
        self._advance(features or {name: 1.0}, self._discount())

    def outcome(self, amount: float, name: str) -> None:
        self._log("outcome", name, amount)
        self.trial_reward += amount
        self._reward += amount * self._discount(free=self._step)

    def omission(self, amount: float, name: str) -> None:
        self._log("omission", name, amount)

    def breakpoint(self, lever: str, presses: int) -> None:
        self._log("breakpoint", lever, presses)

    def choose(self, actions: Sequence[str], timeout: float) -> str:
        self._policy = dict(zip(actions, self._softmax(actions), strict=True))
        [self._action] = self._rng.choices(actions, list(self._policy.values()))
        self.preferences.append({action: self._action_weight(self._features, action) for action in actions})
        self.choices.append(
            (self.time, self.trial, self._state, json.dumps(list(actions)), self._action, SELECTION)
        )
        self.time += SELECTION
        return self._action

    def interrupt(self) -> None:
        self._interrupted = True
        if not self._continuous:
            self._forget()

    @abstractmethod
    def value(self, features: Features) -> float: ...

    @abstractmethod
    def _expected(self) -> float:
        """The estimate that the present step puts to the test."""

    @abstractmethod
    def _learn(self, error: float, discount: float) -> None: ...

    def _drive(self, action: str) -> float:
        return 0.0

    def _softmax(self, actions: Sequence[str]) -> list[float]:
        for feature in self._features:
            for action in actions:
                self.action_weights[feature].setdefault(action, 0.0)
        drives = [self._drive(action) for action in actions]
        odds = [math.exp(drive - max(drives)) for drive in drives]
        return [part / sum(odds) for part in odds]

    def _action_weight(self, features: Features, action: str) -> float:
        return sum(level * self.action_weights[name].get(action, 0.0) for name, level in features.items())

    def _nudge(self, action: str, change: float) -> None:
        for name, level in self._features.items():
            weights = self.action_weights[name]
            weights[action] = weights.get(action, 0.0) + change * level

    def _log(self, kind: str, name: str = "", amount: float = math.nan) -> None:
        self.events.append((self.time, self.trial, kind, name, amount))

    def _discount(self, free: float = 0.0) -> float:
        """Over the present stay; the textbooks leave a reward within one step undiscounted."""
        return self._gamma ** max(0.0, round((self.time - self._entered - free) / self._step, 6))

    def _forget(self) -> None:
        """Begin an episode, with no state and no traces."""
        self._state = ""
        self._traces: dict[str, float] = {}
        self._enter({})

    def _enter(self, features: Features) -> None:
        self._features, self._entered, self._reward = features, self.time, 0.0
        self._action, self._policy = "", {}

    def _advance(self, features: Features, discount: float) -> None:
        """Close the present step, and credit its error to the events since the last one."""
        prediction = self.value(features)
        error = self._reward + discount * prediction - self._expected()
        self.trial_error += error
        fresh = len(self.events) - len(self.errors)
        self.errors += [error] * fresh
        self.predictions += [prediction] * fresh
        if self._learning:
            self._learn(error, discount)
        self._enter(features)


@dataclass(eq=False, kw_only=True)
class TD(Agent):
    """TD(lambda) with replacing traces. It learns values only, and chooses at random."""

    lam: float = 0.0

    def value(self, features: Features) -> float:
        return sum(level * self.weights.get(name, 0.0) for name, level in features.items())

    def _expected(self) -> float:
        return self.value(self._features)

    def _learn(self, error: float, discount: float) -> None:
        traces = self._traces | {
            name: max(x, self._traces.get(name, 0)) for name, x in self._features.items()
        }
        for name, trace in traces.items():
            self.weights[name] += self.alpha * error * trace
        decay = discount * self.lam
        self._traces = {name: trace * decay for name, trace in traces.items() if trace * decay > FADED}


@dataclass(eq=False, kw_only=True)
class ActorCritic(TD):
    """A TD(lambda) critic whose error moves a softmax actor along the policy gradient."""

    actor_alpha: float = 0.5
    beta: float = 1.0

    def _drive(self, action: str) -> float:
        return self.beta * self._action_weight(self._features, action)

    def _learn(self, error: float, discount: float) -> None:
        super()._learn(error, discount)
        for action, probability in self._policy.items():
            self._nudge(action, self.actor_alpha * error * ((action == self._action) - probability))


@dataclass(eq=False, kw_only=True)
class QLearning(Agent):
    """Watkins's one-step Q-learning with softmax choice. A step with no selection has the action ``""``."""

    beta: float = 5.0

    def value(self, features: Features) -> float:
        actions = {action for name in features for action in self.action_weights[name]}
        return max((self._action_weight(features, action) for action in actions), default=0.0)

    def _expected(self) -> float:
        return self._action_weight(self._features, self._action)

    def _drive(self, action: str) -> float:
        return self.beta * self._action_weight(self._features, action)

    def _learn(self, error: float, discount: float) -> None:
        self._nudge(self._action, self.alpha * error)


@dataclass(eq=False, kw_only=True)
class SerialCompound(TD):
    """TD(lambda) for conditioning, with a feature for each tick since each cue (Sutton & Barto 1990)."""

    lam: float = 0.9
    tick: float = 0.1
    reset: bool = True
    """Whether an outcome ends the cues' sequences."""

    def start_trial(self, learning: bool) -> None:
        super().start_trial(learning)
        if not self._continuous:
            self._onsets.clear()
            self._start, self._ticks = self.time, 0

    def end_trial(self) -> None:
        if not self._continuous:
            super().end_trial()
            self._start = math.inf

    def start_run(self, seed: int, continuous: bool = False, step_time: float = STEP) -> None:
        super().start_run(seed, continuous, step_time)
        self._onsets: dict[str, tuple[int, float]] = {}
        """Each stimulus's tick of onset and its strength."""
        self._start, self._ticks = 0.0 if continuous else math.inf, 0  # no ticks between episodes

    def cue(self, name: str, features: Features | None = None) -> None:
        super().cue(name)
        for stimulus, strength in (features or {name: 1.0}).items():
            self._onsets[stimulus] = self._ticks, strength

    def outcome(self, amount: float, name: str) -> None:
        super().outcome(amount, name)
        if self.reset:
            self._onsets.clear()

    def wait(self, seconds: float) -> None:
        super().wait(seconds)
        while (self._ticks + 0.5) * self.tick < self.time - self._start:
            features = {
                f"{name}+{(self._ticks - onset) * self.tick:g}": strength
                for name, (onset, strength) in self._onsets.items()
            }
            if self._context:
                features[self._context] = 1.0
            self._advance(features, self._discount())
            self._ticks += 1

    def _discount(self, free: float = 0.0) -> float:
        return 1.0 if free else self._gamma ** (self.tick / self._step)
