"""A generalised additive model: logistic regression on a piecewise-linear curve for each number.

    margin = intercept + Σ fⱼ(xⱼ)

Each curve fⱼ is a slope plus "bends" at its knots (see `curves.py`), so the model is still linear
in its coefficients. Two things are added to logistic regression:

- A roughness penalty on each curve's bends. Its strength, the curve's stiffness, is the one with
  the highest marginal likelihood, by a Laplace approximation around one pilot fit.
- Monotonicity constraints, so that the fairness constraint can flatten a column's effect but never
  reverse it. They are linear lower bounds on the coefficients, which the solver calls floors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from fairshift.arrays import Floats, Ints
from fairshift.enums import Direction
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.solver import MOST_FULL_FEATURES, Floors, Solver
from fairshift.models.curves import Curve, Curves, known_numbers, trend_weights
from fairshift.models.linear import L2, LinearLearner, Shape, on_theta, served_coefficients
from fairshift.models.training import Training
from fairshift.people.encoding import CategoryEncoding, indicators

_PILOT_ROWS = 30_000  # at most, since the pilot fit only chooses the penalties
_PILOT_TOLERANCE = 1e-3  # the solver's, which is loose for the same reason
_PILOT_STIFFNESS = 0.25  # the least stiffness, at which a bend is expected to be about two log-odds
_STIFFNESSES = _PILOT_STIFFNESS * 2.0 ** np.arange(18)  # the candidates
_WORTH_BENDING = 1.0  # the log marginal likelihood by which a curve must beat a straight line
_SIGNS = {Direction.UP: 1, Direction.DOWN: -1}


@dataclass(frozen=True, kw_only=True)
class AdditiveLearner(LinearLearner):
    name: str = "Additive model"

    def shape(self, training: Training) -> Shape:
        """Return the curves, each with the stiffness that a lightly penalised pilot fit suggests.

        The pilot's coefficients come too, as a start for the full fit.
        """
        curves = Curves.at_quantiles(training)
        n_curves = len(curves.each)
        sample, positive = training.labelled()
        subset = slice(None, None, 1 + len(positive) // _PILOT_ROWS)
        can_bend = any(curve.size > 1 for curve in curves.each)
        if not can_bend or len(np.unique(positive[subset])) < 2:
            return _penalised(curves, np.full(n_curves, np.inf))

        X = curves.expand_to_fit(training.X[sample.rows[subset]])
        penalty = _penalised(curves, np.full(n_curves, _PILOT_STIFFNESS)).penalty
        # Thousands of words would not fit a Hessian. The pilot then skips all but the curves.
        n_skipped = 0 if X.shape[1] < MOST_FULL_FEATURES else len(curves.kept)
        if n_skipped:
            X = X[:, n_skipped:]
            penalty = penalty[n_skipped:, n_skipped:]
        loss = LogisticLoss(X, positive[subset], sample.weights[subset], penalty)
        theta = Solver(loss).solve(np.inf, tolerance=_PILOT_TOLERANCE)
        covariance = np.linalg.inv(loss.hessian(loss.at(theta)))

        stiffnesses = []
        is_used = np.ones(len(curves.owners), bool)  # by coefficient
        for curve, span in zip(curves.each, curves.spans, strict=True):
            bends = span[1:] - n_skipped  # their indices in θ
            stiffness = _best_stiffness(curve, theta[bends], covariance[np.ix_(bends, bends)])
            stiffnesses.append(stiffness)
            is_used[span[1:]] = stiffness < np.inf  # a straight line has no bends

        coef, intercept = loss.split(theta)
        start_coef = np.pad(coef, (n_skipped, 0))[is_used]
        shape = _penalised(curves, np.array(stiffnesses))
        return replace(shape, rough_fit=(start_coef, intercept))

    def directed(
        self, shape: Shape, solver: Solver, training: Training, like: Shape | None
    ) -> Shape:
        """Return the shape with its monotonicity constraints, and set them on the solver too.

        A direction that the user stated holds on every segment of the curve. Any other column keeps
        the sign of the trend that it has with no fairness constraint.

        `like` is the final model's shape, if this is a fold's. The fold takes its signs from there,
        since its figures are to describe that model.
        """
        trends = [*_number_trends(shape.curves, training), *_binary_trends(shape.curves, training)]
        bounds = [_monotone(trend) for trend in trends if trend.direction in _SIGNS]
        solver.floors = _as_floors(bounds, shape.curves, training)
        theta = solver.solve_unconstrained()
        coef, _ = served_coefficients(training, *solver.loss.split(theta))

        if like:
            signs = like.signs
        else:
            signs = tuple(float(np.sign(trend.overall @ coef[trend.indices])) for trend in trends)
        for trend, sign in zip(trends, signs, strict=True):
            if trend.direction is None:
                bounds.append(_not_reversed(trend, sign, coef[trend.indices]))
        solver.floors = _as_floors(bounds, shape.curves, training)
        return replace(shape, floors=solver.floors, signs=signs)


class _Trend(NamedTuple):
    """How one effect runs, as linear functions of the coefficients β at `indices`.

    `rises` @ β is its rise along each segment, and `overall` @ β its whole trend. `direction` is
    what the user stated, if anything.
    """

    indices: Ints
    rises: Floats
    overall: Floats
    direction: Direction | None


class _LowerBounds(NamedTuple):
    """`rows` @ β ≥ `least`, for the coefficients β at `indices`."""

    indices: Ints
    rows: Floats
    least: Floats


def _monotone(trend: _Trend) -> _LowerBounds:
    """Return the bounds under which every segment runs in the stated direction, or is flat."""
    assert trend.direction is not None
    rows = _SIGNS[trend.direction] * trend.rises
    return _LowerBounds(trend.indices, rows, np.zeros(len(rows)))


def _not_reversed(trend: _Trend, sign: float, unconstrained_coef: Floats) -> _LowerBounds:
    """Return the bounds under which a trend keeps its `sign`, or falls to nothing.

    A segment that runs with the trend may flatten. One that runs against it in the unconstrained
    model may shrink, but never grow.
    """
    rows = sign * trend.rises
    has_contrary_segment = len(rows) > 1 and (rows @ unconstrained_coef < 0).any()
    if has_contrary_segment:  # the segments' own bounds then no longer imply the trend's
        rows = np.vstack([rows, sign * trend.overall])
    return _LowerBounds(trend.indices, rows, np.minimum(rows @ unconstrained_coef, 0))


def _as_floors(bounds: Sequence[_LowerBounds], curves: Curves, training: Training) -> Floors | None:
    """Return all the bounds as one sparse system on the solver's θ, or None if there are none."""
    if not any(len(bound.least) for bound in bounds):
        return None
    n_coefficients = len(curves.owners)
    blocks = []
    for bound in bounds:
        selection = indicators(bound.indices, n_coefficients)  # picks its own from all coefficients
        blocks.append(sparse.csr_array(bound.rows) @ selection)
    rows = on_theta(training, sparse.vstack(blocks, "csr"))
    return Floors(rows, np.concatenate([bound.least for bound in bounds]))


