"""Proportions and their 95% confidence intervals (CIs), element by element over any array.

- One proportion, p = x / n, has Wilson's score interval:
  (x + z²/2 ± z √(x (1 − p) + z²/4)) / (n + z²).
- A difference of two has Newcombe's interval, which adds the two Wilson errors in quadrature.
- A ratio of two has the MOVER interval, the method of variance estimates recovery (Donner and
  Zou, 2012).

Intervals that must hold at once have Bonferroni's correction. An undefined figure is NaN.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, SupportsFloat

import numpy as np
from scipy.special import ndtri, stdtrit

from fairshift.arrays import Floats

ALPHA = 0.05  # the significance level, so intervals are 95%


def divide(top: Any, bottom: Any) -> Floats:
    """Return top / bottom, with NaN and no warning where the bottom is 0."""
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def nan_as_none(figure: SupportsFloat) -> float | None:
    """Return None for an undefined figure, since JSON has no NaN."""
    return None if math.isnan(figure) else float(figure)


def critical_value(comparisons: Any = 1, freedom: Any = None) -> Any:
    """Return the two-sided 95% quantile, with Bonferroni's correction for so many `comparisons`.

    It is the normal distribution's z or, given degrees of `freedom`, Student's t.
    """
    level = 1 - ALPHA / 2 / np.maximum(comparisons, 1)
    return ndtri(level) if freedom is None else stdtrit(freedom, level)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A point estimate and the two ends of its interval, as three arrays of one shape."""

    value: Floats
    low: Floats
    high: Floats

    def __getitem__(self, index: Any) -> "Estimate":
        return Estimate(self.value[index], self.low[index], self.high[index])

    def spanning(self, other: "Estimate") -> "Estimate":
        """Return this estimate, with its interval widened to contain the other's."""
        low = np.minimum(self.low, other.low)
        high = np.maximum(self.high, other.high)
        return Estimate(self.value, low, high)

    @property
    def excludes_zero(self) -> bool:
        """Whether a single difference is statistically significant."""
        return bool(self.low > 0 or self.high < 0)


@dataclass(frozen=True, eq=False)
class Rate:
    """The proportion `hits` / `size`. All fields are arrays of one shape.

    With survey weights those two are weighted totals, and `headcount` is the number of people.
    With weights or several rows a person, `effective` is the effective sample size: the number of
    independent people that would give the same variance.
    """

    hits: Any
    size: Any
    headcount: Any = None
    effective: Any = None

    def __getitem__(self, index: Any) -> "Rate":
        return self.mapped(lambda array: array[index])

    def mapped(self, change: Callable[[Any], Any]) -> "Rate":
        """Return the rate with `change` applied to each of its arrays."""
        return Rate(*(None if array is None else change(array) for array in vars(self).values()))

    @classmethod
    def side_by_side(cls, rates: Sequence["Rate"]) -> "Rate":
        """Return the rates concatenated along their last axis."""
        return cls(
            hits=np.concatenate([rate.hits for rate in rates], axis=-1),
            size=np.concatenate([rate.size for rate in rates], axis=-1),
            headcount=np.concatenate([rate.people for rate in rates], axis=-1),
            effective=np.concatenate([rate.evidence for rate in rates], axis=-1),
        )

    @property
    def value(self) -> Floats:
        return divide(self.hits, self.size)

    @property
    def people(self) -> Any:
        """The unweighted number of people in the denominator."""
        return self.size if self.headcount is None else self.headcount

    @property
    def evidence(self) -> Any:
        """The sample size that intervals and tests use: the effective one, if there is one."""
        return self.size if self.effective is None else self.effective

    @property
    def opposite(self) -> "Rate":
        """The complement, 1 − p, over the same people."""
        return replace(self, hits=self.size - self.hits)

    def estimate(self, z: Any = None) -> Estimate:
        """Return the proportion with Wilson's interval, at the effective sample size.

        `z` is the critical value, by default that of a single 95% CI.
        """
        if z is None:
            z = critical_value()
        value = self.value
        size = self.evidence
        hits = self.hits if self.effective is None else value * size
        centre = (hits + z**2 / 2) / (size + z**2)
        half_width = z * np.sqrt(hits * np.maximum(1 - value, 0) + z**2 / 4) / (size + z**2)
        low = np.clip(centre - half_width, 0, value)
        high = np.clip(centre + half_width, value, 1)
        return Estimate(value, low, high)

    def over(self, other: "Rate") -> Floats:
        """Return this proportion divided by the other.

        It takes one division, so that 60/100 over 75/100 is exactly 0.8.
        """
        return divide(1.0 * self.hits * other.size, 1.0 * self.size * other.hits)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Return first − second with Newcombe's interval. The two must be independent."""
    value = first.value - second.value
    error_below = np.hypot(first.value - first.low, second.high - second.value)
    error_above = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - error_below, value + error_above)


def ratio_floor(top: Estimate, bottom: Estimate) -> Floats:
    """Return the low end of the MOVER interval for top / bottom (Donner and Zou, 2012).

    It is the smaller root r of quadratic · r² − 2 · product · r + constant = 0. The high end is one
    over the low end for bottom / top.
    """
    product = top.value * bottom.value
    constant = top.low * (2 * top.value - top.low)
    quadratic = bottom.high * (2 * bottom.value - bottom.high)
    # This form of the root does not divide by the quadratic coefficient, which can be zero.
    denominator = product + np.sqrt(np.maximum(product**2 - constant * quadratic, 0))
    zero_or_nan = 0.0 * product
    return np.where(constant == 0, zero_or_nan, divide(constant, denominator))


def ratio(top: Rate, bottom: Rate, z: Any = None) -> Estimate:
    """Return top / bottom with its MOVER interval, at the critical value `z`."""
    value = top.over(bottom)
    top_estimate = top.estimate(z)
    bottom_estimate = bottom.estimate(z)
    low = ratio_floor(top_estimate, bottom_estimate)
    high = divide(1, ratio_floor(bottom_estimate, top_estimate))
    nan_if_undefined = 0 * value  # an undefined ratio has no interval
    return Estimate(value, low + nan_if_undefined, high + nan_if_undefined)
