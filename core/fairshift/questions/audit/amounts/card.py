"""The verdict on an amount, as a card and as one sentence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairshift.metrics.finding import Finding, Verdict
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.analysis.audited import ScoredRows
from fairshift.questions.audit.amounts.finding import AmountVerdict, Gap, line_number
from fairshift.questions.audit.amounts.shown import amount_number, category_label
from fairshift.render import formats, style
from fairshift.render.card import Bar, Card, Gauge
from fairshift.render.finding import badge_of, has_real_gap, next_step
from fairshift.text import Column, Number, Option, Part, Text, as_plain, joined, listed

_MOST_NAMED = 4  # gaps in one fact: the tables have the rest
_WELL_MATCHED = 0.9  # under this share, the reader is told how many have a counterpart
_TARGETS_IN_SCALE = 4  # the gauge runs to at least so many times the target
_MOST_PLACES = 4  # decimal places of a per cent, to tell a gap from the target
_RULE = "It meets the target only if the whole 95% CI is within it, in both directions."
_WITHHELD = Text(
    "Some of the verdict rests on under {least} people, whose figures are not shown.",
    least=LEAST_PEOPLE,
)

Fact = tuple[str, Part]


def amount_card(
    judged: AmountVerdict, subject: ScoredRows, is_like_for_like: bool, shown: AmountVerdict
) -> Card:
    """Return the card for the `judged` verdict, with the gaps of `shown`.

    Those are one and the same, except in a report, whose gaps leave out very small groups.
    """
    finding = judged.finding()
    column = Column(subject.column.column)
    template = "The {line} target for the gap in {column}"
    card = Card(
        badge_of(finding),
        title=Text(template, line=line_number(judged.line), column=column),
        reason=_reason(judged, shown.lead),
        subject=Text("Amounts as recorded; {people} people", people=subject.people.headcount),
        rule=_RULE,
        facts=tuple(_facts(judged, shown)),
        next_step=next_step(finding, _remedy(is_like_for_like)),
    )
    lead = shown.lead
    if lead is None:
        return card
    attribute = Column(lead.part.attribute.name)
    measure = Text("Mean {column} by {attribute}", column=column, attribute=attribute)
    return replace(
        card, measure=measure, bars=_bars(lead, subject), gauge=_gauge(lead, judged.line)
    )


def worded_finding(judged: AmountVerdict, column: str, card: Card) -> Finding:
    """Return the finding with its sentence, and the rest of the card as notes, for a program."""
    notes = [] if judged.doubt else [as_plain(card.reason)]  # a doubt is in the sentence
    notes += [f"{heading}: {as_plain(fact)}" for heading, fact in card.facts]
    sentence = as_plain(_sentence(judged, Column(column)))
    return replace(judged.finding(), sentence=sentence, notes=tuple(notes))


def _sentence(judged: AmountVerdict, column: Column) -> Text:
    if judged.doubt:
        return Text("Cannot tell: {why}.", why=judged.doubt.why)
    finding = judged.finding()
    line = line_number(judged.line)
    template = "{word} the {line} target for the gap in {column}"
    verdict = Text(template, word=badge_of(finding).word, line=line, column=column)
    lead = judged.lead
    if lead is None:
        return Text("{verdict}.", verdict=verdict)
    if judged.verdict is Verdict.FAILS and not lead.fails(judged.line):
        return Text("{verdict}, within one or more categories.", verdict=verdict)
    template = "{verdict}: the mean for {own} is {size} {side} that for {other}{caveat}."
    if lead.part.alike.terms:
        template = (
            "{verdict}: like for like, the amount for {own} is {size} {side} that for "
            "{other}{caveat}."
        )
    caveat = ""
    if judged.verdict is Verdict.MEETS and has_real_gap(finding):  # a reader may stop here
        caveat = ", a statistically significant difference"
    own, other = lead.labels
    gap = float(lead.estimate.value)
    return Text(
        template,
        verdict=verdict,
        own=own,
        size=_gap_number(abs(gap), judged.line),
        side="above" if gap < 0 else "below",
        other=other,
        caveat=caveat,
    )


def _reason(judged: AmountVerdict, shown_lead: Gap | None) -> Text:
    """Return how sure the verdict is or, if the gauge does not show it, what it rests on."""
    if judged.doubt:
        return Text("Why: {why}.", why=judged.doubt.why)
    if judged.verdict is Verdict.MEETS:
        if has_real_gap(judged.finding()):
            return Text("Within the target, but a statistically significant gap remains.")
        return Text("Within the target, with no statistically significant gap.")
    if not (judged.lead and judged.lead.fails(judged.line)):
        return Text("It fails within one or more categories, and not between the whole groups.")
    if not (shown_lead and shown_lead.fails(judged.line)):
        return Text("A gap between two groups misses the target, and is statistically significant.")
    if not shown_lead.is_between_main_groups:
        return Text("The gap is statistically significant, but rests on a small group.")
    return Text("The gap is statistically significant.")


def _remedy(is_like_for_like: bool) -> Text:
    if is_like_for_like:
        return Text("Find a reason for what is left of the gap, or close it.")
    template = (
        "Compare people who are alike{within}, by columns such as a grade or years of service."
    )
    return Text(template, within=Option("within"))


def _gap_number(gap: float, line: float) -> Number:
    """Return a gap as a percentage, with enough places to show which side of the line it is on."""
    is_over = abs(gap) > line
    for places in range(1, _MOST_PLACES + 1):
        if (abs(round(gap, places + 2)) > line) == is_over:
            break
    return Number(gap, f"z.{places}%")


def _bars(lead: Gap, subject: ScoredRows) -> list[Bar]:
    """Return the two groups' means. The larger fills the room, and one under 0 has no bar."""
    groups = lead.own, lead.other
    means = [float(lead.part.means.value[group]) for group in groups]
    longest = max(means)
    worse_off = None
    if lead.estimate.excludes_zero and not subject.cohort.outcome.is_assumed:
        own_gets_less = bool(lead.estimate.value > 0)
        worse_off = lead.own if own_gets_less == subject.high_is_wanted else lead.other
    bars = []
    for group, mean, people in zip(groups, means, lead.people, strict=True):
        length = mean / longest if mean > 0 else 0.0
        label = lead.part.label(group)
        colour = style.group_colour(group, label.name)
        figures = amount_number(mean), Number(people, ",.0f")
        bars.append(Bar(label, *figures, length, colour, group == worse_off, is_amount=True))
    return bars


