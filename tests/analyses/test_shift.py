import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from fairshift.cohort.settings import AdaptationSettings, Settings, Sources
from fairshift.metrics.comparison import paired_difference
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.options import OWN_MODELS, Method
from fairshift.questions.shift.details import augmented_coefficients, learning_curve
from fairshift.questions.shift.words import how_chosen, shift_headline
from fairshift_datasets.examples import ADULT_BY_AGE, REVIEWS, load
from tests.people import (
    FLAGS,
    SETTINGS,
    applicants,
    codes,
    jobs,
    lender,
    lending,
    old_and_new,
    sources,
    study,
    traced,
)

OLD, NEW = old_and_new()


def compared(given, settings):
    return jobs(given).shift(settings)


def shift(new=NEW, settings=SETTINGS):
    return compared(sources(OLD, new=new), settings)


@pytest.mark.parametrize("model", OWN_MODELS)
def test_no_scored_row_reaches_any_fit(model):
    settings = replace(SETTINGS, model=model)
    before = shift(settings=settings)
    scored = before.adaptation.split.scored - len(OLD)
    changed = NEW.copy()
    changed.loc[scored, ["years", "team", "sex"]] = [99.0, "moon", "female"]
    after = shift(changed, settings)
    np.testing.assert_array_equal(
        after.adaptation.reweighting.weights, before.adaptation.reweighting.weights
    )
    assert (after.recommended, after.adaptation.new_weight) == (
        before.recommended,
        before.adaptation.new_weight,
    )
    for method in Method:
        np.testing.assert_array_equal(
            *(
                settings.learner.plain_scores(s.adaptation.training(method), s.adaptation.old)
                for s in (before, after)
            )
        )


def test_scored_labels_have_no_say_in_the_recommendation():
    test = applicants(400, seed=2)
    flipped = test.assign(hired=test["hired"].map({"yes": "no", "no": "yes"}))
    one, other = (compared(sources(OLD, new=NEW, test=t), SETTINGS) for t in (test, flipped))
    assert one.recommended == other.recommended
    for method in Method:
        accuracies = [
            s.results[method].counts.estimate(Metric.ACCURACY).value for s in (one, other)
        ]
        assert sum(accuracies) == pytest.approx(1)


def test_no_shift_is_said_and_the_plain_model_recommended():
    result = shift(applicants(1200, seed=5))
    assert shift_headline(result).startswith("No shift was found")
    assert result.recommended is Method.OLD_ONLY


def test_the_moved_columns_lead_and_reweighting_brings_them_closer():
    first, second, *_ = shift().drifts
    assert {first.column, second.column} == {"age", "team"}
    assert first.distance(first.reweighted) < first.distance(first.old) / 2


def test_a_changed_effect_leads_the_coefficients_and_labels_buy_accuracy():
    result = shift(NEW.assign(**{"test score": 3000 - NEW["test score"]}))
    assert result.recommended in (Method.NEW_ONLY, Method.AUGMENTED)
    assert augmented_coefficients(result).iloc[0][["feature", "changes sign"]].tolist() == [
        "test score",
        True,
    ]
    curve = learning_curve(result)
    assert curve.sizes[:3] == (10, 30, 100)
    assert curve.accuracy[Method.AUGMENTED].value[2] > curve.accuracy[Method.UNION].value[2] + 0.05


def test_without_new_labels_accuracy_is_only_estimated():
    result = shift(NEW.drop(columns="hired"))
    measured = shift().results[Method.OLD_ONLY].counts.estimate(Metric.ACCURACY).value
    assert list(result.results) == [Method.OLD_ONLY, Method.REWEIGHTED]
    old_only = result.results[Method.OLD_ONLY]
    assert np.isnan(old_only.counts.estimate(Metric.ACCURACY).value)
    assert old_only.counts.estimate(Metric.IMPACT_RATIO).value > 0
    assert old_only.estimated_accuracy == pytest.approx(measured, abs=0.07)


def test_doubtful_comparisons_get_a_warning_and_no_confident_number():
    apart = shift(NEW.assign(years=NEW["years"] + 100).drop(columns="hired"))
    assert "no_overlap" in codes(apart.notices)
    assert (apart.recommended, apart.results[Method.OLD_ONLY].estimated_accuracy) == (
        Method.OLD_ONLY,
        None,
    )
    dated = sources(OLD.assign(day="2023-05-01"), new=NEW.assign(day="2024-05-01"))
    assert compared(dated, SETTINGS).notices[0].message.startswith("“day” alone can tell")
    five = shift(NEW.assign(hired=["yes"] * 5 + [None] * (len(NEW) - 5)))
    assert ("few_new_labels" in codes(five.notices), len(five.results)) == (True, 2)
    assert "5 new labels, there are too few" in shift_headline(five)


def test_new_rows_without_the_attribute_leave_fairness_undefined():
    result = shift(NEW.drop(columns="sex"))
    assert "no_new_groups" in codes(result.notices)
    assert np.isnan(
        jobs(sources(OLD, new=NEW.drop(columns="sex")))
        .fairness_under_shift(SETTINGS)
        .corrected.metrics.estimates[Metric.IMPACT_RATIO]
        .value
    ).all()


