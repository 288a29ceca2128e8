"""The result of an audit."""

from collections.abc import Sequence
from functools import reduce

import pandas as pd

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.audit.by_group import law_summary
from fairshift.analyses.audit.causes import rank_proxies
from fairshift.analyses.audit.within import compare_within
from fairshift.analyses.gate import gate_notices, reaches
from fairshift.analyses.review.board import Review
from fairshift.analyses.settings import Settings
from fairshift.api.jobs import Jobs
from fairshift.api.results import ReviewedResult
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.scorecard import Scorecard
from fairshift.notices import InputError, Notice, Spelling
from fairshift.reporting.charts.groups import group_rates_chart
from fairshift.reporting.charts.scene import Chart
from fairshift.reporting.text import audit as audit_words
from fairshift.reporting.text import records, sheets
from fairshift.reporting.text.findings import audit_findings, proxy_finding
from fairshift.reporting.text.records import Record
from fairshift.reporting.text.within import turned_conclusion


class AuditResult(ReviewedResult):
    """How good, and how fair, a column of decisions or scores is.

    Attributes
    ----------
    scorecard : Scorecard
        The figures for everyone, and in `scorecard.groups` for each group.
    threshold : float or None
        The least score that is positive. None for a column of decisions.
    meets_target : bool or None
        Whether every attribute reaches `min_impact_ratio`. None if none was stated.
    """

    def __init__(
        self,
        jobs: Jobs,
        settings: Settings,
        audit: Audit,
        within: Sequence[str] = (),
        target: float | None = None,
        with_law: bool = False,
    ) -> None:
        self._jobs, self._settings, self.analysis, self.target = jobs, settings, audit, target
        self.within = compare_within(audit, within) if within else None
        self.law = law_summary(audit) if with_law and audit.counts.breakdowns else None
        self.threshold = audit.threshold if audit.subject.has_scores else None
        self.meets_target = (
            None if target is None else reaches(audit.counts, Metric.IMPACT_RATIO, target)
        )

    @property
    def scorecard(self) -> Scorecard:
        return Scorecard.of(self.analysis.counts, self.analysis.operating_point.costs)

    @property
    def notices(self) -> list[Notice]:
        gate = () if self.target is None else gate_notices(self.analysis.counts, self.target)
        return [*self.analysis.notices, *gate]

    def record(self, spell: Spelling) -> Record:
        common = records.result_record(self.analysis.subject.row_counts, self.notices, spell)
        return common | records.audit_record(self.analysis, self.within, self.law)

    def review(self) -> Review:
        """Of all the audited rows, with no model of ours beside them."""
        subject, audited = self.analysis.subject, self._settings.roles.audited
        name = "Our model" if subject.model or not audited else audited.column
        review = Review(target=FOUR_FIFTHS if self.target is None else self.target)
        review = self.pinned(review, name, alone=True)
        if subject.cohort.features and (
            found := rank_proxies(subject.cohort, subject.rows[subject.shuffled(0)])
        ):
            return review.with_finding(proxy_finding(self._jobs.files.table.sha256, found))
        return review

    def pinned(self, review: Review, name: str, *, alone: bool = False) -> Review:
        audit, notes = self.analysis, tuple(turned_conclusion(self.within))
        review = self._jobs.pinned_audit(review, name, audit, self._settings, notes, alone=alone)
        sha256 = self._jobs.files.table.sha256
        return reduce(
            Review.with_finding, audit_findings(audit, self.within, self.law, sha256), review
        )

    def chart(self) -> Chart:
        if not self.analysis.counts.breakdowns:
            raise InputError("There are no groups to draw. Name a protected column.", "protected")
        return group_rates_chart(self.analysis.counts[None])

    def summary(self) -> tuple[str, pd.DataFrame]:
        audit = self.analysis
        shown = sheets.audit_figures(audit.subject.has_labels)
        return audit_words.headline(audit, self.within), sheets.groups_for_reading(
            audit.counts, shown
        )
