"""Feature augmentation (Daumé III, 2007): a shared copy of each feature, and one a domain."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Mask, Matrix, MatrixLike
from fairshift.notices import InputError
from fairshift.shift.matrices import as_matrix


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
        raise InputError(f'domain must be "old" or "new", not {domain!r}.')
    matrix = as_matrix(X)
    tripled = with_domains(matrix, domain == "new")[:, :-2]
    return sparse.csr_matrix(tripled) if sparse.isspmatrix(X) else tripled


def with_domains(X: Matrix, is_new: Mask | bool) -> Matrix:
    """Each row augmented for its own domain, then one intercept column for each domain."""
    new = np.broadcast_to(is_new, X.shape[0])
    intercepts = np.column_stack([~new, new]).astype(float)
    if not sparse.issparse(X):
        return np.hstack([X, *(np.where(own[:, None], X, 0) for own in intercepts.T), intercepts])
    copies = [sparse.diags_array(own, format="csr") @ X for own in intercepts.T]
    return sparse.hstack([X, *copies, sparse.csr_array(intercepts)], format="csr")


@dataclass(frozen=True, eq=False)
class Blocks:
    """A linear model's coefficients on `with_domains`, along the last axis."""

    shared: Floats
    old_only: Floats
    new_only: Floats
    new_intercept: Floats

    @classmethod
    def of(cls, coef: Floats) -> "Blocks":
        shared, old_only, new_only = np.split(coef[..., :-2], 3, axis=-1)
        return cls(shared, old_only, new_only, coef[..., -1])


def new_weights_to_try(old_rows: int, new_rows: int) -> list[float]:
    """From equal rows up to equal domains."""
    equal_domains = old_rows / new_rows
    return [1.0] if equal_domains < 2 else [1.0, equal_domains**0.5, equal_domains]
