"""Sentences name outcomes so that they can be read aloud."""

import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from google.protobuf.json_format import MessageToDict
from plotly.offline import get_plotlyjs

from fairshift import Study
from fairshift.metrics.operating import OperatingPoint
from fairshift.models.model_path import Point
from fairshift.people.labels import Call
from fairshift.people.roles import Bands, Reference, Today, Where
from fairshift.questions.shared.frontier_words import point_label
from fairshift.questions.start.answers import Answers, Question
from fairshift_dashboard import saving
from fairshift_dashboard.lessons.catalogue import LESSONS
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit
from tests import cards, shapes
from tests.people import FLAGS, applicants, hiring_log, lender, lending, monthly_log, scored, study
from tests.visits import (
    as_written,
    pin,
    repeating_command,
    report,
    shown,
    slider_states,
    tell_slider,
    text,
    uploaded,
    widget,
)

BAR = ["--label", "pass_bar", "--positive", 1, "--protected", "race", "--rate", "labels"]


@pytest.mark.slow
def test_a_bare_value_is_named_with_its_column_or_in_the_users_words(run, saved):
    path = saved(shapes.law_school())
    plain = run("tradeoff", path, *BAR)
    called = run("tradeoff", path, *BAR, "--call", "1=a pass", "--call", "0=a fail")
    assert "“pass_bar = 1”" in " ".join(plain.out.split())
    assert "“1”" not in plain.out + plain.err
    assert "“a pass”" in " ".join(called.out.split())
    assert "pass_bar =" not in called.out + called.err


@pytest.mark.parametrize(
    ("call", "cause"),
    [("2=top", "no value “2”"), ("1", "VALUE=WORDS"), ("1= ", "“1” is empty. Give one")],
)
def test_a_bad_name_is_refused(run, saved, call, cause):
    ran = run("tradeoff", saved(shapes.law_school()), *BAR, "--call", call)
    assert (ran.status, cause in ran.err) == (2, True)


@pytest.mark.slow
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
    assert "selected (“selected = 1”)" in report(named.audit(prediction="selected", favoured=1))


def test_a_far_out_value_is_rounded():
    people = applicants().assign(years=lambda rows: rows["years"] / 100)
    people.loc[7, "years"] = 55.7305697651015
    assert "has “55.73” in row" in " ".join(map(str, study(people).tradeoff().notices))


def test_an_audits_report_speaks_of_no_model_and_no_choice():
    page = report(Study(hiring_log(), protected="sex").audit(prediction="selected"))
    words = page[page.index("<body>") : page.index("<script>")]
    assert "Fairness audit" in words
    assert not re.search("undefined|[Cc]hosen|[Cc]onstrain|Accuracy|The decision<", words)


def test_a_month_that_has_barely_begun_does_not_hide_the_last_full_one():
    log = monthly_log(4).assign(month=lambda rows: rows["date"].dt.month).head(6010)
    log.loc[(log["month"] == 3) & (log["group"] == "B"), "score"] -= 0.2
    result = Study(log, protected="group").monitor(score="score", threshold=0.5, period="month")
    assert result.finding.notes[0].startswith(
        "Changed: In “month 3”, the selection rate for “group B” is 33%, down from 48%"
    )
    assert result.finding.notes[-1] == "Partial: The period “month 4” is only partly in."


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
    assert all(words in page for words in ("selected (“a loan”)", "for “solvent”"))


def test_a_report_says_that_people_are_weighted():
    log = hiring_log().assign(w=1 + np.arange(500) % 4)
    page = report(Study(log, protected="sex", weight="w").audit(prediction="selected"))
    assert "weighted by “w”" in page.split("</section>")[0]


def test_lessons_leave_someone_elses_page_alone(run, tmp_path):
    (tmp_path / "index.html").write_text("my course")
    assert run("lessons", "--out", tmp_path).status == 2
    assert as_written((tmp_path / "index.html").read_text("utf-8")) == "my course"


def test_a_value_is_a_label_and_never_markup():
    log = hiring_log().replace({"female": "<i>“x”</i>"})
    page = Study(log, protected="sex").audit(prediction="selected").html().decode()
    assert cards.in_html(page).groups[0] == "sex: <i>“x”</i>"
    assert "<i>“x”" not in page


def test_a_column_and_a_group_take_display_names_that_change_no_figure(run, saved):
    flags = ["audit", saved(scored()), *FLAGS, "--score", "score", "--threshold", 900]
    names = ["--call", "SCORE=the screen", "--merge", "sex=female=Women"]
    plain, named = run(*flags, "--json").json, run(*flags, *names, "--json").json
    assert named["finding"]["ratio"] == plain["finding"]["ratio"]
    assert re.search(r"“the screen” cut at.*Women +\d", run(*flags, *names).out, re.S)
    result = study(scored(), call={"score": "the screen"}).audit(score="score", threshold=900)
    assert "“the screen”: decisions already made" in report(result)
    assert {"score=the screen", "score"} <= set(repeating_command(result))


