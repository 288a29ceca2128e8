"""Each gap that a verdict on an amount rests on, held to the widest gap to accept: the `line`.

A gap here is always 1 − lower / higher, so no choice of reference group can change a verdict.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import ALPHA, Estimate
from fairshift.privacy import LEAST_PEOPLE
from fairshift.questions.audit.amounts.analysis import GroupAmounts
from fairshift.questions.audit.amounts.categories import CategoryGaps
from fairshift.text import Group

MOST_UNSEEN = 0.1  # the share who may lack the amount or a counterpart, or be in small groups


@dataclass(frozen=True, eq=False)
class Gap:
    """The gap between two groups: like for like if there are columns for that, else in the means.

    The group at index `own` gets less than that at index `other`, and `people` has their sizes.
    A gap within one category is the `entry` of some `CategoryGaps`.

    It `is_significant` if it differs from zero, it `fails` if it alone makes the audit fail, and it
    `is_within` if it is shown to be inside the line. It `is_unchecked` if the additive fit would
    settle the matter, but too few people share a cell to bear that out.
    """

    part: GroupAmounts
    own: int
    other: int
    estimate: Estimate
    people: tuple[int, int]
    is_significant: bool
    fails: bool
    is_within: bool = False
    is_unchecked: bool = False
    entry: tuple[CategoryGaps, int] | None = None

    @property
    def category(self) -> tuple[str, str] | None:
        """Return the column and the value, for a gap within one category."""
        if self.entry is None:
            return None
        gaps, entry = self.entry
        return gaps.column, gaps.name(entry)

    @property
    def key(self) -> tuple[frozenset[Group], tuple[str, str] | None]:
        """Return the two groups and the category, which identify it on any rows."""
        return frozenset(self.labels), self.category

    @property
    def labels(self) -> tuple[Group, Group]:
        return self.part.label(self.own), self.part.label(self.other)

    @property
    def is_between_main_groups(self) -> bool:
        return bool(self.part.is_main[[self.own, self.other]].all())

    @property
    def is_public(self) -> bool:
        """Return whether it rests on enough people to leave the machine."""
        if self.entry:
            gaps, entry = self.entry
            return bool(gaps.is_public[entry])
        return min(self.people) >= LEAST_PEOPLE

    @property
    def is_over(self) -> bool:
        return bool(self.estimate.value > self.part.line)

    @property
    def worse_off_first(self) -> tuple[int, int]:
        return (
            (self.own, self.other) if self.part.subject.high_is_wanted else (self.other, self.own)
        )

    def as_pair(self) -> Pair:
        """Return it as a `Pair`, whose rates are the means, with the worse off as its group."""
        part = self.part
        group, against = self.worse_off_first
        gap = part.deciding_gap(group, against)
        means = part.means
        return Pair(
            part.attribute.name,
            str(part.attribute.groups[group]),
            str(part.attribute.groups[against]),
            (float(means.value[group]), float(means.value[against])),
            (int(means.people[group]), int(means.people[against])),
            float(1 - gap.value),
            (float(1 - gap.high), float(1 - gap.low)),
            self.fails,
            self.is_significant,
        )


def whole_gaps(part: GroupAmounts) -> Iterator[Gap]:
    """Yield the gaps between every two main groups, and of each small group to the best off."""
    pairs = list(zip(*(side.tolist() for side in part.pairs), strict=True))
    small = np.flatnonzero(part.attribute.known & (part.means.people > 0) & ~part.is_main)
    best_off = {part.best_off}
    if part.subject.cohort.outcome.is_assumed:  # the best off may be at the other end
        means = np.where(part.is_main, part.means.value, np.nan)
        best_off |= {int(np.nanargmin(means))} if part.is_main.any() else set()
    for pair in (*pairs, *product(small.tolist(), best_off)):
        yield _whole_gap(part, *part.lower_first(*pair))


def _whole_gap(part: GroupAmounts, own: int, other: int) -> Gap:
    line = part.line
    estimate = part.deciding_gap(own, other)
    is_significant = estimate.excludes_zero
    fails = bool(estimate.value > line) and is_significant
    is_within = _is_within(estimate, line)
    is_unchecked = False
    if _has_sparse_cells(part, own, other):
        in_cells = part.contrast(part.cell_fit, own, other).gap()
        if part.deciding_fit(own, other) is not part.additive_fit:
            is_unchecked = is_within
        else:  # the two fits may agree only because the cells' estimate is so rough
            is_borne_out = bool(in_cells.low > 0) if fails else _is_within(in_cells, line)
            is_unchecked = (fails or is_within) and not is_borne_out
    if is_unchecked:
        fails = is_within = False
    people = int(part.means.people[own]), int(part.means.people[other])
    return Gap(part, own, other, estimate, people, is_significant, fails, is_within, is_unchecked)


def _has_sparse_cells(part: GroupAmounts, own: int, other: int) -> bool:
    if len(part.alike.categorical) < 2:
        return False
    return part.least_matched_in_cells(own, other) < 1 - MOST_UNSEEN


def _is_within(gap: Estimate, line: float) -> bool:
    """Return whether 1 − lower / higher is inside the line at both ends of the interval."""
    return bool(gap.high <= line and 1 - gap.low <= 1 / (1 - line))


def category_gaps(part: GroupAmounts) -> Iterator[Gap]:
    """Yield the gaps within categories that are over the line and statistically significant.

    Of many categories some stray over the line by chance, so one fails only if its whole interval
    is over it.
    """
    for gaps in part.categories:
        p_if_nothing = gaps.p_if_nothing
        has_nothing = p_if_nothing < ALPHA
        is_higher = np.where(has_nothing, gaps.means[0] > 0, gaps.contrast.difference > 0)
        estimates = gaps.contrast.swapped(is_higher).gap()
        is_over = (estimates.value > part.line) & (estimates.low > 0)
        fails = (estimates.low > part.line) & ~gaps.is_provisional
        fails |= p_if_nothing < ALPHA / len(gaps)
        for entry in np.flatnonzero(is_over | has_nothing).tolist():
            own, other = int(gaps.own[entry]), int(gaps.other[entry])
            own_people, other_people = gaps.people[:, entry].tolist()
            if is_higher[entry]:
                own, other = other, own
                own_people, other_people = other_people, own_people
            estimate = estimates[entry]
            if has_nothing[entry]:
                estimate = Estimate(np.array(1.0), np.array(np.nan), np.array(np.nan))
            yield Gap(
                part,
                own,
                other,
                estimate,
                (own_people, other_people),
                is_significant=True,
                fails=bool(fails[entry]),
                entry=(gaps, entry),
            )
