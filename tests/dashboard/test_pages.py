import pytest
from streamlit.testing.v1 import AppTest

from fairshift.fairness.solver import Solver
from fairshift_dashboard.visit import Upload, Visit
from fairshift_datasets.examples import COMPAS
from tests.people import applicants
from tests.storage.test_files import pin


def _script():
    from fairshift_dashboard.app import show

    show()


@pytest.fixture
def solves(monkeypatch):
    calls, solve = [], Solver.solve_between
    monkeypatch.setattr(Solver, "solve_between", lambda *given: calls.append(1) or solve(*given))
    return calls


def test_no_model_is_fitted_when_a_slider_steps(solves):
    visit = Visit()
    visit.open_upload(Upload("people.csv", applicants().to_csv(index=False).encode()))
    app = AppTest.from_function(_script, default_timeout=60)
    app.session_state["visit"] = visit
    app.run()
    fitted = len(solves)
    visit.select(point=3)
    app.slider(key="threshold").set_value(0.3).run()
    assert not app.exception
    assert (visit.view.threshold, visit.view.point) == (0.3, 3)
    assert len(solves) == fitted > 0


def test_work_on_an_upload_survives_a_look_at_an_example():
    visit = Visit()
    visit.open_upload(Upload("people.csv", applicants().to_csv(index=False).encode()))
    visit.assign(ignore=("team",))
    visit.open_example(COMPAS)
    assert visit.is_unsaved
    visit.become(visit.set_aside)
    assert (visit.title, visit.settings.roles.ignore) == ("people.csv", ("team",))


def _audit_script():
    from fairshift_dashboard.views.audit.page import audit_page

    audit_page()


def test_each_part_of_the_audit_computes_only_when_opened(solves):
    visit = Visit()
    visit.open_upload(
        Upload("people.csv", applicants().assign(score=range(600)).to_csv(index=False).encode())
    )
    app = AppTest.from_function(_audit_script, default_timeout=60)
    app.session_state["visit"] = visit
    app.run()
    assert (list(app.exception), solves) == ([], [])
    app.session_state["audit part"] = "Why?"
    app.run()
    assert not app.exception
    assert solves
    for column in ("years", None):
        app.selectbox(key="audited").set_value(column).run()
    assert visit.settings.roles.features(visit.table) == ("age", "years", "test score", "team")


def _review_script():
    from fairshift_dashboard.views.review.page import review_page

    review_page()


def test_the_review_page_copes_with_no_cautions_and_an_unreadable_second_file():
    visit = Visit()
    visit.open_upload(Upload("people.csv", applicants().to_csv(index=False).encode()))
    assert pin(visit, "strict", 0).cautions == ()
    visit.open_new(Upload("empty.csv", b""))
    app = AppTest.from_function(_review_script, default_timeout=60)
    app.session_state["visit"] = visit
    assert not app.run().exception
    assert app.selectbox(key="decision chosen").options == ["strict"]
