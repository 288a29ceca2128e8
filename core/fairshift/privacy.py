"""What leaves the machine holds no person: the least number of people, and how to round."""

import numpy as np

from fairshift.arrays import Floats

LEAST_PEOPLE = 5  # whom a category, a word or a group's figure must cover
_NOISE = 1e-6  # of a step


def rounded(numbers: Floats, spread: float, digits: int = 3, way: np.ufunc = np.rint) -> Floats:
    """To so many significant digits, or finer where the column's `spread` is narrow for its size.

    So years and dates stay apart, as incomes do. `way` is `np.rint`, `np.floor` or `np.ceil`.
    """
    size = np.abs(numbers)
    if spread > 0:
        size = np.minimum(size, 5 * spread)
    power = np.floor(np.log10(np.where(size > 1e-290, size, 1))) + 1 - digits
    # Only whole powers of ten are exact, so a fraction is reached by dividing.
    up, down = 10 ** np.maximum(power, 0), 10 ** np.maximum(-power, 0)
    steps = numbers * down / up
    return way(np.where(np.abs(steps - np.rint(steps)) < _NOISE, np.rint(steps), steps)) * up / down


def spread_of(numbers: Floats) -> float:
    """The middle half of the distinct values, which neither an outlier nor many zeros can set."""
    distinct = np.unique(numbers[~np.isnan(numbers)])
    return float(np.ptp(np.quantile(distinct, [0.25, 0.75]))) if len(distinct) else 0.0
