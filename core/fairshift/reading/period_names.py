"""Infer the order of periods from their names, such as "Jan-24" or "2nd Qtr FY24".

Each name is first normalised to tokens: "Jan-24" becomes "m 1 24", and "2nd Qtr FY24" becomes
"2 q fy 24". The tokens are then matched against each of the `_FORMS`. If several forms fit every
name, the one that leaves the periods closest together wins.

The tokens are m (a named month), mo (the word "month"), q, w (week), wd (a named weekday), season,
y and fy (a fiscal or academic year).
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pandas as pd

from fairshift.arrays import Ints
from fairshift.enums import DateOrder
from fairshift.reading import dates

_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz maerz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = ("spring", "summer", "autumn fall")  # a winter may open its year, or close it
_COUNTING = (
    *("one first i", "two second ii", "three third iii", "four fourth iv", "five fifth v"),
    *("six sixth vi", "seven seventh vii", "eight eighth viii", "nine ninth ix", "ten tenth x"),
    *("eleven eleventh xi", "twelve twelfth xii"),
)
_UNITS = {
    "q": "q qtr quarter quartal trimestre",
    "w": "w wk week ww cw kw woche semaine semana",
    "mo": "m mo mth month monat mois mes",
    "fy": "fy ay fiscal financial academic",
    "y": "y yr year",
    "": "of the de del cy calendar iso",
}


def _abbreviated(token: str, names: tuple[str, ...]) -> dict[str, str]:
    """Return a map from each abbreviation of the names to its tokens, such as "sept" to "m 9".

    Each of `names` has one name's spellings. An abbreviation is any three letters or more that
    start only one of the names.
    """
    numbers_by_prefix: dict[str, set[int]] = {}
    for number, spellings in enumerate(names, 1):
        for word in spellings.split():
            for length in range(3, len(word) + 1):
                numbers_by_prefix.setdefault(word[:length], set()).add(number)
    return {
        prefix: f"{token} {min(numbers)}"
        for prefix, numbers in numbers_by_prefix.items()
        if len(numbers) == 1
    }


_NUMBERS = {word: str(n) for n, words in enumerate(_COUNTING, 1) for word in words.split()}
_CALENDAR = (
    _abbreviated("m", _MONTHS)
    | _abbreviated("wd", _WEEKDAYS)
    | {word: f"season {n}" for n, words in enumerate(_SEASONS, 1) for word in words.split()}
    | {word: unit for unit, words in _UNITS.items() for word in words.split()}
)


def words_and_numbers(name: str) -> list[str]:
    """Return the name's words and numbers in lower case, with "second", "2nd" and "II" as "2".

    A dash joins, as in "Week-1", but is a minus in "Week -1" and "T-1".
    """
    text = unicodedata.normalize("NFKD", name).casefold().replace("−", "-")
    accent_or_ordinal = r"[\u0300-\u036f]|(?<=[0-9])(?:st|nd|rd|th)\b"
    text = re.sub(accent_or_ordinal, "", text)
    words = re.findall(r"(?:(?<!\S)-|(?<=\bt)-)?[0-9]+|[^\W\d_]+", text)
    return [_NUMBERS.get(word, word) for word in words]


def in_calendar_words(name: str) -> str:
    """Return the name with a token for each calendar word: "Jan-24" gives "m 1 24"."""
    tokens = (_CALENDAR.get(word, word) for word in words_and_numbers(name))
    return " ".join(filter(None, tokens)).replace("fy y", "fy")


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each name's time, in `unit`s. With no year, times repeat after `cycle` units.

    It `is_counted` if the names count from a start of their own, as Q1 does, and `has_rival` if
    they could be read in another order.
    """

    times: Ints
    unit: str
    cycle: int = 0
    is_counted: bool = False
    has_rival: bool = False

    def starts(self) -> Ints:
        """Return the times that may come first: in a cycle, those after its longest gaps."""
        times = np.unique(self.times)
        if not self.cycle:
            return times[:1]
        gap_before = np.diff(times, prepend=times[-1] - self.cycle)
        return times[gap_before == gap_before.max()]

    def since(self, start: int) -> Ints:
        """Return the units from `start` to each name's time, going forwards round any cycle."""
        if self.cycle:
            return (self.times - start) % self.cycle
        return self.times - start

    def ranks(self, start: int) -> Ints:
        """Return each name's rank in time, from 0 at `start`. Names of one time share a rank."""
        return np.unique(self.since(start), return_inverse=True)[1]


