"""The covariance constraint turns a decision boundary, on the data of Zafar and others (2017)."""

from functools import cache

import numpy as np

from fairshift.arrays import Floats, Mask
from fairshift.metrics.definitions import Metric
from fairshift.render import style
from fairshift.render.charts import group_rates_chart
from fairshift.render.formats import c_text, share
from fairshift.render.scene import Chart, Frame, Scene, Spec, Tile
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson, Opening
from fairshift_dashboard.lessons.pictures import (
    COLOUR_A,
    COLOUR_B,
    HEIGHT,
    c_at,
    c_slider,
    metric_tile,
)
from fairshift_dashboard.lessons.worked import term, worked
from fairshift_dashboard.lessons.worlds.fitted import Traced, fit_and_count
from fairshift_datasets.examples import ZAFAR
from fairshift_datasets.synthetic import zafar

_BEYOND_THE_AXES = 40  # a half-plane is drawn as a rectangle, whose far sides must not show
_MARKS = {"A": (COLOUR_A, 7, "circle"), "B": (COLOUR_B, 7, "diamond")}  # colour, size and symbol
_METRICS = (Metric.ACCURACY, Metric.IMPACT_RATIO)


@cache
def _traced() -> Traced:
    return fit_and_count(zafar(), ["x1", "x2"], n_points=31)


def scene() -> Scene:
    traced = _traced()
    counts = traced.counts
    rate_a, rate_b = counts.breakdowns[0].estimate(Metric.FAVOURABLE_RATE).value.T
    scores = traced.scores(traced.training)
    in_a = (traced.training["group"] == "A").to_numpy()
    frames = []
    for index, c in enumerate(traced.path.c):
        headline = Text(
            "At c = {c}, the model selects {a} of A and {b} of B.",
            c=c_text(c),
            a=share(rate_a[index]),
            b=share(rate_b[index]),
        )
        tiles = [metric_tile(metric, counts[index]) for metric in _METRICS]
        covariance, formula = _covariance(scores[index], in_a)
        label = Text("c = {c}", c=c_text(c))
        frames.append(Frame(label, headline, tiles=[*tiles, covariance], formula=formula))
    charts = [_plane_chart(traced), group_rates_chart(counts, height=HEIGHT)]
    return Scene(charts, frames, c_slider(len(frames)))


def _covariance(scores: Floats, in_a: Mask) -> tuple[Tile, tuple[str, ...]]:
    """Return the tile of the covariance between the score and being in A, and its formula."""
    covariance = np.mean((in_a - in_a.mean()) * scores)
    tile = Tile(
        "Covariance in training",
        "Between the score and the group. It is what c limits, so it is on the training rows.",
        f"{covariance:z.3f}".replace("-", "−"),
    )
    mean_a = term(scores[in_a].mean(), 3)
    mean_b = term(scores[~in_a].mean(), 3)
    in_words = "share in A × share in B × (A's mean score − B's)"
    in_numbers = f"{in_a.mean():.1%} × {1 - in_a.mean():.1%} × ({mean_a} − {mean_b})"
    return tile, worked(tile, in_words, in_numbers)


def _plane_chart(traced: Traced) -> Chart:
    """Return every third held-out person, with each model's decision boundary."""
    dots = []
    for group, people in traced.held_out.iloc[::3].groupby("group"):
        mark = _MARKS[str(group)]
        name = f"group {group}"
        dots.append(style.dots(people["x1"], people["x2"], *mark, name=name, cliponaxis=True))
    boundaries = [
        _selected_side(coef, intercept)
        for coef, intercept in zip(traced.path.coef, traced.path.intercept, strict=True)
    ]
    layout = style.layout(style.axis("x1", [-10, 9]), style.axis("x2", [-8, 9]), legend=True)
    title = "Zafar's synthetic people; the shaded side is selected"
    return Chart(title, layout, dots, boundaries, HEIGHT)


def _selected_side(coef: np.ndarray, intercept: float) -> list[Spec]:
    """Return the shaded half-plane where coef · x + intercept ≥ 0, and the line that bounds it."""
    normal = coef / np.linalg.norm(coef)
    along = np.array([-normal[1], normal[0]])
    nearest_to_origin = -intercept * coef / (coef @ coef)
    directions = np.array([along, -along, normal - along, normal + along])
    x, y = (nearest_to_origin + _BEYOND_THE_AXES * directions).T
    shading = style.line(x, y, style.CLEAR, fill="toself", fillcolor=style.faded(style.GREEN))
    boundary = style.line(x[:2], y[:2], style.GREEN, width=3.5)
    return [shading, boundary]


LESSON = Lesson(
    route="lesson-boundary",
    title="Bending the boundary",
    question="What does a fairness constraint do to a classifier?",
    build=scene,
    takeaway="As c falls the boundary turns until it cuts both groups alike. The selection rates "
    "come together, and accuracy pays for it.",
    formulas=(
        r"\min_\theta \sum_i \ell(y_i, d(x_i))",
        r"\text{with } \Big|\tfrac1n \sum_i (z_i - \bar z)\, d(x_i)\Big| \le c",
    ),
    symbols="θ stands for the model's weights, and ℓ for its loss on one of n people. Person i has "
    "the columns xᵢ, the outcome yᵢ and the group zᵢ, which is 0 or 1 with the mean z̄. d(xᵢ) is "
    "their signed distance from the boundary, and c is the covariance threshold.",
    exercises=(
        Exercise("What is the impact ratio with no constraint?", "Impact ratio", -1),
        Exercise("What accuracy is left at c = 0?", "Accuracy", 0),
    ),
    homework=Opening(16),
    case=Case(
        table=lambda _: zafar(),
        roles=ZAFAR.roles,
        c=lambda position: c_at(_traced().path.c, position),
    ),
)
