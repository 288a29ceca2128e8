"""Differences between two sets of decisions about the same people.

The two agree on most rows, so their difference is far surer than their own intervals suggest.
"""

from collections.abc import Callable

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import LabelsAndGroups
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate, Rate, critical_value, difference, divide
from fairshift.metrics.tally import Tally

KINDS_OF_ROW = 12  # label × the first decision × the second


def paired_kinds(people: LabelsAndGroups, first: Mask, second: Mask) -> Ints:
    return people.labels.astype(int) * 4 + first * 2 + second


def paired_difference(
    metric: Metric,
    people: LabelsAndGroups,
    first: Mask,
    second: Mask,
    weights: Floats | None = None,
) -> Estimate:
    """The figure under the first decisions minus that under the second."""
    sampling = people.sampling if weights is None else people.sampling.weighted_by(weights)
    sums = sampling.sums(paired_kinds(people, first, second), KINDS_OF_ROW)
    wanted = people.favourable_is_positive
    return paired_counts(lambda t: t.rate(metric), sums.totals[0], sums.moments[0], wanted)


def paired_counts(
    rate: Callable[[Tally], Rate], totals: Floats, moments: Floats, favourable_is_positive: bool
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
    reach = critical_value() * np.sqrt((one - other) @ moments @ (one - other) + floor)
    value = np.asarray(values[0] - values[1])
    most = max(heaviest, 1)
    return Estimate(value, np.maximum(value - reach, -most), np.minimum(value + reach, most))


def gap_change(people: LabelsAndGroups, decided: Mask, before: Mask, gap: Metric) -> Estimate:
    """The change in the gap between the two groups that were furthest apart `before`."""
    counts, widest = people.count(before), []
    for part in counts.breakdowns:
        for metric in counts.compared_rates(gap):
            rates = part.rates(metric)
            if rates.pairs:
                values = np.where(rates.in_headline, rates.rate.value, np.nan)
                ends = [part.groups[at] for at in (np.nanargmax(values), np.nanargmin(values))]
                widest.append((np.nanmax(values) - np.nanmin(values), metric, part.attribute, ends))
    if not widest:
        return Estimate(*np.full((3, 1), np.nan))[0]
    _, metric, attribute, ends = max(widest, key=lambda each: each[0])
    high, low = (
        paired_difference(
            metric, people, decided, before, people.members(attribute, group).astype(float)
        )
        for group in ends
    )
    return difference(high, low)
