"""The tables and the chart of an audit of an amount.

Where a function `is_private` it writes for a report, in which no one person's amount may be read:
medians and quantiles are rounded, and categories of under five people are left out.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, SupportsFloat

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints
from fairshift.metrics.amounts import Distribution
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate, divide
from fairshift.privacy import LEAST_PEOPLE, rounded
from fairshift.questions.audit.amounts.analysis import CategoryGaps, GroupAmounts, is_short_scale
from fairshift.questions.audit.amounts.finding import Gap, line_number
from fairshift.questions.audit.amounts.raises import Raises
from fairshift.reading.spelling import number_text
from fairshift.render import style
from fairshift.render.blocks import Aside, Block, Cells, Facts, Say, Sheet, under
from fairshift.render.charts import MOST_GROUPS, dot_rows
from fairshift.render.scene import Chart, Spec
from fairshift.text import Cell, Column, Interval, Name, Number, Part, Text

_MOST_CATEGORIES = 60  # rows in one table
_MOST_SERIES = 4  # groups in the chart of a short scale, where they share a row
_ENOUGH_FOR_TAILS = 50  # people: with fewer, an outer quantile is nearly one person's amount
_ROUNDING_ERROR = 1e-9
_QUARTERS = ("Lowest quarter", "Second", "Third", "Highest quarter")
_REFERENCE = "reference"
GAP_KEY = (
    "A gap is how much less a group gets than the reference, so a negative one means more. Its 95% "
    "CI is in brackets."
)
NOT_JUSTIFIED = (
    "A column can itself be unfair, as a grade is if promotion is. To account for a gap is not to "
    "justify it."
)


class _ShownGroup(NamedTuple):
    """One group, by its attribute's comparison and its index there."""

    part: GroupAmounts
    group: int

    @property
    def label(self) -> Part:
        return self.part.label(self.group)

    @property
    def people(self) -> int:
        return int(self.part.means.people[self.group])

    @property
    def is_reference(self) -> bool:
        return self.group == self.part.reference

    @property
    def against_reference(self) -> tuple[Ints, Ints]:
        return np.array(self.group), np.array(self.part.reference)


def _groups(parts: Sequence[GroupAmounts]) -> Iterator[_ShownGroup]:
    """Yield every group that has members."""
    for part in parts:
        for group in np.flatnonzero(part.means.people).tolist():
            yield _ShownGroup(part, group)


def _percent(share: SupportsFloat, places: int = 1) -> str:
    return Number(float(share), f"z.{places}%").written()


def _with_interval(share: Estimate, places: int = 1) -> Text:
    """Return a share as a percentage for a table's cell, with its interval if it has one."""
    value = _percent(share.value, places)
    if math.isnan(share.low + share.high):
        return Text.of(value)
    interval = Interval(_percent(share.low, places), _percent(share.high, places))
    return Text("{value}{interval}", value=value, interval=interval)


def amount_number(amount: SupportsFloat) -> Number:
    """Return an amount to be written whole from 1,000, to two places from 1, or to three digits."""
    value = float(amount)
    if abs(value) >= 1000:
        return Number(value, ",.0f")
    return Number(value, ".2f" if abs(value) >= 1 else ".3g")


def category_label(name: str, fewest_people: int) -> Name | Cell:
    """Return a category as a label, which a report shows only if both groups have enough in it."""
    return Name(name) if fewest_people >= LEAST_PEOPLE else Cell(name)


