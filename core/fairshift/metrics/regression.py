"""Least squares on numbers and categories, with robust errors, for a million rows.

Each term has one entry a row, so no matrix of rows by categories is ever formed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.metrics.sampling import Sampling

_SINGULAR = 1e-10


@dataclass(frozen=True, eq=False)
class Term:
    """Row i adds `entries[i]` times the coefficient at `places[i]`, which is one of `size`."""

    name: str
    places: Ints
    size: int
    entries: Floats | float = 1.0

    @classmethod
    def of_number(cls, name: str, numbers: Floats) -> "Term":
        """A blank has a coefficient of its own."""
        is_blank = np.isnan(numbers)
        centred = numbers - (0 if is_blank.all() else np.nanmean(numbers))
        return cls(name, is_blank.astype(np.int64), 2, np.where(is_blank, 1, centred))

    def times(self, coefficients: Floats) -> Floats:
        return self.entries * coefficients[self.places]


class Regression:
    """The first term is the one of interest, and takes the place of an intercept."""

    def __init__(self, terms: Sequence[Term], y: Floats, sampling: Sampling) -> None:
        self.terms, self._sampling, self._masses = terms, sampling, sampling.masses_of(len(y))
        ends = np.cumsum([each.size for each in terms])
        self._spans = [slice(end - t.size, end) for end, t in zip(ends, terms, strict=True)]
        self._gram, self._moments = self._products(self._masses), self._sums(self._masses * y)
        self._inverse, self._unknown = _inverted(self._gram)
        self.coefficients = self._inverse @ self._moments
        self.residuals = y - self._times(self.coefficients)

    def difference(self, own: Ints, other: Ints) -> tuple[Floats, Floats, Floats]:
        """Between the first term's coefficients: the value, its robust variance, and the variance
        if all rows varied alike. The value is NaN where the other terms settle which is which.
        """

        def variance(matrix: Floats) -> Floats:
            return (matrix[own, own] + matrix[other, other] - 2 * matrix[own, other]).clip(0)

        value = _difference(self.coefficients, self._unknown, own, other)
        return value, variance(self._covariance), variance(self._inverse) * self._spread

    def without(self, at: int, own: Ints, other: Ints) -> Floats:
        """That value, had one of the other terms been left out."""
        kept = np.delete(np.arange(len(self._gram)), self._spans[at])
        inverse, unknown = _inverted(self._gram[np.ix_(kept, kept)])
        return _difference(inverse @ self._moments[kept], unknown, own, other)

    def part(self, at: int) -> Floats:
        """What one term adds to each row."""
        return self.terms[at].times(self.coefficients[self._spans[at]])

    def influence(self, own: int, other: int) -> Floats:
        """How much that value rises with each row's y."""
        return self._masses * self._times(self._inverse[own] - self._inverse[other])

    @cached_property
    def _rank(self) -> int:
        return len(self._gram) - self._unknown.shape[1]

    @cached_property
    def _spread(self) -> float:
        spare = self._masses.sum() - self._rank
        return float(self._masses @ self.residuals**2 / spare) if spare > 0.5 else np.nan

    @cached_property
    def _covariance(self) -> Floats:
        """HC3 (MacKinnon and White, 1985) or, where people repeat, clustered by person."""
        sampling, rows = self._sampling, len(self.residuals)
        if sampling.person_ids is not None:
            person = np.unique(sampling.person_ids, return_inverse=True)[1]
            pulls, people = self._masses * self.residuals, person.max() + 1
            blocks = (
                ((pulls * t.entries, (person, t.places)), (people, t.size)) for t in self.terms
            )
            scores = sparse.hstack([sparse.csr_array(*each) for each in blocks], "csr")
            few = people / max(people - 1, 1) * (rows - 1) / max(rows - self._rank, 1)
            return self._inverse @ (scores.T @ scores).toarray() @ self._inverse * few
        weights = 1.0 if sampling.weights is None else sampling.weights
        spare = 1 - weights * self._leverages()
        # A row that is fitted exactly shows no error, and is taken to vary as the others do.
        squares = np.where(spare > 1e-8, (self.residuals / spare.clip(1e-8)) ** 2, self._spread)
        return self._inverse @ self._products(self._masses * weights * squares) @ self._inverse

    def _leverages(self) -> Floats:
        found = np.zeros(len(self.residuals))
        for a, b in combinations_with_replacement(range(len(self.terms)), 2):
            first, second = self.terms[a], self.terms[b]
            block = self._inverse[self._spans[a], self._spans[b]] * (1 if a == b else 2)
            found += first.entries * second.entries * block[first.places, second.places]
        return found

    def _times(self, coefficients: Floats) -> Floats:
        pairs = zip(self.terms, self._spans, strict=True)
        return sum(term.times(coefficients[span]) for term, span in pairs)  # type: ignore[return-value]

    def _sums(self, weights: Floats) -> Floats:
        """Xᵀw."""
        sums = [np.bincount(t.places, weights * t.entries, t.size) for t in self.terms]
        return np.concatenate(sums).astype(float)

    def _products(self, weights: Floats) -> Floats:
        """XᵀWX."""
        found = np.zeros((self._spans[-1].stop,) * 2)
        for a, b in combinations_with_replacement(range(len(self.terms)), 2):
            first, second = self.terms[a], self.terms[b]
            cells = first.places.astype(np.int64) * second.size + second.places
            both = weights * first.entries * second.entries
            block = np.bincount(cells, both, first.size * second.size).reshape(first.size, -1)
            found[self._spans[a], self._spans[b]] = block
            found[self._spans[b], self._spans[a]] = block.T
        return found


def _inverted(gram: Floats) -> tuple[Floats, Floats]:
    """A generalised inverse, and the directions that the rows say nothing about."""
    scale = 1 / np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
    values, vectors = np.linalg.eigh(gram * np.outer(scale, scale))
    vectors, is_known = vectors * scale[:, None], values > _SINGULAR * values[-1]
    inverse = vectors[:, is_known] / values[is_known] @ vectors[:, is_known].T
    return inverse, vectors[:, ~is_known] / scale.min()


def _difference(coefficients: Floats, unknown: Floats, own: Ints, other: Ints) -> Floats:
    is_known = np.abs(unknown[own] - unknown[other]).max(axis=-1, initial=0) < 1e-6
    return np.where(is_known, coefficients[own] - coefficients[other], np.nan)
