"""A frontier's charts, with a frame computed in advance for each step of both sliders.

The first slider moves along the frontier, and the second moves the cutoff (the decision threshold
or the selection rate). Throughout, `curve` has the figures along the first slider, and `across`
those along the second, for the one model at the index `point`. A chart's frames are those of
`curve`, followed by those of `across`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import joblib
import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.definitions import QUALITY, Metric
from fairshift.metrics.finding import Finding
from fairshift.metrics.rates import Estimate
from fairshift.metrics.standard import Criterion, Standard
from fairshift.models.model_path import Point
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.questions.shared.frontier_groups import (
    ChartedGroups,
    line_names,
    precision_recall_chart,
    upright_axis,
)
from fairshift.questions.shared.frontier_sliders import c_box, cutoff_box, path_slider
from fairshift.questions.shared.frontier_words import (
    C_NAME,
    COST_NAME,
    GAP_CLOSED_NAME,
    point_label,
)
from fairshift.questions.shared.inside import reversal_at
from fairshift.questions.shared.setting_card import destination, setting_card
from fairshift.render import formats, style
from fairshift.render.charts import fairness_axis, notion_rates_charts, target_line
from fairshift.render.phrases import ON_RELEASE, step_label
from fairshift.render.scene import Chart, Frame, Scene, Spec, Strip, Tile
from fairshift.render.tiles import confusion_table, cost_tile, cutoff_slider, loss_tile, metric_tile
from fairshift.text import Part, Text, as_plain, joined, sentences

COUNTS_TITLE = "The people behind these figures"
HEIGHT = 210  # pixels, so that the card, the sliders and the charts share one screen
_PAST_ZERO_WIDTH = 0.4  # the room on the axis for the points past c = 0, as a share of c's range
_ONE_LINE = 0.02  # figures that never differ by more are a few pixels apart on the chart
_SYMBOL_KEYS = {"diamond": "◆ past c = 0", "x": "✕ no skill"}


def tradeoff_scene(
    result: Tradeoff,
    point: int,
    standard: Standard,
    quality: Metric = Metric.ACCURACY,
    fairness: Metric | None = None,
    rivals: Mapping[str, PathMetrics] | None = None,
) -> Scene:
    """Return the Trade-off page's charts, frames and two sliders.

    The charts show the standard's own figure, unless they are given another as `fairness`.
    `rivals` names this frontier and others, to overlay them.
    """
    curve = result.metrics
    across = result.along_cutoff(point)
    criterion = standard.main
    fairness = fairness or criterion.metric
    strips = [
        _path_strip(result, standard, quality),
        _cutoff_strip(result, across, point, standard, quality),
    ]
    groups = ChartedGroups.of(curve, standard)
    charts = [
        against_c_chart(result, groups, fairness, across, point),
        precision_recall_chart(result, groups, across, point, HEIGHT),
    ]
    frontier = frontier_chart(curve, quality, fairness, rivals or {}, across, criterion)
    if curve.counts.breakdowns:
        charts += [replace(frontier, tab=frontier.title), _groups_chart(curve, across, criterion)]
    else:
        charts.append(frontier)
    second_slider = cutoff_slider(result.frontier.cutoff.holds, across.values)
    first_slider = path_slider(curve.points)
    return Scene(charts, (), first_slider, second_slider, fold=COUNTS_TITLE, strips=strips)


def _path_strip(result: Tradeoff, standard: Standard, quality: Metric) -> Strip:
    """Return the first slider's frames, which are the same whichever model is selected."""
    key = "along the path", result.settings, standard, quality
    return Strip(key, partial(_frames_along_path, result, standard, quality))


