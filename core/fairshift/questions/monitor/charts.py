"""Charts of a log over time. The x axis is the period's index."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from typing import Any, NamedTuple

import numpy as np

from fairshift.arrays import Floats, Ints, Mask
from fairshift.metrics.change import MATTERS
from fairshift.metrics.counts import Counts, stack_counts
from fairshift.metrics.definitions import NEED_LABELS, NOTION_GAPS, Metric
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.standard import Criterion
from fairshift.questions.monitor.analysis import Monitor, Period
from fairshift.questions.monitor.explaining import Explanation
from fairshift.questions.monitor.words import alert_messages
from fairshift.render import formats, style
from fairshift.render.charts import dot_rows, ranking_chart
from fairshift.render.phrases import moved_title
from fairshift.render.scene import Chart, Frame, Scene, Slider, Spec
from fairshift.render.standards import RATE_NAMES
from fairshift.text import Cell, Column, Group, Name, Part, Text, sentences

# What a small chart, one of three side by side, has room for.
HEIGHT = 270
_MOST_GROUPS = 6
_MOST_TICKS = 5
_LONGEST_GROUP_NAME = 16  # characters
_LONGEST_TICK = 12
_MOST_ALERTS_IN_NOTE = 2
# The rate of fewer people would stretch the axis, and flatten every other line.
_LEAST_DRAWN = 10


def monitor_scene(
    monitor: Monitor, quality: Metric, fairness: Metric, criterion: Criterion
) -> Scene:
    """Return the charts with a slider, whose frames give each period's most urgent alerts."""
    frames = []
    for period in monitor.periods:
        note = sentences(*alert_messages(monitor, period)[:_MOST_ALERTS_IN_NOTE])
        if not note:
            note = Text("There is no new alert in {period}.", period=period.spoken)
        frames.append(Frame(_frame_label(period), note=note))
    names = monitor.log.names
    slider = Slider(
        "Period", "The period to explain. You can also click a point.", names[0], names[-1]
    )
    return Scene(monitor_charts(monitor, quality, fairness, criterion), frames, slider)


def _frame_label(period: Period) -> Text:
    if period.is_partial and period.is_baseline:
        template = "{period} (partial, baseline)"
    elif period.is_partial:
        template = "{period} (partial)"
    elif period.is_baseline:
        template = "{period} (baseline)"
    else:
        template = "{period}"
    return Text(template, period=Name(period.name))


def monitor_charts(
    monitor: Monitor, quality: Metric, fairness: Metric, criterion: Criterion
) -> list[Chart]:
    """Return the groups' rates and, where the log allows, the `fairness` and `quality` figures."""
    charts = [rates_chart(monitor, criterion)]
    metrics = [fairness, quality] if monitor.baseline.breakdowns else [quality]
    for metric in metrics:
        if metric not in NEED_LABELS or monitor.log.subject.has_labels:
            charts.append(figure_chart(monitor, metric, criterion))
    return charts


class _Line(NamedTuple):
    """One group's rate in each period, and in the baseline."""

    name: Part
    rates: Estimate
    baseline: float
    colour: str
    priority: tuple[bool, int] = (False, 0)  # whether it has had an alert, and then its people

    @property
    def known_rates(self) -> Floats:
        return self.rates.value[np.isfinite(self.rates.value)]


def rates_chart(monitor: Monitor, criterion: Criterion) -> Chart:
    """Return each group's rate that the criterion compares or, failing that, its selection rate."""
    metric = monitor.baseline.compared_rates(NOTION_GAPS[criterion.notion])[0]
    lines = _rate_lines(monitor, metric)
    if not lines:
        metric = Metric.FAVOURABLE_RATE
        lines = _rate_lines(monitor, metric)
    shown = _in_distinct_colours(_lines_to_show(lines))
    y_range = _rates_range(shown)

    x = np.arange(len(monitor.periods))
    traces = [style.band(x, line.rates, line.colour) for line in shown]
    for line in shown:
        traces.append(style.line(x[[0, -1]], [line.baseline] * 2, line.colour, "dot", 1))
        traces += _line_and_dots(monitor, line.name, metric, line.rates.value, line.colour)
    ends = np.array([line.known_rates[-1] for line in shown])
    colours = {line.name: line.colour for line in shown}
    names = [style.plain(line.name, _LONGEST_GROUP_NAME) for line in shown]
    traces.append(style.end_labels(x[-1], ends, colours, y_range, 0.08) | {"text": names})

    template = "{rate} by group"
    if len(shown) < len(lines):
        template = "{rate} by group ({shown} of {all} groups)"
    title = Text(template, rate=RATE_NAMES[metric], shown=len(shown), all=len(lines))
    right_margin = 14 + 7 * max(map(len, names))  # pixels, at about 7 a character
    chart = _over_time(monitor, title, metric, traces, y_range, right_margin)
    chart.layout["yaxis"]["title"]["text"] = RATE_NAMES[metric]
    return chart


