"""Close the gaps in decision rates themselves, for which a covariance is only a proxy.

A decision is a step function of the margin, so the gaps have no gradient. `RealGaps` smooths the
step with a sigmoid, and narrows the smoothed gaps by sequential linearisation (Nocedal and Wright,
2006, chapter 18). `past_zero` does that by refitting a logistic model. `tilts` does it for any
model, by post-processing its probabilities (Menon and Williamson, 2018).

A gap here is one group's rate of positive decisions, minus that of the rest.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from typing import TypeAlias

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.constraint import Contrast
from fairshift.fairness.solver import ConvergenceError, Solver, dual_multipliers

_MOST_STEPS = 6  # linearisations for each set of bounds
_STEP_LENGTHS = (1, 0.4, 0.15, 0.05)  # the shares of a proposed move that backtracking tries
_NEAR_ENOUGH = 0.05  # an excess under this share of the least standard error is left alone
_STALLED = 0.9  # a step that leaves this share of the excess is the last for those bounds
_SHARPER = 0.2  # gaps use this share of the slopes' bandwidth, to stay near the unsmoothed ones
_LEEWAY = 0.5  # standard errors by which a smoothed gap may differ from the unsmoothed one
_LEAST_SPREAD = 1e-6  # margins that spread less than this are one score for everyone
_ROWS_FOR_SPREAD = 5000  # a bandwidth needs no exact quantile
_STEP_TOLERANCE = 1e-7  # the solver's; each of its problems is itself only an approximation
_OVERFIT_ALLOWANCE = 2.0  # standard errors; a fit overfits most in the gaps that have few rows
_LEAD_IN_STEPS = 8  # from the unconstrained model's gap down to that at c = 0
_RIDGE = 1e-3  # the share by which a diagonal is raised, since the gaps can be collinear
_DAMPINGS = (1e-3, 1e-1)  # Marquardt's; the second, more cautious, is tried if the first fails

Proposal: TypeAlias = Callable[[Floats, Floats, Floats, Floats], Iterator[Floats]]
"""Given the parameters, their gaps, each row's slope and the bounds, it yields others to try."""


@dataclass(frozen=True, eq=False)
class HeldRate:
    """A fixed rate: this share of the rows, by weight, is decided positive whatever the model."""

    positive_share: float
    weights: Floats

    def quantile(self, scores: Floats) -> float:
        """Return the threshold on these scores, one a row, that gives the rate."""
        weights = self.weights if np.ptp(self.weights) else None
        negative_share = 1 - self.positive_share
        return float(np.quantile(scores, negative_share, method="inverted_cdf", weights=weights))

    def at_boundary(self, values: Matrix, slopes: Floats) -> Floats:
        """Return the mean of each column of `values`, among the rows near the threshold.

        `slopes` weigh the rows by that nearness. If the margins move by `values` @ δ, the
        threshold that holds the rate moves by this mean @ δ.
        """
        nearness = self.weights * slopes
        return np.asarray(nearness @ values / nearness.sum())


