"""The guided start: the user's answers to a few questions about a table, turned into its `Roles`.

`Answers.suggested` guesses them from the table, `Answers.resumed` reads them back from roles that
are already set, and `Answers.applied` turns them into roles.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError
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
from fairshift.text import Column, Text

MOST_VALUES = 100  # that a control offers of one column
_MOST_DECISIONS = 4  # a numeric column with more values holds scores
_SAMPLE_ROWS = 50_000  # a longer table is thinned to look for codes, so that the page stays quick
_LEAST_ROWS_PER_PERIOD = 5  # on average; with fewer, a column's values are hardly periods


@dataclass(frozen=True)
class ColumnAnswer:
    """A column of decisions or outcomes, and which of its values are favourable.

    In a column of categories, those are the `wanted` values, and `words` is their display name. A
    numeric column `is_scale`, and `wants_high` says which side of the `cut` is favourable, or is
    None while that is unanswered. A scale that `is_amount`, such as pay, is not cut.
    """

    column: str
    is_scale: bool = False
    wanted: tuple[str, ...] = ()
    wants_high: bool | None = None
    cut: OperatingPoint = field(default_factory=OperatingPoint)
    words: str = ""
    is_amount: bool = False

    @classmethod
    def of(cls, table: Table, column: str | None, *, as_outcome: bool) -> "ColumnAnswer | None":
        """Return our guess at how to read a column, as outcomes or else as decisions."""
        if column is None:
            return None
        is_numeric = table.kinds[column] is Kind.NUMBER
        distinct_numbers = table.frame[column].nunique() if is_numeric else 0
        if distinct_numbers > 2 and not as_outcome and is_named_as_amount(column):
            is_pay = column == likely_amount(table) or "bonus" in name_words(column)
            wants_high = True if is_pay else None  # any other amount could be a price
            return cls(column, is_scale=True, wants_high=wants_high, is_amount=True)
        most_categories = FEW_NUMBERS if as_outcome else _MOST_DECISIONS
        if distinct_numbers > most_categories:
            return cls(column, is_scale=True)
        return cls(column, wanted=guess_favoured(table, column))

    def check(self, table: Table) -> None:
        """Raise `InputError` if the column is unsuitable, or something about it is unanswered."""
        if self.is_scale:
            self._check_scale()
        else:
            self._check_categories(table)

    def _check_scale(self) -> None:
        column = Column(self.column)
        if self.wants_high is None:
            template = "Say whether a person wants {column} to be high or low."
            raise InputError(Text(template, column=column))
        if not (self.cut.has_rule or self.is_amount):
            template = "Give the threshold in {column} that divides favourable from unfavourable."
            raise InputError(Text(template, column=column))

    def _check_categories(self, table: Table) -> None:
        column = Column(self.column)
        values = set(commonest_values(table, self.column))
        if len(values) < 2:
            template = "{column} has only one value. Choose a column such as yes and no."
            raise InputError(Text(template, column=column))
        if len(values) > MOST_VALUES:
            template = "{column} has over {most} values. Choose a column such as yes and no."
            raise InputError(Text(template, column=column, most=MOST_VALUES))
        if not self.wanted or values <= set(self.wanted):
            template = "Say which value of {column} a person wants: some, but not all."
            raise InputError(Text(template, column=column))


def with_outcomes(table: Table, roles: Roles, pick: ColumnAnswer | None) -> Roles:
    """Return the roles with the picked column as their label, or with no label."""
    if pick is None:
        return with_label(table, roles, None)
    stated = outcomes_answer(table, roles)
    if stated and pick == replace(stated, words=pick.words):
        return roles  # they say this already, perhaps with another side as the positive one
    roles = with_label(table, roles, pick.column)
    if pick.is_scale:
        cut = LabelCut(">=", pick.cut.threshold or 0)
        favourable = cut.names[bool(pick.wants_high)]
        return replace(roles, positive=(str(cut),), favourable=favourable)
    unwanted = set(label_values(table.frame[pick.column])) - set(pick.wanted)
    if set(roles.positive) == unwanted:  # the model detects a harm, such as a default
        return replace(roles, favourable=pick.wanted[0])
    return replace(roles, positive=pick.wanted, favourable=pick.wanted[0])


def with_decisions(table: Table, roles: Roles, pick: ColumnAnswer) -> Roles:
    """Return the roles with the picked column audited.

    If there are outcomes, and it is no amount, it is also the current process.
    """
    outcome = label_sides(table, roles)
    if pick.is_amount or (pick.is_scale and outcome is None):
        return replace(roles, audited=scores_wanted(pick.column, high=bool(pick.wants_high)))
    wants_positive = outcome is None or outcome.favourable_is_positive
    low_is_positive = pick.is_scale and pick.wants_high != wants_positive
    audited = AuditedColumn(pick.column, pick.is_scale, low_is_positive, pick.wanted)
    if outcome is None:
        return replace(roles, audited=audited, today=None)
    rate = pick.cut.rate if isinstance(pick.cut.rate, float) else None
    current_process = Today(**vars(audited), threshold=pick.cut.threshold, rate=rate)
    return replace(roles, audited=audited, today=current_process)


def outcomes_answer(table: Table, roles: Roles) -> ColumnAnswer | None:
    """Return the answer that the roles' label amounts to. A side that we assumed is left open."""
    outcome = label_sides(table, roles)
    if outcome is None:
        return None
    cut = LabelCut.stated(table.frame[outcome.column], roles.positive)
    if cut:
        high_is_positive = cut.sign in (">", ">=")
        wants_high = high_is_positive == outcome.favourable_is_positive
        return ColumnAnswer(
            outcome.column,
            is_scale=True,
            wants_high=None if outcome.is_assumed else wants_high,
            cut=OperatingPoint(cut.at),
        )
    wanted = () if outcome.is_assumed else outcome.favourable
    return ColumnAnswer(outcome.column, wanted=wanted, words=outcome.words_for(wanted))


