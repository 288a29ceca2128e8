"""Give a user's estimator each column in the type that it had when the estimator was set up.

We parse a file's True as a category and its 3 as 3.0. An estimator that was fitted on a data frame
may fail on those or, worse, take them for values that it never saw.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import pandas as pd
from pandas.api.types import infer_dtype

from fairshift.reading.spelling import number_text

Holds: TypeAlias = Literal["integer", "number", "truth", "text", "other"]
_HOLDS: dict[str, Holds] = {
    "integer": "integer",
    "floating": "number",
    "mixed-integer-float": "number",
    "boolean": "truth",
    "string": "text",
}
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class ColumnType:
    """What a column's cells are, and whether pandas holds them as a categorical."""

    column: str
    holds: Holds
    is_categorical: bool

    @classmethod
    def of(cls, cells: pd.Series) -> "ColumnType":
        is_categorical = cells.dtype == "category"
        values = cells.cat.categories if is_categorical else cells
        return cls(str(cells.name), _HOLDS.get(infer_dtype(values), "other"), is_categorical)

    def convert(self, cells: pd.Series) -> pd.Series:
        """Return the cells in this type. A fraction is never rounded to make an integer."""
        if ColumnType.of(cells) == self:
            return cells
        if cells.dtype == "category":
            cells = cells.astype(object).infer_objects()
        if self.holds == "truth":
            truths = _as_text(cells).str.lower().map(_TRUTHS)
            cells = truths if truths.hasnans else truths.astype(bool)
        elif self.holds == "text":
            cells = _as_text(cells)
        elif self.holds != "other":
            cells = pd.to_numeric(cells).astype(float)
        if self.holds == "integer" and not (cells.dropna() % 1).any():
            if self.is_categorical:
                codes, values = pd.factorize(cells, sort=True)
                integers = pd.Categorical.from_codes(codes, values.astype("int64"))
                return pd.Series(integers, cells.index, name=cells.name)
            if not cells.hasnans:
                return cells.astype("int64")
        return cells.astype("category") if self.is_categorical else cells


def as_pandas_reads(cells: pd.Series) -> pd.Series:
    """Return a column that we parsed from a file, with the values that `read_csv` would give."""
    if cells.dtype != "category":
        is_whole = cells.dtype.kind == "f" and (cells % 1 == 0).all()
        return cells.astype("int64") if is_whole else cells
    values = cells.cat.categories.astype(str)
    if values.str.lower().isin(["true", "false"]).all():
        return ColumnType(str(cells.name), "truth", False).convert(cells)
    if pd.to_numeric(values, errors="coerce").notna().all():
        return ColumnType(str(cells.name), "integer", False).convert(cells)
    return cells


def _as_text(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "f":
        cells = cells.map(number_text, na_action="ignore")
    return cells.astype("str")
