from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import sparse

from fairshift.analyses.cohort import gather
from fairshift.analyses.settings import AdaptationSettings, Method, Settings, Sources
from fairshift.analyses.tradeoff.analysis import analyse_tradeoff
from fairshift.analyses.tradeoff.finder import find_setting
from fairshift.fairness.closing import Approach
from fairshift.fairness.notions import Notion
from fairshift.metrics.definitions import Metric
from fairshift.models.boosting import Booster, as_arrays, base_learner
from fairshift.models.linear import fit_linear
from fairshift.models.model_path import Constraint
from fairshift.models.search import Goal, Reach
from fairshift.models.training import ModelKind, Training
from fairshift.tables.roles import Where
from fairshift_datasets.examples import ADULT, COMPAS, load
from tests.oracles import best_objective, covariances, objective
from tests.people import FLAGS, ROLES, SETTINGS, applicants, codes, sources

CLOSING = replace(SETTINGS, close_gap=True)


@cache
def large(model=ModelKind.LOGISTIC, notion=Notion.PARITY):
    return analyse_tradeoff(
        sources(applicants(20_000)), replace(CLOSING, model=model, notion=notion)
    )


@pytest.mark.parametrize("favourable", ["yes", "no"])
@pytest.mark.parametrize("notion", Notion)
def test_each_notions_constraint_equals_slsqp(notion, favourable):
    people = applicants(800)
    roles = replace(ROLES, favourable=favourable, protected=("sex", "team"))
    result = analyse_tradeoff(sources(people), Settings(roles, notion=notion))
    X, y = (
        result.final.encoder.transform(result.cohort.frame).toarray(),
        (people["hired"] == "yes").to_numpy(),
    )
    among = {"parity": [y | ~y], "opportunity": [y == (favourable == "yes")], "odds": [y, ~y]}[
        notion
    ]
    A = np.vstack([covariances(X[rows], people[["sex", "team"]][rows]) for rows in among])
    for at in (0, 10, 35):
        c, coef = result.final.points[at].c, result.final.coef[at]
        assert np.abs(A @ coef).max() <= c + 1e-6
        assert objective(X, y, coef, result.final.intercept[at]) == pytest.approx(
            best_objective(X, y, A, c), rel=1e-6
        )


def test_stored_trees_give_scikit_learns_probabilities():
    rng = np.random.default_rng(0)
    X = np.round(rng.normal(size=(3000, 4)), 1)
    model = base_learner(3000, 1000, 0).fit(X, X[:, 0] * X[:, 1] + rng.normal(size=3000) > 0)
    booster = Booster(np.arange(4), np.ones(4), *as_arrays(model))
    np.testing.assert_allclose(
        booster.chance(sparse.csr_array(X + 0.05)), model.predict_proba(X + 0.05)[:, 1]
    )


@pytest.mark.parametrize("notion", Notion)
@pytest.mark.parametrize("model", ModelKind)
def test_the_strictest_point_all_but_closes_the_notions_real_gap(model, notion):
    gap = large(model, notion).curve(0.5).estimates[notion.gap].value
    assert gap[0] < min(0.06, gap[-1] / 2)


def test_the_stretch_has_no_c_and_leaves_the_rest_as_it_was():
    plain, closed = (
        analyse_tradeoff(sources(applicants(20_000)), SETTINGS).frontier,
        large().frontier,
    )
    assert closed.points[-51:] == plain.points
    assert {(point.c, point.is_past_zero) for point in closed.points[:-51]} == {(None, True)}
    np.testing.assert_allclose(closed.scores(-51), plain.scores(0))


def test_approaching_from_the_unconstrained_model_can_beat_carrying_on_from_zero():
    roles = replace(COMPAS.roles, keep=(Where("race", ("African-American", "Caucasian")),))
    cohort = gather(Sources(load("compas")), roles)
    rows = np.arange(len(cohort))
    training = Training.on(cohort.encode(rows), rows, seed=0)
    constraint = Constraint(Notion.OPPORTUNITY, close_gap=True)

    def first_past_zero(approaches):
        family = fit_linear(training, constraint, approaches=approaches)
        counts = cohort.people.count(family.scorer(training.data.X)(14) >= 0.5)
        return [counts.estimate(each).value for each in (Metric.ACCURACY, Metric.OPPORTUNITY_GAP)]

    accuracy, gap = first_past_zero(())
    plain_accuracy, plain_gap = first_past_zero((Approach.FROM_ZERO,) * 15)
    assert accuracy - gap > plain_accuracy - plain_gap + 0.005


