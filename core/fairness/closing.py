"""Closing the gaps in real decision rates, which a covariance only stands in for.

Both kinds of model do it by damped Newton steps. The gaps are those of nearly hard decisions, and
their slopes those of smoothed ones, since a hard decision has no slope.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.constraint import Contrast
from fairshift.fairness.dual import multipliers
from fairshift.fairness.solver import ConvergenceError, Solver

_STEPS = 6
_NEAR_ENOUGH = 3e-4
_SHARP = 0.2  # of the smoothing that slopes get
_ROUGHLY = 1e-7

Proposal = Callable[[Floats, Floats, Floats, Floats], Iterator[Floats]]
"""From the present parameters, their gaps, each row's slope and the bounds, to moves to try."""


def _narrow(
    start: Floats,
    margin_of: Callable[[Floats], Floats],
    propose: Proposal,
    contrasts: Sequence[Contrast],
    shares: Floats,
) -> Iterator[Floats]:
    """Parameters that leave each of the descending `shares` of the widest gap at the start."""
    spread = _spread(margin_of(start)) if contrasts else 0
    if not spread > 1e-6:  # one score for all: there is no boundary to move
        yield from [start] * len(shares)
        return

    def look(parameters: Floats) -> tuple[Floats, Floats]:
        margin = margin_of(parameters)
        width = 0.25 * (_spread(margin) or spread) * len(margin) ** -0.2
        margin /= width
        decided, soft = expit(margin / _SHARP), expit(margin)
        return np.concatenate([each.gaps(decided) for each in contrasts]), soft * (1 - soft) / width

    # A group whose rate is less sure than the others' is not chased to the last decimal.
    leeway = np.concatenate([each.noise() - each.noise().min() for each in contrasts]) / 2
    here, (gaps, slopes) = start, look(start)
    widest = np.abs(gaps).max()
    for share in shares:
        bounds = np.maximum(share * widest, leeway)
        for _ in range(_STEPS):
            excess = np.linalg.norm(_excess(gaps, bounds))
            if excess < _NEAR_ENOUGH:
                break
            for tried in _shortened(here, propose(here, gaps, slopes, bounds)):
                tried_gaps, tried_slopes = look(tried)
                if np.linalg.norm(_excess(tried_gaps, bounds)) < excess:
                    here, gaps, slopes = tried, tried_gaps, tried_slopes
                    break
            else:
                break
        yield here


def _spread(margin: Floats) -> float:
    low, high = np.quantile(margin[:: 1 + len(margin) // 5000], [0.1, 0.9])
    return float(high - low)


def _excess(gaps: Floats, bounds: Floats) -> Floats:
    return gaps - np.clip(gaps, -bounds, bounds)


def _shortened(here: Floats, proposals: Iterator[Floats]) -> Iterator[Floats]:
    return (here + length * (far - here) for far in proposals for length in (1, 0.4, 0.15, 0.05))


def past_zero(
    solver: Solver,
    start: Floats,
    X: Matrix,
    contrasts: Sequence[Contrast],
    shares: Floats,
) -> Iterator[Floats]:
    """Logistic models from the c = 0 solution on, as the real gaps shrink.

    Each step minimises the loss under the gaps' linear approximation. `X` holds the contrasts'
    rows, in the loss's own features.
    """
    centre, weights = solver.loss.design.centre, solver.loss.weights

    def margin_of(theta: Floats) -> Floats:
        coef, intercept = solver.loss.split(theta)
        return X @ coef + intercept

    def propose(theta: Floats, gaps: Floats, slopes: Floats, bounds: Floats) -> Iterator[Floats]:
        by_intercept = np.concatenate([each.gaps(slopes) for each in contrasts])
        by_coef = np.vstack([c.covariances(X, slopes) / c.variance[:, None] for c in contrasts])
        solver.rows = np.column_stack([by_coef - np.outer(by_intercept, centre), by_intercept])
        offset = solver.rows @ theta - gaps
        # The log loss spends the model on people whom it gets hopelessly wrong, and a constraint
        # makes many. Counting them less aims it at the share of right decisions instead. Failing
        # that, keep the last weights; and where the bounds cannot all be met, ask for less.
        last = solver.loss.weights
        forgiving = weights * (1 - solver.loss.at(theta).error)
        for attempt, ambition in ((forgiving, 1), (last, 1), (last, 0.3)):
            solver.loss.reweigh(attempt)
            solver.restart(theta)
            asked = np.maximum(bounds, bounds + (1 - ambition) * (np.abs(gaps) - bounds))
            with suppress(ConvergenceError):
                yield solver.solve_between(offset - asked, offset + asked, theta, _ROUGHLY)

    return _narrow(start, margin_of, propose, contrasts, shares)


def tilts(
    chance: Floats, leanings: Floats, contrasts: Sequence[Contrast], shares: Floats
) -> Floats:
    """For each share of the gaps, the λ of the rule: chance − ½ > leanings · λ.

    `leanings` has, for each row and gap, what favouring that row is expected to add to the gap.
    """
    weights = np.mean([each.weights for each in contrasts], axis=0) if contrasts else np.zeros(0)
    if any(each.side is not None for each in contrasts):
        weights = np.full(len(chance), 1 / len(chance))  # leanings already allow for the label

    def propose(tilt: Floats, gaps: Floats, slopes: Floats, bounds: Floats) -> Iterator[Floats]:
        response = leanings.T @ (leanings * (weights * slopes)[:, None])
        response += 1e-3 * np.diag(np.diag(response))
        yield multipliers(response, gaps + response @ tilt, -bounds, bounds)
        # That is the best move if the group models are right. Failing it, follow the real slopes.
        real = np.vstack([c.covariances(leanings, slopes) / c.variance[:, None] for c in contrasts])
        for damping in (1e-3, 1e-1):
            normal = real.T @ real
            normal += damping * np.diag(np.diag(normal))
            yield tilt + np.linalg.lstsq(normal, real.T @ _excess(gaps, bounds))[0]

    start = np.zeros(leanings.shape[1])
    steps = _narrow(start, lambda tilt: chance - 0.5 - leanings @ tilt, propose, contrasts, shares)
    return np.array(list(steps))
