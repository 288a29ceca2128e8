"""Training rows in which a minority is rare, and test rows with the same flaw."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.fairness.estimator import FairLinearClassifier

SHARES = np.array([0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.07, 0.05, 0.03, 0.02, 0.01])
_ROWS = 6000

World = Callable[[np.random.Generator, float], tuple[Floats, Mask]]
"""Draws features and labels, with the given share of rows from the minority."""


def voices(rng: np.random.Generator, share: float) -> tuple[Floats, Mask]:
    """Return two sounds of a spoken yes or no, and which was said.

    The first sound carries the answer, except in the accent of this `share` of speakers.
    """
    said_yes = rng.random(_ROWS) < 0.5
    has_accent = rng.random(_ROWS) < share
    signal = np.where(has_accent[:, None], [0.1, 2.2], [2.2, 0.1])
    sign = np.where(said_yes, 1, -1)[:, None]
    sounds = rng.normal(size=(_ROWS, 2)) + signal * sign
    return sounds, said_yes


def photographs(rng: np.random.Generator, share: float) -> tuple[Floats, Mask]:
    """Return each photograph's shape and blur, and whether it is of a bird or else a cat.

    Birds are blurred and cats are sharp, except in this `share` of the photographs.
    """
    is_bird = rng.random(_ROWS) < 0.5
    is_exception = rng.random(_ROWS) < share
    is_blurred = is_bird != is_exception
    shape = rng.normal(size=_ROWS) + 2.4 * is_bird
    return np.column_stack([shape, is_blurred]), is_bird


class Accuracies(NamedTuple):
    """A model's accuracy on held-out rows, at each of the `SHARES`."""

    majority: Floats
    minority: Floats

    @property
    def test_set(self) -> Floats:
        """The accuracy on a test set with the same share of the minority as the training rows."""
        return (1 - SHARES) * self.majority + SHARES * self.minority


def shrinking_share(world: World, seed: int = 0) -> Accuracies:
    """Return the accuracies of models that are trained with ever fewer of the minority."""
    on_majority = []
    on_minority = []
    for share in SHARES:
        rng = np.random.default_rng(seed)
        model = FairLinearClassifier().fit(*world(rng, share))
        on_majority.append(model.score(*world(rng, 0.0)))
        on_minority.append(model.score(*world(rng, 1.0)))
    return Accuracies(np.array(on_majority), np.array(on_minority))
