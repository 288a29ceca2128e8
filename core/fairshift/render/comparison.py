"""Processes side by side: their figures, their paired changes, who moves, and a chart."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Mask
from fairshift.metrics.comparison import Comparison, Process, widest_pair
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import FAIRNESS, NEED_LABELS, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.pairs import Pair
from fairshift.metrics.rates import Estimate
from fairshift.metrics.skill import with_flaw
from fairshift.metrics.standard import Criterion
from fairshift.render import formats, style
from fairshift.render.charts import fairness_axis
from fairshift.render.scene import Chart

WITHIN_NOISE = "≈"


def figures_row(counts: Counts, metrics: Iterable[Metric]) -> dict[str, str]:
    """Without those that need labels, where there are none."""
    return {
        metric.label: formats.with_interval(metric, counts.estimate(metric))
        for metric in metrics
        if counts.everyone.has_labels or metric not in NEED_LABELS
    }


def figures_sheet(
    heading: str, named: Mapping[str, Counts], metrics: Sequence[Metric]
) -> pd.DataFrame:
    return pd.DataFrame({heading: n} | figures_row(counts, metrics) for n, counts in named.items())


def changes_sheet(heading: str, comparison: Comparison, metrics: Iterable[Metric]) -> pd.DataFrame:
    """Each rival's change from the baseline, in points. Figures that none has are left out."""
    sheet = pd.DataFrame(
        {heading: with_flaw(each.name, each.flaw)}
        | {
            change_heading(comparison, metric): change_text(metric, comparison.change(each, metric))
            for metric in metrics
        }
        for each in comparison.rivals
    )
    return sheet.loc[:, sheet.ne(formats.UNDEFINED).any()]


def change_heading(comparison: Comparison, metric: Metric) -> str:
    """A change in fairness is one pair's, and not the worst case's, whose groups can change."""
    if metric in FAIRNESS and (pair := widest_pair(comparison.baseline.counts, metric)):
        high, low = (formats.quoted_group(pair.attribute, g) for g in (pair.against, pair.group))
        return f"Lead of {high} over {low}"
    return metric.label


def change_text(metric: Metric, change: Estimate) -> str:
    if math.isnan(change.value) or not formats.is_ratio(metric):
        return formats.points_with_interval(change)
    middle, low, high = (formats.signed(float(each), 2) for each in astuple(change))
    return f"{middle} ({low} to {high})"


def leading_pairs(findings: Iterable[Finding]) -> list[tuple[Pair, Criterion]]:
    """Each pair that some finding leads with, once. Side by side, each gets a row of its own."""
    found = {
        (each.lead.key, each.criterion): (each.lead, each.criterion)
        for finding in findings
        for each in finding.required
        if each.lead
    }
    return list(found.values())


def moves_sheet(process: Process) -> pd.DataFrame:
    """Who gains the favourable decision and who loses it, against the baseline."""
    return pd.DataFrame(
        {
            "Attribute": each.attribute,
            "Group": each.group or (formats.MISSING_GROUP if at else "Everyone"),
            "People": sum(each.cells),
            "Gain the favourable decision": process.moves[0][at],
            "Lose it": process.moves[1][at],
        }
        for at, each in enumerate(process.groups)
    )


def changed_rows(
    cells: pd.DataFrame,
    numbers: pd.Index,
    now: Mask,
    before: Mask,
    reasons: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The file's own `cells` for those who are favoured `now` or `before`, but not both."""
    lead = pd.DataFrame(
        {"fairshift_row": numbers, "fairshift_change": np.where(now, "gains", "loses")}
    )
    if reasons is not None:
        lead = lead.join(reasons.reset_index(drop=True))
    lead = lead[now != before].sort_values("fairshift_row", kind="stable", ignore_index=True)
    rows = cells.loc[lead["fairshift_row"]].drop(columns=lead.columns, errors="ignore")
    changed = lead.join(rows.reset_index(drop=True))
    changed.attrs = cells.attrs
    return changed


def comparison_chart(
    named: Mapping[str, Counts], across: Metric, lines: Sequence[Floats] = ()
) -> Chart | None:
    """Accuracy or, with no labels, the rate against fairness. `lines` are frontiers, as (x, y)."""
    has_labels = all(counts.everyone.has_labels for counts in named.values())
    up = Metric.ACCURACY if has_labels else Metric.FAVOURABLE_RATE
    x, y = (np.array([astuple(c.estimate(m)) for c in named.values()], float) for m in (across, up))
    if len(named) < 2 or not np.isfinite(x[:, 0] + y[:, 0]).any():
        return None
    traces = [style.line(each[0], each[1], style.GREY, width=1) for each in lines]
    for at, name in enumerate(named):
        colour, symbol = style.group_colour(at), style.SYMBOLS[at % len(style.SYMBOLS)]
        (x0, *x_ends), (y0, *y_ends) = x[at], y[at]
        cross = [*x_ends, np.nan, x0, x0], [y0, y0, np.nan, *y_ends]  # the two intervals
        traces.append(style.line(*cross, style.faded(colour, 0.5), width=1.5))
        traces.append(style.dots([x0], [y0], colour, 15, symbol, name=style.plain(name, 40)))
    wide, tall = (style.span(v, *(line[at] for line in lines)) for at, v in enumerate((x, y)))
    fairness = fairness_axis(across, wide, next(iter(named.values())))
    layout = style.layout(fairness, style.metric_axis(up, tall), legend=True)
    title = f"{up.label} against fairness" + (" (grey: every strictness)" if len(lines) else "")
    return Chart(title, layout, traces, height=330)
