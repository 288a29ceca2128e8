"""The report of a monitored log, which shows no group under five."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

import numpy as np

from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import as_shown
from fairshift.metrics.pooling import are_few, pooled
from fairshift.notices import Notice
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.monitor.alerts import Indicator
from fairshift.questions.monitor.analysis import LogFinding, Monitor
from fairshift.questions.monitor.charts import monitor_charts
from fairshift.questions.monitor.explaining import (
    Explanation,
    explain_period,
    explanation_blocks,
)
from fairshift.questions.monitor.words import (
    ESTIMATES,
    alert_messages,
    log_advice,
    log_headline,
    log_source,
    periods_for_reading,
    standing_messages,
)
from fairshift.questions.workspace import FileMark
from fairshift.render.blocks import Aside, Block, Bullets, Charts, Heading, Lead, Say, Sheet, under
from fairshift.render.html import Report

LOG_POOLING = (
    f"So that nobody's outcome can be read, a group with under {LEAST_PEOPLE} people in a period "
    "is counted there with others, and a period of so few has no figures. Verdicts and alerts "
    "come from the true groups."
)


def monitor_report(
    monitor: Monitor,
    judged: LogFinding,
    cautions: Sequence[Notice],
    files: Sequence[FileMark],
    quality: Metric,
    fairness: Metric,
    target: float | None,
) -> Report:
    """The `cautions` must quote no cell."""
    shown, counts = discreet_log(monitor), pooled(judged.counts)
    told = replace(judged, finding=as_shown(judged.finding, counts), counts=counts)
    has_figures = any(each.counts.everyone.n for each in shown.periods)
    charts = monitor_charts(shown, quality, fairness, target) if has_figures else []
    has_estimates = any(each.estimated is not None for each in shown.periods)
    alerts = [text for each in shown.periods[::-1] for text in alert_messages(shown, each)]
    first: list[Block] = [
        Lead(log_headline(shown, told)),
        Say("What to do:", log_advice(monitor, judged.finding)),
        Aside(log_source(shown), LOG_POOLING * has_small_groups(monitor)),
    ]
    rest = [
        Charts(*(replace(each, moving=()) for each in charts)),
        *under("Changes that stand", Bullets(standing_messages(shown))),
        *under("Every alert", Bullets(alerts)),
        *_why(monitor),
        Heading("Every period, with 95% intervals"),
        Sheet(periods_for_reading(shown, quality, fairness, target)),
        Aside(ESTIMATES * has_estimates),
        *under(
            "Take care", Bullets([n.message for n in sorted(cautions, key=lambda n: not n.warning)])
        ),
        Aside(
            f"fairshift {version('fairshift')}.",
            *(f"{each.name} has SHA-256 {each.sha256}." for each in files),
        ),
    ]
    return Report(f"Monitoring: {files[0].name}", first, rest)


def _why(monitor: Monitor) -> list[Block]:
    if monitor.periods[monitor.telling].is_baseline:
        return []
    latest = discreet_explanation(explain_period(monitor, monitor.telling), monitor)
    heading = f"How {latest.period.spoken} differs from the baseline"
    return under(heading, *explanation_blocks(latest) * bool(latest.changes))


def discreet_log(monitor: Monitor) -> Monitor:
    def alert(at: int, each: Indicator) -> Indicator:
        sides = (monitor.periods[at].counts, monitor.baseline)
        is_few = any(_is_few(side, each.attribute, each.group) for side in sides)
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
        before, now = (_rate(side, each.group) for side in sides)
        if np.isfinite(before + now):
            predicted = before + each.predicted - each.before
            changes.append(replace(each, before=before, now=now, predicted=predicted))
    mix = (each for each in found.mix if not _is_few(sides[1], each.attribute, each.group))
    among = found.among if found.among in (each.group for each in changes) else None
    return replace(found, changes=tuple(changes), mix=tuple(mix), among=among)


def _is_few(counts: Counts, attribute: str | None, group: str | None) -> bool:
    part = next((each for each in counts.breakdowns if each.attribute == attribute), None)
    return bool(
        are_few(part.tally[part.groups.index(group)] if part and group else counts.everyone)
    )


def _rate(counts: Counts, group: tuple[str, str] | None) -> float:
    tally = counts.everyone
    if group:
        part = counts.breakdown(group[0])
        tally = part.tally[part.groups.index(group[1])]
    return float(tally.rate(Metric.FAVOURABLE_RATE).value)
