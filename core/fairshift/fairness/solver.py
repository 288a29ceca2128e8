"""Minimise the logistic loss f(θ) subject to low ≤ Aθ ≤ high.

This is a projected Newton method (Nocedal and Wright, 2006, chapters 16 and 18). With the gradient
g and the Hessian H at θ, each step p solves the quadratic programme

    minimise gᵀp + ½ pᵀHp  subject to  low ≤ A(θ + p) ≤ high,

whose solution is p = −H⁻¹(g + Aᵀλ). Few of A's rows bind at once, so the multipliers λ come from a
small dual problem, which `dual_multipliers` solves.

The constraints are linear, so a start that satisfies them stays satisfied along every step, and
the line search needs only the loss itself.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from fairshift.arrays import Floats, Mask, Matrix
from fairshift.caching import cached_property
from fairshift.fairness.curvature import FullCurvature, LimitedCurvature
from fairshift.fairness.loss import Evaluation, LogisticLoss
from fairshift.notices import InputError, Progress, silent

# Tolerances: stop when a full step predicts a decrease of less than this share of the loss.
_TIGHT_TOLERANCE = 1e-14  # for a single fit
_END_TOLERANCE = 1e-11  # for the two ends of a path
_PATH_TOLERANCE = 1e-7  # between them; the last step is still taken, and gains nearly all of it
_STALL_TOLERANCE = 1e-9  # a line search that fails with less to gain has only met rounding

MOST_FULL_FEATURES = 600  # above this many parameters, L-BFGS takes the full Hessian's place
_MOST_STEPS = 5000  # past this or the next limit, the fit is taken to diverge
_MOST_HESSIANS = 200
_VANISHED_LOSS = 1e-100  # the loss only gets so small where the labels are perfectly separated
_SLOW = 0.1  # a step that leaves more than this share of the last decrease needs a new Hessian
_ARMIJO = 1e-4  # the share of its predicted decrease that a step must achieve

_ROUNDING = 1e-12  # a bound that is overstepped by no more than this is met
_MOST_VIOLATION = 1e-7  # a solution that oversteps a bound by more is refused
_MOST_CORRECTIONS = 8  # further projections onto the bounds, where the first falls short
_DUAL_RIDGE = 1e-7  # its square is added to the dual's diagonal, since A's rows are often dependent

N_POINTS = 51  # the models on a path
_MOST_EXTRAPOLATION = 30  # Lagrange weights that are larger in total would magnify errors

_DIVERGED = (
    "The model did not converge. This happens when columns separate the labels perfectly or hold "
    "extreme values. Ignore or rescale such columns, or raise the penalty l2."
)


class ConvergenceError(InputError):
    def __init__(self, message: str = _DIVERGED) -> None:
        super().__init__(message)


@dataclass(frozen=True, eq=False)
class Floors:
    """Lower bounds that hold whatever c is: `rows` @ θ ≥ `least`. The rows are sparse."""

    rows: Matrix
    least: Floats

    def values(self, theta: Floats) -> Floats:
        """Return `rows` @ θ."""
        return self._quick_rows @ theta

    def dense_rows(self, marked: Mask) -> Floats:
        rows = self._quick_rows[marked]
        return rows if isinstance(rows, np.ndarray) else rows.toarray()

    @cached_property
    def _quick_rows(self) -> Matrix:
        """The rows, dense unless they are very wide. Indexing a sparse matrix is slow."""
        return self.rows.toarray() if self.rows.shape[1] <= MOST_FULL_FEATURES else self.rows


class _Step(NamedTuple):
    move: Floats  # p
    predicted_decrease: float  # −gᵀp, the Newton decrement squared
    feasibility_cost: float  # λᵀ(violation), the rise in loss from meeting the bounds exactly


class Solver:
    """The projected Newton method. Each solution, and its Hessian, warm-starts the next problem.

    A consists of the covariance `rows`, which c bounds on both sides, and then the `floors`' rows.
    """

    def __init__(
        self,
        loss: LogisticLoss,
        rows: Floats | None = None,
        floors: Floors | None = None,
        start: Floats | None = None,
    ) -> None:
        """With no `rows` and no `floors` there is no constraint. `start` is a first θ."""
        if rows is None:
            rows = np.empty((0, loss.size - 1))
        self.loss = loss
        self.floors = floors
        self.rows = np.column_stack([rows, np.zeros(len(rows))])  # covariance ignores the intercept
        self._has_full_hessian = loss.size <= MOST_FULL_FEATURES
        # The last step's active set: 1 for a row at its upper bound, −1 at its lower, and else 0.
        self._active_signs = np.zeros(0)
        self.restart(loss.start() if start is None else start)

    def restart(self, theta: Floats) -> None:
        """Move to θ, and compute the Hessian afresh. Call this after the loss has changed."""
        self._current = self.loss.at(theta)
        self._renew_curvature()

    def solve(
        self, c: float, start: Floats | None = None, tolerance: float = _TIGHT_TOLERANCE
    ) -> Floats:
        """Return the best θ whose covariances all lie between −c and c."""
        bound = np.full(len(self.rows), c)
        return self.solve_between(-bound, bound, start, tolerance)

    def solve_unconstrained(self) -> Floats:
        """Return the best θ with no bound on the covariances. Any floors still hold."""
        return self.solve(np.inf, tolerance=_END_TOLERANCE)

    def largest_covariance(self, theta: Floats) -> float:
        """Return the least c that θ meets."""
        return float(np.abs(self.rows @ theta).max(initial=0))

    def solve_between(
        self,
        low: Floats,
        high: Floats,
        start: Floats | None = None,
        tolerance: float = _TIGHT_TOLERANCE,
    ) -> Floats:
        """Return the best θ with low ≤ `rows` @ θ ≤ high, or raise `ConvergenceError`.

        It sets out from `start`, or else from where the last problem ended.
        """
        self._set_bounds(low, high)
        start = self._projected(self._current.theta if start is None else start)
        if not np.array_equal(start, self._current.theta):
            self._move_to(self.loss.at(start))
        if not self._has_full_hessian:  # L-BFGS can understate what is left to gain
            tolerance = max(tolerance / 100, _TIGHT_TOLERANCE)

        last_decrease = np.inf
        n_hessians = 0
        for _ in range(_MOST_STEPS):
            step = self._newton_step()
            negligible = tolerance * self._current.value + 2 * abs(step.feasibility_cost)
            if step.predicted_decrease <= negligible:
                return self._solution(self._current.theta + step.move)

            is_slow = step.predicted_decrease > _SLOW * last_decrease
            if is_slow and self._has_full_hessian and not self._is_hessian_fresh:
                self._renew_curvature()
                last_decrease = np.inf
                n_hessians += 1
            elif self._line_search(step):
                last_decrease = step.predicted_decrease
            elif not self._is_hessian_fresh:  # an outdated Hessian may have misled the step
                self._renew_curvature()
            elif step.predicted_decrease <= _STALL_TOLERANCE * self._current.value:
                return self._solution(self._current.theta)
            else:
                break
            if n_hessians > _MOST_HESSIANS or self._current.value < _VANISHED_LOSS:
                break
        raise ConvergenceError

    def _set_bounds(self, low: Floats, high: Floats) -> None:
        """Store the bounds on all of A's rows: these, and then the floors', which have no top."""
        least = self.floors.least if self.floors else np.zeros(0)
        self._low = np.append(low, least)
        self._high = np.append(high, least + np.inf)
        if len(self._active_signs) != len(self._low):
            self._active_signs = np.zeros(len(self._low))

    def _solution(self, theta: Floats) -> Floats:
        """Return θ projected onto the bounds, or raise `ConvergenceError` if that fails."""
        theta = self._projected(theta)
        if not np.isfinite(theta).all() or self._violation(theta) > _MOST_VIOLATION:
            raise ConvergenceError
        return theta

    def _projected(self, theta: Floats) -> Floats:
        """Return the nearest point within the bounds, as the Hessian measures distance."""
        # Collinear columns on a large scale blur the Hessian, so one move may fall short.
        allowed = _ROUNDING
        for _ in range(1 + _MOST_CORRECTIONS):
            if self._violation(theta) <= allowed:
                break
            correction, _multipliers = self._correction(theta)
            theta = theta - correction
            allowed = _MOST_VIOLATION / 100
        return theta

    def _constraint_values(self, theta: Floats) -> Floats:
        """Return Aθ."""
        covariances = self.rows @ theta
        if self.floors:
            return np.append(covariances, self.floors.values(theta))
        return covariances

    def _violation(self, theta: Floats) -> float:
        """Return the most by which θ oversteps any bound."""
        excess = self._excess(self._constraint_values(theta))
        return float(np.abs(excess).max(initial=0))

    def _excess(self, values: Floats) -> Floats:
        """Return how far each of Aθ lies above its bounds (positive) or below them (negative)."""
        return values - values.clip(self._low, self._high)

    def _newton_step(self) -> _Step:
        """Return p = −H⁻¹g − H⁻¹Aᵀλ: the plain Newton step, corrected back within the bounds."""
        current = self._current
        plain_step = -self._curvature.solve(current.gradient[None])[0]
        correction, multipliers = self._correction(current.theta + plain_step)
        self._active_signs = np.sign(multipliers)
        move = plain_step - correction
        # A bound that rounding has overstepped costs a little to regain, which is no setback.
        overstepped = self._excess(self._constraint_values(current.theta))
        feasibility_cost = float(multipliers @ overstepped)
        predicted_decrease = feasibility_cost - float(current.gradient @ move)
        return _Step(move, predicted_decrease, feasibility_cost)

    def _correction(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return H⁻¹Aᵀλ, which brings θ within the bounds when subtracted, and λ.

        There can be hundreds of floors, so the dual problem gets only a working set of A's rows.
        The set grows until the corrected θ breaks no bound outside it.
        """
        values = self._constraint_values(theta)
        working = self._first_working_set(values)
        while True:
            rows = self._working_rows(working)
            directions = self._curvature.solve(rows)  # H⁻¹a for each row a
            multipliers = np.zeros(len(values))
            multipliers[working] = dual_multipliers(
                rows @ directions.T,
                values[working],
                self._low[working],
                self._high[working],
                guess=self._active_signs[working],
            )
            correction = multipliers[working] @ directions
            excess = self._excess(self._constraint_values(theta - correction))
            is_broken = np.abs(excess) > _ROUNDING
            if not (is_broken & ~working).any():
                return correction, multipliers
            working |= is_broken

    def _first_working_set(self, values: Floats) -> Mask:
        """Mark every covariance row, and the floors that were active or, if none, are broken."""
        n_covariances = len(self.rows)
        working = self._active_signs != 0
        if not working[n_covariances:].any():
            working |= self._excess(values) != 0
        working[:n_covariances] = True
        return working

    def _working_rows(self, working: Mask) -> Floats:
        """Return the marked rows of A, which include every covariance row, as a dense matrix."""
        working_floors = working[len(self.rows) :]
        if self.floors and working_floors.any():
            return np.vstack([self.rows, self.floors.dense_rows(working_floors)])
        return self.rows

    def _line_search(self, step: _Step) -> bool:
        """Move along the step, and return whether the loss could be lowered.

        It backtracks from α = 1 until f(θ + αp) < f(θ) + 10⁻⁴ α gᵀp (Armijo, 1966).
        """
        current = self._current
        required_decrease = _ARMIJO * step.predicted_decrease - max(step.feasibility_cost, 0)
        length = 1.0
        while length * step.predicted_decrease > np.finfo(float).eps * current.value:
            trial = self.loss.at(current.theta + length * step.move)
            if trial.value < current.value - length * required_decrease:
                self._move_to(trial)
                return True
            length /= 3
        return False

    def _move_to(self, point: Evaluation) -> None:
        """Make this the current point, and give the Hessian its quasi-Newton update."""
        step = point.theta - self._current.theta
        gradient_change = point.gradient - self._current.gradient
        if step @ gradient_change > 1e-15 * point.value:  # sᵀy > 0 keeps BFGS positive definite
            self._curvature.update(step, gradient_change)
        self._current = point
        self._is_hessian_fresh = False

    def _renew_curvature(self) -> None:
        """Compute the Hessian, or its diagonal, at the current point."""
        kind = FullCurvature if self._has_full_hessian else LimitedCurvature
        self._curvature = kind(self.loss, self._current)
        self._is_hessian_fresh = True


