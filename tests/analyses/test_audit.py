from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn import metrics

from fairshift.cohort.build import build_cohort
from fairshift.cohort.plan import make_plan, validation_folds
from fairshift.cohort.settings import Settings, Sources
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.people.roles import AuditedColumn, Roles, Where
from fairshift.questions.audit.analysis import audit_model, read_column
from fairshift.questions.audit.by_group import calibration
from fairshift.questions.audit.causes import NamedPair
from fairshift.questions.audit.individuals import explain_person, similar_people
from fairshift.questions.audit.local_law_144 import law_summary
from fairshift.questions.audit.proxies import rank_proxies
from fairshift.questions.audit.quality import cheapest, sweep
from fairshift.questions.audit.slices import find_slices
from fairshift.questions.audit.within import compare_within
from fairshift.questions.tradeoff.frontier import changes_by_group
from fairshift_datasets.examples import ADULT, COMPAS, HOSPITAL, load
from tests.people import (
    FLAGS,
    ROLES,
    SETTINGS,
    applicants,
    berkeley,
    codes,
    jobs,
    scored,
    sources,
    traced,
)

SCORED = replace(ROLES, audited=AuditedColumn("score", is_score=True))


def audit(frame, threshold=900, roles=SCORED):
    return read_column(sources(frame), roles).at(OperatingPoint(threshold))


def test_compas_gives_propublicas_four_rates(run, saved):
    flags = ["--label", "two_year_recid", "--positive", "re-arrested", "--protected", "race"]
    card = run(
        "audit",
        saved(COMPAS.frame()),
        *flags,
        "--score",
        "decile_score",
        "--threshold",
        5,
        "--json",
    ).json["scorecard"]
    rates = {
        g["group"]: [g["false_positive_rate"], g["false_negative_rate"]] for g in card["groups"]
    }
    assert rates["African-American"] + rates["Caucasian"] == pytest.approx(
        [0.4485, 0.2799, 0.2345, 0.4772], abs=5e-5
    )


@pytest.mark.parametrize("threshold", [0, 800, 950, 5000])
@pytest.mark.parametrize("seed", range(2))
def test_figures_equal_scikit_learns_or_are_undefined_where_it_would_say_zero(seed, threshold):
    people = scored(seed=seed)
    people.loc[people["sex"] == "female", "hired"] = "no"  # a group with no positives
    found = audit(people, threshold)
    tallies = found.counts.breakdowns[0].tally
    for tally, rows in [
        (found.counts.everyone, people),
        (tallies[0], people.query("sex == 'female'")),
    ]:
        y, decided = rows["hired"] == "yes", rows["score"] >= threshold
        for side, each in [(True, tally), (False, tally.for_other_class())]:
            theirs = metrics.precision_recall_fscore_support(
                y, decided, labels=[side], zero_division=np.nan
            )
            ours = [each.estimate(f).value for f in (Metric.PRECISION, Metric.RECALL, Metric.F1)]
            np.testing.assert_allclose(ours, np.ravel(theirs[:3]))
        matthews = (
            metrics.matthews_corrcoef(y, decided)
            if y.nunique() == decided.nunique() == 2
            else np.nan
        )
        balanced = metrics.balanced_accuracy_score(y, decided) if y.nunique() == 2 else np.nan
        np.testing.assert_allclose(tally.estimate(Metric.MATTHEWS).value, matthews)
        np.testing.assert_allclose(tally.estimate(Metric.BALANCED_ACCURACY).value, balanced)


def test_the_curves_lie_on_scikit_learns():
    people = scored()
    swept = sweep(audit(people))
    false, true, _ = metrics.roc_curve(
        people["hired"] == "yes", people["score"], drop_intermediate=False
    )
    ours = (swept.counts.estimate(f).value for f in (Metric.FALSE_POSITIVE_RATE, Metric.RECALL))
    assert set(zip(*ours, strict=True)) <= set(zip(false, true, strict=True))
    assert swept.values[swept.index_of(900)] == 900


def test_the_cheapest_threshold_is_the_least_of_all():
    people = scored()
    y = people["hired"] == "yes"

    def cost(threshold):
        decided = people["score"] >= threshold
        return (decided & ~y).sum() + 5 * (~decided & y).sum()

    found = cheapest(audit(people), Costs(1, 5))
    assert found.cost == cost(found.threshold) == min(map(cost, people["score"]))
    assert found.cost_now == cost(900)


