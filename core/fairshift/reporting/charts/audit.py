"""The Audit page's scene and charts."""

from collections.abc import Mapping

import numpy as np

from fairshift.analyses.audit.analysis import Audit
from fairshift.analyses.audit.by_group import Calibration
from fairshift.analyses.audit.quality import Sweep
from fairshift.analyses.cautions import cautions_by_setting
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.reporting.charts import style
from fairshift.reporting.charts.groups import group_rates_chart
from fairshift.reporting.charts.kinds import dot_rows
from fairshift.reporting.charts.scene import Chart, Frame, Scene
from fairshift.reporting.charts.tiles import confusion_table, cost_tile, cutoff_slider, metric_tile
from fairshift.reporting.text import audit as words
from fairshift.reporting.text import formats
from fairshift.reporting.text.audit_sheets import BEYOND_F1
from fairshift.reporting.text.operating import step_label

_HEIGHT = 235
_MOST_ROWS = 10
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "cross")


def threshold_scene(audit: Audit, sweep: Sweep) -> Scene:
    subject, everyone, costs = audit.subject, sweep.counts.everyone, audit.operating_point.costs
    outcome = subject.cohort.outcome
    metrics = (
        (*QUALITY, *BEYOND_F1)
        if subject.has_labels
        else (Metric.FAVOURABLE_RATE, Metric.IMPACT_RATIO)
    )
    estimates = {metric: sweep.counts.estimate(metric) for metric in metrics}
    cautions = cautions_by_setting(everyone, subject.decided, sweep.expected)
    priced = (
        [[cost_tile(everyone[at], costs)] for at in range(len(sweep.values))] if costs else None
    )
    frames = [
        Frame(
            step_label(sweep.holds, value, subject.applicants, subject.own.sign),
            note=words.quality(everyone[at], outcome) if subject.has_labels else "",
            warning=next((n.message for n in cautions[at]), ""),
            tiles=[metric_tile(metric, each[at]) for metric, each in estimates.items()]
            + (priced[at] if priced else []),
            table=confusion_table(everyone[at], outcome) if subject.has_labels else (),
        )
        for at, value in enumerate(sweep.values)
    ]
    charts = []
    if subject.has_scores and subject.has_labels:
        precision, auc = (formats.decimal(area, 2) for area in (sweep.average_precision, sweep.auc))
        charts += [
            _curve(
                sweep,
                subject.own.sign,
                f"Precision and recall (average precision {precision})",
                Metric.RECALL,
                Metric.PRECISION,
            ),
            _curve(
                sweep,
                subject.own.sign,
                f"ROC curve (AUC {auc})",
                Metric.FALSE_POSITIVE_RATE,
                Metric.RECALL,
            ),
        ]
    if sweep.counts.breakdowns:
        charts.append(group_rates_chart(sweep.counts, height=_HEIGHT))
    slider = cutoff_slider(sweep.holds, sweep.values)
    return Scene(charts, frames, slider if subject.has_scores else None)


def _curve(sweep: Sweep, sign: int, title: str, across: Metric, up: Metric) -> Chart:
    x, y = (sweep.counts.estimate(metric) for metric in (across, up))
    everyone = sweep.counts.everyone[0]
    base = float(everyone.positive_labels().value)
    chance = [base, base] if up is Metric.PRECISION else [0, 1]
    hover = [step_label(sweep.holds, value, int(everyone.n), sign) for value in sweep.values]
    still = [
        style.band(x.value, y, style.BLUE),
        style.line([0, 1], chance, style.GREY, "dot", 1.5),
        style.words([0.5], [np.mean(chance)], ["chance"], "bottom right"),
        style.line(
            x.value, y.value, style.BLUE, hovertext=hover, customdata=list(range(len(hover)))
        ),
    ]
    axes = (style.metric_axis(metric, [-0.03, 1.03]) for metric in (across, up))
    moving = [[style.ring(*point)] for point in zip(x.value, y.value, strict=True)]
    return Chart(title, style.layout(*axes, right=20), still, moving, _HEIGHT, overlaid=True)


def calibration_chart(found: Calibration) -> Chart:
    attribute, rate = found.attribute, found.positive_rate
    fullest = np.argsort(-np.isfinite(rate.value).sum(axis=1), kind="stable")[: len(_SYMBOLS)]
    traces = []
    for symbol, at in zip(_SYMBOLS, np.sort(fullest), strict=False):
        known, group = np.isfinite(rate.value[at]), attribute.groups[at]
        x, each, colour = (
            found.mean_score[at][known],
            rate[at][known],
            style.group_colour(at, group),
        )
        name = style.plain(formats.group_name(attribute.name, group), 30)
        if known.any():
            traces += [
                style.band(x, each, colour),
                style.line(x, each.value, colour, width=1.5),
                style.dots(x, each.value, colour, 9, symbol, name=name),
            ]
    axes = style.axis("Score"), style.axis("Share really positive", [0, 1], tickformat=".0%")
    title = f"Calibration by {attribute.name}: does a score mean the same for all?"
    return Chart(title, style.layout(*axes, legend=True), traces)


def ranking_chart(
    title: str, values: Mapping[str, float], measure: str, neutral: float = 0, tickformat: str = ""
) -> Chart:
    """The first few of some ranked columns, each joined to the value that would mean nothing."""
    names, shown = list(values)[:_MOST_ROWS], list(values.values())[:_MOST_ROWS]
    axis = style.axis(measure, style.span(neutral, shown), tickformat=tickformat)
    return dot_rows(
        title,
        names,
        {measure: (shown, style.BLUE, "circle")},
        axis,
        90 + 22 * max(len(names), 5),
        neutral,
    )
