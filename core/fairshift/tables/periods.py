"""A column of dates, numbers or names puts each row in a period."""

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.limits import MAX_PERIODS
from fairshift.notices import InputError, counted, quoted
from fairshift.options import Every
from fairshift.tables.table import as_categories

_FREQUENCIES = {
    Every.DAY: "D",
    Every.WEEK: "W",
    Every.MONTH: "M",
    Every.QUARTER: "Q",
    Every.YEAR: "Y",
}
_FORMATS = {
    Every.DAY: "%Y-%m-%d",
    Every.WEEK: "%G-W%V",
    Every.MONTH: "%Y-%m",
    Every.QUARTER: "%Y-Q%q",
    Every.YEAR: "%Y",
}
_LONGEST_DAYS = {Every.DAY: 21, Every.WEEK: 70, Every.MONTH: 1830, Every.QUARTER: 5500}


def read_periods(values: pd.Series, every: Every | None) -> tuple[Ints, tuple[str, ...]]:
    """Each row's place among the periods, or −1, and their names, oldest first.

    Dates keep every period between the first and the last, even one with no rows.
    """
    name = quoted(values.name)
    if values.isna().all():
        raise InputError(f"{name} is empty. Choose the column of dates or periods.", "period")
    if values.dtype.kind == "M":
        return _by_date(values, every)
    if every is not None:
        raise InputError(
            f"{name} does not hold dates, so each of its values is a period, and cannot be a "
            f"{every}. Leave that setting out, or write the dates like 2024-01-31.",
            "every",
        )
    categories = as_categories(values)
    used = pd.unique(categories.codes[categories.codes >= 0])  # as they first appear
    order = np.sort(used) if values.dtype.kind == "f" else used
    if len(order) > MAX_PERIODS:
        raise InputError(
            f"{name} has {len(order):,} values, over the limit of {MAX_PERIODS:,} periods. Choose "
            "a column of dates, or a coarser one.",
            "period",
        )
    return pd.Index(order).get_indexer(categories.codes), tuple(categories.categories[order])


def _by_date(values: pd.Series, every: Every | None) -> tuple[Ints, tuple[str, ...]]:
    first, last = values.min(), values.max()
    fitting = (unit for unit, days in _LONGEST_DAYS.items() if (last - first).days <= days)
    every = every or next(fitting, Every.YEAR)
    start, end = (day.to_period(_FREQUENCIES[every]) for day in (first, last))
    if (number := end.ordinal - start.ordinal + 1) > MAX_PERIODS:
        raise InputError(
            f"{quoted(values.name)} runs from {first.date()} to {last.date()}, which is "
            f"{counted(number, every)}, over the limit of {MAX_PERIODS:,} periods. Choose longer "
            "periods, or correct a stray date.",
            "every",
        )
    ordinals = values.dt.to_period(_FREQUENCIES[every]).array.asi8
    periods = pd.period_range(start, end)
    names = (periods.start_time if every is Every.WEEK else periods).strftime(_FORMATS[every])
    return np.where(values.isna(), -1, ordinals - start.ordinal), tuple(names)
