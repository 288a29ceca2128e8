"""Models that are linear in their features, along the path of c and on past c = 0."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from fairshift.arrays import Floats, Ints, Mask, Matrix, weighted_quantiles
from fairshift.caching import cached_property
from fairshift.fairness.closing import Approach, past_zero
from fairshift.fairness.constraint import constraint_rows
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.solver import Floors, Solver, spaced, trace
from fairshift.metrics.operating import Costs, Cutoff
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.agreement import first_agreeing, strays
from fairshift.models.calibration import log_odds, platt
from fairshift.models.curves import Curves
from fairshift.models.model_path import Learner, ModelPath, Point
from fairshift.models.training import Features, Training
from fairshift.notices import Progress
from fairshift.shift.augmentation import Blocks, with_domains
from fairshift.threads import one_thread

L2 = 1.0
_TO_COMPARE = 1e-6  # far finer than any difference in accuracy that could show
_ONE_SCORE = 1e-7
_SKILL_LEFT = 0.1  # of the unconstrained model's, under which a model has lost it all
_ROWS_TO_AGREE = 10_000
_PAST_ZERO = np.linspace(1, 0, 16)[1:]


@dataclass(frozen=True, eq=False)
class LinearPath(ModelPath):
    """`coef` is on the features that `curves` makes."""

    coef: Floats
    intercept: Floats
    curves: Curves
    approaches: tuple[Approach, ...] = ()  # to each point past c = 0

    def inputs(self, features: Features) -> Matrix:
        return self.curves.expand(features.X)

    def scores(self, inputs: Matrix, point: int) -> Floats:
        margin = inputs @ self.coef[point] + self.intercept[point]
        # People on a flat stretch are tied, and a threshold must not rank their rounding errors.
        return expit(margin.round(9) if self.curves.each else margin)

    def only(self, point: int) -> "LinearPath":
        coef, intercept = self.coef[[point]], self.intercept[[point]]
        return LinearPath(self.encoder, (self.points[point],), coef, intercept, self.curves)

    def parts(self, X: Matrix, point: int) -> Floats:
        """By row of the encoder's features and by column, what the column adds to the margin."""
        owners = self.curves.owners
        shape = len(owners), len(self.encoder.encodings)
        by_column = sparse.csr_array((self.coef[point], (np.arange(len(owners)), owners)), shape)
        return (self.curves.expand(X) @ by_column).toarray()


@dataclass(frozen=True, eq=False)
class Shape:
    """A model's features, their penalty, and the floors that keep each curve to its sign."""

    curves: Curves
    penalty: Matrix = L2
    rough_fit: tuple[Floats, Floats] | None = None
    floors: Floors | None = None
    signs: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class LinearFit:
    """The path of c. `ends` are the solver's own θ at c = 0 and with no constraint.

    The path ends at the `least` c, and has a stricter point only if that was asked for. If it
    `ends_apart`, that is where its folds stop agreeing. It can still go on past c = 0 if it
    `keeps_skill` down to there, since each of those points is checked at the operating point.
    """

    training: Training
    shape: Shape
    along_c: LinearPath
    ends: Floats
    first_with_skill: int
    least: float = 0.0
    ends_apart: bool = False
    keeps_skill: bool = True

    def inputs(self, features: Features) -> Matrix:
        return self.along_c.inputs(features)

    def plain_scores(self, inputs: Matrix) -> Floats:
        return self.along_c.scores(inputs, -1)

    def path(self, cutoff: Cutoff, close_gap: bool, like: ModelPath | None = None) -> LinearPath:
        can_go_on = self.keeps_skill and self.least < (self.along_c.points[-1].c or np.inf)
        if not (like.points[0].is_past_zero if like else close_gap and can_go_on):
            return self.along_c
        approaches = like.approaches if isinstance(like, LinearPath) else ()
        coef, intercept, approaches = self._past_zero(cutoff, approaches)
        points = (Point(None, float(share - 1)) for share in _PAST_ZERO[::-1])
        return LinearPath(
            self.training.encoder,
            (*points, *self.along_c.points),
            np.vstack([coef[::-1], self.along_c.coef]),
            np.append(intercept[::-1], self.along_c.intercept),
            self.shape.curves,
            approaches,
        )

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        X, weights = self._rate_rows
        wanted = self.training.people.favourable_is_positive
        return thresholds_for_rates(path.scores(X, point), rates, wanted, weights)

    @cached_property
    def _rate_rows(self) -> tuple[Matrix, Floats]:
        fair_to = self.training.fair_to
        X = self.shape.curves.expand(self.training.X[fair_to.rows[fair_to.enough]])
        return X, fair_to.weights[fair_to.enough]

    @one_thread()
    def _past_zero(
        self, cutoff: Cutoff, approaches: tuple[Approach, ...]
    ) -> tuple[Floats, Floats, tuple[Approach, ...]]:
        training = self.training
        X = self.shape.curves.expand(training.X[training.fair_to.rows])
        held = training.held_rate(cutoff)
        chance = self.along_c.scores(X, -1)
        cut = log_odds(held.quantile(chance) if held else cutoff.value)
        # Deciding at t is deciding at ½ once positives weigh 1 − t and negatives t (Elkan, 2001).
        loss = _loss(training, self.shape, X, Costs(2 * expit(cut), 2 * expit(-cut)))
        ends = np.column_stack([self.ends[:, :-1], self.ends[:, -1] - cut])
        thetas, approaches = past_zero(
            Solver(loss, floors=self.shape.floors),
            ends,
            _as_served(training, X),
            training.contrasts(),
            _PAST_ZERO,
            held,
            approaches,
        )
        coef, intercept = served_coefficients(training, *loss.split(thetas))
        coef = _without_rounding(coef, X)
        margins = (X @ each + own for each, own in zip(coef, intercept, strict=True))
        slope, offset = np.transpose([platt(margin, chance, cutoff) for margin in margins])
        return slope[:, None] * coef, slope * intercept + offset, approaches


