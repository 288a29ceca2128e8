"""Fisher's exact test of two rates, over arrays of any shape.

scipy's takes one table at a time, and a slider needs thousands.
"""

import numpy as np
from scipy.special import ndtri

from fairshift.arrays import Floats, Mask
from fairshift.metrics.rates import Rate, divide

_TIE = 1e-7  # log-chances as near as this are equal


def exact_p(first: Rate, second: Rate) -> Floats:
    """Two-sided: the chance of all tables with these margins that are no likelier than this one.

    Weighted or clustered rates are tested at their effective sizes.
    """
    a, n, b, m = np.broadcast_arrays(*_whole(first), *_whole(second))
    hits, total = a + b, np.maximum(n + m, 1)
    mean = n * hits / total
    spread = np.sqrt(mean * (1 - hits / total) * m / total)
    is_beyond_floats = np.abs(a - mean) > 40 * spread + 1000
    # Tables further out than this add nothing that a float can hold.
    reach = np.where(is_beyond_floats, 1, np.ceil(2 * np.abs(a - mean) + 12 * spread + 50))
    low = np.maximum(np.maximum(hits - m, 0), np.floor(mean) - reach)[..., None]
    high = np.minimum(np.minimum(n, hits), np.floor(mean) + reach)[..., None]
    k = low + np.arange(int((high - low).max(initial=0)) + 1)
    n_, m_, hits_ = n[..., None], m[..., None], hits[..., None]
    # The hypergeometric P(k) / P(k − 1), which stays exact where factorials would not.
    rise = (hits_ - k + 1) * (n_ - k + 1) / np.maximum(k * (m_ - hits_ + k), 1)
    logs = np.log(np.where((k > low) & (k <= high), rise, 1)).cumsum(axis=-1)
    logs = np.where(k <= high, logs, -np.inf)
    seen = np.where(k == a[..., None], logs, -np.inf).max(axis=-1, keepdims=True)
    chances = np.exp(logs - logs.max(axis=-1, keepdims=True))
    p = (chances * (logs <= seen + _TIE)).sum(axis=-1) / chances.sum(axis=-1)
    return np.where((n > 0) & (m > 0), p, np.nan)


def _whole(rate: Rate) -> tuple[Floats, Floats]:
    size = np.round(np.asarray(rate.evidence, float))
    size = np.where(np.asarray(rate.people) > 0, np.maximum(size, 1), 0)
    return np.round(np.nan_to_num(rate.value) * size), size


def chi_square(first: Rate, second: Rate) -> Floats:
    """Pearson's statistic, which is 0 where there is nothing to test."""
    (a, n), (b, m) = _whole(first), _whole(second)
    hits, total = a + b, n + m
    return np.nan_to_num(divide(total * (a * m - b * n) ** 2, n * m * hits * (total - hits)))


def differs(first: Rate, second: Rate, alpha: Floats | float, tested: Mask) -> Mask:
    """Whether the exact p is under `alpha`, where `tested`.

    It is worked out only where Pearson's statistic leaves any doubt, which is seldom.
    """
    (a, n), (b, m), pearson = _whole(first), _whole(second), chi_square(first, second)
    least_expected = np.minimum(n, m) * np.minimum(a + b, n + m - a - b) / np.maximum(n + m, 1)
    found = tested & (least_expected >= 5) & (pearson > 4 * ndtri(alpha / 2) ** 2)
    is_open = tested & ~found & (pearson > -np.log(alpha) / 2)

    def picked(part: Floats | float) -> Floats:
        return np.broadcast_to(part, found.shape)[is_open]

    found[is_open] = exact_p(first.mapped(picked), second.mapped(picked)) < picked(alpha)
    return found
