"""What each column is for, and which rows take part."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from fairshift.arrays import Mask
from fairshift.notices import InputError, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.labels import find_value, matching_value
from fairshift.tables.table import Table, as_categories

FEW_NUMBERS = 10  # a numeric attribute with no more values than this needs no bands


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
    """The rows that have any of these values in a column."""

    column: str
    values: tuple[str, ...]

    def rows(self, table: Table) -> Mask:
        categories = as_categories(table.frame[self.column])
        names = list(categories.categories)
        return np.asarray(categories.isin([find_value(v, names, self.column) for v in self.values]))


@dataclass(frozen=True)
class Merge:
    """Counts some of a protected column's groups as one."""

    column: str
    values: tuple[str, ...]
    name: str


@dataclass(frozen=True)
class AuditedColumn:
    """Someone else's decisions or, if `is_score`, their scores."""

    column: str
    is_score: bool


_OnColumn = TypeVar("_OnColumn", Bands, Where, Merge, AuditedColumn)


@dataclass(frozen=True)
class Roles:
    """Every column with no other role is a feature.

    `favourable` is a label value on the side that people want; `None` means the positive side.
    `categorical` names numeric columns whose numbers are only codes. `new_where` marks a new
    population within the table. Rows must meet every condition in `keep`. Rows with one value of
    `person` stay on one side of any split, and the last dates in `latest` are the ones held out.
    """

    label: str | None = None
    positive: tuple[str, ...] = ()
    favourable: str | None = None
    protected: tuple[str, ...] = ()
    intersect: bool = False
    bands: tuple[Bands, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    new_where: Where | None = None
    audited: AuditedColumn | None = None
    keep: tuple[Where, ...] = ()
    merges: tuple[Merge, ...] = ()
    person: str | None = None
    latest: str | None = None

    def spelt_for(self, table: Table) -> "Roles":
        """The same roles in the table's own column names, each checked to exist."""

        def find(columns: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(table.find(column) for column in columns))

        def spelt(role: _OnColumn) -> _OnColumn:
            return replace(role, column=table.find(role.column))

        roles = replace(
            self,
            label=self.label and table.find(self.label),
            protected=find(self.protected),
            bands=tuple(spelt(each) for each in self.bands),
            ignore=find(self.ignore),
            categorical=find(self.categorical),
            new_where=self.new_where and spelt(self.new_where),
            audited=self.audited and spelt(self.audited),
            keep=tuple(spelt(each) for each in self.keep),
            merges=tuple(spelt(each) for each in self.merges),
            person=self.person and table.find(self.person),
            latest=self.latest and table.find(self.latest),
        )
        if roles.label in roles.protected:
            raise InputError(
                f"Column {quoted(roles.label)} cannot be both the label and a protected "
                "attribute. Give it one role."
            )
        for column in [each.column for each in roles.bands] + [
            each.column for each in roles.merges
        ]:
            if column not in roles.protected:
                raise InputError(
                    f"Column {quoted(column)} has bands or merged groups, but is not protected. "
                    "Protect it, or drop them."
                )
        return roles

    def among_values_of(self, table: Table) -> "Roles":
        """The same roles, without the values that this table's rows do not have."""

        def present(column: str, values: Iterable[str]) -> tuple[str, ...]:
            names = list(as_categories(table.frame[column]).remove_unused_categories().categories)
            return tuple(value for value in values if matching_value(value, names) is not None)

        merges = (
            each
            if self._is_banded(table, each.column)
            else replace(each, values=present(each.column, each.values))
            for each in self.merges
        )
        where = self.new_where
        return replace(
            self,
            positive=(self.label and present(self.label, self.positive)) or self.positive,
            merges=tuple(each for each in merges if each.values),
            keep=tuple(
                replace(each, values=present(each.column, each.values)) for each in self.keep
            ),
            new_where=where and replace(where, values=present(where.column, where.values)),
        )

    def _is_banded(self, table: Table, column: str) -> bool:
        return table.kinds[column] is Kind.NUMBER and (
            bool(self.edges(column))
            or (column not in self.categorical and table.frame[column].nunique() > FEW_NUMBERS)
        )

    @property
    def marks_new(self) -> bool:
        """A column with no value chosen marks nobody, and is still a feature."""
        return bool(self.new_where and self.new_where.values)

    @property
    def by_column(self) -> dict[str, str]:
        """The role of each column that is no feature."""
        pairs = [
            *((column, "ignored") for column in self.ignore),
            (self.person, "person"),
            (self.latest, "date to split by"),
            (
                self.new_where.column if self.marks_new and self.new_where else None,
                "marks the new rows",
            ),
            (self.audited.column if self.audited else None, "audited"),
            *((column, "protected") for column in self.protected),
            (self.label, "label"),
        ]
        return {column: role for column, role in pairs if column}

    def kinds(self, table: Table, columns: Iterable[str]) -> dict[str, Kind]:
        """How a model reads these columns."""
        return {c: Kind.CATEGORY if c in self.categorical else table.kinds[c] for c in columns}

    def features(self, table: Table) -> tuple[str, ...]:
        taken = self.by_column
        return tuple(column for column in table.columns if column not in taken)

    def edges(self, column: str) -> tuple[float, ...] | None:
        return next((bands.edges for bands in self.bands if bands.column == column), None)
