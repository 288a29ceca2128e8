"""Inside the model: each column's contribution to the score, in sentences, charts and a table.

A contribution is in log-odds of the positive label, centred so that the average person gets 0 from
each column. `models/effects.py` computes them, and calls them `points`. In an `Effect`, the arrays
`points`, `unconstrained` and `shares` have an entry for each of its `values`, and then one more
for a blank number or an unknown category.

A model keeps a category or a word only if five people or more have it. So here they are typed as
`Name`, which a report may show.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from fairshift.arrays import Floats, Ints
from fairshift.models.effects import Effect, Inside
from fairshift.people.labels import Outcome
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.reading.columns import Kind
from fairshift.render import formats, style
from fairshift.render.blocks import Aside, Block, Cells, Say, Sheet
from fairshift.render.scene import Chart, Spec
from fairshift.text import Column, Group, Name, Part, Text, joined, listed, sentences

MOST_DRAWN = 19  # columns; with the gap's chart they fill four rows
_HEIGHT = 175  # pixels, of each small chart
_MOST_BARS = 8  # in a chart of that height
_MOST_WORDS = 30  # of a column of text, that a pin keeps
_MOST_EXPLAINED = 2  # reversals; the rest are only listed, to keep the warning short
_MOST_CHANGED = 3  # columns that are named as changing most
_LONGEST_CATEGORY = 100  # characters; it follows its column's name, and so needs more than a label
_TABLE_PLACES = 4  # decimals, in the table that is applied by hand
_NEGLIGIBLE_CHANGE = 5e-4  # log-odds; with less in every column, the model counts as unchanged
_BLANK = "blank"

COLOURS = "Blue is this setting, and grey has no constraint. The shading shows where people lie."
PROXIES_REMAIN = (
    "A model that closes a gap without reading the group does so through proxies: columns that are "
    "correlated with the group."
)
NO_POINTS = (
    "This kind of model's score is not a sum of contributions from each column. Choose the "
    "additive model or logistic regression."
)
# By what is reversed, and whether that now helps a person.
_REVERSALS = {
    ("blank", True): "Effect of {column} reversed: a blank now counts in a person's favour.",
    ("blank", False): "Effect of {column} reversed: a blank now counts against a person.",
    (
        "number",
        True,
    ): "Effect of {column} reversed: a higher value now counts in a person's favour.",
    ("number", False): "Effect of {column} reversed: a higher value now counts against a person.",
    ("date", True): "Effect of {column} reversed: a later date now counts in a person's favour.",
    ("date", False): "Effect of {column} reversed: a later date now counts against a person.",
}
# By whether the added effect helps a person.
_ADDITIONS = {
    False: "The constraint adds an effect of {columns}: a higher value counts against a person.",
    True: "The constraint adds an effect of {columns}: a higher value counts in a person's favour.",
}


def points_text(points: float, places: int = 2) -> str:
    """Return a contribution to the score, with its sign."""
    return formats.signed(points, places)


def category_label(column: str, value: str | None) -> Name:
    """Return a category that the model keeps, after its column's name."""
    return Name(value or _BLANK, column, longest=_LONGEST_CATEGORY)


def _value_text(effect: Effect, value: float | str | None) -> str:
    """Return one of an effect's values as it is written: a knot, a date, a category or a word."""
    if value is None:
        return _BLANK
    if effect.kind is Kind.DATE:
        moment = pd.to_datetime(value, unit="D").round("s")
        return str(moment).removesuffix(" 00:00:00")
    if isinstance(value, str):
        return value
    return f"{value:.12g}"


def points_key(outcome: Outcome, columns: int) -> Text:
    """Return how to read the charts of a model that has so many `columns`."""
    key = Text(
        "Contributions to the score are in log-odds of {positive}, relative to the average person. "
        "They are those of the saved model, on its training rows.",
        positive=outcome.positive_label,
    )
    if columns <= MOST_DRAWN:
        return key
    return sentences(key, Text("Of {n} columns, those that change most are drawn.", n=columns))


def turned_sentence(inside: Inside, outcome: Outcome) -> Text:
    """Return a warning of the columns whose effect the constraint reverses or adds, if any."""
    explained = inside.turned[:_MOST_EXPLAINED]
    warnings = [_reversal(inside, effect, outcome) for effect in explained]
    others = [effect.column for effect in inside.turned[_MOST_EXPLAINED:]]
    if others:
        columns = listed(Column, others, most=len(others))
        warnings.append(Text("Also reversed: {columns}.", columns=columns))
    return sentences(*warnings, *_additions(inside, outcome))


