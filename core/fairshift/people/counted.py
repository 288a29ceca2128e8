"""Frequency tables, in which a row says how many people applied and how many were selected.

Published audits often come in this form. Each row is split into two, one for each decision, with
a count of people, so that the rest of the product can treat it as any other table.
"""

import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from fairshift.notices import InputError
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.people.row_weights import read_amounts
from fairshift.reading.columns import Kind
from fairshift.reading.table import Table
from fairshift.text import Column, Text, listed

SELECTED = "selected"
NOT_SELECTED = "not selected"
_MOST_ROWS = 2000  # a longer table is taken to list people
_MOST_COUNT_COLUMNS = 30  # every ordered pair of them is tried
_MOST_CATEGORIES = 30  # a column with more is taken to name people, and not groups


def selecting(roles: Roles, selected: str) -> Roles:
    """Return the roles to audit a column that counts the people `selected` in each row."""
    audited = AuditedColumn(selected, is_score=False, favoured=(SELECTED,))
    return replace(roles, selected=selected, audited=audited, today=None)


def by_decision(table: Table, count: str | None, selected: str) -> Table:
    """Return the table with each row split in two: the people who were selected, and the rest.

    In the result, the column `selected` holds the decision, and `count` how many people got it.
    Rows that count nobody are dropped.
    """
    if count is None or count == selected:
        message = Text(
            "Column {selected} counts the people who were selected. Also name the column that "
            "counts everyone.",
            selected=Column(selected),
        )
        raise InputError(message, "count")
    totals = read_amounts(table.frame[count], "count")
    selections = read_amounts(table.frame[selected], "selected")
    is_over_total = selections > totals
    if is_over_total.any():
        message = Text(
            "Row {row:d} has more in {selected} than in {count}, which must count everyone. Swap "
            "the two columns, or correct that row.",
            row=table.frame.index[is_over_total.argmax()],
            selected=Column(selected),
            count=Column(count),
        )
        raise InputError(message, "count", "selected")

    sizes = np.column_stack([selections, totals - selections]).ravel()
    decisions = pd.Categorical([SELECTED, NOT_SELECTED] * len(table))
    doubled = table.where(np.repeat(np.arange(len(table)), 2))
    doubled = doubled.with_column(count, sizes, Kind.NUMBER)
    doubled = doubled.with_column(selected, decisions, Kind.CATEGORY)
    return replace(doubled.where(sizes > 0), native=None)


def count_columns(table: Table) -> list[str]:
    """Return the columns that could count people: whole numbers of 0 or more, with some over 1.

    There are none unless the table is short, and no two rows agree in all non-numeric columns.
    """
    if len(table) > _MOST_ROWS:
        return []
    keys = table.frame[_non_numeric_columns(table)]
    if keys.columns.empty or keys.duplicated().any():
        return []
    counts = []
    for column, values in table.frame.drop(columns=keys.columns).items():
        is_whole = ((values >= 0) & (values % 1 == 0)).all()
        if is_whole and values.max() > 1:
            counts.append(column)
    return counts[:_MOST_COUNT_COLUMNS]


def likely_selected(table: Table) -> tuple[str, str] | None:
    """Return the first two columns that could count everyone, and the selected among them."""
    keys = _non_numeric_columns(table)
    if any(table.frame[column].nunique() > _MOST_CATEGORIES for column in keys):
        return None
    for total, selected in permutations(count_columns(table), 2):
        if _never_exceeds(table, selected, total):
            return total, selected
    return None


def check_layout(table: Table, roles: Roles) -> None:
    """Refuse roles that mistake a frequency table's counts for decisions, or for groups."""
    audited = roles.audited
    if audited is None or audited.is_score:
        return
    counts = count_columns(table)
    if len(counts) < 2:
        return
    _check_decision_is_no_count(table, roles, audited.column, counts)
    _check_group_is_no_count(table, roles, audited.column, counts)


def _check_decision_is_no_count(
    table: Table, roles: Roles, decision: str, counts: list[str]
) -> None:
    """Refuse a `decision` column of varied counts that all fit within another column's."""
    if decision not in counts or table.frame[decision].nunique() <= len(table) / 2:
        return
    totals = [column for column in counts if _never_exceeds(table, decision, column)]
    if not totals:
        return
    total = roles.count if roles.count in totals else totals[0]
    message = Text(
        "Column {decision} seems to count the people who were selected, out of {total}, and holds "
        "no decisions. Give both columns as counts.",
        decision=Column(decision),
        total=Column(str(total)),
    )
    raise InputError(message, "count", "selected")


def _check_group_is_no_count(table: Table, roles: Roles, decision: str, counts: list[str]) -> None:
    """Refuse a cross-tabulation, with a row for each decision and a column for each group."""
    keys = _non_numeric_columns(table)
    combinations = math.prod(table.frame[column].nunique() for column in keys)
    protects_a_count = any(c for c in roles.protected if c in counts and c != roles.count)
    if combinations == len(table) and decision in keys and protects_a_count:
        message = Text(
            "This seems to be a table of counts with a column for each group: {columns}. Lay it "
            "out with a row for each group, and two columns that count everyone and the selected.",
            columns=listed(Column, counts),
        )
        raise InputError(message, "count", "selected")


def _non_numeric_columns(table: Table) -> list[str]:
    return [column for column, kind in table.kinds.items() if kind is not Kind.NUMBER]


def _never_exceeds(table: Table, column: str, total: str) -> bool:
    """Return whether `total` is another column, and at least as large in every row."""
    return column != total and bool((table.frame[column] <= table.frame[total]).all())
