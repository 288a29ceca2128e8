"""Differences between two sets of decisions about the same people.

The two agree on most rows, so their difference is far surer than their own intervals suggest.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate, Rate, critical_value, difference, divide
from fairshift.metrics.tally import Tally

KINDS_OF_ROW = 12  # label × the first decision × the second


def paired_kinds(people: People, first: Mask, second: Mask) -> Ints:
    return people.labels.astype(int) * 4 + first * 2 + second


def paired_difference(
    metric: Metric,
    people: People,
    first: Mask,
    second: Mask,
    weights: Floats | None = None,
    comparisons: int = 1,
) -> Estimate:
    """The figure under the first decisions minus that under the second.

    Its interval is one of so many `comparisons` that hold at once.
    """
    sampling = people.sampling if weights is None else people.sampling.weighted_by(weights)
    sums = sampling.sums(paired_kinds(people, first, second), KINDS_OF_ROW)
    wanted = people.favourable_is_positive
    totals, moments = sums.totals[0], sums.moments[0]
    return paired_counts(lambda t: t.rate(metric), totals, moments, wanted, comparisons)


def paired_counts(
    rate: Callable[[Tally], Rate],
    totals: Floats,
    moments: Floats,
    favourable_is_positive: bool,
    comparisons: int = 1,
) -> Estimate:
    """The same by the delta method, from one group's `Sums` over the twelve kinds of row."""
    label, *decisions = np.unravel_index(np.arange(KINDS_OF_ROW), (3, 2, 2))
    lone_rows = np.eye(6, dtype=int).reshape(3, 2, 3, 2)
    adds = [rate(Tally(lone_rows[label, each], favourable_is_positive)) for each in decisions]
    sizes = [totals @ each.size for each in adds]
    values = [divide(totals @ each.hits, size) for each, size in zip(adds, sizes, strict=True)]
    one, other = (
        divide(each.hits - value * each.size, size)
        for each, value, size in zip(adds, values, sizes, strict=True)
    )
    # One imagined disagreement keeps a handful of rows from giving a sure answer.
    heaviest = np.abs(adds[0].hits).max()
    floor = divide((heaviest * divide(moments.sum(), totals.sum())) ** 2, sizes[0] * sizes[1])
    reach = critical_value(comparisons) * np.sqrt((one - other) @ moments @ (one - other) + floor)
    value = np.asarray(values[0] - values[1])
    most = max(heaviest, 1)
    return Estimate(value, np.maximum(value - reach, -most), np.minimum(value + reach, most))


@dataclass(frozen=True)
class WidestPair:
    """The two groups that are furthest apart in a rate, of so many `pairs` that might have been."""

    metric: Metric
    attribute: str
    high: str | None
    low: str | None
    pairs: int


def widest_pair(counts: Counts, gap: Metric) -> WidestPair | None:
    widest, pairs = [], 0
    for part in counts.breakdowns:
        for metric in counts.compared_rates(gap):
            rates = part.rates(metric)
            if rates.pairs:
                pairs += int(rates.pairs)
                values = np.where(rates.in_headline, rates.rate.value, np.nan)
                order = np.argsort(values, kind="stable")[: np.isfinite(values).sum()]
                ends = part.groups[order[-1]], part.groups[order[0]]
                widest.append((values[order[-1]] - values[order[0]], metric, part.attribute, ends))
    if not widest:
        return None
    _, metric, attribute, (high, low) = max(widest, key=lambda each: each[0])
    return WidestPair(metric, attribute, high, low, pairs)


def gap_change(
    people: People, decided: Mask, before: Mask, gap: Metric, comparisons: int = 1
) -> Estimate:
    """The change in the lead of the highest group `before` over the lowest.

    Luck helped to make those two the extremes, and it does not last. So the interval is one that
    holds for every pair at once, in each of so many `comparisons`.
    """
    if (pair := widest_pair(people.count(before), gap)) is None:
        return Estimate(*np.full((3, 1), np.nan))[0]
    members = (people.members(pair.attribute, group) for group in (pair.high, pair.low))
    high, low = (
        paired_difference(
            pair.metric, people, decided, before, member.astype(float), pair.pairs * comparisons
        )
        for member in members
    )
    return difference(high, low)