def raises_blocks(raises: Raises, lead: Gap, *, is_private: bool = False) -> list[Block]:
    """Return what closing the leading gap would cost, and what gap would be left."""
    part = lead.part
    kind = "like-for-like gap" if part.alike.terms else "gap"
    if not raises.people:
        return [
            Say(Text("No raise is needed to close the {kind} between whole groups.", kind=kind))
        ]
    if is_private and raises.people < LEAST_PEOPLE:
        template = "Closing the {kind} would touch under {least} people, so its cost is withheld."
        return [Say(Text(template, kind=kind, least=LEAST_PEOPLE))]
    column = Column(part.subject.column.column)
    cost = Text("{cost}, in the units of {column}", cost=amount_number(raises.cost), column=column)
    facts: list[tuple[Part, Part]] = [
        (Text("Cost of closing the {kind}", kind=kind), cost),
        (
            "People who get a raise"
            if part.subject.high_is_wanted
            else "People who get a reduction",
            f"{raises.people:,}",
        ),
        ("Gap afterwards (95% CI)", _with_interval(raises.left)),
    ]
    if part.alike.terms:
        facts.append(("Mean gap afterwards", _percent(raises.mean_left)))
    if lead.estimate.excludes_zero:
        return [Facts(facts)]
    return [Facts(facts), Say("The gap that this would close is not statistically significant.")]


def _rounded_for_report(amounts: Floats, people: int) -> Floats:
    """Return quantiles rounded, and more so among few people, since each is someone's amount."""
    digits = 2 if people < LEAST_GROUP else 3
    return rounded(amounts, 0, digits)


def amounts_sheet(parts: Sequence[GroupAmounts], *, is_private: bool = False) -> Sheet:
    """Return each group's mean and median, and its gaps to the reference."""
    rows = []
    for shown in _groups(parts):
        part = shown.part
        median = part.spread.median.value[shown.group]
        if is_private:
            median = _rounded_for_report(median, shown.people)
        row: Cells = {
            "Group": shown.label,
            "People": f"{shown.people:,}",
            "Mean": amount_number(part.means.value[shown.group]),
            "Median": amount_number(median),
        }
        pair = shown.against_reference
        gaps = {
            "Mean gap": _with_interval(part.mean_gap(*pair)),
            "Median gap": _median_gap(part.spread, pair, is_private),
        }
        if part.alike.terms:
            gaps["Like-for-like gap"] = _with_interval(part.alike_gap(*pair))
        for heading, gap in gaps.items():
            row[heading] = _REFERENCE if shown.is_reference else gap
        rows.append(row)
    return Sheet(rows)


def _median_gap(spread: Distribution, pair: tuple[Ints, Ints], is_private: bool) -> Text:
    """Return the gap in medians. In a report it is coarser among few people, as their median is."""
    has_few = spread.means.people[list(pair)].min() < LEAST_GROUP
    places = 0 if is_private and has_few else 1
    return _with_interval(spread.median_gap(*pair), places)


def spread_blocks(parts: Sequence[GroupAmounts]) -> list[Block]:
    """Return each group's share of each quarter or, for a short scale, its share at each level."""
    if is_short_scale(parts[0].subject.own.raw):
        levels = _level_names(parts[0])
        rows = [_shares_row(shown, levels, _level_shares(shown)) for shown in _groups(parts)]
        return under("Level by level", Aside("The share of each group at each level."), Sheet(rows))
    rows = [
        _shares_row(shown, _QUARTERS, shown.part.spread.quarters[shown.group])
        for shown in _groups(parts)
    ]
    key = "Everyone is ranked and cut into four. This is each group's share of each quarter."
    return under("Who is in each quarter", Aside(key), Sheet(rows))


def _shares_row(shown: _ShownGroup, headings: Sequence[str], shares: Floats) -> Cells:
    row: Cells = {"Group": shown.label}
    for heading, share in zip(headings, shares, strict=True):
        row[heading] = _percent(share)
    return row


def _level_names(part: GroupAmounts) -> list[str]:
    """Return the values of a short scale, from the lowest."""
    return [number_text(level) for level in np.unique(part.subject.own.raw).tolist()]


def _level_shares(shown: _ShownGroup) -> Floats:
    """Return the share of one group at each value of a short scale, from the lowest."""
    subject = shown.part.subject
    rows = np.flatnonzero(shown.part.attribute.codes == shown.group)
    amounts = subject.own.raw
    levels = np.sort(pd.unique(amounts))
    masses = subject.people.sampling.take(rows).masses_of(len(rows))
    sizes = np.bincount(np.searchsorted(levels, amounts[rows]), masses, len(levels))
    return divide(sizes, sizes.sum())