def _additions(inside: Inside, outcome: Outcome) -> list[Text]:
    """Return which way each number counts that has an effect only under the constraint."""
    columns_by_way: dict[bool, list[str]] = {False: [], True: []}
    for effect in inside.added:
        helps = (effect.trends[0] > 0) == outcome.favourable_is_positive
        columns_by_way[helps].append(effect.column)
    return [
        Text(_ADDITIONS[helps], columns=listed(Column, columns, most=len(columns)))
        for helps, columns in columns_by_way.items()
        if columns
    ]


def _reversal(inside: Inside, effect: Effect, outcome: Outcome) -> Text:
    """Return how one column's effect is reversed: in its trend, or else in what a blank does."""
    column = Column(effect.column)
    if not inside.is_reversed(effect):
        reversed_for = "blank"
        change_in_score, _ = effect.blank_leads
    elif effect.is_curve:
        reversed_for = "date" if effect.kind is Kind.DATE else "number"
        change_in_score, _ = effect.trends
    else:
        template = "Effect of {column} reversed: its values now rank in the opposite order."
        return Text(template, column=column)
    helps = (change_in_score > 0) == outcome.favourable_is_positive
    return Text(_REVERSALS[reversed_for, helps], column=column)


def change_sentences(inside: Inside, outcome: Outcome) -> tuple[Text, Text]:
    """Return which columns the constraint changes most, and then whether it reverses any."""
    ranked = sorted(inside.effects, key=lambda effect: -effect.change)
    if not ranked or ranked[0].change < _NEGLIGIBLE_CHANGE:
        return Text("These are the contributions to the score with no constraint."), Text()
    half_of_largest = ranked[0].change / 2
    most = [effect.column for effect in ranked[:_MOST_CHANGED] if effect.change >= half_of_largest]
    headline = Text(
        "The constraint most changes the effect of {columns}.", columns=listed(Column, most)
    )
    return headline, turned_sentence(inside, outcome) or Text("No column's trend is reversed.")


def change_sentence(inside: Inside, outcome: Outcome) -> Text:
    """Return `change_sentences` as one paragraph."""
    return sentences(*change_sentences(inside, outcome))


def swaps_sentence(inside: Inside, outcome: Outcome) -> Text:
    """Return the pairs of categories whose order the constraint reverses. It is empty if none."""
    swaps = []
    for column, higher, lower in inside.swaps():
        better, worse = (higher, lower) if outcome.favourable_is_positive else (lower, higher)
        swap = Text(
            "{better} to {worse}",
            better=category_label(column, better),
            worse=category_label(column, worse),
        )
        swaps.append(swap)
    if not swaps:
        return Text()
    template = "Unlike the unconstrained model, this one prefers {swaps}."
    return Text(template, swaps=joined(swaps, "; "))


def reads_blocks(columns: Sequence[str]) -> list[Block]:
    """Return which columns a model reads, with the caveat about proxies."""
    names = listed(Column, columns, most=len(columns))
    return [Say(Text("The model reads {columns}.", columns=names)), Aside(PROXIES_REMAIN)]


def inside_charts(steps: Sequence[Inside], outcome: Outcome) -> list[Chart]:
    """Return a chart of each column's contributions, with a frame for each model in `steps`.

    The columns that change most come first. If the models name a pair of groups, the chart of the
    gap between those comes before them all.
    """
    # For each column, its effect in each of the models.
    by_column = list(zip(*(inside.effects for inside in steps), strict=True))
    by_column.sort(key=lambda effects: -max(effect.change for effect in effects))
    least_span = max(inside.scale for inside in steps)  # so that a small effect looks small

    charts = []
    if steps[0].pair:
        charts.append(_gap_chart(by_column, steps[0].pair, outcome))
    for effects in by_column[:MOST_DRAWN]:
        if not effects[0].values:
            continue
        draw = _curve_chart if effects[0].is_curve else _values_chart
        charts.append(draw(effects, least_span))
    return charts


def _gap_chart(
    by_column: Sequence[Sequence[Effect]], pair: Sequence[str], outcome: Outcome
) -> Chart:
    """Return the chart of each column's part in the gap between two groups' average scores.

    `pair` has the attribute, the group that is behind, and the group that is ahead.
    """
    attribute, behind, ahead = pair
    towards_favourable = 1 if outcome.favourable_is_positive else -1
    # Indexed by (column, step, 0 for this model or 1 for the unconstrained one).
    gaps = towards_favourable * np.array([[each.gap for each in effects] for effects in by_column])
    largest_first = np.argsort(-np.abs(gaps).max(axis=(1, 2)), kind="stable")
    gaps = gaps[largest_first]
    names: list[Part] = [Column(by_column[index][0].column) for index in largest_first]
    if len(names) > _MOST_BARS:
        n_named = _MOST_BARS - 1
        names = [*names[:n_named], "the rest"]
        gaps = np.vstack([gaps[:n_named], [gaps[n_named:].sum(0)]])
    title = Text(
        "Score gap by column: {ahead} over {behind}",
        ahead=Group(attribute, ahead),
        behind=Group(attribute, behind),
    )
    return bars_chart(title, names, gaps[..., 0].T, gaps[:, 0, 1])


