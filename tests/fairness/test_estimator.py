import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from fairshift import FairLinearClassifier, fair_path
from fairshift_datasets.synthetic import zafar

PEOPLE = zafar(each=150)
X, Y, GROUP = PEOPLE[["x1", "x2"]], PEOPLE["outcome"], PEOPLE["group"]


def test_scikit_learn_checks():
    results = check_estimator(FairLinearClassifier(), on_skip=None, on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("requested", [False, True])
def test_grid_search_routes_the_groups_through_a_pipeline(requested):
    with sklearn.config_context(enable_metadata_routing=True):
        model = FairLinearClassifier()
        if requested:
            model.set_fit_request(sensitive_features=True)
        pipeline = make_pipeline(StandardScaler(), model)
        search = GridSearchCV(
            pipeline, {"fairlinearclassifier__c": [0.0, 10.0]}, error_score="raise"
        )
        search.fit(X, Y, sensitive_features=GROUP)
    strict, loose = search.cv_results_["mean_test_score"]
    assert strict < loose - 0.05


@pytest.mark.parametrize("values", [(0, 2), (-1, 1), ("no", "yes"), (False, True), (0.5, 1.5)])
def test_predictions_come_back_in_the_users_values(values):
    expected = FairLinearClassifier(0.1).fit(X, Y == "accept", sensitive_features=GROUP).predict(X)
    y = np.where(Y == "accept", values[1], values[0])
    decided = FairLinearClassifier(0.1).fit(X, y, sensitive_features=GROUP).predict(X)
    assert decided.tolist() == [values[int(positive)] for positive in expected]


def test_rows_are_matched_by_position_not_by_index():
    index = np.random.default_rng(0).permutation(len(X)) + 40_000
    odd = FairLinearClassifier(0).fit(
        X.set_axis(index), Y, sensitive_features=GROUP.set_axis(index[::-1])
    )
    fresh = FairLinearClassifier(0).fit(X, Y, sensitive_features=GROUP)
    np.testing.assert_array_equal(odd.coef_, fresh.coef_)


def test_a_missing_group_is_a_group():
    gaps = GROUP.where(X["x1"] < 3)
    named = FairLinearClassifier(0.05).fit(X, Y, sensitive_features=gaps.fillna("other"))
    missing = FairLinearClassifier(0.05).fit(X, Y, sensitive_features=gaps)
    np.testing.assert_allclose(missing.coef_, named.coef_)


@pytest.mark.parametrize(
    ("settings", "arguments", "cause"),
    [
        ({"c": 0.1}, {}, "sensitive_features"),
        ({"c": -1}, {"sensitive_features": GROUP}, "c must be"),
        ({"c": np.nan}, {"sensitive_features": GROUP}, "c must be"),
        ({"l2": -1}, {}, "l2 must be"),
        ({"c": 0}, {"sensitive_features": GROUP[:5]}, "5 rows"),
        ({"c": 0}, {"sensitive_features": X["x1"]}, "300 groups"),
        ({}, {"sample_weight": -np.ones(len(X))}, "sample_weight"),
        ({}, {"y": pd.Series(["a"] * len(X))}, "one class"),
        ({}, {"y": pd.Series(["a", "b", None] * 100, dtype="string")}, "missing"),
        ({}, {"y": pd.Series(["a", 1] * 150)}, "mixes"),
    ],
)
def test_bad_input_names_its_cause(settings, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        FairLinearClassifier(**settings).fit(X, **{"y": Y} | arguments)


def test_a_path_needs_two_points():
    with pytest.raises(ValueError, match="n_points"):
        fair_path(X, Y, sensitive_features=GROUP, n_points=1)
