"""Reweighting as two populations move apart, and two ways to hand weights to gradient descent."""

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.shift.weights import Reweighting, reweigh
from fairshift_datasets.synthetic import two_populations

DISTANCES = np.arange(25) / 4
EACH = 1000
RACE_STEPS = 3000
_RUNS = 100


def moving_apart(seed: int = 0) -> list[tuple[Floats, Floats, Reweighting]]:
    """The old rows, the new rows and the weights, at each distance."""
    steps = []
    for distance in DISTANCES:
        old, new = np.split(two_populations(seed, EACH, distance)[["x1", "x2"]].to_numpy(), 2)
        steps.append((old, new, reweigh(old, new, None, seed)))
    return steps


def race(seed: int = 0) -> tuple[Floats, Floats]:
    """The mean distance from the best weighted model: by scaled steps, and by weighted draws."""
    old = two_populations(seed, EACH, 1.5).iloc[:EACH]
    X, y = np.column_stack([old[["x1", "x2"]], np.ones(EACH)]), (old["outcome"] == "yes").to_numpy()
    weights = (old["true weight"] / old["true weight"].mean()).to_numpy()
    best = FairLinearClassifier(l2=0).fit(X[:, :2], y, sample_weight=weights)
    target, rng = np.append(best.coef_, best.intercept_), np.random.default_rng(seed)

    def descend(chances: Floats | None, scales: Floats) -> Floats:
        theta, distances = np.zeros((_RUNS, 3)), []
        for rows in rng.choice(EACH, (RACE_STEPS, _RUNS), p=chances):
            error = expit((X[rows] * theta).sum(axis=1)) - y[rows]
            theta -= 0.3 * (scales[rows] * error)[:, None] * X[rows]
            distances.append(np.linalg.norm(theta - target, axis=1).mean())
        return np.array(distances)

    return descend(None, weights), descend(weights / weights.sum(), np.ones(EACH))
