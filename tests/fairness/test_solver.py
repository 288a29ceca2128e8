import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fairshift import FairLinearClassifier, fair_path
from fairshift.fairness.constraint import Contrast, constraint_rows
from fairshift.fairness.solver import ConvergenceError
from fairshift.people.encoding import Encoder
from fairshift.people.groups import attributes_from
from fairshift_datasets.examples import EXAMPLES, load
from fairshift_datasets.synthetic import zafar
from tests.oracles import best_objective, covariances, objective

QUIRKS = ["plain", "weights", "separable", "duplicate", "constant", "unscaled", "lone", "narrow"]


def problem(quirk, seed):
    rng = np.random.default_rng(seed)
    n, d = 300, 2 if quirk == "narrow" else 8
    groups = np.column_stack([rng.integers(0, 2, n), rng.choice(4, n, p=[0.6, 0.25, 0.1, 0.05])])
    X = rng.normal(size=(n, d)) + groups @ rng.normal(size=(2, d)) / 2
    margin = (X - X.mean(axis=0)) @ rng.normal(size=d)
    y = margin > 0 if quirk == "separable" else rng.random(n) < expit(margin)
    weights = rng.exponential(size=n) * (rng.random(n) > 0.1) if quirk == "weights" else None
    if quirk == "duplicate":
        X = np.column_stack([X, X[:, :3]])
    if quirk == "constant":
        X = np.column_stack([X, np.zeros(n), np.full(n, 7.3)])
    if quirk == "unscaled":
        X = X * 10.0 ** rng.integers(-3, 7, d) + 10.0 ** rng.integers(0, 7, d)
    if quirk == "lone":
        groups[0, 1] = 9
    return X, y, groups, weights


def assert_optimal(X, y, groups, weights, c, coef, intercept):
    A = covariances(X, groups, weights)
    assert np.abs(A @ coef).max() <= c + 1e-6
    ours = objective(X, y, coef, intercept, weights)
    assert ours == pytest.approx(best_objective(X, y, A, c, weights), rel=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("quirk", QUIRKS)
def test_fit_and_path_equal_slsqp(quirk, seed):
    X, y, groups, weights = problem(quirk, seed)
    given = sparse.csr_matrix(X) if seed % 2 else X
    path = fair_path(given, y, sensitive_features=groups, sample_weight=weights)
    for at in (0, 1, 20, 45):
        c = path.c[at]
        model = FairLinearClassifier(c).fit(
            given, y, sensitive_features=groups, sample_weight=weights
        )
        assert_optimal(X, y, groups, weights, c, model.coef_[0], model.intercept_[0])
        assert_optimal(X, y, groups, weights, c, path.coef[at], path.intercept[at])


@pytest.mark.parametrize("key", ["adult", "compas", "german"])
def test_real_data_equals_slsqp(key):
    table, roles = load(key), EXAMPLES[key].roles
    frame = table.frame.head(4000)
    kinds = {column: table.kinds[column] for column in roles.features(table)}
    X = Encoder.fit(frame, kinds).transform(frame).toarray()
    y = frame[roles.label].isin(roles.positive).to_numpy()
    groups = frame[[column for column in ("race", "sex") if column in frame]]
    path = fair_path(X, y, sensitive_features=groups)
    for at in (0, 5, 30):
        assert_optimal(X, y, groups, None, path.c[at], path.coef[at], path.intercept[at])


@pytest.mark.parametrize("l2", [0.01, 1.0, 50.0])
@pytest.mark.parametrize("quirk", ["plain", "weights", "duplicate", "constant", "separable"])
def test_unconstrained_equals_scikit_learn(quirk, l2):
    X, y, _, weights = problem(quirk, 0)
    theirs = LogisticRegression(C=1 / l2, solver="newton-cholesky", tol=1e-12).fit(X, y, weights)
    ours = FairLinearClassifier(l2=l2).fit(X, y, sample_weight=weights)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-5)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_path_ascends_from_zero_to_the_unconstrained_covariance():
    X, y, groups, _ = problem("plain", 0)
    path = fair_path(X, y, sensitive_features=groups, n_points=11)
    free = FairLinearClassifier().fit(X, y)
    assert path.c[0] == 0
    assert (np.diff(path.c, n=2) > 0).all()
    assert path.c[-1] == pytest.approx(np.abs(covariances(X, groups) @ free.coef_[0]).max())
    np.testing.assert_allclose(path.coef[-1], free.coef_[0], atol=1e-5)


