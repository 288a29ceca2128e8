"""Decision thresholds from the weighted empirical distribution of the scores.

A score at or above the threshold is a positive decision. So for a selection rate r, the threshold
is the scores' quantile at 1 − r if the positive decision is the favourable one, and otherwise at r.
People with one score get one decision, so not every rate can be reached.
"""

import math

import numpy as np

from fairshift.arrays import Floats, Ints, weighted_quantiles

_MOST_STEPS = 101  # one for each percentile, from 0 to 100
_MOST_DECIMALS = 11  # if a threshold needs more, it is the score itself


def threshold_steps(scores: Floats, counts: Ints | None = None) -> Floats:
    """Return thresholds for a slider: each distinct score or, with many, their percentiles.

    `counts` is the number of people that each row stands for.
    """
    distinct = np.unique(scores)
    if len(distinct) <= _MOST_STEPS:
        return distinct
    percentiles = weighted_quantiles(scores, np.linspace(0, 1, _MOST_STEPS), counts)
    positions = np.unique(np.searchsorted(distinct, percentiles))
    return np.array([threshold_at(distinct, position) for position in positions])


def thresholds_for_rates(
    scores: Floats, rates: Floats, favourable_is_positive: bool, weights: Floats | None = None
) -> Floats:
    """Return, for each selection rate in `rates`, the threshold that comes nearest to it."""
    distinct, weight_below = _cumulative_weights(scores, weights)
    negative_shares = 1 - rates if favourable_is_positive else rates
    wanted_below = negative_shares * weight_below[-1]
    upper = np.searchsorted(weight_below, wanted_below).clip(1, len(distinct))
    lower = upper - 1
    is_lower_nearer = wanted_below - weight_below[lower] < weight_below[upper] - wanted_below
    positions = np.where(is_lower_nearer, lower, upper)
    return np.array([threshold_at(distinct, position) for position in positions])


def thresholds_for_places(
    scores: Floats, shares: Floats, favourable_is_positive: bool, weights: Floats | None = None
) -> Floats:
    """Return, for each of the `shares`, the threshold that selects most people without passing it.

    People who are tied for the last places are all refused.
    """
    distinct, weight_below = _cumulative_weights(scores, weights)
    total = weight_below[-1]
    # The small terms keep a whole number that was rounded just under from losing a place.
    places = np.minimum(np.floor(shares * total * (1 + 1e-14) + 1e-9), total)
    if favourable_is_positive:
        positions = np.searchsorted(weight_below, total - places)
    else:
        positions = np.searchsorted(weight_below, places, side="right") - 1
    return np.array([threshold_at(distinct, position) for position in positions])


def _cumulative_weights(scores: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Return the sorted distinct scores, and the weight of the rows strictly below each.

    The second array is one longer, and ends with the total weight.
    """
    if weights is None or np.all(weights == 1):  # a plain sort is ten times quicker
        distinct, sizes = np.unique(scores, return_counts=True)
        return distinct, np.append(0.0, np.cumsum(sizes))
    distinct, position_of_row = np.unique(scores, return_inverse=True)
    return distinct, np.append(0.0, np.cumsum(np.bincount(position_of_row, weights)))


def threshold_at(distinct: Floats, index: int) -> float:
    """Return the threshold with fewest decimals that `distinct[index]` reaches, and no lower score.

    `distinct` has the sorted distinct scores. An `index` past its end gives one that none reaches.
    """
    if index == len(distinct):
        highest = float(distinct[-1])
        if 0 <= highest < 1:
            return 1.0
        return max(math.floor(highest) + 1.0, math.nextafter(highest, math.inf))
    score = float(distinct[index])
    score_below = distinct[index - 1] if index else score - 1
    for decimals in range(_MOST_DECIMALS + 1):
        rounded_down = round(math.floor(score * 10**decimals) / 10**decimals, decimals)
        if score_below < rounded_down <= score:
            return rounded_down
    return score
