"""What is audited: one of our models, or a column of decisions or scores.

`ScoredRows` has the scores and the people whom they are about. An `Audit` cuts those scores into
decisions, at one operating point.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask, weighted_quantiles
from fairshift.caching import cached_property
from fairshift.cohort.analysis_settings import Sources
from fairshift.cohort.build import build_cohort
from fairshift.cohort.cohort import Cohort, RowCounts
from fairshift.cohort.doubts import (
    MOST_UNPLACED,
    UNPLACED,
    blank_readings,
    misreading,
    unplaced_readings,
    unread_readings,
)
from fairshift.metrics.cautions import group_cautions, rate_missed, setting_cautions
from fairshift.metrics.comparison import Doubts, Process
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.finding import Doubt
from fairshift.metrics.operating import DEFAULT_THRESHOLD, Costs, Cutoff, OperatingPoint, OwnScores
from fairshift.metrics.thresholds import threshold_steps
from fairshift.notices import InputError, Notice, counted
from fairshift.people.counted import by_decision
from fairshift.people.decisions import (
    decisions_as_named,
    looks_reversed,
    read_scores,
    unplaced_values,
    upside_down_caution,
)
from fairshift.people.labels import UNKNOWN, Outcome, empty_column
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.workspace import Workspace
from fairshift.reading.summed import sizes_of
from fairshift.reading.table import as_categories
from fairshift.text import Cell, Column, Text, listed

# Tied scores can keep a selection rate from the one that was asked for.
_VISIBLE_MISS = 0.001  # a rate is shown to a tenth of a per cent, so a smaller miss goes unsaid
_NOTABLE_MISS = 0.005  # a larger miss is a warning, and not just a note
_LEAST_SAMPLED = 50_000  # people drawn from a table of counts, whose rows may be very few
_NO_DECISION = -1  # beside 1 for a positive decision, and 0 for a negative


class ColumnCut(NamedTuple):
    """A column of the user's, and how any scores in it become decisions."""

    column: AuditedColumn
    point: OperatingPoint


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """The scores or decisions to audit, for the people who have one.

    `rows` are indices into the cohort. `people` and `scores` have one entry for each of them. Plain
    decisions are the scores 0 and 1. A higher score is the more positive, whichever way up the
    user's are. `decided` names the two decisions. `model` is the frontier and the index of the
    point that the scores came from, if they are ours. `unplaced` has the values of the column that
    are not known to be favourable or unfavourable.
    """

    cohort: Cohort
    rows: Ints
    people: People
    scores: Floats
    has_scores: bool
    row_counts: RowCounts
    notices: tuple[Notice, ...]
    decided: Outcome
    model: tuple[Tradeoff, int] | None = None
    unplaced: tuple[str, ...] = ()

    @property
    def has_labels(self) -> bool:
        return bool(np.any(self.people.labels != UNKNOWN))

    @property
    def is_cut(self) -> bool:
        """Whether the scores are only means on each side of a threshold, from a lazy frame."""
        return self.model is None and self.cohort.is_cut(self.column.column)

    @property
    def own(self) -> OwnScores:
        """Return the scores with their sign, so that they can be read on the user's own scale."""
        audited = self.cohort.roles.audited
        sign = audited.sign if audited and not self.model else 1
        return OwnScores(self.scores, self.people, sign)

    @property
    def high_is_wanted(self) -> bool:
        """Return whether a high score, on the user's own scale, is the favourable one."""
        return self.people.favourable_is_positive == (self.own.sign > 0)

    @cached_property
    def median(self) -> float:
        """Return the weighted median on the user's scale: midway between the lower and upper."""
        scores = self.own.raw
        masses = self.people.sampling.masses
        half = np.array([0.5])
        from_below = weighted_quantiles(scores, half, masses)[0]
        from_above = -weighted_quantiles(-scores, half, masses)[0]
        return float(from_below + from_above) / 2

    @property
    def past_median(self) -> OperatingPoint:
        """Return the operating point that selects scores strictly better than the median."""
        if not self.high_is_wanted:
            return OperatingPoint(self.median)
        above = self.own.raw[self.own.raw > self.median]
        least_above = above.min() if len(above) else np.nextafter(self.median, np.inf)
        return OperatingPoint(float(least_above))

    @cached_property
    def steps(self) -> Floats:
        """Return the thresholds that a slider offers."""
        if self.model:
            return Cutoff().steps()
        return threshold_steps(self.own.raw, self.people.sampling.counts)

    @property
    def applicants(self) -> int:
        """Return the number of people among whom a fixed number of places is shared out."""
        return self.model[0].applicants if self.model else self.people.headcount

    @property
    def column(self) -> AuditedColumn:
        assert self.cohort.roles.audited is not None
        return self.cohort.roles.audited

    def among(self, rows: Ints) -> "ScoredRows":
        """Return the same column, on only these of the cohort's rows."""
        return scored_by(self.cohort.take(rows), self.column)

    def noting(self, *notices: Notice) -> "ScoredRows":
        """Return a copy with these notices ahead of its own."""
        return replace(self, notices=(*notices, *self.notices))

    def shuffled(self, seed: int) -> Ints:
        """Return the audited rows in a random order, whatever their order in the file.

        They are indices into `rows`. From a table of counts it is a sample of people, and a row
        comes once for each person who is drawn from it.
        """
        order = self._order_by_content
        size = len(self.rows)
        if self.people.sampling.counts is None:
            return order[np.random.default_rng(seed).permutation(size)]
        drawn = self.people.sampling.take(order).sample(size, max(size, _LEAST_SAMPLED), seed)
        return order[drawn]

    @cached_property
    def _order_by_content(self) -> Ints:
        frame = self.cohort.frame.iloc[self.rows]
        hashes = pd.util.hash_pandas_object(frame, index=False).to_numpy()
        return np.argsort(hashes, kind="stable")

    def at(self, point: OperatingPoint) -> "Audit":
        """Return the audit at an operating point.

        Costs alone give the cheapest threshold. With nothing stated, scores are cut at the median.
        """
        if point.costs and point.costs.are_by_row:
            row_costs = point.costs.row_costs(self.cohort.frame.iloc[self.rows])
            return replace(self, people=replace(self.people, row_costs=row_costs))._at(point)
        return self._at(point)

    def _at(self, point: OperatingPoint) -> "Audit":
        if not self.has_scores:
            point = OperatingPoint(costs=point.costs)
        elif not point.is_stated:
            point = self.past_median
        cutoff = point.cutoff(self.people, self.applicants)
        if point.threshold is None and not point.holds_rate:
            cutoff = replace(cutoff, value=self._unstated_threshold(point.costs))
        return Audit(self, point, cutoff, self.own.threshold(cutoff))

    def _unstated_threshold(self, costs: Costs | None) -> float:
        if not (costs and self.has_scores):
            return DEFAULT_THRESHOLD
        if not self.has_labels:
            raise InputError(
                "The cheapest threshold cannot be found without labels. Choose the label, or state "
                "a threshold or a rate.",
                "label",
                "threshold",
                "rate",
            )
        return self.own.cheapest(costs)