class RealGaps:
    """The gaps in decision rates, as a smooth function of a model's parameters.

    `margin_of` gives each row's margin under some parameters. A margin of 0 or more is a positive
    decision, unless a rate is `held`. `start` are the parameters whose gaps are to be closed.
    """

    def __init__(
        self,
        start: Floats,
        margin_of: Callable[[Floats], Floats],
        contrasts: Sequence[Contrast],
        held: HeldRate | None,
    ) -> None:
        self.start = start
        self.margin_of = margin_of
        self.contrasts = contrasts
        self.held = held
        self.spread = _interdecile_range(margin_of(start)) if contrasts else 0
        self._errors_by_contrast = [contrast.standard_errors() for contrast in contrasts]
        self._standard_errors = np.concatenate([np.zeros(0), *self._errors_by_contrast])

    @property
    def can_move(self) -> bool:
        """Whether there is a decision boundary to move. With one score for all there is none."""
        return self.spread > _LEAST_SPREAD

    def gaps_and_slopes(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the smoothed gaps, and the slope of each row's smoothed decision in its margin.

        With the margin m and the bandwidth h, the slope is dσ(m / h) / dm. As for a kernel density
        estimate, h shrinks with the fifth root of the number of rows.
        """
        margin = self.margin_of(parameters)
        if self.held:
            margin -= self.held.quantile(margin)
        bandwidth = 0.25 * (_interdecile_range(margin) or self.spread) * len(margin) ** -0.2
        margin /= bandwidth

        smoothed_gaps = _gaps(self.contrasts, expit(margin / _SHARPER))
        exact_gaps = _gaps(self.contrasts, np.heaviside(margin, 1))
        # A crowd with one margin, just short of the threshold, would count as partly positive.
        leeway = _LEEWAY * self._standard_errors
        gaps = np.clip(smoothed_gaps, exact_gaps - leeway, exact_gaps + leeway)

        soft_decisions = expit(margin)
        return gaps, soft_decisions * (1 - soft_decisions) / bandwidth

    def widest(self, parameters: Floats) -> float:
        """Return the size of the widest gap."""
        gaps, _ = self.gaps_and_slopes(parameters)
        return float(np.abs(gaps).max())

    def bounds(self, shares: Floats, caution: float = 0) -> Floats:
        """Return, by share and gap, the bound that leaves that share of the starting gap.

        For share s and gap k it is max(s·G − caution·(eₖ* − e*), (eₖ − eₖ*) / 2). G is the widest
        gap at the start, eₖ the standard error of gap k, eₖ* the least in its contrast and e* the
        least of all. The first term holds a less certain contrast tighter, since it widens most on
        new rows. The second keeps a small group from being chased to the last decimal.
        """
        least_in_contrast = np.concatenate(
            [np.full(len(errors), errors.min()) for errors in self._errors_by_contrast]
        )
        tightening = caution * (least_in_contrast - least_in_contrast.min())
        allowed = shares[:, None] * self.widest(self.start) - tightening
        return np.maximum(allowed, (self._standard_errors - least_in_contrast) / 2)

    def narrow(self, parameters: Floats, propose: Proposal, schedule: Floats) -> Iterator[Floats]:
        """Yield parameters for each row of bounds in the `schedule`, each reached from the last.

        A step is the first proposed move, whole or shortened, that lowers the gaps' excess over
        their bounds. Where the steps stall, the parameters that are yielded still miss the bounds.
        """
        gaps, slopes = self.gaps_and_slopes(parameters)
        negligible = _NEAR_ENOUGH * self._standard_errors.min()
        for bounds in schedule:
            for _ in range(_MOST_STEPS):
                excess_before = np.linalg.norm(excess(gaps, bounds))
                if excess_before < negligible:
                    break
                proposals = propose(parameters, gaps, slopes, bounds)
                for trial in _backtracked(parameters, proposals):
                    trial_gaps, trial_slopes = self.gaps_and_slopes(trial)
                    if np.linalg.norm(excess(trial_gaps, bounds)) < excess_before:
                        parameters = trial
                        gaps, slopes = trial_gaps, trial_slopes
                        break
                if np.linalg.norm(excess(gaps, bounds)) > _STALLED * excess_before:
                    break
            yield parameters


def excess(gaps: Floats, bounds: Floats) -> Floats:
    """Return how far each gap lies outside ± its bound, with the gap's sign."""
    return gaps - np.clip(gaps, -bounds, bounds)


def _gaps(contrasts: Sequence[Contrast], values: Floats) -> Floats:
    """Return the gaps in the mean of these values, one a row, of all the contrasts in turn."""
    return np.concatenate([contrast.gaps(values) for contrast in contrasts])


def _gap_jacobian(contrasts: Sequence[Contrast], X: Matrix, slopes: Floats) -> Floats:
    """Return, by gap and column of X, the gap's derivative as that column is added to the margin.

    `slopes` has the derivative of each row's smoothed decision in its margin.
    """
    return np.vstack([each.covariances(X, slopes) / each.variance[:, None] for each in contrasts])


def _interdecile_range(margin: Floats) -> float:
    sample = margin[:: 1 + len(margin) // _ROWS_FOR_SPREAD]
    low, high = np.quantile(sample, [0.1, 0.9])
    return float(high - low)


def _backtracked(start: Floats, proposals: Iterator[Floats]) -> Iterator[Floats]:
    """Yield each proposal, followed by points ever nearer `start` on the way to it."""
    for proposal in proposals:
        for length in _STEP_LENGTHS:
            yield start + length * (proposal - start)


class Approach(Enum):
    """Where closing starts from. The gaps are not convex, so that decides where it ends."""

    FROM_ZERO = auto()  # the model at c = 0
    FROM_UNCONSTRAINED = auto()


class _LogisticSteps:
    """Proposes steps for `past_zero`, by refitting under linearised bounds on the gaps.

    It overwrites the solver's constraint rows, and the weights of its loss.
    """

    def __init__(
        self, solver: Solver, X: Matrix, contrasts: Sequence[Contrast], held: HeldRate | None
    ) -> None:
        self.solver = solver
        self.X = X
        self.contrasts = contrasts
        self.held = held
        self.sample_weights = solver.loss.weights

    def margin_of(self, theta: Floats) -> Floats:
        coef, intercept = self.solver.loss.split(theta)
        return self.X @ coef + intercept

    def at_held_rate(self, theta: Floats) -> Floats:
        """Return θ with its intercept moved, so that a margin of 0 gives any rate that is held."""
        if not self.held:
            return theta
        threshold = self.held.quantile(self.margin_of(theta))
        return np.append(theta[:-1], theta[-1] - threshold)

    def propose(
        self, theta: Floats, gaps: Floats, slopes: Floats, bounds: Floats
    ) -> Iterator[Floats]:
        """Yield up to three refits, from the most ambitious to the least. See `Proposal`."""
        solver = self.solver
        theta = self.at_held_rate(theta)
        solver.rows = self._jacobian(slopes)
        if self.held:  # the threshold is one more gap, which is 0 and must stay so
            gaps = np.append(gaps, 0)
            bounds = np.append(bounds, 0)
        offset = solver.rows @ theta - gaps  # the linearised gaps at any θ′ are rows @ θ′ − offset

        last_weights = solver.loss.weights
        probability_right = 1 - solver.loss.at(theta).error
        new_weights = self.sample_weights * probability_right
        # Failing new weights, keep the last; and where the bounds cannot all be met, ask for less.
        for weights, share_to_close in ((new_weights, 1), (last_weights, 1), (last_weights, 0.3)):
            solver.loss.reweigh(weights)
            solver.restart(theta)
            left_open = (1 - share_to_close) * (np.abs(gaps) - bounds)
            relaxed = np.maximum(bounds, bounds + left_open)
            low, high = offset - relaxed, offset + relaxed
            with suppress(ConvergenceError):
                yield solver.solve_between(low, high, theta, _STEP_TOLERANCE)

    def _jacobian(self, slopes: Floats) -> Floats:
        """Return the derivatives in θ of each gap and then, if a rate is held, of its threshold."""
        by_intercept = _gaps(self.contrasts, slopes)
        by_coef = _gap_jacobian(self.contrasts, self.X, slopes)
        if self.held:
            by_intercept = np.append(by_intercept, 1)
            by_coef = np.vstack([by_coef, self.held.at_boundary(self.X, slopes)])
        # The solver's θ is on centred columns, and X's are not.
        by_centred_coef = by_coef - np.outer(by_intercept, self.solver.loss.design.centre)
        return np.column_stack([by_centred_coef, by_intercept])


def past_zero(
    solver: Solver,
    ends: Floats,
    X: Matrix,
    contrasts: Sequence[Contrast],
    shares: Floats,
    held: HeldRate | None,
    approaches: tuple[Approach, ...] = (),
) -> tuple[Floats, tuple[Approach, ...]]:
    """Return logistic models that leave descending `shares` of the gap at c = 0, one θ a row.

    From θ₀, with gaps g and their Jacobian J, each step solves

        minimise Σ wᵢ pᵢ ℓᵢ(θ)  subject to  |g + J (θ − θ₀)| ≤ bounds,

    where pᵢ is the probability that θ₀ gives to row i's own label. The log loss alone spends the
    model on people whom it gets hopelessly wrong; pᵢ aims it at accuracy. A held rate is one more
    linear constraint: the mean margin of the rows near the threshold stays as it is.

    `ends` are the θ at c = 0 and with no constraint, and a margin of 0 or more is a positive
    decision. `X` holds the contrasts' rows, in the loss's own features. Each model's approach is
    returned too. It is the better on the training rows, unless `approaches` names it.
    """
    steps = _LogisticSteps(solver, X, contrasts, held)
    at_zero, unconstrained = map(steps.at_held_rate, ends)
    real_gaps = RealGaps(at_zero, steps.margin_of, contrasts, held)
    if not real_gaps.can_move:
        return np.tile(ends[0], (len(shares), 1)), approaches
    schedule = real_gaps.bounds(shares, _OVERFIT_ALLOWANCE)

    @cache
    def models_by(approach: Approach) -> Floats:
        """Return the θ that this approach reaches for each row of the schedule."""
        solver.loss.reweigh(steps.sample_weights)
        if approach is Approach.FROM_ZERO:
            thetas = list(real_gaps.narrow(at_zero, steps.propose, schedule))
        else:
            widest = real_gaps.widest(unconstrained)
            lead_in = np.linspace(widest, schedule[0], _LEAD_IN_STEPS, endpoint=False)
            longer_schedule = np.vstack([lead_in, schedule])
            thetas = list(real_gaps.narrow(unconstrained, steps.propose, longer_schedule))
            thetas = thetas[_LEAD_IN_STEPS:]
        return np.array([steps.at_held_rate(theta) for theta in thetas])

    def training_cost(step: int, approach: Approach) -> float:
        """Return a model's error rate, plus the most by which any gap exceeds its bound."""
        theta = models_by(approach)[step]
        gaps, _ = real_gaps.gaps_and_slopes(theta)
        unclosed = np.abs(excess(gaps, schedule[step])).max()
        is_wrong = solver.loss.at(theta).error > 0.5
        return np.average(is_wrong, weights=steps.sample_weights) + unclosed

    if not approaches:
        best = [min(Approach, key=partial(training_cost, step)) for step in range(len(schedule))]
        approaches = tuple(best)
    chosen = [models_by(approach)[step] for step, approach in enumerate(approaches)]
    return np.array(chosen), approaches


def tilts(
    margin: Floats,
    gap_contributions: Floats,
    contrasts: Sequence[Contrast],
    shares: Floats,
    held: HeldRate | None,
) -> Floats:
    """Return, for each of the descending `shares` of the gaps, the multipliers λ that leave it.

    The rule is to decide positive if margin ≥ L · λ. L is `gap_contributions`: by row and gap, what
    a positive decision is expected to add to the gap. With the margin P(positive | x) − threshold,
    that is the cheapest rule within bounds on the gaps (Menon and Williamson, 2018).

    With each row's weight w and slope s, the gaps respond to λ as dg = −Lᵀ diag(w s) L dλ. Each
    step is the shortest that this says will meet the bounds.
    """
    weights = _row_weights(contrasts, len(margin))

    def tilted_margin(tilt: Floats) -> Floats:
        return margin - gap_contributions @ tilt

    def propose(tilt: Floats, gaps: Floats, slopes: Floats, bounds: Floats) -> Iterator[Floats]:
        relative = gap_contributions
        if held:  # the threshold moves too, and only a move relative to it changes a decision
            relative = gap_contributions - held.at_boundary(gap_contributions, slopes)
        response = relative.T @ (relative * (weights * slopes)[:, None])
        response += _RIDGE * np.diag(np.diag(response))
        gaps_with_no_tilt = gaps + response @ tilt
        yield dual_multipliers(response, gaps_with_no_tilt, -bounds, bounds)

        # That is the best move if the models of the groups are right. Failing it, follow the
        # Jacobian of the true groups' gaps, by damped least squares (Marquardt, 1963).
        jacobian = _gap_jacobian(contrasts, relative, slopes)
        for damping in _DAMPINGS:
            normal = jacobian.T @ jacobian
            normal += damping * np.diag(np.diag(normal))
            yield tilt + np.linalg.lstsq(normal, jacobian.T @ excess(gaps, bounds))[0]

    def expected_gain(tilt: Floats) -> float:
        """Return the cost that the rule's positive decisions are expected to save."""
        tilted = tilted_margin(tilt)
        threshold = held.quantile(tilted) if held else 0
        return float(weights @ (margin * (tilted >= threshold)))

    no_tilt = np.zeros(gap_contributions.shape[1])
    real_gaps = RealGaps(no_tilt, tilted_margin, contrasts, held)
    if not real_gaps.can_move:
        return np.tile(no_tilt, (len(shares), 1))
    by_share = np.array(list(real_gaps.narrow(no_tilt, propose, real_gaps.bounds(shares))))

    # Where a gap hardly responds to λ, a step can overshoot. A stricter rule that is also cheaper
    # then takes its place.
    gains = [expected_gain(tilt) for tilt in by_share]
    best_from = [step + int(np.argmax(gains[step:])) for step in range(len(by_share))]
    return by_share[best_from]


def _row_weights(contrasts: Sequence[Contrast], n_rows: int) -> Floats:
    """Return one weight a row that serves all the contrasts, for `tilts`."""
    if not contrasts:
        return np.zeros(0)
    if any(contrast.side is not None for contrast in contrasts):
        return np.full(n_rows, 1 / n_rows)  # the gap contributions already allow for the label
    return np.mean([contrast.weights for contrast in contrasts], axis=0)
