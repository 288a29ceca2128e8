"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 and 31 Jan 2024."""

import re

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.enums import DateOrder
from fairshift.notices import quoted

_ZONE_NAME = r" (?-i:[A-Z]{1,4}T|UTC|MES?Z)"
_TIME = rf"(?:[ T,]+\d{{1,2}}:\d{{2}}.*|{_ZONE_NAME})?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_LAST = r"(\d{1,2})[./-](\d{1,2})[./-](?:\d{4}|\d{2})"
_DATE = "|".join(
    [
        r"\d{4}[./-]\d{1,2}[./-]\d{1,2}",
        _YEAR_LAST,
        rf"\d{{1,2}}(?:st|nd|rd|th|\.)?[ -]{_MONTH},?[ -]\d{{2,4}}",
        rf"{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}}",
    ]
)
_SHORT_YEAR = rf"(\d{{1,2}}[./-]\d{{1,2}}[./-]|\d{{1,2}}\w*\.?[ -]{_MONTH},?[ -])(\d\d)"
_ZONE = r"(:\d\d(?:[.,]\d+)?(?: ?[AaPp]\.?[Mm]\b\.?)?) *(?:[A-Za-z(\[+-].*)?$"
_DAY_ZERO = np.datetime64("1899-12-30", "s")  # of spreadsheets
_MOSTLY = 0.8
_UNIX_SECONDS = (6e8, 2e9)  # from 1989 to 2033, short of 2024013109, which is a date and an hour
ORDERS = {"The day comes first": DateOrder.DAY_FIRST, "The month does": DateOrder.MONTH_FIRST}
LAST_CENTURY_FROM = 30  # as in spreadsheets, and the same whenever the file is read


def look_like_dates(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(f"(?:{_DATE}){_TIME}", case=False)


def dates_within(texts: pd.Series) -> pd.Series:
    """The first whole date in each text, or NaN."""
    return texts.str.extract(rf"(?<!\d)({_DATE})(?!\d)", flags=re.IGNORECASE)[0]


def evident_order(texts: pd.Series) -> DateOrder | None:
    """Which of day and month comes first; `None` if no value shows it, or they disagree."""
    parts = texts.str.extract(f"^{_YEAR_LAST}").dropna().astype(int)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    if day_first == month_first:
        return None
    return DateOrder.DAY_FIRST if day_first else DateOrder.MONTH_FIRST


def depend_on_order(texts: pd.Series) -> Mask:
    """Which of them are one date with the day first, and another with the month first."""
    first, second = texts.str.extract(f"^{_YEAR_LAST}").astype(float).to_numpy().T
    return (first <= 12) & (second <= 12) & (first != second)


def unsettled(column: str, either_way: pd.DataFrame) -> str:
    """`either_way` has a column of dates for each order."""
    rivals = either_way.dropna()
    rivals = rivals[rivals.iloc[:, 0] != rivals.iloc[:, 1]].head(1).to_numpy().ravel()
    days = " or ".join(quoted(f"{pd.Timestamp(day):%d %B %Y}") for day in rivals)
    example = f": one date could be {days}" if days else ""
    return f"Column {quoted(column)} does not show whether day or month comes first{example}"


def have_short_years(texts: pd.Series) -> Mask:
    return texts.str.match(_SHORT_YEAR + _TIME + "$", case=False).to_numpy(bool)


def parse_dates(texts: pd.Series, order: DateOrder) -> pd.Series:
    """NaT where a text is no date. A time keeps the clock that it was written in."""
    texts = texts.where(look_like_dates(texts)).str.replace(_ZONE, r"\1", regex=True)
    texts = texts.str.replace(f"{_ZONE_NAME}$", "", regex=True)
    if (short := have_short_years(texts.fillna(""))).any():
        full = texts.str.replace(_SHORT_YEAR, _with_century, 1, case=False, regex=True)
        texts = texts.mask(short, full)
    # pandas would apply the order to 2024-01-02 as well, and read it as the first of February.
    day_first = texts.str.match(_YEAR_LAST) & (order is DateOrder.DAY_FIRST)
    parts = [
        pd.to_datetime(part, format="mixed", dayfirst=bool(first), errors="coerce", utc=True)
        .dt.tz_localize(None)
        .dt.as_unit("s")
        for first, part in texts.groupby(day_first)
    ]
    return pd.concat(parts).reindex(texts.index)


def from_numbers(numbers: pd.Series, *, of_birth: bool = False) -> pd.Series | None:
    """Dates from 20240428, a spreadsheet's count of days or a Unix time. None for other numbers.

    A count must fall in 1982 to 2064, so that 2024 and 20241 stay a year and a quarter. Births go
    back further.
    """
    codes, distinct = pd.factorize(numbers)
    known = np.asarray(distinct, float)
    if not len(known):
        return None
    is_count = (known >= (1 if of_birth else 30_000)) & (known < 60_000)
    if is_count.mean() >= _MOSTLY and np.median(known) > 3000:
        if np.ptp(known) > 1000 and (known % 10_000 // 100 == 20).all():  # 42024 is April 2024
            return None
        days = pd.Series(_DAY_ZERO + np.round(known * is_count * 86_400).astype("timedelta64[s]"))
        days = days.where(is_count)
    elif not of_birth and (seconds := _unix_seconds(known)) is not None:
        days = pd.to_datetime(pd.Series(seconds.round()), unit="s").dt.as_unit("s")
    else:
        digits = pd.Series([f"{number:.15g}" for number in known], dtype=str)
        digits = digits.str.extract(r"^((?:19|20)\d{6})(?:\d{4}|\d{6})?$")[0]  # and any time
        days = pd.to_datetime(digits, format="%Y%m%d", errors="coerce").dt.as_unit("s")
    read = days.reindex(codes).set_axis(numbers.index).rename(numbers.name)
    return read if read.count() >= _MOSTLY * numbers.count() else None


def _unix_seconds(numbers: Floats) -> Floats | None:
    """From seconds or milliseconds, with NaN for a number that is neither."""
    for seconds in (numbers, numbers / 1000):
        is_time = (seconds >= _UNIX_SECONDS[0]) & (seconds < _UNIX_SECONDS[1])
        if is_time.mean() >= _MOSTLY:
            return np.where(is_time, seconds, np.nan)
    return None


def _with_century(found: re.Match[str]) -> str:
    return f"{found[1]}{full_year(found[2])}"


def full_year(digits: str) -> int:
    year = int(digits)
    return year if year >= 100 else year + (1900 if year >= LAST_CENTURY_FROM else 2000)
