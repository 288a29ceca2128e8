"""What is audited: one of our models, or a column of decisions or scores."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.analyses.cautions import group_cautions, rate_missed, setting_cautions
from fairshift.analyses.cohort import Cohort, RowCounts, gather
from fairshift.analyses.settings import Sources
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.counts import Counts, LabelsAndGroups
from fairshift.metrics.operating import DEFAULT_THRESHOLD, Costs, Cutoff, OperatingPoint
from fairshift.metrics.thresholds import threshold_steps
from fairshift.notices import InputError, Notice, counted, quoted
from fairshift.tables.decisions import read_scores
from fairshift.tables.labels import UNKNOWN
from fairshift.tables.roles import Roles

_NOTABLE = 0.005


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """`rows` are the cohort's rows that have `scores`. Plain decisions are the scores 0 and 1.

    `model` is the frontier and the point that the scores came from, if they are ours.
    """

    cohort: Cohort
    rows: Ints
    people: LabelsAndGroups
    scores: Floats
    has_scores: bool
    row_counts: RowCounts
    notices: tuple[Notice, ...]
    model: tuple[Tradeoff, int] | None = None

    @property
    def has_labels(self) -> bool:
        return bool(np.any(self.people.labels != UNKNOWN))

    @cached_property
    def steps(self) -> Floats:
        return Cutoff().steps() if self.model else threshold_steps(self.scores)

    @property
    def first_threshold(self) -> float:
        if self.scores.min() >= 0 and self.scores.max() <= 1:
            return DEFAULT_THRESHOLD
        return float(self.steps[len(self.steps) // 2])

    @property
    def applicants(self) -> int:
        """The people among whom places are shared out."""
        return len(self.model[0].split.applicants(self.cohort) if self.model else self.rows)

    def shuffled(self, seed: int) -> Ints:
        """A random order of the audited rows that does not depend on their order in the file."""
        return self._by_content[np.random.default_rng(seed).permutation(len(self.rows))]

    @cached_property
    def _by_content(self) -> Ints:
        frame = self.cohort.frame.iloc[self.rows]
        return np.argsort(pd.util.hash_pandas_object(frame, index=False).to_numpy(), kind="stable")

    def at(self, point: OperatingPoint) -> "Audit":
        """Decide by someone else's scores. Costs alone give the cheapest threshold."""
        if not self.has_scores:
            point = OperatingPoint(costs=point.costs)
        cutoff = point.cutoff(self.people, self.applicants)
        if point.threshold is None and not point.holds_rate:
            cutoff = replace(cutoff, value=self._unstated_threshold(point.costs))
        return Audit(self, point, cutoff, cutoff.threshold_among(self.scores))

    def _unstated_threshold(self, costs: Costs | None) -> float:
        if not (costs and self.has_scores):
            return self.first_threshold
        if not self.has_labels:
            raise InputError(
                "The cheapest threshold cannot be found without labels. Choose the label, or state "
                "a threshold or a rate.",
                "label",
                "threshold",
                "rate",
            )
        return costs.cheapest(self.scores, self.people.labels)


@dataclass(frozen=True, eq=False)
class Audit:
    """The audited rows at one operating point."""

    subject: ScoredRows
    operating_point: OperatingPoint
    cutoff: Cutoff
    threshold: float

    @cached_property
    def decisions(self) -> Mask:
        return self.subject.scores >= self.threshold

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
        found = setting_cautions(self.counts, self.subject.cohort.outcome)
        reached, asked = float(self.favoured.mean()), self.cutoff.value
        if self.operating_point.holds_rate and abs(reached - asked) * len(self.favoured) >= 1:
            cause = "People with one score get one decision, so no threshold comes nearer."
            tied = rate_missed(reached, asked, cause)
            found.append(replace(tied, warning=abs(reached - asked) > _NOTABLE))
        return found

    @property
    def notices(self) -> list[Notice]:
        return [*self.cautions, *self.subject.notices]


def read_column(sources: Sources, roles: Roles) -> ScoredRows:
    roles = roles.spelt_for(sources.table)
    if roles.audited is None:
        raise InputError("Name the column of decisions or scores to audit.", "prediction", "score")
    if roles.label == roles.audited.column:  # a hiring log, whose one outcome is the decision
        keeps_sides = not roles.audited.is_score
        roles = replace(roles, label=None, favourable=roles.favourable if keeps_sides else None)
    cohort = gather(Sources(sources.table), replace(roles, new_where=None), needs_label=False)
    assert roles.audited is not None
    column = roles.audited.column
    scores = read_scores(cohort.frame[column], roles.audited.is_score, cohort.outcome)
    rows = np.flatnonzero(~np.isnan(scores))
    if not len(rows):
        raise InputError(f"Column {quoted(column)} is empty. Choose another column to audit.")
    people, notices = cohort.people.take(rows), []
    if lacking := len(cohort) - len(rows):
        message = f"Left out {counted(lacking, 'row')} with nothing in {quoted(column)}."
        notices.append(Notice("no_decision", message, warning=True))
    notices += [*group_cautions(people.count(scores[rows] > 0)), *cohort.notices]
    row_counts = RowCounts(cohort.rows_read, len(rows), len(rows))
    return ScoredRows(
        cohort, rows, people, scores[rows], roles.audited.is_score, row_counts, tuple(notices)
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
        model=(result, point),
    )
    cutoff, threshold = result.frontier.cutoff, float(result.frontier.thresholds[point])
    return Audit(subject, result.settings.operating_point, cutoff, threshold)
