"""Synthetic reviews of films and of kettles, in which a few words change their meaning."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift.arrays import Floats, Mask
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.shift.adapters import FeatureAugmentation
from fairshift.shift.augmentation import Blocks

# Each word's effect on the log-odds that a film is liked. A flipping word does the opposite for a
# kettle.
SHARED = {"excellent": 2, "lovely": 2, "awful": -2, "broken": -2}
FLIPPING = {"unpredictable": 2, "predictable": -2, "explosive": 2, "quiet": -2}
NAMED = [*SHARED, *FLIPPING]
LABELS = (10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)  # kettle reviews, in each frame
_OTHER_WORDS = 140  # which have effects too, but are not drawn
_OTHERS_FLIPPING = 20
_FILM_REVIEWS = 2500
_TEST_REVIEWS = 2000
_DRAWS = 2  # of the whole experiment, whose mean is shown
_FILMS, _KETTLES = 1, -1  # the sign of the flipping words' effects


def _reviews(rng: np.random.Generator, n_rows: int, sign: int) -> tuple[Floats, Mask]:
    """Return a 0/1 matrix of the words in each review, and whether its subject was liked."""
    effects = [
        *SHARED.values(),
        *(sign * effect for effect in FLIPPING.values()),
        *[2 * sign, -2 * sign] * (_OTHERS_FLIPPING // 2),
        *[2, -2] * ((_OTHER_WORDS - _OTHERS_FLIPPING) // 2),
    ]
    frequencies = np.repeat([0.2, 0.08], [len(NAMED), _OTHER_WORDS])
    n_drawn = 2 * n_rows + 40  # more than are kept, to have enough of each label
    X = (rng.random((n_drawn, len(effects))) < frequencies).astype(float)
    liked = rng.random(n_drawn) < expit(X @ effects)
    # Likes and dislikes take turns, so that even the first few labels have both.
    turn = np.where(liked, liked.cumsum(), (~liked).cumsum())
    kept = np.argsort(turn, kind="stable")[:n_rows]
    return X[kept], liked[kept]


def review_table(labels: int, seed: int = 0) -> pd.DataFrame:
    """Return the reviews as text, for the full tool to train on this many kettle `labels`."""
    rng = np.random.default_rng(seed)
    n_kettles = labels * 5 // 4  # the full tool trains on four rows in five
    X_old, y_old = _reviews(rng, _FILM_REVIEWS, _FILMS)
    X_new, y_new = _reviews(rng, n_kettles, _KETTLES)
    words = np.array([*NAMED, *(f"word{n}" for n in range(_OTHER_WORDS))])
    return pd.DataFrame(
        {
            "review": [" ".join(words[row > 0]) for row in np.vstack([X_old, X_new])],
            "subject": np.repeat(["films", "kettles"], [len(y_old), len(y_new)]),
            "liked": np.where(np.append(y_old, y_new), "yes", "no"),
        }
    )


@dataclass(frozen=True, eq=False)
class Arriving:
    """The results for each number of kettle `LABELS`, which is every array's first axis.

    `augmented`, `union` and `new_only` are three methods' accuracies on kettles. `coefficients` are
    the augmented model's, and their last axis is the `NAMED` words.
    """

    augmented: Floats
    union: Floats
    new_only: Floats
    coefficients: Blocks

    @property
    def on_old(self) -> Floats:
        """Each word's effect on the log-odds that a film is liked."""
        return self.coefficients.shared + self.coefficients.old_only

    @property
    def on_new(self) -> Floats:
        """Each word's effect on the log-odds that a kettle is liked."""
        return self.coefficients.shared + self.coefficients.new_only


def labels_arriving(seed: int = 0) -> Arriving:
    """Return the accuracies and the words' effects, as more kettle reviews get a label."""
    rng = np.random.default_rng(seed)
    accuracies = np.empty((_DRAWS, len(LABELS), 3))  # the last axis is the method
    coefficients = []
    for draw in range(_DRAWS):
        X_old, y_old = _reviews(rng, _FILM_REVIEWS, _FILMS)
        X_kettles, y_kettles = _reviews(rng, LABELS[-1], _KETTLES)
        X_test, y_test = _reviews(rng, _TEST_REVIEWS, _KETTLES)
        for frame, n_labels in enumerate(LABELS):
            X_new = X_kettles[:n_labels]
            y_new = y_kettles[:n_labels]
            augmented = FeatureAugmentation(FairLinearClassifier())
            augmented.fit(X_old, y_old, X_new=X_new, y_new=y_new)
            union = FairLinearClassifier().fit(np.vstack([X_old, X_new]), np.append(y_old, y_new))
            new_only = FairLinearClassifier().fit(X_new, y_new)
            models = (augmented, union, new_only)
            accuracies[draw, frame] = [model.score(X_test, y_test) for model in models]
            coefficients.append(augmented.estimator_.coef_[0])

    accuracy = accuracies.mean(axis=0)
    blocks = Blocks.of(np.reshape(coefficients, (_DRAWS, len(LABELS), -1)).mean(axis=0))
    named = np.s_[:, : len(NAMED)]
    return Arriving(
        augmented=accuracy[:, 0],
        union=accuracy[:, 1],
        new_only=accuracy[:, 2],
        coefficients=Blocks(
            blocks.shared[named],
            blocks.old_only[named],
            blocks.new_only[named],
            blocks.new_intercept,
        ),
    )
