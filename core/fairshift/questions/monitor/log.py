"""A log's files become rows with a period, a decision and, where it has come, a label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import Sources
from fairshift.enums import Every
from fairshift.limits import MAX_PERIODS
from fairshift.metrics.counts import Counts
from fairshift.metrics.operating import DEFAULT_THRESHOLD, OperatingPoint, OwnScores
from fairshift.metrics.score_quality import ScoreQuality, score_quality
from fairshift.models.exported import ExportedModel
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.options import ReadOptions
from fairshift.people.decisions import HIGH, LOW, read_scores
from fairshift.people.derived import with_named_dates
from fairshift.people.labels import Outcome, matching_value
from fairshift.people.left_out import is_identifier
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.analysis.audited import ScoredRows, read_column
from fairshift.questions.analysis.workspace import FileMark
from fairshift.questions.options.monitor import MIN_CHANGE
from fairshift.reading.ambiguity import refuse_ambiguous
from fairshift.reading.columns import Kind
from fairshift.reading.combining import join_labels, stack
from fairshift.reading.dating import check_date_order, with_dates
from fairshift.reading.periods import read_periods
from fairshift.reading.spelling import PLAIN_NUMBER, matching_name
from fairshift.reading.table import Table, frame_cells

MODEL_SCORE = "fairshift_score"


@dataclass(frozen=True)
class Monitoring:
    """The first `baseline` periods are what the rest are held against, and `matters` is the least
    change worth an alert. `key` joins a file of labels, as "id" or "id=their id". If the log has no
    label of its own, `label` is that file's column, and `wanted` the value that people want.
    """

    period: str | None = None
    every: Every | None = None
    baseline: int = 1
    matters: float = MIN_CHANGE
    key: str | None = None
    label: str | None = None
    wanted: str | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.baseline <= MAX_PERIODS:
            raise InputError("The baseline must be one period or more.", "baseline")
        if not 0 <= self.matters <= 1:
            raise InputError(
                "The least change is a share between 0 and 1, such as 0.03.", "min_change"
            )

    def keys(self, log: Table) -> tuple[str, str]:
        """The key's name in the log, and in a file of labels."""
        key = self.key or ""
        own, _, theirs = (key, "", "") if matching_name(key, log.columns) else key.partition("=")
        return own, theirs or own


@dataclass(frozen=True)
class LogSources:
    """The log's further files, any late labels, a model that decides, and where each came from."""

    more: tuple[Table, ...] = ()
    labels: tuple[Table, ...] = ()
    model: ExportedModel | None = None
    marks: tuple[FileMark, ...] = ()


@dataclass(frozen=True, eq=False)
class Log:
    """`rows` has, for each period, places among the `subject`'s rows. `scores` may be NaN.

    `all_rows` has places among the cohort's, which include those with no decision.
    `features` are the columns that say who the people are, and not merely when they came.
    """

    subject: ScoredRows
    decisions: Mask
    threshold: float | None
    scores: Floats
    names: tuple[str, ...]
    rows: tuple[Ints, ...]
    all_rows: tuple[Ints, ...]
    is_thin: Mask
    baseline: int
    features: Mapping[str, Kind]
    notices: tuple[Notice, ...]
    period_column: str
    score_sign: int | None  # −1 where a low score is the positive one; None with no scores

    def spoken(self, at: int) -> str:
        """A period such as 5 means nothing without its column's name. A year does."""
        name = self.names[at]
        is_bare = re.fullmatch(PLAIN_NUMBER, name) and not re.fullmatch(r"(19|20)\d\d", name)
        return f"{self.period_column} {name}" if is_bare else name

    @cached_property
    def baseline_rows(self) -> Ints:
        return np.concatenate(self.rows[: self.baseline])

    def count(self, rows: Ints) -> Counts:
        return self.subject.people.take(rows).count(self.decisions[rows])

    def score_quality(self, rows: Ints) -> list[ScoreQuality]:
        if (sign := self.score_sign) is None:
            return []
        return score_quality(self.subject.people.take(rows), sign * self.scores[rows], sign)

    def count_decided(self, periods: slice) -> Counts:
        """Of all their rows, with having a decision as the favourable one."""
        rows = np.concatenate(self.all_rows[periods])
        people = replace(self.subject.cohort.people.take(rows), favourable_is_positive=True)
        return people.count(self._is_decided[rows])

    @cached_property
    def _is_decided(self) -> Mask:
        return np.bincount(self.subject.rows, minlength=len(self.subject.cohort)) > 0

    def frame(self, rows: Ints) -> pd.DataFrame:
        return self.subject.cohort.frame.iloc[self.subject.rows[rows]]


