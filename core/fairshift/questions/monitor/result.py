"""The result of monitoring a log."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib.metadata import version

import pandas as pd

from fairshift.arrays import Ints
from fairshift.caching import cached_property
from fairshift.cohort.cohort import RowCounts, public_names
from fairshift.metrics.cell_suppression import pooled
from fairshift.metrics.definitions import Metric
from fairshift.metrics.disclosure import as_shown
from fairshift.metrics.finding import Finding
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.scorecard import scorecard_record
from fairshift.metrics.standard import Standard
from fairshift.notices import Notice, Progress, without_cells
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.monitor import charts, disclosure, words
from fairshift.questions.monitor.analysis import Monitor, Period, analyse_log
from fairshift.questions.monitor.explaining import (
    as_two_populations,
    explain_period,
    explanation_blocks,
)
from fairshift.questions.monitor.judging import judge_log
from fairshift.questions.monitor.log import LogSources, Monitoring, read_log
from fairshift.questions.shared.result import Record, Result, finding_record
from fairshift.render.blocks import (
    Aside,
    Block,
    Bullets,
    Charts,
    Heading,
    Sheet,
    under,
)
from fairshift.render.finding import worded
from fairshift.render.html import Report
from fairshift.render.scene import Chart, Scene
from fairshift.render.sheets import audit_figures, groups_for_reading
from fairshift.text import Audience


class MonitorResult(Result):
    """How a deployed process has fared, period after period.

    Attributes
    ----------
    periods : pandas.DataFrame
        A row for each period, oldest first: its figures, their estimates and its alerts.
    finding : Finding
        The verdict on the standard, as things stand now.
    needs_attention : bool
        Whether a change stands, the log fails its standard, or a stated target is not met for more
        than want of people. The command then exits with status 3.
    """

    _PICKLED = ("finding", "needs_attention", "periods")

    def __init__(
        self,
        work: Workspace,
        others: LogSources,
        roles: Roles,
        asked: Monitoring,
        point: OperatingPoint,
        standard: Standard,
        *,
        score: AuditedColumn | None = None,
        quality: Metric = Metric.ACCURACY,
        fairness: Metric | None = None,
    ) -> None:
        def analyse(progress: Progress) -> Monitor:
            progress(0, "Putting the log in order")
            log = read_log(work.sources.table, others, roles, asked, point, score)
            log.subject.people.need_recorded()
            return analyse_log(log, asked.matters, progress)

        analysis = work.kept("monitor", (others.marks, roles, asked, point, score), analyse)
        # A ratio of 0 switches the gate off. It is no target, so the verdict is on the usual one.
        is_gated = standard.min_impact_ratio != 0 or standard.max_gap is not None
        if standard.min_impact_ratio == 0:
            standard = replace(standard, min_impact_ratio=None)
        self.analysis, self.standard, self._quality = analysis, standard, quality
        self._drawn = quality, fairness or standard.main.metric, standard.main
        self.audience = Audience(roles.display_names)
        self._files = (work.files.table, *others.marks)
        self._judged = judge_log(analysis, standard)
        found = self._judged.finding
        self.card = words.log_card(analysis, self._judged, words.log_advice(analysis, found))
        self.finding = worded(found, self.card)
        is_unproven = standard.has_target and not found.passes(beyond_chance=True)
        self._misses = is_gated and (found.may_fail or is_unproven)
        self.needs_attention = bool(analysis.standing) or self._misses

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

    def unmet(self) -> Mapping[str, Finding] | None:
        if not self.needs_attention:
            return None
        return {"": self.finding} if self._misses else {}  # its card says what has changed

    def figures(self) -> Record:
        monitor = self.analysis
        used = sum(round(float(each.counts.everyone.n)) for each in monitor.periods)
        standing = zip(monitor.standing, words.standing_messages(monitor), strict=True)
        return {
            **finding_record(self.finding),
            "rows": asdict(RowCounts(monitor.log.subject.row_counts.read, used, used)),
            "periods": list(map(self._period_record, monitor.periods, monitor.log.rows)),
            "standing": [
                {"code": c.latest.signal, "since": monitor.periods[c.start].name, "message": text}
                for c, text in standing
            ],
        }

    def _period_record(self, period: Period, rows: Ints) -> Record:
        log, finding = self.analysis.log, period.finding(self.standard)
        scores = log.score_quality(rows)
        alerts = zip(period.alerts, words.alert_messages(self.analysis, period), strict=True)
        return {
            "period": period.name,
            "is_baseline": period.is_baseline,
            "is_partial": period.is_partial,
            "scorecard": scorecard_record(period.counts, scores=scores),
            "estimated": period.estimated and scorecard_record(period.estimated),
            "alerts": [{"code": alert.signal, "message": message} for alert, message in alerts],
            "labelled_share": period.labelled,
            "meets_target": finding.passes(beyond_chance=True)
            if finding and self.standard.has_target
            else None,
        }

    def blocks(self) -> list[Block]:
        return [
            self.card,
            self.period_blocks()[0],
            Bullets(self.standing_changes),
            Aside(self.source),
        ]

    def chart(self) -> Chart:
        return replace(charts.rates_chart(self.analysis, self.standard.main), moving=())

    def as_report(self) -> Report:
        monitor, shown = self.analysis, disclosure.discreet_log(self.analysis)
        counts = pooled(self._judged.counts)
        told = replace(self._judged, finding=as_shown(self._judged.finding, counts), counts=counts)
        pooling = disclosure.LOG_POOLING if disclosure.has_small_groups(monitor) else ""
        first: list[Block] = [
            words.log_card(shown, told, words.log_advice(monitor, self.finding)),
            Aside(words.log_source(shown), pooling),
        ]
        has_figures = any(each.counts.everyone.n for each in shown.periods)
        drawn = charts.monitor_charts(shown, *self._drawn) if has_figures else []
        has_estimates = any(each.estimated is not None for each in shown.periods)
        alerts = [
            text for each in shown.periods[::-1] for text in words.alert_messages(shown, each)
        ]
        cautions = sorted(without_cells(self.notices, self.quotable()), key=lambda n: not n.warning)
        hashes = [f"{each.name} has SHA-256 {each.sha256}." for each in self._files]
        rest = [
            Charts(*(replace(each, moving=()) for each in drawn)),
            *under("Changes that stand", Bullets(words.standing_messages(shown))),
            *under("Every alert", Bullets(alerts)),
            *self._reported_why(),
            Heading("Every period, with 95% intervals"),
            Sheet(words.periods_for_reading(shown, self._quality, self.standard)),
            Aside(words.ESTIMATES if has_estimates else ""),
            *under("Take care", Bullets([each.message for each in cautions])),
            Aside(f"fairshift {version('fairshift')}.", *hashes),
        ]
        return Report(f"Monitoring: {self._files[0].name}", first, rest)

    def _reported_why(self) -> list[Block]:
        monitor = self.analysis
        if monitor.periods[monitor.telling].is_baseline:
            return []
        found = disclosure.discreet_explanation(explain_period(monitor, monitor.telling), monitor)
        heading = f"How {found.period.spoken} differs from the baseline"
        return under(heading, *explanation_blocks(found)) if found.changes else []

    # The parts of the Monitor page.

    @property
    def standing_changes(self) -> list[str]:
        return words.standing_messages(self.analysis)

    @property
    def source(self) -> str:
        return words.log_source(self.analysis)

    def scene(self) -> Scene:
        return charts.monitor_scene(self.analysis, *self._drawn)

    def why_blocks(self, at: int) -> list[Block]:
        found = explain_period(self.analysis, at)
        return [*explanation_blocks(found), Charts(*charts.moved_in_period(found))]

    def period_blocks(self) -> list[Block]:
        return [
            Sheet(words.periods_for_reading(self.analysis, self._quality, self.standard)),
            Aside(words.ESTIMATES),
        ]

    def group_blocks(self, at: int) -> list[Block]:
        period = self.analysis.periods[at]
        finding = judge_decisions(period.counts, self.finding.criterion)
        return [groups_for_reading(period.counts, finding, audit_figures(period.has_labels))]

    def as_two_populations(self, at: int) -> tuple[pd.DataFrame, pd.DataFrame, Roles, str]:
        """The baseline and one period as tables for Shift, their roles, and who they are."""
        old, new = words.baseline_periods(self.analysis), self.analysis.periods[at].spoken
        who = f"The old people are {old}, and the new are {new}."
        return *as_two_populations(self.analysis, at), who
