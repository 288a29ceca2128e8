"""A finding in words: the verdict, the two figures that it rests on, and how sure it is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.finding import Cause, Finding, Pair, Verdict
from fairshift.notices import listed, quoted
from fairshift.people.labels import Outcome
from fairshift.privacy import LEAST_PEOPLE
from fairshift.render import formats
from fairshift.render.formats import quoted_group

_RARE = 0.25  # with fewer unfavourable decisions than this, a ratio of the others hides the gap
_MOST_NAMED = 6
_OUT_OF_REACH = 10  # times the people that there are
_ASSUMED = "That assumes that the clues to a person's group tell nothing else about their decision."
_CAUSES = {
    Cause.COULD_BE_CHANCE: "the ratio is under {target:g}, but that could be chance",
    Cause.TOO_FEW_PEOPLE: "there are too few people to show a ratio of {target:g} or more",
    Cause.ONE_DECISION: "everyone who can be compared gets the same decision",
    Cause.ONE_GROUP: "there are not two groups to compare",
    Cause.GROUP_UNKNOWN: "most people have no {attribute} recorded",
    Cause.SMALL_GROUPS_BEHIND: "the small groups of {attribute} cannot be judged alone, and "
    "together they are under the target",
    Cause.USELESS_MODEL: "even rates say nothing of this model, as {about}",
    Cause.ESTIMATED_GROUPS: "{attribute} is estimated, and the estimates span {target:g}",
    Cause.DOUBT: "{about}",
}


def worded(finding: Finding, *sentences: str) -> Finding:
    return replace(finding, sentence=" ".join(filter(None, sentences)))


def verdict_sentence(finding: Finding) -> str:
    if finding.cause:
        parts = {"target": finding.target, "attribute": quoted(finding.about)}
        cause = _CAUSES[finding.cause].format(about=finding.about, **parts)
        if _is_on_the_line(finding):
            cause = f"the ratio is too near {finding.target:g} to say which side it is on"
        elif finding.cause is Cause.TOO_FEW_PEOPLE and finding.people_needed:
            cause += f"; about {finding.people_needed:,} would settle it"
        return f"Cannot tell: {cause}."
    is_rule = _is_four_fifths_rule(finding)
    line = "the four-fifths rule" if is_rule else f"the target ratio of {finding.target:g}"
    if finding.verdict is Verdict.FAILS:
        return f"Fails {line}{', on estimated groups' * bool(finding.estimated)}."
    return (
        f"On estimated groups it seems to meet {line}. {_ASSUMED}"
        if finding.estimated
        else f"Meets {line}{real_gap(finding)}."
    )


def _is_four_fifths_rule(finding: Finding) -> bool:
    lead = finding.lead or finding.withheld
    return bool(finding.target == FOUR_FIFTHS and lead and lead.is_against_highest)


def real_gap(finding: Finding) -> str:
    """A reader may stop at the verdict, so a pass must not read as no gap."""
    low, high = finding.lead.interval if finding.lead else (1, 1)
    return ", but a real gap remains" * bool(high < 1 or low > 1)


def _is_on_the_line(finding: Finding) -> bool:
    """Then no number of people that could be had would settle it."""
    needed, pair = finding.people_needed, finding.lead
    is_thin = finding.cause is Cause.TOO_FEW_PEOPLE
    return bool(is_thin and needed and pair and needed > max(_OUT_OF_REACH * sum(pair.people), 1e5))


def verdict_word(finding: Finding) -> str:
    is_qualified = finding.estimated and finding.verdict is Verdict.MEETS
    return "seems to meet" if is_qualified else finding.verdict.replace("_", " ")


def evidence_sentences(
    finding: Finding, counts: Counts, decided: Outcome, label: Outcome, whose: str
) -> str:
    """Who is favoured, and how sure that is. `whose` can follow “favoured”, as “today” can."""
    overall = float(counts.estimate(Metric.FAVOURABLE_RATE).value)
    if math.isnan(overall):
        return "There are too few people to give figures."
    parts = [
        who_is_favoured(finding.lead, overall, whose, favoured_as(decided, counts, label)),
        how_sure(finding),
        rarer_side(finding.lead, overall),
        *mentions(finding),
    ]
    return " ".join(filter(None, parts))


def favoured_as(decided: Outcome, counts: Counts, label: Outcome) -> str:
    """A decision that borrows the label's values is a rating, and not the outcome itself."""
    is_rating = counts.everyone.has_labels and decided.column == label.column
    return "rated " * bool(is_rating) + quoted(decided.favourable_name)


def pair_names(pair: Pair) -> tuple[str, str]:
    return quoted_group(pair.attribute, pair.group), quoted_group(pair.attribute, pair.against)


def rates_text(pair: Pair | None, overall: float) -> str:
    """A user's values fit no sentence's grammar, so they stand as labels beside their figures."""
    if pair is None:
        return f"{formats.share(overall)} of everyone"
    is_close = abs(pair.rates[0] - pair.rates[1]) < 0.015 or max(pair.rates) < 0.1
    fine = is_close or any(map(formats.is_few, pair.rates))
    both = zip(pair_names(pair), pair.rates, strict=True)
    at = " at" * any(name[-2].isdigit() for name in pair_names(pair))  # as in “under 25” at 40%
    return ", ".join(f"{name}{at} {formats.share(rate, fine=fine)}" for name, rate in both)


def who_is_favoured(pair: Pair | None, overall: float, whose: str, decision: str) -> str:
    return (
        f"Share favoured {whose + ' ' if whose else ''}({decision}): {rates_text(pair, overall)}."
    )


