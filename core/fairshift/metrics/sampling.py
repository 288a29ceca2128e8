"""The sampling design: frequency counts, survey weights, and rows clustered by person.

Variances come from Taylor linearisation (Binder, 1983). Each independent unit, a person, has a
vector t of weighted totals, and a linear statistic u · Σ t has the variance uᵀ (Σ t tᵀ) u. A
proportion p with the variance v then has the effective sample size p (1 − p) / v, which is reduced
where there are few units (Korn and Graubard, 1998).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.metrics.rates import critical_value

# A table of Korn and Graubard's (z / t)², by one over the degrees of freedom. A slider needs too
# many of Student's quantiles to work each one out.
_INVERSE_FREEDOM = np.linspace(0, 2, 401)
_Z_OVER_T_SQUARED = np.append(
    1, (critical_value() / critical_value(1, 1 / _INVERSE_FREEDOM[1:])) ** 2
)


def effective_size(rate: Floats, unadjusted_size: Floats, units: Floats) -> Floats:
    """Return a proportion's effective sample size, adjusted for resting on few independent units.

    `rate` is the proportion p, `unadjusted_size` is p (1 − p) / v for its estimated variance v, and
    `units` is the number of people k, by Kish's formula.

    A variance from few units is biased low and noisy, so v is multiplied by k / (k − 1) and by
    (t / z)² (Korn and Graubard, 1998). The units may also all happen to be alike, so v gains
    (max(p, 1 − p) / k)², for one unseen person whose rows all go the rarer way. These adjustments
    never take the size below k: at worst each person is one yes or no.
    """
    freedom = np.maximum(units - 1, 1e-9)
    shrinkage = np.interp(1 / freedom, _INVERSE_FREEDOM, _Z_OVER_T_SQUARED) * freedom / units
    rarer_share = np.maximum(np.minimum(rate, 1 - rate), 1e-12)
    # Both variances are divided by p (1 − p), so each is one over a sample size.
    estimated_variance = 1 / (unadjusted_size * shrinkage)
    unseen_person_variance = (1 - rarer_share) / rarer_share / units**2
    adjusted_size = 1 / (estimated_variance + unseen_person_variance)
    return np.maximum(adjusted_size, np.minimum(unadjusted_size, units))


@dataclass(frozen=True, eq=False)
class Sums:
    """The sufficient statistics of rows that are sorted into groups and kinds.

    A kind is a category of row, such as a true positive. `people` is the unweighted count and
    `totals` the weighted one, both of shape (group, kind).

    `moments`, of shape (group, kind, kind), is Σ t tᵀ over the independent units, where t is a
    unit's weight in each kind. The variance of any linear figure u · totals is then uᵀ moments u
    (Binder, 1983).
    """

    people: Ints
    totals: Floats
    moments: Floats


@dataclass(frozen=True, eq=False)
class Sampling:
    """What each row stands for. Each field has one entry a row, or is None if it does not apply.

    A row stands for `counts` identical people, each with a survey weight from `weights`. Rows with
    the same `person_ids` are one cluster, and are not independent.
    """

    counts: Ints | None = None
    weights: Floats | None = None
    person_ids: Ints | None = None

    @property
    def is_simple(self) -> bool:
        """Whether it is a simple random sample, so that an interval needs only whole counts."""
        return self.weights is None and self.person_ids is None

    @cached_property
    def masses(self) -> Floats | None:
        """Each row's total weight in an estimate: count × survey weight. None if it has neither."""
        if self.counts is None:
            return self.weights
        return self.counts.astype(float) * self._weights_or_one

    def masses_of(self, rows: int) -> Floats:
        """Return `masses` as an array for so many rows, with ones in place of None."""
        return np.ones(rows) if self.masses is None else self.masses

    def take(self, rows: Ints) -> "Sampling":
        """Return the design of the rows at these positions."""
        return Sampling(
            counts=None if self.counts is None else self.counts[rows],
            weights=None if self.weights is None else self.weights[rows],
            person_ids=None if self.person_ids is None else self.person_ids[rows],
        )

    def weighted_by(self, more: Floats) -> "Sampling":
        """Return the design with each row's survey weight multiplied by `more`."""
        weights = more if self.weights is None else self.weights * more
        return Sampling(self.counts, weights, self.person_ids)

    def sums(self, kinds: Ints, size: int, codes: Ints | None = None, groups: int = 1) -> Sums:
        """Return the counts, weighted totals and second moments of the rows, by group and kind.

        `kinds` has each row's kind, from 0 to `size` − 1, and `codes` its group, from 0 to
        `groups` − 1. With no `codes`, all rows are in one group.
        """
        codes = _group_codes(codes, len(kinds))

        def by_group_and_kind(row_values: Floats | Ints | None) -> Floats:
            flat = np.bincount(codes * size + kinds, row_values, groups * size)
            return flat.reshape(groups, size).astype(float)

        if self.person_ids is None:
            # Each unit is of one kind, so the moments are diagonal: Σ count × weight².
            squared_weights = self.masses_of(len(kinds)) * self._weights_or_one
            moments = by_group_and_kind(squared_weights)[:, :, None] * np.eye(size)
        else:
            moments = self._clustered_moments(kinds, size, codes, groups)
        people = by_group_and_kind(self.counts).astype(np.int64)
        return Sums(people, by_group_and_kind(self.masses), moments)

    def _clustered_moments(self, kinds: Ints, n_kinds: int, codes: Ints, n_groups: int) -> Floats:
        """Return Σ t tᵀ by (group, kind, kind). A unit is one person's rows within one group."""
        n_persons = int(self._dense_ids.max(initial=0)) + 1
        unit_of_row, unit_keys = pd.factorize(codes * n_persons + self._dense_ids)
        group_of_unit = unit_keys // n_persons
        flat = np.bincount(unit_of_row * n_kinds + kinds, self.masses, len(unit_keys) * n_kinds)
        unit_totals = flat.reshape(-1, n_kinds).astype(float)
        moments = []
        for group in range(n_groups):
            totals = unit_totals[group_of_unit == group]
            moments.append(totals.T @ totals)
        return np.array(moments)

    def scatter(self, values: Floats, codes: Ints | None = None, groups: int = 1) -> Floats:
        """Return, for each group, the sum over its people of (their weighted total of `values`)².

        If the `values` are residuals, that is the cluster-robust variance of their weighted sum.
        `values` and the group `codes` have one entry a row, and the result has `groups` entries.
        """
        codes = _group_codes(codes, len(values))
        weighted_values = self.masses_of(len(values)) * values
        if self.person_ids is None:
            person_totals = values * self._weights_or_one
        else:
            unit_of_row = pd.factorize(self._dense_ids * groups + codes)[0]
            person_totals = np.bincount(unit_of_row, weighted_values)[unit_of_row]
        # Each row times its person's total, summed over that person's rows, is the total squared.
        return np.bincount(codes, weighted_values * person_totals, groups).astype(float)

    def sample(self, rows: int, most: int, seed: int) -> Ints:
        """Return the row positions of at most `most` people, drawn without replacement.

        `rows` is the table's length. A row with a count comes once for each of its people drawn.
        """
        counts = np.ones(rows, np.int64) if self.counts is None else self.counts
        n_people = int(counts.sum())
        rng = np.random.default_rng(seed)
        drawn_people = rng.choice(n_people, min(most, n_people), replace=False)
        return np.searchsorted(np.cumsum(counts), drawn_people, side="right")

    @property
    def _weights_or_one(self) -> Floats | int:
        return 1 if self.weights is None else self.weights

    @cached_property
    def _dense_ids(self) -> Ints:
        """Each row's person, numbered from 0 with no gaps."""
        return pd.factorize(self.person_ids)[0]


def _group_codes(codes: Ints | None, n_rows: int) -> Ints:
    """Return the codes in 64 bits, since they are multiplied. With none, every row is group 0."""
    return np.zeros(n_rows, np.int64) if codes is None else codes.astype(np.int64)
