"""Cell suppression: statistical disclosure control for a report's tables of counts by group.

*Primary suppression* follows a threshold rule. A cell, here a group, of under five people is
sensitive, and its counts are not shown. They go into one residual cell, the "pool", so that the
table still adds up.

*Complementary suppression*, also called secondary, hides safe cells too, wherever a sensitive one
could be recovered by subtracting the cells that are shown from a total.

- In one attribute's table, a pool of under five is itself sensitive. So it is merged with a safe
  group, whose own counts are then not shown either.
- In a cross-tabulation, each row and column adds up to a marginal total that is shown. So it must
  hide either no cell, or two or more that have five people between them. The further cells are
  chosen greedily.

Only group sizes decide this, and never decisions. So every model and threshold on the same people
has the same suppression pattern, and comparing their tables gives nothing back.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.tally import Tally
from fairshift.privacy import LEAST_PEOPLE
from fairshift.text.labels import JOIN

POOL = "(small groups)"  # the name of the residual cell
_NO_GROUP = -1  # the coordinate of a crossed group that has no place in a margin


class _Margin(NamedTuple):
    """One attribute's own table, and the index of the cell that each of its groups is shown in."""

    breakdown: Breakdown
    destinations: Ints


def are_few(tally: Tally) -> Mask:
    """Return which cells are sensitive by the threshold rule: those of under five people."""
    return tally.headcounts < LEAST_PEOPLE


def destinations(counts: Counts) -> list[Ints]:
    """Return the suppression pattern: for each attribute, the cell that each group is shown in.

    Each array has one entry a group. It is the group's own index if it is shown, another group's
    if it is merged with that, or the number of groups, which stands for the pool.
    """
    tables = {
        breakdown.attribute: _Margin(breakdown, _suppress_one_way(breakdown))
        for breakdown in counts.breakdowns
    }
    patterns = []
    for breakdown, one_way_pattern in tables.values():
        crossed_names = breakdown.attribute.split(JOIN)
        if len(crossed_names) > 1 and all(name in tables for name in crossed_names):
            margins = [tables[name] for name in crossed_names]
            patterns.append(_suppress_crossed(breakdown, margins))
        else:
            patterns.append(one_way_pattern)
    return patterns


def pooled(counts: Counts) -> Counts:
    """Return one setting's counts after cell suppression.

    Each attribute gains the pool as a last group, and a suppressed group stays in place with no
    people. If there are under five people in all, every count is 0. Each breakdown keeps its
    unsuppressed self as `whole`, from which the verdict is taken.
    """
    kept_share = 0 if are_few(counts.everyone) else 1
    breakdowns = []
    for breakdown, pattern in zip(counts.breakdowns, destinations(counts), strict=True):
        shown_groups = (*breakdown.groups, POOL)
        is_shown_in = np.arange(len(shown_groups))[:, None] == pattern  # by (shown, true) group
        aggregation = np.where(is_shown_in, kept_share, 0)
        tally = breakdown.tally.mapped(partial(np.tensordot, aggregation, axes=1))
        # The pool is listed, but is never compared with a group.
        rules = replace(breakdown.rules, unstated=(*breakdown.rules.unstated, POOL))
        breakdowns.append(Breakdown(breakdown.attribute, shown_groups, tally, rules, breakdown))
    everyone = counts.everyone.mapped(lambda sums: kept_share * sums)
    return Counts(everyone, tuple(breakdowns))


def _suppress_one_way(breakdown: Breakdown) -> Ints:
    """Return the index of the cell that each group of one attribute is shown in.

    Sensitive groups go to the pool (primary suppression). If even together they are under five,
    they are merged with a safe group instead (complementary suppression): the people who gave no
    answer, or else the largest group, whose figures they move least.
    """
    sizes = breakdown.tally.headcounts
    is_sensitive = are_few(breakdown.tally)
    destination = len(sizes)  # the pool
    is_pool_sensitive = 0 < sizes[is_sensitive].sum() < LEAST_PEOPLE
    if is_pool_sensitive and not is_sensitive.all():
        is_no_answer = ~breakdown.rules.known(breakdown.groups)
        # The last key counts most: a safe group, then one that means no answer, then its size.
        worst_to_best = np.lexsort((sizes, is_no_answer, ~is_sensitive))
        destination = int(worst_to_best[-1])
    return np.where(is_sensitive, destination, np.arange(len(sizes)))


