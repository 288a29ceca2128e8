"""Gaps in an amount, such as pay, between groups: in the means, like for like, and by category.

A gap is 1 − a group's amount over another's. The like-for-like, or adjusted, gap is 1 − exp(β),
where β is the difference between the two groups' coefficients in the regression

    log(amount) = group + the columns that say who is alike + error.

Where logarithms will not do (a short scale, or many zeros), the amount itself is regressed, and the
gap is −β over the other group's mean. Intervals use robust standard errors, Welch's degrees of
freedom, and Bonferroni's correction for the number of pairs.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import exprel

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.amounts import Distribution, Means, welch_critical_value
from fairshift.metrics.gaps import LEAST_GROUP, GroupRates
from fairshift.metrics.rates import Estimate, Rate, divide
from fairshift.metrics.regression import Regression, Term
from fairshift.metrics.sampling import Sampling
from fairshift.notices import InputError, Notice, counted
from fairshift.people.codes import code_notice
from fairshift.people.decisions import HIGH
from fairshift.people.groups import MISSING, OTHER, Attribute, binned
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.analysis.audited import ScoredRows, kept_column
from fairshift.questions.analysis.workspace import Workspace
from fairshift.questions.audit.within import alike_columns
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import find_name
from fairshift.reading.table import as_numbers, values_in
from fairshift.text import Cell, Column, Example, Group, Text, listed

# These two bound the time of a fit, which grows as the cube of its coefficients.
MAX_TERMS = 2500  # coefficients of the columns that say who is alike
_MOST_CELLS = 1500  # coefficients for each group in each category
SHORT_SCALE = 11  # values, as from 0 to 10
_RARE_ZEROS = 0.02  # up to this share of amounts of 0 or less is left out, to allow logarithms
_LEAST_CATEGORY = 2  # people: the only member of a category has nobody to be compared with
# A number is a category, like a grade, if it has this few values and this many people for each.
_FEW_STEPS = 30
_PEOPLE_A_STEP = 10
_BANDS = 5  # for any other number, as in the like-for-like audit of decisions
_LARGEST_LOG_RATIO = 20  # keeps exp() finite at the end of a huge interval


@dataclass(frozen=True, eq=False)
class Alike:
    """The design of the like-for-like regression, but for the groups' own term.

    `rows` are the audited rows that it uses, and `y` their amounts, as logarithms if `in_logs`.
    `terms` has one term for each column that says who is alike. `categories` has the same columns
    on all audited rows, with numbers in bands: a straight line can hide a gap that bands show.
    """

    rows: Ints
    y: Floats
    in_logs: bool
    terms: tuple[Term, ...]
    categories: tuple[Attribute, ...]
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, subject: ScoredRows, columns: Sequence[str]) -> "Alike":
        amounts = subject.own.raw
        in_logs = bool(columns) and _suits_logarithms(subject)
        banded = {column: categories_of(subject, column) for column in columns}
        categorical = {name: each for name, each in banded.items() if _is_category(subject, name)}
        rows, notices = _comparable_rows(subject, categorical, in_logs)
        terms = []
        for column in columns:
            if column in categorical:
                category = categorical[column].take(rows).without_empty_groups()
                terms.append(Term(column, category.codes, len(category.groups)))
                continue
            values = subject.cohort.frame[column].iloc[subject.rows[rows]]
            terms.append(Term.of_number(column, as_numbers(values)))
            if notice := code_notice(values):
                notices.append(notice)
        if not len(rows) or sum(term.size for term in terms) > MAX_TERMS:
            raise _too_many_values([term for term in terms if term.name in categorical], len(rows))
        y = np.log(amounts[rows]) if in_logs else amounts[rows]
        return cls(rows, y, in_logs, tuple(terms), tuple(banded.values()), tuple(notices))


def _suits_logarithms(subject: ScoredRows) -> bool:
    amounts = subject.own.raw
    return not (is_short_scale(amounts) or _are_common(subject, amounts <= 0))


def _comparable_rows(
    subject: ScoredRows, categorical: Mapping[str, Attribute], in_logs: bool
) -> tuple[Ints, list[Notice]]:
    """Return the audited rows that the regression can use, and a notice for each kind left out.

    It cannot use an amount that has no logarithm, or the only person in a category.
    """
    amounts = subject.own.raw
    notices = []
    is_kept = amounts > 0 if in_logs else np.ones(len(amounts), bool)
    if not is_kept.all():
        message = Text(
            "Like for like leaves out {rows} with 0 or less in {column}.",
            rows=counted(int((~is_kept).sum()), "row"),
            column=Column(subject.column.column),
        )
        notices.append(Notice("rows_not_compared", message, warning=True))
    heads = Sampling(subject.people.sampling.counts).masses_of(len(amounts))
    for column, category in categorical.items():
        sizes = np.bincount(category.codes, is_kept * heads)
        is_alone = is_kept & (sizes[category.codes] < _LEAST_CATEGORY)
        if is_alone.any():
            is_kept &= ~is_alone
            message = Text(
                "Like for like leaves out {rows} whose value in {column} nobody else has.",
                rows=counted(int(is_alone.sum()), "row"),
                column=Column(column),
            )
            notices.append(Notice("rows_not_compared", message))
    return np.flatnonzero(is_kept), notices


def _too_many_values(categorical: Sequence[Term], rows_left: int) -> InputError:
    culprit = max(categorical, key=lambda term: term.size) if rows_left else categorical[0]
    message = Text(
        "There are too many values in {column} to say who is alike: each needs two people, and the "
        "limit is {most} in all. Use a broader column.",
        column=Column(culprit.name),
        most=MAX_TERMS,
    )
    return InputError(message, "within")


def is_short_scale(amounts: Floats) -> bool:
    """Return whether the amounts are a few small values: ratings of 1 to 5, but not pay."""
    return bool(np.abs(amounts).max() < SHORT_SCALE and len(pd.unique(amounts)) <= SHORT_SCALE)


def _are_common(subject: ScoredRows, is_zero: Mask) -> bool:
    """Return whether zeros are too common to leave out: overall, or in any one group.

    Leaving them out would then hide a gap.
    """
    if is_zero.mean() > _RARE_ZEROS:
        return True
    for attribute in subject.people.attributes:
        zeros = np.bincount(attribute.codes, is_zero)
        # With this floor, a single zero in a small group is still rare.
        sizes = np.bincount(attribute.codes).clip(LEAST_GROUP * 2)
        if (divide(zeros, sizes) > _RARE_ZEROS).any():
            return True
    return False


def _is_category(subject: ScoredRows, column: str, most_steps: int = _FEW_STEPS) -> bool:
    """Return whether a column gets a coefficient for each value, and not one slope.

    A grade does, even if it is written as a number, since its steps need not be even.
    """
    cohort = subject.cohort
    kind = cohort.kinds[column]
    if kind not in (Kind.NUMBER, Kind.DATE) or cohort.roles.edges(column):
        return True
    if kind is Kind.DATE:
        return False
    steps = cohort.frame[column].iloc[subject.rows].nunique()
    return steps <= min(most_steps, subject.people.headcount / _PEOPLE_A_STEP)


def categories_of(subject: ScoredRows, column: str, most_steps: int = _FEW_STEPS) -> Attribute:
    """Return a column as categories. A number with many values is cut into bands."""
    cohort = subject.cohort
    values = cohort.frame[column].iloc[subject.rows]
    counts = subject.people.sampling.counts
    edges = cohort.roles.edges(column) or ()
    if _is_category(subject, column, most_steps):
        return Attribute.of(column, binned(values, Kind.CATEGORY, len(values), counts, edges))
    return Attribute.of(column, binned(values, cohort.kinds[column], _BANDS, counts, edges))


@dataclass(frozen=True, eq=False)
class CategoryGaps:
    """The gaps within the categories of one column.

    There is an entry for each category and pair of main groups that has people on both sides.
    `names` has its category, `own` and `other` its groups' indices, `mean` its gap in the means,
    and `alike` its like-for-like gap.
    """

    column: str
    names: Sequence[str]
    own: Ints
    other: Ints
    people: Ints  # indexed by (side, entry)
    mean: Estimate
    alike: Estimate


@dataclass(frozen=True, eq=False)
class GroupAmounts:
    """The amounts of one protected attribute's groups, and the gaps between them.

    `own` and `other` are always indices of groups, and a gap is 1 − the first one's amount over the
    second's. `by` names a further column to show the gaps within.
    """

    subject: ScoredRows
    attribute: Attribute
    alike: Alike
    by: str | None = None

    def label(self, group: int) -> Group:
        return Group(self.attribute.name, self.attribute.groups[group])

    @cached_property
    def spread(self) -> Distribution:
        """Return each group's mean, median and quantiles."""
        return self._distribution(np.arange(len(self.subject.rows)))

    @cached_property
    def among_paid(self) -> Distribution | None:
        """Return the distribution of the amounts above 0, if many get none, as with a bonus."""
        amounts = self.subject.own.raw
        is_like_bonus = amounts.min() == 0 < amounts.max() and not is_short_scale(amounts)
        if is_like_bonus and _are_common(self.subject, amounts == 0):
            return self._distribution(np.flatnonzero(amounts))
        return None

    @cached_property
    def paid(self) -> Estimate:
        """Return the share of each group whose amount is above 0."""
        people = replace(self.subject.people, attributes=(self.attribute,))
        (breakdown,) = people.count(self.subject.own.raw > 0).breakdowns
        return breakdown.tally.positive_decisions().estimate()

    @property
    def means(self) -> Means:
        return self.spread.means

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
    def fit(self) -> Regression:
        """Return the like-for-like regression. Its first term is the groups'."""
        groups = Term(self.attribute.name, self.codes, len(self.attribute.groups))
        return Regression([groups, *self.alike.terms], self.alike.y, self.sampling)

    @cached_property
    def codes(self) -> Ints:
        """Return the group of each row of the regression."""
        return self.attribute.codes[self.alike.rows]

    @cached_property
    def sampling(self) -> Sampling:
        """Return the counts, weights and person ids of the regression's rows."""
        return self.subject.people.sampling.take(self.alike.rows)

    def mean_gap(self, own: Ints, other: Ints) -> Estimate:
        """Return the unadjusted gaps, between the groups' means."""
        return self.means.gap(own, other, self._comparisons(own, other))

    def alike_gap(self, own: Ints, other: Ints) -> Estimate:
        """Return the like-for-like gaps, from the regression."""
        comparisons = self._comparisons(own, other)
        return self._adjusted_gap(self.fit, self._regression_means, own, other, comparisons)

    def deciding_gap(self, own: Ints, other: Ints) -> Estimate:
        """Return the gaps that the verdict is on: like for like if columns were named for that."""
        return self.alike_gap(own, other) if self.alike.terms else self.mean_gap(own, other)

    def explained_by_column(self, own: int, other: int) -> dict[str, float]:
        """Return how much of the mean gap each column accounts for.

        A column's part is its coefficients times the groups' difference in it. In logarithms the
        parts add up to a gap in geometric means, so they are scaled to fill what that gap leaves
        beside the like-for-like gap.
        """
        masses = self.sampling.masses_of(len(self.codes))

        def averaging_weights(group: int) -> Floats:
            in_group = masses * (self.codes == group)
            return divide(in_group, in_group.sum())

        contrast = averaging_weights(other) - averaging_weights(own)
        column_terms = range(1, len(self.fit.terms))
        differences = np.array([contrast @ self.fit.part(term) for term in column_terms])
        if self.alike.in_logs:
            adjusted_ratio = 1 - float(self.alike_gap(np.array(own), np.array(other)).value)
            # With d the sum of the differences, exprel(−d) = (1 − exp(−d)) / d.
            scale = adjusted_ratio * exprel(-differences.sum())
        else:
            scale = float(divide(1, self._regression_means.value[other]))
        names = [term.name for term in self.alike.terms]
        return {name: float(scale * d) for name, d in zip(names, differences, strict=True)}

    def gap_without_each(self, own: int, other: int) -> dict[str, float]:
        """Return the like-for-like gap with each column left out, as one can be unfair."""
        other_mean = self._regression_means.value[other]
        gaps = {}
        for index, term in enumerate(self.alike.terms, start=1):
            difference = self.fit.without(index, np.array(own), np.array(other))
            gaps[term.name] = float(self._as_gap(difference, other_mean))
        return gaps

    def matched(self, own: int, other: int) -> float:
        """Return the share of a group who have a counterpart in the other group.

        A counterpart is in the same category. It is the lowest such share over the columns.
        """
        in_own = self.attribute.codes == own
        in_other = self.attribute.codes == other
        group_size = max(in_own.sum(), 1)
        shares = [1.0]
        for column in self.alike.categories:
            own_sizes = np.bincount(column.codes, in_own, len(column.groups))
            other_sizes = np.bincount(column.codes, in_other, len(column.groups))
            shares.append(own_sizes[other_sizes > 0].sum() / group_size)
        return float(min(shares))

    @cached_property
    def categories(self) -> list[CategoryGaps]:
        """Return the gaps within the column `by`, and then within each like-for-like column."""
        columns = [column for column in self.alike.categories if column.name != self.by]
        if self.by:
            columns.insert(0, categories_of(self.subject, self.by, _MOST_CELLS))
        return [self._gaps_within(column) for column in columns if len(column.groups) > 1]

    def _gaps_within(self, column: Attribute) -> CategoryGaps:
        """Return the gaps within each of a column's categories.

        A cell is one group in one category. One regression has a coefficient for each cell.
        """
        n_groups = len(self.attribute.groups)
        names = np.array([*column.groups, OTHER], object)
        category, are_some_merged = _largest_categories(column, max(_MOST_CELLS // n_groups, 2))
        # A cell's key is its category × the number of groups + its group.
        row_keys = category.astype(np.int64) * n_groups + self.attribute.codes
        cell_keys, cell_of_row = np.unique(row_keys, return_inverse=True)

        # Find the two cells of each pair of main groups in each category, where both are occupied.
        category_keys = np.arange(len(names))[:, None] * n_groups
        own_keys = category_keys + self.pairs[0]
        other_keys = category_keys + self.pairs[1]
        has_both = np.isin(own_keys, cell_keys) & np.isin(other_keys, cell_keys)
        own_cells = np.searchsorted(cell_keys, own_keys[has_both])
        other_cells = np.searchsorted(cell_keys, other_keys[has_both])

        # The cells take the place of the column's own term, unless they are coarser than it.
        are_coarser = are_some_merged or not _is_category(self.subject, column.name)
        terms = [term for term in self.alike.terms if term.name != column.name or are_coarser]
        rows = self.alike.rows
        n_cells = len(cell_keys)
        fit = Regression(
            [Term("", cell_of_row[rows], n_cells), *terms], self.alike.y, self.sampling
        )

        amounts = self.subject.own.raw
        means = Means.of(amounts, cell_of_row, n_cells, self.subject.people.sampling)
        regression_means = means
        if len(rows) < len(amounts):
            regression_means = Means.of(amounts[rows], cell_of_row[rows], n_cells, self.sampling)
        # Repeated rows of one person must not make a cell look large enough to report.
        cell_people = np.minimum(means.people, means.units.round(6).astype(int))
        comparisons = len(own_cells)
        return CategoryGaps(
            column=column.name,
            names=[name or MISSING for name in names[cell_keys[own_cells] // n_groups]],
            own=cell_keys[own_cells] % n_groups,
            other=cell_keys[other_cells] % n_groups,
            people=cell_people[np.array([own_cells, other_cells], int)],
            mean=means.gap(own_cells, other_cells, comparisons),
            alike=self._adjusted_gap(fit, regression_means, own_cells, other_cells, comparisons),
        )

    def _comparisons(self, own: Ints, other: Ints) -> Ints:
        """Return the number of comparisons that each pair's interval is corrected for.

        Main groups are corrected for their own pairs alone, so that small groups cannot widen their
        intervals. A small group is corrected for every pair.
        """
        n_groups = int(np.sum(self.attribute.known & (self.means.people > 0)))
        are_both_main = self.is_main[own] & self.is_main[other]
        return np.where(are_both_main, len(self.pairs[0]), math.comb(n_groups, 2))

    @cached_property
    def _regression_means(self) -> Means:
        """Return each group's mean amount over the rows of the regression."""
        if len(self.alike.rows) == len(self.subject.rows):
            return self.means
        amounts = self.subject.own.raw[self.alike.rows]
        return Means.of(amounts, self.codes, len(self.attribute.groups), self.sampling)

    def _adjusted_gap(
        self, fit: Regression, means: Means, own: Ints, other: Ints, comparisons: Ints | int
    ) -> Estimate:
        """Return the gaps between coefficients of a fit's first term, with their intervals.

        `means`, `own` and `other` are indexed like those coefficients: by group, or by cell.
        """
        difference, robust_variance, classical_variance = fit.difference(own, other)
        effective_people = np.array([means.units[own], means.units[other]])
        # A few people can be alike by chance, which makes the robust variance too small.
        has_few = effective_people.min(axis=0) < LEAST_GROUP
        larger_variance = np.maximum(robust_variance, classical_variance)
        variance = np.where(has_few, larger_variance, robust_variance)
        t_quantile = welch_critical_value(
            divide(1, effective_people), effective_people, comparisons
        )
        half_width = t_quantile * np.sqrt(variance)
        other_mean = means.value[other]
        # A higher difference is a lower gap.
        return Estimate(
            self._as_gap(difference, other_mean),
            self._as_gap(difference + half_width, other_mean),
            self._as_gap(difference - half_width, other_mean),
        )

    def _as_gap(self, difference: Floats, other_mean: Floats) -> Floats:
        """Return a difference between coefficients as a share of the other group's amount."""
        if self.alike.in_logs:
            return -np.expm1(np.minimum(difference, _LARGEST_LOG_RATIO))
        return -difference / np.where(other_mean > 0, other_mean, np.nan)

    def _distribution(self, rows: Ints) -> Distribution:
        amounts = self.subject.own.raw[rows]
        sampling = self.subject.people.sampling.take(rows)
        n_groups = len(self.attribute.groups)
        return Distribution.of(amounts, self.attribute.codes[rows], n_groups, sampling)


def _largest_categories(column: Attribute, most: int) -> tuple[Ints, bool]:
    """Return each row's category, and whether any were merged.

    Beyond the `most` largest, all are merged into one new category, after the last.
    """
    sizes = np.bincount(column.codes)
    if len(sizes) <= most:
        return column.codes, False
    largest = np.argsort(-sizes, kind="stable")[:most]
    return np.where(np.isin(column.codes, largest), column.codes, len(sizes)), True


def read_amount(work: Workspace, roles: Roles, column: str) -> ScoredRows:
    """Return a column of numbers as scores to audit, with no label and no current process."""
    table = work.sources.table
    column = table.find(column)
    if table.kinds[column] is not Kind.NUMBER:
        values = listed(Cell, values_in(table.frame[column]), 2)
        message = Text(
            "To be compared as an amount, {column} must hold numbers{example}. Write its values as "
            "numbers, or choose another column.",
            column=Column(column),
            example=Example(Text(", and it has {values}", values=values)),
        )
        raise InputError(message, "amount")
    if not roles.protected or column in roles.protected:
        raise InputError("Choose whom to compare: another column, such as sex or age.", "protected")
    as_read = roles.audited if roles.audited and roles.audited.column == column else None
    is_reversed = bool(as_read and as_read.sign < 0)
    amount_roles = replace(
        roles,
        label=None,
        positive=(),
        favourable=_favourable_side(roles, as_read),
        today=None,
        audited=AuditedColumn(column, True, is_reversed),
    )
    return kept_column(work, amount_roles)


def _favourable_side(roles: Roles, as_read: AuditedColumn | None) -> str | None:
    """Return "high" or "low" if the user said which amounts people want, and else None.

    `as_read` is how the user asked for this same column to be read as a score, if they did.
    """
    if as_read and as_read.sign < 0:  # reading it reversed has settled the direction already
        return None
    if as_read and as_read.favoured:
        return HIGH
    is_about_label = roles.label and roles.favourable not in ("high", "low")
    return None if is_about_label else roles.favourable


def compare_amounts(
    subject: ScoredRows, within: Sequence[str], by: str | None
) -> list[GroupAmounts]:
    """Return the comparison for each protected attribute.

    `within` names the columns that say who is alike, and `by` one more to show the gaps within.
    """
    cohort = subject.cohort
    columns = alike_columns(cohort.frame, within)
    if by:
        by = find_name(by, list(cohort.frame))
    for column in filter(None, (*columns, by)):
        if column in (subject.column.column, *cohort.roles.protected):
            message = Text(
                "The column {column} is what is being compared, so it cannot also say who is "
                "alike. Choose another column.",
                column=Column(column),
            )
            raise InputError(message, "by" if column == by else "within")
    alike = Alike.of(subject, columns)
    return [GroupAmounts(subject, attribute, alike, by) for attribute in subject.people.attributes]


def worst_case_readings(subject: ScoredRows) -> Iterator[ScoredRows]:
    """Yield the amounts again, with the cells that could not be read filled in at their worst."""
    yield from _with_unread_groups_filled(subject)
    yield from _with_unread_amounts_filled(subject)


def _with_unread_groups_filled(subject: ScoredRows) -> Iterator[ScoredRows]:
    """Of the people whose group is unread, put those under the median in each group in turn.

    Then do the same with the rest.
    """
    amounts = subject.own.raw
    is_low = amounts < np.median(amounts)
    for moved in (is_low, ~is_low):
        for people in subject.people.regrouped(moved):
            yield replace(subject, people=people)


def _with_unread_amounts_filled(subject: ScoredRows) -> Iterator[ScoredRows]:
    """For each group in turn, make its unread amounts very low and everyone else's very high.

    Then do the reverse. Very low is a tenth of the lowest, and very high ten times the highest.
    """
    cohort = subject.cohort
    is_unread = cohort.unread_in(subject.column.column)
    if not is_unread.any():
        return
    amounts = subject.own.raw
    very_low = min(amounts.min() / 10, 10 * amounts.min())  # the second is for a negative amount
    very_high = 10 * amounts.max()
    rows = np.union1d(subject.rows, np.flatnonzero(is_unread))
    people = cohort.people.take(rows)
    known = np.zeros(len(cohort))
    known[subject.rows] = amounts
    for attribute in people.attributes:
        for group in np.unique(attribute.codes[is_unread[rows]]):
            for in_group, elsewhere in ((very_low, very_high), (very_high, very_low)):
                fill = np.where(attribute.codes == group, in_group, elsewhere)
                scores = subject.own.sign * np.where(is_unread[rows], fill, known[rows])
                yield replace(subject, rows=rows, people=people, scores=scores)


def check_comparable(parts: Sequence[GroupAmounts]) -> None:
    """Refuse columns that determine the group, since no like-for-like gap is then defined."""
    for part in parts:
        own, other = part.pairs
        if not (part.alike.terms and len(own)):
            continue
        differences, _, _ = part.fit.difference(own, other)
        if np.isnan(differences).all():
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
    for index, term in enumerate(part.alike.terms, start=1):
        if np.isfinite(part.fit.without(index, *part.pairs)).any():
            culprits.append(term.name)
    return culprits or [term.name for term in part.alike.terms]
