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
    """Return the quantiles of `values` at the probabilities `shares`, with frequency weights.

    They equal numpy's, by the method "higher", with each value repeated `masses` times.
    """
    if masses is None:
        return np.quantile(values, shares, method="higher")
    order = np.argsort(values)
    cumulative_mass = np.cumsum(masses[order])
    ranks = np.ceil(shares * (cumulative_mass[-1] - 1))  # among the repeated values, from 0
    positions = np.searchsorted(cumulative_mass, ranks, side="right")
    return values[order[positions.clip(max=len(values) - 1)]]
