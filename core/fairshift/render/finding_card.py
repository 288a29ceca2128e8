"""A finding as a card."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from fairshift.enums import Notion
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.disclosure import small_groups
from fairshift.metrics.finding import Finding, Verdict
from fairshift.metrics.outcomes import hidden_ratio, lacks_outcomes
from fairshift.metrics.pairs import Pair
from fairshift.metrics.standard import Criterion
from fairshift.people.labels import Outcome
from fairshift.privacy import LEAST_PEOPLE
from fairshift.render import style
from fairshift.render.card import Bar, Card, Chip, Gauge
from fairshift.render.finding import (
    badge_of,
    interval_text,
    pair_groups,
    pair_measure,
    reason,
    sentence,
)
from fairshift.render.standards import (
    COMPLEMENT_NAMES,
    NOTION_GLOSSES,
    NOTION_NAMES,
    RATE_NAMES,
    criterion_title,
    figure,
    figure_name,
    target_number,
)
from fairshift.text import Column, Group, Number, Option, Part, Text, joined

OTHER_NOTIONS = "Other notions"
_BASE_RATES_DIFFER = (
    "The groups' true outcomes differ, so expect a trade-off between these notions."
)
_MOST_NAMED = 6
_RARE = 0.25  # with fewer refusals than this, a ratio of the selected hides the gap in them
_GAP_SCALE = 0.4  # fixed, so that the gauge holds still while a slider moves
_RULES = {
    False: "Decisions already made: the 95% bound must rule out twice the allowed disparity.",
    True: "A model, for other people: the 95% bound must clear the target itself.",
}

Fact = tuple[str, Part]


def finding_card(
    finding: Finding,
    counts: Counts,
    decided: Outcome,
    label: Outcome,
    subject: Part,
    next_step: Part = "",
) -> Card:
    """`counts` are those that were judged. `decided` names the decisions, and `label` the outcomes.

    Pooled counts are a report's, so their small groups are withheld.
    """
    pair, criterion = finding.lead, finding.criterion
    card = Card(
        badge_of(finding),
        criterion_title(criterion),
        reason(finding),
        subject,
        _RULES[finding.is_of_model],
        measure=_measure(pair, bool(finding.beside), decided, label) if pair else "",
        bars=_bars(pair, counts, finding) if pair else (),
        gauge=_gauge(pair, criterion) if pair else None,
        facts=(*_assumption(finding, decided), *finding_facts(finding, counts)),
        next_step=next_step,
        gloss=NOTION_GLOSSES[Notion.ODDS] if criterion.notion is Notion.ODDS else "",
        footnote=_BASE_RATES_DIFFER if _shows_conflict(finding, counts) else "",
        withheld=frozenset(Group(*each) for each in small_groups(counts)),
    )
    required = [verdict_chip(criterion_title(f.criterion), f) for f in finding.also_required]
    others = [_notion_chip(each) for each in finding.beside]
    return card.with_chips("Also required", required).with_chips(OTHER_NOTIONS, others)


def _assumption(finding: Finding, decided: Outcome) -> list[Fact]:
    template = "The favourable decision is {side}. The verdict is the same the other way round."
    if finding.verdict is Verdict.CANNOT_TELL:
        template = "The favourable decision is {side}."
    fact = "Assumed", Text(template, side=decided.favourable_label)
    return [fact] if finding.is_assumed else []


def verdict_chip(name: Part, finding: Finding) -> Chip:
    return Chip(name, badge_of(finding), sentence(finding))


def change_facts(
    finding: Finding, now: Counts, before: Counts, widest: Pair | None, heading: str
) -> list[Fact]:
    """How the pair's figure has moved from a baseline, whose own `widest` pair comes first."""
    criterion = finding.criterion
    pairs = {each.key: each for each in (widest, finding.lead) if each}
    if widest and finding.lead and widest.key != finding.lead.key and not widest.misses:
        del pairs[widest.key]  # there was no gap to close
    changes = []
    for pair in pairs.values():
        was, is_now = (figure(criterion, pair.figure_in(each, criterion)) for each in (before, now))
        if was != is_now:
            measure = pair_measure(pair, criterion)
            changes.append(Text("{measure}: {was} → {now}.", measure=measure, was=was, now=is_now))
    return [(heading, joined(changes, " "))] if changes else []