def _frames_along_path(result: Tradeoff, standard: Standard, quality: Metric) -> Iterator[Frame]:
    """Yield a frame for each model, at the present cutoff."""
    curve = result.metrics
    meeting = curve.meeting(standard)
    for at, point in enumerate(curve.points):
        finding = curve.finding(at, standard)
        reversal = reversal_at(result, at)
        frame = path_frame(curve, at, finding, meeting, point_label(point), "", reversal, quality)
        next_stop = destination(curve, at, finding, meeting)
        yield replace(frame, box=c_box(result, at), destination=next_stop)


def _cutoff_strip(
    result: Tradeoff, across: PathMetrics, point: int, standard: Standard, quality: Metric
) -> Strip:
    """Return the second slider's frames.

    For most models they are the same wherever that slider stands, but not for all. So their key is
    a digest of everything that they are made from.
    """
    note = ON_RELEASE if result.frontier.points[point].follows_cutoff else ""
    made_from = across, result.applicants, note, reversal_at(result, point), standard, quality
    return Strip(joblib.hash(made_from, "sha1"), partial(_frames_along_cutoff, *made_from))


def _frames_along_cutoff(
    across: PathMetrics,
    applicants: int,
    note: Part,
    reversal: Part,
    standard: Standard,
    quality: Metric,
) -> Iterator[Frame]:
    """Yield a frame for each step of the cutoff, for one model."""
    for at, value in enumerate(across.values):
        label = step_label(across.holds, value, applicants)
        finding = across.finding(at, standard)
        frame = path_frame(across, at, finding, None, label, note, reversal, quality)
        yield replace(frame, box=cutoff_box(across, at, applicants))


def _groups_chart(curve: PathMetrics, across: PathMetrics, criterion: Criterion) -> Chart:
    """Return the chart of each group's rate.

    The rates move far less along the path than along the cutoff, so each slider has its own range.
    """
    along_path = notion_rates_charts(curve.counts, criterion, HEIGHT)[0]
    along_cutoff = notion_rates_charts(across.counts, criterion, HEIGHT)[0]
    return replace(
        along_path,
        moving=[*along_path.moving, *along_cutoff.moving],
        tab="By group",
        second_range=along_cutoff.layout["xaxis"]["range"],
    )


def path_frame(
    curve: PathMetrics,
    at: int,
    finding: Finding,
    meeting: Mask | None,
    label: Part,
    aside: Part = "",
    turned: Part = "",
    quality: Metric = Metric.ACCURACY,
) -> Frame:
    """Return all that is shown for the setting `at`: its card, tiles and confusion matrix.

    `meeting` is as for `setting_card`. `turned` is the warning of any reversed effect, and
    `quality` the figure for the first tile.
    """
    first_caution = [notice.message for notice in curve.cautions[at][:1]]
    return Frame(
        label,
        note=aside,
        warning=sentences(*first_caution, turned),
        tiles=_tiles(curve, at, quality),
        table=confusion_table(curve.counts.everyone[at], curve.outcome),
        card=setting_card(curve, at, finding, meeting),
    )


def _tiles(curve: PathMetrics, at: int, quality: Metric) -> list[Tile]:
    """Return four tiles of predictive quality or cost. The figure of fairness is on the card."""
    everyone = curve.counts.everyone[at]
    ends_with_cost = curve.costs or curve.is_against_today
    n_metrics = 3 if ends_with_cost else 4
    metrics = list(dict.fromkeys((quality, Metric.PRECISION, Metric.RECALL, *QUALITY)))
    # With outcomes missing, a change among the rest can have the wrong sign.
    shows_change = not (everyone.favours_unlabelled or curve.is_own_baseline(at))

    tiles = []
    for metric in metrics[:n_metrics]:
        change = curve.changes[metric][at] if shows_change else None
        tiles.append(metric_tile(metric, curve.estimates[metric][at], change, curve.outcome))
    if curve.costs:
        _, baseline_cost = curve.cost
        tiles.append(cost_tile(everyone, curve.costs, baseline_cost[at]))
    elif curve.is_against_today:
        loss = curve.losses[at] if curve.losses else None
        tiles.append(loss_tile(everyone, curve.baseline.everyone[at], loss))
    return tiles


