"""Fisher's exact test of two proportions, element by element over arrays of any shape.

With x₁ hits among n₁ people, x₂ among n₂, and the margins fixed, x₁ is hypergeometric:
P(k) ∝ C(n₁, k) C(n₂, x₁ + x₂ − k). The two-sided p-value is the sum of every P(k) ≤ P(x₁).

scipy's `fisher_exact` takes one table at a time, and a slider needs thousands.
"""

import numpy as np
from scipy.special import ndtri

from fairshift.arrays import Floats, Mask
from fairshift.metrics.rates import Rate, divide

_TIE = 1e-7  # log-probabilities as near as this differ only by rounding
_LEAST_EXPECTED = 5  # the usual least expected count for the chi-square approximation


def exact_p(first: Rate, second: Rate) -> Floats:
    """Return the two-sided p-value of Fisher's exact test, or NaN where a side has nobody.

    The two rates are broadcast together. Weighted or clustered ones are tested at their effective
    sample sizes.
    """
    hits_1, size_1, hits_2, size_2 = np.broadcast_arrays(*_rounded(first), *_rounded(second))
    all_hits = hits_1 + hits_2
    least, most = _summation_range(hits_1, size_1, size_2, all_hits)

    # A new last axis runs over the possible values k of `hits_1`. Shorter ranges are padded.
    least, most = least[..., None], most[..., None]
    n_1, n_2, hits = size_1[..., None], size_2[..., None], all_hits[..., None]
    k = least + np.arange(int((most - least).max(initial=0)) + 1)

    # P(k) / P(k − 1) stays exact where factorials would not. Its running product is P(k), unscaled.
    step_ratios = (hits - k + 1) * (n_1 - k + 1) / np.maximum(k * (n_2 - hits + k), 1)
    log_pmf = np.log(np.where((k > least) & (k <= most), step_ratios, 1)).cumsum(axis=-1)
    log_pmf = np.where(k <= most, log_pmf, -np.inf)

    log_observed = np.where(k == hits_1[..., None], log_pmf, -np.inf).max(axis=-1, keepdims=True)
    is_as_extreme = log_pmf <= log_observed + _TIE
    pmf = np.exp(log_pmf - log_pmf.max(axis=-1, keepdims=True))
    p_values = (pmf * is_as_extreme).sum(axis=-1) / pmf.sum(axis=-1)
    return np.where((size_1 > 0) & (size_2 > 0), p_values, np.nan)


def _summation_range(
    hits_1: Floats, size_1: Floats, size_2: Floats, all_hits: Floats
) -> tuple[Floats, Floats]:
    """Return the least and the most hits of the first side that the p-value needs to sum over.

    Tables further from the hypergeometric mean add nothing that a float can hold.
    """
    total = np.maximum(size_1 + size_2, 1)
    mean = size_1 * all_hits / total
    standard_deviation = np.sqrt(mean * (1 - all_hits / total) * size_2 / total)
    distance = np.abs(hits_1 - mean)
    # Here the p-value underflows. A tiny range leaves the observed table out, and so gives 0.
    underflows = distance > 40 * standard_deviation + 1000
    radius = np.where(underflows, 1, np.ceil(2 * distance + 12 * standard_deviation + 50))
    least_possible = np.maximum(all_hits - size_2, 0)
    most_possible = np.minimum(size_1, all_hits)
    least = np.maximum(least_possible, np.floor(mean) - radius)
    most = np.minimum(most_possible, np.floor(mean) + radius)
    return least, most


def _rounded(rate: Rate) -> tuple[Floats, Floats]:
    """Return the hits and the size as whole numbers, scaled to the effective sample size."""
    size = np.round(np.asarray(rate.evidence, float))
    size = np.where(np.asarray(rate.people) > 0, np.maximum(size, 1), 0)
    hits = np.round(np.nan_to_num(rate.value) * size)
    return hits, size


def chi_square(first: Rate, second: Rate) -> Floats:
    """Return Pearson's chi-square statistic for the 2 × 2 table, or 0 where a margin is empty."""
    hits_1, size_1 = _rounded(first)
    hits_2, size_2 = _rounded(second)
    all_hits = hits_1 + hits_2
    total = size_1 + size_2
    determinant = hits_1 * size_2 - hits_2 * size_1
    product_of_margins = size_1 * size_2 * all_hits * (total - all_hits)
    return np.nan_to_num(divide(total * determinant**2, product_of_margins))


def differs(first: Rate, second: Rate, alpha: Floats | float, tested: Mask) -> Mask:
    """Return where the exact p-value is under `alpha`. Only the `tested` entries can be True.

    Pearson's statistic settles the clear cases either way, so the exact test is seldom run.
    """
    hits_1, size_1 = _rounded(first)
    hits_2, size_2 = _rounded(second)
    pearson = chi_square(first, second)
    total = size_1 + size_2
    rarer_column = np.minimum(hits_1 + hits_2, total - hits_1 - hits_2)
    least_expected = np.minimum(size_1, size_2) * rarer_column / np.maximum(total, 1)

    is_far_past_critical = pearson > 4 * ndtri(alpha / 2) ** 2  # twice the critical z
    is_significant = tested & (least_expected >= _LEAST_EXPECTED) & is_far_past_critical
    could_be_significant = pearson > -np.log(alpha) / 2
    is_unsettled = tested & ~is_significant & could_be_significant

    def unsettled(array: Floats | float) -> Floats:
        return np.broadcast_to(array, is_significant.shape)[is_unsettled]

    p_values = exact_p(first.mapped(unsettled), second.mapped(unsettled))
    is_significant[is_unsettled] = p_values < unsettled(alpha)
    return is_significant
