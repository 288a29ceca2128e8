"""Two synthetic tables: that of Zafar, Valera, Gomez Rodriguez and Gummadi (2017), and a
covariate shift whose true importance weights are known.
"""

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import multivariate_normal

_POSITIVES = multivariate_normal([2, 2], [[5, 1], [1, 5]])
_NEGATIVES = multivariate_normal([-2, -2], [[10, 1], [1, 3]])


def zafar(seed: int = 0, each: int = 1000, angle: float = np.pi / 4) -> pd.DataFrame:
    """Return `each` people with either outcome, whose features come from two Gaussians.

    A person is in group A with the posterior probability of the positive Gaussian at their rotated
    features. So the smaller the `angle` of rotation, the more closely the group follows the label.
    """
    rng = np.random.default_rng(seed)
    positives = rng.multivariate_normal(_POSITIVES.mean, _POSITIVES.cov, each, method="cholesky")
    negatives = rng.multivariate_normal(_NEGATIVES.mean, _NEGATIVES.cov, each, method="cholesky")
    points = np.vstack([positives, negatives])
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    rotated = points @ rotation
    probability_of_a = expit(_POSITIVES.logpdf(rotated) - _NEGATIVES.logpdf(rotated))
    in_a = rng.random(2 * each) < probability_of_a
    return pd.DataFrame(
        {
            "x1": points[:, 0],
            "x2": points[:, 1],
            "group": np.where(in_a, "A", "B"),
            "outcome": np.repeat(["accept", "reject"], each),
        }
    )


def two_populations(seed: int = 0, each: int = 3000, distance: float = 1.2) -> pd.DataFrame:
    """Return `each` old and `each` new people, from unit Gaussians that lie `distance` apart in x1.

    The same curved rule labels both. A straight boundary cannot follow the curve, so the best one
    depends on where the people are. The true weight is the density ratio p_new(x) / p_old(x).
    """
    rng = np.random.default_rng(seed)
    is_new = np.arange(2 * each) >= each
    x1, x2 = rng.normal(size=(2, 2 * each))
    x1 += distance * is_new
    in_a = rng.random(2 * each) < expit(1.5 * x2)
    is_positive = rng.random(2 * each) < expit(6 * (x2 - curve(x1)))
    return pd.DataFrame(
        {
            "x1": x1,
            "x2": x2,
            "group": np.where(in_a, "A", "B"),
            "population": np.where(is_new, "new", "old"),
            "true weight": np.exp(distance * x1 - distance**2 / 2),
            "outcome": np.where(is_positive, "yes", "no"),
        }
    )


def curve(x1: np.ndarray) -> np.ndarray:
    """Return the x2 of the true decision boundary, a V, at each x1."""
    return 1.1 * np.abs(x1 - 0.3) - 1
