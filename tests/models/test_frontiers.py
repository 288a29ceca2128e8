from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fairshift import Study
from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.cohort.build import build_cohort
from fairshift.enums import CONSTRAINTS, OWN_MODELS, ModelKind, Notion
from fairshift.fairness.closing import Approach
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.operating import Cutoff
from fairshift.models import boosting
from fairshift.models.boosting import Booster, base_learner, checked_copy
from fairshift.models.linear import LinearLearner
from fairshift.models.training import Features
from fairshift.notices import silent
from fairshift.people.roles import Where
from fairshift_datasets.examples import ADULT, COMPAS, load
from tests.oracles import best_objective, covariances, objective
from tests.people import FLAGS, applicants, study
from tests.visits import sheet, shown, uploaded, widget

CLOSING = {"close_gap": True, "threshold": 0.5}


@cache
def large(model=ModelKind.LOGISTIC, notion=Notion.PARITY):
    return study(applicants(20_000)).tradeoff(model=model, notion=notion, **CLOSING)


def whole(example, roles, notion):
    """An example's people, and a training on all of them."""
    cohort = build_cohort(Sources(load(example)), roles)
    return cohort.people, cohort.training(
        np.arange(len(cohort)), AnalysisSettings(roles, notion=notion)
    )


@pytest.mark.parametrize("favourable", ["yes", "no"])
@pytest.mark.parametrize("notion", CONSTRAINTS)
def test_each_notions_constraint_equals_slsqp(notion, favourable):
    people = applicants(800)
    given = study(people, favourable=favourable, protected=["sex", "team"])
    result = given.tradeoff(notion=notion, threshold=0.5, model="logistic")
    X = result.at(point=0).model.path.encoder.transform(people).toarray()
    y = (people["hired"] == "yes").to_numpy()
    among = {"parity": [y | ~y], "opportunity": [y == (favourable == "yes")], "odds": [y, ~y]}[
        notion
    ]
    A = np.vstack([covariances(X[rows], people[["sex", "team"]][rows]) for rows in among])
    for at in (0, 10, 35):
        path = (setting := result.at(point=at)).model.path
        c, (coef,), (intercept,) = setting.c, path.coef, path.intercept
        assert np.abs(A @ coef).max() <= c + 1e-6
        assert objective(X, y, coef, intercept) == pytest.approx(
            best_objective(X, y, A, c), rel=1e-6
        )


def test_stored_trees_give_scikit_learns_probabilities(monkeypatch):
    rng = np.random.default_rng(0)
    X = np.round(rng.normal(size=(3000, 4)), 1)
    model = base_learner(3000, 1000, 0)
    rows = Features(sparse.csr_array(X + 0.05), pd.DataFrame())
    as_fitted = np.column_stack([X, np.ones(3000)])
    model.fit(as_fitted, X[:, 0] * X[:, 1] + rng.normal(size=3000) > 0)
    booster = Booster(np.arange(4), np.ones(4), *checked_copy(model, as_fitted))
    np.testing.assert_allclose(
        booster.probability(rows), model.predict_proba(as_fitted + 0.05)[:, 1]
    )
    monkeypatch.setattr(boosting, "_as_arrays", lambda model: (0.0, ()))
    assert checked_copy(model, as_fitted) is None


@pytest.mark.slow
@pytest.mark.parametrize("notion", CONSTRAINTS)
@pytest.mark.parametrize("model", OWN_MODELS)
def test_the_strictest_point_all_but_closes_the_notions_real_gap(model, notion):
    gap = large(model, notion).points[NOTION_GAPS[notion]].to_numpy()
    assert gap[0] < min(0.06, gap[-1] / 2)


@pytest.mark.slow
def test_the_stretch_has_no_c_and_leaves_the_rest_as_it_was():
    people = applicants(20_000)
    plain, closed = study(people).tradeoff(threshold=0.5), large(ModelKind.ADDITIVE)
    assert closed.to_dict()["points"][-51:] == plain.to_dict()["points"]
    stretch = [closed.at(point=at) for at in range(len(closed.points) - 51)]
    assert {(each.c, each.model.path.points[0].is_past_zero) for each in stretch} == {(None, True)}
    np.testing.assert_allclose(
        closed.at(point=len(stretch)).scores(people), plain.at(point=0).scores(people)
    )