def bars_chart(
    title: Part, names: Sequence[Part], steps: Floats, before: Floats, least_span: float = 0
) -> Chart:
    """Return a chart with a blue bar for each name, over a grey one for the unconstrained model.

    `steps` has the blue bars' lengths, by (frame, name), and `before` the grey ones', by name.
    The axis is at least `least_span` wide.
    """
    rows = np.arange(len(names))
    zeros = np.zeros(len(names))
    x_range = style.span(steps, before, [-least_span / 2, least_span / 2])
    x_axis = style.axis("Log-odds", x_range, zeroline=True)
    layout = _compact_layout(x_axis, style.name_axis(names, 23))
    still = [style.whiskers(zeros, before, rows, style.faded(style.GREY, 0.5), 13)]
    moving = [[style.whiskers(zeros, lengths, rows, style.BLUE, 6)] for lengths in steps]
    return Chart(title, layout, still, moving, _HEIGHT, overlaid=True)


def _values_chart(effects: Sequence[Effect], least_span: float) -> Chart:
    """Return bars for one column's main categories or words. `effects` has one for each frame."""
    first = effects[0]
    unconstrained = np.array(first.unconstrained)
    shown = _most_important(first, _MOST_BARS)
    shown = shown[np.argsort(-unconstrained[shown], kind="stable")]

    names = []
    for index in shown:
        value = Name(style.cut(_value_text(first, first.values[index]), 16))
        names.append(Text("{value} {share}", value=value, share=_share_text(first.shares[index])))
    title: Part = Column(first.column)
    if len(shown) < len(first.values):
        template = "{column} ({shown} of {total})"
        title = Text(template, column=title, shown=len(shown), total=len(first.values))
    steps = np.array([effect.points for effect in effects])
    return bars_chart(title, names, steps[:, shown], unconstrained[shown], least_span)


