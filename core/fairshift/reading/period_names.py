"""What the names of periods, such as “Jan-24” or “2nd Qtr FY24”, say about their order."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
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


def _abbreviated(mark: str, names: tuple[str, ...]) -> dict[str, str]:
    """Any three letters or more that start only one of the names."""
    places: dict[str, set[int]] = {}
    for place, spellings in enumerate(names, 1):
        for word in spellings.split():
            for length in range(3, len(word) + 1):
                places.setdefault(word[:length], set()).add(place)
    return {start: f"{mark} {min(at)}" for start, at in places.items() if len(at) == 1}


_NUMBERS = {word: str(n) for n, words in enumerate(_COUNTING, 1) for word in words.split()}
_CALENDAR = (
    _abbreviated("m", _MONTHS)
    | _abbreviated("wd", _WEEKDAYS)
    | {word: f"season {n}" for n, words in enumerate(_SEASONS, 1) for word in words.split()}
    | {word: unit for unit, words in _UNITS.items() for word in words.split()}
)


def words_and_numbers(name: str) -> list[str]:
    """A dash joins, as in “Week-1”, but is a minus in “Week -1” and “T-1”."""
    text = unicodedata.normalize("NFKD", name).casefold().replace("−", "-")
    text = re.sub(r"[\u0300-\u036f]|(?<=[0-9])(?:st|nd|rd|th)\b", "", text)
    parts = re.findall(r"(?:(?<!\S)-|(?<=\bt)-)?[0-9]+|[^\W\d_]+", text)
    return [_NUMBERS.get(part, part) for part in parts]


def in_calendar_words(name: str) -> str:
    words = (_CALENDAR.get(part, part) for part in words_and_numbers(name))
    return " ".join(filter(None, words)).replace("fy y", "fy")


@dataclass(frozen=True, eq=False)
class Timeline:
    """Each name's time, in `unit`s. With no year, times come round again after `cycle` units.

    It `is_counted` if the names count from a start of their own, as Q1 does, and `has_rival` if
    they could be read in another order.
    """

    times: Ints
    unit: str
    cycle: int = 0
    is_counted: bool = False
    has_rival: bool = False

    def starts(self) -> Ints:
        """The times that may come first: in a cycle, those after its longest gaps."""
        times = np.unique(self.times)
        if not self.cycle:
            return times[:1]
        gaps = np.diff(times, prepend=times[-1] - self.cycle)
        return times[gaps == gaps.max()]

    def since(self, start: int) -> Ints:
        return (self.times - start) % self.cycle if self.cycle else self.times - start

    def places(self, start: int) -> Ints:
        """Two spellings of one time share a place."""
        return np.unique(self.since(start), return_inverse=True)[1]


@dataclass(frozen=True)
class _Form:
    """Patterns for the `n`th `unit` of the year `y`. A year has at most `most` of them."""

    unit: str
    most: int
    patterns: tuple[str, ...]


_N, _MONTH, _DAY = r"(?P<n>\d\d?)", r"(?P<month>\d\d?)", r"(?P<day>\d\d?)"
_FULL, _SHORT = r"(?P<y>(?:19|20)\d\d)", r"(?P<y>[1-9]\d)"
_YEAR = r"(?P<y>(?:19|20)?\d\d)"
_OWN_YEAR = rf"(?:(?:fy|y) )?{_YEAR}(?: (?:fy )?(?P<next>(?:19|20)?\d\d))?"  # or 2023/24
_NAMED = rf"(?:m \d+ (?:to )?)?m {_N}"  # of Dec–Feb 2024, it is February that has the year
_PLAIN_MONTHS = (
    *(f"{_NAMED} {_YEAR}", f"{_FULL} {_NAMED}", f"{_FULL} {_N}", f"{_N} {_FULL}"),
    *(rf"{_FULL}(?P<n>\d\d)", rf"(?P<n>\d\d){_FULL}"),
)


def _parts_of_a_year(mark: str) -> tuple[str, ...]:
    return (
        *(f"{mark} {_N} {_OWN_YEAR}", f"{_OWN_YEAR} {mark} {_N}", f"{_OWN_YEAR} {_N} {mark}"),
        *(f"{_N} {mark} {_OWN_YEAR}", rf"y (?P<y>\d) {mark} {_N}", rf"{mark} {_N} y (?P<y>\d)"),
    )


# “Jul FY24” and “Fall 2023/24” are not here, since nothing says when such a year starts.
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
_BACKWARDS = frozenset({"ago", "before", "prior", "last", "past", "back", "minus", "lag"})


def read_timeline(names: Sequence[str], column: str) -> Timeline | None:
    """`None` if the names do not tell their order. Bare numbers take their unit from `column`."""
    texts = [in_calendar_words(name) for name in names]
    if is_bare := all(re.fullmatch(r"\d\d?", text) for text in texts):
        units = {"mo", "q", "w"} & set(in_calendar_words(column).split())
        texts = [f"{min(units, default='')} {text}" for text in texts]
    found = [line for form in _FORMS if (line := _in_form(texts, form))]
    if not found:
        return _by_dates(names) or _numbered(names)
    # “Jan-24” may be a day too: believe the reading that leaves the periods closest together.
    spans = [int(line.since(line.starts()[0]).max()) for line in found]
    best = found[int(np.argmin(spans))]
    orders = [tuple(line.places(line.starts()[0])) for line in found]
    has_rival = len(set(orders)) > 1
    if has_rival and all(re.fullmatch(r"\d\d? \d\d?", text) for text in texts):
        # Figures such as 01/02 follow no custom, so only a run with no hole in it settles them.
        runs = {order for order, span in zip(orders, spans, strict=True) if span == max(order)}
        if len(runs) != 1:
            return None
    is_counted = is_bare or best.unit == "quarter" or texts[0].startswith("mo ")
    return replace(best, is_counted=is_counted, has_rival=has_rival)


def _in_form(texts: Sequence[str], form: _Form) -> Timeline | None:
    readings = []
    for text in texts:
        if (read := next(_readings(text, form), None)) is None:
            return None
        readings.append(read)
    years, parts, words = zip(*readings, strict=True)
    if len(set(words)) > 1:
        return None
    # Most years have 52 weeks, and some calendars have a week 0.
    last = max(52, *parts) if form.unit == "week" else form.most
    length = last + (0 in parts)
    if not all(years):
        return Timeline(np.array(parts), form.unit, length)
    full = np.array([dates.full_year(year) for year in years])
    if np.ptp(full) > 50:  # 30 follows 29, as 00 follows 99
        full += 100 * np.array([len(year) == 2 for year in years]) * (full < 2000)
    return Timeline(full * length + parts, form.unit)


def _readings(text: str, form: _Form) -> Iterator[tuple[str, int, str | None]]:
    """The year, the place in it, and the user's own word for that."""
    for found in filter(None, (re.fullmatch(pattern, text) for pattern in form.patterns)):
        fields = found.groupdict()
        year = fields.get("y", "")
        if fields.get("next") and (int(fields["next"]) - int(year)) % 100 != 1:
            continue
        part = int(fields.get("n", 1))
        if "day" in fields:
            try:
                part = date(2000, int(fields["month"]), int(fields["day"])).timetuple().tm_yday
            except ValueError:
                continue
        if part <= form.most and (part or form.unit in ("week", "period")):
            yield year, part, fields.get("word")


