"""Fair on average."""

import math
from functools import cache

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.people.roles import Roles
from fairshift.render import style
from fairshift.render.formats import c_text, share
from fairshift.render.scene import Chart, Frame, Scene
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import (
    HEIGHT,
    A,
    B,
    c_slider,
    share_tile,
    sweep_chart,
    tile,
)
from fairshift_dashboard.lessons.worlds.proxies import fair_on_average, uneven_town

_world = cache(fair_on_average)


def scene() -> Scene:
    world = _world()
    path, counts = world.traced.path, world.traced.counts
    (a, b), (_, newcomers) = (
        part.estimate(Metric.FAVOURABLE_RATE).value.T for part in counts.breakdowns
    )
    shown = world.traced.held_out.head(260)
    height = shown["lives north"] + np.random.default_rng(0).uniform(-0.35, 0.35, len(shown))
    kind = np.where(shown["newcomer"] == "yes", "newcomer", shown["group"])
    looks = {"A": (A, 7, "circle"), "B": (B, 7, "diamond"), "newcomer": (style.PINK, 11, "x")}
    south, north = (
        -(path.intercept + lives * path.coef[:, 1]) / path.coef[:, 0] for lives in (0, 1)
    )
    town = Chart(
        "A synthetic town; right of the line is accepted",
        style.layout(
            style.axis("Test score", [-3.5, 3.5]),
            style.axis(
                "", [-0.5, 1.5], tickvals=[0, 1], ticktext=["south", "north"], showgrid=False
            ),
            legend=True,
        ),
        [
            style.dots(shown["test score"][kind == k], height[kind == k], *look, name=k)
            for k, look in looks.items()
        ],
        [
            [style.line([s, s, n, n], [-0.5, 0.5, 0.5, 1.5], style.GREEN, width=3.5)]
            for s, n in zip(south, north, strict=True)
        ],
        HEIGHT,
    )
    lines = {"group A": (a, A), "group B": (b, B), "newcomers": (newcomers, style.PINK)}
    rates = sweep_chart(
        "Who is accepted",
        path.c,
        lines,
        style.axis("c", style.span(path.c, pad=0.03)),
        "Accepted",
        [0, 0.8],
    )
    frames = [
        Frame(
            f"c = {c_text(c)}",
            f"{share(a[at])} of A and {share(b[at])} of B are accepted, and "
            f"{share(newcomers[at])} of newcomers, whom nobody recorded.",
            tiles=[
                tile(Metric.IMPACT_RATIO, counts.only(counts.breakdowns[0])[at]),
                share_tile("Newcomers accepted", newcomers[at]),
                share_tile("Decided by postcode alone", world.twins_split[at]),
            ],
        )
        for at, c in enumerate(path.c)
    ]
    return Scene([town, rates], frames, c_slider(len(frames)))


LESSON = Lesson(
    "lesson-average",
    "Fair on average",
    "If the groups' rates are equal, is everyone treated fairly?",
    scene,
    "At c = 0 the rates meet, because the bar differs by postcode. People with one score get "
    "different answers, and a group that nobody recorded falls further behind.",
    (
        r"P(\hat y = 1 \mid A) = P(\hat y = 1 \mid B)",
        r"\nRightarrow\; \hat y(x) = \hat y(x') \text{ for } x \approx x'",
    ),
    "P is a probability, ŷ is the decision, and A and B are the groups. x and x′ are two people "
    "who are nearly alike.",
    (
        Exercise("At c = 0, what share of newcomers is accepted?", "Newcomers accepted", 0),
        Exercise("For what share does the postcode alone decide?", "Decided by postcode alone", 0),
    ),
    case=Case(
        lambda _: uneven_town(),
        Roles("outcome", ("accept",), protected=("group",), ignore=("newcomer",)),
        c=lambda at: _world().traced.path.c[-1 - at] if at else math.inf,
    ),
)
