"""The tables that several questions show."""

from collections.abc import Collection, Sequence

import pandas as pd

from fairshift.enums import Notion
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.judging import judge_decisions
from fairshift.render import formats
from fairshift.render.finding import figure_text, group_marks, pair_measure, verdict_word
from fairshift.render.standards import RATE_NAMES, criterion_title
from fairshift.render.text import as_plain

GROUP_FIGURES = (Metric.FAVOURABLE_RATE, Metric.IMPACT_RATIO, Metric.ADVERSE_RATIO)
ERROR_FIGURES = (Metric.FALSE_POSITIVE_RATE, Metric.FALSE_NEGATIVE_RATE, Metric.PRECISION)


def audit_figures(has_labels: bool) -> tuple[Metric, ...]:
    return (*GROUP_FIGURES[:2], *ERROR_FIGURES, GROUP_FIGURES[2]) if has_labels else GROUP_FIGURES


def notions_sheet(finding: Finding) -> pd.DataFrame:
    """Each notion's verdict with its own pair and figure, the standard's first."""
    rows = []
    for each in (*finding.required, *finding.beside):
        row = {"Notion": criterion_title(each.criterion), "Verdict": verdict_word(each)}
        if pair := each.lead:
            row["Compares"] = as_plain(pair_measure(pair, each.criterion))
            row["Figure (95% CI)"] = as_plain(figure_text(pair, each.criterion))
        rows.append(row)
    return pd.DataFrame(rows).fillna("")


def groups_for_reading(
    counts: Counts,
    finding: Finding,
    metrics: Sequence[Metric] = GROUP_FIGURES,
    headlined: Collection[str] | None = None,
) -> pd.DataFrame:
    """One setting's groups, with each figure and its interval as text.

    `headlined` names the attributes that the headline figures cover, if that is not all of them.
    """
    rows, marked, criterion = [], group_marks(finding), finding.criterion
    names = {metric: metric.label for metric in metrics}
    is_about_selection = criterion.notion is Notion.PARITY
    if not is_about_selection:  # the notion's own rates stand in for the ratios
        rates_compared = counts.compared_rates(NOTION_GAPS[criterion.notion])
        plain = {metric: name for metric, name in names.items() if not formats.is_ratio(metric)}
        names = {metric: RATE_NAMES[metric] for metric in rates_compared} | {
            metric: name for metric, name in plain.items() if metric not in rates_compared
        }
    for part in counts.breakdowns:
        estimates = {name: part.estimate(metric) for metric, name in names.items()}
        rates = part.favoured
        if headlined is not None and part.attribute not in headlined:
            marked |= group_marks(judge_decisions(counts.only(part), finding.criterion))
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
            row |= {n: formats.with_interval(m, estimates[n][at]) for m, n in names.items()}
            if not is_about_selection:
                rows.append(row)
                continue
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
