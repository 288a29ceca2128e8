"""Columns that the user names as dates, such as a log's period.

There a number such as 20240428 is read as a date, and the order of day and month is never guessed.
"""

from collections.abc import Iterable

import pandas as pd

from fairshift.notices import Ambiguous, Notice, counted
from fairshift.reading import dates
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import matching_name, number_text
from fairshift.reading.table import Table
from fairshift.text import Cell, Column, Example, Text, sentences


def with_dates(table: Table, columns: Iterable[str], *, of_birth: bool = False) -> Table:
    """Return the table with those of the `columns` whose numbers encode dates read as dates.

    Such a number is 20240428, a spreadsheet's count of days, or a Unix time. Dates `of_birth` may
    lie further back than others.
    """
    for column in _columns_present(table, columns):
        if table.kinds[column] is not Kind.NUMBER:
            continue
        numbers = table.frame[column]
        days = dates.from_numbers(numbers, of_birth=of_birth)
        if days is not None:
            notice = _read_as_dates(column, numbers, days)
            table = table.with_column(column, days.to_numpy(), Kind.DATE, notice)
    return table


def holds_dates(table: Table, column: str) -> bool:
    """Return whether the column holds dates, or numbers that encode dates."""
    return with_dates(table, [column]).kinds.get(column) is Kind.DATE


def check_date_order(table: Table, columns: Iterable[str]) -> None:
    """Raise `Ambiguous` if nothing shows whether day or month comes first in one of the columns.

    Call it once every file is in the `table`, since any of them may show the order.
    """
    for column in _columns_present(table, columns):
        if column in table.either_way and len(table.date_orders) != 1:
            doubt = dates.unsettled(column, table.either_way[column])
            message = sentences(doubt, "Set the date order.")
            raise Ambiguous(message, "dates", dates.ORDERS, table.name)


def _columns_present(table: Table, names: Iterable[str]) -> list[str]:
    """Return the table's own spelling of each name, leaving out any that it lacks."""
    matches = (matching_name(name, table.columns) for name in names)
    return [column for column in matches if column]


def _read_as_dates(column: str, numbers: pd.Series, days: pd.Series) -> Notice:
    """Return the notice that `numbers` became `days`. It is a warning if any became missing."""
    first = days.notna().argmax()
    example = Text(
        ": {number} is {day}",
        number=Cell(number_text(numbers.iloc[first])),
        day=Cell(str(days.iloc[first].date())),
    )
    message = Text(
        "Column {column} is read as dates{example}.",
        column=Column(column),
        example=Example(example),
    )
    lost = int((days.isna() & numbers.notna()).sum())
    if lost:
        loss = Text("That leaves {numbers} as missing.", numbers=counted(lost, "number"))
        message = sentences(message, loss)
    return Notice("dates_read", message, warning=bool(lost))
