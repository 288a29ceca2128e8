"""The worst disparity between groups, with simultaneous confidence intervals over all their pairs.

The gap is the largest pᵢ − pⱼ over pairs of groups, and the impact ratio the smallest pᵢ / pⱼ. Each
pair has Newcombe's interval for its gap and the MOVER interval for its ratio, with Bonferroni's
correction for the number of pairs. The worst pair's figure then lies between the worst of the low
ends and the worst of the high ends.

A bootstrap would not do: highest minus lowest is never below zero, so its percentile interval all
but never covers a true gap of zero.

Arrays have the shape (..., group), or (..., group, group) for pairs. Any leading axes run over
settings, such as models or thresholds.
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
_LARGE_PAIRS_SHARE = 0.8  # of the significance level, so pairs of large groups share 4% of the 5%
_MAIN_SHARE = 0.02  # a large group is a main group with this share of the people,
_MAIN_PEOPLE = 1000  # or with this many people, whatever its share


@dataclass(frozen=True, eq=False)
class GroupRates:
    """One rate, such as the selection rate, for each group of a protected attribute.

    Attributes
    ----------
    rate : Rate of shape (..., group)
    known : mask of shape (group,)
        False for people whose group is missing or not stated, who are in no overall figure.
    is_favourable : bool
        Whether it is the rate of the favourable decision or label, and not an error rate.
    chosen : int, optional
        The index of the reference group, if the user chose one.
    main_groups : mask of shape (group,), optional
        For a model of ours, the groups that it was constrained for. They are fixed beforehand.
    weighted : Rate, optional
        Where only group probabilities are known, `rate` is the regression estimate and this is
        the probability-weighted one. The intervals of gaps and ratios span both.
    sizes : array of shape (..., group), optional
        With `weighted`, the number of people of known group that would give as precise a rate.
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
        """The `weighted` estimate as rates of its own, if there is one."""
        if self.weighted is None:
            return None
        weighted_rates = replace(self, rate=self.weighted, weighted=None)
        # Its cache is filled, so that both estimates compare the same groups with one reference.
        vars(weighted_rates).update(in_headline=self.in_headline, reference=self.reference)
        return weighted_rates

    def _spanning_weighted(
        self, estimate: Estimate, figure_of: Callable[["GroupRates"], Estimate]
    ) -> Estimate:
        """Return the estimate, widened to span the same figure of any `weighted` rates."""
        if self.by_weighting is None:
            return estimate
        return estimate.spanning(figure_of(self.by_weighting))

    @cached_property
    def present(self) -> Mask:
        """The known groups that have anyone in the rate's denominator."""
        return self.known & (self.rate.people > 0)

    @cached_property
    def large(self) -> Mask:
        """The known groups of 30 people or more or, unless there are two, all that are present."""
        sizes = self.rate.people if self.sizes is None else self.sizes
        is_large = self.known & (sizes >= LEAST_GROUP)
        has_two = is_large.sum(axis=-1, keepdims=True) > 1
        return np.where(has_two, is_large, self.present)

    @cached_property
    def two_largest(self) -> Mask:
        """The two largest groups and any that tie, so that the order of names decides nothing."""
        people = self.rate.people * self.present
        second_largest_size = np.sort(people)[..., -2:][..., :1]  # the largest, if there is one
        return self.present & (people >= second_largest_size)

    @cached_property
    def is_main(self) -> Mask:
        """The main groups, which a pass covers. Only sizes decide them, and never the rates.

        They have 30 people and 2% of all, or 1,000 people, or are the two largest. A model's were
        fixed beforehand.
        """
        if self.main_groups is not None:
            return self.in_headline
        people = self.rate.people * self.present
        least_by_share = _MAIN_SHARE * people.sum(-1, keepdims=True)
        least_people = np.clip(least_by_share, LEAST_GROUP, _MAIN_PEOPLE)
        return self.two_largest | (people >= least_people)

    @cached_property
    def comparisons(self) -> Floats:
        """The divisor of the significance level for each pair (Bonferroni), as (..., group, group).

        It is the number of pairs of groups. But pairs of large groups keep most of the level among
        themselves, so that a few people in tiny groups cannot make their gap insignificant.
        """
        large_pairs = _count_pairs(self.large)[..., None, None]
        all_pairs = _count_pairs(self.present)[..., None, None]
        are_both_large = self.large[..., :, None] & self.large[..., None, :]
        for_large_pairs = np.minimum(large_pairs / _LARGE_PAIRS_SHARE, all_pairs)
        return np.maximum(np.where(are_both_large, for_large_pairs, all_pairs), 1)

    def differ(self, tested: Mask, alpha: float = ALPHA) -> Mask:
        """Return which of the `tested` pairs differ by Fisher's exact test, after correction.

        `tested` and the result have the shape (..., group, group).
        """
        rate = self.rate
        return differs(rate[..., :, None], rate[..., None, :], alpha / self.comparisons, tested)

    @cached_property
    def in_headline(self) -> Mask:
        """The groups that the overall gap and impact ratio cover.

        In an audit they are the `judged` groups. For a model they are its main groups, so that no
        group comes and goes from one setting to the next. Without two of those, the large ones.
        """
        if self.main_groups is None:
            return self.judged
        has_enough_people = self.present if self.is_favourable else self.large
        main_groups = self.main_groups & has_enough_people
        has_two = main_groups.sum(axis=-1, keepdims=True) > 1
        return np.where(has_two, main_groups, self.large)

    @cached_property
    def judged(self) -> Mask:
        """The groups that can fail: the large, and small ones that differ significantly from any.

        A small group's error rate is never tested, only its rate of the favourable decision.
        """
        small = self.present & ~self.large
        if not self.is_favourable or not small.any():
            return self.large
        small_against_any = small[..., :, None] & self.present[..., None, :]
        return self.large | self.differ(small_against_any).any(-1)

    @property
    def pairs(self) -> Ints:
        """The number of pairs of groups that the overall figures cover."""
        return _count_pairs(self.in_headline)

    @cached_property
    def reference(self) -> Ints:
        """The reference group's index, of shape (..., 1): the `chosen`, or the highest rate's."""
        if self.chosen is not None:
            return np.full((*self.rate.people.shape[:-1], 1), self.chosen)
        # Rates lie from −1 to 1 here, so being known counts first, then being in the headline.
        rates = np.nan_to_num(self.rate.value, nan=-1)
        priority = rates + 2 * self.in_headline + 4 * self.known
        return priority.argmax(axis=-1, keepdims=True)

    @cached_property
    def is_reference(self) -> Mask:
        return self.known & (np.arange(len(self.known)) == self.reference)

    @cached_property
    def reference_rate(self) -> Rate:
        """The reference group's rate, of shape (..., 1). It is 0 / 0 if that group is not known."""
        is_known = self.known[self.reference]
        return self.rate.mapped(
            lambda array: np.take_along_axis(array, self.reference, -1) * is_known
        )

    def to_reference(self, *, adverse: bool = False) -> Estimate:
        """Return each group's rate over the reference group's, with a corrected MOVER interval.

        If `adverse`, it is the ratio of the complements, such as refusal rates. The reference's
        own ratio is 1, with no uncertainty.
        """
        comparisons = np.take_along_axis(self.comparisons, self.reference[..., None], -1)[..., 0]
        z = critical_value(comparisons)
        if adverse:
            ratios = ratio(self.rate.opposite, self.reference_rate.opposite, z)
        else:
            ratios = ratio(self.rate, self.reference_rate, z)
        low = np.where(self.is_reference, ratios.value, ratios.low)
        high = np.where(self.is_reference, ratios.value, ratios.high)
        return self._spanning_weighted(
            Estimate(ratios.value, low, high), lambda rates: rates.to_reference(adverse=adverse)
        )

    def p_values(self) -> Floats:
        """Return each group's uncorrected p-value against the reference, by Fisher's exact test.

        It needs a single setting. The reference itself has NaN, as has every group where only
        group probabilities are known.
        """
        reference_rate = self.reference_rate[0]
        p_values = [exact_p(self.rate[group], reference_rate) for group in range(len(self.known))]
        has_no_test = self.is_reference | (self.weighted is not None)
        return np.where(has_no_test, np.nan, p_values)

    def shortfalls(self) -> Floats:
        """Return how many more people of each group would be selected at the reference's rate."""
        return np.maximum(self.reference_rate.value - self.rate.value, 0) * self.rate.people

    def to_everyone(self) -> Estimate:
        """Return each group's rate over everyone's, with a 95% CI.

        Everyone includes the group, so the two rates are not independent. The rest of the people
        are. So r = group / rest gets a MOVER interval, whose ends are mapped through
        group / everyone = r / (s r + 1 − s), where s is the group's share of the people.
        """
        group = self.rate
        everyone = group.mapped(lambda array: array.sum(-1, keepdims=True))
        rest = group.mapped(lambda array: array.sum(-1, keepdims=True) - array)
        value = group.over(everyone)
        share = divide(group.size, everyone.size)
        least_r = ratio_floor(group.estimate(), rest.estimate())
        inverse_of_most_r = ratio_floor(rest.estimate(), group.estimate())
        low = divide(least_r, share * least_r + 1 - share)
        high = divide(1, share + (1 - share) * inverse_of_most_r)
        return Estimate(value, np.minimum(low, value), np.maximum(high, value))

    def gap(self, z: Floats) -> Estimate:
        """Return the highest rate minus the lowest, over the headline groups.

        `z` is the critical value for each setting, already corrected for the number of pairs.
        """
        differences = difference(*self._as_rows_and_columns(z))
        value = self._max_over_pairs(differences.value)
        low = np.maximum(self._max_over_pairs(differences.low), 0)
        high = np.minimum(self._max_over_pairs(differences.high), 1)
        return self._spanning_weighted(Estimate(value, low, high), lambda rates: rates.gap(z))

    def impact_ratio(self, z: Floats) -> Estimate:
        """Return the lowest rate over the highest, of the headline groups, whatever the reference.

        `z` is the critical value for each setting, already corrected for the number of pairs.
        """
        ratios = self.rate[..., :, None].over(self.rate[..., None, :])
        value = self._min_over_pairs(ratios)
        low_ends = ratio_floor(*self._as_rows_and_columns(z))
        low = self._min_over_pairs(low_ends)
        # A pair's high end is one over the low end of the same pair the other way round.
        high = 1 / np.maximum(self._max_over_pairs(low_ends), 1)
        estimate = Estimate(value, np.minimum(low, value), np.maximum(high, value))
        return self._spanning_weighted(estimate, lambda rates: rates.impact_ratio(z))

    def _as_rows_and_columns(self, z: Floats) -> tuple[Estimate, Estimate]:
        """Return the Wilson estimates as (..., group, 1) and (..., 1, group), to form all pairs."""
        estimates = self.rate.estimate(np.asarray(z)[..., None])
        return estimates[..., :, None], estimates[..., None, :]

    def _max_over_pairs(self, pairwise: Floats) -> Floats:
        """Return the maximum of (..., group, group) over pairs of two different headline groups.

        NaN is ignored, and is the result only if no pair has a figure.
        """
        groups = self.in_headline
        is_same_group = np.eye(len(self.known), dtype=bool)
        is_compared = groups[..., :, None] & groups[..., None, :] & ~is_same_group
        return np.fmax.reduce(np.where(is_compared, pairwise, np.nan), axis=(-2, -1))

    def _min_over_pairs(self, pairwise: Floats) -> Floats:
        return -self._max_over_pairs(-pairwise)


