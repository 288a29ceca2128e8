"""On whom do the decisions and the errors fall?"""

import math
from dataclasses import dataclass, replace

import numpy as np

from fairshift.analyses.audit.analysis import Audit
from fairshift.arrays import Floats
from fairshift.limits import MAX_GROUPS
from fairshift.metrics.counts import Counts, LabelsAndGroups
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.tally import Tally
from fairshift.tables.groups import Attribute, intersection
from fairshift.tables.labels import UNKNOWN
from fairshift.tables.quantiles import weighted_quantiles

UNDER_TWO_PERCENT = 0.02
_CALIBRATION_BINS = 10


def with_intersection(audit: Audit) -> LabelsAndGroups:
    people, roles = audit.subject.people, audit.subject.cohort.roles
    if len(people.attributes) > 1 and not roles.intersect:
        crossed = intersection(people.attributes)
        if len(crossed.groups) <= MAX_GROUPS:
            return replace(people, attributes=(*people.attributes, crossed))
    return people


def every_group(audit: Audit) -> Counts:
    return with_intersection(audit).count(audit.decisions)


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
        raw, masses = subject.own.raw, people.sampling.masses
        middle = (weighted_quantiles(side * raw, np.array([0.5]), masses)[0] for side in (1, -1))
        median = float(next(middle) - next(middle)) / 2
        selected = raw > median if subject.high_is_wanted else raw < median
    rows, unknown = [], {}
    for part in replace(people, favourable_is_positive=True).count(selected).breakdowns:
        rates = part.rates(Metric.FAVOURABLE_RATE)
        rate, listed = rates.rate, rates.known & (rates.rate.size > 0)
        unknown[part.attribute] = int(rate.people[~rates.known].sum())
        small = rate.people < UNDER_TWO_PERCENT * people.headcount
        best = (np.nan_to_num(rate.value) + 2 * ~small + 4 * listed).argmax()
        ratios = rate.over(rate[best])
        rows += [
            SummaryRow(
                part.attribute,
                str(part.groups[at]),
                int(rate.people[at]),
                int(part.tally.cells[at, :, 1].sum()),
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
    labels, scores = audit.subject.people.labels, audit.subject.own.raw
    sampling = audit.subject.people.sampling
    # Equal widths, since equal counts would crowd the low scores of a rare outcome.
    low, high = weighted_quantiles(scores, np.array([0.005, 0.995]), sampling.masses)
    edges = np.linspace(low, high, _CALIBRATION_BINS + 1)[1:-1]
    cells = attribute.codes * _CALIBRATION_BINS + np.searchsorted(edges, scores, side="right")

    shape = (len(attribute.groups), _CALIBRATION_BINS)
    sums = sampling.sums(2 * labels.astype(int), 6, cells, math.prod(shape))
    rate = Tally.of(sums, favourable_is_positive=True).positive_labels()
    masses = sampling.masses_of(len(scores)) * (labels != UNKNOWN)
    mean = Rate(np.bincount(cells, masses * scores, math.prod(shape)), rate.size)
    enough = rate.people >= LEAST_GROUP
    rate, mean = (r.mapped(lambda part: (part * enough).reshape(shape)) for r in (rate, mean))
    return Calibration(attribute, mean.value, rate.estimate())
