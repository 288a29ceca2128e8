"""The guided start: a few plain answers about a table become its roles."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from fairshift.analyses.overview import commonest_values
from fairshift.analyses.view_state import ViewState
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError, quoted
from fairshift.tables.amounts import likely_count
from fairshift.tables.columns import Kind
from fairshift.tables.decisions import label_sides
from fairshift.tables.evidence import (
    identifiers,
    likely_decisions,
    likely_outcome,
    likely_period,
    likely_protected,
    sensitive_columns,
    spread_attributes,
)
from fairshift.tables.guessing import guess_favoured, with_label
from fairshift.tables.label_cut import LabelCut
from fairshift.tables.labels import label_values
from fairshift.tables.role_parts import AuditedColumn, OneHot, Today
from fairshift.tables.roles import FEW_NUMBERS, Roles
from fairshift.tables.table import Table

_MOST_DECISIONS = 4  # a numeric column with more values holds scores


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
class Pick:
    """A column, and what a person wants of it: some values or, on a scale, one side of a `cut`."""

    column: str
    is_scale: bool = False
    wanted: tuple[str, ...] = ()
    wants_high: bool | None = None
    cut: OperatingPoint = field(default_factory=OperatingPoint)
    words: str = ""

    @classmethod
    def of(cls, table: Table, column: str | None, *, as_outcome: bool) -> "Pick | None":
        if column is None:
            return None
        most = FEW_NUMBERS if as_outcome else _MOST_DECISIONS
        if table.kinds[column] is Kind.NUMBER and table.frame[column].nunique() > most:
            return cls(column, is_scale=True)
        return cls(column, wanted=guess_favoured(table, column))

    def check(self, table: Table) -> None:
        name = quoted(self.column)
        if not self.is_scale:
            values = set(commonest_values(table, self.column))
            if not self.wanted or (len(values) > 1 and values <= set(self.wanted)):
                raise InputError(f"Say which value of {name} a person wants: some, but not all.")
        elif self.wants_high is None:
            raise InputError(f"Say whether a person wants {name} to be high or low.")
        elif not self.cut.has_rule:
            raise InputError(f"Say where {name} is cut, between what is wanted and what is not.")


@dataclass(frozen=True)
class Answers:
    """`compared` may name one of the table's `spread` attributes."""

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
            unlearnt=tuple(dict.fromkeys((*identifiers(table), *sensitive_columns(table)))),
        )

    def asking(self, question: Question | None) -> "Answers":
        """A lone column of results is the decisions or the outcomes, as the question needs."""
        lone = None if self.decisions and self.outcomes else self.decisions or self.outcomes
        if question is None or lone is None or lone.is_scale:
            return replace(self, question=question)
        if question.is_about_decisions:
            return replace(self, question=question, decisions=lone, outcomes=None)
        return replace(self, question=question, decisions=None, outcomes=lone)

    @property
    def ignored(self) -> tuple[str, ...]:
        """Of the columns that no model should learn from, those that have no other role."""
        taken = {*self.compared, *(p.column for p in (self.decisions, self.outcomes) if p)}
        taken |= {c for each in self._one_hot for c in each.columns} | {self.may_count or ""}
        return tuple(column for column in self.unlearnt if column not in taken)

    @property
    def _one_hot(self) -> tuple[OneHot, ...]:
        return tuple(self.spread[name] for name in self.compared if name in self.spread)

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
        if twice := [column for column in columns if columns.count(column) > 1]:
            raise InputError(f"{quoted(twice[0])} is chosen twice. Give it one part.")
        for pick in picks:
            pick.check(table)
        if question in (Question.FAIR, Question.BETTER) and not self.compared:
            raise InputError("Choose whom to compare, such as by sex or by age.")
        if question is Question.CHANGED and self.period is None:
            raise InputError("Choose the column that says when each decision was made.")

    def applied(self, table: Table, roles: Roles, view: ViewState) -> tuple[Roles, ViewState]:
        """What was not asked about, such as a filter, stays as it is in `roles`."""
        self.check(table)
        roles = replace(roles.protecting(self.compared), one_hot=self._one_hot, today=None)
        roles = _with_outcomes(table, replace(roles, audited=None), self.outcomes)
        roles = replace(roles, ignore=tuple(dict.fromkeys((*roles.ignore, *self.ignored))))
        if self.may_count:
            roles = replace(roles, count=self.may_count if self.is_counted else None)
        if (pick := self.decisions) is not None:
            roles = _with_decisions(table, roles, pick)
            view = view.with_column_point(pick.column, pick.cut)
        for pick in filter(None, (self.decisions, self.outcomes)):
            if pick.wanted:
                roles = roles.calling(pick.column, pick.wanted[0], pick.words)
        period = self.period if self.question is Question.CHANGED else view.monitoring.period
        return roles.spelt_for(table), replace(
            view,
            point=None,
            audits_column=True,
            within=self.within if self.question is Question.FAIR else view.within,
            monitoring=replace(view.monitoring, period=period),
        )


def _with_outcomes(table: Table, roles: Roles, pick: Pick | None) -> Roles:
    roles = with_label(table, roles, pick.column if pick else None)
    if pick is None:
        return roles
    if pick.is_scale:
        cut = LabelCut(">=", pick.cut.threshold or 0)
        favourable = None if pick.wants_high else cut.names[0]
        return replace(roles, positive=(str(cut),), favourable=favourable)
    others = set(label_values(table.frame[pick.column])) - set(pick.wanted)
    if set(roles.positive) == others:  # it detects what people do not want, such as a default
        return replace(roles, favourable=pick.wanted[0])
    return replace(roles, positive=pick.wanted, favourable=None)


def _with_decisions(table: Table, roles: Roles, pick: Pick) -> Roles:
    outcome = label_sides(table, roles)
    wants_positive = outcome is None or outcome.favourable_is_positive
    is_low = pick.is_scale and pick.wants_high != wants_positive
    column = AuditedColumn(pick.column, pick.is_scale, is_low, pick.wanted)
    rate = pick.cut.rate if isinstance(pick.cut.rate, float) else None
    today = Today(**vars(column), threshold=pick.cut.threshold, rate=rate) if outcome else None
    return replace(roles, audited=column, today=today)