def read_log(
    table: Table,
    others: LogSources,
    roles: Roles,
    asked: Monitoring,
    point: OperatingPoint,
    score: AuditedColumn | None = None,
) -> Log:
    """`roles.audited` gives the decisions, at `point` if they are scores. Beside a column of
    decisions, `score` helps to estimate their quality.
    """
    if asked.period is None:
        raise InputError("Name the column of dates or periods.", "period")
    period = table.find(asked.period)
    table, roles = _whole_log(table, others, roles, asked, period)
    if others.model:
        table, roles = _scored_by_model(table, roles, others.model)
        point = OperatingPoint(others.model.threshold)
    key = [table.find(asked.keys(table)[0])] if asked.key and others.labels else []
    ignore = (*roles.ignore, period, *key, *([score.column] if score else []))
    subject = read_column(Sources(table), replace(roles, ignore=ignore, today=None))
    if others.model and not subject.has_labels:
        subject = replace(subject, decided=others.model.outcome)
    frame, notices = subject.cohort.frame, list(subject.notices)
    places, names, on_periods = read_periods(frame[period], asked.every)
    notices += on_periods
    if undated := int(np.sum(places < 0)):
        message = f"Left out {counted(undated, 'row')} with nothing in {quoted(period)}."
        notices.insert(0, Notice("no_period", message, warning=True))
    decided = places[subject.rows]
    start = int(decided[decided >= 0].min(initial=len(names)))
    if start and len(names) > start:
        message = f"The log starts at {quoted(names[start])}: no earlier row has a decision."
        notices.append(Notice("empty_periods", message))
    places, names = places - start, names[start:]
    if len(names) <= asked.baseline:
        raise InputError(
            f"The log has {counted(len(names), 'period')}, which leaves none after the baseline. "
            "Choose shorter periods or a shorter baseline, or add later rows.",
            "every",
            "baseline",
        )
    rows, all_rows = (_by_period(each, len(names)) for each in (places[subject.rows], places))
    people, baseline = subject.cohort.people, asked.baseline
    is_thin = _thin([people.take(each).headcount for each in all_rows])
    if is_thin[0] and baseline == 1:
        whole = np.flatnonzero(~is_thin)
        baseline = int(whole[0]) + 1 if len(whole) > 1 else 1
        remedy = "the baseline has the next too" if baseline > 1 else "it makes a poor baseline"
        message = f"{quoted(names[0])} has under half of the usual rows, so {remedy}."
        notices.append(Notice("small_baseline", message, baseline == 1, ("baseline",)))
    first, own = np.concatenate(rows[:baseline]), subject.own
    threshold = DEFAULT_THRESHOLD
    if subject.has_scores:  # a share is that of the baseline, and its threshold then stays
        at_first = OwnScores(own.ranks[first], own.people.take(first), own.sign)
        threshold = at_first.threshold(point.cutoff(at_first.people, at_first.people.headcount))
    scores = subject.scores
    if score is not None:
        cells = frame[table.find(score.column)]
        scores = read_scores(cells, score, subject.cohort.outcome)[subject.rows]
    clocks = [c for c in subject.cohort.features if _tells_the_time(subject, c, rows)]
    if clocks:
        message = (
            f"Left out of the estimates and explanations, as an id or a date: {listed(clocks)}."
        )
        notices.append(Notice("rises_with_time", message))
    column = score or roles.audited
    return Log(
        subject,
        own.decisions(threshold),
        threshold if subject.has_scores else None,
        scores,
        names,
        rows,
        all_rows,
        is_thin,
        baseline,
        {column: kind for column, kind in subject.cohort.features.items() if column not in clocks},
        tuple(notices),
        period,
        column.sign if column and column.is_score else None,
    )


def _by_period(places: Ints, periods: int) -> tuple[Ints, ...]:
    order = np.argsort(places, kind="stable")
    return tuple(np.split(order, np.searchsorted(places[order], np.arange(periods)))[1:])


