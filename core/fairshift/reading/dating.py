"""Columns that the user names as dates. There a number may be one, and no guess will do."""

from collections.abc import Iterable

from fairshift.notices import Ambiguous, Notice, counted, quoted
from fairshift.reading import dates
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import matching_name, number_text
from fairshift.reading.table import Table


def with_dates(table: Table, columns: Iterable[str], *, of_birth: bool = False) -> Table:
    """Those of the columns that hold 20240428, a count of days or a Unix time become dates."""
    for column in filter(None, (matching_name(name, table.columns) for name in columns)):
        if table.kinds[column] is not Kind.NUMBER:
            continue
        numbers = table.frame[column]
        if (days := dates.from_numbers(numbers, of_birth=of_birth)) is None:
            continue
        first, lost = days.notna().argmax(), int((days.isna() & numbers.notna()).sum())
        message = (
            f"Column {quoted(column)} is read as dates: "
            f"{quoted(number_text(numbers.iloc[first]))} is {quoted(days.iloc[first].date())}."
        )
        if lost:
            message += f" That leaves {counted(lost, 'number')} as missing."
        notice = Notice("dates_read", message, warning=bool(lost))
        table = table.with_column(column, days.to_numpy(), Kind.DATE, notice)
    return table


def holds_dates(table: Table, column: str) -> bool:
    return with_dates(table, [column]).kinds.get(column) is Kind.DATE


def check_date_order(table: Table, columns: Iterable[str]) -> None:
    """Call it once every file is in the `table`, since any of them may show the order."""
    for column in filter(None, (matching_name(name, table.columns) for name in columns)):
        if column in table.either_way and len(table.date_orders) != 1:
            message = f"{dates.unsettled(column, table.either_way[column])}. Set the date order."
            raise Ambiguous(message, "dates", dates.ORDERS, table.name)
