"""The user's fitted model: used as it is, on its own columns, and saved beside a fingerprint."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from fairshift import load_model
from fairshift.models.own_columns import columns_read_if_fitted, names_read_as_fitted
from fairshift.notices import InputError
from tests.people import applicants, study

READ = ["years", "team", "is local"]
PROXIES = [f"proxy {letter}" for letter in "abcdef"]


def table(n=500, seed=0):
    """Eleven columns beside the label and the group, of which six hint at the group."""
    people = applicants(n, seed)
    rng = np.random.default_rng(seed + 100)
    is_male = people["sex"] == "male"
    proxies = {name: (0.5 * is_male + rng.normal(size=n)).round(2) for name in PROXIES}
    is_local = rng.random(n) < np.where(people["hired"] == "yes", 0.7, 0.3)
    return people.assign(**proxies, **{"is local": is_local})


def pipeline(C=1.0):
    encode = OneHotEncoder(handle_unknown="ignore")  # which takes "True" for an unknown value
    columns = make_column_transformer((StandardScaler(), READ[:1]), (encode, READ[1:]))
    return make_pipeline(columns, LogisticRegression(C=C))


def fit(model, labels=lambda rows: rows["hired"], columns=None):
    rows = table(seed=1)
    return model.fit(rows[columns] if columns else rows.drop(columns="hired"), labels(rows))


def notice(result, code):
    return " ".join(each.message for each in result.notices if each.code == code)


PEOPLE = table()


@pytest.fixture(scope="module")
def fitted():
    return fit(pipeline())


@pytest.fixture(scope="module")
def frozen(fitted):
    return study(PEOPLE).tradeoff(model=FrozenEstimator(fitted), rate=0.5)


@pytest.fixture(scope="module")
def refitted(fitted):
    return study(PEOPLE).tradeoff(model=fitted, rate=0.5)


@pytest.fixture(scope="module")
def model_file(frozen, tmp_path_factory):
    path = tmp_path_factory.mktemp("frozen") / "model.json"
    frozen.at(point=0).save(path)
    return path


def loosest(result):
    return result.at(point=len(result.points) - 1)


@pytest.mark.slow
def test_a_frozen_pipeline_is_used_as_it_is(frozen, fitted):
    own = fitted.predict_proba(PEOPLE)[:, 1]
    np.testing.assert_allclose(loosest(frozen).scores(PEOPLE), own, atol=1e-12)
    assert "trained on these same rows" in notice(frozen, "model_frozen")
    assert not notice(frozen, "model_refitted") + notice(frozen, "reads_protected")
    assert frozen.points["parity_gap"].iloc[0] < frozen.points["parity_gap"].iloc[-1] / 2


@pytest.mark.slow
def test_a_fitted_pipeline_is_refitted_with_a_notice_of_how_to_keep_it(refitted, fitted):
    assert "model=FrozenEstimator(fitted)" in notice(refitted, "model_refitted")
    again = clone(fitted).fit(PEOPLE, PEOPLE["hired"]).predict_proba(PEOPLE)[:, 1]
    np.testing.assert_allclose(loosest(refitted).scores(PEOPLE), again, atol=1e-6)


@pytest.mark.parametrize("kind", ["frozen", "refitted", "unfitted"])
def test_only_its_own_columns_change_a_score(kind, request):
    if kind == "unfitted":
        result = study(PEOPLE).tradeoff(model=pipeline(), rate=0.5)
        assert not notice(result, "model_refitted")
    else:
        result = request.getfixturevalue(kind)
    setting = result.at(point=0)
    assert sorted(setting.model.features) == sorted(READ)
    changed = PEOPLE.assign(**{name: -PEOPLE[name] for name in PROXIES})
    assert setting.scores(changed).equals(setting.scores(PEOPLE))
    assert setting.scores(PEOPLE[READ[::-1]]).equals(setting.scores(PEOPLE))


@pytest.mark.parametrize(
    ("selection", "remainder", "read"),
    [
        ([2, 0], "drop", "ac"),
        (slice("b", "c"), "drop", "bc"),
        ([False, True, False, False], "drop", "b"),
        (make_column_selector("d"), "drop", "d"),
        (["a"], "passthrough", "abcd"),
    ],
)
def test_the_columns_read_are_found_in_any_selection_and_wrapper(selection, remainder, read):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 4)), columns=list("abcd"))
    columns = make_column_transformer((StandardScaler(), selection), remainder=remainder)
    inner = make_pipeline(columns, LogisticRegression())
    search = GridSearchCV(inner, {"logisticregression__C": [1]}, cv=2)
    for model in (inner, search, CalibratedClassifierCV(inner, cv=2)):
        assert columns_read_if_fitted(model, X) == list(read)
        assert names_read_as_fitted(clone(model).fit(X, X["a"] > 0)) == list(read)


@pytest.mark.slow
def test_no_pickle_or_shift_trains_a_frozen_model(frozen, fitted, monkeypatch, tmp_path):
    monkeypatch.setattr(type(fitted[0]), "fit_transform", lambda *_, **__: pytest.fail("refitted"))
    expected = frozen.at(point=0).scores(PEOPLE)
    for opened in (
        pickle.loads(pickle.dumps(frozen)).at(point=0),
        pickle.loads(pickle.dumps(frozen.at(point=0))),
    ):
        np.testing.assert_allclose(opened.scores(PEOPLE), expected, atol=1e-12)
        opened.save(tmp_path / "model.json")
        load_model(tmp_path / "model.json", estimator=fitted)

    new = table(300, seed=2).assign(years=lambda rows: rows["years"] + 1)
    for rows in (new.drop(columns="hired"), new):
        shift = study(PEOPLE).shift(rows, model=FrozenEstimator(fitted))
        assert shift.methods["method"].tolist() == ["old_only"]
        assert "Your model is frozen" in shift.card.reason
    assert pickle.loads(pickle.dumps(shift)).to_dict() == shift.to_dict()
    with pytest.raises(InputError, match="a frozen model is never trained"):
        study(PEOPLE).tradeoff(model=FrozenEstimator(fitted), new=new, method="reweighted")


@pytest.mark.slow
def test_a_table_from_a_file_reaches_it_as_pandas_would_read_it(fitted, tmp_path):
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)
    result = study(tmp_path / "people.csv", positive="no", favourable="yes")
    setting = loosest(result.tradeoff(model=FrozenEstimator(fitted), threshold=0.5))
    own = fitted.predict_proba(PEOPLE)[:, 0]  # "no" is its first class
    np.testing.assert_allclose(setting.scores(PEOPLE), own, atol=1e-12)
    assert setting.scorecard.accuracy == pytest.approx(fitted.score(PEOPLE, PEOPLE["hired"]))


def test_a_protected_column_that_it_reads_is_named():
    columns = make_column_transformer((OneHotEncoder(), ["sex"]), ("passthrough", ["years", "age"]))
    model = fit(make_pipeline(columns, LogisticRegression()))
    result = study(PEOPLE).tradeoff(model=FrozenEstimator(model), rate=0.5)
    assert all(name in notice(result, "reads_protected") for name in ("sex", "age"))
    assert "never reads" not in notice(result, "infers_groups")
    np.testing.assert_allclose(loosest(result).scores(PEOPLE), model.predict_proba(PEOPLE)[:, 1])


@pytest.mark.parametrize(
    ("model", "roles", "words"),
    [
        (pipeline, {}, "Fit one first"),
        (lambda: LogisticRegression().fit([[0], [1]], [0, 1]), {}, "Fit it on a data frame"),
        (lambda: fit(pipeline(), lambda rows: rows["team"]), {}, "do not match the values"),
        (lambda: fit(pipeline(), lambda rows: 1 * (rows["hired"] == "no")), {}, "opposite values"),
        (lambda: fit(pipeline()), {"ignore": "team"}, "whose role here is: ignored"),
        (lambda: fit(pipeline()), {"test": PEOPLE.drop(columns="team")}, "team"),
    ],
)
def test_a_frozen_model_that_does_not_fit_the_table_is_refused(model, roles, words):
    with pytest.raises(InputError, match=words):
        study(PEOPLE, **roles).tradeoff(model=FrozenEstimator(model()))


def test_the_file_opens_with_the_same_model_frozen_or_not(frozen, fitted, model_file):
    setting = frozen.at(point=0)
    for estimator in (FrozenEstimator(fitted), pickle.loads(pickle.dumps(fitted))):
        opened = load_model(model_file, estimator=estimator)
        np.testing.assert_allclose(opened.scores(PEOPLE), setting.scores(PEOPLE), atol=1e-12)
        assert opened.predict(PEOPLE).tolist() == setting.predict(PEOPLE).tolist()
    assert opened.reasons(PEOPLE, details=True).equals(setting.reasons(PEOPLE, details=True))


def test_the_fingerprint_is_nobodys_score(fitted, model_file):
    stored = json.loads(model_file.read_text())["content"]["scorer"]["fingerprint"]["scores"]
    assert len(set(stored) & set(fitted.predict_proba(PEOPLE)[:, 1].round(9))) == 0


def test_the_file_refuses_any_other_model(model_file, run, saved, tmp_path):
    others = (fit(pipeline(C=1.01)), fit(LogisticRegression(), columns=["years", "proxy a"]))
    for other in others:
        with pytest.raises(InputError, match="Pass that very model"):
            load_model(model_file, estimator=other)
    with pytest.raises(InputError, match="estimator=fitted"):
        load_model(model_file)
    log = (saved(PEOPLE), "--protected", "sex", "--period", "team", "--model-file", model_file)
    for ran in (run("predict", model_file, saved(PEOPLE)), run("monitor", *log)):
        assert ran.status == 2
        assert "estimator=fitted" in ran.err
    study(PEOPLE).tradeoff(model="logistic").at(point=20).save(tmp_path / "ours.json")
    with pytest.raises(InputError, match="Open it without one"):
        load_model(tmp_path / "ours.json", estimator=others[0])


def test_a_model_that_cannot_score_far_values_still_has_a_fingerprint(tmp_path):
    model = fit(make_pipeline(FunctionTransformer(np.log), LogisticRegression()), columns=["age"])
    people = PEOPLE.assign(age=PEOPLE["age"] ** 2)
    loosest(study(people).tradeoff(model=FrozenEstimator(model), rate=0.5)).save(tmp_path / "m")
    assert load_model(tmp_path / "m", estimator=model).features == ["age"]
