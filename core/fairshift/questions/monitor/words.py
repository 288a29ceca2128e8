"""A monitored log as a card, alerts, advice and tables. A period is given by its index."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.metrics.definitions import NEED_LABELS, Metric
from fairshift.metrics.finding import Cause, Finding, Verdict
from fairshift.metrics.scorecard import overall_figures
from fairshift.metrics.standard import Standard
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.monitor.alerts import Change, Indicator, Signal
from fairshift.questions.monitor.analysis import ENOUGH_PEOPLE, Monitor, Period
from fairshift.questions.monitor.judging import LogFinding
from fairshift.questions.monitor.log import MODEL_SCORE
from fairshift.render import formats
from fairshift.render.blocks import Cells, Sheet
from fairshift.render.card import Badge, Card, Chip
from fairshift.render.finding import figure_text, next_step, pair_groups, verdict_word
from fairshift.render.finding_card import finding_card
from fairshift.render.standards import figure_name
from fairshift.text import Column, Group, Name, Number, Option, Part, Text, as_plain, sentences
from fairshift.text.labels import MISSING_GROUP

ESTIMATES = (
    "An estimate uses none of the period's outcomes. It assumes that similar people have the same "
    "outcomes as in the baseline, so a wide miss means that this has changed."
)
_MISMATCHES = (Signal.SCORES, Signal.OUTCOMES)  # between the outcomes and what the scores imply
_CHANGED = Badge("Changed", "!", "bad")
_BROKEN = Badge("Broken", "!", "bad")
_STEADY = Badge("Steady", "=", "plain")  # never "good", since a steady log can be unfair
_NO_ALERT = Badge("No alert", "–", "plain")
# The figures that an alert can be about, as they stand inside a sentence.
_FIGURE_NAMES: dict[Metric | None, str] = {
    Metric.ACCURACY: "accuracy",
    Metric.FALSE_NEGATIVE_RATE: "the false-negative rate",
    Metric.FALSE_POSITIVE_RATE: "the false-positive rate",
}


def baseline_periods(monitor: Monitor) -> Text:
    return _span(monitor, range(monitor.log.baseline))


def _span(monitor: Monitor, periods: Sequence[int]) -> Text:
    """Return the name of one period, or those of the first and the last of several."""
    first = monitor.periods[periods[0]].spoken
    last = monitor.periods[periods[-1]].spoken
    if first == last:
        return Text.of(first)
    return Text("{first} to {last}", first=first, last=last)


def log_source(monitor: Monitor) -> Text:
    """Return whose figures these are, and which periods are the baseline."""
    log = monitor.log
    column = log.subject.column.column
    if log.threshold is None:
        whose = Text("These figures are for the decisions in {column}.", column=Column(column))
    else:
        template = "These figures are for the scores in {column}, at a threshold of {threshold:g}."
        if column == MODEL_SCORE:
            template = "These figures are for the exported model, at a threshold of {threshold:g}."
        whose = Text(template, column=Column(column), threshold=log.threshold)
    scope = Text(
        "They cover all {people} people, and the baseline is {baseline}.",
        people=log.subject.people.headcount,
        baseline=baseline_periods(monitor),
    )
    return sentences(whose, scope)


def alert_messages(monitor: Monitor, period: Period) -> list[Text]:
    """Return a sentence for each of the period's alerts."""
    return [_alert_message(monitor, alert, period) for alert in period.alerts]


def _alert_message(monitor: Monitor, alert: Indicator, period: Period) -> Text:
    if alert.is_withheld:
        return Text(
            "In {period}, a rate has changed among under {least} people, whose figures are "
            "withheld.",
            period=period.spoken,
            least=LEAST_PEOPLE,
        )
    subject = monitor.log.subject
    if alert.signal is Signal.ONE_DECISION:
        # The alert is on the rate that fell to nothing: that of selection, or else of refusal.
        nobody_is_selected = alert.metric is Metric.FAVOURABLE_RATE
        decided = subject.decided
        decision = decided.unfavourable_label if nobody_is_selected else decided.favourable_label
        template = "In {period}, everyone gets the decision {decision}."
        return Text(template, period=period.spoken, decision=decision)

    attribute = str(alert.attribute)
    return Text(
        _alert_template(alert),
        period=period.spoken,
        who=Group(attribute, alert.group) if alert.group else "everyone",
        attribute=Column(attribute),
        figure=_FIGURE_NAMES.get(alert.metric, ""),
        outcome=subject.cohort.outcome.positive_label,
        scores=_scores_or_decisions(monitor),
        now=formats.share(float(alert.now.value)),
        before=formats.share(float(alert.before.value)),
    )


