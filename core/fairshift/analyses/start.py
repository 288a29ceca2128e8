"""The guided start: a few plain answers about a table become its roles."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from fairshift.analyses.picks import (
    Pick,
    decisions_pick,
    outcomes_pick,
    with_decisions,
    with_outcomes,
)
from fairshift.analyses.view_state import ViewState
from fairshift.notices import InputError, quoted
from fairshift.tables.amounts import likely_count
from fairshift.tables.codes import code_notice
from fairshift.tables.dating import holds_dates
from fairshift.tables.evidence import (
    likely_decisions,
    likely_outcome,
    likely_period,
    likely_protected,
    spread_attributes,
)
from fairshift.tables.left_out import left_out
from fairshift.tables.role_parts import OneHot
from fairshift.tables.roles import Roles
from fairshift.tables.table import Table, as_categories

_ENOUGH_ROWS = 50_000


class Question(StrEnum):
    FAIR = "Are these decisions fair?"
    BETTER = "Can we do better?"
    HOLDS = "Will it hold on new people?"
    CHANGED = "Has it changed?"

    @property
    def is_about_decisions(self) -> bool:
        """The others have us fit a model, and so need outcomes."""
        return self in (Question.FAIR, Question.CHANGED)


@dataclass(frozen=True)
class Answers:
    """`compared` may name one of the table's `spread` attributes.

    The `outcomes` are the table's past decisions if `is_borrowed`. The numbers in `coded` are
    only codes; `None` leaves that as it is set.
    """

    question: Question | None = None
    decisions: Pick | None = None
    outcomes: Pick | None = None
    compared: tuple[str, ...] = ()
    spread: Mapping[str, OneHot] = field(default_factory=dict)
    within: tuple[str, ...] = ()
    period: str | None = None
    may_count: str | None = None
    is_counted: bool = True
    unlearnt: tuple[str, ...] = ()
    is_borrowed: bool = False
    coded: tuple[str, ...] | None = None

    @classmethod
    def resumed(cls, table: Table, roles: Roles, view: ViewState) -> "Answers":
        """What is set already or, if nothing is, what is suggested."""
        first, column = cls.suggested(table), roles.today or roles.audited
        if roles.label is None and column is None:
            return replace(first, compared=roles.protected or first.compared)
        return replace(
            first,
            decisions=decisions_pick(table, roles, view),
            outcomes=outcomes_pick(table, roles),
            compared=roles.protected,
            spread={**first.spread, **{each.name: each for each in roles.one_hot}},
            within=view.within,
            period=view.monitoring.period or first.period,
            may_count=roles.count or first.may_count,
            is_counted=roles.count is not None,
            unlearnt=tuple(filter(None, [column.column if column else None, roles.label])),
        )

    @classmethod
    def suggested(cls, table: Table) -> "Answers":
        """Only what the table gives evidence for."""
        decisions, outcomes = likely_decisions(table), likely_outcome(table)
        spread = spread_attributes(table)
        return cls(
            decisions=Pick.of(table, decisions, as_outcome=False),
            outcomes=Pick.of(table, None if outcomes == decisions else outcomes, as_outcome=True),
            compared=likely_protected(table, spread),
            spread=spread,
            period=likely_period(table),
            may_count=likely_count(table, table.columns),
            unlearnt=tuple(left_out(table)),
        )

    def asking(self, question: Question | None) -> "Answers":
        """With no outcomes, past decisions stand in for them. Outcomes never pass for decisions."""
        asked = replace(self, question=question)
        if question is None:
            return asked
        if question.is_about_decisions and self.is_borrowed and not self.decisions:
            return replace(asked, decisions=self.outcomes, outcomes=None, is_borrowed=False)
        can_lend = self.decisions and not (self.decisions.is_scale or self.outcomes)
        if can_lend and not question.is_about_decisions:
            return replace(asked, decisions=None, outcomes=self.decisions, is_borrowed=True)
        return asked

    def picking(self, table: Table, column: str | None, *, as_outcome: bool) -> "Answers":
        """A column has one part, so it leaves the other."""
        other = self.decisions if as_outcome else self.outcomes
        other = None if other and other.column == column else other
        pick = Pick.of(table, column, as_outcome=as_outcome)
        decisions, outcomes = (other, pick) if as_outcome else (pick, other)
        return replace(self, decisions=decisions, outcomes=outcomes, is_borrowed=False)

    @property
    def ignored(self) -> tuple[str, ...]:
        """Of the columns that no model should learn from, those that have no other role."""
        taken = {*self.compared, *(p.column for p in (self.decisions, self.outcomes) if p)}
        taken |= {c for each in self._one_hot for c in each.columns}
        taken |= {self.may_count or ""}
        return tuple(column for column in self.unlearnt if column not in taken)

    @property
    def _one_hot(self) -> tuple[OneHot, ...]:
        return tuple(self.spread[name] for name in self.compared if name in self.spread)

    def likely_codes(self, table: Table) -> tuple[str, ...]:
        """The columns of whole numbers to ask about."""
        pick, answer = self.outcomes or self.decisions, None
        frame = table.frame.iloc[:: 1 + len(table) // _ENOUGH_ROWS]
        if pick and pick.wanted:
            frame = frame[frame[pick.column].notna()]
            answer = as_categories(frame[pick.column]).isin(pick.wanted)
        taken = {*self.ignored, self.may_count, self.period}
        taken |= {each.column for each in (self.decisions, self.outcomes) if each}
        return tuple(c for c in table.columns if c not in taken and code_notice(frame[c], answer))

    def check(self, table: Table) -> None:
        """Refuses with the first thing that is still to be said."""
        question, picks = self.question, [p for p in (self.decisions, self.outcomes) if p]
        if question is None:
            raise InputError("Choose what you want to know.")
        if question.is_about_decisions and self.decisions is None:
            raise InputError("Choose the column of decisions, or of the scores behind them.")
        if not question.is_about_decisions and self.outcomes is None:
            raise InputError("Choose the column of outcomes, which our model learns from.")
        columns = [*(pick.column for pick in picks), *self.compared]
        columns += self.within if question is Question.FAIR else []
        columns += [self.period] if question is Question.CHANGED and self.period else []
        if twice := [column for column in columns if columns.count(column) > 1]:
            raise InputError(f"{quoted(twice[0])} is chosen twice. Give it one part.")
        for pick in picks:
            pick.check(table)
        if question in (Question.FAIR, Question.BETTER) and not self.compared:
            raise InputError("Choose whom to compare, such as by sex or by age.")
        if question is Question.CHANGED and self.period is None:
            raise InputError("Choose the column that says when each decision was made.")
        if question is Question.CHANGED and self.period:
            _check_period(table, self.period)

    def applied(self, table: Table, roles: Roles, view: ViewState) -> tuple[Roles, ViewState]:
        """What was not asked about, such as a filter, stays as it is in `roles`."""
        self.check(table)
        roles = replace(roles.protecting(self.compared), one_hot=self._one_hot, today=None)
        roles = with_outcomes(table, replace(roles, audited=None), self.outcomes)
        roles = replace(roles, ignore=tuple(dict.fromkeys((*roles.ignore, *self.ignored))))
        if self.coded is not None:
            roles = replace(roles, categorical=self.coded)
        if self.may_count:
            roles = replace(roles, count=self.may_count if self.is_counted else None)
        if (pick := self.decisions) is not None:
            roles = with_decisions(table, roles, pick)
            view = view.with_column_point(pick.column, pick.cut)
        for pick in filter(None, (self.decisions, self.outcomes)):
            if pick.wanted:
                roles = roles.calling(pick.column, pick.wanted, pick.words)
        period = self.period if self.question is Question.CHANGED else view.monitoring.period
        return roles.spelt_for(table), replace(
            view,
            point=None,
            audits_column=True,
            within=self.within if self.question is Question.FAIR else view.within,
            monitoring=replace(view.monitoring, period=period),
        )


def _check_period(table: Table, column: str) -> None:
    if not holds_dates(table, column) and table.frame[column].nunique() > len(table) / 5:
        raise InputError(
            f"{quoted(column)} has too many values for each to be a period. Choose a column of "
            "dates, months or years."
        )
