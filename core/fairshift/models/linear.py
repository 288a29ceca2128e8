"""Logistic regression under the covariance constraint, for every threshold c and on past c = 0.

The path of c minimises the penalised log loss subject to |cov(group, margin)| ≤ c (Zafar and
others, 2017). Zero covariance still leaves a gap in decision rates, which the points past c = 0
close at one operating point (see `fairness/closing.py`).

Two sets of coefficients appear here. The solver's θ is on centred features and, under feature
augmentation, has a shared, an old and a new block. The "served" coefficients are those of the plain
model that scores new rows.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse
from scipy.special import expit

from fairshift.arrays import Floats, Ints, Mask, Matrix, weighted_quantiles
from fairshift.caching import cached_property
from fairshift.fairness.closing import Approach, past_zero
from fairshift.fairness.constraint import constraint_rows
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.solver import Floors, Solver, spaced, trace_from
from fairshift.metrics.operating import Costs, Cutoff
from fairshift.metrics.thresholds import thresholds_for_rates
from fairshift.models.agreement import first_agreeing, strays
from fairshift.models.calibration import log_odds, platt
from fairshift.models.curves import Curves
from fairshift.models.model_path import Learner, ModelPath, Point
from fairshift.models.training import Features, Training
from fairshift.notices import Progress
from fairshift.shift.augmentation import Blocks, with_domains
from fairshift.shift.two_domains import TwoDomainLoss
from fairshift.threads import in_parallel, one_thread, only_here

L2 = 1.0  # the ridge penalty, as in scikit-learn's default of C = 1
_COMPARISON_TOLERANCE = 1e-6  # the solver's; far finer than any difference in accuracy that shows
MARGIN_DECIMALS = 9  # margins are rounded to these, so that rounding error breaks no tie
_CONSTANT_MARGIN = 1e-7  # margins that vary by less are one score for everyone
_ROWS_FOR_CONSTANT = 2000  # at most, to see whether they do
_SKILL_LEFT = 0.1  # of the unconstrained model's, under which a model has lost it all
_ROWS_TO_AGREE = 10_000  # at most, to compare the final models with the folds'
_SHARES_PAST_ZERO = np.linspace(1, 0, 16)[1:]  # of the gap at c = 0, left by each further point
POINTS_PAST_ZERO = len(_SHARES_PAST_ZERO)


@dataclass(frozen=True, eq=False)
class LinearPath(ModelPath):
    """Linear models, with a row of `coef` for each point, on the features that `curves` makes."""

    coef: Floats
    intercept: Floats
    curves: Curves
    approaches: tuple[Approach, ...] = ()  # to each point past c = 0

    def inputs(self, features: Features) -> Matrix:
        return self.curves.expand(features.X)

    def scores(self, inputs: Matrix, point: int) -> Floats:
        """Return each row's probability of the positive class, by the model at index `point`."""
        margin = inputs @ self.coef[point] + self.intercept[point]
        has_curves = bool(self.curves.each)  # a piecewise-linear curve for some numeric column
        if has_curves:
            # People on a flat segment are tied, and a threshold must not rank rounding errors.
            margin = margin.round(MARGIN_DECIMALS)
        return expit(margin)

    def only(self, point: int) -> "LinearPath":
        coef, intercept = self.coef[[point]], self.intercept[[point]]
        return LinearPath(self.encoder, (self.points[point],), coef, intercept, self.curves)

    def parts(self, X: Matrix, point: int) -> Floats:
        """Return, by row and table column, what the column adds to one model's margin.

        X has the encoder's features.
        """
        column_of_coef = self.curves.owners
        n_coef = len(column_of_coef)
        entries = (self.coef[point], (np.arange(n_coef), column_of_coef))
        coef_by_column = sparse.csr_array(entries, (n_coef, len(self.encoder.encodings)))
        return (self.curves.expand(X) @ coef_by_column).toarray()


