"""Sentences name outcomes so that they can be read aloud."""

import re

import numpy as np
import pytest

from fairshift import Study
from fairshift.people.labels import Call
from tests import shapes
from tests.people import applicants, hiring_log, lending, monthly_log, study
from tests.visits import pin, repeating_command, report, uploaded

BAR = ["--label", "pass_bar", "--positive", 1, "--protected", "race", "--rate", "labels"]


def test_a_bare_value_is_named_with_its_column_or_in_the_users_words(run, saved):
    path = saved(shapes.law_school())
    plain = run("tradeoff", path, *BAR)
    called = run("tradeoff", path, *BAR, "--call", "1=a pass", "--call", "0=a fail")
    assert "“pass_bar = 1”" in " ".join(plain.out.split())
    assert "“1”" not in plain.out + plain.err
    assert "“a pass”" in " ".join(called.out.split())
    assert "pass_bar =" not in called.out + called.err


@pytest.mark.parametrize(
    ("call", "cause"), [("2=top", "no value “2”"), ("1", "VALUE=WORDS"), ("1= ", "some words")]
)
def test_a_bad_name_is_refused(run, saved, call, cause):
    ran = run("tradeoff", saved(shapes.law_school()), *BAR, "--call", call)
    assert (ran.status, cause in ran.err) == (2, True)


def test_names_change_no_decision_and_no_pins_key():
    people = applicants()
    plain, called = (
        study(people, call=call).tradeoff().at(point=5) for call in (None, {"yes": "an offer"})
    )
    assert called.predict(people).equals(plain.predict(people))
    words = repeating_command(called)
    assert words[words.index("--call") + 1] == "yes=an offer"
    before = pin(visit := uploaded(people), "plain", 5)
    visit.assign(calls=(Call("yes", "an offer"),))
    assert pin(visit, "called", 5)["rows_key"] == before["rows_key"]


def test_the_labels_words_do_not_name_another_columns_values():
    log = hiring_log()
    named = Study(
        log,
        label="previously_rejected",
        positive=1,
        favourable=0,
        protected="sex",
        call={1: "turned down before"},
    )
    assert "get “selected = 1”" in repr(named.audit(prediction="selected", favoured=1))


def test_a_far_out_value_is_rounded():
    people = applicants().assign(years=lambda rows: rows["years"] / 100)
    people.loc[7, "years"] = 55.7305697651015
    assert "has “55.73” in row" in " ".join(map(str, study(people).tradeoff().notices))


def test_an_audits_report_speaks_of_no_model_and_no_choice():
    page = report(Study(hiring_log(), protected="sex").audit(prediction="selected"))
    words = page[page.index("<body>") : page.index("<script>")]
    assert "Fairness audit" in words
    assert not re.search("undefined|[Cc]hosen|nconstrained|Accuracy|The decision<", words)


def test_a_month_that_has_barely_begun_does_not_hide_the_last_full_one():
    log = monthly_log(4).assign(month=lambda rows: rows["date"].dt.month).head(6010)
    log.loc[(log["month"] == 3) & (log["group"] == "B"), "score"] -= 0.2
    result = Study(log, protected="group").monitor(score="score", threshold=0.5, period="month")
    assert result.finding.sentence.startswith("In month 3, “group B”")
    assert result.finding.sentence.endswith("month 4 is only partly in.")


def test_a_decision_and_a_cut_can_be_named_and_a_model_gives_what_today_gives():
    loans = lending(1500)
    loans["decision"] = np.where(loans.pop("score") > 620, "approved", "denied")
    named = Study(
        loans,
        label="debt",
        positive="<0",
        protected="group",
        call={"approved": "a loan", "<0": "solvent"},
    )
    page = report(named.tradeoff(today="decision", favoured="approved").at(point=9))
    assert all(words in page for words in ("get “a loan”", "turn out “solvent”"))


def test_a_report_says_that_people_are_weighted():
    log = hiring_log().assign(w=1 + np.arange(500) % 4)
    page = report(Study(log, protected="sex", weight="w").audit(prediction="selected"))
    assert "weighted by “w”" in page.split("</section>")[0]


def test_lessons_leave_someone_elses_page_alone(run, tmp_path):
    (tmp_path / "index.html").write_text("my course")
    assert run("lessons", "--out", tmp_path).status == 2
    assert (tmp_path / "index.html").read_text() == "my course"
