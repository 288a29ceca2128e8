"""What a row stands for, where that is not one independent person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.metrics.rates import critical_value

# Korn and Graubard's (z / t)², by one over the degrees of freedom. A slider needs too many
# quantiles to work each one out.
_INVERSE_FREEDOM = np.linspace(0, 2, 401)
_TRUST = np.append(1, (critical_value() / critical_value(1, 1 / _INVERSE_FREEDOM[1:])) ** 2)


def effective_size(rate: Floats, seen: Floats, units: Floats) -> Floats:
    """How many independent people are as sure as a `rate` with the variance of `seen` people.

    A variance from few `units` is too small on average, and unsure (Korn and Graubard, 1998).
    They may also all be of one sort by luck, so the variance of one more is added, whose rows all
    go the rarer way. These doubts cannot take the size below the units: at worst each is one yes
    or no.
    """
    freedom = np.maximum(units - 1, 1e-9)
    trust = np.interp(1 / freedom, _INVERSE_FREEDOM, _TRUST) * freedom / units
    rarer = np.maximum(np.minimum(rate, 1 - rate), 1e-12)
    doubted = 1 / (1 / (seen * trust) + (1 - rarer) / rarer / units**2)
    return np.maximum(doubted, np.minimum(seen, units))


@dataclass(frozen=True, eq=False)
class Sums:
    """By group and kind of row: the people, and their total weight.

    `moments` is Σ t tᵀ over the independent units, where t is a unit's weight in each kind. The
    variance of any linear figure u · totals is then uᵀ moments u (Binder, 1983).
    """

    people: Ints
    totals: Floats
    moments: Floats


@dataclass(frozen=True, eq=False)
class Sampling:
    """A row stands for `counts` people, each with a survey weight. One person's rows covary."""

    counts: Ints | None = None
    weights: Floats | None = None
    person_ids: Ints | None = None

    @property
    def is_simple(self) -> bool:
        """Whether whole counts are all that an interval needs."""
        return self.weights is None and self.person_ids is None

    @cached_property
    def masses(self) -> Floats | None:
        """How much each row counts in an estimate. None if all count alike."""
        if self.counts is None:
            return self.weights
        return self.counts.astype(float) * (1 if self.weights is None else self.weights)

    def masses_of(self, rows: int) -> Floats:
        return np.ones(rows) if self.masses is None else self.masses

    def take(self, rows: Ints) -> "Sampling":
        parts = (self.counts, self.weights, self.person_ids)
        return Sampling(*(None if part is None else part[rows] for part in parts))  # type: ignore[arg-type]

    def weighted_by(self, more: Floats) -> "Sampling":
        weights = more if self.weights is None else self.weights * more
        return Sampling(self.counts, weights, self.person_ids)

    def sums(self, kinds: Ints, size: int, codes: Ints | None = None, groups: int = 1) -> Sums:
        """`kinds` run from 0 to `size`, and `codes` from 0 to `groups`."""
        codes = np.zeros(len(kinds), np.int64) if codes is None else codes.astype(np.int64)

        def summed(amounts: Floats | Ints | None) -> Floats:
            by_cell = np.bincount(codes * size + kinds, amounts, groups * size)
            return by_cell.reshape(groups, size).astype(float)

        if self.person_ids is None:
            squares = self.masses_of(len(kinds)) * (1 if self.weights is None else self.weights)
            moments = summed(squares)[:, :, None] * np.eye(size)
        else:
            persons = int(self._dense_ids.max(initial=0)) + 1
            units, unit_of = pd.factorize(codes * persons + self._dense_ids)[::-1]
            flat = np.bincount(unit_of * size + kinds, self.masses, len(units) * size)
            by_unit, group_of = flat.reshape(-1, size).astype(float), units // persons
            members = (by_unit[group_of == group] for group in range(groups))
            moments = np.array([each.T @ each for each in members])
        return Sums(summed(self.counts).astype(np.int64), summed(self.masses), moments)

    def scatter(self, values: Floats, codes: Ints | None = None, groups: int = 1) -> Floats:
        """By group, the sum of squares of each independent person's weighted total."""
        codes = np.zeros(len(values), np.int64) if codes is None else codes.astype(np.int64)
        weighted = self.masses_of(len(values)) * values
        if self.person_ids is None:
            own = values * (1 if self.weights is None else self.weights)
        else:
            unit = pd.factorize(self._dense_ids * groups + codes)[0]
            own = np.bincount(unit, weighted)[unit]
        return np.bincount(codes, weighted * own, groups).astype(float)

    def sample(self, rows: int, most: int, seed: int) -> Ints:
        """The rows of at most `most` people, drawn at random. A row comes once for each."""
        counts = np.ones(rows, np.int64) if self.counts is None else self.counts
        rng, total = np.random.default_rng(seed), int(counts.sum())
        drawn = rng.choice(total, min(most, total), replace=False)
        return np.searchsorted(np.cumsum(counts), drawn, side="right")

    @cached_property
    def _dense_ids(self) -> Ints:
        return pd.factorize(self.person_ids)[0]
