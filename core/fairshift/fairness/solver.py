"""Minimise the logistic loss f(θ) subject to low ≤ Aθ ≤ high.

This is a projected Newton method (Nocedal and Wright, 2006, chapters 16 and 18). With the gradient
g and the Hessian H at θ, each step p solves the quadratic programme

    minimise gᵀp + ½ pᵀHp  subject to  low ≤ A(θ + p) ≤ high,

whose solution is p = −H⁻¹(g + Aᵀλ). Few of A's rows bind at once, so the multipliers λ come from a
small dual problem, which `dual_multipliers` solves.

The constraints are linear, so a start that satisfies them stays satisfied along every step, and
the line search needs only the loss itself.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.curvature import FullCurvature, LimitedCurvature
from fairshift.fairness.loss import Evaluation, LogisticLoss
from fairshift.notices import InputError, Progress, silent

# Stop when a full step predicts a decrease of less than this share of the loss.
TIGHT = 1e-14
_FREE_END = 1e-11
_ALONG_PATH = 1e-7  # that last step is still taken, and gains nearly all of it
MOST_FULL_FEATURES = 600
_MOST_STEPS = 5000
_MOST_HESSIANS = 200
_SLOW = 0.1  # a step that leaves more than this share of the last decrease needs a new Hessian
_MOST_CORRECTIONS = 8
_ARMIJO = 1e-4
_VIOLATION = 1e-7
_ROUNDING = 1e-12
_DIVERGED = (
    "The model did not converge. This happens when columns separate the labels perfectly or hold "
    "extreme values. Ignore or rescale such columns, or raise the penalty l2."
)
_SLACK = 1e-7  # its square is added to the dual's diagonal, since A's rows are often dependent
N_POINTS = 51


class ConvergenceError(InputError):
    def __init__(self, message: str = _DIVERGED) -> None:
        super().__init__(message)


@dataclass(frozen=True, eq=False)
class Floors:
    """Constraints that hold whatever c is: `rows` @ θ ≥ `least`. The rows are sparse."""

    rows: Matrix
    least: Floats


class _Step(NamedTuple):
    move: Floats
    predicted_decrease: float  # −gᵀp, the Newton decrement squared
    feasibility_cost: float  # λᵀ(violation), the rise in loss from meeting the bounds exactly


class Solver:
    """Keeps its last solution and curvature, which make the next, nearby, problem cheap."""

    def __init__(
        self,
        loss: LogisticLoss,
        rows: Floats | None = None,
        floors: Floors | None = None,
        start: Floats | None = None,
    ) -> None:
        """`rows` are those of A that c bounds. With none, and no floors, there is no constraint."""
        rows = np.empty((0, loss.size - 1)) if rows is None else rows
        self.loss, self.floors = loss, floors
        self._is_full = loss.size <= MOST_FULL_FEATURES
        self.rows = np.column_stack([rows, np.zeros(len(rows))])  # covariance ignores the intercept
        self._pushed = np.zeros(0)
        self.restart(loss.start() if start is None else start)

    def restart(self, theta: Floats) -> None:
        self._here = self.loss.at(theta)
        self._renew_curvature()

    def solve(self, c: float, start: Floats | None = None, tolerance: float = TIGHT) -> Floats:
        bound = np.full(len(self.rows), c)
        return self.solve_between(-bound, bound, start, tolerance)

    def solve_free(self) -> Floats:
        """With no bound on the covariances."""
        return self.solve(np.inf, tolerance=_FREE_END)

    def solve_between(
        self, low: Floats, high: Floats, start: Floats | None = None, tolerance: float = TIGHT
    ) -> Floats:
        least = self.floors.least if self.floors else np.zeros(0)
        self._low, self._high = np.append(low, least), np.append(high, least + np.inf)
        if len(self._pushed) != len(self._low):
            self._pushed = np.zeros(len(self._low))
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
        for allowed in (_ROUNDING, *[_VIOLATION / 100] * _MOST_CORRECTIONS):
            if self._violation(theta) <= allowed:
                break
            theta = theta - self._correction(theta)[0]
        return theta

    def _values(self, theta: Floats) -> Floats:
        """Aθ."""
        bounded = self.rows @ theta
        return np.append(bounded, self.floors.rows @ theta) if self.floors else bounded

    def _violation(self, theta: Floats) -> float:
        return float(np.abs(self._excess(self._values(theta))).max(initial=0))

    def _excess(self, values: Floats) -> Floats:
        return values - np.clip(values, self._low, self._high)

    def _newton_step(self) -> _Step:
        """p = −H⁻¹g − H⁻¹Aᵀλ: the free Newton step, and its correction back within the bounds."""
        here = self._here
        free = -self._curvature.solve(here.gradient[None])[0]
        correction, multipliers = self._correction(here.theta + free)
        self._pushed, step = np.sign(multipliers), free - correction
        # A bound that rounding has overstepped costs a little to regain, which is no setback.
        feasibility_cost = float(multipliers @ self._excess(self._values(here.theta)))
        return _Step(step, feasibility_cost - float(here.gradient @ step), feasibility_cost)

    def _correction(self, theta: Floats) -> tuple[Floats, Floats]:
        """H⁻¹Aᵀλ, and λ. Of the floors, only those in play are handed to the dual problem."""
        values, bounded = self._values(theta), len(self.rows)
        working = self._pushed != 0
        working |= not working[bounded:].any() and self._excess(values) != 0
        working[:bounded] = True
        while True:
            rows, multipliers = self.rows, np.zeros(len(values))
            if self.floors and working[bounded:].any():
                rows = np.vstack([rows, self.floors.rows[working[bounded:]].toarray()])
            solved = self._curvature.solve(rows)
            multipliers[working] = dual_multipliers(
                rows @ solved.T,
                *(each[working] for each in (values, self._low, self._high, self._pushed)),
            )
            correction = multipliers[working] @ solved
            broken = np.abs(self._excess(self._values(theta - correction))) > _ROUNDING
            if not (broken & ~working).any():
                return correction, multipliers
            working |= broken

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


def dual_multipliers(
    gram: Floats, values: Floats, low: Floats, high: Floats, guess: Floats | None = None
) -> Floats:
    """The λ of the shortest move that brings `values` within bounds, to `values − gram @ λ`.

    `gram` is A H⁻¹ Aᵀ, and the move itself is −H⁻¹Aᵀλ. This least-distance problem reduces to
    non-negative least squares (Lawson and Hanson, 1974, chapter 23). A right `guess` at the signs
    of λ makes it one linear system.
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
    if guess is not None and (guessed := _as_guessed(gram, values, low, high, guess)) is not None:
        return guessed
    spectrum, vectors = np.linalg.eigh(gram[np.ix_(live, live)] / np.outer(norms, norms))
    root = np.sqrt(np.maximum(spectrum, 0))[:, None] * vectors.T
    worst, sides, pushes = excess.max(), np.isfinite(excess), np.zeros(len(excess))
    system = np.vstack(
        [np.hstack([root, -root])[:, sides], _SLACK * np.eye(sides.sum()), excess[sides] / worst]
    )
    target = np.zeros(len(system))
    target[-1] = 1
    pushes[sides], residual = nnls(system, target, maxiter=50 * len(excess))
    upper, lower = np.split(pushes * worst / residual**2, 2)
    found[live] = (upper - lower) / norms
    return found


