"""On whom do the decisions and the errors fall?"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.audit.strata import LikeForLike, like_for_like
from fairshift.arrays import Floats, Mask
from fairshift.limits import MAX_GROUPS
from fairshift.metrics.counts import Counts, LabelsAndGroups
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP, GroupRates
from fairshift.metrics.rates import Estimate, Rate
from fairshift.notices import InputError, quoted
from fairshift.tables.bins import binned
from fairshift.tables.columns import Kind
from fairshift.tables.groups import Attribute, intersection
from fairshift.tables.labels import POSITIVE, UNKNOWN
from fairshift.tables.spelling import find_name

UNDER_TWO_PERCENT = 0.02
_CALIBRATION_BINS = 10
_NUMERIC_LEVELS = 5


def with_intersection(audit: Audit) -> LabelsAndGroups:
    people, roles = audit.subject.people, audit.subject.cohort.roles
    if len(people.attributes) > 1 and not roles.intersect:
        crossed = intersection(people.attributes)
        if len(crossed.groups) <= MAX_GROUPS:
            return replace(people, attributes=(*people.attributes, crossed))
    return people


def every_group(audit: Audit) -> Counts:
    return with_intersection(audit).count(audit.decisions)


def reference_in(rates: GroupRates, groups: tuple[str | None, ...], chosen: str | None) -> int:
    """The chosen group, if this attribute has it; else the most favoured."""
    return (
        groups.index(chosen) if chosen is not None and chosen in groups else int(rates.highest()[0])
    )


@dataclass(frozen=True, eq=False)
class SummaryRow:
    attribute: str
    group: str
    people: int
    selected: int
    rate: float
    impact_ratio: float
    under_two_percent: bool


@dataclass(frozen=True, eq=False)
class LawSummary:
    """What New York City's Local Law 144 has a summary list. `median` is set for scores."""

    rows: tuple[SummaryRow, ...]
    unknown: dict[str, int]
    median: float | None


def law_summary(audit: Audit) -> LawSummary:
    subject, people = audit.subject, with_intersection(audit)
    median, selected = None, audit.favoured
    if subject.has_scores and subject.model is None:
        median = float(np.median(subject.scores))
        selected = (
            subject.scores > median if people.favourable_is_positive else subject.scores < median
        )
    rows, unknown = [], {}
    for part in replace(people, favourable_is_positive=True).count(selected).breakdowns:
        rates = part.rates(Metric.FAVOURABLE_RATE)
        rate, listed = rates.rate, rates.known & (rates.rate.size > 0)
        unknown[part.attribute] = int(rate.size[~rates.known].sum())
        small = rate.size < UNDER_TWO_PERCENT * len(people)
        best = (np.nan_to_num(rate.value) + 2 * ~small + 4 * listed).argmax()
        ratios = rate.over(rate[best])
        rows += [
            SummaryRow(
                part.attribute,
                str(part.groups[at]),
                int(rate.size[at]),
                int(rate.hits[at]),
                float(rate.value[at]),
                float(ratios[at]),
                bool(small[at]),
            )
            for at in np.flatnonzero(listed)
        ]
    return LawSummary(tuple(rows), unknown, median)


@dataclass(frozen=True, eq=False)
class Calibration:
    """Indexed by (group, bin of scores). A bin of under 30 people is undefined."""

    attribute: Attribute
    mean_score: Floats
    positive_rate: Estimate


def calibration(audit: Audit, attribute: Attribute) -> Calibration:
    labels, scores = audit.subject.people.labels, audit.subject.scores
    # Equal widths, since equal counts would crowd the low scores of a rare outcome.
    low, high = np.quantile(scores, [0.005, 0.995])
    edges = np.linspace(low, high, _CALIBRATION_BINS + 1)[1:-1]
    cells = attribute.codes * _CALIBRATION_BINS + np.searchsorted(edges, scores, side="right")

    def total(values: Floats | Mask) -> np.ndarray:
        size = len(attribute.groups) * _CALIBRATION_BINS
        return np.bincount(cells, values * (labels != UNKNOWN), size).reshape(-1, _CALIBRATION_BINS)

    people = total(np.ones(len(scores)))
    enough = people >= LEAST_GROUP
    rate = Rate(total(labels == POSITIVE) * enough, people * enough)
    return Calibration(attribute, Rate(total(scores), rate.size).value, rate.estimate())


@dataclass(frozen=True, eq=False)
class Comparison:
    attribute: str
    group: str
    reference: str
    gaps: LikeForLike


@dataclass(frozen=True, eq=False)
class Within:
    """`by_level` has each group's favourable rate in each level of the column."""

    column: str
    comparisons: tuple[Comparison, ...]
    by_level: pd.DataFrame


def compare_within(audit: Audit, column: str, reference: str | None = None) -> Within:
    cohort = audit.subject.cohort
    column = find_name(column, list(cohort.frame))
    values = cohort.frame[column].iloc[audit.subject.rows]
    kind = cohort.features.get(column, Kind.NUMBER if values.dtype.kind in "fM" else Kind.CATEGORY)
    levels = binned(values, kind, MAX_GROUPS if kind is Kind.CATEGORY else _NUMERIC_LEVELS)
    if column in cohort.roles.protected and len(cohort.roles.protected) == 1:
        raise InputError(
            f"Groups cannot be compared within {quoted(column)} itself. Choose another column."
        )
    comparisons, records = [], []
    for attribute, part in zip(
        audit.subject.people.attributes, audit.counts.breakdowns, strict=True
    ):
        shape = (len(attribute.groups), len(levels.categories))
        cells = np.ravel_multi_index((attribute.codes, levels.codes), shape)
        hits, size = (
            np.bincount(cells, w, np.prod(shape)).reshape(shape) for w in (audit.favoured, None)
        )
        rate, rates = Rate(hits, size), part.rates(Metric.FAVOURABLE_RATE)
        base = reference_in(rates, part.groups, reference)
        comparisons += [
            Comparison(
                attribute.name,
                str(part.groups[at]),
                str(part.groups[base]),
                like_for_like(rate[at], rate[base]),
            )
            for at in np.flatnonzero(rates.in_headline)
            if at != base and attribute.name != column
        ]
        records += [
            (
                levels.categories[level],
                attribute.name,
                part.groups[at],
                size[at, level],
                rate.value[at, level],
            )
            for level, at in np.argwhere(size.T)
        ]
    names = ["level", "attribute", "group", "people", "favourable rate"]
    return Within(column, tuple(comparisons), pd.DataFrame(records, columns=names))
