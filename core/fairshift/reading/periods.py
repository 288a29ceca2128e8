"""Assign each row of a log to a period, and put the periods in order of time.

Dates are cut by the calendar. In any other column each value is a period, and they are ordered by
what their names say (see `period_names.py`) or, failing that, by the order of the rows.

A period's *rank* is its position in time, from 0 for the oldest.
"""

import re
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.enums import Every
from fairshift.limits import MAX_PERIODS
from fairshift.notices import InputError, Notice, counted
from fairshift.reading.no_answer import is_usual_no_answer
from fairshift.reading.period_names import Timeline, in_calendar_words, read_timeline
from fairshift.reading.spelling import MISSING_NUMBER_MARKS
from fairshift.reading.table import as_categories
from fairshift.text import Cell, Column, Text, listed

_FREQUENCY_AND_FORMAT = {
    Every.DAY: ("D", "%Y-%m-%d"),
    Every.WEEK: ("W", "%G-W%V"),
    Every.MONTH: ("M", "%Y-%m"),
    Every.QUARTER: ("Q", "%Y-Q%q"),
    Every.YEAR: ("Y", "%Y"),
}
# The longest log that each length is the default for: 3 weeks, 10 weeks, 5 years and 15 years.
_LONGEST_DAYS = {Every.DAY: 21, Every.WEEK: 70, Every.MONTH: 1830, Every.QUARTER: 5500}
Periods: TypeAlias = tuple[Ints, tuple[str, ...], tuple[Notice, ...]]


def read_periods(values: pd.Series, every: Every | None) -> Periods:
    """Return each row's period, the periods' names, oldest first, and notices of what was assumed.

    A row's period is an index into the names, or −1 if it has none. `every` is the length of a
    period of dates. Dates keep every period between the first and the last, even one with no rows.
    """
    if values.dtype.kind == "M" and values.notna().any():
        period_of_row, period_names = _cut_dates(values, every)
        return period_of_row, period_names, ()

    column = str(values.name)
    categories, notices = _period_categories(values, column)
    names = list(categories.categories)
    codes = categories.codes
    if values.dtype.kind == "f":
        names, timeline = _timeline_of_numbers(names, column)
    else:
        timeline = read_timeline(names, column)
    if every is not None and (timeline is None or timeline.unit != every):
        message = Text(
            "Column {column} does not hold dates, so each of its values is a period, and cannot be "
            "a {length}. Leave that setting out, or write the dates like 2024-01-31.",
            column=Column(column),
            length=str(every),
        )
        raise InputError(message, "every")

    file_ranks = _ranks_in_file(codes, len(names))
    if timeline is None:
        ranks = _ranks_without_timeline(file_ranks, names, column)
    else:
        ranks = _ranks_on_timeline(timeline, file_ranks, names, column)

    period_names = _commonest_spellings(names, ranks, codes)
    merged = [name for name in names if name not in period_names]
    if merged:
        message = Text(
            "Column {column} spells a period in two ways, which count as one: {spellings}.",
            column=Column(column),
            spellings=listed(Cell, merged),
        )
        notices.append(Notice("values_merged", message))
    notices += _order_notices(timeline, ranks, period_names, column)
    period_of_row = np.append(ranks, -1)[codes]  # a missing value's -1 stays -1
    return period_of_row, period_names, tuple(notices)


def needs_row_order(values: pd.Series) -> bool:
    """Return whether `read_periods` would look at the order of the rows to put periods in order."""
    if values.dtype.kind == "M":
        return False
    column = str(values.name)
    categories, _ = _period_categories(values, column)
    names = list(categories.categories)
    if values.dtype.kind == "f":
        _, timeline = _timeline_of_numbers(names, column)
    else:
        timeline = read_timeline(names, column)
    return timeline is None or len(timeline.starts()) > 1


