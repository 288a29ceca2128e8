"""Steady on average."""

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.monitor.log import Monitoring
from fairshift.questions.view_state import ViewState
from fairshift.render import style
from fairshift.render.formats import share
from fairshift.render.scene import Frame, Scene, Slider
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import A, B, share_tile, sweep_chart, tile
from fairshift_dashboard.lessons.worlds.decay import MONTHS, decaying_log, month_by_month


def scene() -> Scene:
    counts, months = month_by_month(), np.arange(MONTHS)
    accuracy = counts.estimate(Metric.ACCURACY).value
    a, b = counts.breakdowns[0].estimate(Metric.RECALL).value.T
    axis, limits = style.axis("Months since launch", [-0.2, MONTHS - 0.8]), [0.3, 1]
    charts = [
        sweep_chart(
            "What the dashboard shows: accuracy for everyone",
            months,
            {"everyone": (accuracy, style.GREY)},
            axis,
            "Accuracy",
            limits,
        ),
        sweep_chart(
            "What it hides: able synthetic people who are accepted",
            months,
            {"group A": (a, A), "group B": (b, B)},
            axis,
            "Accepted",
            limits,
        ),
    ]
    frames = [
        Frame(
            f"month {at}",
            f"In month {at} the model is right for {share(accuracy[at])}. Of the able, it accepts "
            f"{share(a[at])} in A and {share(b[at])} in B.",
            tiles=[
                tile(Metric.ACCURACY, counts[at]),
                share_tile("Able people of B accepted", b[at]),
                tile(Metric.IMPACT_RATIO, counts[at]),
            ],
        )
        for at in months
    ]
    return Scene(charts, frames, Slider("Month", "The model never changes.", "launch", "a year on"))


LESSON = Lesson(
    "lesson-decay",
    "Steady on average",
    "If accuracy has not moved all year, is all well?",
    scene,
    "Group B is a tenth of everyone, so a slight gain for the rest hides its fall. Watch each "
    "group over time, and not only the total.",
    (r"\text{accuracy} = 0.9 \cdot \text{accuracy}_A + 0.1 \cdot \text{accuracy}_B",),
    "A and B are the groups, which make up 0.9 and 0.1 of everyone.",
    (
        Exercise("After a year, what is the accuracy?", "Accuracy", -1),
        Exercise("And what share of B's able people is accepted?", "Able people of B accepted", -1),
    ),
    case=Case(
        lambda _: decaying_log(),
        Roles(
            "outcome", ("accept",), protected=("group",), audited=AuditedColumn("decision", False)
        ),
        "monitor",
        ViewState(monitoring=Monitoring("month")),
    ),
)
