"""The report of a monitored log."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

from fairshift.analyses.monitor.analysis import Monitor
from fairshift.analyses.monitor.explaining import Explanation
from fairshift.analyses.review.pins import FileMark
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding
from fairshift.reporting.charts.monitor import monitor_charts
from fairshift.reporting.report.templates import filled, table_rows
from fairshift.reporting.text import explanation
from fairshift.reporting.text import monitor as words

# Other notices can quote a cell, and a report holds none.
_KEPT_NOTICES = frozenset(
    {"small_baseline", "empty_periods", "no_estimate", "new_group", "no_period", "no_decision"}
    | {"unmatched_labels", "labels_changed", "upside_down", "looks_like_counts", "filtered"}
    | {"partial_baseline", "late_start"}
)


def monitor_report(
    monitor: Monitor,
    finding: Finding,
    latest: Explanation,
    files: Sequence[FileMark],
    quality: Metric,
    fairness: Metric,
    target: float | None,
) -> bytes:
    alerts = [
        text for each in monitor.periods[::-1] for text in words.alert_messages(monitor, each)
    ]
    return filled(
        "monitor.html",
        [replace(each, moving=()) for each in monitor_charts(monitor, quality, fairness, target)],
        title=f"Monitoring: {files[0].name}",
        verdict=finding.sentence,
        advice=words.advice(monitor, finding),
        source=words.source(monitor),
        standing=words.standing_messages(monitor),
        alerts=alerts,
        explained=latest.period.spoken,
        why=explanation.why(latest),
        changes=table_rows(explanation.changes_sheet(latest)),
        unexplained=explanation.UNEXPLAINED,
        periods=table_rows(words.periods_for_reading(monitor, quality, fairness, target)),
        estimates=words.ESTIMATES * any(each.estimated is not None for each in monitor.periods),
        cautions=[each.message for each in monitor.notices if each.code in _KEPT_NOTICES],
        made_with=version("fairshift"),
        files=files,
    )
