"""Cross-fitting, the verdict about new people, and a search that allows for its own choosing."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as some
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.judging import judge_model
from fairshift.metrics.resampling import resampled
from fairshift.metrics.standard import Criterion
from fairshift.models import tilted
from fairshift.people.groups import Attribute
from tests.analyses.readers import told
from tests.people import applicants, lender, lending, lopsided, old_and_new, planned, study
from tests.visits import report

SIZES = (20_000, 8000, 3000, 1500, 900, 400, 200, 100, 50)
TODAY = {"today": "score", "rate": 0.6, "alternatives": True}


def many_groups(sizes=SIZES, seed=0):
    """Each group has a proxy of its own, and a lead that falls with its place."""
    rng, codes = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    merit, means = rng.normal(size=len(codes)), np.linspace(0.3, -0.3, len(sizes))[codes]
    proxies = rng.normal(size=(len(codes), len(sizes))) + 2 * np.eye(len(sizes))[codes]
    table = pd.DataFrame(proxies.round(2)).add_prefix("proxy ")
    good = 1.5 * (merit + means) + rng.logistic(size=len(codes)) > -1
    return table.assign(
        merit=merit.round(2), group=[f"g{at}" for at in codes], repaid=np.where(good, "yes", "no")
    )


@cache
def nine_groups(model):
    return lender(many_groups()).tradeoff(model=model, rate=0.7, min_impact_ratio=0.9)


def setting_with(*groups):
    """Counts from each group's (favoured, people), whose labels equal their decisions."""
    decided = np.concatenate([np.arange(people) < hits for hits, people in groups])
    codes = np.repeat(np.arange(len(groups)), [people for _, people in groups])
    attribute = Attribute("g", tuple("ABCDEF"[: len(groups)]), codes)
    return People(1 * decided, (attribute,)).count(decided)


@pytest.mark.parametrize(("rows", "folds"), [(600, 5), (20_000, 5), (40_000, 3), (100_000, 1)])
def test_as_many_folds_are_scored_as_it_takes(rows, folds):
    plan = planned(applicants(rows))[0]
    assert (len(plan.folds), len(set(plan.scored))) == (folds, rows * folds // 5)
    assert len(plan.final) == (rows if folds > 1 else 0.8 * rows)


def test_the_model_to_take_away_is_scikit_learns_fit_on_all_the_rows():
    people = applicants(6000)
    setting = study(people).tradeoff(threshold=0.5, model="logistic").at(point=50)
    numbers, teams = scale(people[["years", "test score"]]), pd.get_dummies(people["team"])
    X = np.column_stack([numbers, teams])
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-10).fit(X, people["hired"])
    np.testing.assert_allclose(setting.scores(people), theirs.predict_proba(X)[:, 1], atol=1e-6)


@pytest.mark.slow
def test_a_report_says_when_its_model_is_a_refit():
    refit, once = (study(**more).tradeoff(point=3) for more in ({}, {"test": applicants(seed=1)}))
    assert ["is trained on every row" in report(each) for each in (refit, once)] == [True, False]


@pytest.mark.slow
def test_trees_fit_one_forest_for_each_fold_and_one_to_take_away(monkeypatch):
    fitted, fit = [], tilted.fit_booster
    monkeypatch.setattr(tilted, "fit_booster", lambda *inputs: fitted.append(1) or fit(*inputs))
    people = study()
    for rate in (0.4, 0.6):
        assert len(people.tradeoff(model="trees", rate=rate).points) == 51
    assert len(fitted) == 6


@pytest.mark.slow
def test_a_shift_scores_every_new_row_and_cannot_learn_its_label():
    old, new = old_and_new()
    new["hired"] = np.random.default_rng(0).choice(["yes", "no"], len(new))
    record = study(old).shift(new, model="trees", threshold=0.5).to_dict()
    assert record["rows"]["scored"] == len(new)
    assert max(each["scorecard"]["accuracy"] for each in record["methods"]) < 0.55


