"""Dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 and 31 Jan 2024."""

import pandas as pd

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


def look_like_dates(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(f"(?:{_DATE}){_TIME}", case=False)


def evident_order(texts: pd.Series) -> DateOrder | None:
    """Which of day and month comes first; `None` if it matters and no value shows it."""
    parts = texts.str.extract(f"^{_YEAR_LAST}").dropna().astype(int)
    day_first, month_first = (parts[0] > 12).any(), (parts[1] > 12).any()
    if day_first != month_first:
        return DateOrder.DAY_FIRST if day_first else DateOrder.MONTH_FIRST
    return DateOrder.MONTH_FIRST if (parts[0] == parts[1]).all() else None


def parse_dates(texts: pd.Series, order: DateOrder) -> pd.Series:
    """NaT where a text is no date."""
    texts = texts.where(look_like_dates(texts))
    # pandas would apply the order to 2024-01-02 as well, and read it as the first of February.
    day_first = texts.str.match(_YEAR_LAST) & (order is DateOrder.DAY_FIRST)
    parts = [
        pd.to_datetime(part, format="mixed", dayfirst=bool(first), errors="coerce", utc=True)
        .dt.tz_localize(None)
        .dt.as_unit("s")
        for first, part in texts.groupby(day_first)
    ]
    return pd.concat(parts).reindex(texts.index)
