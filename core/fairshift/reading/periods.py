"""A column of dates, numbers or names puts each row in a period."""

import re
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.enums import Every
from fairshift.limits import MAX_PERIODS
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.reading.no_answer import is_usual_no_answer
from fairshift.reading.period_names import Timeline, in_calendar_words, read_timeline
from fairshift.reading.spelling import MISSING_NUMBER_MARKS
from fairshift.reading.table import as_categories

_FREQUENCY_AND_FORMAT = {
    Every.DAY: ("D", "%Y-%m-%d"),
    Every.WEEK: ("W", "%G-W%V"),
    Every.MONTH: ("M", "%Y-%m"),
    Every.QUARTER: ("Q", "%Y-Q%q"),
    Every.YEAR: ("Y", "%Y"),
}
_LONGEST_DAYS = {Every.DAY: 21, Every.WEEK: 70, Every.MONTH: 1830, Every.QUARTER: 5500}
Periods: TypeAlias = tuple[Ints, tuple[str, ...], tuple[Notice, ...]]


def read_periods(values: pd.Series, every: Every | None) -> Periods:
    """Each row's place among the periods, or −1; their names, oldest first; and what was assumed.

    Dates keep every period between the first and the last, even one with no rows.
    """
    column, notices = str(values.name), []
    if values.dtype.kind == "M" and values.notna().any():
        return *_by_date(values, every), ()
    categories = as_categories(values).remove_unused_categories()
    if len(categories.categories) > MAX_PERIODS:
        raise InputError(
            f"{quoted(column)} has {len(categories.categories):,} values, over the limit of "
            f"{MAX_PERIODS:,} periods. Choose a column of dates, or a coarser one.",
            "period",
        )
    if unsaid := [name for name in categories.categories if _is_no_period(name)]:
        categories = categories.remove_categories(unsaid)
        message = f"In {quoted(column)}, {listed(unsaid, joiner='or')} is taken to mean no period."
        notices.append(Notice("not_stated", message))
    names, codes = list(categories.categories), categories.codes
    if not names:
        raise InputError(
            f"{quoted(column)} is empty. Choose the column of dates or periods.", "period"
        )
    if values.dtype.kind == "f":
        names, line = _of_numbers(names, column)
    else:
        line = read_timeline(names, column)
    if every is not None and (line is None or line.unit != every):
        raise InputError(
            f"{quoted(column)} does not hold dates, so each of its values is a period, and cannot "
            f"be a {every}. Leave that setting out, or write the dates like 2024-01-31.",
            "every",
        )
    filed = _places_in_file(codes, len(names))
    places = _by_time(line, filed, names, column) if line else _as_filed(filed, names, column)
    # The commonest spelling names a period; the order of the rows plays no part.
    sizes = np.bincount(codes[codes >= 0])
    chosen: dict[int, str] = {}
    for place, _, name in sorted(zip(places.tolist(), (-sizes).tolist(), names, strict=True)):
        chosen.setdefault(place, name)
    ordered = tuple(chosen.values())
    if merged := [name for name in names if name not in ordered]:
        message = (
            f"{quoted(column)} spells a period in two ways, which count as one: {listed(merged)}."
        )
        notices.append(Notice("values_merged", message))
    notices += _assumed(line, places, ordered, column)
    return np.append(places, -1)[codes], ordered, tuple(notices)


def _is_no_period(name: str) -> bool:
    return name.casefold() in MISSING_NUMBER_MARKS or is_usual_no_answer(name, "")


def _of_numbers(names: list[str], column: str) -> tuple[list[str], Timeline | None]:
    """`names` rise. Months written with a point, or as 012024, have been taken for numbers."""
    numbers = np.array(names, float)
    as_months = [f"{number:07.4f}" for number in numbers]
    if all(re.fullmatch(r"(0[1-9]|1[0-2])\.20\d\d", name) for name in as_months):
        return as_months, read_timeline(as_months, column)
    after = {name[5:] for name in names if re.fullmatch(r"20\d\d\.\d\d?", name)}
    if after & {"11", "12"} and after & set("6789"):
        raise InputError(
            f"{quoted(column)} was read as numbers, in which 2024.1 and 2024.10 are the same, and "
            "come before 2024.9. Write the periods like 2024-01.",
            "period",
        )
    if all(name.isdigit() for name in names):
        whole = [name.zfill(6) if len(name) == 5 else name for name in names]
        return names, read_timeline(whole, column) or Timeline(np.arange(len(names)), "period")
    return names, Timeline(np.arange(len(names)), "period")


