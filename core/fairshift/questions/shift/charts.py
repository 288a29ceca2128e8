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
from fairshift.text import Cell, Column, Text

OLD = style.GREY
NEW = style.ORANGE
REWEIGHTED = style.BLUE
# Each line has a dash as well as a colour, so that no reader needs the colour.
METHOD_LOOKS = {
    Method.OLD_ONLY: (OLD, "dot"),
    Method.NEW_ONLY: (NEW, "dash"),
    Method.UNION: (style.PINK, "dashdot"),
    Method.AUGMENTED: (style.GREEN, "solid"),
}
_STAGE_LOOKS = ((OLD, "dot"), (NEW, "dash"), (REWEIGHTED, "solid"))
_MOST_COLUMNS = 10  # rows that a chart has room for
_MOST_COEFFICIENTS = 12  # likewise, in a taller chart
_LEAST_TICK_GAP = 0.2  # in powers of ten; nearer labels would collide


def moved_chart(drifts: Sequence[Drift]) -> Chart:
    """Return how far each column is from the new rows', before and after reweighting."""
    shown = drifts[:_MOST_COLUMNS]
    unweighted = [drift.distance(drift.old) for drift in shown]
    reweighted = [drift.distance(drift.reweighted) for drift in shown]
    series = {
        "unweighted": (unweighted, NEW, "circle"),
        "reweighted": (reweighted, REWEIGHTED, "diamond"),
    }
    axis = style.axis("Share of rows that differ", rangemode="tozero", tickformat=".1~%")
    return dot_rows(moved_title(drifts), [Column(drift.column) for drift in shown], series, axis)


def distribution_chart(drift: Drift) -> Chart:
    """Return one column's distribution in the old, the new and the reweighted old rows."""
    series = {
        "old": (drift.old, OLD, "square"),
        "new": (drift.new, NEW, "circle"),
        "reweighted": (drift.reweighted, REWEIGHTED, "diamond"),
    }
    measure = "Share of rows with the word" if drift.is_text else "Share of rows"
    axis = style.axis(measure, rangemode="tozero", tickformat=".1~%")
    title = Text("Distribution of {column}", column=Column(drift.column))
    return dot_rows(title, [Cell(name) for name in drift.bins], series, axis)


def weights_chart(weights: Floats) -> Chart:
    """Return a histogram of the old rows' importance weights, on a log2 axis."""
    edges = np.arange(-6, 6.5, 0.5) - 0.25  # so that a weight of 1 is in the middle of a bin
    log_weights = np.clip(np.log2(weights), edges[0], edges[-1])
    counts, _ = np.histogram(log_weights, edges)
    outline = style.line(
        np.repeat(edges, 2),
        [0, *np.repeat(counts, 2), 0],
        REWEIGHTED,
        width=1.5,
        fill="tozeroy",
        fillcolor=style.faded(REWEIGHTED, 0.4),
    )
    x_axis = style.axis(
        "Weight", tickvals=[-6, -3, 0, 3, 6], ticktext=["≤ 1/64", "1/8", "1", "8", "≥ 64"]
    )
    y_axis = style.axis("Old rows", rangemode="tozero")
    return Chart("The old rows' weights", style.layout(x_axis, y_axis), [outline])


def gains_chart(shift: Shift) -> Chart:
    """Return each method's gain in accuracy over the old model, with its 95% interval."""
    rivals = shift.comparison.rivals
    names = [with_flaw(rival.name, rival.flaw) for rival in rivals]
    gains = [shift.gain(rival) for rival in rivals]
    value, low, high = 100 * np.array([[gain.value, gain.low, gain.high] for gain in gains]).T
    rows = np.arange(len(rivals))
    x_axis = style.axis("Gain in accuracy (percentage points)", style.span(0, low, high))
    traces = [
        style.line([0, 0], [-1, len(rows)], OLD, "dot", 1.5),
        style.whiskers(low, high, rows),
        style.dots(value, rows, REWEIGHTED, 13),
    ]
    layout = style.layout(x_axis, style.name_axis(names))
    return Chart("Accuracy gained over the old model", layout, traces, height=260)


def learning_chart(curve: LearningCurve) -> Chart:
    """Return each method's accuracy against the number of new outcomes, on a log axis."""
    x = np.log10(curve.sizes)
    lines = {
        METHOD_NAMES[method]: (curve.accuracy[method], colour, dash)
        for method, (colour, dash) in METHOD_LOOKS.items()
    }
    # The last size is the number of labels at hand, which can crowd the round number before it.
    has_tick = np.append(np.diff(x) > _LEAST_TICK_GAP, True)
    axis = style.axis(
        "New outcomes trained on",
        style.span(x, pad=0.02),
        tickvals=x[has_tick].tolist(),
        ticktext=[f"{size:,}" for size in np.array(curve.sizes)[has_tick]],
    )
    return labelled_lines("Learning curve", x, lines, axis, Metric.ACCURACY, 260)


def coefficients_chart(coefficients: pd.DataFrame) -> Chart:
    """Return the first rows of `augmented_coefficients` as a dot plot."""
    shown = coefficients.head(_MOST_COEFFICIENTS)
    series = {
        "shared": (shown["shared"], REWEIGHTED, "diamond"),
        "on old rows": (shown["on old rows"], OLD, "square"),
        "on new rows": (shown["on new rows"], NEW, "circle"),
    }
    features = [Cell(name) for name in shown["feature"]]  # a name can hold a category or a word
    axis = style.axis("Effect on the log-odds of a positive", zeroline=True, zerolinecolor=OLD)
    return dot_rows("Effects that differ most", features, series, axis, 360)


def under_shift_charts(under_shift: FairnessUnderShift, fairness: Metric) -> list[Chart]:
    """Return the `fairness` figure, and accuracy, along each of the three frontiers."""
    return [
        _along_frontiers(under_shift, "Fairness along the frontier", fairness),
        _along_frontiers(under_shift, "Accuracy along the frontier", Metric.ACCURACY),
    ]


def _along_frontiers(under_shift: FairnessUnderShift, title: str, metric: Metric) -> Chart:
    """Each frontier has its own range of c, so x runs from 0, its strictest model, to 1."""
    x = np.linspace(0, 1, 51)
    lines = {}
    for name, stage, look in zip(STAGE_NAMES, under_shift.stages, _STAGE_LOOKS, strict=True):
        estimates = stage.metrics.estimates[metric]
        nearest_points = np.round(x * (len(estimates.value) - 1)).astype(int)
        resampled = estimates[nearest_points]
        if np.isfinite(resampled.value).any():
            lines[name] = (resampled, *look)
    axis = style.axis(
        "Position on the frontier",
        [-0.02, 1.02],
        tickvals=[0, 1],
        ticktext=["strictest", "unconstrained"],
    )
    return labelled_lines(title, x, lines, axis, metric, 280)
