"""Closing the gaps in real decision rates, which a covariance only stands in for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.constraint import Contrast
from fairshift.fairness.solver import ConvergenceError, Solver, dual_multipliers

_STEPS = 6
_NEAR_ENOUGH = 0.05  # of the surest gap's standard error
_STALLED = 0.9  # a step that leaves this share of the excess ends the steps to that bound
_SHARP = 0.2
_LEEWAY = 0.5  # standard errors by which a smoothed gap may differ from the real one
Proposal = Callable[[Floats, Floats, Floats, Floats], Iterator[Floats]]
"""From the present parameters, their gaps, each row's slope and the bounds, to moves to try."""
_ROUGHLY = 1e-7
_CAUTION = 2.0  # a fit learns its training rows' luck, and most where they are few
_LEAD_IN = 8  # steps from the unconstrained model's gap down to that at c = 0


@dataclass(frozen=True, eq=False)
class HeldRate:
    """This share of the rows, by weight, is decided positive whatever the model."""

    positive_share: float
    weights: Floats

    def quantile(self, scores: Floats) -> float:
        weights = self.weights if np.ptp(self.weights) else None
        return float(
            np.quantile(scores, 1 - self.positive_share, method="inverted_cdf", weights=weights)
        )

    def at_boundary(self, values: Matrix, slopes: Floats) -> Floats:
        """The mean of each column among the rows near the cut. The quantile moves as they do."""
        near = self.weights * slopes
        return np.asarray(near @ values / near.sum())