@dataclass(frozen=True, eq=False)
class Shape:
    """The form of a linear model: its features, and their `penalty` as a number or a matrix.

    `rough_fit` has coefficients and an intercept to start from. `floors` are monotonicity
    constraints, and `signs` the direction of each trend that they hold.
    """

    curves: Curves
    penalty: Matrix = L2
    rough_fit: tuple[Floats, Floats] | None = None
    floors: Floors | None = None
    signs: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class LinearFit:
    """The models `along_c`, and what is needed to go on past c = 0 at any operating point.

    `ends` are the solver's own θ at c = 0 and with no constraint. `first_with_skill` is the index
    of the strictest model whose margins still go with the labels.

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

    def unconstrained_scores(self, inputs: Matrix) -> Floats:
        """Return the unconstrained model's scores."""
        return self.along_c.scores(inputs, -1)

    def path(self, cutoff: Cutoff, close_gap: bool, like: ModelPath | None = None) -> LinearPath:
        """Return the models along c, after those past c = 0 if `close_gap` asks for them.

        A fold's path follows `like`, the final model's, in whether and how it goes past c = 0.
        """
        if like:
            goes_past_zero = like.points[0].is_past_zero
        else:
            goes_past_zero = close_gap and self.can_go_past_zero
        if not goes_past_zero:
            return self.along_c

        approaches = like.approaches if isinstance(like, LinearPath) else ()
        coef, intercept, approaches = self._past_zero(cutoff, approaches)
        # They were fitted from the loosest, and a path starts with its strictest.
        points = [Point(None, float(share - 1)) for share in _SHARES_PAST_ZERO[::-1]]
        return LinearPath(
            self.training.encoder,
            (*points, *self.along_c.points),
            np.vstack([coef[::-1], self.along_c.coef]),
            np.append(intercept[::-1], self.along_c.intercept),
            self.shape.curves,
            approaches,
        )

    def thresholds(self, path: ModelPath, point: int, rates: Floats) -> Floats:
        """Return the threshold for each selection rate: a quantile of the training scores."""
        X, weights = self._rate_rows
        favourable_is_positive = self.training.people.favourable_is_positive
        return thresholds_for_rates(path.scores(X, point), rates, favourable_is_positive, weights)

    @property
    def can_go_past_zero(self) -> bool:
        """Whether the strict models keep their skill, and the path was not cut to one point."""
        largest_c = self.along_c.points[-1].c
        if largest_c and self.least >= largest_c:
            return False
        return self.keeps_skill

    @cached_property
    def _rate_rows(self) -> tuple[Matrix, Floats]:
        """The features and weights of the rows on which a selection rate is measured."""
        fair_to = self.training.fair_to
        X = self.shape.curves.expand(self.training.X[fair_to.rows[fair_to.enough]])
        return X, fair_to.weights[fair_to.enough]

    @one_thread()
    def _past_zero(
        self, cutoff: Cutoff, approaches: tuple[Approach, ...]
    ) -> tuple[Floats, Floats, tuple[Approach, ...]]:
        """Return the coefficients, intercepts and approaches of the models past c = 0.

        They run from the loosest to the strictest. Platt scaling makes their scores probabilities.
        """
        training = self.training
        X = self.shape.curves.expand(training.X[training.fair_to.rows])
        held = training.held_rate(cutoff)
        probability = self.along_c.scores(X, -1)
        threshold = held.quantile(probability) if held else cutoff.value
        threshold_logit = log_odds(threshold)

        # Deciding at t is deciding at ½ once positives weigh 1 − t and negatives t (Elkan, 2001).
        costs = Costs(2 * expit(threshold_logit), 2 * expit(-threshold_logit))
        loss = _loss(training, self.shape, X, costs)
        shifted_ends = np.column_stack([self.ends[:, :-1], self.ends[:, -1] - threshold_logit])
        thetas, approaches = past_zero(
            Solver(loss, floors=self.shape.floors),
            shifted_ends,
            _as_served(training, X),
            training.contrasts(),
            _SHARES_PAST_ZERO,
            held,
            approaches,
        )
        coef, intercept = served_coefficients(training, *loss.split(thetas))
        coef = _zeroed_if_constant(coef, _some_rows(X))

        scalings = []
        for model_coef, model_intercept in zip(coef, intercept, strict=True):
            scalings.append(platt(X @ model_coef + model_intercept, probability, cutoff))
        slope, offset = np.transpose(scalings)
        return slope[:, None] * coef, slope * intercept + offset, approaches


