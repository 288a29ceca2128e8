"""The verdict on an amount in words: what its card says, and its one sentence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairshift.metrics.finding import Finding, Verdict
from fairshift.metrics.rates import nan_as_none
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.audit.amounts.audited import AmountAudit
from fairshift.questions.audit.amounts.directive import category_counts
from fairshift.questions.audit.amounts.finding import USUAL_LINE, AmountVerdict
from fairshift.questions.audit.amounts.gaps import Gap
from fairshift.questions.audit.amounts.shown import categories_sentence, category_label
from fairshift.questions.audit.amounts.working_time import still_to_divide_by
from fairshift.render.amount_card import (
    AmountSummary,
    GroupMean,
    LeadingGap,
    gap_number,
    line_number,
)
from fairshift.render.finding import badge_of, has_real_gap, next_step
from fairshift.text import Column, Number, Option, Text, as_plain, joined, listed, sentences

_MOST_NAMED = 4  # gaps in one fact: the tables have the rest
_WITHHELD = Text(
    "Some of the verdict rests on under {least} people, whose figures are not shown.",
    least=LEAST_PEOPLE,
)

_TINY_GROUP_OVER = Text("A group of under {least} people may miss the target.", least=LEAST_PEOPLE)

Fact = tuple[str, Text]


def amount_summary(audit: AmountAudit, shown: AmountVerdict) -> AmountSummary:
    """Return what the card says of the audit's verdict, with the gaps of `shown`.

    Those are one and the same, except where very small groups must be left out.
    """
    judged = audit.verdict
    return AmountSummary(
        audit.pay.label,
        judged.line,
        judged.verdict,
        subject=Text("Amounts as recorded; {people} people", people=audit.subject.people.headcount),
        reason=_reason(judged, shown.lead),
        facts=tuple(_facts(audit, shown)),
        next_step=_next_step(audit),
        gap=_leading_gap(shown.lead) if shown.lead else None,
    )


def worded_finding(audit: AmountAudit) -> Finding:
    """Return the finding for a program, with the rest of the card as notes, and no tiny group."""
    shown = audit.disclosed(audit.for_programs)
    summary = amount_summary(audit, shown)
    notes = [] if shown.doubt else [as_plain(summary.reason)]  # a doubt is in the sentence
    notes += [f"{heading}: {as_plain(fact)}" for heading, fact in summary.facts]
    sentence = as_plain(_sentence(audit, shown))
    return replace(shown.finding(), sentence=sentence, notes=tuple(notes))


def _sentence(audit: AmountAudit, shown: AmountVerdict) -> Text:
    if shown.doubt:
        return Text("Cannot tell: {why}.", why=shown.doubt.why)
    finding = shown.finding()
    line = line_number(shown.line)
    template = "{word} the {line} target for the gap in {amount}"
    verdict = Text(template, word=badge_of(finding).word, line=line, amount=audit.pay.label)
    lead = shown.lead
    if lead is None:
        return Text("{verdict}.", verdict=verdict)
    if shown.verdict is Verdict.FAILS and not lead.fails:
        return Text("{verdict}, within one or more categories.", verdict=verdict)
    template = "{verdict}: the mean for {own} is {size} below that for {other}{caveat}."
    if lead.part.alike.terms:
        template = (
            "{verdict}: like for like, the amount for {own} is {size} below that for "
            "{other}{caveat}."
        )
    caveat = ""
    if shown.verdict is Verdict.MEETS and has_real_gap(finding):  # a reader may stop here
        caveat = ", a statistically significant difference"
    own, other = lead.labels
    size = gap_number(float(lead.estimate.value), shown.line)
    said = Text(template, verdict=verdict, own=own, size=size, other=other, caveat=caveat)
    if shown.verdict is Verdict.MEETS and _has_wide_category(audit):
        return sentences(said, categories_sentence(audit.parts))
    return said


def _reason(judged: AmountVerdict, shown_lead: Gap | None) -> Text:
    """Return how sure the verdict is or, if the gauge does not show it, what it rests on."""
    if judged.doubt:
        return Text("Why: {why}.", why=judged.doubt.why)
    if judged.verdict is Verdict.MEETS:
        if has_real_gap(judged.finding()):
            return Text("Within the target, but a statistically significant gap remains.")
        return Text("Within the target, with no statistically significant gap.")
    if not (judged.lead and judged.lead.fails):
        return Text("It fails within one or more categories, and not between the whole groups.")
    if not (shown_lead and shown_lead.fails):
        return Text("A gap between two groups misses the target, and is statistically significant.")
    if not shown_lead.is_between_main_groups:
        return Text("The gap is statistically significant, but rests on a small group.")
    return Text("The gap is statistically significant.")


def _next_step(audit: AmountAudit) -> Text:
    alike = audit.parts[0].alike
    finding = audit.verdict.finding()
    if working_time := still_to_divide_by(alike.working_time, audit.pay.per):
        template = "If {columns} is working time, divide the amount by it{per}."
        columns = listed(Column, working_time, joiner="or")
        return Text(template, columns=columns, per=Option("per"))
    if finding.verdict is Verdict.MEETS and _has_wide_category(audit):
        template = "Find a reason for each category's gap of {line} or more, or close it."
        return Text(template, line=line_number(USUAL_LINE))
    if not alike.terms:
        remedy = Text(
            "Compare people who are alike{within}, by columns such as a grade or years of service.",
            within=Option("within"),
        )
    elif audit.subject.cohort.outcome.is_assumed:
        template = "Say whether people want it high or low{flag}, to see what would close the gap."
        remedy = Text(template, flag=Option("favourable"))
    else:
        remedy = Text("Find a reason for what is left of the gap, or close it.")
    return Text.of(next_step(finding, remedy))


def _has_wide_category(audit: AmountAudit) -> bool:
    return any(count.over for count in category_counts(audit.parts))


def _leading_gap(lead: Gap) -> LeadingGap:
    part = lead.part
    is_known = lead.is_significant and not part.subject.cohort.outcome.is_assumed
    worse_off = lead.worse_off_first[0] if is_known else None

    def group_mean(group: int, people: int) -> GroupMean:
        mean = float(part.means.value[group])
        return GroupMean(part.attribute.groups[group], group, mean, people, group == worse_off)

    interval = float(lead.estimate.low), float(lead.estimate.high)
    return LeadingGap(
        part.attribute.name,
        (group_mean(lead.own, lead.people[0]), group_mean(lead.other, lead.people[1])),
        is_like_for_like=bool(part.alike.terms),
        value=nan_as_none(lead.estimate.value),
        interval=None if math.isnan(sum(interval)) else interval,
        mean_gap=nan_as_none(part.mean_gap(lead.own, lead.other).value),
    )


def _facts(audit: AmountAudit, shown: AmountVerdict) -> Iterator[Fact]:
    """Yield what the leading pair's bars and gauge would hide."""
    judged = audit.verdict
    lead = shown.lead
    others = shown.others
    leads_with_failure = lead is not None and lead.fails
    if leads_with_failure:  # the categories have their own table
        others = [gap for gap in others if not gap.category]
    failing = [gap for gap in others if gap.fails]
    if failing:
        yield "Also failing" if leads_with_failure else "Failing", _named_gaps(failing, lead)
    uncertain = [gap for gap in others if not gap.fails]
    if uncertain:
        yield "May also miss the target", _named_gaps(uncertain, lead)
    if lead and lead.part.alike.terms:
        yield from _like_for_like_facts(lead)
    if categories := categories_sentence(audit.parts):
        yield "Categories", categories
    shown_keys = {gap.key for gap in (lead, *shown.others) if gap}
    failing_keys = {gap.key for gap in (judged.lead, *judged.others) if gap and gap.fails}
    if (judged.lead and lead is None) or not failing_keys <= shown_keys:
        yield "Withheld", _WITHHELD
    elif any(not gap.category and gap.key not in shown_keys for gap in judged.others):
        yield "Withheld", _TINY_GROUP_OVER