def test_a_balanced_design_is_not_bound_by_rounding_errors():
    X, y, _, _ = problem("plain", 0)
    X, y, groups = np.tile(X, (3, 1)), np.tile(y, 3), np.repeat(list("abc"), len(X))
    strict = FairLinearClassifier(0).fit(X, y, sensitive_features=groups)
    np.testing.assert_allclose(strict.coef_, FairLinearClassifier().fit(X, y).coef_, atol=1e-6)


def test_a_hundred_thousand_sparse_features_meet_the_optimality_conditions():
    rng = np.random.default_rng(0)
    X = sparse.random_array((3000, 100_000), density=3e-4, rng=rng, format="csr")
    y = X @ rng.normal(size=100_000) > 0
    group = rng.random(3000) < np.where(y, 0.8, 0.3)
    model = FairLinearClassifier(0.01).fit(X, y, sensitive_features=group)
    residual = model.predict_proba(X)[:, 1] - y
    gradient = X.T @ residual + model.coef_[0]
    row = X.T @ (group - group.mean()) / len(y)
    force = -(gradient @ row) / (row @ row)
    assert row @ model.coef_[0] == pytest.approx(0.01, abs=1e-8)
    assert force > 0
    assert np.abs(gradient + force * row).max() < 1e-3
    assert abs(residual.sum()) < 1e-2


def test_failure_to_converge_is_an_error():
    X, y, _, _ = problem("separable", 0)
    with pytest.raises(ConvergenceError, match="did not converge"):
        FairLinearClassifier(l2=0).fit(X, y)


def test_per_group_rows_give_the_gap_in_mean_margin():
    X, _, groups, _ = problem("plain", 0)
    (attribute,) = attributes_from(groups[:, 1], len(X))
    rows = constraint_rows(X, [Contrast.of(attribute, np.ones(len(X)))], per_group=True)
    gaps = [X[groups[:, 1] == g].mean(axis=0) - X[groups[:, 1] != g].mean(axis=0) for g in range(4)]
    np.testing.assert_allclose(rows, gaps)


def test_zafar_figures():
    figures = []
    for seed in range(20):
        people = zafar(seed).sample(frac=1, random_state=seed)
        X, y = people[["x1", "x2"]].to_numpy(), (people["outcome"] == "accept").to_numpy()
        group = people["group"].to_numpy()
        for c in (None, 0):
            model = FairLinearClassifier(c).fit(X[:1400], y[:1400], sensitive_features=group[:1400])
            decided = model.predict(X[1400:])
            rates = sorted(decided[group[1400:] == name].mean() for name in "AB")
            figures.append([(decided == y[1400:]).mean(), rates[0] / rates[1]])
    draws = np.reshape(figures, (20, 4))
    # The authors publish one draw, which must be a likely one among ours.
    published = [0.85, 0.48, 0.71, 0.97]
    assert (np.abs(published - draws.mean(axis=0)) < 3 * draws.std(axis=0, ddof=1)).all()
    np.testing.assert_allclose(draws.mean(axis=0), [0.875, 0.44, 0.73, 0.93], atol=0.025)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("scale", [1e3, 1e4, 1e6])
def test_collinear_columns_on_a_large_scale(scale, seed):
    X, y, groups, _ = problem("plain", seed)
    wide = np.column_stack([X, X[:, 0], X[:, 1] + X[:, 2]]) * scale
    model = FairLinearClassifier(0).fit(wide, y, sensitive_features=groups)
    assert np.abs(covariances(wide, groups) @ model.coef_[0]).max() < 1e-6
    # At this scale the penalty is as good as absent, and the added columns add nothing.
    best = best_objective(X, y, covariances(X, groups), 0, l2=0)
    assert objective(wide, y, model.coef_[0], model.intercept_[0]) == pytest.approx(best, rel=1e-6)
    assert fair_path(wide, y, sensitive_features=groups).c[0] == 0
