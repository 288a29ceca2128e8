"""Shift's first screen, its quicker fits, and the mark on its choice of method."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from fairshift import threads
from fairshift.fairness.loss import LogisticLoss
from fairshift.fairness.solver import Solver
from fairshift.models.curves import Curve, Curves
from fairshift.models.linear import LinearLearner
from fairshift.people.encoding import Encoder
from fairshift.questions.shift.difference import Difference
from fairshift.questions.shift.result import ShiftResult
from fairshift.reading.columns import Kind
from fairshift.shift.two_domains import TwoDomainLoss
from fairshift_dashboard.views.shift import page
from tests.analyses.test_shift_card import hospital, methods_table, moved_to
from tests.visits import shown, text, uploaded


@pytest.mark.parametrize("width", [4, 320], ids=["full Hessian", "L-BFGS"])
def test_two_coupled_regressions_are_the_augmented_one(width):
    rng = np.random.default_rng(0)
    X = rng.normal(0.5, 1, size=(400, width))
    is_new = np.arange(400) >= 300
    y = np.where(is_new, 1 - X[:, 0], X[:, 0]) + X[:, 1] + rng.logistic(size=400) > 1
    weights = rng.uniform(0.5, 2, 400)
    old, new = (
        LogisticLoss(sparse.csr_array(X[rows]), y[rows], weights[rows], 0.0)
        for rows in (~is_new, is_new)
    )
    loss = TwoDomainLoss(old, new, 2.0, 2.0)
    coef, intercept = loss.split(Solver(loss).solve(np.inf))

    augmented = np.column_stack([X, X * ~is_new[:, None], X * is_new[:, None], ~is_new, is_new])
    oracle = LogisticRegression(C=0.5, solver="newton-cholesky", tol=1e-10)
    oracle.fit(augmented, y, weights)
    assert coef == pytest.approx(oracle.coef_[0], abs=1e-4)
    assert intercept == pytest.approx(oracle.intercept_[0], abs=1e-3)


def test_a_table_of_numbers_expands_to_the_same_features_in_an_array():
    people = hospital(300, 150, 0).astype({"sex": "category"})
    encoder = Encoder.fit(people, {"pain": Kind.NUMBER, "pulse": Kind.NUMBER, "sex": Kind.CATEGORY})
    pain, pulse, _ = encoder.encodings
    knots = np.array([-1.0, 0, 0.5, 2])
    curves = Curves(encoder, (Curve(pain, knots), Curve(pulse, knots)))
    X = encoder.transform(people)
    assert isinstance(curves.expand_to_fit(X), np.ndarray)
    assert curves.expand_to_fit(X) == pytest.approx(curves.expand(X).toarray())


def test_the_methods_do_not_depend_on_the_cores(monkeypatch):
    tables = []
    for cores in (1, 3):
        monkeypatch.setattr(threads, "cores", lambda cores=cores: cores)
        tables.append(moved_to(hospital(200, 90, 1), threshold=0.5).methods)
    assert tables[0].equals(tables[1])


def visit_with_reversed_outcomes():
    """The columns and the base rate are alike, so that only a model can find the shift."""
    people = hospital(1200, 600, 0)
    is_new = np.arange(1200) >= 700
    reversed_disease = people["disease"].map({"yes": "no", "no": "yes"})
    old = people[~is_new]
    new = people.assign(disease=reversed_disease)[is_new]
    visit = uploaded(old)
    visit.assign(label="disease", positive=("no",))
    visit.open_new(uploaded(new, "new.csv").upload)
    return visit


def test_the_first_screen_fits_no_method_and_gives_no_all_clear(monkeypatch):
    visit = visit_with_reversed_outcomes()
    assert "Shifted" in text(shown(visit, "shift"))

    def stop(*_):
        page.st.stop()

    monkeypatch.setattr(LinearLearner, "unconstrained_scores", None)
    monkeypatch.setattr(ShiftResult, "__init__", stop)
    first = text(shown(visit, "shift"))
    assert "Still checking" in first
    assert "the outcomes may have changed" in first
    assert "Effective sample size" in first
    assert "No shift" not in first


def test_the_first_card_reports_a_shift_that_is_already_found():
    new = hospital(300, 30, 1)
    result = moved_to(new.assign(pulse=new["pulse"] + 1), threshold=0.5)
    first = Difference(result._work, result.settings).card
    assert (first.badge.word, first.title) == ("Shifted", result.card.title)
    assert "to 10.0%" in dict(first.facts)["Outcomes"]
    assert not first.bars


@pytest.mark.parametrize(
    "new", [hospital(123, 115, 1), hospital(200, 90, 1).drop(columns="disease")]
)
def test_a_tentative_choice_is_not_marked_as_recommended(new):
    result = moved_to(new, threshold=0.5)
    assert result.default_method == "Old rows only (tentative)"
    assert not methods_table(result).index.str.contains("recommended").any()


def test_the_server_can_listen_before_the_core_is_imported():
    check = "import sys, fairshift_dashboard.server; assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
