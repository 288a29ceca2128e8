"""The card of an audit of an amount, drawn from plain figures so that a pin can keep them."""

import math
from dataclasses import dataclass, replace
from typing import SupportsFloat

import numpy as np

from fairshift.metrics.finding import Verdict
from fairshift.render import formats, style
from fairshift.render.card import Bar, Card, Gauge
from fairshift.render.finding import BADGES
from fairshift.text import Column, Group, Number, Text

_TARGETS_IN_SCALE = 4  # the gauge runs to at least so many times the target
_MOST_PLACES = 4  # decimal places of a per cent, to tell a gap from the target
_RULE = (
    "A gap is 1 − the lower amount over the higher. It meets the target only if its whole 95% CI "
    "is within it."
)


@dataclass(frozen=True)
class GroupMean:
    """One group's mean amount. Its `index` among the attribute's groups gives its colour."""

    name: str | None
    index: int
    mean: float
    people: int
    is_worse_off: bool


@dataclass(frozen=True)
class LeadingGap:
    """The gap of the first of two `groups` to the second. None is undefined."""

    attribute: str
    groups: tuple[GroupMean, GroupMean]
    is_like_for_like: bool
    value: float | None
    interval: tuple[float, float] | None
    mean_gap: float | None


@dataclass(frozen=True)
class AmountSummary:
    """All that the card says. `amount` names its columns. `line` is the widest gap to accept."""

    amount: Text
    line: float
    verdict: Verdict
    subject: Text
    reason: Text
    facts: tuple[tuple[str, Text], ...]
    next_step: Text
    gap: LeadingGap | None

    def card(self) -> Card:
        template = "The {line} target for the gap in {amount}"
        card = Card(
            BADGES[self.verdict],
            title=Text(template, line=line_number(self.line), amount=self.amount),
            reason=self.reason,
            subject=self.subject,
            rule=_RULE,
            facts=self.facts,
            next_step=self.next_step,
        )
        gap = self.gap
        if gap is None:
            return card
        attribute = Column(gap.attribute)
        measure = Text("Mean {amount} by {attribute}", amount=self.amount, attribute=attribute)
        return replace(card, measure=measure, bars=_bars(gap), gauge=_gauge(gap, self.line))


def line_number(line: float) -> Number:
    return Number(100 * line, ".3g", "%")


def amount_number(amount: SupportsFloat) -> Number:
    """Return an amount to be written whole from 1,000, to two places from 1, or to three digits."""
    value = float(amount)
    if abs(value) >= 1000:
        return Number(value, ",.0f")
    return Number(value, ".2f" if abs(value) >= 1 else ".3g")


def gap_number(gap: float, line: float) -> Number:
    """Return a gap as a percentage, with enough places to show which side of the line it is on."""
    is_over = abs(gap) > line
    for places in range(1, _MOST_PLACES + 1):
        if (abs(round(gap, places + 2)) > line) == is_over:
            break
    return Number(gap, f"z.{places}%")


def _bars(gap: LeadingGap) -> list[Bar]:
    """Return the two groups' means. The larger fills the room, and one under 0 has no bar."""
    longest = max(group.mean for group in gap.groups)
    bars = []
    for group in gap.groups:
        length = group.mean / longest if group.mean > 0 else 0.0
        label = Group(gap.attribute, group.name)
        colour = style.group_colour(group.index, group.name)
        figures = amount_number(group.mean), Number(group.people, ",.0f")
        bars.append(Bar(label, *figures, length, colour, group.is_worse_off, is_amount=True))
    return bars


def _gauge(gap: LeadingGap, line: float) -> Gauge | None:
    """Return the gap against the target, or None if the gap is undefined."""
    if gap.value is None:
        return None
    # The scale ends at a multiple of 10%, past both the target and the gap.
    top = math.ceil(round(10 * max(_TARGETS_IN_SCALE * line, 1.2 * gap.value), 6)) / 10
    low, high = gap.interval or (0.0, top)
    interval = Text.of(formats.UNDEFINED)
    if gap.interval:
        interval = Text("{low} to {high}", low=gap_number(low, line), high=gap_number(high, line))
    near, middle, far, target = (np.array([low, gap.value, high, line]) / top).clip(0, 1).tolist()
    return Gauge(
        "Like-for-like gap" if gap.is_like_for_like else "Mean gap",
        gap_number(gap.value, line),
        interval,
        line_number(line),
        (Number(0), Number(top, ".0%")),
        (near, middle, far, target),
        is_high_good=False,
    )