@dataclass(frozen=True, eq=False)
class Audit:
    """The audited rows, cut into decisions at one operating point.

    Sometimes the figures could be counted another way, as when a column is compared with others on
    fewer rows than it has. `otherwise` then has that other audit, and the doubt to raise if it does
    not pass too.
    """

    subject: ScoredRows
    operating_point: OperatingPoint
    cutoff: Cutoff
    threshold: float
    otherwise: "tuple[Audit, Doubt] | None" = None

    @property
    def name(self) -> str:
        return "Our model" if self.subject.model else self.subject.column.column

    @property
    def cut(self) -> ColumnCut:
        """Return the column and its threshold, even if that was worked out from a rate."""
        point = OperatingPoint(self.threshold, costs=self.operating_point.costs)
        return ColumnCut(self.subject.column, point)

    def priced(self, costs: Costs | None) -> "Audit":
        """Return the same decisions of a column, with their errors priced at these costs."""
        return self.subject.at(self.operating_point.priced(costs, self.threshold))

    @cached_property
    def cheapest_threshold(self) -> float | None:
        """Return the threshold that the costs would set. None without costs, scores and labels."""
        subject = self.subject
        costs = self.operating_point.costs
        if not (costs and subject.has_scores and subject.has_labels):
            return None
        if subject.model:  # its held-out labels must not choose its threshold
            return costs.threshold
        return subject.own.cheapest(costs)

    @cached_property
    def doubts(self) -> Doubts:
        """Return the reasons for which a pass might have to be withdrawn."""
        if self.subject.model:
            result, point = self.subject.model
            return result.metrics.doubts_at(point)
        doubts = column_doubts(self.subject, self.decisions)
        if self.otherwise is None:
            return doubts
        other, doubt = self.otherwise
        return doubts.needing(other.process(other.name), doubt)

    def process(self, name: str, baseline: "Audit | None" = None) -> Process:
        """Return the decisions counted by group, paired with a `baseline`'s on the same rows."""
        if self.subject.model:
            result, point = self.subject.model
            return result.process(point, name)
        people = self.subject.people
        baseline_decisions = None
        if baseline:  # its favourable decision may be the other one
            baseline_decisions = baseline.favoured == people.favourable_is_positive
        return Process.of(name, people, self.decisions, baseline_decisions, doubts=self.doubts)

    @cached_property
    def decisions(self) -> Mask:
        """Return whether each row's decision is positive, which need not be favourable."""
        return self.subject.own.decisions(self.threshold)

    @cached_property
    def counts(self) -> Counts:
        return self.subject.people.count(self.decisions)

    @property
    def favoured(self) -> Mask:
        """Return whether each row is selected: whether it gets the favourable decision."""
        return self.decisions == self.subject.people.favourable_is_positive

    @property
    def cautions(self) -> list[Notice]:
        """Return the notices that depend on the operating point."""
        if self.subject.model:
            result, point = self.subject.model
            return result.metrics.cautions[point]
        cautions = setting_cautions(self.counts, self.subject.decided)
        if not self.operating_point.holds_rate:
            return cautions
        people = self.subject.people
        reached_rate = people.share(self.favoured)
        asked_rate = self.cutoff.value
        miss = abs(reached_rate - asked_rate)
        if miss >= max(1 / people.headcount, _VISIBLE_MISS):
            cause = "People with the same score get the same decision, so no threshold is nearer."
            notice = rate_missed(reached_rate, asked_rate, cause)
            cautions.append(replace(notice, warning=miss > _NOTABLE_MISS))
        return cautions

    @property
    def notices(self) -> list[Notice]:
        return [*self.cautions, *self.subject.notices]


