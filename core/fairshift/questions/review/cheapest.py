"""Which option costs least, at every ratio r of a false negative's cost to a false positive's.

In units of a false positive, an option costs FP + r FN, which is a straight line in r. The cheapest
is the lower envelope of those lines, and two of them cross at r = (FP₂ − FP₁) / (FN₁ − FN₂).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from fairshift.metrics.operating import Costs
from fairshift.metrics.rates import divide
from fairshift.metrics.skill import FLAW_WORDS
from fairshift.metrics.standard import Standard
from fairshift.people.labels import Outcome
from fairshift.questions.review.board import Panel
from fairshift.questions.review.review import Review
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Charts
from fairshift.render.finding import badge_of, verdict_word
from fairshift.render.scene import Chart, Spec
from fairshift.text import Part, Text, as_label, joined, listed

TITLE = "Which option costs least, whatever your costs"
_HEIGHT = 290  # pixels, so that the chart stands beside the grid
_LABEL_HEIGHT = 17  # pixels
_AXIS_HEIGHT = 70  # pixels
_LONGEST_LABEL = 33  # characters, so that the labels leave room for the lines
_STEPS = 81


@dataclass(frozen=True)
class Stretch:
    """From the ratio `low` to `high`, the options at these `indices` are equal and cheapest."""

    low: float
    high: float
    indices: tuple[int, ...]


def cheapest_stretches(errors: Sequence[tuple[float, float]]) -> list[Stretch]:
    """Return the lower envelope, from a ratio of 0 to infinity.

    `errors` has each option's false positives and false negatives, among the same people.
    """
    lines = [(Fraction(positives), Fraction(negatives)) for positives, negatives in errors]
    stretches: list[Stretch] = []
    line = min(lines)
    low = 0.0
    while True:
        indices = tuple(index for index, other in enumerate(lines) if other == line)
        # Only a line with fewer false negatives can overtake. Of several, the flattest wins.
        crossings = [
            ((positives - line[0]) / (line[1] - negatives), negatives, positives)
            for positives, negatives in lines
            if negatives < line[1]
        ]
        if not crossings:
            return [*stretches, Stretch(low, math.inf, indices)]
        ratio, negatives, positives = min(crossings)
        stretches.append(Stretch(low, float(ratio), indices))
        line = positives, negatives
        low = float(ratio)


def error_meanings(outcome: Outcome) -> tuple[Text, Text]:
    """Return what a false positive and a false negative are, in the user's own values."""
    template = "A wrong selection ({error}) selects someone with {outcome}."
    wrong_selection = partial(Text, template, outcome=outcome.unfavourable_label)
    template = "A wrong refusal ({error}) refuses someone with {outcome}."
    wrong_refusal = partial(Text, template, outcome=outcome.favourable_label)
    if outcome.favourable_is_positive:
        return wrong_selection(error="false positive"), wrong_refusal(error="false negative")
    return wrong_refusal(error="false positive"), wrong_selection(error="false negative")


def cheapest_blocks(panel: Panel, review: Review) -> list[Block]:
    """Return the chart and its ranges in words, or why it cannot be drawn."""
    if len(panel.columns) < 2:
        return []
    if not panel.has_labels:
        return [Aside("The chart of costs cannot be drawn, since it needs true outcomes.")]
    if panel.lacks_outcomes:
        return [
            Aside(
                "The chart of costs cannot be drawn: outcomes are missing, so a cost is only a "
                "range."
            )
        ]
    errors = []
    for column in panel.columns:
        false_positives, false_negatives = column.counts.everyone.errors()
        errors.append((float(false_positives.hits), float(false_negatives.hits)))
    false_positive, false_negative = error_meanings(panel.pins[0].outcome)
    ranges = _ranges_sentence(panel, cheapest_stretches(errors), review.standard)
    return [
        Charts(_chart(panel, errors, review)),
        Aside(ranges),
        Aside(false_negative, false_positive),
    ]


