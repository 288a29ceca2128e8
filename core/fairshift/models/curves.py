"""Numbers as piecewise-linear curves, which a model is still linear in.

A curve is its slope times the number, plus a bend at each inner knot that falls off to nothing at
the neighbouring knots. It is flat beyond the outer knots. With no bends it is a straight line.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Ints, Matrix
from fairshift.caching import cached_property
from fairshift.models.training import Training
from fairshift.people.encoding import Encoder, NumberEncoding
from fairshift.privacy import LEAST_PEOPLE, rounded, spread_of

_FEWEST_KNOTS, _MOST_KNOTS = 6, 14
_MOST_BENDS = 400  # of all curves together, which the solver's full Hessian has room for
_PEOPLE_A_KNOT = 20
_TAIL = 0.005
_PEOPLE_FOR_KNOTS = 100_000


@dataclass(frozen=True, eq=False)
class Curve:
    """One number's knots, in its own units."""

    encoding: NumberEncoding
    values: Floats

    @cached_property
    def knots(self) -> Floats:
        """In the standard units of its encoded feature."""
        return self.encoding.standard(self.values)

    @property
    def size(self) -> int:
        """Its coefficients: the slope, then the bends."""
        return max(len(self.values) - 1, 1)

    @property
    def heights(self) -> Floats:
        """From its coefficients to its height at each knot."""
        return np.column_stack([self.knots, np.eye(len(self.knots))[:, 1:-1]])

    @property
    def rises(self) -> Floats:
        """From its coefficients to its rise along each stretch."""
        return np.diff(self.heights, axis=0)

    @property
    def roughness(self) -> Floats:
        """The quadratic form in the bends that sums the squared changes of slope.

        Each change is scaled to the knot's distance from the line between its neighbours, or a
        skewed column would be stiff where most people are.
        """
        widths = np.diff(self.knots)
        changes = np.diff(self.rises[:, 1:] / widths[:, None], axis=0)
        changes *= (widths[1:] * widths[:-1] / (widths[1:] + widths[:-1]))[:, None]
        return changes.T @ changes

    def straightened(self) -> "Curve":
        return replace(self, values=np.unique(self.values[[0, -1]]))

    def shares(self, standard: Floats, weights: Floats) -> Floats:
        """The share of these rows at each knot. A row between two is split between them."""
        place = np.interp(standard, self.knots, np.arange(len(self.knots)))
        below, size = place.astype(int), len(self.knots) + 1
        above = weights * (place - below)
        masses = np.bincount(below, weights - above, size) + np.bincount(below + 1, above, size)
        return masses[:-1] / (weights.sum() or 1)


def trend_weights(shares: Floats) -> Floats:
    """Heights times these are a curve's overall trend: its covariance with people's rank."""
    return shares * (np.cumsum(shares) - shares / 2 - shares.sum() / 2)


