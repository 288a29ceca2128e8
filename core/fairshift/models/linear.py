"""Logistic models along the path of c, and on past c = 0."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.closing import Approach, past_zero
from fairshift.fairness.constraint import constraint_rows
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.path import spaced, trace
from fairshift.fairness.solver import Solver
from fairshift.models.model_path import Constraint, ModelPath, Point, Scorer
from fairshift.models.training import Training
from fairshift.shift.augmentation import Blocks, with_domains
from fairshift.tables.encoding import Encoder
from fairshift.threads import one_thread

L2 = 1.0
_TO_COMPARE = 1e-6  # far finer than any difference in accuracy that could show
_PAST_ZERO = np.linspace(1, 0, 16)[1:]


@dataclass(frozen=True, eq=False)
class LinearPath:
    encoder: Encoder
    points: tuple[Point, ...]
    coef: Floats
    intercept: Floats
    approaches: tuple[Approach, ...] = ()  # to each point past c = 0

    def scorer(self, X: Matrix) -> Scorer:
        return lambda point: expit(X @ self.coef[point] + self.intercept[point])

    def only(self, point: int) -> "LinearPath":
        return LinearPath(
            self.encoder, (self.points[point],), self.coef[[point]], self.intercept[[point]]
        )


@one_thread()
def fit_linear(
    training: Training,
    constraint: Constraint,
    like: ModelPath | None = None,
    approaches: tuple[Approach, ...] = (),
) -> LinearPath:
    """`like` is a family whose grid of c this one shares, so that their points can be pooled."""
    contrasts = training.contrasts(constraint.notion)
    X = training.data.X[training.fair_to.rows]
    if training.is_new is not None:  # bind the model as it serves new rows: pooled, domains cancel
        X = with_domains(X, np.ones(X.shape[0], bool))

    def grid(largest: float) -> Floats:
        if like is not None:  # the last point is always unconstrained
            return np.array([*(p.c for p in like.points[:-1] if p.c is not None), np.inf])
        cs, exact = spaced(largest), constraint.exact_c
        return cs if exact is None or exact >= largest else np.union1d(cs, exact)

    solver = Solver(_loss(training), constraint_rows(X, contrasts, per_group=constraint.per_group))
    cs, thetas = trace(solver, grid)
    points = [Point(float(c), float(c / cs[-1]) if 0 < cs[-1] < np.inf else 1.0) for c in cs]
    if constraint.close_gap:
        stretch, approaches = past_zero(solver, thetas, X, contrasts, _PAST_ZERO, approaches)
        thetas = np.vstack([stretch[::-1], thetas])
        points[:0] = [Point(None, float(share - 1)) for share in _PAST_ZERO[::-1]]
    coef, intercept = for_new(training, *solver.loss.split(thetas))
    return LinearPath(training.data.encoder, tuple(points), coef, intercept, approaches)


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
