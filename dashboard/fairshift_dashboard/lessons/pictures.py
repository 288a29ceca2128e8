"""The tiles, charts and slider that several lessons share."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally
from fairshift.questions.shared.frontier_words import C_GLOSS, C_MEANING, C_NAME
from fairshift.render import formats, style
from fairshift.render.scene import Chart, Slider, Spec, Tile
from fairshift.text import Part

HEIGHT = 250  # pixels, so that slider, formula, chart and takeaway fit on a projector together
COLOUR_A = style.group_colour(0)
COLOUR_B = style.group_colour(1)
_DASHES = ("solid", "dash", "dot", "dashdot")  # so that lines differ by more than colour
_PIXELS_PER_LETTER = 7  # roughly, to leave a margin for the lines' names

Series = Mapping[str, tuple[Floats, str]]
"""By its name, each series' values and colour."""


def metric_tile(metric: Metric, counts: Counts | Tally) -> Tile:
    return Tile(metric.label, metric.meaning, formats.value(metric, counts.estimate(metric).value))


def share_tile(label: str, share: Any) -> Tile:
    return Tile(label, label, formats.percent(share))


def gap_tile(label: str, meaning: str, gap: float) -> Tile:
    """Return a tile with a difference between two rates, in percentage points."""
    return Tile(label, meaning, f"{100 * gap:.1f} pp")


def hidden_axis(low: float, high: float) -> Spec:
    return style.axis("", [low, high], visible=False)


def sweep_chart(
    title: Part,
    x: Any,
    lines: Series,
    x_axis: Spec,
    y_title: str,
    y_limits: Sequence[float] | None = None,
) -> Chart:
    """Return a chart of shares, with a dot on each line that follows the slider.

    `x` and each of the `lines` have one value for each frame.
    """
    shares = np.array([values for values, _ in lines.values()])  # by (line, frame)
    colours = [colour for _, colour in lines.values()]
    y_limits = y_limits or style.span(shares, pad=0.12)

    still = [
        style.line(x, values, colour, dash)
        for values, colour, dash in zip(shares, colours, _DASHES, strict=False)
    ]
    indented_names = {f"  {name}": colour for name, (_, colour) in lines.items()}
    still.append(style.end_labels(x[-1], shares[:, -1], indented_names, y_limits, room=0.08))
    moving = [
        [style.dots([position] * len(lines), heights, colours, 15)]
        for position, heights in zip(x, shares.T, strict=True)
    ]

    y_axis = style.axis(y_title, y_limits, tickformat=".0%")
    right_margin = 28 + _PIXELS_PER_LETTER * max(map(len, lines))
    return Chart(title, style.layout(x_axis, y_axis, right=right_margin), still, moving, HEIGHT)


def dumbbell_chart(title: Part, names: Sequence[str], pair: Series, x_axis: Spec) -> Chart:
    """Return a chart with a row for each name, on which a line joins the dots of two series.

    Each series' values are indexed by (frame, row).
    """
    rows = np.arange(len(names))
    first_name, second_name = pair
    first_values, first_colour = pair[first_name]
    second_values, second_colour = pair[second_name]
    moving = []
    for first, second in zip(first_values, second_values, strict=True):
        # The second mark is smaller, so that both show where they coincide.
        traces = [
            style.whiskers(first, second, rows),
            style.dots(first, rows, first_colour, 19, "circle", name=first_name),
            style.dots(second, rows, second_colour, 14, "diamond", name=second_name),
        ]
        moving.append(traces)
    layout = style.layout(x_axis, style.name_axis(names), legend=True)
    return Chart(title, layout, moving=moving, height=HEIGHT)


def c_slider(n_points: int) -> Slider:
    """Return a slider along a path of models, with c = 0 on the left as on the Trade-off page.

    Its value, which the address carries, counts from the unconstrained end.
    """
    values = list(reversed(range(n_points)))
    return Slider(C_NAME, C_MEANING, "0, strictest", "no constraint", values, C_GLOSS)


def c_at(path_of_c: Floats | Sequence[float], position: int) -> float:
    """Return c at this value of a `c_slider`. It is infinite at 0, where there is no constraint."""
    if position == 0:
        return math.inf
    return path_of_c[-1 - position]
