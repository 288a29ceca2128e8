"""The parts that roles are stated in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fairshift.arrays import Mask
from fairshift.notices import InputError, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.labels import find_value
from fairshift.tables.ranges import cuts_of, in_ranges
from fairshift.tables.table import Table, as_categories

ANY_COLUMN = "*"  # in a keyword, for a reference that names no column


@dataclass(frozen=True)
class Bands:
    """Cuts a numeric attribute. A value at an edge falls in the band above it."""

    column: str
    edges: tuple[float, ...]

    def __post_init__(self) -> None:
        if not np.all(np.diff([-np.inf, *self.edges, np.inf]) > 0):
            raise InputError(f"The edges of the bands of {quoted(self.column)} must ascend.")

    @classmethod
    def parse(cls, column: str, text: str) -> "Bands":
        try:
            edges = sorted(set(_listed_numbers(text)))
        except ValueError:
            edges = []
        if not edges or not all(abs(edge) < float("inf") for edge in edges):
            raise InputError(
                f"The bands of {quoted(column)} must be numbers with commas between them, such "
                f"as 25, 60 or 35000, 50000, and not {quoted(text)}.",
                "bands",
            )
        return cls(column, tuple(edges))


def _listed_numbers(text: str) -> Iterator[float]:
    """Commas part the numbers, unless spaces do. Then a comma within one marks its thousands."""
    parts = [part for part in re.split(r",?[\s;]+", text.strip(" ,")) if part]
    if len(parts) == 1 and not re.search(r",0[0-9]", text):
        parts = parts[0].split(",")
    for part in parts:
        yield float(
            part.replace(",", "") if re.fullmatch(r"-?\d{1,3}(,\d{3})+(\.\d+)?", part) else part
        )


@dataclass(frozen=True)
class Where:
    """The rows that have any of these values in a column. For numbers, a value may be a range."""

    column: str
    values: tuple[str, ...]

    def rows(self, table: Table) -> Mask:
        values, ranges = table.frame[self.column], self.ranges(table)
        kept = in_ranges(values.to_numpy(), ranges)
        if single := [value for value in self.values if value not in ranges]:
            categories = as_categories(values)
            names = list(categories.categories)
            kept |= categories.isin([find_value(value, names, self.column) for value in single])
        return kept

    def ranges(self, table: Table) -> tuple[str, ...]:
        """In a column of words, “>50” is one of the words."""
        is_number = table.kinds.get(self.column) is Kind.NUMBER
        return tuple(value for value in self.values if is_number and cuts_of(value))


@dataclass(frozen=True)
class Merge:
    """Counts some of a protected column's groups as one."""

    column: str
    values: tuple[str, ...]
    name: str


@dataclass(frozen=True)
class AuditedColumn:
    """Someone else's decisions or, if `is_score`, their scores.

    `favoured` are the decisions that people want, where the label's values do not say.
    """

    column: str
    is_score: bool
    low_is_positive: bool = False
    favoured: tuple[str, ...] = ()

    @property
    def sign(self) -> int:
        """Times this, a higher score is always the more positive."""
        return -1 if self.is_score and self.low_is_positive else 1


@dataclass(frozen=True)
class Today(AuditedColumn):
    """Today's process. Its scores become decisions at a threshold, or by favouring a share."""

    threshold: float | None = None
    rate: float | Literal["labels"] | None = None

    @property
    def is_complete(self) -> bool:
        return not self.is_score or self.threshold is not None or self.rate is not None

    @property
    def as_audited(self) -> AuditedColumn:
        return AuditedColumn(self.column, self.is_score, self.low_is_positive, self.favoured)


@dataclass(frozen=True)
class Reference:
    """The group that ratios compare with. With no `column`, in any attribute that has it."""

    column: str | None
    group: str


@dataclass(frozen=True)
class OneHot:
    """One protected attribute, spread over 0/1 columns whose names are its groups."""

    name: str
    columns: tuple[str, ...]
