"""Reading a log: its files become rows with a period, a decision and, if it has come, a label.

Further files are stacked below the first, late labels are joined on a key, and an exported model
may supply the scores. A period is given by its index, the oldest first.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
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
from fairshift.notices import InputError, Notice, counted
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
from fairshift.text import Column, Name, Text, listed

MODEL_SCORE = "fairshift_score"  # the column that an exported model's scores are put in
_YEAR = r"(19|20)\d\d"
_ROWS_TO_SPOT_AN_ID = 50_000  # it bounds the time that a long log takes


@dataclass(frozen=True)
class Monitoring:
    """What the user asked of Monitor.

    `period` is the column of dates or periods, and `every` the length of one. Later periods are
    compared with the first `baseline` periods. `matters` is the least change worth an alert.

    `key` joins a file of labels, as "id" or "id=their id". If the log has no label of its own,
    `label` is that file's column, and `wanted` is its favourable value.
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
        """Return the key column's name in the log, and in a file of labels."""
        key = self.key or ""
        if matching_name(key, log.columns):  # a column's own name may hold "="
            return key, key
        in_log, _, in_labels = key.partition("=")
        return in_log, in_labels or in_log


@dataclass(frozen=True)
class LogSources:
    """The log's further files, any late labels, a model that decides, and where each came from."""

    more: tuple[Table, ...] = ()
    labels: tuple[Table, ...] = ()
    model: ExportedModel | None = None
    marks: tuple[FileMark, ...] = ()


@dataclass(frozen=True, eq=False)
class Log:
    """A log of decisions, split into periods.

    `subject` has the rows that have a decision. `decisions` and `scores`, which may be NaN, have an
    entry for each of those, and `rows` has each period's indices into them. `all_rows` has each
    period's indices into the cohort, which also holds the rows with no decision.

    A period `is_thin` if it has under half of the usual rows. The first `baseline` periods are the
    baseline. `features` are the columns that describe the people, without ids and dates.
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
    is_cut: bool = False  # whether the scores are only means, from a lazy frame's sums

    def period_label(self, index: int) -> Name:
        """Return the period's name for a sentence. A number such as 5 follows its column's name."""
        name = self.names[index]
        if re.fullmatch(PLAIN_NUMBER, name) and not re.fullmatch(_YEAR, name):
            return Name(name, self.period_column, joiner=" ")
        return Name(name)

    @property
    def can_train(self) -> bool:
        """Whether it has the outcomes and the features that a model needs."""
        return self.subject.has_labels and bool(self.features)

    def rows_of(self, periods: Iterable[int]) -> Ints:
        return np.concatenate([self.rows[index] for index in periods])

    @cached_property
    def baseline_rows(self) -> Ints:
        return np.concatenate(self.rows[: self.baseline])

    def count(self, rows: Ints) -> Counts:
        """Return these rows' confusion counts, for everyone and by group."""
        return self.subject.people.take(rows).count(self.decisions[rows])

    def score_quality(self, rows: Ints) -> list[ScoreQuality]:
        """Return how well the scores rank these rows' outcomes, or nothing if there are none."""
        sign = self.score_sign
        if sign is None:
            return []
        qualities = score_quality(self.subject.people.take(rows), sign * self.scores[rows], sign)
        return [quality.without_auc() for quality in qualities] if self.is_cut else qualities

    @property
    def lacks_inputs(self) -> bool:
        """Whether it is a lazy frame's sums, without scores or features that estimates read."""
        summed = self.subject.cohort.summed
        return summed is not None and (self.is_cut or bool(summed.unread_columns))

    def count_decided(self, periods: slice) -> Counts:
        """Return counts of all the periods' rows, in which "selected" means "has a decision"."""
        rows = np.concatenate(self.all_rows[periods])
        people = replace(self.subject.cohort.people.take(rows), favourable_is_positive=True)
        return people.count(self._has_decision[rows])

    @cached_property
    def _has_decision(self) -> Mask:
        return np.bincount(self.subject.rows, minlength=len(self.subject.cohort)) > 0

    def frame(self, rows: Ints) -> pd.DataFrame:
        """Return these rows of the table."""
        return self.subject.cohort.frame.iloc[self.subject.rows[rows]]