def test_a_constraint_built_on_the_new_population_holds_there():
    settings = Settings(ADULT_BY_AGE.roles, adaptation=AdaptationSettings(Method.OLD_ONLY))
    given = Sources(load(ADULT_BY_AGE.key))
    under_shift = jobs(given).fairness_under_shift(settings)
    assert under_shift.corrected.covariance < under_shift.found.covariance / 3
    carried = traced(given, settings).metrics
    np.testing.assert_array_equal(
        carried.counts.everyone.cells, under_shift.corrected.metrics.counts.everyone.cells
    )


def test_sentiment_carries_from_films_to_electronics():
    results = compared(Sources(load(REVIEWS.key)), Settings(REVIEWS.roles)).results
    assert results[Method.AUGMENTED].changes[Metric.ACCURACY].low > 0.1


def test_the_paired_interval_is_the_paired_t_interval():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 3000)
    first, second = (rng.random(3000) < 0.2 + reach * labels for reach in (0.6, 0.5))
    ours = paired_difference(Metric.ACCURACY, People(labels, ()), first, second)
    theirs = ttest_rel(1.0 * (first == labels), 1.0 * (second == labels)).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-4)


def test_the_command_matches_files_and_gives_the_public_keys(run, saved):
    odd = NEW.iloc[:, ::-1].rename(columns=str.upper).replace({"yes": 1, "no": 0, "sales": "Sales"})
    clean = run("shift", saved(OLD), saved(NEW, "new.csv"), *FLAGS, "--json").json
    assert run("shift", saved(OLD), saved(odd, "odd.xlsx"), *FLAGS, "--json").json == clean
    assert [each["method"] for each in clean["methods"]] == list(Method)
    assert clean["recommended"] in list(Method)
    assert 0.5 < clean["discriminator_auc"] < 1 < clean["effective_sample_size"] < len(OLD)
    lacking = run("shift", saved(OLD), saved(NEW.drop(columns="team"), "less.csv"), *FLAGS)
    assert (lacking.status, "lacks the columns “team”" in lacking.err) == (2, True)
    assert (
        "outcomes have changed"
        in run("shift", saved(OLD), *FLAGS[:4], "--new-where", "team=sales").out
    )


def test_a_recommendation_that_guessing_would_match_is_called_so():
    found = shift(NEW.assign(hired=np.where(NEW.index % 20, "yes", "no")))
    assert "We recommend no method" in shift_headline(found)
    assert "no_better_than_guess" in codes(found.notices)
    assert "no method:" not in shift_headline(shift())


def test_a_column_that_is_constant_in_the_new_rows_has_no_effect_to_change():
    found = augmented_coefficients(shift(NEW.assign(years=-30.0)))
    assert found["feature"].iloc[-1] == "years"
    assert not found["changes sign"].iloc[-1]


def test_a_change_in_the_mix_of_groups_is_a_shift():
    old, new = (applicants(2000, seed) for seed in (0, 1))
    rng = np.random.default_rng(0)
    for people, share in ((old, 0.5), (new, 0.9)):
        people["sex"] = np.where(rng.random(2000) < share, "female", "male")
    result = study(old).shift(new)
    assert re.search(
        r"mix of groups has changed. “female” go from \d\d% to (89|9\d)%", result.summary()[0]
    )
    assert result.analysis.drifts[0].column == "sex"


def test_the_same_features_with_other_outcomes_are_a_shift():
    old, new = (applicants(2000, seed) for seed in (0, 1))
    assert study(old).shift(new).summary()[0].startswith("No shift was found")
    turned = new.assign(hired=new["hired"].mask(new["team"] == "sales", "no"))
    assert "the outcomes have changed" in study(old).shift(turned).summary()[0]


def test_shift_speaks_of_todays_process_first():
    old, new = lending(3000), lending(3000, seed=1, bias=0)
    result = lender(old).shift(new, today="score", today_threshold=620)
    right = [((p["score"] >= 620) == (p["repaid"] == "yes")).mean() for p in (old, new)]
    first = result.summary()[0].split(". ")[0]
    assert "today's process, “score”" in first
    assert f"is right for {right[1]:.1%} (was {right[0]:.1%})" in first


def test_the_recommendation_does_not_stop_finding_the_rare_label():
    shift = jobs(Sources(load(ADULT_BY_AGE.key))).shift(Settings(ADULT_BY_AGE.roles))
    assert shift.results[shift.recommended].counts.estimate(Metric.RECALL).value > 0.5


def test_few_labels_are_counted():
    old, new = applicants(), applicants(1500, seed=1)
    shift = study(old).shift(new.assign(hired=new["hired"].where(new.index < 6))).analysis
    assert f"of which {shift.scored_labels} have a label" in how_chosen(shift)
    assert shift.scored_labels < 6