def _alert_template(alert: Indicator) -> str:
    """Return the sentence for this kind of alert, which `_alert_message` fills."""
    match alert.signal:
        case Signal.DECISIONS_STOPPED if alert.group:
            return (
                "In {period}, decisions are missing for {who}: {now} have one, against {before} in "
                "the baseline."
            )
        case Signal.DECISIONS_STOPPED:
            return (
                "In {period}, decisions are missing: {now} of people have one, against {before} in "
                "the baseline."
            )
        case Signal.COLUMN_BLANK:
            return (
                "In {period}, the column {attribute} has gone blank: {now} of people have a group, "
                "against {before} in the baseline."
            )
        case Signal.GROUP_VANISHED if alert.now.hits:
            return (
                "In {period}, a group has all but vanished: {now} of people are in {who}, against "
                "{before} in the baseline."
            )
        case Signal.GROUP_VANISHED:
            return (
                "In {period}, a group has vanished: nobody is in {who}, against {before} of people "
                "in the baseline."
            )
        case Signal.RATE if alert.change > 0:
            return (
                "In {period}, the selection rate for {who} is {now}, up from {before} in the "
                "baseline."
            )
        case Signal.RATE:
            return (
                "In {period}, the selection rate for {who} is {now}, down from {before} in the "
                "baseline."
            )
        case Signal.SCORES:
            return (
                "In {period}, the {scores} have changed, and the outcomes have not: for {who}, the "
                "share with the outcome {outcome} is still {now}, but the {scores} now imply "
                "{before}."
            )
        case Signal.OUTCOMES if alert.metric is None:
            return (
                "In {period}, the outcomes have changed: for {who}, the share with the outcome "
                "{outcome} is {now}, where the baseline predicts {before} for similar people."
            )
        case Signal.OUTCOMES:
            return (
                "In {period}, the outcomes have changed: {figure} for {who} is {now}, where the "
                "baseline predicts {before} for similar people."
            )
        case Signal.ESTIMATED:
            return (
                "In {period}, {figure} for {who} is an estimated {now}, against {before} in the "
                "baseline."
            )
    return "In {period}, {figure} for {who} is {now}, against {before} in the baseline."


def _scores_or_decisions(monitor: Monitor) -> str:
    return "decisions" if monitor.log.score_sign is None else "scores"


def standing_messages(monitor: Monitor) -> list[Text]:
    """Return a message for each change that has not ended, the most urgent first."""
    return [_standing_message(monitor, change) for change in monitor.standing]


def _standing_message(monitor: Monitor, change: Change) -> Text:
    """Return the change's latest alert, when it began, and why it stands if that alert is old."""
    message: list[Part] = [
        _alert_message(monitor, change.latest, monitor.periods[change.reported_period])
    ]
    if change.start != change.reported_period:
        first = monitor.periods[change.start].spoken
        message.append(Text("The change began in {first}.", first=first))
    if max(change.alerts) < monitor.complete[-1]:
        message.append("No later period shows that it has ended.")
    return sentences(*message)


def log_card(monitor: Monitor, judged: LogFinding, advice: Part) -> Card:
    """Return the card of the fairness verdict, under a banner that says whether the log changed.

    Neither answers the other: a steady log can be unfair, and a changed one fair.
    """
    finding = judged.finding
    subject = monitor.log.subject
    whose = Text(
        "Decisions already made: {periods}; {people} people",
        periods=_span(monitor, judged.places),
        people=Number(float(judged.counts.everyone.n) or np.nan, ",.0f"),  # 0 if suppressed
    )
    outcome = subject.cohort.outcome
    card = finding_card(finding, judged.counts, subject.decided, outcome, whose, advice)

    last_judged = judged.places[-1]
    labelled = [index for index in monitor.complete if monitor.periods[index].has_labels]
    if finding.beside and labelled and labelled[-1] < last_judged:
        *earlier_rows, (_, other_notions) = card.chips
        last_row = "Other notions, on the outcomes so far", other_notions
        card = replace(card, chips=(*earlier_rows, last_row))

    later = [index for index in monitor.complete if index > last_judged]
    awaiting = Text("{periods}.", periods=_span(monitor, later)) if later else ""
    return replace(card, banner=_banner(monitor, judged)).with_facts(
        ("Awaiting outcomes", awaiting),
        ("Partial", _partial_periods(monitor)),
        ("Earlier", _ended_change(monitor)),
    )