def test_approaching_from_the_unconstrained_model_can_beat_carrying_on_from_zero():
    two_races = Where("race", ("African-American", "Caucasian"))
    roles = replace(COMPAS.roles, keep=(two_races,), ignore=(*COMPAS.roles.ignore, "sex"))
    people, training = whole("compas", roles, Notion.OPPORTUNITY)
    (fit,) = LinearLearner().fit(training, (), silent)
    whole_path = fit.path(Cutoff(), True)

    def first_past_zero(approaches):
        path = fit.path(Cutoff(), True, like=replace(whole_path, approaches=approaches))
        counts = people.count(path.scores(training.X, 14) >= 0.5)
        return [counts.estimate(each).value for each in (Metric.ACCURACY, Metric.OPPORTUNITY_GAP)]

    accuracy, gap = first_past_zero(())
    plain_accuracy, plain_gap = first_past_zero((Approach.FROM_ZERO,) * 15)
    assert accuracy - gap > plain_accuracy - plain_gap + 0.005


@pytest.mark.slow
def test_the_gap_that_is_measured_on_fewer_rows_is_held_tighter():
    people, training = whole("adult", ADULT.roles, Notion.ODDS)
    path = LinearLearner().fit(training, (), silent)[0].path(Cutoff(), close_gap=True)
    (by_sex,) = people.count(path.scores(training.X, 4) >= 0.5).breakdowns
    among_few, among_many = (
        np.ptp(by_sex.tally.rate(each).value)
        for each in (Metric.RECALL, Metric.FALSE_POSITIVE_RATE)
    )
    assert among_few < among_many / 2


@pytest.mark.slow
@pytest.mark.parametrize("model", OWN_MODELS)
def test_race_and_sex_both_narrow_on_adult(model):
    adult = Study(
        load("adult").frame, label="income", positive="over 50K", protected=["race", "sex"]
    )
    result = adult.tradeoff(model=model, **CLOSING)
    ends = [result.at(point=at).scorecard.groups for at in (0, len(result.points) - 1)]
    for attribute in ("race", "sex"):
        # Weighted by size, since the widest gap is the luck of a group of about a hundred.
        parts = (groups[groups["attribute"] == attribute] for groups in ends)
        strict, free = (
            np.cov(each["favourable_rate"], fweights=each["n"]) ** 0.5 for each in parts
        )
        assert strict < free / 2


@pytest.mark.slow
@pytest.mark.parametrize("model", OWN_MODELS)
def test_the_gap_closes_on_a_new_population_with_no_labels(model):
    new = applicants(12_000, 1).drop(columns="hired")
    new["test score"] += 300 * (new["sex"] == "male")
    result = study(applicants(4000)).tradeoff(model=model, new=new, method="old_only", **CLOSING)
    gap = result.points["parity_gap"].to_numpy()
    assert gap[0] < 0.05 < 0.3 < gap[-1]


@pytest.mark.slow
@pytest.mark.parametrize("model", OWN_MODELS)
def test_a_target_with_a_floor_is_met_without_overshooting(model):
    found = large(model).find(min_impact_ratio=0.7, min_recall=0.6)
    assert found.meets_target
    assert found.notices[0].message.startswith("Target met on held-out rows.")
    assert 0.7 <= found.scorecard.impact_ratio < 0.8
    assert found.scorecard.recall >= 0.6


@pytest.mark.slow
def test_accuracy_given_up_buys_fairness():
    app = shown(visit := uploaded(applicants(20_000)))
    widget(app, "number_input", "Or the accuracy to give up, at most").set_value(0.02).run()
    points = sheet(widget(app, "button", "Search").click().run(), "The frontier as CSV")
    found, free = points.iloc[visit.view.point], points.iloc[-1]
    assert found["accuracy"] == pytest.approx(free["accuracy"] - 0.02, abs=0.01)
    assert found["impact_ratio"] > free["impact_ratio"] + 0.1


@pytest.mark.slow
def test_the_command_finds_a_setting_or_says_that_it_cannot(run, saved):
    command = [
        "tradeoff",
        saved(applicants(3000)),
        *FLAGS,
        "--close-gap",
        "--json",
        "--min-impact-ratio",
        0.75,
    ]
    met = run(*command)
    assert (met.status, met.json["points"][0]["c"]) == (0, None)
    assert met.json["chosen"]["scorecard"]["impact_ratio"] >= 0.75
    impossible = run(*command, "--min-precision", 0.99, "--min-recall", 0.99)
    assert (impossible.status, "Target missed" in impossible.err) == (3, True)
    assert run("tradeoff", saved(), *FLAGS, "--model", "trees", "--c", 0).status == 2
