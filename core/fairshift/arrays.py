"""Names for the array types that pass between modules."""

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
