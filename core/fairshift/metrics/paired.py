"""Differences between two sets of decisions about the same people.

The two agree on most rows, so their difference is far surer than their own intervals suggest.
"""

from collections.abc import Callable

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import LabelsAndGroups, Tally
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate, Rate, critical_value, divide


def paired_rates(first: Rate, second: Rate, weights: Floats) -> Estimate:
    """first − second by the delta method. Each rate holds what every kind of row adds to it.

    `weights` has, for each kind of row, its total weight and its total squared weight.
    """
    total, squared = weights
    sizes = [total @ rate.size for rate in (first, second)]
    values = [divide(total @ r.hits, n) for r, n in zip((first, second), sizes, strict=True)]
    one, other = (
        divide(rate.hits - value * rate.size, size)
        for rate, value, size in zip((first, second), values, sizes, strict=True)
    )
    # One imagined disagreement keeps a handful of rows from giving a sure answer.
    floor = divide(divide(squared.sum(), total.sum()) ** 2, sizes[0] * sizes[1])
    reach = critical_value() * np.sqrt(squared @ (one - other) ** 2 + floor)
    value = np.asarray(values[0] - values[1])
    return Estimate(value, np.maximum(value - reach, -1), np.minimum(value + reach, 1))


def paired_difference(
    metric: Metric,
    people: LabelsAndGroups,
    first: Mask,
    second: Mask,
    weights: Floats | None = None,
) -> Estimate:
    """The figure under the first decisions minus that under the second."""
    weights = np.ones(len(people)) if weights is None else weights
    kinds = people.labels * 4 + first * 2 + second
    totals = np.array([np.bincount(kinds, each, 12) for each in (weights, weights**2)], float)
    return paired_counts(lambda tally: tally.rate(metric), totals, people.favourable_is_positive)


def paired_counts(
    rate: Callable[[Tally], Rate], totals: Floats, favourable_is_positive: bool
) -> Estimate:
    """The same from totals for the twelve kinds of row: by label, first and second decision."""
    label, one, other = np.unravel_index(np.arange(12), (3, 2, 2))
    lone_rows = np.eye(6, dtype=int).reshape(3, 2, 3, 2)
    first_adds, second_adds = (
        rate(Tally(lone_rows[label, decision], favourable_is_positive)) for decision in (one, other)
    )
    return paired_rates(first_adds, second_adds, totals)
