"""Inside the model: its points by column, in sentences, charts and a table to apply by hand."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from fairshift.arrays import Floats, Ints
from fairshift.models.effects import Effect, Inside
from fairshift.notices import listed, quoted
from fairshift.people.labels import Outcome
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.reading.columns import Kind
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Say, Sheet
from fairshift.render.scene import Chart, Spec

MOST_DRAWN = 19  # columns; with the gap's chart they fill four rows
_MOST_BARS = 8
_MOST_WORDS = 30  # of a column of text, that a pin keeps
_HEIGHT = 175
_PLACES = 4
_NOTHING = 5e-4
COLOURS = "Blue is this setting, and grey has no constraint. The shading shows where people lie."
PROXIES_REMAIN = (
    "A model that closes a gap without reading the group does so through columns that go with it."
)
NO_POINTS = (
    "This kind of model is not a sum of points. Choose the additive model or logistic regression."
)


def points_text(points: float, places: int = 2) -> str:
    return formats.signed(points, places)


def value_text(effect: Effect, value: float | str | None) -> str:
    if value is None:
        return "blank"
    if effect.kind is Kind.DATE:
        return f"{pd.to_datetime(value, unit='D').round('s')}".removesuffix(" 00:00:00")
    return value if isinstance(value, str) else f"{value:.12g}"


def points_key(outcome: Outcome, columns: int) -> str:
    more = f" Of {columns:,} columns, those that change most are drawn." * (columns > MOST_DRAWN)
    return (
        f"Points are log-odds of {quoted(outcome.positive_name)}, and the average person gets 0 "
        "from each column. This is the model to take away, on the people that it learnt from."
        f"{more}"
    )


def turned_sentence(inside: Inside, outcome: Outcome) -> str:
    """Nothing, unless a column has been turned round."""

    def how(effect: Effect) -> str:
        if not inside.is_reversed(effect):
            helps = (effect.blank_leads[0] > 0) == outcome.favourable_is_positive
            way = "for" if helps else "against"
            return f"a blank {quoted(effect.column)} now counts {way} a person"
        if not effect.is_curve:
            return f"the values of {quoted(effect.column)} now rank the other way"
        helps = (effect.trends[0] > 0) == outcome.favourable_is_positive
        higher = "later" if effect.kind is Kind.DATE else "higher"
        side = "for" if helps else "against"
        return f"a {higher} {quoted(effect.column)} now counts {side} a person"

    first, rest = inside.turned[:2], [each.column for each in inside.turned[2:]]
    more = f" Also {listed(rest, len(rest))}." * bool(rest)
    return f"Turned round: {', and '.join(map(how, first))}.{more}" * bool(first)


def change_sentence(inside: Inside, outcome: Outcome) -> str:
    """Which columns changed most, and whether any was turned round."""
    ranked = sorted(inside.effects, key=lambda each: -each.change)
    if not ranked or ranked[0].change < _NOTHING:
        return "These are the points with no fairness constraint."
    most = [each.column for each in ranked[:3] if each.change >= ranked[0].change / 2]
    turned = turned_sentence(inside, outcome) or "No column's trend has reversed."
    return f"The constraint changes {listed(most)} most. {turned}"


def swaps_sentence(inside: Inside, outcome: Outcome) -> str:
    way = 1 if outcome.favourable_is_positive else -1
    swaps = [
        "in {}, {} now does better than {}".format(
            quoted(column), *(quoted(value or "blank") for value in pair[::way])
        )
        for column, *pair in inside.swaps()
    ]
    return f"Values that changed places: {'; '.join(swaps)}." * bool(swaps)


def reads_blocks(columns: Sequence[str]) -> list[Block]:
    return [Say(f"It reads {listed(columns, len(columns))}."), Aside(PROXIES_REMAIN)]


def inside_charts(steps: Sequence[Inside], outcome: Outcome) -> list[Chart]:
    """A frame for each of the `steps`. The columns that change most come first."""
    columns = list(zip(*(each.effects for each in steps), strict=True))
    columns.sort(key=lambda own: -max(each.change for each in own))
    least = max(each.scale for each in steps)  # so that a column that does little looks it
    charts = [
        (_curve_chart if own[0].is_curve else _values_chart)(own, least)
        for own in columns[:MOST_DRAWN]
        if own[0].values
    ]
    if not steps[0].pair:
        return charts
    attribute, *groups = steps[0].pair
    behind, ahead = (style.cut(formats.group_name(attribute, each), 24) for each in groups)
    way = 1 if outcome.favourable_is_positive else -1
    gaps = way * np.array([[each.gap for each in own] for own in columns])
    order = np.argsort(-np.abs(gaps).max(axis=(1, 2)), kind="stable")
    names, gaps = [columns[at][0].column for at in order], gaps[order]
    if len(names) > _MOST_BARS:
        last = _MOST_BARS - 1
        names, gaps = [*names[:last], "the rest"], np.vstack([gaps[:last], [gaps[last:].sum(0)]])
    title = f"What lifts {ahead} over {behind}"
    return [bars_chart(title, names, gaps[..., 0].T, gaps[:, 0, 1]), *charts]


def bars_chart(
    title: str, names: Sequence[str], steps: Floats, before: Floats, least: float = 0
) -> Chart:
    """`steps` is indexed by (frame, name). Their bars lie over those from `before`."""
    rows, zeros = np.arange(len(names)), np.zeros(len(names))
    wide = style.span(steps, before, [-least / 2, least / 2])
    layout = _small(style.axis("Points", wide, zeroline=True), style.name_axis(names, 22))
    return Chart(
        title,
        layout,
        [style.whiskers(zeros, before, rows, style.faded(style.GREY, 0.5), 13)],
        [[style.whiskers(zeros, now, rows, style.BLUE, 6)] for now in steps],
        _HEIGHT,
        overlaid=True,
    )


def _values_chart(own: Sequence[Effect], least: float) -> Chart:
    """The commonest categories, or the words that do most."""
    first = own[0]
    shown = _weightiest(first, _MOST_BARS)
    shown = shown[np.argsort(-np.array(first.unconstrained)[shown], kind="stable")]
    names = [
        f"{style.cut(value_text(first, first.values[at]), 16)} {_share(first.shares[at])}"
        for at in shown
    ]
    part = f" ({len(shown)} of {len(first.values):,})" * (len(shown) < len(first.values))
    steps, before = np.array([each.points for each in own]), np.array(first.unconstrained)
    return bars_chart(first.column + part, names, steps[:, shown], before[shown], least)


def _share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def _weightiest(effect: Effect, most: int) -> Ints:
    weight = np.array(effect.shares[:-1])
    if effect.kind is Kind.TEXT:
        weight *= (np.array(effect.unconstrained[:-1]) - effect.unconstrained[-1]) ** 2
    return np.argsort(-weight, kind="stable")[:most]


def _curve_chart(own: Sequence[Effect], least: float) -> Chart:
    first, x = own[0], np.array(own[0].values, float)
    steps, before = np.array([each.points for each in own]), first.unconstrained[:-1]
    low, high = style.span(steps[:, :-1], before, [-least / 2, least / 2])
    floor, wide = low - (high - low) / 4, style.span(x, pad=0.03)
    edges = np.linspace(x[0], x[-1], len(first.spread) + 1).repeat(2)
    heights = np.pad(np.repeat(first.spread, 2) / (max(first.spread) or 1), 1)
    shade: dict[str, Any] = {"fill": "toself", "fillcolor": style.faded(style.GREY, 0.3)}
    still = [
        style.line(edges, floor + heights * (low - floor), style.CLEAR, **shade),
        style.line(x, before, style.GREY, "dot", 2),
    ]
    moving = [[style.line(x, now[:-1], style.BLUE)] for now in steps]
    if first.shares[-1]:
        for traces, now in zip(moving, steps, strict=True):
            said = [f"blank: {points_text(now[-1])}"]
            traces.append(style.words([np.mean(wide)], [high], said, "bottom center"))
    ticks: Spec = {}
    if first.kind is Kind.DATE:
        ends = [value_text(first, first.values[at])[:10] for at in (0, -1)]
        ticks = {"tickvals": x[[0, -1]].tolist(), "ticktext": ends}
    axes = style.axis("Value", wide, **ticks), style.axis("Points", [floor, high], zeroline=True)
    return Chart(first.column, _small(*axes), still, moving, _HEIGHT, overlaid=True)


def _small(x: Spec, y: Spec) -> Spec:
    for axis in (x, y):
        axis["title"] |= {"standoff": 2, "font": {"size": 12}}
        axis |= {"tickfont": {"size": 12}, "zerolinecolor": style.faded(style.GREY, 0.6)}
    return style.layout(x, y)


def effects_frame(inside: Inside, threshold: float) -> pd.DataFrame:
    """Anything else has a row only where some people have it."""
    rows = [
        (each.column, _as_in_table(each, value), points, share)
        for each in inside.effects
        for value, points, share in zip((*each.values, ...), each.points, each.shares, strict=True)
        if share or value is not ...
    ]
    frame = pd.DataFrame(rows, columns=["column", "value", "points", "share"], dtype=object)
    frame = frame.astype({"column": "str", "points": float, "share": float})
    frame.attrs = {"start": inside.start, "pass_mark": pass_mark(threshold)}
    return frame


def _as_in_table(effect: Effect, value: object) -> object:
    if value is ...:
        return None if effect.is_curve else "(any other)"
    return pd.to_datetime(value, unit="D") if effect.kind is Kind.DATE else value


def pass_mark(threshold: float) -> float:
    return float(logit(np.clip(threshold, 1e-15, 1 - 1e-15)))


def points_table(inside: Inside, threshold: float, outcome: Outcome) -> list[Block]:
    """For the additive model, whose curves are flat beyond their ends."""
    if words := [each.column for each in inside.effects if each.kind is Kind.TEXT]:
        return [Say(f"There are too many words in {listed(words)} to print. Export the model.")]
    rows = [
        (each.column * (at == 0), text, *(points_text(p[at], _PLACES) for p in both))
        for each in inside.effects
        for both in [(each.points, each.unconstrained)]
        for at, text in enumerate(
            [*(value_text(each, v) for v in each.values), "blank" if each.is_curve else "any other"]
        )
    ]
    slack = (len(inside.effects) + 2) * 10.0**-_PLACES / 2
    return [
        Say(
            f"Start at {points_text(inside.start, _PLACES)}, and add one figure for each column. "
            f"A total of {points_text(pass_mark(threshold), _PLACES)} or more is decided "
            f"{quoted(outcome.positive_name)}. Between two listed numbers, go in proportion. "
            "Beyond the first or the last, take its points."
        ),
        Aside(f"Within {slack:.2g} of that mark rounding can tip a total, and the model decides."),
        Sheet(pd.DataFrame(rows, columns=["Column", "Value", "Points", "With no constraint"])),
    ]


def to_keep(inside: Inside) -> Inside | None:
    """What a pin stores: a sum of points, with only the words that do most."""

    def cut(effect: Effect) -> Effect:
        kept = [*_weightiest(effect, _MOST_WORDS), -1]
        values = tuple(effect.values[at] for at in kept[:-1])
        figures = effect.shares, effect.points, effect.unconstrained
        shares, points, before = (tuple(each[at] for at in kept) for each in figures)
        return replace(effect, values=values, shares=shares, points=points, unconstrained=before)

    effects = (cut(each) if each.kind is Kind.TEXT else each for each in inside.effects)
    return replace(inside, effects=tuple(effects)) if inside.is_sum else None


def reversal_at(result: Tradeoff, point: int) -> str:
    """Return the sentence on any column whose effect the constraint reverses at this point."""
    if result.frontier.points[point].is_unconstrained:
        return ""
    return turned_sentence(result.insides[point], result.cohort.outcome)
