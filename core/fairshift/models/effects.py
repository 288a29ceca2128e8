"""What each column does to a model's score, in points, at every step of its path.

A point is one unit of the log-odds of a positive, and the average person gets none from any column.
A linear model's points are exact, and add up to its margin. Any other model's are its partial
dependence (Friedman, 2001), which shows a column's trend and no more.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.caching import cached_property
from fairshift.models.curves import Curve, Curves, known_numbers, trend_weights
from fairshift.models.linear import LinearFit, LinearPath
from fairshift.models.model_path import Fit, ModelPath
from fairshift.models.training import Features
from fairshift.people.encoding import CategoryEncoding, Encoding, NumberEncoding
from fairshift.privacy import LEAST_PEOPLE
from fairshift.reading.columns import Kind

_BINS = 20
_SHOWS = 0.01  # of the scores' spread: a reversal that is any smaller decides next to nothing
_SWAP_SHOWS = 0.1
_COMMON = 0.02
_MOST_TRIED = 6  # values of a column, for its partial dependence
_TRIALS = 8000
_SURE = 1e-6


@dataclass(frozen=True)
class Effect:
    """One column's `points` at each of its `values`: its knots, categories or words.

    The last of `points`, `unconstrained` and `shares` is for anything else: a blank number, or a
    category that the model does not know. `spread` is a histogram between the outer knots, and
    `gap` the column's part in the gap between two groups, now and with no constraint.
    """

    column: str
    kind: Kind
    values: tuple[float | str | None, ...]
    shares: tuple[float, ...]
    points: tuple[float, ...] = ()
    unconstrained: tuple[float, ...] = ()
    spread: tuple[float, ...] = ()
    gap: tuple[float, float] = (0.0, 0.0)

    @property
    def is_curve(self) -> bool:
        return self.kind in (Kind.NUMBER, Kind.DATE)

    @property
    def change(self) -> float:
        """How far a typical person's points have moved."""
        moves = np.subtract(self.points, self.unconstrained)
        return float(np.sqrt(moves**2 @ np.array(self.shares)))

    @property
    def blank_leads(self) -> tuple[float, float]:
        """Now and with no constraint, a blank number's points over the mean of the known ones."""
        known = np.array(self.shares[:-1])
        if not (self.is_curve and self.shares[-1] and known.any()):
            return 0.0, 0.0
        now, before = (
            p[-1] - known @ p[:-1] / known.sum() for p in (self.points, self.unconstrained)
        )
        return float(now), float(before)

    @property
    def trends(self) -> tuple[float, float]:
        """Now and with no constraint, as the spread of points that goes with a rising value.

        Categories and words rise in the order that the unconstrained model gives them.
        """
        order = (
            np.arange(len(self.values)) if self.is_curve else np.argsort(self.unconstrained[:-1])
        )
        shares = np.array(self.shares)[order]
        weights = 12**0.5 * trend_weights(shares / max(shares.sum(), 1))
        now, before = (
            np.array(each)[order] @ weights for each in (self.points, self.unconstrained)
        )
        return float(now), float(before)


@dataclass(frozen=True)
class Inside:
    """A model's margin is `start` plus each column's points, if it `is_sum`.

    `scale` is the margin's standard deviation. `pair` has an attribute and two of its groups: the
    one behind, and the one ahead.
    """

    effects: tuple[Effect, ...]
    start: float
    scale: float
    is_sum: bool
    pair: tuple[str, ...] = ()

    @cached_property
    def turned(self) -> list[Effect]:
        """The columns whose trend has reversed, or whose blank has changed sides. Worst first."""
        found = [each for each in self.effects if self.is_reversed(each) or self.blank_turns(each)]
        return sorted(found, key=lambda each: -abs(each.trends[0]))

    def is_reversed(self, effect: Effect) -> bool:
        """By enough to show among everyone or, where the points are exact, for the few it hits."""
        now, was = effect.trends
        if not (now * was < 0 and abs(now) > _SURE):
            return False
        hits_hard = self.is_sum and np.ptp(effect.points[:-1]) > _SWAP_SHOWS * self.scale
        return bool(hits_hard or abs(now) > _SHOWS * self.scale)

    def blank_turns(self, effect: Effect) -> bool:
        now, was = effect.blank_leads
        return now * was < 0 and abs(now) > max(_SWAP_SHOWS * self.scale, _SURE)

    def swaps(self) -> Iterator[tuple[str, str | None, str | None]]:
        """By column, the two common categories that changed places most: the higher, the lower."""
        for effect in (each for each in self.effects if each.kind is Kind.CATEGORY):
            common = np.flatnonzero(np.array(effect.shares[:-1]) >= _COMMON)
            now, was = (np.array(each)[common] for each in (effect.points, effect.unconstrained))
            swapped = np.minimum(now[:, None] - now, was - was[:, None])
            if swapped.max(initial=0) > max(_SWAP_SHOWS * self.scale, _SURE):
                higher, lower = common[list(np.unravel_index(swapped.argmax(), swapped.shape))]
                yield effect.column, effect.values[higher], effect.values[lower]