@dataclass(frozen=True, kw_only=True)
class LinearLearner(Learner):
    """Logistic regression, which a subclass can give other features and directions."""

    name: str = "Logistic regression"
    has_c: bool = True

    def fit(self, training: Training, folds: Sequence[Ints], progress: Progress) -> list[LinearFit]:
        """Return the fit on all the rows, and then one without each fold's rows.

        The paths first run down to c = 0. If on the way any loses its skill to its monotonicity
        constraints, or the final one strays from the folds, all are fitted again to end before it.
        """
        fits = self._fit_all(training, folds, 0, progress)
        first_skilled = max(fit.first_with_skill for fit in fits)
        first_agreed = _first_agreeing(training, fits, folds) if folds else 0
        least_c = fits[0].along_c.points[max(first_skilled, first_agreed)].c
        if not least_c:
            return fits

        final, *fold_fits = self._fit_all(training, folds, least_c, progress)
        final = replace(
            final,
            least=least_c,
            ends_apart=first_agreed > first_skilled,
            keeps_skill=first_skilled == 0,
        )
        return [final, *fold_fits]

    def shape(self, training: Training) -> Shape:
        """Return the model's features and penalty. Here they are the encoder's, with no curves."""
        return Shape(Curves(training.encoder))

    def directed(
        self, shape: Shape, solver: Solver, training: Training, like: Shape | None
    ) -> Shape:
        """Return the shape with any monotonicity constraints, which a subclass sets on the solver.

        Logistic regression has none.
        """
        return shape

    @one_thread()
    def unconstrained_scores(self, training: Training, rows: Ints) -> Floats:
        """Fit only the unconstrained model, and return its scores for these rows."""
        shape = self.shape(training)
        coef, intercept = served_coefficients(training, *fit_unconstrained(training, shape))
        return expit(shape.curves.expand_to_fit(training.X[rows]) @ coef + intercept)

    @one_thread()
    def _fit_all(
        self, training: Training, folds: Sequence[Ints], least_c: float, progress: Progress
    ) -> list[LinearFit]:
        """Return the final fit down to `least_c`, and then each fold's at the same values of c.

        The folds need only the final fit's signs and its values of c, which its unconstrained model
        settles. From there on, the paths are traced side by side.
        """
        progress = only_here(progress)

        def report(fits_done: int, share: float, task: str) -> None:
            progress((fits_done + share) / (len(folds) + 1), task)

        progress(0, "Fitting the unconstrained model")
        final = self._begin(training, None)
        largest_c = final.solver.largest_covariance(final.unconstrained)
        cs = _new_grid(least_c, largest_c, training.exact_c)
        fold_cs = _same_grid(_points(cs))

        def fit_fold(number: int, rows: Ints) -> LinearFit:
            begun = self._begin(training.without(rows), final.shape)
            return begun.traced(fold_cs, partial(report, number))

        fold_jobs = [partial(fit_fold, number, rows) for number, rows in enumerate(folds, start=1)]
        return in_parallel([partial(final.traced, cs, partial(report, 0)), *fold_jobs])

    def _begin(self, training: Training, like: Shape | None) -> "_BegunFit":
        """Fit as far as the unconstrained model. A fold is given `like`, the final fit's shape."""
        shape = self.shape(training)
        X = shape.curves.expand(training.X[training.fair_to.rows])
        constraint = constraint_rows(
            _as_served(training, X), training.contrasts(), per_group=training.per_group
        )
        solver = _solver(training, shape, X, constraint)
        shape = self.directed(shape, solver, training, like)
        return _BegunFit(training, shape, solver, solver.solve_unconstrained(), _some_rows(X))


@dataclass(frozen=True, eq=False)
class _BegunFit:
    """A solver that has reached the `unconstrained` θ. `some_rows` are of the model's features."""

    training: Training
    shape: Shape
    solver: Solver
    unconstrained: Floats
    some_rows: Matrix

    def traced(self, cs: Floats, progress: Progress) -> LinearFit:
        """Return the whole fit, with a model at each of these ascending values of c."""
        loss = self.solver.loss
        thetas = trace_from(self.solver, self.unconstrained, cs, progress)
        first_skilled = _first_with_skill(loss, thetas) if self.shape.floors else 0
        coef, intercept = served_coefficients(self.training, *loss.split(thetas))
        coef = _zeroed_if_constant(coef, self.some_rows)
        path = LinearPath(self.training.encoder, _points(cs), coef, intercept, self.shape.curves)
        return LinearFit(self.training, self.shape, path, thetas[[0, -1]], first_skilled)


