"""On whom do the decisions and the errors fall?"""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from fairshift.analyses.audit.analysis import Audit
from fairshift.arrays import Floats
from fairshift.limits import MAX_GROUPS
from fairshift.metrics.counts import Counts, LabelsAndGroups
from fairshift.metrics.definitions import Metric
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.tally import Tally
from fairshift.notices import quoted
from fairshift.tables.groups import Attribute, intersection
from fairshift.tables.labels import UNKNOWN
from fairshift.tables.quantiles import weighted_quantiles

UNDER_TWO_PERCENT = 0.02
_CALIBRATION_BINS = 10


def with_intersection(audit: Audit) -> LabelsAndGroups:
    """With every two of the attributes crossed, so that sex by race is always there."""
    people, roles = audit.subject.people, audit.subject.cohort.roles
    there = {each.name for each in people.attributes}
    crossed = map(intersection, combinations(people.attributes[: len(roles.protected)], 2))
    more = (each for each in crossed if each.name not in there)
    return replace(people, attributes=(*people.attributes, *more))


def every_group(audit: Audit) -> Counts:
    """With the crossings that are few enough to read."""
    people = with_intersection(audit)
    few = tuple(each for each in people.attributes if len(each.groups) <= MAX_GROUPS)
    return replace(people, attributes=few).count(audit.decisions)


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

    def doubt(self, target: float) -> str:
        """The law has no test of chance, and lets a group of under 2% be left out."""
        if not any(row.selected for row in self.rows):
            return "" if self.median is None else "nobody scores past the median, as the law asks"
        under = (r for r in self.rows if r.impact_ratio < target and not r.under_two_percent)
        if (worst := min(under, key=lambda row: row.impact_ratio, default=None)) is None:
            return ""
        return f"Local Law 144's table has {quoted(worst.group)} under the target"


def law_summary(audit: Audit) -> LawSummary:
    subject, people = audit.subject, with_intersection(audit)
    median, selected = None, audit.favoured
    if subject.has_scores and subject.model is None:
        median, raw = subject.median, subject.own.raw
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
