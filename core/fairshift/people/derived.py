"""Derive columns that a table only implies: a group from one-hot columns, an age from a date."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.notices import InputError, Notice, counted
from fairshift.people.chances import could_be_probabilities, holds_probabilities
from fairshift.people.labels import truth_key
from fairshift.people.protected import OLDEST
from fairshift.people.roles import OneHot, Roles
from fairshift.reading.columns import Kind
from fairshift.reading.dating import check_date_order, with_dates
from fairshift.reading.spelling import matching_name, name_words
from fairshift.reading.summed import rows_in
from fairshift.reading.table import Table, as_categories, recoded
from fairshift.text import Cell, Column, Text

# The groups of a row that has a 1 in several one-hot columns, or in none.
SEVERAL = "two or more"
NONE_OF_THESE = "none of these"
BIRTH_WORDS = frozenset({"birth", "birthdate", "birthday", "dob", "born"})
_SAMPLE_ROWS = 5000  # to guess from, so that a long table costs no more
_MOST_SPELLINGS = 10  # of yes and no that are looked at; `truth_key` knows ten
_LEAST_ONE_HOT_COLUMNS = 3  # two flags may exclude each other by coincidence
_MOST_WITH_SEVERAL = 0.02  # of the rows, since a few people are in two groups
_LEAST_WITH_ONE = 0.9  # of the rows that are filled in, since a few are in no group
_ISO_DATE = re.compile(r"\d{4}-\d\d?-\d\d?")


def with_derived(table: Table, roles: Roles) -> Table:
    """Return the table with a column for each one-hot attribute, and ages for dates of birth."""
    for one_hot in roles.one_hot:
        if one_hot.name in table.kinds:
            message = Text(
                "The table has a column {column} already. Give the group another name.",
                column=Column(one_hot.name),
            )
            raise InputError(message, "group")
        if holds_probabilities(table, one_hot):
            # Probabilities put nobody in one group, so the column is empty and filters nothing.
            groups = pd.Categorical.from_codes(np.full(len(table), -1), pd.Index([], dtype=str))
        else:
            groups = _decoded_one_hot(table, one_hot)
        table = table.with_column(one_hot.name, groups, Kind.CATEGORY)

    births = birth_columns(table, roles)
    age_on = roles.age_on if births else None
    check_date_order(table, filter(None, (*births, age_on, roles.latest)))
    for column in births:
        ages, notices = _ages(table, column, roles.age_on)
        table = table.with_column(column, ages, Kind.NUMBER, *notices)
    return table


def with_named_dates(table: Table, roles: Roles) -> Table:
    """Return the table with dates in the columns whose roles need them.

    Call it on each file before stacking them, since two files may write dates in two ways.
    """
    table = with_dates(table, filter(None, (roles.latest, roles.age_on)))
    if roles.age_on is None:
        return table
    births = [column for column in roles.protected if column not in roles.categorical]
    if len(births) != 1:
        births = [column for column in births if name_words(column) & BIRTH_WORDS]
    return with_dates(table, births, of_birth=True)


def birth_columns(table: Table, roles: Roles) -> list[str]:
    """Return the protected columns of dates, which are taken to be dates of birth."""
    dated = (column for column in roles.protected if table.kinds.get(column) is Kind.DATE)
    return [column for column in dated if column not in roles.categorical]


def flag_columns(table: Table) -> list[str]:
    """Return the columns that could be part of a one-hot attribute: yes/no, or probabilities."""
    sample = table.frame.head(_SAMPLE_ROWS)
    return [
        column
        for column, kind in table.kinds.items()
        if _as_flags(sample[column]) is not None or could_be_probabilities(sample[column], kind)
    ]


def with_one_hot(table: Table, roles: Roles, spread: OneHot) -> Roles:
    """Return the roles with the attribute `spread` protected, in place of any of its columns."""
    replaced = (*spread.columns, spread.name)
    others = [column for column in roles.protected if column not in replaced]
    roles = roles.protecting(others)
    roles = replace(roles, protected=(*others, spread.name), one_hot=(*roles.one_hot, spread))
    with_derived(table, replace(roles, protected=()))  # refuses a name that is taken
    return roles


def _as_flags(values: pd.Series) -> Floats | None:
    """Return 1 for yes, 0 for no and NaN for missing, or None if the column has other values."""
    categories = as_categories(values)
    keys = [truth_key(name) for name in categories.categories[:_MOST_SPELLINGS]]
    if not set(keys) <= {"0", "1"}:
        return None
    by_code = np.array([*map(float, keys), np.nan])  # a missing value has the code −1
    return by_code[categories.codes]


def _decoded_one_hot(table: Table, one_hot: OneHot) -> pd.Categorical:
    """Return each row's group: the name of the column that has its 1, `SEVERAL` or `NONE_OF_THESE`.

    The group is missing where every column is.
    """
    columns = []
    for column in one_hot.columns:
        column_flags = _as_flags(table.frame[column])
        if column_flags is None:
            message = Text(
                "To be part of {attribute}, column {column} must hold 1 and 0, yes and no, or "
                "probabilities. Leave it out, or protect it on its own.",
                attribute=Column(one_hot.name),
                column=Column(column),
            )
            raise InputError(message, "group")
        columns.append(column_flags)
    flags = np.column_stack(columns)
    is_set = flags == 1
    ones = is_set.sum(axis=1)
    is_blank = np.isnan(flags).all(axis=1)
    several_code = len(columns)
    none_code = len(columns) + 1
    codes = np.select(
        [ones > 1, ones == 1, is_blank],
        [several_code, is_set.argmax(axis=1), -1],
        default=none_code,
    )
    return recoded(codes, pd.Index([*one_hot.columns, SEVERAL, NONE_OF_THESE]))


def one_hot_runs(table: Table) -> list[tuple[str, ...]]:
    """Return each run of neighbouring 0/1 columns in which nearly every row has exactly one 1."""
    sample = table.frame.head(_SAMPLE_ROWS)
    columns = table.columns
    flags = [_as_flags(sample[column]) for column in columns]
    runs = []
    start = 0
    while start < len(columns):
        length = _one_hot_length(flags[start:], len(sample))
        if length:
            runs.append(tuple(columns[start : start + length]))
            start += length
        else:
            start += 1
    return runs


def _one_hot_length(columns: list[Floats | None], rows: int) -> int:
    """Return how many of the first columns make up a one-hot attribute, or 0 if they make none.

    Each column is as `_as_flags` gives it. They are taken while hardly any row has two 1s.
    """
    ones = np.zeros(rows)
    is_filled = np.zeros(rows, bool)
    length = 0
    for flags in columns:
        if flags is None:
            break
        ones_with_column = ones + (flags == 1)
        if np.mean(ones_with_column > 1) > _MOST_WITH_SEVERAL:
            break
        ones = ones_with_column
        is_filled |= ~np.isnan(flags)
        length += 1
    if length >= _LEAST_ONE_HOT_COLUMNS and np.sum(ones == 1) > _LEAST_WITH_ONE * is_filled.sum():
        return length
    return 0


def _ages(table: Table, column: str, age_on: str | None) -> tuple[Floats, list[Notice]]:
    """Return the ages in whole years that a column of birth dates gives, with NaN if impossible."""
    born = table.frame[column]
    if age_on is None:
        message = Text(
            "Column {column} holds dates. To compare people by age, say on which date to count "
            "it, or name a column of such dates.",
            column=Column(column),
        )
        raise InputError(message, "age_on")
    reference_dates, reference = _reference_dates(table, age_on)
    # As YYYYMMDD, two dates differ by 10,000 for each birthday that has passed.
    ages = (_as_yyyymmdd(reference_dates) - _as_yyyymmdd(born)) // 10_000

    message = Text(
        "Column {column} is read as an age in years on {date}.",
        column=Column(column),
        date=reference,
    )
    notices = [Notice("age_from_birth", message)]
    is_impossible = (ages < 0) | (ages > OLDEST)
    if is_impossible.any():
        message = Text(
            "Column {column} gives an impossible age in {rows}, starting with row {first:d}. Such "
            "ages count as missing.",
            column=Column(column),
            rows=counted(rows_in(table.summed, born.index, np.asarray(is_impossible)), "row"),
            first=born.index[is_impossible.argmax()],
        )
        notices.append(Notice("impossible_age", message, warning=True))
    return np.where(is_impossible, np.nan, ages), notices


def _reference_dates(table: Table, age_on: str) -> tuple[pd.Series, Column | Cell]:
    """Return the date on which each row's age is counted, and `age_on` as a part of a text.

    `age_on` is the name of a column of dates, or one date for everyone.
    """
    column = matching_name(age_on, table.columns)
    if column and table.kinds[column] is Kind.DATE:
        return table.frame[column], Column(column)
    if _ISO_DATE.fullmatch(age_on.strip()):
        day = pd.to_datetime(age_on, errors="coerce")
        if pd.notna(day):
            return pd.Series(day, table.frame.index), Cell(age_on)
    message = Text(
        "Age cannot be counted on {given}. Name a column of dates, or give a date such as "
        "2024-01-31.",
        given=Cell(age_on),
    )
    raise InputError(message, "age_on")


def _as_yyyymmdd(dates: pd.Series) -> Floats:
    return (10_000 * dates.dt.year + 100 * dates.dt.month + dates.dt.day).to_numpy(float)
