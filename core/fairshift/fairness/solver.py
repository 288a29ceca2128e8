"""Minimise the logistic loss f(θ) subject to low ≤ Aθ ≤ high.

This is a projected Newton method (Nocedal and Wright, 2006, chapters 16 and 18). With the gradient
g and the Hessian H at θ, each step p solves the quadratic programme

    minimise gᵀp + ½ pᵀHp  subject to  low ≤ A(θ + p) ≤ high,

whose solution is p = −H⁻¹(g + Aᵀλ). A has few rows, so the multipliers λ come from the small
dual problem, which `dual_multipliers` solves.

The constraints are linear, so a start that satisfies them stays satisfied along every step, and
the line search needs only the loss itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from fairshift.arrays import Floats
from fairshift.fairness.curvature import FullCurvature, LimitedCurvature
from fairshift.fairness.loss import Evaluation, LogisticLoss
from fairshift.notices import InputError, Progress, silent

# Stop when a full step predicts a decrease of less than this share of the loss.
TIGHT = 1e-14
ALONG_PATH = 1e-9
_MOST_FULL_FEATURES = 600
_MOST_STEPS = 5000
_MOST_HESSIANS = 200
_SLOW = 0.1  # a step that leaves more than this share of the last decrease needs a new Hessian
_MOST_CORRECTIONS = 8
_ARMIJO = 1e-4
_VIOLATION = 1e-7
_DIVERGED = (
    "The model did not converge. This happens when columns separate the labels perfectly or hold "
    "extreme values. Ignore or rescale such columns, or raise the penalty l2."
)
_SLACK = 1e-7  # its square is added to the dual's diagonal, since A's rows are often dependent
N_POINTS = 51


class ConvergenceError(InputError):
    def __init__(self, message: str = _DIVERGED) -> None:
        super().__init__(message)


class _Step(NamedTuple):
    move: Floats
    predicted_decrease: float  # −gᵀp, the Newton decrement squared
    feasibility_cost: float  # λᵀ(violation), the rise in loss from meeting the bounds exactly


class Solver:
    """Keeps its last solution and curvature, which make the next, nearby, problem cheap."""

    def __init__(self, loss: LogisticLoss, rows: Floats | None = None) -> None:
        """`rows` are those of A. With none, there is no constraint."""
        rows = np.empty((0, loss.size - 1)) if rows is None else rows
        self.loss = loss
        self._is_full = loss.size <= _MOST_FULL_FEATURES
        self.rows = np.column_stack([rows, np.zeros(len(rows))])  # covariance ignores the intercept
        self.restart(loss.start())

    def restart(self, theta: Floats) -> None:
        self._here = self.loss.at(theta)
        self._renew_curvature()

    def solve(self, c: float, start: Floats | None = None, tolerance: float = TIGHT) -> Floats:
        bound = np.full(len(self.rows), c)
        return self.solve_between(-bound, bound, start, tolerance)

    def solve_between(
        self, low: Floats, high: Floats, start: Floats | None = None, tolerance: float = TIGHT
    ) -> Floats:
        self._low, self._high = low, high
        start = self._feasible(self._here.theta if start is None else start)
        if not np.array_equal(start, self._here.theta):
            self._move_to(self.loss.at(start))
        if not self._is_full:
            tolerance = max(tolerance / 100, TIGHT)  # L-BFGS can understate what is left to gain
        last_decrease, hessians = np.inf, 0
        for _ in range(_MOST_STEPS):
            step = self._newton_step()
            predicted_decrease = step.predicted_decrease
            if predicted_decrease <= tolerance * self._here.value + 2 * abs(step.feasibility_cost):
                return self._checked(self._feasible(self._here.theta + step.move))
            if self._is_full and not self._is_fresh and predicted_decrease > _SLOW * last_decrease:
                last_decrease, hessians = np.inf, hessians + 1
                self._renew_curvature()
            elif self._line_search(step):
                last_decrease = predicted_decrease
            elif not self._is_fresh:
                self._renew_curvature()
            elif predicted_decrease <= 1e-9 * self._here.value:  # only rounding is left
                return self._checked(self._feasible(self._here.theta))
            else:
                break
            if hessians > _MOST_HESSIANS or self._here.value < 1e-100:
                break
        raise ConvergenceError

    def _feasible(self, theta: Floats) -> Floats:
        """The nearest point within the bounds, as the curvature measures distance."""
        # Collinear columns on a large scale blur the curvature, so one move may fall short.
        for allowed in (0, *[_VIOLATION / 100] * _MOST_CORRECTIONS):
            if self._violation(theta) <= allowed:
                break
            theta = theta - self._correction(self.rows @ theta, self._curvature.solve(self.rows))[0]
        return theta

    def _violation(self, theta: Floats) -> float:
        values = self.rows @ theta
        return float(np.maximum(values - self._high, self._low - values).max(initial=0))

    def _newton_step(self) -> _Step:
        """p = −H⁻¹g − H⁻¹Aᵀλ: the free Newton step, and its correction back within the bounds."""
        solved = self._curvature.solve(np.vstack([self._here.gradient, self.rows]))
        values = self.rows @ (self._here.theta - solved[0])
        correction, multipliers = self._correction(values, solved[1:])
        step = -solved[0] - correction
        # A bound that rounding has overstepped costs a little to regain, which is no setback.
        standing = self.rows @ self._here.theta
        feasibility_cost = multipliers @ (standing - np.clip(standing, self._low, self._high))
        return _Step(
            step, float(feasibility_cost - self._here.gradient @ step), float(feasibility_cost)
        )

    def _correction(self, values: Floats, solved_rows: Floats) -> tuple[Floats, Floats]:
        multipliers = dual_multipliers(self.rows @ solved_rows.T, values, self._low, self._high)
        return multipliers @ solved_rows, multipliers

    def _line_search(self, step: _Step) -> bool:
        """Backtrack until f(θ + αp) < f(θ) + 10⁻⁴ α gᵀp (Armijo, 1966)."""
        here, length = self._here, 1.0
        slope = _ARMIJO * step.predicted_decrease - max(step.feasibility_cost, 0)
        while length * step.predicted_decrease > np.finfo(float).eps * here.value:
            there = self.loss.at(here.theta + length * step.move)
            if there.value < here.value - length * slope:
                self._move_to(there)
                return True
            length /= 3
        return False

    def _move_to(self, there: Evaluation) -> None:
        step, change = there.theta - self._here.theta, there.gradient - self._here.gradient
        if step @ change > 1e-15 * there.value:  # sᵀy > 0 keeps BFGS positive definite
            self._curvature.update(step, change)
        self._here, self._is_fresh = there, False

    def _renew_curvature(self) -> None:
        kind = FullCurvature if self._is_full else LimitedCurvature
        self._curvature = kind(self.loss, self._here)
        self._is_fresh = True

    def _checked(self, theta: Floats) -> Floats:
        if not np.isfinite(theta).all() or self._violation(theta) > _VIOLATION:
            raise ConvergenceError
        return theta


def _extrapolate(known: Sequence[tuple[float, Floats]], c: float) -> Floats:
    """Lagrange's parabola through the last solutions, or a line where that would swing wide."""
    nodes = [node for node, _ in known]
    weights = [np.prod([(c - b) / (a - b) for b in nodes if b != a]) for a in nodes]
    if np.abs(weights).sum() > 30:
        return _extrapolate(known[1:], c)
    return np.asarray(weights) @ np.array([theta for _, theta in known])


