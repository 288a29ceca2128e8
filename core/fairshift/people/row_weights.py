"""Read the columns that say how much a row counts: frequency weights, survey weights and costs."""

import math
from collections.abc import Sequence

import pandas as pd

from fairshift.arrays import Floats
from fairshift.limits import MAX_PEOPLE
from fairshift.notices import InputError, Notice
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import name_key
from fairshift.reading.table import Table, as_numbers
from fairshift.text import Cell, Column, Text, sentences

_COUNT_NAMES = frozenset({"n", "count", "counts", "freq", "frequency", "people", "headcount"})
MOST_CROSS_TABLE_ROWS = 5000  # in a longer table, only its heading can suggest a count
SAMPLE_ROWS = 20_000  # that are searched for duplicates, for speed
# What a message calls the column, by the setting that names it.
_NOUNS = {
    "count": "count",
    "selected": "count",
    "weight": "weight",
    "cost_fp": "cost",
    "cost_fn": "cost",
}


def read_amounts(values: pd.Series, setting: str) -> Floats:
    """Return a column of numbers of 0 or more, or refuse it. Counts must also be whole.

    `setting` names the column's role: "count", "selected", "weight", "cost_fp" or "cost_fn".
    """
    numbers = as_numbers(values)
    must_be_whole = setting in ("count", "selected")
    holds_dates = values.dtype.kind == "M"
    is_invalid = ~(numbers >= 0) | holds_dates  # NaN fails the comparison, and so is invalid too
    if must_be_whole:
        is_invalid |= numbers % 1 > 0
    if is_invalid.any():
        first = int(is_invalid.argmax())
        raise _invalid_amount_error(values, first, setting, must_be_whole=must_be_whole)

    column = Column(str(values.name))
    if not numbers.any() and setting != "selected":  # that nobody was selected is a finding
        message = Text(
            "Every {noun} in {column} is 0. Choose another column.",
            noun=_NOUNS[setting],
            column=column,
        )
        raise InputError(message, setting)
    if setting == "count" and numbers.sum() > MAX_PEOPLE:
        message = Text(
            "Column {column} counts {people:,.0f} people, over the limit of {limit:,}. Check that "
            "it is a count.",
            column=column,
            people=numbers.sum(),
            limit=MAX_PEOPLE,
        )
        raise InputError(message, setting)
    return numbers


def _invalid_amount_error(
    values: pd.Series, position: int, setting: str, *, must_be_whole: bool
) -> InputError:
    """Return the error for a column whose first invalid cell is at this `position`."""
    if must_be_whole:
        template = "The {noun} {column} must be a whole number of 0 or more in every row."
    else:
        template = "The {noun} {column} must be a number of 0 or more in every row."
    rule = Text(template, noun=_NOUNS[setting], column=Column(str(values.name)))

    cell = values.iloc[position]
    if pd.isna(cell):
        template = "Row {row:d} is empty. Correct such cells."
    else:
        template = "Row {row:d} has {cell}. Correct such cells."
    breach = Text(template, row=values.index[position], cell=Cell(cell))

    hint = Text("If these are survey weights, give them as such.") if setting == "count" else ""
    return InputError(sentences(rule, breach, hint), setting)


def is_named_as_count(column: str) -> bool:
    key = name_key(column)
    return key in _COUNT_NAMES or key.startswith("count(")  # as SQL names it


def count_warning(column: str) -> Notice:
    """Return the warning that a column with no role seems to count people."""
    message = Text(
        "Column {column} looks like a count of people, but each row is taken for one person. If "
        "it is a count, say so, or every figure is wrong.",
        column=Column(column),
    )
    return Notice("looks_like_counts", message, warning=True, settings=("count",))


def likely_count(table: Table, among: Sequence[str]) -> str | None:
    """Return the first of these columns that seems to count people, or None.

    It holds whole numbers, and no two rows agree in all the other columns. Either it is named as a
    count, or it is the only number in a table with a row for every combination of the others.
    """
    numeric = [column for column in among if table.kinds[column] is Kind.NUMBER]
    may_be_cross_table = len(numeric) == 1 and len(table) <= MOST_CROSS_TABLE_ROWS
    for column in numeric:
        is_named = is_named_as_count(column)
        if not (is_named or may_be_cross_table):
            continue
        values = table.frame[column]
        is_whole = ((values >= 0) & (values % 1 == 0)).all()
        if not is_whole or values.max() < 2:
            continue
        others = table.frame.drop(columns=column)
        combinations = math.prod(map(int, others.nunique()))
        is_cross_table = len(table) == combinations and others.shape[1] > 1
        if (is_named or is_cross_table) and not others.head(SAMPLE_ROWS).duplicated().any():
            return column
    return None
