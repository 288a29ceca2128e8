import pytest
import streamlit as st

from fairshift.enums import OWN_MODELS
from fairshift.fairness.solver import Solver
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.models import boosting, linear
from fairshift_dashboard.uploads import Upload
from fairshift_datasets.examples import COMPAS
from tests.people import applicants, lopsided
from tests.visits import pin, shown, tell_slider, text, uploaded, widget


def counting(monkeypatch, owner, name):
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(1) or real(*given))
    return calls


@pytest.fixture
def solves(monkeypatch):
    st.cache_resource.clear()  # or another test's fits would serve
    return counting(monkeypatch, Solver, "solve_between")


@pytest.mark.slow
def test_no_model_is_fitted_when_a_slider_steps(solves):
    app = shown(visit := uploaded(applicants()))
    fitted = len(solves)
    visit.select(point=3)
    tell_slider(app, "second", text="0.3")
    assert not app.exception
    assert (visit.settings.operating_point.threshold, visit.view.point) == (0.3, 3)
    assert len(solves) == fitted > 0


@pytest.mark.parametrize("model", OWN_MODELS)
def test_a_new_operating_point_refits_neither_the_path_nor_a_booster(model, monkeypatch):
    fits = [
        counting(monkeypatch, linear, "trace_from"),
        counting(monkeypatch, boosting, "base_learner"),
    ]
    visit = uploaded(lopsided(5000))
    visit.adjust(model=model, close_gap=True)
    app = shown(visit)
    before = sum(map(len, fits))
    for point in (OperatingPoint(rate=0.3), OperatingPoint(costs=Costs(1, 5))):
        visit.operate_at(point)
        assert not app.run().exception
    assert sum(map(len, fits)) == before > 0


@pytest.mark.slow
def test_the_page_holds_the_labels_rate_only_where_a_half_would_collapse():
    app = shown(visit := uploaded(lopsided(share=0.94)))
    assert "selects 94% of people, to match the base rate" in text(app)
    assert widget(app, "selectbox", "Who is selected").value == "Match the base rate"
    widget(app, "selectbox", "Who is selected").set_value("By a score threshold").run()
    assert visit.settings.operating_point == OperatingPoint(0.5)
    assert "nearly everyone the same decision. Set a selection rate" in text(app)
    assert "to match the base rate" not in text(shown(uploaded(applicants())))


@pytest.mark.slow
def test_restating_the_operating_point_moves_neither_it_nor_c():
    app = shown(visit := uploaded(lopsided(share=0.94)))
    points = set()
    for rule in ("By a selection rate", "A number of places", "By a selection rate"):
        widget(app, "selectbox", "Who is selected").set_value(rule).run()
        point = visit.settings.operating_point
        assert (point.rate or point.places / 6000) == 0.94
        points.add(visit.view.point)
    assert len(points) == 1
    assert None not in points


@pytest.mark.slow
def test_a_verdict_goes_when_the_user_moves_on():
    app = shown(visit := uploaded(applicants(3000)))
    widget(app, "button", "Search").click().run()
    assert "Target met" in text(app)
    visit.operate_at(OperatingPoint(0.4))
    assert "Target m" not in text(app.run())


def test_work_on_an_upload_survives_a_look_at_an_example():
    visit = uploaded(applicants())
    visit.assign(ignore=("team",))
    visit.open_example(COMPAS)
    assert visit.is_unsaved
    visit.become(visit.set_aside)
    assert (visit.title, visit.settings.roles.ignore) == ("people.csv", ("team",))


def test_each_part_of_the_audit_computes_only_when_opened(solves):
    app = shown(visit := uploaded(applicants().assign(score=range(600)), score="score"), "audit")
    assert solves == []
    app.session_state["audit part"] = "Why?"
    assert not app.run().exception
    assert solves
    for column in ("years", None):
        widget(app, "selectbox", "Audit").set_value(column).run()
    assert visit.settings.roles.features(visit.table) == ("age", "years", "test score", "team")


@pytest.mark.slow
def test_the_review_page_copes_with_no_cautions_and_an_unreadable_second_file():
    visit = uploaded(applicants().drop(columns="age"))
    assert pin(visit, "strict", 0)["cautions"] == []
    visit.open_new(Upload("empty.csv", b""))
    assert widget(shown(visit, "review"), "selectbox", "Chosen setting").options == ["strict"]