def kept_column(work: Workspace, roles: Roles) -> ScoredRows:
    """Return `read_column`'s result, from the workspace's cache if it is there."""
    return work.kept("column", roles, lambda _: read_column(work.sources, roles))


def read_column(sources: Sources, roles: Roles) -> ScoredRows:
    """Return the column that `roles` says to audit, with the people whom it is about."""
    roles = roles.spelt_for(sources.table)
    audited = roles.audited
    if audited is None:
        raise InputError("Name the column of decisions or scores to audit.", "prediction", "score")
    if roles.label == audited.column:  # a hiring log, whose one outcome is the decision
        favourable = None if audited.is_score else roles.favourable
        roles = replace(roles, label=None, favourable=favourable)
    table = sources.table
    if roles.selected == audited.column:
        table = by_decision(table, roles.count, audited.column)
    cohort = build_cohort(Sources(table), replace(roles, new_where=None), needs_label=False)
    return scored_by(cohort, audited)


def scored_by(cohort: Cohort, audited: AuditedColumn) -> ScoredRows:
    """Return the cohort's rows that have a value in the audited column, read as scores."""
    values = cohort.frame[audited.column]
    scores = read_scores(values, audited, cohort.outcome)
    rows = np.flatnonzero(~np.isnan(scores))
    if not len(rows):
        raise empty_column(audited.column)
    people = cohort.people.take(rows)
    blank_rows = cohort.rows_in(np.isnan(scores))
    scores = scores[rows]
    if blank_rows:
        people = people.without_empty_groups()
    sizes = sizes_of(cohort.summed, values.index)
    decided = decisions_as_named(values, audited, cohort.outcome, cohort.roles.calls, sizes)
    unplaced = [] if audited.is_score else unplaced_values(values, decided, cohort.roles)

    notices = []
    ranks = scores
    if cohort.summed and cohort.is_cut(audited.column):  # means do not rank people, but sides do
        own_scores = OwnScores(scores, people, audited.sign)
        ranks = own_scores.decisions(cohort.summed.cut[audited.column]).astype(float)
    if looks_reversed(ranks, people.labels, people.sampling.counts):
        notices.append(upside_down_caution(audited, cohort.outcome))
    if blank_rows:
        notices.append(_blank_rows_notice(audited.column, blank_rows))
    if unplaced:
        notices.append(_unplaced_notice(audited.column, unplaced))
    notices += group_cautions(people.as_independent().count(scores > 0))
    notices += cohort.notices
    # A table of counts that is read as people makes every figure wrong, so that warning leads.
    notices.sort(key=lambda notice: notice.code != "looks_like_counts")
    return ScoredRows(
        cohort,
        rows,
        people,
        scores,
        has_scores=audited.is_score,
        row_counts=RowCounts(cohort.rows_read, people.headcount, people.headcount),
        notices=tuple(notices),
        decided=decided,
        unplaced=tuple(unplaced),
    )


