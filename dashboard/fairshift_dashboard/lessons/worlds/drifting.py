"""Reweighting as two populations move apart, and two ways to hand weights to gradient descent."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats
from fairshift.fairness.estimator import FairLinearClassifier
from fairshift.shift.weights import Reweighting, reweigh
from fairshift_datasets.synthetic import two_populations

DISTANCES = np.arange(25) / 4  # between the populations' means, in standard deviations
EACH = 1000  # rows in each population
RACE_STEPS = 3000
_RACE_DISTANCE = 1.5
_RUNS = 100
_LEARNING_RATE = 0.3


@dataclass(frozen=True, eq=False)
class Step:
    """Two populations at one distance, and the weights that make the old resemble the new.

    `p_old` is the discriminator's p(old | x) for each old row. The accuracies are on the new rows,
    whose outcomes no model is trained on: of a model of the old rows as they are, of one of the
    reweighted old rows, and of answering no for everyone.
    """

    old: Floats
    new: Floats
    reweighting: Reweighting
    p_old: Floats
    accuracy_before: float
    accuracy_after: float
    accuracy_of_no: float


def step_at(distance: float, seed: int = 0) -> Step:
    table = two_populations(seed, EACH, distance)
    X = table[["x1", "x2"]].to_numpy()
    old, new = np.split(X, 2)
    y_old, y_new = np.split((table["outcome"] == "yes").to_numpy(), 2)
    reweighting = reweigh(old, new, None, seed)
    before = FairLinearClassifier().fit(old, y_old)
    after = FairLinearClassifier().fit(old, y_old, sample_weight=reweighting.weights)
    return Step(
        old,
        new,
        reweighting,
        p_old=1 / (1 + np.asarray(reweighting.odds)),
        accuracy_before=before.score(new, y_new),
        accuracy_after=after.score(new, y_new),
        accuracy_of_no=float(np.mean(~y_new)),
    )


def moving_apart(seed: int = 0) -> list[Step]:
    """Return a step for each of the `DISTANCES`. All have the same old rows."""
    return [step_at(distance, seed) for distance in DISTANCES]


def race(seed: int = 0) -> tuple[Floats, Floats]:
    """Return how far stochastic gradient descent is from the best weighted model, at each step.

    The first array is for scaling each step by its row's weight, and the second for drawing rows
    in proportion to their weights. Each is a mean over many runs of logistic regression.
    """
    old = two_populations(seed, EACH, _RACE_DISTANCE).iloc[:EACH]
    X = np.column_stack([old[["x1", "x2"]], np.ones(EACH)])  # the ones are for the intercept
    y = (old["outcome"] == "yes").to_numpy()
    weights = (old["true weight"] / old["true weight"].mean()).to_numpy()
    best = FairLinearClassifier(l2=0).fit(X[:, :2], y, sample_weight=weights)
    best_theta = np.append(best.coef_, best.intercept_)
    rng = np.random.default_rng(seed)

    def descend(draw_probabilities: Floats | None, step_scales: Floats) -> Floats:
        theta = np.zeros((_RUNS, 3))
        distances = []
        for rows in rng.choice(EACH, (RACE_STEPS, _RUNS), p=draw_probabilities):  # one for each run
            margins = (X[rows] * theta).sum(axis=1)
            residuals = expit(margins) - y[rows]
            theta -= _LEARNING_RATE * (step_scales[rows] * residuals)[:, None] * X[rows]
            distances.append(np.linalg.norm(theta - best_theta, axis=1).mean())
        return np.array(distances)

    by_scaling = descend(draw_probabilities=None, step_scales=weights)
    by_sampling = descend(draw_probabilities=weights / weights.sum(), step_scales=np.ones(EACH))
    return by_scaling, by_sampling