def bonus_blocks(parts: Sequence[GroupAmounts], *, is_private: bool = False) -> list[Block]:
    """Return who gets any of an amount that many do not get, and the gaps among those who do."""
    rows = []
    for shown in _groups(parts):
        paid = shown.part.among_paid
        if paid is None:
            continue
        pair = shown.against_reference
        row: Cells = {
            "Group": shown.label,
            "Share who get any": _with_interval(shown.part.paid[shown.group]),
        }
        gaps = {
            "Mean gap among them": _with_interval(paid.means.gap(*pair)),
            "Median gap among them": _median_gap(paid, pair, is_private),
        }
        for heading, gap in gaps.items():
            row[heading] = _REFERENCE if shown.is_reference else gap
        rows.append(row)
    return under("Who gets any", Sheet(rows)) if rows else []


def decomposition_blocks(lead: Gap) -> list[Block]:
    """Return how much of the leading pair's mean gap each column accounts for."""
    part = lead.part
    if not part.alike.terms or np.isnan(lead.estimate.value):
        return []
    split = split_of_gap(part, lead.own, lead.other)
    gap_without = part.gap_without_each(lead.own, lead.other)

    def row(name: Part, size: SupportsFloat, without: str = "") -> Cells:
        return {"Part": name, "Size": _percent(size), "Like-for-like gap without it": without}

    rows = []
    for column, size in split["columns"].items():
        rows.append(row(Column(column), size, _percent(gap_without[column])))
    if abs(split["spread"]) > _ROUNDING_ERROR:
        rows.append(row("The highest amounts, and rows left out", split["spread"]))
    rows.append(row("Unexplained: the like-for-like gap", split["like_for_like"]))
    rows.append(row("Total: the mean gap", part.mean_gap(*lead.places).value))
    own, other = lead.labels
    key = Aside(Text("For {own} against {other}.", own=own, other=other), NOT_JUSTIFIED)
    return under("What accounts for the gap", key, Sheet(rows))


def split_of_gap(part: GroupAmounts, own: int, other: int) -> dict[str, Any]:
    """Return the parts that add up to two groups' mean gap, under the JSON's keys.

    `spread` is the remainder. A mean feels the highest amounts more than a logarithm does, and also
    counts the rows that the regression leaves out.
    """
    pair = np.array(own), np.array(other)
    by_column = part.explained_by_column(own, other)
    like_for_like = float(part.alike_gap(*pair).value)
    mean_gap = float(part.mean_gap(*pair).value)
    return {
        "columns": by_column,
        "spread": mean_gap - like_for_like - sum(by_column.values()),
        "like_for_like": like_for_like,
    }


def category_blocks(lead: Gap, line: float, *, is_private: bool = False) -> list[Block]:
    """Return the leading pair's gaps in each category of each column, the widest first."""
    blocks: list[Block] = []
    for gaps in lead.part.categories:
        of_pair = np.flatnonzero((gaps.own == lead.own) & (gaps.other == lead.other))
        entries = of_pair
        if is_private:
            entries = of_pair[gaps.people[:, of_pair].min(axis=0) >= LEAST_PEOPLE]
        widths = np.abs(np.nan_to_num(gaps.mean.value[entries]))
        widest_first = entries[np.argsort(-widths, kind="stable")]
        key = _category_key(lead, gaps.column, widths, line, len(entries) < len(of_pair))
        rows = [_category_row(lead, gaps, entry) for entry in widest_first[:_MOST_CATEGORIES]]
        blocks += [key, Sheet(rows)]
    return under("Within each category", *blocks)


