"""The figures of Article 9(1) of the pay transparency directive, (EU) 2023/970.

Its gaps are shares of men's pay (Article 3(1)(c) and (e)), so men are the base wherever the groups
are plainly men and women. For any other attribute it is the reference. The directive does not say
whether a gap in variable pay counts those who get none, so both figures are given.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairshift.arrays import Floats, Ints
from fairshift.caching import cached_property
from fairshift.metrics.amounts import Distribution
from fairshift.questions.audit.amounts.analysis import GroupAmounts
from fairshift.questions.audit.amounts.audited import has_few, is_tiny
from fairshift.questions.audit.amounts.categories import CategoryGaps
from fairshift.questions.audit.amounts.design import is_short_scale
from fairshift.questions.audit.amounts.finding import USUAL_LINE

_ROUNDING = 1e-12  # a gap of exactly 5% is at the line, whatever floating point makes of it


class CategoryCount(NamedTuple):
    """How many of a column's categories have a plain mean gap of 5% or more, out of `total`."""

    attribute: str
    column: str
    over: int
    total: int


class CategoryPay(NamedTuple):
    """Item (g) for one group in one category. `people` has its size, and then the base's.

    The gap in variable pay is NaN where one to four people on a side get any.
    """

    column: str
    category: str
    group: int
    people: tuple[int, int]
    mean_gap: float
    basic_gap: float
    variable_gap: float
    is_public: bool


def category_count(gaps: CategoryGaps) -> CategoryCount:
    """Return the count that Article 10(1)(a) turns on, of all categories however small."""
    men = gaps.part.men
    lower = gaps.means.min(axis=0)
    higher = gaps.means.max(axis=0)
    base = np.select([gaps.own == men, gaps.other == men], list(gaps.means), higher)
    is_over = (higher > lower) & (higher - lower >= (USUAL_LINE - _ROUNDING) * np.abs(base))
    over = len(np.unique(gaps.category[is_over]))
    return CategoryCount(gaps.part.attribute.name, gaps.column, over, len(np.unique(gaps.category)))


def category_counts(parts: Sequence[GroupAmounts]) -> list[CategoryCount]:
    """Return the count for each attribute, in each column of the user's own categories."""
    columns = (gaps for part in parts for gaps in part.categories)
    return [category_count(gaps) for gaps in columns if gaps.is_named_by_user]


def article_9(parts: Sequence[GroupAmounts]) -> list["PayFigures"]:
    """Return each attribute's figures, or none for an amount that cannot be pay."""
    if not parts:
        return []
    subject = parts[0].subject
    if not subject.high_is_wanted or is_short_scale(subject.own.raw):
        return []
    return [PayFigures(part) for part in parts]


@dataclass(frozen=True, eq=False)
class PayFigures:
    """The figures for one protected attribute."""

    part: GroupAmounts

    @property
    def base(self) -> int:
        men = self.part.men
        return self.part.reference if men is None else men

    @property
    def groups(self) -> list[int]:
        """Return the groups that have members, the base last."""
        present = np.flatnonzero(self.part.means.people).tolist()
        return sorted(present, key=lambda group: group == self.base)

    @property
    def has_variable_pay(self) -> bool:
        return len(self.part.pay.parts) > 1

    @cached_property
    def _variable(self) -> Floats:
        return self.part.pay.variable(self.part.subject)

    @cached_property
    def by_group(self) -> dict[str, Floats]:
        """Return items (a) to (e) by their keys, with one entry a group. NaN is undefined.

        Where under five of a group get variable pay, its gaps would give those amounts away.
        """
        part = self.part
        figures = {}
        figures["mean_gap"], figures["median_gap"] = self._gaps(part.spread)
        if not self.has_variable_pay:
            return figures
        of_everyone = part.distribution(self._variable)
        of_recipients = part.distribution(self._variable, self._variable > 0)
        is_private = has_few(of_recipients.means) | is_tiny(part)
        nan_if_private = np.where(is_private | is_private[self.base], np.nan, 0)
        for suffix, distribution in (("", of_everyone), ("_with_any", of_recipients)):
            mean_gaps, median_gaps = self._gaps(distribution)
            figures[f"variable_mean_gap{suffix}"] = mean_gaps + nan_if_private
            figures[f"variable_median_gap{suffix}"] = median_gaps + nan_if_private
        figures["share_with_variable"] = part.share_with_any(self._variable).value
        return figures

    def _gaps(self, distribution: Distribution) -> tuple[Floats, Floats]:
        groups: Ints = np.arange(len(self.part.attribute.groups))
        bases = np.full(len(groups), self.base)
        mean_gaps = distribution.means.gap(groups, bases)
        return mean_gaps.value, distribution.median_gap(groups, bases).value

    @cached_property
    def by_category(self) -> list[CategoryPay]:
        """Return item (g), by the column `by` or else by each categorical like-for-like column."""
        part = self.part
        found = []
        for gaps in part.categories:
            if not gaps.is_named_by_user or part.by not in (None, gaps.column):
                continue
            whole = gaps.mean_gap(base=self.base).value
            basic = gaps.mean_gap(part.pay.basic(part.subject), self.base).value
            variable = gaps.mean_gap(self._variable, self.base).value
            variable = np.where(gaps.has_few_with_any(self._variable), np.nan, variable)
            for entry in np.flatnonzero(
                (gaps.own == self.base) | (gaps.other == self.base)
            ).tolist():
                group = int(gaps.own[entry] + gaps.other[entry] - self.base)
                people = gaps.people[:, entry].tolist()
                if gaps.own[entry] == self.base:
                    people.reverse()
                figures = float(whole[entry]), float(basic[entry]), float(variable[entry])
                found.append(
                    CategoryPay(
                        gaps.column,
                        gaps.name(entry),
                        group,
                        tuple(people),
                        *figures,
                        bool(gaps.is_public[entry]),
                    )
                )
        return found
