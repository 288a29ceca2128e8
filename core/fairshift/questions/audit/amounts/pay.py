"""Read the amount to compare: the sum of its parts, over any hours or share of full time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.cohort.cohort import Cohort, RowCounts
from fairshift.notices import InputError, Notice, counted
from fairshift.people.decisions import HIGH
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.analysis.audited import ScoredRows, kept_column
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.audit.within import alike_columns
from fairshift.questions.options.audit import AuditDetails
from fairshift.reading.columns import Kind
from fairshift.reading.table import Table, as_numbers, values_in
from fairshift.text import Cell, Column, Example, Text, joined, listed


@dataclass(frozen=True)
class Pay:
    """The columns that make up an amount, such as pay or a price.

    The first of the `parts` is basic pay, and the rest are variable. Their sum is the *money* that
    a person gets, and their *amount* is that money over the column `per`, if there is one.
    """

    parts: tuple[str, ...]
    per: str | None = None

    @classmethod
    def asked(cls, table: Table, details: AuditDetails) -> "Pay":
        """Return the columns as the table spells them, or raise `InputError`."""
        parts = tuple(_number_column(table, name, "amount") for name in details.amount)
        per = _number_column(table, details.per, "per") if details.per else None
        pay = cls(parts, per)
        for column in pay.columns:
            if pay.columns.count(column) > 1:
                template = "The column {column} is named twice in the amount. Name it once."
                raise InputError(Text(template, column=Column(column)), "amount")
        return pay

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.parts, self.per) if self.per else self.parts

    @property
    def money_label(self) -> Text:
        return joined(map(Column, self.parts), " + ")

    @property
    def label(self) -> Text:
        if self.per is None:
            return self.money_label
        template = "{money} per {per}" if len(self.parts) == 1 else "({money}) per {per}"
        return Text(template, money=self.money_label, per=Column(self.per))

    def divisors(self, subject: ScoredRows) -> Floats:
        """Return what turns each audited row's amount back into money."""
        if self.per is None:
            return np.ones(len(subject.rows))
        return _numbers(subject.cohort, self.per)[subject.rows]

    def basic(self, subject: ScoredRows) -> Floats:
        """Return each audited row's amount of basic pay."""
        return _numbers(subject.cohort, self.parts[0])[subject.rows] / self.divisors(subject)

    def variable(self, subject: ScoredRows) -> Floats:
        """Return each audited row's amount of variable pay, in which a blank is none."""
        money = np.zeros(len(subject.rows))
        for column in self.parts[1:]:
            money += np.nan_to_num(_numbers(subject.cohort, column)[subject.rows])
        return money / self.divisors(subject)

    def unread(self, cohort: Cohort) -> Mask:
        """Return which of the cohort's rows have a cell in these columns that could not be read."""
        return np.any([cohort.unread_in(column) for column in self.columns], axis=0)


def _numbers(cohort: Cohort, column: str) -> Floats:
    return as_numbers(cohort.frame[column])


def _number_column(table: Table, name: str, setting: str) -> str:
    column = table.find(name)
    if table.kinds[column] is not Kind.NUMBER:
        values = listed(Cell, values_in(table.frame[column]), 2)
        message = Text(
            "To be part of an amount, {column} must hold numbers{example}. Write its values as "
            "numbers, or choose another column.",
            column=Column(column),
            example=Example(Text(", and it has {values}", values=values)),
        )
        raise InputError(message, setting)
    return column


def read_amount(work: Workspace, roles: Roles, pay: Pay) -> ScoredRows:
    """Return the amounts as scores to audit, with no label and no current process."""
    if not roles.protected or set(pay.columns) & set(roles.protected):
        raise InputError("Choose whom to compare: another column, such as sex or age.", "protected")
    column = pay.parts[0]
    as_read = roles.audited if roles.audited and roles.audited.column == column else None
    is_reversed = bool(as_read and as_read.sign < 0)
    amount_roles = replace(
        roles,
        label=None,
        positive=(),
        favourable=_favourable_side(roles, as_read),
        today=None,
        audited=AuditedColumn(column, True, is_reversed),
    )
    basic = kept_column(work, amount_roles)
    return _with_other_columns(basic, pay) if len(pay.columns) > 1 else basic


def _with_other_columns(basic: ScoredRows, pay: Pay) -> ScoredRows:
    """Return the rows that have a whole amount, with that amount in place of basic pay."""
    is_kept = ~pay.unread(basic.cohort)[basic.rows]
    notices = []
    if pay.per:
        lacks_hours = is_kept & ~(pay.divisors(basic) > 0)
        is_kept &= ~lacks_hours
        if lacks_hours.any():
            template = "Left out {rows} with nothing above 0 in {column}."
            rows = counted(int(lacks_hours.sum()), "row")
            message = Text(template, rows=rows, column=Column(pay.per))
            notices.append(Notice("no_decision", message, warning=True))
    if not is_kept.any():
        template = "No row has a whole amount of {pay}. Fill in those columns, or choose others."
        raise InputError(Text(template, pay=pay.label), "per" if pay.per else "amount")

    subject = among_audited(basic, is_kept)
    for column in pay.parts[1:]:
        if blanks := int(np.isnan(_numbers(subject.cohort, column)[subject.rows]).sum()):
            template = "A blank in {column} counts as 0, in {rows}."
            message = Text(template, column=Column(column), rows=counted(blanks, "row"))
            notices.append(Notice("blank_is_zero", message))
    headcount = subject.people.headcount
    subject = replace(
        subject,
        people=subject.people.without_empty_groups(),
        row_counts=RowCounts(subject.row_counts.read, headcount, headcount),
    )
    return with_amounts(subject, pay.basic(subject) + pay.variable(subject)).noting(*notices)


