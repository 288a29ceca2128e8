"""The user's description of a table: what each column is for, and which rows take part.

`Roles` is frozen data. Its methods check it against a table, or return a changed copy.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, TypeVar

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.notices import InputError
from fairshift.people.labels import Call, LabelCut, find_value, matching_value
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import PLAIN_NUMBER, find_name
from fairshift.reading.table import Table, as_categories, values_in
from fairshift.text import Cell, Column, Text

ANY_COLUMN = "*"  # for a reference that names no column, or a call that names a column itself
FEW_NUMBERS = 10  # a numeric attribute with no more values than this needs no bands
_BETWEEN = re.compile(rf"\s*({PLAIN_NUMBER})??\s*\.\.\s*({PLAIN_NUMBER})?\s*")
_WITH_THOUSANDS = re.compile(r"-?\d{1,3}(,\d{3})+(\.\d+)?")


class Role(StrEnum):
    """What a column that is no feature is for. Each value is the name that a reader sees."""

    IGNORED = "ignored"
    COUNT = "count"
    WEIGHT = "weight"
    PERSON = "person"
    SPLIT_DATE = "date to split by"
    NEW_ROWS = "marks the new rows"
    AUDITED = "audited"
    CURRENT_PROCESS = "current process"
    PROTECTED = "protected"
    LABEL = "label"


def cuts_of(text: str) -> list[LabelCut]:
    """Return the bounds of a range such as "18..65" or ">=18", or none if the text is no range."""
    between = _BETWEEN.fullmatch(text)
    if between:
        ends = zip((">=", "<="), between.groups(), strict=True)
        return [LabelCut(sign, float(end)) for sign, end in ends if end]
    cut = LabelCut.parse(text)
    return [cut] if cut else []


def in_ranges(numbers: Floats, texts: Sequence[str]) -> Mask:
    """Return which numbers lie in any of the ranges that the `texts` state.

    But ">=18" or "<65" would leave nobody out, so such a pair is read as one range.
    """
    ranges = [cuts_of(text) for text in texts]
    for text, cuts in zip(texts, ranges, strict=True):
        if len(cuts) == 2 and cuts[0].at > cuts[1].at:
            template = "The range {range} holds no number. Put its lower end first."
            raise InputError(Text(template, range=Cell(text)))

    if [len(cuts) for cuts in ranges] == [1, 1]:
        upper, lower = sorted((cuts[0] for cuts in ranges), key=lambda cut: cut.sign)  # "<" first
        face_each_other = upper.sign.startswith("<") and lower.sign.startswith(">")
        if face_each_other and lower.at < upper.at:
            ranges = [[lower, upper]]

    is_inside = np.zeros(len(numbers), bool)
    for cuts in ranges:
        is_inside |= np.all([cut.passes(numbers) for cut in cuts], axis=0)
    return is_inside


@dataclass(frozen=True)
class Bands:
    """The edges at which a numeric attribute is cut. A value at an edge is in the band above it."""

    column: str
    edges: tuple[float, ...]

    def __post_init__(self) -> None:
        if not np.all(np.diff([-np.inf, *self.edges, np.inf]) > 0):
            template = "The edges of the bands of {column} must ascend."
            raise InputError(Text(template, column=Column(self.column)))

    @classmethod
    def parse(cls, column: str, text: str) -> "Bands":
        """Return the bands whose edges the user typed, in any order, such as "25, 60"."""
        try:
            edges = sorted(set(_listed_numbers(text)))
        except ValueError:
            edges = []
        if not edges or not np.isfinite(edges).all():
            message = Text(
                "The bands of {column} must be numbers with commas between them, such as 25, 60 "
                "or 35000, 50000, and not {typed}.",
                column=Column(column),
                typed=Cell(text),
            )
            raise InputError(message, "bands")
        return cls(column, tuple(edges))


def _listed_numbers(text: str) -> Iterator[float]:
    """Yield the numbers in a typed list, such as "25,60" or "35,000 50,000".

    Commas separate them, unless spaces or semicolons do. A comma within one then marks thousands,
    as does that in a lone "35,000", since no number has a leading zero.
    """
    items = [item for item in re.split(r",?[\s;]+", text.strip(" ,")) if item]
    if len(items) == 1 and not re.search(r",0[0-9]", text):
        items = items[0].split(",")
    for item in items:
        if _WITH_THOUSANDS.fullmatch(item):
            yield float(item.replace(",", ""))
        else:
            yield float(item)


@dataclass(frozen=True)
class Where:
    """The rows that have any of these values in a column. For numbers, a value may be a range."""

    column: str
    values: tuple[str, ...]

    def rows(self, table: Table) -> Mask:
        """Return which rows match, or refuse a single value that the column does not have."""
        cells = table.frame[self.column]
        ranges = self.ranges(table)
        matches = in_ranges(cells.to_numpy(), ranges)
        single_values = [value for value in self.values if value not in ranges]
        if single_values:
            categories = as_categories(cells)
            names = list(categories.categories)
            as_spelt = [find_value(value, names, self.column) for value in single_values]
            matches |= categories.isin(as_spelt)
        return matches

    def ranges(self, table: Table) -> tuple[str, ...]:
        """Return those of its values that are ranges. In a column of words, ">50" is a word."""
        if table.kinds.get(self.column) is not Kind.NUMBER:
            return ()
        return tuple(value for value in self.values if cuts_of(value))


@dataclass(frozen=True)
class Merge:
    """Some of a protected column's `values`, which count as one group with this `name`."""

    column: str
    values: tuple[str, ...]
    name: str