def read_log(
    table: Table,
    others: LogSources,
    roles: Roles,
    asked: Monitoring,
    point: OperatingPoint,
    score: AuditedColumn | None = None,
) -> Log:
    """Return the table, with the `others` joined to it, as a log of decisions by period.

    `roles.audited` gives the decisions, or scores that are cut at `point`. Beside a column of
    decisions, `score` helps to estimate their quality.
    """
    if asked.period is None:
        raise InputError("Name the column of dates or periods.", "period")
    period_column = table.find(asked.period)
    roles = _with_label_role(roles, table, others, asked)
    table, roles = _combined_files(table, others, roles, asked, period_column)
    if others.model:
        table, roles = _scored_by_model(table, roles, others.model)
        point = OperatingPoint(others.model.threshold)

    ignored = [*roles.ignore, period_column]
    if asked.key and others.labels:
        key_in_log, _ = asked.keys(table)
        ignored.append(table.find(key_in_log))
    if score:
        ignored.append(score.column)
    subject = read_column(Sources(table), replace(roles, ignore=tuple(ignored), today=None))
    if others.model and not subject.has_labels:
        subject = replace(subject, decided=others.model.outcome)
    cohort = subject.cohort

    period_of_row, names, notices = _assign_periods(subject, period_column, asked)
    rows = _rows_by_period(period_of_row[subject.rows], len(names))
    all_rows = _rows_by_period(period_of_row, len(names))
    is_thin = _thin_periods([cohort.people.take(period).headcount for period in all_rows])
    baseline = asked.baseline
    if is_thin[0] and baseline == 1:
        baseline, notice = _extended_baseline(is_thin, names[0])
        notices.append(notice)
    threshold = _baseline_threshold(subject, point, np.concatenate(rows[:baseline]))

    scores = subject.scores
    if score is not None:
        cells = cohort.frame[table.find(score.column)]
        scores = read_scores(cells, score, cohort.outcome)[subject.rows]
    score_column = score or roles.audited

    time_columns = [name for name in cohort.features if _tracks_time(subject, name, rows)]
    features = {name: kind for name, kind in cohort.features.items() if name not in time_columns}
    if time_columns:
        template = "Left out of the estimates and explanations, as an id or a date: {columns}."
        message = Text(template, columns=listed(Column, time_columns))
        notices.append(Notice("rises_with_time", message))
    return Log(
        subject=subject,
        decisions=subject.own.decisions(threshold),
        threshold=threshold if subject.has_scores else None,
        scores=scores,
        names=names,
        rows=rows,
        all_rows=all_rows,
        is_thin=is_thin,
        baseline=baseline,
        features=features,
        notices=tuple(notices),
        period_column=period_column,
        score_sign=score_column.sign if score_column and score_column.is_score else None,
        is_cut=score_column is not None and cohort.is_cut(table.find(score_column.column)),
    )


def _assign_periods(
    subject: ScoredRows, column: str, asked: Monitoring
) -> tuple[Ints, tuple[str, ...], list[Notice]]:
    """Return each cohort row's period, the periods' names, and all the notices so far.

    The log starts at the first period that has a decision. A row from before that, or with no
    period, gets a negative index.
    """
    period_of_row, names, period_notices = read_periods(subject.cohort.frame[column], asked.every)
    notices = [*subject.notices, *period_notices]
    undated = subject.cohort.rows_in(period_of_row < 0)
    if undated:
        template = "Left out {rows} with nothing in {column}."
        message = Text(template, rows=counted(undated, "row"), column=Column(column))
        notices.insert(0, Notice("no_period", message, warning=True))

    of_decided = period_of_row[subject.rows]
    start = int(of_decided[of_decided >= 0].min(initial=len(names)))
    if 0 < start < len(names):
        template = "The log starts at {period}: no earlier row has a decision."
        notices.append(Notice("empty_periods", Text(template, period=Name(names[start]))))
    names = names[start:]
    if len(names) <= asked.baseline:
        message = Text(
            "The log has {periods} in {column}, which leaves none after the baseline. Choose "
            "shorter periods or a shorter baseline, or add later rows.",
            periods=counted(len(names), "period"),
            column=Column(column),
        )
        raise InputError(message, "every", "baseline")
    return period_of_row - start, names, notices


