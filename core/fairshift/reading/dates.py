"""Parse dates as people write them: 2024-01-31, 31/01/2024, 1/31/24 and 31 Jan 2024.

Regular expressions decide what counts as a date, and `pandas.to_datetime` then parses it.
"""

import re

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.enums import DateOrder
from fairshift.text import Cell, Column, Example, Text, listed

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
# Its groups are the day with the month, and the two digits of the year.
_SHORT_YEAR = rf"(\d{{1,2}}[./-]\d{{1,2}}[./-]|\d{{1,2}}\w*\.?[ -]{_MONTH},?[ -])(\d\d)"
# Its group is the end of a time, without the zone that follows.
_ZONE = r"(:\d\d(?:[.,]\d+)?(?: ?[AaPp]\.?[Mm]\b\.?)?) *(?:[A-Za-z(\[+-].*)?$"
_DAY_ZERO = np.datetime64("1899-12-30", "s")  # of spreadsheets
_SECONDS_A_DAY = 86_400
_MOSTLY = 0.8  # of the numbers, for a column to be dates in spite of the rest
_DAY_COUNTS = (30_000, 60_000)  # 1982 to 2064, so that 2024 and 20241 stay a year and a quarter
_LEAST_MEDIAN_DAY = 3000  # above any year, so that years of birth are not taken for counts of days
_UNIX_SECONDS = (6e8, 2e9)  # from 1989 to 2033, short of 2024013109, which is a date and an hour
ORDERS = {"The day comes first": DateOrder.DAY_FIRST, "The month does": DateOrder.MONTH_FIRST}
LAST_CENTURY_FROM = 30  # as in spreadsheets, and the same whenever the file is read


