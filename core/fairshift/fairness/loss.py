"""The weighted, penalised logistic loss. θ holds the coefficients, then the intercept."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Mask, Matrix

_WELL_FILLED = 0.2
_WORTH_FILLING = 0.1  # from this share of entries on, a dense product is the quicker
_BLOCK_ROWS = 2048
_OVERFLOW = 700.0


class Design:
    """X with a final column of ones: its well-filled columns dense, and the rest sparse.

    An encoded table has a few full columns and many rare categories. Held so, its Hessian costs
    a quarter of what it does all sparse or all dense. The dense columns are centred, or one that
    lies far from 0, such as a year, would be hard to tell from the intercept.
    """

    def __init__(self, X: Matrix) -> None:
        rows, width = X.shape
        if sparse.issparse(X):
            X = sparse.csr_array(X)
            is_dense = np.bincount(X.indices, minlength=width) > _WELL_FILLED * rows
            dense, self._sparse = X[:, is_dense].toarray(), X[:, ~is_dense]
        else:
            filled = np.not_equal(X, 0, order="C")
            is_dense = np.count_nonzero(filled, axis=0) > _WELL_FILLED * rows
            dense = X[:, is_dense]
            # Several times quicker than scipy's own conversion.
            row, column = np.divmod(np.flatnonzero(filled & ~is_dense), max(width, 1))
            self._sparse = sparse.csr_array((X[row, column], (row, column)), X.shape)[:, ~is_dense]
        self.size = width + 1
        self.centre = np.zeros(width)
        self.centre[is_dense] = dense.mean(axis=0)
        self._dense = np.ones((rows, dense.shape[1] + 1), order="F")
        np.subtract(dense, self.centre[is_dense], out=self._dense[:, :-1])
        self._sparse_by_column = self._sparse.T.tocsr()
        self._sparse_as_columns = self._sparse_by_column.T  # few long columns beat many short rows
        self._in_dense = np.append(np.flatnonzero(is_dense), width)
        self._in_sparse = np.flatnonzero(~is_dense)
        self._order = np.argsort(np.concatenate([self._in_dense, self._in_sparse]))

    def times(self, theta: Floats) -> Floats:
        """Xθ."""
        return (
            self._dense @ theta[self._in_dense] + self._sparse_as_columns @ theta[self._in_sparse]
        )

    def weighted_sum(self, weights: Floats) -> Floats:
        """Xᵀw."""
        return self._joined(weights @ self._dense, self._sparse_by_column @ weights)

    def gram(self, weights: Floats) -> Floats:
        """XᵀWX."""
        is_full = self._sparse.nnz > _WORTH_FILLING * np.prod(self._sparse.shape)
        gram = np.zeros((self.size if is_full else len(self._in_dense),) * 2)
        for start in range(0, len(weights), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = self._dense[rows]
            block = np.hstack([block, self._sparse[rows].toarray()]) if is_full else block.copy("F")
            block *= np.sqrt(weights[rows, None])
            gram += block.T @ block
        if not is_full:
            by_column = self._sparse_by_column.copy()
            by_column.data *= weights[by_column.indices]
            mixed = by_column @ self._dense
            gram = np.block([[gram, mixed.T], [mixed, (by_column @ self._sparse).toarray()]])
        return gram[np.ix_(self._order, self._order)]

    def gram_diagonal(self, weights: Floats) -> Floats:
        return self._joined(weights @ self._dense**2, self._sparse_by_column.power(2) @ weights)

    def _joined(self, of_dense: Floats, of_sparse: Floats) -> Floats:
        return np.concatenate([of_dense, of_sparse])[self._order]


@dataclass(frozen=True, eq=False)
class Evaluation:
    theta: Floats
    value: float
    gradient: Floats
    error: Floats  # each row's probability of the wrong label


class LogisticLoss:
    """Σ wᵢ log(1 + exp(−yᵢ d(xᵢ))) + ½ θᵀPθ, where the `penalty` P is a matrix or a number."""

    def __init__(self, X: Matrix, positive: Mask, weights: Floats | None, penalty: Matrix) -> None:
        self.design = Design(X)
        self.size = self.design.size
        if np.isscalar(penalty):
            penalty = penalty * sparse.eye_array(X.shape[1])
        self.penalty = sparse.csr_array(penalty, dtype=float, copy=True)
        self.penalty.resize(self.size, self.size)  # the intercept goes free
        self.positive, self._against = positive, np.where(positive, -1.0, 1.0)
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

    def joined(self, coef: Floats, intercept: Floats) -> Floats:
        """The reverse of `split`."""
        return np.append(coef, intercept + coef @ self.design.centre)

    def at(self, theta: Floats) -> Evaluation:
        # This is the solver's whole cost, so it works in place.
        wrongness = self.design.times(theta)
        wrongness *= self._against
        shrinkage = self.penalty @ theta
        value = 0.5 * shrinkage @ theta
        if wrongness.max() > _OVERFLOW:  # out there the loss is linear
            value += self.weights @ np.maximum(wrongness - _OVERFLOW, 0)
            wrongness = np.minimum(wrongness, _OVERFLOW)
        odds = np.exp(wrongness, out=wrongness)  # serves both the loss and its gradient
        spare = np.log1p(odds)
        value += self.weights @ spare
        error = np.divide(odds, np.add(odds, 1, out=spare), out=odds)
        pull = np.multiply(self._signed_weights, error, out=spare)
        gradient = shrinkage + self.design.weighted_sum(pull)
        return Evaluation(theta, float(value), gradient, error)

    def hessian(self, at: Evaluation) -> Floats:
        return self.design.gram(self._curvature(at)) + self.penalty

    def hessian_diagonal(self, at: Evaluation) -> Floats:
        return self.design.gram_diagonal(self._curvature(at)) + self.penalty.diagonal()

    def _curvature(self, at: Evaluation) -> Floats:
        return self.weights * at.error * (1 - at.error)
