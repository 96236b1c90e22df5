"""The search for the best point of a unit cube, when each evaluation is slow and noisy.

CMA-ES chooses the points. It sees only each evaluation's loss, but an evaluation gives far more: a prediction
for every trial. Regressing those on the points gives an emulator of the circuit, in which the spiking noise
has been averaged away. The emulator's best point joins each generation, and the last one is the estimate.
"""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from cmaes import CMA
from scipy.optimize import minimize

from tegmentum.fitting.losses import Loss

GENERATION = 8
"""Evaluations that can run at once. It does not follow the number of cores, so neither does the result."""
_FIRST_SPREAD = 0.25
_REACH = 2.0  # standard deviations of the evaluated points, beyond which the emulator is not trusted
_FLAT_PRIOR = 12  # the precision of a uniform distribution from 0 to 1


class Estimate(NamedTuple):
    point: np.ndarray
    covariance: np.ndarray


class Search:
    """Ask for a generation's points, and tell their predictions. The same seed asks the same again."""

    def __init__(self, loss: Loss, start: np.ndarray, seed: int) -> None:
        self._loss, self._start = loss, start
        self._strategy = CMA(
            start.clip(0.2, 0.8),
            _FIRST_SPREAD,
            bounds=np.tile([0.0, 1.0], (len(start), 1)),
            seed=seed % 2**32,
            population_size=GENERATION,
        )
        self.points: list[np.ndarray] = []
        self.losses: list[float] = []
        self._predictions: list[np.ndarray] = []

    def ask(self) -> list[np.ndarray]:
        first = self.estimate().point if self.points else self._start
        return [first, *(self._strategy.ask() for _ in range(GENERATION - 1))]

    def tell(self, points: list[np.ndarray], predictions: list[np.ndarray]) -> None:
        losses = [self._loss.total(predicted) for predicted in predictions]
        self._strategy.tell(list(zip(points, losses, strict=True)))
        self.points += points
        self.losses += losses
        self._predictions += predictions

    def estimate(self) -> Estimate:
        """The best point so far, and how uncertain the data and the circuit's noise leave it."""
        ranks = np.argsort(np.argsort(self.losses))
        weights = np.exp(-((ranks / len(ranks)) ** 2))  # so that it is most faithful near the best points
        emulator = _Emulator(np.array(self.points), np.array(self._predictions), weights)

        def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
            predicted = emulator.predict(point)
            slope = np.tensordot(emulator.slopes(point), self._loss.gradient(predicted), predicted.ndim)
            return self._loss.total(predicted), slope

        reach = emulator.centre[:, None] + np.outer(emulator.spread, [-_REACH, _REACH])
        best = minimize(cost, emulator.centre, jac=True, method="L-BFGS-B", bounds=reach.clip(0, 1)).x
        return Estimate(best, emulator.covariance(best, self._loss))


class _Emulator:
    """Each prediction as a quadratic function of the point, by weighted least squares."""

    def __init__(self, points: np.ndarray, predictions: np.ndarray, weights: np.ndarray) -> None:
        self.centre = np.average(points, axis=0, weights=weights)
        self.spread = np.sqrt(np.average((points - self.centre) ** 2, axis=0, weights=weights)) + 1e-9
        dimensions = len(self.centre)
        self._pairs = np.array(list(combinations_with_replacement(range(dimensions), 2))).T
        terms = np.array([self._terms(point) for point in points])
        # With few points the ridge leaves little but the linear terms.
        ridge = np.diag([1e-6] * (1 + dimensions) + [1] * self._pairs.shape[1])
        self._solver = np.linalg.solve((terms.T * weights) @ terms + ridge, terms.T * weights)
        self._coefficients = np.tensordot(self._solver, predictions, 1)
        self._residuals = predictions - np.tensordot(terms, self._coefficients, 1)
        self._weights = weights
        self._freedom = weights @ ((np.eye(len(points)) - terms @ self._solver) ** 2).sum(axis=1) + 1e-9

    def predict(self, point: np.ndarray) -> np.ndarray:
        return np.tensordot(self._terms(point), self._coefficients, 1)

    def slopes(self, point: np.ndarray) -> np.ndarray:
        """The derivative of the predictions along each dimension."""
        return np.tensordot(self._term_slopes(point), self._coefficients, 1)

    def covariance(self, point: np.ndarray, loss: Loss) -> np.ndarray:
        """Laplace's approximation at the best point, widened by the emulator's own error."""
        predicted = self.predict(point)
        influence = self._term_slopes(point) @ self._solver
        slope_error = influence @ influence.T  # for each unit of variance in the residuals
        # Noise gives the emulator slopes even for a parameter that does nothing. They are no information.
        noise = self._weights @ np.diag(loss.curvature(predicted, self._residuals)) / self._freedom
        sizes, axes = np.linalg.eigh(loss.curvature(predicted, self.slopes(point)) - noise * slope_error)
        from_data = (axes / (sizes.clip(0) + _FLAT_PRIOR)) @ axes.T
        loss_errors = np.tensordot(self._residuals, loss.gradient(predicted), predicted.ndim)
        loss_variance = self._weights @ loss_errors**2 / self._freedom
        return from_data + loss_variance * from_data @ slope_error @ from_data

    def _terms(self, point: np.ndarray) -> np.ndarray:
        z = (point - self.centre) / self.spread
        return np.concatenate([[1], z, z[self._pairs].prod(axis=0)])

    def _term_slopes(self, point: np.ndarray) -> np.ndarray:
        z, unit = (point - self.centre) / self.spread, np.eye(len(point))
        first, second = self._pairs
        products = unit[:, first] * z[second] + unit[:, second] * z[first]
        return np.hstack([np.zeros((len(z), 1)), unit, products]) / self.spread[:, None]
