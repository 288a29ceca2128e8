import re

import numpy as np
import pytest
from scipy.stats import norm, ttest_rel
from sklearn.metrics import balanced_accuracy_score

from fairshift.enums import OWN_MODELS, Method
from fairshift.metrics.comparison import paired_difference
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift_datasets.examples import ADULT_BY_AGE, REVIEWS
from tests.analyses.readers import (
    at_example,
    chart,
    dots,
    headline,
    number,
    of_example,
    printed,
    sheet,
    tab,
    with_new,
)
from tests.people import (
    FLAGS,
    applicants,
    codes,
    lender,
    lending,
    old_and_new,
    study,
)
from tests.visits import shown, text

OLD, NEW = old_and_new()
YOUNG = {"generation": "under 30"}


def shift(new=NEW):
    return study(OLD).shift(new, threshold=0.5)


def by_method(result):
    return result.methods.set_index("method")


def method_to_use(result):
    return result.card.reason


def populations(result):
    """The table under the card, of figures on the old rows and on the new."""
    return result.blocks()[1].as_frame().set_index("Figure")


def reversed_scores(people):
    return people.assign(**{"test score": 3000 - people["test score"]})


def coefficients(new):
    return tab(with_new(OLD, new), "shift", "Which effects changed?").dataframe[0].value


def lines(drawn):
    """The heights of a chart's lines, without their bands."""
    return [t["y"] for t in drawn["data"] if t.get("mode") == "lines" and "fill" not in t]


@pytest.mark.slow
@pytest.mark.parametrize("model", OWN_MODELS)
def test_no_row_of_a_test_file_reaches_any_fit(model):
    test, asked = applicants(300, seed=3), {"model": model, "threshold": 0.5}
    one, other = (study(OLD, test=t) for t in (test, test.assign(years=99.0, team="moon")))
    before, after = (each.shift(NEW, **asked) for each in (one, other))
    np.testing.assert_array_equal(after.weights, before.weights)
    assert after.recommended == before.recommended
    for method in Method:
        fits = (each.tradeoff(new=NEW, method=method, **asked) for each in (one, other))
        np.testing.assert_array_equal(*(each.at(point=50).scores(OLD) for each in fits))


@pytest.mark.parametrize("method", Method)
def test_a_methods_figures_are_those_of_its_frontiers_unconstrained_model(method):
    old, asked = study(OLD), {"rate": 0.5, "new_weight": 2}
    compared = by_method(old.shift(NEW, **asked)).loc[method]
    card = old.tradeoff(new=NEW, method=method, **asked).at(point=50).scorecard
    assert (card.n, card.tp, card.fp) == (len(NEW), compared["tp"], compared["fp"])


@pytest.mark.slow
def test_scored_labels_have_no_say_in_the_recommendation():
    test = applicants(400, seed=2)
    flipped = test.assign(hired=test["hired"].map({"yes": "no", "no": "yes"}))
    one, other = (study(OLD, test=t).shift(NEW, threshold=0.5) for t in (test, flipped))
    assert one.recommended == other.recommended
    total = by_method(one)["accuracy"] + by_method(other)["accuracy"]
    assert total.to_dict() == pytest.approx(dict.fromkeys(Method, 1))


def test_no_shift_is_said_and_the_plain_model_recommended():
    result = shift(applicants(1200, seed=5))
    assert headline(result).startswith("No shift was found")
    assert result.recommended == "old_only"


@pytest.mark.slow
def test_the_moved_columns_lead_and_reweighting_brings_them_closer():
    app = tab(with_new(OLD, NEW), "shift", "How different?")
    as_it_is, reweighted = (dots(app, "The columns that moved most", at) for at in (-2, -1))
    assert set(as_it_is.index[:2]) == {"age", "team"}
    assert reweighted.iloc[0] < 0.7 * as_it_is.iloc[0]  # a line cannot follow the step at 45


@pytest.mark.slow
def test_a_changed_effect_leads_the_coefficients_and_labels_buy_accuracy():
    new = reversed_scores(NEW)
    assert shift(new).recommended in ("new_only", "augmented")
    assert coefficients(new).iloc[0][["feature", "changes sign"]].tolist() == ["test score", True]
    curve = chart(tab(with_new(OLD, new), "shift", "What helps?"), "Learning curve")
    assert curve["layout"]["xaxis"]["ticktext"][:3] == ["10", "30", "100"]
    _, _, union, augmented = lines(curve)
    assert augmented[2] > union[2] + 0.05


