"""Each group's amounts, and its gaps: as they stand, like for like, and in each category."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import exprel

from fairshift.arrays import Floats, Ints, Mask
from fairshift.caching import cached_property
from fairshift.metrics.amounts import Distribution, Means, welch_reach
from fairshift.metrics.gaps import LEAST_GROUP, GroupRates
from fairshift.metrics.rates import Estimate, Rate, divide
from fairshift.metrics.regression import Regression, Term
from fairshift.metrics.sampling import Sampling
from fairshift.notices import InputError, Notice, counted, listed, quoted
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

MAX_TERMS = 2500  # coefficients in one regression
SHORT_SCALE = 11  # values, as from 0 to 10
_RARE_ZEROS = 0.02
_MOST_CELLS = 1500
_LEAST_CATEGORY = 2
_FEW_STEPS, _PEOPLE_A_STEP = 30, 10


@dataclass(frozen=True, eq=False)
class Alike:
    """The rows that are compared like for like, and the columns that say who is alike.

    `y` has their amounts, as logarithms if `in_logs`. `categories` has each column's for all of
    the subject's rows, with a number in bands: a straight line can hide a gap that they show.
    """

    rows: Ints
    y: Floats
    in_logs: bool
    terms: tuple[Term, ...]
    categories: tuple[Attribute, ...]
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, subject: ScoredRows, columns: Sequence[str]) -> "Alike":
        amounts, people, name = subject.own.raw, subject.people, quoted(subject.column.column)
        in_logs = bool(columns) and not (is_short_scale(amounts) or are_many(subject, amounts <= 0))
        kept, notices = amounts > 0 if in_logs else np.ones(len(amounts), bool), []
        if not kept.all():
            unpaid = counted(int((~kept).sum()), "row")
            message = f"Like for like leaves out {unpaid} whose {name} is 0 or less."
            notices.append(Notice("rows_not_compared", message, warning=True))
        whole = {column: categories_of(subject, column) for column in columns}
        categories = {c: each for c, each in whole.items() if _is_category(subject, c)}
        for column, each in categories.items():
            sizes = np.bincount(
                each.codes, kept * Sampling(people.sampling.counts).masses_of(len(kept))
            )
            if alone := int((is_alone := kept & (sizes[each.codes] < _LEAST_CATEGORY)).sum()):
                kept &= ~is_alone
                message = (
                    f"Like for like leaves out {counted(alone, 'row')} that no other shares "
                    f"{quoted(column)} with."
                )
                notices.append(Notice("rows_not_compared", message))
        rows, terms = np.flatnonzero(kept), []
        for column in columns:
            if column in categories:
                each = categories[column] = categories[column].take(rows).without_empty_groups()
                terms.append(Term(column, each.codes, len(each.groups)))
            else:
                values = subject.cohort.frame[column].iloc[subject.rows[rows]]
                terms.append(Term.of_number(column, as_numbers(values)))
                notices += filter(None, [code_notice(values)])
        if not len(rows) or sum(each.size for each in terms) > MAX_TERMS:
            widest = max(categories.values(), key=lambda each: len(each.groups) if len(rows) else 0)
            raise InputError(
                f"{quoted(widest.name)} has too many values to say who is alike: each needs two "
                f"people, and the limit is {MAX_TERMS:,} in all. Use a broader column.",
                "within",
            )
        y = np.log(amounts[rows]) if in_logs else amounts[rows]
        return cls(rows, y, in_logs, tuple(terms), tuple(whole.values()), tuple(notices))


def is_short_scale(amounts: Floats) -> bool:
    """Such as ratings of 1 to 5. A few pay steps are no such scale."""
    return bool(np.abs(amounts).max() < SHORT_SCALE and len(pd.unique(amounts)) <= SHORT_SCALE)


def are_many(subject: ScoredRows, is_zero: Mask) -> bool:
    """Overall or in any one group, since leaving them out would then hide a gap."""
    shares = (
        divide(np.bincount(each.codes, is_zero), np.bincount(each.codes).clip(LEAST_GROUP * 2))
        for each in subject.people.attributes
    )
    return bool(is_zero.mean() > _RARE_ZEROS or any((each > _RARE_ZEROS).any() for each in shares))


def _is_category(subject: ScoredRows, column: str, most: int = _FEW_STEPS) -> bool:
    """A grade is one, even if it is written as a number: its steps need not be even."""
    cohort, kind = subject.cohort, subject.cohort.kinds[column]
    if kind not in (Kind.NUMBER, Kind.DATE) or cohort.roles.edges(column):
        return True
    steps = cohort.frame[column].iloc[subject.rows].nunique()
    return kind is Kind.NUMBER and steps <= min(most, subject.people.headcount / _PEOPLE_A_STEP)


def categories_of(subject: ScoredRows, column: str, most_steps: int = _FEW_STEPS) -> Attribute:
    """A number that has many values is cut into five bands, unless it has its own."""
    cohort, values = subject.cohort, subject.cohort.frame[column].iloc[subject.rows]
    is_stepped = _is_category(subject, column, most_steps)
    kind, most = (Kind.CATEGORY, len(values)) if is_stepped else (cohort.kinds[column], 5)
    counts, edges = subject.people.sampling.counts, cohort.roles.edges(column) or ()
    return Attribute.of(column, binned(values, kind, most, counts, edges))


@dataclass(frozen=True, eq=False)
class CategoryGaps:
    """One entry for each category and pair that has people on both sides, indexed alike."""

    column: str
    names: Sequence[str]
    own: Ints
    other: Ints
    people: Ints  # indexed by (side, entry)
    mean: Estimate
    alike: Estimate


@dataclass(frozen=True, eq=False)
class GroupAmounts:
    """One attribute's groups. Gaps take arrays of places: a group's, and the other's."""

    subject: ScoredRows
    attribute: Attribute
    alike: Alike
    by: str | None = None

    @cached_property
    def spread(self) -> Distribution:
        return self._distribution(np.arange(len(self.subject.rows)))

    @cached_property
    def among_paid(self) -> Distribution | None:
        """For a column such as a bonus, which many do not get."""
        amounts = self.subject.own.raw
        is_like_bonus = amounts.min() == 0 < amounts.max() and not is_short_scale(amounts)
        if is_like_bonus and are_many(self.subject, self.subject.own.raw == 0):
            return self._distribution(np.flatnonzero(amounts))
        return None

    @cached_property
    def paid(self) -> Estimate:
        """The share of each group who get any."""
        people = replace(self.subject.people, attributes=(self.attribute,))
        (part,) = people.count(self.subject.own.raw > 0).breakdowns
        return part.tally.positive_decisions().estimate()

    @property
    def means(self) -> Means:
        return self.spread.means

    @cached_property
    def judged(self) -> Mask:
        """Groups of 30, and the two largest."""
        sizes = GroupRates(Rate(self.means.people, self.means.people), self.attribute.known)
        return sizes.two_largest | (sizes.present & (self.means.people >= LEAST_GROUP))

    @cached_property
    def standing(self) -> Floats:
        """Higher is better off."""
        return np.nan_to_num(
            self.means.value * (1 if self.subject.high_is_wanted else -1), nan=-np.inf
        )

    @cached_property
    def reference(self) -> int:
        if (chosen := self.attribute.rules.reference) is not None:
            return self.attribute.groups.index(chosen)
        return int(np.where(self.judged, self.standing, -np.inf).argmax())

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Every two judged groups, against the reference or else the better off."""
        ranks = np.where(np.arange(len(self.judged)) == self.reference, np.inf, self.standing)
        order = np.argsort(ranks, kind="stable")
        first, second = order[self.judged[order]][np.array(np.triu_indices(self.judged.sum(), 1))]
        return first, second

    @cached_property
    def fit(self) -> Regression:
        return self.refit(self.alike.y)

    def refit(self, y: Floats) -> Regression:
        groups = Term(self.attribute.name, self.codes, len(self.attribute.groups))
        return Regression([groups, *self.alike.terms], y, self.sampling)

    @cached_property
    def codes(self) -> Ints:
        """Of the rows that are compared like for like, as is `sampling`."""
        return self.attribute.codes[self.alike.rows]

    @cached_property
    def sampling(self) -> Sampling:
        return self.subject.people.sampling.take(self.alike.rows)

    def mean_gap(self, own: Ints, other: Ints) -> Estimate:
        return self.means.gap(own, other, self._comparisons(own, other))

    def alike_gap(self, own: Ints, other: Ints, fit: Regression | None = None) -> Estimate:
        means = self._alike_means
        return self._gap(fit or self.fit, means, own, other, self._comparisons(own, other))

    def judged_gap(self, own: Ints, other: Ints) -> Estimate:
        return (self.alike_gap if self.alike.terms else self.mean_gap)(own, other)

    def parts(self, own: int, other: int) -> dict[str, float]:
        """What each column accounts for of the mean gap.

        In logarithms the columns' parts add up to a gap in geometric means. They are scaled to fill
        what that leaves beside the like-for-like gap.
        """
        masses, base = self.sampling.masses_of(len(self.codes)), self._alike_means.value[other]
        first, second = (masses * (self.codes == each) for each in (own, other))
        lead = divide(second, second.sum()) - divide(first, first.sum())
        parts = np.array([lead @ self.fit.part(at) for at in range(1, len(self.fit.terms))])
        scale = float(divide(1, base))
        if self.alike.in_logs:
            scale = (1 - float(self.alike_gap(np.array(own), np.array(other)).value)) * exprel(
                -parts.sum()
            )
        return {
            term.name: float(scale * p) for term, p in zip(self.alike.terms, parts, strict=True)
        }

    def without_each(self, own: int, other: int) -> dict[str, float]:
        """The like-for-like gap with each column left out, since a column can itself be unfair."""
        pair, base = (np.array(own), np.array(other)), self._alike_means.value[other]
        return {
            term.name: float(self._as_gap(self.fit.without(at, *pair), base))
            for at, term in enumerate(self.alike.terms, start=1)
        }

    def matched(self, own: int, other: int) -> float:
        """The least share of a group who, in any one column, share a category with the other."""
        shares, everyone = [1.0], np.bincount(self.attribute.codes, minlength=len(self.judged))
        for each in self.alike.categories:
            sizes = [
                np.bincount(each.codes, self.attribute.codes == g, len(each.groups))
                for g in (own, other)
            ]
            shares.append(sizes[0][sizes[1] > 0].sum() / max(everyone[own], 1))
        return float(min(shares))

    @cached_property
    def categories(self) -> list[CategoryGaps]:
        """For the chosen column first, and for every category among the like-for-like columns."""
        columns = [each for each in self.alike.categories if each.name != self.by]
        if self.by:
            columns.insert(0, categories_of(self.subject, self.by, _MOST_CELLS))
        return [self._in_categories(each) for each in columns if len(each.groups) > 1]

    def _in_categories(self, column: Attribute) -> CategoryGaps:
        """One regression, with a coefficient for each group in each category."""
        groups, names = len(self.judged), np.array([*column.groups, OTHER], object)
        sizes, level = np.bincount(column.codes), column.codes
        if len(sizes) > (most := max(_MOST_CELLS // groups, 2)):
            largest = np.argsort(-sizes, kind="stable")[:most]
            level = np.where(np.isin(level, largest), level, len(sizes))
        cells, places = np.unique(
            level.astype(np.int64) * groups + self.attribute.codes, return_inverse=True
        )
        own, other = (np.arange(len(names))[:, None] * groups + side for side in self.pairs)
        exist = np.isin(own, cells) & np.isin(other, cells)
        own, other = (np.searchsorted(cells, side[exist]) for side in (own, other))
        # The cells take the place of the column's own term, unless they are coarser.
        is_coarser = len(sizes) > most or not _is_category(self.subject, column.name)
        others = (t for t in self.alike.terms if t.name != column.name or is_coarser)
        rows, amounts = self.alike.rows, self.subject.own.raw
        fit = Regression([Term("", places[rows], len(cells)), *others], self.alike.y, self.sampling)
        means = alike = Means.of(amounts, places, len(cells), self.subject.people.sampling)
        if len(rows) < len(amounts):
            alike = Means.of(amounts[rows], places[rows], len(cells), self.sampling)
        return CategoryGaps(
            column.name,
            [name or MISSING for name in names[cells[own] // groups]],
            cells[own] % groups,
            cells[other] % groups,
            np.minimum(means.people, means.units.round(6).astype(int))[np.array([own, other], int)],
            means.gap(own, other, len(own)),
            self._gap(fit, alike, own, other, len(own)),
        )

    def _comparisons(self, own: Ints, other: Ints) -> Ints:
        """Small groups are corrected for every pair, and cannot widen the large ones' intervals."""
        present = int(np.sum(self.attribute.known & (self.means.people > 0)))
        return np.where(
            self.judged[own] & self.judged[other], len(self.pairs[0]), math.comb(present, 2)
        )

    @cached_property
    def _alike_means(self) -> Means:
        if len(self.alike.rows) == len(self.subject.rows):
            return self.means
        amounts = self.subject.own.raw[self.alike.rows]
        return Means.of(amounts, self.codes, len(self.judged), self.sampling)

    def _gap(
        self, fit: Regression, means: Means, own: Ints, other: Ints, tests: Ints | int
    ) -> Estimate:
        value, robust, plain = fit.difference(own, other)
        units = np.array([means.units[own], means.units[other]])
        # A few people can be alike by luck.
        variance = np.where(units.min(axis=0) < LEAST_GROUP, np.maximum(robust, plain), robust)
        reach = welch_reach(divide(1, units), units, tests) * np.sqrt(variance)
        ends = value, value + reach, value - reach
        return Estimate(*(self._as_gap(each, means.value[other]) for each in ends))

    def _as_gap(self, difference: Floats, base: Floats) -> Floats:
        if self.alike.in_logs:
            return -np.expm1(np.minimum(difference, 20))
        return -difference / np.where(base > 0, base, np.nan)

    def _distribution(self, rows: Ints) -> Distribution:
        amounts, sampling = self.subject.own.raw[rows], self.subject.people.sampling.take(rows)
        return Distribution.of(
            amounts, self.attribute.codes[rows], len(self.attribute.groups), sampling
        )


