"""Quantiles of rows that may each stand for many people."""

import numpy as np

from fairshift.arrays import Floats, Ints


def weighted_quantiles(values: Floats, shares: Floats, masses: Floats | Ints | None) -> Floats:
    """As numpy's method "higher" gives for the table with each row repeated `masses` times."""
    if masses is None:
        return np.quantile(values, shares, method="higher")
    order = np.argsort(values)
    reached = np.cumsum(masses[order])
    found = np.searchsorted(reached, np.ceil(shares * (reached[-1] - 1)), side="right")
    return values[order[found.clip(max=len(values) - 1)]]
