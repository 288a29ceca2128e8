"""The tables and the chart of an audit of an amount.

Where a function `is_private` it writes for a report, in which no one person's amount may be read:
medians and quantiles are rounded, and categories of under five people are left out.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, SupportsFloat

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints
from fairshift.metrics.amounts import Distribution
from fairshift.metrics.finding import Verdict
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import ALPHA, Estimate, divide
from fairshift.privacy import LEAST_PEOPLE, rounded
from fairshift.questions.audit.amounts.analysis import GroupAmounts
from fairshift.questions.audit.amounts.audited import is_tiny
from fairshift.questions.audit.amounts.categories import CategoryGaps
from fairshift.questions.audit.amounts.design import is_short_scale
from fairshift.questions.audit.amounts.directive import PayFigures, category_count, category_counts
from fairshift.questions.audit.amounts.finding import USUAL_LINE
from fairshift.questions.audit.amounts.gaps import Gap
from fairshift.questions.audit.amounts.raises import Raises
from fairshift.questions.audit.amounts.records import split_of_gap
from fairshift.reading.spelling import number_text
from fairshift.render import style
from fairshift.render.amount_card import amount_number, line_number
from fairshift.render.blocks import Aside, Block, Cells, Facts, Say, Sheet, under
from fairshift.render.charts import MOST_GROUPS, dot_rows
from fairshift.render.finding import BADGES
from fairshift.render.scene import Chart, Spec
from fairshift.text import Cell, Column, Interval, Name, Number, Option, Part, Text, joined

_MOST_CATEGORIES = 60  # rows in one table
_MOST_SERIES = 4  # groups in the chart of a short scale, where they share a row
_ENOUGH_FOR_TAILS = 50  # people: with fewer, an outer quantile is nearly one person's amount
_ROUNDING_ERROR = 1e-9
_QUARTERS = ("Lowest quarter", "Second quarter", "Third quarter", "Highest quarter")
_ITEMS = {
    "mean_gap": "(a) Mean gap",
    "variable_mean_gap": "(b) Mean gap in variable pay",
    "variable_mean_gap_with_any": "(b) The same, among those who get any",
    "median_gap": "(c) Median gap",
    "variable_median_gap": "(d) Median gap in variable pay",
    "variable_median_gap_with_any": "(d) The same, among those who get any",
    "share_with_variable": "(e) Share who get variable pay",
}
_MATCHES_A_FEW = (
    "This plan moves a whole group towards a few people who are better off. Check those people's "
    "amounts before you act on it."
)
_CHECK_DEFINITIONS = "Check that your pay and categories follow your country's definitions."
_SOME_WITHHELD = Text(
    "Those that rest on under {least} people of either group are withheld.", least=LEAST_PEOPLE
)
_REFERENCE = "reference"
_FITS = ("Additive fit", "Within cells")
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


def _with_interval(share: Estimate, places: int = 1, why_none: str = "too few to tell") -> Text:
    """Return a share as a percentage for a table's cell, with its interval if it has one."""
    value = _percent(share.value, places)
    if math.isnan(share.value):
        return Text.of(value)
    if math.isnan(share.low + share.high):
        return Text("{value} ({why})", value=value, why=why_none)
    interval = Interval(_percent(share.low, places), _percent(share.high, places))
    return Text("{value}{interval}", value=value, interval=interval)


def category_label(name: str, fewest_people: int) -> Name | Cell:
    """Return a category as a label, which a report shows only if both groups have enough in it."""
    return Name(name) if fewest_people >= LEAST_PEOPLE else Cell(name)


def categories_sentence(parts: Sequence[GroupAmounts]) -> Text:
    """Return how many categories have a plain gap of 5%, counted before any is withheld."""
    template = "{over} of {total} in {column}"
    if len(parts) > 1:
        template = "{over} of {total} in {column}, by {attribute}"
    counts = [
        Text(template, over=over, total=total, column=Column(column), attribute=Column(attribute))
        for attribute, column, over, total in category_counts(parts)
    ]
    if not counts:
        return Text()
    template = "The mean gap is {line} or more for {counts}."
    return Text(template, line=line_number(USUAL_LINE), counts=joined(counts, "; "))


