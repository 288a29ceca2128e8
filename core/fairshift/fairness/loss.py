"""The weighted, penalised logistic loss, with its gradient and its Hessian.

    f(θ) = Σ wᵢ log(1 + exp(−yᵢ xᵢᵀθ)) + ½ θᵀPθ

Here yᵢ is ±1, wᵢ is a row's weight and P is the penalty. θ holds the coefficients, and then the
intercept, which is not penalised.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.fairness.design import Block, Design

_LARGEST_EXPONENT = 700.0  # exp overflows a float at about 710


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The loss's `value` and `gradient` at one θ."""

    theta: Floats
    value: float
    gradient: Floats
    error: Floats  # each row's predicted probability of the wrong label


class LogisticLoss:
    """The loss f(θ) on some rows. θ is on the centred columns of `design`: see `split`.

    `positive` marks the rows whose label is positive. The `penalty` P is a matrix, or a number
    that multiplies the identity.
    """

    def __init__(self, X: Matrix, positive: Mask, weights: Floats | None, penalty: Matrix) -> None:
        self.design = Design(X)
        self.size = self.design.size
        if np.isscalar(penalty):
            penalty = penalty * sparse.eye_array(X.shape[1])
        self.penalty = sparse.csr_array(penalty, dtype=float, copy=True)
        self.penalty.resize(self.size, self.size)  # with zeros, so the intercept is not penalised
        self.positive = positive
        self._minus_y = np.where(positive, -1.0, 1.0)
        self.reweigh(np.ones(len(positive)) if weights is None else weights)

    def reweigh(self, weights: Floats) -> None:
        """Replace the rows' weights."""
        self.weights = weights
        self._signed_weights = self._minus_y * weights

    def start(self) -> Floats:
        """Return the θ of the best constant model, which every covariance constraint allows."""
        positive_weight = self.weights[self._minus_y < 0].sum()
        negative_weight = self.weights[self._minus_y > 0].sum()
        return np.append(np.zeros(self.size - 1), np.log(positive_weight / negative_weight))

    def split(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return the coefficients and the intercept for the caller's own, uncentred, columns.

        `theta` may hold several models, one a row.
        """
        coef = theta[..., :-1]
        return coef, theta[..., -1] - coef @ self.design.centre

    def joined(self, coef: Floats, intercept: Floats) -> Floats:
        """Return the θ of a model on the uncentred columns. This is the inverse of `split`."""
        return np.append(coef, intercept + coef @ self.design.centre)

    def at(self, theta: Floats) -> Evaluation:
        """Return the loss and its gradient at θ."""
        penalty_gradient = self.penalty @ theta
        value = 0.5 * penalty_gradient @ theta
        gradient = penalty_gradient
        error = np.empty(len(self.weights))
        for block_value, block_gradient in self.design.by_block(partial(self._on, theta, error)):
            value += block_value
            gradient += block_gradient
        return Evaluation(theta, float(value), gradient, error)

    def _on(self, theta: Floats, error: Floats, block: Block) -> tuple[float, Floats]:
        """Return one block's part of the loss and of its gradient, and fill its rows of `error`."""
        # This is nearly all of the solver's cost, so it reuses two arrays through `out=`.
        rows = block.rows
        weights = self.weights[rows]
        negative_margin = block.times(theta)
        negative_margin *= self._minus_y[rows]
        value = 0.0
        if negative_margin.max() > _LARGEST_EXPONENT:  # out there, log(1 + exp(z)) is linear in z
            value += float(weights @ np.maximum(negative_margin - _LARGEST_EXPONENT, 0))
            negative_margin = np.minimum(negative_margin, _LARGEST_EXPONENT)

        odds_of_error = np.exp(negative_margin, out=negative_margin)
        row_losses = np.log1p(odds_of_error)
        value += float(weights @ row_losses)

        odds_plus_one = np.add(odds_of_error, 1, out=row_losses)
        np.divide(odds_of_error, odds_plus_one, out=error[rows])
        gradient_weights = np.multiply(self._signed_weights[rows], error[rows], out=odds_plus_one)
        return value, block.weighted_sum(gradient_weights)

    def hessian(self, at: Evaluation) -> Floats:
        return self.design.gram(self._hessian_weights(at)) + self.penalty

    def hessian_diagonal(self, at: Evaluation) -> Floats:
        return self.design.gram_diagonal(self._hessian_weights(at)) + self.penalty.diagonal()

    def _hessian_weights(self, at: Evaluation) -> Floats:
        """Return wᵢ pᵢ (1 − pᵢ), the second derivative of each row's loss in its margin."""
        return self.weights * at.error * (1 - at.error)