def test_without_new_labels_accuracy_is_only_estimated():
    methods = by_method(shift(NEW.drop(columns="hired")))
    assert methods.index.tolist() == ["old_only", "reweighted"]
    old_only, measured = methods.loc["old_only"], by_method(shift())["accuracy"]["old_only"]
    assert np.isnan(old_only["accuracy"])
    assert old_only["impact_ratio"] > 0
    assert old_only["estimated_accuracy"] == pytest.approx(measured, abs=0.07)


@pytest.mark.slow
def test_doubtful_comparisons_get_a_warning_and_no_confident_number():
    apart = shift(NEW.assign(years=NEW["years"] + 100).drop(columns="hired"))
    assert "no_overlap" in codes(apart.notices)
    assert apart.recommended == "old_only"
    assert apart.to_dict()["methods"][0]["estimated_accuracy"] is None
    dated = study(OLD.assign(day="2023-05-01")).shift(NEW.assign(day="2024-05-01"))
    assert dated.notices[0].message.startswith("Old and new rows can be told apart by “day” alone")
    five = shift(NEW.assign(hired=["yes"] * 5 + [None] * (len(NEW) - 5)))
    assert ("few_new_labels" in codes(five.notices), len(five.methods)) == (True, 2)
    assert "5 new outcomes, there are too few" in method_to_use(five)


@pytest.mark.slow
def test_new_rows_without_the_attribute_leave_fairness_undefined():
    new = NEW.drop(columns="sex")
    assert "no_new_groups" in codes(shift(new).notices)
    assert study(OLD).tradeoff(new=new).points["impact_ratio"].isna().all()
    app = tab(with_new(OLD, new), "shift", "Is it still fair?")
    assert sheet(text(app), "Impact ratio")["Impact ratio"].iloc[-1] == "undefined"


@pytest.mark.slow
def test_a_constraint_built_on_the_new_population_holds_there():
    (visit := at_example(ADULT_BY_AGE)).adapt(method=Method.OLD_ONLY)
    visit.operate_at(OperatingPoint(0.5))
    app = tab(visit, "shift", "Is it still fair?")
    stages = sheet(text(app), "Remaining covariance")
    _, found, corrected = stages["Remaining covariance"].map(number)
    assert corrected < found / 3
    carried = of_example(ADULT_BY_AGE).tradeoff(new_where=YOUNG, method="old_only", threshold=0.5)
    for title, figure in (("Fairness along", "impact_ratio"), ("Accuracy along", "accuracy")):
        np.testing.assert_allclose(lines(chart(app, title))[-1], carried.points[figure], atol=1e-5)


@pytest.mark.slow
def test_sentiment_carries_from_films_to_electronics(run, saved):
    flags = ["--label", "sentiment", "--positive", "positive", "--new-where", "subject=electronics"]
    out = run("shift", saved(REVIEWS.frame()), *flags).out
    gain = printed(out, "Against old rows only")["Accuracy"]["Augmented"]
    assert number(gain.partition("(")[2]) > 10


def test_the_paired_interval_is_the_paired_t_interval():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 3000)
    first, second = (rng.random(3000) < 0.2 + reach * labels for reach in (0.6, 0.5))
    ours = paired_difference(Metric.ACCURACY, People(labels, ()), first, second)
    theirs = ttest_rel(1.0 * (first == labels), 1.0 * (second == labels)).confidence_interval()
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-4)


@pytest.mark.slow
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
    assert method_to_use(found).startswith("No method is recommended")
    assert "no_better_than_guess" in codes(found.notices)
    assert "No method is recommended" not in method_to_use(shift())


def test_a_column_that_is_constant_in_the_new_rows_has_no_effect_to_change():
    found = coefficients(NEW.assign(years=-30.0))
    assert found["feature"].iloc[-1] == "years"
    assert not found["changes sign"].iloc[-1]


@pytest.mark.slow
def test_a_change_in_the_mix_of_groups_is_a_shift():
    old, new = (applicants(2000, seed) for seed in (0, 1))
    rng = np.random.default_rng(0)
    for people, share in ((old, 0.5), (new, 0.9)):
        people["sex"] = np.where(rng.random(2000) < share, "female", "male")
    result = study(old).shift(new)
    assert "mix of groups has changed" in headline(result)
    shares = populations(result).loc["Share of people in “female”"].map(number)
    expected = [(people["sex"] == "female").mean() for people in (old, new)]
    assert shares.tolist() == pytest.approx(expected, abs=6e-4)
    assert dots(shown(with_new(old, new), "shift"), "The columns that moved most").index[0] == "sex"


