"""The guided start suggests only what it has evidence for, and its answers mean what they say."""

from dataclasses import replace

import pytest

from fairshift.cohort.build import build_cohort_to_fit
from fairshift.enums import ModelKind
from fairshift.metrics.operating import OperatingPoint
from fairshift.notices import InputError
from fairshift.people.roles import Where
from fairshift.questions.start.answers import Answers, ColumnAnswer, Question
from fairshift.reading.table import table_from_frame
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit
from tests import shapes
from tests.analyses.readers import (
    number,
    said,
    sheet,
    tab,
)
from tests.people import applicants, hiring_log, lending
from tests.visits import shown, text


def suggested(frame, question):
    table = table_from_frame(frame)
    return table, Answers.suggested(table).asking(question)


def started(frame, question, **changes):
    visit = Visit()
    visit.open_upload(Upload("people.csv", frame.to_csv(index=False).encode()))
    visit.start(replace(Answers.suggested(visit.table).asking(question), **changes))
    return visit


def test_a_columns_place_is_no_evidence():
    table, answers = suggested(shapes.staff(), Question.FAIR)
    assert (answers.decisions, answers.outcomes) == (None, None)
    assert answers.compared == ("sex", "HispanicLatino")
    with pytest.raises(InputError, match="Choose the column of decisions"):
        answers.check(table)


def test_race_under_another_heading_is_compared_too():
    people = applicants(300).assign(colour=["Black", "White", "White"] * 100)
    assert suggested(people, Question.FAIR)[1].compared == ("sex", "colour")


def test_an_earlier_decision_is_not_this_one_and_two_likely_columns_are_no_guess():
    assert suggested(hiring_log(), Question.FAIR)[1].decisions == ColumnAnswer("selected")
    both = hiring_log().assign(hired=lambda rows: rows["selected"])
    assert suggested(both, Question.FAIR)[1].decisions is None


def test_what_is_wanted_is_left_open_where_no_word_says():
    table, answers = suggested(shapes.bank(), Question.BETTER)
    assert (answers.outcomes, answers.compared) == (ColumnAnswer("y"), ("age",))
    with pytest.raises(InputError, match="which value of “y” a person wants"):
        answers.check(table)


def test_a_change_of_question_keeps_the_column():
    _, answers = suggested(applicants(), Question.FAIR)
    assert answers.asking(Question.BETTER).outcomes == answers.decisions
    assert answers.asking(Question.BETTER).asking(Question.FAIR) == answers


def test_no_model_learns_from_an_identifier_or_an_uncompared_sensitive_column():
    people = shapes.law_school().assign(id=range(6000))
    outcomes = ColumnAnswer("pass_bar", wanted=("1",))
    visit = started(people, Question.BETTER, outcomes=outcomes, compared=("race",))
    assert visit.settings.roles.protected == ("race",)
    assert not {"id", "male"} & set(build_cohort_to_fit(visit.sources, visit.settings).inputs)


@pytest.mark.parametrize("is_default", [False, True])
@pytest.mark.parametrize("wants_high", [False, True])
@pytest.mark.parametrize("has_outcomes", [False, True])
def test_those_on_the_wanted_side_of_a_score_are_the_favoured(is_default, wants_high, has_outcomes):
    loans = lending(1000)
    loans = loans.assign(
        outcome=(loans.pop("repaid") == ("no" if is_default else "yes")).astype(int)
    )
    score = ColumnAnswer("score", True, wants_high=wants_high, cut=OperatingPoint(650))
    outcomes = (
        ColumnAnswer("outcome", wanted=("0" if is_default else "1",)) if has_outcomes else None
    )
    visit = started(loans, Question.FAIR, decisions=score, outcomes=outcomes)
    figures = tab(visit, "audit", "Who is selected?").dataframe[0].value.set_index("Group")
    is_favoured = (loans["score"] >= 650) == wants_high
    assert figures["Selected"].to_dict() == is_favoured.groupby(loans["group"]).sum().to_dict()


@pytest.mark.parametrize("wants_high", [False, True])
def test_a_numeric_outcome_is_cut(wants_high):
    exam = shapes.exam()
    marks = ColumnAnswer("Combine", True, wants_high=wants_high, cut=OperatingPoint(70))
    visit = started(exam, Question.BETTER, outcomes=marks)
    page = said(tab(visit, "data", "Groups"))
    base_rate = "Favourable outcome (95% CI)"
    groups = sheet(page, base_rate)[["People", base_rate]].map(number)
    favoured = groups.prod(axis=1).round()
    assert favoured[groups.index[0]].sum() == (56 if wants_high else 62)
    assert f"Share with the outcome “Combine {'70 or more' if wants_high else 'under 70'}”" in page


def test_answering_again_keeps_a_filter_and_drops_what_needed_todays_score():
    score = ColumnAnswer("score", True, wants_high=True, cut=OperatingPoint(rate=0.6))
    visit = started(lending(1000), Question.BETTER, decisions=score)
    visit.assign(keep=(Where("group", ("A", "B")),))
    visit.adjust(model=ModelKind.ADJUSTED)
    visit.start(Answers.suggested(visit.table).asking(Question.BETTER))
    assert (visit.settings.model, visit.view.seeking.is_shown) == (ModelKind.ADDITIVE, False)
    assert (visit.settings.roles.today, len(visit.settings.roles.keep)) == (None, 1)


def test_an_outcome_never_passes_for_the_decision():
    table, answers = suggested(lending(300), Question.FAIR)
    assert (answers.decisions, answers.outcomes.column) == (None, "repaid")
    assert answers.picking(table, "repaid", as_outcome=False).outcomes is None


@pytest.mark.parametrize(
    "changes",
    [
        {"decisions": ColumnAnswer("score", True, wants_high=False, cut=OperatingPoint(rate=0.6))},
        {"outcomes": ColumnAnswer("repaid", wanted=("no",), words="a write-off")},
        {"outcomes": ColumnAnswer("debt", True, wants_high=False, cut=OperatingPoint(0.5))},
    ],
)
def test_the_guide_reopens_on_what_is_set_and_changes_none_of_it(changes):
    visit = started(lending(500), Question.BETTER, **changes)
    visit.take_roles(visit.settings.roles.protecting(["group", "postcode"]))
    before = visit.settings
    visit.ask(Question.BETTER)
    assert all(getattr(visit.answers, name) == pick for name, pick in changes.items())
    visit.start(visit.answers)
    assert visit.settings == before


def test_a_second_file_keeps_the_audits_threshold():
    score = ColumnAnswer("score", True, wants_high=True, cut=OperatingPoint(650))
    visit = started(lending(300), Question.FAIR, decisions=score, within=("debt",))
    visit.open_upload(Upload("next.csv", lending(300, 1).to_csv(index=False).encode()))
    assert (visit.view.column_point("score").threshold, visit.view.audit.within) == (650, ("debt",))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"period": "test score"}, "too many values for each to be a period"),
        ({"period": "hired"}, "chosen twice"),
        ({"decisions": ColumnAnswer("years", wanted=("8",))}, "over 100 values"),
    ],
)
def test_a_senseless_column_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        started(applicants(), Question.CHANGED, **changes)


def test_the_trade_off_asks_whom_to_compare_even_with_a_new_population():
    visit = started(applicants(), Question.HOLDS, compared=())
    visit.open_new(None, Where("team", ("sales",)))
    assert "needs to know whom to compare" in text(shown(visit))