def _lines_to_show(lines: Sequence[_Line]) -> list[_Line]:
    """Return as many lines as there is room for, by priority.

    Those that end lowest and highest are always among them, or the chart would hide the gap.
    """
    by_priority = sorted(lines, key=lambda line: line.priority, reverse=True)
    latest_rates = [line.known_rates[-1] for line in by_priority]
    extremes = [int(np.argmin(latest_rates)), int(np.argmax(latest_rates))]
    places = list(dict.fromkeys([*extremes, *range(len(lines))]))[:_MOST_GROUPS]
    return [by_priority[place] for place in sorted(places)]


def _in_distinct_colours(lines: Sequence[_Line]) -> list[_Line]:
    colours = style.distinct_colours([line.colour for line in lines])
    return [line._replace(colour=colour) for line, colour in zip(lines, colours, strict=True)]


def _rates_range(lines: Sequence[_Line]) -> list[float]:
    """Return a y range with room for a typical interval, so that noise does not fill the chart."""
    narrowest = min(np.nanmedian(line.rates.high - line.rates.low) for line in lines)
    padding = max(narrowest, MATTERS)
    rates = np.array([line.rates.value for line in lines])
    low, high = style.span(rates - padding, rates + padding)
    return [max(low, -0.02), min(high, 1.02)]


def _rate_lines(monitor: Monitor, metric: Metric) -> list[_Line]:
    """Return a line for each group or, with no groups, for everyone. None is without a point."""
    counts = stack_counts([period.counts for period in monitor.periods])
    needs_no_labels = metric is Metric.FAVOURABLE_RATE
    is_known = np.array([needs_no_labels or period.has_labels for period in monitor.periods])
    lines = list(_group_lines(monitor, counts, metric, is_known))
    if not lines:
        rates = _drawn_rates(counts.everyone.rate(metric), is_known)
        baseline = float(monitor.baseline.estimate(metric).value)
        lines = [_Line("everyone", rates, baseline, style.BLUE)]
    return [line for line in lines if len(line.known_rates)]


def _group_lines(
    monitor: Monitor, counts: Counts, metric: Metric, is_known: Mask
) -> Iterator[_Line]:
    """Yield a line for each recorded group that has people. `counts` is indexed [period, group]."""
    alerted = {alert.group_key for period in monitor.periods for alert in period.alerts}
    for breakdown, baseline in zip(counts.breakdowns, monitor.baseline.breakdowns, strict=True):
        for index, group in enumerate(breakdown.groups):
            sizes = breakdown.tally.n[:, index]
            if not (breakdown.favoured.known[index] and sizes.any()):
                continue
            yield _Line(
                name=Group(breakdown.attribute, group),
                rates=_drawn_rates(breakdown.tally.rate(metric)[:, index], is_known),
                baseline=float(baseline.tally.rate(metric).value[index]),
                colour=style.group_colour(index),
                priority=((breakdown.attribute, group) in alerted, int(sizes.sum())),
            )


def _drawn_rates(by_period: Rate, is_known: Mask) -> Estimate:
    """Return the rates, with NaN where one is not known or, unless all do, rests on few people."""
    known = by_period.mapped(lambda counts: counts * is_known)
    all_are_small = known.people.max() < _LEAST_DRAWN
    is_drawn = (known.people >= _LEAST_DRAWN) | all_are_small
    return Estimate(*np.where(is_drawn, astuple(known.estimate()), np.nan))


def figure_chart(monitor: Monitor, metric: Metric, criterion: Criterion) -> Chart:
    """Return one figure over time, against the baseline's interval and any target.

    A figure that needs outcomes is also drawn as it was estimated without them.
    """
    periods = monitor.periods
    if metric in NEED_LABELS:
        measured = _by_period(metric, (p.counts if p.has_labels else None for p in periods))
        estimated = _by_period(metric, (period.estimated for period in periods))
    else:
        measured = _by_period(metric, (period.counts for period in periods))
        estimated = _by_period(metric, [None] * len(periods))
    baseline = monitor.baseline.estimate(metric)
    targets = [criterion.target] if metric is criterion.metric else []
    y_range = _figure_range(measured, estimated, baseline, targets)

    x = np.arange(len(periods))
    x_ends = np.array([-0.3, x[-1] + 0.3])
    baseline_at_ends = baseline[None][[0, 0]]
    baseline_band = style.band(x_ends, baseline_at_ends, style.GREY)
    traces = [baseline_band | {"name": "baseline", "showlegend": True}]
    for target in targets:
        traces.append(style.line(x_ends, [target] * 2, style.RED, "dot", 1.5, name="target"))
    traces.append(_error_bars(x, measured, style.BLUE))
    traces += _line_and_dots(
        monitor, "measured", metric, measured.value, style.BLUE, name="measured"
    )
    if np.isfinite(estimated.value).any():
        # An estimate's interval is drawn only until the figure is measured.
        x_unmeasured = np.where(np.isnan(measured.value), x, np.nan)
        traces.append(_error_bars(x_unmeasured, estimated, style.ORANGE))
        line, dots = _line_and_dots(
            monitor, "estimated", metric, estimated.value, style.ORANGE, "dash", name="estimated"
        )
        hollow = dots["marker"] | {"symbol": "diamond-open", "line": {"width": 2}}
        traces += [line, dots | {"marker": hollow}]
    return _over_time(monitor, metric.label, metric, traces, y_range, 24, legend=True)


