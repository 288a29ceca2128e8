"""Synthetic reviews of films and of kettles, in which a few words change their meaning."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fairshift.arrays import Floats, Mask
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.shift.adapters import FeatureAugmentation
from fairshift.shift.augmentation import Blocks

SHARED = {"excellent": 2, "lovely": 2, "awful": -2, "broken": -2}
FLIPPING = {"unpredictable": 2, "predictable": -2, "explosive": 2, "quiet": -2}
NAMED = [*SHARED, *FLIPPING]
LABELS = (10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)
_OTHER_WORDS, _OTHERS_FLIPPING, _OLD_ROWS, _DRAWS = 140, 20, 2500, 2


def _reviews(rng: np.random.Generator, rows: int, sign: int) -> tuple[Floats, Mask]:
    effects = [
        *SHARED.values(),
        *(sign * e for e in FLIPPING.values()),
        *[2 * sign, -2 * sign] * (_OTHERS_FLIPPING // 2),
        *[2, -2] * ((_OTHER_WORDS - _OTHERS_FLIPPING) // 2),
    ]
    X = (
        rng.random((2 * rows + 40, len(effects)))
        < np.repeat([0.2, 0.08], [len(NAMED), _OTHER_WORDS])
    ) * 1.0
    liked = rng.random(len(X)) < expit(X @ effects)
    # Likes and dislikes take turns, so that even the first few labels have both.
    turn = np.where(liked, liked.cumsum(), (~liked).cumsum())
    order = np.argsort(turn, kind="stable")[:rows]
    return X[order].astype(float), liked[order]


def review_table(labels: int, seed: int = 0) -> pd.DataFrame:
    """As text, whose words the full tool reads as the lesson does. It fits on four rows in five."""
    rng = np.random.default_rng(seed)
    (X, y), (X_new, y_new) = _reviews(rng, _OLD_ROWS, 1), _reviews(rng, labels * 5 // 4, -1)
    words = np.array([*NAMED, *(f"word{n}" for n in range(_OTHER_WORDS))])
    return pd.DataFrame(
        {
            "review": [" ".join(words[row > 0]) for row in np.vstack([X, X_new])],
            "subject": np.repeat(["films", "kettles"], [len(y), len(y_new)]),
            "liked": np.where(np.append(y, y_new), "yes", "no"),
        }
    )


@dataclass(frozen=True, eq=False)
class Arriving:
    """Indexed by the number of new labels: accuracies, then the named words' learnt effects."""

    augmented: Floats
    union: Floats
    new_only: Floats
    on_old: Floats
    on_new: Floats


def labels_arriving(seed: int = 0) -> Arriving:
    rng, model, found = np.random.default_rng(seed), FairLinearClassifier(), []
    for _ in range(_DRAWS):
        (X, y), (X_all, y_all), test = (
            _reviews(rng, *n) for n in [(_OLD_ROWS, 1), (LABELS[-1], -1), (2000, -1)]
        )
        for X_new, y_new in ((X_all[:n], y_all[:n]) for n in LABELS):
            augmented = FeatureAugmentation(model).fit(X, y, X_new=X_new, y_new=y_new)
            blocks = Blocks.of(augmented.estimator_.coef_[0])
            union = model.fit(np.vstack([X, X_new]), np.append(y, y_new)).score(*test)
            effects = [
                (blocks.shared + own)[: len(NAMED)] for own in (blocks.old_only, blocks.new_only)
            ]
            found.append(
                np.hstack(
                    [augmented.score(*test), union, model.fit(X_new, y_new).score(*test), *effects]
                )
            )
    mean = np.reshape(found, (_DRAWS, len(LABELS), -1)).mean(axis=0)
    on_old, on_new = np.split(mean[:, 3:], 2, axis=1)
    return Arriving(mean[:, 0], mean[:, 1], mean[:, 2], on_old, on_new)
