"""Group fairness is not individual fairness: equal selection rates can treat twins unequally."""

from functools import cache

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.people.roles import Roles
from fairshift.render import style
from fairshift.render.formats import c_text, share
from fairshift.render.scene import Chart, Frame, Scene
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import (
    COLOUR_A,
    COLOUR_B,
    HEIGHT,
    c_at,
    c_slider,
    metric_tile,
    share_tile,
    sweep_chart,
)
from fairshift_dashboard.lessons.worked import worked_impact_ratio
from fairshift_dashboard.lessons.worlds.fitted import Traced
from fairshift_dashboard.lessons.worlds.proxies import fair_on_average, uneven_town

_PEOPLE_DRAWN = 260
_MARKS = {  # colour, size and symbol
    "A": (COLOUR_A, 7, "circle"),
    "B": (COLOUR_B, 7, "diamond"),
    "newcomer": (style.PINK, 11, "x"),
}

_world = cache(fair_on_average)


def scene() -> Scene:
    world = _world()
    path_of_c = world.traced.path.c
    counts = world.traced.counts
    by_group, by_newcomer = counts.breakdowns
    rate_a, rate_b = by_group.estimate(Metric.FAVOURABLE_RATE).value.T
    _, rate_newcomers = by_newcomer.estimate(Metric.FAVOURABLE_RATE).value.T
    lines = {
        "group A": (rate_a, COLOUR_A),
        "group B": (rate_b, COLOUR_B),
        "newcomers": (rate_newcomers, style.PINK),
    }
    c_axis = style.axis("c", style.span(path_of_c, pad=0.03))
    rates = sweep_chart("Who is selected", path_of_c, lines, c_axis, "Selection rate", [0, 0.8])

    frames = []
    for index, c in enumerate(path_of_c):
        headline = Text(
            "The model selects {a} of A, {b} of B, and {newcomers} of newcomers, a group that "
            "nobody recorded.",
            a=share(rate_a[index]),
            b=share(rate_b[index]),
            newcomers=share(rate_newcomers[index]),
        )
        tiles = [
            metric_tile(Metric.IMPACT_RATIO, counts.only(by_group)[index]),
            share_tile("Newcomers selected", rate_newcomers[index]),
            share_tile("Decided by postcode alone", world.twins_split[index]),
        ]
        formula = worked_impact_ratio(tiles[0], by_group.tally[index])
        frames.append(Frame(Text("c = {c}", c=c_text(c)), headline, tiles=tiles, formula=formula))
    return Scene([_town_chart(world.traced), rates], frames, c_slider(len(frames)))


def _town_chart(traced: Traced) -> Chart:
    """Return some people by test score and postcode, with each model's pass marks as a line."""
    people = traced.held_out.head(_PEOPLE_DRAWN)
    jitter = np.random.default_rng(0).uniform(-0.35, 0.35, len(people))
    heights = people["lives north"] + jitter
    kinds = np.where(people["newcomer"] == "yes", "newcomer", people["group"])
    dots = []
    for kind, mark in _MARKS.items():
        is_kind = kinds == kind
        dots.append(style.dots(people["test score"][is_kind], heights[is_kind], *mark, name=kind))

    # A pass mark is the test score at which the model's margin is 0.
    score_weight, north_weight = traced.path.coef.T
    south_marks = -traced.path.intercept / score_weight
    north_marks = -(traced.path.intercept + north_weight) / score_weight
    boundaries = [
        [style.line([south, south, north, north], [-0.5, 0.5, 0.5, 1.5], style.GREEN, width=3.5)]
        for south, north in zip(south_marks, north_marks, strict=True)
    ]

    layout = style.layout(
        style.axis("Test score", [-3.5, 3.5]),
        style.axis("", [-0.5, 1.5], tickvals=[0, 1], ticktext=["south", "north"], showgrid=False),
        legend=True,
    )
    title = "A synthetic town; right of the line is selected"
    return Chart(title, layout, dots, boundaries, HEIGHT)


LESSON = Lesson(
    route="lesson-average",
    title="Fair on average",
    question="If the groups' selection rates are equal, is everyone treated fairly?",
    build=scene,
    takeaway="At c = 0 the rates meet, because the pass mark differs by postcode. People with the "
    "same score get different decisions, and a group that nobody recorded falls further behind.",
    formulas=(
        r"P(\hat y = 1 \mid A) = P(\hat y = 1 \mid B)",
        r"\nRightarrow\; \hat y(x) = \hat y(x') \text{ for } x \approx x'",
    ),
    symbols="P is a probability, ŷ is the decision, and A and B are the groups. x and x′ are two "
    "people who are nearly alike.",
    exercises=(
        Exercise("At c = 0, what share of newcomers is selected?", "Newcomers selected", 0),
        Exercise("For what share does the postcode alone decide?", "Decided by postcode alone", 0),
    ),
    case=Case(
        table=lambda _: uneven_town(),
        roles=Roles("outcome", ("accept",), protected=("group",), ignore=("newcomer",)),
        c=lambda position: c_at(_world().traced.path.c, position),
    ),
)
