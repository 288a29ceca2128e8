"""A log over time."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from fairshift.arrays import Floats, Ints
from fairshift.metrics.change import MATTERS
from fairshift.metrics.counts import Counts, stack_counts
from fairshift.metrics.definitions import NEED_LABELS, NOTION_GAPS, Metric
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.standard import Criterion
from fairshift.questions.monitor.analysis import Monitor
from fairshift.questions.monitor.explaining import Explanation
from fairshift.questions.monitor.words import alert_messages
from fairshift.render import formats, style
from fairshift.render.charts import dot_rows, ranking_chart
from fairshift.render.phrases import moved_title
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec
from fairshift.render.standards import RATE_NAMES

HEIGHT = 270
_MOST_GROUPS = 6
_MOST_TICKS = 5
_LEAST_DRAWN = 10


def monitor_scene(
    monitor: Monitor, quality: Metric, fairness: Metric, criterion: Criterion
) -> Scene:
    """It has a frame for each period."""
    frames = []
    for each in monitor.periods:
        partial = " (partial)" if each.is_partial else ""
        baseline = " (baseline)" if each.is_baseline else ""
        alerts = " ".join(alert_messages(monitor, each)[:2])
        note = alerts or f"There is no new alert in {each.spoken}."
        frames.append(Frame(each.name + partial + baseline, note=note))
    names = monitor.log.names
    slider = Slider(
        "Period", "The period to explain. You can also click a point.", names[0], names[-1]
    )
    return Scene(monitor_charts(monitor, quality, fairness, criterion), frames, slider)


def monitor_charts(
    monitor: Monitor, quality: Metric, fairness: Metric, criterion: Criterion
) -> list[Chart]:
    charts = [rates_chart(monitor, criterion)]
    for metric in [fairness, quality] if monitor.baseline.breakdowns else [quality]:
        if metric not in NEED_LABELS or monitor.log.subject.has_labels:
            charts.append(figure_chart(monitor, metric, criterion))
    return charts


class _Line(NamedTuple):
    name: str
    rates: Estimate
    baseline: float
    colour: str
    urgency: tuple[bool, int] = (False, 0)  # whether it has had an alert, and then its people


def rates_chart(monitor: Monitor, criterion: Criterion) -> Chart:
    """Each group's rate under the criterion or, if no period has that rate, its selection rate."""
    metric = monitor.baseline.compared_rates(NOTION_GAPS[criterion.notion])[0]
    if not (lines := _rate_lines(monitor, metric)):
        lines = _rate_lines(monitor, metric := Metric.FAVOURABLE_RATE)
    x = np.arange(len(monitor.periods))
    shown = sorted(lines, key=lambda line: line.urgency, reverse=True)[:_MOST_GROUPS]
    room = max(min(np.nanmedian(each.rates.high - each.rates.low) for each in shown), MATTERS)
    up = style.span(*(each.rates.value + side for each in shown for side in (-room, room)))
    up = [max(up[0], -0.02), min(up[1], 1.02)]
    traces = [style.band(x, each.rates, each.colour) for each in shown]
    for each in shown:
        traces.append(style.line(x[[0, -1]], [each.baseline] * 2, each.colour, "dot", 1))
        traces += _points(monitor, each.name, metric, each.rates.value, each.colour)
    # Trailing spaces keep apart two names that are cut alike.
    names = {
        f" {style.cut(each.name, 16)}" + " " * at: each.colour for at, each in enumerate(shown)
    }
    ends = np.array([each.rates.value[np.isfinite(each.rates.value)][-1] for each in shown])
    traces.append(style.end_labels(x[-1], ends, names, up, 0.08))
    some = f" ({len(shown)} of {len(lines)} groups)" if len(lines) > len(shown) else ""
    margin = 14 + 7 * max(len(name.strip()) for name in names)
    chart = _over_time(monitor, f"{RATE_NAMES[metric]} by group{some}", metric, traces, up, margin)
    chart.layout["yaxis"]["title"]["text"] = RATE_NAMES[metric]
    return chart


def _rate_lines(monitor: Monitor, metric: Metric) -> list[_Line]:
    """One for each group or, with no groups, for everyone. A line with no point is left out."""
    counts = stack_counts([each.counts for each in monitor.periods])
    alerted = {(alert.attribute, alert.group) for each in monitor.periods for alert in each.alerts}
    is_known = np.array([p.has_labels or metric is Metric.FAVOURABLE_RATE for p in monitor.periods])

    def drawn(rate: Rate) -> Estimate:
        return _unless_few(rate.mapped(lambda part: part * is_known))

    lines = [
        _Line(
            formats.group_name(part.attribute, group),
            drawn(part.tally.rate(metric)[:, at]),
            float(before.tally.rate(metric).value[at]),
            style.group_colour(at),
            ((part.attribute, group) in alerted, int(part.tally.n[:, at].sum())),
        )
        for part, before in zip(counts.breakdowns, monitor.baseline.breakdowns, strict=True)
        for at, group in enumerate(part.groups)
        if part.favoured.known[at] and part.tally.n[:, at].any()
    ]
    was = float(monitor.baseline.estimate(metric).value)
    lines = lines or [_Line("everyone", drawn(counts.everyone.rate(metric)), was, style.BLUE)]
    return [each for each in lines if np.isfinite(each.rates.value).any()]


