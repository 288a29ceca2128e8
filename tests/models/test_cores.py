"""A fit is the same to the last bit on any number of cores, and right in any number of blocks."""

import threading

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fairshift import Study, threads
from fairshift.fairness import design
from fairshift.fairness.loss import LogisticLoss
from fairshift.metrics.counts import People
from fairshift.models import curves
from fairshift.people.encoding import CategoryEncoding, people_by_code

ROLES = {"label": "repaid", "positive": "yes", "favourable": "yes", "protected": "sex"}


@pytest.fixture(scope="module")
def loans():
    rng = np.random.default_rng(0)
    is_man = rng.random(600) < 0.5
    income = rng.normal(is_man * 0.8)
    return pd.DataFrame(
        {
            "sex": np.where(is_man, "man", "woman"),
            "income": income,
            "region": rng.choice(list("abcdefgh"), 600),
            "repaid": np.where(rng.random(600) < expit(2 * income), "yes", "no"),
        }
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", ["additive", "trees"])
def test_a_frontier_is_the_same_on_any_number_of_cores(monkeypatch, loans, model):
    monkeypatch.setattr(design, "_BLOCK_ROWS", 250)
    monkeypatch.setattr(curves, "_BLOCK_ROWS", 250)

    def scores(cores):
        monkeypatch.setattr(threads, "cores", lambda: cores)
        reporters = set()
        study = Study(loans, **ROLES).watched(lambda *_: reporters.add(threading.get_ident()))
        frontier = study.tradeoff(model=model).analysis.frontier
        assert reporters == {threading.get_ident()}
        return [frontier.scores(point) for point in range(len(frontier.points))]

    np.testing.assert_array_equal(scores(1), scores(3))


def test_a_users_classifier_is_fitted_in_the_users_own_thread(monkeypatch, loans):
    monkeypatch.setattr(threads, "cores", lambda: 3)
    fitters = set()

    class Watched(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            fitters.add(threading.get_ident())
            return super().fit(X, y, sample_weight)

    Study(loans, **ROLES).tradeoff(model=Watched())
    assert fitters == {threading.get_ident()}


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rare_share", [0.03, 0.15])  # on either side of the dense product's
@pytest.mark.parametrize("block_rows", [70, 1000])
def test_the_loss_in_blocks_is_the_textbook_one(monkeypatch, form, rare_share, block_rows):
    monkeypatch.setattr(design, "_BLOCK_ROWS", block_rows)
    rng = np.random.default_rng(1)
    is_filled = rng.random((401, 6)) < [rare_share, 1, rare_share, rare_share, 0.7, rare_share]
    X = rng.normal(2, 1, (401, 6)) * is_filled
    positive = rng.random(401) < 0.4
    weights = rng.random(401)
    theta = rng.normal(size=7)
    loss = LogisticLoss(form(X), positive, weights, 2.0)

    centred = np.column_stack([X - X.mean(axis=0) * [0, 1, 0, 0, 1, 0], np.ones(401)])
    p = expit(centred @ theta)
    penalty = np.diag([2.0] * 6 + [0])
    log_loss = -weights @ np.log(np.where(positive, p, 1 - p))
    hessian = centred.T * (weights * p * (1 - p)) @ centred + penalty

    at = loss.at(theta)
    assert at.value == pytest.approx(log_loss + theta @ penalty @ theta / 2)
    assert at.gradient == pytest.approx(weights * (p - positive) @ centred + penalty @ theta)
    assert loss.hessian(at) == pytest.approx(hessian)
    assert loss.hessian_diagonal(at) == pytest.approx(np.diag(hessian))
    assert loss.design.times(theta) == pytest.approx(centred @ theta)


@pytest.mark.parametrize("people", [[0, 1, 2, 3, 4], [0, 0, 1, 2, 2], [2, 1, 2, 0, 1]])
def test_a_person_with_several_rows_counts_once(people):
    codes = np.array([0, 0, 0, 2, 2])
    expected = [len(set(np.compress(codes == code, people))) for code in range(4)]
    assert people_by_code(codes, 4, np.array(people)).tolist() == expected


def test_merged_categories_keep_their_rows_and_their_blanks():
    cells = pd.Series(["Wife", None, "Son", "Husband"], [9, 7, 5, 3], "category", "role")
    encoding = CategoryEncoding("role", ("Husband", "Son"), (("Wife", "Husband"),))
    expected = pd.Series(["Husband", None, "Son", "Husband"], [9, 7, 5, 3], "category", "role")
    pd.testing.assert_series_equal(encoding.unified(cells), expected)


@pytest.mark.parametrize("n_thresholds", [1, 32, 33])
def test_a_score_on_a_threshold_is_positive_however_many_there_are(n_thresholds):
    scores = np.arange(40.0)
    counts = People(np.zeros(40, int), ()).count_at(scores, scores[:n_thresholds])
    positives = counts.everyone.cells[..., 1].sum(axis=-1)
    assert positives.tolist() == [40 - threshold for threshold in range(n_thresholds)]


def test_blocks_change_a_frontier_only_by_rounding(monkeypatch, loans):
    def coefficients():
        return Study(loans, **ROLES).tradeoff().analysis.frontier.final.path.coef

    whole = coefficients()
    monkeypatch.setattr(design, "_BLOCK_ROWS", 250)
    monkeypatch.setattr(curves, "_BLOCK_ROWS", 170)
    assert coefficients() == pytest.approx(whole, abs=1e-7)