def dual_multipliers(
    gram: Floats, values: Floats, low: Floats, high: Floats, guess: Floats | None = None
) -> Floats:
    """Return the λ of the shortest move that brings `values` within their bounds.

    `gram` is A H⁻¹ Aᵀ. The move is −H⁻¹Aᵀλ, and takes the values to `values − gram @ λ`. λ is
    positive at an upper bound, negative at a lower, and else 0. `guess` is a guess at those signs,
    which if right saves all but one linear system.
    """
    multipliers = np.zeros(len(values))
    is_nonzero = np.diag(gram) > 0  # no move can change the value of a row of zeros
    norms = np.sqrt(np.diag(gram)[is_nonzero])
    over_high = (values - high)[is_nonzero] / norms
    under_low = (low - values)[is_nonzero] / norms
    violations = np.concatenate([over_high, under_low])
    if not (violations > 0).any():
        return multipliers

    if len(norms) == 1:  # a projection onto one slab
        excess = values - np.clip(values, low, high)
        multipliers[is_nonzero] = excess[is_nonzero] / norms**2
        return multipliers

    if guess is not None:
        guessed = _multipliers_if_active(gram, values, low, high, guess)
        if guessed is not None:
            return guessed

    unit_gram = gram[np.ix_(is_nonzero, is_nonzero)] / np.outer(norms, norms)
    multipliers[is_nonzero] = _least_distance(unit_gram, violations) / norms
    return multipliers


