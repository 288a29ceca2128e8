"""Feature augmentation (Daumé III, 2007): a shared copy of each feature, and one for each domain.

An old row x becomes [x, x, 0], and a new row [x, 0, x]. A penalised model then learns what the
domains have in common in the first block, and how each differs from that in its own.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Mask, Matrix, MatrixLike
from fairshift.notices import InputError
from fairshift.reading.frames import taking_any_frame
from fairshift.shift.matrices import as_matrix
from fairshift.text import Cell, Text


@taking_any_frame
def augment(X: MatrixLike, *, domain: str) -> Matrix:
    """Give each feature a shared copy, and one for each domain.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_samples, n_features)
    domain : {"old", "new"}
        Old rows become [x, x, 0], and new rows [x, 0, x].

    Returns
    -------
    ndarray or sparse matrix of shape (n_samples, 3 * n_features)
        Sparse input stays sparse.

    Examples
    --------
    >>> augment([[1, 2]], domain="new").tolist()
    [[1.0, 2.0, 0.0, 0.0, 1.0, 2.0]]
    """
    if domain not in ("old", "new"):
        template = 'domain must be "old" or "new", not {given}.'
        raise InputError(Text(template, given=Cell(repr(domain))))
    with_intercepts = with_domains(as_matrix(X), domain == "new")
    augmented = with_intercepts[:, :-2]
    return sparse.csr_matrix(augmented) if sparse.isspmatrix(X) else augmented


def with_domains(X: Matrix, is_new: Mask | bool) -> Matrix:
    """Return [x, x, 0, 1, 0] for each old row x, and [x, 0, x, 0, 1] for each new one.

    The last two columns give each domain an intercept. `is_new` is for each row, or for all.
    """
    is_new_row = np.broadcast_to(is_new, X.shape[0])
    intercepts = np.column_stack([~is_new_row, is_new_row]).astype(float)
    if sparse.issparse(X):
        copies = [sparse.diags_array(in_domain, format="csr") @ X for in_domain in intercepts.T]
        return sparse.hstack([X, *copies, sparse.csr_array(intercepts)], format="csr")
    copies = [np.where(in_domain[:, None], X, 0) for in_domain in intercepts.T]
    return np.hstack([X, *copies, intercepts])


@dataclass(frozen=True, eq=False)
class Blocks:
    """A linear model's coefficients on the columns of `with_domains`, by block."""

    shared: Floats
    old_only: Floats
    new_only: Floats
    new_intercept: Floats

    @classmethod
    def of(cls, coef: Floats) -> "Blocks":
        """Split the coefficients along their last axis. Any other axis is for several models."""
        shared, old_only, new_only = np.split(coef[..., :-2], 3, axis=-1)
        return cls(shared, old_only, new_only, coef[..., -1])


def new_weights_to_try(old_rows: int, new_rows: int) -> list[float]:
    """Return candidates for each new row's weight, where an old row's is 1.

    They are 1, the weight at which both domains weigh the same in total, and the geometric mean of
    those two. Unless the old rows are at least twice as many, 1 is the only candidate.
    """
    balancing_weight = old_rows / new_rows
    if balancing_weight < 2:
        return [1.0]
    return [1.0, balancing_weight**0.5, balancing_weight]
