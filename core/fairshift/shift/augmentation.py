"""Feature augmentation (Daumé III, 2007): a shared copy of each feature, and one a domain."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.notices import InputError
from fairshift.shift.matrices import as_matrix


def augment(X: Any, *, domain: str) -> Matrix:
    """[x, x, 0] for the "old" domain and [x, 0, x] for the "new". Sparse stays sparse."""
    if domain not in ("old", "new"):
        raise InputError(f'domain must be "old" or "new", not {domain!r}.')
    matrix = as_matrix(X)
    tripled = with_domains(matrix, np.full(matrix.shape[0], domain == "new"))[:, :-2]
    return sparse.csr_matrix(tripled) if sparse.isspmatrix(X) else tripled


def with_domains(X: Matrix, is_new: Mask) -> Matrix:
    """Each row augmented for its own domain, then one intercept column for each domain."""
    intercepts = np.column_stack([~is_new, is_new]).astype(float)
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
