"""Confusion matrices for two scanners, as the disease that they screen for gets rarer."""

import numpy as np
from scipy.special import ndtri

from fairshift.arrays import Floats
from fairshift.metrics.tally import Tally

SCREENED = 1000
_SICK_READ_HIGHER = 2.8  # standard deviations
SICK = (300, 250, 200, 150, 120, 100, 80, 60, 50, 40, 30, 20, 15, 10, 7, 5, 3, 2, 1)


def confusion(tp: object, fn: object, fp: object, tn: object) -> Tally:
    """Return the tally of a confusion matrix. Any of the four counts may be an array."""
    # A tally has a row each for negative, positive and unknown labels, and a column a decision.
    in_tally_order = (tn, fp, fn, tp, 0, 0)
    cells = np.stack(np.broadcast_arrays(*map(np.asarray, in_tally_order)), axis=-1)
    return Tally(cells.reshape(*cells.shape[:-1], 3, 2), favourable_is_positive=False)


def idle_scanner() -> Tally:
    """Return the tallies of a scanner that flags nobody, for each number of `SICK`."""
    return confusion(tp=0, fn=SICK, fp=0, tn=SCREENED - np.array(SICK))


def ranking_scanner() -> Tally:
    """Return the tallies of a scanner that flags as many as are sick, highest readings first."""
    sick = np.array(SICK)
    found = np.array([_sick_among_highest(count) for count in SICK])
    missed = sick - found
    # It flags as many as are sick, so there is one false alarm for each miss.
    return confusion(tp=found, fn=missed, fp=missed, tn=SCREENED - sick - missed)


def _sick_among_highest(n_sick: int) -> int:
    """Return how many of the `n_sick` highest readings belong to sick people."""
    sick = _normal_quantiles(n_sick) + _SICK_READ_HIGHER
    healthy = _normal_quantiles(SCREENED - n_sick)
    lowest_flagged = np.sort(np.append(sick, healthy))[-n_sick]
    return int(np.sum(sick >= lowest_flagged))


def _normal_quantiles(count: int) -> Floats:
    """Return evenly spaced quantiles of the standard normal: a sample with no sampling noise."""
    return ndtri((np.arange(count) + 0.5) / count)
