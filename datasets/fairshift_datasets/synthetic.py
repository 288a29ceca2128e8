"""Two synthetic tables: Zafar's, and two populations that lie apart."""

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import multivariate_normal

_POSITIVES = multivariate_normal([2, 2], [[5, 1], [1, 5]])
_NEGATIVES = multivariate_normal([-2, -2], [[10, 1], [1, 3]])


def zafar(seed: int = 0, each: int = 1000, angle: float = np.pi / 4) -> pd.DataFrame:
    """The smaller the angle, the more closely the group follows the label."""
    rng = np.random.default_rng(seed)
    points = np.vstack(
        [
            rng.multivariate_normal(c.mean, c.cov, each, method="cholesky")
            for c in (_POSITIVES, _NEGATIVES)
        ]
    )
    turned = points @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    in_a = rng.random(2 * each) < expit(_POSITIVES.logpdf(turned) - _NEGATIVES.logpdf(turned))
    return pd.DataFrame(
        {
            "x1": points[:, 0],
            "x2": points[:, 1],
            "group": np.where(in_a, "A", "B"),
            "outcome": np.repeat(["accept", "reject"], each),
        }
    )


def two_populations(seed: int = 0, each: int = 3000, distance: float = 1.2) -> pd.DataFrame:
    """Unit Gaussians, the new one moved along x1. The same curved rule labels both.

    A straight boundary cannot follow the curve, so the best one depends on where the people are.
    """
    rng = np.random.default_rng(seed)
    is_new = np.arange(2 * each) >= each
    x1, x2 = rng.normal(size=(2, 2 * each))
    x1 += distance * is_new
    return pd.DataFrame(
        {
            "x1": x1,
            "x2": x2,
            "group": np.where(rng.random(2 * each) < expit(1.5 * x2), "A", "B"),
            "population": np.where(is_new, "new", "old"),
            "true weight": np.exp(distance * x1 - distance**2 / 2),
            "outcome": np.where(rng.random(2 * each) < expit(6 * (x2 - curve(x1))), "yes", "no"),
        }
    )


def curve(x1: np.ndarray) -> np.ndarray:
    return 1.1 * np.abs(x1 - 0.3) - 1
