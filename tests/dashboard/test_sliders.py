"""The Trade-off page's sliders, with their boxes and buttons, and the charts that they move."""

import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score

from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.notices import InputError
from fairshift.questions.shared.frontier_sliders import typed_cutoff
from fairshift.questions.start.overview import summarise_columns
from fairshift.render.scene_json import scene_json
from fairshift.text import as_label
from tests import cards
from tests.analyses.readers import scenes
from tests.people import applicants, lopsided, study
from tests.visits import shown, slider_states, tell_slider, uploaded


def present_frame(app):
    scene = scenes(app)[0]
    return scene["frames"][scene["at"][0]]


@pytest.mark.slow
def test_a_typed_c_is_fitted_and_a_bad_one_changes_nothing():
    app = tell_slider(shown(visit := uploaded(applicants())), text="0,07775")
    typed = present_frame(app)["box"]
    assert (visit.settings.exact_c, typed["text"]) == (0.07775, "0.07775")
    assert typed["reading"].startswith("held-out covariance 0.")
    tell_slider(app, text="<b>low</b>")
    assert "&lt;b&gt;low" in slider_states(app)[0]["refusal"]
    assert present_frame(app)["box"] == typed


@pytest.mark.slow
def test_going_past_zero_and_back_keeps_the_model_on_show():
    (visit := uploaded(applicants())).select(point=9)
    label = present_frame(app := shown(visit))["label"]
    for serial, is_extended in enumerate([True, False]):
        tell_slider(app, pressed=True, serial=serial)
        assert (scenes(app)[0]["frames"][0]["box"]["text"] == "") == is_extended
        assert present_frame(app)["label"] == label


@pytest.mark.slow
def test_the_next_step_leads_to_a_setting_that_meets_or_else_to_a_search():
    (visit := uploaded(applicants(2500))).select(point=50)
    frames = scenes(app := shown(visit))[0]["frames"][:51]
    there = frames[frames[50]["destination"]]
    assert (cards.in_html(there["card"]).verdict, there["destination"]) == ("meets", None)
    assert there["label"] in frames[50]["card_lines"]

    visit.hold_to(Standard(min_impact_ratio=0.99))
    assert present_frame(app.run())["destination"] == "search"
    tell_slider(app, search=True)
    assert visit.view.has_searched


@pytest.mark.parametrize(
    ("point", "good", "expected", "bad"),
    [
        (OperatingPoint(0.5), "0,3", OperatingPoint(0.3), "30"),
        (OperatingPoint(rate="labels"), "35%", OperatingPoint(rate=0.35), "nan"),
        (OperatingPoint(places=10), "120", OperatingPoint(places=120), "1.5"),
    ],
)
def test_a_typed_cutoff_is_read_in_the_sliders_own_unit(point, good, expected, bad):
    assert typed_cutoff(point, good) == expected
    with pytest.raises(InputError):
        typed_cutoff(point, bad)


@pytest.fixture(scope="module")
def loans():
    """A lopsided table whose positive outcome is the unwanted one: a setting, and its test rows."""

    def table(seed):
        frame = lopsided(2000, seed=seed)
        return frame.assign(high_priced=(frame.pop("hired") == "yes").astype(int))

    people = study(table(0), label="high_priced", positive=1, favourable=0, test=table(1))
    return people.tradeoff(model="logistic", rate="labels").at(point=20), table(1)


def test_precision_and_recall_say_which_outcome_they_count(loans):
    setting, _ = loans
    scene = setting.scene(Metric.ACCURACY, None, False)
    names = {"Precision, of “high_priced = 1”", "Recall, of “high_priced = 1”"}
    first, *_ = scene.strips[0].frames()
    assert names <= {as_label(tile.label) for tile in first.tiles}
    assert names == {scene.charts[1].layout[axis]["title"]["text"] for axis in ("xaxis", "yaxis")}
    assert names <= set(map(as_label, setting.group_blocks()[0].headings))


def test_a_lopsided_table_draws_each_groups_own_precision_and_recall(loans):
    setting, rows = loans
    against_c, curves, *_ = setting.scene(Metric.ACCURACY, None, False).charts
    groups = curves.still[-1]["text"]
    assert against_c.still[-1]["text"] == [*groups, "Impact ratio"]
    assert sorted(groups) == ["female", "male"]
    for at, group in enumerate(groups):
        own = rows[rows["sex"] == group]
        truth, decisions = own["high_priced"], setting.predict(own)
        recall, precision = recall_score(truth, decisions), precision_score(truth, decisions)
        dots = curves.moving[20][-1]
        assert (dots["x"][at], dots["y"][at]) == pytest.approx((recall, precision), abs=6e-4)
        assert against_c.moving[20][-1]["y"][at] == pytest.approx(recall, abs=1e-4)


def test_a_year_has_no_thousands_separator():
    frame = pd.DataFrame({"year": range(1997, 2021), "pay": range(40_000, 64_000, 1000)})
    years, pay = summarise_columns(uploaded(frame).table)
    assert (years.ends, pay.ends) == (("1997", "2020"), ("40,000", "63,000"))


@pytest.mark.parametrize(
    ("options", "n_made"),
    [
        ({}, 5),  # the path's frames at each of three cutoffs, and the cutoff's for two models
        ({"close_gap": True}, 7),  # a model past c = 0 is another one at each cutoff
    ],
)
@pytest.mark.parametrize("cutoff", ["threshold", "rate"])
@pytest.mark.slow
def test_frames_that_are_kept_equal_those_of_a_fresh_study(options, n_made, cutoff):
    kept = {}

    def memory(key, work):
        if repr(key) not in kept:
            kept[repr(key)] = work()
        return kept[repr(key)]

    def scene(people, value, point):
        result = people.tradeoff(model="logistic", **options, **{cutoff: value})
        return result.at(point=point).scene(Metric.ACCURACY, None, False)

    people = study(favourable="yes")
    for value, point in [(0.4, 30), (0.5, 30), (0.6, 30), (0.4, 5), (0.5, 5), (0.6, 5)]:
        remembered = scene_json(scene(people, value, point), memory=memory)
    assert remembered == scene_json(scene(study(favourable="yes"), value, point))
    assert len(kept) == n_made
