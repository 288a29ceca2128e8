"""Disclosure control for a monitoring report, by cell suppression in each period.

A group of under five people is counted with others, so that nobody's outcome can be read from its
rate. Verdicts and alerts still come from the true groups.
"""

from dataclasses import replace

import numpy as np

from fairshift.metrics.cell_suppression import are_few, pooled
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.monitor.alerts import Change, Indicator
from fairshift.questions.monitor.analysis import Monitor, Period
from fairshift.questions.monitor.explaining import Explanation
from fairshift.text import Text

SUPPRESSION_NOTE = Text(
    "So that nobody's outcome can be read, a group with under {least} people in a period is "
    "counted there with others, and a period of so few has no figures. Verdicts and alerts come "
    "from the true groups.",
    least=LEAST_PEOPLE,
)


def suppressed_log(monitor: Monitor) -> Monitor:
    """Return the log with small groups suppressed, and the alerts about them marked as withheld."""
    baseline = monitor.baseline
    return replace(
        monitor,
        baseline=pooled(baseline),
        periods=tuple(_suppressed_period(period, baseline) for period in monitor.periods),
        changes=tuple(_suppressed_change(change, monitor) for change in monitor.changes),
    )


def _suppressed_period(period: Period, baseline: Counts) -> Period:
    is_small = bool(are_few(period.counts.everyone))
    return replace(
        period,
        counts=pooled(period.counts),
        estimated=None if is_small else period.estimated,
        alerts=tuple(_suppressed_alert(alert, period, baseline) for alert in period.alerts),
        is_withheld=is_small and not period.is_empty,
    )


def _suppressed_change(change: Change, monitor: Monitor) -> Change:
    alerts = {
        index: _suppressed_alert(alert, monitor.periods[index], monitor.baseline)
        for index, alert in change.alerts.items()
    }
    return replace(change, alerts=alerts)


def _suppressed_alert(alert: Indicator, period: Period, baseline: Counts) -> Indicator:
    """Return the alert, withheld if its group is small in the period or in the baseline.

    A breakage is always shown, since the reader must know that the log is broken.
    """
    tallies = (_tally(counts, alert.attribute, alert.group) for counts in (period.counts, baseline))
    is_small = any(map(are_few, tallies))
    return replace(alert, is_withheld=is_small and not alert.signal.is_breakage)


def has_small_groups(monitor: Monitor) -> bool:
    """Return whether any period, or any group within one, has from one to four people."""
    for period in monitor.periods:
        by_group = [breakdown.tally for breakdown in period.counts.breakdowns]
        for tally in (period.counts.everyone, *by_group):
            if np.any(are_few(tally) & (tally.n > 0)):
                return True
    return False


def suppressed_explanation(explanation: Explanation, monitor: Monitor) -> Explanation:
    """Return the explanation without small groups, and with the rates that the charts show."""
    baseline = pooled(monitor.baseline)
    period = pooled(explanation.period.counts)
    changes = []
    for change in explanation.changes:
        before = _selection_rate(baseline, change.group)
        now = _selection_rate(period, change.group)
        if np.isfinite(before + now):  # a suppressed group is empty, and so has no rate
            predicted = before + change.predicted - change.before
            changes.append(replace(change, before=before, now=now, predicted=predicted))
    mix = [
        move for move in explanation.mix if not are_few(_tally(period, move.attribute, move.group))
    ]
    shown_groups = {change.group for change in changes}
    among = explanation.among if explanation.among in shown_groups else None
    return replace(explanation, changes=tuple(changes), mix=tuple(mix), among=among)


def _selection_rate(counts: Counts, group: tuple[str, str] | None) -> float:
    tally = _tally(counts, *group) if group else counts.everyone
    return float(tally.rate(Metric.FAVOURABLE_RATE).value)


def _tally(counts: Counts, attribute: str | None, group: str | None) -> Tally:
    """Return one group's tally or, with no group, everyone's."""
    if attribute is None or group is None:
        return counts.everyone
    breakdown = counts.breakdown(attribute)
    return breakdown.tally[breakdown.groups.index(group)]
