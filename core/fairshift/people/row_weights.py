"""Columns that say how much a row counts: a count of people, or a survey weight."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.limits import MAX_PEOPLE
from fairshift.notices import InputError, quoted
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_key
from fairshift.reading.table import Table, as_numbers

_COUNT_NAMES = frozenset({"n", "count", "counts", "freq", "frequency", "people", "headcount"})


def read_amounts(values: pd.Series, setting: str) -> Floats:
    """`setting` is "count", "selected", "weight", "cost_fp" or "cost_fn"."""
    is_count = setting in ("count", "selected")
    what = "count" if is_count else setting.partition("_")[0]
    numbers = as_numbers(values)
    is_wrong = ~(numbers >= 0) | (values.dtype.kind == "M")
    if is_count:
        is_wrong |= numbers % 1 > 0
    if is_wrong.any():
        first = int(is_wrong.argmax())
        found = "is empty" if np.isnan(numbers[first]) else f"has {quoted(values.iloc[first])}"
        kind = "a whole number" if is_count else "a number"
        hint = " If these are survey weights, give them as such." if setting == "count" else ""
        raise InputError(
            f"The {what} {quoted(values.name)} must be {kind} of 0 or more in every row, but "
            f"row {values.index[first]} {found}. Correct such cells.{hint}",
            setting,
        )
    if not numbers.any() and setting != "selected":
        raise InputError(f"Every {what} in {quoted(values.name)} is 0. Choose another.", setting)
    if setting == "count" and numbers.sum() > MAX_PEOPLE:
        raise InputError(
            f"{quoted(values.name)} counts {numbers.sum():,.0f} people, over the limit of "
            f"{MAX_PEOPLE:,}. Check that it is a count.",
            setting,
        )
    return numbers


def likely_count(table: Table, among: Sequence[str]) -> str | None:
    """A column of whole numbers with a count's name, or the one number in a full cross-table."""
    numeric = [column for column in among if table.kinds[column] is Kind.NUMBER]
    for column in numeric:
        named = name_key(column) in _COUNT_NAMES or name_key(column).startswith("count(")
        if not (named or (len(numeric) == 1 and len(table) <= 5000)):
            continue
        values, others = table.frame[column], table.frame.drop(columns=column)
        if not ((values >= 0) & (values % 1 == 0)).all() or values.max() < 2:
            continue
        is_crossed = len(table) == math.prod(map(int, others.nunique())) and others.shape[1] > 1
        if (named or is_crossed) and not others.head(20_000).duplicated().any():
            return column
    return None
