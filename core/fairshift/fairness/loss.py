"""The weighted, penalised logistic loss, with its gradient and its Hessian.

    f(θ) = Σ wᵢ log(1 + exp(−yᵢ xᵢᵀθ)) + ½ θᵀPθ

Here yᵢ is ±1, wᵢ is a row's weight and P is the penalty. θ holds the coefficients, and then the
intercept, which is not penalised.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Mask, Matrix

_DENSE_COLUMN_SHARE = 0.2  # a column with more non-zero entries than this is stored dense
_DENSE_PRODUCT_SHARE = 0.1  # from this share of non-zero entries on, a dense product is quicker
_BLOCK_ROWS = 2048  # XᵀWX is summed over blocks of rows, so that X is never copied whole
_LARGEST_EXPONENT = 700.0  # exp overflows a float at about 710


class Design:
    """The design matrix: X with a final column of ones. Full columns are dense, the rest sparse.

    An encoded table has a few full columns and many rare categories. Held so, its Hessian costs
    a quarter of what it does all sparse or all dense. The dense columns are centred, or one that
    lies far from 0, such as a year, would be nearly collinear with the intercept. `centre` has
    what was subtracted from each column.
    """

    def __init__(self, X: Matrix) -> None:
        n_rows, n_features = X.shape
        split = _split_sparse_matrix if sparse.issparse(X) else _split_dense_matrix
        is_dense, dense, self._sparse = split(X)
        self.size = n_features + 1

        self.centre = np.zeros(n_features)
        self.centre[is_dense] = dense.mean(axis=0)
        self._dense = np.ones((n_rows, dense.shape[1] + 1), order="F")
        np.subtract(dense, self.centre[is_dense], out=self._dense[:, :-1])

        self._sparse_transposed = self._sparse.T.tocsr()
        self._sparse_csc = self._sparse_transposed.T  # few long columns beat many short rows

        self._dense_columns = np.append(np.flatnonzero(is_dense), n_features)
        self._sparse_columns = np.flatnonzero(~is_dense)
        stored_order = np.concatenate([self._dense_columns, self._sparse_columns])
        self._original_order = np.argsort(stored_order)

    def times(self, theta: Floats) -> Floats:
        """Return Xθ, each row's margin."""
        from_dense = self._dense @ theta[self._dense_columns]
        from_sparse = self._sparse_csc @ theta[self._sparse_columns]
        return from_dense + from_sparse

    def weighted_sum(self, weights: Floats) -> Floats:
        """Return Xᵀw, for one weight a row."""
        return self._in_order(weights @ self._dense, self._sparse_transposed @ weights)

    def gram(self, weights: Floats) -> Floats:
        """Return XᵀWX, where W has these non-negative row weights on its diagonal."""
        if self._sparse.nnz > _DENSE_PRODUCT_SHARE * np.prod(self._sparse.shape):
            gram = _gram_in_blocks(self._dense_copy_of_all_columns, weights, self.size)
        else:
            gram = self._gram_by_sparse_products(weights)
        return gram[np.ix_(self._original_order, self._original_order)]

    def gram_diagonal(self, weights: Floats) -> Floats:
        """Return the diagonal of XᵀWX, without forming the matrix."""
        of_dense = weights @ self._dense**2
        of_sparse = self._sparse_transposed.power(2) @ weights
        return self._in_order(of_dense, of_sparse)

    def _gram_by_sparse_products(self, weights: Floats) -> Floats:
        """Return XᵀWX with the dense columns first, from its dense, mixed and sparse blocks."""
        n_dense = len(self._dense_columns)
        dense_by_dense = _gram_in_blocks(lambda rows: self._dense[rows].copy("F"), weights, n_dense)
        weighted = self._sparse_transposed.copy()
        weighted.data *= weights[weighted.indices]
        sparse_by_dense = weighted @ self._dense
        sparse_by_sparse = (weighted @ self._sparse).toarray()
        return np.block([[dense_by_dense, sparse_by_dense.T], [sparse_by_dense, sparse_by_sparse]])

    def _dense_copy_of_all_columns(self, rows: slice) -> Floats:
        return np.hstack([self._dense[rows], self._sparse[rows].toarray()])

    def _in_order(self, of_dense: Floats, of_sparse: Floats) -> Floats:
        """Return one value for each column, in the order of X's own columns."""
        return np.concatenate([of_dense, of_sparse])[self._original_order]


