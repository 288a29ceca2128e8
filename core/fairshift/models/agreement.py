"""Whether cross-fitted figures describe the model that is saved.

Where there is almost no gap, the constraint's direction is sampling noise, and each fold's model
loses a different part of its skill. Let d be the final model's accuracy on the scored rows, less
the cross-fitted accuracy. A point whose d differs from the unconstrained model's has figures which
are not its own.

Each accuracy is the one to expect from the rows' held-out chances of a positive label. The labels
themselves are noisier, and trees know them by heart.
"""

import numpy as np

from fairshift.arrays import Floats, Ints, Mask

MOST_APART = 0.01  # in accuracy, or its standard error where that is more
_SPREAD = 0.4  # of being right, at an accuracy of 80%


def strays(final: Mask, cross_fitted: Mask, chances: Floats, weights: Floats | None) -> Mask:
    """Both have decisions by point and row, with the unconstrained model's last."""
    gain = 2 * chances - 1  # in expected accuracy, from deciding positive and not negative
    apart = np.array(
        [
            np.average(gain * own - gain * held_out, weights=weights)
            for own, held_out in zip(final, cross_fitted, strict=True)
        ]
    )
    allowed = max(MOST_APART, _SPREAD / np.sqrt(len(chances)))
    return np.asarray(np.abs(apart - apart[-1]) > allowed)


def first_agreeing(is_astray: Mask) -> int:
    """The strictest point that a walk from the unconstrained model reaches, which may be itself."""
    return int(np.flatnonzero(is_astray).max(initial=-1)) + 1


def spread_over_agreeing(is_astray: Mask) -> Ints:
    """As many places as there are points, with none that strays. So some are repeated."""
    agreeing = np.flatnonzero(~is_astray)
    return agreeing[np.linspace(0, len(agreeing) - 1, len(is_astray)).round().astype(int)]
