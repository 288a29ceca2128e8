"""How an amount is spread in each group, and the gaps between groups.

A gap is 1 − a group's figure over another's, so it is positive where the group gets less.
"""

from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats, Ints
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate, critical_value, divide, ratio_floor
from fairshift.metrics.sampling import Sampling

PICTURED = np.array([0.1, 0.25, 0.5, 0.75, 0.9])


def welch_reach(variances: Floats, units: Floats, comparisons: Ints | int) -> Floats:
    """Student's quantile for two groups, which lie along the first axis (Welch, 1947)."""
    shares = np.nan_to_num(divide(variances, variances.sum(axis=0)), nan=0.5)
    freedom = 1 / (shares**2 / np.maximum(units - 1, 1e-9)).sum(axis=0)
    return np.where(units.min(axis=0) > 1, critical_value(comparisons, freedom.clip(1)), np.nan)


@dataclass(frozen=True, eq=False)
class Means:
    """By group. `units` is the number of independent people, by Kish's formula."""

    people: Ints
    units: Floats
    value: Floats
    variance: Floats

    @classmethod
    def of(cls, amounts: Floats, codes: Ints, groups: int, sampling: Sampling) -> "Means":
        masses = sampling.masses_of(len(amounts))
        sizes = np.bincount(codes, masses, groups).astype(float)
        value = divide(np.bincount(codes, masses * amounts, groups), sizes)
        errors = amounts - value[codes]
        units = np.nan_to_num(divide(sizes**2, sampling.scatter(1 + 0 * masses, codes, groups)))
        scatter = sampling.scatter(errors, codes, groups)
        variance = divide(scatter * units, sizes**2 * (units - 1).round(9))
        # A few people can be alike by luck, so they vary at least as everyone does.
        shared = divide(masses @ errors**2 / masses.sum() if len(masses) else np.nan, units)
        variance = np.where(units < LEAST_GROUP, np.fmax(variance, shared), variance)
        people = np.bincount(codes, sampling.counts, groups).astype(np.int64)
        return cls(people, units, value, variance)

    def estimate(self) -> Estimate:
        reach = critical_value(1, (self.units - 1).clip(1)) * np.sqrt(self.variance)
        return Estimate(self.value, self.value - reach, self.value + reach)

    def gap(self, own: Ints, other: Ints, comparisons: Ints | int = 1) -> Estimate:
        """By the delta method, on the logarithm of the ratio where it has one."""
        base = np.where(self.value[other] > 0, self.value[other], np.nan)
        ratio = self.value[own] / base
        variances = np.array([self.variance[own], ratio**2 * self.variance[other]]) / base**2
        units = np.array([self.units[own], self.units[other]])
        reach = welch_reach(variances, units, comparisons) * np.sqrt(variances.sum(axis=0))
        factor = np.exp(np.minimum(reach / np.where(ratio > 0, ratio, 1), 20))
        low = np.where(ratio >= 0, ratio / factor, ratio - reach)
        high = np.where(ratio > 0, ratio * factor, ratio + reach)
        return Estimate(1 - ratio, 1 - high, 1 - low)


@dataclass(frozen=True, eq=False)
class Distribution:
    """By group. `quarters` has its share of each quarter of everyone, from the lowest."""

    means: Means
    median: Estimate
    quantiles: Floats
    quarters: Floats

    @classmethod
    def of(cls, amounts: Floats, codes: Ints, groups: int, sampling: Sampling) -> "Distribution":
        """A median's interval is Woodruff's: the quantiles that a share's interval reaches."""
        means, order = Means.of(amounts, codes, groups, sampling), np.argsort(amounts)
        amounts, codes, masses = amounts[order], codes[order], sampling.masses_of(len(order))[order]
        by_group = np.argsort(codes.astype(np.int16), kind="stable")
        members = np.split(by_group, np.cumsum(np.bincount(codes, minlength=groups))[:-1])
        reach = critical_value() / 2 / np.sqrt(means.units.clip(1e-9))
        found = np.array(
            [
                _quantiles(amounts[rows], masses[rows], np.append(PICTURED, [0.5 - r, 0.5 + r]))
                for rows, r in zip(members, reach, strict=True)
            ]
        )
        median = Estimate(found[:, 2], found[:, -2], found[:, -1])
        return cls(means, median, found[:, :-2], _quarters(amounts, codes, groups, masses))

    def median_gap(self, own: Ints, other: Ints) -> Estimate:
        top, bottom = self.median[own], self.median[other]
        ratio = top.value / np.where(bottom.value > 0, bottom.value, np.nan)
        low, high = ratio_floor(top, bottom), divide(1, ratio_floor(bottom, top))
        is_bounded = np.where((top.low > 0) & (bottom.low > 0), 0, np.nan)
        return Estimate(1 - ratio, 1 - high + is_bounded, 1 - low + is_bounded)


def _quantiles(ascending: Floats, masses: Floats, shares: Floats) -> Floats:
    """Between two people's amounts, the midpoint. A share outside 0 to 1 is undefined."""
    if not len(ascending):
        return shares * np.nan
    reached = np.cumsum(masses)
    wanted = shares * reached[-1]
    sides = (np.searchsorted(reached, wanted * (1 + hair)) for hair in (-1e-12, 1e-12))
    found = np.mean([ascending[each.clip(max=len(reached) - 1)] for each in sides], axis=0)
    return np.where((shares > 0) & (shares < 1), found, np.nan)


def _quarters(ascending: Floats, codes: Ints, groups: int, masses: Floats) -> Floats:
    """People with one amount share alike in the quarters that it spans."""
    if not len(ascending):
        return np.full((groups, 4), np.nan)
    tie = np.append(0, np.cumsum(np.diff(ascending) > 0))
    sizes = np.bincount(tie, masses)
    quarter, below = sizes.sum() / 4, np.cumsum(sizes) - sizes
    shares = (((quarter * at - below) / sizes).clip(0, 1)[tie] for at in range(1, 5))
    reached = np.column_stack([np.bincount(codes, masses * each, groups) for each in shares])
    return np.diff(reached, prepend=0) / quarter
