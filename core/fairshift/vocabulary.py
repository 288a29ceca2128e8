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
    """The text's words and numbers in lower case, with no accents and one space between them."""
    parted = (
        re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[0-9])", " ", text)
        .casefold()
        .translate(_NO_ACCENT_TO_STRIP)
    )
    letters = (c for c in unicodedata.normalize("NFKD", parted) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", "".join(letters)))


@dataclass(frozen=True)
class WordList:
    """Its `pattern` matches any one of its entries, in `plain` text."""

    pattern: re.Pattern[str]

    @classmethod
    def of(cls, by_language: Mapping[str, str]) -> "WordList":
        entries = {each.strip() for words in by_language.values() for each in words.split(",")}
        entries |= {each.translate(_WRITTEN_OUT) for each in entries}
        patterns = []
        for entry in sorted(entries, key=lambda each: (-len(each), each)):
            before, after = (r"\w*" * end("*") for end in (entry.startswith, entry.endswith))
            patterns.append(before + plain(entry).replace(" ", " ?") + after)
        return cls(re.compile(rf"\b(?:{'|'.join(patterns) or '(?!)'})\b"))

    def has(self, text: str) -> bool:
        """Whether the whole text is an entry."""
        return bool(self.pattern.fullmatch(plain(text)))

    def is_in(self, text: str) -> bool:
        """Whether the text has an entry among its words."""
        return bool(self.pattern.search(plain(text)))

    def removed_from(self, text: str) -> str:
        return " ".join(self.pattern.sub("", plain(text)).split())


@dataclass(frozen=True)
class Trait:
    name: str
    headings: WordList
    alone: WordList
    values: WordList


@cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(files("fairshift").joinpath("words.toml").read_text("utf-8"))


@cache
def words(name: str) -> WordList:
    return WordList.of(_lists()[name])


@cache
def traits() -> tuple[Trait, ...]:
    return tuple(
        Trait(name, *(WordList.of(own.get(part, {})) for part in ("headings", "alone", "values")))
        for name, own in _lists()["traits"].items()
    )
