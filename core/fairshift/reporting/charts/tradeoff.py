"""The Trade-off page's scene."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fairshift.analyses.tradeoff.analysis import Tradeoff
from fairshift.analyses.tradeoff.path_metrics import PathMetrics
from fairshift.arrays import Floats
from fairshift.metrics.definitions import FOUR_FIFTHS, QUALITY, Metric
from fairshift.reporting.charts import style
from fairshift.reporting.charts.frontier import frontier_chart, pickable
from fairshift.reporting.charts.groups import group_rates_chart
from fairshift.reporting.charts.precision_recall import precision_recall_chart
from fairshift.reporting.charts.scene import Chart, Frame, Scene, Slider, Spec
from fairshift.reporting.charts.tiles import (
    confusion_table,
    cost_tile,
    cutoff_slider,
    loss_tile,
    metric_tile,
)
from fairshift.reporting.text import operating
from fairshift.reporting.text import tradeoff as words

HEIGHT = 250
_STRETCH = 0.4  # the width of the stretch past c = 0, as a share of the range of c
_TILES = (*QUALITY, Metric.IMPACT_RATIO)


def tradeoff_scene(
    result: Tradeoff,
    point: int,
    quality: Metric = Metric.ACCURACY,
    fairness: Metric = Metric.IMPACT_RATIO,
    rivals: Mapping[str, PathMetrics] | None = None,
    target: float = FOUR_FIFTHS,
) -> Scene:
    """Frames along the path at the present cutoff, then along the cutoff at this `point`.

    `rivals` names this frontier and others, to overlay them.
    """
    curve, across = result.metrics, result.along_cutoff(point)
    name, meaning = ("Gap allowed", words.GAP_MEANING)
    if curve.points[-1].c is not None:
        name, meaning = "Fairness constraint c", words.C_MEANING
    applicants, cutoff = len(result.split.applicants(result.cohort)), result.frontier.cutoff
    is_labels = result.settings.operating_point.rate == "labels"
    frames = [
        path_frame(
            curve,
            at,
            fairness,
            target,
            words.point_label(each),
            operating.PRECISION_IS_RECALL * is_labels,
        )
        for at, each in enumerate(curve.points)
    ]
    anew = operating.ON_RELEASE * curve.points[point].follows_cutoff
    frames += [
        path_frame(
            across,
            at,
            fairness,
            target,
            operating.step_label(cutoff.holds, value, applicants),
            anew,
        )
        for at, value in enumerate(across.values)
    ]
    return Scene(
        [
            against_c_chart(curve, fairness, across, point),
            precision_recall_chart(result, fairness, across, point, HEIGHT),
            frontier_chart(curve, quality, fairness, rivals or {}, across, target),
            _groups_chart(curve, across),
        ],
        frames,
        Slider(name, meaning, "strictest", "unconstrained"),
        cutoff_slider(cutoff.holds, across.values),
    )


def _groups_chart(curve: PathMetrics, across: PathMetrics) -> Chart:
    """Along the path the rates stay close, so each slider gets an axis that suits it."""
    near, wide = (group_rates_chart(each.counts, height=HEIGHT) for each in (curve, across))
    moving = [*near.moving, *wide.moving]
    return replace(near, moving=moving, second_range=wide.layout["xaxis"]["range"])


def path_frame(
    curve: PathMetrics, at: int, fairness: Metric, target: float, label: str, aside: str = ""
) -> Frame:
    everyone, finding = curve.counts.everyone[at], curve.finding(at, target)
    # With outcomes missing, a change among the rest can have the wrong sign.
    unknown = QUALITY if everyone.favours_unlabelled else ()
    tiles = [
        metric_tile(
            each, curve.estimates[each][at], None if each in unknown else curve.changes[each][at]
        )
        for each in dict.fromkeys((*_TILES, fairness))
    ]
    if curve.costs:
        tiles[_TILES.index(Metric.F1)] = cost_tile(everyone, curve.costs, curve.cost[1][at])
    elif curve.is_against_today:
        tiles[_TILES.index(Metric.F1)] = loss_tile(
            everyone, curve.baseline.everyone[at], curve.losses[at] if curve.losses else None
        )
    return Frame(
        label,
        words.headline(curve, at, finding),
        f"{words.movement(curve, at, finding)} {aside}".strip(),
        next((notice.message for notice in curve.cautions[at]), ""),
        tiles,
        confusion_table(curve.counts.everyone[at], curve.outcome),
    )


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
    colours, against = list(names.values()), "the gap" if curve.points[-1].c is None else "c"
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
    label = style.words([x[0]], [bottom], [" past c = 0"], "top right")
    return x, axis | {"tickvals": ticks}, [shade, label]
