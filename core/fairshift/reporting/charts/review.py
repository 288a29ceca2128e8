"""The charts of a review."""

import numpy as np

from fairshift.analyses.review.board import Panel, path_metrics
from fairshift.analyses.review.pins import PinRecord
from fairshift.metrics.definitions import Metric, notion_metric
from fairshift.reporting.charts import style
from fairshift.reporting.charts.frontier import frontier_chart
from fairshift.reporting.charts.groups import group_rates_chart
from fairshift.reporting.charts.scene import Chart, Scene, Slider
from fairshift.reporting.charts.tradeoff import path_frame
from fairshift.reporting.text.review import baseline_name
from fairshift.reporting.text.tradeoff import point_label


def pins_chart(panel: Panel) -> Chart | None:
    """Each pin's accuracy against its fairness, on the frontier that it came from."""
    named = [(record.name, record.counts()) for record in panel.pins]
    named += [(baseline_name(panel.pins[0]), panel.baseline)] if panel.baseline else []
    metrics = (Metric.IMPACT_RATIO, Metric.ACCURACY)
    x, y = np.array([[counts.estimate(f).value for f in metrics] for _, counts in named]).T
    if len(named) < 2 or not np.isfinite(x + y).any():
        return None
    lines = [
        np.array(each, float).T for each in dict.fromkeys(s.frontier for s in panel.pins) if each
    ]
    traces = [style.line(across, up, style.GREY, width=1) for across, up in lines]
    symbols = ("circle", "square", "diamond", "triangle-up", "x", "cross", "star")
    traces += [
        style.dots(
            x[[at]],
            y[[at]],
            style.group_colour(at),
            15,
            symbols[at % len(symbols)],
            name=style.plain(name, 40),
        )
        for at, (name, _) in enumerate(named)
    ]
    across, up = (
        style.span(values, *(line[axis] for line in lines)) for axis, values in enumerate((x, y))
    )
    axes = style.metric_axis(metrics[0], across), style.metric_axis(metrics[1], up)
    return Chart(
        "Accuracy against fairness; grey lines are the frontiers",
        style.layout(*axes, legend=True),
        traces,
        height=330,
    )


def groups_chart(record: PinRecord) -> Chart | None:
    counts = record.counts()
    if not counts.breakdowns:
        return None
    return group_rates_chart(counts[None], f"Each group under “{record.name}”", height=330)


def pinned_scene(record: PinRecord, target: float) -> Scene:
    """A report's slider along the frontier that a pin came from."""
    curve, fairness = path_metrics(record), notion_metric(record.settings.notion)
    frames = [
        path_frame(
            curve,
            at,
            fairness,
            target,
            "the pinned setting" if at == record.index else point_label(p),
        )
        for at, p in enumerate(curve.points)
    ]
    charts = [frontier_chart(curve, Metric.ACCURACY, fairness, {}, None, target)]
    if curve.counts.breakdowns:
        charts.append(group_rates_chart(curve.counts, height=charts[0].height))
    meaning = "How hard the model is made to close the gap between groups."
    return Scene(charts, frames, Slider("Fairness", meaning, "strictest", "unconstrained"))
