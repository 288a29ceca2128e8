"""The result of monitoring a log."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fairshift.analyses.cohort import RowCounts
from fairshift.analyses.monitor.analysis import Monitor
from fairshift.analyses.monitor.explaining import explain_period
from fairshift.analyses.review.pins import FileMark
from fairshift.api.results import StudyResult
from fairshift.metrics.definitions import Metric
from fairshift.notices import Notice, Spelling
from fairshift.reporting.charts.monitor import rates_chart
from fairshift.reporting.charts.scene import Chart
from fairshift.reporting.report.monitor import monitor_report
from fairshift.reporting.text import monitor as words
from fairshift.reporting.text import records
from fairshift.reporting.text.records import Record


class MonitorResult(StudyResult):
    """How a deployed process has fared, period after period.

    Attributes
    ----------
    periods : pandas.DataFrame
        A row for each period, oldest first: its figures, their estimates and its alerts.
    needs_attention : bool
        Whether the latest period, or the latest whose labels are in, has an alert or misses the
        target. The command then exits with status 3.
    """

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
        self.needs_attention = analysis.needs_attention(target)

    @property
    def periods(self) -> pd.DataFrame:
        return words.periods_sheet(self.analysis)

    @property
    def notices(self) -> list[Notice]:
        return list(self.analysis.notices)

    def record(self, spell: Spelling) -> Record:
        used = sum(round(float(each.counts.everyone.n)) for each in self.analysis.periods)
        rows = RowCounts(self.analysis.log.subject.row_counts.read, used, used)
        common = records.result_record(rows, self.notices, spell)
        return common | records.monitor_record(self.analysis, self.target)

    def html(self) -> bytes:
        latest = explain_period(self.analysis, -1)
        return monitor_report(self.analysis, latest, self._files, *self._figures, self.target)

    def chart(self) -> Chart:
        return replace(rates_chart(self.analysis), moving=())

    def summary(self) -> tuple[str, pd.DataFrame]:
        sheet = words.periods_for_reading(self.analysis, *self._figures, self.target)
        return words.verdict(self.analysis, self.target), sheet