def test_the_risk_is_the_chance_that_any_pair_is_under_the_target():
    a, b = 1720 / 4000, 2000 / 4000
    error = np.sqrt((1 - a) / 1720 + (1 - b) / 2000)  # of the log ratio, after Katz
    found = judge_model(setting_with((1720, 4000), (2000, 4000)), Criterion(target=0.83))
    assert found.miss_probability == pytest.approx(norm.sf(np.log(a / b / 0.83) / error), abs=0.004)


def test_several_pairs_that_each_just_clear_do_not_meet_together():
    high, low = (2000, 4000), (1675, 4000)
    assert judge_model(setting_with(high, low), Criterion(target=0.8)).verdict == "meets"
    assert (
        judge_model(setting_with(high, low, low, low), Criterion(target=0.8)).verdict
        == "cannot_tell"
    )


def test_as_many_people_as_are_asked_for_would_settle_it():
    found = judge_model(setting_with((100, 200), (88, 200)), Criterion(target=0.8))
    assert found.verdict == "cannot_tell"
    for share, verdict in ((0.7, "cannot_tell"), (1.1, "meets")):
        each = round(share * found.people_needed / 2)
        more = setting_with((round(0.5 * each), each), (round(0.44 * each), each))
        assert judge_model(more, Criterion(target=0.8)).verdict == verdict


@pytest.mark.slow
def test_the_search_stops_at_the_first_point_whose_interval_clears():
    result = study(lopsided(8000, 0.4)).tradeoff(min_impact_ratio=0.8, close_gap=True)
    lows = [
        each["scorecard"]["intervals"]["impact_ratio"][0] for each in result.to_dict()["points"]
    ]
    first = max(at for at, low in enumerate(lows) if low >= 0.8)
    assert (abs(result.chosen.index - first) <= 1, result.chosen.meets_target) == (True, True)