def _as_guessed(
    gram: Floats, values: Floats, low: Floats, high: Floats, signs: Floats
) -> Floats | None:
    """None unless the bounds that these signs name are just those that bind."""
    binds, bound, found = signs != 0, np.where(signs > 0, high, low), np.zeros(len(values))
    if not (binds.any() and np.isfinite(bound[binds]).all()):
        return None
    try:
        found[binds] = np.linalg.solve(gram[np.ix_(binds, binds)], (values - bound)[binds])
    except np.linalg.LinAlgError:
        return None
    left = values - gram @ found
    holds = np.abs(left - np.where(binds, bound, np.clip(left, low, high))).max() <= _ROUNDING
    return found if holds and (found * signs >= 0).all() else None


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
    free = solver.solve_free()
    largest = float(np.abs(solver.rows @ free).max(initial=0))
    cs = grid(largest)
    known, thetas = [(largest, free)], []  # the last few solutions, which predict the next
    for c in cs[::-1]:
        if c < known[-1][0]:
            known = [
                *known[-2:],
                (c, solver.solve(c, _extrapolate(known, c), _ALONG_PATH if c else _FREE_END)),
            ]
        thetas.append(known[-1][1])
        progress(len(thetas) / len(cs), "Fitting the frontier")
    return cs, np.array(thetas)[::-1]