def decisions_answer(table: Table, roles: Roles, view: ViewState) -> ColumnAnswer | None:
    """Return the answer that the roles' current process, or audited column, amounts to."""
    audited = roles.today or roles.audited
    outcome = label_sides(table, roles)
    if audited is None or audited.column in (roles.label, roles.selected):
        return None
    column = audited.column
    if column in view.audit.amount[:1]:
        return ColumnAnswer(column, is_scale=True, wants_high=audited.sign > 0, is_amount=True)
    if not audited.is_score:
        wanted = favoured_values(table, audited, roles)
        calls = (call for call in roles.calls if call.column == column and call.value in wanted)
        display_name = next((call.words for call in calls), "")
        return ColumnAnswer(column, wanted=wanted, words=display_name)
    wants_positive = outcome.favourable_is_positive if outcome else roles.favourable != LOW
    wants_high = audited.low_is_positive != wants_positive
    if isinstance(audited, Today):
        cut = OperatingPoint.of_today(audited)
    else:
        cut = view.column_point(column)
    return ColumnAnswer(column, is_scale=True, wants_high=wants_high, cut=cut)


class Question(StrEnum):
    """What the user wants to know. Each leads to one page."""

    FAIR = "Are these decisions fair?"
    BETTER = "Can we do better?"
    HOLDS = "Will it hold on new people?"
    CHANGED = "Has it changed?"

    @property
    def is_about_decisions(self) -> bool:
        """Whether it examines existing decisions. The others fit a model, and so need outcomes."""
        return self in (Question.FAIR, Question.CHANGED)


