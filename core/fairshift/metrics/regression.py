"""Weighted least squares on numbers and categories, with robust errors, for a million rows.

The coefficients are β = (XᵀWX)⁻ XᵀWy. The inverse is a generalised one, since every category has an
indicator and X is not of full rank. Their covariance is the sandwich (XᵀWX)⁻ B (XᵀWX)⁻. B is that
of HC3 (MacKinnon and White, 1985) or, where a person has several rows, is clustered by person.

Each term has one non-zero entry a row, so the design matrix X is never formed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.metrics.sampling import Sampling

# Each of these tells a true zero from rounding error.
_SINGULAR = 1e-10  # an eigenvalue, as a share of the largest
_ESTIMABLE = 1e-6  # a contrast's component in the null space
_EXACT_FIT = 1e-8  # one minus a row's leverage


@dataclass(frozen=True, eq=False)
class Term:
    """A block of `size` columns of the design matrix, with one non-zero entry in each row.

    Row i has `entries[i]` in the block's column `places[i]`. So for a categorical column, `places`
    has its codes and every entry is 1.
    """

    name: str
    places: Ints
    size: int
    entries: Floats | float = 1.0

    @classmethod
    def of_number(cls, name: str, numbers: Floats) -> "Term":
        """Return the term of two columns: the centred number, and an indicator that it is NaN."""
        is_missing = np.isnan(numbers)
        mean = 0 if is_missing.all() else np.nanmean(numbers)
        entries = np.where(is_missing, 1, numbers - mean)
        return cls(name, places=is_missing.astype(np.int64), size=2, entries=entries)

    def times(self, coefficients: Floats) -> Floats:
        """Return the block times its `size` coefficients: what it adds to each row's fit."""
        return self.entries * coefficients[self.places]