def _number_trends(curves: Curves, training: Training) -> Iterator[_Trend]:
    """Yield each curve's trend and, if its column has blanks, that of a blank against the rest."""
    sample, encoder = training.fair_to, training.encoder
    X = training.X[sample.rows[sample.enough]]
    weights = sample.weights[sample.enough]
    columns = known_numbers(encoder, X, (curve.encoding for curve in curves.each))
    features_of = dict(zip(encoder.columns, encoder.spans, strict=True))

    for curve, span, numbers in zip(curves.each, curves.spans, columns, strict=True):
        column = curve.encoding.column
        direction = training.directions.get(column)
        is_known = ~np.isnan(numbers)
        shares = curve.shares(numbers[is_known], weights[is_known])
        yield _Trend(span, curve.rises, trend_weights(shares) @ curve.heights, direction)

        if curve.encoding.flags_missing and direction is not Direction.FREE:
            # A blank gets the curve's height at the mean, which is 0 in standard units, plus the
            # coefficient of its flag. Its lead is that, less the known values' mean height.
            shares_of_mean = curve.shares(np.zeros(1), np.ones(1))
            blank_lead = np.append((shares_of_mean - shares) @ curve.heights, 1)
            flag = np.searchsorted(curves.kept, features_of[column][1])
            yield _Trend(np.append(span, flag), blank_lead[None], blank_lead, None)


def _binary_trends(curves: Curves, training: Training) -> Iterator[_Trend]:
    """Yield, for each column of two categories, the step from the first to the second."""
    encoder = training.encoder
    for encoding, features in zip(encoder.encodings, encoder.spans, strict=True):
        if not isinstance(encoding, CategoryEncoding):
            continue
        not_blank = [index for index, value in enumerate(encoding.values) if value is not None]
        if len(not_blank) == 2:
            indices = np.searchsorted(curves.kept, features[not_blank])
            step = np.array([-1.0, 1])
            yield _Trend(indices, step[None], step, training.directions.get(encoding.column))


def _penalised(curves: Curves, stiffnesses: Floats) -> Shape:
    """Return the curves with their penalty matrix. An infinite stiffness makes a curve straight.

    Slopes and other features get the ridge penalty of logistic regression. A curve's bends get its
    stiffness times its roughness.
    """
    final_curves = []
    blocks = [L2 * sparse.eye_array(len(curves.kept))]
    for curve, stiffness in zip(curves.each, stiffnesses, strict=True):
        final = curve if stiffness < np.inf else curve.straightened()
        final_curves.append(final)
        blocks.append(np.array([[L2]]))
        if final.size > 1:
            blocks.append(stiffness * final.roughness)
    penalty = sparse.csr_array(sparse.block_diag(blocks))
    return Shape(replace(curves, each=tuple(final_curves)), penalty)


def _best_stiffness(curve: Curve, bends: Floats, covariance: Floats) -> float:
    """Return the stiffness with the highest marginal likelihood, or ∞ for a straight line.

    `bends` and their `covariance` are the pilot fit's. They give the likelihood of the bends as a
    Gaussian, with information J and score h, once all else is integrated out. With roughness S,
    the log marginal likelihood of a stiffness λ, over that of a straight line, is

        ½ hᵀ(J + λS)⁻¹h − ½ log det(I + (λS)⁻¹J).
    """
    if not len(bends):
        return np.inf
    precision = np.linalg.inv(covariance)  # J, plus the pilot's own penalty
    # In the basis of these eigenvectors S is the identity, and J is diagonal.
    eigenvalues, eigenvectors = linalg.eigh(precision, curve.roughness)
    information = (eigenvalues - _PILOT_STIFFNESS).clip(0)
    score = bends @ precision @ eigenvectors

    candidates = _STIFFNESSES[:, None]
    gain_in_fit = score**2 / (information + candidates)
    complexity = np.log1p(information / candidates)
    log_evidence = (gain_in_fit - complexity).sum(axis=1) / 2
    if log_evidence.max() > _WORTH_BENDING:
        return float(_STIFFNESSES[log_evidence.argmax()])
    return np.inf
