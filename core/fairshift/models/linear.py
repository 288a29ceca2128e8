"""Logistic models along the path of c, and on past c = 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.caching import cached_property
from fairshift.fairness.closing import Approach, past_zero
from fairshift.fairness.constraint import constraint_rows
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.solver import Solver, spaced, trace
from fairshift.metrics.operating import Costs, Cutoff
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.calibration import log_odds, platt
from fairshift.models.model_path import Learner, ModelPath, Point
from fairshift.models.training import Features, Training
from fairshift.notices import Progress
from fairshift.shift.augmentation import Blocks, with_domains
from fairshift.threads import one_thread

L2 = 1.0
_TO_COMPARE = 1e-6  # far finer than any difference in accuracy that could show
_ONE_SCORE = 1e-7
_PAST_ZERO = np.linspace(1, 0, 16)[1:]


@dataclass(frozen=True, eq=False)
class LinearPath(ModelPath):
    coef: Floats
    intercept: Floats
    approaches: tuple[Approach, ...] = ()  # to each point past c = 0

    def inputs(self, features: Features) -> Matrix:
        return features.X

    def scores(self, inputs: Matrix, point: int) -> Floats:
        return expit(inputs @ self.coef[point] + self.intercept[point])

    def only(self, point: int) -> "LinearPath":
        return LinearPath(
            self.encoder, (self.points[point],), self.coef[[point]], self.intercept[[point]]
        )


@dataclass(frozen=True, eq=False)
class LinearFit:
    """The path of c. `ends` are the solver's own θ at c = 0 and with no constraint."""

    training: Training
    along_c: LinearPath
    ends: Floats

    def inputs(self, features: Features) -> Matrix:
        return features.X

    def path(self, cutoff: Cutoff, close_gap: bool, like: ModelPath | None = None) -> LinearPath:
        if not close_gap:
            return self.along_c
        approaches = like.approaches if isinstance(like, LinearPath) else ()
        coef, intercept, approaches = self._past_zero(cutoff, approaches)
        points = (Point(None, float(share - 1)) for share in _PAST_ZERO[::-1])
        return LinearPath(
            self.training.encoder,
            (*points, *self.along_c.points),
            np.vstack([coef[::-1], self.along_c.coef]),
            np.append(intercept[::-1], self.along_c.intercept),
            approaches,
        )

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        X, weights = self._rate_rows
        wanted = self.training.people.favourable_is_positive
        return thresholds_for_rates(path.scores(X, point), rates, wanted, weights)

    @cached_property
    def _rate_rows(self) -> tuple[Matrix, Floats]:
        fair_to = self.training.fair_to
        return self.training.X[fair_to.rows[fair_to.enough]], fair_to.weights[fair_to.enough]

    @one_thread()
    def _past_zero(
        self, cutoff: Cutoff, approaches: tuple[Approach, ...]
    ) -> tuple[Floats, Floats, tuple[Approach, ...]]:
        training = self.training
        X, held = training.X[training.fair_to.rows], training.held_rate(cutoff)
        chance = self.along_c.scores(X, -1)
        cut = log_odds(held.quantile(chance) if held else cutoff.value)
        # Deciding at t is deciding at ½ once positives weigh 1 − t and negatives t (Elkan, 2001).
        loss = _loss(training, Costs(2 * expit(cut), 2 * expit(-cut)))
        ends = np.column_stack([self.ends[:, :-1], self.ends[:, -1] - cut])
        thetas, approaches = past_zero(
            Solver(loss),
            ends,
            _as_served(training, X),
            training.contrasts(),
            _PAST_ZERO,
            held,
            approaches,
        )
        coef, intercept = _for_new(training, *loss.split(thetas))
        coef = _without_rounding(coef, X)
        margins = (X @ each + own for each, own in zip(coef, intercept, strict=True))
        slope, offset = np.transpose([platt(margin, chance, cutoff) for margin in margins])
        return slope[:, None] * coef, slope * intercept + offset, approaches


@dataclass(frozen=True, kw_only=True)
class LogisticLearner(Learner):
    name: str = "Logistic regression"
    has_c: bool = True

    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> list[LinearFit]:
        def part(at: int) -> Progress:
            return lambda share, task: progress((at + share) / (len(folds) + 1), task)

        final = self._fit(training, None, part(0))
        numbered = enumerate(folds, start=1)
        return [
            final,
            *(self._fit(training.without(rows), final, part(at)) for at, rows in numbered),
        ]

    @one_thread()
    def _fit(self, training: Training, like: LinearFit | None, progress: Progress) -> LinearFit:
        def grid(largest: float) -> Floats:
            if like:  # the last point is always unconstrained
                return np.array([*(point.c for point in like.along_c.points[:-1]), np.inf])
            cs, exact = spaced(largest), training.exact_c
            return cs if exact is None or exact >= largest else np.union1d(cs, exact)

        X = training.X[training.fair_to.rows]
        rows = constraint_rows(
            _as_served(training, X), training.contrasts(), per_group=training.per_group
        )
        solver = Solver(_loss(training), rows)
        cs, thetas = trace(solver, grid, progress)
        points = (Point(float(c), float(c / cs[-1]) if 0 < cs[-1] < np.inf else 1.0) for c in cs)
        coef, intercept = _for_new(training, *solver.loss.split(thetas))
        path = LinearPath(training.encoder, tuple(points), _without_rounding(coef, X), intercept)
        return LinearFit(training, path, thetas[[0, -1]])

    def plain_scores(self, training: Training, rows: Ints) -> Floats:
        coef, intercept = _for_new(training, *fit_unconstrained(training))
        return expit(training.X[rows] @ coef + intercept)


@one_thread()
def fit_unconstrained(training: Training) -> tuple[Floats, Floats]:
    """The coefficients, in three blocks if the training has two domains, and the intercept."""
    loss = _loss(training)
    return loss.split(Solver(loss).solve(np.inf, None, _TO_COMPARE))


def _without_rounding(coef: Floats, X: Matrix) -> Floats:
    """A model with no freedom left gives one score to all, or a rate would rank its rounding."""
    sample = X[:: 1 + X.shape[0] // 2000]
    return coef * (np.abs(sample @ coef.T).max(axis=0) > _ONE_SCORE)[:, None]


def _as_served(training: Training, X: Matrix) -> Matrix:
    """The constraint binds the model as it serves new rows: pooled, the domains would cancel."""
    return X if training.is_new is None else with_domains(X, is_new=True)


def _for_new(training: Training, coef: Floats, intercept: Floats) -> tuple[Floats, Floats]:
    """On new rows an augmented model is a plain one: shared plus new-only."""
    if training.is_new is None:
        return coef, intercept
    blocks = Blocks.of(coef)
    return blocks.shared + blocks.new_only, intercept + blocks.new_intercept


def _loss(training: Training, costs: Costs | None = None) -> LogisticLoss:
    sample, positive = training.labelled()
    X = training.X[sample.rows]
    if training.is_new is not None:
        X = with_domains(X, training.is_new[sample.rows])
    weights = sample.weights * (costs or Costs()).of_errors(training.people.labels[sample.rows])
    return LogisticLoss(X, positive, weights, L2)