@dataclass(frozen=True, eq=False)
class _Line:
    """One figure of the chart against c, along each slider. `metrics` show on hover."""

    name: Part
    colour: str
    dash: str
    along_path: Estimate
    along_cutoff: Floats
    metrics: tuple[Metric, ...] = ()


def against_c_chart(
    result: Tradeoff, groups: ChartedGroups, fairness: Metric, across: PathMetrics, point: int
) -> Chart:
    """Return the chart of precision, recall and fairness against c, or against the gap closed.

    Where precision and recall would lie on one line, it has the two leading groups' recall instead.
    """
    curve = result.metrics

    def overall(metric: Metric, colour: str, dash: str) -> _Line:
        along_cutoff = across.estimates[metric].value
        return _Line(metric.label, colour, dash, curve.estimates[metric], along_cutoff, (metric,))

    if len(groups.places) > 1 and _precision_is_recall(result):
        template = "Recall of {positive} by group, and fairness"
        lines = [*_recall_lines(curve, across, groups), overall(fairness, style.VIOLET, "solid")]
    else:
        template = "Precision and recall of {positive}, and fairness"
        lines = [
            overall(Metric.PRECISION, style.GREEN, "dash"),
            overall(Metric.RECALL, style.PINK, "dot"),
            overall(fairness, style.RED, "solid"),
        ]
    colours = [line.colour for line in lines]
    # Both are indexed by (line, setting).
    along_path = np.array([line.along_path.value for line in lines])
    along_cutoff = np.array([line.along_cutoff for line in lines])
    y_range = style.share_span(*(line.along_path.low for line in lines), along_path)
    along_cutoff = np.where(along_cutoff < y_range[0], np.nan, along_cutoff)  # off the axis
    has_c = curve.points[-1].c is not None
    x, x_axis = _c_axis(curve.points) if has_c else _gap_closed_axis(curve.points)

    still = _past_zero_shading(x[0], y_range[0]) if x[0] < 0 else []
    still += [style.band(x, line.along_path, line.colour) for line in lines]
    for line in lines:
        on_hover = pickable(curve, *line.metrics)
        still.append(style.line(x, line.along_path.value, line.colour, line.dash, **on_hover))
    names = [line.name for line in lines]
    labels, right_margin = line_names(x[-1], along_path[:, -1], names, colours, y_range)

    def marks(position: float, heights: Floats) -> list[Spec]:
        rule = style.line([position, position], y_range, style.GREY, width=1.5)
        return [rule, style.dots([position] * len(lines), heights, colours)]

    moving = [marks(x[at], heights) for at, heights in enumerate(along_path.T)]
    moving += [marks(x[point], heights) for heights in along_cutoff.T]
    y_axis = upright_axis(style.axis("", y_range), "Share or ratio")
    layout = style.layout(x_axis, y_axis, right=right_margin)
    title = Text(template, positive=curve.outcome.positive_label)
    return Chart(title, layout, [*still, labels], moving, HEIGHT, overlaid=True)


def _precision_is_recall(result: Tradeoff) -> bool:
    """Whether as many are predicted positive as are positive, which makes the two figures equal."""
    if result.settings.operating_point.rate == "labels":
        return True
    estimates = result.metrics.estimates
    distances = np.abs(estimates[Metric.PRECISION].value - estimates[Metric.RECALL].value)
    return bool((distances < _ONE_LINE).all())


def _recall_lines(curve: PathMetrics, across: PathMetrics, groups: ChartedGroups) -> list[_Line]:
    """Return the recall of each of the two leading groups."""
    along_path = groups.estimate(curve.counts, Metric.RECALL)  # by (setting, group)
    along_cutoff = groups.estimate(across.counts, Metric.RECALL).value
    return [
        _Line(groups.names[at], groups.colours[at], dash, along_path[:, at], along_cutoff[:, at])
        for at, dash in enumerate(("dash", "dot"))
    ]


