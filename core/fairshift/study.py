"""`Study`, the way in from Python and the command line.

Each method checks its options against each other and against the table, turns them into settings,
and hands those to the question's result class, which does the analysis.
"""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import wraps
from itertools import cycle, starmap
from os import PathLike
from pathlib import Path
from typing import Self, TypeVar, cast

import pandas as pd

from fairshift.cohort.analysis_settings import AdaptationSettings, AnalysisSettings, Sources
from fairshift.enums import ModelKind
from fairshift.lazy import LazySource
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.models.estimators import checked_estimator
from fairshift.models.learners import learner_for
from fairshift.models.own_columns import columns_picked
from fairshift.notices import InputError, Notice, Progress, counted, naming
from fairshift.options import Options, ReadOptions, TableLike
from fairshift.people.counted import NOT_SELECTED, SELECTED, likely_selected, selecting
from fairshift.people.decisions import favoured_by_column
from fairshift.people.groups import NeedsRecordedGroups
from fairshift.people.labels import Call, find_value, matching_value
from fairshift.people.left_out import left_out
from fairshift.people.roles import (
    ANY_COLUMN,
    AuditedColumn,
    Bands,
    Merge,
    OneHot,
    Reference,
    Roles,
    Today,
    Where,
)
from fairshift.questions.analysis.audited import ColumnCut
from fairshift.questions.analysis.workspace import FileMark, Files, RecentResults, Workspace
from fairshift.questions.audit.amounts.result import AmountResult
from fairshift.questions.audit.result import AuditResult
from fairshift.questions.audit.several import SeveralAudits, audit_columns, audit_result
from fairshift.questions.monitor.log import LogSources, Monitoring
from fairshift.questions.monitor.result import MonitorResult
from fairshift.questions.options.audit import AuditDetails, AuditOptions
from fairshift.questions.options.common import (
    ROLES_AS_GIVEN,
    ColumnOptions,
    ModelOptions,
    RateAndCosts,
    RoleOptions,
    StudyOptions,
)
from fairshift.questions.options.monitor import MonitorOptions
from fairshift.questions.options.shift import ShiftOptions
from fairshift.questions.options.signatures import documented, takes
from fairshift.questions.options.tradeoff import FindOptions, TradeoffOptions
from fairshift.questions.options.unused import (
    unused_in_audit,
    unused_in_monitor,
    unused_in_shift,
    unused_in_tradeoff,
    unused_roles,
)
from fairshift.questions.shared.result import Result
from fairshift.questions.shift.result import ShiftResult
from fairshift.questions.tradeoff.alternatives import SearchTerms
from fairshift.questions.tradeoff.directions import checked_directions
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.reading.columns import Kind
from fairshift.reading.combining import might_join
from fairshift.reading.frames import as_lazy, as_pandas, empty_error
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import Table, read_bytes, read_table, table_from_frame, values_in
from fairshift.render.standards import NOTION_NAMES
from fairshift.storage.model_file import read_model
from fairshift.text import Column, Text

_Asked = TypeVar("_Asked", bound=Options)
_Answer = TypeVar("_Answer", bound=Result)

_TYPO_SIMILARITY = 0.8  # difflib's ratio, from which a name is taken for a slip of another

_NEED_RECORDED_GROUPS = ("within", "local_law_144", "amount", "alternatives", "inferred_groups")


def _naming_conflicts(
    question: Callable[["Study", _Asked], _Answer],
) -> Callable[["Study", _Asked], _Answer]:
    """Return the method, whose refusal of group probabilities names the options to leave off.

    That refusal is raised deep in the analysis, where no option is known.
    """

    @wraps(question)
    def named(study: "Study", asked: _Asked) -> _Answer:
        try:
            return question(study, asked)
        except NeedsRecordedGroups as error:
            names = [name for name in _NEED_RECORDED_GROUPS if getattr(asked, name, None)]
            if isinstance(asked, ModelOptions) and not learner_for(asked.model).has_c:
                names.append("model")
            if study._as_asked.roles.intersect:
                names.append("intersect")
            raise InputError(error.message, *error.settings, *names) from None

    return named


