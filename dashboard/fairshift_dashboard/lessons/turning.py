"""How the covariance constraint changes each column's effect, and can reverse one."""

from dataclasses import replace
from functools import cache, partial

from fairshift.enums import ModelKind
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import DEFAULT_THRESHOLD
from fairshift.models.effects import Inside
from fairshift.people.roles import Roles
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.shared.inside import change_sentences, inside_charts, points_text
from fairshift.questions.view_state import ViewState
from fairshift.render.formats import c_text
from fairshift.render.scene import Frame, Scene, Tile
from fairshift.study import Study
from fairshift.text import Column, Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Extra, Lesson
from fairshift_dashboard.lessons.pictures import HEIGHT, c_at, c_slider, metric_tile
from fairshift_dashboard.lessons.worlds.proxies import graded_town

# The columns that the lesson follows, each with the label of its tile.
_FOLLOWED = {"lives north": "North over south", "grades": "Best over worst grades"}
_NOTE = "Synthetic applicants. Blue is this setting, and grey has no constraint."


@cache
def _frontier(model: ModelKind) -> Tradeoff:
    study = Study(table=graded_town(), label="outcome", positive="accept", protected="group")
    return study.tradeoff(model=model, threshold=DEFAULT_THRESHOLD).analysis


def _path_of_c(model: ModelKind) -> list[float]:
    return [point.c or 0 for point in _frontier(model).frontier.points]


def scene(model: ModelKind = ModelKind.LOGISTIC) -> Scene:
    result = _frontier(model)
    outcome = result.metrics.outcome
    frames = []
    for index, (c, inside) in enumerate(zip(_path_of_c(model), result.insides, strict=True)):
        label = Text("c = {c}", c=c_text(c))
        headline, reversals = change_sentences(inside, outcome)
        tiles = [_contribution_tile(inside, column) for column in _FOLLOWED]
        tiles.append(metric_tile(Metric.IMPACT_RATIO, result.metrics.counts[index]))
        frames.append(Frame(label, headline, evidence=reversals, note=_NOTE, tiles=tiles))

    gap_chart, *column_charts = inside_charts(result.insides, outcome)
    followed = [Column(name) for name in _FOLLOWED]
    charts = [gap_chart]
    charts += [chart for chart in column_charts if Text.of(chart.title).mentions(followed)]
    resized = [replace(chart, height=HEIGHT) for chart in charts]
    return Scene(resized, frames, c_slider(len(frames)))


def _contribution_tile(inside: Inside, column: str) -> Tile:
    """Return how much more the column's highest value adds to the score than its lowest."""
    effect = next(effect for effect in inside.effects if effect.column == column)
    lowest, *_, highest, _blank = effect.points
    meaning = "The difference in contribution to the score, in log-odds."
    return Tile(_FOLLOWED[column], meaning, points_text(highest - lowest))


LESSON = Lesson(
    route="lesson-turning",
    title="What the constraint changes",
    question="How does a model close a gap, when it cannot see the groups?",
    build=scene,
    takeaway="As c falls, the postcode loses its weight. To close the last of the gap the model "
    "then reverses some effects, and counts good grades against a person. Look inside before you "
    "sign.",
    formulas=(
        r"d(x) = b + \sum_j f_j(x_j)",
        r"\bar d_A - \bar d_B = \sum_j \big(\bar f_{j,A} - \bar f_{j,B}\big)",
    ),
    symbols="d(x) is a person's score in log-odds, b is the intercept, and fⱼ(xⱼ) is the "
    "contribution of column j. A bar marks the mean over group A or group B.",
    exercises=(
        Exercise("With no constraint, what is living north worth?", "North over south", -1),
        Exercise("At c = 0, what are the best grades worth?", "Best over worst grades", 0),
    ),
    case=Case(
        table=lambda _: graded_town(),
        roles=Roles("outcome", ("accept",), protected=("group",)),
        view=ViewState(shows="inside"),
        c=lambda position: c_at(_path_of_c(ModelKind.LOGISTIC), position),
    ),
    folded=Extra(
        title="The same, with no effect allowed to reverse",
        text="The additive model lets a curve flatten and no more. It must close the gap by "
        "leaning on the interview, on which the groups do about as well.",
        build=partial(scene, ModelKind.ADDITIVE),
    ),
)
