"""Tests for rare things, as counts."""

import numpy as np

from fairshift.metrics.counts import Tally

SCREENED = 1000
SICK = (300, 250, 200, 150, 120, 100, 80, 60, 50, 40, 30, 20, 15, 10, 7, 5, 3, 2, 1)


def confusion(tp: object, fn: object, fp: object, tn: object) -> Tally:
    """Any of the four may be an array."""
    cells = np.stack(np.broadcast_arrays(*map(np.asarray, (tn, fp, fn, tp, 0, 0))), axis=-1)
    return Tally(cells.reshape(*cells.shape[:-1], 3, 2), favourable_is_positive=False)


def idle_scanner() -> Tally:
    """It says “healthy” to everyone, as the disease gets rarer."""
    return confusion(0, SICK, 0, SCREENED - np.array(SICK))