def _least_distance(gram: Floats, violations: Floats) -> Floats:
    """Return the multipliers of a least-distance problem whose `gram` has a unit diagonal.

    `violations` has how far each value is over its upper bound, and then under its lower; −∞ where
    there is no bound. The problem reduces to non-negative least squares (Lawson and Hanson, 1974,
    chapter 23), with one unknown for each finite bound.
    """
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    root = np.sqrt(np.maximum(eigenvalues, 0))[:, None] * eigenvectors.T  # rootᵀ root = gram
    worst = violations.max()
    is_bounded = np.isfinite(violations)

    normals = np.hstack([root, -root])[:, is_bounded]
    ridge = _DUAL_RIDGE * np.eye(is_bounded.sum())
    system = np.vstack([normals, ridge, violations[is_bounded] / worst])
    target = np.zeros(len(system))
    target[-1] = 1

    solution = np.zeros(len(violations))
    solution[is_bounded], residual = nnls(system, target, maxiter=50 * len(violations))
    at_upper, at_lower = np.split(solution * worst / residual**2, 2)
    return at_upper - at_lower


def _multipliers_if_active(
    gram: Floats, values: Floats, low: Floats, high: Floats, signs: Floats
) -> Floats | None:
    """Return λ if `signs` names the right active set, and otherwise None.

    A sign is 1 for a value that ends at its upper bound, −1 for its lower, and 0 for neither. The
    set is right if the solution meets the KKT conditions.
    """
    is_active = signs != 0
    active_bound = np.where(signs > 0, high, low)
    if not (is_active.any() and np.isfinite(active_bound[is_active]).all()):
        return None

    multipliers = np.zeros(len(values))
    active_gram = gram[np.ix_(is_active, is_active)]
    try:
        multipliers[is_active] = np.linalg.solve(active_gram, (values - active_bound)[is_active])
    except np.linalg.LinAlgError:
        return None

    moved = values - gram @ multipliers
    required = np.where(is_active, active_bound, np.clip(moved, low, high))
    is_feasible = np.abs(moved - required).max() <= _ROUNDING
    if is_feasible and (multipliers * signs >= 0).all():
        return multipliers
    return None


