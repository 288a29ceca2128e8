"""A linear spline basis: each number becomes a piecewise-linear curve, linear in its coefficients.

A curve is its slope times the number, plus a "bend" at each inner knot: a hat function, which is 1
at its knot and falls to 0 at the neighbouring ones. The curve is flat beyond the outer knots. With
no bends it is a straight line. "Standard units" are those of the standardised, encoded feature.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.caching import cached_property
from fairshift.models.training import Features, Training
from fairshift.people.encoding import Encoder, NumberEncoding
from fairshift.privacy import LEAST_PEOPLE, rounded, spread_of
from fairshift.threads import in_parallel

_FEWEST_KNOTS = 6  # between these two, the knots grow with the fourth root of the people
_MOST_KNOTS = 14
_MOST_BENDS = 400  # of all curves together, which the solver's full Hessian has room for
_FULL_SHARE = 2 / 3  # of non-zero entries; from here an array is no larger than a CSR matrix
_PEOPLE_A_KNOT = 20  # the fewest, so that a knot at a quantile has people to be fitted on
_TAIL = 0.005  # the share of people beyond each outer knot, so that no outlier sets it
_PEOPLE_FOR_KNOTS = 100_000  # at most; ample for a few quantiles
_BLOCK_ROWS = 60_000  # expanded at a time, since the work needs several copies of them
_ENTRIES_A_ROW = 3  # at most, in one curve: the slope, and the bends on either side of the number


@dataclass(frozen=True, eq=False)
class Curve:
    """The basis for one numeric column. `values` are its knots, in the column's own units."""

    encoding: NumberEncoding
    values: Floats

    @cached_property
    def knots(self) -> Floats:
        """The knots in standard units."""
        return self.encoding.standard(self.values)

    @property
    def size(self) -> int:
        """The number of its coefficients: the slope, and then a bend for each inner knot."""
        return max(len(self.values) - 1, 1)

    @property
    def heights(self) -> Floats:
        """The matrix that maps its coefficients to its height at each knot."""
        bends = np.eye(len(self.knots))[:, 1:-1]
        return np.column_stack([self.knots, bends])

    @property
    def rises(self) -> Floats:
        """The matrix that maps its coefficients to its rise from each knot to the next."""
        return np.diff(self.heights, axis=0)

    @property
    def roughness(self) -> Floats:
        """The matrix S for which bᵀSb, in the bends b, sums the squared changes of slope.

        Each change is scaled to the knot's distance from the line between its neighbours, or a
        skewed column would be stiff where most people are.
        """
        widths = np.diff(self.knots)
        slopes = self.rises[:, 1:] / widths[:, None]
        changes = np.diff(slopes, axis=0)
        left, right = widths[:-1], widths[1:]
        changes *= (right * left / (right + left))[:, None]
        return changes.T @ changes

    def straightened(self) -> "Curve":
        """Return the curve with only its outer knots."""
        return replace(self, values=np.unique(self.values[[0, -1]]))

    def positions(self, standard: Floats) -> Floats:
        """Return where each number lies among the knots: 2.5 is midway between knots 2 and 3."""
        return np.interp(standard, self.knots, np.arange(len(self.knots)))

    def shares(self, standard: Floats, weights: Floats) -> Floats:
        """Return the weighted share of these numbers at each knot.

        A number between two knots is split between them, by its nearness to each.
        """
        position = self.positions(standard)
        lower_knot = position.astype(int)
        to_upper = weights * (position - lower_knot)
        to_lower = weights - to_upper
        n_bins = len(self.knots) + 1  # the last knot's upper neighbour gets nothing, and is dropped
        from_above = np.bincount(lower_knot, to_lower, n_bins)
        from_below = np.bincount(lower_knot + 1, to_upper, n_bins)
        return (from_above + from_below)[:-1] / (weights.sum() or 1)


def trend_weights(shares: Floats) -> Floats:
    """Return the weights that turn a curve's heights into its trend, by a dot product.

    The trend is the covariance of a person's height on the curve with their rank, from 0 to 1, in
    the column. `shares` has the share of people at each knot.
    """
    centred_mid_ranks = np.cumsum(shares) - shares / 2 - shares.sum() / 2
    return shares * centred_mid_ranks


