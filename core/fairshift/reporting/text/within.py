"""Like with like, in sentences."""

import math

from fairshift.analyses.audit.within import Comparison, Within
from fairshift.notices import listed
from fairshift.reporting.text import formats
from fairshift.reporting.text.formats import quoted_group

_MOSTLY_MATCHED = 0.9


def turned_conclusion(within: Within | None) -> list[str]:
    """Sentences, if comparing like with like changes the conclusion."""
    if within is None or (each := within.turning) is None:
        return []
    gaps, pair = each.gaps, _pair(each, "and")
    alike = f"mong people with the same {listed(within.columns)},"
    figure = f"{formats.points_with_interval(gaps.within)} points"
    if gaps.within.excludes_zero:
        turn = (
            f"the gap between {pair} reverses" if gaps.reverses else f"a gap between {pair} appears"
        )
        return [f"But a{alike} {turn}: {figure}.{_unmatched(each)}"]
    if gaps.rules_out_gap:
        said = f"But a{alike} no gap between {pair} remains on average: {figure}."
    else:
        said = f"A{alike} we cannot tell whether the gap between {pair} remains: {figure}."
    # One pair's good news must not pass for every pair's.
    standing = [other for other in within.comparisons if other.gaps.within.excludes_zero]
    widest = sorted(standing, key=lambda other: -abs(float(other.gaps.within.value)))[:1]
    return [said + _unmatched(each), *(f"A gap between {_pair(o, 'and')} remains." for o in widest)]


def like_for_like(within: Within) -> list[str]:
    sentences = []
    for each in within.comparisons:
        overall, inside, pair = each.gaps.overall, each.gaps.within, _pair(each, "against")
        if math.isnan(inside.value):
            sentences.append(f"{pair}: no two of them have the same {listed(within.columns)}.")
            continue
        sentences.append(
            f"{pair}: {formats.points_with_interval(overall)} points overall, and "
            f"{formats.points_with_interval(inside)} within {listed(within.columns)}. "
            f"{_verdict(each)}.{_unmatched(each)}"
        )
    return sentences


def _verdict(each: Comparison) -> str:
    gaps = each.gaps
    if gaps.rules_out_gap:
        return "No gap remains on average"
    if not gaps.within.excludes_zero:
        return "We cannot tell whether a gap remains: the interval holds both none and a large one"
    if gaps.reverses:
        return "The gap reverses"
    return "A gap remains" if gaps.overall.excludes_zero else "A gap appears"


def _pair(each: Comparison, joint: str) -> str:
    return f" {joint} ".join(quoted_group(each.attribute, g) for g in (each.group, each.reference))


def _unmatched(each: Comparison) -> str:
    is_partial = each.matched < _MOSTLY_MATCHED
    return f" Only {each.matched:.0%} of the first group have a counterpart." * is_partial