class Study:
    """A table of people, and what its columns are for. Its methods answer questions about it.

    Every column with no other role is a feature, but no model reads an identifier, a name, a
    protected trait or a strong proxy for a protected group. Values are given as they stand in the
    table. A flag such as COL=VALUE is a dictionary, such as ``{"race": ["Black", "White"]}``. Bad
    input raises `ValueError`, whose message names the column and the remedy.

    The table is a path, or a data frame of any library. Of a lazy one, such as a DuckDB relation,
    an audit or a log fetches only sums, where those can answer it.

    {parameters}

    Examples
    --------
    >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
    >>> chosen = study.tradeoff(rate=0.5).find(min_impact_ratio=0.8)
    >>> chosen.meets_target
    True
    >>> chosen.predict(people.head(3)).index.tolist()
    [0, 1, 2]
    """

    __doc__ = documented(__doc__, StudyOptions)

    _lazy: LazySource | None = None  # from which each question fetches its own table

    @takes(StudyOptions)
    def __init__(self, asked: StudyOptions) -> None:
        base = AnalysisSettings(_roles(asked), asked.seed)
        self._reading = ReadOptions(**asked.part(ReadOptions))
        self._as_asked = base
        self._memory = RecentResults()
        self._test = None if asked.test is None else self._opened(asked.test, "test")
        lazy = as_lazy(asked.table)
        if lazy is None:
            table, _ = self._opened(asked.table, "table")
            self._use(table)
        else:
            self._lazy = LazySource(lazy, base.roles, self._reading)

    def _use(self, table: Table) -> None:
        """Make this the study's table, and check the roles against it."""
        base = self._as_asked
        mark = FileMark(table.name, table.digest, self._reading)
        test, test_mark = self._test or (None, None)
        self._work = Workspace(Sources(table, test), Files(mark, test=test_mark), self._memory)

        roles = _with_table_spellings(_with_column_calls(base.roles, table), table)
        features = roles.features(table)
        for column in roles.use:
            if column not in features:
                message = Text(
                    "Column {column} cannot be a feature, because its role is already: {role}. "
                    "Give it one role.",
                    column=Column(column),
                    role=roles.by_column[column],
                )
                raise InputError(message, "use")
        default_features = (column for column in features if column not in roles.use)
        self._left_out = () if table.summed else tuple(left_out(table, default_features))
        self._base = replace(base, roles=replace(roles, ignore=(*roles.ignore, *self._left_out)))

    @takes(TradeoffOptions)
    @_naming_conflicts
    def tradeoff(self, asked: TradeoffOptions) -> TradeoffResult:
        """Show what fairness costs, from the most constrained model to the unconstrained one.

        {parameters}

        Examples
        --------
        >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
        >>> gaps = study.tradeoff(rate="labels").points["parity_gap"]
        >>> bool(gaps.iloc[0] < gaps.iloc[-1])
        True
        """
        work, settings = self._workspace_and_settings(asked)
        settings = replace(
            settings.with_method(asked.method),
            roles=replace(settings.roles, beyond_chance=asked.beyond_chance),
            notion=asked.notion,
            close_gap=asked.close_gap,
            per_group=asked.per_group,
            exact_c=asked.c,
            directions=checked_directions(asked.direction, work.sources.table, settings),
        )
        wanted = FindOptions(**asked.part(FindOptions))
        _check_choice(asked, wanted)
        goal = Goal.asked(wanted, asked.notion) if wanted.stated() else None
        standard = goal.standard if goal else Standard(asked.notion)
        unused = unused_in_tradeoff(asked, settings, work.sources)
        if asked.alternatives:
            is_gate = goal is not None
            search_goal = goal or Goal(standard)
            terms = SearchTerms(search_goal, is_gate, asked.tolerance, asked.inferred_groups)
            result = TradeoffResult(work, settings, standard, terms=terms)
        else:
            if asked.c is not None or asked.point is not None:
                goal = None  # the setting is named, so the target is checked and not searched for
            result = TradeoffResult(work, settings, standard, point=asked.point, goal=goal)
        _ = result.analysis  # so that any refusal comes from this call, and not from a later use
        return self._noting(result, unused)

    @takes(AuditOptions)
    @_naming_conflicts
    def audit(self, asked: AuditOptions) -> AuditResult | SeveralAudits | AmountResult:
        """Audit decisions, scores or an amount that are already in the table. Nothing is trained.

        Several columns are compared with the first, on the same people, or are `stages`.

        {parameters}

        Examples
        --------
        >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
        >>> study.audit(score="test score", rate=0.25).scorecard.favourable_rate
        0.25
        >>> [each.name for each in study.audit(score=["years", "age"], rate=0.25).processes]
        ['years', 'age']
        """
        if self._lazy:
            self._use(self._lazy.for_audit(asked))
        details = AuditDetails(**asked.part(AuditDetails))
        roles = replace(self._base.roles, beyond_chance=asked.beyond_chance)
        table = self._work.sources.table
        _check_amount(asked)
        unused = unused_in_audit(asked, roles)
        if asked.amount:
            amounts = AuditedColumn(table.find(asked.amount[0]), True, asked.low_is_positive)
            roles = replace(roles, audited=amounts)
            if roles.label:  # the display names of its values are not the amount's
                calls = tuple(call for call in roles.calls if call.column == ANY_COLUMN)
                roles = replace(roles, calls=calls)
            return self._noting(AmountResult(self._work, roles, details), unused)
        standard = Standard.asked(asked.notion, asked.min_impact_ratio, asked.max_gap)
        if asked.selected is None:
            columns = _audited_columns(table, asked)
        else:
            roles = _with_selected_counts(table, roles, asked)
            columns = [ColumnCut(cast(AuditedColumn, roles.audited), _operating_point(None, asked))]
        details = replace(details, max_gap=None)  # here that is the standard's, and no amount's
        audits = audit_columns(self._work, roles, columns, details)
        _check_outcomes(standard, audits[0].subject.has_labels)
        result = audit_result(self._work, AnalysisSettings(roles), audits, details, standard)
        return self._noting(result, unused)

    @takes(ShiftOptions)
    @_naming_conflicts
    def shift(self, asked: ShiftOptions) -> ShiftResult:
        """Show how a new population differs, and which adaptation method helps.

        {parameters}

        Examples
        --------
        >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
        >>> study.shift(new_where={"team": "sales"}).methods["method"].tolist()[:2]
        ['old_only', 'reweighted']
        """
        work, settings = self._workspace_and_settings(asked)
        result = ShiftResult(work, settings, Standard())
        return self._noting(result, unused_in_shift(asked, settings, work.sources))

    @takes(MonitorOptions)
    @_naming_conflicts
    def monitor(self, asked: MonitorOptions) -> MonitorResult:
        """Monitor a log of decisions over time, against its first periods.

        {parameters}

        Examples
        --------
        >>> log = people.assign(year=[2023, 2024] * (len(people) // 2))
        >>> study = Study(log, label="hired", positive="yes", protected=["sex"])
        >>> study.monitor(period="year", score="years", threshold=10).needs_attention
        False
        """
        _check_log(asked)
        if self._lazy:
            self._use(self._lazy.for_monitor(asked))
        standard = Standard.asked(asked.notion, asked.min_impact_ratio, asked.max_gap)
        periods = Monitoring(asked.period, asked.every, asked.baseline, asked.min_change, asked.key)
        scores = asked.score and AuditedColumn(asked.score, True, asked.low_is_positive)
        decisions = asked.prediction and AuditedColumn(
            asked.prediction, is_score=False, favoured=asked.favoured
        )
        result = MonitorResult(
            self._work,
            self._log_sources(asked),
            replace(self._base.roles, audited=decisions or scores),
            periods,
            OperatingPoint(asked.threshold),
            standard,
            score=decisions and scores,  # beside decisions, scores only help the estimates
        )
        _check_outcomes(standard, result.analysis.log.subject.has_labels)
        return self._noting(result, unused_in_monitor(asked))

    def watched(self, progress: Progress) -> Self:
        """Return the study, whose slow steps now report to `progress`."""
        self._memory = RecentResults(progress)
        if not self._lazy:
            self._work = replace(self._work, memory=self._memory)
        return self

    def __repr__(self) -> str:
        roles = self._as_asked.roles if self._lazy else self._base.roles
        size = "a lazy frame" if self._lazy else f"{len(self._work.sources.table):,} rows"
        return f"<Study of {size}: label {roles.label!r}, by {list(roles.protected)}>"

    def _noting(self, result: _Answer, unused: Iterable[Notice]) -> _Answer:
        """Return the result, with notices of the options that had no effect on it."""
        result.unused_options = (*unused_roles(self._base.roles, self._work.sources.table), *unused)
        return result

    def _workspace_and_settings(self, asked: ModelOptions) -> tuple[Workspace, AnalysisSettings]:
        """Return the tables, with any new population, and the settings for fitting a model."""
        if self._lazy:
            self._use(self._lazy.rows("Training a model"))
        work = self._work
        roles = self._base.roles
        new_rows = _conditions(asked.new_where)
        if len(new_rows) > 1:
            raise InputError("The new rows must be marked by a single column.", "new_where")
        is_built_in = isinstance(asked.model, ModelKind)
        model = asked.model if is_built_in else checked_estimator(asked.model)
        point = _operating_point(asked.threshold, asked)
        today = _current_process(work.sources.table, asked)
        if today and today.is_score and today.threshold is None and today.rate == point.rate:
            # Tied scores can miss the rate that was asked for. With no rate of its own, the model
            # matches the rate that they do reach.
            point = replace(point, rate=None)
        picked = columns_picked(model, self._left_out)  # a pipeline keeps the columns it names
        ignore = tuple(column for column in roles.ignore if column not in picked)
        new_where = new_rows[0] if new_rows else None
        settings = replace(
            self._base,
            roles=replace(roles, ignore=ignore, today=today, new_where=new_where),
            model=model,
            adaptation=AdaptationSettings(None, asked.discriminator, asked.new_weight),
            operating_point=point,
        )
        if asked.new is not None:
            work = work.with_new(*self._opened(asked.new, "new"))
        return work, settings

    def _log_sources(self, asked: MonitorOptions) -> LogSources:
        """Return a log's other inputs: its further files, its late labels and its model."""
        further = [self._opened(file, "more") for file in asked.more]
        late = [] if asked.labels is None else [self._opened(asked.labels, "labels")]
        marks = [mark for _, mark in (*further, *late)]
        model = None
        if asked.model_file is not None:
            path = Path(asked.model_file)
            with naming(path.name):
                data = read_bytes(path)
                model = read_model(data)
            marks.append(FileMark(path.name, hashlib.sha256(data).hexdigest(), ReadOptions()))
        further_tables = tuple(table for table, _ in further)
        label_tables = tuple(table for table, _ in late)
        return LogSources(further_tables, label_tables, model, tuple(marks))

    def _opened(self, given: TableLike, keyword: str) -> tuple[Table, FileMark]:
        """Return a data frame or a path as a table, with its name, digest and reading options.

        `keyword` is the argument that it was given for, which names a data frame and any error.
        """
        given = as_pandas(given)
        if isinstance(given, pd.DataFrame):
            if given.empty:
                raise empty_error(keyword)
            table = table_from_frame(given, keyword, self._reading)
        elif isinstance(given, str | PathLike):
            path = Path(given)
            with naming(path.name):
                table = read_table(read_bytes(path), path.name, self._reading)
        else:
            template = "Pass a data frame or a file's path, not a {type}."
            raise InputError(Text(template, type=type(given).__name__), keyword)
        return table, FileMark(table.name, table.digest, self._reading)


