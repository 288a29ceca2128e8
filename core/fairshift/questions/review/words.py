"""The sentences and the card that describe a review's pins."""

from collections.abc import Iterable

from fairshift.enums import Notion
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding, Verdict
from fairshift.metrics.operating import Costs
from fairshift.people.roles import AuditedColumn
from fairshift.questions.analysis.adaptation import METHOD_NAMES
from fairshift.questions.review.pins import Pin, PinRecord
from fairshift.questions.review.review import Review
from fairshift.questions.shared.frontier_words import accuracy_cost, constraint_phrase
from fairshift.questions.shared.setting_card import PLAIN_MODEL, baseline_facts
from fairshift.render.card import Card
from fairshift.render.finding import audit_advice, next_step
from fairshift.render.finding_card import finding_card
from fairshift.render.phrases import (
    TODAY,
    among_favoured,
    describe_operating_point,
    describe_today,
    in_costs,
)
from fairshift.render.standards import NOTION_NAMES, standard_name
from fairshift.text import Column, Name, Part, Text, file_label, joined, listed, sentences

FIND_A_SETTING = "Find a setting that meets the target, or record why none will do."
_GENERAL_LIMITS = (
    "Only recorded attributes were checked. A group that nobody recorded may be badly served.",
    "Equal rates between groups do not show that similar individuals are treated alike.",
    "Dropping a protected column does not remove its effect: other columns can be proxies for it.",
    "The figures hold for people like these. On another population they can change.",
    "No figure says whether this should be predicted at all, and none is a legal verdict.",
)


def limitations(has_model: bool, has_labels: bool) -> list[str]:
    """Return what the analysis cannot show, for the end of a report."""
    limits = []
    if has_model:
        limits.append(
            "The setting was picked on the same rows that scored it, so its figures are a little "
            "optimistic. Check them again on new people."
        )
    if has_labels:
        limits.append(
            "Every figure takes the recorded outcomes as the truth. They may record past bias, and "
            "if they are past decisions, being right only means agreeing with them."
        )
    else:
        limits.append("With no true outcomes, it shows who is selected, but not whether rightly.")
    return [*limits, *_GENERAL_LIMITS]


def describe_pin(record: PinRecord) -> Text:
    """Return what a pin is: an audited column, or a model with its settings."""
    if record.point is None:
        return _describe_audited_column(record)
    settings = record.settings
    details: list[Part] = [settings.learner.name, constraint_phrase(record.point)]
    if not record.point.is_unconstrained and settings.notion is not Notion.PARITY:
        details.append(Text("for {notion}", notion=NOTION_NAMES[settings.notion].lower()))
    if settings.adaptation.method:
        details.append(METHOD_NAMES[settings.adaptation.method].lower())
    details.append(describe_operating_point(settings.operating_point))
    return joined(details)


def _describe_audited_column(record: PinRecord) -> Text:
    audited = record.settings.roles.audited
    if audited is None:
        return Text("Your own decisions")
    is_stage = record.asked.get("stages")
    if is_stage and audited.is_score:
        template = "In a funnel, {column}, at a threshold of {threshold:g}"
    elif is_stage:
        template = "In a funnel, {column}"
    elif audited.is_score:
        template = "Your column {column}, at a threshold of {threshold:g}"
    else:
        template = "Your column {column}"
    return Text(template, column=Column(audited.column), threshold=record.threshold)


def reads_audited(pins: Iterable[Pin], audited: AuditedColumn | None) -> dict[str, Text]:
    """Return, by pin name, a warning for each model that was trained on the audited column."""
    warnings: dict[str, Text] = {}
    if audited is None:
        return warnings
    for pin in pins:
        if pin.model is None:
            continue
        # A model that adjusts the current score is meant to read it.
        features = set(pin.model.features) - set(pin.model.path.required)
        if audited.column in features:
            warnings[pin.record.name] = Text(
                "The model in the pin {pin} was trained on {column}, which is now audited. It "
                "needs that column for every decision, so it cannot replace it. Pin the setting "
                "again to leave the column out.",
                pin=Name(pin.record.name),
                column=Column(audited.column),
            )
    return warnings


def pin_card(review: Review) -> Card:
    """Return the card of the chosen pin, or of the only one."""
    record = review.lead
    process = record.process
    finding = process.finding(review.standard)
    subject = _card_subject(record, is_chosen=review.decision.chosen == record.name)
    advice = _advice(review, finding)
    card = finding_card(finding, process.counts, record.decided, record.outcome, subject, advice)
    if record.baseline and not process.repeats_baseline:
        baseline = _baseline_in_sentence(record) if record.today else PLAIN_MODEL
        card = card.with_facts(*baseline_facts(finding, process.counts, process.baseline, baseline))
    if record.found_for and record.found_for.criteria != review.standard.criteria:
        other_standard = Text("{standard}.", standard=standard_name(record.found_for))
        card = card.with_facts(("Found for", other_standard))
    return card.with_facts(("Note", sentences(*record.notes)))


def _card_subject(record: PinRecord, is_chosen: bool) -> Text:
    """Return whose decisions a card is about, and on how many people."""
    audited = record.settings.roles.audited
    is_named_for_column = audited is not None and audited.column == record.name
    template = "{name}: {kind}, {people:,.0f} people"
    if is_chosen:
        template = "The chosen setting, {name}: {kind}, {people:,.0f} people"
    return Text(
        template,
        name=Column(record.name) if is_named_for_column else Name(record.name),
        kind="decisions already made" if record.point is None else "our model, on held-out rows",
        people=float(record.process.counts.everyone.n),
    )


