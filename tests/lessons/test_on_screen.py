"""What a lesson shows: its worked formula, its opening frame, and its picture in the gallery."""

import json
import re
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from fairshift.render import style
from fairshift.render.scene import Chart, Frame, Scene
from fairshift.render.scene_json import scene_json
from fairshift_dashboard.lessons import (
    augmentation,
    boundary,
    impossibility,
    precision,
    reweighting,
    turning,
)
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.lessons.export import lesson_files
from fairshift_dashboard.lessons.lesson import Lesson
from fairshift_dashboard.lessons.thumbnail import chart_svg, thumbnail
from fairshift_dashboard.lessons.worlds import drifting
from fairshift_datasets.synthetic import two_populations

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.route)


def calculated(written):
    """Return what a student with a calculator would get."""
    for sign, python in (("×", "*"), ("−", "-"), (",", ""), ("%", "e-2")):
        written = written.replace(sign, python)
    assert re.fullmatch(r"[-+*/(). \de]+", written)
    return eval(written)


def tiles(frame):
    return {tile.label: tile.value for tile in frame.tiles}


@pytest.fixture(scope="module")
def homework():
    return {name: content.decode() for name, content in lesson_files(homework=True)}


@each_lesson
def test_a_formulas_numbers_give_the_figure_on_its_tile(lesson):
    names = [control.name for control in lesson.controls]
    for values in product(*(control.options or control.examples for control in lesson.controls)):
        for frame in lesson.scene(**dict(zip(names, values, strict=True))).frames:
            name, _, in_numbers, result = frame.formula
            assert tiles(frame)[name] == result
            last_place = calculated(re.sub(r"\d", "0", result.lstrip("+−")).replace("0%", "1%"))
            last_place = last_place or 10.0 ** -len(result.split(".")[1])
            assert calculated(in_numbers) == pytest.approx(
                calculated(result), abs=1.01 * last_place
            )


def test_a_formula_that_divides_by_nobody_is_undefined():
    frame = precision.LESSON.scene(tp=0, fn=0, fp=0).frames[60]
    assert frame.formula[2:] == ("2 × 0 / (2 × 0 + 0 + 0)", "undefined")


def test_a_formula_is_sent_as_escaped_text():
    sent = json.loads(scene_json(Scene([], [Frame(formula=("<b>", "1 < 2"))])))
    assert sent["frames"][0]["formula"] == "<span>&lt;b&gt; =</span> <strong>1 &lt; 2</strong>"


@each_lesson
def test_homework_opens_away_from_its_answers(lesson, homework):
    page = homework[f"{lesson.route}.html"]
    scenes = json.loads(re.search("const scenes = (.*);\n", page)[1])
    scene = json.loads(scenes["|".join(re.findall("<option selected>(.*?)<", page))])
    (position,) = {int(number) for number in re.findall(r"\bat = (\d+);", page)}  # and on Reset
    values = scene["sliders"][0]["values"] or range(len(scene["frames"]))
    frame = scene["frames"][values.index(position)]
    shown = json.dumps(frame, ensure_ascii=False)
    for exercise in lesson.exercises:
        assert exercise.tile in shown
        assert not re.search(rf"(?<![\d.]){re.escape(lesson.answer(exercise))}(?!\d)", shown)


def test_the_covariance_is_that_of_the_training_scores_and_equals_c():
    traced = boundary._traced()
    people = traced.training
    frames = boundary.LESSON.scene().frames
    for frame, coef, c in zip(frames, traced.path.coef, traced.path.c, strict=True):
        expected = np.cov(people[["x1", "x2"]] @ coef, people["group"] == "A", ddof=0)[0, 1]
        covariance = calculated(tiles(frame)["Covariance in training"])
        assert covariance == pytest.approx(expected, abs=0.00051)
        assert covariance == pytest.approx(c, abs=0.001)


def test_the_base_rate_is_defined_for_each_group_and_gaps_are_in_points():
    frame = impossibility.LESSON.scene().frames[-1]
    assert "whose outcome is positive: here 60% of group A, and 20% of group B" in frame.evidence
    assert [value[-3:] for value in tiles(frame).values()][:3] == [" pp"] * 3


