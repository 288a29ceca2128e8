"""Bending the boundary."""

import math
from functools import cache

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.render import style
from fairshift.render.charts import group_rates_chart
from fairshift.render.formats import c_text, share
from fairshift.render.scene import Chart, Frame, Scene, Spec
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, A, B, c_slider, tile
from fairshift_dashboard.lessons.worlds.fitted import Traced, fit_and_count
from fairshift_datasets.examples import ZAFAR
from fairshift_datasets.synthetic import zafar


def _accepted_side(coef: np.ndarray, intercept: float) -> list[Spec]:
    normal = coef / np.linalg.norm(coef)
    along, foot = np.array([-normal[1], normal[0]]), -intercept * coef / (coef @ coef)
    corners = foot + 40 * np.array([along, -along, normal - along, normal + along])
    return [
        style.line(
            corners[:, 0],
            corners[:, 1],
            style.CLEAR,
            fill="toself",
            fillcolor=style.faded(style.GREEN),
        ),
        style.line(corners[:2, 0], corners[:2, 1], style.GREEN, width=3.5),
    ]


@cache
def _traced() -> Traced:
    return fit_and_count(zafar(), ["x1", "x2"], 31)


def scene() -> Scene:
    traced = _traced()
    path, counts, shown = traced.path, traced.counts, traced.held_out.iloc[::3]
    people = [
        style.dots(rows["x1"], rows["x2"], colour, 7, symbol, name=f"group {name}", cliponaxis=True)
        for (name, rows), colour, symbol in zip(
            shown.groupby("group"), (A, B), ("circle", "diamond"), strict=True
        )
    ]
    plane = Chart(
        "Zafar's synthetic people; the shaded side is accepted",
        style.layout(style.axis("x1", [-10, 9]), style.axis("x2", [-8, 9]), legend=True),
        people,
        [_accepted_side(*model) for model in zip(path.coef, path.intercept, strict=True)],
        HEIGHT,
    )
    rates = counts.breakdowns[0].estimate(Metric.FAVOURABLE_RATE).value
    frames = [
        Frame(
            f"c = {c_text(c)}",
            f"At c = {c_text(c)}, the boundary accepts {share(a)} of A and {share(b)} of B.",
            tiles=[tile(f, counts[at]) for f in (Metric.ACCURACY, Metric.IMPACT_RATIO)],
        )
        for at, (c, (a, b)) in enumerate(zip(path.c, rates, strict=True))
    ]
    return Scene(
        [plane, group_rates_chart(counts, height=HEIGHT)],
        frames,
        c_slider(len(frames)),
    )


LESSON = Lesson(
    "lesson-boundary",
    "Bending the boundary",
    "What does a fairness constraint do to a classifier?",
    scene,
    "As c falls the boundary turns until it cuts both groups alike. The rates come together, and "
    "accuracy pays for it.",
    (
        r"\min_\theta \sum_i \ell(y_i, d(x_i))",
        r"\text{with } \Big|\tfrac1n \sum_i (z_i - \bar z)\, d(x_i)\Big| \le c",
    ),
    "θ stands for the model's weights, and ℓ for its loss on one of n people. Person i has the "
    "columns xᵢ, the outcome yᵢ and the group zᵢ, which is 0 or 1 with the mean z̄. d(xᵢ) is how "
    "far they are from the boundary, and c is the cap.",
    (
        Exercise("What is the impact ratio with no constraint?", "Impact ratio", -1),
        Exercise("What accuracy is left at c = 0?", "Accuracy", 0),
    ),
    case=Case(
        lambda _: zafar(), ZAFAR.roles, c=lambda at: _traced().path.c[-1 - at] if at else math.inf
    ),
)
