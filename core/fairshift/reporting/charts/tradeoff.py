"""The Trade-off page's scene."""

from collections.abc import Mapping

import numpy as np

from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.arrays import Floats
from fairshift.metrics.definitions import FOUR_FIFTHS, QUALITY, Metric
from fairshift.reporting.charts import style
from fairshift.reporting.charts.groups import group_rates_chart
from fairshift.reporting.charts.scene import Chart, Frame, Scene, Slider, Spec
from fairshift.reporting.charts.tiles import confusion_table, metric_tile
from fairshift.reporting.text import formats
from fairshift.reporting.text import tradeoff as words

HEIGHT = 265
_STRETCH = 0.4  # the width of the stretch past c = 0, as a share of the range of c
_TILES = (*QUALITY, Metric.IMPACT_RATIO)


def tradeoff_scene(
    curve: PathMetrics,
    quality: Metric,
    fairness: Metric,
    rivals: Mapping[str, PathMetrics] | None = None,
) -> Scene:
    """`rivals` names this curve and others, to overlay their frontiers."""
    if curve.points[-1].c is None:
        slider = Slider("Gap allowed", words.GAP_MEANING, "strictest", "unconstrained")
    else:
        slider = Slider("Fairness constraint c", words.C_MEANING, "strictest", "unconstrained")
    return Scene(
        [
            against_c_chart(curve, fairness),
            frontier_chart(curve, quality, fairness, rivals or {}),
            group_rates_chart(curve.counts, height=HEIGHT),
        ],
        [tradeoff_frame(curve, at, fairness) for at in range(len(curve.points))],
        slider,
    )


def tradeoff_frame(curve: PathMetrics, at: int, fairness: Metric) -> Frame:
    return Frame(
        words.point_label(curve.points[at]),
        words.headline(curve, at),
        words.movement(curve, at),
        next((notice.message for notice in curve.cautions(at)), ""),
        [
            metric_tile(f, curve.estimates[f][at], curve.change(f)[at])
            for f in dict.fromkeys((*_TILES, fairness))
        ],
        confusion_table(curve.counts.everyone[at], curve.outcome),
    )


def against_c_chart(curve: PathMetrics, fairness: Metric) -> Chart:
    cs, axis, stretch = _strictness(curve)
    looks = {
        Metric.PRECISION: (style.GREEN, "dash"),
        Metric.RECALL: (style.PINK, "dot"),
        fairness: (style.RED, "solid"),
    }
    values = np.array([curve.estimates[metric].value for metric in looks])
    still = stretch + [
        style.band(cs, curve.estimates[f], colour) for f, (colour, _) in looks.items()
    ]
    still += [
        style.line(cs, curve.estimates[f].value, *look, **_pickable(curve, f))
        for f, look in looks.items()
    ]
    names = {metric.label: colour for metric, (colour, _) in looks.items()}
    still.append(style.end_labels(cs[-1], values[:, -1], names, [0, 1], 0.08))
    colours = list(names.values())
    return Chart(
        "Precision, recall and fairness against "
        f"{'c' if curve.points[-1].c is not None else 'the gap'}",
        style.layout(
            axis,
            style.axis("Share or ratio", [-0.02, 1.04]),
            right=12 + 6 * len(fairness.label),
        ),
        still,
        [
            [style.line([c, c], [0, 1], style.GREY, width=1.5), style.dots([c] * 3, now, colours)]
            for c, now in zip(cs, values.T, strict=True)
        ],
        HEIGHT,
    )


def _strictness(curve: PathMetrics) -> tuple[Floats, Spec, list[Spec]]:
    """Each point's place along the axis, the axis, and the shading of any stretch past c = 0."""
    shares, largest = np.array([point.share for point in curve.points]), curve.points[-1].c
    if largest is None:
        return shares, style.axis("Share of the gap allowed", [-0.02, 1.02], tickformat=".0%"), []
    x = np.where(shares < 0, _STRETCH * shares, shares) * (largest or 1)
    axis = style.axis("c", style.span(x, pad=0.02))
    if x[0] >= 0:
        return x, axis, []
    shade = style.line(
        [x[0], 0, 0, x[0]],
        [0, 0, 1, 1],
        style.CLEAR,
        fill="toself",
        fillcolor=style.faded(style.GREY),
    )
    ticks = [0, float(f"{x[-1] / 2:.1g}"), float(f"{x[-1]:.2g}")]
    return (
        x,
        axis | {"tickvals": ticks},
        [shade, style.words([x[0]], [0.03], [" past c = 0"], "top right")],
    )


def frontier_chart(
    curve: PathMetrics, quality: Metric, fairness: Metric, rivals: Mapping[str, PathMetrics]
) -> Chart:
    x, y = curve.estimates[fairness], curve.estimates[quality]
    others = {
        name: (c.estimates[fairness].value, c.estimates[quality].value)
        for name, c in rivals.items()
        if c is not curve
    }
    across = style.span(x.value, x.low, x.high, *(each for each, _ in others.values()))
    up = style.span(y.value, y.low, y.high, *(each for _, each in others.values()), pad=0.12)
    named = next(({"name": name} for name, each in rivals.items() if each is curve), {})
    symbols = ["diamond" if point.is_past_zero else "circle" for point in curve.points]
    colours = [style.GREEN if point.is_past_zero else style.BLUE for point in curve.points]
    inward = "bottom left" if x.value[-1] > np.mean(across) else "bottom right"
    still = [
        *(style.line(*each, style.ORANGE, "dash", name=name) for name, each in others.items()),
        style.line(x.value, y.value, style.BLUE, width=1.5, **named),
        style.dots(x.value, y.value, colours, 7, symbols, **_pickable(curve, quality, fairness)),
        style.line([x.value[-1]] * 2, [y.value[-1], up[1]], style.BLUE, width=1),
        style.words(x.value[-1:], [up[1] - np.ptp(up) / 50], [" unconstrained "], inward),
    ]
    if fairness is Metric.IMPACT_RATIO and across[0] < FOUR_FIFTHS < across[1]:
        still += [
            style.line([FOUR_FIFTHS] * 2, up, style.GREY, "dot", 1.5),
            style.words([FOUR_FIFTHS], [up[0] + np.ptp(up) / 50], ["four-fifths "], "top left"),
        ]
    moving = [
        [
            style.line(
                [x.low[at], x.high[at], np.nan, x.value[at], x.value[at]],
                [y.value[at], y.value[at], np.nan, y.low[at], y.high[at]],
                style.RED,
                width=1.5,
            ),
            style.ring(x.value[at], y.value[at]),
        ]
        for at in range(len(curve.points))
    ]
    if not np.isfinite(x.value + y.value).any():
        still = [style.words([np.mean(across)], [np.mean(up)], ["undefined"], "middle center")]
    axes = style.metric_axis(fairness, across), style.metric_axis(quality, up)
    return Chart(
        "The frontier: click a point" + " (◆ is past c = 0)" * ("diamond" in symbols),
        style.layout(*axes, legend=bool(rivals)),
        still,
        moving,
        HEIGHT,
    )


def _pickable(curve: PathMetrics, *metrics: Metric) -> Spec:
    hover = [
        "<br>".join(
            [words.point_label(point)]
            + [f"{f.label} {formats.value(f, curve.estimates[f].value[at])}" for f in metrics]
        )
        for at, point in enumerate(curve.points)
    ]
    return {"customdata": list(range(len(hover))), "hovertext": hover}
