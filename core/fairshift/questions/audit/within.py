"""Like for like: each group against the reference, among people alike in some other columns.

A level is one combination of those columns' values, with numbers in bands. `strata.py` averages the
gap in selection rates over the levels, by Mantel and Haenszel's method.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Floats, Ints
from fairshift.limits import MAX_GROUPS
from fairshift.metrics.gaps import GroupRates
from fairshift.metrics.rates import divide
from fairshift.notices import InputError, Notice
from fairshift.people.codes import code_notice
from fairshift.people.groups import Attribute, binned, joint_cells
from fairshift.people.roles import FEW_NUMBERS
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.audit.strata import LikeForLike, like_for_like
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import find_name
from fairshift.render import formats
from fairshift.render.blocks import Aside, Block, Caution, Cells, Say, Sheet
from fairshift.text import Column, Group, Text, listed, sentences
from fairshift.text.disclosure import FINDING_WITHHELD
from fairshift.text.labels import JOIN

_NUMERIC_LEVELS = 5  # bands for a number: few, so that each holds people of both groups
_LEAST_RIVAL = 5  # a smaller group hardly ever stands out, and would only widen every interval
_MOSTLY_MATCHED = 0.9  # under this share, the reader is told how many have a counterpart


@dataclass(frozen=True, eq=False)
class WithinGap:
    """`matched` is the share of the group whose level also holds someone of the reference."""

    attribute: str
    group: str
    reference: str
    gaps: LikeForLike
    matched: float

    @property
    def labels(self) -> tuple[Group, Group]:
        return Group(self.attribute, self.group), Group(self.attribute, self.reference)

    def record(self) -> dict[str, object]:
        return {
            "attribute": self.attribute,
            "group": self.group,
            "reference": self.reference,
            "overall_gap": asdict(self.gaps.overall),
            "within_gap": asdict(self.gaps.within),
            "reverses": self.gaps.reverses,
            "rules_out_gap": self.gaps.rules_out_gap,
        }


@dataclass(frozen=True, eq=False)
class Within:
    """`by_level` has each group's selection rate in each combination of the columns' values."""

    columns: tuple[str, ...]
    comparisons: tuple[WithinGap, ...]
    by_level: pd.DataFrame
    notices: tuple[Notice, ...]


def alike_columns(frame: pd.DataFrame, names: Sequence[str]) -> tuple[str, ...]:
    """Return the named columns as the table spells them, each once.

    An empty column is refused, since it would pass off the overall gap as like for like.
    """
    columns = tuple(dict.fromkeys(find_name(name, list(frame)) for name in names))
    empty = [column for column in columns if frame[column].isna().all()]
    if empty:
        message = Text(
            "Nothing is recorded in {columns}, so it cannot say who is alike. Choose another "
            "column.",
            columns=listed(Column, empty),
        )
        raise InputError(message, "within")
    return columns


def compare_within(audit: Audit, columns: Sequence[str]) -> Within:
    """Return each main group's gap to its reference, overall and within the columns' levels."""
    cohort = audit.subject.cohort
    people = audit.subject.people
    columns = alike_columns(cohort.frame, columns)
    compared = []
    for attribute, breakdown in zip(people.attributes, audit.counts.breakdowns, strict=True):
        if attribute.name not in columns:
            compared.append((attribute, breakdown.favoured))
    if people.attributes and not compared:
        message = Text(
            "Groups cannot be compared within {protected} itself. Choose another column.",
            protected=listed(Column, cohort.roles.protected),
        )
        raise InputError(message, "within")

    levels, level_names = _levels(audit, columns)
    pairs = sum(_possible_pairs(rates) for _, rates in compared)
    comparisons: list[WithinGap] = []
    tables = []
    for attribute, rates in compared:
        sizes, table = _tabulate_levels(audit, attribute, levels, level_names)
        comparisons += _against_reference(audit, attribute, rates, levels, sizes, pairs)
        tables.append(table)
    by_level = pd.concat(tables) if tables else pd.DataFrame()
    return Within(columns, tuple(comparisons), by_level, tuple(_code_notices(audit, columns)))


def _tabulate_levels(
    audit: Audit, attribute: Attribute, levels: Ints, level_names: NDArray[np.object_]
) -> tuple[Floats, pd.DataFrame]:
    """Return the weight of people by (group, level), and a table of the occupied cells' rates."""
    sampling = audit.subject.people.sampling
    masses = sampling.masses_of(len(levels))
    shape = (len(attribute.groups), len(level_names))
    cells = np.ravel_multi_index((attribute.codes, levels), shape)

    def by_cell(amounts: Floats | Ints | None) -> Floats:
        return np.bincount(cells, amounts, math.prod(shape)).reshape(shape).astype(float)

    sizes = by_cell(masses)
    selection_rates = divide(by_cell(masses * audit.favoured), sizes)
    level, group = np.nonzero(sizes.T)
    table = {
        "level": level_names[level],
        "attribute": attribute.name,
        "group": np.array(attribute.groups, dtype=object)[group],
        "people": by_cell(sampling.counts)[group, level].astype(np.int64),
        "selection rate": selection_rates[group, level],
    }
    return sizes, pd.DataFrame(table)


