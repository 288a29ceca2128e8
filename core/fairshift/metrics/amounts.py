"""The distribution of an amount, such as pay, in each group, and the gaps between groups.

A gap is 1 − a group's mean or median over another's, so it is positive where the group gets less.

- The ratio r of two means has its variance by the delta method, (v₁ + r² v₂) / mean₂². Its interval
  is taken on the log scale, with Student's t at Welch's degrees of freedom (Welch, 1947).
- A median has Woodruff's interval: the quantiles at 0.5 ± z √(0.25 / n). The ratio of two medians
  has the MOVER interval.

Throughout, `amounts` and the group `codes` have one entry a row, and `groups` is their number.
"""

from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate, critical_value, divide, ratio_floor
from fairshift.metrics.sampling import Sampling

BOX_PLOT_LEVELS = np.array([0.1, 0.25, 0.5, 0.75, 0.9])  # the quantiles that a chart shows
_MEDIAN = 2  # its index among those
_LARGEST_LOG = 20  # keeps exp() finite at the end of a huge interval
_ROUNDING = 1e-12  # a relative difference that is only floating-point error


def welch_critical_value(variances: Floats, units: Floats, comparisons: Ints | int) -> Floats:
    """Return the critical value of Student's t for a difference of two means (Welch, 1947).

    The two means' `variances` and sample sizes, `units`, have the shape (2, ...). It has
    Bonferroni's correction for so many `comparisons`, and is NaN unless both sizes are over 1.
    """
    variance_shares = np.nan_to_num(divide(variances, variances.sum(axis=0)), nan=0.5)
    freedom = 1 / (variance_shares**2 / np.maximum(units - 1, 1e-9)).sum(axis=0)
    t = critical_value(comparisons, freedom.clip(1))
    return np.where(units.min(axis=0) > 1, t, np.nan)


@dataclass(frozen=True, eq=False)
class Means:
    """Each group's weighted mean. Every field has the shape (group,).

    `people` is the unweighted count, and `units` the effective number of independent people, by
    Kish's formula (Σ w)² / Σ w². `variance` is that of the mean, and not of the amounts.
    """

    people: Ints
    units: Floats
    value: Floats
    variance: Floats

    @classmethod
    def of(cls, amounts: Floats, codes: Ints, groups: int, sampling: Sampling) -> "Means":
        """Return each group's mean, with a variance that allows for weights and repeated people."""
        weights = sampling.masses_of(len(amounts))
        group_weights = np.bincount(codes, weights, groups).astype(float)
        means = divide(np.bincount(codes, weights * amounts, groups), group_weights)
        squared_weights = sampling.scatter(np.ones(len(amounts)), codes, groups)
        units = np.nan_to_num(divide(group_weights**2, squared_weights))

        # The cluster-robust variance, times n / (n − 1). It is NaN for a single person.
        residuals = amounts - means[codes]
        squared_residuals = sampling.scatter(residuals, codes, groups)
        variance = divide(squared_residuals * units, group_weights**2 * (units - 1).round(9))

        # A few people may happen to be alike, so a small group gets at least the pooled variance.
        pooled_variance = weights @ residuals**2 / weights.sum() if len(weights) else np.nan
        variance_floor = divide(pooled_variance, units)
        variance = np.where(units < LEAST_GROUP, np.fmax(variance, variance_floor), variance)

        people = np.bincount(codes, sampling.counts, groups).astype(np.int64)
        return cls(people, units, means, variance)

    def estimate(self) -> Estimate:
        """Return each group's mean, with a 95% CI from Student's t."""
        half_width = critical_value(1, (self.units - 1).clip(1)) * np.sqrt(self.variance)
        return Estimate(self.value, self.value - half_width, self.value + half_width)

    def gap(self, own: Ints, other: Ints, comparisons: Ints | int = 1) -> Estimate:
        """Return 1 − the mean of group `own` over that of group `other`, with a 95% CI.

        The two arrays of group indices have one entry a pair. The gap is NaN unless the other's
        mean is positive. The interval has Bonferroni's correction for so many `comparisons`.
        """
        denominator = np.where(self.value[other] > 0, self.value[other], np.nan)
        ratio = self.value[own] / denominator

        # What each of the two means adds to the ratio's variance, by the delta method.
        variances = np.array([self.variance[own], ratio**2 * self.variance[other]]) / denominator**2
        units = np.array([self.units[own], self.units[other]])
        half_width = welch_critical_value(variances, units, comparisons) * np.sqrt(
            variances.sum(axis=0)
        )

        # The interval is symmetric on the log scale, where the ratio has a logarithm.
        log_half_width = half_width / np.where(ratio > 0, ratio, 1)
        factor = np.exp(np.minimum(log_half_width, _LARGEST_LOG))
        lowest_ratio = np.where(ratio >= 0, ratio / factor, ratio - half_width)
        highest_ratio = np.where(ratio > 0, ratio * factor, ratio + half_width)
        return _unless_too_few(Estimate(1 - ratio, 1 - highest_ratio, 1 - lowest_ratio), units)


