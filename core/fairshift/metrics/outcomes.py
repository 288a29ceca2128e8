"""What the recorded outcomes allow a verdict to say, and what a gap in error rates can hide."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairshift.enums import Notion
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.exact import differs
from fairshift.metrics.rates import ALPHA, critical_value, ratio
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
    main = part.favoured.steers
    if not part.tally.unlabelled[main].any():
        return False
    negative, positive = part.tally.labelled_by_decision()
    if notion is Notion.PRECISION:
        return bool((main & (positive.people > 0) & (positive.hits == 0)).any())
    if (main & (negative.hits + positive.hits == 0)).any():
        return True
    rarer, commoner = np.sort([negative.value, positive.value], axis=0)
    is_uneven = main & (rarer < _EVENLY_RECORDED * commoner)
    return bool(differs(negative, positive, ALPHA / main.sum(), is_uneven).any())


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
            main = part.favoured.steers & rates.present
            z = critical_value(rates.comparisons)
            sides = {True: rates.rate.opposite, False: rates.rate}
            for is_complement in (True,) if criterion.is_ratio else sides:
                rate = sides[is_complement]
                is_under = ratio(rate[:, None], rate[None, :], z).high < _HALF
                for lower, higher in np.argwhere(is_under & main[:, None] & main):
                    yield HiddenRatio(
                        part.attribute,
                        str(part.groups[lower]),
                        str(part.groups[higher]),
                        (float(rate.value[lower]), float(rate.value[higher])),
                        metric,
                        is_complement,
                    )
