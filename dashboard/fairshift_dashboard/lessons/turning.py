"""What the constraint changes."""

import math
from dataclasses import replace
from functools import cache, partial

from fairshift.enums import ModelKind
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import DEFAULT_THRESHOLD
from fairshift.people.roles import Roles
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.shared.inside import change_sentence, inside_charts, points_text
from fairshift.questions.view_state import ViewState
from fairshift.render.formats import c_text
from fairshift.render.scene import Frame, Scene, Tile
from fairshift.study import Study
from fairshift_dashboard.lessons.lesson import Case, Exercise, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, c_slider, tile
from fairshift_dashboard.lessons.worlds.proxies import graded_town


@cache
def _frontier(model: ModelKind) -> Tradeoff:
    study = Study(table=graded_town(), label="outcome", positive="accept", protected="group")
    return study.tradeoff(model=model, threshold=DEFAULT_THRESHOLD).analysis


def scene(model: ModelKind = ModelKind.LOGISTIC) -> Scene:
    result = _frontier(model)
    curve, frames = result.metrics, []
    for at, inside in enumerate(result.insides):
        points = {each.column: each.points[-2] - each.points[0] for each in inside.effects}
        weights = [
            Tile(label, f"{label}, in log-odds", points_text(points[column]))
            for column, label in (
                ("lives north", "North over south"),
                ("grades", "Best over worst grades"),
            )
        ]
        frames.append(
            Frame(
                f"c = {c_text(curve.points[at].c or 0)}",
                change_sentence(inside, curve.outcome),
                "Synthetic applicants. Blue is this setting, and grey has no constraint.",
                tiles=[*weights, tile(Metric.IMPACT_RATIO, curve.counts[at])],
            )
        )
    parts, *columns = inside_charts(result.insides, curve.outcome)
    charts = [parts, *(each for each in columns if each.title in ("lives north", "grades"))]
    return Scene([replace(each, height=HEIGHT) for each in charts], frames, c_slider(len(frames)))


LESSON = Lesson(
    "lesson-turning",
    "What the constraint changes",
    "How does a model close a gap, when it cannot see the groups?",
    scene,
    "As c falls, the postcode loses its weight. To close the last of the gap the model then turns "
    "columns round, and counts good grades against a person. Look inside before you sign.",
    (
        r"d(x) = b + \sum_j f_j(x_j)",
        r"\bar d_A - \bar d_B = \sum_j \big(\bar f_{j,A} - \bar f_{j,B}\big)",
    ),
    "d(x) is a person's points in all, b the points that everyone starts with, and fⱼ(xⱼ) their "
    "points from column j. A bar marks the mean over group A or group B.",
    (
        Exercise("With no constraint, what is living north worth?", "North over south", -1),
        Exercise("At c = 0, what are the best grades worth?", "Best over worst grades", 0),
    ),
    case=Case(
        lambda _: graded_town(),
        Roles("outcome", ("accept",), protected=("group",)),
        view=ViewState(shows="inside"),
        c=lambda at: (
            _frontier(ModelKind.LOGISTIC).frontier.points[-1 - at].c or 0 if at else math.inf
        ),
    ),
    folded=(
        "The same, with no column allowed to turn round",
        "The additive model lets a curve flatten and no more. It must close the gap by leaning on "
        "the interview, on which the groups do about as well.",
        partial(scene, ModelKind.ADDITIVE),
    ),
)
