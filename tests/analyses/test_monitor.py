"""A deployed process, period after period."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fairshift import Study
from fairshift.metrics.counts import Breakdown, Counts
from fairshift.metrics.tally import Tally
from fairshift.questions.monitor.alerts import find_alerts, label_indicators, rate_indicators
from fairshift_dashboard import saving
from fairshift_dashboard.uploads import LogFile, Upload
from fairshift_dashboard.visit import Visit
from tests.analyses.readers import (
    explanation,
    fall,
    number,
    reported,
    told,
)
from tests.people import codes, lender, monthly_log
from tests.visits import as_written, shown, text, uploaded

ASKED = {"period": "date", "score": "score", "threshold": 0.5}
COMMAND = ["--label", "repaid", "--positive", "yes", "--protected", "group", "--period", "date"]
COMMAND += ["--score", "score", "--threshold", 0.5]


def monitored(log, roles=None, **asked):
    return lender(log, **roles or {}).monitor(**ASKED | asked)


def alerts(result):
    return [[a["code"] for a in each["alerts"]] for each in result.to_dict()["periods"]]


def from_month(log, month):
    return log["date"].dt.month >= month


def poorer(log, rows, by=0.8):
    """These people's incomes fall. The model, and how outcomes follow, stay as they were."""
    log.loc[rows, "income"] -= by
    log["score"] = expit(1.5 * log["income"] - log["debt"]).round(3)
    repaid = np.random.default_rng(1).random(len(log)) < log["score"]
    return log.assign(repaid=np.where(repaid, "yes", "no"))


def test_each_periods_figures_equal_pandas():
    log = monthly_log()
    result = monitored(log, every="quarter")
    approved, quarter = log["score"] >= 0.5, log["date"].dt.quarter
    rates = approved.groupby([quarter, log["group"]]).mean().unstack()
    periods = result.periods
    assert periods["period"].tolist() == ["2024-Q1", "2024-Q2"]
    np.testing.assert_allclose(
        periods["accuracy"], (approved == (log["repaid"] == "yes")).groupby(quarter).mean()
    )
    np.testing.assert_allclose(periods["impact_ratio"], rates.min(axis=1) / rates.max(axis=1))
    assert result.finding.notes[0].startswith("Steady")
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_an_estimate_follows_a_shift_and_uses_none_of_its_periods_labels(tmp_path):
    log = monthly_log(3, 6000)
    log.loc[from_month(log, 3), ["income", "debt"]] *= 0.3
    log = poorer(log, [])
    truth = monitored(log).periods
    blind = monitored(log.assign(repaid=log["repaid"].mask(from_month(log, 2))))
    np.testing.assert_allclose(blind.periods["estimated_accuracy"], truth["estimated_accuracy"])
    assert truth["accuracy"][0] - truth["accuracy"][2] > 0.1
    assert truth["estimated_accuracy"][2] == pytest.approx(truth["accuracy"][2], abs=0.02)
    assert alerts(blind)[2] == ["estimated_quality_changed"]
    assert "Wait for outcomes before you retrain" in reported(blind, tmp_path)


def draw(rng, sizes, rates):
    """Each group's decisions are right four times in five."""
    chances = [[0.8 * (1 - p), 0.2 * p, 0.2 * (1 - p), 0.8 * p, 0, 0] for p in rates]
    cells = rng.multinomial(sizes, chances).reshape(-1, 3, 2)
    return Counts(
        Tally(cells.sum(axis=0), True), (Breakdown("g", tuple("abcde"), Tally(cells, True)),)
    )


@pytest.mark.slow
def test_a_steady_process_seldom_alerts_and_a_fall_is_caught():
    rng, sizes, steady = np.random.default_rng(0), [2000, 1000, 200, 40, 15], [0.5] * 5
    false, caught = [], []
    for _ in range(500):
        baseline, *later = (draw(rng, sizes, steady) for _ in range(3))
        for each in later:
            readings = [
                *rate_indicators(each, baseline),
                *label_indicators(each, baseline, baseline),
            ]
            false.append(bool(find_alerts(readings, 0.03)))
        fallen = (draw(rng, sizes, [0.5, 0.4, 0.5, 0.5, 0.5]) for _ in range(2))
        found = (a for each in fallen for a in find_alerts(rate_indicators(each, baseline), 0.03))
        caught.append(any(alert.group == "b" for alert in found))
    assert np.mean(false) <= 0.015
    assert np.mean(caught) >= 0.9


