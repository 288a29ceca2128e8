"""The Shift page's charts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.cohort.drift import Drift
from fairshift.enums import Method
from fairshift.metrics.definitions import Metric
from fairshift.metrics.skill import with_flaw
from fairshift.questions.analysis.adaptation import METHOD_NAMES
from fairshift.questions.shift.analysis import Shift
from fairshift.questions.shift.details import LearningCurve
from fairshift.questions.shift.fairness import STAGE_NAMES, FairnessUnderShift
from fairshift.render import style
from fairshift.render.charts import dot_rows, labelled_lines
from fairshift.render.phrases import moved_title
from fairshift.render.scene import Chart

OLD, NEW, REWEIGHTED = style.GREY, style.ORANGE, style.BLUE
METHOD_LOOKS = {
    Method.OLD_ONLY: (OLD, "dot"),
    Method.NEW_ONLY: (NEW, "dash"),
    Method.UNION: (style.PINK, "dashdot"),
    Method.AUGMENTED: (style.GREEN, "solid"),
}
_STAGE_LOOKS = ((OLD, "dot"), (NEW, "dash"), (REWEIGHTED, "solid"))
_MOST_ROWS = 10


def moved_chart(drifts: Sequence[Drift]) -> Chart:
    shown = drifts[:_MOST_ROWS]
    series = {
        "as it is": ([d.distance(d.old) for d in shown], NEW, "circle"),
        "reweighted": ([d.distance(d.reweighted) for d in shown], REWEIGHTED, "diamond"),
    }
    axis = style.axis("Share of rows that differ", rangemode="tozero", tickformat=".1~%")
    return dot_rows(moved_title(drifts), [d.column for d in shown], series, axis)


def distribution_chart(drift: Drift) -> Chart:
    series = {
        "old": (drift.old, OLD, "square"),
        "new": (drift.new, NEW, "circle"),
        "reweighted": (drift.reweighted, REWEIGHTED, "diamond"),
    }
    title = "Share of rows with the word" if drift.is_text else "Share of rows"
    axis = style.axis(title, rangemode="tozero", tickformat=".1~%")
    return dot_rows(f"How {drift.column} moved", drift.bins, series, axis)


def weights_chart(weights: Floats) -> Chart:
    """A histogram of their logarithms."""
    edges = np.arange(-6, 6.5, 0.5) - 0.25
    counts, _ = np.histogram(np.clip(np.log2(weights), edges[0], edges[-1]), edges)
    steps = style.line(
        np.repeat(edges, 2),
        [0, *np.repeat(counts, 2), 0],
        REWEIGHTED,
        width=1.5,
        fill="tozeroy",
        fillcolor=style.faded(REWEIGHTED, 0.4),
    )
    ticks = {"tickvals": [-6, -3, 0, 3, 6], "ticktext": ["≤ 1/64", "1/8", "1", "8", "≥ 64"]}
    axes = style.axis("Weight", None, **ticks), style.axis("Old rows", rangemode="tozero")
    return Chart("The old rows' weights", style.layout(*axes), [steps])


def gains_chart(shift: Shift) -> Chart:
    gains = {with_flaw(each.name, each.flaw): shift.gain(each) for each in shift.comparison.rivals}
    value, low, high = 100 * np.array([[g.value, g.low, g.high] for g in gains.values()]).T
    rows = np.arange(len(gains))
    return Chart(
        "Accuracy gained over our old model",
        style.layout(
            style.axis("Points of accuracy", style.span(0, low, high)),
            style.name_axis(list(gains)),
        ),
        [
            style.line([0, 0], [-1, len(rows)], OLD, "dot", 1.5),
            style.whiskers(low, high, rows),
            style.dots(value, rows, REWEIGHTED, 13),
        ],
        height=260,
    )


def learning_chart(curve: LearningCurve) -> Chart:
    x = np.log10(curve.sizes)
    lines = {METHOD_NAMES[m]: (curve.accuracy[m], *look) for m, look in METHOD_LOOKS.items()}
    # The last size is the number of labels at hand, which can crowd the round number before it.
    shown = np.append(np.diff(x) > 0.2, True)
    ticks = {
        "tickvals": x[shown].tolist(),
        "ticktext": [f"{n:,}" for n in np.array(curve.sizes)[shown]],
    }
    axis = style.axis("New outcomes known", style.span(x, pad=0.02), **ticks)
    return labelled_lines("What new outcomes would buy", x, lines, axis, Metric.ACCURACY, 260)


def coefficients_chart(coefficients: pd.DataFrame) -> Chart:
    shown = coefficients.head(12)
    series = {
        "shared": (shown["shared"], REWEIGHTED, "diamond"),
        "on old rows": (shown["on old rows"], OLD, "square"),
        "on new rows": (shown["on new rows"], NEW, "circle"),
    }
    axis = style.axis("Effect on the log-odds of a positive", zeroline=True, zerolinecolor=OLD)
    return dot_rows("Effects that differ most", list(shown["feature"]), series, axis, 360)


def under_shift_charts(under_shift: FairnessUnderShift, fairness: Metric) -> list[Chart]:
    """Each stage has its own range of c, so they are drawn from strictest to unconstrained."""
    x = np.linspace(0, 1, 51)

    def chart(title: str, metric: Metric) -> Chart:
        lines = {}
        for name, stage, look in zip(STAGE_NAMES, under_shift.stages, _STAGE_LOOKS, strict=True):
            each = stage.metrics.estimates[metric]
            picked = each[np.round(x * (len(each.value) - 1)).astype(int)]
            if np.isfinite(picked.value).any():
                lines[name] = (picked, *look)
        ticks = {"tickvals": [0, 1], "ticktext": ["strictest", "unconstrained"]}
        axis = style.axis("Fairness constraint", [-0.02, 1.02], **ticks)
        return labelled_lines(title, x, lines, axis, metric, 280)

    return [
        chart("Fairness along the frontier", fairness),
        chart("Accuracy along the frontier", Metric.ACCURACY),
    ]