@dataclass(frozen=True)
class AuditedColumn:
    """A column of the user's own decisions or, if `is_score`, of their scores.

    `favoured` are the favourable decisions, where the label's values do not show them. For scores
    with no label, it has the side that the user has said is favourable.
    """

    column: str
    is_score: bool
    low_is_positive: bool = False
    favoured: tuple[str, ...] = ()

    @property
    def sign(self) -> int:
        """The factor, 1 or −1, after which a higher score is always the more positive."""
        return -1 if self.is_score and self.low_is_positive else 1


@dataclass(frozen=True)
class Today(AuditedColumn):
    """The current process. Its scores become decisions at a `threshold`, or at a selection `rate`.

    The rate "labels" matches the base rate.
    """

    threshold: float | None = None
    rate: float | Literal["labels"] | None = None

    @property
    def is_complete(self) -> bool:
        """Whether it gives decisions: it holds them, or says how its scores become them."""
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
    """One protected attribute, spread over columns whose names are its groups.

    They hold 0 and 1, or each person's probability of that group.
    """

    name: str
    columns: tuple[str, ...]


_OnColumn = TypeVar("_OnColumn", Bands, Where, Merge, AuditedColumn, Today)


@dataclass(frozen=True)
class Roles:
    """What each column of a table is for. Every column with no other role is a feature.

    Attributes
    ----------
    label, positive, favourable
        The column of outcomes, its positive values, and a value on the side that people want.
        With no `favourable`, that is the positive side.
    protected, intersect, one_hot
        The attributes whose groups are compared, whether their intersection is compared too, and
        those of them that are spread over several columns.
    bands, merges, references
        How a protected column's values become groups, and which group ratios are against.
    not_stated
        Further values that mean no answer. An entry with no values turns off the usual ones.
    age_on
        The date, or column of dates, on which a protected date of birth gives an age.
    ignore, use
        Columns that no model reads, and columns that models read as they stand though they are
        protected traits or strong proxies.
    categorical
        Numeric columns whose numbers are only codes.
    keep, new_where
        The conditions that a row must all meet to take part, and the rows of a new population.
    audited, today
        The decisions or scores to audit, and those of the current process, which is the baseline.
    beyond_chance
        Whether the gate lets a miss through that is not statistically significant.
    person, latest
        Rows with one value of `person` stay on one side of any split. The rows with the last
        dates in `latest` are the ones held out.
    count, selected, weight
        How many people a row stands for, how many of those were selected, and its survey weight.
    calls
        Display names, for values and for columns.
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

    def spelt_for(self, table: Table, *, may_conflict: bool = False) -> "Roles":
        """Return the roles with each column named as the table spells it.

        A column that does not exist is refused, and so are roles that conflict, unless they
        `may_conflict`, as in work that was saved half done.
        """
        one_hot_names = [one_hot.name for one_hot in self.one_hot]
        names = list(dict.fromkeys([*table.columns, *one_hot_names]))

        def find_all(columns: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(find_name(column, names) for column in columns))

        def spelt(role: _OnColumn) -> _OnColumn:
            return replace(role, column=find_name(role.column, names))

        roles = replace(
            self,
            label=self.label and table.find(self.label),
            protected=find_all((*self.protected, *one_hot_names)),
            bands=tuple(spelt(bands) for bands in self.bands),
            ignore=find_all(self.ignore),
            use=find_all(self.use),
            selected=self.selected and table.find(self.selected),
            categorical=find_all(self.categorical),
            new_where=self.new_where and spelt(self.new_where),
            audited=self.audited and spelt(self.audited),
            today=self.today and spelt(self.today),
            keep=tuple(spelt(where) for where in self.keep),
            merges=tuple(spelt(merge) for merge in self.merges),
            person=self.person and table.find(self.person),
            latest=self.latest and table.find(self.latest),
            not_stated=tuple(spelt(where) for where in self.not_stated),
            count=self.count and table.find(self.count),
            weight=self.weight and table.find(self.weight),
            one_hot=tuple(replace(each, columns=find_all(each.columns)) for each in self.one_hot),
        )
        if not may_conflict:
            roles._check_conflicts()
        return roles

    def _check_conflicts(self) -> None:
        """Refuse a column with conflicting roles, or one that has groups but is not protected."""
        if self.label in self.protected:
            message = Text(
                "Column {column} cannot be both the label and a protected attribute. Give it one "
                "role.",
                column=Column(str(self.label)),
            )
            raise InputError(message)
        grouped = [merge.column for merge in self.merges]
        grouped += [where.column for where in self.not_stated]
        for column in grouped:
            if column not in self.protected:
                message = Text(
                    "Column {column} has merged or not-stated values, but is not protected. "
                    "Protect it, or drop them.",
                    column=Column(column),
                )
                raise InputError(message)
        for name, role, setting in (
            (self.count, Role.COUNT, "count"),
            (self.weight, Role.WEIGHT, "weight"),
        ):
            if name and self.by_column[name] != role:
                message = Text("Column {column} has two roles. Give it one.", column=Column(name))
                raise InputError(message, setting)

    def check_bands(self, within: Iterable[str] = ()) -> None:
        """Refuse bands on a column that is neither protected nor one to compare `within`."""
        compared = (*self.protected, *within)
        for bands in self.bands:
            if bands.column not in compared:
                message = Text(
                    "Column {column} has bands, but is not protected. Protect it, or drop them.",
                    column=Column(bands.column),
                )
                raise InputError(message)

    def protecting(self, columns: Sequence[str]) -> "Roles":
        """Return the roles with just these columns protected, and no groups set for any other."""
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
        """Return the roles with this reference group for a column, or with its default for None.

        Any reference that names no column is dropped too, since it could apply to this one.
        """
        references = [each for each in self.references if each.column not in (None, column)]
        if group is not None:
            references.append(Reference(column, group))
        return replace(self, references=tuple(references))

    def calling(self, column: str, side: Sequence[str], words: str) -> "Roles":
        """Return the roles with `words` as the display name of these values of a column.

        With no words, the values go back to their own names.
        """
        calls = []
        for call in self.calls:
            is_replaced = (call.column or self.label) == column and call.value in side
            if not is_replaced:
                calls.append(call)
        if words.strip():
            calls.append(Call(side[0], words.strip(), column))
        return replace(self, calls=tuple(calls))

    @property
    def display_names(self) -> dict[str, str]:
        """The display name of each column that has one."""
        return {call.value: call.words for call in self.calls if call.column == ANY_COLUMN}

    def naming_group(self, column: str, group: str, name: str) -> "Roles":
        """Return the roles with a group renamed, also where it is a reference.

        A display name is kept as a merge of one value. With an empty `name`, such a group goes
        back to its value, and a merge of several keeps the name that it has.
        """
        old_merge = next((m for m in self.merges if (m.column, m.name) == (column, group)), None)
        values = old_merge.values if old_merge else (group,)
        name = name.strip()
        if not name:
            name = values[0] if len(values) == 1 else group

        merges = [merge for merge in self.merges if merge is not old_merge]
        if values != (name,):
            merges.append(Merge(column, values, name))
        references = []
        for reference in self.references:
            is_renamed = reference.group == group and reference.column in (None, column)
            references.append(replace(reference, group=name) if is_renamed else reference)
        return replace(self, merges=tuple(merges), references=tuple(references))

    def among_values_of(self, table: Table) -> "Roles":
        """Return the roles without any mention of a value that this table's rows do not have.

        If none of the positive values is left, they all stay, so that a later error can name them.
        """
        references = tuple(each for each in self.references if self._could_exist(table, each))

        not_stated = []
        for where in self.not_stated:
            values = _present_values(table, where.column, where.values)
            if values or not where.values:  # one with no values turns the usual ones off
                not_stated.append(replace(where, values=values))

        merges = []
        for merge in self.merges:
            if not self._is_banded(table, merge.column):  # a band's name is in no cell
                merge = replace(merge, values=_present_values(table, merge.column, merge.values))
            if merge.values:
                merges.append(merge)

        positive = _present_values(table, self.label, self.positive) if self.label else ()
        return replace(
            self,
            references=references,
            not_stated=tuple(not_stated),
            positive=positive or self.positive,
            merges=tuple(merges),
            keep=tuple(_narrowed(table, where) for where in self.keep),
            new_where=self.new_where and _narrowed(table, self.new_where),
        )

    def _could_exist(self, table: Table, reference: Reference) -> bool:
        """Return whether the table has a reference group, or its cells alone cannot show that."""
        column = reference.column
        if column is None or column not in table.kinds:
            return True
        is_a_merge = any(merge.name == reference.group for merge in self.merges)
        if is_a_merge or self._is_banded(table, column):
            return True
        return bool(_present_values(table, column, [reference.group]))

    def _is_banded(self, table: Table, column: str) -> bool:
        """Return whether a column is cut into bands, at the user's edges or by default."""
        if table.kinds.get(column) not in (Kind.NUMBER, Kind.DATE):
            return False
        if self.edges(column):
            return True
        return column not in self.categorical and table.frame[column].nunique() > FEW_NUMBERS

    @property
    def marks_new(self) -> bool:
        """Whether some values mark a new population. With none, their column is a feature."""
        return bool(self.new_where and self.new_where.values)

    @property
    def by_column(self) -> dict[str, str]:
        """The `Role` of each column that is no feature. Of several, it is the last listed here.

        A column of a one-hot attribute has a `Text` that names the attribute instead.
        """
        pairs: list[tuple[str | None, str]] = [(column, Role.IGNORED) for column in self.ignore]
        for one_hot in self.one_hot:
            part_of = Text("part of {attribute}", attribute=Column(one_hot.name))
            pairs += [(column, part_of) for column in one_hot.columns]
        pairs += [
            (self.count, Role.COUNT),
            (self.weight, Role.WEIGHT),
            (self.person, Role.PERSON),
            (self.latest, Role.SPLIT_DATE),
        ]
        if self.new_where and self.marks_new:
            pairs.append((self.new_where.column, Role.NEW_ROWS))
        if self.audited:
            pairs.append((self.audited.column, Role.AUDITED))
        if self.today:
            pairs.append((self.today.column, Role.CURRENT_PROCESS))
        pairs += [(column, Role.PROTECTED) for column in self.protected]
        pairs.append((self.label, Role.LABEL))
        return {column: role for column, role in pairs if column}

    @property
    def only_ignored(self) -> list[str]:
        """The ignored columns that have no other role."""
        return [column for column, role in self.by_column.items() if role is Role.IGNORED]

    @property
    def deciding(self) -> list[str]:
        """The table's columns that a verdict rests on."""
        columns = [self.label]
        columns += [role.column for role in (self.audited, self.today) if role]
        columns += [where.column for where in self.keep]
        columns += self.protected
        columns += [column for one_hot in self.one_hot for column in one_hot.columns]
        columns += [self.count, self.weight]
        derived = {one_hot.name for one_hot in self.one_hot}
        return [column for column in columns if column and column not in derived]

    def leaving_out(self, before: Collection[str], now: Collection[str]) -> "Roles":
        """Return the roles, once the user has edited the list of columns that no model reads.

        A column that was added to the list is ignored. One that was taken off it is used.
        """
        brought_back = [column for column in before if column not in now]
        added = [column for column in now if column not in before]
        still_ignored = [column for column in self.ignore if column not in brought_back]
        used = dict.fromkeys([*self.use, *brought_back])
        return replace(
            self,
            ignore=(*still_ignored, *added),
            use=tuple(column for column in used if column not in added),
        )

    def kinds(self, table: Table, columns: Iterable[str]) -> dict[str, Kind]:
        """Return how a model reads each column: as the table has it, unless it is `categorical`."""
        return {c: Kind.CATEGORY if c in self.categorical else table.kinds[c] for c in columns}

    def features(self, table: Table) -> tuple[str, ...]:
        """Return the columns that have no role."""
        with_role = self.by_column
        return tuple(column for column in table.columns if column not in with_role)

    def edges(self, column: str) -> tuple[float, ...] | None:
        """Return the edges of the bands that the user set for a column, if any."""
        return next((bands.edges for bands in self.bands if bands.column == column), None)

    def no_answers(self, column: str) -> tuple[str, ...] | None:
        """Return the values that the user says mean no answer, or None if they have not said."""
        return next((where.values for where in self.not_stated if where.column == column), None)


def _present_values(table: Table, column: str, values: Iterable[str]) -> tuple[str, ...]:
    """Return those of the values that some row has. A column yet to be derived keeps them all."""
    if column not in table.kinds:
        return tuple(values)
    names = values_in(table.frame[column])
    return tuple(value for value in values if matching_value(value, names) is not None)


def _narrowed(table: Table, where: Where) -> Where:
    """Return a condition with only its ranges, and those of its values that some row has."""
    kept = {*_present_values(table, where.column, where.values), *where.ranges(table)}
    return replace(where, values=tuple(value for value in where.values if value in kept))
