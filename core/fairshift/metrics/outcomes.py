"""What the recorded outcomes allow a verdict to say, and what a gap in error rates can hide."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.enums import Notion
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.exact import differs
from fairshift.metrics.pairs import among
from fairshift.metrics.rates import ALPHA, Rate, critical_value, ratio
from fairshift.metrics.standard import Criterion

# If one decision's outcomes are recorded a tenth less often, an error rate moves by up to 2.6
# percentage points, which is half of the usual target.
_EVENLY_RECORDED = 0.9
_HALF = 0.5


def lacks_outcomes(part: Breakdown, notion: Notion) -> bool:
    """Whether a main group's missing outcomes keep this notion from being measured.

    Where only the selected have an outcome, every group seems to have all of its good people
    selected. Precision is among one decision's people alone, and needs only theirs.
    """
    main = part.favoured.is_main
    if not part.tally.unlabelled[main].any():
        return False
    negative, positive = part.tally.labelled_by_decision()
    if notion is Notion.PRECISION:
        return _is_scarce_in_a_group(positive, main)
    if _is_scarce_in_a_group(part.tally.unlabelled_rate().opposite, main):
        return True
    rarer, commoner = np.sort([negative.value, positive.value], axis=0)
    is_uneven = main & (rarer < _EVENLY_RECORDED * commoner)
    return bool(differs(negative, positive, ALPHA / main.sum(), is_uneven).any())


def _is_scarce_in_a_group(recorded: Rate, main: Mask) -> bool:
    """Whether a main group has none, or significantly under half of another's share of outcomes."""
    main = main & (recorded.people > 0)
    if (main & (recorded.hits == 0)).any():
        return True
    return bool((_is_under_half(recorded, max(math.comb(main.sum(), 2), 1)) & among(main)).any())


def _is_under_half(rate: Rate, comparisons: Floats | float) -> Mask:
    """By (lower group, higher group)."""
    return ratio(rate[:, None], rate[None, :], critical_value(comparisons)).high < _HALF


@dataclass(frozen=True)
class HiddenRatio:
    """`group` has under half of the rate of `against` in `metric`, or in its complement."""

    attribute: str
    group: str
    against: str
    rates: tuple[float, float]
    metric: Metric
    is_complement: bool


def hidden_ratio(counts: Counts, criterion: Criterion) -> HiddenRatio | None:
    """The lowest ratio of two main groups that is significantly under a half, if there is one.

    A gap can hide it: 4% against 0% is within 0.05. So can a ratio of the complements.
    """
    found = list(_under_half(counts, criterion))
    return min(found, key=lambda each: each.rates[0] / each.rates[1], default=None)


def _under_half(counts: Counts, criterion: Criterion) -> Iterator[HiddenRatio]:
    for part in counts.breakdowns:
        for metric in counts.compared_rates(NOTION_GAPS[criterion.notion]):
            rates = part.rates(metric)
            main = part.favoured.is_main & rates.present
            sides = {True: rates.rate.opposite, False: rates.rate}
            for is_complement in (True,) if criterion.is_ratio else sides:
                rate = sides[is_complement]
                is_under = _is_under_half(rate, rates.comparisons)
                for lower, higher in np.argwhere(is_under & among(main)):
                    yield HiddenRatio(
                        part.attribute,
                        str(part.groups[lower]),
                        str(part.groups[higher]),
                        (float(rate.value[lower]), float(rate.value[higher])),
                        metric,
                        is_complement,
                    )
