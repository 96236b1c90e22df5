"""How far some predictions are from the data, as a negative log-likelihood in nats."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import log_softmax, softmax


class Loss(Protocol):
    """Predictions have a row for each observation."""

    def total(self, predicted: np.ndarray) -> float: ...

    def gradient(self, predicted: np.ndarray) -> np.ndarray:
        """The total's derivative by each prediction."""

    def curvature(self, predicted: np.ndarray, changes: np.ndarray) -> np.ndarray:
        """The Fisher information about the size of each of several changes to the predictions."""


@dataclass(frozen=True)
class LogLoss:
    """For choices. Predictions are log-odds, with a column for each action."""

    chosen: np.ndarray
    """The column of each trial's choice."""
    offered: np.ndarray
    """Whether each action was on offer."""

    def each(self, predicted: np.ndarray) -> np.ndarray:
        """The loss of each trial."""
        return -log_softmax(self._among_offered(predicted), axis=1)[np.arange(len(self.chosen)), self.chosen]

    def total(self, predicted: np.ndarray) -> float:
        return float(self.each(predicted).sum())

    def probabilities(self, predicted: np.ndarray) -> np.ndarray:
        return softmax(self._among_offered(predicted), axis=1)

    def gradient(self, predicted: np.ndarray) -> np.ndarray:
        excess = self.probabilities(predicted)
        excess[np.arange(len(self.chosen)), self.chosen] -= 1
        return excess

    def curvature(self, predicted: np.ndarray, changes: np.ndarray) -> np.ndarray:
        p = self.probabilities(predicted)
        centred = changes - (changes * p).sum(axis=2, keepdims=True)
        scaled = (centred * np.sqrt(p)).reshape(len(changes), -1)
        return scaled @ scaled.T

    def of_rows(self, rows: np.ndarray) -> "LogLoss":
        return LogLoss(self.chosen[rows], self.offered[rows])

    def _among_offered(self, predicted: np.ndarray) -> np.ndarray:
        return np.where(self.offered, predicted, -np.inf)


@dataclass(frozen=True)
class SquaredError:
    """For rates and fluorescence, with normal errors whose variance is that of the residuals."""

    recorded: np.ndarray

    def total(self, predicted: np.ndarray) -> float:
        return len(self.recorded) / 2 * float(np.log(self._variance(predicted)))

    def gradient(self, predicted: np.ndarray) -> np.ndarray:
        return (predicted - self.recorded) / self._variance(predicted)

    def curvature(self, predicted: np.ndarray, changes: np.ndarray) -> np.ndarray:
        # Neighbouring bins of a trace err together, so they tell less than as many independent ones would.
        errors = predicted - self.recorded
        variance = self._variance(predicted)
        alike = np.clip(errors[1:] @ errors[:-1] / len(errors) / variance, 0, 0.99)
        return changes @ changes.T / variance * (1 - alike) / (1 + alike)

    def _variance(self, predicted: np.ndarray) -> float:
        return float(np.mean((predicted - self.recorded) ** 2)) + 1e-12
