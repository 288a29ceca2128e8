"""The kinds of chart that several questions use."""

from collections.abc import Callable, Mapping, Sequence
from operator import methodcaller
from typing import Any

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.standard import Criterion
from fairshift.metrics.tally import Tally
from fairshift.render import formats, style
from fairshift.render.scene import Chart, Spec
from fairshift.render.standards import RATE_NAMES
from fairshift.text import Group, Part, Text, as_label, joined

MOST_GROUPS = 12
_MOST_ROWS = 10


def dot_rows(
    title: Part,
    names: Sequence[Part],
    series: Mapping[Any, tuple[Any, str, str]],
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
            style.plain(Text("{name}, {series}: {value:.3g}", name=name, series=label, value=value))
            for name, value in zip(names, values[at], strict=True)
        ]
        size = 14 - 2 * at  # later dots are smaller, so that equal values stay visible
        name = style.plain(label)
        traces += [style.dots(values[at], rows, colour, size, symbol, name=name, hovertext=hover)]
    layout = style.layout(axis, style.name_axis(names, 32), legend=len(series) > 1)
    return Chart(title, layout, traces, height=height)


def labelled_lines(
    title: Part,
    x: Floats,
    lines: Mapping[Any, tuple[Estimate, str, str]],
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
    right = 14 + 7 * max((len(as_label(name)) for name in lines), default=0)
    layout = style.layout(axis, style.metric_axis(metric, up), right=right)
    return Chart(title, layout, traces, height=height)


def ranking_chart(
    title: Part, values: Mapping[Any, float], measure: str, neutral: float = 0, tickformat: str = ""
) -> Chart:
    """The first few of some ranked columns, each joined to the value that would mean nothing."""
    names, shown = list(values)[:_MOST_ROWS], list(values.values())[:_MOST_ROWS]
    axis = style.axis(measure, style.span(neutral, shown), tickformat=tickformat)
    height = 90 + 22 * max(len(names), 5)
    return dot_rows(title, names, {measure: (shown, style.BLUE, "circle")}, axis, height, neutral)


def favourable(tally: Tally) -> Rate:
    return tally.rate(Metric.FAVOURABLE_RATE)


def group_rates_chart(
    counts: Counts,
    title: Part = "Selection rate by group",
    axis_title: str = Metric.FAVOURABLE_RATE.label,
    rate: Callable[[Tally], Rate] = favourable,
    height: int = 300,
) -> Chart:
    """`counts` is indexed by frame. A hollow dot is a group that is kept out of the headline.

    Such a group's interval may run off the axis, and then ends in an arrowhead.
    """
    groups = [(p.attribute, g, at) for p in counts.breakdowns for at, g in enumerate(p.groups)]
    rates = [rate(part.tally) for part in counts.breakdowns]
    in_a_row = Rate.side_by_side(rates)
    shown = np.sort(np.argsort(-in_a_row.people[0], kind="stable")[:MOST_GROUPS])
    if len(shown) < len(groups):
        title = Text(
            "{title} (largest {few} of {all})", title=title, few=len(shown), all=len(groups)
        )
    groups = [groups[at] for at in shown]
    each, everyone = in_a_row[:, shown].estimate(), rate(counts.everyone).value
    names = [Group(attribute, group) for attribute, group, _ in groups]
    colours = [style.group_colour(place, group) for _, group, place in groups]
    headlined = np.hstack([part.favoured.in_headline for part in counts.breakdowns])[:, shown]
    solid = headlined.all(axis=0)
    rows = np.arange(len(groups))
    top = min(style.span(0, each.value, each.high[:, solid])[1], 1.0)
    # Where nearly everyone is selected, an axis from 0 would hide the gaps in a corner.
    bottom = max(style.share_span(each.value, each.low[:, solid])[0], 0)
    edge = 0.999 * top  # plotly hides a mark that rounding puts past the axis

    roomy = len(rows) <= 3
    stretch = [-0.5, -0.5, np.nan, -0.03, 0.5] if roomy else [-0.5, 0.5]
    breaks = (rows[:, None] + stretch).ravel()
    attributes = [attribute for attribute, _, _ in groups]
    dividers = [at - 0.5 for at in rows[1:] if attributes[at] != attributes[at - 1]]

    def frame(now: Estimate, overall: float, solid: Mask) -> list[Spec]:
        hover = [
            style.plain(
                joined([name, formats.with_interval(Metric.FAVOURABLE_RATE, now[at])], ": ")
            )
            for at, name in enumerate(names)
        ]
        symbols = np.where(solid, "circle", "circle-open").tolist()
        dots = style.dots(now.value, rows, colours, 13, symbols, hovertext=hover)
        dots["marker"]["line"] = {"width": np.where(solid, 0, 2).tolist()}
        arrowheads = np.where(now.high > top, edge, np.nan)
        return [
            # With few rows a figure stands over its dot, and the line breaks there.
            style.line([overall] * len(breaks), breaks, style.GREY, "dot", 1.5),
            style.words([overall], [-0.5], [f"everyone {formats.percent(overall)}"], "top center"),
            style.whiskers(np.maximum(now.low, bottom), now.high, rows),
            style.dots(arrowheads, rows, style.GREY, 11, "triangle-right"),
            dots,
            style.words(
                now.value if roomy else [edge] * len(rows),
                rows - (len(rows) / 22 if roomy else 0),
                [f"{'' if roomy else '   '}{formats.percent(value)}" for value in now.value],
                "top center" if roomy else "middle right",
            ),
        ]

    names_axis = style.name_axis(names) | {"range": [len(rows) - 0.5, -0.55 - len(rows) / 11]}
    rates_axis = style.axis(axis_title, [bottom, top], tickformat=".1~%")
    layout = style.layout(rates_axis, names_axis, right=66)
    moving = [frame(each[at], everyone[at], headlined[at]) for at in range(len(everyone))]
    still = [style.whiskers([bottom], [top], [at], width=1) for at in dividers]
    return Chart(title, layout, still, moving, max(height, 80 + 20 * len(rows)), overlaid=True)


def notion_rates_charts(counts: Counts, criterion: Criterion, height: int = 300) -> list[Chart]:
    """One for each rate that the criterion compares. `counts` is indexed by frame."""
    return [
        group_rates_chart(
            counts,
            f"{RATE_NAMES[metric]} by group",
            RATE_NAMES[metric],
            methodcaller("rate", metric),
            height,
        )
        for metric in counts.compared_rates(NOTION_GAPS[criterion.notion])
    ]


def target_line(criterion: Criterion, wide: Sequence[float], up: Sequence[float]) -> list[Spec]:
    target = criterion.target
    if not wide[0] < target < wide[1]:
        return []
    side = "top left" if np.mean(wide) < target else "top right"
    name = " four-fifths " if criterion == Criterion() else " target "
    return [
        style.line([target] * 2, up, style.GREY, "dot", 1.5),
        style.words([target], [up[0] + np.ptp(up) / 50], [name], side),
    ]


def fairness_axis(metric: Metric, limits: Sequence[float], counts: Counts) -> Spec:
    """With more than two groups the figure is the worst main pair's, which a card's need not be."""
    axis = style.metric_axis(metric, limits)
    if sum(int(part.favoured.known.sum()) for part in counts.breakdowns) > 2:
        axis["title"]["text"] = f"{metric.label}, worst pair"
    return axis