def among_audited(subject: ScoredRows, is_kept: Mask) -> ScoredRows:
    """Return only some of the audited rows. Every group keeps its index."""
    kept = np.flatnonzero(is_kept)
    people = subject.people.take(kept)
    return replace(subject, rows=subject.rows[kept], people=people, scores=subject.scores[kept])


def with_amounts(subject: ScoredRows, amounts: Floats) -> ScoredRows:
    """Return the same people with other amounts."""
    return replace(subject, scores=subject.own.sign * amounts)


def _favourable_side(roles: Roles, as_read: AuditedColumn | None) -> str | None:
    """Return "high" or "low" if the user said which amounts people want, and else None.

    `as_read` is how the user asked for this same column to be read as a score, if they did.
    """
    if as_read and as_read.sign < 0:  # reading it reversed has settled the direction already
        return None
    if as_read and as_read.favoured:
        return HIGH
    is_about_label = roles.label and roles.favourable not in ("high", "low")
    return None if is_about_label else roles.favourable


def worst_case_readings(
    subject: ScoredRows, pay: Pay, within: Sequence[str]
) -> Iterator[ScoredRows]:
    """Yield the amounts again, with the cells that could not be read filled in at their worst."""
    yield from _with_unread_groups_filled(subject)
    yield from _with_unread_amounts_filled(subject, pay)
    yield from _with_unread_controls_filled(subject, within)


def _with_unread_groups_filled(subject: ScoredRows) -> Iterator[ScoredRows]:
    """Of the people whose group is unread, put those under the median in each group in turn.

    Then do the same with the rest.
    """
    amounts = subject.own.raw
    is_low = amounts < np.median(amounts)
    for moved in (is_low, ~is_low):
        for people in subject.people.regrouped(moved):
            yield replace(subject, people=people)


def _with_unread_amounts_filled(subject: ScoredRows, pay: Pay) -> Iterator[ScoredRows]:
    """For each group in turn, make its unread amounts very low and everyone else's very high.

    Then do the reverse. Very low is a tenth of the lowest, and very high ten times the highest.
    """
    cohort = subject.cohort
    is_unread = pay.unread(cohort)
    if not is_unread.any():
        return
    amounts = subject.own.raw
    very_low = min(amounts.min() / 10, 10 * amounts.min())  # the second is for a negative amount
    very_high = 10 * amounts.max()
    rows = np.union1d(subject.rows, np.flatnonzero(is_unread))
    people = cohort.people.take(rows)
    known = np.zeros(len(cohort))
    known[subject.rows] = amounts
    for attribute in people.attributes:
        for group in np.unique(attribute.codes[is_unread[rows]]):
            for in_group, elsewhere in ((very_low, very_high), (very_high, very_low)):
                fill = np.where(attribute.codes == group, in_group, elsewhere)
                scores = subject.own.sign * np.where(is_unread[rows], fill, known[rows])
                yield replace(subject, rows=rows, people=people, scores=scores)


def _with_unread_controls_filled(
    subject: ScoredRows, within: Sequence[str]
) -> Iterator[ScoredRows]:
    """Fill in the unread cells of the columns that say who is alike, such as a grade.

    For each group in turn, its people get the best-paid value, and everyone else the worst-paid.
    Then it is the reverse.
    """
    cohort = subject.cohort
    named = alike_columns(cohort.frame, within)
    columns = [column for column in named if cohort.unread_in(column)[subject.rows].any()]
    if not columns:
        return
    is_unread = np.any([cohort.unread_in(column) for column in columns], axis=0)
    amounts = pd.Series(subject.own.raw)

    def filled(column: str, gets_best: Mask) -> pd.Series:
        values = cohort.frame[column]
        audited_values = values.iloc[subject.rows].reset_index(drop=True)
        medians = amounts.groupby(audited_values, observed=True).median()
        if medians.empty:  # no cell could be read
            return values
        values = values.mask(cohort.unread_in(column) & gets_best, medians.idxmax())
        return values.mask(cohort.unread_in(column) & ~gets_best, medians.idxmin())

    for attribute in cohort.people.attributes:
        for group in np.unique(attribute.codes[is_unread]):
            for gets_best in (attribute.codes == group, attribute.codes != group):
                frame = cohort.frame.copy(deep=False)
                for column in columns:
                    frame[column] = filled(column, gets_best)
                yield replace(subject, cohort=replace(cohort, frame=frame))
