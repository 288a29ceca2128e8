"""Columns that a table only implies: a group from 0/1 columns, and an age from a date of birth."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.notices import InputError, Notice, counted, quoted
from fairshift.people.chances import could_be_chances, holds_chances
from fairshift.people.labels import truth_key
from fairshift.people.protected import OLDEST
from fairshift.people.roles import OneHot, Roles
from fairshift.reading.columns import Kind
from fairshift.reading.dating import check_date_order, with_dates
from fairshift.reading.spelling import matching_name, name_words
from fairshift.reading.table import Table, as_categories, recoded

SEVERAL, NONE_OF_THESE = "two or more", "none of these"
BIRTH_WORDS = frozenset({"birth", "birthdate", "birthday", "dob", "born"})
_LEAST_SPREAD = 3


def with_derived(table: Table, roles: Roles) -> Table:
    for spread in roles.one_hot:
        if spread.name in table.kinds:
            raise InputError(
                f"The table has a column {quoted(spread.name)} already. Give the group another "
                "name.",
                "group",
            )
        # Chances give nobody a group, so there is none to filter by.
        nobody = pd.Categorical.from_codes(np.full(len(table), -1), pd.Index([], dtype=str))
        groups = nobody if holds_chances(table, spread) else _from_one_hot(table, spread)
        table = table.with_column(spread.name, groups, Kind.CATEGORY)
    births = birth_columns(table, roles)
    counted_on = roles.age_on if births else None
    check_date_order(table, filter(None, (*births, counted_on, roles.latest)))
    for column in births:
        ages, notices = _ages(table, column, roles.age_on)
        table = table.with_column(column, ages, Kind.NUMBER, *notices)
    return table


def with_named_dates(table: Table, roles: Roles) -> Table:
    """For each file on its own, since two may write their dates in two ways."""
    table = with_dates(table, filter(None, (roles.latest, roles.age_on)))
    if roles.age_on is None:
        return table
    protected = [column for column in roles.protected if column not in roles.categorical]
    named = [column for column in protected if name_words(column) & BIRTH_WORDS]
    return with_dates(table, protected if len(protected) == 1 else named, of_birth=True)


def birth_columns(table: Table, roles: Roles) -> list[str]:
    dated = (column for column in roles.protected if table.kinds.get(column) is Kind.DATE)
    return [column for column in dated if column not in roles.categorical]


def flag_columns(table: Table) -> list[str]:
    head = table.frame.head(5000)
    return [
        column
        for column, kind in table.kinds.items()
        if _marks(head[column]) is not None or could_be_chances(head[column], kind)
    ]


def with_one_hot(table: Table, roles: Roles, spread: OneHot) -> Roles:
    others = [column for column in roles.protected if column not in (*spread.columns, spread.name)]
    roles = roles.protecting(others)
    roles = replace(roles, protected=(*others, spread.name), one_hot=(*roles.one_hot, spread))
    with_derived(table, replace(roles, protected=()))  # refuses a name that is taken
    return roles


def _marks(values: pd.Series) -> Floats | None:
    """1, 0 or NaN for each row. None if the column holds anything else."""
    categories = as_categories(values)
    keys = [truth_key(name) for name in categories.categories[:10]]
    if not set(keys) <= {"0", "1"}:
        return None
    return np.array([*map(float, keys), np.nan])[categories.codes]


def _from_one_hot(table: Table, spread: OneHot) -> pd.Categorical:
    columns = []
    for column in spread.columns:
        if (marks := _marks(table.frame[column])) is None:
            raise InputError(
                f"Column {quoted(column)} must hold 1 and 0, yes and no, or chances, to be part of "
                f"{quoted(spread.name)}. Leave it out, or protect it on its own.",
                "group",
            )
        columns.append(marks)
    marked, size = np.column_stack(columns), len(columns)
    ones = (marked == 1).sum(axis=1)
    cases = [ones > 1, ones == 1, np.isnan(marked).all(axis=1)]
    codes = np.select(cases, [size, (marked == 1).argmax(axis=1), -1], size + 1)
    return recoded(codes, pd.Index([*spread.columns, SEVERAL, NONE_OF_THESE]))


def one_hot_runs(table: Table) -> list[tuple[str, ...]]:
    """Runs of neighbouring 0/1 columns, of which nearly every row has exactly one."""
    head = table.frame.head(5000)
    marks = {column: _marks(head[column]) for column in table.columns}
    runs, start, columns = [], 0, table.columns
    while start < len(columns):
        ones, filled, end = np.zeros(len(head)), np.zeros(len(head), bool), start
        while end < len(columns) and (more := marks[columns[end]]) is not None:
            if np.mean(ones + (more == 1) > 1) > 0.02:
                break
            ones, filled, end = ones + (more == 1), filled | ~np.isnan(more), end + 1
        if end - start >= _LEAST_SPREAD and np.sum(ones == 1) > 0.9 * filled.sum():
            runs.append(tuple(columns[start:end]))
            start = end
        else:
            start += 1
    return runs


def _ages(table: Table, column: str, age_on: str | None) -> tuple[Floats, list[Notice]]:
    born, name = table.frame[column], quoted(column)
    if age_on is None:
        raise InputError(
            f"{name} holds dates. To compare people by age, say on which date, or by which column "
            "of dates, to count it.",
            "age_on",
        )
    on_column = matching_name(age_on, table.columns)
    if on_column and table.kinds[on_column] is Kind.DATE:
        then = table.frame[on_column]
    elif re.fullmatch(r"\d{4}-\d\d?-\d\d?", age_on.strip()) and pd.notna(
        day := pd.to_datetime(age_on, errors="coerce")
    ):
        then = pd.Series(day, born.index)
    else:
        raise InputError(
            f"Count age on a column of dates, or on a date such as 2024-01-31, and not on "
            f"{quoted(age_on)}.",
            "age_on",
        )
    days = [
        (10_000 * d.dt.year + 100 * d.dt.month + d.dt.day).to_numpy(float) for d in (then, born)
    ]
    ages = (days[0] - days[1]) // 10_000
    notices = [Notice("age_from_birth", f"{name} is read as an age in years on {quoted(age_on)}.")]
    if (odd := (ages < 0) | (ages > OLDEST)).any():
        message = (
            f"{name} gives an impossible age in {counted(int(odd.sum()), 'row')}, starting with "
            f"row {born.index[odd.argmax()]}. Such ages count as missing."
        )
        notices.append(Notice("impossible_age", message, warning=True))
    return np.where(odd, np.nan, ages), notices