class Regression:
    """A fitted regression of `y`, which has one entry a row, on the terms.

    The first term is the one of interest, usually the groups, and takes the place of an intercept.
    Methods are about a contrast of its coefficients, β[own] − β[other]. Those two arguments are
    indices into the first term, or arrays of them with one entry a contrast.
    """

    def __init__(self, terms: Sequence[Term], y: Floats, sampling: Sampling) -> None:
        self.terms = terms
        self._sampling = sampling
        self._weights = sampling.masses_of(len(y))
        ends = np.cumsum([term.size for term in terms])
        self._columns = [slice(end - term.size, end) for end, term in zip(ends, terms, strict=True)]

        self._gram = self._xt_w_x(self._weights)
        self._xt_w_y = self._xt_times(self._weights * y)
        self._inverse, self._null_space = _generalised_inverse(self._gram)
        self.coefficients = self._inverse @ self._xt_w_y
        self.residuals = y - self._x_times(self.coefficients)

    def difference(self, own: Ints, other: Ints) -> tuple[Floats, Floats, Floats]:
        """Return β[own] − β[other], its robust variance, and its classical (homoscedastic) one.

        The value is NaN where it is not estimable, because the other terms tell the two apart.
        """

        def contrast_variance(matrix: Floats) -> Floats:
            return (matrix[own, own] + matrix[other, other] - 2 * matrix[own, other]).clip(0)

        value = _contrast(self.coefficients, self._null_space, own, other)
        robust_variance = contrast_variance(self._robust_covariance)
        classical_variance = contrast_variance(self._inverse) * self._residual_variance
        return value, robust_variance, classical_variance

    def without(self, at: int, own: Ints, other: Ints) -> Floats:
        """Return β[own] − β[other] from a refit without the term at index `at`, which is not 0."""
        kept = np.delete(np.arange(len(self._gram)), self._columns[at])
        inverse, null_space = _generalised_inverse(self._gram[np.ix_(kept, kept)])
        return _contrast(inverse @ self._xt_w_y[kept], null_space, own, other)

    def part(self, at: int) -> Floats:
        """Return what the term at index `at` adds to each row's fitted value."""
        return self.terms[at].times(self.coefficients[self._columns[at]])

    def influence(self, own: int, other: int) -> Floats:
        """Return the derivative of β[own] − β[other] with respect to each row's y."""
        return self._weights * self._x_times(self._inverse[own] - self._inverse[other])

    @cached_property
    def _rank(self) -> int:
        return len(self._gram) - self._null_space.shape[1]

    @cached_property
    def _residual_variance(self) -> float:
        """Σ w e² over the residual degrees of freedom, or NaN if there are none."""
        freedom = self._weights.sum() - self._rank
        if freedom > 0.5:
            return float(self._weights @ self.residuals**2 / freedom)
        return np.nan

    @cached_property
    def _robust_covariance(self) -> Floats:
        """The coefficients' sandwich covariance, of shape (column, column)."""
        if self._sampling.person_ids is None:
            return self._hc3_covariance()
        return self._clustered_covariance(self._sampling.person_ids)

    def _hc3_covariance(self) -> Floats:
        """Return the HC3 covariance, which divides each residual by one minus its leverage."""
        survey_weights = 1.0 if self._sampling.weights is None else self._sampling.weights
        one_minus_leverage = 1 - survey_weights * self._unweighted_leverages()
        squared_errors = (self.residuals / one_minus_leverage.clip(_EXACT_FIT)) ** 2
        # A row that is fitted exactly shows no error, and is taken to vary as the others do.
        shows_error = one_minus_leverage > _EXACT_FIT
        squared_errors = np.where(shows_error, squared_errors, self._residual_variance)
        meat = self._xt_w_x(self._weights * survey_weights * squared_errors)
        return self._inverse @ meat @ self._inverse

    def _clustered_covariance(self, person_ids: Ints) -> Floats:
        """Return the covariance clustered by person, with the usual small-sample correction.

        The middle of the sandwich is Σ s sᵀ, where s is the sum of w e x over one person's rows.
        """
        person_of_row = np.unique(person_ids, return_inverse=True)[1]
        n_people = person_of_row.max() + 1
        n_rows = len(self.residuals)
        weighted_residuals = self._weights * self.residuals

        blocks = []
        for term in self.terms:  # entries at the same (person, column) are summed
            entries = weighted_residuals * term.entries
            positions = person_of_row, term.places
            blocks.append(sparse.csr_array((entries, positions), (n_people, term.size)))
        scores = sparse.hstack(blocks, "csr")
        meat = (scores.T @ scores).toarray()

        correction = n_people / max(n_people - 1, 1) * (n_rows - 1) / max(n_rows - self._rank, 1)
        return self._inverse @ meat @ self._inverse * correction

    def _unweighted_leverages(self) -> Floats:
        """Return xᵀ (XᵀWX)⁻ x for each row x. Times a person's weight, it is their leverage."""
        leverages = np.zeros(len(self.residuals))
        for i, j in combinations_with_replacement(range(len(self.terms)), 2):
            first, second = self.terms[i], self.terms[j]
            occurrences = 1 if i == j else 2  # a block off the diagonal has a mirror image
            block = self._inverse[self._columns[i], self._columns[j]] * occurrences
            leverages += first.entries * second.entries * block[first.places, second.places]
        return leverages

    def _x_times(self, coefficients: Floats) -> Floats:
        """Return X β, with one entry a row."""
        fitted = np.zeros(len(self._weights))
        for term, columns in zip(self.terms, self._columns, strict=True):
            fitted += term.times(coefficients[columns])
        return fitted

    def _xt_times(self, row_values: Floats) -> Floats:
        """Return Xᵀ v for one value a row, with one entry a column."""
        by_term = [
            np.bincount(term.places, row_values * term.entries, term.size) for term in self.terms
        ]
        return np.concatenate(by_term).astype(float)

    def _xt_w_x(self, weights: Floats) -> Floats:
        """Return XᵀWX for one weight a row. Each block is a cross-tabulation of two terms."""
        n_columns = self._columns[-1].stop
        product = np.zeros((n_columns, n_columns))
        for i, j in combinations_with_replacement(range(len(self.terms)), 2):
            first, second = self.terms[i], self.terms[j]
            cell_of_row = first.places.astype(np.int64) * second.size + second.places
            row_products = weights * first.entries * second.entries
            flat = np.bincount(cell_of_row, row_products, first.size * second.size)
            block = flat.reshape(first.size, -1)
            product[self._columns[i], self._columns[j]] = block
            product[self._columns[j], self._columns[i]] = block.T
        return product


def _generalised_inverse(gram: Floats) -> tuple[Floats, Floats]:
    """Return a generalised inverse of XᵀWX, and a basis of its null space, by (column, direction).

    The matrix is first scaled to a unit diagonal, so that no column's unit decides the rank.
    """
    scale = 1 / np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
    eigenvalues, eigenvectors = np.linalg.eigh(gram * np.outer(scale, scale))
    eigenvectors = eigenvectors * scale[:, None]
    is_nonzero = eigenvalues > _SINGULAR * eigenvalues[-1]
    identified = eigenvectors[:, is_nonzero]
    inverse = identified / eigenvalues[is_nonzero] @ identified.T
    null_space = eigenvectors[:, ~is_nonzero] / scale.min()
    return inverse, null_space


def _contrast(coefficients: Floats, null_space: Floats, own: Ints, other: Ints) -> Floats:
    """Return β[own] − β[other], or NaN unless it is estimable: orthogonal to the null space."""
    null_component = np.abs(null_space[own] - null_space[other]).max(axis=-1, initial=0)
    is_estimable = null_component < _ESTIMABLE
    return np.where(is_estimable, coefficients[own] - coefficients[other], np.nan)
