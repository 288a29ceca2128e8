"""The result of monitoring a log."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.cohort import RowCounts, public_names
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.notices import Notice, Spelling, without_cells
from fairshift.questions.monitor.analysis import Monitor, judge_log
from fairshift.questions.monitor.charts import rates_chart
from fairshift.questions.monitor.report import monitor_report
from fairshift.questions.monitor.words import log_headline, periods_for_reading, periods_sheet
from fairshift.questions.records import Record, monitor_record, result_record
from fairshift.questions.result import StudyResult
from fairshift.questions.workspace import FileMark
from fairshift.render.finding import worded
from fairshift.render.scene import Chart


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
        self.finding = worded(judged.finding, log_headline(analysis, judged))
        misses = target is not None and not self.finding.passes(beyond_chance=True)
        self.needs_attention = bool(analysis.standing) or misses

    @cached_property
    def periods(self) -> pd.DataFrame:
        return periods_sheet(self.analysis)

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
        common = result_record(rows, self.notices, spell, self.finding)
        return common | monitor_record(self.analysis, self.target)

    def reporter(self) -> Callable[[], bytes]:
        cautions = without_cells(self.notices, self.quotable())
        return monitor_report(
            self.analysis, self._judged, cautions, self._files, *self._figures, self.target
        ).html

    def chart(self) -> Chart:
        return replace(rates_chart(self.analysis), moving=())

    def summary(self) -> tuple[str, pd.DataFrame]:
        sheet = periods_for_reading(self.analysis, *self._figures, self.target)
        return self.finding.sentence, sheet
