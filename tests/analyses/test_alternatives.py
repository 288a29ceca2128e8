"""The search for a fairer process than today's."""

import json
from html import unescape

import pytest

from fairshift import load_model
from tests.analyses.readers import (
    told,
)
from tests.people import codes, lender, lending
from tests.visits import as_written

ASKED = {"today": "score", "rate": 0.6, "alternatives": True}


@pytest.fixture(scope="module")
def biased():
    return lender(lending(6000)).tradeoff(**ASKED, inferred_groups=True)


@pytest.mark.slow
def test_a_fairer_one_does_as_well_where_today_reads_a_useless_proxy(biased, tmp_path):
    record = biased.to_dict()
    assert record["verdict"] == "does_as_well"
    assert biased.chosen.scorecard.impact_ratio > 0.9 > 0.6 > biased.today.impact_ratio
    assert {each["kind"] for each in record["candidates"]} == {
        "additive",
        "trees",
        "adjusted",
        "without",
    }
    biased.report(tmp_path / "report.html")
    first, rest = as_written((tmp_path / "report.html").read_text("utf-8")).split("</section>", 1)
    assert "“score”, selecting 60%" in first
    assert all(each["description"] in unescape(rest) for each in record["candidates"])


@pytest.mark.slow
def test_todays_column_reaches_only_the_adjusted_candidates(biased, tmp_path):
    for at, each in biased.candidates.iterrows():
        (setting := biased.at(candidate=at)).save(tmp_path / "model.json")
        features = load_model(tmp_path / "model.json").features
        assert ("score" in features, "group" in features) == (each["kind"] == "adjusted", False)
        assert (setting.scorecard.tp, setting.scorecard.fp) == (each["tp"], each["fp"])


@pytest.mark.slow
def test_the_interval_of_the_loss_allows_for_the_choosing():
    result = lender(lending(2000, bias=0.2, gap=0.5)).tradeoff(**ASKED, inferred_groups=True)
    (chosen,) = (each["change"] for each in result.to_dict()["candidates"] if each["is_chosen"])
    assert chosen["high"] - chosen["value"] > chosen["value"] - chosen["low"] + 1e-4


@pytest.mark.slow
def test_the_pick_leaves_room_for_its_own_flattery():
    loans = lending(3000, seed=7, bias=0.25, gap=0.15)
    assert lender(loans).tradeoff(**ASKED | {"rate": 0.8}).to_dict()["verdict"] == "does_as_well"


@pytest.mark.slow
def test_none_is_found_where_today_is_the_best_to_be_had():
    fair = lender(lending(bias=0)).tradeoff(**ASKED)
    assert (fair.to_dict()["verdict"], fair.chosen) == ("none_found", None)
    loans = lending(gap=1.5)
    oracle = lender(loans.drop(columns="score").assign(truth=loans["repaid"]))
    said = oracle.tradeoff(today="truth", alternatives=True).notices[0].message
    assert "none was found that performs as well" in said


@pytest.mark.slow
def test_a_real_gap_has_a_price_and_few_rows_cannot_show_it():
    asked = ASKED | {"min_impact_ratio": 0.9}
    priced = lender(lending(bias=0, gap=1.2)).tradeoff(**asked)
    assert (priced.to_dict()["verdict"], priced.chosen.meets_target) == ("costs", True)
    few = lender(lending(200, bias=0, gap=0.6), use="postcode").tradeoff(**asked)
    assert few.to_dict()["verdict"] == "too_few"


@pytest.mark.slow
def test_with_the_refused_hidden_the_cost_is_a_range_that_holds_the_truth():
    loans, test = lending(6000, bias=0, gap=1.2), lending(4000, seed=1, bias=0, gap=1.2)
    seen, seen_test = (t.assign(repaid=t["repaid"].where(t["score"] >= 620)) for t in (loans, test))
    result = lender(seen, test=seen_test).tradeoff(
        today="score", today_threshold=620, alternatives=True, min_impact_ratio=0.8
    )
    truth = (test["repaid"][result.chosen.predict(test) == "yes"] == "no").mean()
    low, high = result.chosen.scorecard.ranges["bad_among_favoured"]
    assert low < truth < high
    assert "Too few outcomes are known" in result._repr_html_()
    assert "is a range" in told(result.chosen)
    assert "no_better_than_guess" not in codes(result.notices)


@pytest.mark.slow
def test_by_default_no_candidate_has_a_model_of_the_groups(tmp_path):
    result = lender(lending(5000)).tradeoff(**ASKED)
    for at in result.candidates.index:
        result.at(candidate=at).save(tmp_path / "model.json")
        assert not json.loads((tmp_path / "model.json").read_text())["content"]["scorer"].get(
            "groups"
        )
    assert result.to_dict()["verdict"] == "does_as_well"
