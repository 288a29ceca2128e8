"""Several files about the same kind of people become one table."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.enums import DateOrder
from fairshift.notices import InputError, Notice, listed, quoted
from fairshift.reading.columns import Kind
from fairshift.reading.sameness import matching_places
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import Table, as_categories

_WORDY = (Kind.CATEGORY, Kind.TEXT)


def stack(first: Table, second: Table, required: Collection[str]) -> Table:
    """The rows of both, under the first's column names and in its spellings.

    A column that is not `required` may be absent from the second table, and is then empty there.
    """
    found = {column: matching_name(column, second.columns) for column in first.columns}
    if absent := [column for column in required if found[column] is None]:
        spare = [column for column in second.columns if column not in found.values()]
        hint = f" It has {listed(spare)} instead." if spare else ""
        raise InputError(
            f"{quoted(second.name)} lacks the columns {listed(absent, most=12)}.{hint} Give both "
            "files the same names, or ignore those columns."
        )
    columns, kinds = {}, dict(first.kinds)
    for column, twin in found.items():
        upper = first.frame[column]
        if twin is None or second.frame[twin].isna().all():
            columns[column] = upper.reset_index(drop=True).reindex(range(len(first) + len(second)))
            continue
        lower, kind, other = second.frame[twin], kinds[column], second.kinds[twin]
        if upper.isna().all():  # an empty column has no type of its own
            places = range(-len(first), len(second))
            columns[column] = lower.reset_index(drop=True).reindex(places).reset_index(drop=True)
            kinds[column] = other
            continue
        if kind == other and kind not in _WORDY:
            columns[column] = pd.concat([upper, lower], ignore_index=True)
            continue
        columns[column], shared = _stack_categories(upper, lower)
        if kind not in _WORDY or other not in _WORDY:
            kinds[column] = Kind.CATEGORY
            if column in required and not shared and upper.notna().any():
                raise InputError(
                    f"Column {quoted(column)} is a {kind} column in {quoted(first.name)}, with "
                    f"values such as {_examples(upper)}, but a {other} column in "
                    f"{quoted(second.name)}, with {_examples(lower)}. Write it one way in both."
                )
    frame = pd.DataFrame(columns).set_axis(first.frame.index.append(second.frame.index))
    notices = [_from_file(second, notice) for notice in second.notices]
    native = None
    if first.native is not None and second.native is not None:
        names = {twin: column for column, twin in found.items() if twin}
        native = pd.concat([first.native, second.native[list(names)].rename(columns=names)])
    return Table(
        first.name,
        frame,
        kinds,
        first.digest + second.digest,
        (*first.notices, *notices),
        native,
        first.readings,
        {
            column: pd.concat([_each_way(first, column), _each_way(second, twin)])
            for column, twin in found.items()
            if kinds[column] is Kind.DATE
            and (column in first.either_way or twin in second.either_way)
        },
        first.date_orders | second.date_orders,
    ).settled()


def _each_way(table: Table, column: str | None) -> pd.DataFrame:
    if column and column in table.either_way:
        return table.either_way[column]
    days = table.frame[column] if column and table.kinds[column] is Kind.DATE else pd.NaT
    return pd.DataFrame(dict.fromkeys(DateOrder, days), table.frame.index, dtype="datetime64[s]")


def _stack_categories(upper: pd.Series, lower: pd.Series) -> tuple[pd.Series, bool]:
    """Both columns as one, and whether they are written alike enough to be one column."""
    above, below = as_categories(upper), as_categories(lower)
    names, later = above.categories.tolist(), below.categories.tolist()
    by_code = matching_places(later, names)
    for code, name in enumerate(later):
        if by_code[code] < 0:
            by_code[code] = len(names)
            names.append(name)
    codes = np.concatenate([above.codes, np.array([*by_code, -1])[below.codes]])
    in_common = len(above.categories) + len(below.categories) - len(names)
    alike = in_common >= min(len(above.categories), len(below.categories)) / 2
    stacked = pd.Series(pd.Categorical.from_codes(codes, pd.Index(names, dtype=str)))
    return stacked, alike and in_common > 0


def _examples(values: pd.Series) -> str:
    return listed(as_categories(values).categories[:2])


def _from_file(table: Table, notice: Notice) -> Notice:
    return replace(notice, message=f"In {quoted(table.name)}: {notice.message}")
