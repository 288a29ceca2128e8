"""What each column is for."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from fairshift.notices import InputError, quoted
from fairshift.tables.table import Table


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
class Roles:
    """Every column with no other role is a feature.

    `favourable` is a label value on the side that people want; `None` means the positive side.
    `categorical` names numeric columns whose numbers are only codes.
    """

    label: str | None = None
    positive: tuple[str, ...] = ()
    favourable: str | None = None
    protected: tuple[str, ...] = ()
    intersect: bool = False
    bands: tuple[Bands, ...] = ()
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()

    def spelt_for(self, table: Table) -> "Roles":
        """The same roles in the table's own column names, each checked to exist."""

        def find(columns: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(table.find(column) for column in columns))

        roles = replace(
            self,
            label=None if self.label is None else table.find(self.label),
            protected=find(self.protected),
            bands=tuple(replace(bands, column=table.find(bands.column)) for bands in self.bands),
            ignore=find(self.ignore),
            categorical=find(self.categorical),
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
        taken = {self.label, *self.protected, *self.ignore}
        return tuple(column for column in table.columns if column not in taken)

    def edges(self, column: str) -> tuple[float, ...] | None:
        return next((bands.edges for bands in self.bands if bands.column == column), None)
