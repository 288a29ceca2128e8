"""What is audited: one of our models, or a column of decisions or scores."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fairshift.analyses.cautions import group_cautions, setting_cautions
from fairshift.analyses.cohort import Cohort, RowCounts, gather
from fairshift.analyses.settings import Settings, Sources
from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Counts, LabelsAndGroups
from fairshift.metrics.thresholds import threshold_for_places, threshold_steps
from fairshift.models.scored_path import DEFAULT_THRESHOLD, THRESHOLDS
from fairshift.notices import InputError, Notice, Progress, counted, quoted, silent
from fairshift.tables.decisions import read_scores
from fairshift.tables.labels import UNKNOWN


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
        return THRESHOLDS if self.model else threshold_steps(self.scores)

    @property
    def first_threshold(self) -> float:
        if self.scores.min() >= 0 and self.scores.max() <= 1:
            return DEFAULT_THRESHOLD
        return float(self.steps[len(self.steps) // 2])

    def threshold_for(self, places: int) -> float:
        wanted = self.people.favourable_is_positive
        share = places / (self.model[0].applicants if self.model else len(self.rows))
        return threshold_for_places(self.scores, share, wanted)

    def shuffled(self, seed: int) -> Ints:
        """A random order of the audited rows that does not depend on their order in the file."""
        return self._by_content[np.random.default_rng(seed).permutation(len(self.rows))]

    @cached_property
    def _by_content(self) -> Ints:
        frame = self.cohort.frame.iloc[self.rows]
        return np.argsort(pd.util.hash_pandas_object(frame, index=False).to_numpy(), kind="stable")

    def at(self, threshold: float) -> "Audit":
        if not np.isfinite(threshold):
            raise InputError("The threshold must be a number on the scale of the scores.")
        decisions = self.scores >= threshold
        return Audit(self, threshold, decisions, self.people.count(decisions))


@dataclass(frozen=True, eq=False)
class Audit:
    subject: ScoredRows
    threshold: float
    decisions: Mask
    counts: Counts

    @property
    def is_on_a_step(self) -> bool:
        return self.subject.has_scores and self.threshold in self.subject.steps

    @property
    def favoured(self) -> Mask:
        return self.decisions == self.subject.people.favourable_is_positive

    @property
    def cautions(self) -> list[Notice]:
        return setting_cautions(self.counts, self.subject.cohort.outcome)

    @property
    def notices(self) -> list[Notice]:
        return [*self.cautions, *self.subject.notices]


def audit_column(sources: Sources, settings: Settings, progress: Progress = silent) -> ScoredRows:
    roles = settings.roles.spelt_for(sources.table)
    if roles.audited is None:
        raise InputError("Name the column to audit: --prediction COL, or --score COL.")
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


def audit_model(result: Tradeoff, point: int) -> ScoredRows:
    return ScoredRows(
        result.cohort,
        result.split.scored,
        result.frontier.people,
        result.frontier.scores(point),
        has_scores=True,
        row_counts=result.rows,
        notices=result.notices,
        model=(result, point),
    )
