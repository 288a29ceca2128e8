"""A review, in sentences."""

from collections.abc import Iterable

from fairshift.enums import Notion
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Verdict, judge
from fairshift.notices import listed, quoted
from fairshift.people.roles import AuditedColumn
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.review import Review
from fairshift.questions.shift.adaptation import METHOD_NAMES
from fairshift.questions.tradeoff.words import NOTION_GAP_WORDS, accuracy_cost, point_aim, who_moves
from fairshift.render import formats
from fairshift.render.finding import (
    audit_advice,
    evidence_sentences,
    next_step,
    pair_names,
    verdict_sentence,
)
from fairshift.render.phrases import (
    TODAY,
    among_favoured,
    describe_operating_point,
    describe_today,
    in_costs,
)


def cannot_show(has_model: bool, has_labels: bool) -> list[str]:
    limits = {
        "The choice was made with the scored rows in view, so its figures are a little flattering. "
        "Check them again on fresh people.": has_model,
        "Every figure takes the recorded outcomes as the truth. They may record past bias, and if "
        "they are past decisions, being right only means agreeing with them.": has_labels,
        "With no true outcomes, it shows who is favoured, but not whether rightly.": not has_labels,
    }
    return [
        *(limit for limit, applies in limits.items() if applies),
        "Only recorded attributes were checked. A group that nobody recorded may be badly served.",
        "Even rates between groups do not show that similar individuals are treated alike.",
        "Dropping a protected column does not remove it: other columns can stand in for it.",
        "The figures hold for people like these. On another population they can change.",
        "No figure says whether this should be predicted at all, and none is a legal verdict.",
    ]


def describe_pin(record: PinRecord) -> str:
    settings, audited = record.settings, record.settings.roles.audited
    if record.point is None:
        cut = f", cut at {record.threshold:g}" if audited and audited.is_score else ""
        if record.asked.get("stages"):
            return f"In a funnel, {quoted(audited and audited.column)}{cut}"
        return f"Your column {quoted(audited and audited.column)}{cut}"
    parts = [
        settings.learner.name,
        point_aim(record.point),
    ]
    if not record.point.is_unconstrained and settings.notion is not Notion.PARITY:
        parts.append(f"judged by {NOTION_GAP_WORDS[settings.notion]}")
    if settings.adaptation.method:
        parts.append(METHOD_NAMES[settings.adaptation.method].lower())
    return ", ".join([*parts, describe_operating_point(settings.operating_point)])


def reads_audited(pins: Iterable[Pin], audited: AuditedColumn | None) -> dict[str, str]:
    """By name, a warning for each pin that learnt from the column which is now audited."""
    return {
        pin.record.name: f"{quoted(pin.record.name)} learnt from {quoted(audited.column)}, which "
        "is now audited. Its model needs that column for every decision, so it cannot replace it. "
        "Pin the setting again to leave the column out."
        for pin in pins
        if audited
        and pin.model
        and audited.column in set(pin.model.features) - {*pin.model.path.required}
    }


def review_headline(review: Review) -> str:
    record, process = review.lead, review.lead.process
    finding, is_chosen = process.finding(review.target), review.decision.chosen == record.name
    whose = f"by {'the chosen setting, ' * is_chosen}{quoted(record.name)}"
    whose *= is_chosen or not record.decided.favourable_name.startswith(f"{record.name} ")
    shown = evidence_sentences(finding, process.counts, record.decided, record.outcome, whose)
    return f"{verdict_sentence(finding)} {shown}"


def review_advice(review: Review) -> str:
    record = review.lead
    finding = record.process.finding(review.target)
    if record.point is None and len(review.pins) == 1:
        has_labels = record.process.counts.everyone.has_labels
        return audit_advice(finding, has_labels, bool(record.asked.get("within")))
    if finding.verdict is not Verdict.MEETS or finding.estimated:
        return next_step(
            finding, "Find a setting that meets the target, or record why none will do."
        )
    if review.decision.chosen:
        return "Check it on new people before it is used, and monitor it afterwards."
    return "Decide whether that gain is worth its cost, and record the choice and its reason."


