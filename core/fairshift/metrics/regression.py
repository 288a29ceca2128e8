"""Weighted least squares on numbers and categories, with robust errors, for a million rows.

The largest categorical term is absorbed: by the Frisch–Waugh–Lovell theorem, the other terms have
the same coefficients once each row has had its category's mean taken off. So its number of
categories costs next to nothing. Write X̃ for the other terms, demeaned in that way.

The coefficients are β = (X̃ᵀWX̃)⁻ X̃ᵀWy. The inverse is a generalised one, since every category has
an indicator and X̃ is not of full rank. Their covariance is the sandwich of HC3 (MacKinnon and
White, 1985) or, where a person has several rows, is clustered by person.

X is sparse and X̃ is not, so X̃ is never formed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy import sparse

from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.metrics.rates import divide
from fairshift.metrics.sampling import Sampling

_BATCH = 50_000  # people whose scores are held at once, which bounds the memory with many groups
# Each of these tells a true zero from rounding error.
_SINGULAR = 1e-10  # an eigenvalue, with every column scaled to a sum of squares of 1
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

    @classmethod
    def of_logarithm(cls, name: str, numbers: Floats) -> "Term":
        """Return the term of the numbers' logarithm, which is missing for any of 0 or less."""
        return cls.of_number(name, np.log(np.where(numbers > 0, numbers, np.nan)))

    @property
    def is_categorical(self) -> bool:
        return isinstance(self.entries, float)

    def matrix(self) -> sparse.csr_array:
        """Return the block, of shape (row, size)."""
        n_rows = len(self.places)
        entries = np.full(n_rows, self.entries)
        return sparse.csr_array((entries, self.places, np.arange(n_rows + 1)), (n_rows, self.size))

    def times(self, coefficients: Floats) -> Floats:
        """Return the block times its `size` coefficients: what it adds to each row's fit."""
        return self.entries * coefficients[self.places]


class Errors:
    """A fit's residuals, scaled and summed so that they give robust variances.

    An estimate Σ w z y, with the row weights w and any `direction` z, has the robust variance
    |`by_person` z|². That matrix has a row for each person, and a column for each row of data.
    """

    def __init__(self, residuals: Floats, leverages: Floats, rank: int, sampling: Sampling) -> None:
        """`leverages` are xᵀ (XᵀWX)⁻ x for each row x, and `rank` counts absorbed terms too."""
        n_rows = len(residuals)
        weights = sampling.masses_of(n_rows)
        freedom = weights.sum() - rank
        self.residual_variance = (
            float(weights @ residuals**2 / freedom) if freedom > 0.5 else np.nan
        )

        if sampling.person_ids is None:  # HC3 divides each residual by one minus its leverage
            person = np.arange(n_rows)
            survey_weights = 1.0 if sampling.weights is None else sampling.weights
            one_minus_leverage = 1 - survey_weights * leverages
            errors = residuals / one_minus_leverage.clip(_EXACT_FIT)
            # A row that is fitted exactly shows no error, and is taken to vary as the others do.
            shows_error = one_minus_leverage > _EXACT_FIT
            errors = np.where(shows_error, errors, np.sqrt(self.residual_variance))
            entries = np.sqrt(weights * survey_weights) * errors
        else:  # with the usual small-sample correction
            person = np.unique(sampling.person_ids, return_inverse=True)[1]
            n_people = person.max() + 1
            correction = n_people / max(n_people - 1, 1) * (n_rows - 1) / max(n_rows - rank, 1)
            entries = np.sqrt(correction) * weights * residuals
        self.by_person = sparse.csr_array((entries, (person, np.arange(n_rows))))

    def variance(self, direction: Floats) -> float:
        """Return the robust variance of Σ w z y, where z is the `direction`."""
        return float(np.sum((self.by_person @ direction) ** 2))


