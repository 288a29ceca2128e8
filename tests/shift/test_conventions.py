import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import check_estimator

from fairshift import FairLinearClassifier, FeatureAugmentation, SelectionAdaptation
from fairshift.fairness.solver import ConvergenceError
from tests.people import applicants

adapters = pytest.mark.parametrize("adapter", [SelectionAdaptation, FeatureAugmentation])


# scikit-learn's checks call fit(X, y), so here the old rows stand in for the new ones too.
class Selecting(SelectionAdaptation):
    def fit(self, X, y):
        return super().fit(X, y, X_new=X)


class Augmenting(FeatureAugmentation):
    def fit(self, X, y):
        return super().fit(X, y, X_new=X, y_new=y)


@pytest.mark.slow
@pytest.mark.parametrize("adapter", [Selecting, Augmenting])
def test_the_adapters_pass_scikit_learns_checks(adapter):
    known = {"check_fit2d_1sample": "One row is refused, but for too few to compare populations."}
    results = check_estimator(
        adapter(FairLinearClassifier()),
        expected_failed_checks=known if adapter is Selecting else {},
        on_skip=None,
        on_fail=None,
    )
    failed = {
        each["check_name"]: each["exception"] for each in results if each["status"] == "failed"
    }
    assert failed == {}
    assert len(results) > 40


def fitted(adapter, estimator):
    old, new = (applicants(300, seed) for seed in (0, 1))
    labels = {"y_new": new["hired"]} if adapter is FeatureAugmentation else {}
    model = adapter(estimator, **({"new_weight": 2} if labels else {}))
    columns = ["years", "age"]
    return model.fit(old[columns], old["hired"], X_new=new[columns], **labels), new[columns]


@adapters
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_an_adapter_can_wrap_a_search(adapter, in_pipeline):
    inner, name = LogisticRegression(max_iter=999), "C"
    if in_pipeline:
        inner, name = make_pipeline(StandardScaler(), inner), "logisticregression__C"
    (searched, X), (plain, _) = (
        fitted(adapter, e) for e in (GridSearchCV(inner, {name: [1]}, cv=2), inner)
    )
    np.testing.assert_allclose(searched.predict_proba(X), plain.predict_proba(X))
    assert (searched.n_features_in_, list(searched.feature_names_in_)) == (2, ["years", "age"])


@adapters
def test_an_adapter_has_its_estimators_tags_and_routes_neither_x_nor_y(adapter):
    ours, other = (get_tags(adapter(inner)) for inner in (FairLinearClassifier(), GaussianNB()))
    assert (ours.input_tags.sparse, ours.classifier_tags.multi_class) == (True, False)
    assert (other.input_tags.sparse, other.classifier_tags.multi_class) == (False, True)
    with config_context(enable_metadata_routing=True):
        requests = set(adapter(GaussianNB()).get_metadata_routing().fit.requests)
    assert "X_new" in requests
    assert not requests & {"X_old", "y_old"}


def test_a_convergence_error_crosses_between_processes():
    assert str(pickle.loads(pickle.dumps(ConvergenceError()))) == str(ConvergenceError())