def how_sure(finding: Finding) -> str:
    if (pair := finding.lead) is None:
        return ""
    low, high = pair.interval
    upto = "any" if math.isnan(high) else f"{high:.2f}"
    ratio = f"That is a ratio of {ratio_beside(pair.ratio, finding.target)} ({low:.2f} to {upto})"
    if pair.bracket:
        least, most = (ratio_beside(each, finding.target) for each in pair.bracket)
        return (
            f"Two estimates of the ratio are {least} and {most}; with chance, {low:.2f} to {upto}."
        )
    if _is_four_fifths_rule(finding) and not finding.cause:
        ratio += " where the rule asks for 0.8"
    if finding.verdict is Verdict.FAILS and pair.is_beyond_chance:
        return f"{ratio}, and too wide a gap to be chance."
    if finding.verdict is Verdict.MEETS and low < finding.target:
        return f"{ratio}, so chance could undo that pass."
    return f"{ratio}."


def rarer_side(pair: Pair | None, overall: float) -> str:
    """Nothing, unless refusals are rare, and clearly commoner in the lower group."""
    if pair is None or not 0 < 1 - overall < _RARE:
        return ""
    (low, high), (more, less) = pair_names(pair), (1 - rate for rate in pair.rates)
    if more <= less / FOUR_FIFTHS:
        return ""
    if not less:
        return f"Refused: {low} {formats.share(more)}, {high} none."
    return f"Refusals are {more / less:.1f} times as common for {low}."


def mentions(finding: Finding) -> Iterator[str]:
    """The other groups, by name alone, so that every figure belongs to the leading pair."""
    under = [each for each in finding.others if each.ratio < finding.target]
    kinds = {
        "Also failing": [each for each in under if each.fails],
        "Under the target, perhaps by chance": [each for each in under if not each.fails],
        "Lower still, though over the target": [e for e in finding.others if e not in under],
        "Under the target, but too few to judge": list(finding.too_small),
    }
    if finding.covers and finding.verdict is not Verdict.FAILS:
        yield f"The verdict covers {', '.join(quoted_group(*each) for each in finding.covers)}."
    yield from (f"{kind}: {_listed(pairs, finding)}." for kind, pairs in kinds.items() if pairs)
    yield from filter(None, [withheld_sentence(finding)])
    if finding.unrecorded:
        columns = listed(finding.unrecorded, joiner="or")
        yield f"People with no {columns} recorded are favoured far less, and are not judged."


def withheld_sentence(finding: Finding) -> str:
    if (pair := finding.withheld) is None:
        return ""
    who = (
        " against ".join(pair_names(pair)) if pair.group else f"a pair in {quoted(pair.attribute)}"
    )
    return (
        f"{'Also failing:' if finding.lead else 'The verdict rests on'} {who}. Their figures are "
        f"withheld, since they would give away the outcomes of under {LEAST_PEOPLE} people."
    )


def _listed(pairs: Sequence[Pair], finding: Finding) -> str:
    shown = [f"{pair_names(each)[0]}{_against(each, finding)}" for each in pairs[:_MOST_NAMED]]
    return ", ".join(shown) + (" and more" if len(pairs) > _MOST_NAMED else "")


def _against(pair: Pair, finding: Finding) -> str:
    """A group is taken to be compared as the leading one is, unless we say otherwise."""
    is_other = pair.attribute == finding.attribute and pair.against != finding.against
    return f" against {pair_names(pair)[1]}" if is_other else ""


def group_marks(finding: Finding) -> dict[tuple[str, str | None], str]:
    """For a table of groups: what is said of each that is under the target."""
    judged = [each for each in (finding.lead, *finding.others) if each]
    return {(each.attribute, each.group): "under, too few" for each in finding.too_small} | {
        (each.attribute, each.group): ("FAILS" if each.fails else "under, may be chance")
        + _against(each, finding)
        for each in judged
        if each.ratio < finding.target
    }


def shortfall_sentence(finding: Finding) -> str:
    if (pair := finding.lead) is None or not (short := round(pair.shortfall)):
        return ""
    low, high = pair_names(pair)
    return (
        f"At the rate of {high}, {short:,} more of the {pair.people[0]:,} people in the group "
        f"{low} would be favoured."
    )


def ratio_beside(ratio: float, target: float) -> str:
    """With enough places to show which side of the target it is on."""
    places = next((n for n in (2, 3, 4) if (round(ratio, n) >= target) == (ratio >= target)), 6)
    return formats.decimal(ratio, places)


def next_step(finding: Finding, if_it_fails: str) -> str:
    """What a verdict calls for. The remedy for a failure depends on what the table allows."""
    if finding.verdict is Verdict.FAILS:
        return if_it_fails
    if finding.estimated:
        return "Check it on people whose group is recorded, even if they are only a sample."
    if _is_on_the_line(finding):
        return f"Do not take this for a pass. {if_it_fails}"
    if finding.lacks_only_numbers:
        return "Do not take this for a pass. Add more people, such as another year's."
    if finding.cause:
        return "Do not take this for a pass. Settle the doubt above, and run it again."
    if real_gap(finding):
        return if_it_fails
    if finding.too_small or finding.others:
        return "Keep an eye on the other groups named above, and check again as people are added."
    return "Nothing more for these groups. Check again when the process or the people change."


def audit_advice(finding: Finding, has_labels: bool, is_like_for_like: bool) -> str:
    alike = "Compare people who are alike, to see if another column accounts for the gap."
    review = "Review how these decisions are made, and whether each criterion is needed."
    better = "Look for a fairer way to decide that does as well."
    return next_step(
        finding, f"{alike * (not is_like_for_like)} {better if has_labels else review}".strip()
    )