def _banner(monitor: Monitor, judged: LogFinding) -> Chip:
    """Return whether the log has changed, in words that never pass for a verdict on fairness."""
    if monitor.standing:
        return Chip(_leading_changes(monitor), _BROKEN if monitor.is_broken else _CHANGED)
    latest = monitor.periods[monitor.complete[-1]]
    if latest.is_baseline:
        return Chip("It is too early to say whether anything has changed.", _NO_ALERT)
    if latest.counts.everyone.n < ENOUGH_PEOPLE:
        template = "There are too few people in {period} to show any but a very large change."
        return Chip(Text(template, period=latest.spoken), _NO_ALERT)
    if judged.finding.verdict is Verdict.FAILS:
        if judged.fails_throughout:
            return Chip("The gap is not new: it has been there from the start.", _STEADY)
        return Chip("No single period shows a change, but it is unfair.", _NO_ALERT)
    if monitor.log.lacks_inputs and monitor.log.subject.has_labels:
        message = Text(
            "The rates in {period} are much like the baseline's. Estimated quality, and whether "
            "scores still match outcomes, were not checked.",
            period=latest.spoken,
        )
        return Chip(message, _NO_ALERT)
    steady = Text(
        "The latest complete period, {period}, is much like the baseline, {baseline}.",
        period=latest.spoken,
        baseline=baseline_periods(monitor),
    )
    return Chip(steady, _STEADY)


def _leading_changes(monitor: Monitor) -> Text:
    """Return the most urgent change in the decisions, and the most urgent mismatch in outcomes."""
    leading = monitor.leading
    in_decisions = [change for change in leading if change.latest.signal not in _MISMATCHES]
    mismatches = [change for change in leading if change.latest.signal in _MISMATCHES]
    most_urgent = [*in_decisions[:1], *mismatches[:1]]
    return sentences(*(_standing_message(monitor, change) for change in most_urgent))


def _partial_periods(monitor: Monitor) -> Text:
    """Return a sentence on any partial periods at the end of the log."""
    after_complete = range(monitor.complete[-1] + 1, len(monitor.periods))
    if len(after_complete) > 1:
        template = "The periods {periods} have far fewer rows than before."
        return Text(template, periods=_span(monitor, after_complete))
    last = monitor.periods[-1]
    if last.is_partial:
        return Text("The period {period} is only partly in.", period=last.spoken)
    return Text()


def _ended_change(monitor: Monitor) -> Text:
    """Return a sentence on the latest change, if there were some and all have ended."""
    if monitor.standing or not monitor.changes:
        return Text()
    last_alerted = max(max(change.alerts) for change in monitor.changes)
    period = monitor.periods[last_alerted].spoken
    return Text("A change last seen in {period} has ended.", period=period)


def log_advice(monitor: Monitor, finding: Finding) -> Text:
    """Return the next step. It is "Nothing" only for a log that is both steady and fair."""
    steps = sentences(_advice_on_changes(monitor), _advice_on_fairness(monitor, finding))
    if steps:
        return steps
    if monitor.complete[-1] < monitor.log.baseline:
        return Text("Look again when the latest period is complete.")
    if monitor.awaits_labels:
        period = monitor.periods[monitor.period_to_explain]
        return Text(
            "Nothing, for now. Its quality is not yet known: {share:.0%} of the people in {period} "
            "have an outcome.",
            share=period.labelled,
            period=period.spoken,
        )
    return Text("Nothing.")


def _advice_on_changes(monitor: Monitor) -> Part:
    signals = {change.latest.signal for change in monitor.leading}
    if not signals:
        return ""
    if monitor.is_broken:
        return "Mend the log first: find out why those rows or values stopped coming."
    if monitor.leading[0].is_tentative:
        return "Only a period with few rows shows this. Look again when a complete one is in."
    if monitor.restoring_threshold is not None and monitor.log.threshold is not None:
        return Text(
            "Change the threshold: {restoring:g} in place of {current:g} would bring every "
            "group's selection rate back, if you want that.",
            restoring=monitor.restoring_threshold,
            current=monitor.log.threshold,
        )
    if Signal.SCORES in signals and Signal.OUTCOMES not in signals:
        return Text(
            "Find out what changed in the {scores}, or in the data that feeds them. The outcomes "
            "are as they were.",
            scores=_scores_or_decisions(monitor),
        )
    if not monitor.can_compare(monitor.period_to_explain):
        return "Find out what changed in the process, or in who applies."
    period = monitor.periods[monitor.period_to_explain]
    if monitor.awaits_labels and signals.isdisjoint({Signal.OUTCOMES, Signal.QUALITY}):
        return Text(
            "Wait for outcomes before you retrain: {share:.0%} of the people in {period} have "
            "one. Meanwhile, find out what changed.",
            share=period.labelled,
            period=period.spoken,
        )
    return Text(
        "Adapt the model: compare {period} with the baseline on the Shift page, to see what would "
        "help.",
        period=period.spoken,
    )


