"""The additive model: a curve for each number, as stiff as the data ask, that never reverses."""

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
from fairshift.people.encoding import indicators

_ROWS_FOR_STIFFNESS = 30_000
_LIMP = 0.25  # the least stiffness, at which a bend is expected to be about two log-odds
_STIFFNESSES = _LIMP * 2.0 ** np.arange(18)
_WORTH_BENDING = 1.0  # log-evidence, against a straight line
_ROUGHLY = 1e-3
_SIGNS = {Direction.UP: 1, Direction.DOWN: -1}


@dataclass(frozen=True, kw_only=True)
class AdditiveLearner(LinearLearner):
    name: str = "Additive model"

    def shape(self, training: Training) -> Shape:
        """One limp fit shows how stiff each curve should be, and where the real fit can start."""
        curves, (sample, positive) = Curves.at_quantiles(training), training.labelled()
        some = slice(None, None, 1 + len(positive) // _ROWS_FOR_STIFFNESS)
        if all(each.size == 1 for each in curves.each) or len(np.unique(positive[some])) < 2:
            return _stiffened(curves, np.full(len(curves.each), np.inf))
        X = curves.expand(training.X[sample.rows[some]])
        # Thousands of words would not fit a Hessian. The curves are then judged by themselves.
        first = 0 if X.shape[1] < MOST_FULL_FEATURES else len(curves.kept)
        penalty = _stiffened(curves, np.full(len(curves.each), _LIMP)).penalty[first:, first:]
        X = X[:, first:] if first else X
        loss = LogisticLoss(X, positive[some], sample.weights[some], penalty)
        theta = Solver(loss).solve(np.inf, tolerance=_ROUGHLY)
        covariance = np.linalg.inv(loss.hessian(loss.at(theta)))
        stiffness, kept = [], np.ones(len(curves.owners), bool)
        for curve, span in zip(curves.each, curves.spans, strict=True):
            bends = span[1:] - first
            stiffness.append(_stiffness(curve, theta[bends], covariance[np.ix_(bends, bends)]))
            kept[span[1:]] = stiffness[-1] < np.inf
        coef, intercept = loss.split(theta)
        rough_fit = np.pad(coef, (first, 0))[kept], intercept
        return replace(_stiffened(curves, np.array(stiffness)), rough_fit=rough_fit)

    def directed(
        self, shape: Shape, solver: Solver, training: Training, like: Shape | None
    ) -> Shape:
        """A stated direction holds on every stretch. Any other column keeps the trend that it has
        with no constraint, and a stretch that runs against that trend may shrink but never grow.

        A fold takes its directions from the final model, which its figures are to describe.
        """
        found = list(_trends(shape.curves, training))

        def floors(blocks: Sequence[tuple[_Trend, Floats, Floats]]) -> Floors | None:
            width = len(shape.curves.owners)
            if not any(len(least) for _, _, least in blocks):
                return None
            rows = [sparse.csr_array(own) @ indicators(t.places, width) for t, own, _ in blocks]
            stacked = on_theta(training, sparse.vstack(rows, "csr"))
            return Floors(stacked, np.concatenate([least for _, _, least in blocks]))

        blocks = [
            (each, _SIGNS[each.way] * each.rises, np.zeros(len(each.rises)))
            for each in found
            if each.way in _SIGNS
        ]
        solver.floors = floors(blocks)
        coef = served_coefficients(training, *solver.loss.split(solver.solve_free()))[0]
        own = tuple(float(np.sign(each.overall @ coef[each.places])) for each in found)
        signs = like.signs if like else own
        for each, sign in zip(found, signs, strict=True):
            if each.way is None:
                rows, free = sign * each.rises, coef[each.places]
                if len(rows) > 1 and (rows @ free < 0).any():  # or else the trend is safe
                    rows = np.vstack([rows, sign * each.overall])
                blocks.append((each, rows, np.minimum(rows @ free, 0)))
        solver.floors = floors(blocks)
        return replace(shape, floors=solver.floors, signs=signs)


class _Trend(NamedTuple):
    """From the coefficients at `places` to the rise along each stretch, and to the whole trend."""

    places: Ints
    rises: Floats
    overall: Floats
    way: Direction | None


def _trends(curves: Curves, training: Training) -> Iterator[_Trend]:
    """Of each number, of its blank against its known values, and of each yes or no."""
    sample, encoder = training.fair_to, training.encoder
    X, weights = training.X[sample.rows[sample.enough]], sample.weights[sample.enough]
    numbers = known_numbers(encoder, X, (each.encoding for each in curves.each))
    spans = dict(zip(encoder.columns, encoder.spans, strict=True))
    for curve, span, number in zip(curves.each, curves.spans, numbers, strict=True):
        column, is_known = curve.encoding.column, ~np.isnan(number)
        shares, way = (
            curve.shares(number[is_known], weights[is_known]),
            training.directions.get(column),
        )
        yield _Trend(span, curve.rises, trend_weights(shares) @ curve.heights, way)
        if curve.encoding.flags_missing and way is not Direction.FREE:
            at_mean = curve.shares(np.zeros(1), np.ones(1))
            lead = np.append((at_mean - shares) @ curve.heights, 1)
            places = np.append(span, np.searchsorted(curves.kept, spans[column][1]))
            yield _Trend(places, lead[None], lead, None)
    for each in encoder.encodings:
        named = [at for at, v in enumerate(getattr(each, "values", ())) if v is not None]
        if len(named) == 2:
            places, step = (
                np.searchsorted(curves.kept, spans[each.column][named]),
                np.array([-1.0, 1]),
            )
            yield _Trend(places, step[None], step, training.directions.get(each.column))


def _stiffened(curves: Curves, stiffness: Floats) -> Shape:
    """Each slope is penalised as in logistic regression, and the bends by their roughness."""
    each, blocks = [], [L2 * sparse.eye_array(len(curves.kept))]
    for curve, stiff in zip(curves.each, stiffness, strict=True):
        each.append(curve if stiff < np.inf else curve.straightened())
        blocks += [np.array([[L2]]), *([stiff * curve.roughness] if each[-1].size > 1 else [])]
    return Shape(replace(curves, each=tuple(each)), sparse.csr_array(sparse.block_diag(blocks)))


def _stiffness(curve: Curve, bends: Floats, covariance: Floats) -> float:
    """The penalty under which the labels are likeliest. An infinite one is a straight line.

    The limp fit gives the likelihood of the bends as a Gaussian, with information J and score h,
    once all else is integrated out. With roughness S, the log-evidence for a stiffness λ over a
    straight line is ½ hᵀ(J + λS)⁻¹h − ½ log det(I + (λS)⁻¹J).
    """
    if not len(bends):
        return np.inf
    precision, stiff = np.linalg.inv(covariance), _STIFFNESSES[:, None]
    spectrum, vectors = linalg.eigh(precision, curve.roughness)
    information, score = (spectrum - _LIMP).clip(0), bends @ precision @ vectors
    evidence = (score**2 / (information + stiff) - np.log1p(information / stiff)).sum(axis=1) / 2
    return float(_STIFFNESSES[evidence.argmax()]) if evidence.max() > _WORTH_BENDING else np.inf