def _roles(asked: RoleOptions) -> Roles:
    """Return the roles that the options give to columns, not yet checked against the table."""
    positive = asked.positive
    if asked.label and not positive and asked.favourable is not None:
        positive = (asked.favourable,)

    merges = []
    for column, group_by_value in asked.merge.items():
        merges += [Merge(column, (value,), group) for value, group in group_by_value.items()]
    references = []
    for column, group in asked.reference.items():
        references.append(Reference(None if column == ANY_COLUMN else column, group))
    not_stated = []
    for column, values in asked.not_stated.items():
        not_stated.append(Where(column, tuple(value for value in values if value)))

    return Roles(
        **{name: getattr(asked, name) for name in ROLES_AS_GIVEN},
        positive=positive,
        bands=tuple(Bands.parse(column, " ".join(edges)) for column, edges in asked.bands.items()),
        keep=_conditions(asked.where),
        merges=tuple(merges),
        references=tuple(references),
        not_stated=tuple(not_stated),
        one_hot=tuple(starmap(OneHot, asked.group.items())),
        calls=tuple(starmap(Call, asked.call.items())),
    )


def _conditions(values: Mapping[str, tuple[str, ...]]) -> tuple[Where, ...]:
    return tuple(starmap(Where, values.items()))


def _with_table_spellings(roles: Roles, table: Table) -> Roles:
    """Return the roles with the table's own spelling of each column, or raise `InputError`.

    Only the label may be absent, since a log's labels can come later in a file of their own. That
    needs a column to join on, and a name that is not a likely typo for one of the table's.
    """
    label = roles.label
    if not label or matching_name(label, table.columns):
        return roles.spelt_for(table)
    is_likely_typo = get_close_matches(label, table.columns, n=1, cutoff=_TYPO_SIMILARITY)
    if is_likely_typo or not might_join(table):
        return roles.spelt_for(table)  # which raises
    others = replace(roles, label=None).spelt_for(table)
    return replace(others, label=label)


