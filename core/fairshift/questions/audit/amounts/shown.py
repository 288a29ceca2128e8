"""An audit of an amount, in sentences, sheets and charts."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, SupportsFloat, cast

import numpy as np
import pandas as pd

from fairshift.arrays import Floats, Ints
from fairshift.metrics.amounts import Distribution
from fairshift.metrics.finding import Verdict
from fairshift.metrics.gaps import LEAST_GROUP
from fairshift.metrics.rates import Estimate, divide
from fairshift.notices import quoted
from fairshift.privacy import LEAST_PEOPLE, rounded
from fairshift.questions.audit.amounts.analysis import GroupAmounts, is_short_scale
from fairshift.questions.audit.amounts.finding import AmountVerdict, Gap, line_text
from fairshift.questions.audit.amounts.raises import Raises
from fairshift.reading.spelling import number_text
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Sheet, under
from fairshift.render.charts import MOST_GROUPS, dot_rows
from fairshift.render.finding import has_real_gap
from fairshift.render.formats import quoted_group
from fairshift.render.scene import Chart

_MOST_NAMED = 4
_MOST_CATEGORIES = 60
_ENOUGH_FOR_TAILS = 50
_WELL_MATCHED = 0.9
GAP_KEY = (
    "A gap is how much less a group gets than the reference, so a negative one means more. In "
    "brackets is its 95% interval."
)
NOT_JUSTIFIED = (
    "A column can itself be unfair, as a grade is if promotion is. What it accounts for is not "
    "thereby justified."
)


def gap_text(gap: Estimate, places: int = 1) -> str:
    value, low, high = (_percent(each, places) for each in (gap.value, gap.low, gap.high))
    return value if math.isnan(gap.low + gap.high) else f"{value} ({low} to {high})"


def _percent(share: SupportsFloat, places: int = 1) -> str:
    return (
        formats.UNDEFINED if math.isnan(share) else f"{float(share):z.{places}%}".replace("-", "−")
    )


def money(amount: SupportsFloat) -> str:
    if math.isnan(amount):
        return formats.UNDEFINED
    places = ".2f" if abs(float(amount)) >= 1 else ".3g"
    return f"{float(amount):,.0f}" if abs(float(amount)) >= 1000 else f"{float(amount):{places}}"


def _names(gap: Gap) -> tuple[str, str]:
    attribute, own, other, _ = gap.key
    return quoted_group(attribute, own), quoted_group(attribute, other)


def verdict_on_amount(found: AmountVerdict, column: str) -> str:
    if found.cause:
        return f"Cannot tell: {found.about}."
    line = f"the {line_text(found.line)} line for a gap in {quoted(column)}"
    if found.verdict is Verdict.FAILS:
        return f"Fails {line}."
    if has_real_gap(found.finding("")):  # a reader may stop here, so it must not read as no gap
        return f"Meets {line}, but a real gap remains."
    return f"Meets {line}."


def evidence_on_amount(found: AmountVerdict, lead: Gap | None, others: Sequence[Gap]) -> str:
    """Both gaps of the leading pair, and by name any others that are over the line."""
    said = []
    if lead:
        part, (own, other), gap = lead.part, _names(lead), lead.estimate
        means = map(money, part.means.value[[lead.own, lead.other]])
        said.append(f"On average: {own} {next(means)}, {other} {next(means)}.")
        raw = f"{_percent(part.mean_gap(*lead.places).value)}, and like for like of "
        sure = ", too wide to be chance" * lead.fails(found.line)
        said.append(f"That is a gap of {raw * bool(part.alike.terms)}{gap_text(gap)}{sure}.")
        if gap.value < 0 and not np.isnan(gap.value):
            said.append(f"It is negative, so the amount is higher for {own}.")
        if (matched := part.matched(lead.own, lead.other)) < _WELL_MATCHED:
            said.append(f"Only {matched:.0%} of {own} have a counterpart.")
    if lead and lead.fails(found.line):  # the categories have their own table
        others = [each for each in others if not each.category]
    kinds = {
        "Failing": [each for each in others if each.fails(found.line)],
        "Over the line, perhaps by chance": [e for e in others if not e.fails(found.line)],
    }
    for kind, gaps in kinds.items():
        named = [_other(each) for each in gaps[:_MOST_NAMED]] + ["more"] * (len(gaps) > _MOST_NAMED)
        said += [f"{kind}: {'; '.join(named)}."] * bool(gaps)
    return " ".join(said)


def _other(gap: Gap) -> str:
    where = " where {} is {}".format(*map(quoted, gap.category)) if gap.category else ""
    return "{} against {}".format(*_names(gap)) + f"{where}, {_percent(gap.estimate.value, 0)}"


def raises_sentence(raises: Raises, lead: Gap, *, is_private: bool = False) -> str:
    kind = "like-for-like gap" if lead.part.alike.terms else "gap"
    if not raises.people:
        return f"No raise is needed to close the {kind} between whole groups."
    if is_private and raises.people < LEAST_PEOPLE:
        return (
            f"Closing the {kind} would touch under {LEAST_PEOPLE} people, so its cost is withheld."
        )
    how = "raises" if lead.part.subject.high_is_wanted else "reductions"
    mean = f", and the gap between the plain means {_percent(raises.mean_left)}" * bool(
        lead.part.alike.terms
    )
    luck = "" if lead.estimate.excludes_zero else " The gap itself could be chance."
    return (
        f"Closing the {kind} would cost {money(raises.cost)} in the units of "
        f"{quoted(lead.part.subject.column.column)}, as {how} for {raises.people:,} "
        f"{'person' if raises.people == 1 else 'people'}. That gap would then be "
        f"{gap_text(raises.left)}{mean}.{luck}"
    )


def _groups(part: GroupAmounts) -> Iterator[tuple[int, str]]:
    for at in np.flatnonzero(part.means.people).tolist():
        yield at, formats.group_name(part.attribute.name, part.attribute.groups[at])


def _blurred(amounts: Floats, people: int) -> Floats:
    """A median or a quartile is one person's amount, so it is rounded, and more among few."""
    return rounded(amounts, 0, 2 if people < LEAST_GROUP else 3)


