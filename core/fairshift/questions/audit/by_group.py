"""On whom do the decisions and the errors fall?"""

from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import pandas as pd

from fairshift.limits import MAX_GROUPS
from fairshift.metrics.counts import Counts, People
from fairshift.metrics.definitions import TALLY, Metric
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.standard import Standard
from fairshift.people.groups import intersection
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.audit.quality import BEYOND_F1
from fairshift.render import formats
from fairshift.render.finding import pair_groups
from fairshift.render.standards import criterion_name

_RATIOS = (
    Metric.FAVOURABLE_RATE,
    Metric.RATIO_TO_EVERYONE,
    Metric.IMPACT_RATIO,
    Metric.ADVERSE_RATIO,
)
GROUP_KEY = (
    "The adverse ratio is how many times as often a group gets the unfavourable decision as the "
    "reference. The exact p is the chance of so wide a gap if there were none. The shortfall "
    "is how many more people would be favoured at the reference's rate. A group that is not "
    "judged is too small, or gave no answer."
)


def with_intersection(audit: Audit) -> People:
    """With every two of the attributes crossed, so that sex by race is always there."""
    people, roles = audit.subject.people, audit.subject.cohort.roles
    there = {each.name for each in people.attributes}
    recorded = (a for a in people.attributes[: len(roles.protected)] if not a.is_estimated)
    crossed = map(intersection, combinations(recorded, 2))
    more = (each for each in crossed if each.name not in there)
    return replace(people, attributes=(*people.attributes, *more))


def every_group(audit: Audit) -> Counts:
    """With the crossings that are few enough to read."""
    people = with_intersection(audit)
    few = tuple(each for each in people.attributes if len(each.groups) <= MAX_GROUPS)
    return replace(people, attributes=few).count(audit.decisions)


def group_figures(counts: Counts, has_labels: bool, headlined: Collection[str]) -> pd.DataFrame:
    """Every figure for every group, as numbers that sort."""
    metrics = tuple(dict.fromkeys((*_RATIOS, *TALLY, *BEYOND_F1))) if has_labels else _RATIOS
    parts = []
    for part in counts.breakdowns:
        rates = part.rates(Metric.FAVOURABLE_RATE)
        estimates = {metric.label: part.estimate(metric) for metric in metrics}
        columns = {
            "Attribute": part.attribute,
            "Group": [group or formats.MISSING_GROUP for group in part.groups],
            "People": part.tally.n,
            **{name: each.value for name, each in estimates.items()},
            "Reference": part.groups[rates.reference.item()],
            "Exact p": rates.p_values(),
            "Shortfall": rates.shortfalls(),
            "Judged": rates.in_headline & (part.attribute in headlined),
            "Favoured": part.tally.cells[..., int(part.tally.favourable_is_positive)].sum(axis=-1),
        }
        if has_labels:
            columns |= dict(zip(("TP", "FP", "FN", "TN"), part.tally.confusion, strict=True))
            columns["No outcome"] = part.tally.unlabelled
        estimates.pop(Metric.MATTHEWS.label, None)  # it has no interval
        for name, each in estimates.items():
            columns |= {f"{name}, low": each.low, f"{name}, high": each.high}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def crossing_sentences(crossed: Counts, standard: Standard) -> list[str]:
    """Each attribute can pass alone while the people who are in two low groups do not."""
    for criterion in standard.criteria:
        if (pair := judge_decisions(crossed, criterion).lead) and pair.fails:
            low, high = pair_groups(pair)
            name = criterion_name(criterion)
            return [f"With the attributes crossed it fails {name}, for {low} against {high}."]
    return []
