"""Logistic models along the path of c."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.constraint import covariance_rows
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.path import FairPath, spaced, trace
from fairshift.fairness.solver import Solver
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.models.training import Training
from fairshift.shift.augmentation import Blocks, with_domains
from fairshift.tables.encoding import Encoder
from fairshift.threads import one_thread

L2 = 1.0
_TO_COMPARE = 1e-6  # far finer than any difference in accuracy that could show


@dataclass(frozen=True, eq=False)
class LinearFamily:
    """One model for each point of a frontier."""

    encoder: Encoder
    path: FairPath

    def scorer(self, X: Matrix) -> Callable[[int], Floats]:
        return lambda point: expit(X @ self.path.coef[point] + self.path.intercept[point])

    @property
    def forced_constant(self) -> bool:
        """Whether c = 0 leaves the features no freedom."""
        return bool(np.abs(self.path.coef[0]).max(initial=0) < 1e-7)


@one_thread()
def fit_linear(
    training: Training, *, per_group: bool, exact_c: float | None, like: LinearFamily | None = None
) -> LinearFamily:
    """`like` is a family whose grid of c this one shares, so that their points can be pooled."""
    data, fair_to = training.data, training.fair_to
    attributes = data.people.take(fair_to.rows).attributes
    rows = covariance_rows(
        data.X[fair_to.rows], attributes, fair_to.weights, per_group=per_group, least=LEAST_GROUP
    )

    def grid(largest: float) -> Floats:
        if like is not None:
            return np.append(like.path.c[:-1], np.inf)  # the last point is always unconstrained
        cs = spaced(largest)
        return cs if exact_c is None or exact_c >= largest else np.union1d(cs, exact_c)

    path = trace(Solver(_loss(training), _in_loss_terms(training, rows)), grid)
    return LinearFamily(
        data.encoder, FairPath(path.c, *for_new(training, path.coef, path.intercept))
    )


@one_thread()
def fit_unconstrained(training: Training) -> tuple[Floats, Floats]:
    """The coefficients, in three blocks if the training has two domains, and the intercept."""
    loss = _loss(training)
    return loss.split(Solver(loss, np.empty((0, loss.size - 1))).solve(np.inf, None, _TO_COMPARE))


def for_new(training: Training, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
    """On new rows an augmented model is a plain one: shared plus new-only."""
    if training.is_new is None:
        return coef, intercept
    blocks = Blocks.of(coef)
    return blocks.shared + blocks.new_only, intercept + blocks.new_intercept


def _loss(training: Training) -> LogisticLoss:
    sample, positive = training.labelled()
    X = training.data.X[sample.rows]
    if training.is_new is not None:
        X = with_domains(X, training.is_new[sample.rows])
    return LogisticLoss(X, positive, sample.weights, L2)


def _in_loss_terms(training: Training, rows: Floats) -> Floats:
    """Constraint rows that bind the model as it serves new rows. Pooled, domains could cancel."""
    if training.is_new is None:
        return rows
    return np.hstack([rows, np.zeros_like(rows), rows, np.zeros((len(rows), 2))])