def _new_grid(least_c: float, largest_c: float, exact_c: float | None) -> Floats:
    """Return ascending values of c from the least to the largest, with any that the user gave."""
    cs = spaced(largest_c) * (1 - least_c / (largest_c or 1)) + least_c
    cs[-1] = largest_c  # exactly, whatever the rounding
    if exact_c is None or exact_c >= largest_c:
        return cs
    return np.union1d(cs, exact_c)


def _same_grid(points: Sequence[Point]) -> Floats:
    """Return these points' values of c, for a fold.

    Where the final model is unconstrained so is the fold's, whatever its own covariance.
    """
    return np.array([np.inf if point.is_unconstrained else point.c for point in points])


def _points(cs: Floats) -> tuple[Point, ...]:
    """Return a point for each ascending c, with its share of the largest."""
    largest_c = cs[-1]
    if 0 < largest_c < np.inf:
        return tuple(Point(float(c), float(c / largest_c)) for c in cs)
    return tuple(Point(float(c), 1.0) for c in cs)


@one_thread()
def fit_unconstrained(training: Training, shape: Shape | None = None) -> tuple[Floats, Floats]:
    """Return the coefficients and the intercept of the model with no fairness constraint.

    If the training has two domains, the coefficients are on the augmented features.
    """
    shape = shape or Shape(Curves(training.encoder))
    if training.is_new is None:
        solver = _solver(training, shape)
    else:
        solver = _two_domain_solver(training, training.is_new, shape)
    return solver.loss.split(solver.solve(np.inf, tolerance=_COMPARISON_TOLERANCE))


def _two_domain_solver(training: Training, is_new: Mask, shape: Shape) -> Solver:
    """Return a solver of the augmented model, which takes no constraint but is far quicker."""
    sample, positive = training.labelled()

    def loss_on(kept: Mask) -> LogisticLoss:
        X = shape.curves.expand_to_fit(training.X[sample.rows[kept]])
        return LogisticLoss(X, positive[kept], sample.weights[kept], penalty=0.0)

    in_new = is_new[sample.rows]
    loss = TwoDomainLoss(loss_on(~in_new), loss_on(in_new), shape.penalty, L2)
    return Solver(loss, start=loss.joined(*shape.rough_fit) if shape.rough_fit else None)


def _solver(
    training: Training, shape: Shape, fair_X: Matrix | None = None, constraint: Floats | None = None
) -> Solver:
    """Return a solver that starts from the shape's rough fit, if any. `fair_X` is as in `_loss`."""
    loss = _loss(training, shape, fair_X)
    start = None
    if shape.rough_fit:
        coef, intercept = shape.rough_fit
        # With two domains it fills the shared block, and the others start at 0.
        padded = np.pad(coef, (0, loss.size - 1 - len(coef)))
        start = loss.joined(padded, intercept)
    return Solver(loss, constraint, start=start)


