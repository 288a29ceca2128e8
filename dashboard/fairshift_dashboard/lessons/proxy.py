"""Fairness through unawareness fails: a model recovers a hidden group from a proxy."""

import math

from fairshift.arrays import Floats
from fairshift.metrics.counts import Counts
from fairshift.metrics.definitions import Metric
from fairshift.people.roles import Roles
from fairshift.render import style
from fairshift.render.formats import share
from fairshift.render.scene import Chart, Frame, Scene, Slider
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import (
    COLOUR_A,
    COLOUR_B,
    gap_tile,
    metric_tile,
    sweep_chart,
)
from fairshift_dashboard.lessons.worked import worked_impact_ratio
from fairshift_dashboard.lessons.worlds.proxies import STRENGTHS, biased_town, growing_proxy

_COVER_STEP = 5  # the gallery fits a model for only every fifth strength


def scene() -> Scene:
    counts = growing_proxy()
    shares_matching = (1 + STRENGTHS) / 2
    by_group = counts.breakdowns[0]
    rate_a, rate_b = by_group.estimate(Metric.FAVOURABLE_RATE).value.T
    frames = []
    for index, share_matching in enumerate(shares_matching):
        label = Text("postcode right for {share:.0%}", share=share_matching)
        headline = Text(
            "The model never sees the group, and selects {a} of A and {b} of B.",
            a=share(rate_a[index]),
            b=share(rate_b[index]),
        )
        ratio = metric_tile(Metric.IMPACT_RATIO, counts[index])
        gap = abs(rate_a[index] - rate_b[index])
        tiles = [
            ratio,
            gap_tile(Metric.PARITY_GAP.label, Metric.PARITY_GAP.meaning, gap),
            metric_tile(Metric.ACCURACY, counts[index]),
        ]
        formula = worked_impact_ratio(ratio, by_group.tally[index])
        frames.append(Frame(label, headline, tiles=tiles, formula=formula))
    slider = Slider("Proxy", "How well the postcode predicts the group.", "useless", "perfect")
    return Scene([_rates_chart(STRENGTHS, counts)], frames, slider)


def _rates_chart(strengths: Floats, counts: Counts) -> Chart:
    rate_a, rate_b = counts.breakdowns[0].estimate(Metric.FAVOURABLE_RATE).value.T
    return sweep_chart(
        "Two equally able synthetic groups, and a model trained on decisions biased towards A",
        (1 + strengths) / 2,
        {"group A": (rate_a, COLOUR_A), "group B": (rate_b, COLOUR_B)},
        style.axis("People whose postcode matches their group", [0.49, 1.01], tickformat=".0%"),
        "Selection rate",
        [0, 1],
    )


def _cover() -> Chart:
    strengths = STRENGTHS[::_COVER_STEP]
    return _rates_chart(strengths, growing_proxy(strengths=strengths))


LESSON = Lesson(
    route="lesson-proxy",
    title="Hiding the column is not enough",
    question="Can a model discriminate by a column that it never sees?",
    build=scene,
    takeaway="As a proxy grows stronger the old gap comes back, and accuracy rewards it. Dropping "
    "a column hides the cause, not the effect.",
    formulas=(
        r"P(\text{selected}) = \sigma(\theta_1\,\text{score} + \theta_2\,\text{postcode} + b)",
    ),
    symbols="P is a probability, and the logistic function σ turns any number into one. θ₁ and θ₂ "
    "are the weights that the model learns, and b is its intercept.",
    exercises=(
        Exercise("What is the impact ratio with a useless proxy?", "Impact ratio", 0),
        Exercise("And when the postcode is right for 90%?", "Impact ratio", 16),
    ),
    start=10,
    cover=_cover,
    case=Case(
        table=lambda position: biased_town(STRENGTHS[position]),
        roles=Roles("outcome", ("accept",), protected=("group",)),
        c=lambda _: math.inf,
    ),
)
