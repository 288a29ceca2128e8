"""Quality against fairness, along a path of models."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.metrics.definitions import FOUR_FIFTHS, Metric
from fairshift.metrics.rates import Estimate
from fairshift.reporting.charts import style
from fairshift.reporting.charts.scene import Chart, Spec
from fairshift.reporting.text import formats
from fairshift.reporting.text.tradeoff import point_label

_HEIGHT = 250
_KEYS = {"diamond": "◆ is past c = 0", "x": "✕ has no skill"}


def frontier_chart(
    curve: PathMetrics,
    quality: Metric,
    fairness: Metric,
    rivals: Mapping[str, PathMetrics],
    across: PathMetrics | None = None,
    target: float = FOUR_FIFTHS,
) -> Chart:
    """It has a frame for each point, and then for each of the settings `across`."""
    x, y = curve.estimates[fairness], curve.estimates[quality]
    others = {
        name: (c.estimates[fairness].value, c.estimates[quality].value)
        for name, c in rivals.items()
        if c is not curve
    }
    today = (
        [curve.baseline[0].estimate(m).value for m in (fairness, quality)]
        if curve.is_against_today
        else [np.nan] * 2
    )
    wide = style.span(today[0], x.value, x.low, x.high, *(each for each, _ in others.values()))
    up = style.span(
        today[1], y.value, y.low, y.high, *(each for _, each in others.values()), pad=0.12
    )
    named = next(({"name": name} for name, each in rivals.items() if each is curve), {})
    past_zero = np.array([point.is_past_zero for point in curve.points])
    symbols = np.select([curve.is_useless, past_zero], ["x", "diamond"], "circle").tolist()
    colours = np.select([curve.is_useless, past_zero], [style.GREY, style.GREEN], style.BLUE)
    inward = "bottom left" if x.value[-1] > np.mean(wide) else "bottom right"
    still = [
        *(style.line(*each, style.ORANGE, "dash", name=name) for name, each in others.items()),
        style.line(x.value, y.value, style.BLUE, width=1.5, **named),
        style.dots(
            x.value, y.value, colours.tolist(), 7, symbols, **pickable(curve, quality, fairness)
        ),
        style.line([x.value[-1]] * 2, [y.value[-1], up[1]], style.BLUE, width=1),
        style.words(x.value[-1:], [up[1] - np.ptp(up) / 50], [" unconstrained "], inward),
    ]
    if curve.is_against_today:
        still += today_mark(float(today[0]), float(today[1]), wide)
    if fairness is Metric.IMPACT_RATIO:
        still += target_line(target, wide, up)
    if not np.isfinite(x.value + y.value).any():
        still = [style.words([np.mean(wide)], [np.mean(up)], ["undefined"], "middle center")]
    moving = [
        _marker(each.estimates[fairness][at], each.estimates[quality][at], wide, up)
        for each in filter(None, (curve, across))
        for at in range(len(each.points))
    ]
    keys = [key for symbol, key in _KEYS.items() if symbol in symbols]
    return Chart(
        f"The frontier ({'; '.join(keys)})" if keys else "The frontier: click a point",
        style.layout(
            style.metric_axis(fairness, wide), style.metric_axis(quality, up), legend=bool(rivals)
        ),
        still,
        moving,
        _HEIGHT,
        overlaid=True,
    )


def today_mark(x: float, y: float, wide: Sequence[float]) -> list[Spec]:
    side = "top left" if x > np.mean(wide) else "bottom right"
    return [style.dots([x], [y], style.RED, 15, "star"), style.words([x], [y], ["  today  "], side)]


def target_line(target: float, wide: Sequence[float], up: Sequence[float]) -> list[Spec]:
    if not wide[0] < target < wide[1]:
        return []
    side = "top left" if np.mean(wide) < target else "top right"
    name = " four-fifths " if target == FOUR_FIFTHS else f" target {target:g} "
    return [
        style.line([target] * 2, up, style.GREY, "dot", 1.5),
        style.words([target], [up[0] + np.ptp(up) / 50], [name], side),
    ]


def _marker(x: Estimate, y: Estimate, wide: Sequence[float], up: Sequence[float]) -> list[Spec]:
    """A ring with its intervals. At another operating point it may lie off the axes, and hides."""
    inside = wide[0] <= x.value <= wide[1] and up[0] <= y.value <= up[1]
    hidden = 0.0 if inside else np.nan
    cross = style.line(
        np.array([x.low, x.high, np.nan, x.value, x.value]).clip(wide[0], wide[1]) + hidden,
        np.array([y.value, y.value, np.nan, y.low, y.high]).clip(up[0], up[1]),
        style.RED,
        width=1.5,
    )
    return [cross, style.ring(x.value + hidden, y.value)]


def pickable(curve: PathMetrics, *metrics: Metric) -> Spec:
    """Lets a click on a point move the first slider there."""
    hover = [
        "<br>".join(
            [point_label(point)]
            + [f"{m.label} {formats.value(m, curve.estimates[m].value[at])}" for m in metrics]
        )
        for at, point in enumerate(curve.points)
    ]
    return {"customdata": list(range(len(hover))), "hovertext": hover}
