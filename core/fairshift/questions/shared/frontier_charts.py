"""A frontier's charts, with a frame for each step of both sliders."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.rates import Estimate
from fairshift.metrics.standard import Criterion, Standard
from fairshift.models.model_path import Point
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.shared.frontier_words import (
    STRICTNESS,
    STRICTNESS_OF_C,
    point_label,
)
from fairshift.questions.shared.inside import reversal_at
from fairshift.questions.shared.setting_card import setting_card
from fairshift.render import formats, style
from fairshift.render.charts import fairness_axis, notion_rates_charts, target_line
from fairshift.render.phrases import ON_RELEASE, PRECISION_IS_RECALL, step_label
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec
from fairshift.render.tiles import confusion_table, cost_tile, cutoff_slider, loss_tile, metric_tile

_STRETCH = 0.4  # the width of the stretch past c = 0, as a share of the range of c
COUNTS_TITLE = "The people behind these figures"
HEIGHT = 236
_KEYS = {"diamond": "◆ is past c = 0", "x": "✕ has no skill"}


def tradeoff_scene(
    result: Tradeoff,
    point: int,
    standard: Standard,
    quality: Metric = Metric.ACCURACY,
    fairness: Metric | None = None,
    rivals: Mapping[str, PathMetrics] | None = None,
) -> Scene:
    """Frames along the path at the present cutoff, then along the cutoff at this `point`.

    The charts follow the standard, unless they are given another figure of `fairness`.
    `rivals` names this frontier and others, to overlay them.
    """
    curve, across = result.metrics, result.along_cutoff(point)
    applicants, cutoff = result.applicants, result.frontier.cutoff
    is_labels = result.settings.operating_point.rate == "labels"
    criterion = standard.main
    fairness = fairness or criterion.metric
    findings = [curve.finding(at, standard) for at in range(len(curve.points))]
    meeting = curve.meeting(standard)
    aside, frames = PRECISION_IS_RECALL * is_labels, []
    for at, finding in enumerate(findings):
        label, turned = point_label(curve.points[at]), reversal_at(result, at)
        frames.append(path_frame(curve, at, finding, meeting, label, aside, turned, quality))
    aside, turned = ON_RELEASE * curve.points[point].follows_cutoff, reversal_at(result, point)
    for at, value in enumerate(across.values):
        label, finding = step_label(cutoff.holds, value, applicants), across.finding(at, standard)
        frames.append(path_frame(across, at, finding, None, label, aside, turned, quality))
    return Scene(
        [
            against_c_chart(curve, fairness, across, point),
            precision_recall_chart(result, fairness, across, point, HEIGHT),
            frontier_chart(curve, quality, fairness, rivals or {}, across, criterion),
            *([_groups_chart(curve, across, criterion)] if curve.counts.breakdowns else []),
        ],
        frames,
        path_slider(curve.points),
        cutoff_slider(cutoff.holds, across.values),
        COUNTS_TITLE,
    )


def path_slider(points: Sequence[Point]) -> Slider:
    meaning = STRICTNESS if points[-1].c is None else STRICTNESS_OF_C
    return Slider("Fairness constraint", meaning, "strictest", "none")


def _groups_chart(curve: PathMetrics, across: PathMetrics, criterion: Criterion) -> Chart:
    """Along the path the rates stay close, so each slider gets an axis that suits it."""
    near, wide = (
        notion_rates_charts(each.counts, criterion, HEIGHT)[0] for each in (curve, across)
    )
    moving = [*near.moving, *wide.moving]
    return replace(near, moving=moving, second_range=wide.layout["xaxis"]["range"])


def path_frame(
    curve: PathMetrics,
    at: int,
    finding: Finding,
    meeting: Mask | None,
    label: str,
    aside: str = "",
    turned: str = "",
    quality: Metric = Metric.ACCURACY,
) -> Frame:
    """The card has the figure of fairness, so the tiles are about quality alone."""
    everyone = curve.counts.everyone[at]
    # With outcomes missing, a change among the rest can have the wrong sign.
    unknown = QUALITY if everyone.favours_unlabelled else ()
    has_loss_tile = curve.costs or curve.is_against_today
    shown = list(dict.fromkeys((quality, Metric.PRECISION, Metric.RECALL, *QUALITY)))
    shown = shown[: 3 if has_loss_tile else 4]
    tiles = [
        metric_tile(
            each, curve.estimates[each][at], None if each in unknown else curve.changes[each][at]
        )
        for each in shown
    ]
    if curve.costs:
        tiles.append(cost_tile(everyone, curve.costs, curve.cost[1][at]))
    elif curve.is_against_today:
        loss = curve.losses[at] if curve.losses else None
        tiles.append(loss_tile(everyone, curve.baseline.everyone[at], loss))
    warning = " ".join([*(notice.message for notice in curve.cautions[at][:1]), turned]).strip()
    frame = Frame(label, "", aside, warning, tiles, confusion_table(everyone, curve.outcome))
    card = setting_card(curve, at, finding, meeting)
    return replace(frame, card=card)


def against_c_chart(curve: PathMetrics, fairness: Metric, across: PathMetrics, point: int) -> Chart:
    looks = {
        Metric.PRECISION: (style.GREEN, "dash"),
        Metric.RECALL: (style.PINK, "dot"),
        fairness: (style.RED, "solid"),
    }
    values, moved = (np.array([each.estimates[m].value for m in looks]) for each in (curve, across))
    up = style.share_span(*(curve.estimates[metric].low for metric in looks), values)
    cs, axis, stretch = _strictness(curve, up[0])
    still = stretch + [style.band(cs, curve.estimates[m], look[0]) for m, look in looks.items()]
    still += [
        style.line(cs, curve.estimates[m].value, *look, **pickable(curve, m))
        for m, look in looks.items()
    ]
    names = {metric.label: colour for metric, (colour, _) in looks.items()}
    still.append(style.end_labels(cs[-1], values[:, -1], names, up, 0.09))
    moved = np.where(moved < up[0], np.nan, moved)
    colours, against = list(names.values()), "strictness" if curve.points[-1].c is None else "c"
    places = zip(
        [*cs, *[cs[point]] * len(across.values)], np.hstack([values, moved]).T, strict=True
    )
    return Chart(
        f"Precision, recall and fairness against {against}",
        style.layout(axis, style.axis("Share or ratio", up), right=12 + 6 * len(fairness.label)),
        still,
        [
            [style.line([c, c], up, style.GREY, width=1.5), style.dots([c] * 3, now, colours)]
            for c, now in places
        ],
        HEIGHT,
        overlaid=True,
        tab=f"Figures against {against}",
    )


def _strictness(curve: PathMetrics, bottom: float) -> tuple[Floats, Spec, list[Spec]]:
    """Each point's place along the axis, the axis, and the shading of any stretch past c = 0."""
    shares, largest = np.array([point.share for point in curve.points]), curve.points[-1].c
    if largest is None:
        return 100 * (1 - shares), style.axis("Strictness", [102, -2]), []
    x = np.where(shares < 0, _STRETCH * shares, shares) * (largest or 1)
    axis = style.axis("c, a cap on the gap in scores", style.span(x, pad=0.02))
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
    label = style.words([x[0]], [bottom], [" past c = 0"], "top right")
    return x, axis | {"tickvals": ticks}, [shade, label]


