"""The gaps in real decision rates, and the damped Newton steps that narrow them.

A decision 1[m ≥ 0] on the margin m has no slope, so it is smoothed to σ(m / h), as a kernel
density estimate would (Horowitz, 1992). The bandwidth h shrinks as n^(−1/5). Gap k is

    gₖ = mean of the decisions in group k − their mean over the rest.

The gaps are taken with the sharper h / 5, so that they are nearly the true ones, and their slopes
with h itself. At a held rate the margin is first centred on that rate's quantile.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairshift.arrays import Floats, Matrix
from fairshift.fairness.constraint import Contrast

_STEPS = 6
_NEAR_ENOUGH = 0.05  # of the surest gap's standard error
_STALLED = 0.9  # a step that leaves this share of the excess ends the steps to that bound
_SHARP = 0.2
_LEEWAY = 0.5  # standard errors by which a smoothed gap may differ from the real one

Proposal = Callable[[Floats, Floats, Floats, Floats], Iterator[Floats]]
"""From the present parameters, their gaps, each row's slope and the bounds, to moves to try."""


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
        return np.clip(smooth, real - self.leeway, real + self.leeway), soft * (
            1 - soft
        ) / bandwidth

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
