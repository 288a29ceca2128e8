"""The report of a monitored log."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from fairshift.analyses.monitor.analysis import Monitor
from fairshift.analyses.monitor.explaining import explain_period
from fairshift.analyses.monitor.fairness import LogFinding
from fairshift.analyses.review.pins import FileMark
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import as_shown
from fairshift.metrics.pooling import pooled
from fairshift.notices import Notice
from fairshift.reporting.charts.monitor import monitor_charts
from fairshift.reporting.charts.scene import Chart
from fairshift.reporting.report import discretion
from fairshift.reporting.report.templates import filled, table_rows
from fairshift.reporting.text import explanation
from fairshift.reporting.text import monitor as words


@dataclass(frozen=True, eq=False)
class MonitorReport:
    """All that the report shows, which is far smaller than its file."""

    charts: Sequence[Chart]
    parts: dict[str, object]

    def html(self) -> bytes:
        return filled("monitor.html", self.charts, **self.parts)


def monitor_report(
    monitor: Monitor,
    judged: LogFinding,
    cautions: Sequence[Notice],
    files: Sequence[FileMark],
    quality: Metric,
    fairness: Metric,
    target: float | None,
) -> MonitorReport:
    """The `cautions` must quote no cell."""
    shown, counts = discretion.discreet_log(monitor), pooled(judged.counts)
    told = replace(judged, finding=as_shown(judged.finding, counts), counts=counts)
    has_figures = any(each.counts.everyone.n for each in shown.periods)
    charts = monitor_charts(shown, quality, fairness, target) if has_figures else []
    parts = {
        "title": f"Monitoring: {files[0].name}",
        "verdict": words.headline(shown, told),
        "advice": words.advice(monitor, judged.finding),
        "source": words.source(shown),
        "pooling": discretion.LOG_POOLING * discretion.has_small_groups(monitor),
        "standing": words.standing_messages(shown),
        "alerts": [t for each in shown.periods[::-1] for t in words.alert_messages(shown, each)],
        "periods": table_rows(words.periods_for_reading(shown, quality, fairness, target)),
        "estimates": words.ESTIMATES * any(each.estimated is not None for each in shown.periods),
        "cautions": [each.message for each in sorted(cautions, key=lambda n: not n.warning)],
        "made_with": version("fairshift"),
        "files": files,
    }
    return MonitorReport([replace(each, moving=()) for each in charts], parts | _why(monitor))


def _why(monitor: Monitor) -> dict[str, object]:
    if monitor.periods[monitor.telling].is_baseline:
        return {"explained": ""}
    latest = discretion.discreet_explanation(explain_period(monitor, monitor.telling), monitor)
    return {
        "explained": latest.period.spoken * bool(latest.changes),
        "why": explanation.why(latest),
        "changes": table_rows(explanation.changes_sheet(latest)),
        "unexplained": explanation.UNEXPLAINED,
    }