def _shows_conflict(finding: Finding, counts: Counts) -> bool:
    """Return whether other notions are shown, and base rates differ so that not all can be met.

    Outcomes that are recorded for only some kinds of people give no base rate.
    """
    if not finding.beside:
        return False
    are_lacking = (lacks_outcomes(part, Notion.ODDS) for part in counts.breakdowns)
    return counts.base_rates_differ and not any(are_lacking)


def _notion_chip(finding: Finding) -> Chip:
    criterion = finding.criterion
    name = "Four-fifths rule" if criterion == Criterion() else NOTION_NAMES[criterion.notion]
    return replace(verdict_chip(name, finding), gloss=NOTION_GLOSSES[criterion.notion])


def _measure(pair: Pair, has_outcomes: bool, decided: Outcome, label: Outcome) -> Text:
    """Return which rate the bars show, and of whom."""
    # A decision that borrows the label's values is a prediction, and not the outcome itself.
    is_prediction = has_outcomes and decided.column == label.column
    decision = "predicted {side}" if is_prediction else "with the decision {side}"
    selection = decision if is_prediction else "selected ({side})"
    selected = Text(selection, side=decided.favourable_label)
    names: dict[str, Part] = {"rate": RATE_NAMES[pair.metric], "by": Column(pair.attribute)}
    if pair.metric is Metric.FAVOURABLE_RATE:
        return Text("{rate} by {by}: the share {selected}", selected=selected, **names)
    if pair.metric is Metric.PRECISION:
        positive = decided.favourable if label.favourable_is_positive else decided.unfavourable
        return Text(
            "{rate} by {by}: of those {flagged}, the share whose outcome is {outcome}",
            flagged=Text(decision, side=decided.label(positive)),
            outcome=label.positive_label,
            **names,
        )
    outcome = label.unfavourable_label
    if pair.metric in (Metric.RECALL, Metric.TRUE_NEGATIVE_RATE):
        outcome = label.favourable_label
        if is_prediction:
            selected = Text("predicted correctly")
    return Text(
        "{rate} by {by}: of those whose outcome is {outcome}, the share {selected}",
        outcome=outcome,
        selected=selected,
        **names,
    )


def _bars(pair: Pair, counts: Counts, finding: Finding) -> list[Bar]:
    """The higher rate fills the room. A group has the colour that it has in every chart."""
    places, longest = counts.breakdown(pair.attribute).groups, max(pair.rates) or 1
    # Who loses by a lower precision depends on what is done with a positive decision.
    is_harm = pair.metric is not Metric.PRECISION and not finding.is_assumed
    worse_off = pair.group if is_harm and pair.is_beyond_chance else None
    return [
        Bar(
            group,
            Number(rate, ".1%"),
            Number(people, ",.0f"),
            rate / longest,
            style.group_colour(places.index(group.name)),
            is_worse_off=group.name == worse_off,
        )
        for group, rate, people in zip(pair_groups(pair), pair.rates, pair.people, strict=True)
    ]


def _gauge(pair: Pair, criterion: Criterion) -> Gauge:
    estimate = pair.estimate(criterion)
    top = 1.0 if criterion.is_ratio else min(max(_GAP_SCALE, criterion.wide_target), 1)
    marks = np.array([estimate.low, estimate.value, estimate.high, criterion.target])
    low, middle, high, target = np.nan_to_num(marks / top, nan=1).clip(0, 1).tolist()
    return Gauge(
        figure_name(criterion),
        figure(criterion, float(estimate.value)),
        interval_text(pair, criterion),
        target_number(criterion),
        (Number(0), Number(1) if criterion.is_ratio else Number(100 * top, unit=" pp")),
        (low, middle, high, target),
        is_high_good=criterion.is_ratio,
    )


