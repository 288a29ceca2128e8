"""What each column is for, and which rows take part."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from fairshift.notices import InputError, quoted
from fairshift.tables.columns import Kind
from fairshift.tables.labels import Call, matching_value
from fairshift.tables.role_parts import AuditedColumn, Bands, Merge, OneHot, Reference, Today, Where
from fairshift.tables.spelling import find_name
from fairshift.tables.table import Table, as_categories

FEW_NUMBERS = 10  # a numeric attribute with no more values than this needs no bands


_OnColumn = TypeVar("_OnColumn", Bands, Where, Merge, AuditedColumn, Today)


@dataclass(frozen=True)
class Roles:
    """Every column with no other role is a feature.

    `favourable` is a label value on the side that people want; `None` means the positive side.
    `categorical` names numeric columns whose numbers are only codes. `new_where` marks a new
    population within the table. Rows must meet every condition in `keep`. Rows with one value of
    `person` stay on one side of any split, and the last dates in `latest` are the ones held out.
    `not_stated` adds to the words that mean no answer or, with no values, turns them off for a
    column. A protected date is one of birth, and gives an age on the column or date `age_on`.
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
    references: tuple[Reference, ...] = ()
    not_stated: tuple[Where, ...] = ()
    beyond_chance: bool = False
    count: str | None = None
    weight: str | None = None
    one_hot: tuple[OneHot, ...] = ()
    age_on: str | None = None
    today: Today | None = None
    calls: tuple[Call, ...] = ()

    def spelt_for(self, table: Table) -> "Roles":
        """The same roles in the table's own column names, each checked to exist."""

        made = [each.name for each in self.one_hot]
        names = list(dict.fromkeys([*table.columns, *made]))

        def find(columns: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(find_name(column, names) for column in columns))

        def spelt(role: _OnColumn) -> _OnColumn:
            return replace(role, column=find_name(role.column, names))

        roles = replace(
            self,
            label=self.label and table.find(self.label),
            protected=find((*self.protected, *made)),
            bands=tuple(spelt(each) for each in self.bands),
            ignore=find(self.ignore),
            categorical=find(self.categorical),
            new_where=self.new_where and spelt(self.new_where),
            audited=self.audited and spelt(self.audited),
            today=self.today and spelt(self.today),
            keep=tuple(spelt(each) for each in self.keep),
            merges=tuple(spelt(each) for each in self.merges),
            person=self.person and table.find(self.person),
            latest=self.latest and table.find(self.latest),
            not_stated=tuple(spelt(each) for each in self.not_stated),
            count=self.count and table.find(self.count),
            weight=self.weight and table.find(self.weight),
            one_hot=tuple(replace(each, columns=find(each.columns)) for each in self.one_hot),
        )
        if roles.label in roles.protected:
            raise InputError(
                f"Column {quoted(roles.label)} cannot be both the label and a protected "
                "attribute. Give it one role."
            )
        for column in [m.column for m in roles.merges] + [w.column for w in roles.not_stated]:
            if column not in roles.protected:
                raise InputError(
                    f"Column {quoted(column)} has merged or not-stated values, but is not "
                    "protected. Protect it, or drop them."
                )
        for amount, role in ((roles.count, "count"), (roles.weight, "weight")):
            if amount and roles.by_column[amount] != role:
                raise InputError(f"Column {quoted(amount)} has two roles. Give it one.", role)
        return roles

    def check_bands(self, within: Iterable[str] = ()) -> None:
        compared = (*self.protected, *within)
        for each in self.bands:
            if each.column not in compared:
                raise InputError(
                    f"Column {quoted(each.column)} has bands, but is not protected. Protect it, "
                    "or drop them."
                )

    def protecting(self, columns: Sequence[str]) -> "Roles":
        """With these protected columns, and nothing that belonged to the others."""
        return replace(
            self,
            protected=tuple(columns),
            bands=tuple(each for each in self.bands if each.column in columns),
            merges=tuple(each for each in self.merges if each.column in columns),
            not_stated=tuple(each for each in self.not_stated if each.column in columns),
            references=tuple(each for each in self.references if each.column in (None, *columns)),
            one_hot=tuple(each for each in self.one_hot if each.name in columns),
            ignore=tuple(column for column in self.ignore if column not in columns),
        )

    def with_reference(self, column: str, group: str | None) -> "Roles":
        others = (each for each in self.references if each.column not in (None, column))
        chosen = [] if group is None else [Reference(column, group)]
        return replace(self, references=(*others, *chosen))

    def calling(self, column: str, side: Sequence[str], words: str) -> "Roles":
        """With no words, these values go back to their own names."""
        others = (
            c for c in self.calls if (c.column or self.label) != column or c.value not in side
        )
        chosen = [Call(side[0], words.strip(), column)] if words.strip() else []
        return replace(self, calls=(*others, *chosen))

    def among_values_of(self, table: Table) -> "Roles":
        """The same roles, without the values that this table's rows do not have."""

        def present(column: str, values: Iterable[str]) -> tuple[str, ...]:
            if column not in table.kinds:  # it is made from other columns
                return tuple(values)
            names = list(as_categories(table.frame[column]).remove_unused_categories().categories)
            return tuple(value for value in values if matching_value(value, names) is not None)

        def narrowed(where: Where) -> Where:
            kept = {*present(where.column, where.values), *where.ranges(table)}
            return replace(where, values=tuple(value for value in where.values if value in kept))

        merges = (
            each
            if self._is_banded(table, each.column)
            else replace(each, values=present(each.column, each.values))
            for each in self.merges
        )
        where = self.new_where
        return replace(
            self,
            references=tuple(
                each
                for each in self.references
                if each.column is None
                or each.column not in table.kinds
                or any(merge.name == each.group for merge in self.merges)
                or self._is_banded(table, each.column)
                or present(each.column, [each.group])
            ),
            not_stated=tuple(
                replace(each, values=values)
                for each in self.not_stated
                if (values := present(each.column, each.values)) or not each.values
            ),
            positive=(self.label and present(self.label, self.positive)) or self.positive,
            merges=tuple(each for each in merges if each.values),
            keep=tuple(map(narrowed, self.keep)),
            new_where=where and narrowed(where),
        )

    def _is_banded(self, table: Table, column: str) -> bool:
        return table.kinds.get(column) in (Kind.NUMBER, Kind.DATE) and (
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
            *((c, f"part of {each.name}") for each in self.one_hot for c in each.columns),
            (self.count, "count"),
            (self.weight, "weight"),
            (self.person, "person"),
            (self.latest, "date to split by"),
            (
                self.new_where.column if self.marks_new and self.new_where else None,
                "marks the new rows",
            ),
            (self.audited.column if self.audited else None, "audited"),
            (self.today.column if self.today else None, "today's process"),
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

    def no_answers(self, column: str) -> tuple[str, ...] | None:
        return next((each.values for each in self.not_stated if each.column == column), None)
