"""Today's process as the baseline, its score adjusted, and reasons."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import accuracy_score

from fairshift import load_model
from fairshift.people.roles import Today
from tests.analyses.readers import (
    downloaded,
    number,
    printed,
    scenes,
    sheet,
    tab,
    told,
)
from tests.people import FLAGS, applicants, codes, lender, lending, study
from tests.visits import shown, text, uploaded

TODAY = {"today": "score", "today_threshold": 620}
LENDING = ["--label", "repaid", "--positive", "yes", "--protected", "group"]


def test_today_is_the_baseline_and_sets_the_rate():
    loans, test = lending(6000), lending(4000, seed=1)
    result = lender(loans, test=test).tradeoff(**TODAY)
    approved = test["score"] >= 620
    assert result.today.accuracy == accuracy_score(test["repaid"] == "yes", approved)
    assert (
        result.to_dict()["today"]["bad_among_favoured"] == (test["repaid"][approved] == "no").mean()
    )
    assert np.abs(result.points["favourable_rate"] - (loans["score"] >= 620).mean()).max() < 0.03
    assert "Against the current process:" in told(result.at(point=0))


def against_today(loans):
    (visit := uploaded(loans)).set_current_process(Today("score", is_score=True, threshold=620))
    visit.select(point=0)
    return visit


@pytest.mark.slow
def test_the_pages_changes_are_from_today():
    result = lender(loans := lending(6000)).tradeoff(**TODAY)
    frames = scenes(shown(against_today(loans)))[0]["frames"][: len(result.points)]
    changes = [number(frame["tiles"][0]["change"]) for frame in frames]
    np.testing.assert_allclose(
        changes, result.points["accuracy"] - result.today.accuracy, atol=5e-4
    )


@pytest.mark.slow
@pytest.mark.parametrize("model", ["adjusted", "by-group"])
@pytest.mark.parametrize("rows", [1500, 6000])
@pytest.mark.parametrize("scores", ["plain", "deciles", "low", "gaps"])
def test_an_adjusted_score_starts_from_exactly_todays_decisions(
    model, rows, scores, run, saved, tmp_path
):
    loans, asked = lending(rows), {"today": "score", "rate": 0.7}
    if scores == "deciles":
        loans["score"] = pd.qcut(loans["score"], 10, labels=False) + 1
        asked = {"today": "score", "today_threshold": 4}
    elif scores == "low":
        loans["score"] = (-loans["score"]).round(-1)
        asked = {"today": "score", "today_threshold": -600, "low_is_positive": True}
    elif scores == "gaps":
        loans.loc[::10, "score"] = None
    result = lender(loans).tradeoff(model=model, **asked)
    flags = [f"--{k.replace('_', '-')}={v}".removesuffix("=True") for k, v in asked.items()]
    out = run("tradeoff", saved(loans), *LENDING, *flags, "--model", model, "--point", 50).out
    assert (printed(out, "No longer selected").iloc[:, -2:] == "0").all(axis=None)
    known = loans.dropna()
    assert result.points["parity_gap"].iloc[0] < result.today.parity_gap / 3
    for point in (50, 0):
        (setting := result.at(point=point)).save(tmp_path / "model.json")
        opened = load_model(tmp_path / "model.json")
        np.testing.assert_allclose(opened.scores(known), setting.scores(known), atol=1e-12)
    cut = asked.get("today_threshold") or lender(known).audit(score="score", rate=0.7).threshold
    approved = (known["score"] >= cut) != (scores == "low")
    assert ((result.at(point=50).predict(known) == "yes") == approved).all()
    if scores == "gaps":
        assert "no_decision" in codes(result.notices)
        with pytest.raises(ValueError, match="“score”, which is empty"):
            opened.predict(loans)


def test_by_group_is_a_threshold_for_each_group():
    loans = lending(6000)
    result = lender(loans).tradeoff(model="by-group", **TODAY)
    approved = result.at(point=0).predict(loans[["score", "group"]]) == "yes"
    lowest = loans["score"][approved].groupby(loans["group"]).min()
    assert (approved == (loans["score"] >= loans["group"].map(lowest))).all()
    assert lowest["B"] < 620 < lowest["A"]
    assert "reads_groups" in codes(result.notices)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--today", "score"], "--today-threshold"),
        (["--today", "approved", "--model", "adjusted"], "column of scores"),
        (["--model", "by-group"], "--today"),
        (["--alternatives"], "--today"),
        (["--today", "score", "--today-threshold", 0], "everyone the same decision"),
    ],
)
def test_what_is_needed_is_said(flags, said, run, saved):
    loans = lending(600)
    path = saved(loans.assign(approved=np.where(loans["score"] > 620, "yes", "no")))
    ran = run("tradeoff", path, *LENDING, *flags)
    assert (ran.status, said in ran.err) == (2, True)


def test_learning_from_a_score_is_announced():
    assert "looks_like_score" in codes(lender(lending(600)).tradeoff().notices)


@pytest.mark.slow
def test_who_changes_adds_up():
    visit = against_today(loans := lending(6000))
    visit.select(audits_column=False)
    app = tab(visit, "audit", "What do group figures miss?")
    rows = downloaded(app, "The rows that change, as CSV")
    gains = rows["fairshift_change"] == "gains"
    assert ((rows["score"] < 620) == gains).all()
    refit = lender(loans).tradeoff(**TODAY).at(point=0)  # the rows are decided out of fold
    assert ((refit.predict(rows) == "yes") == gains).mean() > 0.95
    by_group = sheet(text(app), "No longer selected").set_index("Group")["Newly selected"]
    assert number(by_group["B"]) == (gains & (rows["group"] == "B")).sum() > 0


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_a_linear_models_parts_add_up_to_the_margins_difference(positive):
    people = applicants()
    setting = study(people, positive=positive, favourable="yes").tradeoff().at(point=20)
    margin = logit(setting.scores(people)) * (1 if positive == "yes" else -1)
    is_favoured = setting.predict(people) == "yes"
    parts = setting.model.contributions(people)
    just_passed = margin[is_favoured].nsmallest(max(is_favoured.sum() // 10, 30))
    np.testing.assert_allclose(parts.sum(axis=1), margin - just_passed.mean(), atol=1e-8)
    reasons = setting.reasons(people, 2)
    assert reasons[is_favoured].isna().all(axis=None)
    assert (reasons["fairshift_reason_1"] == parts.idxmin(axis=1))[~is_favoured].all()


@pytest.mark.slow
def test_a_planted_single_cause_comes_first_for_trees(run, saved, tmp_path):
    people = applicants(3000)
    people["hired"] = np.where((people["team"] == "plant") | (people["age"] > 60), "no", "yes")
    path, model = saved(people), tmp_path / "model.json"
    run(
        "tradeoff",
        path,
        *FLAGS,
        "--use",
        "age",
        "--model",
        "trees",
        "--point",
        50,
        "--save-model",
        model,
    )
    rows = pd.read_csv(io.StringIO(run("predict", model, path, "--reasons", 2).out))
    for cause, alone in {
        "team": "team == 'plant' and age < 58",
        "age": "team != 'plant' and age > 62",
    }.items():
        assert set(rows.query(alone)["fairshift_reason_1"]) == {cause}
    assert rows.query("fairshift_decision == 'yes'")["fairshift_reason_1"].isna().all()


@pytest.mark.parametrize("kind", ["linear", "trees"])
def test_a_version_1_model_gives_reasons_and_says_against_whom(kind):
    kept = Path(__file__).parents[1] / "storage" / "files"
    model, rows = load_model(kept / f"{kind}-v1.json"), pd.read_csv(kept / "rows-v1.csv")
    with pytest.warns(UserWarning, match="each person with an average one"):
        assert model.reasons(rows)["fairshift_reason_1"].notna().any()
