"""Closing the gaps in real decision rates, which a covariance only stands in for.

Both kinds of model do it by damped Newton steps. The gaps are those of nearly hard decisions, and
their slopes those of smoothed ones, since a hard decision has no slope.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from functools import cache, partial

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
_CAUTION = 2.0  # a fit learns its training rows' luck, and most where they are few
_LEAD_IN = 8  # steps from the unconstrained model's gap down to that at c = 0

Proposal = Callable[[Floats, Floats, Floats, Floats], Iterator[Floats]]
"""From the present parameters, their gaps, each row's slope and the bounds, to moves to try."""


class Approach(Enum):
    """The real gaps are not convex, so where their closing starts from decides where it ends."""

    FROM_ZERO = auto()
    FROM_UNCONSTRAINED = auto()


class _RealGaps:
    """The gaps in decisions under any parameters. Shares are of the widest gap at `start`."""

    def __init__(
        self, start: Floats, margin_of: Callable[[Floats], Floats], contrasts: Sequence[Contrast]
    ) -> None:
        self.start, self.margin_of, self.contrasts = start, margin_of, contrasts
        self.spread = _spread(margin_of(start)) if contrasts else 0

    @property
    def can_move(self) -> bool:
        """With one score for all there is no boundary to move."""
        return self.spread > 1e-6

    def look(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The gaps, and each row's slope."""
        margin = self.margin_of(parameters)
        width = 0.25 * (_spread(margin) or self.spread) * len(margin) ** -0.2
        margin /= width
        decided, soft = expit(margin / _SHARP), expit(margin)
        gaps = np.concatenate([each.gaps(decided) for each in self.contrasts])
        return gaps, soft * (1 - soft) / width

    def widest(self, parameters: Floats) -> float:
        return float(np.abs(self.look(parameters)[0]).max())

    def bounds(self, shares: Floats, caution: float = 0) -> Floats:
        """A contrast that is less sure than the surest is held tighter, by `caution` times that.

        Within a contrast, a group that is less sure is not chased to the last decimal.
        """
        noises = [each.noise() for each in self.contrasts]
        least = np.concatenate([np.full(len(each), each.min()) for each in noises])
        allowed = shares[:, None] * self.widest(self.start) - caution * (least - least.min())
        return np.maximum(allowed, (np.concatenate(noises) - least) / 2)

    def narrow(self, here: Floats, propose: Proposal, ladder: Floats) -> Iterator[Floats]:
        """Parameters within each of the ladder's bounds in turn."""
        gaps, slopes = self.look(here)
        for bounds in ladder:
            for _ in range(_STEPS):
                excess = np.linalg.norm(_excess(gaps, bounds))
                if excess < _NEAR_ENOUGH:
                    break
                for tried in _shortened(here, propose(here, gaps, slopes, bounds)):
                    tried_gaps, tried_slopes = self.look(tried)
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
    path: Floats,
    X: Matrix,
    contrasts: Sequence[Contrast],
    shares: Floats,
    approaches: tuple[Approach, ...] = (),
) -> tuple[Floats, tuple[Approach, ...]]:
    """Logistic models that leave descending `shares` of the real gap at the `path`'s c = 0.

    Each step minimises the loss under the gaps' linear approximation. `X` holds the contrasts'
    rows, in the loss's own features. Each model's approach is the better on the training rows,
    unless `approaches` names it.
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

    real = _RealGaps(path[0], margin_of, contrasts)
    if not real.can_move:
        return np.tile(path[0], (len(shares), 1)), approaches
    ladder = real.bounds(shares, _CAUTION)

    @cache
    def stretch(approach: Approach) -> Floats:
        solver.loss.reweigh(weights)
        if approach is Approach.FROM_ZERO:
            return np.array(list(real.narrow(path[0], propose, ladder)))
        lead_in = np.linspace(real.widest(path[-1]), ladder[0], _LEAD_IN, endpoint=False)
        steps = real.narrow(path[-1], propose, np.vstack([lead_in, ladder]))
        return np.array(list(steps)[_LEAD_IN:])

    def shortfall(step: int, approach: Approach) -> float:
        """A point of gap left unclosed counts as much as a point of accuracy lost."""
        theta = stretch(approach)[step]
        unclosed = np.abs(_excess(real.look(theta)[0], ladder[step])).max()
        return np.average(solver.loss.at(theta).error > 0.5, weights=weights) + unclosed

    approaches = approaches or tuple(
        min(Approach, key=partial(shortfall, step)) for step in range(len(ladder))
    )
    return np.array([stretch(each)[step] for step, each in enumerate(approaches)]), approaches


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
    gaps = _RealGaps(start, lambda tilt: chance - 0.5 - leanings @ tilt, contrasts)
    if not gaps.can_move:
        return np.tile(start, (len(shares), 1))
    return np.array(list(gaps.narrow(start, propose, gaps.bounds(shares))))
