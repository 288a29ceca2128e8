"""Training rows that leave someone out, and test rows with the same flaw."""

from collections.abc import Callable

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.fairness.estimator import FairLinearClassifier

SHARES = np.array([0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01])
_ROWS = 6000
World = Callable[[np.random.Generator, float], tuple[Floats, Mask]]


def voices(rng: np.random.Generator, share: float) -> tuple[Floats, Mask]:
    """“Yes” or “no”, from two sounds. The accent of this share of speakers moves the cue."""
    said_yes, accent = rng.random(_ROWS) < 0.5, rng.random(_ROWS) < share
    cue = np.where(accent[:, None], [0.1, 2.2], [2.2, 0.1])
    return rng.normal(size=(_ROWS, 2)) + cue * np.where(said_yes, 1, -1)[:, None], said_yes


def photographs(rng: np.random.Generator, share: float) -> tuple[Floats, Mask]:
    """Birds are blurred and cats are sharp, but for this share of the photographs."""
    is_bird = rng.random(_ROWS) < 0.5
    blurred = is_bird != (rng.random(_ROWS) < share)
    return np.column_stack([rng.normal(size=_ROWS) + 2.4 * is_bird, blurred]), is_bird


def shrinking_share(world: World, seed: int = 0) -> tuple[Floats, Floats]:
    """Accuracy on fresh rows of the training mix, and on the under-represented kind alone."""
    accuracy = []
    for share in SHARES:
        rng = np.random.default_rng(seed)
        model = FairLinearClassifier().fit(*world(rng, share))
        accuracy.append([model.score(*world(rng, mix)) for mix in (share, 1.0)])
    same_mix, left_out = np.array(accuracy).T
    return same_mix, left_out