def _against_reference(
    audit: Audit, attribute: Attribute, rates: GroupRates, levels: Ints, sizes: Floats, pairs: int
) -> Iterator[WithinGap]:
    """Yield the gaps of each of an attribute's groups that counts in the verdict.

    `rates` are the overall selection rates, and `sizes` is indexed by (group, level). The intervals
    are corrected for so many `pairs`.
    """
    selected = audit.favoured
    reference = rates.reference.item()
    has_reference = sizes[reference] > 0
    for group in np.flatnonzero(rates.in_headline & ~rates.is_reference):
        rows = np.flatnonzero((attribute.codes == group) | (attribute.codes == reference))
        gaps = like_for_like(
            attribute.codes[rows] == group,
            levels[rows],
            selected[rows],
            audit.subject.people.sampling.take(rows),
            rates.rate[[group, reference]],
            pairs,
        )
        matched = float(sizes[group, has_reference].sum() / sizes[group].sum())
        names = str(attribute.groups[group]), str(attribute.groups[reference])
        yield WithinGap(attribute.name, *names, gaps, matched)


def _code_notices(audit: Audit, columns: Sequence[str]) -> Iterator[Notice]:
    """Yield a notice for each number that is cut into bands, but looks like a code."""
    cohort = audit.subject.cohort
    for column in columns:
        values = cohort.frame[column]
        if cohort.kinds[column] is Kind.NUMBER and values.nunique() > FEW_NUMBERS:
            notice = code_notice(values.iloc[audit.subject.rows], audit.favoured)
            if notice:
                yield notice


def _possible_pairs(rates: GroupRates) -> int:
    """Return the number of pairs of groups to correct for.

    The reference and the small groups are picked by their rates, so any pair might have been shown.
    """
    could_be_shown = rates.in_headline | (rates.known & (rates.rate.people >= _LEAST_RIVAL))
    return math.comb(int(could_be_shown.sum()), 2)


def _levels(audit: Audit, columns: Sequence[str]) -> tuple[Ints, NDArray[np.object_]]:
    """Return the code of each audited row's level, and each level's name."""
    banded = [_in_bands(audit, column) for column in columns]
    levels, members = joint_cells(banded)  # `members` is indexed by (level, column)
    names_by_column = [
        np.array(column.groups, dtype=object)[codes]
        for column, codes in zip(banded, members.T, strict=True)
    ]
    return levels, reduce(lambda left, right: left + JOIN + right, names_by_column)


def _in_bands(audit: Audit, column: str) -> Attribute:
    """Return a column's values for the audited rows, as categories or else in bands."""
    subject = audit.subject
    kind = subject.cohort.kinds[column]
    if kind is Kind.TEXT:
        kind = Kind.CATEGORY
    most = MAX_GROUPS if kind is Kind.CATEGORY else _NUMERIC_LEVELS
    values = subject.cohort.frame[column].iloc[subject.rows]
    edges = subject.cohort.roles.edges(column) or ()
    return Attribute.of(column, binned(values, kind, most, subject.people.sampling.counts, edges))