def _gauge(lead: Gap, line: float) -> Gauge | None:
    """Return the gap against the target, or None if the gap is undefined.

    The target holds in both directions. The scale runs from no gap towards the gap's own sign.
    """
    value = float(lead.estimate.value)
    if math.isnan(value):
        return None
    sign = -1 if value < 0 else 1
    low = float(lead.estimate.low)
    high = float(lead.estimate.high)
    # The scale ends at a multiple of 10%, past both the target and the gap.
    top = math.ceil(round(10 * max(_TARGETS_IN_SCALE * line, 1.2 * abs(value)), 6)) / 10
    if math.isnan(low + high):
        interval = Text.of(formats.UNDEFINED)
        near_end, far_end = 0.0, top
    else:
        interval = Text("{low} to {high}", low=_gap_number(low, line), high=_gap_number(high, line))
        near_end, far_end = sorted([sign * low, sign * high])
    marks = np.array([near_end, abs(value), far_end, line])
    near, middle, far, target = (marks / top).clip(0, 1).tolist()
    return Gauge(
        "Like-for-like gap" if lead.part.alike.terms else "Mean gap",
        _gap_number(value, line),
        interval,
        line_number(sign * line),
        (Number(0), Number(sign * top, ".0%")),
        (near, middle, far, target),
        is_high_good=False,
    )


def _facts(judged: AmountVerdict, shown: AmountVerdict) -> Iterator[Fact]:
    """Yield what the leading pair's bars and gauge would hide."""
    line = judged.line
    lead = shown.lead
    others = shown.others
    leads_with_failure = lead is not None and lead.fails(line)
    if leads_with_failure:  # the categories have their own table
        others = [gap for gap in others if not gap.category]
    failing = [gap for gap in others if gap.fails(line)]
    if failing:
        yield "Also failing" if leads_with_failure else "Failing", _named_gaps(failing, lead)
    uncertain = [gap for gap in others if not gap.fails(line)]
    if uncertain:
        yield "May also miss the target", _named_gaps(uncertain, lead)
    if lead:
        yield from _facts_on_pair(lead)
    shown_keys = {gap.key for gap in (lead, *shown.others) if gap}
    failing_keys = {gap.key for gap in (judged.lead, *judged.others) if gap and gap.fails(line)}
    if (judged.lead and lead is None) or not failing_keys <= shown_keys:
        yield "Withheld", _WITHHELD


def _facts_on_pair(lead: Gap) -> Iterator[Fact]:
    part = lead.part
    own, _ = lead.labels
    mean_gap = part.mean_gap(*lead.places).value
    if part.alike.terms:
        names = [term.name for term in part.alike.terms]
        columns = listed(Column, names, most=len(names))
        template = "It allows for {columns}. Without that, the mean gap is {gap:z.1%}."
        yield "Like for like", Text(template, columns=columns, gap=mean_gap)
    if lead.estimate.value < 0:
        template = "The gap is negative, so the amount is higher for {own}."
        yield "Direction", Text(template, own=own)
    elif mean_gap < 0 < lead.estimate.value:  # the bars point the other way
        yield "Direction", Text("Like for like, the amount is lower for {own}.", own=own)
    matched = part.matched(lead.own, lead.other)
    if matched < _WELL_MATCHED:
        template = "Only {matched:.0%} of the people in {own} have one."
        yield "Counterparts", Text(template, matched=matched, own=own)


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
