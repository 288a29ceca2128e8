"""Read a table's columns in SQL as `predict` reads them.

A number or a date becomes its z-score, which is NULL where it is missing. A category becomes its
index among the encoding's values, or −1 if it is unknown. The rules of spelling are not written a
second time: `predict`'s own reader is asked about each likely spelling, and SQL looks them up.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

import pandas as pd
from sqlglot import exp

from fairshift.models.sql import nodes
from fairshift.models.sql.dialects import as_double, as_seconds, as_text, string
from fairshift.models.sql.nodes import Node
from fairshift.models.sql.steps import Steps, cell_of
from fairshift.people.encoding import CategoryEncoding, NumberEncoding
from fairshift.people.new_rows import read_categories
from fairshift.reading.spelling import MISSING_NUMBER_MARKS, PLAIN_NUMBER, SYNONYMS, number_text

UNKNOWN = -1
_SECONDS_A_DAY = 86_400.0
_LARGEST = 1e308  # no engine holds NaN or an infinity to be at most this


@dataclass
class Columns:
    """The columns that have been read, and the conditions under which a row gets no score."""

    steps: Steps
    refusals: list[Node] = field(default_factory=list)
    by_name: dict[str, Node] = field(default_factory=dict)

    def __getitem__(self, column: str) -> Node:
        return self.by_name[column].copy()

    def imputed(self, column: str) -> Node:
        """Return a number's z-score, with the mean in place of a missing value."""
        return nodes.or_else(self[column], 0.0)

    def read_number(self, encoding: NumberEncoding) -> None:
        dialect = self.steps.dialect
        cell = cell_of(encoding.column)
        if encoding.is_date:
            value = nodes.over(as_seconds(cell.copy(), encoding.column, dialect), _SECONDS_A_DAY)
        else:
            value = as_double(cell.copy(), dialect)
        if dialect == "sqlite":
            self._refuse_unreadable(cell, value.copy())

        number = self.steps.named("number", value)
        is_finite = nodes.at_most(exp.Abs(this=number.copy()), _LARGEST)
        z_score = nodes.over(nodes.minus(number, encoding.mean), encoding.scale)
        self.by_name[encoding.column] = self.steps.named("z", nodes.case([(is_finite, z_score)]))

    def _refuse_unreadable(self, cell: Node, value: Node) -> None:
        """Give no score for text such as "1,200", which `predict` reads and SQLite cannot."""
        text = exp.Lower(this=exp.Trim(this=cell))
        marks = map(exp.Literal.string, sorted(MISSING_NUMBER_MARKS))
        is_filled = exp.Not(this=nodes.among(text, marks))
        self.refusals.append(exp.And(this=nodes.is_null(value), expression=is_filled))

    def read_category(self, encoding: CategoryEncoding) -> None:
        dialect = self.steps.dialect
        trimmed = exp.Trim(this=as_text(cell_of(encoding.column), dialect))
        text = self.steps.named("text", nodes.or_else(trimmed, exp.Literal.string("")))
        known = [value for value in (*encoding.values, *dict(encoding.same_as)) if value]
        are_numbers = bool(known) and all(re.fullmatch(PLAIN_NUMBER, value) for value in known)
        key = self.steps.named("key", _key_node(text.copy(), are_numbers))

        by_text, by_key = _lookups(encoding, known, are_numbers)
        branches = []
        for subject, place_by_spelling in ((text, by_text), (key, by_key)):
            spellings_by_place = defaultdict(list)
            for spelling, place in sorted(place_by_spelling.items()):
                spellings_by_place[place].append(string(spelling, dialect))
            for place, spellings in sorted(spellings_by_place.items()):
                branches.append((nodes.among(subject.copy(), spellings), nodes.whole(place)))
        place_node = nodes.case(branches, nodes.whole(UNKNOWN))
        self.by_name[encoding.column] = self.steps.named("category", place_node)


def _key(text: str, are_numbers: bool) -> str:
    """Return the text in lower case and, among numbers, with no zeros at the end of a fraction."""
    if are_numbers and "." in text:
        text = text.rstrip("0").rstrip(".")
    return text.lower()


def _key_node(text: Node, are_numbers: bool) -> Node:
    """Return `_key` in SQL."""
    if are_numbers:
        has_point = exp.Like(this=text.copy(), expression=exp.Literal.string("%.%"))
        stripped = text.copy()
        for character in "0.":
            ending = exp.Literal.string(character)
            stripped = exp.Trim(this=stripped, expression=ending, position="TRAILING")
        text = nodes.case([(has_point, stripped)], text)
    return exp.Lower(this=text)


def _lookups(
    encoding: CategoryEncoding, known: list[str], are_numbers: bool
) -> tuple[dict[str, int], dict[str, int]]:
    """Return the index that `predict` gives each likely spelling: by its text, and by its key.

    A key stands for its spellings only if they all agree, which codes such as aB3 and Ab3 do not.
    It must also be ASCII, since engines differ in how they lower other letters.
    """
    spellings = {*known, *MISSING_NUMBER_MARKS, *SYNONYMS}
    for value in (*known, "0", "1"):
        if re.fullmatch(PLAIN_NUMBER, value):
            spellings |= _as_engines_print(float(value))
    for text in list(spellings):
        spellings |= {text.lower(), text.upper(), text.title(), text.title().swapcase()}
    texts = sorted(spellings)
    places = encoding.places(read_categories(pd.Series(texts, dtype="str"), encoding))

    alike: dict[str, dict[str, int]] = defaultdict(dict)
    for text, place in zip(texts, places.tolist(), strict=True):
        alike[_key(text, are_numbers)][text] = place
    by_text: dict[str, int] = {}
    by_key = {}
    for key, place_by_text in alike.items():
        matched = {text: place for text, place in place_by_text.items() if place != UNKNOWN}
        agree = len(set(place_by_text.values())) == 1
        if matched and agree and all(text.isascii() for text in matched):
            by_key[key] = next(iter(matched.values()))
        else:
            by_text |= matched
    return by_text, by_key


def _as_engines_print(number: float) -> set[str]:
    """Return the texts that engines cast this number to, from an integer or from a double."""
    texts = {number_text(number), repr(number)}
    if 0 < abs(number) < 1e-3 or 1e7 <= abs(number) < _LARGEST:  # Java's notation, as in 1.0E7
        mantissa, exponent = f"{Decimal(repr(number)).normalize():E}".split("E")
        point = "" if "." in mantissa else ".0"
        texts.add(f"{mantissa}{point}E{int(exponent)}")
    return texts
