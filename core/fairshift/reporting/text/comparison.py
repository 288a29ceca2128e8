"""How the groups compare, in the same words on every page and in every report."""

import math

import numpy as np

from fairshift.analyses.extremes import Extremes, extremes
from fairshift.analyses.gate import reaches
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.gaps import STEADY_GROUP
from fairshift.notices import quoted
from fairshift.reporting.text import formats
from fairshift.reporting.text.formats import in_100, quoted_group
from fairshift.tables.labels import Outcome

_RARE = 0.25  # with fewer unfavourable decisions than this, a ratio of the others hides the gap


def getting(decided: Outcome, counts: Counts, label: Outcome) -> str:
    """A decision that borrows the label's values is a rating, and not the outcome itself."""
    return "are rated" if counts.everyone.has_labels and decided.column == label.column else "get"


def who_gets(extremes: Extremes, overall: float) -> str:
    if extremes is None:
        return f"{in_100(overall)} people"
    fine = any(formats.is_few(each.rate) for each in extremes)
    return " and ".join(
        f"{in_100(each.rate, fine=fine)} of {quoted_group(each.attribute, each.group)}"
        for each in extremes
    )


def rarer_side(pair: Extremes, overall: float, outcome: Outcome, get: str) -> str:
    """Nothing, unless the unfavourable decision is the rare one."""
    if pair is None or not 0 < 1 - overall < _RARE or pair[0].rate >= pair[1].rate:
        return ""
    low, high = (quoted_group(each.attribute, each.group) for each in pair)
    decision = quoted(outcome.unfavourable_name)
    if pair[1].rate == 1:
        return f"{in_100(1 - pair[0].rate)} of {low} {get} {decision}, and none of {high}."
    return (
        f"{low} {get} {decision} {(1 - pair[0].rate) / (1 - pair[1].rate):.1f} times as often as "
        f"{high}."
    )


def rates(counts: Counts, outcome: Outcome, label: Outcome) -> str:
    """Who gets which decision, led by the rarer one. It can follow a comma."""
    pair, overall = extremes(counts), float(counts.estimate(Metric.FAVOURABLE_RATE).value)
    get = getting(outcome, counts, label)
    who = f"{who_gets(pair, overall)} {get} {quoted(outcome.favourable_name)}."
    return " ".join(
        filter(None, [rarer_side(pair, overall, outcome, get), who, most_people(counts, pair)])
    )


def most_people(counts: Counts, pair: Extremes) -> str:
    """A tiny group with the worst ratio must not hide a large one that is nearly as badly off."""
    if pair is None or pair[0].people >= STEADY_GROUP:
        return ""
    part = next(each for each in counts.breakdowns if each.attribute == pair[0].attribute)
    rates = part.favoured
    is_below = rates.is_steady & (rates.to_reference().high < 1)
    if not is_below.any():
        return ""
    at = int(np.where(is_below, rates.shortfalls(), -1).argmax())
    name = quoted_group(part.attribute, part.groups[at])
    return (
        f"The first are only {pair[0].people} people; of {name}, {in_100(rates.rate.value[at])} "
        f"are favoured."
    )


def how_sure(counts: Counts, outcome: Outcome, label: Outcome) -> str:
    pair, ratio = extremes(counts), counts.estimate(Metric.IMPACT_RATIO)
    if pair is None or math.isnan(ratio.value):
        return "These people cannot show how the groups compare: the impact ratio is undefined."
    low, high = (quoted_group(each.attribute, each.group) for each in pair)
    decision, get = quoted(outcome.favourable_name), getting(outcome, counts, label)
    if pair[0].rate >= pair[1].rate:
        return f"No group that can be judged is favoured less often than {high}."
    short = round((pair[1].rate - pair[0].rate) * pair[0].people)
    more = (
        f" At the same rate, {short:,} more of these {pair[0].people:,} people would be favoured."
    )
    return (
        f"{low} {get} {decision} {ratio.value:.0%} as often as {high}; allowing for chance, "
        f"between "
        f"{ratio.low:.0%} and {ratio.high:.0%}.{more * bool(short)}"
    )


def against_target(counts: Counts, target: float) -> str:
    ratio = counts.estimate(Metric.IMPACT_RATIO)
    if math.isnan(ratio.value):
        return ""
    name = "the four-fifths rule of thumb" if target == FOUR_FIFTHS else f"the target of {target:g}"
    lead = f"The impact ratio of {ratio_beside(float(ratio.value), target)}"
    if ratio.value >= target:
        return f"{lead} meets {name}{', though chance could undo that' * bool(ratio.low < target)}."
    if reaches(counts, Metric.IMPACT_RATIO, target):
        return f"{lead} is under {name}, but only for groups too small to judge beyond chance."
    doubt = f", though the true ratio could be as high as {ratio.high:.2f}"
    return f"{lead} falls short of {name}{doubt * bool(ratio.high >= target)}."


def ratio_beside(ratio: float, target: float) -> str:
    """With enough places to show which side of the target it is on."""
    places = next((n for n in (2, 3, 4) if (round(ratio, n) >= target) == (ratio >= target)), 6)
    return formats.decimal(ratio, places)
