"""The way in from Python and the command line: options become settings, and settings a result."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from itertools import cycle, starmap
from os import PathLike
from pathlib import Path
from typing import Self, cast

import pandas as pd

from fairshift.cohort.analysis_settings import AdaptationSettings, AnalysisSettings, Sources
from fairshift.enums import ModelKind
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.models.estimators import checked_estimator, columns_picked
from fairshift.notices import InputError, Progress, counted, naming, quoted
from fairshift.options import ReadOptions, TableLike
from fairshift.people.counted import NOT_SELECTED, SELECTED, likely_selected, selecting
from fairshift.people.decisions import favoured_by_column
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
from fairshift.questions.shift.result import ShiftResult
from fairshift.questions.tradeoff.alternatives import SearchTerms
from fairshift.questions.tradeoff.directions import checked_directions
from fairshift.questions.tradeoff.goal import Goal
from fairshift.questions.tradeoff.result import TradeoffResult
from fairshift.reading.columns import Kind
from fairshift.reading.combining import might_join
from fairshift.reading.spelling import matching_name
from fairshift.reading.table import Table, read_bytes, read_table, table_from_frame, values_in
from fairshift.render.standards import NOTION_NAMES
from fairshift.storage.model_file import read_model


class Study:
    """A table of people, and what its columns are for. Its methods answer questions about it.

    Every column with no other role is a feature, but no model reads an identifier, a name, a
    protected trait or a stand-in for a protected group. Values are given as they stand in the
    table. A flag such as COL=VALUE is a dictionary, such as ``{"race": ["Black", "White"]}``. Bad
    input raises `ValueError`, whose message names the column and the remedy.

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

    @takes(StudyOptions)
    def __init__(self, asked: StudyOptions) -> None:
        base = AnalysisSettings(_roles(asked), asked.seed)
        self._reading = ReadOptions(**asked.part(ReadOptions))
        table, mark = self._opened(asked.table, "table")
        test, test_mark = (None, None) if asked.test is None else self._opened(asked.test, "test")
        self._work = Workspace(Sources(table, test), Files(mark, test=test_mark), RecentResults())
        roles = _spelt(_with_column_calls(base.roles, table), table)
        features, used = roles.features(table), roles.use
        if taken := [column for column in used if column not in features]:
            raise InputError(
                f"No model can learn from {quoted(taken[0])}, whose role is already "
                f"“{roles.by_column[taken[0]]}”. Give it one role.",
                "use",
            )
        self._left_out = tuple(left_out(table, (c for c in features if c not in used)))
        self._base = replace(base, roles=replace(roles, ignore=(*roles.ignore, *self._left_out)))

    @takes(TradeoffOptions)
    def tradeoff(self, asked: TradeoffOptions) -> TradeoffResult:
        """Show what fairness costs, from the strictest model to the unconstrained one.

        {parameters}

        Examples
        --------
        >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
        >>> gaps = study.tradeoff(rate="labels").points["parity_gap"]
        >>> bool(gaps.iloc[0] < gaps.iloc[-1])
        True
        """
        work, settings = self._to_fit(asked)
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
        goal = Goal.asked(wanted, asked.notion) if wanted.stated() else None
        standard = goal.standard if goal else Standard(asked.notion)
        if asked.c is not None or asked.point is not None:
            is_search = wanted.stated().keys() - {"min_impact_ratio", "max_gap"}
            if is_search or None not in (asked.c, asked.point):
                raise InputError(
                    "Choose one setting, in one way.", "c", "point", *sorted(is_search)
                )
            goal = None  # the target is a check
        if not asked.alternatives:
            if asked.inferred_groups or asked.tolerance is not None:
                raise InputError(
                    "That setting belongs to the search for alternatives.", "alternatives"
                )
            return TradeoffResult(work, settings, standard, point=asked.point, goal=goal)
        if (asked.c, asked.point) != (None, None):
            raise InputError("The search for alternatives chooses the setting.", "c", "point")
        is_gate, goal = goal is not None, goal or Goal(standard)
        terms = SearchTerms(goal, is_gate, asked.tolerance, asked.inferred_groups)
        return TradeoffResult(work, settings, standard, terms=terms)

    @takes(AuditOptions)
    def audit(self, asked: AuditOptions) -> AuditResult | SeveralAudits | AmountResult:
        """Examine decisions, scores or an amount that are already in the table. Nothing is trained.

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
        details = AuditDetails(**asked.part(AuditDetails))
        roles = replace(self._base.roles, beyond_chance=asked.beyond_chance)
        _check_amount(asked)
        if asked.amount is not None:
            column = AuditedColumn(
                self._work.sources.table.find(asked.amount), True, asked.low_is_positive
            )
            return AmountResult(self._work, replace(roles, audited=column), details)
        standard = Standard.asked(asked.notion, asked.min_impact_ratio, asked.max_gap)
        if asked.selected is None:
            columns = _audited_columns(self._work.sources.table, asked)
        else:
            roles = _selecting(self._work.sources.table, roles, asked)
            columns = [ColumnCut(cast(AuditedColumn, roles.audited), _operating_point(None, asked))]
        details = replace(details, max_gap=None)  # here that is the standard's, and no amount's
        audits = audit_columns(self._work, roles, columns, details)
        _check_outcomes(standard, audits[0].subject.has_labels)
        return audit_result(self._work, AnalysisSettings(roles), audits, details, standard)

    @takes(ShiftOptions)
    def shift(self, asked: ShiftOptions) -> ShiftResult:
        """Show how a new population differs, and which way of adapting to it helps.

        {parameters}

        Examples
        --------
        >>> study = Study(people, label="hired", positive="yes", protected=["sex"])
        >>> study.shift(new_where={"team": "sales"}).methods["method"].tolist()[:2]
        ['old_only', 'reweighted']
        """
        return ShiftResult(*self._to_fit(asked), Standard())

    @takes(MonitorOptions)
    def monitor(self, asked: MonitorOptions) -> MonitorResult:
        """Follow a log of decisions over time, against its first periods.

        {parameters}

        Examples
        --------
        >>> log = people.assign(year=[2023, 2024] * (len(people) // 2))
        >>> study = Study(log, label="hired", positive="yes", protected=["sex"])
        >>> study.monitor(period="year", score="years", threshold=10).needs_attention
        False
        """
        _check_log(asked)
        standard = Standard.asked(asked.notion, asked.min_impact_ratio, asked.max_gap)
        periods = Monitoring(asked.period, asked.every, asked.baseline, asked.min_change, asked.key)
        scores = asked.score and AuditedColumn(asked.score, True, asked.low_is_positive)
        decided = asked.prediction and AuditedColumn(asked.prediction, False, False, asked.favoured)
        parts = [self._opened(each, "more") for each in asked.more]
        late = [] if asked.labels is None else [self._opened(asked.labels, "labels")]
        marks, model = [mark for _, mark in (*parts, *late)], None
        if asked.model_file is not None:
            with naming(name := Path(asked.model_file).name):
                model = read_model(data := read_bytes(Path(asked.model_file)))
            marks.append(FileMark(name, hashlib.sha256(data).hexdigest(), ReadOptions()))
        more, labels = (tuple(table for table, _ in each) for each in (parts, late))
        result = MonitorResult(
            self._work,
            LogSources(more, labels, model, tuple(marks)),
            replace(self._base.roles, audited=decided or scores),
            periods,
            OperatingPoint(asked.threshold),
            standard,
            score=decided and scores,
        )
        _check_outcomes(standard, result.analysis.log.subject.has_labels)
        return result

    def watched(self, progress: Progress) -> Self:
        """Have its slow steps report how far they are."""
        self._work = replace(self._work, memory=RecentResults(progress))
        return self

    def __repr__(self) -> str:
        table, roles = self._work.sources.table, self._base.roles
        return f"<Study of {len(table):,} rows: label {roles.label!r}, by {list(roles.protected)}>"

    def _to_fit(self, asked: ModelOptions) -> tuple[Workspace, AnalysisSettings]:
        work, roles = self._work, self._base.roles
        if len(marks := _conditions(asked.new_where)) > 1:
            raise InputError("The new rows must be marked by a single column.", "new_where")
        is_ours = isinstance(asked.model, ModelKind)
        model = asked.model if is_ours else checked_estimator(asked.model)
        point = _operating_point(asked.threshold, asked)
        today = _todays_process(work.sources.table, asked)
        if today and today.is_score and today.threshold is None and today.rate == point.rate:
            # Tied scores can miss the rate that was asked for. What they reach is what is held.
            point = replace(point, rate=None)
        picked = columns_picked(model, self._left_out)  # a pipeline keeps its columns
        ignore = tuple(column for column in roles.ignore if column not in picked)
        settings = replace(
            self._base,
            roles=replace(roles, ignore=ignore, today=today, new_where=next(iter(marks), None)),
            model=model,
            adaptation=AdaptationSettings(None, asked.discriminator, asked.new_weight),
            operating_point=point,
        )
        if asked.new is not None:
            work = work.with_new(*self._opened(asked.new, "new"))
        return work, settings

    def _opened(self, given: TableLike, keyword: str) -> tuple[Table, FileMark]:
        if isinstance(given, pd.DataFrame):
            if given.empty:
                raise InputError(
                    "The data frame is empty. Pass one with rows and columns.", keyword
                )
            table = table_from_frame(given, keyword, self._reading)
        elif isinstance(given, str | PathLike):
            with naming(name := Path(given).name):
                table = read_table(read_bytes(Path(given)), name, self._reading)
        else:
            raise InputError(
                f"Pass a pandas data frame or a file's path, not a {type(given).__name__}.", keyword
            )
        return table, FileMark(table.name, table.digest, self._reading)


def _roles(asked: RoleOptions) -> Roles:
    is_implied = asked.label and not asked.positive and asked.favourable is not None
    return Roles(
        **{name: getattr(asked, name) for name in ROLES_AS_GIVEN},
        positive=(asked.favourable,) if is_implied else asked.positive,
        bands=tuple(Bands.parse(c, " ".join(edges)) for c, edges in asked.bands.items()),
        keep=_conditions(asked.where),
        merges=tuple(
            Merge(column, (value,), name)
            for column, names in asked.merge.items()
            for value, name in names.items()
        ),
        references=tuple(
            Reference(None if column == ANY_COLUMN else column, group)
            for column, group in asked.reference.items()
        ),
        not_stated=tuple(Where(c, tuple(filter(None, v))) for c, v in asked.not_stated.items()),
        one_hot=tuple(starmap(OneHot, asked.group.items())),
        calls=tuple(starmap(Call, asked.call.items())),
    )


def _conditions(values: Mapping[str, tuple[str, ...]]) -> tuple[Where, ...]:
    return tuple(starmap(Where, values.items()))


def _spelt(roles: Roles, table: Table) -> Roles:
    """A log's label may be still to come, in a file of its own. A near miss is a slip, though."""
    label, columns = roles.label, table.columns
    is_near = (
        not label or matching_name(label, columns) or get_close_matches(label, columns, 1, 0.8)
    )
    if is_near or not might_join(table):
        return roles.spelt_for(table)
    return replace(replace(roles, label=None).spelt_for(table), label=label)


def _operating_point(threshold: float | None, asked: RateAndCosts) -> OperatingPoint:
    """A cost that is left out is 1."""
    given = asked.cost_fp, asked.cost_fn
    numbers = (cost if isinstance(cost, float) else 1.0 for cost in given)
    columns = (cost if isinstance(cost, str) else None for cost in given)
    costs = Costs(*numbers, *columns)  # type: ignore[arg-type]
    if not costs.false_positive + costs.false_negative:
        raise InputError("At least one kind of error must cost something.", "cost_fp", "cost_fn")
    priced = None if given == (None, None) else costs
    return OperatingPoint(threshold, asked.rate, asked.places, priced)


def _check_reading(asked: ColumnOptions, has_scores: bool, has_decisions: bool) -> None:
    if asked.low_is_positive and not has_scores:
        raise InputError("Only scores can be low or high. Are these scores?", "low_is_positive")
    if asked.favoured and not has_decisions:
        raise InputError("Only decisions have favoured values, and these are scores.", "favoured")


def _todays_process(table: Table, asked: ModelOptions) -> Today | None:
    """Scores with no threshold or rate of their own take the rate of the operating point."""
    threshold, rate = asked.today_threshold, asked.today_rate
    if asked.today is None:
        if (threshold, rate) != (None, None) or asked.favoured or asked.low_is_positive:
            raise InputError("Name the column of today's decisions or scores too.", "today")
        return None
    column = table.find(asked.today)
    if threshold is not None and rate is not None:
        raise InputError(
            "Give today's threshold or its rate, and not both.", "today_threshold", "today_rate"
        )
    has_rule = OperatingPoint(threshold, rate).has_rule
    has_many = table.kinds[column] is Kind.NUMBER and table.frame[column].nunique() > 2
    is_score = has_rule or (has_many and not asked.favoured)
    _check_reading(asked, is_score, not is_score)
    share = rate if has_rule else asked.rate if is_score else None
    held = None if share == "today" else share
    return Today(column, is_score, asked.low_is_positive, asked.favoured, threshold, held)


def _check_outcomes(standard: Standard, has_outcomes: bool) -> None:
    if standard.needs_outcomes and not has_outcomes:
        raise InputError(
            f"{NOTION_NAMES[standard.notion]} compares decisions with true outcomes, and there are "
            "none. Name their column, or compare selection rates.",
            "label",
            "notion=parity",
        )


def _check_amount(asked: AuditOptions) -> None:
    stated, own = asked.stated().keys(), {"amount", "by", "max_gap"}
    if asked.amount is None and "by" in stated:
        raise InputError("That setting belongs to an amount. Name its column.", "amount")
    if asked.amount and (others := stated - own - {"within", "beyond_chance", "low_is_positive"}):
        raise InputError(
            "An amount is compared as it stands, and its target is a gap. Leave off what belongs "
            "to decisions.",
            *sorted(others - {"order"}),
        )


def _selecting(table: Table, roles: Roles, asked: AuditOptions) -> Roles:
    """The selected got what people want, unless the user says that those who were not did."""
    of_others = {"prediction", "score", "threshold", "rate", "places", "stages", "favoured"}
    if others := asked.stated().keys() & of_others:
        raise InputError(
            "A count of the selected is the decision itself. Leave off what belongs to another.",
            *sorted(others),
        )
    roles = selecting(roles, table.find(asked.selected))
    if roles.label or roles.favourable is None:
        return roles
    wanted = find_value(roles.favourable, [SELECTED, NOT_SELECTED], asked.selected)
    audited = AuditedColumn(table.find(asked.selected), False, favoured=(wanted,))
    return replace(roles, audited=audited, favourable=None)


def _audited_columns(table: Table, asked: AuditOptions) -> list[ColumnCut]:
    decisions, scores, order, low = (
        [table.find(column) for column in each]
        for each in (asked.prediction, asked.score, asked.order, asked.low_is_positive_for)
    )
    if not order:
        raise InputError(
            "Name one column of decisions or scores, or more, or an amount.",
            "prediction",
            "score",
            "amount",
            *["selected"] * bool(likely_selected(table)),
        )
    if sorted(order) != sorted([*decisions, *scores]):
        raise InputError("The order must name each column of decisions or scores once.", "order")
    if set(low) - set(scores):
        raise InputError("Only the scores that are audited can be low.", "low_is_positive_for")
    _check_reading(asked, bool(scores), bool(decisions))
    thresholds = asked.threshold if len(set(asked.threshold)) > 1 else asked.threshold[:1]
    point = _operating_point(next(iter(thresholds), None), asked)
    if not scores and point.has_rule:
        raise InputError("Decisions take no threshold or rate. Are they scores?", "score")
    lacks_rate = scores and (asked.stages or order[0] in scores)  # or they take the first's rate
    if lacks_rate and not (point.is_stated or asked.local_law_144):
        raise InputError(
            "Say how the scores become decisions or, if this is an amount such as pay, name it "
            "as one.",
            "threshold",
            "rate",
            "places",
            "amount",
        )
    if len(thresholds) not in (0, 1, len(scores)):
        raise InputError(
            f"There are {len(thresholds)} thresholds for {counted(len(scores), 'score')}. Give it "
            "once, or once for each score.",
            "threshold",
        )
    favoured = favoured_by_column(table, decisions, asked.favoured)
    cuts = {c: ColumnCut(AuditedColumn(c, False, favoured=favoured[c]), point) for c in decisions}
    for column, threshold in zip(scores, cycle(thresholds or [None])):
        read = AuditedColumn(column, True, asked.low_is_positive or column in low)
        cuts[column] = ColumnCut(read, replace(point, threshold=threshold))
    return [cuts[column] for column in order]


def _check_log(asked: MonitorOptions) -> None:
    if (asked.model_file is None) == (asked.prediction is None and asked.score is None):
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
    """A value of the label comes first, since `hired` may be both a column and its value."""
    label = roles.label and matching_name(roles.label, table.columns)

    def placed(call: Call) -> Call:
        column = matching_name(call.value, table.columns)
        holders = [c for c in (label, column) if c and table.kinds[c] is Kind.CATEGORY]
        if column and not any(
            matching_value(call.value, values_in(table.frame[c])) for c in holders
        ):
            return Call(column, call.words, ANY_COLUMN)
        return call

    return replace(roles, calls=tuple(map(placed, roles.calls)))
