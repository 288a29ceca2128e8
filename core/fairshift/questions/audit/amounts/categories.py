"""Gaps in an amount within each category of a column, such as each grade.

A category's like-for-like gap compares people in the same cell (see `analysis.py`), with a slope
for each number. Where too few of them share a cell, the other columns are allowed for by the
additive fit instead. That can be biased, so such a gap is *provisional*.

An *entry* is one category and one pair of main groups, with people on both sides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.stats import hypergeom

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.amounts import Contrast, Means, half_width_of
from fairshift.metrics.category_regression import CategoryRegression, in_mixed_stratum
from fairshift.metrics.rates import Estimate, divide
from fairshift.people.groups import MISSING, Attribute
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.audit.amounts.design import categories_of, crossed, is_category
from fairshift.text.labels import JOIN

if TYPE_CHECKING:
    from fairshift.questions.audit.amounts.analysis import GroupAmounts

_MOST_STEPS = 1500  # of a number that the user asks to see each value of; more are put in bands


class PairFit(NamedTuple):
    """A regression on two groups, with its audited `rows` and which of them are the first's."""

    rows: Ints
    is_own: Mask
    fit: CategoryRegression


class _Estimates(NamedTuple):
    """What the fits say of each entry. `units` is of shape (side, entry)."""

    difference: Floats
    robust_variance: Floats
    classical_variance: Floats
    units: Floats
    is_provisional: Mask
    p_if_nothing: Floats


