"""The threshold that favours a share of people."""

import math

import numpy as np

from fairshift.arrays import Floats, Ints, weighted_quantiles

_MOST_STEPS = 101


def threshold_steps(scores: Floats, counts: Ints | None = None) -> Floats:
    """Thresholds for a slider over a user's own scores: each score, or else their percentiles."""
    distinct = np.unique(scores)
    if len(distinct) <= _MOST_STEPS:
        return distinct
    percentiles = weighted_quantiles(scores, np.linspace(0, 1, _MOST_STEPS), counts)
    found = np.unique(np.searchsorted(distinct, percentiles))
    return np.array([threshold_at(distinct, index) for index in found])


def thresholds_for_rates(
    scores: Floats, rates: Floats, favourable_is_positive: bool, weights: Floats | None = None
) -> Floats:
    """For each favourable rate, the threshold that comes nearest to it. Ties may leave it off."""
    distinct, below = _mass_below(scores, weights)
    wanted = (1 - rates if favourable_is_positive else rates) * below[-1]
    upper = np.searchsorted(below, wanted).clip(1, len(distinct))
    nearest = upper - (wanted - below[upper - 1] < below[upper] - wanted)
    return np.array([threshold_at(distinct, each) for each in nearest])


def thresholds_for_places(
    scores: Floats, shares: Floats, favourable_is_positive: bool, weights: Floats | None = None
) -> Floats:
    """Each fills as many places as it can. People tied at the edge all lose, and never all win."""
    distinct, below = _mass_below(scores, weights)
    places = np.minimum(np.floor(shares * below[-1] * (1 + 1e-14) + 1e-9), below[-1])
    if favourable_is_positive:
        found = np.searchsorted(below, below[-1] - places)
    else:
        found = np.searchsorted(below, places, side="right") - 1
    return np.array([threshold_at(distinct, each) for each in found])


def _mass_below(scores: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """The distinct scores, and the weight under each possible threshold."""
    if weights is None or np.all(weights == 1):  # a plain sort is ten times quicker
        distinct, sizes = np.unique(scores, return_counts=True)
        return distinct, np.append(0.0, np.cumsum(sizes))
    distinct, index = np.unique(scores, return_inverse=True)
    return distinct, np.append(0.0, np.cumsum(np.bincount(index, weights)))


def threshold_at(distinct: Floats, index: int) -> float:
    """The roundest threshold that passes `distinct[index]` and nothing lower."""
    if index == len(distinct):
        top = float(distinct[-1])
        return 1.0 if 0 <= top < 1 else max(math.floor(top) + 1.0, math.nextafter(top, math.inf))
    high = float(distinct[index])
    low = distinct[index - 1] if index else high - 1
    rounded = (round(math.floor(high * 10**digits) / 10**digits, digits) for digits in range(12))
    return next((each for each in rounded if low < each <= high), high)
