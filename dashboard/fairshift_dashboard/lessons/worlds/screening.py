"""Tests for rare things, as counts."""

import numpy as np
from scipy.special import ndtri

from fairshift.arrays import Floats
from fairshift.metrics.tally import Tally

SCREENED = 1000
_SICK_READ_HIGHER = 2.8  # standard deviations
SICK = (300, 250, 200, 150, 120, 100, 80, 60, 50, 40, 30, 20, 15, 10, 7, 5, 3, 2, 1)


def confusion(tp: object, fn: object, fp: object, tn: object) -> Tally:
    """Any of the four may be an array."""
    cells = np.stack(np.broadcast_arrays(*map(np.asarray, (tn, fp, fn, tp, 0, 0))), axis=-1)
    return Tally(cells.reshape(*cells.shape[:-1], 3, 2), favourable_is_positive=False)


def idle_scanner() -> Tally:
    """It says “healthy” to everyone, as the disease gets rarer."""
    return confusion(0, SICK, 0, SCREENED - np.array(SICK))


def ranking_scanner() -> Tally:
    """It flags as many as are sick, the highest readings first. The sick read higher on average."""

    def readings(people: int) -> Floats:
        return ndtri((np.arange(people) + 0.5) / people)

    def found(sick: int) -> int:
        ill = readings(sick) + _SICK_READ_HIGHER
        return int(np.sum(ill >= np.sort(np.append(ill, readings(SCREENED - sick)))[-sick]))

    tp = np.array([found(sick) for sick in SICK])
    return confusion(tp, SICK - tp, SICK - tp, SCREENED - 2 * np.array(SICK) + tp)
