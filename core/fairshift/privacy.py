"""Disclosure control for what leaves the machine: a minimum cell size, and rounding."""

import numpy as np

from fairshift.arrays import Floats

LEAST_PEOPLE = 5  # whom a category, a word or a group's figure must cover
_FLOAT_ERROR = 1e-6  # of a rounding step; a number this near to a step is on it
_TINY = 1e-290  # below this, the power of ten that scales a number could overflow


def rounded(numbers: Floats, spread: float, digits: int = 3, way: np.ufunc = np.rint) -> Floats:
    """Return the numbers rounded to so many significant `digits`, so that none identifies a person.

    Where the column's `spread` is narrow for the numbers' size, the digits count from five times
    the spread instead. So years and dates stay apart, as incomes do. A spread of 0 turns that off.
    `way` is `np.rint`, `np.floor` or `np.ceil`.
    """
    size = np.abs(numbers)
    if spread > 0:
        size = np.minimum(size, 5 * spread)
    size = np.where(size > _TINY, size, 1)
    step_exponent = np.floor(np.log10(size)) + 1 - digits
    # A step is multiplier / divisor, since 100 is exact as a float and 0.01 is not.
    multiplier = 10 ** np.maximum(step_exponent, 0)
    divisor = 10 ** np.maximum(-step_exponent, 0)
    steps = numbers * divisor / multiplier
    nearest = np.rint(steps)
    # Otherwise floor or ceil would move a number that is already round by a whole step.
    steps = np.where(np.abs(steps - nearest) < _FLOAT_ERROR, nearest, steps)
    return way(steps) * multiplier / divisor


def spread_of(numbers: Floats) -> float:
    """Return the interquartile range of the distinct values, or 0 if there are none.

    Neither an outlier nor many zeros can set it.
    """
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if not len(distinct):
        return 0.0
    return float(np.ptp(np.quantile(distinct, [0.25, 0.75])))
