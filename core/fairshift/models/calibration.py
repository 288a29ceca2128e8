"""Margins become chances again, by one increasing function for everyone."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fairshift.arrays import Floats
from fairshift.metrics.operating import Cutoff, CutoffKind

_MOST_ROWS = 5000
_SURE = 1e-6
_STEPS = 20
_NEAR_ENOUGH = 1e-3
_FLATTEST = 0.01


def log_odds(threshold: float) -> float:
    """Finite, even for a threshold of 0 or 1."""
    return float(logit(np.clip(threshold, _SURE, 1 - _SURE)))


def platt(margin: Floats, chance: Floats, cutoff: Cutoff) -> tuple[float, float]:
    """The a > 0 and b for which σ(a · margin + b) best matches `chance` (Platt, 1999).

    At a held threshold b is its log-odds, so that a margin of 0 keeps its decision.
    """
    sample = slice(None, None, 1 + len(margin) // _MOST_ROWS)
    spread = float(margin[sample].std()) or 1.0
    scaled, chance = margin[sample] / spread, chance[sample]

    is_fixed = cutoff.holds is CutoffKind.THRESHOLD
    X = scaled[:, None] if is_fixed else np.column_stack([scaled, np.ones(len(scaled))])
    offset = log_odds(cutoff.value if is_fixed else float(chance.mean()))
    theta = np.zeros(X.shape[1])
    for _ in range(_STEPS):  # Newton's method, with each step cut short so that it cannot overshoot
        fitted = expit(X @ theta + offset)
        hessian = X.T @ (X * (fitted * (1 - fitted))[:, None]) + _SURE * np.eye(len(theta))
        step = np.linalg.solve(hessian, X.T @ (chance - fitted))
        theta += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < _NEAR_ENOUGH:
            break
    return max(float(theta[0]), _FLATTEST) / spread, offset + float(theta[1:].sum())


@dataclass(frozen=True)
class Link:
    """From a tilted chance x, which may stray outside 0 to 1, to σ(slope · L(x) + intercept).

    L(x) = log softplus(x / softness) − log softplus((1 − x) / softness) is the log-odds well
    inside that range, and runs on in straight lines outside it.
    """

    softness: float
    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, tilted: Floats, chance: Floats, cutoff: Cutoff) -> "Link":
        plain = cls(float(np.std(tilted - chance)) / 4 + _SURE)
        is_fixed = cutoff.holds is CutoffKind.THRESHOLD
        cut = float(plain.log_odds(np.array(cutoff.value))) if is_fixed else 0.0
        slope, intercept = platt(plain.log_odds(tilted) - cut, chance, cutoff)
        return cls(plain.softness, slope, intercept - slope * cut)

    def log_odds(self, tilted: Floats) -> Floats:
        above, below = (_log_softplus(side / self.softness) for side in (tilted, 1 - tilted))
        return self.slope * (above - below) + self.intercept


def _log_softplus(z: Floats) -> Floats:
    far = -30.0  # below this, softplus(z) is exp(z) to the last digit
    return np.log(np.logaddexp(0, np.maximum(z, far))) + np.minimum(z - far, 0)
