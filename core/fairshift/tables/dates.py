"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 and 31 Jan 2024."""

import re

import pandas as pd

from fairshift.arrays import Mask
from fairshift.options import DateOrder

_TIME = r"(?:[ T,]+\d{1,2}:\d{2}.*)?"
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
_ZONE = r"(:\d\d(?:\.\d+)?(?: ?[AaPp][Mm])?) ?(?:Z|UTC|GMT)?(?:[+-]\d\d(?::?\d\d)?)?$"
LAST_CENTURY_FROM = 30  # as in spreadsheets, and the same whenever the file is read


def look_like_dates(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(f"(?:{_DATE}){_TIME}", case=False)


def dates_within(texts: pd.Series) -> pd.Series:
    """The first whole date in each text, or NaN."""
    return texts.str.extract(rf"(?<!\d)({_DATE})(?!\d)", flags=re.IGNORECASE)[0]


def evident_order(texts: pd.Series) -> DateOrder | None:
    """Which of day and month comes first; `None` if it matters and no value shows it."""
    parts = texts.str.extract(f"^{_YEAR_LAST}").dropna().astype(int)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    if day_first != month_first:
        return DateOrder.DAY_FIRST if day_first else DateOrder.MONTH_FIRST
    return DateOrder.MONTH_FIRST if (parts[0] == parts[1]).all() else None


def depend_on_order(texts: pd.Series) -> Mask:
    """Which of them are one date with the day first, and another with the month first."""
    first, second = texts.str.extract(f"^{_YEAR_LAST}").astype(float).to_numpy().T
    return (first <= 12) & (second <= 12) & (first != second)


def have_day_or_month_first(texts: pd.Series) -> bool:
    return bool(texts.str.match(_YEAR_LAST).any())


def have_short_years(texts: pd.Series) -> Mask:
    return texts.str.match(_SHORT_YEAR + _TIME + "$", case=False).to_numpy(bool)


def parse_dates(texts: pd.Series, order: DateOrder) -> pd.Series:
    """NaT where a text is no date. A time keeps the clock that it was written in."""
    texts = texts.where(look_like_dates(texts)).str.replace(_ZONE, r"\1", regex=True)
    short, century = have_short_years(texts.fillna("")), re.compile(_SHORT_YEAR, re.IGNORECASE)
    texts[short] = [century.sub(_with_century, text, 1) for text in texts[short]]
    # pandas would apply the order to 2024-01-02 as well, and read it as the first of February.
    day_first = texts.str.match(_YEAR_LAST) & (order is DateOrder.DAY_FIRST)
    parts = [
        pd.to_datetime(part, format="mixed", dayfirst=bool(first), errors="coerce", utc=True)
        .dt.tz_localize(None)
        .dt.as_unit("s")
        for first, part in texts.groupby(day_first)
    ]
    return pd.concat(parts).reindex(texts.index)


def _with_century(found: re.Match[str]) -> str:
    return f"{found[1]}{full_year(found[2])}"


def full_year(digits: str) -> int:
    year = int(digits)
    return year if year >= 100 else year + (1900 if year >= LAST_CENTURY_FROM else 2000)