def describe_baseline(record: PinRecord) -> tuple[str, str]:
    """Its name, and what it is."""
    assert record.baseline is not None
    if record.today:
        return TODAY if record.point else "Baseline", describe_today(record.today)
    point = describe_operating_point(record.baseline.operating_point)
    how = "favouring as many people" if record.is_at_same_rate else point
    return "No constraint", f"{record.baseline.learner.name}, {how}"


def trade_sentences(record: PinRecord) -> str:
    """Who gains, who loses and what it costs, against the baseline."""
    process, now, before = record.process, record.process.counts, record.process.baseline
    if record.baseline is None:
        return ""
    whose = "the same model with no constraint"
    if record.today:
        whose = describe_today(record.today)
        whose = f"today's process ({whose})" if record.point else whose
    elif record.baseline.model != record.settings.model or not record.point:
        whose = f"{record.baseline.learner.name.lower()} with no constraint"
    if process.repeats_baseline:
        return f"It decides exactly as {whose} does."
    parts = []
    if (pair := judge(before).lead) and (rates := pair.rates_in(now))[1]:
        gain, lose = process.moves
        places = (process.place(pair.attribute, group) for group in (pair.group, pair.against))
        moved = {
            n: int(gain[at] - lose[at]) for n, at in zip(pair_names(pair), places, strict=True)
        }
        parts.append(who_moves(whose, moved))
        parts.append(f"That takes their ratio from {pair.ratio:.2f} to {rates[0] / rates[1]:.2f}.")
    if record.point and record.settings.notion is not Notion.PARITY:
        gap = NOTION_GAPS[record.settings.notion]
        was, left = (formats.percent(each.estimate(gap).value) for each in (before, now))
        parts.append(f"The {gap.label.lower()}, which it was made for, goes from {was} to {left}.")
    if now.everyone.has_labels:
        baseline = (
            "with no constraint" if not record.today else "today" if record.point else "before"
        )
        if not (record.today or now.everyone.favours_unlabelled):
            cost = accuracy_cost(float(process.change(Metric.ACCURACY).value))
            parts.append(f"{cost}{' at the same rate' * record.is_at_same_rate}.")
        loss = process.change(Metric.BAD_AMONG_FAVOURED)
        parts.append(among_favoured(now.everyone, before.everyone, record.outcome, baseline, loss))
        if costs := record.settings.operating_point.costs:
            parts.append(
                in_costs(now.everyone, before.everyone, costs, baseline, process.cost_change(costs))
            )
    return " ".join(parts)


def what_differs(first: PinRecord, other: PinRecord) -> str:
    """Why the `other` pin cannot stand beside the `first`."""
    first_size = first.process.counts.everyone.n

    def facts(record: PinRecord) -> dict[str, object]:
        roles, size = record.settings.roles, record.process.counts.everyone.n
        return {
            f"come from {listed(m.name for m in record.files.marks)}, with other contents": [
                mark.sha256 for mark in record.files.marks
            ],
            "have another outcome, or another side of it": roles.label and repr(record.outcome),
            "are about other stages of a funnel": record.asked.get("stages") and roles.audited,
            "have another filter on the rows": [each for each in roles.keep if each.values],
            "have another new population": roles.marks_new and roles.new_where,
            "count or weigh the rows otherwise": (roles.count, roles.weight),
            "compare other groups": [(each.attribute, each.group) for each in record.groups],
            f"are for {size:,} people, and those above for {first_size:,}": size,
            "were scored on other people, held out by another seed": record.settings.seed,
        }

    pairs = zip(facts(other).items(), facts(first).values(), strict=True)
    cause = next((said for (said, own), theirs in pairs if own != theirs), None)
    return f"These pins stand apart, since they {cause or 'may be about other people'}."