def changed_conclusion_notes(within: Within) -> list[Text]:
    """Return notes for the card, if comparing like for like changes the conclusion for some pair.

    They are about the pair with the lowest overall gap. A pair whose gap is significant within the
    levels comes before any other.
    """
    changed = [each for each in within.comparisons if each.gaps.changes_conclusion]
    if not changed:
        return []
    significant = [each for each in changed if each.gaps.within.excludes_zero]
    lead = min(significant or changed, key=lambda each: float(each.gaps.overall.value))
    notes = [_changed_conclusion(lead, within.columns)]
    # One pair's good news must not pass for every pair's.
    remaining = [each for each in within.comparisons if each.gaps.within.excludes_zero]
    if remaining and not significant:
        widest = max(remaining, key=lambda each: abs(float(each.gaps.within.value)))
        group, reference = widest.labels
        template = "A gap between {group} and {reference} remains."
        notes.append(Text(template, group=group, reference=reference))
    return notes


def _changed_conclusion(comparison: WithinGap, columns: Sequence[str]) -> Text:
    gaps = comparison.gaps
    if gaps.within.excludes_zero and gaps.reverses:
        template = (
            "But among people with the same {columns}, the gap between {pair} reverses: {gap}."
        )
    elif gaps.within.excludes_zero:
        template = "But among people with the same {columns}, a gap between {pair} appears: {gap}."
    elif gaps.rules_out_gap:
        template = (
            "But among people with the same {columns}, no gap between {pair} remains on average: "
            "{gap}."
        )
    else:
        template = (
            "Among people with the same {columns}, we cannot tell whether the gap between {pair} "
            "remains: {gap}."
        )
    group, reference = comparison.labels
    gap = Text(
        "{value:+z.1f} pp (95% CI {low:+z.1f} to {high:+z.1f})",
        value=100 * gaps.within.value,
        low=100 * gaps.within.low,
        high=100 * gaps.within.high,
    )
    pair = Text("{group} and {reference}", group=group, reference=reference)
    conclusion = Text(template, columns=listed(Column, columns), pair=pair, gap=gap)
    if comparison.matched >= _MOSTLY_MATCHED:
        return conclusion
    template = "Only {matched:.0%} of the people in {group} have a counterpart."
    return sentences(conclusion, Text(template, matched=comparison.matched, group=group))


def comparison_blocks(within: Within, withheld: Collection[Group] = ()) -> list[Block]:
    """Return the table of gaps and its key, without any pair that has a `withheld` group."""
    shown = [each for each in within.comparisons if set(each.labels).isdisjoint(withheld)]
    blocks: list[Block] = []
    changed = [each.labels[0] for each in shown if each.gaps.changes_conclusion]
    if changed:
        groups = listed(lambda group: group, changed)
        template = "Comparing like for like changes the conclusion for {groups}."
        blocks.append(Caution(Text(template, groups=groups)))
    if shown:
        are_some_unmatched = any(each.matched < _MOSTLY_MATCHED for each in shown)
        key = Text(
            "A gap is the group's selection rate minus the reference's, in percentage points (pp), "
            "with its 95% CI. Like for like compares people with the same {columns}.",
            columns=listed(Column, within.columns),
        )
        blocks.append(Sheet(_comparison_row(each, are_some_unmatched) for each in shown))
        blocks.append(Aside(key))
    if len(shown) < len(within.comparisons):
        blocks.append(Say(FINDING_WITHHELD))
    return blocks


def _comparison_row(comparison: WithinGap, with_matched: bool) -> Cells:
    group, reference = comparison.labels
    row: Cells = {
        "Group": group,
        "Reference": reference,
        "Overall gap, pp": formats.points_with_interval(comparison.gaps.overall),
        "Like-for-like gap, pp": formats.points_with_interval(comparison.gaps.within),
        "Like for like": _conclusion(comparison.gaps),
    }
    if with_matched:
        row["Have a counterpart"] = f"{comparison.matched:.0%}"
    return row


def _conclusion(gaps: LikeForLike) -> str:
    if math.isnan(gaps.within.value):
        return "cannot tell: no two are alike"
    if gaps.rules_out_gap:
        return "no gap remains on average"
    if not gaps.within.excludes_zero:
        return "cannot tell: the gap may be none, or large"
    if gaps.reverses:
        return "the gap reverses"
    return "a gap remains" if gaps.overall.excludes_zero else "a gap appears"