@dataclass(frozen=True, eq=False)
class Curves:
    """A linear model's features: the encoder's own, with `each` curve's in place of its number.

    The features that are `kept` as they are come first, and then each curve's in turn.
    """

    encoder: Encoder
    each: tuple[Curve, ...] = ()

    @classmethod
    def at_quantiles(cls, training: Training) -> "Curves":
        """Return a curve for each numeric column, with knots at its quantiles.

        The knots depend on no label, so the folds share them. A person counts once.
        """
        if training.features not in _curves_by_features:
            _curves_by_features[training.features] = cls._placed(training)
        return _curves_by_features[training.features]

    @classmethod
    def _placed(cls, training: Training) -> "Curves":
        rows = training.seen[:: 1 + len(training.seen) // _PEOPLE_FOR_KNOTS]
        _, first_of_person = np.unique(training.person_ids[rows], return_index=True)
        rows = rows[first_of_person]

        encoder = training.encoder
        encodings = [each for each in encoder.encodings if isinstance(each, NumberEncoding)]
        knots_for_people = int(np.clip(len(rows) ** 0.25 + 1, _FEWEST_KNOTS, _MOST_KNOTS))
        knots_with_room = 2 + _MOST_BENDS // max(len(encodings), 1)
        most_knots = min(knots_for_people, knots_with_room)

        curves = []
        columns = known_numbers(encoder, training.X[rows], encodings)
        for encoding, standard in zip(encodings, columns, strict=True):
            knots = _choose_knots(encoding, standard[~np.isnan(standard)], most_knots)
            curves.append(Curve(encoding, knots))
        return cls(encoder, tuple(curves))

    @cached_property
    def replaced(self) -> Ints:
        """The index of the encoded feature that each curve replaces."""
        features_of = dict(zip(self.encoder.columns, self.encoder.spans, strict=True))
        return np.array([features_of[curve.encoding.column][0] for curve in self.each], int)

    @cached_property
    def kept(self) -> Ints:
        """The indices of the encoded features that no curve replaces."""
        return np.setdiff1d(np.arange(len(self.encoder.names)), self.replaced)

    @cached_property
    def spans(self) -> list[Ints]:
        """For each curve, the indices of its coefficients."""
        sizes = [curve.size for curve in self.each]
        ends = len(self.kept) + np.cumsum(sizes, dtype=int)
        return [np.arange(end - size, end) for end, size in zip(ends, sizes, strict=True)]

    @cached_property
    def owners(self) -> Ints:
        """For each coefficient, the index of its column among the encoder's."""
        n_features = [len(span) for span in self.encoder.spans]
        column_of_feature = np.repeat(np.arange(len(n_features)), n_features)
        sizes = [curve.size for curve in self.each]
        of_curves = np.repeat(column_of_feature[self.replaced], sizes)
        return np.append(column_of_feature[self.kept], of_curves)

    def expand_to_fit(self, X: Matrix) -> Matrix:
        """As `expand`, but in an array if few of the entries would be 0, as with many numbers."""
        n_entries = sum(min(curve.size, _ENTRIES_A_ROW) for curve in self.each)
        if not self.each or n_entries < _FULL_SHARE * len(self.owners):
            return self.expand(X)
        encoded = X.toarray(order="F")
        expanded = np.zeros((len(encoded), len(self.owners)), order="F")
        expanded[:, : len(self.kept)] = encoded[:, self.kept]
        for curve, span, feature in zip(self.each, self.spans, self.replaced, strict=True):
            standard = encoded[:, feature]
            expanded[:, span[0]] = standard.clip(curve.knots[0], curve.knots[-1])
            if curve.size > 1:
                position = curve.positions(standard)
                for knot in range(1, curve.size):
                    expanded[:, span[knot]] = (1 - np.abs(position - knot)).clip(0)
        return expanded

    def expand(self, X: Matrix) -> Matrix:
        """Return the model's features, in a CSR matrix, for rows of the encoder's features."""
        if not self.each:
            return X
        if X.shape[0] <= _BLOCK_ROWS:
            return self._expanded(X)

        def block_from(start: int) -> Matrix:
            return self._expanded(X[start : start + _BLOCK_ROWS])

        jobs = [partial(block_from, start) for start in range(0, X.shape[0], _BLOCK_ROWS)]
        return sparse.vstack(in_parallel(jobs), format="csr")

    def _expanded(self, X: Matrix) -> Matrix:
        n_rows = X.shape[0]
        numbers = X[:, self.replaced].toarray(order="F")
        # Every row has equally many entries, so they can be written as two dense tables.
        entries_by_curve = [min(curve.size, _ENTRIES_A_ROW) for curve in self.each]
        n_entries = sum(entries_by_curve)
        indices = np.zeros((n_rows, n_entries), np.int32, "F")
        entries = np.zeros((n_rows, n_entries), order="F")
        slot = 0
        for curve, span, standard in zip(self.each, self.spans, numbers.T, strict=True):
            first_index = span[0] - len(self.kept)
            for offset, values in _basis_entries(curve, standard):
                indices[:, slot] = first_index + offset
                entries[:, slot] = values
                slot += 1

        row_starts = np.arange(n_rows + 1, dtype=np.int32) * n_entries
        shape = n_rows, len(self.owners) - len(self.kept)
        of_curves = sparse.csr_array((entries.ravel(), indices.ravel(), row_starts), shape)
        of_curves.eliminate_zeros()
        return sparse.hstack([X[:, self.kept], of_curves], format="csr")


# Every fold and method of one analysis has the same `Features`, and so the same knots.
_curves_by_features: WeakKeyDictionary[Features, Curves] = WeakKeyDictionary()


def _basis_entries(curve: Curve, standard: Floats) -> Iterator[tuple[Ints | int, Floats]]:
    """Yield the slope's feature and then up to two bends', as all others are 0 for a number.

    Each comes as which of the curve's coefficients it is, and its value, for every number.
    """
    yield 0, standard.clip(curve.knots[0], curve.knots[-1])
    n_bends = curve.size - 1
    if not n_bends:
        return
    position = curve.positions(standard)
    lower_bend = position.astype(np.int32).clip(1, max(n_bends - 1, 1))
    for step in range(min(n_bends, 2)):
        hat = (1 - np.abs(position - lower_bend - step)).clip(0)
        yield lower_bend + step, hat


def known_numbers(encoder: Encoder, X: Matrix, numbers: Iterable[NumberEncoding]) -> list[Floats]:
    """Return each of these numeric columns from the encoded X, with NaN where it is blank.

    They are in standard units.
    """
    features_of = dict(zip(encoder.columns, encoder.spans, strict=True))
    spans = [features_of[encoding.column] for encoding in numbers]
    if not spans:
        return []
    by_feature = X[:, np.concatenate(spans)].toarray(order="F").T
    columns = []
    for block in np.split(by_feature, np.cumsum([len(span) for span in spans[:-1]], dtype=int)):
        is_blank = block[1:].any(axis=0)  # a block has the number, and then any blank's flag
        columns.append(np.where(is_blank, np.nan, block[0]))
    return columns


def _choose_knots(encoding: NumberEncoding, standard: Floats, most: int) -> Floats:
    """Return up to `most` knots, in the column's own units: its common values, and quantiles.

    A saved model shows its knots, so they must tell of no one person. They are rounded, and several
    people lie at or past each end. With too few people for that there is one, and a flat curve.
    """
    if len(standard) < 2 * LEAST_PEOPLE:
        return rounded(np.array([encoding.mean]), spread=0, digits=1)
    numbers = np.sort(encoding.own_units(standard))
    distinct, counts = np.unique(numbers, return_counts=True)
    is_common = counts * max(most - 2, 2) > len(numbers)  # it has over one inner knot's share
    others = numbers[~np.repeat(is_common, counts)]

    n_quantiles = max(min(most - is_common.sum(), len(others) // _PEOPLE_A_KNOT), 2)
    levels = np.linspace(_TAIL, 1 - _TAIL, n_quantiles)
    ranks = (levels * len(others)).astype(int)
    quantiles = others[ranks[: len(others)]]  # none, if every value is common

    candidates = np.append(distinct[is_common], quantiles)
    lowest, highest = numbers[LEAST_PEOPLE - 1], numbers[-LEAST_PEOPLE]
    knots = np.unique(rounded(candidates.clip(lowest, highest), spread_of(distinct)))
    if len(knots) <= most:
        return knots
    return knots[np.linspace(0, len(knots) - 1, most).astype(int)]
