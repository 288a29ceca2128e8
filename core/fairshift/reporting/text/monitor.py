"""A monitored log, in sentences and sheets."""

import numpy as np
import pandas as pd

from fairshift.analyses.monitor.alerts import Alert, Signal
from fairshift.analyses.monitor.analysis import Advice, Monitor, Period
from fairshift.analyses.monitor.log import MODEL_SCORE
from fairshift.metrics.definitions import NEED_LABELS, Metric
from fairshift.metrics.gaps import STEADY_GROUP
from fairshift.metrics.records import overall_figures
from fairshift.notices import counted, quoted
from fairshift.reporting.text import formats
from fairshift.reporting.text.audit import subject_name
from fairshift.tables.labels import Outcome

ESTIMATES = (
    "An estimate uses none of the period's labels. It assumes that the same features lead to the "
    "same outcomes as in the baseline, so a wide miss means that this has changed."
)


def baseline_name(monitor: Monitor) -> str:
    names = [each.spoken for each in monitor.periods[: monitor.log.baseline]]
    return names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"


def source(monitor: Monitor) -> str:
    log = monitor.log
    cut = "" if log.threshold is None else f", cut at {log.threshold:g}"
    whose = subject_name(log.subject).replace(quoted(MODEL_SCORE), "the model's file")
    return (
        f"These figures are for {whose}{cut}, on all {log.subject.people.headcount:,} people. The "
        f"baseline is {baseline_name(monitor)}."
    )


def alert_text(alert: Alert, outcome: Outcome, decided: Outcome) -> str:
    """It can follow a comma."""
    who = "people" if alert.group is None else formats.quoted_group(*alert.group)
    now, before = (formats.in_100(each) for each in (alert.now, alert.before))
    if alert.signal is Signal.RATE:
        way = "more" if alert.now > alert.before else "less"
        return (
            f"{who} get {quoted(decided.favourable_name)} {way} often: {now}, against {before} in "
            f"the baseline."
        )
    whom = "" if alert.group is None else f" for {who}"
    what = (
        f"the share who are {quoted(outcome.positive_name)}"
        if alert.metric is None
        else alert.metric.label.lower()
    )
    what = f"the {what}" if what.endswith("rate") else what
    if alert.signal is Signal.OUTCOMES:
        return (
            f"the outcomes have changed: {what}{whom} is {now}, where the baseline predicts "
            f"{before} for people with these scores and features."
        )
    guess = "an estimated " * (alert.signal is Signal.ESTIMATED)
    return f"{what}{whom} is {guess}{now}, against {before} in the baseline."


def alert_messages(monitor: Monitor, period: Period) -> list[str]:
    subject = monitor.log.subject
    return [
        f"In {period.spoken}, {alert_text(a, subject.cohort.outcome, subject.decided)}"
        for a in period.alerts
    ]


def verdict(monitor: Monitor, target: float | None) -> str:
    subject, parts = monitor.log.subject, []
    raised = [(period, alert) for period in monitor.current for alert in period.alerts]
    firsts = {alert.signal is Signal.OUTCOMES: (period, alert) for period, alert in raised[::-1]}
    for _, (period, alert) in sorted(firsts.items()):
        start = monitor.since(period, alert)
        when = f"In {period.spoken}" if start is period else f"Since {start.spoken}"
        parts.append(f"{when}, {alert_text(alert, subject.cohort.outcome, subject.decided)}")
    if more := len({alert.subject for _, alert in raised}) - len(firsts):
        parts.append(f"There {'is' if more == 1 else 'are'} {counted(more, 'more alert')}.")
    return " ".join([*(parts or [_steady(monitor)]), *_missed(monitor, target)])