class RealGaps:
    """The gaps in decisions under any parameters. Shares are of the widest gap at `start`."""

    def __init__(
        self,
        start: Floats,
        margin_of: Callable[[Floats], Floats],
        contrasts: Sequence[Contrast],
        held: HeldRate | None,
    ) -> None:
        self.start, self.margin_of, self.contrasts, self.held = start, margin_of, contrasts, held
        self.spread = _spread(margin_of(start)) if contrasts else 0
        self.leeway = _LEEWAY * np.concatenate([[], *(each.noise() for each in contrasts)])

    @property
    def can_move(self) -> bool:
        """With one score for all there is no boundary to move."""
        return self.spread > 1e-6

    def look(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The gaps, and each row's slope dσ(m / h) / dm."""
        margin = self.margin_of(parameters)
        if self.held:
            margin -= self.held.quantile(margin)
        bandwidth = 0.25 * (_spread(margin) or self.spread) * len(margin) ** -0.2
        margin /= bandwidth
        decided, soft = expit(margin / _SHARP), expit(margin)
        smooth, real = (
            np.concatenate([each.gaps(values) for each in self.contrasts])
            for values in (decided, np.heaviside(margin, 1))
        )
        # A crowd with one margin, just short of the cut, would otherwise count as partly decided.
        gaps = np.clip(smooth, real - self.leeway, real + self.leeway)
        return gaps, soft * (1 - soft) / bandwidth

    def widest(self, parameters: Floats) -> float:
        return float(np.abs(self.look(parameters)[0]).max())

    def bounds(self, shares: Floats, caution: float = 0) -> Floats:
        """For each share s and gap k: max(s·G − caution·(eₖ* − e*), (eₖ − eₖ*) / 2).

        G is the widest gap at the start, eₖ the standard error of gap k, eₖ* the least in its
        contrast and e* the least of all. The first term holds a less certain contrast tighter,
        since it widens most on new rows. The second keeps a small group from being chased to the
        last decimal.
        """
        noises = [each.noise() for each in self.contrasts]
        least = np.concatenate([np.full(len(each), each.min()) for each in noises])
        allowed = shares[:, None] * self.widest(self.start) - caution * (least - least.min())
        return np.maximum(allowed, (np.concatenate(noises) - least) / 2)

    def narrow(self, here: Floats, propose: Proposal, ladder: Floats) -> Iterator[Floats]:
        """Parameters within each of the ladder's bounds in turn."""
        gaps, slopes = self.look(here)
        enough = _NEAR_ENOUGH * min(each.noise().min() for each in self.contrasts)
        for bounds in ladder:
            for _ in range(_STEPS):
                before = np.linalg.norm(excess(gaps, bounds))
                if before < enough:
                    break
                for tried in _shortened(here, propose(here, gaps, slopes, bounds)):
                    tried_gaps, tried_slopes = self.look(tried)
                    if np.linalg.norm(excess(tried_gaps, bounds)) < before:
                        here, gaps, slopes = tried, tried_gaps, tried_slopes
                        break
                if np.linalg.norm(excess(gaps, bounds)) > _STALLED * before:
                    break
            yield here


def excess(gaps: Floats, bounds: Floats) -> Floats:
    return gaps - np.clip(gaps, -bounds, bounds)


def _spread(margin: Floats) -> float:
    low, high = np.quantile(margin[:: 1 + len(margin) // 5000], [0.1, 0.9])
    return float(high - low)


def _shortened(here: Floats, proposals: Iterator[Floats]) -> Iterator[Floats]:
    return (here + length * (far - here) for far in proposals for length in (1, 0.4, 0.15, 0.05))


class Approach(Enum):
    """The real gaps are not convex, so where their closing starts from decides where it ends."""

    FROM_ZERO = auto()
    FROM_UNCONSTRAINED = auto()


def past_zero(
    solver: Solver,
    ends: Floats,
    X: Matrix,
    contrasts: Sequence[Contrast],
    shares: Floats,
    held: HeldRate | None,
    approaches: tuple[Approach, ...] = (),
) -> tuple[Floats, tuple[Approach, ...]]:
    """Logistic models that leave descending `shares` of the real gap at c = 0.

    This is sequential linearisation (Nocedal and Wright, 2006, chapter 18). From θ₀, with gaps g
    and their Jacobian J, each step solves

        minimise Σ wᵢ pᵢ ℓᵢ(θ)  subject to  |g + J (θ − θ₀)| ≤ bounds,

    where pᵢ is row i's chance of being right under θ₀. The log loss alone spends the model on
    people whom it gets hopelessly wrong; pᵢ aims it at the share of right decisions. A held rate
    is one more linear constraint: the mean margin of the rows near the cut stays as it is.

    `ends` are the θ at c = 0 and with no constraint, and a margin of 0 or more is a positive
    decision. `X` holds the contrasts' rows, in the loss's own features. Each model's approach is
    the better on the training rows, unless `approaches` names it.
    """
    centre, weights = solver.loss.design.centre, solver.loss.weights

    def margin_of(theta: Floats) -> Floats:
        coef, intercept = solver.loss.split(theta)
        return X @ coef + intercept

    def centred(theta: Floats) -> Floats:
        return np.append(theta[:-1], theta[-1] - held.quantile(margin_of(theta))) if held else theta

    def propose(theta: Floats, gaps: Floats, slopes: Floats, bounds: Floats) -> Iterator[Floats]:
        theta = centred(theta)
        by_intercept = np.concatenate([each.gaps(slopes) for each in contrasts])
        by_coef = np.vstack([c.covariances(X, slopes) / c.variance[:, None] for c in contrasts])
        if held:
            by_intercept = np.append(by_intercept, 1)
            by_coef = np.vstack([by_coef, held.at_boundary(X, slopes)])
            gaps, bounds = np.append(gaps, 0), np.append(bounds, 0)
        solver.rows = np.column_stack([by_coef - np.outer(by_intercept, centre), by_intercept])
        offset = solver.rows @ theta - gaps
        # Failing new weights, keep the last; and where the bounds cannot all be met, ask for less.
        last = solver.loss.weights
        forgiving = weights * (1 - solver.loss.at(theta).error)
        for attempt, ambition in ((forgiving, 1), (last, 1), (last, 0.3)):
            solver.loss.reweigh(attempt)
            solver.restart(theta)
            asked = np.maximum(bounds, bounds + (1 - ambition) * (np.abs(gaps) - bounds))
            with suppress(ConvergenceError):
                yield solver.solve_between(offset - asked, offset + asked, theta, _ROUGHLY)

    at_zero, free = map(centred, ends)
    real = RealGaps(at_zero, margin_of, contrasts, held)
    if not real.can_move:
        return np.tile(ends[0], (len(shares), 1)), approaches
    ladder = real.bounds(shares, _CAUTION)

    @cache
    def stretch(approach: Approach) -> Floats:
        solver.loss.reweigh(weights)
        if approach is Approach.FROM_ZERO:
            steps = list(real.narrow(at_zero, propose, ladder))
        else:
            lead_in = np.linspace(real.widest(free), ladder[0], _LEAD_IN, endpoint=False)
            steps = list(real.narrow(free, propose, np.vstack([lead_in, ladder])))[_LEAD_IN:]
        return np.array([centred(theta) for theta in steps])

    def shortfall(step: int, approach: Approach) -> float:
        """A point of gap left unclosed counts as much as a point of accuracy lost."""
        theta = stretch(approach)[step]
        unclosed = np.abs(excess(real.look(theta)[0], ladder[step])).max()
        return np.average(solver.loss.at(theta).error > 0.5, weights=weights) + unclosed

    approaches = approaches or tuple(
        min(Approach, key=partial(shortfall, step)) for step in range(len(ladder))
    )
    return np.array([stretch(each)[step] for step, each in enumerate(approaches)]), approaches


def tilts(
    margin: Floats,
    leanings: Floats,
    contrasts: Sequence[Contrast],
    shares: Floats,
    held: HeldRate | None,
) -> Floats:
    """For each share of the gaps, the λ of the rule: positive if margin ≥ leanings · λ.

    With the margin η(x) − t, that is the cheapest rule within bounds on the gaps (Menon and
    Williamson, 2018). `leanings` L has, for each row and gap, what a positive decision is expected
    to add to the gap. With each row's slope s, the gaps answer to λ as dg = −Lᵀ diag(w s) L dλ,
    and each step is the shortest that this says will meet the bounds.
    """
    weights = np.mean([each.weights for each in contrasts], axis=0) if contrasts else np.zeros(0)
    if any(each.side is not None for each in contrasts):
        weights = np.full(len(margin), 1 / len(margin))  # leanings already allow for the label

    def propose(tilt: Floats, gaps: Floats, slopes: Floats, bounds: Floats) -> Iterator[Floats]:
        moves = leanings - held.at_boundary(leanings, slopes) if held else leanings
        response = moves.T @ (moves * (weights * slopes)[:, None])
        response += 1e-3 * np.diag(np.diag(response))
        yield dual_multipliers(response, gaps + response @ tilt, -bounds, bounds)
        # That is the best move if the group models are right. Failing it, follow the real slopes
        # by damped least squares (Marquardt, 1963).
        real = np.vstack([c.covariances(moves, slopes) / c.variance[:, None] for c in contrasts])
        for damping in (1e-3, 1e-1):
            normal = real.T @ real
            normal += damping * np.diag(np.diag(normal))
            yield tilt + np.linalg.lstsq(normal, real.T @ excess(gaps, bounds))[0]

    start = np.zeros(leanings.shape[1])
    gaps = RealGaps(start, lambda tilt: margin - leanings @ tilt, contrasts, held)
    if not gaps.can_move:
        return np.tile(start, (len(shares), 1))
    found = np.array(list(gaps.narrow(start, propose, gaps.bounds(shares))))

    def gain(tilt: Floats) -> float:
        """What its positive decisions are expected to save."""
        tilted = margin - leanings @ tilt
        return float(weights @ (margin * (tilted >= (held.quantile(tilted) if held else 0))))

    # Where a gap hardly answers to λ, a step can overshoot. A stricter rule that is also cheaper
    # then takes its place.
    gains = list(map(gain, found))
    return found[[at + int(np.argmax(gains[at:])) for at in range(len(found))]]