def _places_in_file(codes: Ints, names: int) -> Ints | None:
    """`None` unless each name's rows lie together."""
    codes = codes[codes >= 0]
    runs = codes[np.diff(codes, prepend=-1) != 0]
    return np.argsort(runs) if len(runs) == names else None


def _by_time(line: Timeline, filed: Ints | None, names: Sequence[str], column: str) -> Ints:
    orders = [line.places(start) for start in line.starts()]
    if len(orders) == 1:
        return orders[0]
    # The file says only where the cycle starts: December down to January is newest first.
    for as_filed in () if filed is None else (filed, filed.max() - filed):
        if any(np.array_equal(as_filed, order) for order in orders):
            return as_filed
    if line.is_counted:
        return orders[0]
    raise InputError(
        f"{quoted(column)} has {line.unit}s with no year, such as {quoted(names[0])}, and neither "
        "a gap among them nor the order of the rows shows which came first. Add the year, or sort "
        "the rows from oldest to newest.",
        "period",
    )


def _as_filed(filed: Ints | None, names: Sequence[str], column: str) -> Ints:
    dated = [at for at, name in enumerate(names) if re.search(r"\d", in_calendar_words(name))]
    most = len(names) / 2 < len(dated) < len(names)
    line = read_timeline([names[at] for at in dated], column) if most else None
    if line is None and filed is not None:
        return filed
    if line is None:
        raise InputError(
            f"{quoted(column)} has periods such as {listed(names[:3])}, whose names do not show "
            "their order, and their rows are mixed. Sort the rows from oldest to newest, or write "
            "the periods like 2024-01.",
            "period",
        )
    # A few words among the dates are no reason to believe a file that runs against the dates.
    orders = (line.places(start) for start in line.starts())
    if filed is not None and any(
        np.array_equal(filed[dated].argsort(), o.argsort()) for o in orders
    ):
        return filed
    strays = [name for at, name in enumerate(names) if at not in dated]
    raise InputError(
        f"{quoted(column)} has {listed(strays)} among periods such as {quoted(names[dated[0]])}, "
        "and nothing shows where that belongs. Correct or empty those cells, or sort the rows "
        "from oldest to newest.",
        "period",
    )


def _assumed(
    line: Timeline | None, places: Ints, names: Sequence[str], column: str
) -> list[Notice]:
    span = f"from {quoted(names[0])} to {quoted(names[-1])}"
    if line is None:
        message = (
            f"The names in {quoted(column)} do not show their order, so the file's is used, "
            f"{span}. If that is wrong, sort the rows from oldest to newest."
        )
        return [Notice("period_order", message, warning=True)]
    if line.cycle:
        message = (
            f"{quoted(column)} has no year, so its {line.unit}s are taken to run {span}. If that "
            "is wrong, add the year."
        )
        wraps = line.times[places.argmin()] > line.times.min()
        return [Notice("period_order", message, warning=bool(wraps))]
    if line.has_rival:
        message = (
            f"{quoted(column)} is read as {line.unit}s, {span}. If that is wrong, write the dates "
            "in full."
        )
        return [Notice("period_order", message)]
    return []


def _by_date(values: pd.Series, every: Every | None) -> tuple[Ints, tuple[str, ...]]:
    first, last = values.min(), values.max()
    fitting = (unit for unit, days in _LONGEST_DAYS.items() if (last - first).days <= days)
    every = every or next(fitting, Every.YEAR)
    frequency, name_format = _FREQUENCY_AND_FORMAT[every]
    start, end = (day.to_period(frequency) for day in (first, last))
    if (number := end.ordinal - start.ordinal + 1) > MAX_PERIODS:
        raise InputError(
            f"{quoted(values.name)} runs from {first.date()} to {last.date()}, which is "
            f"{counted(number, every)}, over the limit of {MAX_PERIODS:,} periods. Choose longer "
            "periods, or correct a stray date.",
            "every",
        )
    ordinals = values.dt.to_period(frequency).array.asi8
    periods = pd.period_range(start, end)
    names = (periods.start_time if every is Every.WEEK else periods).strftime(name_format)
    return np.where(values.isna(), -1, ordinals - start.ordinal), tuple(names)