def test_the_data_page_names_a_band_and_a_column():
    visit = uploaded(scored(), score="score")
    visit.assign(protected=("age",), bands=(Bands("age", (40,)),))
    app = shown(visit, "data", **{"data part": "Display names"})
    widget(app, "text_input", "Call that group").set_value("Younger").run()
    widget(app, "selectbox", "A column").set_value("score").run()
    widget(app, "text_input", "Call that column").set_value("the screen").run()
    assert re.search("made: “the screen” .*>Younger”", text(shown(visit, "audit")), re.S)
    assert visit.settings.roles.naming_group("age", "Younger", "").merges == ()


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked",
    [
        ["audit", "--score", "score", "--threshold", 900, "--within", "team"],
        ["audit", "--amount", "score", "--within", "team"],
        ["tradeoff", "--today", "score", "--today-threshold", 900, "--alternatives"],
        ["shift", "--ignore", "score", "--new-where", "team=sales"],
    ],
)
def test_the_terminal_fits_80_columns_and_says_its_finding_once(run, saved, monkeypatch, asked):
    monkeypatch.setenv("COLUMNS", "80")
    ran = run(asked[0], saved(scored(800)), *FLAGS, *asked[1:])
    assert (ran.status, max(map(len, (ran.out + ran.err).splitlines())) <= 80) == (0, True)
    said = " ".join((ran.out + ran.err).split())
    assert said.count(said[:60]) == 1


@pytest.mark.parametrize(
    ("c", "share", "label"),
    [
        (1, 1, "no constraint"),
        (0.1, 0.25, "c = 0.1"),
        (0, 0, "c = 0"),
        (None, -1, "c = 0, remaining gap closed 100%"),
        (None, 0.25, "gap closed 75%"),
        (None, 0, "gap closed 100%"),
    ],
)
def test_a_setting_is_named_by_c_or_by_the_gap_that_it_closes(c, share, label):
    assert point_label(Point(c, share)) == label


@pytest.mark.parametrize(("people", "gap"), [(40, 0.1), (4000, 0.3)])
def test_no_advice_calls_it_well_unless_it_meets(people, gap):
    is_b, luck = np.arange(people) % 2, np.arange(people) // 2 % 20 / 20
    log = pd.DataFrame({"sex": np.where(is_b, "b", "a"), "hired": 1 * (luck < 0.5 - gap * is_b)})
    result = Study(log, protected="sex").audit(prediction="hired")
    assert result.finding.verdict != "meets"
    assert re.search(r"Next:</b> (Do not take this for a pass|Compare people)", report(result))


@pytest.mark.slow
def test_a_per_cent_of_100_is_refused_in_per_cent():
    (visit := uploaded(applicants())).operate_at(OperatingPoint(rate=0.5))
    app = tell_slider(shown(visit), "second", text="100")
    assert "under 100, such as 80" in slider_states(app)[1]["refusal"]


def test_no_two_boxes_share_a_label():
    (visit := uploaded(applicants())).assign(protected=("sex", "team"))
    app = shown(visit, "data", **{"data part": "Groups"})
    labels = [each.label for each in (*app.selectbox, *app.multiselect)]
    assert len(set(labels)) == len(labels)
    assert {"Reference group for `sex`", "Means no answer for `team`"} <= set(labels)


def test_skip_keeps_the_answers_that_are_complete():
    (visit := Visit()).open_upload(Upload("a.csv", scored().to_csv(index=False).encode()))
    answers = Answers.suggested(visit.table).asking(Question.FAIR)
    answers = replace(answers, compared=("team",), references=(Reference("team", "sales"),))
    answers = answers.picking(visit.table, "hired", as_outcome=True)
    visit.skip(answers.picking(visit.table, "score", as_outcome=False))  # its cut is not given
    roles = visit.settings.roles
    assert (roles.label, roles.protected, roles.references) == (
        "hired",
        ("team",),
        answers.references,
    )
    assert (visit.is_asking, roles.audited) == (False, None)


def test_a_study_that_lacks_its_data_names_its_own_table():
    saving.reopen(opened := Visit(), saving.saved(uploaded(applicants()), with_data=False))
    assert (opened.title, Visit().title in text(shown(opened, "review"))) == ("people.csv", False)


