"""What is audited: one of our models, or a column of decisions or scores."""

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
from fairshift.notices import InputError, Notice, counted, listed, quoted
from fairshift.people.counted import by_decision
from fairshift.people.decisions import (
    decisions_as_named,
    looks_upside_down,
    read_scores,
    unplaced_values,
    upside_down_caution,
)
from fairshift.people.labels import UNKNOWN, Outcome, empty_column
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.workspace import Workspace
from fairshift.reading.table import as_categories

_VISIBLE_MISS, _NOTABLE_MISS = 0.001, 0.005
_LEAST_SAMPLED = 50_000


class ColumnCut(NamedTuple):
    """A column of the user's, and how any scores in it become decisions."""

    column: AuditedColumn
    point: OperatingPoint


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """`rows` are the cohort's rows that have `scores`. Plain decisions are the scores 0 and 1.

    A higher score is the more positive, whichever way up the user's are. `decided` names the
    decisions. `model` is the frontier and the point that the scores came from, if they are ours.
    `unplaced` are the decisions that nothing puts on one side.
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
    def own(self) -> OwnScores:
        audited = self.cohort.roles.audited
        sign = audited.sign if audited and not self.model else 1
        return OwnScores(self.scores, self.people, sign)

    @property
    def high_is_wanted(self) -> bool:
        return self.people.favourable_is_positive == (self.own.sign > 0)

    @cached_property
    def median(self) -> float:
        raw, masses = self.own.raw, self.people.sampling.masses
        up, down = (weighted_quantiles(side * raw, np.array([0.5]), masses)[0] for side in (1, -1))
        return float(up - down) / 2

    @property
    def past_median(self) -> OperatingPoint:
        """Favour those whose score is better than the median."""
        above = self.own.raw[self.own.raw > self.median]
        least = above.min() if len(above) else np.nextafter(self.median, np.inf)
        return OperatingPoint(float(least) if self.high_is_wanted else self.median)

    @cached_property
    def steps(self) -> Floats:
        if self.model:
            return Cutoff().steps()
        return threshold_steps(self.own.raw, self.people.sampling.counts)

    @property
    def applicants(self) -> int:
        """The people among whom places are shared out."""
        return self.model[0].applicants if self.model else self.people.headcount

    @property
    def column(self) -> AuditedColumn:
        assert self.cohort.roles.audited is not None
        return self.cohort.roles.audited

    def among(self, rows: Ints) -> "ScoredRows":
        """The same column, on only these of the cohort's rows."""
        return scored_by(self.cohort.take(rows), self.column)

    def noting(self, *notices: Notice) -> "ScoredRows":
        return replace(self, notices=(*notices, *self.notices))

    def shuffled(self, seed: int) -> Ints:
        """A random order of the audited rows that does not depend on their order in the file.

        From a table of counts it is a sample of people, and a row comes once for each.
        """
        order, size = self._by_content, len(self.rows)
        if self.people.sampling.counts is None:
            return order[np.random.default_rng(seed).permutation(size)]
        return order[self.people.sampling.take(order).sample(size, max(size, _LEAST_SAMPLED), seed)]

    @cached_property
    def _by_content(self) -> Ints:
        frame = self.cohort.frame.iloc[self.rows]
        return np.argsort(pd.util.hash_pandas_object(frame, index=False).to_numpy(), kind="stable")

    def at(self, point: OperatingPoint) -> "Audit":
        """Costs alone give the cheapest threshold. With nothing stated, the median is the cut."""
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
    """The audited rows at one operating point.

    Where its figures could be counted another way, as when it is compared with others on fewer rows
    than it has, `otherwise` has that audit, with the doubt if it does not pass too.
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
        """With the threshold that any rate came to."""
        point = OperatingPoint(self.threshold, costs=self.operating_point.costs)
        return ColumnCut(self.subject.column, point)

    @cached_property
    def doubts(self) -> Doubts:
        if self.subject.model:
            result, point = self.subject.model
            return result.metrics.doubts_at(point)
        own = column_doubts(self.subject, self.decisions)
        if self.otherwise is None:
            return own
        other, doubt = self.otherwise
        return own.needing(other.process(other.name), doubt)

    def process(self, name: str, baseline: "Audit | None" = None) -> Process:
        if self.subject.model:
            result, point = self.subject.model
            return result.process(point, name)
        people = self.subject.people
        before = baseline.favoured == people.favourable_is_positive if baseline else None
        return Process.of(name, people, self.decisions, before, doubts=self.doubts)

    @cached_property
    def decisions(self) -> Mask:
        return self.subject.own.decisions(self.threshold)

    @cached_property
    def counts(self) -> Counts:
        return self.subject.people.count(self.decisions)

    @property
    def favoured(self) -> Mask:
        return self.decisions == self.subject.people.favourable_is_positive

    @property
    def cautions(self) -> list[Notice]:
        if self.subject.model:
            result, point = self.subject.model
            return result.metrics.cautions[point]
        people = self.subject.people
        found = setting_cautions(self.counts, self.subject.decided)
        reached, asked = people.share(self.favoured), self.cutoff.value
        is_off = abs(reached - asked) >= max(1 / people.headcount, _VISIBLE_MISS)
        if self.operating_point.holds_rate and is_off:
            cause = "People with one score get one decision, so no threshold comes nearer."
            tied = rate_missed(reached, asked, cause)
            found.append(replace(tied, warning=abs(reached - asked) > _NOTABLE_MISS))
        return found

    @property
    def notices(self) -> list[Notice]:
        return [*self.cautions, *self.subject.notices]


def kept_column(work: Workspace, roles: Roles) -> ScoredRows:
    return work.kept("column", roles, lambda _: read_column(work.sources, roles))


def read_column(sources: Sources, roles: Roles) -> ScoredRows:
    roles = roles.spelt_for(sources.table)
    if (audited := roles.audited) is None:
        raise InputError("Name the column of decisions or scores to audit.", "prediction", "score")
    if roles.label == audited.column:  # a hiring log, whose one outcome is the decision
        keeps_sides = not audited.is_score
        roles = replace(roles, label=None, favourable=roles.favourable if keeps_sides else None)
    table = sources.table
    if roles.selected == audited.column:
        table = by_decision(table, roles.count, audited.column)
    cohort = build_cohort(Sources(table), replace(roles, new_where=None), needs_label=False)
    return scored_by(cohort, audited)


def scored_by(cohort: Cohort, audited: AuditedColumn) -> ScoredRows:
    values, name = cohort.frame[audited.column], quoted(audited.column)
    scores = read_scores(values, audited, cohort.outcome)
    rows = np.flatnonzero(~np.isnan(scores))
    if not len(rows):
        raise empty_column(audited.column)
    people, scores, notices = cohort.people.take(rows), scores[rows], []
    if lacking := len(cohort) - len(rows):
        people = people.without_empty_groups()
        message = f"Left out {counted(lacking, 'row')} with nothing in {name}."
        notices.append(Notice("no_decision", message, warning=True))
    if looks_upside_down(scores, people.labels, people.sampling.counts):
        notices.insert(0, upside_down_caution(audited, cohort.outcome))
    decided = decisions_as_named(values, audited, cohort.outcome, cohort.roles.calls)
    unplaced = [] if audited.is_score else unplaced_values(values, decided, cohort.roles)
    if unplaced:
        message = (
            f"In {name}, {listed(unplaced, joiner='or')} could be favourable, unfavourable or no "
            "decision, so a pass must hold for each. To settle it, keep only the values that are "
            "decisions, and name every one that people want."
        )
        notices.append(Notice("unplaced_decisions", message, settings=("where", "favoured")))
    notices += [*group_cautions(people.as_independent().count(scores > 0)), *cohort.notices]
    return ScoredRows(
        cohort,
        rows,
        people,
        scores,
        audited.is_score,
        RowCounts(cohort.rows_read, people.headcount, people.headcount),
        tuple(sorted(notices, key=lambda notice: notice.code != "looks_like_counts")),
        decided,
        unplaced=tuple(unplaced),
    )


def audit_model(result: Tradeoff, point: int) -> Audit:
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
    cutoff, threshold = result.frontier.cutoff, float(result.frontier.thresholds[point])
    return Audit(subject, result.settings.operating_point, cutoff, threshold)


def column_doubts(subject: ScoredRows, decisions: Mask, among: Ints | None = None) -> Doubts:
    """What the table leaves open about these decisions, `among` the cohort's rows."""
    cohort, always = subject.cohort, misreading(subject.notices)
    rows = np.arange(len(cohort)) if among is None else among
    placed = np.full(len(cohort), -1)
    placed[subject.rows] = decisions
    people, placed, column = cohort.people.take(rows), placed[rows], subject.column.column
    readings = [*unread_readings(people, placed, cohort.unread_in(column)[rows])]
    if len(subject.unplaced) > MOST_UNPLACED:
        always = always or UNPLACED
    elif subject.unplaced:
        values = as_categories(cohort.frame[column])[rows]
        readings += unplaced_readings(people, placed, [values == v for v in subject.unplaced])
    readings += blank_readings(people, placed)
    return Doubts(always, tuple(readings), is_assumed=cohort.outcome.is_assumed)