def amounts_sheet(parts: Sequence[GroupAmounts], *, is_private: bool = False) -> pd.DataFrame:
    rows = []
    for part in parts:
        for at, name in _groups(part):
            pair, spread = (np.array(at), np.array(part.reference)), part.spread
            median = spread.median.value[at]
            gaps = {"Mean gap": gap_text(part.mean_gap(*pair))}
            gaps["Median gap"] = _median_gap(spread, pair, is_private)
            gaps |= {"Like for like": gap_text(part.alike_gap(*pair))} if part.alike.terms else {}
            if at == part.reference:
                gaps = dict.fromkeys(gaps, "reference")
            rows.append(
                {
                    "Group": name,
                    "People": f"{part.means.people[at]:,}",
                    "Mean": money(part.means.value[at]),
                    "Median": money(
                        _blurred(median, part.means.people[at]) if is_private else median
                    ),
                    **gaps,
                }
            )
    return pd.DataFrame(rows)


def _median_gap(spread: Distribution, pair: tuple[Ints, Ints], is_private: bool) -> str:
    is_few = is_private and spread.means.people[list(pair)].min() < LEAST_GROUP
    return gap_text(spread.median_gap(*pair), 0 if is_few else 1)


def quarters_sheet(parts: Sequence[GroupAmounts]) -> pd.DataFrame:
    """For a short scale, each level takes the place of a quarter."""
    quarters = "Lowest quarter", "Second", "Third", "Highest quarter"
    rows = []
    for part in parts:
        names, shares = _levels(part) or (quarters, part.spread.quarters)
        for at, name in _groups(part):
            rows.append({"Group": name} | dict(zip(names, map(_percent, shares[at]), strict=True)))
    return pd.DataFrame(rows)


def _levels(part: GroupAmounts) -> tuple[list[str], Floats] | None:
    """A short scale's levels, and by group the share of its people at each."""
    if not is_short_scale(amounts := part.subject.own.raw):
        return None
    levels, places = np.unique(amounts, return_inverse=True)
    codes, sampling = part.attribute.codes, part.subject.people.sampling
    sizes = sampling.sums(places, len(levels), codes, len(part.judged)).totals
    return list(map(number_text, levels.tolist())), divide(sizes, sizes.sum(axis=1, keepdims=True))


def spread_blocks(parts: Sequence[GroupAmounts]) -> list[Block]:
    if is_short_scale(parts[0].subject.own.raw):
        return under(
            "Level by level",
            Aside("The share of each group at each level."),
            Sheet(quarters_sheet(parts)),
        )
    key = "Everyone is ranked and cut into four. This is each group's share of each quarter."
    return under("Who is in each quarter", Aside(key), Sheet(quarters_sheet(parts)))


def bonus_blocks(parts: Sequence[GroupAmounts], *, is_private: bool = False) -> list[Block]:
    rows = []
    for part in parts:
        for at, name in _groups(part) if (paid := part.among_paid) else ():
            assert paid is not None
            pair = np.array(at), np.array(part.reference)
            gaps = gap_text(paid.means.gap(*pair)), _median_gap(paid, pair, is_private)
            if at == part.reference:
                gaps = "reference", "reference"
            rows.append((name, gap_text(part.paid[at]), *gaps))
    columns = ["Group", "Get any", "Mean gap among them", "Median gap among them"]
    return under("Who gets any", Sheet(pd.DataFrame(rows, columns=columns))) if rows else []


