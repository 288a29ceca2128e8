"""Like with like: the groups compared among people who are alike in some other columns."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairshift.arrays import Ints
from fairshift.limits import MAX_GROUPS
from fairshift.metrics.gaps import GroupRates
from fairshift.metrics.rates import divide
from fairshift.notices import InputError, Notice, listed
from fairshift.people.codes import code_notice
from fairshift.people.groups import Attribute, binned, joint_cells
from fairshift.people.roles import FEW_NUMBERS
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.audit.strata import LikeForLike, like_for_like
from fairshift.reading.columns import Kind
from fairshift.reading.spelling import find_name
from fairshift.render import formats
from fairshift.render.formats import quoted_group
from fairshift.text.labels import JOIN

_NUMERIC_LEVELS = 5
_LEAST_RIVAL = 5  # a smaller group hardly ever stands out, and would only widen every interval
_MOSTLY_MATCHED = 0.9


@dataclass(frozen=True, eq=False)
class WithinGap:
    """`matched` is the share of the group whose level also holds someone of the reference."""

    attribute: str
    group: str
    reference: str
    gaps: LikeForLike
    matched: float

    def record(self) -> dict[str, object]:
        return {
            **{key: getattr(self, key) for key in ("attribute", "group", "reference")},
            "overall_gap": asdict(self.gaps.overall),
            "within_gap": asdict(self.gaps.within),
            "reverses": self.gaps.reverses,
            "rules_out_gap": self.gaps.rules_out_gap,
        }


@dataclass(frozen=True, eq=False)
class Within:
    """`by_level` has each group's favourable rate in each combination of the columns' values."""

    columns: tuple[str, ...]
    comparisons: tuple[WithinGap, ...]
    by_level: pd.DataFrame
    notices: tuple[Notice, ...]


def alike_columns(frame: pd.DataFrame, names: Sequence[str]) -> tuple[str, ...]:
    """An empty one would pass off the plain gap as like for like."""
    columns = tuple(dict.fromkeys(find_name(name, list(frame)) for name in names))
    if empty := [column for column in columns if frame[column].isna().all()]:
        raise InputError(
            f"Nothing is recorded in {listed(empty)}, so it cannot say who is alike. Choose "
            "another column.",
            "within",
        )
    return columns


def compare_within(audit: Audit, columns: Sequence[str]) -> Within:
    cohort, people = audit.subject.cohort, audit.subject.people
    columns = alike_columns(cohort.frame, columns)
    compared = [
        (attribute, part)
        for attribute, part in zip(people.attributes, audit.counts.breakdowns, strict=True)
        if attribute.name not in columns
    ]
    if people.attributes and not compared:
        raise InputError(
            f"Groups cannot be compared within {listed(cohort.roles.protected)} itself. Choose "
            "another column.",
            "within",
        )
    levels, names = _levels(audit, columns)
    masses, comparisons, sheets = people.sampling.masses_of(len(people)), [], []
    pairs, favoured = sum(_pairs(part.favoured) for _, part in compared), audit.favoured
    for attribute, part in compared:
        shape = (len(attribute.groups), len(names))
        cells = np.ravel_multi_index((attribute.codes, levels), shape)
        hits, size, headcount = (
            np.bincount(cells, each, math.prod(shape)).reshape(shape)
            for each in (masses * favoured, masses, people.sampling.counts)
        )
        rates, base = part.favoured, part.favoured.reference.item()
        for own in np.flatnonzero(rates.in_headline & ~rates.is_reference):
            rows = np.flatnonzero((attribute.codes == own) | (attribute.codes == base))
            gaps = like_for_like(
                attribute.codes[rows] == own,
                levels[rows],
                favoured[rows],
                people.sampling.take(rows),
                rates.rate[[own, base]],
                pairs,
            )
            matched = float(size[own, size[base] > 0].sum() / size[own].sum())
            pair = str(part.groups[own]), str(part.groups[base])
            comparisons.append(WithinGap(attribute.name, *pair, gaps, matched))
        level, at = np.nonzero(size.T)
        by_level = {
            "level": names[level],
            "attribute": attribute.name,
            "group": np.array(part.groups, dtype=object)[at],
            "people": headcount[at, level].astype(np.int64),
            "favourable rate": divide(hits, size)[at, level],
        }
        sheets.append(pd.DataFrame(by_level))
    numbers = (cohort.frame[c] for c in columns if cohort.kinds[c] is Kind.NUMBER)
    banded = (each.iloc[audit.subject.rows] for each in numbers if each.nunique() > FEW_NUMBERS)
    notices = tuple(filter(None, (code_notice(values, favoured) for values in banded)))
    return Within(columns, tuple(comparisons), pd.concat(sheets or [pd.DataFrame()]), notices)


def _pairs(rates: GroupRates) -> int:
    """The reference and the small groups are picked by their rates, so any pair might be shown."""
    rivals = rates.in_headline | (rates.known & (rates.rate.people >= _LEAST_RIVAL))
    return math.comb(int(rivals.sum()), 2)


def _levels(audit: Audit, columns: Sequence[str]) -> tuple[Ints, NDArray[np.object_]]:
    """Each row's combination of values, with numbers in bands, and each combination's name."""
    subject, cohort, parts = audit.subject, audit.subject.cohort, []
    for column in columns:
        kind = Kind.CATEGORY if cohort.kinds[column] is Kind.TEXT else cohort.kinds[column]
        bins = binned(
            cohort.frame[column].iloc[subject.rows],
            kind,
            MAX_GROUPS if kind is Kind.CATEGORY else _NUMERIC_LEVELS,
            subject.people.sampling.counts,
            cohort.roles.edges(column) or (),
        )
        parts.append(Attribute.of(column, bins))
    levels, members = joint_cells(parts)
    texts = (np.array(a.groups, dtype=object)[at] for a, at in zip(parts, members.T, strict=True))
    return levels, reduce(lambda left, right: left + JOIN + right, texts)


def turned_conclusion(within: Within) -> list[str]:
    """Sentences, if comparing like with like changes the conclusion.

    They are on the lowest overall gap, but one that shows a gap comes before any that does not.
    """
    turned = [each for each in within.comparisons if each.gaps.changes_conclusion]
    if not turned:
        return []
    each = min(turned, key=lambda c: (not c.gaps.within.excludes_zero, float(c.gaps.overall.value)))
    gaps, pair = each.gaps, _pair(each, "and")
    alike = f"people with the same {listed(within.columns)},"
    figure = f"{formats.points_with_interval(gaps.within)} points"
    if gaps.within.excludes_zero:
        turn = "the gap between {} reverses" if gaps.reverses else "a gap between {} appears"
        return [f"But among {alike} {turn.format(pair)}: {figure}.{_unmatched(each)}"]
    if gaps.rules_out_gap:
        said = f"But among {alike} no gap between {pair} remains on average: {figure}."
    else:
        said = f"Among {alike} we cannot tell whether the gap between {pair} remains: {figure}."
    # One pair's good news must not pass for every pair's.
    standing = [other for other in within.comparisons if other.gaps.within.excludes_zero]
    widest = sorted(standing, key=lambda other: -abs(float(other.gaps.within.value)))[:1]
    return [said + _unmatched(each), *(f"A gap between {_pair(o, 'and')} remains." for o in widest)]


def within_sentences(within: Within) -> list[str]:
    sentences = []
    for each in within.comparisons:
        overall, inside, pair = each.gaps.overall, each.gaps.within, _pair(each, "against")
        if math.isnan(inside.value):
            sentences.append(f"{pair}: no two of them have the same {listed(within.columns)}.")
            continue
        sentences.append(
            f"{pair}: {formats.points_with_interval(overall)} points overall, and "
            f"{formats.points_with_interval(inside)} within {listed(within.columns)}. "
            f"{_verdict(each)}.{_unmatched(each)}"
        )
    return sentences


def _verdict(each: WithinGap) -> str:
    gaps = each.gaps
    if gaps.rules_out_gap:
        return "No gap remains on average"
    if not gaps.within.excludes_zero:
        return "We cannot tell whether a gap remains: the interval holds both none and a large one"
    if gaps.reverses:
        return "The gap reverses"
    return "A gap remains" if gaps.overall.excludes_zero else "A gap appears"


def _pair(each: WithinGap, joint: str) -> str:
    return f" {joint} ".join(quoted_group(each.attribute, g) for g in (each.group, each.reference))


def _unmatched(each: WithinGap) -> str:
    said = f" Only {each.matched:.0%} of the first group have a counterpart."
    return said if each.matched < _MOSTLY_MATCHED else ""