def test_the_verdict_names_the_group_and_since_when_and_why(run, saved, tmp_path):
    log = monthly_log()
    log = poorer(log, from_month(log, 4) & (log["group"] == "B"))
    ran = run("monitor", saved(log), *COMMAND, "--report", tmp_path / "r", "--csv", tmp_path / "c")
    assert ran.status == 3
    for each in (ran.out, report := as_written((tmp_path / "r").read_text("utf-8"))):
        alert = r"selection rate for “group B” is \d+%, down from \d+% in the baseline\. "
        assert re.search(alert + "The change began in “2024-04”", " ".join(each.split()))
        assert "Adapt the model" in each
    assert pd.read_csv(tmp_path / "c")["alerts"].notna().tolist() == [False] * 3 + [True] * 3
    sentence, changes = explanation(report)
    assert ("largest shift in “2024-06” is in “income”" in sentence, "“id”" in sentence) == (
        True,
        False,
    )
    assert abs(number(changes["Unexplained"]["group B"])) <= 0.04


def test_treatment_is_left_unexplained(tmp_path):
    log = monthly_log()
    log.loc[from_month(log, 6) & (log["group"] == "B"), "score"] -= 0.2
    _, changes = explanation(reported(monitored(log), tmp_path))
    fallen = fall(changes, "group B")
    assert number(changes["Unexplained"]["group B"]) == pytest.approx(-fallen, abs=0.03)
    assert fallen > 0.12


def test_a_threshold_is_advised_where_one_undoes_the_change(tmp_path):
    log = monthly_log()
    log.loc[from_month(log, 6), "score"] -= 0.1
    advised = re.search(r"Change the threshold: (\S+) in place", reported(monitored(log), tmp_path))
    assert float(advised[1]) == pytest.approx(0.4, abs=0.04)


def test_a_change_in_outcomes_alone_is_reported_once_its_labels_come():
    log = monthly_log(4)
    log.loc[from_month(log, 3) & (log["id"] % 4 == 0), "repaid"] = "no"
    early = log["repaid"].mask(from_month(log, 3) & (log["repaid"] == "yes"))  # defaults come first
    assert not any(alerts(monitored(log.assign(repaid=early))))
    result = monitored(log.assign(repaid=log["repaid"].mask(from_month(log, 4))))
    assert "outcomes_changed" in alerts(result)[2]
    assert result.needs_attention
    assert "the outcomes have changed" in told(result)


def test_a_missed_target_is_no_alert_but_sets_the_exit_status(run, saved):
    log = monthly_log()
    path = saved(poorer(log, log["group"] == "B"))
    ran = run("monitor", path, *COMMAND, "--min-impact-ratio", 0.8, "--json")
    assert (ran.status, ran.json["periods"][-1]["alerts"]) == (3, [])
    assert run("monitor", path, *COMMAND, "--min-impact-ratio", 0).status == 0


def test_thin_periods_late_groups_and_rows_with_no_date(tmp_path):
    log = monthly_log()
    month = log["date"].dt.month
    log.loc[(month == 5) & (log["id"] % 3 == 0), "group"] = "C"
    log.loc[:6, "date"] = None
    result = monitored(
        log[(month != 3) & ((month != 6) | (log["id"] % 200 == 0))], min_impact_ratio=0.8
    )
    assert result.periods["n"].tolist() == [1993, 2000, 0, 2000, 2000, 10]
    assert result.to_dict()["periods"][2]["scorecard"]["favourable_rate"] is None
    assert {"no_period", "empty_periods", "new_group"} <= codes(result.notices)
    assert not result.needs_attention
    assert "“2024-06” is only partly in" in told(result)
    assert "2024-03" in reported(result, tmp_path)


