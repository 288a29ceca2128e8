"""The constrained problem, written again from its definition and handed to a general solver."""

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit


def covariances(X, groups, weights=None):
    weights = np.ones(len(X)) if weights is None else weights
    Z = pd.get_dummies(pd.DataFrame(groups).astype(str)).to_numpy(float)
    centred = Z - np.average(Z, axis=0, weights=weights)
    return (centred * weights[:, None]).T @ (X - X.mean(axis=0)) / weights.sum()


def objective(X, y, coef, intercept, weights=None, l2=1.0):
    losses = np.logaddexp(0, -np.where(y, 1, -1) * (X @ coef + intercept))
    return (losses.sum() if weights is None else weights @ losses) + l2 / 2 * coef @ coef


def best_objective(X, y, A, c, weights=None, l2=1.0):
    """SLSQP's minimum, in coordinates whitened so that it converges on unscaled columns too."""
    weights = np.ones(len(X)) if weights is None else weights
    design = np.column_stack([X - X.mean(axis=0), np.ones(len(X))])
    penalty = np.append(np.full(X.shape[1], l2), 0)
    hessian = design.T @ (design * weights[:, None]) / 4 + np.diag(penalty)
    scale = np.diag(hessian) ** -0.5
    basis = scale[:, None] * np.linalg.inv(np.linalg.cholesky(hessian * np.outer(scale, scale))).T
    bounded = A @ basis[:-1]

    def value_and_gradient(point):
        theta = basis @ point
        gradient = design.T @ (weights * (expit(design @ theta) - y)) + penalty * theta
        return objective(design[:, :-1], y, theta[:-1], theta[-1], weights, l2), basis.T @ gradient

    if c == 0:  # SLSQP needs its equalities independent
        _, sizes, directions = np.linalg.svd(bounded, full_matrices=False)
        rows, kind, offset = directions[sizes > 1e-9 * sizes.max()], "eq", 0
    else:
        norms = np.tile(np.linalg.norm(bounded, axis=1), 2)
        rows, kind, offset = np.vstack([bounded, -bounded]) / norms[:, None], "ineq", c / norms
    found = minimize(
        value_and_gradient,
        np.zeros(len(basis)),
        jac=True,
        method="SLSQP",
        constraints={"type": kind, "fun": lambda p: offset + rows @ p, "jac": lambda p: rows},
        options={"ftol": 1e-11, "maxiter": 3000},
    )
    return found.fun