def _ranges_sentence(panel: Panel, stretches: Sequence[Stretch], standard: Standard) -> Text:
    """Return who is cheapest where, each with its verdict and any flaw."""

    def option(index: int) -> Text:
        column = panel.columns[index]
        return Text(
            "{name} ({verdict}; {flaw})" if column.flaw else "{name} ({verdict})",
            name=panel.names[index],
            verdict=verdict_word(column.finding(standard)),
            flaw=FLAW_WORDS[column.flaw] if column.flaw else "",
        )

    ranges = []
    for stretch in stretches:
        if len(stretches) == 1:
            template = "{options} at every ratio"
        elif stretch.low == 0:
            template = "{options} below a ratio of {high}"
        elif math.isinf(stretch.high):
            template = "{options} above {low}"
        else:
            template = "{options} from {low} to {high}"
        low = formats.amount(stretch.low)
        high = formats.amount(stretch.high)
        ranges.append(Text(template, options=listed(option, stretch.indices), low=low, high=high))
    return Text("Cheapest: {ranges}.", ranges=joined(ranges, "; "))


def _own_ratio(costs: Costs | None) -> float | None:
    """Return the ratio of the review's costs, if they have one that a log axis can show."""
    if costs is None or costs.are_by_row or not costs.false_positive:
        return None
    ratio = costs.false_negative / costs.false_positive
    return ratio if 0 < ratio < math.inf else None


def _chart(panel: Panel, errors: Sequence[tuple[float, float]], review: Review) -> Chart:
    """Return each option's cost relative to the options' mean, against log₁₀ of the ratio."""
    own_ratio = _own_ratio(review.costs_in_force)
    own_power = math.log10(own_ratio or 1)
    lowest = min(-1, math.floor(own_power))
    highest = max(1, math.ceil(own_power))
    powers = np.linspace(lowest, highest, _STEPS)

    false_positives, false_negatives = np.array(errors).T
    costs = false_positives[:, None] + false_negatives[:, None] * 10**powers  # by (option, ratio)
    relative = divide(costs, costs.mean(axis=0)) - 1
    limits = style.span(relative, pad=0.12)

    traces = []
    colours: dict[Part, str] = {}
    for index, column in enumerate(panel.columns):
        colour = style.GREY if column.is_baseline else style.group_colour(len(colours))
        dash = "dash" if column.is_baseline else "solid"
        traces.append(style.line(powers, relative[index], colour, dash))
        sign = "⚠" if column.flaw else badge_of(column.finding(review.standard)).sign
        colours[joined([sign, panel.names[index]], " ")] = colour
    height = max(_HEIGHT, _AXIS_HEIGHT + _LABEL_HEIGHT * (len(colours) + 1))
    room = _LABEL_HEIGHT / (height - _AXIS_HEIGHT)
    labels = style.end_labels(highest, relative[:, -1], colours, limits, room)
    labels["text"] = [style.plain(name, _LONGEST_LABEL) for name in colours]
    traces.append(labels)
    if own_ratio:
        traces += _own_ratio_mark(own_ratio, (lowest + highest) / 2, limits)

    longest = min(max(len(as_label(name)) for name in colours), _LONGEST_LABEL)
    across = _ratio_axis(lowest, highest, panel.pins[0].outcome)
    up = style.axis("Cost, against the average", limits, tickformat=".1~%")
    return Chart(TITLE, style.layout(across, up, right=15 + 7 * longest), traces, height=height)


def _own_ratio_mark(ratio: float, middle_power: float, limits: Sequence[float]) -> list[Spec]:
    power = math.log10(ratio)
    side = "top left" if power > middle_power else "top right"
    label = Text(" yours: {ratio} ", ratio=formats.amount(ratio))
    return [
        style.line([power, power], limits, style.GREY, "dot", 1.5),
        style.words([power], [limits[0]], [label], side),
    ]


def _ratio_axis(lowest: int, highest: int, outcome: Outcome) -> Spec:
    """Return a log axis between these powers of ten, whose values are the powers."""
    ticks = {float(power): 10 ** abs(power) for power in range(lowest, highest + 1)}
    if (lowest, highest) == (-1, 1):
        ticks |= {-math.log10(3): 3, math.log10(3): 3}
    texts = [f"1/{size:,}" if power < 0 else f"{size:,}" for power, size in ticks.items()]
    title = "Cost of a wrong selection ÷ a wrong refusal"
    if outcome.favourable_is_positive:
        title = "Cost of a wrong refusal ÷ a wrong selection"
    return style.axis(title, [lowest, highest], tickvals=list(ticks), ticktext=texts)