def _rows_by_period(period_of_row: Ints, periods: int) -> tuple[Ints, ...]:
    """Return the indices of each period's rows. Rows with a negative period are left out."""
    order = np.argsort(period_of_row, kind="stable")
    starts = np.searchsorted(period_of_row[order], np.arange(periods))
    _left_out, *by_period = np.split(order, starts)
    return tuple(by_period)


def _thin_periods(headcounts: Sequence[int]) -> Mask:
    """Return which periods have under half of the usual number of people.

    The usual number is the median of the earlier periods that are not empty. For the first period
    it is that of the later ones that are not thin. So adding a thin period changes no other.
    """
    sizes = np.array(headcounts)
    is_thin = np.zeros(len(sizes), bool)
    for index in range(1, len(sizes)):
        earlier = sizes[:index]
        is_thin[index] = 2 * sizes[index] < np.median(earlier[earlier > 0])
    later = sizes[1:][~is_thin[1:]]
    if len(later):
        is_thin[0] = 2 * sizes[0] < np.median(later)
    return is_thin


def _extended_baseline(is_thin: Mask, first_name: str) -> tuple[int, Notice]:
    """Return the number of baseline periods, and a notice, for a log whose first period is thin.

    The baseline takes in the first full-sized period, if that leaves another to compare with it.
    """
    full_sized = np.flatnonzero(~is_thin)
    can_extend = len(full_sized) > 1
    if can_extend:
        baseline = int(full_sized[0]) + 1
        template = (
            "The first period, {period}, has under half of the usual rows, so the baseline also "
            "takes in the next full one."
        )
    else:
        baseline = 1
        template = (
            "The first period, {period}, has under half of the usual rows, so it makes a poor "
            "baseline."
        )
    message = Text(template, period=Name(first_name))
    notice = Notice("small_baseline", message, warning=not can_extend, settings=("baseline",))
    return baseline, notice


def _baseline_threshold(subject: ScoredRows, point: OperatingPoint, baseline_rows: Ints) -> float:
    """Return the threshold for every period. A selection rate is met in the baseline alone."""
    if not subject.has_scores:
        return DEFAULT_THRESHOLD  # plain decisions are held as the scores 0 and 1
    people = subject.own.people.take(baseline_rows)
    scores = OwnScores(subject.own.ranks[baseline_rows], people, subject.own.sign)
    return scores.threshold(point.cutoff(people, people.headcount))


def _with_label_role(roles: Roles, table: Table, others: LogSources, asked: Monitoring) -> Roles:
    """Return the roles with a label from the file of labels or the model, if they have none."""
    if roles.label is not None:
        return roles
    if others.labels and asked.label:
        positive = (asked.wanted or "",)
        return replace(roles, label=asked.label, positive=positive, favourable=asked.wanted)
    if not others.model:
        return roles
    outcome = others.model.outcome
    tables = (table, *others.more, *others.labels)
    if not any(matching_name(outcome.column, each.columns) for each in tables):
        return roles
    favourable = roles.favourable if outcome.is_assumed else outcome.favourable[0]
    return replace(roles, label=outcome.column, positive=outcome.positive, favourable=favourable)