def _by_dates(names: Sequence[str]) -> Timeline | None:
    """Names that hold a whole date, such as “Week of 8 Jan 2024”."""
    texts = dates.dates_within(pd.Series(names, dtype=str))
    if texts.isna().any() or not texts.is_unique:
        return None
    evident = dates.evident_order(texts)
    read = [dates.parse_dates(texts, order) for order in ([evident] if evident else DateOrder)]
    if read[0].isna().any() or not read[0].rank().equals(read[-1].rank()):
        return None
    return Timeline(read[0].to_numpy("datetime64[D]").astype(np.int64), "period")


def _numbered(names: Sequence[str]) -> Timeline | None:
    """The same words around numbers that all rise together: “Wave 2”, or “Days 8 to 14”."""
    split = [words_and_numbers(name) for name in names]
    numbers = [[int(p) for p in parts if re.fullmatch(r"-?[0-9]{1,18}", p)] for parts in split]
    words = {tuple(p.removesuffix("s") for p in parts if p.isalpha()) for parts in split}
    if len(words) > 1 or len(set(map(len, numbers))) > 1 or not numbers[0]:
        return None
    distinct, times = np.unique(numbers, axis=0, return_inverse=True)
    if _BACKWARDS & set(split[0]) or (np.diff(distinct, axis=0) < 0).any():
        return None
    return Timeline(times.ravel(), "period")
