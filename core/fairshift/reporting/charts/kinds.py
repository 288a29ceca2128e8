"""Two kinds of still chart that several pages use."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate
from fairshift.reporting.charts import style
from fairshift.reporting.charts.scene import Chart, Spec


def dot_rows(
    title: str,
    names: Sequence[str],
    series: Mapping[str, tuple[Any, str, str]],
    axis: Spec,
    height: int = 300,
    stem: float = np.nan,
) -> Chart:
    """One row for each name. `series` maps a legend's entry to its values, colour and symbol."""
    rows = np.arange(len(names))
    values = np.array([each for each, _, _ in series.values()], dtype=float)
    low, high = np.fmin(np.fmin.reduce(values), stem), np.fmax(np.fmax.reduce(values), stem)
    traces = [style.whiskers(low, high, rows, width=1)]
    for at, (label, (_, colour, symbol)) in enumerate(series.items()):
        hover = [
            style.plain(f"{n}, {label}: {v:.3g}") for n, v in zip(names, values[at], strict=True)
        ]
        size = 14 - 2 * at  # later dots are smaller, so that equal values stay visible
        traces.append(
            style.dots(
                values[at], rows, colour, size, symbol, name=style.plain(label), hovertext=hover
            )
        )
    layout = style.layout(axis, style.name_axis(names, 32), legend=len(series) > 1)
    return Chart(title, layout, traces, height=height)


def labelled_lines(
    title: str,
    x: Floats,
    lines: Mapping[str, tuple[Estimate, str, str]],
    axis: Spec,
    metric: Metric,
    height: int = 300,
) -> Chart:
    """`lines` maps a name to its estimate, colour and dash. Each is named where it ends."""
    up = style.span([], *(end for each, _, _ in lines.values() for end in (each.low, each.high)))
    traces = [style.band(x, each, colour) for each, colour, _ in lines.values()]
    traces += [style.line(x, each.value, colour, dash) for each, colour, dash in lines.values()]
    if lines:
        ends = np.array([each.value[-1] for each, _, _ in lines.values()])
        names = {name: colour for name, (_, colour, _) in lines.items()}
        traces.append(style.end_labels(x[-1], ends, names, up, 17 / (height - 70)))
    right = 14 + 7 * max(map(len, lines), default=0)
    return Chart(
        title, style.layout(axis, style.metric_axis(metric, up), right=right), traces, height=height
    )
