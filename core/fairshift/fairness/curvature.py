"""Two quasi-Newton approximations of the inverse Hessian H⁻¹: BFGS, and L-BFGS for wide tables.

Both are in Nocedal and Wright (2006). They learn from each step s in θ, and from the change y in
the gradient that came with it.
"""

from collections import deque

import numpy as np

from fairshift.arrays import Floats
from fairshift.fairness.loss import Evaluation, LogisticLoss

# Keeps the Hessian invertible when columns repeat and nothing is penalised.
_LEAST_EIGENVALUE = 1e-13
_LEAST_DIAGONAL = 1e-200  # a smaller entry is taken for zero, and is not divided by
_MEMORY = 10  # the pairs (s, y) that L-BFGS keeps


class FullCurvature:
    """The exact inverse Hessian at one point, carried to later points by BFGS updates.

    It is kept as L K Lᵀ, with the factor L fixed and the core K near the identity. Multiplied out,
    the huge entries that collinear columns cause would drown the rest in rounding.
    """

    def __init__(self, loss: LogisticLoss, at: Evaluation) -> None:
        hessian = loss.hessian(at)
        scale = 1 / np.sqrt(_ones_for_zeros(np.diag(hessian)))  # gives it a unit diagonal
        eigenvalues, eigenvectors = np.linalg.eigh(hessian * np.outer(scale, scale))
        roots = np.sqrt(np.maximum(eigenvalues, _LEAST_EIGENVALUE))
        self._factor = scale[:, None] * eigenvectors / roots  # L
        self._inverse_factor = eigenvectors * roots / scale[:, None]  # L⁻ᵀ
        self._core = np.eye(len(scale))  # K

    def solve(self, vectors: Floats) -> Floats:
        """Return H⁻¹v for each row v."""
        return vectors @ self._factor @ self._core @ self._factor.T

    def update(self, step: Floats, gradient_change: Floats) -> None:
        """Apply the BFGS update to K, with s and y in L's coordinates.

        K gains (1 + yᵀKy / sᵀy) ssᵀ / sᵀy − (s yᵀK + Ky sᵀ) / sᵀy, which is suᵀ + usᵀ for one u.
        """
        s_dot_y = step @ gradient_change
        s = step @ self._inverse_factor
        y = gradient_change @ self._factor
        core_y = self._core @ y
        u = ((1 + y @ core_y / s_dot_y) * s / 2 - core_y) / s_dot_y
        half_update = np.outer(s, u)
        self._core += half_update + half_update.T


class LimitedCurvature:
    """L-BFGS, starting from the Hessian's diagonal. No d × d matrix is ever formed."""

    def __init__(self, loss: LogisticLoss, at: Evaluation) -> None:
        self._inverse_diagonal = 1 / _ones_for_zeros(loss.hessian_diagonal(at))
        self._scale = 1.0
        self._history: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)

    def solve(self, vectors: Floats) -> Floats:
        """Return H⁻¹v for each row v, by the two-loop recursion."""
        solved = vectors.copy()
        alphas = []
        for s, y, s_dot_y in reversed(self._history):
            alpha = solved @ s / s_dot_y
            solved -= np.outer(alpha, y)
            alphas.append(alpha)
        solved *= self._scale * self._inverse_diagonal
        for (s, y, s_dot_y), alpha in zip(self._history, reversed(alphas), strict=True):
            beta = solved @ y / s_dot_y
            solved += np.outer(alpha - beta, s)
        return solved

    def update(self, step: Floats, gradient_change: Floats) -> None:
        """Remember the pair (s, y), and rescale the inverse diagonal D by sᵀy / yᵀDy."""
        s_dot_y = float(step @ gradient_change)
        self._history.append((step, gradient_change, s_dot_y))
        self._scale = s_dot_y / float(gradient_change @ (self._inverse_diagonal * gradient_change))


def _ones_for_zeros(diagonal: Floats) -> Floats:
    """Return the diagonal with 1 in place of each zero, so that it can be divided by."""
    return np.where(diagonal > _LEAST_DIAGONAL, diagonal, 1.0)
