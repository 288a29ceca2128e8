"""Gaps in an amount, such as pay, between whole groups: in the means, and like for like.

A gap is 1 − a group's amount over another's. The like-for-like, or adjusted, gap is 1 − exp(β),
where β is the difference between the two groups' coefficients in the regression

    log(amount) = group + the columns that say who is alike + error.

It is fitted twice. The *additive* fit adds an effect for each column. The other has an effect for
each *cell*, or combination of the categorical columns' values, since a pay scale can depend on job
and level together. The additive figure is the usual one, and the cells decide where they disagree.
A third, *curved* fit checks in the same way that a straight line will do for each number.

Where logarithms will not do (a short scale, or many zeros), the amount itself is regressed, and the
gap is −β over the other group's mean. Intervals use robust standard errors, Welch's degrees of
freedom, and Bonferroni's correction for the number of pairs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import exprel

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.amounts import Contrast, Distribution, Means, half_width_of
from fairshift.metrics.gaps import LEAST_GROUP, GroupRates
from fairshift.metrics.rates import Estimate, Rate, critical_value, divide
from fairshift.metrics.regression import Regression, Term
from fairshift.metrics.sampling import Sampling
from fairshift.notices import InputError
from fairshift.people.groups import Attribute
from fairshift.questions.analysis.audited import ScoredRows
from fairshift.questions.audit.amounts.categories import CategoryGaps, gaps_by_category
from fairshift.questions.audit.amounts.design import Alike, are_common, is_short_scale
from fairshift.questions.audit.amounts.pay import Pay
from fairshift.questions.audit.within import alike_columns
from fairshift.reading.spelling import find_name
from fairshift.text import Column, Group, Text, listed
from fairshift.vocabulary import words

_LEAST_DISAGREEMENT = 0.01  # between the two fits' gaps: less than a point changes no decision


@dataclass(frozen=True, eq=False)
class GroupAmounts:
    """The amounts of one protected attribute's groups, and the gaps between them.

    `own` and `other` are always indices of groups, and a gap is 1 − the first one's amount over the
    second's. `line` is the widest gap to accept. `by` names a further column to show gaps within.
    """

    subject: ScoredRows
    pay: Pay
    attribute: Attribute
    alike: Alike
    line: float
    by: str | None = None
    _deciding_fits: dict[tuple[int, int], Regression] = field(default_factory=dict)

    def label(self, group: int) -> Group:
        return Group(self.attribute.name, self.attribute.groups[group])

    @cached_property
    def spread(self) -> Distribution:
        """Return each group's mean, median and quantiles."""
        return self.distribution(self.subject.own.raw)

    @cached_property
    def among_paid(self) -> Distribution | None:
        """Return the distribution of the amounts above 0, if many get none, as with a bonus."""
        amounts = self.subject.own.raw
        is_like_bonus = amounts.max() > 0 and not is_short_scale(amounts)
        if is_like_bonus and are_common(self.subject, amounts == 0):
            return self.distribution(amounts, amounts > 0)
        return None

    def distribution(self, amounts: Floats, is_counted: Mask | None = None) -> Distribution:
        """Return each group's distribution of these amounts, one for each audited row."""
        rows = np.arange(len(amounts)) if is_counted is None else np.flatnonzero(is_counted)
        sampling = self.subject.people.sampling.take(rows)
        n_groups = len(self.attribute.groups)
        return Distribution.of(amounts[rows], self.attribute.codes[rows], n_groups, sampling)

    def share_with_any(self, amounts: Floats) -> Estimate:
        """Return the share of each group whose amount is above 0."""
        people = replace(self.subject.people, attributes=(self.attribute,))
        (breakdown,) = people.count(amounts > 0).breakdowns
        return breakdown.tally.positive_decisions().estimate()

    @cached_property
    def means(self) -> Means:
        sampling = self.subject.people.sampling
        n_groups = len(self.attribute.groups)
        return Means.of(self.subject.own.raw, self.attribute.codes, n_groups, sampling)

    @cached_property
    def is_main(self) -> Mask:
        """Return whether each group is a main one: of 30 people or more, or of the two largest."""
        people = self.means.people
        sizes = GroupRates(Rate(people, people), self.attribute.known)
        return sizes.two_largest | (sizes.present & (people >= LEAST_GROUP))

    @cached_property
    def _signed_means(self) -> Floats:
        """Return each group's mean, signed so that higher is better off. An empty group is last."""
        sign = 1 if self.subject.high_is_wanted else -1
        return np.nan_to_num(self.means.value * sign, nan=-np.inf)

    @cached_property
    def best_off(self) -> int:
        """Return the index of the main group with the most favourable mean."""
        return int(np.where(self.is_main, self._signed_means, -np.inf).argmax())

    @cached_property
    def reference(self) -> int:
        """Return the index of the group that the user chose, or else of the best off."""
        chosen = self.attribute.rules.reference
        return self.best_off if chosen is None else self.attribute.groups.index(chosen)

    @cached_property
    def men(self) -> int | None:
        """Return the index of the group of men, if the groups are plainly men and women."""
        names = [name or "" for name in self.attribute.groups]
        men = [group for group, name in enumerate(names) if words("men").has(name)]
        has_women = any(words("women").has(name) for name in names)
        return men[0] if len(men) == 1 and has_women else None

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Return `own` and `other` for every two main groups.

        `other` is the reference, if the pair has it, and else the better off.
        """
        is_reference = np.arange(len(self.attribute.groups)) == self.reference
        ranks = np.where(is_reference, np.inf, self._signed_means)
        worst_first = np.argsort(ranks, kind="stable")
        main_groups = worst_first[self.is_main[worst_first]]
        earlier, later = np.triu_indices(len(main_groups), 1)
        return main_groups[earlier], main_groups[later]

    @cached_property
    def additive_fit(self) -> Regression:
        return self._fit(self.alike.terms)

    @cached_property
    def cell_fit(self) -> Regression:
        """Return the fit within cells. It needs two categorical columns to differ."""
        if len(self.alike.categorical) < 2:
            return self.additive_fit
        return self._fit(self.alike.cell_terms)

    @cached_property
    def curved_fit(self) -> Regression | None:
        """Return the fit within cells with a curve for each number, if there is any number."""
        curves = self.alike.curve_terms
        return self._fit([*self.alike.cell_terms, *curves]) if curves else None

    def _fit(self, terms: Sequence[Term]) -> Regression:
        groups = Term(self.attribute.name, self.codes, len(self.attribute.groups))
        return Regression([groups, *terms], self.alike.y, self.sampling)

    @cached_property
    def codes(self) -> Ints:
        """Return the group of each row of the regression."""
        return self.attribute.codes[self.alike.rows]

    @cached_property
    def sampling(self) -> Sampling:
        """Return the counts, weights and person ids of the regression's rows."""
        return self.subject.people.sampling.take(self.alike.rows)

    def mean_gap(self, own: int, other: int) -> Estimate:
        """Return the unadjusted gap, between the groups' means."""
        return self.means.gap(np.array(own), np.array(other), self._comparisons(own, other))

    def contrast(self, fit: Regression, own: int, other: int) -> Contrast:
        """Return the difference between the two groups in one of the fits."""
        pair = np.array([own, other])
        means = self._regression_means
        units = means.units[pair]
        if fit is not self.additive_fit:  # only those with a counterpart tell of the difference
            units = units * self._shares_in_shared_categories(self.alike.cells, own, other)
        half_width = half_width_of(*fit.variances(*pair), units, self._comparisons(own, other))
        return Contrast(
            fit.contrast(*pair), half_width, means.value[pair], units, self.alike.in_logs
        )

    def deciding_fit(self, own: int, other: int) -> Regression:
        """Return the simplest fit that no richer one contradicts, whichever group is first."""
        pair = min(own, other), max(own, other)
        if pair not in self._deciding_fits:
            fit = self.additive_fit
            cells = self.cell_fit
            if cells is not fit and (
                self._only_additive_fails(*pair) or self._differ(fit, cells, *pair)
            ):
                fit = cells
            if self.curved_fit and self._differ(cells, self.curved_fit, *pair):
                fit = self.curved_fit
            self._deciding_fits[pair] = fit
        return self._deciding_fits[pair]

    def alike_gap(self, own: int, other: int) -> Estimate:
        """Return the like-for-like gap, from the fit that decides."""
        return self.contrast(self.deciding_fit(own, other), own, other).gap()

    def deciding_gap(self, own: int, other: int) -> Estimate:
        """Return the gap that the verdict is on: like for like if columns were named for that."""
        return self.alike_gap(own, other) if self.alike.terms else self.mean_gap(own, other)

    def lower_first(self, own: int, other: int) -> tuple[int, int]:
        """Return the two groups with the one that gets less first, by the deciding gap."""
        difference = self.means.value[own] - self.means.value[other]
        if self.alike.terms:
            adjusted = self.deciding_fit(own, other).contrast(np.array(own), np.array(other))
            difference = difference if np.isnan(adjusted) else adjusted
        return (other, own) if difference > 0 else (own, other)

    def _gaps_in(
        self, simpler: Regression, richer: Regression, own: int, other: int
    ) -> list[Estimate]:
        """Return both fits' gaps, for whichever group is behind in the simpler one."""
        contrasts = [self.contrast(fit, own, other) for fit in (simpler, richer)]
        is_higher = np.asarray(contrasts[0].difference > 0)
        return [contrast.swapped(is_higher).gap() for contrast in contrasts]

    def _only_additive_fails(self, own: int, other: int) -> bool:
        additive, cells = self._gaps_in(self.additive_fit, self.cell_fit, own, other)
        return bool(additive.excludes_zero and cells.value <= self.line < additive.value)

    def _differ(self, simpler: Regression, richer: Regression, own: int, other: int) -> bool:
        """Return whether two fits' gaps differ both materially and significantly."""
        simpler_gap, richer_gap = self._gaps_in(simpler, richer, own, other)
        if not abs(simpler_gap.value - richer_gap.value) > _LEAST_DISAGREEMENT:
            return False
        # The paired error uses the richer fit's residuals, which are noise alone under either.
        between = simpler.direction(own, other) - richer.direction(own, other)
        paired_error = np.sqrt(richer.errors.variance(between))
        pair = np.array(own), np.array(other)
        difference = simpler.contrast(*pair) - richer.contrast(*pair)
        return bool(abs(difference) > critical_value() * paired_error)

    @cached_property
    def numbers(self) -> Floats:
        """Return the numbers that a category's gap allows for: in curves, if those decide."""
        pairs = zip(*self.pairs, strict=True)
        is_curved = any(self.deciding_fit(*pair) is self.curved_fit for pair in pairs)
        return self.alike.numbers(is_curved=is_curved)

    def gap_for_each_member(self, own: int, other: int) -> float:
        """Return the gap within cells when each counts by how many of `own` it has.

        Least squares gives little weight to a cell with few of either group, even if most of one
        group are in it. NaN if nobody has a counterpart.
        """
        fit = self.deciding_fit(own, other)
        fit = self.cell_fit if fit is self.additive_fit else fit
        cells = self.alike.cells[self.alike.rows]

        def totals(group: int, values: Floats | float) -> Floats:
            return np.bincount(cells, fit.weights * (self.codes == group) * values).astype(float)

        own_sizes = totals(own, 1)
        other_sizes = totals(other, 1)
        is_shared = (own_sizes > 0) & (other_sizes > 0)
        if not is_shared.any():
            return math.nan

        def average(by_cell: Floats) -> float:
            return float(np.average(by_cell[is_shared], weights=own_sizes[is_shared]))

        own_residual = average(divide(totals(own, fit.residuals), own_sizes))
        other_residual = average(divide(totals(other, fit.residuals), other_sizes))
        difference = fit.contrast(np.array(own), np.array(other)) + own_residual - other_residual
        if self.alike.in_logs:
            return float(-np.expm1(difference))
        counterparts_amount = average(divide(totals(other, self.alike.y), other_sizes))
        return float(divide(-difference, max(counterparts_amount, 0)))

    def explained_by_column(self, own: int, other: int) -> dict[str, float]:
        """Return how much of the mean gap each column accounts for, in the additive fit.

        A column's part is its coefficients times the groups' difference in it. In logarithms the
        parts add up to a gap in geometric means, so they are scaled to fill what that gap leaves
        beside the additive gap.
        """
        fit = self.additive_fit

        def averaging_weights(group: int) -> Floats:
            in_group = fit.weights * (self.codes == group)
            return divide(in_group, in_group.sum())

        contrast = averaging_weights(other) - averaging_weights(own)
        differences = np.array([contrast @ fit.part(term) for term in range(1, len(fit.terms))])
        if self.alike.in_logs:
            adjusted_ratio = 1 - float(self.contrast(fit, own, other).gap().value)
            # With d the sum of the differences, exprel(−d) = (1 − exp(−d)) / d.
            scale = adjusted_ratio * exprel(-differences.sum())
        else:
            scale = float(divide(1, self._regression_means.value[other]))
        names = [term.name for term in self.alike.terms]
        return {name: float(scale * d) for name, d in zip(names, differences, strict=True)}

    def gap_without_each(self, own: int, other: int) -> dict[str, float]:
        """Return the additive gap with each column left out, as one can itself be unfair."""
        as_gap = self.contrast(self.additive_fit, own, other).as_gap
        return {
            column: float(as_gap(fit.contrast(np.array(own), np.array(other))))
            for column, fit in self.fits_without.items()
        }

    @cached_property
    def fits_without(self) -> dict[str, Regression]:
        """Return, by each like-for-like column, the additive fit without it."""
        terms = enumerate(self.alike.terms, start=1)
        return {term.name: self.additive_fit.without(index) for index, term in terms}

    def share_with_counterpart(self, own: int, other: int) -> float:
        """Return the share of the two groups' people whose cell has someone of the other group."""
        shares = self._shares_in_shared_categories(self.alike.cells, own, other)
        return float(np.average(shares, weights=self.means.people[[own, other]]))

    def least_matched_in_cells(self, own: int, other: int) -> float:
        """Return the lower of that share for both groups together, and for the worse off alone."""
        of_worse_off = self._matched_of_worse_off(self.alike.cells, own, other)
        return min(of_worse_off, self.share_with_counterpart(own, other))

    def least_matched_in_columns(self, own: int, other: int) -> float:
        """Return the share of the worse off with a counterpart, in the column where it is least."""
        columns = self.alike.categories
        shares = (self._matched_of_worse_off(each.codes, own, other) for each in columns)
        return min(shares, default=1.0)

    def _matched_of_worse_off(self, categories: Ints, own: int, other: int) -> float:
        shares = self._shares_in_shared_categories(categories, own, other)
        if self.subject.cohort.outcome.is_assumed:  # either may be the worse off
            return float(shares.min())
        return float(shares[self._signed_means[[own, other]].argmin()])

    def _shares_in_shared_categories(self, categories: Ints, own: int, other: int) -> Floats:
        """Return the share of each of the two groups whose category has someone of the other."""
        counts = self.subject.people.sampling.counts
        n_categories = categories.max() + 1
        sizes = np.zeros((2, n_categories))
        for side, group in enumerate((own, other)):
            rows = self.members[group]
            heads = None if counts is None else counts[rows]
            sizes[side] = np.bincount(categories[rows], heads, n_categories)
        return np.nan_to_num(divide(sizes[:, sizes.all(axis=0)].sum(axis=1), sizes.sum(axis=1)))

    @cached_property
    def members(self) -> list[Ints]:
        """Return each group's audited rows."""
        codes = self.attribute.codes
        ends = np.cumsum(np.bincount(codes, minlength=len(self.attribute.groups)))
        return np.split(np.argsort(codes.astype(np.int16), kind="stable"), ends[:-1])

    @cached_property
    def categories(self) -> list[CategoryGaps]:
        """Return the gaps within the column `by`, each like-for-like column, and their cells."""
        return gaps_by_category(self)

    def _comparisons(self, own: int, other: int) -> int:
        """Return the number of comparisons that a pair's interval is corrected for.

        Main groups are corrected for their own pairs alone, so that small groups cannot widen their
        intervals. A small group is corrected for every pair.
        """
        if self.is_main[own] and self.is_main[other]:
            return len(self.pairs[0])
        return math.comb(int(np.sum(self.attribute.known & (self.means.people > 0))), 2)

    @cached_property
    def _regression_means(self) -> Means:
        """Return each group's mean amount over the rows of the regression."""
        if len(self.alike.rows) == len(self.subject.rows):
            return self.means
        amounts = self.subject.own.raw[self.alike.rows]
        return Means.of(amounts, self.codes, len(self.attribute.groups), self.sampling)