@dataclass(frozen=True, eq=False)
class Curves:
    """A linear model's features: the encoder's own, with `each` curve's in place of its number."""

    encoder: Encoder
    each: tuple[Curve, ...] = ()

    @classmethod
    def at_quantiles(cls, training: Training) -> "Curves":
        """No label has a say in the knots, so the folds share them. A person counts once."""
        rows = training.seen[:: 1 + len(training.seen) // _PEOPLE_FOR_KNOTS]
        rows = rows[np.unique(training.person_ids[rows], return_index=True)[1]]
        encoder = training.encoder
        numbers = [each for each in encoder.encodings if isinstance(each, NumberEncoding)]
        wanted = int(np.clip(len(rows) ** 0.25 + 1, _FEWEST_KNOTS, _MOST_KNOTS))
        most = min(wanted, 2 + _MOST_BENDS // max(len(numbers), 1))
        known = known_numbers(encoder, training.X[rows], numbers)
        return cls(
            encoder,
            tuple(
                Curve(each, _knots(each, standard[~np.isnan(standard)], most))
                for each, standard in zip(numbers, known, strict=True)
            ),
        )

    @cached_property
    def replaced(self) -> Ints:
        """The encoded feature that each curve stands for."""
        first = dict(zip(self.encoder.columns, self.encoder.spans, strict=True))
        return np.array([first[each.encoding.column][0] for each in self.each], int)

    @cached_property
    def kept(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.encoder.names)), self.replaced)

    @cached_property
    def spans(self) -> list[Ints]:
        """The places of each curve's coefficients."""
        ends = len(self.kept) + np.cumsum([each.size for each in self.each], dtype=int)
        return [np.arange(end - each.size, end) for end, each in zip(ends, self.each, strict=True)]

    @cached_property
    def owners(self) -> Ints:
        """The column of each coefficient."""
        sizes = [len(span) for span in self.encoder.spans]
        columns = np.repeat(np.arange(len(sizes)), sizes)
        curved = np.repeat(columns[self.replaced], [each.size for each in self.each])
        return np.append(columns[self.kept], curved)

    def expand(self, X: Matrix) -> Matrix:
        """From the encoder's features."""
        if not self.each:
            return X
        numbers = X[:, self.replaced].toarray(order="F")
        places = np.zeros((X.shape[0], sum(min(c.size, 3) for c in self.each)), np.int32, "F")
        entries, at = np.zeros(places.shape, order="F"), 0
        for curve, span, number in zip(self.each, self.spans, numbers.T, strict=True):
            knots, first = curve.knots, span[0] - len(self.kept)
            places[:, at], entries[:, at] = first, number.clip(knots[0], knots[-1])
            if curve.size > 1:  # a row touches at most two neighbouring bends
                place = np.interp(number, knots, np.arange(len(knots)))
                lower = place.astype(np.int32).clip(1, max(curve.size - 2, 1))
                for step in range(min(curve.size - 1, 2)):
                    places[:, at + 1 + step] = first + lower + step
                    entries[:, at + 1 + step] = (1 - np.abs(place - lower - step)).clip(0)
            at += min(curve.size, 3)
        starts = np.arange(X.shape[0] + 1, dtype=np.int32) * at
        shape = X.shape[0], len(self.owners) - len(self.kept)
        curved = sparse.csr_array((entries.ravel(), places.ravel(), starts), shape)
        curved.eliminate_zeros()
        return sparse.hstack([X[:, self.kept], curved], format="csr")


def known_numbers(encoder: Encoder, X: Matrix, numbers: Iterable[NumberEncoding]) -> list[Floats]:
    """Each of these columns in standard units, with NaN where it is blank."""
    spans, by_column = dict(zip(encoder.columns, encoder.spans, strict=True)), X.tocsc()
    blocks = (by_column[:, spans[each.column]].toarray() for each in numbers)
    return [np.where(block[:, 1:].any(axis=1), np.nan, block[:, 0]) for block in blocks]


def _knots(encoding: NumberEncoding, standard: Floats, most: int) -> Floats:
    """Each common value, and quantiles of the rest. Several people lie at or past the ends."""
    if len(standard) < 2 * LEAST_PEOPLE:
        return rounded(np.array([encoding.mean]), 0, 1)
    numbers = np.sort(encoding.own_units(standard))
    distinct, sizes = np.unique(numbers, return_counts=True)
    is_common = sizes * max(most - 2, 2) > len(numbers)
    rest = numbers[~np.repeat(is_common, sizes)]
    count = max(min(most - is_common.sum(), len(rest) // _PEOPLE_A_KNOT), 2)
    shares = np.linspace(_TAIL, 1 - _TAIL, count)
    found = np.append(distinct[is_common], rest[(shares * len(rest)).astype(int)[: len(rest)]])
    few = LEAST_PEOPLE - 1
    knots = np.unique(rounded(found.clip(numbers[few], numbers[-1 - few]), spread_of(distinct)))
    return knots if len(knots) <= most else knots[np.linspace(0, len(knots) - 1, most).astype(int)]
