import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fairshift import (
    FairLinearClassifier,
    FeatureAugmentation,
    SelectionAdaptation,
    augment,
    scorecard,
    selection_weights,
)
from fairshift_datasets.synthetic import two_populations
from tests.oracles import covariances
from tests.people import lopsided, study


def populations(seed):
    people = two_populations(seed, each=2000)
    X, y = people[["x1", "x2"]].to_numpy(), people["outcome"].to_numpy()
    return X[:2000], y[:2000], X[2000:], y[2000:]


def flipping(rng, n, sign):
    X = rng.normal(size=(n, 30))
    return X, X[:, 1:].sum(axis=1) / 3 + sign * X[:, 0] + rng.normal(size=n) > 0


@pytest.mark.parametrize(
    "learner",
    [LogisticRegression(), SGDClassifier("log_loss", alpha=1e-3, random_state=0)],
    ids=["logistic", "sgd"],
)
def test_reweighting_recovers_most_of_what_a_misspecified_model_loses(learner):
    scores = []
    for seed in range(5):
        X, y, X_new, y_new = populations(seed)
        models = (
            clone(learner).fit(X, y),
            SelectionAdaptation(learner).fit(X, y, X_new=X_new[:1000]),
            clone(learner).fit(X_new[:1000], y_new[:1000]),
        )
        scores.append([model.score(X_new[1000:], y_new[1000:]) for model in models])
    plain, reweighted, best = np.mean(scores, axis=0)
    assert best - plain > 0.1
    assert reweighted - plain > 0.8 * (best - plain)


@pytest.mark.parametrize("new_weight", [1.0, "cv"])
def test_augmentation_beats_both_baselines_where_an_effect_changes_sign(new_weight):
    scores = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        (X, y), (X_new, y_new), test = (
            flipping(rng, *n) for n in [(1000, 1), (60, -1), (2000, -1)]
        )
        models = (
            FeatureAugmentation(LogisticRegression(), new_weight=new_weight).fit(
                X, y, X_new=X_new, y_new=y_new
            ),
            LogisticRegression().fit(np.vstack([X, X_new]), np.append(y, y_new)),
            LogisticRegression().fit(X_new, y_new),
        )
        scores.append([model.score(*test) for model in models])
    augmented, union, new_only = np.mean(scores, axis=0)
    assert augmented > max(union, new_only) + 0.01


def test_augment_lays_out_its_blocks_and_keeps_sparse_sparse():
    assert augment([[1, 2]], domain="old").tolist() == [[1, 2, 1, 2, 0, 0]]
    assert augment(sparse.csr_matrix([[1, 2]]), domain="new").toarray().tolist() == [
        [1, 2, 0, 0, 1, 2]
    ]
    with pytest.raises(ValueError, match="domain must be"):
        augment([[1]], domain="target")


def test_a_pipeline_equals_a_fit_with_the_weights_passed_by_hand():
    X, y, X_new, _ = populations(0)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    adapted = SelectionAdaptation(pipeline).fit(X, y, X_new=X_new)
    pipeline.fit(X, y, logisticregression__sample_weight=selection_weights(X, X_new))
    np.testing.assert_allclose(adapted.predict_proba(X_new), pipeline.predict_proba(X_new))


def test_the_combined_method_weights_before_it_augments():
    class Spy(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            self.seen_ = X.shape[1], sample_weight
            return super().fit(X, y, sample_weight)

    X, y, X_new, y_new = populations(0)
    model = FeatureAugmentation(Spy(), new_weight=3, reweight_old=True)
    model.fit(X, y, X_new=X_new[:50], y_new=y_new[:50], X_new_unlabelled=X_new[50:])
    width, weights = model.estimator_.seen_
    assert width == 3 * 2 + 2
    np.testing.assert_array_equal(weights, np.append(selection_weights(X, X_new), [3] * 50))


@pytest.mark.parametrize("in_pipeline", [False, True])
@pytest.mark.parametrize("adapter", [SelectionAdaptation, FeatureAugmentation])
def test_the_constraint_is_built_on_the_new_population(adapter, in_pipeline):
    X, y, X_new, y_new = populations(0)
    old_groups, new_groups = (each[:, 0] * each[:, 1] > 0.2 for each in (X, X_new))
    fair = FairLinearClassifier(0)
    fair = make_pipeline(StandardScaler(), fair) if in_pipeline else fair
    given = {"X_new": X_new} | ({"y_new": y_new} if adapter is FeatureAugmentation else {})

    def covariance(model, rows, groups, weights=None):
        return np.abs(covariances(model.decision_function(rows)[:, None], groups, weights)).max()

    on_new = adapter(fair).fit(X, y, sensitive_features_new=new_groups, **given)
    assert covariance(on_new, X_new, new_groups) < 1e-6
    on_old = adapter(fair).fit(X, y, sensitive_features=old_groups, **given)
    assert covariance(on_old, X, old_groups, selection_weights(X, X_new)) < 1e-6


def test_trees_work_and_a_learner_without_weights_is_refused():
    X, y, X_new, y_new = populations(0)
    trees = FeatureAugmentation(HistGradientBoostingClassifier(max_iter=30), reweight_old=True)
    assert trees.fit(X, y, X_new=X_new[:99], y_new=y_new[:99]).score(X_new[99:], y_new[99:]) > 0.85
    with pytest.raises(ValueError, match="sample_weight"):
        SelectionAdaptation(KNeighborsClassifier()).fit(X, y, X_new=X_new)


@pytest.mark.parametrize("method", ["reweighted", "augmented"])
def test_a_studys_methods_decide_as_the_adapters_do(method):
    columns, cells = ["years", "merit", "area"], ["tp", "fp", "fn", "tn"]
    old, later = lopsided(600, 0.4), lopsided(3200, 0.4, seed=1)
    later[columns] += [0.6, -0.5, 0.3]
    new, test = later[:200], later[200:]
    scaler = StandardScaler().fit(pd.concat([old, new])[columns])
    # Sparse, as a study's are: dense rows get other folds and scaling in the discriminator.
    X_old, X_new, X_test = (
        sparse.csr_array(scaler.transform(each[columns])) for each in (old, new, test)
    )
    if method == "reweighted":
        adapter = SelectionAdaptation(FairLinearClassifier()).fit(X_old, old["hired"], X_new=X_new)
    else:
        adapter = FeatureAugmentation(FairLinearClassifier(), new_weight=3)
        adapter.fit(X_old, old["hired"], X_new=X_new, y_new=new["hired"])
    card = scorecard(
        test["hired"], adapter.predict(X_test), sensitive_features=test["sex"], positive="yes"
    )

    given, asked = study(old, test=test), {"new_weight": 3, "threshold": 0.5, "model": "logistic"}
    methods = given.shift(new, **asked).to_dict()["methods"]
    agreeing = [
        each["method"]
        for each in methods
        if [[group[cell] for cell in cells] for group in each["scorecard"]["groups"]]
        == card.groups[cells].to_numpy().tolist()
    ]
    assert method in agreeing
    assert not {"old_only", "new_only", "union"} & set(agreeing)
    frontier = given.tradeoff(new=new, method=method, **asked)
    scores = frontier.at(point=len(frontier.points) - 1).scores(test)
    np.testing.assert_allclose(scores, adapter.predict_proba(X_test)[:, 1], atol=1e-6)
