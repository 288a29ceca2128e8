"""The weighted, penalised logistic loss. θ holds the coefficients, then the intercept."""

from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.fairness.design import Design

_OVERFLOW = 700.0


@dataclass(frozen=True, eq=False)
class Evaluation:
    theta: Floats
    value: float
    gradient: Floats
    error: Floats  # each row's probability of the wrong label


class LogisticLoss:
    """Σ wᵢ log(1 + exp(−yᵢ d(xᵢ))) + (l2 / 2)‖coefficients‖²."""

    def __init__(self, X: Matrix, positive: Mask, weights: Floats | None, l2: float) -> None:
        self.design = Design(X)
        self.size = self.design.size
        self.penalty = np.append(np.full(X.shape[1], float(l2)), 0.0)
        self._against = np.where(positive, -1.0, 1.0)
        self.reweigh(np.ones(len(positive)) if weights is None else weights)

    def reweigh(self, weights: Floats) -> None:
        self.weights, self._signed_weights = weights, self._against * weights

    def start(self) -> Floats:
        """The best constant model, which every covariance constraint allows."""
        odds = self.weights[self._against < 0].sum() / self.weights[self._against > 0].sum()
        return np.append(np.zeros(self.size - 1), np.log(odds))

    def split(self, theta: Floats) -> tuple[Floats, Floats]:
        """Coefficients and intercepts for the caller's own, uncentred, columns."""
        return theta[..., :-1], theta[..., -1] - theta[..., :-1] @ self.design.centre

    def at(self, theta: Floats) -> Evaluation:
        # This is the solver's whole cost, so it works in place.
        wrongness = self.design.times(theta)
        wrongness *= self._against
        value = 0.5 * (self.penalty * theta) @ theta
        if wrongness.max() > _OVERFLOW:  # out there the loss is linear
            value += self.weights @ np.maximum(wrongness - _OVERFLOW, 0)
            wrongness = np.minimum(wrongness, _OVERFLOW)
        odds = np.exp(wrongness, out=wrongness)  # serves both the loss and its gradient
        spare = np.log1p(odds)
        value += self.weights @ spare
        error = np.divide(odds, np.add(odds, 1, out=spare), out=odds)
        pull = np.multiply(self._signed_weights, error, out=spare)
        gradient = self.penalty * theta + self.design.weighted_sum(pull)
        return Evaluation(theta, float(value), gradient, error)

    def hessian(self, at: Evaluation) -> Floats:
        return self.design.gram(self._curvature(at)) + np.diag(self.penalty)

    def hessian_diagonal(self, at: Evaluation) -> Floats:
        return self.design.gram_diagonal(self._curvature(at)) + self.penalty

    def _curvature(self, at: Evaluation) -> Floats:
        return self.weights * at.error * (1 - at.error)
