"""Like with like, in sentences."""

import math

from fairshift.analyses.audit.within import Within
from fairshift.notices import listed
from fairshift.reporting.text import formats
from fairshift.reporting.text.formats import quoted_group

_MOSTLY_MATCHED = 0.9


def turned_conclusion(within: Within | None) -> list[str]:
    """A sentence, if comparing like with like changes the conclusion."""
    if within is None or (each := within.turning) is None:
        return []
    pair = " and ".join(quoted_group(each.attribute, g) for g in (each.group, each.reference))
    alike = f"But among people with the same {listed(within.columns)},"
    if not each.gaps.within.excludes_zero:
        return [f"{alike} no gap between {pair} remains beyond chance."]
    if each.gaps.reverses:
        return [f"{alike} the gap between {pair} reverses."]
    return [f"{alike} a gap between {pair} appears."]


def like_for_like(within: Within) -> list[str]:
    sentences = []
    for each in within.comparisons:
        overall, inside = each.gaps.overall, each.gaps.within
        pair = (
            f"{quoted_group(each.attribute, each.group)} against "
            f"{quoted_group(each.attribute, each.reference)}"
        )
        if math.isnan(inside.value):
            sentences.append(f"{pair}: no two of them have the same {listed(within.columns)}.")
            continue
        verdict = "A gap remains" if inside.excludes_zero else "No gap beyond chance remains"
        if each.gaps.reverses:
            verdict = "The gap reverses" + (
                "" if inside.excludes_zero else ", and is within chance"
            )
        sentences.append(
            f"{pair}: {formats.points_with_interval(overall)} points overall, and "
            f"{formats.points_with_interval(inside)} within {listed(within.columns)}. {verdict}."
            + f" Only {each.matched:.0%} of the first group have a counterpart."
            * (each.matched < _MOSTLY_MATCHED)
        )
    return sentences