class Probe:
    """Reads the effects off any path of one fit, on the rows that the fit is fair to."""

    def __init__(self, fit: Fit) -> None:
        training, sample = fit.training, fit.training.fair_to
        self.rows, weights = sample.rows[sample.enough], sample.weights[sample.enough]
        self._fit, self._weights = fit, weights / weights.sum()
        self._features, encoder = training.features[self.rows], training.encoder
        has_curves = isinstance(fit, LinearFit) and fit.shape.curves.each
        curves = cast(LinearFit, fit).shape.curves if has_curves else Curves.at_quantiles(training)
        numbers = known_numbers(encoder, self._features.X, (c.encoding for c in curves.each))
        self._numbers = {
            curve.encoding.column: (curve, number)
            for curve, number in zip(curves.each, numbers, strict=True)
        }
        self._means = self._weights @ self._features.X
        self._columns = list(map(self._described, encoder.encodings, encoder.spans))

    def along(self, path: ModelPath, behind: Floats, ahead: Floats) -> list[Inside]:
        """The gap is between two groups, each given as a weight for each of its `rows`."""
        if not isinstance(path, LinearPath):
            return self._by_trial(path)
        X, weights = self._inputs, self._weights
        sides = (weights * side / (weights @ side or 1) for side in (ahead, behind))
        mean, lead = weights @ X, np.subtract(*sides) @ X
        probes = path.curves.expand(sparse.vstack([each for _, each in self._columns], "csr"))
        ends, points, gaps = np.cumsum([each.shape[0] for _, each in self._columns]), [], []
        for at, rows in enumerate(np.split(np.arange(ends[-1]), ends[:-1])):
            own = np.flatnonzero(path.curves.owners == at)
            coef = path.coef[:, own]
            points.append((probes[rows][:, own] @ coef.T - coef @ mean[own]).T)
            gaps.append(coef @ lead[own])
        scales = (X[:: 1 + X.shape[0] // _TRIALS] @ path.coef.T).std(axis=0)
        effects = [effect for effect, _ in self._columns]
        return _insides(effects, points, gaps, path.coef @ mean + path.intercept, scales, True)

    def points_of(self, path: LinearPath, row: Matrix) -> Floats:
        """One person's, by step and column. `row` has the path's inputs."""
        terms = path.coef * (row.toarray()[0] - self._weights @ self._inputs)
        return np.array([np.bincount(path.curves.owners, t, len(self._columns)) for t in terms])

    @cached_property
    def _inputs(self) -> Matrix:
        return self._fit.inputs(self._features)

    def _described(self, encoding: Encoding, span: Ints) -> tuple[Effect, Matrix]:
        """A column without its points, and a row of encoded features for each of its values."""
        if isinstance(encoding, NumberEncoding):
            effect, own = self._described_number(*self._numbers[encoding.column])
        else:
            is_category, shares = isinstance(encoding, CategoryEncoding), self._means[span]
            values = _named(encoding) if isinstance(encoding, CategoryEncoding) else encoding.words
            other = round(1 - shares.sum(), 12) if is_category else 0.0
            kind = Kind.CATEGORY if is_category else Kind.TEXT
            effect = Effect(encoding.column, kind, values, (*shares.tolist(), max(other, 0.0)))
            own = sparse.eye_array(len(span) + 1, len(span), format="coo")
        shape = own.shape[0], len(self._means)
        return effect, sparse.csr_array((own.data, (own.row, span[own.col])), shape)

    def _described_number(self, curve: Curve, number: Floats) -> tuple[Effect, Matrix]:
        encoding, is_known = curve.encoding, ~np.isnan(number)
        known, weights = number[is_known].clip(*curve.knots[[0, -1]]), self._weights[is_known]
        shares = (
            *(curve.shares(known, weights) * weights.sum()).tolist(),
            self._weights @ ~is_known,
        )
        people, masses = (
            np.histogram(known, _BINS, (curve.knots[0], curve.knots[-1]), weights=w)[0]
            for w in (None, weights)
        )
        spread = tuple((masses * (people >= LEAST_PEOPLE)).tolist())
        kind = Kind.DATE if encoding.is_date else Kind.NUMBER
        own = np.zeros((len(curve.knots) + 1, len(encoding.names)))
        own[:-1, 0], own[-1, 1:] = curve.knots, 1
        effect = Effect(encoding.column, kind, tuple(curve.values.tolist()), shares, spread=spread)
        return effect, sparse.coo_array(own)

    def _by_trial(self, path: ModelPath) -> list[Inside]:
        effects, inputs, people = self._trials
        if not effects:
            return [Inside((), 0.0, 0.0, False)] * len(path.points)
        scores = np.array([path.scores(inputs, at) for at in range(len(path.points))])
        margins = logit(scores.clip(_SURE, 1 - _SURE)).reshape(len(scores), -1, people)
        ends = np.cumsum([len(each.shares) for each in effects])[:-1]
        points = np.split(margins.mean(axis=2), ends, 1)
        nothing = np.zeros(len(scores))
        scales = margins.std(axis=(1, 2))
        return _insides(effects, points, [nothing] * len(effects), nothing, scales, False)

    @cached_property
    def _trials(self) -> tuple[list[Effect], Matrix, int]:
        """Some people, with one column at a time set to each of its commoner values.

        A value is taken from a row that has it, since a pipeline reads the table's own cells.
        """
        features, spans = self._features, self._fit.training.encoder.spans
        count = int(np.clip(_TRIALS // (_MOST_TRIED * len(spans)), 10, 200))
        some = features[np.unique(np.linspace(0, len(self.rows) - 1, count).astype(int))]
        effects, blocks, frames, people = [], [], [], some.X.shape[0]
        for (effect, probes), span in zip(self._columns, spans, strict=True):
            if effect.kind is Kind.TEXT or len(effect.values) < 2:
                continue
            tried = np.sort(np.argsort(effect.shares[:-1], kind="stable")[-_MOST_TRIED:])
            tried = np.append(tried, len(effect.values))  # and a blank
            own, wanted = features.X[:, span], probes[tried][:, span].toarray()
            distances = own.power(2).sum(axis=1)[:, None] - 2 * (own @ wanted.T)
            is_other = ~np.isin(np.arange(some.X.shape[1]), span)
            for donor in distances.argmin(axis=0):
                given = features.X[[donor] * people].multiply(~is_other)
                blocks.append(some.X.multiply(is_other) + given)
                frames.append(some.columns.copy())
                if effect.column in some.columns:
                    cells = features.columns[effect.column].iloc[[donor] * people]
                    frames[-1][effect.column] = cells.array
            values, shares = tuple(effect.values[at] for at in tried[:-1]), np.array(effect.shares)
            shares[-1] *= effect.is_curve
            effects.append(replace(effect, values=values, shares=tuple(shares[tried])))
        if not effects:
            return [], None, 0
        trials = Features(sparse.vstack(blocks, "csr"), pd.concat(frames, ignore_index=True))
        return effects, self._fit.inputs(trials), people


def _named(encoding: CategoryEncoding) -> tuple[str | None, ...]:
    """Merged values share their points, and so a name."""

    def name(values: list[str | None]) -> str | None:
        return " or ".join(each or "blank" for each in values) if len(values) > 1 else values[0]

    return tuple(name(encoding.read_as(value)) for value in encoding.values)


def _insides(
    effects: list[Effect],
    points: list[Floats],
    gaps: list[Floats],
    starts: Floats,
    scales: Floats,
    is_sum: bool,
) -> list[Inside]:
    """Each column's `points` and `gaps` are indexed by step, with the unconstrained model last."""
    plain = [tuple(each[-1].tolist()) for each in points]
    return [
        Inside(
            tuple(
                replace(
                    e, points=tuple(own[at].tolist()), unconstrained=free, gap=(gap[at], gap[-1])
                )
                for e, own, free, gap in zip(effects, points, plain, gaps, strict=True)
            ),
            float(starts[at]),
            float(scales[at]),
            is_sum,
        )
        for at in range(len(starts))
    ]