def _period_categories(values: pd.Series, column: str) -> tuple[pd.Categorical, list[Notice]]:
    """Return the values as categories, with any such as "unknown" missing, and a notice of that."""
    categories = as_categories(values).remove_unused_categories()
    if len(categories.categories) > MAX_PERIODS:
        message = Text(
            "Column {column} has {count} values, over the limit of {limit} periods. Choose a "
            "column of dates, or a coarser one.",
            column=Column(column),
            count=len(categories.categories),
            limit=MAX_PERIODS,
        )
        raise InputError(message, "period")

    notices = []
    non_periods = [name for name in categories.categories if _is_no_period(name)]
    if non_periods:
        categories = categories.remove_categories(non_periods)
        message = Text(
            "In {column}, rows with {values} have no period.",
            column=Column(column),
            values=listed(Cell, non_periods, joiner="or"),
        )
        notices.append(Notice("not_stated", message))
    if not len(categories.categories):
        template = "Column {column} is empty. Choose the column of dates or periods."
        raise InputError(Text(template, column=Column(column)), "period")
    return categories, notices


def _is_no_period(name: str) -> bool:
    return name.casefold() in MISSING_NUMBER_MARKS or is_usual_no_answer(name, "")


def _timeline_of_numbers(names: list[str], column: str) -> tuple[list[str], Timeline | None]:
    """Return the period names and the timeline of a numeric column, whose `names` ascend.

    Months written as 01.2024 or 012024 have been read as numbers, and lost their zeros. They are
    recognised here. Other numbers are periods in ascending order.
    """
    as_months = [f"{number:07.4f}" for number in np.array(names, float)]
    if all(re.fullmatch(r"(0[1-9]|1[0-2])\.20\d\d", name) for name in as_months):
        return as_months, read_timeline(as_months, column)

    after_year = {name[5:] for name in names if re.fullmatch(r"20\d\d\.\d\d?", name)}
    has_unpadded_months = after_year & {"11", "12"} and after_year & {"6", "7", "8", "9"}
    if has_unpadded_months:
        message = Text(
            "Column {column} was read as numbers, in which 2024.1 and 2024.10 are the same, and "
            "come before 2024.9. Write the periods like 2024-01.",
            column=Column(column),
        )
        raise InputError(message, "period")

    ascending = Timeline(np.arange(len(names)), "period")
    if all(name.isdigit() for name in names):
        padded = [name.zfill(6) if len(name) == 5 else name for name in names]
        return names, read_timeline(padded, column) or ascending
    return names, ascending


def _ranks_in_file(codes: Ints, name_count: int) -> Ints | None:
    """Return each name's rank by the order of the rows, or None unless its rows lie together.

    `codes` has each row's index into the names, or -1.
    """
    codes = codes[codes >= 0]
    code_of_run = codes[np.diff(codes, prepend=-1) != 0]
    return np.argsort(code_of_run) if len(code_of_run) == name_count else None


def _ranks_on_timeline(
    timeline: Timeline, file_ranks: Ints | None, names: Sequence[str], column: str
) -> Ints:
    """Return each name's rank by its time.

    Names with no year, such as twelve months, may start anywhere in their cycle. The order of the
    rows, `file_ranks`, then chooses among the possible starts.
    """
    possible_ranks = [timeline.ranks(start) for start in timeline.starts()]
    if len(possible_ranks) == 1:
        return possible_ranks[0]
    if file_ranks is not None:
        # The file says only where the cycle starts: December down to January is newest first.
        for ranks in (file_ranks, file_ranks.max() - file_ranks):
            if any(np.array_equal(ranks, possible) for possible in possible_ranks):
                return ranks
    if timeline.is_counted:
        return possible_ranks[0]
    message = Text(
        "Column {column} has {unit}s with no year, such as {name}, and neither a break among them "
        "nor the order of the rows shows which came first. Add the year, or sort the rows from "
        "oldest to newest.",
        column=Column(column),
        unit=timeline.unit,
        name=Cell(names[0]),
    )
    raise InputError(message, "period")


