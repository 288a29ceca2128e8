"""The typed parts of a text. Each says what a value is, and so who may see it and by what name."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from fairshift.text.template import Text

UNDEFINED = "undefined"
LONGEST_LABEL = 60  # characters; a longer label would bury the sentence around it


@dataclass(frozen=True)
class Column:
    """A column of the user's, or a protected attribute. A reader sees its display name."""

    name: str


@dataclass(frozen=True)
class Group:
    """One group of a protected attribute. With no `name`, the people whose group is missing.

    A name that means little alone, such as 1, follows its attribute's, unless it `is_bare` because
    the attribute is named beside it. A report never names a group of under five people.
    """

    attribute: str
    name: str | None
    is_bare: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Name:
    """A name that tells of no one person: a file's, a pin's, a period's, an outcome's, a control's.

    One that means little alone follows its `column` and a `joiner`, as in "repaid = yes".
    """

    value: str
    column: str = ""
    joiner: str = " = "
    longest: int = LONGEST_LABEL


@dataclass(frozen=True)
class Cell:
    """What some row holds. It may tell of one person, so it stays out of reports and pins."""

    value: object


@dataclass(frozen=True)
class Example:
    """A stretch of text that only shows what a cell held, and is left out wherever cells are."""

    text: "Text"


@dataclass(frozen=True)
class Option:
    """A keyword of `Study`. It is given in brackets, as the reader's flag, argument or control."""

    keyword: str


@dataclass(frozen=True)
class Interval:
    """The ends of a confidence interval, which follow their figure in brackets."""

    low: str
    high: str


@dataclass(frozen=True)
class Number:
    """`spec` is a format specification. NaN is undefined, and then has no `unit`."""

    value: float
    spec: str = "g"
    unit: str = ""

    def written(self) -> str:
        if math.isnan(self.value):
            return UNDEFINED
        digits = format(self.value, self.spec)
        if digits.startswith("-"):
            digits = "−" + digits[1:]
        return digits + self.unit


Label: TypeAlias = Column | Group | Name | Cell
Piece: TypeAlias = Label | Example | Option | Interval | str
"""What a filled template consists of. A string is our own words, and is shown as it stands."""

WITHHELD = Name("…")


def file_label(name: str) -> Name:
    """Return a file's name with room for all of it, since a reader must know which it is."""
    return Name(name, longest=200)
