"""Published tables, whose rows count people: so many applied, and so many of them were selected."""

import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from fairshift.notices import InputError, listed, quoted
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.people.row_weights import read_amounts
from fairshift.reading.columns import Kind
from fairshift.reading.table import Table

SELECTED, NOT_SELECTED = "selected", "not selected"
_MOST_ROWS = 2000  # a longer table is one of people
_MOST_COUNTS = 30  # columns


def selecting(roles: Roles, selected: str) -> Roles:
    """To audit a column that says how many of each row's count were selected."""
    audited = AuditedColumn(selected, is_score=False, favoured=(SELECTED,))
    return replace(roles, selected=selected, audited=audited, today=None)


def by_decision(table: Table, count: str | None, selected: str) -> Table:
    """Each row becomes two: the people who were selected, and the rest."""
    if count is None or count == selected:
        raise InputError(
            f"{quoted(selected)} counts the selected. Name the column that counts everyone too.",
            "count",
        )
    everyone = read_amounts(table.frame[count], "count")
    chosen = read_amounts(table.frame[selected], "selected")
    if (is_over := chosen > everyone).any():
        raise InputError(
            f"Row {table.frame.index[is_over.argmax()]} has more in {quoted(selected)} than in "
            f"{quoted(count)}, which must count everyone. Swap the two, or correct that row.",
            "count",
            "selected",
        )
    sizes = np.column_stack([chosen, everyone - chosen]).ravel()
    decisions = pd.Categorical([SELECTED, NOT_SELECTED] * len(table))
    doubled = table.where(np.repeat(np.arange(len(table)), 2))
    doubled = doubled.with_column(count, sizes, Kind.NUMBER)
    doubled = doubled.with_column(selected, decisions, Kind.CATEGORY)
    return replace(doubled.where(sizes > 0), native=None)


def count_columns(table: Table) -> list[str]:
    """In a table with one row for each combination of its words, the columns of whole numbers."""
    if len(table) > _MOST_ROWS:
        return []
    worded = table.frame[[c for c, kind in table.kinds.items() if kind is not Kind.NUMBER]]
    if worded.columns.empty or worded.duplicated().any():
        return []
    numbers = table.frame.drop(columns=worded.columns).items()
    whole = (c for c, values in numbers if ((values >= 0) & (values % 1 == 0)).all())
    return [column for column in whole if table.frame[column].max() > 1][:_MOST_COUNTS]


def likely_selected(table: Table) -> tuple[str, str] | None:
    """The first two columns that could count everyone, and then the selected among them."""
    worded = [c for c, kind in table.kinds.items() if kind is not Kind.NUMBER]
    # A name for each row makes a list of people, unless there are only a few.
    if any(table.frame[column].nunique() > _MOST_COUNTS for column in worded):
        return None
    for everyone, selected in permutations(count_columns(table), 2):
        if _is_part_of(table, selected, everyone):
            return everyone, selected
    return None


def check_layout(table: Table, roles: Roles) -> None:
    """Refuses to take a count for a decision or for a group."""
    audited = roles.audited
    if audited is None or audited.is_score or len(counts := count_columns(table)) < 2:
        return
    if audited.column in counts and table.frame[audited.column].nunique() > len(table) / 2:
        wholes = [c for c in counts if _is_part_of(table, audited.column, c)]
        if wholes:
            whole = roles.count if roles.count in wholes else wholes[0]
            raise InputError(
                f"{quoted(audited.column)} seems to count the people who were selected, out of "
                f"{quoted(whole)}, and holds no decisions. Give both columns as counts.",
                "count",
                "selected",
            )
    worded = [c for c, kind in table.kinds.items() if kind is not Kind.NUMBER]
    is_crossed = math.prod(table.frame[column].nunique() for column in worded) == len(table)
    spread = (c for c in roles.protected if c in counts and c != roles.count)
    if is_crossed and audited.column in worded and any(spread):
        raise InputError(
            f"This seems to be a table of counts with a column for each group: {listed(counts)}. "
            "Lay it out with a row for each group, and two columns that count everyone and the "
            "selected.",
            "count",
            "selected",
        )


def _is_part_of(table: Table, part: str, whole: str) -> bool:
    return part != whole and bool((table.frame[part] <= table.frame[whole]).all())