def raises_blocks(raises: Raises, lead: Gap | None, *, is_private: bool = False) -> list[Block]:
    """Return what the plan would cost, and the verdict of an audit of the new amounts."""
    after = raises.after
    is_raise = after.subject.high_is_wanted
    one, several = ("raise", "raises") if is_raise else ("cut", "cuts")
    if not raises.people:
        template = (
            "No {one} is needed: no gap is statistically significant and wider than you accept."
        )
        if after.verdict.verdict is Verdict.FAILS:
            template = "No {one} that we can find would end the failure."
        elif after.verdict.verdict is Verdict.CANNOT_TELL:
            template = "No {one} is proposed, since none would settle the verdict."
        return [Say(Text(template, one=one))]

    facts: list[tuple[Part, Part]] = []
    is_withheld = is_private and raises.is_private
    if is_withheld:
        template = "withheld, since they go to under {least} people"
        facts.append((f"Cost of the {several}", Text(template, least=LEAST_PEOPLE)))
    else:
        cost = amount_number(raises.cost)
        cost_text = Text("{cost}, in the units of {pay}", cost=cost, pay=after.pay.money_label)
        facts.append((f"Cost of the {several}", cost_text))
        facts.append((f"People who get a {one}", f"{raises.people:,}"))
    if raises.categories:
        facts.append(("Categories mended", f"{raises.categories:,}"))
    if lead:
        facts.append(("Gap afterwards (95% CI)", _with_interval(raises.gap_left(lead))))
    if lead and lead.part.alike.terms:
        mean_gap = raises.part_after(lead).mean_gap(lead.own, lead.other)
        facts.append(("Mean gap afterwards", _percent(mean_gap.value)))
    if not is_withheld and any(count.over for count in category_counts(after.parts)):
        facts.append(("Categories afterwards", categories_sentence(after.parts)))
    verdict = Text.of(BADGES[after.verdict.verdict].word)
    if after.verdict.doubt and not is_withheld:
        verdict = Text("{verdict}: {why}", verdict=verdict, why=after.verdict.doubt.why)
    facts.append(("Audited again afterwards", verdict))
    if lead and lead.fails and not lead.part.is_main[lead.worse_off_first[1]]:
        return [Facts(facts), Say(_MATCHES_A_FEW)]
    if lead is None or lead.is_significant or raises.categories:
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
            "Mean gap": _with_interval(part.mean_gap(shown.group, part.reference)),
            "Median gap": _median_gap(part.spread, pair, is_private),
        }
        if part.alike.terms:
            gaps["Like-for-like gap"] = _with_interval(part.alike_gap(shown.group, part.reference))
        if len(part.alike.categorical) > 1:
            for heading, fit in zip(_FITS, (part.additive_fit, part.cell_fit), strict=True):
                gaps[heading] = _with_interval(
                    part.contrast(fit, shown.group, part.reference).gap()
                )
        for heading, gap in gaps.items():
            row[heading] = _REFERENCE if shown.is_reference else gap
        rows.append(row)
    return Sheet(rows, details=_FITS)


