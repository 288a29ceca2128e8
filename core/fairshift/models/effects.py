"""What each column contributes to a model's score, at every point of its path.

A contribution is in log-odds of a positive, and is centred, so that the average person gets 0 from
every column. The stored field for it is called `points`. A linear model's contributions are exact,
and add up to its margin. Any other model's are its partial dependence (Friedman, 2001), which shows
a column's trend and no more.
"""

from collections.abc import Iterator, Sequence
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

_HISTOGRAM_BINS = 20
# A change is reported from these shares of the margins' standard deviation on.
_LEAST_TREND = 0.01  # over everyone; a reversal that is any smaller decides next to nothing
_LEAST_DIFFERENCE = 0.1  # between two values of a column, for the people who have them
_COMMON_SHARE = 0.02  # of people; a rarer category's change of place is not reported
_MOST_GRID_VALUES = 6  # of a column, for its partial dependence
_ROW_BUDGET = 8000  # about the most rows that are scored for each point, to keep a path quick
_TINY = 1e-6  # any smaller effect is rounding; and it keeps a logit finite


@dataclass(frozen=True)
class Effect:
    """One column's contribution, `points`, at each of its `values`: knots, categories or words.

    `unconstrained` has the same for the model with no constraint, and `shares` the share of people
    at each value. All three end with one more entry, for anything else: a blank number, or a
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
        """The root mean square, over people, of the change that the constraint has made."""
        changes = np.subtract(self.points, self.unconstrained)
        return float(np.sqrt(changes**2 @ np.array(self.shares)))

    @property
    def blank_leads(self) -> tuple[float, float]:
        """A blank number's contribution less the known ones' mean: now, and with no constraint."""
        known_shares = np.array(self.shares[:-1])
        blank_share = self.shares[-1]
        if not (self.is_curve and blank_share and known_shares.any()):
            return 0.0, 0.0

        def lead(contributions: Sequence[float]) -> float:
            known_mean = known_shares @ np.array(contributions[:-1]) / known_shares.sum()
            return float(contributions[-1] - known_mean)

        return lead(self.points), lead(self.unconstrained)

    @property
    def trends(self) -> tuple[float, float]:
        """How much the contribution rises with the column's value: now, and with no constraint.

        It is the contribution's covariance with a person's standardised rank in the column.
        Categories and words are ranked as the unconstrained model ranks them.
        """
        if self.is_curve:
            order = np.arange(len(self.values))
        else:
            order = np.argsort(self.unconstrained[:-1])
        shares = np.array(self.shares)[order]
        shares = shares / max(shares.sum(), 1)  # one person can have several words
        weights = 12**0.5 * trend_weights(shares)  # a uniform rank has a variance of 1/12
        now = np.array(self.points)[order] @ weights
        before = np.array(self.unconstrained)[order] @ weights
        return float(now), float(before)


@dataclass(frozen=True)
class Inside:
    """Every column's effect in one model. If it `is_sum`, the margin is `start` plus all of them.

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
        reversed_effects = [
            effect
            for effect in self.effects
            if self.is_reversed(effect) or self.is_blank_reversed(effect)
        ]
        return sorted(reversed_effects, key=lambda effect: -abs(effect.trends[0]))

    @property
    def added(self) -> list[Effect]:
        """The numbers that have a trend now, and had no effect at all with no constraint.

        An adjusted score is such a model: it starts from the score alone.
        """
        return [
            effect
            for effect in self.effects
            if effect.kind is Kind.NUMBER
            and np.ptp(effect.unconstrained) <= _TINY
            and abs(effect.trends[0]) > max(_LEAST_TREND * self.scale, _TINY)
        ]

    def is_reversed(self, effect: Effect) -> bool:
        """Return whether the constraint has changed the sign of a trend, by enough to matter.

        It must show among everyone or, where contributions are exact, for the few whom it affects.
        """
        now, before = effect.trends
        has_changed_sign = now * before < 0 and min(abs(now), abs(before)) > _TINY
        if not has_changed_sign:
            return False
        matters_to_all = abs(now) > _LEAST_TREND * self.scale
        matters_to_some = (
            self.is_sum and np.ptp(effect.points[:-1]) > _LEAST_DIFFERENCE * self.scale
        )
        return bool(matters_to_all or matters_to_some)

    def is_blank_reversed(self, effect: Effect) -> bool:
        """Return whether a blank has clearly changed sides of the known values' mean."""
        now, before = effect.blank_leads
        return now * before < 0 and abs(before) > _TINY and abs(now) > self._least_difference

    def swaps(self) -> Iterator[tuple[str, str | None, str | None]]:
        """Yield the two common categories of a column whose order the constraint reversed most.

        Each is the column, the category that is now higher, and the one that is now lower.
        """
        for effect in self.effects:
            if effect.kind is not Kind.CATEGORY:
                continue
            common = np.flatnonzero(np.array(effect.shares[:-1]) >= _COMMON_SHARE)
            now = np.array(effect.points)[common]
            before = np.array(effect.unconstrained)[common]
            # For categories i and j: how far i is above j now, and how far it was below.
            above_now = now[:, None] - now
            below_before = before - before[:, None]
            swap_sizes = np.minimum(above_now, below_before)
            if swap_sizes.max(initial=0) > self._least_difference:
                i, j = np.unravel_index(swap_sizes.argmax(), swap_sizes.shape)
                categories = cast(tuple[str | None, ...], effect.values)
                yield effect.column, categories[common[i]], categories[common[j]]

    @property
    def _least_difference(self) -> float:
        return max(_LEAST_DIFFERENCE * self.scale, _TINY)


