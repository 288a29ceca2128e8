"""Results as tables, to show and to download."""

import re
from collections.abc import Collection, Mapping, Sequence

import pandas as pd

from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FAIRNESS, QUALITY, Metric
from fairshift.metrics.finding import Finding, judge
from fairshift.reporting.text import formats
from fairshift.reporting.text.costs import cost_text
from fairshift.reporting.text.finding import marks
from fairshift.reporting.text.tradeoff import point_label
from fairshift.tables.spelling import PLAIN_NUMBER

_FORMULA = re.compile(rf"(?!(?:{PLAIN_NUMBER}|-+|-[0-9.,]+%?|\+[0-9 ]+)$)\s*[=+\-@]|[\t\r]")
_EVERY = 5
GROUP_FIGURES = (Metric.FAVOURABLE_RATE, Metric.IMPACT_RATIO, Metric.ADVERSE_RATIO)
ERROR_FIGURES = (Metric.FALSE_POSITIVE_RATE, Metric.FALSE_NEGATIVE_RATE, Metric.PRECISION)


def audit_figures(has_labels: bool) -> tuple[Metric, ...]:
    return (*GROUP_FIGURES[:2], *ERROR_FIGURES, GROUP_FIGURES[2]) if has_labels else GROUP_FIGURES


def frontier_sheet(result: Tradeoff) -> pd.DataFrame:
    curve = result.metrics
    columns: dict[str, object] = {
        "c": [point.c for point in curve.points],
        "share_allowed": [point.share for point in curve.points],
        "threshold": result.frontier.thresholds,
    }
    columns |= dict(zip(("tp", "fp", "fn", "tn"), curve.counts.everyone.confusion, strict=True))
    for metric, each in curve.estimates.items():
        columns |= {f"{metric}": each.value, f"{metric}_low": each.low, f"{metric}_high": each.high}
    columns |= {"cost": curve.cost[0]} if curve.costs else {}
    for part in curve.counts.breakdowns:
        rates = part.tally.rate(Metric.FAVOURABLE_RATE).value
        for at, group in enumerate(part.groups):
            name = f"favourable_rate: {part.attribute} = {group or formats.MISSING_GROUP}"
            columns[name] = rates[:, at]
    return pd.DataFrame(columns)


def path_for_reading(curve: PathMetrics, marked: int) -> pd.DataFrame:
    """Every fifth point, the marked one and the last."""
    last, rows = len(curve.points) - 1, []
    for at in sorted({*range(0, last, _EVERY), marked, last}):
        row = {"": "→" if at == marked else "", "Setting": point_label(curve.points[at])}
        row |= {
            m.label: formats.value(m, curve.estimates[m].value[at]) for m in (*QUALITY, *FAIRNESS)
        }
        rows.append(
            row
            | (
                {"Cost per 1,000": cost_text(curve.counts.everyone[at], curve.costs)}
                if curve.costs
                else {}
            )
        )
    return pd.DataFrame(rows)


def groups_for_reading(
    counts: Counts,
    finding: Finding,
    metrics: Sequence[Metric] = GROUP_FIGURES,
    headlined: Collection[str] | None = None,
) -> pd.DataFrame:
    """One setting's groups, with each figure and its interval as text.

    `headlined` names the attributes that the headline figures cover, if that is not all of them.
    """
    rows, marked = [], marks(finding)
    for part in counts.breakdowns:
        estimates = {metric: part.estimate(metric) for metric in metrics}
        rates = part.favoured
        if headlined is not None and part.attribute not in headlined:
            marked |= marks(judge(counts.only(part), finding.target))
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
                row["No label"] = formats.percent(part.tally.unlabelled_rate().value[at])
            row |= {f.label: formats.with_interval(f, each[at]) for f, each in estimates.items()}
            row["Exact p"] = (
                "reference" if rates.is_reference[at] else formats.p_value(p_values[at])
            )
            row["Shortfall"] = formats.people(shortfalls[at])
            rows.append(row | {"In headline": "yes" if in_headline[at] else "no"})
    return pd.DataFrame(rows).drop(columns=[] if marked else ["Finding"], errors="ignore")


def settings_sheet(
    heading: str, settings: Mapping[str, Counts], metrics: Sequence[Metric]
) -> pd.DataFrame:
    return pd.DataFrame(
        {heading: name} | {f.label: formats.with_interval(f, counts.estimate(f)) for f in metrics}
        for name, counts in settings.items()
    )


def formula_columns(sheet: pd.DataFrame) -> list[str]:
    """The columns with text that a spreadsheet would run."""
    texts = sheet.select_dtypes(exclude=["number", "bool", "datetime"])
    return [
        name
        for name, cells in texts.items()
        if any(_FORMULA.match(cell) for cell in cells.dropna().astype(str).unique().tolist())
    ]


def as_csv(sheet: pd.DataFrame, guarded: Sequence[str] | None = None) -> bytes:
    """A leading apostrophe keeps a spreadsheet from running a user's text as a formula.

    `guarded` has the `formula_columns`, if they are known already.
    """

    def as_text(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    safe = sheet.copy()
    for name in formula_columns(sheet) if guarded is None else guarded:
        safe[name] = sheet[name].astype(object).map(as_text)
    safe = safe.rename(columns=as_text)
    text = safe.to_csv(index=False, lineterminator="\n")
    # Python 3.11 quotes a carriage return only if lines end in one.
    return (safe.to_csv(index=False, lineterminator="\r\n") if "\r" in text else text).encode()


def changed_sheet(changes: pd.Series, cells: pd.DataFrame) -> pd.DataFrame:
    """The file's own `cells` for these rows, led by the row's number and what changes."""
    lead = pd.DataFrame({"fairshift_row": changes.index, changes.name: changes.to_numpy()})
    rows = cells.loc[changes.index].drop(columns=lead.columns, errors="ignore")
    return lead.join(rows.reset_index(drop=True))