def test_a_miss_says_who_stays_behind_and_what_the_target_would_cost():
    result = study(applicants(3000)).tradeoff(min_impact_ratio=0.9, min_precision=0.86)
    assert re.search(
        r"Target missed.*“female” to “male”: 0\.\d\d.*Loosest setting that is fair enough.*Cost",
        result.notices[0].message,
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", ["logistic", "trees"])
def test_the_same_groups_steer_all_along_a_frontier(model):
    result = nine_groups(model)
    for point in result.to_dict()["points"]:
        groups = pd.DataFrame(point["scorecard"]["groups"]).query("in_headline")
        assert groups["group"].tolist() == ["g0", "g1", "g2", "g3", "g4"]
        rates = groups["favourable_rate"]
        assert point["scorecard"]["impact_ratio"] == pytest.approx(rates.min() / rates.max())


@pytest.mark.parametrize("model", ["logistic", "trees"])
def test_with_nine_groups_no_point_clearly_beats_the_chosen_one(model):
    result = nine_groups(model)
    card, points, said = result.chosen.scorecard, result.points, told(result)
    assert re.search("Meets.*Groups assessed|small group|would settle it", said)
    fairer, better = (points[m] > card.intervals[m][1] for m in ("impact_ratio", "accuracy"))
    assert not (fairer & better).any()


@pytest.mark.parametrize("goal", [{"min_impact_ratio": 0.8}, {"max_gap": 0.1}])
def test_a_group_too_small_to_steer_still_overturns_a_pass_beyond_chance(goal):
    loans = lending(12_000, bias=0)
    loans.loc[loans.income.nsmallest(150).index, "group"] = "C"
    result = lender(loans, ignore="score").tradeoff(rate=0.6, **goal)
    assert result.chosen.scorecard.impact_ratio > 0.9
    assert (result.chosen.meets_target, result.finding.group) == (False, "C")


def test_resampled_counts_are_those_of_a_bootstrap():
    rng = np.random.default_rng(0)
    labels, codes, decided = rng.integers(2, size=(3, 500))
    people = People(labels, (Attribute("g", ("A", "B"), codes),))
    first, *draws = resampled(people, np.array([decided, labels], bool), 2000, 0)
    accuracy = np.mean(decided == labels)
    assert first.estimate(Metric.ACCURACY).value == pytest.approx([accuracy, 1])
    spread = np.std([each.everyone.rate(Metric.ACCURACY).value[0] for each in draws])
    assert spread == pytest.approx(np.sqrt(accuracy * (1 - accuracy) / 500), rel=0.05)


@pytest.mark.slow
def test_the_search_prefers_the_plain_candidate_and_infers_nothing_unasked():
    loans = lender(lending(3000))
    usual, asked = (loans.tradeoff(**TODAY, inferred_groups=each) for each in (False, True))
    constrained = [
        set(each.candidates.query("description.str.contains('c = |gap closed')").kind)
        for each in (usual, asked)
    ]
    assert (constrained[0], "adjusted" in constrained[1]) == ({"additive"}, True)
    for record in (usual.to_dict(), asked.to_dict()):
        (chosen,) = (each for each in record["candidates"] if each["is_chosen"])
        assert (chosen["kind"], chosen["verdict"]) == ("additive", record["verdict"])
        assert record["stability"] > 0.8


@pytest.mark.slow
def test_trees_win_where_they_clearly_beat_a_sum():
    loans = lending(4000, bias=0)
    worth = 3 * loans.income * loans.debt + np.random.default_rng(1).logistic(size=4000)
    loans = loans.assign(repaid=np.where(worth > 0, "yes", "no"), score=loans.postcode)
    record = lender(loans).tradeoff(**TODAY).to_dict()
    assert [each["kind"] for each in record["candidates"] if each["is_chosen"]] == ["trees"]


@pytest.mark.slow
def test_the_search_leads_with_the_target_whatever_the_seed():
    loans = lending(2000, bias=0, gap=1.2)
    found = [lender(loans, seed=seed).tradeoff(**TODAY) for seed in range(3)]
    ratios = [each.chosen.scorecard.impact_ratio for each in found]
    assert (min(ratios) > 0.8, np.ptp(ratios) < 0.1) == (True, True)
    assert {each.to_dict()["verdict"] for each in found} == {"costs"}


@given(
    some.lists(some.tuples(some.floats(0.5, 0.95), some.integers(30, 400)), min_size=2, max_size=4)
)
@example([(0.85, 100), (26 / 30, 30)])
def test_no_setting_meets_with_more_risk_than_a_verdict_allows(groups):
    found = judge_model(
        setting_with(*((round(r * n), n) for r, n in groups)), Criterion(target=0.9)
    )
    assert found.verdict != "meets" or found.miss_probability <= 0.05


def test_a_large_group_that_the_test_file_lacks_cannot_be_promised_anything():
    loans = lending(6000, bias=0)
    loans.loc[loans.index % 3 == 0, "group"] = "C"
    finding = lender(loans, ignore="score", test=lending(6000, 1, bias=0)).tradeoff(point=0).finding
    assert (finding.verdict, "nobody in “group C” was scored" in finding.sentence) == (
        "cannot_tell",
        True,
    )


@pytest.mark.slow
def test_finding_no_alternative_does_not_clear_today_of_wronging_a_small_group():
    loans = lending(3000, bias=0)
    loans.loc[loans.score.nsmallest(55).index, "group"] = "C"
    result = lender(loans).tradeoff(**TODAY)
    assert result.today.impact_ratio == 0
    assert re.search("Fails.*ratio of “group C” to .* is 0.00.*None found", told(result))


@pytest.mark.slow
def test_a_gap_that_only_its_estimate_meets_does_not_pass_the_gate():
    found = [study().tradeoff(max_gap=0.05, beyond_chance=each).chosen for each in (False, True)]
    assert [each.meets_target for each in found] == [False, True]
    assert found[0].notices[0].message.startswith("Cannot tell")
