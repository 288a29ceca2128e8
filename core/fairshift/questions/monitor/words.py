"""A monitored log, in sentences and sheets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairshift.metrics.definitions import NEED_LABELS, Metric
from fairshift.metrics.finding import Cause, Finding, Verdict
from fairshift.metrics.scorecard import overall_figures
from fairshift.metrics.standard import Standard
from fairshift.notices import quoted
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.monitor.alerts import Change, Indicator, Signal
from fairshift.questions.monitor.analysis import ENOUGH_PEOPLE, Monitor, Period
from fairshift.questions.monitor.judging import LogFinding
from fairshift.questions.monitor.log import MODEL_SCORE
from fairshift.questions.shared.audited_words import subject_name
from fairshift.render import formats
from fairshift.render.card import Badge, Card, Chip
from fairshift.render.finding import figure_text, next_step, pair_groups, verdict_word
from fairshift.render.finding_card import OTHER_NOTIONS, finding_card
from fairshift.render.standards import figure_name
from fairshift.text import Number, Text, as_label, as_plain

ESTIMATES = (
    "An estimate uses none of the period's outcomes. It assumes that like people have the "
    "same outcomes as in the baseline, so a wide miss means that this has changed."
)
_MISMATCHES = (Signal.SCORES, Signal.OUTCOMES)  # between outcomes and what the scores imply
_CHANGED, _BROKEN = Badge("Changed", "!", "bad"), Badge("Broken", "!", "bad")
_STEADY, _NO_ALERT = Badge("Steady", "=", "plain"), Badge("No alert", "–", "plain")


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
    if alert.signal is Signal.SCORES:
        return (
            f"the {_what_decides(monitor)} have changed, and the outcomes have not: {what}{whom} "
            f"is still {now}, but they now imply {before}."
        )
    if alert.signal is Signal.OUTCOMES:
        return (
            f"the outcomes have changed: {what}{whom} is {now}, where the baseline predicts "
            f"{before} for people like these."
        )
    guess = "an estimated " if alert.signal is Signal.ESTIMATED else ""
    return f"{what}{whom} is {guess}{now}, {against}"


def _what_decides(monitor: Monitor) -> str:
    return "decisions" if monitor.log.score_sign is None else "scores"


def alert_messages(monitor: Monitor, period: Period) -> list[str]:
    return [f"In {period.spoken}, {_alert_text(monitor, each)}" for each in period.alerts]


def standing_messages(monitor: Monitor) -> list[str]:
    """Each change that stands, the most urgent first."""
    return [_standing(monitor, each) for each in monitor.standing]


def _standing(monitor: Monitor, change: Change) -> str:
    first, last = (monitor.periods[at].spoken for at in (change.start, change.telling))
    what = _alert_text(monitor, change.latest)
    if max(change.alerts) >= monitor.whole[-1]:
        return f"{'In' if first == last else 'Since'} {first}, {what}"
    no = "No" if first == last else f"The change began in {first}, and no"
    return f"In {last}, {what} {no} later period shows that it has ended."


def log_card(monitor: Monitor, judged: LogFinding, advice: str) -> Card:
    """Whether it has changed, above whether it is fair. Neither answers the other."""
    finding, subject = judged.finding, monitor.log.subject
    whose = Text(
        "Decisions already made: {periods}; {people} people",
        periods=_span(monitor, judged.places),
        people=Number(float(judged.counts.everyone.n) or np.nan, ",.0f"),
    )
    sides = subject.decided, subject.cohort.outcome
    card = finding_card(finding, judged.counts, *sides, whose, advice)
    known = [at for at in monitor.whole if monitor.periods[at].has_labels]
    if known and known[-1] < judged.places[-1] and finding.beside:
        heading = f"{OTHER_NOTIONS}, on the outcomes so far"
        card = replace(card, chips=(*card.chips[:-1], (heading, card.chips[-1][1])))
    later = [at for at in monitor.whole if at > judged.places[-1]]
    ended = ""
    if monitor.changes and not monitor.standing:
        last = monitor.periods[max(max(each.alerts) for each in monitor.changes)]
        ended = f"A change last seen in {last.spoken} has ended."
    return replace(card, banner=_banner(monitor, judged)).with_facts(
        ("Awaiting outcomes", f"{_span(monitor, later)}." if later else ""),
        ("Partial", _unfinished(monitor)),
        ("Earlier", ended),
    )


def _banner(monitor: Monitor, judged: LogFinding) -> Chip:
    if monitor.standing:
        # The most urgent change in the decisions, and the most urgent that the outcomes reveal.
        kinds = {c.latest.signal in _MISMATCHES: c for c in monitor.leading[::-1]}
        said = " ".join(_standing(monitor, kinds[kind]) for kind in sorted(kinds))
        return Chip(said, _BROKEN if monitor.is_broken else _CHANGED)
    latest = monitor.periods[monitor.whole[-1]]
    if latest.is_baseline:
        return Chip("Too early to say whether it has changed.", _NO_ALERT)
    if latest.counts.everyone.n < ENOUGH_PEOPLE:
        return Chip(f"But {latest.spoken} has too few people to show much of a change.", _NO_ALERT)
    if judged.finding.verdict is Verdict.FAILS:
        if judged.fails_throughout:
            return Chip("It has been unfair throughout.", _STEADY)
        return Chip("No single period shows a change, but it is unfair.", _NO_ALERT)
    return Chip(f"{latest.spoken} is much like {baseline_periods(monitor)}.", _STEADY)


def _unfinished(monitor: Monitor) -> str:
    thin = range(monitor.whole[-1] + 1, len(monitor.periods))
    if len(thin) > 1:
        return f"{_span(monitor, thin)} have far fewer rows than before."
    return (
        f"{monitor.periods[-1].spoken} is only partly in." if monitor.periods[-1].is_partial else ""
    )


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
    signals = {each.latest.signal for each in monitor.leading}
    if not signals:
        return ""
    if monitor.is_broken:
        return "Mend the log first: find out why those rows or values stopped coming."
    if monitor.leading[0].is_slight:
        return "Only a period with few rows shows this. Look again when a whole one is in."
    if monitor.restoring_threshold is not None:
        return (
            f"Change the threshold: {monitor.restoring_threshold:g} in place of "
            f"{monitor.log.threshold:g} would bring every group's rate back, if you want that."
        )
    if Signal.SCORES in signals and Signal.OUTCOMES not in signals:
        return (
            f"Find out what changed in the {_what_decides(monitor)}, or in the data that feeds "
            "them. The outcomes are as they were."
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
    if finding.cause in (Cause.MISSING_OUTCOMES, Cause.RATE_UNDEFINED):
        return as_plain(next_step(finding, ""))
    if finding.cause and not monitor.is_broken:
        return "Check how the log is read, since its fairness cannot be judged."
    return ""


def periods_for_reading(monitor: Monitor, quality: Metric, standard: Standard) -> pd.DataFrame:
    rows, said = [], []
    for at, each in enumerate(monitor.periods):
        people = f"under {LEAST_PEOPLE}" if each.is_withheld else f"{each.counts.everyone.n:,}"
        row = {"Period": each.name, "People": people}
        if monitor.log.subject.has_labels:
            row["Outcome known"] = formats.percent(each.labelled)
        for metric in (Metric.FAVOURABLE_RATE, quality):
            needs_labels = metric in NEED_LABELS
            if not needs_labels or monitor.log.subject.has_labels:
                figure = formats.with_interval(metric, each.counts.estimate(metric))
                row[metric.label] = "" if needs_labels and not each.has_labels else figure
            if needs_labels and each.estimated:
                guess = each.estimated.estimate(metric).value
                row[f"{metric.label}, estimated"] = formats.value(metric, guess)
        finding = each.finding(standard) if monitor.baseline.breakdowns else None
        if finding and (pair := finding.lead):
            row[figure_name(finding.criterion)] = as_plain(figure_text(pair, finding.criterion))
            row["Groups"] = " against ".join(map(as_label, pair_groups(pair)))
        if finding:
            row["Verdict"] = verdict_word(finding)
        stands = any(c.start < at < (c.end or at + 1) for c in monitor.changes)
        states = {
            "baseline": each.is_baseline,
            "no decisions": each.is_empty,
            "partial": each.is_partial,
            "alert": each.alerts,
            "change stands": stands and not each.alerts,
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
