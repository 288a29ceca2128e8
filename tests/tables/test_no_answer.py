"""Values that mean no answer, and ages that nobody has."""

import numpy as np
import pandas as pd
import pytest

from fairshift import Study, scorecard
from fairshift.people.protected import impossible_ages
from fairshift.reading.no_answer import is_usual_no_answer
from tests.people import applicants, codes, decided
from tests.visits import shown, text, uploaded, widget

LOG = ["--prediction", "decision", "--favourable", "hired", "--min-impact-ratio", 0.8]
HMDA = "Information not provided by applicant in mail, Internet, or telephone application"
NO_ANSWERS = [
    *("Race Not Available", "Decline to self-identify", "I do not wish to answer", HMDA),
    *("Unknown/Invalid", "I don’t wish to answer", "I'd rather not say", "Don't know/Refused"),
    *("PATIENT DECLINED TO ANSWER", "UNABLE TO OBTAIN", "UNKNOWN/NOT SPECIFIED", "NotStated"),
    *("prefer_not_to_say", "I choose not to disclose", "Choose not to self-identify", "Missing"),
    *(
        "9 - Unknown",
        "Not known / not stated",
        "Did not answer",
        "Asked but unknown",
        "Undisclosed",
    ),
    *(
        "Disability status unknown",
        "Declined to state",
        "No response",
        "Keine Angabe",
        "Unknown, N/A",
    ),
    "I do not wish to provide this information",
]
GROUPS = [
    "Student, not specified",
    *("Black, not specified", "Asian - unknown origin", "Hispanic, race unknown", "Other", "None"),
    *("Other/Unknown", "Not Hispanic or Latino", "Prefer to self-describe", "Not listed", "Joint"),
    *("No known disability", "Disability, not specified", "No disability declared", "Invalid"),
    *("I am not a protected veteran", "I do not identify", "X (unspecified)", "F - unknown"),
    *(
        "No religion",
        "Not sure",
        "85+ or unknown",
        "0 or missing",
        "亚裔 unknown",
        "Yes, unspecified",
    ),
    *("No, not disclosed", "Non-binary", "Race", "NA", "Unknown disability"),
]


@pytest.mark.parametrize("value", NO_ANSWERS + GROUPS)
def test_a_phrase_for_no_answer_that_names_nobody(value):
    assert is_usual_no_answer(value, "race") == (value in NO_ANSWERS)


def test_not_applicable_is_an_answer_to_some_questions():
    assert is_usual_no_answer("Not applicable", "applicant_sex_name")
    assert not is_usual_no_answer("Not applicable", "visa")


def audited(frame, column="group", **roles):
    study = Study(frame, protected=column, favourable="hired", **roles)
    return study.audit(prediction="decision", min_impact_ratio=0.8)


def sizes(result):
    groups = result.to_dict()["scorecard"]["groups"]
    return {each["group"]: each["n"] for each in groups}


@pytest.mark.parametrize("hired", [20, 190])
@pytest.mark.parametrize("value", NO_ANSWERS[:5])
def test_no_answer_is_neither_the_reference_nor_the_headline(value, hired):
    result = audited(decided(A=(240, 400), B=(220, 400), **{value: (hired, 200)}))
    assert result.scorecard.impact_ratio == pytest.approx(220 / 240)
    assert (result.meets_target, sizes(result)[value]) == (True, 200)
    assert "not_stated" in codes(result.notices)


def test_a_group_that_is_named_is_not_hidden():
    result = audited(decided(A=(240, 400), B=(220, 400), **{"Black, not specified": (60, 200)}))
    assert (result.scorecard.impact_ratio, result.meets_target) == (pytest.approx(0.5), False)


def test_one_group_and_no_answer_do_not_pass(run, saved):
    log = decided(Male=(200, 400), Unknown=(200, 400))
    command = ["audit", saved(log), *LOG, "--protected", "group"]
    ran = run(*command)
    assert ran.status == 2
    assert all(words in ran.err for words in ("mean no answer: “Unknown”", "--not-stated"))
    assert run(*command, "--not-stated", "group=").status == 0
    hired = log["decision"] == "hired"
    assert pd.isna(scorecard(hired, hired, sensitive_features=log["group"]).impact_ratio)


def test_the_page_can_count_no_answer_as_a_group():
    visit = uploaded(applicants().replace("female", "Unknown"))
    visit.assign(label="hired", positive=("yes",), protected=("sex",))
    app = shown(visit, "data", **{"data part": "Groups"})
    assert "nobody to compare with. Taken to mean no answer: “Unknown”" in text(app)
    widget(app, "button", "Count those who gave no answer as a group").click().run()
    assert "nobody to compare with" not in text(app)


def aged(odd):
    """Every age from 20 to 64 is hired at 60%, and 120 rows of the age `odd` at 5%."""
    groups = {str(age): (6, 10) for age in range(20, 65)} | {str(odd): (6, 120)}
    return decided(**groups).rename(columns={"group": "age"})


@pytest.mark.parametrize("odd", [999, -1, 126, 1985])
def test_an_impossible_age_is_in_no_band_and_moves_no_edge(odd):
    result = audited(aged(odd), "age")
    assert sizes(result) == sizes(audited(aged(""), "age"))
    assert (sizes(result)[None], result.scorecard.impact_ratio) == (120, pytest.approx(1))
    (notice,) = (each for each in result.notices if each.code == "impossible_age")
    assert f"“{odd}”, in 120 rows" in notice.message
    own = audited(aged(odd), "age", bands={"age": [40]})
    assert sizes(own) == {"under 40": 200, "40 and over": 250, None: 120}
    assert not audited(aged(odd), "age", not_stated={"age": []}).meets_target


@pytest.mark.parametrize("odd", [999, 99, 0, -1])
def test_a_number_can_be_said_to_mean_no_answer(odd, run, saved):
    ran = run(
        "audit",
        saved(aged(odd)),
        *LOG,
        "--protected",
        "age",
        "--not-stated",
        f"age={odd}",
        "--json",
    )
    found = {each["group"]: each["n"] for each in ran.json["scorecard"]["groups"]}
    assert (ran.status, found.pop(str(odd))) == (0, 120)
    assert found | {None: 120} == sizes(audited(aged(""), "age"))


def test_a_number_that_is_not_there_is_refused():
    with pytest.raises(ValueError, match="no value “998”"):
        audited(aged(99), "age", not_stated={"age": 998})


def test_an_impossible_age_among_named_bands():
    log = decided(**{"25-34": (60, 100), "35-44": (60, 100), ">74": (60, 100), "8888": (5, 100)})
    result = audited(log.rename(columns={"group": "applicant_age"}), "applicant_age")
    assert (sizes(result)[None], result.scorecard.impact_ratio) == (100, 1)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("age", np.linspace(-1.5, 3, 60)),
        ("age", [-1, 0, 1]),
        ("age", range(-20, 40)),
        ("age", range(6, 200)),
        ("age", range(9000, 25_000, 50)),
        ("age in months", [12, 60, 240]),
        ("wage", [20, 30, 40, 999]),
    ],
)
def test_other_scales_keep_everyone(column, values):
    assert not impossible_ages(pd.Series(values, name=column, dtype=float)).any()
