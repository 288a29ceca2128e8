"""The tables that several questions show."""

from collections.abc import Collection, Sequence

from fairshift.enums import Notion
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.judging import judge_decisions
from fairshift.metrics.standard import Criterion
from fairshift.people.labels import Outcome
from fairshift.render import formats
from fairshift.render.blocks import Cells, Sheet
from fairshift.render.finding import figure_text, group_marks, pair_measure, verdict_word
from fairshift.render.standards import RATE_NAMES, criterion_title
from fairshift.text import Column, Group, Part

GROUP_FIGURES = (Metric.FAVOURABLE_RATE, Metric.IMPACT_RATIO, Metric.ADVERSE_RATIO)
ERROR_FIGURES = (Metric.FALSE_POSITIVE_RATE, Metric.FALSE_NEGATIVE_RATE, Metric.PRECISION)
_DETAILS = (Metric.ADVERSE_RATIO.label, "Exact p", "Shortfall", "Counts in the verdict")


def audit_figures(has_labels: bool) -> tuple[Metric, ...]:
    return (*GROUP_FIGURES[:2], *ERROR_FIGURES, GROUP_FIGURES[2]) if has_labels else GROUP_FIGURES


def notions_sheet(finding: Finding) -> Sheet:
    """Return each notion's verdict with its own pair and figure, the standard's first."""
    rows = []
    for each in (*finding.required, *finding.beside):
        row: Cells = {"Notion": criterion_title(each.criterion), "Verdict": verdict_word(each)}
        if pair := each.lead:
            row["Compares"] = pair_measure(pair, each.criterion)
            row["Figure (95% CI)"] = figure_text(pair, each.criterion)
        rows.append(row)
    return Sheet(rows)


def groups_for_reading(
    counts: Counts,
    finding: Finding,
    metrics: Sequence[Metric] = GROUP_FIGURES,
    headlined: Collection[str] | None = None,
    outcome: Outcome | None = None,
) -> Sheet:
    """Return one setting's groups, with each figure and its interval.

    `headlined` names the attributes that the headline figures cover, if that is not all of them.
    `outcome` lets the headings of precision and recall say what they count.
    """
    criterion, marks = finding.criterion, group_marks(finding)
    headings = _figure_headings(counts, criterion, metrics, outcome)
    lacks_some_outcomes = 0 < counts.everyone.unlabelled < counts.everyone.n
    rows = []
    for part in counts.breakdowns:
        is_headlined = headlined is None or part.attribute in headlined
        if not is_headlined:
            marks |= group_marks(judge_decisions(counts.only(part), criterion))
        estimates = {metric: part.estimate(metric) for metric in headings}
        tests = _selection_tests(part, is_headlined) if criterion.notion is Notion.PARITY else []
        for at, group in enumerate(part.groups):
            row: Cells = {
                "Attribute": Column(part.attribute),
                "Group": Group(part.attribute, group, is_bare=True),
                "Finding": marks.get((part.attribute, group), ""),
                "People": f"{part.tally.n[at]:,}",
            }
            if lacks_some_outcomes:
                row["No outcome"] = formats.percent(part.tally.unlabelled_rate().value[at])
            for metric, heading in headings.items():
                row[heading] = formats.with_interval(metric, estimates[metric][at])
            rows.append(row | tests[at] if tests else row)
    sheet = Sheet(rows, _DETAILS)
    return sheet if marks else sheet.without(["Finding"])


def _figure_headings(
    counts: Counts, criterion: Criterion, metrics: Sequence[Metric], outcome: Outcome | None
) -> dict[Metric, Part]:
    """Under any notion but parity, its own rates come first and stand in for the ratios."""
    if criterion.notion is Notion.PARITY:
        return {metric: formats.metric_name(metric, outcome) for metric in metrics}
    compared = counts.compared_rates(NOTION_GAPS[criterion.notion])
    headings: dict[Metric, Part] = {metric: RATE_NAMES[metric] for metric in compared}
    if Metric.PRECISION in headings:
        headings[Metric.PRECISION] = formats.metric_name(Metric.PRECISION, outcome)
    for metric in metrics:
        if not formats.is_ratio(metric):
            headings.setdefault(metric, formats.metric_name(metric, outcome))
    return headings


def _selection_tests(part: Breakdown, is_headlined: bool) -> list[Cells]:
    """Return, for each group, how its selection rate tests against the reference group's."""
    rates = part.favoured
    p_values, shortfalls = rates.p_values(), rates.shortfalls()
    rows = []
    for at in range(len(part.groups)):
        row: Cells = {}
        if rates.by_weighting:
            both = sorted(each.to_reference().value[at] for each in (rates, rates.by_weighting))
            row["Two estimates"] = " and ".join(formats.decimal(each, 2) for each in both)
        row["Exact p"] = "reference" if rates.is_reference[at] else formats.p_value(p_values[at])
        row["Shortfall"] = formats.people(shortfalls[at])
        row["Counts in the verdict"] = "yes" if is_headlined and rates.in_headline[at] else "no"
        rows.append(row)
    return rows