def _unless_few(rate: Rate) -> Estimate:
    """A few people's rate would stretch the axis, and flatten every other line."""
    is_drawn = (rate.people >= _LEAST_DRAWN) | (rate.people.max() < _LEAST_DRAWN)
    return Estimate(*np.where(is_drawn, astuple(rate.estimate()), np.nan))


def figure_chart(monitor: Monitor, metric: Metric, criterion: Criterion) -> Chart:
    periods, needs_labels = monitor.periods, metric in NEED_LABELS
    x, before = np.arange(len(periods)), monitor.baseline.estimate(metric)

    def along(settings: Iterable[Counts | None]) -> Estimate:
        figures = [astuple(each.estimate(metric)) if each else [np.nan] * 3 for each in settings]
        return Estimate(*np.array(figures, float).T)

    known = along(each.counts if each.has_labels or not needs_labels else None for each in periods)
    guessed = along(each.estimated if needs_labels else None for each in periods)
    level = [criterion.target] if metric is criterion.metric else []
    widths = np.append(known.high - known.low, guessed.high - guessed.low)
    room = max(np.median(widths[np.isfinite(widths)]) if np.isfinite(widths).any() else 0, MATTERS)
    values = np.append(known.value, guessed.value)
    up = style.span(values - room, values + room, before.low, before.high, level)
    ends = np.array([-0.3, x[-1] + 0.3])
    traces = [
        style.band(ends, before[None][[0, 0]], style.GREY)
        | {"name": "baseline", "showlegend": True},
        *(style.line(ends, [each] * 2, style.RED, "dot", 1.5, name="target") for each in level),
        _uprights(x, known, style.BLUE),
        *_points(monitor, "measured", metric, known.value, style.BLUE, name="measured"),
    ]
    if np.isfinite(guessed.value).any():
        waiting = np.where(np.isnan(known.value), 0, np.nan)
        traces.append(_uprights(x + waiting, guessed, style.ORANGE))
        line, dots = _points(
            monitor, "estimated", metric, guessed.value, style.ORANGE, "dash", name="estimated"
        )
        hollow = dots["marker"] | {"symbol": "diamond-open", "line": {"width": 2}}
        traces += [line, dots | {"marker": hollow}]
    return _over_time(monitor, metric.label, metric, traces, up, 24, legend=True)


def _points(
    monitor: Monitor,
    what: str,
    metric: Metric,
    values: Floats,
    colour: str,
    dash: str = "solid",
    **more: Any,
) -> list[Spec]:
    x = np.arange(len(values))
    hover = [
        style.plain(f"{n}, {what}: {formats.value(metric, v)}")
        for n, v in zip(monitor.log.names, values, strict=True)
    ]
    return [
        style.line(x, values, colour, dash, 2, **more),
        style.dots(x, values, colour, 7, hovertext=hover, customdata=x.tolist(), cliponaxis=True),
    ]


def _uprights(x: Floats | Ints, estimate: Estimate, colour: str) -> Spec:
    strokes = style.whiskers(estimate.low, estimate.high, x, colour, 1)
    return strokes | {"x": strokes["y"], "y": strokes["x"]}


def _over_time(
    monitor: Monitor,
    title: str,
    metric: Metric,
    traces: list[Spec],
    up: Sequence[float],
    right: int,
    legend: bool = False,
) -> Chart:
    names = monitor.log.names
    alerted = [at for at, each in enumerate(monitor.periods) if each.alerts]
    ticks = list(range(len(names) - 1, -1, -math.ceil(len(names) / _MOST_TICKS)))
    labels = [
        style.plain(each.name, 12) + ("<br>partial" if each.is_partial else "")
        for each in (monitor.periods[at] for at in ticks)
    ]
    across = "Period (▲ has an alert)" if alerted else "Period"
    axis = style.axis(across, [-0.3, len(names) - 0.7], tickvals=ticks, ticktext=labels)
    floor = up[0] + np.ptp(up) / 30
    marks = style.dots(alerted, [floor] * len(alerted), style.RED, 9, "triangle-up")
    moving = [[style.line([at, at], up, style.GREY, width=1.5)] for at in range(len(names))]
    layout = style.layout(axis, style.metric_axis(metric, up), right=right, legend=legend)
    return Chart(title, layout, [*traces, marks], moving, HEIGHT, overlaid=True)


def moved_in_period(found: Explanation) -> list[Chart]:
    if not found.drifts:
        return []
    first, title = found.drifts[0], moved_title(found.drifts)
    distances = {each.column: each.distance(each.old) for each in found.drifts}
    series = {
        "baseline": (first.old, style.GREY, "square"),
        found.period.name: (first.new, style.ORANGE, "circle"),
    }
    axis = style.axis("Share of people", rangemode="tozero", tickformat=".1~%")
    return [
        ranking_chart(title, distances, "Share of people who differ", tickformat=".1~%"),
        dot_rows(f"How {first.column} moved", first.bins, series, axis),
    ]