@dataclass(frozen=True, eq=False)
class CategoryGaps:
    """The entries of one column, whose `codes` give each audited row's index among the `names`.

    `is_named_by_user` is false for our own bands of a number, and for the cells of several columns.
    `category`, `own` and `other` have each entry's indices.
    """

    part: "GroupAmounts"
    column: str
    names: Sequence[str]
    codes: Ints
    is_named_by_user: bool
    category: Ints
    own: Ints
    other: Ints

    @classmethod
    def of(
        cls, part: "GroupAmounts", column: Attribute, *, is_named_by_user: bool, fewest: int = 1
    ) -> "CategoryGaps":
        """Return the entries that have at least the `fewest` rows on each side."""
        n_groups = len(part.attribute.groups)
        keys = column.codes.astype(np.int64) * n_groups + part.attribute.codes
        sizes = np.bincount(
            keys, part.subject.people.sampling.counts, len(column.groups) * n_groups
        )
        is_occupied = sizes.reshape(-1, n_groups) >= fewest
        own, other = part.pairs
        pair, category = np.nonzero((is_occupied[:, own] & is_occupied[:, other]).T)
        names = [name or MISSING for name in column.groups]
        return cls(
            part,
            column.name,
            names,
            column.codes,
            is_named_by_user,
            category,
            own[pair],
            other[pair],
        )

    def __len__(self) -> int:
        return len(self.category)

    def name(self, entry: int) -> str:
        return self.names[self.category[entry]]

    @cached_property
    def _sides(self) -> Ints:
        """Return each entry's two indices into `means_of`, as (side, entry)."""
        return self.category * len(self.part.attribute.groups) + np.array([self.own, self.other])

    def means_of(self, amounts: Floats) -> Means:
        """Return the mean of the audited rows' `amounts` for each group in each category."""
        n_groups = len(self.part.attribute.groups)
        keys = self.codes.astype(np.int64) * n_groups + self.part.attribute.codes
        return Means.of(
            amounts, keys, len(self.names) * n_groups, self.part.subject.people.sampling
        )

    @cached_property
    def _means(self) -> Means:
        return self.means_of(self.part.subject.own.raw)

    @property
    def means(self) -> Floats:
        """Return the mean amounts, as (side, entry)."""
        return self._means.value[self._sides]

    @cached_property
    def people(self) -> Ints:
        """Return the sizes, as (side, entry). Repeated rows of one person count once."""
        people = np.minimum(self._means.people, self._means.units.round(6).astype(int))
        return people[self._sides]

    @cached_property
    def is_public(self) -> Mask:
        """Return whether each entry has enough people on both sides to leave the machine."""
        is_large = self.people.min(axis=0) >= LEAST_PEOPLE
        return is_large & ~self.has_few_with_any(self.part.subject.own.raw)

    def has_few_with_any(self, amounts: Floats) -> Mask:
        """Return whether one to four on a side get any, so that a mean would tell their amounts."""
        if amounts.all():
            return np.zeros(len(self), bool)
        shares = self.means_of((amounts != 0).astype(float)).value[self._sides]
        with_any = (shares * self.people).round(6)
        return np.any((with_any > 0) & (with_any < LEAST_PEOPLE), axis=0)

    def mean_gap(self, amounts: Floats | None = None, base: int | None = None) -> Estimate:
        """Return the gaps in the plain means of the amounts, by default the audited ones.

        A gap is a share of `other`'s mean or, where it is in the pair, that of the group `base`.
        """
        means = self._means if amounts is None else self.means_of(amounts)
        own, other = np.where(self.own == base, self._sides[::-1], self._sides)
        return means.gap(own, other, len(self))

    @cached_property
    def contrast(self) -> Contrast:
        """Return the like-for-like differences, whose intervals hold for all entries at once."""
        found = self._estimates
        half_width = half_width_of(
            found.robust_variance, found.classical_variance, found.units, len(self)
        )
        return Contrast(
            found.difference, half_width, self.means, found.units, self.part.alike.in_logs
        )

    @property
    def is_provisional(self) -> Mask:
        return self._estimates.is_provisional

    @property
    def p_if_nothing(self) -> Floats:
        """Return Fisher's exact p where one side gets nothing and the other something, or NaN.

        No regression can judge that gap of 100%, since 0 has no logarithm and no variance.
        """
        return self._estimates.p_if_nothing

    def pair_fit(self, own: int, other: int, *, is_provisional: bool) -> PairFit:
        """Return the regression within cells or, if provisional, within whole categories."""
        part = self.part
        alike = part.alike
        members = np.concatenate([part.members[own], part.members[other]])
        places = self._places[members]
        rows = members[places >= 0]
        places = places[places >= 0]
        y = self._y_less_other_columns if is_provisional else alike.y
        strata = self.codes if is_provisional else self._strata
        is_own = part.attribute.codes[rows] == own
        fit = CategoryRegression(
            y[places],
            is_own,
            self.codes[rows],
            len(self.names),
            strata[rows],
            part.numbers[places],
            part.sampling.take(places),
        )
        return PairFit(rows, is_own, fit)

    @cached_property
    def _places(self) -> Ints:
        """Return each audited row's index among the regression's rows, or −1."""
        places = np.full(len(self.codes), -1)
        places[self.part.alike.rows] = np.arange(len(self.part.alike.rows))
        return places

    @cached_property
    def _strata(self) -> Ints:
        return crossed(len(self.codes), self.part.alike.cells, self.codes)

    @cached_property
    def _y_less_other_columns(self) -> Floats:
        fit = self.part.additive_fit
        y = self.part.alike.y
        for index, term in enumerate(fit.terms[1:], start=1):
            if term.is_categorical and term.name != self.column:
                y = y - fit.part(index)
        return y

    @cached_property
    def _estimates(self) -> _Estimates:
        figures = np.full((3, len(self)), np.nan)  # the difference and its two variances
        units = self._means.units[self._sides]
        is_provisional = np.zeros(len(self), bool)
        p_if_nothing = np.full(len(self), np.nan)
        is_in_fit = self._places >= 0
        n_groups = len(self.part.attribute.groups)
        for key in np.unique(self.own * n_groups + self.other).tolist():
            own, other = divmod(key, n_groups)
            entries = np.flatnonzero((self.own == own) & (self.other == other))
            rows = np.concatenate([self.part.members[own], self.part.members[other]])
            p_if_nothing[entries] = self._p_if_nothing(rows, own, entries)
            rows = rows[is_in_fit[rows]]
            if not len(rows):
                continue
            shares = self._matched_shares(rows, own, entries)
            matched = units[:, entries] * shares
            is_sparse = 2 * matched.min(axis=0) < units[:, entries].min(axis=0)
            is_provisional[entries] = is_sparse & (self._strata.max() >= len(self.names))
            units[:, entries] = np.where(is_provisional[entries], units[:, entries], matched)
            for kind in np.unique(is_provisional[entries]).tolist():
                fit = self.pair_fit(own, other, is_provisional=kind).fit
                chosen = entries[is_provisional[entries] == kind]
                by_category = np.array(
                    [fit.difference, fit.robust_variance, fit.classical_variance]
                )
                figures[:, chosen] = by_category[:, self.category[chosen]]
        difference, robust_variance, classical_variance = figures
        return _Estimates(
            difference, robust_variance, classical_variance, units, is_provisional, p_if_nothing
        )

    def _matched_shares(
        self, rows: Ints, own: int, entries: Ints, is_counted: Mask | bool = True
    ) -> Floats:
        """Return the share of each side who have a counterpart among a pair's `rows`.

        It is of shape (side, entry). With `is_counted`, only those rows are in the numerator.
        """
        is_own = self.part.attribute.codes[rows] == own
        counts = self.part.subject.people.sampling.counts
        heads = (1 if counts is None else counts[rows]) * is_counted
        heads = heads * in_mixed_stratum(self._strata[rows], is_own)
        matched = [
            np.bincount(self.codes[rows], heads * is_on_side, len(self.names))
            for is_on_side in (is_own, ~is_own)
        ]
        everyone = self._means.people[self._sides[:, entries]]
        return divide(np.array(matched)[:, self.category[entries]], everyone)

    def _p_if_nothing(self, rows: Ints, own: int, entries: Ints) -> Floats:
        """Return the two-sided p for who gets any, among the people who have a counterpart."""
        means = self.means[:, entries]
        is_all_or_nothing = (means.min(axis=0) == 0) & (means.max(axis=0) > 0)
        if not is_all_or_nothing.any():
            return np.full(len(entries), np.nan)
        people = self.people[:, entries]
        matched = (people * self._matched_shares(rows, own, entries)).round()
        gets_any = self.part.subject.own.raw[rows] > 0
        paid = (people * self._matched_shares(rows, own, entries, gets_any)).round().sum(axis=0)
        with_nothing = np.where(means[0] == 0, matched[0], matched[1])
        p = 2 * hypergeom.pmf(0, matched.sum(axis=0), paid, with_nothing)
        return np.where(is_all_or_nothing, np.fmin(p, 1), np.nan)


