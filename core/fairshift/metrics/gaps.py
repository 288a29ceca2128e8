"""The worst disparity between groups, with an interval that holds for all their pairs at once.

Groups lie along the last axis. A bootstrap would not do: highest minus lowest is never below
zero, so its percentile interval all but never covers a true gap of zero.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.exact import exact_p, holm
from fairshift.metrics.rates import (
    ALPHA,
    Estimate,
    Rate,
    critical_value,
    difference,
    divide,
    ratio,
    ratio_floor,
)

LEAST_GROUP = 30  # a rate over fewer people would decide a worst case by noise
STEADY_GROUP = 100  # with fewer, luck alone often moves a ratio by a fifth
_STEADY_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class GroupRates:
    """One rate for each group of an attribute. `known` is false for missing and not stated.

    A rate that `is_favourable` has a reference: the `chosen` group, or else the most favoured.
    """

    rate: Rate
    known: Mask
    is_favourable: bool = False
    chosen: int | None = None
    beyond_chance: bool = False

    @cached_property
    def present(self) -> Mask:
        return self.known & (self.rate.people > 0)

    @cached_property
    def _large(self) -> Mask:
        """Where there are not two large groups, all of them stand in."""
        large = self.known & (self.rate.people >= LEAST_GROUP)
        return np.where(large.sum(axis=-1, keepdims=True) > 1, large, self.present)

    @cached_property
    def is_steady(self) -> Mask:
        people = self.rate.people
        least = np.maximum(STEADY_GROUP, _STEADY_SHARE * people.sum(axis=-1, keepdims=True))
        return self.known & (people >= least)

    @cached_property
    def reference(self) -> Ints:
        """Its place, in an axis of length one."""
        if self.chosen is not None:
            return np.full((*self.rate.people.shape[:-1], 1), self.chosen)
        value = np.nan_to_num(self.rate.value, nan=-1)
        if not self.beyond_chance:
            return (value + 2 * self._large + 4 * self.known).argmax(axis=-1, keepdims=True)
        # Against a large group that is itself behind, every ratio would pass.
        best = (value + 3 * self._may_be_reference).argmax(axis=-1, keepdims=True)
        is_ahead = self._surely_ahead_of(best)
        ahead = np.where(is_ahead, self.rate.estimate().low, -1).argmax(axis=-1, keepdims=True)
        return np.where(is_ahead.any(axis=-1, keepdims=True), ahead, best)

    @cached_property
    def _may_be_reference(self) -> Mask:
        """Beyond chance: the steady groups or, with none, those near the largest in size."""
        people = self.rate.people * self.known
        is_near = self.present & (2 * people >= people.max(axis=-1, keepdims=True))
        return np.where(self.is_steady.any(axis=-1, keepdims=True), self.is_steady, is_near)

    def _surely_ahead_of(self, group: Ints) -> Mask:
        other, rest = self._rate_of(group), self.present & ~self._may_be_reference
        ahead = rest & (self.rate.value > other.value)
        # Only those ahead are tested, but any of the rest might have been.
        sizes = [each.sum(axis=-1, keepdims=True) for each in (rest, ahead)]
        return self._differs(ahead, other, sizes[0] / np.maximum(sizes[1], 1))

    def _rate_of(self, group: Ints) -> Rate:
        known = self.known[group]
        return self.rate.mapped(lambda part: np.take_along_axis(part, group, -1) * known)

    def _differs(self, tested: Mask, other: Rate, chances: Floats | float = 1) -> Mask:
        """By the exact test, after Holm, if `other` was picked as the best of so many `chances`."""
        p = np.full(tested.shape, np.nan)
        others = other.mapped(lambda part: np.broadcast_to(part, p.shape))
        p[tested] = exact_p(self.rate[tested], others[tested])
        return holm(p) * chances < ALPHA

    @cached_property
    def is_reference(self) -> Mask:
        return self.known & (np.arange(len(self.known)) == self.reference)

    @cached_property
    def reference_rate(self) -> Rate:
        return self._rate_of(self.reference)

    @cached_property
    def is_unsteady_pair(self) -> Mask:
        fewer = np.minimum(self.rate.people, self.reference_rate.people)
        return self.present & ~self.is_reference & (fewer < STEADY_GROUP)

    @cached_property
    def is_surely_below(self) -> Mask:
        """Of the unsteady pairs, those below the reference by the exact test, after Holm."""
        chances: Floats | float = 1
        if self.beyond_chance and self.chosen is None:  # k groups have k/2 times as many pairs
            small = self._may_be_reference & ~self.is_steady
            chances = np.maximum(small.sum(axis=-1, keepdims=True) / 2, 1)
        differs = self._differs(self.is_unsteady_pair, self.reference_rate, chances)
        return differs & (self.rate.value < self.reference_rate.value)

    @cached_property
    def in_headline(self) -> Mask:
        if not self.is_favourable or not (self.present & ~self._large).any():
            return self._large
        return self._large | (self.present & self.is_reference) | self.is_surely_below

    @cached_property
    def is_sure(self) -> Mask:
        """The groups that the gate beyond chance can fail."""
        return self.in_headline & (~self.is_unsteady_pair | self.is_surely_below)

    @property
    def pairs(self) -> Ints:
        groups = self.in_headline.sum(axis=-1)
        return groups * (groups - 1) // 2

    def to_reference(self, z: Any = None, *, adverse: bool = False) -> Estimate:
        """Each group's rate over the reference's, whose own ratio is 1 with no uncertainty."""
        own, base = self.rate, self.reference_rate
        each = ratio(own.opposite, base.opposite, z) if adverse else ratio(own, base, z)
        low, high = (np.where(self.is_reference, each.value, end) for end in (each.low, each.high))
        return Estimate(each.value, low, high)

    def p_values(self) -> Floats:
        """For one setting: against the reference, before any correction."""
        p = [exact_p(self.rate[at], self.reference_rate[0]) for at in range(len(self.known))]
        return np.where(self.is_reference, np.nan, p)

    def shortfalls(self) -> Floats:
        """How many more people each group would have favoured at the reference's rate."""
        return np.maximum(self.reference_rate.value - self.rate.value, 0) * self.rate.people

    def to_everyone(self) -> Estimate:
        own = self.rate
        everyone = own.mapped(lambda part: part.sum(-1, keepdims=True))
        rest = own.mapped(lambda part: part.sum(-1, keepdims=True) - part)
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

    def impact_ratio(self, z: Floats, *, gated: bool = False) -> Estimate:
        counted = self.is_sure if gated and self.beyond_chance else self.in_headline
        each = self.to_reference(np.asarray(z)[..., None])
        value, low, high = (
            np.fmin.reduce(np.where(counted, part, np.nan), axis=-1)
            for part in (each.value, each.low, each.high)
        )
        value = np.where(self.pairs > 0, value, np.nan)
        if self.chosen is None and not self.beyond_chance:  # any group might be the highest
            floors = ratio_floor(*self._pairs(z))
            low, high = -self._most(-floors), 1 / np.maximum(self._most(floors), 1)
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


def worst_impact_ratio(attributes: Sequence[GroupRates], *, gated: bool = False) -> Estimate:
    z = critical_value(sum(rates.pairs for rates in attributes))
    return _fold(np.fmin, [rates.impact_ratio(z, gated=gated) for rates in attributes])


def _fold(worse: np.ufunc, estimates: Sequence[Estimate]) -> Estimate:
    parts = zip(*((each.value, each.low, each.high) for each in estimates), strict=True)
    return Estimate(*(np.asarray(reduce(worse, part)) for part in parts))
