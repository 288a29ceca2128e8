"""The Shift page's charts."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairshift.arrays import Floats
from fairshift.cohort.drift import Drift
from fairshift.enums import Method
from fairshift.metrics.definitions import Metric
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
_HEIGHT = 260  # pixels; a laptop has this much left under the card, the controls and a warning
_MOST_ROWS = 8  # that a chart of that height has room for
_LONGEST_METHOD = 40  # characters; enough for the longest name with its mark
_LEAST_TICK_GAP = 0.2  # in powers of ten; nearer labels would collide


def moved_chart(drifts: Sequence[Drift]) -> Chart:
    """Return how far each column is from the new rows', before and after reweighting."""
    shown = drifts[:_MOST_ROWS]
    unweighted = [drift.distance(drift.old) for drift in shown]
    reweighted = [drift.distance(drift.reweighted) for drift in shown]
    series = {
        "unweighted": (unweighted, NEW, "circle"),
        "reweighted": (reweighted, REWEIGHTED, "diamond"),
    }
    axis = style.axis("Share of rows that differ", rangemode="tozero", tickformat=".1~%")
    columns = [Column(drift.column) for drift in shown]
    return dot_rows(moved_title(drifts), columns, series, axis, _HEIGHT)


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
    return dot_rows(title, [Cell(name) for name in drift.bins], series, axis, _HEIGHT)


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
    return Chart("The old rows' weights", style.layout(x_axis, y_axis), [outline], height=_HEIGHT)


def gains_chart(shift: Shift) -> Chart:
    """Return each method's change from the old model in the figure that chooses, with its CI."""
    rivals = shift.comparison.rivals
    names = [f"{rival.name} (not usable)" if rival.flaw else rival.name for rival in rivals]
    changes = [shift.criterion_change(rival) for rival in rivals]
    ends = np.array([[change.value, change.low, change.high] for change in changes]).T
    if shift.operating_point.costs:
        title = "Cost, against the old model"
        measure = "Change in cost for each 1,000 people (lower is better)"
        value, low, high = ends
    else:
        title = "Balanced accuracy, against the old model"
        measure = "Gain in balanced accuracy (percentage points)"
        value, low, high = 100 * ends
    rows = np.arange(len(rivals))
    x_axis = style.axis(measure, style.span(0, low, high))
    traces = [
        style.line([0, 0], [-1, len(rows)], OLD, "dot", 1.5),
        style.whiskers(low, high, rows),
        style.dots(value, rows, REWEIGHTED, 13),
    ]
    layout = style.layout(x_axis, style.name_axis(names, _LONGEST_METHOD))
    return Chart(title, layout, traces, height=_HEIGHT)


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
    return labelled_lines("Learning curve", x, lines, axis, Metric.ACCURACY, _HEIGHT)


def copies_chart(coefficients: pd.DataFrame) -> Chart:
    """Return the three copies' coefficients, for the most important `augmented_coefficients`."""
    looks = {
        "shared": (REWEIGHTED, "diamond"),
        "old only": (OLD, "square"),
        "new only": (NEW, "circle"),
    }
    shown = coefficients.nlargest(_MOST_ROWS, "importance")
    return _coefficient_dots("The three copies of the features that matter most", shown, looks)


def effects_chart(coefficients: pd.DataFrame) -> Chart:
    """Return the whole effect in each population, for the first `augmented_coefficients`."""
    looks = {"on old rows": (OLD, "square"), "on new rows": (NEW, "circle")}
    return _coefficient_dots("Effects that differ most", coefficients.head(_MOST_ROWS), looks)


def _coefficient_dots(
    title: str, shown: pd.DataFrame, looks: Mapping[str, tuple[str, str]]
) -> Chart:
    """`looks` has a colour and a symbol for each column to draw."""
    series = {name: (shown[name], *look) for name, look in looks.items()}
    features = [Cell(name) for name in shown["feature"]]  # a name can hold a category or a word
    axis = style.axis("Effect on the log-odds of a positive", zeroline=True, zerolinecolor=OLD)
    return dot_rows(title, features, series, axis, _HEIGHT)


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
