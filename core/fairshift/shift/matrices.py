"""Old and new rows as matrices with the same columns."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from fairshift.arrays import Matrix, MatrixLike
from fairshift.notices import InputError
from fairshift.text import Column, Number, Text, listed


def as_matrix(X: MatrixLike) -> Matrix:
    """Return X as floats, in an array or a CSR array. NaN is allowed."""
    X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan")
    return sparse.csr_array(X) if sparse.issparse(X) else X


def in_order(X: MatrixLike, columns: pd.Index | None) -> MatrixLike:
    """Return a data frame with its columns in the order of `columns`, the old rows' own.

    Anything else is returned as it is, as is everything if the old rows had no column names.
    """
    if columns is None or not isinstance(X, pd.DataFrame):
        return X
    unshared = set(columns) ^ set(X.columns)
    if unshared:
        template = "The old and new rows must have the same columns, but only one has {columns}."
        raise InputError(Text(template, columns=listed(Column, sorted(map(str, unshared)))))
    return X[list(columns)]


def alike_matrices(X_old: MatrixLike, *others: MatrixLike) -> list[Matrix]:
    """Return `X_old` and then each of the others as a matrix, with the columns of `X_old`."""
    columns = getattr(X_old, "columns", None)
    matrices = [as_matrix(in_order(X, columns)) for X in (X_old, *others)]
    widths = {X.shape[1] for X in matrices}
    if len(widths) > 1:
        template = "The old and new rows must have the same columns, but have {widths} columns."
        raise InputError(Text(template, widths=listed(Number, sorted(widths))))
    return matrices


def stacked(*matrices: Matrix) -> Matrix:
    """Return the matrices one above another. The result is sparse if any of them is."""
    if any(sparse.issparse(X) for X in matrices):
        return sparse.vstack([sparse.csr_array(X) for X in matrices], format="csr")
    return np.vstack(matrices)