@dataclass(frozen=True)
class _Form:
    """One way to write periods: patterns for the `n`th `unit` of the year `y`.

    A year has at most `most` such units.
    """

    unit: str
    most: int
    patterns: tuple[str, ...]


_N = r"(?P<n>\d\d?)"
_MONTH = r"(?P<month>\d\d?)"
_DAY = r"(?P<day>\d\d?)"
_FULL = r"(?P<y>(?:19|20)\d\d)"
_SHORT = r"(?P<y>[1-9]\d)"
_YEAR = r"(?P<y>(?:19|20)?\d\d)"
_OWN_YEAR = rf"(?:(?:fy|y) )?{_YEAR}(?: (?:fy )?(?P<next>(?:19|20)?\d\d))?"  # or 2023/24
_NAMED = rf"(?:m \d+ (?:to )?)?m {_N}"  # of Dec–Feb 2024, it is February that has the year
_PLAIN_MONTHS = (
    *(f"{_NAMED} {_YEAR}", f"{_FULL} {_NAMED}", f"{_FULL} {_N}", f"{_N} {_FULL}"),
    *(rf"{_FULL}(?P<n>\d\d)", rf"(?P<n>\d\d){_FULL}"),
)


def _parts_of_a_year(mark: str) -> tuple[str, ...]:
    """Return the patterns for a numbered part of a year, such as "q 1 2024" if `mark` is "q"."""
    return (
        *(f"{mark} {_N} {_OWN_YEAR}", f"{_OWN_YEAR} {mark} {_N}", f"{_OWN_YEAR} {_N} {mark}"),
        *(f"{_N} {mark} {_OWN_YEAR}", rf"y (?P<y>\d) {mark} {_N}", rf"{mark} {_N} y (?P<y>\d)"),
    )


# "Jul FY24" and "Fall 2023/24" are not here, since nothing says when such a year starts.
_FORMS = (
    _Form("month", 12, (*_PLAIN_MONTHS, *_parts_of_a_year("mo"), f"{_N} {_YEAR}")),
    _Form("month", 12, (*_PLAIN_MONTHS, f"{_SHORT} (?:m )?{_N}")),
    _Form("quarter", 4, _parts_of_a_year("q")),
    _Form("week", 53, (*_parts_of_a_year("w"), f"{_FULL} {_N}", f"{_N} {_FULL}")),
    _Form("period", 99, _parts_of_a_year(r"(?!(?:m|mo|q|w|wd|y|fy|season) )(?P<word>[a-z]+)")),
    _Form("season", 3, (f"season {_N} {_YEAR}", f"{_YEAR} season {_N}")),
    _Form("year", 1, (_OWN_YEAR,)),
    _Form("month", 12, (_NAMED,)),
    _Form("month", 12, (f"mo {_N}",)),
    _Form("quarter", 4, (f"q {_N}", f"{_N} q")),
    _Form("week", 53, (f"w {_N}", f"{_N} w")),
    _Form("day", 7, (f"wd {_N}",)),
    _Form("day", 366, (f"m {_MONTH} {_DAY}", f"{_DAY} m {_MONTH}", f"{_DAY} {_MONTH}")),
    _Form("day", 366, (f"{_MONTH} {_DAY}",)),
)
# Beside these words, a higher number is an earlier time.
_BACKWARDS = frozenset({"ago", "before", "prior", "last", "past", "back", "minus", "lag"})


def read_timeline(names: Sequence[str], column: str) -> Timeline | None:
    """Return the time of each of the period `names`, or None if they do not tell their order.

    Bare numbers take their unit from the `column`'s name, such as "month".
    """
    texts = [in_calendar_words(name) for name in names]
    are_bare = all(re.fullmatch(r"\d\d?", text) for text in texts)
    if are_bare:
        units = {"mo", "q", "w"} & set(in_calendar_words(column).split())
        unit = min(units, default="")
        texts = [f"{unit} {text}" for text in texts]

    candidates = list(filter(None, (_timeline_in_form(texts, form) for form in _FORMS)))
    if not candidates:
        return _timeline_of_dates(names) or _timeline_of_numbered(names)

    spans = []
    orders = []
    for candidate in candidates:
        start = candidate.starts()[0]
        spans.append(int(candidate.since(start).max()))
        orders.append(tuple(candidate.ranks(start)))
    has_rival = len(set(orders)) > 1
    if has_rival and all(re.fullmatch(r"\d\d? \d\d?", text) for text in texts):
        # Figures such as 01/02 follow no custom, so only a run with no hole in it settles them.
        unbroken = {order for order, span in zip(orders, spans, strict=True) if span == max(order)}
        if len(unbroken) != 1:
            return None

    # "Jan-24" may be a day too: believe the reading that leaves the periods closest together.
    best = candidates[int(np.argmin(spans))]
    is_counted = are_bare or best.unit == "quarter" or texts[0].startswith("mo ")
    return replace(best, is_counted=is_counted, has_rival=has_rival)