def read_amount(work: Workspace, roles: Roles, column: str) -> ScoredRows:
    """People want a high amount, unless the favourable side is "low" or the column is read so."""
    table = work.sources.table
    if table.kinds[column := table.find(column)] is not Kind.NUMBER:
        raise InputError(
            f"{quoted(column)} must hold numbers to be compared as an amount, and has "
            f"{listed(values_in(table.frame[column]), 2)}. Write them as numbers, or choose "
            "another column.",
            "amount",
        )
    if not roles.protected or column in roles.protected:
        raise InputError("Choose whom to compare: another column, such as sex or age.", "protected")
    own = roles.audited if roles.audited and roles.audited.column == column else None
    is_low = bool(own and own.sign < 0)
    is_about_label = roles.label and roles.favourable not in ("high", "low")
    side = None if is_about_label or is_low else roles.favourable
    side = HIGH if own and own.favoured and not is_low else side
    audited = AuditedColumn(column, True, is_low)
    plain = replace(roles, label=None, positive=(), favourable=side, today=None, audited=audited)
    return kept_column(work, plain)


def compare_amounts(
    subject: ScoredRows, within: Sequence[str], by: str | None
) -> list[GroupAmounts]:
    cohort, names = subject.cohort, list(subject.cohort.frame)
    columns = alike_columns(cohort.frame, within)
    by = by and find_name(by, names)
    for column in filter(None, (*columns, by)):
        if column in (subject.column.column, *cohort.roles.protected):
            raise InputError(
                f"{quoted(column)} is what is being compared, so it cannot also say who is alike. "
                "Choose another column.",
                "by" if column == by else "within",
            )
    alike = Alike.of(subject, columns)
    return [GroupAmounts(subject, each, alike, by) for each in subject.people.attributes]


