"""Model decay in a small group, which a steady overall accuracy hides."""

import numpy as np

from fairshift.metrics.definitions import Metric
from fairshift.people.roles import AuditedColumn, Roles
from fairshift.questions.monitor.log import Monitoring
from fairshift.questions.view_state import ViewState
from fairshift.render import style
from fairshift.render.formats import share
from fairshift.render.scene import Chart, Frame, Scene, Slider
from fairshift.text import Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import (
    COLOUR_A,
    COLOUR_B,
    metric_tile,
    share_tile,
    sweep_chart,
)
from fairshift_dashboard.lessons.worked import worked
from fairshift_dashboard.lessons.worlds.decay import MONTHS, decaying_log, month_by_month


def scene() -> Scene:
    counts = month_by_month()
    months = np.arange(MONTHS)
    accuracy = counts.estimate(Metric.ACCURACY).value
    recall_a, recall_b = counts.breakdowns[0].estimate(Metric.RECALL).value.T
    group_accuracy = counts.breakdowns[0].tally.rate(Metric.ACCURACY)

    month_axis = style.axis("Months since launch", [-0.2, MONTHS - 0.8])
    y_limits = [0.3, 1]  # the same in both charts, so that their slopes can be compared
    overall = sweep_chart(
        "What the dashboard shows: accuracy for everyone",
        months,
        {"everyone": (accuracy, style.GREY)},
        month_axis,
        "Accuracy",
        y_limits,
    )
    by_group = sweep_chart(
        "What it hides: able synthetic people who are selected",
        months,
        {"group A": (recall_a, COLOUR_A), "group B": (recall_b, COLOUR_B)},
        month_axis,
        "Recall",
        y_limits,
    )

    frames = []
    for month in months:
        headline = Text(
            "In month {month}, accuracy is {accuracy}.",
            month=month,
            accuracy=share(accuracy[month]),
        )
        evidence = Text(
            "Of the able people, the model selects {a} in A and {b} in B.",
            a=share(recall_a[month]),
            b=share(recall_b[month]),
        )
        tiles = [
            metric_tile(Metric.ACCURACY, counts[month]),
            share_tile("Able people of B selected", recall_b[month]),
            metric_tile(Metric.IMPACT_RATIO, counts[month]),
        ]
        in_group = group_accuracy[month]
        share_a, share_b = in_group.size / in_group.size.sum()
        accuracy_a, accuracy_b = in_group.value
        formula = worked(
            tiles[0],
            "share in A × A's accuracy + share in B × B's accuracy",
            f"{share_a:.4f} × {accuracy_a:.2%} + {share_b:.4f} × {accuracy_b:.2%}",
        )
        label = Text("month {month}", month=month)
        frames.append(Frame(label, headline, evidence=evidence, tiles=tiles, formula=formula))
    slider = Slider("Month", "The model never changes.", "launch", "a year on")
    return Scene([overall, by_group], frames, slider)


def _cover() -> Chart:
    _, by_group = LESSON.scene().charts
    return by_group


LESSON = Lesson(
    route="lesson-decay",
    title="Steady on average",
    question="If accuracy has not moved all year, is all well?",
    build=scene,
    takeaway="Group B is a tenth of everyone, so a slight gain for the rest hides its fall. Watch "
    "each group over time, and not only the total.",
    formulas=(r"\text{accuracy} = 0.9 \cdot \text{accuracy}_A + 0.1 \cdot \text{accuracy}_B",),
    symbols="A and B are the groups, which make up 0.9 and 0.1 of everyone.",
    exercises=(
        Exercise("After a year, what is the accuracy?", "Accuracy", -1),
        Exercise("And what share of B's able people is selected?", "Able people of B selected", -1),
    ),
    cover=_cover,
    case=Case(
        table=lambda _: decaying_log(),
        roles=Roles(
            "outcome", ("accept",), protected=("group",), audited=AuditedColumn("decision", False)
        ),
        route="monitor",
        view=ViewState(monitoring=Monitoring("month")),
    ),
)