@dataclass(frozen=True)
class Answers:
    """All that the user has answered so far.

    Attributes
    ----------
    compared
        The protected attributes. Each is a column, or a key of `spread`.
    spread
        The attributes that the table holds as several one-hot columns, by name.
    within
        The columns that a like-for-like comparison allows for.
    may_count
        A column that may say how many people a row stands for. It is used if `is_counted`.
    excluded, use
        The columns that no model may read, and those that models read without screening.
    is_borrowed
        Whether the `outcomes` are really the table's past decisions.
    coded
        The numeric columns that are categories. None leaves that as the roles have it.
    selection
        Two columns that may count everyone and the selected. If `is_selection`, they take the
        place of the `decisions`.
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
    excluded: tuple[str, ...] = ()
    is_borrowed: bool = False
    coded: tuple[str, ...] | None = None
    references: tuple[Reference, ...] = ()
    use: tuple[str, ...] = ()
    selection: tuple[str, str] | None = None
    is_selection: bool = False

    @classmethod
    def resumed(cls, table: Table, roles: Roles, view: ViewState) -> "Answers":
        """Return the answers that the roles amount to, with suggestions where nothing is set."""
        suggested = replace(cls.suggested(table), use=roles.use, excluded=roles.ignore)
        audited = roles.today or roles.audited
        if roles.label is None and audited is None:
            return replace(suggested, compared=roles.protected or suggested.compared)
        selection = (roles.count, roles.selected) if roles.count and roles.selected else None
        audited_column = audited.column if audited else None
        # A column that held decisions or outcomes must not become a feature if another is picked.
        picked = filter(None, [audited_column, roles.label])
        return replace(
            suggested,
            selection=selection or suggested.selection,
            is_selection=selection is not None and audited_column == roles.selected,
            decisions=decisions_answer(table, roles, view),
            outcomes=outcomes_answer(table, roles),
            compared=roles.protected,
            spread={**suggested.spread, **{each.name: each for each in roles.one_hot}},
            within=view.audit.within,
            references=roles.references,
            period=view.monitoring.period or suggested.period,
            may_count=roles.count or suggested.may_count,
            is_counted=roles.count is not None,
            excluded=(*roles.ignore, *picked),
        )

    @classmethod
    def suggested(cls, table: Table) -> "Answers":
        """Return the answers that the table's names and values give evidence for."""
        decisions = likely_decisions(table)
        outcomes = likely_outcome(table)
        if outcomes == decisions:
            outcomes = None
        if not decisions and not outcomes:
            decisions = likely_amount(table)
        spread = spread_attributes(table)
        selection = likely_selected(table)
        return cls(
            decisions=ColumnAnswer.of(table, decisions, as_outcome=False),
            outcomes=ColumnAnswer.of(table, outcomes, as_outcome=True),
            compared=likely_protected(table, spread),
            spread=spread,
            period=likely_period(table),
            may_count=likely_count(table, table.columns),
            excluded=tuple(left_out(table)),
            selection=selection,
            is_selection=bool(selection and is_named_as_decision(selection[1])),
        )

    def asking(self, question: Question | None) -> "Answers":
        """Return the answers, adapted to another question.

        A model with no outcomes to be trained on borrows the past decisions, and gives them back
        for a question about decisions. True outcomes are never taken for decisions.
        """
        asked = replace(self, question=question)
        if question is None:
            return asked
        if question.is_about_decisions and self.is_borrowed and not self.decisions:
            return replace(asked, decisions=self.outcomes, outcomes=None, is_borrowed=False)
        if question is not Question.FAIR and self.is_about_amount:
            return replace(asked, decisions=None)  # only an audit compares an amount
        can_borrow = self.decisions and not (self.decisions.is_scale or self.outcomes)
        if can_borrow and not question.is_about_decisions:
            return replace(asked, decisions=None, outcomes=self.decisions, is_borrowed=True)
        return asked

    def picking(self, table: Table, column: str | None, *, as_outcome: bool) -> "Answers":
        """Return the answers with this column as the outcomes or the decisions, but not both."""
        pick = ColumnAnswer.of(table, column, as_outcome=as_outcome)
        if pick and self.question is not Question.FAIR:
            pick = replace(pick, is_amount=False)
        other = self.decisions if as_outcome else self.outcomes
        if other and other.column == column:
            other = None
        if as_outcome:
            return replace(self, decisions=other, outcomes=pick, is_borrowed=False)
        return replace(self, decisions=pick, outcomes=other, is_borrowed=False)

    def leaving_out(self, before: Collection[str], now: Collection[str]) -> "Answers":
        """Return the answers after the user changed the list of columns that no model reads."""
        roles = Roles(ignore=self.excluded, use=self.use).leaving_out(before, now)
        return replace(self, excluded=roles.ignore, use=roles.use)

    @property
    def is_about_amount(self) -> bool:
        """Whether the column of decisions holds an amount, such as pay."""
        return self.decisions is not None and self.decisions.is_amount

    @property
    def counted(self) -> tuple[str, str] | None:
        """The columns that count everyone and the selected, if those are what is audited."""
        return self.selection if self.is_selection and self.question is Question.FAIR else None

    @property
    def ignored(self) -> tuple[str, ...]:
        """The columns that no model may read, and that have no other role."""
        with_role = {*self.compared, self.may_count, *self._picked_columns}
        for attribute in self._one_hot:
            with_role.update(attribute.columns)
        return tuple(column for column in self.excluded if column not in with_role)

    @property
    def _picks(self) -> list[ColumnAnswer]:
        """The decisions and the outcomes, as far as they are chosen and in use."""
        if self.counted:
            return []
        return [pick for pick in (self.decisions, self.outcomes) if pick]

    @property
    def _picked_columns(self) -> list[str]:
        return [pick.column for pick in self._picks]

    @property
    def _one_hot(self) -> tuple[OneHot, ...]:
        return tuple(self.spread[name] for name in self.compared if name in self.spread)

    def likely_codes(self, table: Table) -> tuple[str, ...]:
        """Return the columns of whole numbers that may be categories, to ask the user about."""
        step = 1 + len(table) // _SAMPLE_ROWS
        sample = table.frame.iloc[::step]
        target = self.outcomes or self.decisions
        is_favourable = None
        if target and target.wanted:
            sample = sample[sample[target.column].notna()]
            is_favourable = as_categories(sample[target.column]).isin(target.wanted)
        with_role = {*self.ignored, self.may_count, self.period, *self._picked_columns}
        candidates = (column for column in table.columns if column not in with_role)
        return tuple(column for column in candidates if code_notice(sample[column], is_favourable))

    def check(self, table: Table) -> None:
        """Raise `InputError` for the first answer that is missing or cannot be used."""
        question = self.question
        if question is None:
            raise InputError("Choose what you want to know.")
        if question.is_about_decisions and not (self.decisions or self.counted):
            raise InputError("Choose the column of decisions, or of the scores behind them.")
        if not question.is_about_decisions and self.outcomes is None:
            raise InputError("Choose the column of outcomes, which our model is trained on.")
        self._check_one_role_each()
        for pick in self._picks:
            pick.check(table)
        if question in (Question.FAIR, Question.BETTER) and not self.compared:
            raise InputError("Choose whom to compare, such as by sex or by age.")
        if question is Question.CHANGED:
            _check_period(table, self.period)

    def _check_one_role_each(self) -> None:
        columns = [*self._picked_columns, *self.compared, *(self.counted or ())]
        if self.question is Question.FAIR:
            columns += self.within
        if self.question is Question.CHANGED and self.period:
            columns.append(self.period)
        for column in columns:
            if columns.count(column) > 1:
                template = "{column} is chosen twice. Give it one role."
                raise InputError(Text(template, column=Column(column)))

    def as_far_as_given(self, table: Table) -> "Answers":
        """Return the answers without decisions or outcomes that are incomplete, or protected."""

        def if_usable(pick: ColumnAnswer | None) -> ColumnAnswer | None:
            if pick is None or pick.column in self.compared:
                return None
            try:
                pick.check(table)
            except InputError:
                return None
            return pick

        return replace(self, decisions=if_usable(self.decisions), outcomes=if_usable(self.outcomes))

    def possible_references(self, table: Table) -> list[Reference]:
        """Return the groups of each compared column that is not cut into bands."""
        offered = []
        for column in self.compared:
            if column not in table.kinds or default_edges(table, Roles(), column):
                continue
            groups = commonest_values(table, column, MOST_VALUES)
            offered += [Reference(column, group) for group in groups]
        return list(dict.fromkeys([*offered, *self.references]))

    def applied(self, table: Table, roles: Roles, view: ViewState) -> tuple[Roles, ViewState]:
        """Return the roles and the view, changed as the answers say.

        What was not asked about, such as a filter, stays as it is.
        """
        roles = replace(roles, references=self.references).protecting(self.compared)
        roles = replace(roles, one_hot=self._one_hot, today=None, audited=None, selected=None)
        if self.counted:
            count, selected = self.counted
            roles = replace(with_label(table, roles, None), count=count)
            roles = selecting(roles, selected)
            view = view.auditing(within=self.within, amount=None)
        else:
            roles = self._roles_with_picks(table, roles)
            view = self._view_with_picks(view)
        return roles.spelt_for(table), replace(view, point=None, audits_column=True)

    def _roles_with_picks(self, table: Table, roles: Roles) -> Roles:
        roles = with_outcomes(table, roles, self.outcomes)
        roles = replace(roles, ignore=tuple(dict.fromkeys(self.ignored)), use=self.use)
        if self.coded is not None:
            roles = replace(roles, categorical=self.coded)
        if self.may_count:
            roles = replace(roles, count=self.may_count if self.is_counted else None)
        if self.decisions is not None:
            roles = with_decisions(table, roles, self.decisions)
        for pick in self._picks:
            if pick.wanted:
                roles = roles.calling(pick.column, pick.wanted, pick.words)
        return roles

    def _view_with_picks(self, view: ViewState) -> ViewState:
        decisions = self.decisions
        if decisions is not None:
            view = view.with_column_point(decisions.column, decisions.cut)
        if self.question is Question.CHANGED:
            view = replace(view, monitoring=replace(view.monitoring, period=self.period))
        if self.question is Question.FAIR:
            amount = decisions.column if decisions and decisions.is_amount else None
            view = view.comparing_amount(amount).auditing(within=self.within)
        return view


def _check_period(table: Table, column: str | None) -> None:
    if column is None:
        raise InputError("Choose the column that says when each decision was made.")
    if holds_dates(table, column):
        return
    if table.frame[column].nunique() > len(table) / _LEAST_ROWS_PER_PERIOD:
        message = Text(
            "{column} has too many values for each to be a period. Choose a column of dates, "
            "months or years.",
            column=Column(column),
        )
        raise InputError(message)