def at_their_worst(subject: ScoredRows) -> Iterator[ScoredRows]:
    """For each group in turn, its unread amounts at a tenth of the lowest and the others' at ten
    times the highest, and then the other way round. Likewise, those of unread group who get
    under the median join each group in turn, and then the rest do.
    """
    cohort, amounts = subject.cohort, subject.own.raw
    is_low = amounts < np.median(amounts)
    for marked in (is_low, ~is_low):
        yield from (replace(subject, people=each) for each in subject.people.regrouped(marked))
    if not (unread := cohort.unread_in(subject.column.column)).any():
        return
    rows = np.union1d(subject.rows, np.flatnonzero(unread))
    lowest = min(amounts.min() / 10, 10 * amounts.min())  # the second is for a negative amount
    people, ends = cohort.people.take(rows), (lowest, 10 * amounts.max())
    known = np.zeros(len(cohort))
    known[subject.rows] = amounts
    for attribute in people.attributes:
        for group in np.unique(attribute.codes[unread[rows]]):
            for own, others in (ends, ends[::-1]):
                fill = np.where(attribute.codes == group, own, others)
                scores = subject.own.sign * np.where(unread[rows], fill, known[rows])
                yield replace(subject, rows=rows, people=people, scores=scores)


def check_comparable(parts: Sequence[GroupAmounts]) -> None:
    for part in parts:
        own, other = part.pairs
        if part.alike.terms and len(own) and np.isnan(part.fit.difference(own, other)[0]).all():
            raise InputError(
                f"{listed(_settling(part), joiner='with')} settles {quoted(part.attribute.name)} "
                "entirely, so no like can be compared with like. Leave it out, or use a broader "
                "column.",
                "within",
            )


def _settling(part: GroupAmounts) -> list[str]:
    """The columns without which the groups could be compared or, if no one is to blame, all."""
    terms = list(enumerate(part.alike.terms, start=1))
    guilty = [t.name for at, t in terms if np.isfinite(part.fit.without(at, *part.pairs)).any()]
    return guilty or [term.name for _, term in terms]