def _operating_point(threshold: float | None, asked: RateAndCosts) -> OperatingPoint:
    """Return how scores become decisions. If only one of the two costs is given, the other is 1."""
    if asked.cost_fp is None and asked.cost_fn is None:
        return OperatingPoint(threshold, asked.rate, asked.places, None)
    fp_cost, fp_column = _number_and_column(asked.cost_fp)
    fn_cost, fn_column = _number_and_column(asked.cost_fn)
    costs = Costs(fp_cost, fn_cost, fp_column, fn_column).checked()
    return OperatingPoint(threshold, asked.rate, asked.places, costs)


def _number_and_column(cost: float | str | None) -> tuple[float, str | None]:
    """Return a cost as `Costs` holds it: a number, which is 1 by default, and any column."""
    if isinstance(cost, str):
        return 1.0, cost
    if cost is None:
        return 1.0, None
    return cost, None


def _check_choice(asked: TradeoffOptions, wanted: FindOptions) -> None:
    """Raise `InputError` if the options choose the trade-off's setting in more than one way."""
    is_named = asked.c is not None or asked.point is not None
    is_named_twice = asked.c is not None and asked.point is not None
    search_only = wanted.stated().keys() - {"min_impact_ratio", "max_gap"}
    if is_named_twice or (is_named and search_only):
        raise InputError("Choose one setting, in one way.", "c", "point", *sorted(search_only))
    if asked.alternatives and is_named:
        raise InputError("The search for alternatives chooses the setting.", "c", "point")
    if not asked.alternatives and (asked.inferred_groups or asked.tolerance is not None):
        raise InputError("That setting belongs to the search for alternatives.", "alternatives")


