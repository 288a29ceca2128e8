"""A monitored log as a report may show it, with no group under five."""

from dataclasses import replace

import numpy as np

from fairshift.metrics.cell_suppression import are_few, pooled
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.monitor.alerts import Indicator
from fairshift.questions.monitor.analysis import Monitor
from fairshift.questions.monitor.explaining import Explanation

LOG_POOLING = (
    f"So that nobody's outcome can be read, a group with under {LEAST_PEOPLE} people in a period "
    "is counted there with others, and a period of so few has no figures. Verdicts and alerts "
    "come from the true groups."
)


def discreet_log(monitor: Monitor) -> Monitor:
    def alert(at: int, each: Indicator) -> Indicator:
        sides = (monitor.periods[at].counts, monitor.baseline)
        is_few = any(are_few(_tally(side, each.attribute, each.group)) for side in sides)
        return replace(each, is_withheld=is_few and not each.signal.is_breakage)

    periods = tuple(
        replace(
            each,
            counts=pooled(each.counts),
            estimated=None if are_few(each.counts.everyone) else each.estimated,
            alerts=tuple(alert(at, reading) for reading in each.alerts),
            is_withheld=bool(are_few(each.counts.everyone)) and not each.is_empty,
        )
        for at, each in enumerate(monitor.periods)
    )
    changes = tuple(
        replace(each, alerts={at: alert(at, reading) for at, reading in each.alerts.items()})
        for each in monitor.changes
    )
    return replace(monitor, baseline=pooled(monitor.baseline), periods=periods, changes=changes)


def has_small_groups(monitor: Monitor) -> bool:
    tallies = (
        tally
        for each in monitor.periods
        for tally in (each.counts.everyone, *(part.tally for part in each.counts.breakdowns))
    )
    return any(np.any(are_few(tally) & (tally.n > 0)) for tally in tallies)


def discreet_explanation(found: Explanation, monitor: Monitor) -> Explanation:
    """Its rates become those of the pooled groups, which the charts show."""
    sides = [pooled(each) for each in (monitor.baseline, found.period.counts)]
    changes = []
    for each in found.changes:
        tallies = (_tally(side, *each.group) if each.group else side.everyone for side in sides)
        before, now = (float(tally.rate(Metric.FAVOURABLE_RATE).value) for tally in tallies)
        if np.isfinite(before + now):
            predicted = before + each.predicted - each.before
            changes.append(replace(each, before=before, now=now, predicted=predicted))
    mix = (each for each in found.mix if not are_few(_tally(sides[1], each.attribute, each.group)))
    among = found.among if found.among in (each.group for each in changes) else None
    return replace(found, changes=tuple(changes), mix=tuple(mix), among=among)


def _tally(counts: Counts, attribute: str | None, group: str | None) -> Tally:
    if attribute is None or group is None:
        return counts.everyone
    part = counts.breakdown(attribute)
    return part.tally[part.groups.index(group)]