def look_like_dates(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(f"(?:{_DATE}){_TIME}", case=False)


def dates_within(texts: pd.Series) -> pd.Series:
    """Return the first whole date in each text, or NaN."""
    return texts.str.extract(rf"(?<!\d)({_DATE})(?!\d)", flags=re.IGNORECASE)[0]


def evident_order(texts: pd.Series) -> DateOrder | None:
    """Return whether day or month comes first, as shown by a number over 12.

    It is None if no text shows the order, or if the texts disagree.
    """
    fields = texts.str.extract(f"^{_YEAR_LAST}").dropna().astype(int)
    shows_day_first = (fields[0] > 12).any()
    shows_month_first = (fields[1] > 12).any()
    if shows_day_first == shows_month_first:
        return None
    return DateOrder.DAY_FIRST if shows_day_first else DateOrder.MONTH_FIRST


def depend_on_order(texts: pd.Series) -> Mask:
    """Return which texts are one date with the day first, and another with the month first."""
    first, second = texts.str.extract(f"^{_YEAR_LAST}").astype(float).to_numpy().T
    return (first <= 12) & (second <= 12) & (first != second)


def unsettled(column: str, either_way: pd.DataFrame) -> Text:
    """Return the sentence that a column does not show its date order, with an example.

    `either_way` has two columns: the dates as read day first, and as read month first.
    """
    both = either_way.dropna()
    differing = both[both.iloc[:, 0] != both.iloc[:, 1]]
    example = Text()
    if len(differing):
        readings = [f"{day:%d %B %Y}" for day in differing.iloc[0]]
        example = Text(": one date could be {days}", days=listed(Cell, readings, joiner="or"))
    return Text(
        "Column {column} does not show whether day or month comes first{example}.",
        column=Column(column),
        example=Example(example),
    )


def have_short_years(texts: pd.Series) -> Mask:
    """Return which texts are dates with a two-digit year."""
    return texts.str.match(_SHORT_YEAR + _TIME + "$", case=False).to_numpy(bool)


def parse_dates(texts: pd.Series, order: DateOrder) -> pd.Series:
    """Return each text's date, or NaT. A time stays as it was written, without its zone."""
    texts = texts.where(look_like_dates(texts))
    texts = texts.str.replace(_ZONE, r"\1", regex=True)
    texts = texts.str.replace(f"{_ZONE_NAME}$", "", regex=True)
    has_short_year = have_short_years(texts.fillna(""))
    if has_short_year.any():
        in_full = texts.str.replace(_SHORT_YEAR, _with_century, 1, case=False, regex=True)
        texts = texts.mask(has_short_year, in_full)
    # pandas would apply the order to 2024-01-02 as well, and read it as the first of February.
    is_day_first = texts.str.match(_YEAR_LAST) & (order is DateOrder.DAY_FIRST)
    parsed = []
    for dayfirst, alike in texts.groupby(is_day_first):
        days = pd.to_datetime(
            alike, format="mixed", dayfirst=bool(dayfirst), errors="coerce", utc=True
        )
        parsed.append(days.dt.tz_localize(None).dt.as_unit("s"))
    return pd.concat(parsed).reindex(texts.index)


def from_numbers(numbers: pd.Series, *, of_birth: bool = False) -> pd.Series | None:
    """Return the dates that the numbers encode, or None if too few of them encode one.

    The encodings tried are a spreadsheet's count of days, a Unix time, and digits such as 20240428.
    Dates `of_birth` may be counts from 1900 on, and are never Unix times.
    """
    codes, uniques = pd.factorize(numbers)
    distinct = np.asarray(uniques, float)
    if not len(distinct):
        return None

    least_count = 1 if of_birth else _DAY_COUNTS[0]
    is_count = (distinct >= least_count) & (distinct < _DAY_COUNTS[1])
    if is_count.mean() >= _MOSTLY and np.median(distinct) > _LEAST_MEDIAN_DAY:
        if _are_months_with_years(distinct):
            return None
        days = _from_day_counts(distinct, is_count)
    else:
        days = None if of_birth else _from_unix_times(distinct)
        if days is None:
            days = _from_digits(distinct)

    by_row = days.reindex(codes).set_axis(numbers.index).rename(numbers.name)
    return by_row if by_row.count() >= _MOSTLY * numbers.count() else None


def _are_months_with_years(numbers: Floats) -> bool:
    """Return whether the numbers are like 42024, for April 2024, and span more than one month."""
    all_end_in_a_year = (numbers % 10_000 // 100 == 20).all()
    return bool(np.ptp(numbers) > 1000 and all_end_in_a_year)


def _from_day_counts(numbers: Floats, is_count: Mask) -> pd.Series:
    """Return the dates of a spreadsheet's counts of days, and NaT for the other numbers."""
    seconds = np.round(numbers * is_count * _SECONDS_A_DAY)  # the others are 0, so none overflows
    return pd.Series(_DAY_ZERO + seconds.astype("timedelta64[s]")).where(is_count)


def _from_unix_times(numbers: Floats) -> pd.Series | None:
    """Return the dates of Unix times in seconds or milliseconds, or None if most are neither."""
    for seconds in (numbers, numbers / 1000):
        is_time = (seconds >= _UNIX_SECONDS[0]) & (seconds < _UNIX_SECONDS[1])
        if is_time.mean() >= _MOSTLY:
            whole_seconds = np.where(is_time, seconds, np.nan).round()
            return pd.to_datetime(pd.Series(whole_seconds), unit="s").dt.as_unit("s")
    return None


def _from_digits(numbers: Floats) -> pd.Series:
    """Return the dates of numbers such as 20240428, or NaT. Any time that follows is dropped."""
    digits = pd.Series([f"{number:.15g}" for number in numbers], dtype=str)
    date_digits = digits.str.extract(r"^((?:19|20)\d{6})(?:\d{4}|\d{6})?$")[0]
    return pd.to_datetime(date_digits, format="%Y%m%d", errors="coerce").dt.as_unit("s")


def _with_century(match: re.Match[str]) -> str:
    """Return a match of `_SHORT_YEAR` with its year in full."""
    return f"{match[1]}{full_year(match[2])}"


def full_year(digits: str) -> int:
    """Return the year in full. Two digits stand for 1930 to 2029."""
    year = int(digits)
    if year >= 100:
        return year
    century = 1900 if year >= LAST_CENTURY_FROM else 2000
    return century + year
