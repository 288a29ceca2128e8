from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fairshift.analyses.gathering import gather
from fairshift.analyses.settings import AdaptationSettings, Settings, Sources
from fairshift.analyses.tradeoff.finder import find_setting
from fairshift.fairness.closing import Approach
from fairshift.metrics.definitions import NOTION_GAPS, Metric
from fairshift.metrics.operating import Cutoff
from fairshift.models import boosting
from fairshift.models.boosting import Booster, base_learner, checked_copy
from fairshift.models.linear import LogisticLearner
from fairshift.models.search import Goal, Reach
from fairshift.models.training import Features
from fairshift.options import OWN_MODELS, Method, ModelKind, Notion
from fairshift.tables.role_parts import Where
from fairshift_datasets.examples import ADULT, COMPAS, load
from tests.oracles import best_objective, covariances, objective
from tests.people import FLAGS, ROLES, SETTINGS, applicants, sources, traced

CLOSING = replace(SETTINGS, close_gap=True)


@cache
def large(model=ModelKind.LOGISTIC, notion=Notion.PARITY):
    return traced(sources(applicants(20_000)), replace(CLOSING, model=model, notion=notion))


@pytest.mark.parametrize("favourable", ["yes", "no"])
@pytest.mark.parametrize("notion", Notion)
def test_each_notions_constraint_equals_slsqp(notion, favourable):
    people = applicants(800)
    roles = replace(ROLES, favourable=favourable, protected=("sex", "team"))
    result = traced(sources(people), Settings(roles, notion=notion))
    X, y = (
        result.frontier.final.path.encoder.transform(result.cohort.frame).toarray(),
        (people["hired"] == "yes").to_numpy(),
    )
    among = {"parity": [y | ~y], "opportunity": [y == (favourable == "yes")], "odds": [y, ~y]}[
        notion
    ]
    A = np.vstack([covariances(X[rows], people[["sex", "team"]][rows]) for rows in among])
    for at in (0, 10, 35):
        c, coef = result.frontier.final.path.points[at].c, result.frontier.final.path.coef[at]
        assert np.abs(A @ coef).max() <= c + 1e-6
        assert objective(X, y, coef, result.frontier.final.path.intercept[at]) == pytest.approx(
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
    np.testing.assert_allclose(booster.chance(rows), model.predict_proba(as_fitted + 0.05)[:, 1])
    monkeypatch.setattr(boosting, "_as_arrays", lambda model: (0.0, ()))
    assert checked_copy(model, as_fitted) is None


@pytest.mark.parametrize("notion", Notion)
@pytest.mark.parametrize("model", OWN_MODELS)
def test_the_strictest_point_all_but_closes_the_notions_real_gap(model, notion):
    gap = large(model, notion).metrics.estimates[NOTION_GAPS[notion]].value
    assert gap[0] < min(0.06, gap[-1] / 2)


def test_the_stretch_has_no_c_and_leaves_the_rest_as_it_was():
    plain, closed = (
        traced(sources(applicants(20_000)), SETTINGS).frontier,
        large().frontier,
    )
    assert closed.points[-51:] == plain.points
    assert {(point.c, point.is_past_zero) for point in closed.points[:-51]} == {(None, True)}
    np.testing.assert_allclose(closed.scores(-51), plain.scores(0))


def test_approaching_from_the_unconstrained_model_can_beat_carrying_on_from_zero():
    roles = replace(COMPAS.roles, keep=(Where("race", ("African-American", "Caucasian")),))
    cohort = gather(Sources(load("compas")), roles)
    rows = np.arange(len(cohort))
    training = cohort.training(rows, Settings(roles, notion=Notion.OPPORTUNITY))
    fit = LogisticLearner().fit(training, None)

    def first_past_zero(approaches):
        path = fit.path(Cutoff(), True, approaches)
        counts = cohort.people.count(path.scores(training.X, 14) >= 0.5)
        return [counts.estimate(each).value for each in (Metric.ACCURACY, Metric.OPPORTUNITY_GAP)]

    accuracy, gap = first_past_zero(())
    plain_accuracy, plain_gap = first_past_zero((Approach.FROM_ZERO,) * 15)
    assert accuracy - gap > plain_accuracy - plain_gap + 0.005


def test_the_gap_that_is_measured_on_fewer_rows_is_held_tighter():
    cohort = gather(Sources(load("adult")), ADULT.roles)
    rows = np.arange(len(cohort))
    training = cohort.training(rows, Settings(ADULT.roles, notion=Notion.ODDS))
    path = LogisticLearner().fit(training, None).path(Cutoff(), close_gap=True)
    (by_sex,) = cohort.people.count(path.scores(training.X, 4) >= 0.5).breakdowns
    among_few, among_many = (
        np.ptp(by_sex.tally.rate(each).value)
        for each in (Metric.RECALL, Metric.FALSE_POSITIVE_RATE)
    )
    assert among_few < among_many / 2


@pytest.mark.parametrize("model", OWN_MODELS)
def test_race_and_sex_both_narrow_on_adult(model):
    roles = replace(ADULT.roles, protected=("race", "sex"), ignore=())
    counts = traced(
        Sources(load("adult")), Settings(roles, model=model, close_gap=True)
    ).metrics.counts
    for part in counts.breakdowns:
        # Weighted by size, since the widest gap is the luck of a group of about a hundred.
        rate = part.favoured.rate
        strict, free = (np.cov(rate.value[at], fweights=rate.people[at]) ** 0.5 for at in (0, -1))
        assert strict < free / 2


@pytest.mark.parametrize("model", OWN_MODELS)
def test_the_gap_closes_on_a_new_population_with_no_labels(model):
    new = applicants(12_000, 1).drop(columns="hired")
    new["test score"] += 300 * (new["sex"] == "male")
    settings = replace(CLOSING, model=model, adaptation=AdaptationSettings(Method.OLD_ONLY))
    gap = (
        traced(sources(applicants(4000), new=new), settings)
        .metrics.estimates[Metric.PARITY_GAP]
        .value
    )
    assert gap[0] < 0.04 < 0.3 < gap[-1]


@pytest.mark.parametrize("model", OWN_MODELS)
def test_a_target_with_a_floor_is_met_without_overshooting(model):
    found = find_setting(large(model), Goal(level=0.7, recall=0.6))
    counts = found.result.metrics.counts[found.choice.point]
    assert (found.choice.reach, found.is_met) == (Reach.CLEAR, True)
    assert 0.7 <= counts.estimate(Metric.IMPACT_RATIO).value < 0.8
    assert counts.estimate(Metric.RECALL).value >= 0.6


def test_accuracy_given_up_buys_fairness():
    free = large().metrics.estimates
    choice = find_setting(large(), Goal(level=None, accuracy_loss=0.02)).choice
    found = large().metrics.counts[choice.point]
    assert found.estimate(Metric.ACCURACY).value == pytest.approx(
        free[Metric.ACCURACY].value[-1] - 0.02, abs=0.01
    )
    assert found.estimate(Metric.IMPACT_RATIO).value > free[Metric.IMPACT_RATIO].value[-1] + 0.1


def test_the_scored_rows_can_only_tighten_the_choice_and_then_it_is_said():
    tests = (applicants(500, 1), applicants(500, 2).assign(years=8))
    results = [traced(sources(applicants(2000), test=each), CLOSING) for each in tests]
    one, other = (find_setting(each, Goal(Metric.PARITY_GAP, 0.05)) for each in results)
    assert one.choice == other.choice
    loose, strict = (find_setting(each, Goal()) for each in results)
    assert strict.choice.point < loose.choice.point
    assert (strict.is_met, strict.chose_on_scored_rows) == (True, True)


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
