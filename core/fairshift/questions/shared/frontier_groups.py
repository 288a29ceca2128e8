"""Precision and recall along a frontier, for each of the groups that its verdicts are about.

`curve`, `across` and `point` are as in `frontier_charts.py`.
"""

from dataclasses import dataclass

import numpy as np

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.metrics.rates import Estimate
from fairshift.metrics.standard import Standard
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.analysis.path_metrics import PathMetrics
from fairshift.render import formats, style
from fairshift.render.scene import Chart, Spec
from fairshift.text import Column, Group, Part, Text, as_label

_LABEL_SPACING = 0.11  # between the names at the ends of lines, as a share of the axis
_MOST_CURVES = 5  # more would hide one another, and their names would not fit
_LONGEST_NAME = 16  # characters, so that the names leave the lines most of the chart
_LONGEST_UPRIGHT_TITLE = 32  # characters that fit along the y axis
_CHARACTER_WIDTH = 7  # pixels, to leave a margin for the names
_CURVE_DECIMALS = 3  # finer than a pixel, and every frame carries its curves


@dataclass(frozen=True)
class ChartedGroups:
    """Some of one attribute's groups, the leading pair first. With no `attribute`, everyone.

    `places` are their indices among its groups, and `n_omitted` counts the main groups left out.
    """

    attribute: str | None
    places: list[int]
    names: list[Part]
    n_omitted: int = 0

    @classmethod
    def of(cls, curve: PathMetrics, standard: Standard) -> "ChartedGroups":
        """Return the groups that the verdicts name, from the loosest model on, then the largest.

        They do not depend on the selected model, so that no line comes or goes as c moves.
        """
        counts = curve.counts.settings[-1]
        if not counts.breakdowns:
            return cls(None, [0], ["everyone"])
        pairs = [finding.lead for finding in reversed(curve.judged(standard.main)) if finding.lead]
        breakdown = counts.breakdown(pairs[0].attribute) if pairs else counts.breakdowns[0]

        places = []
        for pair in pairs:
            if pair.attribute == breakdown.attribute:
                places += [breakdown.groups.index(name) for name in (pair.group, pair.against)]
        largest_first = np.argsort(-breakdown.tally.n, kind="stable").tolist()
        places += [place for place in largest_first if breakdown.favoured.is_main[place]]
        places = list(dict.fromkeys(places))
        if not places:
            return cls(None, [0], ["everyone"])
        shown = places[:_MOST_CURVES]
        names: list[Part] = [Group(breakdown.attribute, breakdown.groups[at]) for at in shown]
        return cls(breakdown.attribute, shown, names, len(places) - len(shown))

    @property
    def colours(self) -> list[str]:
        return [style.group_colour(place) for place in self.places]

    def estimate(self, counts: Counts, metric: Metric) -> Estimate:
        """Return a metric of these groups, which run along a new last axis."""
        if self.attribute is None:
            return counts.everyone.estimate(metric)[..., None]
        return counts.breakdown(self.attribute).estimate(metric)[..., self.places]


def line_names(
    x: float, heights: Floats, names: list[Part], colours: list[str], y_range: list[float]
) -> tuple[Spec, int]:
    """Return the trace that names lines where they end, and the right margin that it needs."""
    # Two long names can be cut to one, so the labels are placed by number and then given words.
    numbered = {str(number): colour for number, colour in enumerate(colours)}
    labels = style.end_labels(x, heights, numbered, y_range, _LABEL_SPACING)
    labels["text"] = [style.plain(name, _LONGEST_NAME) for name in names]
    longest = max(len(as_label(name)) for name in names)
    return labels, 14 + _CHARACTER_WIDTH * min(longest, _LONGEST_NAME)


def upright_axis(axis: Spec, title: Part) -> Spec:
    """Return a y axis with a title that is small and short enough for a low chart."""
    text = style.plain(title, _LONGEST_UPRIGHT_TITLE)
    return axis | {"title": axis["title"] | {"text": text, "font": {"size": 11}}}


def precision_recall_chart(
    result: Tradeoff, groups: ChartedGroups, across: PathMetrics, point: int, height: int
) -> Chart:
    """Return each group's precision-recall curve, with a dot where the present setting puts it."""
    curve = result.metrics
    colours = groups.colours

    def positions(counts: Counts) -> tuple[Floats, Floats]:
        # Estimates from group probabilities can stray outside 0 to 1.
        recall = groups.estimate(counts, Metric.RECALL).value.clip(0, 1)
        precision = groups.estimate(counts, Metric.PRECISION).value.clip(0, 1)
        return recall.round(_CURVE_DECIMALS), precision.round(_CURVE_DECIMALS)

    recall, precision = positions(result.rankings)  # by (point, threshold, group)
    path_recall, path_precision = positions(curve.counts)  # by (point, group)
    cutoff_recall, cutoff_precision = positions(across.counts)  # by (step, group)
    y_range = style.share_span(precision, path_precision, cutoff_precision)

    def lines(at: int) -> list[Spec]:
        return [
            style.line(recall[at, :, group], precision[at, :, group], colour, width=2)
            for group, colour in enumerate(colours)
        ]

    moving = [
        [*lines(at), style.dots(path_recall[at], path_precision[at], colours, 12)]
        for at in range(len(curve.points))
    ]
    chosen_lines = lines(point)
    for x, y in zip(cutoff_recall, cutoff_precision, strict=True):
        moving.append([*chosen_lines, style.dots(x, y, colours, 12)])

    # Whatever the model, a curve ends near its group's base rate.
    labels, right_margin = line_names(1.01, precision[-1, -1], groups.names, colours, y_range)
    recall_name = formats.metric_name(Metric.RECALL, curve.outcome)
    precision_name = formats.metric_name(Metric.PRECISION, curve.outcome)
    x_axis = style.axis(recall_name, [-0.02, 1.02], tickformat=".0%")
    y_axis = upright_axis(style.metric_axis(Metric.PRECISION, y_range), precision_name)
    layout = style.layout(x_axis, y_axis, right=right_margin)
    return Chart(_title(groups), layout, [labels], moving, height, overlaid=True)


def _title(groups: ChartedGroups) -> Text:
    if groups.attribute is None:
        return Text("Precision against recall")
    attribute = Column(groups.attribute)
    if not groups.n_omitted:
        return Text("Precision against recall, by {attribute}", attribute=attribute)
    return Text(
        "Precision against recall, {shown} of {total} groups by {attribute}",
        shown=len(groups.places),
        total=len(groups.places) + groups.n_omitted,
        attribute=attribute,
    )