def _ranks_without_timeline(file_ranks: Ints | None, names: Sequence[str], column: str) -> Ints:
    """Return the ranks by the order of the rows, for names that do not all tell their time.

    Raises `InputError` if the periods' rows are mixed, or if most names do tell their time and the
    rows run against it.
    """
    dated = [index for index, name in enumerate(names) if re.search(r"\d", in_calendar_words(name))]
    timeline = None
    if len(names) / 2 < len(dated) < len(names):
        timeline = read_timeline([names[index] for index in dated], column)

    if timeline is None:
        if file_ranks is not None:
            return file_ranks
        message = Text(
            "Column {column} has periods such as {names}, whose names do not show their order, and "
            "their rows are mixed. Sort the rows from oldest to newest, or write the periods like "
            "2024-01.",
            column=Column(column),
            names=listed(Cell, names[:3]),
        )
        raise InputError(message, "period")

    # A few words among the dates are no reason to believe a file that runs against the dates.
    if file_ranks is not None:
        order_in_file = file_ranks[dated].argsort()
        for start in timeline.starts():
            if np.array_equal(order_in_file, timeline.ranks(start).argsort()):
                return file_ranks
    undated = [name for index, name in enumerate(names) if index not in dated]
    message = Text(
        "Column {column} has {undated} among periods such as {dated}, and nothing shows where that "
        "belongs. Correct or empty those cells, or sort the rows from oldest to newest.",
        column=Column(column),
        undated=listed(Cell, undated),
        dated=Cell(names[dated[0]]),
    )
    raise InputError(message, "period")


def _commonest_spellings(names: Sequence[str], ranks: Ints, codes: Ints) -> tuple[str, ...]:
    """Return one name for each rank, oldest first: of those that share it, the one in most rows."""
    row_counts = np.bincount(codes[codes >= 0])
    name_by_rank: dict[int, str] = {}
    for rank, _, name in sorted(zip(ranks.tolist(), (-row_counts).tolist(), names, strict=True)):
        name_by_rank.setdefault(rank, name)
    return tuple(name_by_rank.values())


def _order_notices(
    timeline: Timeline | None, ranks: Ints, period_names: Sequence[str], column: str
) -> list[Notice]:
    """Return a notice if the order of the periods rests on an assumption.

    It is a warning if only the rows gave the order, or if periods with no year run past New Year.
    """
    if timeline is None:
        template = (
            "The names in {column} do not show their order, so the file's is used, from {first} to "
            "{last}. If that is wrong, sort the rows from oldest to newest."
        )
        is_warning = True
    elif timeline.cycle:
        template = (
            "Column {column} has no year, so its {unit}s are taken to run from {first} to {last}. "
            "If that is wrong, add the year."
        )
        is_warning = bool(timeline.times[ranks.argmin()] > timeline.times.min())
    elif timeline.has_rival:
        template = (
            "Column {column} is read as {unit}s, from {first} to {last}. If that is wrong, write "
            "the dates in full."
        )
        is_warning = False
    else:
        return []
    message = Text(
        template,
        column=Column(column),
        unit=timeline.unit if timeline else "period",
        first=Cell(period_names[0]),
        last=Cell(period_names[-1]),
    )
    return [Notice("period_order", message, warning=is_warning)]


def _cut_dates(values: pd.Series, every: Every | None) -> tuple[Ints, tuple[str, ...]]:
    """Return each date's calendar period, or −1, and the names of the periods, oldest first."""
    first, last = values.min(), values.max()
    every = every or _default_length((last - first).days)
    frequency, name_format = _FREQUENCY_AND_FORMAT[every]
    start, end = first.to_period(frequency), last.to_period(frequency)
    period_count = end.ordinal - start.ordinal + 1
    if period_count > MAX_PERIODS:
        message = Text(
            "Column {column} runs from {first} to {last}, which is {periods}, over the limit of "
            "{limit} periods. Choose longer periods, or correct a stray date.",
            column=Column(str(values.name)),
            first=Cell(str(first.date())),
            last=Cell(str(last.date())),
            periods=counted(period_count, every),
            limit=MAX_PERIODS,
        )
        raise InputError(message, "every")
    ordinals = values.dt.to_period(frequency).array.asi8
    periods = pd.period_range(start, end)
    if every is Every.WEEK:  # named by the ISO week of its first day
        periods = periods.start_time
    names = tuple(periods.strftime(name_format))
    return np.where(values.isna(), -1, ordinals - start.ordinal), names


def _default_length(days: int) -> Every:
    """Return the length of a period for a log that spans so many days."""
    for every, longest in _LONGEST_DAYS.items():
        if days <= longest:
            return every
    return Every.YEAR