def _check_column_options(asked: ColumnOptions, has_scores: bool, has_decisions: bool) -> None:
    """Raise `InputError` if an option is for scores, or for decisions, and there are none."""
    if asked.low_is_positive and not has_scores:
        raise InputError("Only scores can be low or high. Are these scores?", "low_is_positive")
    if asked.favoured and not has_decisions:
        raise InputError("Only decisions have favourable values, and these are scores.", "favoured")


def _current_process(table: Table, asked: ModelOptions) -> Today | None:
    """Return the user's own decisions or scores, which are the baseline, if a column is named.

    The column holds scores if it is given a threshold or a rate, or if it has over two numbers and
    none is named as favourable. Scores with no such rule take the model's selection rate.
    """
    threshold = asked.today_threshold
    rate = asked.today_rate
    if asked.today is None:
        if threshold is not None or rate is not None or asked.favoured or asked.low_is_positive:
            raise InputError(
                "Name the column of your current process's decisions or scores too.", "today"
            )
        return None
    column = table.find(asked.today)
    if threshold is not None and rate is not None:
        raise InputError(
            "Give the current process's threshold or its selection rate, and not both.",
            "today_threshold",
            "today_rate",
        )
    has_rule = OperatingPoint(threshold, rate).has_rule
    has_many_numbers = table.kinds[column] is Kind.NUMBER and table.frame[column].nunique() > 2
    is_score = has_rule or (has_many_numbers and not asked.favoured)
    _check_column_options(asked, has_scores=is_score, has_decisions=not is_score)
    if not has_rule:
        rate = asked.rate if is_score else None
    if rate == "today":  # it cannot take its rate from itself
        rate = None
    return Today(column, is_score, asked.low_is_positive, asked.favoured, threshold, rate)


