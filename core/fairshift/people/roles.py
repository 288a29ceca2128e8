"""What each column is for, and which rows take part."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.notices import InputError, quoted
from fairshift.people.labels import Call, LabelCut, find_value, matching_value
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import PLAIN_NUMBER, find_name
from fairshift.reading.table import Table, as_categories, values_in

_BETWEEN = re.compile(rf"\s*({PLAIN_NUMBER})??\s*\.\.\s*({PLAIN_NUMBER})?\s*")
ANY_COLUMN = "*"  # for a reference that names no column, or a call that names a column itself
FEW_NUMBERS = 10  # a numeric attribute with no more values than this needs no bands


def cuts_of(text: str) -> list[LabelCut]:
    """What a number in the range must pass; nothing, if the text is no range."""
    if between := _BETWEEN.fullmatch(text):
        ends = zip((">=", "<="), between.groups(), strict=True)
        return [LabelCut(sign, float(end)) for sign, end in ends if end]
    return [cut] if (cut := LabelCut.parse(text)) else []


def in_ranges(numbers: Floats, texts: Sequence[str]) -> Mask:
    """In any of them. But “>=18” with “<65” would leave nobody out, so those two are one range."""
    ranges = [cuts_of(text) for text in texts]
    for text, cuts in zip(texts, ranges, strict=True):
        if len(cuts) == 2 and cuts[0].at > cuts[1].at:
            raise InputError(f"The range {quoted(text)} holds no number. Put its lower end first.")
    if [len(cuts) for cuts in ranges] == [1, 1]:
        high, low = sorted((cuts[0] for cuts in ranges), key=lambda cut: cut.sign)
        if (high.sign[0], low.sign[0]) == ("<", ">") and low.at < high.at:
            ranges = [[low, high]]
    inside = np.zeros(len(numbers), bool)
    for cuts in ranges:
        inside |= np.all([cut.passes(numbers) for cut in cuts], axis=0)
    return inside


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

    `favoured` are the decisions that people want, where the label's values do not say. For scores
    with no label, it has the side that the user has said they want.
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
    Models read the features in `use` as they stand, though they are traits or stand-ins. If the
    audited column is `selected`, it says how many of a row's `count` were.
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
    use: tuple[str, ...] = ()
    selected: str | None = None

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
            use=find(self.use),
            selected=self.selected and table.find(self.selected),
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

    @property
    def display_names(self) -> dict[str, str]:
        """By column."""
        return {each.value: each.words for each in self.calls if each.column == ANY_COLUMN}

    def naming_group(self, column: str, group: str, name: str) -> "Roles":
        """A display name is a merge of one group. With no name, that goes back to its own."""
        own = next((m for m in self.merges if (m.column, m.name) == (column, group)), None)
        values = own.values if own else (group,)
        name = name.strip() or (values[0] if len(values) == 1 else group)
        named = [] if values == (name,) else [Merge(column, values, name)]
        return replace(
            self,
            merges=(*(each for each in self.merges if each is not own), *named),
            references=tuple(
                replace(r, group=name) if r.group == group and r.column in (None, column) else r
                for r in self.references
            ),
        )

    def among_values_of(self, table: Table) -> "Roles":
        """The same roles, without the values that this table's rows do not have."""

        def present(column: str, values: Iterable[str]) -> tuple[str, ...]:
            if column not in table.kinds:  # it is made from other columns
                return tuple(values)
            names = values_in(table.frame[column])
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
        marker = self.new_where.column if self.new_where and self.marks_new else None
        pairs = [
            *((column, "ignored") for column in self.ignore),
            *((c, f"part of {each.name}") for each in self.one_hot for c in each.columns),
            (self.count, "count"),
            (self.weight, "weight"),
            (self.person, "person"),
            (self.latest, "date to split by"),
            (marker, "marks the new rows"),
            (self.audited.column if self.audited else None, "audited"),
            (self.today.column if self.today else None, "today's process"),
            *((column, "protected") for column in self.protected),
            (self.label, "label"),
        ]
        return {column: role for column, role in pairs if column}

    @property
    def deciding(self) -> list[str]:
        """The columns that a verdict rests on."""
        own = (each.column for each in (self.audited, self.today, *self.keep) if each)
        spread = (column for each in self.one_hot for column in each.columns)
        made = {each.name for each in self.one_hot}
        columns = (self.label, *own, *self.protected, *spread, self.count, self.weight)
        return [column for column in columns if column and column not in made]

    def leaving_out(self, before: Collection[str], now: Collection[str]) -> "Roles":
        """Once the user has changed the columns that models are kept from."""
        back = [column for column in before if column not in now]
        more = [column for column in now if column not in before]
        return replace(
            self,
            ignore=(*(column for column in self.ignore if column not in back), *more),
            use=tuple(c for c in dict.fromkeys([*self.use, *back]) if c not in more),
        )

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