def gaps_by_category(part: "GroupAmounts") -> list[CategoryGaps]:
    """Return the gaps within the column `by`, each like-for-like column, and then their cells."""
    subject = part.subject
    alike = part.alike
    found = []
    if part.by:
        column = categories_of(subject, part.by, _MOST_STEPS)
        is_named = is_category(subject, part.by, _MOST_STEPS)
        found.append(CategoryGaps.of(part, column, is_named_by_user=is_named))
    for column in alike.categories:
        if column.name != part.by:
            is_named = column.name in alike.categorical and column.name not in alike.working_time
            found.append(CategoryGaps.of(part, column, is_named_by_user=is_named))
    if len(alike.categorical) > 1:  # opposite gaps in two cells can cancel in every column
        cells = _named_cells(part)
        found.append(CategoryGaps.of(part, cells, is_named_by_user=False, fewest=LEAST_PEOPLE))
    return [gaps for gaps in found if len(gaps) and len(gaps.names) > 1]


def _named_cells(part: "GroupAmounts") -> Attribute:
    """Return the cells as one column, in which all that are too small to compare have no name."""
    alike = part.alike
    columns = [column for column in alike.categories if column.name in alike.categorical]
    cells, first_rows = np.unique(alike.cells, return_index=True)
    is_large = np.bincount(alike.cells, part.subject.people.sampling.counts) >= 2 * LEAST_PEOPLE
    names: list[str | None] = [None] * len(cells)
    for cell in np.flatnonzero(is_large).tolist():
        values = (column.groups[column.codes[first_rows[cell]]] or MISSING for column in columns)
        names[cell] = JOIN.join(values)
    return Attribute(JOIN.join(alike.categorical), tuple(names), alike.cells)
