"""The additive model: a curve for each number, as stiff as the data ask, that never reverses."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, sparse

from fairshift.arrays import Floats
from fairshift.enums import Direction
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.solver import MOST_FULL_FEATURES, Floors, Solver
from fairshift.models.curves import Curve, Curves, trend_weights
from fairshift.models.linear import L2, LinearLearner, Shape, on_theta, served_coefficients
from fairshift.models.training import Training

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
        curves, sample = shape.curves, training.fair_to
        if not curves.each:
            return shape
        numbers = training.X[sample.rows[sample.enough]][:, curves.replaced].toarray()
        ways = [training.directions.get(each.encoding.column) for each in curves.each]
        trends = [
            trend_weights(curve.shares(number, sample.weights[sample.enough])) @ curve.heights
            for curve, number in zip(curves.each, numbers.T, strict=True)
        ]

        def floors(blocks: Iterable[Floats], least: Iterable[Floats]) -> Floors | None:
            rows = sparse.block_diag([np.empty((0, len(curves.kept))), *blocks], format="csr")
            rows = on_theta(training, sparse.csr_array(rows))
            return Floors(rows, np.concatenate([*least])) if rows.shape[0] else None

        stated = [
            _SIGNS[way] * curve.rises if way in _SIGNS else curve.rises[:0]
            for curve, way in zip(curves.each, ways, strict=True)
        ]
        solver.floors = floors(stated, (np.zeros(len(each)) for each in stated))
        coef = served_coefficients(training, *solver.loss.split(solver.solve_free()))[0]
        free = [coef[span] for span in curves.spans]
        signs = like.signs if like else tuple(map(np.sign, map(np.dot, trends, free)))
        blocks, least = list(stated), []
        for at, (curve, sign) in enumerate(zip(curves.each, signs, strict=True)):
            if ways[at] is None:
                has_dip = (sign * curve.rises @ free[at] < 0).any()  # or else the trend is safe
                blocks[at] = sign * np.vstack([curve.rises, *[trends[at]] * int(has_dip)])
            least.append(np.minimum(blocks[at] @ free[at], 0) * (ways[at] is None))
        solver.floors = floors(blocks, least)
        return replace(shape, floors=solver.floors, signs=signs)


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
