"""Comparing like with like: a group against a reference within each level of another column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.rates import Estimate, Rate, critical_value, difference, divide
from fairshift.metrics.sampling import Sampling

_SMALL_GAP = 0.05
_SMALL_SHARE = 0.2  # of the reference's rate, as in the four-fifths rule


@dataclass(frozen=True, eq=False)
class LikeForLike:
    """Gaps are the group's favourable rate minus the reference's.

    `base` is the reference's rate, with the levels weighed as they are in `within`.
    """

    overall: Estimate
    within: Estimate
    base: float

    @property
    def reverses(self) -> bool:
        """Whether a gap that was more than chance points the other way within the levels."""
        return self.overall.excludes_zero and bool(self.overall.value * self.within.value < 0)

    @property
    def changes_conclusion(self) -> bool:
        differs = self.overall.excludes_zero != self.within.excludes_zero
        return bool(np.isfinite(self.within.value)) and (differs or self.reverses)

    @property
    def rules_out_gap(self) -> bool:
        """An interval that holds zero clears nobody unless it is also narrow."""
        small = min(_SMALL_GAP, _SMALL_SHARE * self.base)
        return bool(-small < self.within.low <= 0 <= self.within.high < small)


@dataclass(frozen=True, eq=False)
class _Cells:
    """An entry is one person's rows in one level and group. It stands for `copies` such people."""

    person: Ints
    level: Ints
    in_group: Mask
    mass: Floats
    rate: Floats
    copies: Floats

    def by_level(self, amounts: Floats) -> Floats:
        """For each entry, the sum over its level."""
        return np.bincount(self.level, self.copies * amounts).astype(float)[self.level]

    def total(self, amounts: Floats) -> float:
        return float(self.copies @ amounts)

    def squared_by_person(self, amounts: Floats) -> float:
        """The sum of the squares of each person's total."""
        return self.total(np.bincount(self.person, amounts)[self.person] * amounts)


def like_for_like(
    in_group: Mask, levels: Ints, favoured: Mask, sampling: Sampling, rates: Rate, pairs: int = 1
) -> LikeForLike:
    """Mantel and Haenszel's difference, from the rows of the group and of the reference.

    `rates` are those two groups' overall rates. The intervals hold for so many `pairs` at once.
    """
    z = critical_value(pairs)
    overall = difference(rates[0].estimate(z), rates[1].estimate(z))
    matched = np.flatnonzero(np.isin(levels, np.intersect1d(levels[in_group], levels[~in_group])))
    if not len(matched):
        return LikeForLike(overall, Estimate(*np.full((3, 1), np.nan))[0], np.nan)
    cells = _cells(in_group[matched], levels[matched], favoured[matched], sampling.take(matched))
    # The difference is also the group's coefficient in a regression with a term for each level.
    share = cells.mass / cells.by_level(cells.mass)
    contrast = cells.in_group - cells.by_level(share * cells.in_group)
    pull = cells.mass * contrast / cells.total(cells.mass * contrast**2)
    rate, base = (cells.total(np.abs(pull) * cells.rate * side) for side in _sides(cells))
    gap = rate - base
    residual = cells.rate - cells.by_level(share * cells.rate) - gap * contrast
    # A level's mean leans towards each of its people, most of all where it has few.
    residual /= np.sqrt((1 - share) ** 2 + np.maximum(cells.by_level(share**2) - share**2, 0))
    reach = max(
        _by_own_scatter(cells, pull, residual, pairs),
        _by_shared_scatter(cells, pull, residual, pairs),
        _by_size_alone(cells, pull, rates, z),
    )
    within = Estimate(np.asarray(gap), np.maximum(gap - reach, -1), np.minimum(gap + reach, 1))
    return LikeForLike(overall, within, base)


def _cells(in_group: Mask, levels: Ints, favoured: Mask, sampling: Sampling) -> _Cells:
    rows, places = len(levels), 2 * levels.astype(np.int64) + in_group
    masses = sampling.masses_of(rows)
    if sampling.person_ids is not None:
        people = pd.factorize(sampling.person_ids)[0]
        _, first, entry = np.unique(places * rows + people, return_index=True, return_inverse=True)
        mass = np.bincount(entry, masses).astype(float)
        rate = np.bincount(entry, masses * favoured) / mass
        return _Cells(people[first], levels[first], in_group[first], mass, rate, np.ones(len(mass)))
    # Rows that are alike in all that matters here are one entry, however the table lists them.
    weights = np.ones(rows) if sampling.weights is None else sampling.weights
    kinds = (2 * places + favoured) * rows + pd.factorize(weights)[0]
    _, first, entry = np.unique(kinds, return_index=True, return_inverse=True)
    copies = np.bincount(entry, sampling.counts).astype(float)
    rate = favoured[first].astype(float)
    return _Cells(
        np.arange(len(first)), levels[first], in_group[first], weights[first], rate, copies
    )


def _sides(cells: _Cells) -> tuple[Mask, Mask]:
    return cells.in_group, ~cells.in_group


def _by_own_scatter(cells: _Cells, pull: Floats, residual: Floats, pairs: int) -> float:
    """The linearised variance, by person across the levels, with Welch's degrees of freedom."""
    variances, freedoms = [], []
    for side in _sides(cells):
        people = 1 / cells.squared_by_person(pull * side)
        freedoms.append(max(people - 1, 1e-3))
        variances.append(cells.squared_by_person(pull * residual * side) * people / freedoms[-1])
    if not (variance := sum(variances)):
        return 0.0
    freedom = 1 / sum((v / variance) ** 2 / f for v, f in zip(variances, freedoms, strict=True))
    return float(critical_value(pairs, freedom) * np.sqrt(variance))


def _by_shared_scatter(cells: _Cells, pull: Floats, residual: Floats, pairs: int) -> float:
    """A small group can be uniform by luck, so let it vary as all the people of each level do."""
    errors = cells.mass * residual
    spread = cells.by_level(errors**2) / cells.by_level(cells.mass**2)
    across_levels = np.fmax(divide(cells.squared_by_person(errors), cells.total(errors**2)), 1)
    people = cells.total(cells.mass) ** 2 / cells.squared_by_person(cells.mass)
    variance = across_levels * cells.total(pull**2 * spread)
    return float(critical_value(pairs, max(people - 2, 1)) * np.sqrt(variance))


def _by_size_alone(cells: _Cells, pull: Floats, rates: Rate, z: float) -> float:
    """Wilson's reach at a rate of zero: even where nobody differs, a few people prove little."""
    inverse_sizes = np.array([cells.total(pull**2 / cells.mass * side) for side in _sides(cells)])
    fewest = np.min(rates.evidence / rates.size / inverse_sizes)
    return float(z**2 / (fewest + z**2))