def finding_facts(finding: Finding, counts: Counts) -> Iterator[Fact]:
    """What the pair alone would hide. Other groups have no figure here, to rival the pair's."""
    if finding.unrequired:
        template = "{notion}, since only a ratio was stated. To require it, state a gap{gap}."
        notion = NOTION_NAMES[finding.unrequired]
        yield "Not required", Text(template, notion=notion, gap=Option("max_gap"))
    if finding.covers and finding.verdict is not Verdict.FAILS:
        yield (
            "Groups assessed",
            Text("{main}.", main=joined([Group(*each) for each in finding.covers])),
        )
    kinds = {
        "Also failing, as assumed" if finding.either_way else "Also failing": [
            each for each in finding.others if each.fails
        ],
        "Outside the target, but not statistically significant": [
            e for e in finding.others if not e.fails
        ],
        "Outside the target, but too few people to assess": list(finding.too_small),
    }
    yield from ((kind, _groups(pairs, finding)) for kind, pairs in kinds.items() if pairs)
    if finding.withheld:
        yield _withheld(finding.withheld, is_lead=finding.lead is None)
    if finding.unrecorded:
        columns = joined([Column(each) for each in finding.unrecorded], " or ")
        yield (
            "Not assessed",
            Text("People with no {columns} recorded are far behind.", columns=columns),
        )
    if (pair := finding.lead) and pair.bracket and finding.is_ratio:
        least, most = (figure(finding.criterion, each) for each in pair.bracket)
        yield "Two estimates", Text("{least} and {most}.", least=least, most=most)
    if lopsided := _lopsided(finding, counts):
        yield "Note", lopsided


def _groups(pairs: Sequence[Pair], finding: Finding) -> Text:
    """Return each pair's groups, and its rate if that is not the leading pair's."""
    named: list[Part] = []
    for pair in pairs[:_MOST_NAMED]:
        lower, higher = pair_groups(pair)
        who = Text("{lower} behind {higher}", lower=lower, higher=higher)
        if finding.lead and pair.metric is not finding.lead.metric:
            who = Text("{who} in {rate}", who=who, rate=RATE_NAMES[pair.metric].lower())
        named.append(who)
    template = "{groups} and more." if len(pairs) > _MOST_NAMED else "{groups}."
    return Text(template, groups=joined(named, "; "))


def _withheld(pair: Pair, *, is_lead: bool) -> Fact:
    lower, higher = pair_groups(pair)
    who = Text("{lower} against {higher}", lower=lower, higher=higher)
    if not pair.group:
        who = Text("a pair in {attribute}", attribute=Column(pair.attribute))
    said = Text(
        "{who}. Their figures are withheld, since they would give away the outcomes of under "
        "{least} people.",
        who=who,
        least=Number(LEAST_PEOPLE),
    )
    return "The verdict rests on" if is_lead else "Also failing", said


def _lopsided(finding: Finding, counts: Counts) -> Text | None:
    """A rate that is under half of another's or, where refusals are rare, far commoner ones."""
    if finding.is_ratio and finding.verdict is Verdict.FAILS:
        return None  # the ratio itself says enough
    if hidden := hidden_ratio(counts, finding.criterion):
        names = COMPLEMENT_NAMES if hidden.is_complement else RATE_NAMES
        return Text(
            "The {rate} of {lower}, {low}, is under half that of {higher}, {high}.",
            rate=names[hidden.metric].lower(),
            lower=Group(hidden.attribute, hidden.group),
            higher=Group(hidden.attribute, hidden.against),
            low=Number(hidden.rates[0], ".1%"),
            high=Number(hidden.rates[1], ".1%"),
        )
    pair, refused = finding.lead, 1 - float(counts.selection_rate)
    if pair is None or pair.metric is not Metric.FAVOURABLE_RATE or not 0 < refused < _RARE:
        return None
    more, fewer = (1 - rate for rate in pair.rates)
    times = more / fewer if fewer else math.inf
    if not (pair.is_beyond_chance and 1 / FOUR_FIFTHS < times < math.inf):
        return None
    lower, higher = pair_groups(pair)
    template = "Refusals are {times} times as common for {lower} as for {higher}."
    return Text(template, times=Number(times, ".1f"), lower=lower, higher=higher)