def _check_outcomes(standard: Standard, has_outcomes: bool) -> None:
    if standard.needs_outcomes and not has_outcomes:
        message = Text(
            "{notion} compares decisions with true outcomes, and there are none. Name their "
            "column, or compare selection rates.",
            notion=NOTION_NAMES[standard.notion],
        )
        raise InputError(message, "label", "notion=parity")


def _check_amount(asked: AuditOptions) -> None:
    """Raise `InputError` if options for auditing an amount are mixed with those for decisions."""
    stated = asked.stated().keys()
    if not asked.amount and stated & {"by", "per"}:
        raise InputError("That setting belongs to an amount. Name its column.", "amount")
    for_amounts = {"amount", "per", "by", "max_gap", "within", "beyond_chance", "low_is_positive"}
    for_decisions = stated - for_amounts
    if asked.amount and for_decisions:
        raise InputError(
            "An amount is compared as it stands, and its target is a gap. Leave off what belongs "
            "to decisions.",
            *sorted(for_decisions - {"order"}),
        )


def _with_selected_counts(table: Table, roles: Roles, asked: AuditOptions) -> Roles:
    """Return the roles for a table that says how many of each row's people were selected.

    To be selected is favourable, unless there is no label and `favourable` says the opposite.
    """
    for_decisions = {"prediction", "score", "threshold", "rate", "places", "stages", "favoured"}
    conflicting = asked.stated().keys() & for_decisions
    if conflicting:
        raise InputError(
            "A count of the selected is the decision itself. Leave off what belongs to a column of "
            "decisions or scores.",
            *sorted(conflicting),
        )
    column = table.find(asked.selected)
    roles = selecting(roles, column)
    if roles.label or roles.favourable is None:
        return roles
    favourable = find_value(
        roles.favourable, [SELECTED, NOT_SELECTED], asked.selected, "favourable"
    )
    audited = AuditedColumn(column, is_score=False, favoured=(favourable,))
    return replace(roles, audited=audited, favourable=None)


