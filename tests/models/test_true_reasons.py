"""A reason is true: the move that it names raises the score that `scores` gives that person."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer

from fairshift import Study
from fairshift.questions.tradeoff.person import PersonChoice
from fairshift.text import as_plain

DETAIL = re.compile(r"(\w+) is [^,;]+(?:, too (low|high)|; (.+) would score better)")
KINDS = ["additive", "logistic", "trees", "adjusted", "by-group", "estimator", "frozen"]


def staff(n, seed):
    """Seniority has a hump, and hints at the group, so an adjustment bends it further."""
    rng = np.random.default_rng(seed)
    is_male = rng.random(n) < 0.55
    seniority = rng.gamma(3 + 2 * is_male, 3).round()
    skill = rng.normal(0.5 * is_male, 1).round(2)
    team = rng.choice(["sales", "plant", "office"], n)
    merit = 1 + skill - ((seniority - 14) / 7) ** 2 + 0.8 * (team == "sales")
    columns = {
        "sex": np.where(is_male, "male", "female"),
        "seniority": seniority.astype(int),
        "skill": skill,
        "team": team,
        "rating": (50 + 10 * expit(merit) + 3 * is_male + rng.normal(size=n)).round(1),
        "promoted": np.where(rng.random(n) < expit(merit), "yes", "no"),
    }
    return pd.DataFrame(columns)


def setting_of(kind, positive, people):
    model = kind
    if kind in ("estimator", "frozen"):
        columns = make_column_transformer(
            (SplineTransformer(), ["seniority", "skill"]), (OneHotEncoder(), ["team"])
        )
        model = make_pipeline(columns, GaussianNB(var_smoothing=0.5))
    if kind == "frozen":
        model = FrozenEstimator(model.fit(people, people["promoted"]))
    study = Study(people, label="promoted", positive=positive, favourable="yes", protected="sex")
    today = {"today": "rating", "today_rate": 0.5, "low_is_positive": positive == "no"}
    result = study.tradeoff(model=model, rate=0.5 if positive == "yes" else 0.75, **today)
    return result.at(point=len(result.points) // 4)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("seed", "positive"), [(0, "yes"), (1, "no")])
@pytest.mark.parametrize("kind", KINDS)
def test_the_move_that_a_reason_names_raises_the_score(kind, seed, positive):
    people = staff(600, seed)
    setting = setting_of(kind, positive, people)
    sign = 1 if positive == "yes" else -1
    before = setting.scores(people)

    def gains(column, values):
        moved = people.loc[values.index].assign(**{column: values})
        return sign * (setting.scores(moved, any_scale=True) - before[values.index])

    reasons = setting.reasons(people, 3, details=True)
    assert reasons["fairshift_reason_1"].notna().equals(setting.predict(people) == "no")
    details = reasons.filter(like="detail").stack().dropna().droplevel(1)
    assert details.str.fullmatch(DETAIL).all()
    for column, said in details.str.extract(DETAIL).groupby(0):
        named = said[2].dropna()
        named = named if column in ("team", "sex") else named.astype(float)
        assert (gains(column, named) > 0).all()
        ways = said[1].dropna().map({"low": 1, "high": -1})
        if ways.empty:
            continue
        now = people.loc[ways.index, column]
        doubled_or_halved = (now * np.where(ways * now > 0, 2, 0.5))[now != 0]
        assert (gains(column, doubled_or_halved) > 0).all()
        is_exact = kind in ("additive", "logistic")
        for share in (0.01, 0.1, *((0.003, 0.07, 0.37) if is_exact else ())):
            assert (gains(column, now + ways * share * now.abs()) >= -1e-9).all()
    assert details.str.contains("too").any()


@pytest.fixture(scope="module")
def mortgages():
    """Few are refused. Nearly all of them have a high ratio, as do those who only just passed."""
    rng = np.random.default_rng(0)
    n = 2500
    loans = pd.DataFrame(rng.normal(size=(n, 3)).round(2), columns=["ratio", "debt", "term"])
    risk = expit(-3 + 1.6 * loans["ratio"] + 0.4 * loans["debt"] + 0.2 * loans["term"])
    loans["dear"] = np.where(rng.random(n) < risk, "yes", "no")
    loans["race"] = rng.choice(["a", "b"], n)
    return loans, Study(loans, label="dear", positive="yes", favourable="no", protected="race")


@pytest.mark.parametrize("kind", ["additive", "logistic", "trees"])
def test_the_largest_reason_comes_first_where_most_are_selected(mortgages, kind):
    loans, study = mortgages
    result = study.tradeoff(model=kind, rate=0.9)
    setting = result.at(point=len(result.points) - 1)
    refused = loans[setting.predict(loans) == "yes"]
    before = setting.scores(refused)
    gains = {}
    for column in ("ratio", "debt", "term"):
        typical = refused.assign(**{column: loans[column].median()})
        gains[column] = before - setting.scores(typical, any_scale=True)
    gains = pd.DataFrame(gains)
    ordered = np.sort(gains, axis=1)
    is_clear = ordered[:, -1] > 1.5 * ordered[:, -2]
    first = setting.reasons(refused, 1)["fairshift_reason_1"]
    assert is_clear.sum() > 100
    # Trees are jagged, so for a few people the median is unlike the values around it.
    assert (first == gains.idxmax(axis=1))[is_clear].mean() >= (0.95 if kind == "trees" else 1)
    if kind != "trees":
        shown, table = setting.person(PersonChoice()).blocks()
        worths = shown.as_frame().iloc[:, 1].map(as_plain).astype(float)
        points = table.as_frame().iloc[1:-1, 2].str.replace("−", "-").astype(float)
        assert worths.iloc[0] == pytest.approx(points.max(), abs=0.02)
