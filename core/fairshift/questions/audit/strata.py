"""The Mantel–Haenszel risk difference: a gap in selection rates, averaged over strata.

A stratum, or level, is one value of another column, such as a department. With n₁ and n₀ people of
the group and of the reference in a level, and selection rates p₁ and p₀,

    gap = Σ w (p₁ − p₀) / Σ w,    w = n₁ n₀ / (n₁ + n₀).

That is also the group's coefficient in a linear regression with a term for each level, and it is
computed so, since that allows for weights and repeated people. Its interval is the widest of three,
each of which covers a case where the others are too narrow.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.rates import Estimate, Rate, critical_value, difference, divide
from fairshift.metrics.sampling import Sampling

# A gap is ruled out only if its whole interval is within both of these.
_SMALL_GAP = 0.05  # five percentage points
_SMALL_SHARE = 0.2  # of the reference's rate, as in the four-fifths rule
_LEAST_FREEDOM = 1e-3  # keeps the degrees of freedom positive where a side has one person


@dataclass(frozen=True, eq=False)
class LikeForLike:
    """A group's selection rate minus the reference's: `overall`, and `within` the levels.

    `base` is the reference's rate, with the levels weighted as they are in `within`.
    """

    overall: Estimate
    within: Estimate
    base: float

    @property
    def reverses(self) -> bool:
        """Return whether a significant overall gap changes sign within the levels."""
        return self.overall.excludes_zero and bool(self.overall.value * self.within.value < 0)

    @property
    def changes_conclusion(self) -> bool:
        """Return whether the gap reverses, or only one of the two gaps is significant."""
        significance_differs = self.overall.excludes_zero != self.within.excludes_zero
        return bool(np.isfinite(self.within.value)) and (significance_differs or self.reverses)

    @property
    def rules_out_gap(self) -> bool:
        """Return whether the interval within the levels holds zero, and only small gaps."""
        small = min(_SMALL_GAP, _SMALL_SHARE * self.base)
        return bool(-small < self.within.low <= 0 <= self.within.high < small)


@dataclass(frozen=True, eq=False)
class _Entries:
    """The rows, collapsed. An entry is all of one person's rows in one level and group.

    `mass` is the weight of those rows, and `rate` the share of it that is selected. An entry stands
    for `copies` identical people.
    """

    person: Ints
    level: Ints
    in_group: Mask
    mass: Floats
    rate: Floats
    copies: Floats

    @property
    def sides(self) -> tuple[Mask, Mask]:
        """Return the group's entries, and the reference's."""
        return self.in_group, ~self.in_group

    def level_totals(self, amounts: Floats) -> Floats:
        """Return, for each entry, the sum of the amounts over its level."""
        return np.bincount(self.level, self.copies * amounts).astype(float)[self.level]

    def total(self, amounts: Floats) -> float:
        return float(self.copies @ amounts)

    def sum_of_squared_person_totals(self, amounts: Floats) -> float:
        person_totals = np.bincount(self.person, amounts)[self.person]
        return self.total(person_totals * amounts)


def like_for_like(
    in_group: Mask, levels: Ints, favoured: Mask, sampling: Sampling, rates: Rate, pairs: int = 1
) -> LikeForLike:
    """Return the gap in selection rates between a group and the reference, overall and in levels.

    The arrays have the rows of those two groups alone: whether each is `in_group`, the code of its
    level, and whether it is selected (`favoured`). `rates` has the two overall rates, the group's
    first. The intervals are Bonferroni-corrected for so many `pairs` of groups.
    """
    z = critical_value(pairs)
    overall = difference(rates[0].estimate(z), rates[1].estimate(z))
    shared_levels = np.intersect1d(levels[in_group], levels[~in_group])
    rows = np.flatnonzero(np.isin(levels, shared_levels))
    if not len(rows):
        undefined = Estimate(*np.full((3, 1), np.nan))[0]
        return LikeForLike(overall, undefined, np.nan)
    entries = _collapse(in_group[rows], levels[rows], favoured[rows], sampling.take(rows))

    # Centring the group indicator within each level removes the levels' terms from the regression.
    share_of_level = entries.mass / entries.level_totals(entries.mass)
    centred = entries.in_group - entries.level_totals(share_of_level * entries.in_group)
    # The coefficient is Σ influence · rate. Influences sum to 1 in the group, and −1 outside it.
    influence = entries.mass * centred / entries.total(entries.mass * centred**2)
    group_rate, reference_rate = (
        entries.total(np.abs(influence) * entries.rate * side) for side in entries.sides
    )
    gap = group_rate - reference_rate

    level_rate = entries.level_totals(share_of_level * entries.rate)
    residual = entries.rate - level_rate - gap * centred
    # A level's mean leans towards each of its people, most where it has few. Undo that shrinkage.
    others_squared_shares = entries.level_totals(share_of_level**2) - share_of_level**2
    residual /= np.sqrt((1 - share_of_level) ** 2 + np.maximum(others_squared_shares, 0))

    half_width = max(
        _robust_half_width(entries, influence, residual, pairs),
        _pooled_half_width(entries, influence, residual, pairs),
        _wilson_half_width(entries, influence, rates, z),
    )
    low = np.maximum(gap - half_width, -1)
    high = np.minimum(gap + half_width, 1)
    return LikeForLike(overall, Estimate(np.asarray(gap), low, high), reference_rate)


def _collapse(in_group: Mask, levels: Ints, selected: Mask, sampling: Sampling) -> _Entries:
    if sampling.person_ids is None:
        return _collapse_identical_rows(in_group, levels, selected, sampling)
    masses = sampling.masses_of(len(levels))
    return _collapse_by_person(in_group, levels, selected, masses, sampling.person_ids)


def _collapse_by_person(
    in_group: Mask, levels: Ints, selected: Mask, masses: Floats, person_ids: Ints
) -> _Entries:
    """Return one entry for each person in each level and group."""
    people = pd.factorize(person_ids)[0]
    keys = _cell_codes(in_group, levels) * len(levels) + people
    _, first_row, entry = np.unique(keys, return_index=True, return_inverse=True)
    mass = np.bincount(entry, masses).astype(float)
    return _Entries(
        person=people[first_row],
        level=levels[first_row],
        in_group=in_group[first_row],
        mass=mass,
        rate=np.bincount(entry, masses * selected) / mass,
        copies=np.ones(len(mass)),
    )


def _collapse_identical_rows(
    in_group: Mask, levels: Ints, selected: Mask, sampling: Sampling
) -> _Entries:
    """Return one entry for all rows that have the same level, group, decision and weight.

    So a table of counts gives the same entries as the table of people that it stands for.
    """
    weights = np.ones(len(levels)) if sampling.weights is None else sampling.weights
    cell_and_decision = 2 * _cell_codes(in_group, levels) + selected
    keys = cell_and_decision * len(levels) + pd.factorize(weights)[0]
    _, first_row, entry = np.unique(keys, return_index=True, return_inverse=True)
    return _Entries(
        person=np.arange(len(first_row)),
        level=levels[first_row],
        in_group=in_group[first_row],
        mass=weights[first_row],
        rate=selected[first_row].astype(float),
        copies=np.bincount(entry, sampling.counts).astype(float),
    )


def _cell_codes(in_group: Mask, levels: Ints) -> Ints:
    """Return one code for each combination of a level and a side."""
    return 2 * levels.astype(np.int64) + in_group


def _robust_half_width(entries: _Entries, influence: Floats, residual: Floats, pairs: int) -> float:
    """Return the half-width from each side's own linearised variance, clustered by person.

    It uses Student's t, with Welch's degrees of freedom.
    """
    variances = []
    freedoms = []
    for side in entries.sides:
        effective_people = 1 / entries.sum_of_squared_person_totals(influence * side)
        freedom = max(effective_people - 1, _LEAST_FREEDOM)
        squares = entries.sum_of_squared_person_totals(influence * residual * side)
        variances.append(squares * effective_people / freedom)
        freedoms.append(freedom)
    variance = sum(variances)
    if not variance:
        return 0.0
    welch_terms = [(v / variance) ** 2 / f for v, f in zip(variances, freedoms, strict=True)]
    return float(critical_value(pairs, 1 / sum(welch_terms)) * np.sqrt(variance))


def _pooled_half_width(entries: _Entries, influence: Floats, residual: Floats, pairs: int) -> float:
    """Return the half-width if both sides of each level have that level's pooled variance.

    A small group's decisions can all be alike by chance, and its own variance is then zero.
    """
    errors = entries.mass * residual
    level_variance = entries.level_totals(errors**2) / entries.level_totals(entries.mass**2)
    clustered_squares = entries.sum_of_squared_person_totals(errors)
    design_effect = np.fmax(divide(clustered_squares, entries.total(errors**2)), 1)
    variance = design_effect * entries.total(influence**2 * level_variance)
    squared_masses = entries.sum_of_squared_person_totals(entries.mass)
    effective_people = entries.total(entries.mass) ** 2 / squared_masses
    return float(critical_value(pairs, max(effective_people - 2, 1)) * np.sqrt(variance))


def _wilson_half_width(entries: _Entries, influence: Floats, rates: Rate, z: float) -> float:
    """Return Wilson's upper bound for a rate of zero, at the smaller side's effective size.

    Where everyone in a level gets one decision both variances are zero, yet a few people prove
    little.
    """
    inverse_sizes = [entries.total(influence**2 / entries.mass * side) for side in entries.sides]
    effective_sizes = rates.evidence / rates.size / np.array(inverse_sizes)
    return float(z**2 / (np.min(effective_sizes) + z**2))
