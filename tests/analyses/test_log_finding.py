"""A log is judged as it stands now, and nothing but evidence clears an alert."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairshift import Study
from fairshift.people.roles import AuditedColumn
from tests import cards
from tests.analyses.readers import told
from tests.analyses.test_finding import assert_numbers_are_the_pairs_own
from tests.people import decided
from tests.visits import as_written, shown, text, uploaded

FLAGS = ("--protected", "group", "--prediction", "decision", "--favourable", "hired")
FLAGS += ("--period", "month")
MONTHS = st.lists(
    st.tuples(st.sampled_from([0.25, 0.45, 0.55, 0.6]), st.just(0.6), st.sampled_from([400, 600])),
    min_size=2,
    max_size=7,
)


def log_of(*months):
    """Each month is (women's rate, men's rate, rows), from January 2024."""
    return pd.concat(
        decided(women=(round(w * n / 2), n // 2), men=(round(m * n / 2), n // 2)).assign(
            month=str(pd.Period("2024-01") + at)
        )
        for at, (w, m, n) in enumerate(months)
    ).reset_index(drop=True)


def watch(log, reference=None, **more):
    study = Study(
        log, protected="group", favourable="hired", reference=reference and {"group": reference}
    )
    return study.monitor(period="month", prediction="decision", **more)


def standing(result):
    return [(each["code"], each["since"]) for each in result.to_dict()["standing"]]


def test_steady_is_not_fair(run, saved):
    log = saved(log_of(*[(0.25, 0.62, 600)] * 12))
    ran = run("monitor", log, *FLAGS)
    banner = "STEADY  The gap is not new: it has been there from the start."
    assert ran.out.startswith(f"{banner}\nFAILS  The four-fifths rule")
    assert "Nothing" not in ran.out
    assert run("monitor", log, *FLAGS, "--min-impact-ratio", 0.8).status == 3


def test_nothing_is_advised_only_for_a_log_that_is_steady_and_fair(run, saved):
    ran = run("monitor", saved(log_of(*[(0.6, 0.6, 600)] * 4)), *FLAGS, "--min-impact-ratio", 0.8)
    assert (ran.status, "Next: Nothing." in ran.out.splitlines()) == (0, True)


def test_periods_too_small_alone_are_judged_together():
    result = watch(log_of(*[(0.4, 0.6, 40)] * 12), min_impact_ratio=0.8)
    assert all(each["meets_target"] for each in result.to_dict()["periods"])
    assert (result.finding.verdict, result.needs_attention) == ("fails", True)


@pytest.mark.parametrize("rows", [14, 110])
@pytest.mark.parametrize("first", [0.6, 0.3])
def test_a_partial_month_is_not_the_judge(rows, first):
    log = log_of((first, 0.6, 1500), *[(0.3, 0.6, 1500)] * 5, (0.6, 0.6, rows))
    result = watch(log, min_impact_ratio=0.8)
    assert (result.needs_attention, result.finding.verdict) == (True, "fails")
    assert result.finding.ratio == pytest.approx(0.5)
    assert [each["is_partial"] for each in result.to_dict()["periods"]] == [False] * 6 + [True]


def test_a_partial_month_can_raise_an_alert_but_is_no_baseline_alone():
    result = watch(log_of((0.1, 0.6, 20), *[(0.6, 0.6, 1500)] * 3, (0.1, 0.6, 300)))
    assert list(result.periods.is_baseline) == [True, True, False, False, False]
    assert standing(result) == [("rate_changed", "2024-05")]


def test_a_fall_in_thin_months_is_not_met_by_an_older_whole_one():
    result = watch(log_of(*[(0.6, 0.6, 3000)] * 6, *[(0.3, 0.6, 60)] * 4))
    assert (result.needs_attention, result.finding.verdict) == (True, "fails")
    once = watch(log_of(*[(0.6, 0.6, 3000)] * 6, (0.5, 0.6, 1400)))
    assert (once.needs_attention, once.finding.verdict) == (True, "cannot_tell")


def test_thin_months_are_judged_together():
    log = log_of(*[(0.6, 0.6, 2000)] * 6, *[(0.42, 0.6, 80)] * 6)
    result = watch(log, min_impact_ratio=0.8)
    assert (result.needs_attention, result.finding.verdict) == (True, "fails")
    assert "“2024-07” to “2024-12” have far fewer rows" in told(result)


def test_unfair_rows_with_no_period_withdraw_the_pass():
    log = pd.concat([log_of(*[(0.6, 0.6, 600)] * 4), decided(women=(50, 300), men=(180, 300))])
    result = watch(log, min_impact_ratio=0.8)
    assert (result.needs_attention, result.finding.verdict) == (True, "cannot_tell")


def test_a_quiet_month_is_no_recovery_but_a_real_one_is():
    fallen = [*[(0.67, 0.67, 250)] * 6, *[(0.38, 0.67, 250)] * 5]
    result = watch(log_of(*fallen, (0.49, 0.67, 250)))
    assert not result.to_dict()["periods"][-1]["alerts"]
    assert (standing(result), result.needs_attention) == ([("rate_changed", "2024-07")], True)
    assert "No later period shows that it has ended" in told(result)
    mended = watch(log_of(*fallen, (0.67, 0.67, 250)), min_impact_ratio=0.8)
    assert (mended.needs_attention, mended.finding.verdict) == (False, "meets")


@pytest.mark.parametrize(
    ("code", "named", "spoil"),
    [
        ("group_vanished", "“group women”", lambda late: late[late.group != "women"]),
        ("column_blank", "“group”", lambda r: r.assign(group=r.group.where(r.index % 20 == 0))),
        ("decisions_stopped", "decisions", lambda late: late.assign(decision=None)),
        ("one_decision", "“hired”", lambda late: late.assign(decision="hired")),
    ],
)
def test_a_broken_log_is_an_alert_that_names_it_and_the_period(code, named, spoil, tmp_path):
    log = log_of(*[(0.6, 0.6, 600)] * 6)
    is_late = log.month >= "2024-05"
    result = watch(pd.concat([log[~is_late], spoil(log[is_late])]))
    assert (standing(result)[0], result.needs_attention) == ((code, "2024-05"), True)
    assert named in told(result)
    assert result.finding.verdict == "cannot_tell"
    result.report(tmp_path / "report.html")
    assert "Mend the log" in as_written((tmp_path / "report.html").read_text("utf-8"))


def test_every_alert_is_listed_and_the_advice_can_be_followed(run, saved):
    log = pd.concat(
        decided(**dict.fromkeys("ABCDE", (hired, 400))).assign(month=month)
        for month, hired in (("2024-01", 240), ("2024-02", 120))
    )
    out = run("monitor", saved(log), *FLAGS).out
    fallen = re.findall("for “group (.)” is 30%, down from 60%", " ".join(out.split()))
    assert set(fallen) == set("ABCDE")
    assert "Shift" not in out  # which needs labels


@pytest.mark.slow
@settings(max_examples=25)
@given(MONTHS, st.randoms())
def test_names_references_and_the_order_of_rows_change_nothing(months, random):
    log = log_of(*months)
    other = log.replace({"women": "a", "men": "z"}).sample(frac=1, random_state=random.randrange(9))
    first, second = watch(log), watch(other, "a")
    assert (first.finding.verdict, standing(first)) == (second.finding.verdict, standing(second))


@pytest.mark.slow
@settings(max_examples=30)
@given(MONTHS, st.lists(st.tuples(st.floats(0, 1), st.just(0.6), st.integers(2, 190)), max_size=2))
def test_partial_periods_never_clear_an_alert_or_a_failure(months, partial):
    before, after = (watch(log_of(*months, *more)) for more in (partial[:-1], partial))
    assert set(standing(before)) <= set(standing(after))
    assert before.finding.verdict != "fails" or after.finding.verdict == "fails"


@pytest.mark.slow
@settings(max_examples=30)
@given(MONTHS, st.floats(0, 1))
def test_taking_from_the_least_favoured_never_turns_fails_into_meets(months, kept):
    fewer = [(kept * w, m, n) for w, m, n in months]
    before, after = (watch(log_of(*each)).finding.verdict for each in (months, fewer))
    assert (before, after) != ("fails", "meets")


@settings(max_examples=20)
@given(st.floats(0.1, 0.6), st.integers(2, 5))
def test_every_number_in_a_headline_is_the_named_groups_own(rate, months):
    record = watch(log_of(*[(rate, 0.6, 600)] * months)).to_dict()
    rows = {row["group"]: row for row in record["periods"][-1]["scorecard"]["groups"]}
    assert_numbers_are_the_pairs_own(record["finding"], rows)


@pytest.mark.parametrize("seed", range(4))
def test_the_page_the_command_study_and_the_report_give_one_verdict(seed, run, saved, tmp_path):
    rates = np.random.default_rng(seed).choice([0.3, 0.46, 0.6, 0.6], 4)
    log = log_of(*((rate, 0.6, 300) for rate in rates))
    result, report = watch(log), tmp_path / "report.html"
    ran = run("monitor", saved(log), *FLAGS, "--json", "--report", report)
    assert ran.json["finding"]["sentence"] == result.finding.sentence
    assert ran.status == 3 * result.needs_attention
    visit = uploaded(log)
    visit.assign(
        protected=("group",),
        label=None,
        audited=AuditedColumn("decision", False, favoured=("hired",)),
    )
    visit.watch(period="month")
    for page in (text(shown(visit, "monitor")), as_written(report.read_text("utf-8"))):
        read, found = cards.in_html(page), result.finding
        assert (read.verdict, read.groups) == (
            found.verdict,
            (f"group {found.group}", f"group {found.against}"),
        )
