"""What each column is for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from fairshift.arrays import Mask
from fairshift.notices import InputError, quoted
from fairshift.tables.labels import find_value
from fairshift.tables.table import Table, as_categories


@dataclass(frozen=True)
class Bands:
    """Cuts a numeric attribute. A value at an edge falls in the band above it."""

    column: str
    edges: tuple[float, ...]

    @classmethod
    def parse(cls, column: str, text: str) -> "Bands":
        try:
            edges = sorted({float(edge) for edge in text.replace(",", " ").split()})
        except ValueError:
            edges = []
        if not edges or not all(abs(edge) < float("inf") for edge in edges):
            raise InputError(
                f"The bands of {quoted(column)} must be numbers with commas between them, such "
                f"as 25, 60, and not {quoted(text)}."
            )
        return cls(column, tuple(edges))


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
class Roles:
    """Every column with no other role is a feature.

    `favourable` is a label value on the side that people want; `None` means the positive side.
    `categorical` names numeric columns whose numbers are only codes. `new_where` marks a new
    population within the table; its column is no feature, since it would give the rows away.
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

    def spelt_for(self, table: Table) -> "Roles":
        """The same roles in the table's own column names, each checked to exist."""

        def find(columns: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(table.find(column) for column in columns))

        def spelt(where: Where) -> Where:
            return replace(where, column=table.find(where.column))

        roles = replace(
            self,
            label=None if self.label is None else table.find(self.label),
            protected=find(self.protected),
            bands=tuple(replace(bands, column=table.find(bands.column)) for bands in self.bands),
            ignore=find(self.ignore),
            categorical=find(self.categorical),
            new_where=self.new_where and spelt(self.new_where),
        )
        if roles.label in roles.protected:
            raise InputError(
                f"Column {quoted(roles.label)} cannot be both the label and a protected "
                "attribute. Give it one role."
            )
        for bands in roles.bands:
            if bands.column not in roles.protected:
                raise InputError(
                    f"Column {quoted(bands.column)} has bands but is not protected. Protect it, "
                    "or drop the bands."
                )
        return roles

    def features(self, table: Table) -> tuple[str, ...]:
        taken = {
            self.label,
            *self.protected,
            *self.ignore,
            self.new_where and self.new_where.column,
        }
        return tuple(column for column in table.columns if column not in taken)

    def edges(self, column: str) -> tuple[float, ...] | None:
        return next((bands.edges for bands in self.bands if bands.column == column), None)
