"""The quadratic programme of one Newton step, solved in its small dual."""

import numpy as np
from scipy.optimize import nnls

from fairshift.arrays import Floats

_SLACK = 1e-7  # its square is added to the dual's diagonal, since A's rows are often dependent


def multipliers(gram: Floats, values: Floats, low: Floats, high: Floats) -> Floats:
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