def test_the_gap_that_is_measured_on_fewer_rows_is_held_tighter():
    cohort = gather(Sources(load("adult")), ADULT.roles)
    rows = np.arange(len(cohort))
    training = Training.on(cohort.encode(rows), rows, seed=0)
    family = fit_linear(training, Constraint(Notion.ODDS, close_gap=True))
    (by_sex,) = cohort.people.count(family.scorer(training.data.X)(4) >= 0.5).breakdowns
    among_few, among_many = (
        np.ptp(by_sex.tally.rate(each).value)
        for each in (Metric.RECALL, Metric.FALSE_POSITIVE_RATE)
    )
    assert among_few < among_many / 2


@pytest.mark.parametrize("model", ModelKind)
def test_race_and_sex_both_narrow_on_adult(model):
    roles = replace(ADULT.roles, protected=("race", "sex"), ignore=())
    counts = (
        analyse_tradeoff(Sources(load("adult")), Settings(roles, model=model, close_gap=True))
        .curve(0.5)
        .counts
    )
    for part in counts.breakdowns:
        gap = counts.only(part).estimate(Metric.PARITY_GAP).value
        assert gap[0] < gap[-1] / 2


@pytest.mark.parametrize("model", ModelKind)
def test_the_gap_closes_on_a_new_population_with_no_labels(model):
    new = applicants(12_000, 1).drop(columns="hired")
    new["test score"] += 300 * (new["sex"] == "male")
    settings = replace(CLOSING, model=model, adaptation=AdaptationSettings(Method.OLD_ONLY))
    gap = (
        analyse_tradeoff(sources(applicants(4000), new=new), settings)
        .curve(0.5)
        .estimates[Metric.PARITY_GAP]
        .value
    )
    assert gap[0] < 0.04 < 0.3 < gap[-1]


@pytest.mark.parametrize("model", ModelKind)
def test_a_target_with_a_floor_is_met_without_overshooting(model):
    found = find_setting(large(model), Goal(level=0.7, recall=0.6))
    assert (found.choice.reach, found.is_met) == (Reach.CLEAR, True)
    assert 0.7 <= found.counts.estimate(Metric.IMPACT_RATIO).value < 0.8
    assert found.counts.estimate(Metric.RECALL).value >= 0.6


def test_accuracy_given_up_buys_fairness():
    free = large().curve(0.5).estimates
    found = find_setting(large(), Goal(level=None, accuracy_loss=0.02)).counts
    assert found.estimate(Metric.ACCURACY).value == pytest.approx(
        free[Metric.ACCURACY].value[-1] - 0.02, abs=0.01
    )
    assert found.estimate(Metric.IMPACT_RATIO).value > free[Metric.IMPACT_RATIO].value[-1] + 0.1


def test_the_scored_rows_have_no_say_in_the_choice():
    tests = (applicants(500, 1), applicants(500, 2).assign(years=0))
    one, other = (
        find_setting(analyse_tradeoff(sources(applicants(2000), test=t), CLOSING), Goal())
        for t in tests
    )
    assert one.choice == other.choice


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
    assert (impossible.status, "out of reach" in impossible.err) == (3, True)
    assert run("tradeoff", saved(), *FLAGS, "--model", "trees", "--c", 0).status == 2


def test_a_target_that_is_met_by_a_model_worse_than_guessing_is_a_warning(run, saved):
    people = applicants(3000)
    people.loc[people.index % 4 > 0, "hired"] = "no"
    found = run("tradeoff", saved(people), *FLAGS, "--min-impact-ratio", 0.5, "--min-recall", 0.9)
    said = " ".join(found.err.split())
    assert "That meets the target. But always guessing" in said
    assert "With no constraint and a threshold of 0.5, accuracy is" in said


def test_the_stretch_says_that_it_was_made_for_another_threshold():
    warned = [
        "tuned_elsewhere" in codes(large().curve(threshold).cautions(point))
        for threshold, point in ((0.2, 0), (0.5, 0), (0.2, 20))
    ]
    assert warned == [True, False, False]