@dataclass(frozen=True, kw_only=True)
class LinearLearner(Learner):
    """Logistic regression, which a subclass can give other features and directions."""

    name: str = "Logistic regression"
    has_c: bool = True

    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> list[LinearFit]:
        """All paths end before any loses its skill to directions, and before they disagree."""

        def part(at: int) -> Progress:
            return lambda share, task: progress((at + share) / (len(folds) + 1), task)

        def down_to(least: float) -> list[LinearFit]:
            final = self._fit(training, None, least, part(0))
            others = enumerate(map(training.without, folds), start=1)
            return [final, *(self._fit(each, final, least, part(at)) for at, each in others)]

        fits = down_to(0)
        skilled = max(each.first_with_skill for each in fits)
        agreeing = _first_agreeing(training, fits, folds) if folds else 0
        if not (least := fits[0].along_c.points[max(skilled, agreeing)].c):
            return fits
        final, *others = down_to(least)
        final = replace(final, least=least, ends_apart=agreeing > skilled, keeps_skill=not skilled)
        return [final, *others]

    def shape(self, training: Training) -> Shape:
        return Shape(Curves(training.encoder))

    def directed(
        self, shape: Shape, solver: Solver, training: Training, like: Shape | None
    ) -> Shape:
        """With any floors, which the solver gets too."""
        return shape

    @one_thread()
    def _fit(
        self, training: Training, like: LinearFit | None, least: float, progress: Progress
    ) -> LinearFit:
        exact = training.exact_c

        def grid(largest: float) -> Floats:
            if like:  # where that is unconstrained, so is this, whatever its own covariance
                return np.array(
                    [np.inf if p.is_unconstrained else p.c for p in like.along_c.points]
                )
            cs = spaced(largest) * (1 - least / (largest or 1)) + least
            cs[-1] = largest
            return cs if exact is None or exact >= largest else np.union1d(cs, exact)

        shape, fair_to = self.shape(training), training.fair_to
        X = shape.curves.expand(training.X[fair_to.rows])
        rows = constraint_rows(
            _as_served(training, X), training.contrasts(), per_group=training.per_group
        )
        solver = _solver(training, shape, X, rows)
        shape = self.directed(shape, solver, training, like.shape if like else None)
        cs, thetas = trace(solver, grid, progress)
        first = _first_with_skill(solver.loss, thetas) if shape.floors else 0
        points = (Point(float(c), float(c / cs[-1]) if 0 < cs[-1] < np.inf else 1.0) for c in cs)
        coef, intercept = served_coefficients(training, *solver.loss.split(thetas))
        coef = _without_rounding(coef, X)
        path = LinearPath(training.encoder, tuple(points), coef, intercept, shape.curves)
        return LinearFit(training, shape, path, thetas[[0, -1]], first)

    @one_thread()
    def plain_scores(self, training: Training, rows: Ints) -> Floats:
        shape = self.shape(training)
        coef, intercept = served_coefficients(training, *fit_unconstrained(training, shape))
        return expit(shape.curves.expand(training.X[rows]) @ coef + intercept)


@one_thread()
def fit_unconstrained(training: Training, shape: Shape | None = None) -> tuple[Floats, Floats]:
    """The coefficients, in three blocks if the training has two domains, and the intercept."""
    solver = _solver(training, shape or Shape(Curves(training.encoder)))
    return solver.loss.split(solver.solve(np.inf, None, _TO_COMPARE))