@dataclass(frozen=True, eq=False)
class FairPath:
    """`c` ascends; row i of `coef` and `intercept` is the model at `c[i]`."""

    c: Floats
    coef: Floats
    intercept: Floats


def spaced(largest: float, n_points: int = N_POINTS) -> Floats:
    """Return values of c from 0 to `largest`, closer together near 0, where small groups bind."""
    even = np.linspace(0, 1, n_points)
    return largest * (even + 3 * even**2) / 4


def trace(
    solver: Solver, grid: Callable[[float], Floats], progress: Progress = silent
) -> tuple[Floats, Floats]:
    """Return ascending values of c, and the solution θ at each, one a row.

    `grid` makes the values from the unconstrained model's largest covariance.
    """
    progress(0, "Fitting the unconstrained model")
    theta = solver.solve_unconstrained()
    cs = grid(solver.largest_covariance(theta))
    return cs, trace_from(solver, theta, cs, progress)


def trace_from(solver: Solver, unconstrained: Floats, cs: Floats, progress: Progress) -> Floats:
    """Return the solution θ at each ascending c, one a row, given the `unconstrained` solution.

    They are solved from the loosest down, and each starts from an extrapolation of the last three.
    """
    solved = [(solver.largest_covariance(unconstrained), unconstrained)]
    thetas = []
    for c in cs[::-1]:
        last_c, theta = solved[-1]
        if c < last_c:  # otherwise the last solution already meets this bound
            tolerance = _END_TOLERANCE if c == 0 else _PATH_TOLERANCE
            theta = solver.solve(c, _extrapolate(solved[-3:], c), tolerance)
            solved.append((c, theta))
        thetas.append(theta)
        progress(len(thetas) / len(cs), "Fitting the frontier")
    return np.array(thetas)[::-1]


def _extrapolate(solved: Sequence[tuple[float, Floats]], c: float) -> Floats:
    """Return a guess at θ(c), from Lagrange's polynomial through the `solved` pairs (c, θ).

    Where that would swing wide, the oldest pair is dropped, which lowers the degree.
    """
    nodes = [node for node, _ in solved]
    weights = []
    for node in nodes:
        factors = [(c - other) / (node - other) for other in nodes if other != node]
        weights.append(math.prod(factors))
    if np.abs(weights).sum() > _MOST_EXTRAPOLATION:
        return _extrapolate(solved[1:], c)
    return np.asarray(weights) @ np.array([theta for _, theta in solved])