def _blank_rows_notice(column: str, rows: int) -> Notice:
    template = "Left out {rows} with nothing in {column}."
    message = Text(template, rows=counted(rows, "row"), column=Column(column))
    return Notice("no_decision", message, warning=True)


def _unplaced_notice(column: str, values: Sequence[str]) -> Notice:
    message = Text(
        "In {column}, it is not known whether to count {values} as favourable, unfavourable or no "
        "decision, so a pass must hold each way. To settle it, keep only the values that are "
        "decisions, and name every favourable one.",
        column=Column(column),
        values=listed(Cell, values, joiner="or"),
    )
    return Notice("unplaced_decisions", message, settings=("where", "favoured"))


def audit_model(result: Tradeoff, point: int) -> Audit:
    """Return the audit of one point of our frontier, on the held-out rows."""
    subject = ScoredRows(
        result.cohort,
        result.split.scored,
        result.frontier.people,
        result.frontier.scores(point),
        has_scores=True,
        row_counts=result.rows,
        notices=result.notices,
        decided=result.cohort.outcome,
        model=(result, point),
    )
    threshold = float(result.frontier.thresholds[point])
    return Audit(subject, result.settings.operating_point, result.frontier.cutoff, threshold)


def column_doubts(subject: ScoredRows, decisions: Mask, among: Ints | None = None) -> Doubts:
    """Return the other ways to read a column's decisions, under each of which a pass must hold.

    They come from cells that could not be read, values on neither side, and blanks. `decisions` has
    one entry for each audited row. `among` limits the readings to those of the cohort's rows.
    """
    cohort = subject.cohort
    column = subject.column.column
    rows = np.arange(len(cohort)) if among is None else among
    people = cohort.people.take(rows)
    coded = np.full(len(cohort), _NO_DECISION)
    coded[subject.rows] = decisions
    coded = coded[rows]

    standing_doubt = misreading(subject.notices)  # it withdraws a pass whatever the figures are
    readings = list(unread_readings(people, coded, cohort.unread_in(column)[rows]))
    if len(subject.unplaced) > MOST_UNPLACED:  # too many to try each way
        standing_doubt = standing_doubt or UNPLACED
    elif subject.unplaced:
        values = as_categories(cohort.frame[column])[rows]
        rows_by_value = [values == value for value in subject.unplaced]
        readings += unplaced_readings(people, coded, rows_by_value)
    readings += blank_readings(people, coded)
    return Doubts(standing_doubt, tuple(readings), is_assumed=cohort.outcome.is_assumed)