def frontier_chart(
    curve: PathMetrics,
    quality: Metric,
    fairness: Metric,
    rivals: Mapping[str, PathMetrics],
    across: PathMetrics | None,
    criterion: Criterion,
) -> Chart:
    """It has a frame for each point, and then for each of the settings `across`."""
    in_money = bool(curve.dearer) and not curve.counts.everyone.favours_unlabelled.any()

    def heights(each: PathMetrics) -> Estimate:
        return each.cost_estimate if in_money else each.estimates[quality]

    x, y = curve.estimates[fairness], heights(curve)
    others = {
        name: (c.estimates[fairness].value, heights(c).value)
        for name, c in rivals.items()
        if c is not curve
    }
    today = (
        [float(curve.baseline[0].estimate(m).value) for m in (fairness, quality)]
        if curve.is_against_today
        else [np.nan] * 2
    )
    today[1] = curve.cost[1][0] if in_money and curve.is_against_today else today[1]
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
        style.words(x.value[-1:], [up[1] - np.ptp(up) / 50], [" no constraint "], inward),
    ]
    if curve.is_against_today:
        still += today_mark(float(today[0]), float(today[1]), wide)
    if fairness is criterion.metric:
        still += target_line(criterion, wide, up)
    if not np.isfinite(x.value + y.value).any():
        still = [style.words([np.mean(wide)], [np.mean(up)], ["undefined"], "middle center")]
    moving = [
        _marker(each.estimates[fairness][at], heights(each)[at], wide, up)
        for each in filter(None, (curve, across))
        for at in range(len(each.points))
    ]
    keys = [key for symbol, key in _KEYS.items() if symbol in symbols]
    return Chart(
        f"The frontier ({'; '.join(keys)})" if keys else "The frontier: click a point",
        style.layout(
            fairness_axis(fairness, wide, curve.counts),
            style.axis("Cost for each 1,000", up) if in_money else style.metric_axis(quality, up),
            legend=bool(rivals),
        ),
        still,
        moving,
        HEIGHT,
        overlaid=True,
    )


def today_mark(x: float, y: float, wide: Sequence[float]) -> list[Spec]:
    side = "top left" if x > np.mean(wide) else "bottom right"
    return [style.dots([x], [y], style.RED, 15, "star"), style.words([x], [y], ["  today  "], side)]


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
        style.axis("Recall (dotted: no constraint)", [-0.02, 1.02], tickformat=".0%"),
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