def _first_with_skill(loss: LogisticLoss, thetas: Floats) -> int:
    """Return the index of the strictest model whose margins still correlate with the labels.

    `thetas` run from the strictest to the unconstrained. Only the stricter half is searched, and if
    none of those has skill the answer is 0, which cuts nothing from the path.
    """

    def skill(theta: Floats) -> float:
        """Return the margin's correlation with the label, times the label's standard deviation."""
        margin = loss.design.times(theta)
        variance, covariance = np.cov(margin, loss.positive, aweights=loss.weights)[0]
        return covariance / variance**0.5 if variance > _CONSTANT_MARGIN**2 else 0.0

    least_skill = _SKILL_LEFT * skill(thetas[-1])
    for index, theta in enumerate(thetas[: len(thetas) // 2]):
        if skill(theta) >= least_skill:
            return index
    return 0


def _first_agreeing(training: Training, fits: Sequence[LinearFit], folds: Sequence[Ints]) -> int:
    """Return the index of the strictest point from which on the final models agree with the folds'.

    `fits` has the final fit and then one for each fold. `agreement.py` says what agreeing is. The
    operating point is not yet known, so the models are compared at both defaults: matching the base
    rate, and a threshold of ½.
    """
    stride = 1 + sum(map(len, folds)) // _ROWS_TO_AGREE
    folds = [fold[::stride] for fold in folds]
    rows = np.concatenate(folds)
    weights = training.people.sampling.take(rows).masses
    features = training.features[rows]
    ends = np.cumsum([len(fold) for fold in folds])
    spans = [slice(end - len(fold), end) for fold, end in zip(folds, ends, strict=True)]

    def margins(fit: LinearFit) -> Floats:
        """Return the fit's margins, by point and row."""
        path = fit.along_c
        by_row = path.inputs(features) @ path.coef.T + path.intercept
        return np.ascontiguousarray(by_row.T).round(MARGIN_DECIMALS)

    def out_of_fold(by_fold: Iterable[Matrix]) -> Matrix:
        """Return each row's values from the fold that held it out. Rows are the last axis."""
        held_out = [values[..., span] for span, values in zip(spans, by_fold, strict=True)]
        return np.concatenate(held_out, axis=-1)

    final_margins, *fold_margins = in_parallel([partial(margins, fit) for fit in fits])
    probabilities = expit(out_of_fold(margin[-1] for margin in fold_margins))
    negative_share = np.array([1 - np.average(probabilities, weights=weights)])

    def at_base_rate(margin: Floats) -> Mask:
        thresholds = [weighted_quantiles(of_point, negative_share, weights) for of_point in margin]
        return margin > np.array(thresholds)

    def at_one_half(margin: Floats) -> Mask:
        return margin >= 0

    first = 0
    for decide in (at_base_rate, at_one_half):
        cross_fitted = out_of_fold(map(decide, fold_margins))
        differs_from_saved = strays(decide(final_margins), cross_fitted, probabilities, weights)
        first = max(first, first_agreeing(differs_from_saved))
    return first


def _some_rows(X: Matrix) -> Matrix:
    """Return enough evenly spread rows to show whether a model's margins vary."""
    return X[:: 1 + X.shape[0] // _ROWS_FOR_CONSTANT]


def _zeroed_if_constant(coef: Floats, some_rows: Matrix) -> Floats:
    """Return the models' coefficients, one model a row, with zeros for any that are only rounding.

    A model with no freedom left must give one score to all, or a rate would rank rounding errors.
    """
    has_effect = np.abs(some_rows @ coef.T).max(axis=0) > _CONSTANT_MARGIN
    return coef * has_effect[:, None]


def _as_served(training: Training, X: Matrix) -> Matrix:
    """Return X as the solver's features for new rows: augmented, if there are two domains.

    The constraint binds the model as it scores new rows. Over both domains, the gaps could cancel.
    """
    return X if training.is_new is None else with_domains(X, is_new=True)


def on_theta(training: Training, rows: Matrix) -> Matrix:
    """Return sparse constraint rows on the served coefficients, rewritten as rows on θ."""
    no_intercept = sparse.csr_array((rows.shape[0], 1))
    if training.is_new is None:
        return sparse.hstack([rows, no_intercept], format="csr")
    # θ has a shared, an old and a new block, an intercept for each domain, and the common one.
    blocks = [rows, rows * 0, rows, no_intercept, no_intercept, no_intercept]
    return sparse.hstack(blocks, format="csr")


def served_coefficients(
    training: Training, coef: Floats, intercept: Floats
) -> tuple[Floats, Floats]:
    """Return the coefficients and the intercept that score new rows, with no augmentation.

    On new rows an augmented model is a plain one: its shared block plus its new-only block.
    """
    if training.is_new is None:
        return coef, intercept
    blocks = Blocks.of(coef)
    return blocks.shared + blocks.new_only, intercept + blocks.new_intercept


def _loss(
    training: Training, shape: Shape, fair_X: Matrix | None = None, costs: Costs | None = None
) -> LogisticLoss:
    """Return the loss on the labelled training rows, each weighted by the cost of its error.

    `fair_X` has the features of the rows in `training.fair_to`. Those are often the same rows, and
    then need not be expanded twice.
    """
    sample, positive = training.labelled()
    if fair_X is not None and np.array_equal(sample.rows, training.fair_to.rows):
        X = fair_X
    else:
        X = shape.curves.expand_to_fit(training.X[sample.rows])

    penalty = shape.penalty
    if training.is_new is not None:
        X = with_domains(X, training.is_new[sample.rows])
        if sparse.issparse(penalty):  # for the three blocks, and the two domains' intercepts
            penalty = sparse.block_diag([penalty, penalty, penalty, L2 * np.eye(2)])

    error_costs = (costs or Costs()).of_errors(training.people.labels[sample.rows])
    return LogisticLoss(X, positive, sample.weights * error_costs, penalty)
