"""The Trade-off page's scene."""

import numpy as np

from fairshift.analyses.curve import Curve
from fairshift.dashboard.charts import style
from fairshift.dashboard.charts.groups import group_rates_chart
from fairshift.dashboard.charts.scene import Chart, Frame, Scene, Slider, Spec
from fairshift.dashboard.charts.tiles import confusion_table, figure_tile
from fairshift.dashboard.text import formats
from fairshift.dashboard.text import tradeoff as words
from fairshift.metrics.figures import FOUR_FIFTHS, QUALITY, Figure

HEIGHT = 265
_TILES = (*QUALITY, Figure.IMPACT_RATIO)


def tradeoff_scene(curve: Curve, quality: Figure, fairness: Figure) -> Scene:
    return Scene(
        [
            against_c_chart(curve, fairness),
            frontier_chart(curve, quality, fairness),
            group_rates_chart(curve.counts, height=HEIGHT),
        ],
        [tradeoff_frame(curve, at) for at in range(len(curve.points))],
        Slider("Fairness constraint c", words.C_MEANING, "strictest", "unconstrained"),
    )


def tradeoff_frame(curve: Curve, at: int) -> Frame:
    return Frame(
        words.point_label(curve.points[at]),
        words.headline(curve, at),
        words.movement(curve, at),
        next((notice.message for notice in curve.cautions(at)), ""),
        [figure_tile(f, curve.estimates[f][at], curve.change(f)[at]) for f in _TILES],
        confusion_table(curve.counts.everyone[at], curve.outcome),
    )


def against_c_chart(curve: Curve, fairness: Figure) -> Chart:
    cs = np.array([point.c for point in curve.points])
    looks = {
        Figure.PRECISION: (style.GREEN, "dash"),
        Figure.RECALL: (style.PINK, "dot"),
        fairness: (style.RED, "solid"),
    }
    values = np.array([curve.estimates[figure].value for figure in looks])
    still = [style.band(cs, curve.estimates[f], colour) for f, (colour, _) in looks.items()]
    still += [
        style.line(cs, curve.estimates[f].value, *look, **_pickable(curve, f))
        for f, look in looks.items()
    ]
    still.append(style.end_labels(cs[-1], values[:, -1], [f.label for f in looks], [0, 1], 0.08))
    colours = [colour for colour, _ in looks.values()]
    return Chart(
        "Precision, recall and fairness against c",
        style.layout(
            style.axis("c", style.span(cs, pad=0.02)),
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


def frontier_chart(curve: Curve, quality: Figure, fairness: Figure) -> Chart:
    x, y = curve.estimates[fairness], curve.estimates[quality]
    across, up = style.span(x.value, x.low, x.high), style.span(y.value, y.low, y.high, pad=0.12)
    inward = "bottom left" if x.value[-1] > np.mean(across) else "bottom right"
    still = [
        style.line(x.value, y.value, style.BLUE, width=1.5),
        style.dots(x.value, y.value, style.BLUE, 7, **_pickable(curve, quality, fairness)),
        style.line([x.value[-1]] * 2, [y.value[-1], up[1]], style.BLUE, width=1),
        style.words(x.value[-1:], [up[1] - np.ptp(up) / 50], [" unconstrained "], inward),
    ]
    if fairness is Figure.IMPACT_RATIO and across[0] < FOUR_FIFTHS < across[1]:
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
    axes = style.figure_axis(fairness, across), style.figure_axis(quality, up)
    return Chart("The frontier: click a point", style.layout(*axes), still, moving, HEIGHT)


def _pickable(curve: Curve, *figures: Figure) -> Spec:
    hover = [
        "<br>".join(
            [words.point_label(point)]
            + [f"{f.label} {formats.value(f, curve.estimates[f].value[at])}" for f in figures]
        )
        for at, point in enumerate(curve.points)
    ]
    return {"customdata": list(range(len(hover))), "hovertext": hover}
