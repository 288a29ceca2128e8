"""The guided start: a few plain answers about a table become its roles."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum

from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError, quoted
from fairshift.people.codes import code_notice
from fairshift.people.counted import likely_selected, selecting
from fairshift.people.decisions import LOW, favoured_values, label_sides, scores_wanted
from fairshift.people.guessing import (
    guess_favoured,
    is_named_as_amount,
    is_named_as_decision,
    likely_amount,
    likely_decisions,
    likely_outcome,
    likely_period,
    likely_protected,
    spread_attributes,
    with_label,
)
from fairshift.people.labels import LabelCut, label_values
from fairshift.people.left_out import left_out
from fairshift.people.protected import default_edges
from fairshift.people.roles import FEW_NUMBERS, AuditedColumn, OneHot, Reference, Roles, Today
from fairshift.people.row_weights import likely_count
from fairshift.questions.start.overview import commonest_values
from fairshift.questions.view_state import ViewState
from fairshift.reading.columns import Kind
from fairshift.reading.dating import holds_dates
from fairshift.reading.spelling import name_words
from fairshift.reading.table import Table, as_categories

MOST_VALUES = 100
_MOST_DECISIONS = 4  # a numeric column with more values holds scores
_ENOUGH_ROWS = 50_000


@dataclass(frozen=True)
class ColumnAnswer:
    """A column, and what a person wants of it: some values or, on a scale, one side of a `cut`."""

    column: str
    is_scale: bool = False
    wanted: tuple[str, ...] = ()
    wants_high: bool | None = None
    cut: OperatingPoint = field(default_factory=OperatingPoint)
    words: str = ""
    is_amount: bool = False

    @classmethod
    def of(cls, table: Table, column: str | None, *, as_outcome: bool) -> "ColumnAnswer | None":
        if column is None:
            return None
        most = FEW_NUMBERS if as_outcome else _MOST_DECISIONS
        values = table.frame[column].nunique() if table.kinds[column] is Kind.NUMBER else 0
        if values > 2 and not as_outcome and is_named_as_amount(column):
            is_pay = column == likely_amount(table) or "bonus" in name_words(column)
            return cls(column, is_scale=True, wants_high=is_pay or None, is_amount=True)
        if values > most:
            return cls(column, is_scale=True)
        return cls(column, wanted=guess_favoured(table, column))

    def check(self, table: Table) -> None:
        name = quoted(self.column)
        if not self.is_scale:
            values = set(commonest_values(table, self.column))
            if not 1 < len(values) <= MOST_VALUES:
                found = "only one value" if len(values) < 2 else f"over {MOST_VALUES} values"
                raise InputError(f"{name} has {found}. Choose a column such as yes and no.")
            if not self.wanted or values <= set(self.wanted):
                raise InputError(f"Say which value of {name} a person wants: some, but not all.")
        elif self.wants_high is None:
            raise InputError(f"Say whether a person wants {name} to be high or low.")
        elif not (self.cut.has_rule or self.is_amount):
            raise InputError(f"Say where {name} is cut, between what is wanted and what is not.")


def with_outcomes(table: Table, roles: Roles, pick: ColumnAnswer | None) -> Roles:
    stated = outcomes_answer(table, roles) if pick else None
    if pick and stated and pick == replace(stated, words=pick.words):
        return roles  # they say this already, perhaps with another side as the positive one
    roles = with_label(table, roles, pick.column if pick else None)
    if pick is None:
        return roles
    if pick.is_scale:
        cut = LabelCut(">=", pick.cut.threshold or 0)
        favourable = cut.names[bool(pick.wants_high)]
        return replace(roles, positive=(str(cut),), favourable=favourable)
    others = set(label_values(table.frame[pick.column])) - set(pick.wanted)
    if set(roles.positive) == others:  # it detects what people do not want, such as a default
        return replace(roles, favourable=pick.wanted[0])
    return replace(roles, positive=pick.wanted, favourable=pick.wanted[0])


def with_decisions(table: Table, roles: Roles, pick: ColumnAnswer) -> Roles:
    outcome = label_sides(table, roles)
    if pick.is_amount or (pick.is_scale and outcome is None):
        return replace(roles, audited=scores_wanted(pick.column, high=bool(pick.wants_high)))
    wants_positive = outcome is None or outcome.favourable_is_positive
    is_low = pick.is_scale and pick.wants_high != wants_positive
    column = AuditedColumn(pick.column, pick.is_scale, is_low, pick.wanted)
    rate = pick.cut.rate if isinstance(pick.cut.rate, float) else None
    today = Today(**vars(column), threshold=pick.cut.threshold, rate=rate) if outcome else None
    return replace(roles, audited=column, today=today)


def outcomes_answer(table: Table, roles: Roles) -> ColumnAnswer | None:
    if (outcome := label_sides(table, roles)) is None:
        return None
    if cut := LabelCut.stated(table.frame[outcome.column], roles.positive):
        wants_high = (cut.sign[0] == ">") == outcome.favourable_is_positive
        known = None if outcome.is_assumed else wants_high
        return ColumnAnswer(outcome.column, True, wants_high=known, cut=OperatingPoint(cut.at))
    side = () if outcome.is_assumed else outcome.favourable
    return ColumnAnswer(outcome.column, wanted=side, words=outcome.words_for(side))


def decisions_answer(table: Table, roles: Roles, view: ViewState) -> ColumnAnswer | None:
    column, outcome = roles.today or roles.audited, label_sides(table, roles)
    if column is None or column.column in (roles.label, roles.selected):
        return None
    if view.audit.amount == column.column:
        return ColumnAnswer(column.column, True, wants_high=column.sign > 0, is_amount=True)
    if not column.is_score:
        wanted = favoured_values(table, column, roles)
        named = (c.words for c in roles.calls if c.column == column.column and c.value in wanted)
        return ColumnAnswer(column.column, wanted=wanted, words=next(named, ""))
    wants_positive = outcome.favourable_is_positive if outcome else roles.favourable != LOW
    cut = view.column_point(column.column)
    if isinstance(column, Today):
        cut = OperatingPoint.of_today(column)
    wants_high = column.low_is_positive != wants_positive
    return ColumnAnswer(column.column, is_scale=True, wants_high=wants_high, cut=cut)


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
    only codes; `None` leaves that as it is set. `selection` has the columns that could count
    everyone and the selected, and they stand for the decisions if it `is_selection`. Models do not
    read the `unlearnt` columns, and read those in `use` as they stand.
    """

    question: Question | None = None
    decisions: ColumnAnswer | None = None
    outcomes: ColumnAnswer | None = None
    compared: tuple[str, ...] = ()
    spread: Mapping[str, OneHot] = field(default_factory=dict)
    within: tuple[str, ...] = ()
    period: str | None = None
    may_count: str | None = None
    is_counted: bool = True
    unlearnt: tuple[str, ...] = ()
    is_borrowed: bool = False
    coded: tuple[str, ...] | None = None
    references: tuple[Reference, ...] = ()
    use: tuple[str, ...] = ()
    selection: tuple[str, str] | None = None
    is_selection: bool = False

    @classmethod
    def resumed(cls, table: Table, roles: Roles, view: ViewState) -> "Answers":
        """What is set already or, if nothing is, what is suggested."""
        first, column = cls.suggested(table), roles.today or roles.audited
        first = replace(first, use=roles.use, unlearnt=roles.ignore)
        if roles.label is None and column is None:
            return replace(first, compared=roles.protected or first.compared)
        counted = (roles.count, roles.selected) if roles.count and roles.selected else None
        roles_given = filter(None, [column.column if column else None, roles.label])
        return replace(
            first,
            selection=counted or first.selection,
            is_selection=bool(counted and column and column.column == roles.selected),
            decisions=decisions_answer(table, roles, view),
            outcomes=outcomes_answer(table, roles),
            compared=roles.protected,
            spread={**first.spread, **{each.name: each for each in roles.one_hot}},
            within=view.audit.within,
            references=roles.references,
            period=view.monitoring.period or first.period,
            may_count=roles.count or first.may_count,
            is_counted=roles.count is not None,
            unlearnt=(*roles.ignore, *roles_given),
        )

    @classmethod
    def suggested(cls, table: Table) -> "Answers":
        """Only what the table gives evidence for."""
        decisions, outcomes = likely_decisions(table), likely_outcome(table)
        outcomes = None if outcomes == decisions else outcomes
        decisions = decisions or (None if outcomes else likely_amount(table))
        spread, selection = spread_attributes(table), likely_selected(table)
        return cls(
            decisions=ColumnAnswer.of(table, decisions, as_outcome=False),
            outcomes=ColumnAnswer.of(table, outcomes, as_outcome=True),
            compared=likely_protected(table, spread),
            spread=spread,
            period=likely_period(table),
            may_count=likely_count(table, table.columns),
            unlearnt=tuple(left_out(table)),
            selection=selection,
            is_selection=bool(selection and is_named_as_decision(selection[1])),
        )

    def asking(self, question: Question | None) -> "Answers":
        """With no outcomes, past decisions stand in for them. Outcomes never pass for decisions."""
        asked = replace(self, question=question)
        if question is None:
            return asked
        if question.is_about_decisions and self.is_borrowed and not self.decisions:
            return replace(asked, decisions=self.outcomes, outcomes=None, is_borrowed=False)
        if question is not Question.FAIR and self.decisions and self.decisions.is_amount:
            return replace(asked, decisions=None)  # only an audit compares an amount
        can_lend = self.decisions and not (self.decisions.is_scale or self.outcomes)
        if can_lend and not question.is_about_decisions:
            return replace(asked, decisions=None, outcomes=self.decisions, is_borrowed=True)
        return asked

    def picking(self, table: Table, column: str | None, *, as_outcome: bool) -> "Answers":
        """A column has one part, so it leaves the other."""
        other = self.decisions if as_outcome else self.outcomes
        other = None if other and other.column == column else other
        pick = ColumnAnswer.of(table, column, as_outcome=as_outcome)
        if pick and self.question is not Question.FAIR:
            pick = replace(pick, is_amount=False)
        decisions, outcomes = (other, pick) if as_outcome else (pick, other)
        return replace(self, decisions=decisions, outcomes=outcomes, is_borrowed=False)

    def leaving_out(self, before: Collection[str], now: Collection[str]) -> "Answers":
        """Once the user has changed the columns that models are kept from."""
        roles = Roles(ignore=self.unlearnt, use=self.use).leaving_out(before, now)
        return replace(self, unlearnt=roles.ignore, use=roles.use)

    @property
    def counted(self) -> tuple[str, str] | None:
        """The columns that count everyone and the selected, if those are what is audited."""
        return self.selection if self.is_selection and self.question is Question.FAIR else None

    @property
    def ignored(self) -> tuple[str, ...]:
        """Of the columns that no model should learn from, those that have no other role."""
        taken = {*self.compared, self.may_count, *(pick.column for pick in self._picks)}
        taken |= {c for each in self._one_hot for c in each.columns}
        return tuple(column for column in self.unlearnt if column not in taken)

    @property
    def _picks(self) -> list[ColumnAnswer]:
        return [pick for pick in (self.decisions, self.outcomes) if pick and not self.counted]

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
        taken = {*self.ignored, self.may_count, self.period, *(each.column for each in self._picks)}
        return tuple(c for c in table.columns if c not in taken and code_notice(frame[c], answer))

    def check(self, table: Table) -> None:
        """Refuses with the first thing that is still to be said."""
        question, picks = self.question, self._picks
        if question is None:
            raise InputError("Choose what you want to know.")
        if question.is_about_decisions and not (self.decisions or self.counted):
            raise InputError("Choose the column of decisions, or of the scores behind them.")
        if not question.is_about_decisions and self.outcomes is None:
            raise InputError("Choose the column of outcomes, which our model learns from.")
        columns = [*(pick.column for pick in picks), *self.compared, *(self.counted or ())]
        columns += self.within if question is Question.FAIR else []
        columns += [self.period] if question is Question.CHANGED and self.period else []
        if twice := [column for column in columns if columns.count(column) > 1]:
            raise InputError(f"{quoted(twice[0])} is chosen twice. Give it one part.")
        for pick in picks:
            pick.check(table)
        if question in (Question.FAIR, Question.BETTER) and not self.compared:
            raise InputError("Choose whom to compare, such as by sex or by age.")
        if question is Question.CHANGED:
            _check_period(table, self.period)

    def as_far_as_given(self, table: Table) -> "Answers":
        """Without any column about which something is still to be said, or that has two parts."""

        def whole(pick: ColumnAnswer | None) -> ColumnAnswer | None:
            with suppress(InputError):
                if pick and pick.column not in self.compared:
                    pick.check(table)
                    return pick
            return None

        return replace(self, decisions=whole(self.decisions), outcomes=whole(self.outcomes))

    def possible_references(self, table: Table) -> list[Reference]:
        """The groups of each compared column that is not cut into bands."""
        plain = (
            c for c in self.compared if c in table.kinds and not default_edges(table, Roles(), c)
        )
        groups = ((c, commonest_values(table, c, MOST_VALUES)) for c in plain)
        offered = (Reference(column, each) for column, values in groups for each in values)
        return list(dict.fromkeys([*offered, *self.references]))

    def applied(self, table: Table, roles: Roles, view: ViewState) -> tuple[Roles, ViewState]:
        """What was not asked about, such as a filter, stays as it is in `roles`."""
        roles = replace(roles, references=self.references).protecting(self.compared)
        roles = replace(roles, one_hot=self._one_hot, today=None, audited=None, selected=None)
        if self.counted:
            count, selected = self.counted
            roles = selecting(replace(with_label(table, roles, None), count=count), selected)
            view = view.auditing(within=self.within, amount=None)
            return roles.spelt_for(table), replace(view, point=None, audits_column=True)
        roles = with_outcomes(table, roles, self.outcomes)
        roles = replace(roles, ignore=tuple(dict.fromkeys(self.ignored)), use=self.use)
        if self.coded is not None:
            roles = replace(roles, categorical=self.coded)
        if self.may_count:
            roles = replace(roles, count=self.may_count if self.is_counted else None)
        if (pick := self.decisions) is not None:
            roles = with_decisions(table, roles, pick)
            view = view.with_column_point(pick.column, pick.cut)
        for pick in self._picks:
            if pick.wanted:
                roles = roles.calling(pick.column, pick.wanted, pick.words)
        if self.question is Question.CHANGED:
            view = replace(view, monitoring=replace(view.monitoring, period=self.period))
        if self.question is Question.FAIR:
            is_amount = pick is not None and pick.is_amount
            view = view.auditing(
                within=self.within, amount=pick.column if pick and is_amount else None
            )
        return roles.spelt_for(table), replace(view, point=None, audits_column=True)


def _check_period(table: Table, column: str | None) -> None:
    if column is None:
        raise InputError("Choose the column that says when each decision was made.")
    if not holds_dates(table, column) and table.frame[column].nunique() > len(table) / 5:
        raise InputError(
            f"{quoted(column)} has too many values for each to be a period. Choose a column of "
            "dates, months or years."
        )