def test_late_outcomes_join_by_a_key_of_another_name(run, saved):
    log = monthly_log(3, 300)
    late = saved(log[["id", "repaid"]].rename(columns={"id": "Loan no"}), "late.csv")
    flags = ["--period", "date", "--every", "month", "--score", "score", "--threshold", 0.5]
    flags += ["--protected", "group", "--label", "repaid", "--positive", "yes", "--json"]
    whole = run("monitor", saved(log), *flags).json["periods"]
    bare = saved(log.drop(columns="repaid"), "bare.csv")
    joined = run("monitor", bare, *flags, "--labels", late, "--key", "id=loan no").json["periods"]
    assert [each["scorecard"] for each in joined] == [each["scorecard"] for each in whole]


@pytest.mark.slow
def test_charts_need_no_groups():
    plain = study(people := scored(), protected=())
    log = lender(monthly_log(3, 300), protected=())
    results = [
        plain.audit(score="score", threshold=900),
        plain.tradeoff(new=people.sample(300, random_state=0)),
        log.monitor(score="score", threshold=0.5, period="date", every="month"),
    ]
    assert all(each.plot().data and each.html() for each in results)


@pytest.mark.parametrize(
    ("gap", "advice"),
    [(0.1, "a statistically significant difference remains"), (0, "Check again when")],
)
def test_a_real_gap_within_the_target_is_not_waved_through(gap, advice):
    is_b, luck = np.arange(4000) % 2, np.arange(4000) // 2 % 20 / 20
    log = pd.DataFrame({"sex": np.where(is_b, "b", "a"), "hired": 1 * (luck < 0.85 - gap * is_b)})
    result = Study(log, protected="sex").audit(prediction="hired")
    assert (result.finding.verdict, advice in report(result)) == ("meets", True)


PRIVATE_WORDS = re.compile(
    r"\b(strictness|(?<!--)favoured|rated|beyond chance|turned round|today['’]s process"
    r"|turns? out well)\b",
    re.IGNORECASE,
)


def private_words_in(page):
    """Return each with the words around it."""
    words = " ".join(html.unescape(page.replace(get_plotlyjs(), "")).split())
    return [words[max(at.start() - 60, 0) : at.end() + 20] for at in PRIVATE_WORDS.finditer(words)]


def everything_on(app):
    """Return all that the browser is sent: text, labels, options, tooltips and charts."""
    sent = [MessageToDict(node.proto) for node in app.main if node.proto is not None]
    return " ".join(strings_in(sent))


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)
    elif isinstance(value, dict):  # a widget's id holds its key, which nobody sees
        yield from strings_in([item for field, item in value.items() if field != "id"])


@pytest.mark.slow
def test_the_search_for_private_words_spares_flags_and_sees_the_whole_page():
    page = "--favoured --beyond-chance generated <th>Favoured</th> today&#x27;s\n process"
    assert len(private_words_in(page)) == 2
    seen = everything_on(shown(uploaded(applicants())))
    for words in ("Who is selected", "Match the base rate", "Covariance threshold", "people.csv"):
        assert words in seen


@pytest.fixture
def busy_visit():
    """One for which every page has something to show."""
    loans = lending(1200).assign(month=["2024-01", "2024-02", "2024-03"] * 400)
    visit = uploaded(loans)
    visit.assign(label="repaid", positive=("yes",), protected=("group",))
    visit.set_current_process(Today("score", is_score=True, threshold=620))
    visit.watch(period="month")
    return visit


@pytest.mark.slow
@pytest.mark.parametrize("page", ["data", "audit", "shift", "monitor"])
def test_no_tab_uses_our_old_private_words(busy_visit, page):
    if page == "shift":
        busy_visit.open_new(None, Where("month", ("2024-03",)))
    app = shown(busy_visit, page)
    for name in app.session_state[f"{page} part names"]:
        app.session_state[f"{page} part"] = name
        assert not app.run().exception
        assert private_words_in(everything_on(app)) == []


@pytest.mark.slow
def test_trade_off_review_and_the_report_use_none_of_our_old_private_words(busy_visit):
    pin(busy_visit, "tight", 0)
    pin(busy_visit, "as it is", page="audit")
    pages = []
    for view in ("figures", "inside", "person"):
        busy_visit.select(shows=view)
        pages.append(shown(busy_visit))
    busy_visit.seek(is_shown=True)
    pages += [shown(busy_visit), shown(busy_visit, "review")]
    assert private_words_in(" ".join(map(everything_on, pages))) == []
    assert private_words_in(report(busy_visit)) == []


@pytest.mark.slow
def test_no_lesson_uses_our_old_private_words(run, tmp_path):
    assert run("lessons", "--out", tmp_path).status == 0
    pages = [path.read_text("utf-8") for path in tmp_path.glob("*.html")]
    assert len(pages) == 1 + len(LESSONS)
    assert private_words_in(" ".join(pages)) == []