def _category_key(
    lead: Gap, column: str, widths: Floats, line: float, are_some_withheld: bool
) -> Aside:
    """`widths` has the size of the mean gap in each category that may be shown."""
    own, other = lead.labels
    lines = [
        Text(
            "By {column}, for {own} against {other}.", column=Column(column), own=own, other=other
        ),
        Text(
            "In {over} of {all} categories, the mean gap is {line} or more.",
            over=int(np.sum(widths >= line)),
            all=len(widths),
            line=line_number(line),
        ),
        Text("The 95% CIs hold for all of them at once."),
    ]
    if len(widths) > _MOST_CATEGORIES:
        lines.append(Text("The widest {most} are listed.", most=_MOST_CATEGORIES))
    if are_some_withheld:
        template = "Those with under {least} people of either group are withheld."
        lines.append(Text(template, least=LEAST_PEOPLE))
    return Aside(*lines)


def _category_row(lead: Gap, gaps: CategoryGaps, entry: int) -> Cells:
    own_people, other_people = gaps.people[:, entry]
    row: Cells = {
        Column(gaps.column): category_label(gaps.names[entry], min(own_people, other_people)),
        "People in each group": f"{own_people:,} and {other_people:,}",
        "Mean gap": _with_interval(gaps.mean[entry]),
    }
    if lead.part.alike.terms:
        row["Like-for-like gap"] = _with_interval(gaps.alike[entry])
    return row


def amounts_chart(parts: Sequence[GroupAmounts], *, is_private: bool = False) -> Chart:
    """Return a box plot of the largest groups or, for a short scale, their share at each level."""
    subject = parts[0].subject
    column = Column(subject.column.column)
    groups = list(_groups(parts))
    largest = np.argsort([-shown.people for shown in groups], kind="stable")[:MOST_GROUPS]
    groups = [groups[index] for index in np.sort(largest)]
    if is_short_scale(subject.own.raw):
        return _levels_chart(column, _level_names(parts[0]), groups[:_MOST_SERIES])
    return _box_plot(column, groups, is_private)


def _levels_chart(column: Column, levels: Sequence[str], groups: Sequence[_ShownGroup]) -> Chart:
    series = {}
    for index, shown in enumerate(groups):
        series[shown.label] = _level_shares(shown), style.group_colour(index), style.SYMBOLS[index]
    axis = style.axis("Share of the group", tickformat=".0%", rangemode="tozero")
    return dot_rows(Text("Each level of {column}", column=column), levels, series, axis)


def _box_plot(column: Column, groups: Sequence[_ShownGroup], is_private: bool) -> Chart:
    traces: list[Spec] = []
    drawn_amounts = []
    for row, shown in enumerate(groups):
        part = shown.part
        quantiles = part.spread.quantiles[shown.group]
        if is_private:
            quantiles = _rounded_for_report(quantiles, shown.people)
        low_tail, lower_quartile, median, upper_quartile, high_tail = quantiles
        if shown.people < _ENOUGH_FOR_TAILS:
            low_tail, high_tail = lower_quartile, upper_quartile
        mean = part.means.value[shown.group]
        colour = style.group_colour(shown.group, part.attribute.groups[shown.group])
        drawn_amounts += [low_tail, high_tail, mean]
        traces += [
            style.whiskers([low_tail], [high_tail], [row], colour, 2),
            style.whiskers(
                [lower_quartile], [upper_quartile], [row], style.faded(colour, 0.55), 20
            ),
            style.line([median, median], [row - 0.25, row + 0.25], colour, width=4),
            style.dots([mean], [row], style.GREY, 11, "diamond"),
        ]
    left, right = style.span(drawn_amounts)
    for row in range(1, len(groups)):
        if groups[row].part is not groups[row - 1].part:  # a rule between two attributes
            traces.append(style.whiskers([left], [right], [row - 0.5], width=1))
    names = style.name_axis([shown.label for shown in groups])
    layout = style.layout(style.axis(column, [left, right]), names)
    title = "The middle half of each group, with its median (│) and mean (◆)"
    return Chart(title, layout, traces, height=max(90 + 40 * len(groups), 210))
