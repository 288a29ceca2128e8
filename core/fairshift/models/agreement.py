"""Check that cross-fitted figures describe the final model, which is refitted on all the rows.

Where there is almost no gap, the constraint's direction is sampling noise, and each fold's model
loses a different part of its skill. Let d be the final model's accuracy on the scored rows, less
the cross-fitted accuracy. A point of the path "strays" if its d differs from the unconstrained
model's: its cross-fitted figures are then not its own.

Each accuracy is the one to expect from the rows' held-out probabilities of a positive label. The
labels themselves are noisier, and trees have memorised them.
"""

import numpy as np

from fairshift.arrays import Floats, Ints, Mask

_TOLERANCE = 0.01  # in d; a small table is allowed the standard error of its accuracy instead
_CORRECTNESS_SD = 0.4  # √(0.8 × 0.2), the standard deviation of being right at an accuracy of 80%


def strays(final: Mask, cross_fitted: Mask, probabilities: Floats, weights: Floats | None) -> Mask:
    """Return, for each point of a path, whether its final model is unlike its folds' in accuracy.

    `final` and `cross_fitted` have decisions by point and row, with the unconstrained model's last.
    `probabilities` has each row's held-out probability of a positive label.
    """
    gain = 2 * probabilities - 1  # in expected accuracy, from deciding positive and not negative
    differences = np.empty(len(final))
    for point, (refitted, held_out) in enumerate(zip(final, cross_fitted, strict=True)):
        differences[point] = np.average(gain * refitted - gain * held_out, weights=weights)
    allowed = max(_TOLERANCE, _CORRECTNESS_SD / np.sqrt(len(probabilities)))
    return np.asarray(np.abs(differences - differences[-1]) > allowed)


def first_agreeing(differs_from_saved: Mask) -> int:
    """Return the index of the first point after the last that strays, or 0 if none does."""
    last_astray = np.flatnonzero(differs_from_saved).max(initial=-1)
    return int(last_astray) + 1


def spread_over_agreeing(differs_from_saved: Mask) -> Ints:
    """Return as many indices as there are points, spread evenly over those that do not stray.

    Some are repeated, so that the path keeps its length.
    """
    agreeing = np.flatnonzero(~differs_from_saved)
    positions = np.linspace(0, len(agreeing) - 1, len(differs_from_saved))
    return agreeing[positions.round().astype(int)]
