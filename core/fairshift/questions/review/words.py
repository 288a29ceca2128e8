"""A review, in sentences."""

from collections.abc import Iterable

from fairshift.enums import Notion
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding, Verdict
from fairshift.notices import listed, quoted
from fairshift.people.roles import AuditedColumn
from fairshift.questions.analysis.adaptation import METHOD_NAMES
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.review import Review
from fairshift.questions.shared.frontier_words import accuracy_cost, point_aim
from fairshift.questions.shared.setting_card import baseline_facts
from fairshift.render.card import Card
from fairshift.render.finding import (
    audit_advice,
    next_step,
)
from fairshift.render.finding_card import finding_card
from fairshift.render.phrases import (
    TODAY,
    among_favoured,
    describe_operating_point,
    describe_today,
    in_costs,
)
from fairshift.render.standards import NOTION_NAMES, standard_name
from fairshift.text import Column, Name, Number, Part, Text, sentences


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
        parts.append(f"for {NOTION_NAMES[settings.notion].lower()}")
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


def review_card(review: Review) -> Card:
    """That of the chosen pin or, until there is one, of the latest."""
    record, counts = review.lead, review.lead.process.counts
    finding = record.process.finding(review.standard)
    audited = record.settings.roles.audited
    is_named_for_column = audited is not None and audited.column == record.name
    subject = Text(
        "{chosen}{name}: {kind}, {people} people",
        chosen="The chosen setting, " if review.decision.chosen == record.name else "",
        name=Column(record.name) if is_named_for_column else Name(record.name),
        kind="decisions already made" if record.point is None else "our model, on held-out rows",
        people=Number(float(counts.everyone.n), ",.0f"),
    )
    advice = _advice(review, finding)
    card = finding_card(finding, counts, record.decided, record.outcome, subject, advice)
    if record.baseline and not record.process.repeats_baseline:
        baseline = describe_baseline(record)[0].lower()
        card = card.with_facts(*baseline_facts(finding, counts, record.process.baseline, baseline))
    found_for = record.found_for
    is_other = found_for and found_for.criteria != review.standard.criteria
    return card.with_facts(
        ("Found for", f"{standard_name(found_for)}." if found_for and is_other else ""),
        ("Note", sentences(*record.notes)),
    )


def _advice(review: Review, finding: Finding) -> Part:
    record = review.lead
    if record.point is None and len(review.pins) == 1:
        has_labels = record.process.counts.everyone.has_labels
        return audit_advice(finding, has_labels, bool(record.asked.get("within")))
    if finding.verdict is not Verdict.MEETS:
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
    """What it costs, against the baseline."""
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
    if now.everyone.has_labels:
        baseline = (
            "with no constraint" if not record.today else "today" if record.point else "before"
        )
        if not (record.today or now.everyone.favours_unlabelled):
            cost = accuracy_cost(float(process.change(Metric.ACCURACY).value))
            parts.append(f"Cost: {cost}{' at the same rate' * record.is_at_same_rate}.")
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
