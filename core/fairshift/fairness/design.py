"""The feature matrix, laid out for quick products."""

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Matrix

_WELL_FILLED = 0.2
_BLOCK_ROWS = 8192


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
        dense = np.zeros((len(self._in_dense),) * 2)
        for start in range(0, len(weights), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            block = self._dense[rows] * np.sqrt(weights[rows, None])
            dense += block.T @ block
        by_column = self._sparse_by_column.copy()
        by_column.data *= weights[by_column.indices]
        mixed = by_column @ self._dense
        gram = np.block([[dense, mixed.T], [mixed, (by_column @ self._sparse).toarray()]])
        return gram[np.ix_(self._order, self._order)]

    def gram_diagonal(self, weights: Floats) -> Floats:
        return self._joined(weights @ self._dense**2, self._sparse_by_column.power(2) @ weights)

    def _joined(self, of_dense: Floats, of_sparse: Floats) -> Floats:
        return np.concatenate([of_dense, of_sparse])[self._order]
