"""The tables that several questions show."""

from collections.abc import Collection, Sequence

import pandas as pd

from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.finding import Finding, judge
from fairshift.render import formats
from fairshift.render.finding import group_marks

GROUP_FIGURES = (Metric.FAVOURABLE_RATE, Metric.IMPACT_RATIO, Metric.ADVERSE_RATIO)
ERROR_FIGURES = (Metric.FALSE_POSITIVE_RATE, Metric.FALSE_NEGATIVE_RATE, Metric.PRECISION)


def audit_figures(has_labels: bool) -> tuple[Metric, ...]:
    return (*GROUP_FIGURES[:2], *ERROR_FIGURES, GROUP_FIGURES[2]) if has_labels else GROUP_FIGURES


def groups_for_reading(
    counts: Counts,
    finding: Finding,
    metrics: Sequence[Metric] = GROUP_FIGURES,
    headlined: Collection[str] | None = None,
) -> pd.DataFrame:
    """One setting's groups, with each figure and its interval as text.

    `headlined` names the attributes that the headline figures cover, if that is not all of them.
    """
    rows, marked = [], group_marks(finding)
    for part in counts.breakdowns:
        estimates = {metric: part.estimate(metric) for metric in metrics}
        rates = part.favoured
        if headlined is not None and part.attribute not in headlined:
            marked |= group_marks(judge(counts.only(part), finding.target))
        in_headline = rates.in_headline & (headlined is None or part.attribute in headlined)
        p_values, shortfalls = rates.p_values(), rates.shortfalls()
        for at, group in enumerate(part.groups):
            row = {
                "Attribute": part.attribute,
                "Group": group or formats.MISSING_GROUP,
                "Finding": marked.get((part.attribute, group), ""),
                "People": f"{part.tally.n[at]:,}",
            }
            if 0 < counts.everyone.unlabelled < counts.everyone.n:
                row["No outcome"] = formats.percent(part.tally.unlabelled_rate().value[at])
            row |= {f.label: formats.with_interval(f, each[at]) for f, each in estimates.items()}
            if rates.by_second:
                both = sorted(each.to_reference().value[at] for each in (rates, rates.by_second))
                row["Two estimates"] = " and ".join(formats.decimal(each, 2) for each in both)
            row["Exact p"] = (
                "reference" if rates.is_reference[at] else formats.p_value(p_values[at])
            )
            row["Shortfall"] = formats.people(shortfalls[at])
            rows.append(row | {"Judged": "yes" if in_headline[at] else "no"})
    return (
        pd.DataFrame(rows).fillna("").drop(columns=[] if marked else ["Finding"], errors="ignore")
    )