def _median_gap(spread: Distribution, pair: tuple[Ints, Ints], is_private: bool) -> Text:
    """Return the gap in medians. In a report it is coarser among few people, as their median is."""
    has_few = spread.means.people[list(pair)].min() < LEAST_GROUP
    places = 0 if is_private and has_few else 1
    return _with_interval(spread.median_gap(*pair), places, "no interval")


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
        shares = shown.part.share_with_any(shown.part.subject.own.raw)
        row: Cells = {
            "Group": shown.label,
            "Share who get any": _with_interval(shares[shown.group]),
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
        return {"Part": name, "Size": _percent(size), "Additive gap without it": without}

    rows = []
    for column, size in split["columns"].items():
        rows.append(row(Column(column), size, _percent(gap_without[column])))
    additive = float(part.contrast(part.additive_fit, lead.own, lead.other).gap().value)
    together = additive - split["like_for_like"]
    if abs(together) > _ROUNDING_ERROR:
        rows.append(row("Those columns in cells, or in curves", together))
    if abs(split["spread"] - together) > _ROUNDING_ERROR:
        rows.append(row("The highest amounts, and rows left out", split["spread"] - together))
    rows.append(row("Unexplained: the like-for-like gap", split["like_for_like"]))
    rows.append(row("Total: the mean gap", part.mean_gap(lead.own, lead.other).value))
    own, other = lead.labels
    key = Aside(Text("For {own} against {other}.", own=own, other=other), NOT_JUSTIFIED)
    return under("What accounts for the gap", key, Sheet(rows))


def category_blocks(parts: Sequence[GroupAmounts], *, is_private: bool = False) -> list[Block]:
    """Return each attribute's gaps in each category of each column, the widest first."""
    blocks: list[Block] = []
    for gaps in (gaps for part in parts for gaps in part.categories):
        entries = np.flatnonzero(gaps.is_public) if is_private else np.arange(len(gaps))
        mean_gaps = gaps.mean_gap()
        alike_gaps = gaps.contrast.gap()
        lower, higher = np.sort(gaps.means[:, entries], axis=0)
        widths = np.nan_to_num(divide(higher - lower, np.abs(higher)))
        # A gap that counts against the verdict must not be crowded out by those of a few people.
        is_clear = (alike_gaps.low > 0) | (alike_gaps.high < 0) | (gaps.p_if_nothing < ALPHA)
        if gaps.column not in gaps.part.subject.cohort.kinds and not is_clear[entries].any():
            continue  # the cells of several columns add nothing to those columns' own tables
        if len(entries) <= _MOST_CATEGORIES:
            is_clear[:] = False
        listed_entries = entries[np.lexsort((-widths, ~is_clear[entries]))][:_MOST_CATEGORIES]
        rows = []
        for entry in listed_entries.tolist():
            row = _category_row(gaps, entry)
            row["Mean gap"] = _with_interval(mean_gaps[entry])
            if gaps.part.alike.terms:
                row["Like-for-like gap"] = _with_interval(alike_gaps[entry])
            rows.append(row)
        blocks += [_category_key(gaps, len(entries)), Sheet(rows)]
    return under("Within each category", *blocks)


def _category_key(gaps: CategoryGaps, n_shown: int) -> Aside:
    part = gaps.part
    column = Column(gaps.column)
    own, other = part.pairs
    if len(own) == 1:
        template = "By {column}, for {own} against {other}."
        lines = [Text(template, column=column, own=part.label(own[0]), other=part.label(other[0]))]
    else:
        template = "By {column}, for the main groups of {attribute}."
        lines = [Text(template, column=column, attribute=Column(part.attribute.name))]
    if gaps.is_named_by_user:
        count = category_count(gaps)
        template = "In {over} of {total} categories, the mean gap is {line} or more."
        line = line_number(USUAL_LINE)
        lines.append(Text(template, over=count.over, total=count.total, line=line))
    lines.append(Text("The 95% CIs hold for all of them at once."))
    if n_shown > _MOST_CATEGORIES:
        template = "Only {most} are listed: those that are significant, and then the widest."
        lines.append(Text(template, most=_MOST_CATEGORIES))
    if n_shown < len(gaps):
        lines.append(_SOME_WITHHELD)
    return Aside(*lines)


def _category_row(gaps: CategoryGaps, entry: int) -> Cells:
    part = gaps.part
    own_people, other_people = gaps.people[:, entry]
    row: Cells = {
        Column(gaps.column): category_label(gaps.name(entry), min(own_people, other_people))
    }
    if len(part.pairs[0]) > 1:
        row["Group"] = part.label(gaps.own[entry])
        row["Against"] = part.label(gaps.other[entry])
    row["People in each group"] = f"{own_people:,} and {other_people:,}"
    return row


def directive_blocks(attributes: Sequence[PayFigures], *, is_private: bool = False) -> list[Block]:
    """Return the figures of Article 9(1), for each protected attribute."""
    blocks: list[Block] = []
    for figures in attributes:
        part = figures.part
        template = "By {attribute}. Each gap is a share of the pay of {base}."
        key = Text(template, attribute=Column(part.attribute.name), base=part.label(figures.base))
        blocks += [Aside(key), _items_sheet(figures), *_item_g_blocks(figures, is_private)]
    if attributes:
        notes = []
        if not attributes[0].has_variable_pay:
            template = "Items (b), (d) and (e) need variable pay, as a further part{amount}."
            notes.append(Text(template, amount=Option("amount")))
        if not any(figures.by_category for figures in attributes):
            notes.append(
                Text("Item (g) needs a column of categories of workers{by}.", by=Option("by"))
            )
        if all(figures.part.men is None for figures in attributes):
            template = (
                "The directive's base is men. If they are a group here, make it the reference."
            )
            notes.append(Text(template))
        blocks.append(Aside(*notes, _CHECK_DEFINITIONS))
    return under("Figures for the EU pay transparency directive", *blocks)


def _items_sheet(figures: PayFigures) -> Sheet:
    """Return items (a) to (f), with a column for each of the largest groups."""
    part = figures.part
    by_size = sorted(figures.groups, key=lambda group: -part.means.people[group])
    groups = [group for group in figures.groups if group in by_size[:MOST_GROUPS]]
    items = {name: figures.by_group[key] for key, name in _ITEMS.items() if key in figures.by_group}
    for band, quarter in enumerate(_QUARTERS):
        items[f"(f) Share of the {quarter.lower()}"] = part.spread.quarters[:, band]
    gap_names = {name for key, name in _ITEMS.items() if "gap" in key}
    rows = []
    for name, values in items.items():
        row: Cells = {"Article 9(1)": name}
        for group in groups:
            is_base = group == figures.base and name in gap_names
            row[part.label(group)] = "base" if is_base else _percent(values[group])
        rows.append(row)
    return Sheet(rows)


def _item_g_blocks(figures: PayFigures, is_private: bool) -> list[Block]:
    part = figures.part
    by_column: dict[str, list[Cells]] = {}
    are_some_withheld = False
    for each in figures.by_category:
        if is_private and not each.is_public:
            are_some_withheld = True
            continue
        row: Cells = {
            Column(each.column): category_label(each.category, min(each.people)),
            "Group": part.label(each.group),
            "People, and those of the base": f"{each.people[0]:,} and {each.people[1]:,}",
            "(g) Mean gap": _percent(each.mean_gap),
        }
        if figures.has_variable_pay:
            row["In basic pay"] = _percent(each.basic_gap)
            row["In variable pay"] = _percent(each.variable_gap)
        by_column.setdefault(each.column, []).append(row)
    blocks: list[Block] = []
    for rows in by_column.values():
        blocks.append(Sheet(rows[:_MOST_CATEGORIES]))
        if len(rows) > _MOST_CATEGORIES:
            template = "These are {most} of {all}. The command's JSON has them all."
            blocks.append(Aside(Text(template, most=_MOST_CATEGORIES, all=len(rows))))
    return [*blocks, Aside(_SOME_WITHHELD)] if are_some_withheld else blocks


def amounts_chart(parts: Sequence[GroupAmounts], *, is_private: bool = False) -> Chart:
    """Return a box plot of the largest groups or, for a short scale, their share at each level."""
    subject = parts[0].subject
    column = parts[0].pay.label
    # The box of under five people is little but their own amounts.
    groups = [shown for shown in _groups(parts) if not is_tiny(shown.part)[shown.group]]
    largest = np.argsort([-shown.people for shown in groups], kind="stable")[:MOST_GROUPS]
    groups = [groups[index] for index in np.sort(largest)]
    if is_short_scale(subject.own.raw):
        return _levels_chart(column, _level_names(parts[0]), groups[:_MOST_SERIES])
    return _box_plot(column, groups, is_private)


def _levels_chart(column: Text, levels: Sequence[str], groups: Sequence[_ShownGroup]) -> Chart:
    series = {}
    for index, shown in enumerate(groups):
        series[shown.label] = _level_shares(shown), style.group_colour(index), style.SYMBOLS[index]
    axis = style.axis("Share of the group", tickformat=".0%", rangemode="tozero")
    return dot_rows(Text("Each level of {column}", column=column), levels, series, axis)


def _box_plot(column: Text, groups: Sequence[_ShownGroup], is_private: bool) -> Chart:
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
    left, right = style.span(drawn_amounts or [0])
    for row in range(1, len(groups)):
        if groups[row].part is not groups[row - 1].part:  # a rule between two attributes
            traces.append(style.whiskers([left], [right], [row - 0.5], width=1))
    names = style.name_axis([shown.label for shown in groups])
    layout = style.layout(style.axis(column, [left, right]), names)
    title = "The middle half of each group, with its median (│) and mean (◆)"
    return Chart(title, layout, traces, height=max(90 + 40 * len(groups), 210))
