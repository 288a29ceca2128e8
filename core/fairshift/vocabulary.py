"""The word lists of `words.toml`, and how a heading or a value is matched against one."""

import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

_NO_ACCENT_TO_STRIP = str.maketrans({"ł": "l", "ø": "o"})
_WRITTEN_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})  # as German is typed in ASCII


@lru_cache(10_000)
def plain(text: str) -> str:
    """Return the text's words and numbers in lower case, with no accents and single spaces."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[0-9])", " ", text)  # jobCode2
    lower = spaced.casefold().translate(_NO_ACCENT_TO_STRIP)
    decomposed = unicodedata.normalize("NFKD", lower)
    unaccented = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    return " ".join(re.findall(r"[^\W_]+", unaccented))


@dataclass(frozen=True)
class WordList:
    """Its `pattern` matches any one of its entries, in `plain` text."""

    pattern: re.Pattern[str]

    @classmethod
    def of(cls, by_language: Mapping[str, str]) -> "WordList":
        """Return the list of every language's entries, which are separated by commas.

        A * at either end of an entry stands for any further letters. Its spaces are optional.
        """
        entries = {entry.strip() for line in by_language.values() for entry in line.split(",")}
        entries |= {entry.translate(_WRITTEN_OUT) for entry in entries}
        patterns = []
        for entry in sorted(entries, key=lambda entry: (-len(entry), entry)):  # the longest wins
            prefix = r"\w*" if entry.startswith("*") else ""
            suffix = r"\w*" if entry.endswith("*") else ""
            patterns.append(prefix + plain(entry).replace(" ", " ?") + suffix)
        any_entry = "|".join(patterns) or "(?!)"  # an empty list matches nothing
        return cls(re.compile(rf"\b(?:{any_entry})\b"))

    def has(self, text: str) -> bool:
        """Return whether the whole text is an entry."""
        return bool(self.pattern.fullmatch(plain(text)))

    def is_in(self, text: str) -> bool:
        """Return whether the text has an entry among its words."""
        return bool(self.pattern.search(plain(text)))

    def removed_from(self, text: str) -> str:
        """Return the text in `plain` form, without any of the entries."""
        return " ".join(self.pattern.sub("", plain(text)).split())


@dataclass(frozen=True)
class Trait:
    """A protected trait, such as sex, with the words by which a column of it is recognised.

    `headings` count anywhere in a column's name, and those in `alone` only as the whole name.
    `values` are what such a column's cells hold.
    """

    name: str
    headings: WordList
    alone: WordList
    values: WordList


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(files("fairshift").joinpath("words.toml").read_text("utf-8"))


@cache
def words(name: str) -> WordList:
    """Return the list that has this name in `words.toml`."""
    return WordList.of(_lists()[name])


@cache
def traits() -> tuple[Trait, ...]:
    """Return the protected traits of `words.toml`."""
    every_trait = []
    for name, lists in _lists()["traits"].items():
        trait = Trait(
            name,
            headings=WordList.of(lists.get("headings", {})),
            alone=WordList.of(lists.get("alone", {})),
            values=WordList.of(lists.get("values", {})),
        )
        every_trait.append(trait)
    return tuple(every_trait)
