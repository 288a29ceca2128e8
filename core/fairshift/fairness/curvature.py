"""Two stand-ins for the inverse Hessian: a full one, and one for thousands of features."""

from collections import deque

import numpy as np

from fairshift.arrays import Floats
from fairshift.fairness.loss import Evaluation, LogisticLoss

# Keeps the Hessian invertible when columns repeat and nothing is penalised.
_LEAST_CURVATURE = 1e-13
_MEMORY = 10


class FullCurvature:
    """The exact inverse at one point, carried to later points by BFGS updates.

    It is kept as L K Lᵀ, with L fixed and K near the identity. Multiplied out, the huge entries
    that collinear columns cause would drown the rest in rounding.
    """

    def __init__(self, loss: LogisticLoss, at: Evaluation) -> None:
        hessian = loss.hessian(at)
        scale = 1 / np.sqrt(_positive(np.diag(hessian)))
        values, vectors = np.linalg.eigh(hessian * np.outer(scale, scale))
        roots = np.sqrt(np.maximum(values, _LEAST_CURVATURE))
        self._factor = scale[:, None] * vectors / roots
        self._unfactor = vectors * roots / scale[:, None]
        self._core = np.eye(len(scale))

    def solve(self, vectors: Floats) -> Floats:
        """H⁻¹v for each row v."""
        return vectors @ self._factor @ self._core @ self._factor.T

    def update(self, step: Floats, change: Floats) -> None:
        bend = step @ change
        step, change = step @ self._unfactor, change @ self._factor
        pulled = self._core @ change
        mixed = np.outer(step, ((1 + change @ pulled / bend) * step / 2 - pulled) / bend)
        self._core += mixed + mixed.T


class LimitedCurvature:
    """L-BFGS over the Hessian's diagonal. No d × d matrix is ever formed."""

    def __init__(self, loss: LogisticLoss, at: Evaluation) -> None:
        self._inverse_diagonal = 1 / _positive(loss.hessian_diagonal(at))
        self._scale = 1.0
        self._history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)

    def solve(self, vectors: Floats) -> Floats:
        """H⁻¹v for each row v, by the two-loop recursion."""
        solved, shares = vectors.copy(), []
        for step, change, bend in reversed(self._history):
            shares.append(solved @ step / bend)
            solved -= np.outer(shares[-1], change)
        solved *= self._scale * self._inverse_diagonal
        for (step, change, bend), share in zip(self._history, reversed(shares), strict=True):
            solved += np.outer(share - solved @ change / bend, step)
        return solved

    def update(self, step: Floats, change: Floats) -> None:
        bend = float(step @ change)
        self._history.append((step, change, bend))
        self._scale = bend / float(change @ (self._inverse_diagonal * change))


def _positive(diagonal: Floats) -> Floats:
    return np.where(diagonal > 1e-200, diagonal, 1.0)