def dual_multipliers(gram: Floats, values: Floats, low: Floats, high: Floats) -> Floats:
    """The λ of the shortest move that brings `values` within bounds, to `values − gram @ λ`.

    `gram` is A H⁻¹ Aᵀ, and the move itself is −H⁻¹Aᵀλ. This least-distance problem reduces to
    non-negative least squares (Lawson and Hanson, 1974, chapter 23).
    """
    found = np.zeros(len(values))
    live = np.diag(gram) > 0
    norms = np.sqrt(np.diag(gram)[live])
    excess = np.concatenate([(values - high)[live] / norms, (low - values)[live] / norms])
    if not (excess > 0).any():
        return found
    if len(norms) == 1:
        found[live] = (values - np.clip(values, low, high))[live] / norms**2
        return found

    spectrum, vectors = np.linalg.eigh(gram[np.ix_(live, live)] / np.outer(norms, norms))
    root = np.sqrt(np.maximum(spectrum, 0))[:, None] * vectors.T
    worst = excess.max()
    excess = np.maximum(excess / worst, -1e12)  # an infinite bound is merely far away
    system = np.vstack([np.hstack([root, -root]), _SLACK * np.eye(len(excess)), excess])
    target = np.zeros(len(system))
    target[-1] = 1
    solution, residual = nnls(system, target, maxiter=50 * len(excess))
    upper, lower = np.split(solution * worst / residual**2, 2)
    found[live] = (upper - lower) / norms
    return found


@dataclass(frozen=True, eq=False)
class FairPath:
    """`c` ascends; row i of `coef` and `intercept` is the model at `c[i]`."""

    c: Floats
    coef: Floats
    intercept: Floats


def spaced(largest: float, n_points: int = N_POINTS) -> Floats:
    """Closer together near 0, where small groups begin to bind."""
    even = np.linspace(0, 1, n_points)
    return largest * (even + 3 * even**2) / 4


def trace(
    solver: Solver, grid: Callable[[float], Floats], progress: Progress = silent
) -> tuple[Floats, Floats]:
    """The ascending c that `grid` makes of the unconstrained model's covariance, and each θ."""
    progress(0, "Fitting the unconstrained model")
    free = solver.solve(np.inf, tolerance=ALONG_PATH / 100)
    largest = float(np.abs(solver.rows @ free).max(initial=0))
    cs = grid(largest)
    known, thetas = [(largest, free)], []  # the last few solutions, which predict the next
    for c in cs[::-1]:
        if c < known[-1][0]:
            known = [*known[-2:], (c, solver.solve(c, _extrapolate(known, c), ALONG_PATH))]
        thetas.append(known[-1][1])
        progress(len(thetas) / len(cs), "Fitting the frontier")
    return cs, np.array(thetas)[::-1]
