"""Two checks on a verdict: whether outcomes are too often missing, and whether a gap hides a ratio.

An error rate is taken over the people whose outcome is recorded, so it is biased if that depends on
their group or their decision (selective labels). And a small gap can be a large ratio: 4% against
0% is within 0.05.

One rate is "significantly under half" of another if the high end of the MOVER interval for their
ratio is under 0.5, with Bonferroni's correction. Decisions are compared by Fisher's exact test.
"""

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


def lacks_outcomes(part: Breakdown, notion: Notion) -> bool:
    """Return whether missing outcomes in a main group keep this notion from being measured.

    `part` is one attribute's counts, for one setting. It is True if a main group has outcomes far
    less often than another, or significantly less often for one decision than for the other. Where
    only the selected have an outcome, every group seems to have all of its qualified people
    selected. Precision needs only the outcomes of the people predicted positive.
    """
    is_main = part.favoured.is_main
    if not part.tally.unlabelled[is_main].any():
        return False
    recorded_if_negative, recorded_if_positive = part.tally.labelled_by_decision()
    if notion is Notion.PRECISION:
        return _is_scarce_in_a_group(recorded_if_positive, is_main)
    recorded = part.tally.unlabelled_rate().opposite
    if _is_scarce_in_a_group(recorded, is_main):
        return True
    rarer, commoner = np.sort([recorded_if_negative.value, recorded_if_positive.value], axis=0)
    is_uneven = is_main & (rarer < _EVENLY_RECORDED * commoner)
    alpha = ALPHA / is_main.sum()
    return bool(differs(recorded_if_negative, recorded_if_positive, alpha, is_uneven).any())


def _is_scarce_in_a_group(recorded: Rate, is_main: Mask) -> bool:
    """Return whether a main group has no outcomes, or significantly under half of another's share.

    `recorded` is each group's share of people who have an outcome.
    """
    is_compared = is_main & (recorded.people > 0)
    if (is_compared & (recorded.hits == 0)).any():
        return True
    n_pairs = max(math.comb(is_compared.sum(), 2), 1)
    return bool((_is_under_half(recorded, n_pairs) & among(is_compared)).any())


def _is_under_half(rate: Rate, comparisons: Floats | float) -> Mask:
    """Return, by (group, other group), whether the rate is significantly under half the other's."""
    ratios = ratio(rate[:, None], rate[None, :], critical_value(comparisons))
    return ratios.high < 0.5


@dataclass(frozen=True)
class HiddenRatio:
    """`group` has under half of the rate of `against`, in `metric` or in its complement.

    `rates` has those two rates, or their complements, in that order.
    """

    attribute: str
    group: str
    against: str
    rates: tuple[float, float]
    metric: Metric
    is_complement: bool


def hidden_ratio(counts: Counts, criterion: Criterion) -> HiddenRatio | None:
    """Return the lowest ratio of two main groups that is significantly under a half, if any is.

    It looks only at ratios that the criterion does not show. A gap shows neither the ratio of the
    rates nor that of their complements, and an impact ratio does not show the latter.
    """
    candidates = _ratios_under_half(counts, criterion)
    return min(candidates, key=lambda hidden: hidden.rates[0] / hidden.rates[1], default=None)


def _ratios_under_half(counts: Counts, criterion: Criterion) -> Iterator[HiddenRatio]:
    """Yield each ratio of main groups that the criterion hides, and is significantly under half."""
    for breakdown in counts.breakdowns:
        for metric in counts.compared_rates(NOTION_GAPS[criterion.notion]):
            group_rates = breakdown.rates(metric)
            main_pairs = among(breakdown.favoured.is_main & group_rates.present)
            hidden_rates = [(group_rates.rate.opposite, True)]
            if not criterion.is_ratio:
                hidden_rates.append((group_rates.rate, False))
            for rate, is_complement in hidden_rates:
                is_under_half = _is_under_half(rate, group_rates.comparisons)
                for lower, higher in np.argwhere(is_under_half & main_pairs):
                    yield HiddenRatio(
                        attribute=breakdown.attribute,
                        group=str(breakdown.groups[lower]),
                        against=str(breakdown.groups[higher]),
                        rates=(float(rate.value[lower]), float(rate.value[higher])),
                        metric=metric,
                        is_complement=is_complement,
                    )
