"""How the covariance constraint changes each column's effect, and can reverse one."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from fairshift.enums import ModelKind
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import DEFAULT_THRESHOLD
from fairshift.models.effects import Inside
from fairshift.people.roles import Roles
from fairshift.questions.analysis.frontier import Tradeoff
from fairshift.questions.shared.inside import change_sentences, inside_charts, points_text
from fairshift.questions.view_state import ViewState
from fairshift.render import style
from fairshift.render.formats import c_text
from fairshift.render.scene import Chart, Frame, Scene, Tile
from fairshift.study import Study
from fairshift.text import Column, Text
from fairshift_dashboard.lessons.lesson import Case, Exercise, Extra, Lesson, Opening
from fairshift_dashboard.lessons.pictures import HEIGHT, c_at, c_slider, hidden_axis, metric_tile
from fairshift_dashboard.lessons.worked import term, worked
from fairshift_dashboard.lessons.worlds.fitted import fit_and_count
from fairshift_dashboard.lessons.worlds.proxies import graded_town

# The columns that the lesson follows, each with the label of its tile.
_FOLLOWED = {"lives north": "North over south", "grades": "Best over worst grades"}
_NOTE = "Synthetic applicants. Blue is this setting, and grey has no constraint."
_NOTE_HEIGHT = 25  # pixels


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
        gap, formula = _score_gap(inside)
        tiles.append(gap)
        frame = Frame(label, headline, evidence=reversals, note=_NOTE, tiles=tiles, formula=formula)
        frames.append(frame)

    gap_chart, *column_charts = inside_charts(result.insides, outcome)
    followed = [Column(name) for name in _FOLLOWED]
    charts = [gap_chart]
    charts += [chart for chart in column_charts if Text.of(chart.title).mentions(followed)]
    resized = [replace(chart, height=HEIGHT - _NOTE_HEIGHT) for chart in charts]
    return Scene(resized, frames, c_slider(len(frames)))


def _contribution_tile(inside: Inside, column: str) -> Tile:
    """Return how much more the column's highest value adds to the score than its lowest."""
    effect = next(effect for effect in inside.effects if effect.column == column)
    lowest, *_, highest, _blank = effect.points
    meaning = "The difference in contribution to the score, in log-odds."
    change = "reversed" if inside.is_reversed(effect) else ""
    return Tile(_FOLLOWED[column], meaning, points_text(highest - lowest), change, tone=-1)


def _score_gap(inside: Inside) -> tuple[Tile, tuple[str, ...]]:
    """Return the tile of the gap in mean scores, and that gap as a sum of each column's part."""
    parts = {effect.column: effect.gap[0] for effect in inside.effects}
    meaning = "A's mean score less B's, in log-odds, on the training rows."
    tile = Tile("Score gap, A over B", meaning, points_text(sum(parts.values())))
    in_numbers = " + ".join(term(part, 3) for part in parts.values())
    return tile, worked(tile, " + ".join(parts), in_numbers)


def _cover() -> Chart:
    """Return each column's coefficient as c falls, from a few quick fits."""
    town = graded_town()
    columns = [column for column in town.columns if column not in ("group", "outcome")]
    path = fit_and_count(town, columns, n_points=5).path
    lines = [style.line(path.c, np.zeros_like(path.c), style.GREY, width=1)]
    for place, coefficients in enumerate(path.coef.T):
        lines.append(style.line(path.c, coefficients, style.group_colour(place), width=4))
    x_axis = hidden_axis(*style.span(path.c, pad=0.02))
    y_axis = hidden_axis(*style.span(path.coef))
    return Chart("Each column's coefficient", style.layout(x_axis, y_axis), lines)


LESSON = Lesson(
    route="lesson-turning",
    title="What the constraint changes",
    question="How does a model close a gap, when it cannot see the groups?",
    build=scene,
    takeaway="As c falls, the effect of living north is reversed, and then that of grades: both "
    "come to count against a person. Look inside before you sign.",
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
    homework=Opening(10),
    cover=_cover,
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