class Probe:
    """Computes the effects along any path of one fit, on the rows that its constraint is built on.

    Results are pickled with a probe in them, so its attributes keep their names and their forms.
    """

    def __init__(self, fit: Fit) -> None:
        training = fit.training
        sample, encoder = training.fair_to, training.encoder
        weights = sample.weights[sample.enough]
        self.rows = sample.rows[sample.enough]
        self._fit = fit
        self._weights = weights / weights.sum()
        self._features = training.features[self.rows]
        self._means = self._weights @ self._features.X

        if isinstance(fit, LinearFit) and fit.shape.curves.each:
            curves = fit.shape.curves.each
        else:  # the model has no knots of its own, so some are made to read it at
            curves = Curves.at_quantiles(training).each
        columns = known_numbers(encoder, self._features.X, (curve.encoding for curve in curves))
        self._numbers = {
            curve.encoding.column: (curve, numbers)
            for curve, numbers in zip(curves, columns, strict=True)
        }
        # For each column: its effect with no contributions yet, and the grid of its values.
        self._columns = list(map(self._effect_and_grid, encoder.encodings, encoder.spans))

    def along(self, path: ModelPath, behind: Floats, ahead: Floats) -> list[Inside]:
        """Return the effects at each point of the path.

        `behind` and `ahead` are the two groups whose gap is split by column, each as a membership
        weight for each of `rows`. Only a linear model's gap can be split.
        """
        if isinstance(path, LinearPath):
            return self._exact_effects(path, behind, ahead)
        return self._partial_dependence(path)

    def contributions_of(self, path: LinearPath, row: Matrix) -> Floats:
        """Return one person's contributions, by point and column. `row` has the path's inputs."""
        centred = row.toarray()[0] - self._weights @ self._inputs
        terms_by_point = path.coef * centred
        n_columns = len(self._columns)
        column_of_term = path.curves.owners
        return np.array([np.bincount(column_of_term, terms, n_columns) for terms in terms_by_point])

    @cached_property
    def _inputs(self) -> Matrix:
        return self._fit.inputs(self._features)

    def _exact_effects(self, path: LinearPath, behind: Floats, ahead: Floats) -> list[Inside]:
        """Return the effects at each point of a linear path, from its coefficients."""
        X = self._inputs
        means = self._weights @ X
        difference_in_means = (self._within(ahead) - self._within(behind)) @ X

        effects = [effect for effect, _ in self._columns]
        grids = [grid for _, grid in self._columns]
        all_grids = path.curves.expand(sparse.vstack(grids, "csr"))  # in one call, for speed
        ends = np.cumsum([grid.shape[0] for grid in grids])
        rows_by_column = np.split(np.arange(ends[-1]), ends[:-1])

        contributions, gaps = [], []
        for column, grid_rows in enumerate(rows_by_column):
            features = np.flatnonzero(path.curves.owners == column)
            coef = path.coef[:, features]
            on_grid = all_grids[grid_rows][:, features] @ coef.T
            contributions.append((on_grid - coef @ means[features]).T)
            gaps.append(coef @ difference_in_means[features])

        mean_margins = path.coef @ means + path.intercept
        sample = X[:: 1 + X.shape[0] // _ROW_BUDGET]
        scales = (sample @ path.coef.T).std(axis=0)
        return _insides(effects, contributions, gaps, mean_margins, scales, is_sum=True)

    def _within(self, membership: Floats) -> Floats:
        """Return the row weights that give the mean within one group."""
        return self._weights * membership / (self._weights @ membership or 1)

    def _effect_and_grid(self, encoding: Encoding, span: Ints) -> tuple[Effect, Matrix]:
        """Return a column's effect with no contributions yet, and the grid to evaluate it on.

        The grid has a row of encoded features for each value, and a last one for anything else.
        Only the column's own features, those in `span`, are set.
        """
        if isinstance(encoding, NumberEncoding):
            curve, numbers = self._numbers[encoding.column]
            effect = self._number_effect(curve, numbers)
            grid = _number_grid(curve)
        else:
            shares = self._means[span]
            if isinstance(encoding, CategoryEncoding):
                unknown_share = max(round(1 - shares.sum(), 12), 0.0)
                all_shares = (*shares.tolist(), unknown_share)
                effect = Effect(encoding.column, Kind.CATEGORY, _value_names(encoding), all_shares)
            else:
                effect = Effect(encoding.column, Kind.TEXT, encoding.words, (*shares.tolist(), 0.0))
            grid = sparse.eye_array(len(span) + 1, len(span), format="coo")
        shape = grid.shape[0], len(self._means)
        return effect, sparse.csr_array((grid.data, (grid.row, span[grid.col])), shape)

    def _number_effect(self, curve: Curve, numbers: Floats) -> Effect:
        """Return a numeric column's knots, shares and histogram. `numbers` has NaN for a blank."""
        ends = curve.knots[0], curve.knots[-1]
        is_known = ~np.isnan(numbers)
        known = numbers[is_known].clip(*ends)
        weights = self._weights[is_known]
        shares_at_knots = curve.shares(known, weights) * weights.sum()
        blank_share = self._weights @ ~is_known

        counts, _ = np.histogram(known, _HISTOGRAM_BINS, ends)
        bin_shares, _ = np.histogram(known, _HISTOGRAM_BINS, ends, weights=weights)
        shown_shares = bin_shares * (
            counts >= LEAST_PEOPLE
        )  # a smaller bin would tell of its people
        return Effect(
            curve.encoding.column,
            Kind.DATE if curve.encoding.is_date else Kind.NUMBER,
            values=tuple(curve.values.tolist()),
            shares=(*shares_at_knots.tolist(), blank_share),
            spread=tuple(shown_shares.tolist()),
        )

    def _partial_dependence(self, path: ModelPath) -> list[Inside]:
        """Return the effects at each point of any path: the mean margin at each grid value."""
        effects, inputs, n_people = self._trials
        n_points = len(path.points)
        if not effects:
            return [Inside((), 0.0, 0.0, False)] * n_points
        scores = np.array([path.scores(inputs, point) for point in range(n_points)])
        margins = logit(scores.clip(_TINY, 1 - _TINY))
        margins = margins.reshape(n_points, -1, n_people)  # by point, grid value and person
        ends = np.cumsum([len(effect.shares) for effect in effects])
        contributions = np.split(margins.mean(axis=2), ends[:-1], axis=1)
        zeros = np.zeros(n_points)
        scales = margins.std(axis=(1, 2))
        return _insides(effects, contributions, [zeros] * len(effects), zeros, scales, is_sum=False)

    @cached_property
    def _trials(self) -> tuple[list[Effect], Matrix, int]:
        """For partial dependence: the effects to fill, the model's inputs, and how many people.

        The inputs have the same few people over and over: once for each of a column's commoner
        values and once for a blank, column after column.
        """
        spans = self._fit.training.encoder.spans
        n_wanted = int(np.clip(_ROW_BUDGET // (_MOST_GRID_VALUES * len(spans)), 10, 200))
        evenly_spread = np.unique(np.linspace(0, len(self.rows) - 1, n_wanted).astype(int))
        people = self._features[evenly_spread]

        effects, copies = [], []
        for (effect, grid), span in zip(self._columns, spans, strict=True):
            if effect.kind is Kind.TEXT or len(effect.values) < 2:
                continue
            commonest = np.argsort(effect.shares[:-1], kind="stable")[-_MOST_GRID_VALUES:]
            tried = np.append(np.sort(commonest), len(effect.values))  # the last is the blank
            for donor in self._nearest_rows(grid[tried], span):
                copies.append(self._with_value_of(donor, people, effect.column, span))
            effects.append(_only_at(effect, tried))
        if not effects:
            return [], None, 0

        X = sparse.vstack([copy.X for copy in copies], "csr")
        columns = pd.concat([copy.columns for copy in copies], ignore_index=True)
        return effects, self._fit.inputs(Features(X, columns)), people.X.shape[0]

    def _nearest_rows(self, grid: Matrix, span: Ints) -> Ints:
        """Return, for each row of the grid, the row that is nearest to it in the `span` features.

        A value is copied from a row that has it, since a pipeline reads the table's own cells.
        """
        actual = self._features.X[:, span]
        wanted = grid[:, span].toarray()
        # ‖a − w‖² without ‖w‖², which is the same for every row a.
        distances = actual.power(2).sum(axis=1)[:, None] - 2 * (actual @ wanted.T)
        return distances.argmin(axis=0)

    def _with_value_of(self, donor: int, people: Features, column: str, span: Ints) -> Features:
        """Return a copy of these people, all with the `donor` row's value in one column."""
        n_people, n_features = people.X.shape
        donor_rows = [donor] * n_people
        in_column = np.isin(np.arange(n_features), span)
        donated = self._features.X[donor_rows].multiply(in_column)
        X = people.X.multiply(~in_column) + donated
        cells = people.columns.copy()
        if column in cells:
            cells[column] = self._features.columns[column].iloc[donor_rows].array
        return Features(X, cells)


def _number_grid(curve: Curve) -> Matrix:
    """Return a numeric column's own encoded features at each knot, and then for a blank."""
    grid = np.zeros((len(curve.knots) + 1, len(curve.encoding.names)))
    grid[:-1, 0] = curve.knots
    grid[-1, 1:] = 1  # the flag for a missing value, if there is one
    return sparse.coo_array(grid)


def _only_at(effect: Effect, indices: Ints) -> Effect:
    """Return the effect with only the values at these `indices`, of which the last is the blank."""
    values = tuple(effect.values[index] for index in indices[:-1])
    shares = np.array(effect.shares)[indices]
    if not effect.is_curve:  # only a number's blank is compared with its other values
        shares[-1] = 0
    return replace(effect, values=values, shares=tuple(shares))


def _value_names(encoding: CategoryEncoding) -> tuple[str | None, ...]:
    """Return each category's name. Merged values share a contribution, and so a name: "a or b"."""
    names: list[str | None] = []
    for value in encoding.values:
        merged = encoding.read_as(value)
        if len(merged) > 1:
            names.append(" or ".join(each or "blank" for each in merged))
        else:
            names.append(value)
    return tuple(names)


def _insides(
    effects: list[Effect],
    contributions: list[Floats],
    gaps: list[Floats],
    starts: Floats,
    scales: Floats,
    *,
    is_sum: bool,
) -> list[Inside]:
    """Return an `Inside` for each point of a path, from figures that are arranged by column.

    A column's `contributions` are by point and value. Its `gaps`, and `starts` and `scales`, are by
    point. The last point is the unconstrained model.
    """
    unconstrained = [tuple(by_point[-1].tolist()) for by_point in contributions]
    insides = []
    for point in range(len(starts)):
        filled = []
        for column, effect in enumerate(effects):
            now = tuple(contributions[column][point].tolist())
            gap = gaps[column][point], gaps[column][-1]
            filled.append(replace(effect, points=now, unconstrained=unconstrained[column], gap=gap))
        insides.append(Inside(tuple(filled), float(starts[point]), float(scales[point]), is_sum))
    return insides
