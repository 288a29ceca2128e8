"""Platt scaling (Platt, 1999): turn margins back into probabilities, and change no ranking.

A model that was pushed towards fairness no longer gives calibrated scores. One increasing function,
σ(a · margin + b) with a > 0, is fitted for everyone to the unconstrained model's probabilities.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fairshift.arrays import Floats
from fairshift.metrics.operating import Cutoff, CutoffKind

_MOST_ROWS = 5000  # ample for two parameters
_TINY = 1e-6  # keeps log-odds finite, a Hessian invertible and a divisor above 0
_MOST_STEPS = 20  # of Newton's method
_TOLERANCE = 1e-3  # which stops at a step this short
_LEAST_SLOPE = 0.01  # for each standard deviation of the margin; at 0 the ranking would be lost
_SOFTPLUS_TAIL = -30.0  # below this, softplus(z) is exp(z) but for rounding


def log_odds(threshold: float) -> float:
    """Return the logit, clipped so that it is finite even for a threshold of 0 or 1."""
    return float(logit(np.clip(threshold, _TINY, 1 - _TINY)))


def platt(margin: Floats, probability: Floats, cutoff: Cutoff) -> tuple[float, float]:
    """Return the a > 0 and b for which σ(a · margin + b) best matches `probability`, in log loss.

    If the `cutoff` is a fixed threshold, b is its log-odds, so that a margin of 0 stays on it.
    """
    sample = slice(None, None, 1 + len(margin) // _MOST_ROWS)
    target = probability[sample]
    deviation = float(margin[sample].std()) or 1.0
    scaled = margin[sample] / deviation

    if cutoff.holds is CutoffKind.THRESHOLD:
        intercept = log_odds(cutoff.value)
        (slope,) = _logistic_fit(scaled[:, None], target, intercept)
    else:
        offset = log_odds(float(target.mean()))
        with_ones = np.column_stack([scaled, np.ones(len(scaled))])
        slope, shift = _logistic_fit(with_ones, target, offset)
        intercept = offset + float(shift)
    return max(float(slope), _LEAST_SLOPE) / deviation, intercept


def _logistic_fit(X: Floats, target: Floats, offset: float) -> Floats:
    """Return the θ for which σ(Xθ + offset) best matches the `target` probabilities.

    This is Newton's method, with each step cut to a length of 1 so that it cannot overshoot far.
    """
    theta = np.zeros(X.shape[1])
    for _ in range(_MOST_STEPS):
        fitted = expit(X @ theta + offset)
        variances = fitted * (1 - fitted)
        hessian = X.T @ (X * variances[:, None]) + _TINY * np.eye(len(theta))
        step = np.linalg.solve(hessian, X.T @ (target - fitted))
        length = np.abs(step).max()
        theta += step / max(length, 1)
        if length < _TOLERANCE:
            break
    return theta


@dataclass(frozen=True)
class Link:
    """Platt scaling of a tilted probability x: a probability minus a fairness term.

    x may lie outside 0 to 1, where it has no logit. So the score is σ(slope · L(x) + intercept),
    where L(x) = log softplus(x / softness) − log softplus((1 − x) / softness). That is the logit
    well inside the range, and runs on in straight lines outside it.
    """

    softness: float
    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, tilted: Floats, probability: Floats, cutoff: Cutoff) -> "Link":
        """Return the link under which the `tilted` values best match the untilted `probability`.

        If the `cutoff` is a fixed threshold, the link maps that threshold to itself.
        """
        softness = float(np.std(tilted - probability)) / 4 + _TINY
        soft_logit = cls(softness).log_odds
        origin = 0.0
        if cutoff.holds is CutoffKind.THRESHOLD:
            origin = float(soft_logit(np.array(cutoff.value)))
        slope, intercept = platt(soft_logit(tilted) - origin, probability, cutoff)
        return cls(softness, slope, intercept - slope * origin)

    def log_odds(self, tilted: Floats) -> Floats:
        """Return slope · L(x) + intercept, for each tilted probability x."""
        log_positive = _log_softplus(tilted / self.softness)
        log_negative = _log_softplus((1 - tilted) / self.softness)
        return self.slope * (log_positive - log_negative) + self.intercept


def _log_softplus(z: Floats) -> Floats:
    """Return log(log(1 + exp(z))), with no underflow where z is far below 0."""
    softplus = np.logaddexp(0, np.maximum(z, _SOFTPLUS_TAIL))
    return np.log(softplus) + np.minimum(z - _SOFTPLUS_TAIL, 0)