@pytest.mark.parametrize("favourable", ["yes", "no"])
@pytest.mark.parametrize("places", [0, 1, 100, 600, 9999])
def test_places_are_filled_and_never_exceeded(places, favourable):
    roles = replace(SCORED, favourable=favourable)
    people = scored().assign(score=np.random.default_rng(0).normal(size=600))
    subject = audit(people, roles=roles).subject
    assert subject.at(OperatingPoint(places=places)).favoured.sum() == min(places, 600)
    tied = audit(people.round({"score": 0}), roles=roles).subject
    assert tied.at(OperatingPoint(places=places)).favoured.sum() <= places


def test_places_hold_along_the_frontier():
    people = applicants(6000)
    result = traced(sources(people), SETTINGS, places=600)
    rates = result.metrics.estimates[Metric.FAVOURABLE_RATE].value
    assert 0.085 < rates.min() <= rates.max() <= 0.1
    assert np.ptp(result.frontier.thresholds) > 0.01
    for point in (0, 25, 50):
        assert 510 < (result.exported(point).predict(people) == "yes").sum() <= 600
    every_row = traced(sources(people[:3000]), SETTINGS, places=300).metrics
    np.testing.assert_allclose(every_row.estimates[Metric.FAVOURABLE_RATE].value, 0.1)


def test_berkeleys_gap_vanishes_within_departments():
    roles = Roles(positive=("admit",), protected=("sex",), audited=AuditedColumn("decision", False))
    found = audit(berkeley(), 0.5, roles)
    assert found.counts.breakdowns[0].estimate(Metric.FAVOURABLE_RATE).value == pytest.approx(
        [0.445, 0.304], abs=5e-4
    )
    (women,) = compare_within(found, ["department"]).comparisons
    assert women.gaps.overall.high < -0.1
    assert (women.gaps.within.excludes_zero, women.gaps.reverses) == (False, True)


def test_the_law_summary_counts_scores_above_the_median():
    people = scored(1000)
    people.loc[:9, "sex"], people.loc[10:14, "sex"] = "other", None
    summary = law_summary(audit(people, roles=replace(SCORED, protected=("sex", "team"))))
    rates = (people["score"] > people["score"].median()).groupby(people["sex"]).mean()
    by_sex = [row for row in summary.rows if row.attribute == "sex"]
    assert [row.impact_ratio for row in by_sex] == pytest.approx(list(rates / rates["male"]))
    assert [row.under_two_percent for row in by_sex] == [False, False, True]
    assert summary.unknown == {"sex": 5, "team": 0, "sex × team": 5}


def test_calibration_shows_a_group_whose_scores_run_high():
    rng = np.random.default_rng(0)
    score, sex = rng.random(20_000), rng.choice(["f", "m"], 20_000)
    hired = np.where(rng.random(20_000) < score * np.where(sex == "f", 1, 0.5), "yes", "no")
    found = audit(pd.DataFrame({"score": score, "sex": sex, "hired": hired}), 0.5)
    curves = calibration(found, found.subject.people.attributes[0])
    np.testing.assert_allclose(
        curves.positive_rate.value, curves.mean_score * [[1], [0.5]], atol=0.05
    )


def test_adults_proxies_for_sex_and_that_dropping_columns_is_not_enough():
    given, settings = Sources(load(ADULT.key)), Settings(ADULT.roles)
    (found,) = rank_proxies(build_cohort(given, ADULT.roles), np.arange(20_000))
    assert list(found.by_column)[:3] == ["relationship", "marital status", "occupation"]
    assert found.together > 0.9
    steps = jobs(given)
    pair = NamedPair("sex", "Female", "Male")
    models = steps.three_models(settings, pair)
    dropped = steps.without_column(settings, pair, "relationship")
    ratios = [
        m.ratio.value for m in (models.with_protected, models.without, dropped, models.constrained)
    ]
    assert max(ratios[:3]) < 0.4 < 0.75 < ratios[3]
    margin = logit(np.clip((result := steps.tradeoff(settings)).frontier.scores(-1), 0, 1 - 1e-16))
    male = result.frontier.people.members("sex", "Male")
    assert sum(models.carriers.values()) == pytest.approx(
        margin[male].mean() - margin[~male].mean(), abs=0.01
    )


