"""Rates and their 95% intervals, over arrays of any shape. Undefined is NaN."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtri, stdtrit

from fairshift.arrays import Floats

ALPHA = 0.05


def divide(top: Any, bottom: Any) -> Floats:
    return np.asarray(top / np.where(bottom == 0, np.nan, bottom))


def critical_value(comparisons: Any = 1, freedom: Any = None) -> Any:
    """The quantile that makes this many intervals hold at once (Bonferroni).

    It is the normal one, or Student's for so many degrees of `freedom`.
    """
    level = 1 - ALPHA / 2 / np.maximum(comparisons, 1)
    return ndtri(level) if freedom is None else stdtrit(freedom, level)


@dataclass(frozen=True, eq=False)
class Estimate:
    value: Floats
    low: Floats
    high: Floats

    def __getitem__(self, index: Any) -> "Estimate":
        return Estimate(self.value[index], self.low[index], self.high[index])

    def spanning(self, other: "Estimate") -> "Estimate":
        """This value, with an interval that holds the other's too."""
        return Estimate(
            self.value, np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        )

    @property
    def excludes_zero(self) -> bool:
        """Whether a single gap is more than chance."""
        return bool(self.low > 0 or self.high < 0)


@dataclass(frozen=True, eq=False)
class Rate:
    """`hits` people out of `size`.

    Where those are weighted, `headcount` is the number of people. Where they are weighted or
    not independent, `effective` is the number of independent people that would be as sure.
    """

    hits: Any
    size: Any
    headcount: Any = None
    effective: Any = None

    def __getitem__(self, index: Any) -> "Rate":
        return self.mapped(lambda part: part[index])

    def mapped(self, change: Callable[[Any], Any]) -> "Rate":
        return Rate(*(None if part is None else change(part) for part in vars(self).values()))

    @classmethod
    def side_by_side(cls, rates: Sequence["Rate"]) -> "Rate":
        parts = zip(*((r.hits, r.size, r.people, r.evidence) for r in rates), strict=True)
        return cls(*(np.concatenate(part, axis=-1) for part in parts))

    @property
    def value(self) -> Floats:
        return divide(self.hits, self.size)

    @property
    def people(self) -> Any:
        return self.size if self.headcount is None else self.headcount

    @property
    def evidence(self) -> Any:
        return self.size if self.effective is None else self.effective

    @property
    def opposite(self) -> "Rate":
        return replace(self, hits=self.size - self.hits)

    def estimate(self, z: Any = None) -> Estimate:
        """With Wilson's interval, at the effective size."""
        z = critical_value() if z is None else z
        value, size = self.value, self.evidence
        hits = self.hits if self.effective is None else value * size
        centre = (hits + z**2 / 2) / (size + z**2)
        reach = z * np.sqrt(hits * np.maximum(1 - value, 0) + z**2 / 4) / (size + z**2)
        return Estimate(value, np.clip(centre - reach, 0, value), np.clip(centre + reach, value, 1))

    def over(self, other: "Rate") -> Floats:
        """One division, so that 60/100 over 75/100 is exactly 0.8."""
        return divide(1.0 * self.hits * other.size, 1.0 * self.size * other.hits)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Newcombe's interval, for independent estimates."""
    value = first.value - second.value
    return Estimate(
        value,
        value - np.hypot(first.value - first.low, second.high - second.value),
        value + np.hypot(first.high - first.value, second.value - second.low),
    )


def ratio_floor(top: Estimate, bottom: Estimate) -> Floats:
    """The low end of the MOVER interval for top / bottom (Donner and Zou, 2012).

    Its high end is one over the low end for bottom / top.
    """
    product = top.value * bottom.value
    below = top.low * (2 * top.value - top.low)
    above = bottom.high * (2 * bottom.value - bottom.high)
    # The smaller root of above·r² − 2·product·r + below, in the form that cannot divide by zero.
    root = product + np.sqrt(np.maximum(product**2 - below * above, 0))
    return np.where(below == 0, 0.0 * product, divide(below, root))


def ratio(top: Rate, bottom: Rate, z: Any = None) -> Estimate:
    value = top.over(bottom)
    above, below = top.estimate(z), bottom.estimate(z)
    undefined = 0 * value
    return Estimate(
        value,
        ratio_floor(above, below) + undefined,
        divide(1, ratio_floor(below, above)) + undefined,
    )
