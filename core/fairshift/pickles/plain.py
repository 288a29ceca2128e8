"""Strip our own types from data, so that its pickle names none of them."""

from enum import Enum
from typing import Any

import numpy as np
import pandas as pd


def plain(value: Any) -> Any:
    """Return a copy in which each `Text`, `ChartText` and enum member is its plain value."""
    match value:
        case Enum():
            return value.value
        case np.generic():
            return value.item()
        case str():
            return str.__str__(value)
        case dict():
            return {plain(key): plain(item) for key, item in value.items()}
        case list():
            return [plain(item) for item in value]
        case tuple():
            return tuple(plain(item) for item in value)
        case pd.DataFrame():
            return _plain_frame(value)
    return value


def _plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    copy = frame.copy()
    for name, column in frame.items():
        if pd.api.types.is_string_dtype(column.dtype):  # which includes `object`
            cells = [plain(cell) for cell in column]
            copy[name] = pd.Series(cells, column.index, column.dtype)
    copy.columns = pd.Index([plain(name) for name in frame.columns], frame.columns.dtype)
    return copy
