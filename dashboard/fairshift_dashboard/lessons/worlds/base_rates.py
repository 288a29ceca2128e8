"""One imperfect score, two groups whose base rates part, and a threshold for each."""

from enum import StrEnum

import numpy as np

from fairshift.metrics.counts import Counts, People, stack_counts
from fairshift.people.groups import Attribute

GAPS = np.linspace(0, 0.4, 21)
_EACH = 40_000
_SEPARATION = 1.4


class Equal(StrEnum):
    ERRORS = "error rates"
    SELECTION = "selection rates"
    PRECISION = "precision"


def parting_base_rates(equal: Equal, seed: int = 0) -> Counts:
    """A's threshold is fixed, and B's is set to make one figure equal."""
    luck, noise = np.random.default_rng(seed).normal(size=(2, 2, _EACH))
    groups = Attribute("group", ("A", "B"), np.repeat([0, 1], _EACH))
    ranks = luck.argsort().argsort() / _EACH
    counts = []
    for gap in GAPS:
        positive = ranks < 0.4 + np.array([[gap], [-gap]]) / 2
        score = noise + _SEPARATION * (positive - 0.5)
        chosen, cut = score[0] >= 0, 0.0
        if equal is Equal.SELECTION:
            cut = np.quantile(score[1], 1 - chosen.mean())
        elif equal is Equal.PRECISION:
            order = np.argsort(-score[1])
            precision = positive[1][order].cumsum() / np.arange(1, _EACH + 1)
            cut = score[1][order[np.flatnonzero(precision >= positive[0][chosen].mean())[-1]]]
        people = People(positive.ravel().astype(np.int8), (groups,))
        counts.append(people.count(np.append(chosen, score[1] >= cut)))
    return stack_counts(counts)
