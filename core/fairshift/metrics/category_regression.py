"""The difference between two groups within each of many categories, by one regression.

    y = an effect for each stratum + γ[category] × is in the first group + numbers × slopes + error

Every stratum lies within one category. By the Frisch–Waugh–Lovell theorem, the strata are absorbed
by demeaning. The demeaned indicators of different categories then share no row, so they too are
projected out one at a time. The work is linear in the rows, however many categories there are.
Errors are those of `regression.py`.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.rates import divide
from fairshift.metrics.regression import Errors, generalised_inverse
from fairshift.metrics.sampling import Sampling


def in_mixed_stratum(strata: Ints, is_own: Mask) -> Mask:
    """Return whether each row has a counterpart: a row of the other group in its stratum."""
    own_rows = np.bincount(strata, is_own)
    is_mixed = (own_rows > 0) & (own_rows < np.bincount(strata))
    return is_mixed[strata]


class CategoryRegression:
    """The fit on the rows of two groups. `numbers` is of shape (row, number).

    Attributes
    ----------
    difference, robust_variance, classical_variance : of shape (category,)
        γ, which is NaN where nobody has a counterpart, and its two variances.
    residuals, influence : of shape (row,)
        `influence` is the derivative of its category's γ by the row's y, with the slopes held.
    """

    def __init__(
        self,
        y: Floats,
        is_own: Mask,
        category: Ints,
        n_categories: int,
        strata: Ints,
        numbers: Floats,
        sampling: Sampling,
    ) -> None:
        weights = sampling.masses_of(len(y))
        strata = pd.factorize(strata)[0]
        stratum_weights = np.bincount(strata, weights)

        def demeaned(values: Floats) -> Floats:
            return values - (np.bincount(strata, weights * values) / stratum_weights)[strata]

        indicator = demeaned(is_own.astype(float)) * in_mixed_stratum(strata, is_own)
        spread = np.bincount(category, weights * indicator**2, n_categories)
        direction = np.nan_to_num(divide(indicator, spread[category]))
        self.influence = weights * direction

        # Each of y and the numbers has a difference in each category, and a remainder in each row.
        columns = [demeaned(column) for column in (y, *numbers.T)]
        differences = np.column_stack(
            [np.bincount(category, self.influence * column, n_categories) for column in columns]
        )
        remainders = np.column_stack(columns) - indicator[:, None] * differences[category]
        x = remainders[:, 1:]
        x_differences = differences[:, 1:]
        inverse, null_space = generalised_inverse((x.T * weights) @ x, weights @ numbers**2)
        slopes = inverse @ (x.T @ (weights * remainders[:, 0]))
        self.residuals = remainders[:, 0] - x @ slopes

        # A number with no remainder has no slope, which leaves open any γ in which it differs.
        largest_numbers = np.abs(numbers).max(axis=0, initial=0) @ np.abs(null_space)
        is_open = np.any(np.abs(x_differences @ null_space) > 1e-6 * largest_numbers, axis=1)
        difference = differences[:, 0] - x_differences @ slopes
        self.difference = np.where((spread > 0) & ~is_open, difference, np.nan)

        slope_directions = x @ inverse
        leverages = 1 / stratum_weights[strata] + indicator * direction
        leverages += np.sum(x * slope_directions, axis=1)
        rank = len(stratum_weights) + np.count_nonzero(spread) + len(slopes) - null_space.shape[1]
        errors = Errors(self.residuals, leverages, rank, sampling)

        # γ is a category's own difference less its numbers' times the slopes. Each has an error.
        rows = np.arange(len(y))
        by_category = sparse.csr_array((direction, (rows, category)), (len(y), n_categories))
        own_scores = errors.by_person @ by_category
        slope_scores = errors.by_person @ slope_directions
        of_own = own_scores.power(2).sum(axis=0)
        of_both = np.sum((own_scores.T @ slope_scores) * x_differences, axis=1)
        of_slopes = np.sum(x_differences @ (slope_scores.T @ slope_scores) * x_differences, axis=1)
        self.robust_variance = (of_own - 2 * of_both + of_slopes).clip(0)
        unit_variance = divide(1, spread) + np.sum(x_differences @ inverse * x_differences, axis=1)
        self.classical_variance = errors.residual_variance * unit_variance