def compare_amounts(
    subject: ScoredRows, pay: Pay, within: Sequence[str], by: str | None, line: float
) -> list[GroupAmounts]:
    """Return the comparison for each protected attribute.

    `within` names the columns that say who is alike, and `by` one more to show the gaps within.
    """
    cohort = subject.cohort
    columns = alike_columns(cohort.frame, within)
    if by:
        by = find_name(by, list(cohort.frame))
    for column in filter(None, (*columns, by)):
        if column in (*pay.parts, *cohort.roles.protected):
            message = Text(
                "The column {column} is what is being compared, so it cannot also say who is "
                "alike. Choose another column.",
                column=Column(column),
            )
            raise InputError(message, "by" if column == by else "within")
    alike = Alike.of(subject, columns)
    attributes = subject.people.attributes
    return [GroupAmounts(subject, pay, attribute, alike, line, by) for attribute in attributes]


def check_comparable(parts: Sequence[GroupAmounts]) -> None:
    """Refuse columns that determine the group, since no like-for-like gap is then defined."""
    for part in parts:
        own, other = part.pairs
        if not (part.alike.terms and len(own)):
            continue
        if np.isnan(part.additive_fit.contrast(own, other)).all():
            message = Text(
                "Everyone with the same {columns} also has the same {attribute}, so no like can be "
                "compared with like. Leave out a column, or use a broader one.",
                columns=listed(Column, _collinear_columns(part)),
                attribute=Column(part.attribute.name),
            )
            raise InputError(message, "within")


def _collinear_columns(part: GroupAmounts) -> list[str]:
    """Return the columns without which some gap would be defined or, if there is none, all."""
    culprits = []
    for column, fit in part.fits_without.items():
        if np.isfinite(fit.contrast(*part.pairs)).any():
            culprits.append(column)
    return culprits or [term.name for term in part.alike.terms]
