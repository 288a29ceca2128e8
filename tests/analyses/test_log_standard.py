"""Monitor follows the standard, on whole periods, and needs attention for as long as it fails."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fairshift import Study
from tests import cards
from tests.visits import report

ROLES = ["--label", "repaid", "--positive", "yes", "--protected", "sex"]
ASKED = ["--period", "month", "--score", "score", "--threshold", 0.5]


def log(months=8, each=3000, lean=0.0, since=1, outcomes_fall=0.0, seed=0):
    """From the month `since`, women's scores are `lean` lower, or their outcomes worse."""
    rng, n = np.random.default_rng(seed), months * each
    month, is_female = np.repeat(np.arange(1, months + 1), each), rng.random(n) < 0.5
    merit, is_hit = 1.5 * rng.normal(size=n), is_female & (month >= since)
    repaid = rng.random(n) < expit(merit + 0.4 - outcomes_fall * is_hit)
    return pd.DataFrame(
        {
            "month": [f"2024-{each:02}" for each in month],
            "sex": np.where(is_female, "female", "male"),
            "score": expit(merit + 0.4 - lean * is_hit).round(3),
            "repaid": np.where(repaid, "yes", "no"),
        }
    )


def monitored(frame, **more):
    lender = Study(frame, label="repaid", positive="yes", protected="sex")
    return lender.monitor(period="month", score="score", threshold=0.5, **more)


def standing(result):
    return {each["code"] for each in result.to_dict()["standing"]}


def card(result):
    return cards.as_text(result._repr_html_().split("</style>")[1].split("<table")[0])


@pytest.mark.parametrize("share", [0.85, 0.3])
def test_outcomes_that_are_only_partly_in_can_fail_a_log(share):
    def verdict(frame):
        is_late = np.random.default_rng(9).random(len(frame)) > share
        frame.loc[is_late & (frame["month"] > "2024-01"), "repaid"] = None
        return monitored(frame, notion="precision").finding.verdict

    assert verdict(log(outcomes_fall=1, since=2)) == "fails"
    assert verdict(log()) == "meets"


@pytest.mark.parametrize("seed", range(3))
def test_scores_that_drop_are_not_taken_for_a_change_in_outcomes(seed):
    result = monitored(log(lean=1, since=6, seed=seed))
    assert "scores_changed" in standing(result)
    assert "outcomes_changed" not in standing(result)
    assert "the scores have changed, and the outcomes have not" in card(result)
    assert "Next: Find out what changed in the scores" in card(result)


@pytest.mark.parametrize("seed", range(3))
def test_outcomes_that_fall_are_not_taken_for_a_change_in_scores(seed):
    found = standing(monitored(log(outcomes_fall=1, since=6, seed=seed)))
    assert "outcomes_changed" in found
    assert "scores_changed" not in found


def test_a_change_in_the_scores_can_end():
    frame = pd.concat([log(5, lean=1, since=4), log(9, seed=1).query("month > '2024-05'")])
    assert not standing(monitored(frame))


@pytest.mark.slow
def test_a_few_rows_after_a_standing_alert_supply_neither_figures_nor_advice():
    whole = log(lean=1, since=6)
    few = pd.DataFrame(
        {"month": "2024-09", "sex": ["female"] * 13 + ["male"] * 11, "repaid": "yes"}
    ).assign(score=[0.1] * 13 + [0.9] * 6 + [0.1] * 5)
    before, after = monitored(whole), monitored(pd.concat([whole, few]))
    assert after.to_dict()["periods"][-1]["alerts"]
    assert after.to_dict()["standing"][0] == before.to_dict()["standing"][0]
    assert card(after).replace("Partial: The period “2024-09” is only partly in. ", "") == card(
        before
    )
    assert "What differs from the baseline in “2024-08”" in report(after)


@pytest.mark.slow
def test_a_steady_log_that_fails_needs_attention_unless_that_gate_is_off(run, saved):
    asked = ["monitor", saved(log(4, lean=1.5)), *ROLES, *ASKED, "--json"]
    ran = run(*asked)
    assert (ran.status, ran.json["standing"], ran.json["finding"]["verdict"]) == (3, [], "fails")
    assert "Not met. Fails the four-fifths rule" in ran.err
    off = run(*asked, "--min-impact-ratio", 0)
    assert (off.status, off.json["finding"]) == (0, ran.json["finding"])
    assert monitored(log(4, lean=1.5)).needs_attention
    assert not monitored(log(4)).needs_attention


def test_error_rates_are_judged_on_the_periods_whose_outcomes_are_in():
    frame = log(6)
    frame["repaid"] = frame["repaid"].mask(frame["month"] > "2024-04")
    result = monitored(frame, notion="opportunity", max_gap=0.05)
    assert (result.finding.verdict, result.needs_attention) == ("meets", False)
    assert "Awaiting outcomes: “2024-05” to “2024-06”." in result.finding.notes
    assert [p["meets_target"] for p in result.to_dict()["periods"]] == [True] * 4 + [None] * 2
    assert "Other notions, on the outcomes so far" in card(monitored(frame))


def test_old_outcomes_do_not_clear_a_log_whose_rates_have_moved_since():
    frame = log(6, lean=1, since=5)
    frame["repaid"] = frame["repaid"].mask(frame["month"] > "2024-04")
    result = monitored(frame, notion="opportunity")
    assert (result.finding.verdict, result.finding.cause) == ("cannot_tell", "doubt")


def test_a_period_has_its_groups_auc():
    groups = monitored(log(3)).to_dict()["periods"][-1]["scorecard"]["groups"]
    assert all(0.75 < each["auc"] < 0.85 for each in groups)
    assert all(each["mean_score"] == pytest.approx(each["base_rate"], abs=0.03) for each in groups)