def _timeline_in_form(texts: Sequence[str], form: _Form) -> Timeline | None:
    """Return the timeline of the normalised names, or None unless all are written in this form."""
    parsed = []
    for text in texts:
        fields = _parse(text, form)
        if fields is None:
            return None
        parsed.append(fields)
    years, numbers, unit_words = zip(*parsed, strict=True)
    if len(set(unit_words)) > 1:
        return None

    # Most years have 52 weeks, and some calendars have a week 0.
    units_a_year = max(52, *numbers) if form.unit == "week" else form.most
    if 0 in numbers:
        units_a_year += 1
    if not all(years):
        return Timeline(np.array(numbers), form.unit, cycle=units_a_year)

    full_years = np.array([dates.full_year(year) for year in years])
    if np.ptp(full_years) > 50:  # 30 follows 29, as 00 follows 99
        was_short = np.array([len(year) == 2 for year in years])
        full_years[was_short & (full_years < 2000)] += 100
    return Timeline(full_years * units_a_year + numbers, form.unit)


def _parse(text: str, form: _Form) -> tuple[str, int, str | None] | None:
    """Return a normalised name's fields under the first of the form's patterns that fits, or None.

    They are the year's digits or "", the unit's number within the year, and the user's own word
    for the unit, such as the H of "H1 2024".
    """
    for pattern in form.patterns:
        match = re.fullmatch(pattern, text)
        if match is None:
            continue
        fields = match.groupdict()
        year = fields.get("y", "")
        if fields.get("next") and (int(fields["next"]) - int(year)) % 100 != 1:
            continue  # 2023/24 is one year, and 2023/07 is not
        number = int(fields.get("n", 1))
        if "day" in fields:
            try:
                day = date(2000, int(fields["month"]), int(fields["day"]))  # a leap year
            except ValueError:
                continue
            number = day.timetuple().tm_yday
        least = 0 if form.unit in ("week", "period") else 1
        if least <= number <= form.most:
            return year, number, fields.get("word")
    return None


def _timeline_of_dates(names: Sequence[str]) -> Timeline | None:
    """Return the timeline of names that each hold a whole date, such as "Week of 8 Jan 2024".

    It is None if their order depends on whether day or month comes first, and nothing shows that.
    """
    texts = dates.dates_within(pd.Series(names, dtype=str))
    if texts.isna().any() or not texts.is_unique:
        return None
    evident = dates.evident_order(texts)
    orders = [evident] if evident else list(DateOrder)
    readings = [dates.parse_dates(texts, order) for order in orders]
    days = readings[0]
    if days.isna().any() or not days.rank().equals(readings[-1].rank()):
        return None
    return Timeline(days.to_numpy("datetime64[D]").astype(np.int64), "period")


def _timeline_of_numbered(names: Sequence[str]) -> Timeline | None:
    """Return the timeline of names such as "Wave 2" or "Days 8 to 14", or None.

    All must have the same words, around numbers that rise together.
    """
    tokens_by_name = [words_and_numbers(name) for name in names]
    numbers_by_name = []
    wordings = set()
    for tokens in tokens_by_name:
        numbers_by_name.append([int(t) for t in tokens if re.fullmatch(r"-?[0-9]{1,18}", t)])
        wordings.add(tuple(t.removesuffix("s") for t in tokens if t.isalpha()))
    are_alike = len(wordings) == 1 and len(set(map(len, numbers_by_name))) == 1
    if not are_alike or not numbers_by_name[0]:
        return None
    ascending, times = np.unique(numbers_by_name, axis=0, return_inverse=True)
    some_number_falls = (np.diff(ascending, axis=0) < 0).any()
    if _BACKWARDS & set(tokens_by_name[0]) or some_number_falls:
        return None
    return Timeline(times.ravel(), "period")
