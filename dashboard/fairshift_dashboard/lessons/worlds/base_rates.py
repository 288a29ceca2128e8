"""One imperfect score, two groups whose base rates part, and a threshold for each."""

from enum import StrEnum

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import Counts, People, stack_counts
from fairshift.people.groups import Attribute

GAPS = np.linspace(0, 0.4, 21)  # between the groups' base rates, one for each frame
_MEAN_BASE_RATE = 0.4
_GROUP_SIZE = 40_000  # large, so that sampling noise does not look like a gap
_SEPARATION = 1.4  # standard deviations, between the scores of positives and of negatives


class Equal(StrEnum):
    """Which figure the groups' thresholds make equal."""

    ERRORS = "error rates"
    SELECTION = "selection rates"
    PRECISION = "precision"


def parting_base_rates(equal: Equal, seed: int = 0) -> Counts:
    """Return the counts at each of the `GAPS`. A's threshold is 0, and B's equalises one figure."""
    # Every array here is indexed by (group, person). The same draws serve every gap.
    latent, noise = np.random.default_rng(seed).normal(size=(2, 2, _GROUP_SIZE))
    quantiles = latent.argsort().argsort() / _GROUP_SIZE
    groups = Attribute("group", ("A", "B"), np.repeat([0, 1], _GROUP_SIZE))
    counts = []
    for gap in GAPS:
        base_rates = _MEAN_BASE_RATE + np.array([[gap], [-gap]]) / 2
        is_positive = quantiles < base_rates
        scores_a, scores_b = noise + _SEPARATION * (is_positive - 0.5)
        selected_a = scores_a >= 0

        if equal is Equal.SELECTION:
            threshold_b = float(np.quantile(scores_b, 1 - selected_a.mean()))
        elif equal is Equal.PRECISION:
            precision_a = is_positive[0][selected_a].mean()
            threshold_b = _lowest_threshold(scores_b, is_positive[1], precision_a)
        else:  # scores depend only on the label, so one threshold gives equal error rates
            threshold_b = 0.0

        people = People(is_positive.ravel().astype(np.int8), (groups,))
        counts.append(people.count(np.append(selected_a, scores_b >= threshold_b)))
    return stack_counts(counts)


def _lowest_threshold(scores: Floats, is_positive: Mask, least_precision: float) -> float:
    """Return the lowest threshold at which precision is at least `least_precision`."""
    best_first = np.argsort(-scores)
    precision = is_positive[best_first].cumsum() / np.arange(1, len(scores) + 1)
    last_selected = np.flatnonzero(precision >= least_precision)[-1]
    return float(scores[best_first[last_selected]])