def _by_period(metric: Metric, counts_by_period: Iterable[Counts | None]) -> Estimate:
    """Return the figure and its interval in each period, with NaN where there are no counts."""
    undefined = (np.nan, np.nan, np.nan)
    rows = [astuple(each.estimate(metric)) if each else undefined for each in counts_by_period]
    return Estimate(*np.array(rows, float).T)


def _figure_range(
    measured: Estimate, estimated: Estimate, baseline: Estimate, targets: Sequence[float]
) -> list[float]:
    """Return a y range that holds them all, with room for a typical interval around each point."""
    widths = np.append(measured.high - measured.low, estimated.high - estimated.low)
    widths = widths[np.isfinite(widths)]
    typical_width = np.median(widths) if len(widths) else 0
    padding = max(typical_width, MATTERS)
    values = np.append(measured.value, estimated.value)
    return style.span(values - padding, values + padding, baseline.low, baseline.high, targets)


def _line_and_dots(
    monitor: Monitor,
    series: Part,
    metric: Metric,
    values: Floats,
    colour: str,
    dash: str = "solid",
    **line_options: Any,
) -> list[Spec]:
    """Return a line through the periods' values, and dots that move the slider when clicked."""
    x = np.arange(len(values))
    hover = []
    for name, value in zip(monitor.log.names, values, strict=True):
        figure = formats.value(metric, value)
        text = Text("{period}, {series}: {figure}", period=Name(name), series=series, figure=figure)
        hover.append(style.plain(text))
    return [
        style.line(x, values, colour, dash, 2, **line_options),
        style.dots(x, values, colour, 7, hovertext=hover, customdata=x.tolist(), cliponaxis=True),
    ]


def _error_bars(x: Floats | Ints, estimate: Estimate, colour: str) -> Spec:
    """Return upright intervals, which are level whiskers with their axes swapped."""
    level = style.whiskers(estimate.low, estimate.high, x, colour, 1)
    return level | {"x": level["y"], "y": level["x"]}


def _over_time(
    monitor: Monitor,
    title: Part,
    metric: Metric,
    traces: list[Spec],
    y_range: Sequence[float],
    right_margin: int,
    legend: bool = False,
) -> Chart:
    """Return the traces on an axis of periods, with alerts marked and a line for the slider."""
    periods = monitor.periods
    alerted = [index for index, period in enumerate(periods) if period.alerts]
    step = math.ceil(len(periods) / _MOST_TICKS)
    ticks = list(range(len(periods) - 1, -1, -step))  # from the end, so that the latest has one
    x_axis = style.axis(
        "Period (▲ has an alert)" if alerted else "Period",
        [-0.3, len(periods) - 0.7],
        tickvals=ticks,
        ticktext=[_tick_label(periods[index]) for index in ticks],
    )
    name = formats.metric_name(metric, monitor.log.subject.cohort.outcome)
    y_axis = style.metric_axis(metric, y_range, name)
    layout = style.layout(x_axis, y_axis, right=right_margin, legend=legend)

    near_the_bottom = y_range[0] + np.ptp(y_range) / 30
    marks = style.dots(alerted, [near_the_bottom] * len(alerted), style.RED, 9, "triangle-up")
    cursors = [[style.line([x, x], y_range, style.GREY, width=1.5)] for x in range(len(periods))]
    return Chart(title, layout, [*traces, marks], cursors, HEIGHT, overlaid=True)


def _tick_label(period: Period) -> str:
    name = style.plain(Name(period.name), _LONGEST_TICK)
    if not period.is_partial:
        return name
    # A line break is markup, so it follows the escaping. That loses the part, which is safe only
    # because a period's bare name is never renamed or withheld.
    return name + "<br>partial"


def moved_in_period(explanation: Explanation) -> list[Chart]:
    """Return a ranking of the columns that moved, and the distribution of the first."""
    drifts = explanation.drifts
    if not drifts:
        return []
    distances = {Column(drift.column): drift.distance(drift.old) for drift in drifts}
    measure = "Share of people who differ"
    ranking = ranking_chart(moved_title(drifts), distances, measure, tickformat=".1~%")

    furthest = drifts[0]
    series = {
        "baseline": (furthest.old, style.GREY, "square"),
        Name(explanation.period.name): (furthest.new, style.ORANGE, "circle"),
    }
    title = Text("Distribution of {column}", column=Column(furthest.column))
    axis = style.axis("Share of people", rangemode="tozero", tickformat=".1~%")
    return [ranking, dot_rows(title, [Cell(name) for name in furthest.bins], series, axis)]
