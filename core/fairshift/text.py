"""Text as data: a whole template, and typed parts that say what each value is.

`render/text.py` turns it into words for an audience, so no other code needs to read a sentence in
order to rename, emphasise, escape or withhold something in it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Column:
    """A column of the user's, which may have a display name."""

    name: str


@dataclass(frozen=True)
class Group:
    """One group of a protected attribute. With no `name`, the people whose group is missing."""

    attribute: str
    name: str | None


@dataclass(frozen=True)
class Cell:
    """A value of the user's. One that means nothing alone follows its `column` and a `joiner`."""

    value: str
    column: str = ""
    joiner: str = " = "


@dataclass(frozen=True)
class Number:
    """`spec` is a format specification. NaN is undefined, and then has no `unit`."""

    value: float
    spec: str = "g"
    unit: str = ""


@dataclass(frozen=True)
class Option:
    """A keyword of `Study`. It is given in brackets, as the reader's flag, argument or control."""

    keyword: str


@dataclass(frozen=True)
class Listing:
    items: Sequence["Part"]
    separator: str = ", "


class Text:
    """A template of our own words, with a part for each name in braces."""

    def __init__(self, template: str, /, **parts: "Part") -> None:
        self.template, self.parts = template, parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.template)

    def __repr__(self) -> str:
        return f"Text({self.template!r}, **{self.parts!r})"


# A bare string is finished prose, whose labels are in “quotation marks”.
Part: TypeAlias = Text | Column | Group | Cell | Number | Option | Listing | str
