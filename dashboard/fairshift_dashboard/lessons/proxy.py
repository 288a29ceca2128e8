"""Hiding the column is not enough."""

import math

from fairshift.metrics.definitions import Metric
from fairshift.people.roles import Roles
from fairshift.render import style
from fairshift.render.formats import share
from fairshift.render.scene import Frame, Scene, Slider
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import A, B, sweep_chart, tile
from fairshift_dashboard.lessons.worlds.proxies import STRENGTHS, biased_town, growing_proxy


def scene() -> Scene:
    counts, agreement = growing_proxy(), (1 + STRENGTHS) / 2
    a, b = counts.breakdowns[0].estimate(Metric.FAVOURABLE_RATE).value.T
    chart = sweep_chart(
        "Two equally able synthetic groups, and a model trained on decisions that favoured A",
        agreement,
        {"group A": (a, A), "group B": (b, B)},
        style.axis("People whose postcode matches their group", [0.49, 1.01], tickformat=".0%"),
        "Accepted",
        [0, 1],
    )
    frames = [
        Frame(
            f"postcode right for {known:.0%}",
            f"The model never sees the group, and accepts {share(a[at])} of A and {share(b[at])} "
            "of B.",
            tiles=[
                tile(f, counts[at])
                for f in (Metric.IMPACT_RATIO, Metric.PARITY_GAP, Metric.ACCURACY)
            ],
        )
        for at, known in enumerate(agreement)
    ]
    return Scene(
        [chart],
        frames,
        Slider("Proxy", "How well the postcode tells the group.", "useless", "perfect"),
    )


LESSON = Lesson(
    "lesson-proxy",
    "Hiding the column is not enough",
    "Can a model discriminate by a column that it never sees?",
    scene,
    "As a proxy grows stronger the old gap comes back, and accuracy rewards it. Dropping a column "
    "hides the cause, not the effect.",
    (r"P(\text{accept}) = \sigma(\theta_1\,\text{score} + \theta_2\,\text{postcode} + b)",),
    "P is a probability, and σ turns any number into one. θ₁ and θ₂ are the weights that the "
    "model learns, and b is its starting point.",
    (
        Exercise("What is the impact ratio with a useless proxy?", "Impact ratio", 0),
        Exercise("And when the postcode is right for 90%?", "Impact ratio", 16),
    ),
    start=10,
    case=Case(
        lambda at: biased_town(STRENGTHS[at]),
        Roles("outcome", ("accept",), protected=("group",)),
        c=lambda _: math.inf,
    ),
)
