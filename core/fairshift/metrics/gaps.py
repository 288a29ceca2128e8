"""The worst disparity between groups, with an interval that holds for all their pairs at once.

Groups lie along the last axis. A bootstrap would not do: highest minus lowest is never below
zero, so its percentile interval all but never covers a true gap of zero.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.exact import differs, exact_p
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
_KEPT = 0.8
_STEERING_SHARE, _STEERING_GROUP = 0.02, 1000


@dataclass(frozen=True, eq=False)
class GroupRates:
    """One rate for each group of an attribute. `known` is false for missing and not stated.

    A rate that `is_favourable` has a reference: the `chosen` group, or else the most favoured.
    `main_groups` is as in `GroupRules`. Groups that are known only as chances have a `weighted`
    estimate, which every interval spans too, and are worth `sizes` people of known group.
    """

    rate: Rate
    known: Mask
    is_favourable: bool = False
    chosen: int | None = None
    main_groups: Mask | None = None
    weighted: Rate | None = None
    sizes: Floats | None = None

    @cached_property
    def by_weighting(self) -> "GroupRates | None":
        """With the same judged groups and the same reference."""
        if self.weighted is None:
            return None
        twin = replace(self, rate=self.weighted, weighted=None)
        vars(twin).update(in_headline=self.in_headline, reference=self.reference)
        return twin

    def _spanned(self, own: Estimate, figure: Callable[["GroupRates"], Estimate]) -> Estimate:
        return own if self.by_weighting is None else own.spanning(figure(self.by_weighting))

    @cached_property
    def present(self) -> Mask:
        return self.known & (self.rate.people > 0)

    @cached_property
    def large(self) -> Mask:
        """Where there are not two large groups, all of them stand in."""
        sizes = self.rate.people if self.sizes is None else self.sizes
        large = self.known & (sizes >= LEAST_GROUP)
        return np.where(large.sum(axis=-1, keepdims=True) > 1, large, self.present)

    @cached_property
    def two_largest(self) -> Mask:
        """With any that tie, so that the order of their names decides nothing."""
        people = self.rate.people * self.present
        return self.present & (people >= np.sort(people)[..., -2:][..., :1])

    @cached_property
    def is_main(self) -> Mask:
        """The main groups, which a pass covers. Only their sizes decide that."""
        if self.main_groups is not None:
            return self.in_headline
        people = self.rate.people * self.present
        least = _STEERING_SHARE * people.sum(-1, keepdims=True)
        return self.two_largest | (people >= np.clip(least, LEAST_GROUP, _STEERING_GROUP))

    @cached_property
    def comparisons(self) -> Floats:
        """For each pair, how many it is corrected for (Bonferroni).

        Large groups keep most of the level among themselves, so stray people cannot excuse a gap.
        """
        large, present = (_pairs_among(g)[..., None, None] for g in (self.large, self.present))
        are_large = self.large[..., :, None] & self.large[..., None, :]
        return np.maximum(np.where(are_large, np.minimum(large / _KEPT, present), present), 1)

    def differ(self, tested: Mask, alpha: float = ALPHA) -> Mask:
        """Which of the `tested` pairs differ by the corrected exact test."""
        rate = self.rate
        return differs(rate[..., :, None], rate[..., None, :], alpha / self.comparisons, tested)

    @cached_property
    def in_headline(self) -> Mask:
        """The groups of the overall figures. Along a frontier none may come and go."""
        if self.main_groups is None:
            return self.judged
        main_groups = self.main_groups & (self.present if self.is_favourable else self.large)
        return np.where(main_groups.sum(axis=-1, keepdims=True) > 1, main_groups, self.large)

    @cached_property
    def judged(self) -> Mask:
        """Those that can fail: the large, and any that is favoured more or less beyond chance."""
        small = self.present & ~self.large
        if not self.is_favourable or not small.any():
            return self.large
        return self.large | self.differ(small[..., :, None] & self.present[..., None, :]).any(-1)

    @property
    def pairs(self) -> Ints:
        return _pairs_among(self.in_headline)

    @cached_property
    def reference(self) -> Ints:
        """Its place, in an axis of length one."""
        if self.chosen is not None:
            return np.full((*self.rate.people.shape[:-1], 1), self.chosen)
        value = np.nan_to_num(self.rate.value, nan=-1)
        return (value + 2 * self.in_headline + 4 * self.known).argmax(axis=-1, keepdims=True)

    @cached_property
    def is_reference(self) -> Mask:
        return self.known & (np.arange(len(self.known)) == self.reference)

    @cached_property
    def reference_rate(self) -> Rate:
        known = self.known[self.reference]
        return self.rate.mapped(lambda part: np.take_along_axis(part, self.reference, -1) * known)

    def to_reference(self, *, adverse: bool = False) -> Estimate:
        """Each group's rate over the reference's, whose own ratio is 1 with no uncertainty."""
        comparisons = np.take_along_axis(self.comparisons, self.reference[..., None], -1)[..., 0]
        z = critical_value(comparisons)
        own, base = self.rate, self.reference_rate
        each = ratio(own.opposite, base.opposite, z) if adverse else ratio(own, base, z)
        low, high = (np.where(self.is_reference, each.value, end) for end in (each.low, each.high))
        return self._spanned(
            Estimate(each.value, low, high), lambda r: r.to_reference(adverse=adverse)
        )

    def p_values(self) -> Floats:
        """For one setting: against the reference, before any correction. Chances have no test."""
        p = [exact_p(self.rate[at], self.reference_rate[0]) for at in range(len(self.known))]
        return np.where(self.is_reference | (self.weighted is not None), np.nan, p)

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
        return self._spanned(
            Estimate(value, np.maximum(low, 0), np.minimum(high, 1)), lambda r: r.gap(z)
        )

    def impact_ratio(self, z: Floats) -> Estimate:
        """The lowest judged rate over the highest, whatever the reference."""
        value = -self._most(-self.rate[..., :, None].over(self.rate[..., None, :]))
        floors = ratio_floor(*self._pairs(z))
        low, high = -self._most(-floors), 1 / np.maximum(self._most(floors), 1)
        own = Estimate(value, np.minimum(low, value), np.maximum(high, value))
        return self._spanned(own, lambda rates: rates.impact_ratio(z))

    def _pairs(self, z: Floats) -> tuple[Estimate, Estimate]:
        each = self.rate.estimate(np.asarray(z)[..., None])
        return each[..., :, None], each[..., None, :]

    def _most(self, pairwise: Floats) -> Floats:
        judged, is_same = self.in_headline, np.eye(len(self.known), dtype=bool)
        compared = judged[..., :, None] & judged[..., None, :] & ~is_same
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


def _pairs_among(groups: Mask) -> Ints:
    size = groups.sum(axis=-1)
    return size * (size - 1) // 2
