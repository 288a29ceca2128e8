"""Precision against recall as the operating point moves, with fairness along each model."""

import numpy as np

from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.metrics.definitions import Metric
from fairshift.reporting.charts import style
from fairshift.reporting.charts.scene import Chart, Spec


def precision_recall_chart(
    result: Tradeoff, fairness: Metric, across: PathMetrics, point: int, height: int
) -> Chart:
    """It has a frame for each point, and then for each of this `point`'s settings `across`."""
    looks = {Metric.PRECISION: style.GREEN, fairness: style.RED}
    metrics, rankings = (Metric.RECALL, *looks), result.rankings
    recall, *heights = (rankings.estimate(metric).value for metric in metrics)

    up = style.share_span(*heights, *(across.estimates[metric].value for metric in looks))

    def lines(at: int, dash: str, width: float) -> list[Spec]:
        pairs = zip(heights, looks.values(), strict=True)
        return [style.line(recall[at], y[at], colour, dash, width) for y, colour in pairs]

    def marks(curve: PathMetrics, at: int) -> list[Spec]:
        x, *y = (curve.estimates[metric].value[at] for metric in metrics)
        return [
            style.line([x, x], up, style.GREY, width=1.5),
            style.dots([x, x], y, list(looks.values())),
        ]

    curve, chosen = result.metrics, lines(point, "solid", 2.5)
    names = {metric.label: colour for metric, colour in looks.items()}
    ends = np.array([y[-1, -1] for y in heights])
    still = [*lines(-1, "dot", 2), style.end_labels(1.01, ends, names, up, 0.09)]
    moving = [[*lines(at, "solid", 2.5), *marks(curve, at)] for at in range(len(curve.points))]
    moving += [[*chosen, *marks(across, at)] for at in range(len(across.points))]
    axes = (
        style.axis("Recall (dotted: unconstrained)", [-0.02, 1.02], tickformat=".0%"),
        style.axis("Share or ratio", up),
    )
    return Chart(
        "Precision and fairness against recall, as the operating point moves",
        style.layout(*axes, right=16 + 6 * len(fairness.label)),
        still,
        moving,
        height,
        overlaid=True,
        tab="Against recall",
    )
