"""The parts that the lessons' pictures share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.tally import Tally
from fairshift.questions.shared.frontier_words import C_MEANING
from fairshift.render import formats, style
from fairshift.render.scene import Chart, Slider, Spec, Tile

HEIGHT = 280
A, B = style.group_colour(0), style.group_colour(1)
_DASHES = ("solid", "dash", "dot", "dashdot")


def tile(metric: Metric, of: Counts | Tally) -> Tile:
    return Tile(metric.label, metric.meaning, formats.value(metric, of.estimate(metric).value))


def share_tile(label: str, share: Any) -> Tile:
    return Tile(label, label, formats.percent(share))


def hidden_axis(low: float, high: float) -> Spec:
    return style.axis("", [low, high], visible=False)


def sweep_chart(
    title: str,
    x: Any,
    lines: Mapping[str, tuple[Floats, str]],
    across: Spec,
    up: str,
    limits: Sequence[float] | None = None,
) -> Chart:
    """Named lines of shares, with a dot on each that follows the slider."""
    values, colours = np.array([each for each, _ in lines.values()]), [c for _, c in lines.values()]
    limits = limits or style.span(values, pad=0.12)
    still = [
        style.line(x, *each, dash) for each, dash in zip(lines.values(), _DASHES, strict=False)
    ]
    names = {f"  {name}": colour for name, (_, colour) in lines.items()}
    still.append(style.end_labels(x[-1], values[:, -1], names, limits, 0.08))
    layout = style.layout(
        across, style.axis(up, limits, tickformat=".0%"), right=28 + 7 * max(map(len, lines))
    )
    moving = [
        [style.dots([at] * len(lines), now, colours, 15)]
        for at, now in zip(x, values.T, strict=True)
    ]
    return Chart(title, layout, still, moving, HEIGHT)


def paired_rows(
    title: str, names: Sequence[str], series: Mapping[str, tuple[Floats, str]], axis: Spec
) -> Chart:
    """Two dots on each row, joined by a line. Each series is indexed by (frame, row)."""
    rows, ((first, _), (second, _)) = np.arange(len(names)), series.values()
    moving = [
        [
            style.whiskers(first[at], second[at], rows),
            *(
                style.dots(values[at], rows, colour, size, symbol, name=name)
                for (name, (values, colour)), size, symbol in zip(
                    series.items(), (19, 14), ("circle", "diamond"), strict=True
                )
            ),
        ]
        for at in range(len(first))
    ]
    return Chart(
        title, style.layout(axis, style.name_axis(names), legend=True), moving=moving, height=HEIGHT
    )


def c_slider(points: int) -> Slider:
    """Strictest on the left, as on the Trade-off page. An address counts from the other end."""
    steps = list(range(points))[::-1]
    return Slider("Constraint c", C_MEANING, "strictest", "none", steps)
