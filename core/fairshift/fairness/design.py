"""The design matrix of a linear model, stored so that its products are quick.

An encoded table has a few full columns and many rare categories. With the former dense and the
latter sparse, XᵀWX costs a quarter of what it does all sparse or all dense. A long table is also
cut into blocks of rows, which fit the processor's cache and can be shared among its cores. The cuts
depend on the number of rows alone, so every sum is the same whatever the number of cores.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.threads import in_parallel

Result = TypeVar("Result")

_DENSE_COLUMN_SHARE = 0.2  # a column with more non-zero entries than this is stored dense
_DENSE_PRODUCT_SHARE = 0.1  # from this share of non-zero entries on, a dense product is quicker
_BLOCK_ROWS = 60_000  # at most; in far longer blocks a row costs up to twice as much
_COPIED_ROWS = 2048  # a dense XᵀWX is summed over so many at a time, so X is never copied whole


class Design:
    """X with a final column of ones, in `blocks` of rows.

    The dense columns are centred, or one that lies far from 0, such as a year, would be nearly
    collinear with the intercept. `centre` has what was subtracted from each column.
    """

    def __init__(self, X: Matrix) -> None:
        n_rows, n_features = X.shape
        if sparse.issparse(X):
            X = sparse.csr_array(X)
            n_filled = np.bincount(X.indices, minlength=n_features)
        else:
            n_filled = np.count_nonzero(X, axis=0)
        is_dense = n_filled > _DENSE_COLUMN_SHARE * n_rows
        self.size = n_features + 1
        self.centre = np.where(is_dense, X.sum(axis=0, dtype=float) / n_rows, 0)

        n_blocks = math.ceil(n_rows / _BLOCK_ROWS)
        if n_blocks == 1:
            self.blocks = [Block(X, slice(None), is_dense, self.centre)]
            return
        length = math.ceil(n_rows / n_blocks)

        def block_from(start: int) -> Block:
            rows = slice(start, start + length)
            return Block(X[rows], rows, is_dense, self.centre)

        self.blocks = in_parallel([partial(block_from, row) for row in range(0, n_rows, length)])

    def by_block(self, work: Callable[["Block"], Result]) -> list[Result]:
        """Return what `work` gives for each block, in order."""
        if len(self.blocks) == 1:  # the solver asks hundreds of times, so even small costs add up
            return [work(self.blocks[0])]
        return in_parallel([partial(work, block) for block in self.blocks])

    def times(self, theta: Floats) -> Floats:
        """Return Xθ, each row's margin."""
        return np.concatenate(self.by_block(lambda block: block.times(theta)))

    def gram(self, weights: Floats) -> Floats:
        """Return XᵀWX, where W has these non-negative row weights on its diagonal."""
        return np.sum(self.by_block(lambda block: block.gram(weights[block.rows])), axis=0)

    def gram_diagonal(self, weights: Floats) -> Floats:
        """Return the diagonal of XᵀWX, without forming the matrix."""
        return np.sum(self.by_block(lambda block: block.gram_diagonal(weights[block.rows])), axis=0)


class Block:
    """Some `rows` of a `Design`. Its methods are the design's, on those rows alone."""

    def __init__(self, X: Matrix, rows: slice, is_dense: Mask, centre: Floats) -> None:
        n_rows, n_features = X.shape
        self.rows = rows
        split = _split_sparse_matrix if sparse.issparse(X) else _split_dense_matrix
        dense, self._sparse_transposed = split(X, is_dense)
        self._dense = np.ones((n_rows, dense.shape[1] + 1), order="F")
        np.subtract(dense, centre[is_dense], out=self._dense[:, :-1])
        self._sparse_csc = self._sparse_transposed.T  # few long columns beat many short rows
        self._sparse = self._sparse_csc.tocsr()

        self._dense_columns = np.append(np.flatnonzero(is_dense), n_features)
        self._sparse_columns = np.flatnonzero(~is_dense)
        stored_order = np.concatenate([self._dense_columns, self._sparse_columns])
        self._original_order = np.argsort(stored_order)

    def times(self, theta: Floats) -> Floats:
        from_dense = self._dense @ theta[self._dense_columns]
        from_sparse = self._sparse_csc @ theta[self._sparse_columns]
        return from_dense + from_sparse

    def weighted_sum(self, weights: Floats) -> Floats:
        """Return Xᵀw, for one weight a row."""
        return self._in_order(weights @ self._dense, self._sparse_transposed @ weights)

    def gram(self, weights: Floats) -> Floats:
        if self._sparse.nnz > _DENSE_PRODUCT_SHARE * np.prod(self._sparse.shape):
            gram = _dense_gram(self._dense_copy_of_all_columns, weights, len(self._original_order))
        else:
            gram = self._gram_by_sparse_products(weights)
        return gram[np.ix_(self._original_order, self._original_order)]

    def gram_diagonal(self, weights: Floats) -> Floats:
        of_dense = np.einsum("i,ij,ij->j", weights, self._dense, self._dense)  # with no copy
        of_sparse = self._sparse_transposed.power(2) @ weights
        return self._in_order(of_dense, of_sparse)

    def _gram_by_sparse_products(self, weights: Floats) -> Floats:
        """Return XᵀWX with the dense columns first, from its dense, mixed and sparse parts."""
        n_dense = len(self._dense_columns)
        dense_by_dense = _dense_gram(lambda rows: self._dense[rows].copy("F"), weights, n_dense)
        weighted = self._sparse_transposed.copy()
        weighted.data *= weights.take(weighted.indices)
        sparse_by_dense = weighted @ self._dense
        sparse_by_sparse = (weighted @ self._sparse).toarray()
        return np.block([[dense_by_dense, sparse_by_dense.T], [sparse_by_dense, sparse_by_sparse]])

    def _dense_copy_of_all_columns(self, rows: slice) -> Floats:
        return np.hstack([self._dense[rows], self._sparse[rows].toarray()])

    def _in_order(self, of_dense: Floats, of_sparse: Floats) -> Floats:
        """Return one value for each column, in the order of X's own columns."""
        return np.concatenate([of_dense, of_sparse])[self._original_order]


def _split_sparse_matrix(X: Matrix, is_dense: Mask) -> tuple[Floats, Matrix]:
    """Return the marked columns as an array, and the transpose of the rest as a CSR matrix."""
    transposed = X.T.tocsr()
    return transposed[is_dense].toarray().T, transposed[~is_dense].astype(float, copy=False)


def _split_dense_matrix(X: Floats, is_dense: Mask) -> tuple[Floats, Matrix]:
    """Return the marked columns as an array, and the transpose of the rest as a CSR matrix."""
    if is_dense.all():
        return X, sparse.csr_array((0, len(X)))
    # Several times quicker than scipy's own conversion.
    flat_indices = np.flatnonzero(np.not_equal(X, 0, order="C") & ~is_dense)
    rows, columns = np.divmod(flat_indices, max(X.shape[1], 1))
    transposed = sparse.csr_array((X[rows, columns], (columns, rows)), X.shape[::-1])
    return X[:, is_dense], transposed[~is_dense]


def _dense_gram(copy_rows: Callable[[slice], Floats], weights: Floats, width: int) -> Floats:
    """Return XᵀWX, where `copy_rows` gives a dense copy of some rows of X, of this `width`."""
    gram = np.zeros((width, width))
    for start in range(0, len(weights), _COPIED_ROWS):
        rows = slice(start, start + _COPIED_ROWS)
        copied = copy_rows(rows)
        copied *= np.sqrt(weights[rows, None])
        gram += copied.T @ copied
    return gram