def _split_sparse_matrix(X: Matrix) -> tuple[Mask, Floats, Matrix]:
    """Return which columns are well filled, those as an array, and the rest as a CSR matrix."""
    X = sparse.csr_array(X)
    n_rows, n_features = X.shape
    is_dense = np.bincount(X.indices, minlength=n_features) > _DENSE_COLUMN_SHARE * n_rows
    return is_dense, X[:, is_dense].toarray(), X[:, ~is_dense]


def _split_dense_matrix(X: Floats) -> tuple[Mask, Floats, Matrix]:
    """Return which columns are well filled, those as an array, and the rest as a CSR matrix."""
    n_rows, n_features = X.shape
    is_nonzero = np.not_equal(X, 0, order="C")
    is_dense = np.count_nonzero(is_nonzero, axis=0) > _DENSE_COLUMN_SHARE * n_rows
    # Several times quicker than scipy's own conversion.
    flat_indices = np.flatnonzero(is_nonzero & ~is_dense)
    rows, columns = np.divmod(flat_indices, max(n_features, 1))
    rest = sparse.csr_array((X[rows, columns], (rows, columns)), X.shape)
    return is_dense, X[:, is_dense], rest[:, ~is_dense]


def _gram_in_blocks(copy_rows: Callable[[slice], Floats], weights: Floats, width: int) -> Floats:
    """Return XᵀWX, where `copy_rows` gives a dense copy of some rows of X, of this `width`."""
    gram = np.zeros((width, width))
    for start in range(0, len(weights), _BLOCK_ROWS):
        rows = slice(start, start + _BLOCK_ROWS)
        block = copy_rows(rows)
        block *= np.sqrt(weights[rows, None])
        gram += block.T @ block
    return gram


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
        # This is nearly all of the solver's cost, so it reuses two arrays through `out=`.
        negative_margin = self.design.times(theta)
        negative_margin *= self._minus_y
        penalty_gradient = self.penalty @ theta
        value = 0.5 * penalty_gradient @ theta
        if negative_margin.max() > _LARGEST_EXPONENT:  # out there, log(1 + exp(z)) is linear in z
            value += self.weights @ np.maximum(negative_margin - _LARGEST_EXPONENT, 0)
            negative_margin = np.minimum(negative_margin, _LARGEST_EXPONENT)

        odds_of_error = np.exp(negative_margin, out=negative_margin)
        row_losses = np.log1p(odds_of_error)
        value += self.weights @ row_losses

        odds_plus_one = np.add(odds_of_error, 1, out=row_losses)
        error = np.divide(odds_of_error, odds_plus_one, out=odds_of_error)
        gradient_weights = np.multiply(self._signed_weights, error, out=odds_plus_one)
        gradient = penalty_gradient + self.design.weighted_sum(gradient_weights)
        return Evaluation(theta, float(value), gradient, error)

    def hessian(self, at: Evaluation) -> Floats:
        return self.design.gram(self._hessian_weights(at)) + self.penalty

    def hessian_diagonal(self, at: Evaluation) -> Floats:
        return self.design.gram_diagonal(self._hessian_weights(at)) + self.penalty.diagonal()

    def _hessian_weights(self, at: Evaluation) -> Floats:
        """Return wᵢ pᵢ (1 − pᵢ), the second derivative of each row's loss in its margin."""
        return self.weights * at.error * (1 - at.error)
