"""The solutions from c = 0 to the unconstrained model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats
from fairshift.fairness.solver import ALONG_PATH, Solver
from fairshift.notices import Progress, silent

N_POINTS = 51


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
    cs = grid(solver.largest_covariance(free))
    thetas = []
    for theta in solver.path(cs[::-1], free):
        thetas.append(theta)
        progress(len(thetas) / len(cs), "Fitting the frontier")
    return cs, np.array(thetas)[::-1]
