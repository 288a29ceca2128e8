"""A period's name in one spelling: “Jan-24” is `m 1 24`, and “2nd Qtr FY24” is `2 q fy 24`."""

import re
import unicodedata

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