@dataclass(frozen=True, eq=False)
class Contrast:
    """A regression's differences between two groups, own − other, with their 95% half-widths.

    They are in logarithms if `in_logs`. Otherwise a gap is a share of the other group's mean, and
    `means` has own's and then the other's, as `units` has their sizes.
    """

    difference: Floats
    half_width: Floats
    means: Floats
    units: Floats
    in_logs: bool

    def swapped(self, where: Mask) -> "Contrast":
        """Return it with the two groups exchanged in these entries."""
        difference = np.where(where, -self.difference, self.difference)
        means = np.where(where, self.means[::-1], self.means)
        return Contrast(difference, self.half_width, means, self.units, self.in_logs)

    def gap(self) -> Estimate:
        """Return 1 − own's amount over the other's. A higher difference is a lower gap."""
        low = self.as_gap(self.difference + self.half_width)
        high = self.as_gap(self.difference - self.half_width)
        return _unless_too_few(Estimate(self.as_gap(self.difference), low, high), self.units)

    def as_gap(self, difference: Floats) -> Floats:
        if self.in_logs:
            return -np.expm1(np.minimum(difference, _LARGEST_LOG))
        return -difference / np.where(self.means[1] > 0, self.means[1], np.nan)


def half_width_of(
    robust_variance: Floats, classical_variance: Floats, units: Floats, comparisons: Ints | int
) -> Floats:
    """Return the half-width of a contrast's interval. `units` has both sides' sizes."""
    # A few people can be alike by chance, which makes the robust variance too small.
    has_few = units.min(axis=0) < LEAST_GROUP
    variance = np.where(has_few, np.maximum(robust_variance, classical_variance), robust_variance)
    return welch_critical_value(divide(1, units), units, comparisons) * np.sqrt(variance)


def _unless_too_few(gap: Estimate, units: Floats) -> Estimate:
    """Return the gaps, with NaN for any interval that includes no gap and says next to nothing.

    Such a one rests on two people on a side, or has room for double the amount.
    """
    is_vague = (units.min(axis=0).round(6) <= 2) | (gap.low < -1)
    says_nothing = is_vague & (gap.low < 0) & (gap.high > 0)
    return Estimate(gap.value, *np.where(says_nothing, np.nan, [gap.low, gap.high]))