def _like_for_like_facts(lead: Gap) -> Iterator[Fact]:
    part = lead.part
    pair = lead.own, lead.other
    mean_gap = float(part.mean_gap(*pair).value)
    names = [term.name for term in part.alike.terms]
    columns = listed(Column, names, most=len(names))
    template = "It allows for {columns}. Without that, the mean gap is {gap}."
    yield "Like for like", Text(template, columns=columns, gap=Number(mean_gap, "z.1%"))
    if mean_gap < 0 < lead.estimate.value:  # the bars point the other way
        yield "Direction", Text("Like for like, the amount is lower for {own}.", own=lead.labels[0])
    if part.deciding_fit(*pair) is part.curved_fit:
        template = "It follows curves in the numbers, since straight lines disagree, at {gap}."
        straight = float(part.contrast(part.cell_fit, *pair).gap().value)
        yield "Curves", Text(template, gap=Number(straight, "z.1%"))
    if not part.alike.categorical:
        return
    template = "{share:.0%} of the people have one in the other group."
    share = math.floor(round(100 * part.share_with_counterpart(*pair), 6)) / 100
    counterparts = Text(template, share=share)
    if len(part.alike.categorical) == 1 or part.deciding_fit(*pair) is part.curved_fit:
        yield "Counterparts", counterparts
        return
    if part.deciding_fit(*pair) is part.cell_fit:
        rival = part.additive_fit
        template = "The gap is among them. An additive fit disagrees, at {gap}."
    else:
        rival = part.cell_fit
        template = "Among them the gap is {gap}."
    rival_gap = Number(float(part.contrast(rival, *pair).gap().value), "z.1%")
    yield "Counterparts", sentences(counterparts, Text(template, gap=rival_gap))


def _named_gaps(gaps: Sequence[Gap], lead: Gap | None) -> Text:
    named = [_named_gap(gap, lead) for gap in gaps[:_MOST_NAMED]]
    template = "{gaps}; and more." if len(gaps) > _MOST_NAMED else "{gaps}."
    return Text(template, gaps=joined(named, "; "))


def _named_gap(gap: Gap, lead: Gap | None) -> Text:
    """Return a gap's size and whom it is about. The leading pair is not named again."""
    own, other = gap.labels
    size = Number(float(gap.estimate.value), "z.0%")
    if gap.category is None:
        return Text("{own} against {other}, gap {size}", own=own, other=other, size=size)
    column, value = gap.category
    template = "{own} against {other} within {column} = {value}, gap {size}"
    if lead and gap.labels == lead.labels:
        template = "{column} = {value}, gap {size}"
    label = category_label(value, min(gap.people))
    return Text(template, own=own, other=other, column=Column(column), value=label, size=size)
