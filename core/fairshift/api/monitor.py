"""The result of monitoring a log."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from fairshift.analyses.cohort import RowCounts
from fairshift.analyses.monitor.analysis import Monitor
from fairshift.analyses.monitor.fairness import judge_log
from fairshift.analyses.review.pins import FileMark
from fairshift.analyses.sharing import public_names
from fairshift.api.results import StudyResult
from fairshift.caching import cached_property
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.notices import Notice, Spelling, without_cells
from fairshift.reporting.charts.monitor import rates_chart
from fairshift.reporting.charts.scene import Chart
from fairshift.reporting.report.monitor import monitor_report
from fairshift.reporting.text import monitor as words
from fairshift.reporting.text import records
from fairshift.reporting.text.finding import worded
from fairshift.reporting.text.records import Record


class MonitorResult(StudyResult):
    """How a deployed process has fared, period after period.

    Attributes
    ----------
    periods : pandas.DataFrame
        A row for each period, oldest first: its figures, their estimates and its alerts.
    finding : Finding
        The verdict on `min_impact_ratio` or, if none was stated, on 0.8, as things stand now.
    needs_attention : bool
        Whether a change stands, or a stated target is not met for more than want of people. The
        command then exits with status 3.
    """

    _PICKLED = ("finding", "needs_attention", "periods")

    def __init__(
        self,
        analysis: Monitor,
        files: Sequence[FileMark],
        target: float | None = None,
        quality: Metric = Metric.ACCURACY,
        fairness: Metric = Metric.IMPACT_RATIO,
    ) -> None:
        self.analysis, self._files, self.target = analysis, files, target
        self._figures = quality, fairness
        self._judged = judged = judge_log(analysis, FOUR_FIFTHS if target is None else target)
        self.finding = worded(judged.finding, words.headline(analysis, judged))
        misses = target is not None and not self.finding.passes(beyond_chance=True)
        self.needs_attention = bool(analysis.standing) or misses

    @cached_property
    def periods(self) -> pd.DataFrame:
        return words.periods_sheet(self.analysis)

    def all_notices(self) -> list[Notice]:
        return list(self.analysis.notices)

    def quotable(self) -> set[str]:
        log = self.analysis.log
        counts = log.subject.people.count(log.decisions)
        names = public_names(log.subject.cohort, counts, log.subject.decided)
        return {*names, *log.names, *(each.name for each in self._files)}

    def record(self, spell: Spelling) -> Record:
        used = sum(round(float(each.counts.everyone.n)) for each in self.analysis.periods)
        rows = RowCounts(self.analysis.log.subject.row_counts.read, used, used)
        common = records.result_record(rows, self.notices, spell, self.finding)
        return common | records.monitor_record(self.analysis, self.target)

    def reporter(self) -> Callable[[], bytes]:
        cautions = without_cells(self.notices, self.quotable())
        return monitor_report(
            self.analysis, self._judged, cautions, self._files, *self._figures, self.target
        ).html

    def chart(self) -> Chart:
        return replace(rates_chart(self.analysis), moving=())

    def summary(self) -> tuple[str, pd.DataFrame]:
        sheet = words.periods_for_reading(self.analysis, *self._figures, self.target)
        return self.finding.sentence, sheet