def _combined_files(
    table: Table, others: LogSources, roles: Roles, asked: Monitoring, period_column: str
) -> tuple[Table, Roles]:
    """Return all the log's files as one table with its late labels, and the roles spelt for it."""
    has_other_files = others.more or others.labels
    if roles.label and has_other_files and matching_name(roles.label, table.columns) is None:
        table = table.with_column(roles.label, np.nan, Kind.NUMBER)  # the other files will fill it
    roles = roles.spelt_for(table)

    def with_parsed_dates(file: Table) -> Table:
        return with_named_dates(with_dates(file, [period_column]), roles)

    decision_column = roles.audited.column if roles.audited else None
    required = [period_column, *roles.protected, roles.count, decision_column]
    table = with_parsed_dates(table)
    later_files = [with_parsed_dates(file) for file in others.more]
    for later in later_files:
        table = stack(table, later, [name for name in required if name and name in table.kinds])
    check_date_order(table, [period_column])

    if not others.labels:
        return table, roles
    if asked.key is None or roles.label is None:
        raise InputError("To join the file of labels, name its key and its label.", "key", "label")
    for labels in others.labels:
        key_in_log, key_in_labels = asked.keys(table)
        table = join_labels(table, labels, table.find(key_in_log), roles.label, key_in_labels)
    return table, roles


def _scored_by_model(table: Table, roles: Roles, model: ExportedModel) -> tuple[Table, Roles]:
    """Return the table with a column of the model's scores, and roles that audit that column."""
    refuse_ambiguous(table.ambiguities, model.features)
    # A column that has broken is what a log is watched for, so it is no reason to stop.
    scores, notices = model.score_cells(frame_cells(table.frame), ReadOptions(), any_scale=True)
    table = table.with_column(MODEL_SCORE, scores, Kind.NUMBER)
    table = replace(table, notices=(*table.notices, *notices))

    outcome = model.outcome
    is_reversed = False
    if roles.label is None:
        roles = replace(roles, favourable=_favourable_side(outcome, roles.favourable))
    else:
        # The user may call positive what the model calls negative.
        is_reversed = any(matching_value(value, outcome.negative) for value in roles.positive)
        favourable = matching_value(outcome.favourable[0], roles.positive)
        if favourable and not (roles.favourable or outcome.is_assumed):
            roles = replace(roles, favourable=favourable)
    return table, replace(roles, audited=AuditedColumn(MODEL_SCORE, True, is_reversed))


def _favourable_side(outcome: Outcome, stated: str | None) -> str | None:
    """Return whether HIGH or LOW scores of a model are favourable, or None if nothing says.

    The model's own `outcome` decides. If it was saved with no direction, what the user `stated`
    does, which may be a value of the label or else is passed on as it is.
    """
    if not outcome.is_assumed:
        return HIGH if outcome.favourable_is_positive else LOW
    if not stated:
        return None
    if matching_value(stated, outcome.positive):
        return HIGH
    if matching_value(stated, outcome.negative):
        return LOW
    return stated


def _tracks_time(subject: ScoredRows, column: str, rows_by_period: Sequence[Ints]) -> bool:
    """Return whether a column is a date, an identifier, or a number that rises with the periods.

    Such a column says when people came, and not who they are.
    """
    values = subject.cohort.frame[column]
    kind = subject.cohort.features[column]
    if kind is Kind.DATE or is_identifier(values.iloc[:_ROWS_TO_SPOT_AN_ID], kind):
        return True
    if kind is not Kind.NUMBER:
        return False
    numbers = values.to_numpy()[subject.rows]
    by_period = [numbers[rows] for rows in rows_by_period if len(rows)]
    lowest = np.array([np.fmin.reduce(period) for period in by_period])
    highest = np.array([np.fmax.reduce(period) for period in by_period])
    never_overlaps = np.all(lowest[1:] >= highest[:-1])
    rises = lowest[-1] > lowest[0] and np.any(lowest[1:] > highest[:-1])
    return bool(never_overlaps and rises)