def _advice_on_fairness(monitor: Monitor, finding: Finding) -> Part:
    if finding.verdict is Verdict.FAILS:
        if monitor.log.can_train:
            return Text(
                "To close the gap, look for a fairer alternative. The button {control} is below "
                "Monitor's charts.",
                control=Name("Open this log in Trade-off"),
            )
        return "Look into the gap: on the Audit page, compare people who are alike."
    if not monitor.baseline.breakdowns:
        template = "Name a protected attribute{option}, to learn whether it is fair."
        return Text(template, option=Option("protected"))
    if finding.lacks_only_numbers:
        return "Keep watching the gap: more people, or longer periods, would settle it."
    if finding.cause in (Cause.MISSING_OUTCOMES, Cause.RATE_UNDEFINED):
        return next_step(finding, "")
    if not finding.cause or monitor.is_broken:  # the advice on changes covers a broken log
        return ""
    if finding.doubt and finding.doubt.remedy:
        return finding.doubt.remedy
    return "Check how the log is read, since its fairness cannot be assessed."


def periods_sheet(monitor: Monitor, quality: Metric, standard: Standard) -> Sheet:
    """Return a row for each period: its size, selection rate, `quality`, verdict and state."""
    rows = []
    for period in monitor.periods:
        row = _size_cells(monitor, period)
        row |= _figure_cells(monitor, period, Metric.FAVOURABLE_RATE)
        row |= _figure_cells(monitor, period, quality)
        if monitor.baseline.breakdowns:
            row |= _verdict_cells(period, standard)
        rows.append(row)
    # The state comes last, after any column that only later periods have.
    headings = Sheet(rows).headings
    filled = [dict.fromkeys(headings, "") | row for row in rows]
    return Sheet(row | {"State": _state(monitor, index)} for index, row in enumerate(filled))


def _size_cells(monitor: Monitor, period: Period) -> Cells:
    cells: Cells = {"Period": Name(period.name), "People": f"{period.counts.everyone.n:,}"}
    if period.is_withheld:
        cells["People"] = Text("under {least}", least=LEAST_PEOPLE)
    if monitor.log.subject.has_labels:
        cells["Outcome known"] = formats.percent(period.labelled)
    return cells


def _figure_cells(monitor: Monitor, period: Period, metric: Metric) -> Cells:
    """Return one figure with its interval. If it needs outcomes, add any estimate made without."""
    measured = formats.with_interval(metric, period.counts.estimate(metric))
    if metric not in NEED_LABELS:
        return {metric.label: measured}
    cells: Cells = {}
    if monitor.log.subject.has_labels:
        cells[metric.label] = measured if period.has_labels else ""
    if period.estimated:
        heading = Text("{figure}, estimated", figure=metric.label)
        cells[heading] = formats.value(metric, period.estimated.estimate(metric).value)
    return cells


def _verdict_cells(period: Period, standard: Standard) -> Cells:
    finding = period.finding(standard)
    if finding is None:
        return {}
    cells: Cells = {}
    if pair := finding.lead:
        lower, higher = pair_groups(pair)
        cells[figure_name(finding.criterion)] = figure_text(pair, finding.criterion)
        cells["Groups"] = Text("{lower} against {higher}", lower=lower, higher=higher)
    cells["Verdict"] = verdict_word(finding)
    return cells


def _state(monitor: Monitor, index: int) -> str:
    """Return what sets the period apart, such as being the baseline or having an alert."""
    period = monitor.periods[index]
    states = []
    if period.is_baseline:
        states.append("baseline")
    if period.is_empty:
        states.append("no decisions")
    if period.is_partial:
        states.append("partial")
    if period.alerts:
        states.append("alert")
    elif any(_is_ongoing(change, index) for change in monitor.changes):
        states.append("change not ended")
    return ", ".join(states) or "no alert"


def _is_ongoing(change: Change, index: int) -> bool:
    """Return whether the change began before that period, and had not ended by it."""
    return change.start < index and (change.end is None or index < change.end)


def periods_frame(monitor: Monitor) -> pd.DataFrame:
    """Return every period's figures as numbers, for a program or a CSV file."""
    rows = []
    for period in monitor.periods:
        row = {
            "period": period.name,
            "is_baseline": period.is_baseline,
            "is_partial": period.is_partial,
            "labelled_share": period.labelled,
        }
        row |= overall_figures(period.counts, None)
        for metric in NEED_LABELS:
            estimate = period.estimated.estimate(metric).value if period.estimated else np.nan
            row[f"estimated_{metric}"] = float(estimate)
        for breakdown in period.counts.breakdowns:
            for group, rate in zip(breakdown.groups, breakdown.favoured.rate.value, strict=True):
                row[f"favourable_rate: {breakdown.attribute} = {group or MISSING_GROUP}"] = rate
        row["alerts"] = as_plain(sentences(*alert_messages(monitor, period)))
        rows.append(row)
    return pd.DataFrame(rows)