def test_a_number_that_only_tells_the_time_explains_nothing(tmp_path):
    log = monthly_log(3, 300).assign(clock=lambda rows: rows["id"] / 7)
    result = Study(log, protected="group").monitor(period="date", score="score", threshold=0.5)
    assert "rises_with_time" in codes(result.notices)
    assert "“clock”" not in explanation(reported(result, tmp_path))[0]


@pytest.mark.slow
def test_files_day_first_dates_and_late_labels_give_the_whole_logs_result(run, saved):
    log = monthly_log()
    whole = run("monitor", saved(log), *COMMAND, "--json").json["periods"]
    bare = log.drop(columns="repaid").assign(date=log["date"].dt.strftime("%d/%m/%Y"))
    parts = saved(bare[:5000], "a.csv"), saved(bare[5000:].rename(columns=str.upper), "b.csv")
    late = saved(log[["id", "repaid"]][::-1], "late.csv")
    assert (
        run("monitor", *parts, *COMMAND, "--labels", late, "--key", "id", "--json").json["periods"]
        == whole
    )


def test_keys_that_are_repeated_or_unmatched():
    log = monthly_log(2, 300)
    bare, late = log.drop(columns="repaid"), log[["id", "repaid"]]
    spare = pd.concat([late, late[:3], late[:2].assign(id=[-1, -2])])
    result = monitored(bare, labels=spare, key="id")
    assert "Left out 2 labels" in " ".join(each.message for each in result.notices)
    assert result.periods["tp"].tolist() == monitored(log).periods["tp"].tolist()
    for rows, labels, said in (
        (bare, pd.concat([late, late[7:8].assign(repaid="maybe")]), "“7” more than once"),
        (pd.concat([bare, bare[9:10]]), late, "“9” more than once"),
        (bare, late.assign(id=late["id"] + 1000), "No “id”"),
    ):
        with pytest.raises(ValueError, match=said):
            monitored(rows, labels=labels, key="id")


def test_periods_that_are_not_dates():
    log = monthly_log(3, 300)
    for values, names in (
        ([10, 9, 100], ["9", "10", "100"]),
        (["spring", "autumn", "winter"],) * 2,
    ):
        periods = monitored(log.assign(date=np.repeat(values, 300))).periods
        assert periods["period"].tolist() == names


def test_a_log_of_counts_gives_the_whole_logs_figures():
    log = monthly_log().drop(columns=["id", "income", "debt"]).round({"score": 1})
    log["date"] = log["date"].dt.strftime("%Y-%m")
    counts = log.value_counts(sort=False).reset_index(name="n").sort_values("date")
    whole, counted = (
        r.to_dict()["periods"] for r in (monitored(log), monitored(counts, {"count": "n"}))
    )
    assert [each["scorecard"] for each in counted] == [each["scorecard"] for each in whole]
    assert counted[3]["estimated"]["accuracy"] == pytest.approx(
        whole[3]["estimated"]["accuracy"], abs=0.005
    )


def test_an_exported_model_is_monitored(tmp_path):
    log = monthly_log(3, 1000)
    setting = lender(log[:1000], ignore=["id", "date", "score"]).tradeoff(rate=0.3).at(point=9)
    setting.save(tmp_path / "model.json")
    result = Study(log, protected="group").monitor(
        period="date", model_file=tmp_path / "model.json"
    )
    right = (setting.predict(log) == log["repaid"]).groupby(log["date"].dt.month).mean()
    np.testing.assert_allclose(result.periods["accuracy"], right)


def test_a_study_keeps_a_logs_files():
    log = monthly_log(3, 300)
    visit = uploaded(log[:600], score="score")
    visit.watch(period="date")
    visit.add_log_file(
        LogFile("log", Upload("more.csv", more := log[600:].to_csv(index=False).encode()))
    )
    saving.reopen(again := Visit(), saving.saved(visit, with_data=False))
    for data in (more, visit.source.data):
        saving.supply(again, data)
    assert "“2024-03”, is much like" in text(shown(again, "monitor"))
