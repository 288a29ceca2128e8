"""Two synthetic populations whose density ratio is known."""

import numpy as np
import pandas as pd
from scipy.special import expit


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
