"""How to read a file, where the user knows better than the file shows."""

from dataclasses import dataclass
from enum import StrEnum


class DecimalMark(StrEnum):
    POINT = "point"
    COMMA = "comma"


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


@dataclass(frozen=True)
class ReadOptions:
    """`None` leaves a choice to the file. `header_row` counts from 1, as a spreadsheet does."""

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    encoding: str = "utf-8"
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
