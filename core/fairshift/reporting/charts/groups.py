"""Each group's rate beside everyone's."""

from collections.abc import Callable

import numpy as np

from fairshift.arrays import Mask
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate, Rate
from fairshift.metrics.tally import Tally
from fairshift.reporting.charts import style
from fairshift.reporting.charts.scene import Chart, Spec
from fairshift.reporting.text import formats

MOST_GROUPS = 12


def favourable(tally: Tally) -> Rate:
    return tally.rate(Metric.FAVOURABLE_RATE)


def group_rates_chart(
    counts: Counts,
    title: str = "Each group against everyone",
    axis_title: str = Metric.FAVOURABLE_RATE.label,
    rate: Callable[[Tally], Rate] = favourable,
    height: int = 300,
) -> Chart:
    """`counts` is indexed by frame. A hollow dot is a group that is kept out of the headline.

    Such a group's interval may run off the axis, and then ends in an arrowhead.
    """
    groups = [(p.attribute, g, at) for p in counts.breakdowns for at, g in enumerate(p.groups)]
    rates = [rate(part.tally) for part in counts.breakdowns]
    joined = Rate.side_by_side(rates)
    shown = np.sort(np.argsort(-joined.people[0], kind="stable")[:MOST_GROUPS])
    if len(shown) < len(groups):
        title = f"{title} (largest {len(shown)} of {len(groups)})"
    groups = [groups[at] for at in shown]
    each, everyone = joined[:, shown].estimate(), rate(counts.everyone).value
    names = [formats.group_name(attribute, group) for attribute, group, _ in groups]
    colours = [style.group_colour(place, group) for _, group, place in groups]
    headlined = np.hstack([part.favoured.in_headline for part in counts.breakdowns])[:, shown]
    solid = headlined.all(axis=0)
    rows = np.arange(len(groups))
    top = min(style.span(0, each.value, each.high[:, solid])[1], 1.0)
    # Where nearly everyone is favoured, an axis from 0 would hide the gaps in a corner.
    bottom = max(style.share_span(each.value, each.low[:, solid])[0], 0)
    edge = 0.999 * top  # plotly hides a mark that rounding puts past the axis

    roomy = len(rows) <= 3
    stretch = [-0.5, -0.5, np.nan, -0.03, 0.5] if roomy else [-0.5, -0.32, np.nan, 0.32, 0.5]
    breaks = (rows[:, None] + stretch).ravel()

    def frame(now: Estimate, overall: float, solid: Mask) -> list[Spec]:
        hover = [
            style.plain(f"{name}: {formats.with_interval(Metric.FAVOURABLE_RATE, now[at])}")
            for at, name in enumerate(names)
        ]
        dots = style.dots(
            now.value,
            rows,
            colours,
            13,
            np.where(solid, "circle", "circle-open").tolist(),
            hovertext=hover,
        )
        dots["marker"]["line"] = {"width": np.where(solid, 0, 2).tolist()}
        return [
            # The line breaks at each row, where a value's label may stand.
            style.line([overall] * len(breaks), breaks, style.GREY, "dot", 1.5),
            style.words([overall], [-0.5], [f"everyone {formats.percent(overall)}"], "top center"),
            style.whiskers(np.maximum(now.low, bottom), now.high, rows),
            style.dots(
                np.where(now.high > top, edge, np.nan), rows, style.GREY, 11, "triangle-right"
            ),
            dots,
            style.words(
                now.value if roomy else np.minimum(now.high, edge),
                rows - (len(rows) / 22 if roomy else 0),
                [f"{'' if roomy else '  '}{formats.percent(value)}" for value in now.value],
                "top center" if roomy else "middle right",
            ),
        ]

    names_axis = style.name_axis(names) | {"range": [len(rows) - 0.5, -0.55 - len(rows) / 11]}
    return Chart(
        title,
        style.layout(
            style.axis(axis_title, [bottom, top], tickformat=".1~%"), names_axis, right=66
        ),
        moving=[frame(each[at], everyone[at], headlined[at]) for at in range(len(everyone))],
        height=height,
        overlaid=True,
    )
