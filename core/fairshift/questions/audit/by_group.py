"""Selection and error rates for every group, and for the intersections of every two attributes."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd

from fairshift.limits import MAX_GROUPS
from fairshift.metrics.counts import Breakdown, Counts, People
from fairshift.metrics.definitions import TALLY, Metric
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.standard import Standard
from fairshift.people.groups import intersection
from fairshift.questions.analysis.audited import Audit
from fairshift.questions.audit.quality import BEYOND_F1
from fairshift.render.finding import pair_groups
from fairshift.render.standards import criterion_name
from fairshift.text import Text
from fairshift.text.labels import MISSING_GROUP

_NEED_NO_LABELS = (
    Metric.FAVOURABLE_RATE,
    Metric.RATIO_TO_EVERYONE,
    Metric.IMPACT_RATIO,
    Metric.ADVERSE_RATIO,
)
GROUP_KEY = (
    "The adverse ratio is a group's refusal rate over the reference group's. The exact p is the "
    "probability of so wide a gap if the true rates were equal. The shortfall is how many more "
    "people would be selected at the reference group's rate. A group does not count in the verdict "
    "if it is too small, or its members gave no answer."
)


def with_intersection(audit: Audit) -> People:
    """Return the audited people, with a further attribute for each pair of protected attributes.

    So sex by race is there even if the user did not ask for it. An attribute that is known only as
    group probabilities cannot be crossed.
    """
    people = audit.subject.people
    protected = people.attributes[: len(audit.subject.cohort.roles.protected)]
    recorded = [attribute for attribute in protected if not attribute.is_estimated]
    existing_names = {attribute.name for attribute in people.attributes}
    crossed = map(intersection, combinations(recorded, 2))
    added = [attribute for attribute in crossed if attribute.name not in existing_names]
    return replace(people, attributes=(*people.attributes, *added))


def every_group(audit: Audit) -> Counts:
    """Return the counts for each attribute and intersection that has few enough groups to read."""
    people = with_intersection(audit)
    readable = tuple(each for each in people.attributes if len(each.groups) <= MAX_GROUPS)
    return replace(people, attributes=readable).count(audit.decisions)


def group_figures(counts: Counts, has_labels: bool, headlined: Collection[str]) -> pd.DataFrame:
    """Return a row for each group with every figure as a number, for sorting and for a CSV file.

    `headlined` names the attributes that the verdict covers.
    """
    metrics: Sequence[Metric] = _NEED_NO_LABELS
    if has_labels:
        metrics = tuple(dict.fromkeys((*_NEED_NO_LABELS, *TALLY, *BEYOND_F1)))
    tables = [
        _attribute_figures(breakdown, metrics, has_labels, breakdown.attribute in headlined)
        for breakdown in counts.breakdowns
    ]
    return pd.concat(tables, ignore_index=True)


def _attribute_figures(
    breakdown: Breakdown, metrics: Sequence[Metric], has_labels: bool, is_headlined: bool
) -> pd.DataFrame:
    tally = breakdown.tally
    rates = breakdown.rates(Metric.FAVOURABLE_RATE)
    estimates = {metric: breakdown.estimate(metric) for metric in metrics}
    favourable_decision = int(tally.favourable_is_positive)
    columns = {
        "Attribute": breakdown.attribute,
        "Group": [group or MISSING_GROUP for group in breakdown.groups],
        "People": tally.n,
        **{metric.label: estimate.value for metric, estimate in estimates.items()},
        "Reference": breakdown.groups[rates.reference.item()],
        "Exact p": rates.p_values(),
        "Shortfall": rates.shortfalls(),
        "Counts in the verdict": rates.in_headline & is_headlined,
        "Selected": tally.cells[..., favourable_decision].sum(axis=-1),
    }
    if has_labels:
        columns |= dict(zip(("TP", "FP", "FN", "TN"), tally.confusion, strict=True))
        columns["No outcome"] = tally.unlabelled
    for metric, estimate in estimates.items():
        if metric is not Metric.MATTHEWS:  # it has no interval
            columns[f"{metric.label}, low"] = estimate.low
            columns[f"{metric.label}, high"] = estimate.high
    return pd.DataFrame(columns)


def intersection_notes(crossed: Counts, standard: Standard) -> list[Text]:
    """Return a note on the first criterion that fails once attributes are crossed, if one does.

    Each attribute can pass alone while the people who are in two low groups at once do not.
    """
    for criterion in standard.criteria:
        pair = judge_decisions(crossed, criterion).lead
        if pair and pair.fails:
            lower, higher = pair_groups(pair)
            template = "With the attributes crossed it fails {name}, for {lower} against {higher}."
            return [Text(template, name=criterion_name(criterion), lower=lower, higher=higher)]
    return []