def worst_gap(attributes: Sequence[Sequence[GroupRates]]) -> Estimate:
    """Return the widest gap in any rate of any attribute, corrected for all of their pairs.

    `attributes` has, for each protected attribute, the rates that are compared: two for equalised
    odds, and otherwise one. An attribute is skipped unless all of its gaps are defined.
    """
    z = critical_value(sum(rates.pairs for attribute in attributes for rates in attribute))
    widest_by_attribute = []
    for attribute in attributes:
        gaps = [rates.gap(z) for rates in attribute]
        widest_by_attribute.append(_worst(np.maximum, gaps))  # `maximum` keeps a NaN
    return _worst(np.fmax, widest_by_attribute)  # and `fmax` skips it


def worst_impact_ratio(attributes: Sequence[GroupRates]) -> Estimate:
    """Return the lowest impact ratio of any attribute, corrected for all of their pairs."""
    z = critical_value(sum(rates.pairs for rates in attributes))
    return _worst(np.fmin, [rates.impact_ratio(z) for rates in attributes])


def _worst(worse_of_two: np.ufunc, estimates: Sequence[Estimate]) -> Estimate:
    """Return the worst value, the worst low end and the worst high end, each taken on its own."""
    value = reduce(worse_of_two, [estimate.value for estimate in estimates])
    low = reduce(worse_of_two, [estimate.low for estimate in estimates])
    high = reduce(worse_of_two, [estimate.high for estimate in estimates])
    return Estimate(np.asarray(value), np.asarray(low), np.asarray(high))


def _count_pairs(groups: Mask) -> Ints:
    """Return the number of unordered pairs among the groups marked along the last axis."""
    n_groups = groups.sum(axis=-1)
    return n_groups * (n_groups - 1) // 2