def test_gains_losses_and_one_persons_drivers():
    people = applicants()
    result = traced(sources(people), SETTINGS)
    strict, free = (audit_model(result, point) for point in (0, -1))
    moves = changes_by_group(result, 0)[1:]
    now, then = (
        a.counts.breakdowns[0].tally.rate(Metric.FAVOURABLE_RATE).hits for a in (strict, free)
    )
    assert (moves["gain"] - moves["lose"]).tolist() == (now - then).tolist()
    best = people["years"].idxmax()
    column, effect = next(iter(explain_person(free, best + 1).drivers.items()))
    favoured = people["years"][result.split.scored[free.favoured]]
    standard = (people["years"][best] - favoured.mean()) / people["years"].std()
    assert (column, effect) == (
        "years",
        pytest.approx(result.frontier.final.path.coef[-1][1] * standard, rel=0.2),
    )


def test_row_order_changes_no_part_of_an_audit():
    people = scored(3000)
    people.loc[(people["team"] == "plant") & (people["age"] > 50), "score"] = 0
    one, other = audit(people), audit(people.sample(frac=1, random_state=0))
    np.testing.assert_array_equal(
        one.counts.breakdowns[0].tally.cells, other.counts.breakdowns[0].tally.cells
    )
    slices = [
        [(s.conditions, s.inside.hits) for s in find_slices(each, 0)] for each in (one, other)
    ]
    assert slices[0] == slices[1] != []
    assert len({similar_people(each, 0).found.differing.hits for each in (one, other)}) == 1


def test_a_rare_outcome_warns_that_the_model_has_collapsed():
    result = traced(Sources(load(HOSPITAL.key)), Settings(HOSPITAL.roles))
    assert codes(audit_model(result, -1).cautions) == {"one_decision"}


@pytest.mark.parametrize("n", [900, 6000])
@pytest.mark.parametrize("more", [{}, {"latest": "day"}, {"new_where": Where("team", ("sales",))}])
def test_one_persons_rows_never_fall_on_both_sides(n, more):
    rng = np.random.default_rng(0)
    person = rng.integers(0, n // 3, n)
    people = applicants(n).assign(person=person, day=person // 10 + rng.integers(0, 5, n))
    cohort = build_cohort(sources(people), replace(ROLES, person="person", **more))
    split = make_plan(cohort, 0)
    for fold in (*split.folds, *validation_folds(cohort, split.final, 0)):
        assert len(fold.scored) > 0
        assert not set(person[fold.fit]) & set(person[fold.scored])
    if "latest" in more:
        assert people["day"][split.final].max() < people["day"][split.scored].min()
        assert len(split.scored) / n == pytest.approx(0.3, abs=0.03)


def test_filters_and_merges_equal_editing_the_file(run, saved):
    people = scored()
    flags = [*FLAGS[:4], "--protected", "team", "--score", "score", "--threshold", 900, "--json"]
    edited = people.query("sex == 'male'").replace({"plant": "inside", "office": "inside"})
    merges = ["--merge", "team=plant=inside", "--merge", "team=Office=inside"]
    found = run("audit", saved(people), *flags, "--where", "sex=Male", *merges).json
    assert found["scorecard"] == run("audit", saved(edited), *flags).json["scorecard"]
    assert found["rows"] == {"read": 600, "used": len(edited), "scored": len(edited)}


@pytest.mark.parametrize(("selected", "status"), [((60, 75), 0), ((59, 75), 3), ((0, 0), 3)])
def test_the_impact_ratio_gates_a_log_with_no_labels(run, saved, selected, status):
    offers = np.concatenate([np.arange(100) < each for each in selected])
    log = pd.DataFrame({"sex": np.repeat(["f", "m"], 100), "offer": np.where(offers, "yes", "no")})
    flags = ["--protected", "sex", "--prediction", "offer", "--min-impact-ratio", 0.8]
    ran = run("audit", saved(log), *flags, "--json")
    assert (ran.status, ran.json["scorecard"]["accuracy"]) == (status, None)
    assert run("audit", saved(log), *flags).status == status


def test_decisions_spelt_differently_are_matched_or_both_spellings_shown(run, saved):
    people = applicants().assign(guess=np.arange(600) % 2)
    card = run("audit", saved(people), *FLAGS, "--prediction", "guess", "--json").json["scorecard"]
    assert card["tp"] == ((people["hired"] == "yes") & (people["guess"] == 1)).sum()
    ran = run("audit", saved(people), *FLAGS, "--prediction", "team")
    assert ran.status == 2
    assert "“office”, “plant” and “sales”, but the label “hired” has “yes” and “no”" in ran.err
