"""Processes side by side: their figures, their paired changes, who moves, and a chart."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import astuple
from typing import Any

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
from fairshift.people.labels import Outcome
from fairshift.render import formats, style
from fairshift.render.blocks import Cells, Sheet
from fairshift.render.charts import fairness_axis
from fairshift.render.scene import Chart
from fairshift.text import Column, Group, Interval, Part, Text

WITHIN_NOISE = "≈"


def figures_row(counts: Counts, metrics: Iterable[Metric], outcome: Outcome | None = None) -> Cells:
    """Without those that need labels, where there are none."""
    return {
        formats.metric_name(metric, outcome): formats.with_interval(metric, counts.estimate(metric))
        for metric in metrics
        if counts.everyone.has_labels or metric not in NEED_LABELS
    }


def figures_sheet(heading: str, named: Mapping[Any, Counts], metrics: Sequence[Metric]) -> Sheet:
    """`named` is keyed by parts."""
    return Sheet({heading: name} | figures_row(counts, metrics) for name, counts in named.items())


def changes_sheet(heading: str, comparison: Comparison, metrics: Iterable[Metric]) -> Sheet:
    """Return each rival's change from the baseline. Figures that none has are left out."""
    rows: list[Cells] = [{heading: with_flaw(each.name, each.flaw)} for each in comparison.rivals]
    for metric in metrics:
        changes = [comparison.change(each, metric) for each in comparison.rivals]
        if all(math.isnan(change.value) for change in changes):
            continue
        for row, change in zip(rows, changes, strict=True):
            row[change_heading(comparison, metric)] = change_text(metric, change)
    return Sheet(rows)


def change_heading(comparison: Comparison, metric: Metric) -> Part:
    """A change in fairness is one pair's, and not the worst case's, whose groups can change."""
    if metric in FAIRNESS and (pair := widest_pair(comparison.baseline.counts, metric)):
        lower, higher = Group(pair.attribute, pair.group), Group(pair.attribute, pair.against)
        return Text("Gap, {lower} below {higher}", lower=lower, higher=higher)
    return metric.label


def change_text(metric: Metric, change: Estimate) -> Text:
    if math.isnan(change.value) or not formats.is_ratio(metric):
        return formats.points_with_interval(change)
    middle, low, high = (formats.signed(float(each), 2) for each in astuple(change))
    return Text("{change}{interval}", change=middle, interval=Interval(low, high))


def leading_pairs(findings: Iterable[Finding]) -> list[tuple[Pair, Criterion]]:
    """Each pair that some finding leads with, once. Side by side, each gets a row of its own."""
    found = {
        (each.lead.key, each.criterion): (each.lead, each.criterion)
        for finding in findings
        for each in finding.required
        if each.lead
    }
    return list(found.values())


def moves_sheet(process: Process) -> Sheet:
    """Return who gains the favourable decision and who loses it, against the baseline."""
    gains, losses = process.moves
    rows = []
    for at, each in enumerate(process.groups):
        is_everyone = at == 0
        row: Cells = {
            "Attribute": "" if is_everyone else Column(each.attribute),
            "Group": "Everyone" if is_everyone else Group(each.attribute, each.group, is_bare=True),
            "People": f"{sum(each.cells):,}",
            "Newly selected": f"{gains[at]:,}",
            "No longer selected": f"{losses[at]:,}",
        }
        rows.append(row)
    return Sheet(rows)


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
    named: Mapping[Any, Counts], across: Metric, lines: Sequence[Floats] = ()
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
    title = f"{up.label} against fairness" + (" (grey: the frontier)" if len(lines) else "")
    return Chart(title, layout, traces, height=330)
