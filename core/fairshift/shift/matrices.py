"""Old and new rows as matrices with the same columns."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from fairshift.arrays import Matrix, MatrixLike
from fairshift.notices import InputError, listed


def as_matrix(X: MatrixLike) -> Matrix:
    X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan")
    return sparse.csr_array(X) if sparse.issparse(X) else X


def in_order(X: MatrixLike, columns: pd.Index | None) -> MatrixLike:
    """A data frame's columns in the old rows' order, if those had names."""
    if columns is None or not isinstance(X, pd.DataFrame):
        return X
    if odd := set(columns) ^ set(X.columns):
        raise InputError(
            f"The old and new rows must have the same columns, but only one has "
            f"{listed(sorted(map(str, odd)))}."
        )
    return X[list(columns)]


def alike_matrices(X_old: MatrixLike, *others: MatrixLike) -> list[Matrix]:
    columns = getattr(X_old, "columns", None)
    matrices = [as_matrix(in_order(X, columns)) for X in (X_old, *others)]
    if len(widths := {X.shape[1] for X in matrices}) > 1:
        raise InputError(
            f"The old and new rows must have the same columns, but have {listed(sorted(widths))}."
        )
    return matrices


def stacked(*matrices: Matrix) -> Matrix:
    if any(sparse.issparse(X) for X in matrices):
        return sparse.vstack([sparse.csr_array(X) for X in matrices], format="csr")
    return np.vstack(matrices)