def _steady(monitor: Monitor) -> str:
    latest = monitor.periods[-1]
    steady = (
        f"Steady: {latest.spoken} is much like {baseline_name(monitor)}. Any change is small, or "
        "could be chance."
    )
    if latest.counts.everyone.n < STEADY_GROUP:
        steady = (
            f"No change shows, but {latest.spoken} has only {latest.counts.everyone.n:,} people."
        )
    if (before := monitor.telling) is not latest:
        said = alert_messages(monitor, before)[:1] or [f"Before it, {before.spoken} was steady."]
        steady = f"{steady} {said[0]}"
    if earlier := [each.spoken for each in monitor.periods if each.alerts]:
        return (
            f"{steady} {counted(len(earlier), 'earlier period')} had an alert, last in "
            f"{earlier[-1]}."
        )
    return steady


def _missed(monitor: Monitor, target: float | None) -> list[str]:
    return [
        f"In {each.spoken} the impact ratio of "
        f"{formats.decimal(each.counts.gated(Metric.IMPACT_RATIO).value)} misses the target of "
        f"{target:g}."
        for each in monitor.current
        if each.meets(target) is False
    ][:1]


def advice(monitor: Monitor, target: float | None) -> str:
    latest = monitor.periods[-1]
    share = f"{latest.labelled:.0%} of {latest.spoken} is labelled so far"
    match monitor.advice:
        case Advice.MOVE_THRESHOLD:
            return (
                f"Change the threshold: {monitor.restoring_threshold:g} in place of "
                f"{monitor.log.threshold:g} would bring every group's rate back, if you want that."
            )
        case Advice.WAIT:
            return (
                f"Wait for labels before you retrain: {share}. Meanwhile, see why the rates moved."
            )
        case Advice.ADAPT:
            return (
                "Adapt the model: no one threshold undoes this. See why, and compare the two "
                "populations on the Shift page."
            )
    if _missed(monitor, target):
        return (
            "Nothing has changed, but the target is missed. Look for a fairer alternative on the "
            "Trade-off page."
        )
    if monitor.awaits_labels:
        return f"Nothing, for now. Its quality is not yet known: {share}."
    return "Nothing."


def periods_for_reading(
    monitor: Monitor, quality: Metric, fairness: Metric, target: float | None
) -> pd.DataFrame:
    rows = []
    for each in monitor.periods:
        row = {"Period": each.name, "People": f"{each.counts.everyone.n:,}"}
        if monitor.log.subject.has_labels:
            row["Labelled"] = formats.percent(each.labelled)
        for metric in (Metric.FAVOURABLE_RATE, fairness, quality):
            needs_labels = metric in NEED_LABELS
            if not needs_labels or monitor.log.subject.has_labels:
                row[metric.label] = (
                    ""
                    if needs_labels and not each.has_labels
                    else formats.with_interval(metric, each.counts.estimate(metric))
                )
            if needs_labels and each.estimated:
                row[f"{metric.label}, estimated"] = formats.value(
                    metric, each.estimated.estimate(metric).value
                )
        states = {
            "baseline": each.is_baseline,
            "no rows": each.is_empty,
            "alert": each.alerts,
            "misses the target": each.meets(target) is False,
        }
        rows.append(
            row | {"State": ", ".join(name for name, holds in states.items() if holds) or "steady"}
        )
    sheet = pd.DataFrame(rows).fillna("")
    return sheet[[*sheet.columns.drop("State"), "State"]]


def periods_sheet(monitor: Monitor) -> pd.DataFrame:
    """Every figure, as numbers."""
    rows = []
    for each in monitor.periods:
        row = {
            "period": each.name,
            "is_baseline": each.is_baseline,
            "labelled_share": each.labelled,
        }
        row |= overall_figures(each.counts, None)
        for metric in NEED_LABELS:
            row[f"estimated_{metric}"] = (
                float(each.estimated.estimate(metric).value) if each.estimated else np.nan
            )
        for part in each.counts.breakdowns:
            for group, rate in zip(part.groups, part.favoured.rate.value, strict=True):
                row[f"favourable_rate: {part.attribute} = {group or formats.MISSING_GROUP}"] = rate
        rows.append(row | {"alerts": " ".join(alert_messages(monitor, each))})
    return pd.DataFrame(rows)