def _solver(
    training: Training, shape: Shape, fair_X: Matrix | None = None, rows: Floats | None = None
) -> Solver:
    loss, start = _loss(training, shape, fair_X), None
    if shape.rough_fit:
        coef, intercept = shape.rough_fit  # with two domains, it is their shared part
        start = loss.joined(np.pad(coef, (0, loss.size - 1 - len(coef))), intercept)
    return Solver(loss, rows, start=start)


def _first_with_skill(loss: LogisticLoss, thetas: Floats) -> int:
    """The strictest model whose margins still go with the labels, short of the loosest half."""

    def skill(theta: Floats) -> float:
        margin = loss.design.times(theta)
        (spread, together), _ = np.cov(margin, loss.positive, aweights=loss.weights)
        return together / spread**0.5 if spread > _ONE_SCORE**2 else 0.0

    least = _SKILL_LEFT * skill(thetas[-1])
    strict = enumerate(thetas[: len(thetas) // 2])
    return next((at for at, theta in strict if skill(theta) >= least), 0)


def _first_agreeing(training: Training, fits: Sequence[LinearFit], folds: Sequence[Ints]) -> int:
    """The operating point is not yet known, so the models are compared at both defaults."""
    every = 1 + sum(map(len, folds)) // _ROWS_TO_AGREE
    folds = [rows[::every] for rows in folds]
    rows = np.concatenate(folds)
    weights = training.people.sampling.take(rows).masses
    fold_of = np.repeat(np.arange(len(folds)), list(map(len, folds)))

    def margins(fit: LinearFit) -> Floats:
        """By point and row."""
        path = fit.along_c
        return (path.inputs(training.features[rows]) @ path.coef.T + path.intercept).T.round(9)

    def held_out(by_fold: Iterable[Matrix]) -> Matrix:
        return np.concatenate([each[..., fold_of == at] for at, each in enumerate(by_fold)], -1)

    final, *others = map(margins, fits)
    chances = expit(held_out(each[-1] for each in others))
    negative_share = np.array([1 - np.average(chances, weights=weights)])

    def decisions(margin: Floats) -> Mask:
        """By point and row: at the labels' rate, and at a score of ½."""
        cuts = np.array([weighted_quantiles(each, negative_share, weights) for each in margin])
        return np.array([margin > cuts, margin >= 0])

    by_cut = zip(decisions(final), held_out(map(decisions, others)), strict=True)
    return max(first_agreeing(strays(*pair, chances, weights)) for pair in by_cut)


def _without_rounding(coef: Floats, X: Matrix) -> Floats:
    """A model with no freedom left gives one score to all, or a rate would rank its rounding."""
    sample = X[:: 1 + X.shape[0] // 2000]
    return coef * (np.abs(sample @ coef.T).max(axis=0) > _ONE_SCORE)[:, None]


def _as_served(training: Training, X: Matrix) -> Matrix:
    """The constraint binds the model as it serves new rows: pooled, the domains would cancel."""
    return X if training.is_new is None else with_domains(X, is_new=True)


def on_theta(training: Training, rows: Matrix) -> Matrix:
    """Sparse rows on the served coefficients become rows on the solver's θ, with its intercepts."""
    blank, intercepts = rows * 0, sparse.csr_array((rows.shape[0], 1))
    blocks = [rows] if training.is_new is None else [rows, blank, rows, intercepts, intercepts]
    return sparse.hstack([*blocks, intercepts], format="csr")


def served_coefficients(
    training: Training, coef: Floats, intercept: Floats
) -> tuple[Floats, Floats]:
    """On new rows an augmented model is a plain one: shared plus new-only."""
    if training.is_new is None:
        return coef, intercept
    blocks = Blocks.of(coef)
    return blocks.shared + blocks.new_only, intercept + blocks.new_intercept


def _loss(
    training: Training, shape: Shape, fair_X: Matrix | None = None, costs: Costs | None = None
) -> LogisticLoss:
    """`fair_X` has the features of the rows to be fair to, which are often the same rows."""
    sample, positive = training.labelled()
    is_same = fair_X is not None and np.array_equal(sample.rows, training.fair_to.rows)
    X = fair_X if is_same else shape.curves.expand(training.X[sample.rows])
    penalty = shape.penalty
    if training.is_new is not None:
        X = with_domains(X, training.is_new[sample.rows])
        if sparse.issparse(penalty):
            penalty = sparse.block_diag([penalty, penalty, penalty, L2 * np.eye(2)])
    weights = sample.weights * (costs or Costs()).of_errors(training.people.labels[sample.rows])
    return LogisticLoss(X, positive, weights, penalty)