def _advice(review: Review, finding: Finding) -> Part:
    record = review.lead
    if record.point is None and len(review.pins) == 1:
        has_labels = record.process.counts.everyone.has_labels
        is_like_for_like = bool(record.asked.get("within"))
        return audit_advice(finding, has_labels, is_like_for_like)
    if finding.verdict is not Verdict.MEETS:
        return next_step(finding, _remedy(review))
    if review.decision.chosen:
        return "Check it on new people before it is used, and monitor it afterwards."
    return "Decide whether the gain in fairness is worth its cost, and record the choice and why."


def _remedy(review: Review) -> Part:
    """Return what to do about a pin that misses the standard: look further only if all do."""
    records = (pin.record for pin in review.pins)
    meeting = [each.name for each in records if each.process.finding(review.standard).passes()]
    if not meeting:
        return FIND_A_SETTING
    template = "Record why this is preferred to an option that meets the standard: {names}."
    return Text(template, names=listed(Name, meeting))


def baseline_name(record: PinRecord) -> str:
    """Return the heading for a pin's baseline."""
    if not record.today:
        return "No constraint"
    return TODAY if record.point else "Baseline"


def _baseline_in_sentence(record: PinRecord) -> str:
    """Return the name of a pin's baseline, as it stands inside a sentence."""
    if not record.today:
        return "no constraint"
    return "the current process" if record.point else "the baseline"


def describe_baseline(record: PinRecord) -> Text:
    """Return what a pin's baseline is: a column of the user's, or the unconstrained model."""
    assert record.baseline is not None
    if record.today:
        return describe_today(record.today)
    model = record.baseline.learner.name
    if record.is_at_same_rate:
        return Text("{model}, at the same selection rate", model=model)
    return joined([model, describe_operating_point(record.baseline.operating_point)])


def cost_sentences(record: PinRecord, error_costs: Costs | None) -> list[Text]:
    """Return what a pin costs against its baseline: in accuracy, bad outcomes and error costs."""
    if record.baseline is None:
        return []
    process = record.process
    if process.repeats_baseline:
        return [_same_as_baseline(record)]
    now = process.counts.everyone
    before = process.baseline.everyone
    if not now.has_labels:
        return []

    if not record.today:
        baseline = "with no constraint"
    elif record.point:
        baseline = "under the current process"
    else:
        baseline = "under the baseline"

    costs = []
    if not (record.today or now.favours_unlabelled):
        template = "Cost: {cost}."
        if record.is_at_same_rate:
            template = "Cost: {cost}, at the same selection rate."
        accuracy_change = float(process.change(Metric.ACCURACY).value)
        costs.append(Text(template, cost=accuracy_cost(accuracy_change)))
    bad_share_change = process.change(Metric.BAD_AMONG_FAVOURED)
    costs.append(among_favoured(now, before, record.outcome, baseline, bad_share_change))
    if error_costs:
        cost_change = process.cost_change(error_costs)
        costs.append(in_costs(now, before, error_costs, baseline, cost_change))
    return costs


def _same_as_baseline(record: PinRecord) -> Text:
    assert record.baseline is not None
    if record.today:
        template = "Every decision is the same as the baseline's: {column}."
        if record.point:
            template = "Every decision is the same as the current process's: {column}."
        return Text(template, column=describe_today(record.today))
    if record.point and record.baseline.model == record.settings.model:
        return Text("Every decision is the same as with no constraint.")
    template = "Every decision is the same as that of another model with no constraint: {model}."
    return Text(template, model=record.baseline.learner.name)


def what_differs(first: PinRecord, other: PinRecord) -> Text:
    """Return why the `other` pin cannot be compared with the `first`: the first difference."""
    first_facts = _comparable_facts(first)
    reason = "may be about other people"
    for template, fact in _comparable_facts(other).items():
        if fact != first_facts[template]:
            reason = Text(
                template,
                files=listed(file_label, [mark.name for mark in other.files.marks]),
                people=other.process.counts.everyone.n,
                first_people=first.process.counts.everyone.n,
            )
            break
    return Text("Some pins are shown apart, since they {reason}.", reason=reason)


def _comparable_facts(record: PinRecord) -> dict[str, object]:
    """Return what two pins must share to be compared, each under the words for a difference."""
    roles = record.settings.roles
    hashes = [mark.sha256 for mark in record.files.marks]
    groups = [(cells.attribute, cells.group) for cells in record.groups]
    people = record.process.counts.everyone.n
    return {
        "come from {files}, with other contents": hashes,
        "have another outcome, or another favourable value": roles.label and repr(record.outcome),
        "are about other stages of a funnel": record.asked.get("stages") and roles.audited,
        "have another filter on the rows": [where for where in roles.keep if where.values],
        "have another new population": roles.marks_new and roles.new_where,
        "count or weight the rows differently": (roles.count, roles.weight),
        "compare other groups": groups,
        "are for {people:,} people, and the others for {first_people:,}": people,
        "were scored on other people, held out by another seed": record.settings.seed,
    }
