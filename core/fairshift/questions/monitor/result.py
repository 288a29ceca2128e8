"""The result of monitoring a log."""

from collections.abc import Mapping
from dataclasses import asdict, replace

import pandas as pd

from fairshift.caching import cached_property
from fairshift.cohort.cohort import RowCounts, public_names
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.finding import Finding, judge
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.scorecard import scorecard_record
from fairshift.notices import Notice, Progress, without_cells
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.monitor.analysis import Monitor, Period, analyse_log, judge_log
from fairshift.questions.monitor.charts import monitor_scene, moved_in_period, rates_chart
from fairshift.questions.monitor.explaining import (
    as_two_populations,
    explain_period,
    explanation_blocks,
)
from fairshift.questions.monitor.log import LogSources, Monitoring, read_log
from fairshift.questions.monitor.report import monitor_report
from fairshift.questions.monitor.words import (
    ESTIMATES,
    alert_messages,
    baseline_periods,
    log_advice,
    log_headline,
    log_source,
    periods_for_reading,
    periods_sheet,
    standing_messages,
)
from fairshift.questions.result import Record, Result, finding_record
from fairshift.questions.workspace import Workspace
from fairshift.render.blocks import Aside, Block, Bullets, Charts, Lead, Say, Sheet
from fairshift.render.finding import worded
from fairshift.render.html import Report
from fairshift.render.scene import Chart, Scene
from fairshift.render.sheets import audit_figures, groups_for_reading


class MonitorResult(Result):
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
        work: Workspace,
        others: LogSources,
        roles: Roles,
        asked: Monitoring,
        point: OperatingPoint,
        target: float | None = None,
        *,
        score: AuditedColumn | None = None,
        shown: tuple[Metric, Metric] = (Metric.ACCURACY, Metric.IMPACT_RATIO),
    ) -> None:
        def analyse(progress: Progress) -> Monitor:
            progress(0, "Putting the log in order")
            log = read_log(work.sources.table, others, roles, asked, point, score)
            return analyse_log(log, asked.matters, progress)

        analysis = work.kept("monitor", (others.marks, roles, asked, point, score), analyse)
        self.analysis, self.target, self._shown = analysis, target, shown
        self._files = (work.files.table, *others.marks)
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

    def unmet(self) -> Mapping[str, Finding] | None:
        return {} if self.needs_attention else None  # its headline says why

    def figures(self) -> Record:
        monitor = self.analysis
        used = sum(round(float(each.counts.everyone.n)) for each in monitor.periods)
        standing = zip(monitor.standing, standing_messages(monitor), strict=True)
        return {
            "finding": finding_record(self.finding),
            "rows": asdict(RowCounts(monitor.log.subject.row_counts.read, used, used)),
            "periods": list(map(self._period_record, monitor.periods)),
            "standing": [
                {"code": c.latest.signal, "since": monitor.periods[c.start].name, "message": text}
                for c, text in standing
            ],
        }

    def _period_record(self, period: Period) -> Record:
        alerts = zip(period.alerts, alert_messages(self.analysis, period), strict=True)
        return {
            "period": period.name,
            "is_baseline": period.is_baseline,
            "is_partial": period.is_partial,
            "scorecard": scorecard_record(period.counts),
            "estimated": period.estimated and scorecard_record(period.estimated),
            "alerts": [{"code": alert.signal, "message": message} for alert, message in alerts],
            "labelled_share": period.labelled,
            "meets_target": period.meets(self.target),
        }

    def blocks(self) -> list[Block]:
        return [
            Lead(self.finding.sentence),
            Say("What to do:", self.advice),
            self.period_blocks()[0],
            Bullets(self.standing_changes),
            Aside(self.source),
        ]

    def chart(self) -> Chart:
        return replace(rates_chart(self.analysis), moving=())

    def as_report(self) -> Report:
        cautions = without_cells(self.notices, self.quotable())
        return monitor_report(
            self.analysis, self._judged, cautions, self._files, *self._shown, self.target
        )

    # The parts of the Monitor page.

    @property
    def advice(self) -> str:
        return log_advice(self.analysis, self.finding)

    @property
    def standing_changes(self) -> list[str]:
        return standing_messages(self.analysis)

    @property
    def source(self) -> str:
        return log_source(self.analysis)

    def scene(self) -> Scene:
        return monitor_scene(self.analysis, *self._shown, self.target)

    def why_blocks(self, at: int) -> list[Block]:
        found = explain_period(self.analysis, at)
        return [*explanation_blocks(found), Charts(*moved_in_period(found))]

    def period_blocks(self) -> list[Block]:
        return [
            Sheet(periods_for_reading(self.analysis, *self._shown, self.target)),
            Aside(ESTIMATES),
        ]

    def group_blocks(self, at: int) -> list[Block]:
        period = self.analysis.periods[at]
        finding = judge(period.counts, self.finding.target)
        return [Sheet(groups_for_reading(period.counts, finding, audit_figures(period.has_labels)))]

    def as_two_populations(self, at: int) -> tuple[pd.DataFrame, pd.DataFrame, Roles, str]:
        """The baseline and one period as tables for Shift, their roles, and who they are."""
        old, new = baseline_periods(self.analysis), self.analysis.periods[at].spoken
        return *as_two_populations(
            self.analysis, at
        ), f"The old people are {old}, and the new are {new}."
