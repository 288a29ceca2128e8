"""Names for the array types that pass between modules, and quantiles of weighted rows."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = Any  # a numpy array or a sparse matrix, which share no type that has `@`
# What the exported functions take.
MatrixLike: TypeAlias = ArrayLike | pd.DataFrame | sparse.sparray | sparse.spmatrix
GroupColumns: TypeAlias = ArrayLike | pd.DataFrame | Mapping[str, ArrayLike]


def weighted_quantiles(values: Floats, shares: Floats, masses: Floats | Ints | None) -> Floats:
    """As numpy's method "higher" gives for the table with each row repeated `masses` times."""
    if masses is None:
        return np.quantile(values, shares, method="higher")
    order = np.argsort(values)
    reached = np.cumsum(masses[order])
    found = np.searchsorted(reached, np.ceil(shares * (reached[-1] - 1)), side="right")
    return values[order[found.clip(max=len(values) - 1)]]