@dataclass(frozen=True, eq=False)
class Distribution:
    """A summary of the amounts in each group.

    Attributes
    ----------
    means : Means
    median : Estimate of shape (group,)
    quantiles : array of shape (group, 5)
        At 10%, 25%, 50%, 75% and 90%.
    quarters : array of shape (group, 4)
        The group's share of each quartile band of everyone, from the lowest. A column sums to 1.
    """

    means: Means
    median: Estimate
    quantiles: Floats
    quarters: Floats

    @classmethod
    def of(cls, amounts: Floats, codes: Ints, groups: int, sampling: Sampling) -> "Distribution":
        """Return each group's mean, quantiles and share of each quartile band."""
        means = Means.of(amounts, codes, groups, sampling)

        ascending = np.argsort(amounts)
        amounts = amounts[ascending]
        codes = codes[ascending]
        weights = sampling.masses_of(len(amounts))[ascending]

        # A stable sort by group keeps each group's amounts in ascending order.
        rows_in_group_order = np.argsort(codes.astype(np.int16), kind="stable")
        group_ends = np.cumsum(np.bincount(codes, minlength=groups))
        rows_by_group = np.split(rows_in_group_order, group_ends[:-1])

        # Woodruff's interval: a CI for the share under the median, mapped through the quantiles.
        share_half_widths = critical_value() / 2 / np.sqrt(means.units.clip(1e-9))
        by_group = []
        for rows, half_width in zip(rows_by_group, share_half_widths, strict=True):
            levels = np.append(BOX_PLOT_LEVELS, [0.5 - half_width, 0.5 + half_width])
            by_group.append(_quantiles(amounts[rows], weights[rows], levels))
        quantiles = np.array(by_group)

        median = Estimate(quantiles[:, _MEDIAN], low=quantiles[:, -2], high=quantiles[:, -1])
        quarters = _quartile_band_shares(amounts, codes, groups, weights)
        return cls(means, median, quantiles[:, :-2], quarters)

    def median_gap(self, own: Ints, other: Ints) -> Estimate:
        """Return 1 − the median of group `own` over that of group `other`, with a MOVER interval.

        The two arrays of group indices have one entry a pair. The interval is NaN unless both
        medians' intervals lie above 0.
        """
        top = self.median[own]
        bottom = self.median[other]
        ratio = top.value / np.where(bottom.value > 0, bottom.value, np.nan)
        lowest_ratio = ratio_floor(top, bottom)
        highest_ratio = divide(1, ratio_floor(bottom, top))
        nan_if_unbounded = np.where((top.low > 0) & (bottom.low > 0), 0, np.nan)
        low = 1 - highest_ratio + nan_if_unbounded
        high = 1 - lowest_ratio + nan_if_unbounded
        return Estimate(1 - ratio, low, high)


def _quantiles(ascending: Floats, weights: Floats, levels: Floats) -> Floats:
    """Return the weighted quantiles of sorted amounts. A level outside 0 to 1 gives NaN.

    A level that falls exactly between two people gives the midpoint of their amounts.
    """
    if not len(ascending):
        return levels * np.nan
    cumulative_weights = np.cumsum(weights)
    wanted_weights = levels * cumulative_weights[-1]
    last = len(ascending) - 1
    just_below = np.searchsorted(cumulative_weights, wanted_weights * (1 - _ROUNDING))
    just_above = np.searchsorted(cumulative_weights, wanted_weights * (1 + _ROUNDING))
    neighbours = [ascending[just_below.clip(max=last)], ascending[just_above.clip(max=last)]]
    return np.where((levels > 0) & (levels < 1), np.mean(neighbours, axis=0), np.nan)


def _quartile_band_shares(ascending: Floats, codes: Ints, n_groups: int, weights: Floats) -> Floats:
    """Return each group's share of each quartile band of the sorted amounts, as (group, 4).

    People with the same amount are shared in proportion among the bands that their tie spans.
    """
    if not len(ascending):
        return np.full((n_groups, 4), np.nan)
    tie_of_row = np.append(0, np.cumsum(np.diff(ascending) > 0))
    tie_weights = np.bincount(tie_of_row, weights)
    weight_below_tie = np.cumsum(tie_weights) - tie_weights
    band_weight = tie_weights.sum() / 4

    weight_up_to_band = []
    for n_bands in range(1, 5):
        share_of_tie = ((band_weight * n_bands - weight_below_tie) / tie_weights).clip(0, 1)
        weight_up_to_band.append(np.bincount(codes, weights * share_of_tie[tie_of_row], n_groups))
    return np.diff(np.column_stack(weight_up_to_band), prepend=0) / band_weight
