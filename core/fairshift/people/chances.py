"""Group probabilities: a protected attribute that is estimated, and not recorded.

Methods such as BISG give each person a probability of each group, from their name and address. A
table holds those in one column a group. This module recognises such columns, checks them, and makes
an `Attribute` whose `members` is the matrix of probabilities.
"""

from itertools import compress

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.notices import InputError, counted
from fairshift.people.groups import Attribute
from fairshift.people.roles import FEW_NUMBERS, OneHot
from fairshift.people.traits import RACES
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_words
from fairshift.reading.table import Table
from fairshift.text import Column, Text, listed

_PROBABILITY_WORDS = frozenset(
    {"p", "pr", "prob", "probability", "chance", "likelihood", "bisg", "bifsg"}
)
_SUM_TOLERANCE = 0.03  # by which a row's sum may miss 1, as rounded probabilities do
_NEGATIVE_TOLERANCE = _SUM_TOLERANCE / 100  # 1 minus a rounded probability can fall just below 0
_SAMPLE_ROWS = 5000  # to guess from, so that a long table costs no more


def could_be_probabilities(values: pd.Series, kind: Kind) -> bool:
    """Return whether a column could hold probabilities: numbers from 0 to 1, not all whole.

    Under a heading that names a probability, they may be percentages, up to 100.
    """
    if kind is not Kind.NUMBER:
        return False
    highest = 100 if name_words(str(values.name)) & _PROBABILITY_WORDS else 1
    known = values.dropna()
    return bool(known.between(0, highest).all() and (known % 1 > 0).any())


def is_named_as_probability(column: str) -> bool:
    """Return whether a heading names a probability or a group, as `p_black` does."""
    return bool(name_words(column) & (_PROBABILITY_WORDS | RACES | {"male", "female"}))


def holds_probabilities(table: Table, one_hot: OneHot) -> bool:
    """Return whether any of an attribute's columns has a number other than 0 and 1."""
    numeric = (column for column in one_hot.columns if table.kinds[column] is Kind.NUMBER)
    return any(not table.frame[column].dropna().isin([0, 1]).all() for column in numeric)


def probability_runs(table: Table) -> list[tuple[str, ...]]:
    """Return each run of neighbouring columns of probabilities whose rows add up to 1, or 100."""
    sample = table.frame.head(_SAMPLE_ROWS)
    runs = []
    candidates: list[str] = []
    for column, kind in table.kinds.items():
        if not could_be_probabilities(sample[column], kind):
            candidates = []
            continue
        candidates.append(column)
        # Try each run of two columns or more that ends here, the longest first.
        for start in range(len(candidates) - 1):
            if _rows_add_up(sample[candidates[start:]]):
                runs.append(tuple(candidates[start:]))
                candidates = []
                break
    return runs


def _rows_add_up(columns: pd.DataFrame) -> bool:
    """Return whether the rows with no missing value all add up to about 1, or all to about 100."""
    totals = columns.dropna().sum(axis=1)
    if not len(totals):
        return False
    return any(np.allclose(totals, whole, rtol=_SUM_TOLERANCE) for whole in (1, 100))


def single_probability_column(table: Table, column: str) -> OneHot | None:
    """Return a protected column as an attribute of one column, if it holds a group's probability.

    Return None for an ordinary column. One that could be either is refused, so that probabilities
    are never cut into bands unasked.
    """
    values = table.frame[column]
    if not could_be_probabilities(values, table.kinds[column]) or "age" in name_words(column):
        return None
    if is_named_as_probability(column):
        return OneHot(column, (column,))
    if values.nunique() > FEW_NUMBERS:
        message = Text(
            "Column {column} lies between 0 and 1, so it may be each person's probability of being "
            "in a group. If it is, make a group of it. If not, say where to cut it into bands.",
            column=Column(column),
        )
        raise InputError(message, "group", "bands")
    return None


def attribute_from_probabilities(table: Table, one_hot: OneHot) -> Attribute:
    """Return the attribute whose groups are the columns, with each row scaled to add up to 1.

    A single column gives two groups: its own, and everyone else. A row in which every column is
    missing is in the missing group. A group that nobody can be in is dropped.
    """
    _check_numeric(table, one_hot)
    frame = table.frame[list(one_hot.columns)]
    groups = list[str | None](one_hot.columns)
    stated = frame.to_numpy(float)
    is_blank = np.isnan(stated).all(axis=1)
    are_percentages = np.nanmax(stated) > 1 + _SUM_TOLERANCE
    probabilities = np.nan_to_num(stated) / (100 if are_percentages else 1)
    if len(groups) == 1:
        probabilities = np.hstack([probabilities, 1 - probabilities])
        groups.append(f"not {groups[0]}")

    totals = probabilities.sum(axis=1)
    misses_one = np.abs(totals - 1) > _SUM_TOLERANCE
    has_negative = (probabilities < -_NEGATIVE_TOLERANCE).any(axis=1)
    is_invalid = ~is_blank & (misses_one | has_negative)
    if is_invalid.any():
        raise _invalid_rows_error(one_hot, frame.index[is_invalid])

    divisors = np.where(is_blank, np.inf, totals)  # a blank row becomes all 0
    probabilities = probabilities.clip(0) / divisors[:, None]
    if is_blank.any():
        probabilities = np.column_stack([probabilities, is_blank])
        groups.append(None)
    is_used = probabilities.any(axis=0)
    probabilities = probabilities[:, is_used]
    _check_full_rank(probabilities, one_hot)
    return Attribute(one_hot.name, tuple(compress(groups, is_used)), probabilities)


def _check_numeric(table: Table, one_hot: OneHot) -> None:
    for column in one_hot.columns:
        if table.kinds[column] is not Kind.NUMBER:
            message = Text(
                "Column {column} must hold probabilities, as the other columns of {attribute} do. "
                "Write them as numbers, or leave it out.",
                column=Column(column),
                attribute=Column(one_hot.name),
            )
            raise InputError(message, "group")


def _invalid_rows_error(one_hot: OneHot, row_numbers: pd.Index) -> InputError:
    message = Text(
        "The probabilities in {columns} must be 0 or more and add up to about 1. In {rows} they do "
        "not, starting with row {first:d}. Name a column for every group, such as one for all "
        "other people, or correct those rows.",
        columns=listed(Column, one_hot.columns, most=8),
        rows=counted(len(row_numbers), "row"),
        first=row_numbers[0],
    )
    return InputError(message, "group")


def _check_full_rank(probabilities: Floats, one_hot: OneHot) -> None:
    """Refuse collinear columns, since each group's rate comes from a regression on them."""
    gram = probabilities.T @ probabilities
    if np.linalg.matrix_rank(gram, rtol=1e-12) < probabilities.shape[1]:
        message = Text(
            "The probabilities in {columns} do not vary enough from person to person to tell the "
            "groups apart. Use probabilities that rest on each person's own details.",
            columns=listed(Column, one_hot.columns, most=8),
        )
        raise InputError(message, "group")