def _share_text(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "<1%"


def _most_important(effect: Effect, most: int) -> Ints:
    """Return the indices of the commonest categories, or of the words that move scores most.

    A word's importance is its share of people times the square of its unconstrained contribution.
    """
    importance = np.array(effect.shares[:-1])
    if effect.kind is Kind.TEXT:
        with_no_word = effect.unconstrained[-1]
        importance *= (np.array(effect.unconstrained[:-1]) - with_no_word) ** 2
    return np.argsort(-importance, kind="stable")[:most]


def _curve_chart(effects: Sequence[Effect], least_span: float) -> Chart:
    """Return one numeric column's curve, above a histogram. `effects` has one for each frame."""
    first = effects[0]
    knots = np.array(first.values, float)
    steps = np.array([effect.points for effect in effects])
    curves = steps[:, :-1]
    unconstrained = first.unconstrained[:-1]
    x_range = style.span(knots, pad=0.03)
    low, high = style.span(curves, unconstrained, [-least_span / 2, least_span / 2])
    floor = low - (high - low) / 4  # the histogram lies between this and the lowest curve

    still = [
        _histogram(first.spread, knots[0], knots[-1], floor, low),
        style.line(knots, unconstrained, style.GREY, "dot", 2),
    ]
    moving = [[style.line(knots, curve, style.BLUE)] for curve in curves]
    has_blanks = first.shares[-1]
    if has_blanks:
        for traces, for_blank in zip(moving, steps[:, -1], strict=True):
            label = Text("blank: {contribution}", contribution=points_text(for_blank))
            traces.append(style.words([np.mean(x_range)], [high], [label], "bottom center"))

    ticks: Spec = {}
    if first.kind is Kind.DATE:
        days = [_value_text(first, first.values[end])[: len("YYYY-MM-DD")] for end in (0, -1)]
        ticks = {"tickvals": knots[[0, -1]].tolist(), "ticktext": days}
    x_axis = style.axis("Value", x_range, **ticks)
    y_axis = style.axis("Log-odds", [floor, high], zeroline=True)
    # With no thousands separator, or plotly would write a tick among years as 1,997.5.
    layout = _compact_layout(x_axis, y_axis) | {"separators": "."}
    return Chart(Column(first.column), layout, still, moving, _HEIGHT, overlaid=True)


def _histogram(bins: Sequence[float], left: float, right: float, bottom: float, top: float) -> Spec:
    """Return the filled outline of equal-width `bins`, scaled to fit in a rectangle."""
    edges = np.linspace(left, right, len(bins) + 1).repeat(2)
    heights = np.pad(np.repeat(bins, 2) / (max(bins) or 1), 1)
    outline = bottom + heights * (top - bottom)
    fill = style.faded(style.GREY, 0.3)
    return style.line(edges, outline, style.CLEAR, fill="toself", fillcolor=fill)


def _compact_layout(x_axis: Spec, y_axis: Spec) -> Spec:
    """Return a layout with smaller type on both axes, which are changed in place."""
    for axis in (x_axis, y_axis):
        axis["title"] |= {"standoff": 2, "font": {"size": 12}}
        axis |= {"tickfont": {"size": 12}, "zerolinecolor": style.faded(style.GREY, 0.6)}
    return style.layout(x_axis, y_axis)


def effects_frame(inside: Inside, threshold: float) -> pd.DataFrame:
    """Return a row for each value of each column, with its contribution and its share of people.

    A blank number, or an unknown category, has a row only if some people have it.
    """
    rows: list[tuple[str, object, float, float]] = []
    for effect in inside.effects:
        for index, value in enumerate(effect.values):
            typed = pd.to_datetime(value, unit="D") if effect.kind is Kind.DATE else value
            rows.append((effect.column, typed, effect.points[index], effect.shares[index]))
        if effect.shares[-1]:
            other = None if effect.is_curve else "(any other)"
            rows.append((effect.column, other, effect.points[-1], effect.shares[-1]))
    frame = pd.DataFrame(rows, columns=["column", "value", "points", "share"], dtype=object)
    frame = frame.astype({"column": "str", "points": float, "share": float})
    frame.attrs = {"start": inside.start, "pass_mark": pass_mark(threshold)}
    return frame


def pass_mark(threshold: float) -> float:
    """Return the decision threshold in log-odds. It is finite even for a threshold of 0 or 1."""
    return float(logit(np.clip(threshold, 1e-15, 1 - 1e-15)))


def points_table(inside: Inside, threshold: float, outcome: Outcome) -> list[Block]:
    """Return an additive model as a table of contributions, and how to apply it by hand."""
    text_columns = [effect.column for effect in inside.effects if effect.kind is Kind.TEXT]
    if text_columns:
        template = "There are too many words in {columns} to print. Export the model."
        return [Say(Text(template, columns=listed(Column, text_columns)))]

    instructions = Say(
        Text(
            "Start at {start}, and add one contribution for each column.",
            start=points_text(inside.start, _TABLE_PLACES),
        ),
        Text(
            "With a total of {threshold} or more, the prediction is {positive}.",
            threshold=points_text(pass_mark(threshold), _TABLE_PLACES),
            positive=outcome.positive_label,
        ),
        "Between two listed numbers, interpolate linearly.",
        "Beyond the first or the last, use its contribution.",
    )
    # Each column, the start and the threshold can each be out by half of the last decimal.
    rounding_error = (len(inside.effects) + 2) * 10.0**-_TABLE_PLACES / 2
    caveat = Text(
        "Within {error:.2g} of that total, rounding can change the decision, so use the model "
        "itself.",
        error=rounding_error,
    )
    rows = [row for effect in inside.effects for row in _contribution_rows(effect)]
    return [instructions, Aside(caveat), Sheet(rows)]


def _contribution_rows(effect: Effect) -> list[Cells]:
    """Return one column's rows of `points_table`. Only the first of them names the column."""
    values: list[Part] = [Name(_value_text(effect, value)) for value in effect.values]
    values.append(_BLANK if effect.is_curve else "any other")
    return [
        {
            "Column": Column(effect.column) if index == 0 else "",
            "Value": value,
            "Contribution (log-odds)": points_text(effect.points[index], _TABLE_PLACES),
            "With no constraint": points_text(effect.unconstrained[index], _TABLE_PLACES),
        }
        for index, value in enumerate(values)
    ]


def to_keep(inside: Inside) -> Inside | None:
    """Return what a pin stores of a model's contributions: nothing, unless they sum to its score.

    A column of text keeps only its most important words.
    """
    if not inside.is_sum:
        return None
    effects = (_with_main_words(e) if e.kind is Kind.TEXT else e for e in inside.effects)
    return replace(inside, effects=tuple(effects))


def _with_main_words(effect: Effect) -> Effect:
    words = _most_important(effect, _MOST_WORDS)
    entries = [*words, -1]  # the last entry is for a text with no known word
    return replace(
        effect,
        values=tuple(effect.values[index] for index in words),
        shares=tuple(effect.shares[index] for index in entries),
        points=tuple(effect.points[index] for index in entries),
        unconstrained=tuple(effect.unconstrained[index] for index in entries),
    )


def reversal_at(result: Tradeoff, point: int) -> Text:
    """Return the warning of any column whose effect the constraint reverses at this point."""
    if result.frontier.points[point].is_unconstrained:
        return Text()
    return turned_sentence(result.insides[point], result.cohort.outcome)
