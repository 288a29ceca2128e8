"""Whether cross-fitted figures describe the model that is saved.

Where there is almost no gap, the constraint's direction is sampling noise, and each fold's model
loses a different part of its skill. Let d be the final model's accuracy on the scored rows, less
the cross-fitted accuracy. For the unconstrained model, d is the usual optimism of a fit. A point
whose d differs from that has figures which are not its own.
"""

import numpy as np

from fairshift.arrays import Floats, Mask

MOST_APART = 0.015  # in accuracy, and about the half-width of its interval on 3,000 people


def strays(final: Floats, cross_fitted: Floats) -> Mask:
    """Both have each point's accuracy, with the unconstrained model's last."""
    apart = final - cross_fitted
    return np.asarray(np.abs(apart - apart[-1]) > MOST_APART)


def first_agreeing(is_astray: Mask) -> int:
    """The strictest point that a walk from the unconstrained model reaches."""
    return int(np.flatnonzero(is_astray).max(initial=-1)) + 1