def _gap_closed_axis(points: Sequence[Point]) -> tuple[Floats, Spec]:
    """Return each point's position, and an axis that has the strictest at the left."""
    gap_allowed = np.array([point.share for point in points])
    return 100 * (1 - gap_allowed), style.axis(GAP_CLOSED_NAME, [102, -2], ticksuffix="%")


def _c_axis(points: Sequence[Point]) -> tuple[Floats, Spec]:
    """Return each point's position, and the axis. Points past c = 0 lie to the left of 0."""
    shares = np.array([point.share for point in points])
    largest_c = points[-1].c or 1
    x = np.where(shares < 0, _PAST_ZERO_WIDTH * shares, shares) * largest_c
    axis = style.axis(C_NAME, style.span(x, pad=0.02))
    if x[0] < 0:  # a negative position is no value of c, and so gets no tick
        axis["tickvals"] = [0, float(f"{x[-1] / 2:.1g}"), float(f"{x[-1]:.2g}")]
    return x, axis


def _past_zero_shading(left: float, bottom: float) -> list[Spec]:
    """Return a labelled grey rectangle from `left` to c = 0."""
    fill = style.faded(style.GREY)
    shade = style.line([left, 0, 0, left], [0, 0, 1, 1], style.CLEAR, fill="toself", fillcolor=fill)
    return [shade, style.words([left], [bottom], [" past c = 0"], "top right")]


def frontier_chart(
    curve: PathMetrics,
    quality: Metric,
    fairness: Metric,
    rivals: Mapping[str, PathMetrics],
    across: PathMetrics | None,
    criterion: Criterion,
) -> Chart:
    """Return the chart of `quality` against `fairness`, with a dot for each model.

    The cost of errors takes the place of `quality` if the user gave costs, and no selected person
    lacks an outcome. `rivals` is as for `tradeoff_scene`, and `criterion` gives the target's line.
    """
    shows_cost = bool(curve.dearer) and not curve.counts.everyone.favours_unlabelled.any()

    def heights(settings: PathMetrics) -> Estimate:
        return settings.cost_estimate if shows_cost else settings.estimates[quality]

    x = curve.estimates[fairness]
    y = heights(curve)
    legend_entry: Spec = {}
    rival_x, rival_y = {}, {}
    for name, rival in rivals.items():
        if rival is curve:
            legend_entry = {"name": style.plain(name)}
        else:
            rival_x[name] = rival.estimates[fairness].value
            rival_y[name] = heights(rival).value

    current_x = current_y = np.nan
    if curve.is_against_today:
        current_x = float(curve.baseline[0].estimate(fairness).value)
        current_y = float(curve.baseline[0].estimate(quality).value)
        if shows_cost:
            _, baseline_cost = curve.cost
            current_y = float(baseline_cost[0])
    x_range = style.span(current_x, x.value, x.low, x.high, *rival_x.values())
    y_range = style.span(current_y, y.value, y.low, y.high, *rival_y.values(), pad=0.12)

    is_past_zero = np.array([point.is_past_zero for point in curve.points])
    kinds = [curve.is_useless, is_past_zero]
    symbols = np.select(kinds, ["x", "diamond"], "circle").tolist()
    colours = np.select(kinds, [style.GREY, style.GREEN], style.BLUE).tolist()
    still = [
        style.line(rival_x[name], rival_y[name], style.ORANGE, "dash", name=style.plain(name))
        for name in rival_x
    ]
    still += [
        style.line(x.value, y.value, style.BLUE, width=1.5, **legend_entry),
        style.dots(x.value, y.value, colours, 7, symbols, **pickable(curve, quality, fairness)),
        *_unconstrained_mark(x.value[-1], y.value[-1], x_range, y_range, current_y),
    ]
    if curve.is_against_today:
        still += today_mark(current_x, current_y, x_range)
    if fairness is criterion.metric:
        still += target_line(criterion, x_range, y_range)
    if not np.isfinite(x.value + y.value).any():
        centre = [np.mean(x_range)], [np.mean(y_range)]
        still = [style.words(*centre, ["undefined"], "middle center")]

    moving = []
    for settings in filter(None, (curve, across)):
        for at in range(len(settings.points)):
            position = settings.estimates[fairness][at], heights(settings)[at]
            moving.append(_marker(*position, x_range, y_range))

    x_axis = fairness_axis(fairness, x_range, curve.counts)
    y_axis = style.axis(COST_NAME, y_range) if shows_cost else style.metric_axis(quality, y_range)
    y_name = COST_NAME if shows_cost else formats.metric_name(quality, curve.outcome)
    y_axis = upright_axis(y_axis, y_name)
    layout = style.layout(x_axis, y_axis, legend=bool(rivals))
    title = _frontier_title("Cost" if shows_cost else quality.label, symbols)
    return Chart(title, layout, still, moving, HEIGHT, overlaid=True)


