"""The result of an audit."""

from collections.abc import Sequence
from functools import reduce

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.cohort import public_names
from fairshift.cohort.settings import Settings
from fairshift.metrics.definitions import FOUR_FIFTHS
from fairshift.metrics.finding import Verdict, judge
from fairshift.metrics.scorecard import Scorecard
from fairshift.notices import InputError, Notice, Spelling
from fairshift.questions.audit.analysis import Audit, audit_headline, column_doubts
from fairshift.questions.audit.by_group import crossing_sentences, every_group
from fairshift.questions.audit.local_law_144 import law_summary
from fairshift.questions.audit.proxies import rank_proxies
from fairshift.questions.audit.within import compare_within, turned_conclusion
from fairshift.questions.jobs import Jobs
from fairshift.questions.records import Record, audit_record, result_record
from fairshift.questions.result import ReviewedResult
from fairshift.questions.review.pins import DOUBT
from fairshift.questions.review.review import Review
from fairshift.questions.sections import audit_sections, proxy_section
from fairshift.render.charts import group_rates_chart
from fairshift.render.finding import worded
from fairshift.render.scene import Chart
from fairshift.render.sheets import audit_figures, groups_for_reading
from fairshift.render.small_groups import small_names, without_sentences_on


class AuditResult(ReviewedResult):
    """How good, and how fair, a column of decisions or scores is.

    Attributes
    ----------
    scorecard : Scorecard
        The figures for everyone, and in `scorecard.groups` for each group.
    threshold : float or None
        The least score that is positive. None for a column of decisions.
    finding : Finding
        The verdict on `min_impact_ratio` or, if none was stated, on 0.8.
    meets_target : bool or None
        Whether that verdict passes the gate. None if no target was stated.
    """

    _PICKLED = ("threshold", "meets_target", "scorecard", "finding")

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
        level = FOUR_FIFTHS if target is None else target
        self._doubt = next(column_doubts(audit.subject, audit.decisions, level), "")
        self._doubt = self._doubt or (self.law.doubt(level) if self.law else "")
        model = audit.subject.model
        found = model[0].metrics.finding(model[1], level) if model else judge(audit.counts, level)
        found = found.doubted(self._doubt)
        self._notes = tuple(turned_conclusion(self.within))
        if len(audit.counts.breakdowns) > 1 and not model and found.verdict is not Verdict.FAILS:
            self._notes += tuple(crossing_sentences(judge(every_group(audit), level)))
        self.finding = worded(found, audit_headline(audit, found), *self._notes)
        self.meets_target = None if target is None else found.passes(settings.roles.beyond_chance)

    @cached_property
    def scorecard(self) -> Scorecard:
        return Scorecard.of(self.analysis.counts, self.analysis.operating_point.costs)

    def all_notices(self) -> list[Notice]:
        return [*self.analysis.notices, *(self.within.notices if self.within else ())]

    def quotable(self) -> set[str]:
        subject = self.analysis.subject
        return public_names(subject.cohort, self.analysis.counts, subject.decided)

    def record(self, spell: Spelling) -> Record:
        common = result_record(self.analysis.subject.row_counts, self.notices, spell, self.finding)
        return common | audit_record(self.analysis, self.within, self.law)

    def review(self) -> Review:
        """Of all the audited rows, with no model of ours beside them."""
        subject, audited = self.analysis.subject, self._settings.roles.audited
        name = "Our model" if subject.model or not audited else audited.column
        review = Review(target=self.finding.target)
        review = self.pinned(review, name, alone=True)
        if subject.cohort.features and (
            found := rank_proxies(subject.cohort, subject.rows[subject.shuffled(0)])
        ):
            return review.with_section(proxy_section(self._jobs.files.table.sha256, found))
        return review

    def pinned(self, review: Review, name: str, *, alone: bool = False) -> Review:
        audit, doubt = self.analysis, self._doubt
        if not (alone or audit.subject.model or self.finding.passes()):  # it is recounted on fewer
            doubt = doubt or "on all of its rows it does not meet the target"
        notes = without_sentences_on(small_names(every_group(audit)), self._notes)
        notes = (*notes, *[DOUBT + doubt] * bool(doubt))
        review = self._jobs.pinned_audit(review, name, audit, self._settings, notes, alone=alone)
        sha256 = self._jobs.files.table.sha256
        return reduce(
            Review.with_section, audit_sections(audit, self.within, self.law, sha256), review
        )

    def chart(self) -> Chart:
        if not self.analysis.counts.breakdowns:
            raise InputError("There are no groups to draw. Name a protected column.", "protected")
        return group_rates_chart(self.analysis.counts[None])

    def summary(self) -> tuple[str, pd.DataFrame]:
        audit = self.analysis
        shown = audit_figures(audit.subject.has_labels)
        return self.finding.sentence, groups_for_reading(audit.counts, self.finding, shown)