class Regression:
    """A fitted regression of `y`, which has one entry a row, on the terms and an intercept.

    The first term is the one of interest, usually the groups. Methods are about a contrast of its
    coefficients, β[own] − β[other]. Those two arguments are indices into the first term, or arrays
    of them with one entry a contrast.
    """

    def __init__(self, terms: Sequence[Term], y: Floats, sampling: Sampling) -> None:
        self.terms = terms
        self._y = y
        self._sampling = sampling
        self.weights = sampling.masses_of(len(y))
        intercept = Term("", np.zeros(len(y), np.int64), 1)
        categorical = [term for term in terms[1:] if term.is_categorical]
        self._absorbed = max(categorical, key=lambda term: term.size, default=intercept)
        explicit = [term for term in terms if term is not self._absorbed]
        ends = np.cumsum([term.size for term in explicit])
        self._columns = {
            term: slice(end - term.size, end) for end, term in zip(ends, explicit, strict=True)
        }

        self._x = sparse.hstack([term.matrix() for term in explicit], "csr")
        weighted_x = sparse.diags_array(self.weights) @ self._x
        category_weights = np.bincount(self._absorbed.places, self.weights, self._absorbed.size)
        self._inverse_weights = np.nan_to_num(divide(1, category_weights))
        totals = self._absorbed.matrix().T @ weighted_x  # by (absorbed category, column)
        self._means = sparse.diags_array(self._inverse_weights) @ totals

        raw_gram = (self._x.T @ weighted_x).toarray()
        gram = raw_gram - (totals.T @ self._means).toarray()
        self._inverse, self._null_space = generalised_inverse(gram, np.diag(raw_gram))
        demeaned_y = y - self._category_means(y)
        self.coefficients = self._inverse @ (weighted_x.T @ demeaned_y)
        self.residuals = demeaned_y - self._demeaned_x_times(self.coefficients)

    def contrast(self, own: Ints, other: Ints) -> Floats:
        """Return β[own] − β[other], or NaN where the other terms tell the two apart.

        A contrast is estimable if it is orthogonal to the null space.
        """
        null_components = self._null_space[own] - self._null_space[other]
        is_estimable = np.abs(null_components).max(axis=-1, initial=0) < _ESTIMABLE
        return np.where(is_estimable, self.coefficients[own] - self.coefficients[other], np.nan)

    def variances(self, own: Ints, other: Ints) -> tuple[Floats, Floats]:
        """Return the contrast's robust variance, and its classical (homoscedastic) one."""

        def of_contrast(matrix: Floats) -> Floats:
            return (matrix[own, own] + matrix[other, other] - 2 * matrix[own, other]).clip(0)

        classical = of_contrast(self._inverse) * self.errors.residual_variance
        return of_contrast(self._robust_covariance), classical

    def without(self, at: int) -> "Regression":
        """Return a refit without the term at index `at`, which is not 0."""
        return Regression([*self.terms[:at], *self.terms[at + 1 :]], self._y, self._sampling)

    def part(self, at: int) -> Floats:
        """Return what the term at index `at` adds to each row's fitted value, up to a constant."""
        term = self.terms[at]
        if term is self._absorbed:
            return self._category_means(self._y - self._x @ self.coefficients)
        return term.times(self.coefficients[self._columns[term]])

    def direction(self, own: int, other: int) -> Floats:
        """Return the z, with one entry a row, for which the contrast is Σ w z y."""
        return self._demeaned_x_times(self._inverse[own] - self._inverse[other])

    @cached_property
    def errors(self) -> Errors:
        rank = len(self._inverse) - self._null_space.shape[1]
        rank += np.count_nonzero(self._inverse_weights)
        return Errors(self.residuals, self._leverages(), rank, self._sampling)

    @cached_property
    def _robust_covariance(self) -> Floats:
        """The sandwich covariance of the first term's coefficients."""
        bread = self._inverse[:, : self.terms[0].size]
        bread_by_category = self._means @ bread
        covariance = np.zeros((bread.shape[1], bread.shape[1]))
        by_person = self.errors.by_person
        categories = self._absorbed.matrix()
        for start in range(0, by_person.shape[0], _BATCH):
            batch = by_person[start : start + _BATCH]
            scores = (batch @ self._x) @ bread - (batch @ categories) @ bread_by_category
            covariance += scores.T @ scores
        return covariance

    def _leverages(self) -> Floats:
        """Return 1 / its category's weight + (x − m)ᵀ G (x − m), for each row x.

        Here m is the mean of its absorbed category, and G the inverse of X̃ᵀWX̃.
        """
        category = self._absorbed.places
        means_times_inverse = self._means @ self._inverse
        of_means = self._means.multiply(means_times_inverse).sum(axis=1)
        leverages = (self._inverse_weights + of_means)[category]
        for term, columns in self._columns.items():
            leverages -= (
                2 * term.entries * means_times_inverse[category, columns.start + term.places]
            )
        for first, second in combinations_with_replacement(self._columns, 2):
            occurrences = 1 if first is second else 2  # a block off the diagonal has a mirror image
            block = self._inverse[self._columns[first], self._columns[second]] * occurrences
            leverages += first.entries * second.entries * block[first.places, second.places]
        return leverages

    def _category_means(self, values: Floats) -> Floats:
        """Return, for each row, the weighted mean of the values in its absorbed category."""
        category = self._absorbed.places
        totals = np.bincount(category, self.weights * values, self._absorbed.size)
        return (totals * self._inverse_weights)[category]

    def _demeaned_x_times(self, coefficients: Floats) -> Floats:
        return self._x @ coefficients - (self._means @ coefficients)[self._absorbed.places]


def generalised_inverse(gram: Floats, sums_of_squares: Floats) -> tuple[Floats, Floats]:
    """Return a generalised inverse of X̃ᵀWX̃, and a basis of its null space, by (column, direction).

    Each column is first scaled by its `sums_of_squares` from before it was demeaned. So no unit
    decides the rank, and a column of which only rounding error is left counts as zero.
    """
    scale = 1 / np.sqrt(np.where(sums_of_squares > 0, sums_of_squares, 1))
    eigenvalues, eigenvectors = np.linalg.eigh(gram * np.outer(scale, scale))
    eigenvectors = eigenvectors * scale[:, None]
    is_nonzero = eigenvalues > _SINGULAR
    identified = eigenvectors[:, is_nonzero]
    inverse = identified / eigenvalues[is_nonzero] @ identified.T
    null_space = eigenvectors[:, ~is_nonzero] / scale.min(initial=np.inf)
    return inverse, null_space