@pytest.mark.slow
def test_the_same_features_with_other_outcomes_are_a_shift():
    old, new = (applicants(2000, seed) for seed in (0, 1))
    assert headline(study(old).shift(new)).startswith("No shift was found")
    turned = new.assign(hired=new["hired"].mask(new["team"] == "sales", "no"))
    assert "the outcomes have changed" in headline(study(old).shift(turned))


def test_the_current_process_leads_the_figures_under_the_card():
    old, new = lending(3000), lending(3000, seed=1, bias=0)
    result = lender(old).shift(new, today="score", today_threshold=620)
    right = [((p["score"] >= 620) == (p["repaid"] == "yes")).mean() for p in (old, new)]
    figures = populations(result)
    assert "current process, “score”" in figures.index[0]
    accuracy = figures.loc["Accuracy of the current process, “score”"]
    assert accuracy.to_dict() == {"Old rows": f"{right[0]:.1%}", "New rows": f"{right[1]:.1%}"}


@pytest.mark.slow
def test_a_current_process_leaves_fairness_under_shift_as_it_is():
    old, new = lending(1500), lending(1000, seed=1, gap=0.5)
    with_process = lender(old).shift(new, threshold=0.5, today="score", today_threshold=620)
    without = lender(old, ignore="score").shift(new, threshold=0.5)
    card, _, stages, *_ = with_process.fairness_blocks()
    expected_card, _, expected_stages, *_ = without.fairness_blocks()
    assert (card.badge, card.gauge) == (expected_card.badge, expected_card.gauge)
    assert stages.cells == expected_stages.cells
    assert sum(bar.people.value for bar in card.bars) == len(new)


@pytest.mark.slow
def test_the_cards_gain_is_scikit_learns_and_its_interval_a_paired_bootstraps():
    new, test = reversed_scores(NEW), reversed_scores(applicants(1500, seed=3))
    people = study(OLD, test=test)
    result = people.shift(new, threshold=0.5)
    assert result.card.measure.startswith("Balanced accuracy")
    ((_, (chip,)),) = result.card.chips
    gain = chip.name
    value, low, high = (number(each) / 100 for each in re.findall(r"[+−][\d.]+", gain))

    def decisions(method):
        model = people.tradeoff(new=new, method=method, threshold=0.5).at(point=50)
        return (model.predict(test) == "yes").to_numpy()

    is_hired = (test["hired"] == "yes").to_numpy()
    before, after = decisions("old_only"), decisions(result.recommended)

    def gain_on(rows):
        now, was = (balanced_accuracy_score(is_hired[rows], each[rows]) for each in (after, before))
        return now - was

    assert value == pytest.approx(gain_on(slice(None)), abs=5e-4)
    assert (low + high) / 2 == pytest.approx(value, abs=1e-3)
    draws = np.random.default_rng(0).integers(len(test), size=(1000, len(test)))
    standard_error = np.std([gain_on(rows) for rows in draws])
    z = norm.isf(0.025 / (len(Method) - 1))  # it holds for all the rivals at once
    assert high - low == pytest.approx(2 * z * standard_error, rel=0.06)


def test_the_card_does_not_deny_a_gain_that_the_held_out_rows_show():
    test = reversed_scores(applicants(1500, seed=3))
    result = study(OLD, test=test).shift(reversed_scores(NEW).head(30), threshold=0.5)
    assert result.recommended == "old_only"  # thirty rows are too few to choose better
    assert "another method does better" in method_to_use(result)
    assert "another method does better" not in method_to_use(shift(applicants(1200, seed=5)))


@pytest.mark.slow
def test_the_recommendation_does_not_stop_finding_the_rare_label():
    result = of_example(ADULT_BY_AGE).shift(new_where=YOUNG, threshold=0.5)
    assert by_method(result)["recall"][result.recommended] > 0.5


def test_few_labels_are_counted(run, saved):
    new = applicants(1500, seed=1)
    files = saved(), saved(new.assign(hired=new["hired"].where(new.index < 6)), "new.csv")
    card = run("shift", *files, *FLAGS, "--json").json["methods"][0]["scorecard"]
    labelled = card["n"] - card["unlabelled"]
    assert f"of which {labelled} have an outcome" in run("shift", *files, *FLAGS).out
    assert labelled == 6