def test_the_worked_weight_is_near_the_true_density_ratio_and_reweighting_helps():
    lesson = reweighting.LESSON
    scene = lesson.scene()
    shown = tiles(scene.frames[lesson.start])
    (x1,) = scene.charts[0].moving[lesson.start][-1]["x"]
    true_ratio = norm.pdf(x1, loc=1) / norm.pdf(x1)
    assert calculated(shown["Ringed row's weight"]) == pytest.approx(true_ratio, rel=0.25)

    table = two_populations(0, drifting.EACH, 1)
    old, new = table.iloc[: drifting.EACH], table.iloc[drifting.EACH :]
    for tile, weights in (("unweighted", None), ("reweighted", old["true weight"])):
        model = LogisticRegression().fit(old[["x1", "x2"]], old["outcome"], weights)
        expected = model.score(new[["x1", "x2"]], new["outcome"])
        assert calculated(shown[f"Accuracy, {tile}"]) == pytest.approx(expected, abs=0.02)


def test_a_high_accuracy_with_no_overlap_is_not_called_a_success():
    frame = reweighting.LESSON.scene().frames[-1]
    assert calculated(tiles(frame)["Accuracy, reweighted"]) > 0.95
    assert "no longer overlap" in frame.headline
    assert "answering no for everyone scores 100.0%" in frame.evidence


def test_the_three_copies_open_on_a_word_that_praises_a_film_and_damns_a_kettle():
    lesson = augmentation.LESSON
    scene = lesson.scene()
    copies, effects, _ = (chart.figure(lesson.start) for chart in scene.charts)
    old, new, names, coefficients = (trace["text"] for trace in copies["data"] if "text" in trace)
    assert (old, new, names) == (["x", "x", "0"], ["x", "0", "x"], ["shared", "old", "new"])

    shared, for_films, for_kettles = map(calculated, coefficients)
    row = effects["layout"]["yaxis"]["ticktext"].index("unpredictable")
    _, on_film, on_kettle = (trace["x"][row] for trace in effects["data"])
    assert on_film > 0.5 > -0.5 > on_kettle
    assert (shared + for_films, shared + for_kettles) == pytest.approx(
        (on_film, on_kettle), abs=0.011
    )
    assert "has learnt both" in scene.frames[lesson.start].evidence
    assert "not yet learnt" in scene.frames[0].evidence


def test_a_weight_that_changes_sign_is_called_reversed():
    strictest, *_, unconstrained = (frame.tiles[0] for frame in turning.LESSON.scene().frames)
    assert calculated(unconstrained.value) > 0 > calculated(strictest.value)
    assert (unconstrained.change, strictest.change) == ("", "reversed")
    assert "living north is reversed" in turning.LESSON.takeaway
    assert "loses" not in turning.LESSON.takeaway


def test_the_exported_index_has_a_card_with_its_own_picture_for_each_lesson(homework):
    cards = re.findall('<a href="(.*?).html">(<svg.*?</svg>)(.*?)</a>', homework["index.html"])
    assert [route for route, _, _ in cards] == [lesson.route for lesson in LESSONS]
    assert len({picture for _, picture, _ in cards}) == len(LESSONS)
    for number, (lesson, (_, picture, words)) in enumerate(zip(LESSONS, cards, strict=True), 1):
        assert f"{number}. {lesson.title}" in words
        assert len(ElementTree.fromstring(picture)) > 1
        assert "nan" not in picture


def test_the_gallery_builds_no_slow_scene(monkeypatch):
    built = []
    scene = Lesson.scene
    monkeypatch.setattr(Lesson, "scene", lambda lesson: built.append(lesson) or scene(lesson))
    for lesson in LESSONS:
        thumbnail.__wrapped__(lesson)
    assert built
    assert not {reweighting.LESSON, augmentation.LESSON, turning.LESSON} & set(built)


def test_a_picture_has_a_charts_points_where_its_axes_put_them():
    layout = style.layout(style.axis("", [0, 10]), style.axis("", [0, 1]))
    line = style.line([0, 5, np.nan, 10], [0, 1, 0, 0.5], style.BLUE)
    (path,) = ElementTree.fromstring(chart_svg(Chart("", layout, [line]), frame=0))
    assert path.get("d") == "M5.0 95.0L140.0 5.0M275.0 50.0"
