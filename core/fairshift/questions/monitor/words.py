"""A monitored log, in sentences and sheets."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairshift.metrics.definitions import FOUR_FIFTHS, NEED_LABELS, Metric
from fairshift.metrics.finding import ENOUGH_PEOPLE, Finding, Verdict, judge
from fairshift.metrics.scorecard import overall_figures
from fairshift.notices import quoted
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.audit.analysis import subject_name
from fairshift.questions.monitor.alerts import Change, Indicator, Signal
from fairshift.questions.monitor.analysis import LogFinding, Monitor, Period
from fairshift.questions.monitor.log import MODEL_SCORE
from fairshift.render import formats
from fairshift.render.finding import evidence_sentences, verdict_sentence

ESTIMATES = (
    "An estimate uses none of the period's outcomes. It assumes that like people have the "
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


def _alert_text(monitor: Monitor, alert: Indicator) -> str:
    """It can follow a comma."""
    outcome, decided = monitor.log.subject.cohort.outcome, monitor.log.subject.decided
    if alert.is_withheld:
        return f"a rate has changed among under {LEAST_PEOPLE} people, whose figures are withheld."
    who = formats.quoted_group(str(alert.attribute), alert.group) if alert.group else "people"
    now, before = (formats.share(float(each.value)) for each in (alert.now, alert.before))
    against = f"against {before} in the baseline."
    whom = "" if alert.group is None else f" for {who}"
    match alert.signal:
        case Signal.DECISIONS_STOPPED:
            return f"decisions are missing{whom}: {now} have one, {against}"
        case Signal.COLUMN_BLANK:
            column = quoted(alert.attribute)
            return f"the column {column} has gone blank: {now} of people have a group, {against}"
        case Signal.GROUP_VANISHED:
            nearly = "all but " if alert.now.hits else ""
            return f"a group has {nearly}vanished: {who} {now} of people, {against}"
        case Signal.ONE_DECISION:
            side = decided.unfavourable_name if alert.metric else decided.favourable_name
            return f"everyone gets {quoted(side)}."
        case Signal.RATE:
            way = "higher" if alert.change > 0 else "lower"
            return f"the share favoured is {way}{whom}: {now}, {against}"
    what = f"the share with the outcome {quoted(outcome.positive_name)}"
    if alert.metric is not None:
        label = alert.metric.label.lower()
        what = f"the {label}" if label.endswith("rate") else label
    if alert.signal is Signal.OUTCOMES:
        return (
            f"the outcomes have changed: {what}{whom} is {now}, where the baseline predicts "
            f"{before} for people like these."
        )
    guess = "an estimated " if alert.signal is Signal.ESTIMATED else ""
    return f"{what}{whom} is {guess}{now}, {against}"


def alert_messages(monitor: Monitor, period: Period) -> list[str]:
    return [f"In {period.spoken}, {_alert_text(monitor, each)}" for each in period.alerts]


def standing_messages(monitor: Monitor) -> list[str]:
    """Each change that stands, the most urgent first."""
    return [_standing(monitor, each) for each in monitor.standing]


def _standing(monitor: Monitor, change: Change) -> str:
    first, last = (monitor.periods[at].spoken for at in (change.start, max(change.alerts)))
    what = _alert_text(monitor, change.latest)
    if max(change.alerts) >= monitor.whole[-1]:
        return f"{'In' if first == last else 'Since'} {first}, {what}"
    no = "No" if first == last else f"The change began in {first}, and no"
    return f"In {last}, {what} {no} later period shows that it has ended."


def log_headline(monitor: Monitor, judged: LogFinding) -> str:
    """Whether it has changed, and whether it is fair. Neither answers the other."""
    finding, subject = judged.finding, monitor.log.subject
    fairness = ""
    if monitor.baseline.breakdowns:
        when = f"{'in' if len(judged.places) == 1 else 'over'} {_span(monitor, judged.places)}"
        sides = subject.decided, subject.cohort.outcome
        shown = evidence_sentences(finding, judged.counts, *sides, when)
        fairness = f"{verdict_sentence(finding)} {shown}"
    unfinished, thin = "", range(monitor.whole[-1] + 1, len(monitor.periods))
    if len(thin) > 1:
        unfinished = f"{_span(monitor, thin)} have far fewer rows than before."
    elif monitor.periods[-1].is_partial:
        unfinished = f"{monitor.periods[-1].spoken} is only partly in."
    if monitor.standing:
        # The most urgent change of another kind, and then the most urgent in the outcomes.
        kinds = {c.latest.signal is Signal.OUTCOMES: c for c in monitor.standing[::-1]}
        sentences = [*(_standing(monitor, kinds[k]) for k in sorted(kinds)), fairness, unfinished]
    else:
        sentences = [_steady(monitor, judged), fairness, unfinished]
        if monitor.changes:
            last = monitor.periods[max(max(each.alerts) for each in monitor.changes)]
            sentences.append(f"A change last seen in {last.spoken} has ended.")
    return " ".join(filter(None, sentences))


def _steady(monitor: Monitor, judged: LogFinding) -> str:
    latest = monitor.periods[monitor.whole[-1]]
    if latest.is_baseline:
        return "Too early to say whether it has changed."
    if judged.fails_throughout:
        return "Steady, and unfair throughout."
    if judged.finding.verdict is Verdict.FAILS:
        return "No alert, but unfair."
    if latest.counts.everyone.n < ENOUGH_PEOPLE:
        return f"No change shows, but {latest.spoken} has too few people to show much."
    doubt = ", though not shown to be fair" * bool(
        judged.finding.cause and monitor.baseline.breakdowns
    )
    return f"Steady{doubt}: {latest.spoken} is much like {baseline_periods(monitor)}."


def log_advice(monitor: Monitor, finding: Finding) -> str:
    """Only what this log allows. "Nothing" takes both a steady log and a fair one."""
    steps = [_about_changes(monitor), _about_fairness(monitor, finding)]
    if any(steps):
        return " ".join(filter(None, steps))
    if monitor.whole[-1] < monitor.log.baseline:
        return "Look again when the latest period is whole."
    if monitor.awaits_labels:
        return f"Nothing, for now. Its quality is not yet known: {_labelled(monitor)}."
    return "Nothing."


def _labelled(monitor: Monitor) -> str:
    latest = monitor.periods[monitor.telling]
    return f"the outcome is in for {latest.labelled:.0%} of {latest.spoken}"


def _about_changes(monitor: Monitor) -> str:
    signals = {each.latest.signal for each in monitor.standing}
    if not signals:
        return ""
    if monitor.is_broken:
        return "Mend the log first: find out why those rows or values stopped coming."
    if monitor.restoring_threshold is not None:
        return (
            f"Change the threshold: {monitor.restoring_threshold:g} in place of "
            f"{monitor.log.threshold:g} would bring every group's rate back, if you want that."
        )
    if not monitor.can_compare(monitor.telling):
        return "Find out what changed in the process or in who applies: see “Why?”."
    if monitor.awaits_labels and not signals & {Signal.OUTCOMES, Signal.QUALITY}:
        share = _labelled(monitor)
        return f"Wait for outcomes before you retrain: {share}. Meanwhile, see why it moved."
    return (
        f"Adapt the model: compare {monitor.periods[monitor.telling].spoken} with the baseline on "
        "the Shift page, to see what would help."
    )


def _about_fairness(monitor: Monitor, finding: Finding) -> str:
    if finding.verdict is Verdict.FAILS:
        if monitor.log.subject.has_labels and monitor.log.features:
            return "To close the gap, look for a fairer alternative on the Trade-off page."
        return "Look into the gap: on the Audit page, compare people who are alike."
    if not monitor.baseline.breakdowns:
        return "Name a protected column, to learn whether it is fair."
    if finding.lacks_only_numbers:
        return "Keep watching the gap: more people, or longer periods, would settle it."
    if finding.cause and not monitor.is_broken:
        return "Check how the log is read, since its fairness cannot be judged."
    return ""


def periods_for_reading(
    monitor: Monitor, quality: Metric, fairness: Metric, target: float | None
) -> pd.DataFrame:
    level = FOUR_FIFTHS if target is None else target
    rows, said = [], []
    for at, each in enumerate(monitor.periods):
        people = f"under {LEAST_PEOPLE}" if each.is_withheld else f"{each.counts.everyone.n:,}"
        row = {"Period": each.name, "People": people}
        if monitor.log.subject.has_labels:
            row["Outcome known"] = formats.percent(each.labelled)
        for metric in (Metric.FAVOURABLE_RATE, fairness, quality):
            needs_labels = metric in NEED_LABELS
            if not needs_labels or monitor.log.subject.has_labels:
                figure = formats.with_interval(metric, each.counts.estimate(metric))
                row[metric.label] = "" if needs_labels and not each.has_labels else figure
            if needs_labels and each.estimated:
                guess = each.estimated.estimate(metric).value
                row[f"{metric.label}, estimated"] = formats.value(metric, guess)
        stands = any(c.start < at < (c.end or at + 1) for c in monitor.changes)
        states = {
            "baseline": each.is_baseline,
            "no decisions": each.is_empty,
            "partial": each.is_partial,
            "alert": each.alerts,
            "change stands": stands and not each.alerts,
            f"fails {level:g}": judge(each.counts, level).verdict is Verdict.FAILS,
        }
        said.append(", ".join(name for name, holds in states.items() if holds) or "no alert")
        rows.append(row)
    return pd.DataFrame(rows).fillna("").assign(State=said)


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