def _suppress_crossed(breakdown: Breakdown, margins: list[_Margin]) -> Ints:
    """Return the index of the cell that each group of a cross-tabulation is shown in.

    `margins` are the tables of the attributes that were crossed. Groups that they merge are first
    merged here too, so that each row and column adds up to one marginal total that is shown.
    """
    group_sizes = breakdown.tally.headcounts
    pool = len(breakdown.groups)

    # A cell is all the groups that have the same place in every margin.
    group_coordinates = np.array([_coordinates(group, margins) for group in breakdown.groups])
    cell_coordinates, cell_of_group = np.unique(group_coordinates, axis=0, return_inverse=True)
    cell_of_group = cell_of_group.ravel()
    cell_sizes = np.bincount(cell_of_group, group_sizes).astype(float)

    # A cell is shown under the name of its one group that no margin has moved, if it has one.
    namesake_of_cell = np.full(len(cell_coordinates), pool)
    for index, group in enumerate(breakdown.groups):
        cell = cell_of_group[index]
        if group is None or group == _cell_name(cell_coordinates[cell], margins):
            namesake_of_cell[cell] = index

    # Primary suppression: the group that a cell is named after must itself have five people.
    namesake_sizes = np.append(group_sizes, 0)[namesake_of_cell]
    is_suppressed = (namesake_sizes < LEAST_PEOPLE) & (cell_sizes > 0)

    # Complementary suppression: one more cell at a time, until no total gives a cell away.
    marginal_lines = list(_marginal_lines(cell_coordinates, margins))
    while True:
        complement = _next_complementary_cell(marginal_lines, is_suppressed, cell_sizes)
        if complement is None:
            break
        is_suppressed[complement] = True

    cell_destinations = np.where(is_suppressed | (cell_sizes == 0), pool, namesake_of_cell)
    return cell_destinations[cell_of_group]


def _coordinates(crossed_group: str | None, margins: list[_Margin]) -> list[int]:
    """Return, for each margin, the index of the cell in which it shows a crossed group's people.

    A crossed group is named like "Female × Asian". A side that is missing gets `_NO_GROUP`.
    """
    names = (crossed_group or "").split(JOIN)
    if len(names) != len(margins):
        return [_NO_GROUP] * len(margins)
    coordinates = []
    for name, margin in zip(names, margins, strict=True):
        shown_in = dict(zip(margin.breakdown.groups, margin.destinations.tolist(), strict=True))
        coordinates.append(shown_in.get(name, _NO_GROUP))
    return coordinates


def _cell_name(coordinates: Ints, margins: list[_Margin]) -> str:
    """Return the name of the crossed group that lies at these indices of the margins."""
    names = []
    for index, margin in zip(coordinates, margins, strict=True):
        shown_groups = (*margin.breakdown.groups, POOL)
        names.append(str(shown_groups[index]))
    return JOIN.join(names)


def _marginal_lines(cell_coordinates: Ints, margins: list[_Margin]) -> Iterator[Mask]:
    """Yield each row and column of the cross-tabulation, as a mask of the cells in its total.

    `cell_coordinates` has the shape (cell, margin). A total that takes in the people who gave no
    answer also covers the cells that have no place in its margin.
    """
    for coordinates, (breakdown, pattern) in zip(cell_coordinates.T, margins, strict=True):
        has_place = coordinates != _NO_GROUP
        totals_with_no_answer = pattern[~breakdown.rules.known(breakdown.groups)]
        for total in np.unique(coordinates[has_place]):
            line = coordinates == total
            if total in totals_with_no_answer:
                line |= ~has_place
            yield line


def _next_complementary_cell(
    marginal_lines: list[Mask], is_suppressed: Mask, sizes: Floats
) -> int | None:
    """Return the index of one more cell to suppress, or None once the table is safe.

    All arrays have one entry a cell. A line is a row, a column or the whole table. It is unsafe if
    its suppressed cells have under five people in all or, for a row or column, if there is only
    one. In the first unsafe line that still shows a cell, this picks the one that lies in most
    lines that already hide something, and of those the smallest, so that little is lost.
    """
    whole_table = sizes > 0
    lines = [*marginal_lines, whole_table]
    lines_that_hide = [line for line in lines if (line & is_suppressed).any()]
    overlaps = np.broadcast_to(np.sum(lines_that_hide, axis=0), sizes.shape)
    best_first = np.lexsort((sizes, -overlaps))
    for line in lines:
        hidden = line & is_suppressed
        shown = line & ~is_suppressed & (sizes > 0)
        gives_one_cell_away = hidden.sum() == 1 and line is not whole_table
        hides_too_few_people = 0 < sizes[hidden].sum() < LEAST_PEOPLE
        if shown.any() and (gives_one_cell_away or hides_too_few_people):
            candidates = best_first[shown[best_first]]
            return int(candidates[0])
    return None
