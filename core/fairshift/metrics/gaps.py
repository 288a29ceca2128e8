"""The worst disparity between groups, with an interval that holds for all their pairs at once.

Groups lie along the last axis. A bootstrap would not do: highest minus lowest is never below
zero, so its percentile interval all but never covers a true gap of zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.rates import (
    Estimate,
    Rate,
    critical_value,
    difference,
    divide,
    ratio,
    ratio_floor,
)

LEAST_GROUP = 30  # a rate over fewer rows would decide a worst case by noise


@dataclass(frozen=True, eq=False)
class GroupRates:
    """One rate for each group of an attribute. `known` is false for the missing value."""

    rate: Rate
    known: Mask

    @property
    def in_headline(self) -> Mask:
        return self.known & (self.rate.size >= LEAST_GROUP)

    @property
    def pairs(self) -> Ints:
        groups = self.in_headline.sum(axis=-1)
        return groups * (groups - 1) // 2

    def highest(self) -> Ints:
        """The reference for impact ratios. Small groups stand in only where all are small."""
        rank = np.nan_to_num(self.rate.value, nan=-1) + 2 * self.in_headline + 4 * self.known
        return rank.argmax(axis=-1, keepdims=True)

    def to_group(self, reference: Ints) -> Estimate:
        """Each group's rate over one group's, whose own ratio is 1 with no uncertainty."""
        hits, size = (
            np.take_along_axis(a, reference, -1) for a in (self.rate.hits, self.rate.size)
        )
        each = ratio(self.rate, Rate(hits * self.known[reference], size))
        itself = np.arange(len(self.known)) == reference
        low, high = (np.where(itself, each.value, end) for end in (each.low, each.high))
        return Estimate(each.value, low, high)

    def to_highest(self) -> Estimate:
        return self.to_group(self.highest())

    def to_everyone(self) -> Estimate:
        own = self.rate
        everyone = Rate(own.hits.sum(-1, keepdims=True), own.size.sum(-1, keepdims=True))
        rest = Rate(everyone.hits - own.hits, everyone.size - own.size)
        value, share = own.over(everyone), divide(own.size, everyone.size)
        # Everyone includes the group. The rest do not, so bound r = own / rest, and map it over.
        least = ratio_floor(own.estimate(), rest.estimate())
        inverse_most = ratio_floor(rest.estimate(), own.estimate())
        low = divide(least, share * least + 1 - share)
        high = divide(1, share + (1 - share) * inverse_most)
        return Estimate(value, np.minimum(low, value), np.maximum(high, value))

    def gap(self, z: Floats) -> Estimate:
        pairwise = difference(*self._pairs(z))
        value, low, high = (self._most(a) for a in (pairwise.value, pairwise.low, pairwise.high))
        return Estimate(value, np.maximum(low, 0), np.minimum(high, 1))

    def impact_ratio(self, z: Floats) -> Estimate:
        ratios = np.where(self.in_headline, self.to_highest().value, np.nan)
        value = np.where(self.pairs > 0, np.fmin.reduce(ratios, axis=-1), np.nan)
        floors = ratio_floor(*self._pairs(z))
        low = -self._most(-floors)
        high = 1 / np.maximum(self._most(floors), 1)
        return Estimate(value, np.minimum(low, value), np.maximum(high, value))

    def _pairs(self, z: Floats) -> tuple[Estimate, Estimate]:
        each = self.rate.estimate(np.asarray(z)[..., None])
        return each[..., :, None], each[..., None, :]

    def _most(self, pairwise: Floats) -> Floats:
        counts = self.in_headline
        compared = (
            counts[..., :, None] & counts[..., None, :] & ~np.eye(len(self.known), dtype=bool)
        )
        return np.fmax.reduce(np.where(compared, pairwise, np.nan), axis=(-2, -1))


def worst_gap(attributes: Sequence[Sequence[GroupRates]]) -> Estimate:
    """The widest gap in any rate of any attribute. An attribute needs all of its rates defined."""
    z = critical_value(sum(rates.pairs for attribute in attributes for rates in attribute))
    each = [_fold(np.maximum, [rates.gap(z) for rates in attribute]) for attribute in attributes]
    return _fold(np.fmax, each)


def worst_impact_ratio(attributes: Sequence[GroupRates]) -> Estimate:
    z = critical_value(sum(rates.pairs for rates in attributes))
    return _fold(np.fmin, [rates.impact_ratio(z) for rates in attributes])


def _fold(worse: np.ufunc, estimates: Sequence[Estimate]) -> Estimate:
    parts = zip(*((each.value, each.low, each.high) for each in estimates), strict=True)
    return Estimate(*(np.asarray(reduce(worse, part)) for part in parts))