def _thin(volumes: Sequence[int]) -> Mask:
    """Under half of the usual volume. A thin period that is added later changes none of these."""
    sizes = np.array(volumes)
    usual = [np.median(sizes[:at][sizes[:at] > 0]) for at in range(1, len(sizes))]
    is_thin = np.append(False, 2 * sizes[1:] < usual)
    if len(later := sizes[1:][~is_thin[1:]]):
        is_thin[0] = 2 * sizes[0] < np.median(later)
    return is_thin


def _whole_log(
    table: Table, others: LogSources, roles: Roles, asked: Monitoring, period: str
) -> tuple[Table, Roles]:
    if roles.label is None and others.labels and asked.label:
        positive = (asked.wanted or "",)
        roles = replace(roles, label=asked.label, positive=positive, favourable=asked.wanted)
    if roles.label is None and others.model:
        outcome, tables = others.model.outcome, (table, *others.more, *others.labels)
        if any(matching_name(outcome.column, each.columns) for each in tables):
            label = outcome.column
            wanted = roles.favourable if outcome.is_assumed else outcome.favourable[0]
            roles = replace(roles, label=label, positive=outcome.positive, favourable=wanted)
    has_others = others.more or others.labels
    if roles.label and has_others and matching_name(roles.label, table.columns) is None:
        table = table.with_column(roles.label, np.nan, Kind.NUMBER)
    roles = roles.spelt_for(table)
    read = [period, *roles.protected, roles.count, roles.audited.column if roles.audited else None]
    table, *more = (with_named_dates(with_dates(t, [period]), roles) for t in (table, *others.more))
    for later in more:
        table = stack(table, later, [c for c in filter(None, read) if c in table.kinds])
    check_date_order(table, [period])
    if not others.labels:
        return table, roles
    if asked.key is None or roles.label is None:
        raise InputError("To join the file of labels, name its key and its label.", "key", "label")
    for labels in others.labels:
        own, theirs = asked.keys(table)
        table = join_labels(table, labels, table.find(own), roles.label, theirs)
    return table, roles


def _scored_by_model(table: Table, roles: Roles, model: ExportedModel) -> tuple[Table, Roles]:
    refuse_ambiguous(table.ambiguities, model.features)
    # A column that has broken is what a log is watched for, so it is no reason to stop.
    scores, notices = model.score_cells(frame_cells(table.frame), ReadOptions(), any_scale=True)
    table = table.with_column(MODEL_SCORE, scores, Kind.NUMBER)
    outcome, is_turned = model.outcome, False
    if roles.label is None:
        side = HIGH if outcome.favourable_is_positive else LOW
        roles = replace(
            roles,
            favourable=_stated_side(outcome, roles.favourable)
            or (None if outcome.is_assumed else side),
        )
    else:
        is_turned = any(matching_value(value, outcome.negative) for value in roles.positive)
        wanted = matching_value(outcome.favourable[0], roles.positive)
        if wanted and not (roles.favourable or outcome.is_assumed):
            roles = replace(roles, favourable=wanted)
    roles = replace(roles, audited=AuditedColumn(MODEL_SCORE, True, is_turned))
    return replace(table, notices=(*table.notices, *notices)), roles


def _stated_side(outcome: Outcome, favourable: str | None) -> str | None:
    """For a model that was saved with no direction, the side of its scores that the user wants."""
    if not (outcome.is_assumed and favourable):
        return None
    if matching_value(favourable, outcome.positive):
        return HIGH
    return LOW if matching_value(favourable, outcome.negative) else favourable


def _tells_the_time(subject: ScoredRows, column: str, periods: Sequence[Ints]) -> bool:
    """A date, an identifier, or a number that no two periods share a range of."""
    values, kind = subject.cohort.frame[column], subject.cohort.features[column]
    if kind is Kind.DATE or is_identifier(values.iloc[:50_000], kind):
        return True
    if kind is not Kind.NUMBER:
        return False
    numbers = values.to_numpy()[subject.rows]
    by_period = [numbers[rows] for rows in periods if len(rows)]
    low, high = np.array([(np.fmin.reduce(each), np.fmax.reduce(each)) for each in by_period]).T
    return bool(np.all(low[1:] >= high[:-1]) and low[-1] > low[0] and np.any(low[1:] > high[:-1]))