def parts_blocks(lead: Gap) -> list[Block]:
    part = lead.part
    if not part.alike.terms or np.isnan(lead.estimate.value):
        return []
    found, without = (
        split_of_gap(part, lead.own, lead.other),
        part.without_each(lead.own, lead.other),
    )
    names = {
        "like_for_like": "Left, like for like",
        "spread": "The highest amounts, and rows left out",
    }
    rows = [(c, _percent(p), _percent(without[c])) for c, p in found.pop("columns").items()]
    rows += [
        (names[key], _percent(each), "")
        for key, each in found.items()
        if abs(each) > 1e-9 or key != "spread"
    ]
    rows.append(("The mean gap", _percent(part.mean_gap(*lead.places).value), ""))
    sheet = pd.DataFrame(rows, columns=["Part of the gap", "Size", "Like for like without it"])
    key = Aside("For {} and {}.".format(*_names(lead)), NOT_JUSTIFIED)
    return under("What accounts for the gap", key, Sheet(sheet))


def split_of_gap(part: GroupAmounts, own: int, other: int) -> dict[str, Any]:
    """These add up to the mean gap. A mean also feels the few highest amounts: `spread`."""
    pair, columns = (np.array(own), np.array(other)), part.parts(own, other)
    rest, whole = float(part.alike_gap(*pair).value), float(part.mean_gap(*pair).value)
    return {
        "columns": columns,
        "spread": whole - rest - sum(columns.values()),
        "like_for_like": rest,
    }


def category_blocks(lead: Gap, line: float, *, is_private: bool = False) -> list[Block]:
    """The leading pair in each category, the widest gaps first."""
    blocks: list[Block] = []
    for each in lead.part.categories:
        places = np.flatnonzero((each.own == lead.own) & (each.other == lead.other))
        shown = places[
            each.people[:, places].min(axis=0, initial=10**9) >= LEAST_PEOPLE * is_private
        ]
        shown = shown[np.argsort(-np.abs(np.nan_to_num(each.mean.value[shown])), kind="stable")]
        sheet = pd.DataFrame(
            {
                each.column: each.names[at],
                "People in each group": "{:,} and {:,}".format(*each.people[:, at]),
                "Mean gap": gap_text(each.mean[at]),
            }
            | ({"Like for like": gap_text(each.alike[at])} if lead.part.alike.terms else {})
            for at in shown[:_MOST_CATEGORIES]
        )
        over = int(np.sum(np.abs(each.mean.value[shown]) >= line))
        key = Aside(
            "By {}, for {} and {}.".format(quoted(each.column), *_names(lead)),
            f"In {over:,} of {len(shown):,}, the mean gap is {line_text(line)} or more.",
            "The intervals hold for all of them at once.",
            f"The widest {_MOST_CATEGORIES} are listed." * (len(shown) > _MOST_CATEGORIES),
            f"Those with under {LEAST_PEOPLE} of either group are withheld."
            * (len(shown) < len(places)),
        )
        blocks += [key, Sheet(sheet)]
    return under("Within each category", *blocks)


def amounts_chart(parts: Sequence[GroupAmounts], *, is_private: bool = False) -> Chart:
    column = parts[0].subject.column.column
    groups = [(part, at, name) for part in parts for at, name in _groups(part)]
    largest = np.argsort([-part.means.people[at] for part, at, _ in groups], kind="stable")
    groups = [groups[at] for at in np.sort(largest[:MOST_GROUPS])]
    if levels := _levels(parts[0]):
        series = {
            name: (
                cast(Any, _levels(part))[1][at],
                style.group_colour(n),
                style.SYMBOLS[n % len(style.SYMBOLS)],
            )
            for n, (part, at, name) in enumerate(groups[:4])
        }
        axis = style.axis("Share of the group", tickformat=".0%", rangemode="tozero")
        return dot_rows(f"Each level of {column}", levels[0], series, axis)
    traces, ends = [], []
    for row, (part, at, _) in enumerate(groups):
        people, colour = part.means.people[at], style.group_colour(at, part.attribute.groups[at])
        spread = part.spread.quantiles[at]
        low, lower, middle, upper, high = _blurred(spread, people) if is_private else spread
        if people < _ENOUGH_FOR_TAILS:
            low, high = lower, upper
        ends += [low, high, part.means.value[at]]
        traces += [
            style.whiskers([low], [high], [row], colour, 2),
            style.whiskers([lower], [upper], [row], style.faded(colour, 0.55), 20),
            style.line([middle] * 2, [row - 0.25, row + 0.25], colour, width=4),
            style.dots([part.means.value[at]], [row], style.GREY, 11, "diamond"),
        ]
    wide = style.span(ends)
    starts = [row for row in range(1, len(groups)) if groups[row][0] is not groups[row - 1][0]]
    traces += [style.whiskers(wide[:1], wide[1:], [row - 0.5], width=1) for row in starts]
    names = style.name_axis([name for _, _, name in groups])
    layout = style.layout(style.axis(column, wide), names)
    title = "The middle half of each group, with its median (│) and mean (◆)"
    return Chart(title, layout, traces, height=max(90 + 40 * len(groups), 210))
