"""A monitored log, in sentences and sheets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairshift.metrics.definitions import FOUR_FIFTHS, NEED_LABELS, Metric
from fairshift.metrics.finding import ENOUGH_PEOPLE, Finding, Verdict, judge
from fairshift.metrics.scorecard import overall_figures
from fairshift.notices import quoted
from fairshift.people.labels import Outcome
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.audit.analysis import subject_name
from fairshift.questions.monitor.alerts import Change, Indicator, Signal
from fairshift.questions.monitor.analysis import Advice, LogFinding, Monitor, Period
from fairshift.questions.monitor.log import MODEL_SCORE
from fairshift.render import formats
from fairshift.render.finding import evidence_sentences, verdict_sentence

ESTIMATES = (
    "An estimate uses none of the period's labels. It assumes that the same features lead to the "
    "same outcomes as in the baseline, so a wide miss means that this has changed."
)


def baseline_periods(monitor: Monitor) -> str:
    return _span(monitor, range(monitor.log.baseline))


def _span(monitor: Monitor, places: Sequence[int]) -> str:
    return " to ".join(dict.fromkeys(monitor.periods[places[end]].spoken for end in (0, -1)))


def log_source(monitor: Monitor) -> str:
    log = monitor.log
    cut = "" if log.threshold is None else f", cut at {log.threshold:g}"
    whose = subject_name(log.subject).replace(quoted(MODEL_SCORE), "the model's file")
    return (
        f"These figures are for {whose}{cut}, on all {log.subject.people.headcount:,} people. The "
        f"baseline is {baseline_periods(monitor)}."
    )


def alert_text(alert: Indicator, outcome: Outcome, decided: Outcome) -> str:
    """It can follow a comma."""
    if alert.is_withheld:
        return f"a rate has changed among under {LEAST_PEOPLE} people, whose figures are withheld."
    who = formats.quoted_group(str(alert.attribute), alert.group) if alert.group else "people"
    now, before = (formats.in_100(float(each.value)) for each in (alert.now, alert.before))
    side = decided.unfavourable_name if alert.metric else decided.favourable_name
    of, nearly = "of " * bool(alert.group), "all but " * bool(alert.now.hits)
    breakages = {
        Signal.DECISIONS_STOPPED: f"decisions are missing: {now} {of}{who} have one",
        Signal.COLUMN_BLANK: f"{quoted(alert.attribute)} has gone blank: {now} people have a group",
        Signal.GROUP_VANISHED: f"{who} has {nearly}vanished: {now} people",
    }
    if alert.signal in breakages:
        return f"{breakages[alert.signal]}, against {before} in the baseline."
    if alert.signal is Signal.ONE_DECISION:
        return f"everyone gets {quoted(side)}."
    if alert.signal is Signal.RATE:
        way = "more" if alert.change > 0 else "less"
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


def standing_messages(monitor: Monitor) -> list[str]:
    """Each change that stands, the most urgent first."""
    return [_standing(monitor, each) for each in monitor.standing]


def _standing(monitor: Monitor, change: Change) -> str:
    subject, periods = monitor.log.subject, monitor.periods
    first, last = periods[change.start].spoken, periods[max(change.alerts)].spoken
    what = alert_text(change.latest, subject.cohort.outcome, subject.decided)
    if max(change.alerts) >= monitor.whole[-1]:
        return f"{'In' if first == last else 'Since'} {first}, {what}"
    began = f"The change began in {first}, and n" if first != last else "N"
    return f"In {last}, {what} {began}o later period shows that it has ended."


def log_headline(monitor: Monitor, judged: LogFinding) -> str:
    """Whether it has changed, and whether it is fair. Neither answers the other."""
    finding, subject = judged.finding, monitor.log.subject
    fairness = ""
    if monitor.baseline.breakdowns:
        shown = evidence_sentences(finding, judged.counts, subject.decided, subject.cohort.outcome)
        when = "In" if len(judged.places) == 1 else "Over"
        fairness = f"{verdict_sentence(finding)} {when} {_span(monitor, judged.places)}, {shown}"
    if len(thin := range(monitor.whole[-1] + 1, len(monitor.periods))) > 1:
        fairness = f"{fairness} {_span(monitor, thin)} have far fewer rows than before.".strip()
    elif monitor.periods[-1].is_partial:
        fairness = f"{fairness} {monitor.periods[-1].spoken} is only partly in.".strip()
    if not monitor.standing:
        return " ".join(filter(None, _steady(monitor, judged, fairness)))
    kinds = {c.latest.signal is Signal.OUTCOMES: c for c in monitor.standing[::-1]}
    return " ".join([*(_standing(monitor, c) for _, c in sorted(kinds.items())), fairness]).strip()


def _steady(monitor: Monitor, judged: LogFinding, fairness: str) -> list[str]:
    latest = monitor.periods[monitor.whole[-1]]
    lead = f"Steady: {latest.spoken} is much like {baseline_periods(monitor)}."
    if latest.is_baseline:
        lead = "Too early to say whether it has changed."
    elif judged.finding.verdict is Verdict.FAILS:
        lead = (
            "Steady, and unfair throughout." if judged.fails_throughout else "No alert, but unfair."
        )
    elif latest.counts.everyone.n < ENOUGH_PEOPLE:
        lead = f"No change shows, but {latest.spoken} has too few people to show much."
    ended = max((at for change in monitor.changes for at in change.alerts), default=None)
    return [
        lead,
        fairness,
        ""
        if ended is None
        else f"A change last seen in {monitor.periods[ended].spoken} has ended.",
    ]


def log_advice(monitor: Monitor, finding: Finding) -> str:
    """Only what this log allows. "Nothing" takes both a steady log and a fair one."""
    latest = monitor.periods[monitor.telling]
    share = f"{latest.labelled:.0%} of {latest.spoken} is labelled so far"
    steps = {
        Advice.MEND_LOG: "Mend the log first: find out why those rows or values stopped coming.",
        Advice.WAIT: f"Wait for labels before you retrain: {share}. Meanwhile, see why it moved.",
        Advice.ASK_WHY: "Find out what changed in the process or in who applies: see “Why?”.",
        Advice.ADAPT: f"Adapt the model: compare {latest.spoken} with the baseline on the Shift "
        "page, to see what would help.",
    }
    if monitor.advice is Advice.MOVE_THRESHOLD:
        steps[Advice.MOVE_THRESHOLD] = (
            f"Change the threshold: {monitor.restoring_threshold:g} in place of "
            f"{monitor.log.threshold:g} would bring every group's rate back, if you want that."
        )
    todo = [steps.get(monitor.advice, ""), _about_fairness(monitor, finding)]
    if any(todo):
        return " ".join(filter(None, todo))
    if monitor.whole[-1] < monitor.log.baseline:
        return "Look again when the latest period is whole."
    if monitor.awaits_labels:
        return f"Nothing, for now. Its quality is not yet known: {share}."
    return "Nothing."


def _about_fairness(monitor: Monitor, finding: Finding) -> str:
    if finding.verdict is Verdict.FAILS:
        if monitor.log.subject.has_labels and monitor.log.features:
            return "To close the gap, look for a fairer alternative on the Trade-off page."
        return "Look into the gap: on the Audit page, compare people who are alike."
    if not monitor.baseline.breakdowns:
        return "Name a protected column, to learn whether it is fair."
    if finding.lacks_only_numbers:
        return "Keep watching the gap: more people, or longer periods, would settle it."
    if finding.cause and monitor.advice is not Advice.MEND_LOG:
        return "Check how the log is read, since its fairness cannot be judged."
    return ""


def periods_for_reading(
    monitor: Monitor, quality: Metric, fairness: Metric, target: float | None
) -> pd.DataFrame:
    rows, level = [], FOUR_FIFTHS if target is None else target
    for at, each in enumerate(monitor.periods):
        people = f"under {LEAST_PEOPLE}" if each.is_withheld else f"{each.counts.everyone.n:,}"
        row = {"Period": each.name, "People": people}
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
            "no decisions": each.is_empty,
            "partial": each.is_partial,
            "alert": each.alerts,
            "change stands": not each.alerts
            and any(c.start < at < (c.end or at + 1) for c in monitor.changes),
            "misses the target": judge(each.counts, level).verdict is Verdict.FAILS,
        }
        rows.append(
            row
            | {"State": ", ".join(name for name, holds in states.items() if holds) or "no alert"}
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
            "is_partial": each.is_partial,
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