def _audited_columns(table: Table, asked: AuditOptions) -> list[ColumnCut]:
    """Return each column of decisions or scores to audit, in order, with its operating point."""
    decisions = [table.find(column) for column in asked.prediction]
    scores = [table.find(column) for column in asked.score]
    order = [table.find(column) for column in asked.order]
    reversed_scores = [table.find(column) for column in asked.low_is_positive_for]
    if not order:
        remedies = ["prediction", "score", "amount"]
        if likely_selected(table):
            remedies.append("selected")
        raise InputError(
            "Name one column of decisions or scores, or more, or an amount.", *remedies
        )
    if sorted(order) != sorted([*decisions, *scores]):
        raise InputError("The order must name each column of decisions or scores once.", "order")
    if set(reversed_scores) - set(scores):
        raise InputError("Only the scores that are audited can be low.", "low_is_positive_for")
    _check_column_options(asked, has_scores=bool(scores), has_decisions=bool(decisions))

    thresholds = asked.threshold
    if len(set(thresholds)) == 1:
        thresholds = thresholds[:1]
    point = _operating_point(thresholds[0] if thresholds else None, asked)
    if not scores and point.has_rule:
        raise InputError("Decisions take no threshold or rate. Are they scores?", "score")
    # A score that challenges a first column of decisions can take its selection rate from that.
    needs_rule = scores and (asked.stages or order[0] in scores)
    if needs_rule and not (point.is_stated or asked.local_law_144):
        raise InputError(
            "Say how the scores become decisions or, if this is an amount such as pay, name it "
            "as one.",
            "threshold",
            "rate",
            "places",
            "amount",
        )
    if len(thresholds) not in (0, 1, len(scores)):
        message = Text(
            "There are {thresholds} thresholds for {scores}. Give it once, or once for each score.",
            thresholds=len(thresholds),
            scores=counted(len(scores), "score"),
        )
        raise InputError(message, "threshold")

    favourable_values = favoured_by_column(table, decisions, asked.favoured)
    cuts = {}
    for column in decisions:
        audited = AuditedColumn(column, is_score=False, favoured=favourable_values[column])
        cuts[column] = ColumnCut(audited, point)
    for column, threshold in zip(scores, cycle(thresholds or [None])):
        is_reversed = asked.low_is_positive or column in reversed_scores
        audited = AuditedColumn(column, True, is_reversed)
        cuts[column] = ColumnCut(audited, replace(point, threshold=threshold))
    return [cuts[column] for column in order]


def _check_log(asked: MonitorOptions) -> None:
    """Raise `InputError` unless the options give the log exactly one source of decisions."""
    has_model = asked.model_file is not None
    has_column = asked.prediction is not None or asked.score is not None
    if has_model == has_column:
        raise InputError(
            "Name a column of decisions or scores, or else a model.",
            "prediction",
            "score",
            "model_file",
        )
    if asked.prediction is None and asked.score is not None and asked.threshold is None:
        raise InputError("Say how the scores become decisions.", "threshold")
    if asked.score is None and (asked.threshold is not None or asked.low_is_positive):
        raise InputError("Only scores take a threshold or a direction. Name them.", "score")
    if (asked.labels is None) != (asked.key is None):
        raise InputError("A file of labels goes with the key that joins it.", "labels", "key")


def _with_column_calls(roles: Roles, table: Table) -> Roles:
    """Return the roles with each display name marked as a column's, where it names a column.

    A `Call` starts as a name for a value. It stays one if the label or that column has the value,
    since `hired` may be both a column and its value.
    """
    label = roles.label and matching_name(roles.label, table.columns)

    def has_value(column: str | None, value: str) -> bool:
        if not column or table.kinds[column] is not Kind.CATEGORY:
            return False
        return bool(matching_value(value, values_in(table.frame[column])))

    calls = []
    for call in roles.calls:
        column = matching_name(call.value, table.columns)
        if column and not has_value(label, call.value) and not has_value(column, call.value):
            calls.append(Call(column, call.words, ANY_COLUMN))
        else:
            calls.append(call)
    return replace(roles, calls=tuple(calls))
