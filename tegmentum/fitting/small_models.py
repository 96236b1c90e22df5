"""The small models of choice that a circuit is judged beside, fitted by maximum likelihood.

Each gives an action the log-odds ``weights @ features + preference[state, action]``. They start afresh where
the circuit does. If there are several states, each model is fitted twice, learning in each state apart and
across all of them, and the version that fits the training trials better is kept.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_banded
from scipy.optimize import minimize

from tegmentum.fitting.losses import LogLoss

HISTORY = 10
"""The trials that the logistic regression looks back on."""
_STEP = 1e-6


@dataclass(frozen=True)
class Choices:
    """An array for each thing that is known of the trials. Missed trials are left out."""

    loss: LogLoss
    reward: np.ndarray
    state: np.ndarray
    """Numbered from 0."""
    life: np.ndarray
    """A number for each stretch of trials through which learning carries on."""


class _History:
    """The trials, sorted so that those which learn from each other are neighbours."""

    def __init__(self, choices: Choices, by_state: bool) -> None:
        group = choices.life * (choices.state.max() + 1) + choices.state * by_state
        self.order = np.argsort(group, kind="stable")
        self._group = group[self.order]
        self.chosen = np.eye(choices.loss.offered.shape[1])[choices.loss.chosen[self.order]]
        self.paid = self.chosen * choices.reward[self.order, None]

    def before(self, values: np.ndarray, trials: int = 1) -> np.ndarray:
        """Each trial's view of the values some trials earlier; 0 before the first."""
        earlier = np.zeros_like(values)
        earlier[trials:] = values[:-trials] * (self._group[trials:] == self._group[:-trials])[:, None]
        return earlier

    def values(self, learning_rate: float, decay: float = 0) -> np.ndarray:
        """Q before each trial. ``Q[t] = kept * Q[t - 1] + learned`` is a system of two diagonals."""
        kept = self.before(np.where(self.chosen, 1 - learning_rate, 1 - decay)).T.ravel()
        learned = self.before(learning_rate * self.paid).T.ravel()
        diagonals = [np.ones_like(kept), -np.roll(kept, -1)]
        return solve_banded((1, 0), diagonals, learned).reshape(-1, len(self.chosen)).T


class _Model(NamedTuple):
    features: Callable[..., list[np.ndarray]]
    """From a history and the rates."""
    rates: int
    biased: bool
    ridge: float = 0.05
    """The precision of a prior on each weight. It keeps a few trials from making the model overconfident."""


def _recent_trials(history: _History) -> list[np.ndarray]:
    return [
        history.before(past, lag + 1) for past in (history.chosen, history.paid) for lag in range(HISTORY)
    ]


MODELS = {
    "q_learner": _Model(lambda history, alpha: [history.values(alpha)], rates=1, biased=False),
    "forgetting_q_learner": _Model(
        lambda history, alpha, decay: [history.values(alpha, decay), history.before(history.chosen)],
        rates=2,
        biased=True,
    ),
    "logistic_regression": _Model(_recent_trials, rates=0, biased=True, ridge=1),
}


def predictions(choices: Choices, training: np.ndarray) -> dict[str, np.ndarray]:
    """Each model's log-odds for every trial and action, when it is fitted to the `training` trials alone."""
    histories = [_History(choices, by_state) for by_state in {False, bool(choices.state.any())}]
    loss, found = choices.loss.of_rows(training), {}
    for name, model in MODELS.items():
        versions = [_fitted(model, history, choices, training) for history in histories]
        found[name] = min(versions, key=lambda predicted: loss.total(predicted[training]))
    return found


def _fitted(model: _Model, history: _History, choices: Choices, training: np.ndarray) -> np.ndarray:
    # A state may tell which action pays, so with several even the plain Q-learner gets its preferences.
    biased = model.biased or choices.state.any()
    shape = (choices.state.max() + 1, history.chosen.shape[1])
    places = np.argsort(history.order)
    loss, states = choices.loss.of_rows(training), choices.state[training]

    def features(rates: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.array([feature[rows] for feature in model.features(history, *rates)])

    first_rates = np.full(model.rates, 0.4)
    rows = places[training]
    first = features(first_rates, rows)
    splits = [model.rates, model.rates + len(first)]

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        rates, weights, preferences = np.split(parameters, splits)
        now = features(rates, rows) if model.rates else first
        excess = loss.gradient(odds := np.tensordot(weights, now, 1) + preferences.reshape(shape)[states])
        nudged = [features(rates + step, rows) for step in _STEP * np.eye(model.rates)]
        by_rate = [weights @ np.tensordot(then - now, excess) / _STEP for then in nudged]
        by_preference = np.zeros(shape)
        if biased:
            np.add.at(by_preference, states, excess)
        linear = parameters[model.rates :]
        by_linear = np.concatenate([np.tensordot(now, excess), by_preference.ravel()]) + model.ridge * linear
        return loss.total(odds) + model.ridge / 2 * linear @ linear, np.concatenate([by_rate, by_linear])

    start = np.concatenate([first_rates, np.zeros(len(first) + np.prod(shape))])
    bounds = [(0, 1)] * model.rates + [(None, None)] * (len(start) - model.rates)
    best = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x
    rates, weights, preferences = np.split(best, splits)
    return np.tensordot(weights, features(rates, places), 1) + preferences.reshape(shape)[choices.state]