def _frontier_title(quality: str, symbols: Sequence[str]) -> Text:
    """Return the title, with a key to any special `symbols` that the chart uses."""
    keys = [key for symbol, key in _SYMBOL_KEYS.items() if symbol in symbols]
    if keys:
        return Text("{quality} against fairness ({keys})", quality=quality, keys=joined(keys, "; "))
    return Text("{quality} against fairness: click a point", quality=quality)


def _unconstrained_mark(
    x: float, y: float, x_range: Sequence[float], y_range: Sequence[float], current_y: float
) -> list[Spec]:
    """Return a line from the unconstrained model's dot to its label.

    That is at the top or, if the current process's label is likely to be there, below the dot.
    """
    bottom, top = y_range
    end = top
    if current_y > y:
        end = max(y - (top - bottom) / 4, bottom + (top - bottom) / 4)  # above the target's label
    inward = "bottom left" if x > np.mean(x_range) else "bottom right"
    return [
        style.line([x, x], [y, end], style.BLUE, width=1),
        style.words([x], [end - (top - bottom) / 50], [" no constraint "], inward),
    ]


def today_mark(x: float, y: float, x_range: Sequence[float]) -> list[Spec]:
    """Return a labelled star for the current process."""
    inward = "top left" if x > np.mean(x_range) else "bottom right"
    star = style.dots([x], [y], style.RED, 15, "star")
    return [star, style.words([x], [y], ["  current process  "], inward)]


def _marker(
    x: Estimate, y: Estimate, x_range: Sequence[float], y_range: Sequence[float]
) -> list[Spec]:
    """Return a ring on the present setting, and a cross that shows its two intervals.

    At another operating point it may lie off the axes. It is then hidden, by an x of NaN.
    """
    left, right = x_range
    bottom, top = y_range
    ring_x = x.value
    cross_x = np.array([x.low, x.high, np.nan, x.value, x.value]).clip(left, right)
    cross_y = np.array([y.value, y.value, np.nan, y.low, y.high]).clip(bottom, top)
    if not (left <= x.value <= right and bottom <= y.value <= top):
        ring_x = np.full_like(ring_x, np.nan)
        cross_x[:] = np.nan
    return [style.line(cross_x, cross_y, style.RED, width=1.5), style.ring(ring_x, y.value)]


def pickable(curve: PathMetrics, *metrics: Metric) -> Spec:
    """Return the trace options by which a point shows `metrics` on hover, and can be clicked."""
    hover = []
    for at, point in enumerate(curve.points):
        lines = [as_plain(point_label(point))]
        for metric in metrics:
            value = formats.value(metric, curve.estimates[metric].value[at])
            lines.append(f"{metric.label} {value}")
        hover.append("<br>".join(lines))  # plotly's markup, around our own words alone
    return {"customdata": list(range(len(hover))), "hovertext": hover}
