"""The synthetic two-dimensional data of Zafar, Valera, Gomez Rodriguez and Gummadi (2017)."""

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
