"""A number is an amount, which a range can filter, or only a code."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from streamlit.testing.v1 import AppTest

from fairshift.notices import InputError
from fairshift.people.codes import is_named_as_code, predicts_as_code
from fairshift.people.roles import Where
from fairshift.questions.start.answers import Question
from fairshift_dashboard.uploads import Upload
from fairshift_dashboard.visit import Visit
from tests.people import applicants, codes, study
from tests.visits import shown, uploaded, widget

PEOPLE = applicants().assign(age=lambda rows: rows["age"].mask(rows.index < 9))


@pytest.mark.parametrize(
    ("given", "query"),
    [
        (">=30", "age >= 30"),
        ("< 30", "age < 30"),
        ("30..60", "30 <= age <= 60"),
        ("29.5..", "age >= 29.5"),
        ("-1 .. 40.5", "age <= 40.5"),
        ([">=30", "<60"], "30 <= age < 60"),
        (["<30", ">60"], "age < 30 or age > 60"),
        (["20..25", 40, "60.."], "20 <= age <= 25 or age == 40 or age >= 60"),
    ],
)
def test_a_range_keeps_the_rows_that_pandas_would(given, query):
    marked = PEOPLE.assign(wanted=1 * PEOPLE.eval(query))
    kept = study(marked, where={"age": given}).audit(prediction="wanted", favoured=1).scorecard
    assert (kept.n, kept.favourable_rate) == (marked["wanted"].sum(), 1)


def test_a_range_on_the_command_line_and_on_the_data_page(run, saved):
    flags = ["--prediction", "hired", "--protected", "sex", "--where", "age=>=30"]
    kept = f"keeps {(PEOPLE['age'] >= 30).sum()} of 600"
    assert kept in run("audit", saved(PEOPLE), *flags, "--json").out
    visit = uploaded(PEOPLE)
    visit.assign(keep=(Where("age", (">=30",)),))
    visit.open_upload(Upload("next.csv", applicants(seed=1).to_csv(index=False).encode()))
    control = widget(
        shown(visit, "data", **{"data part": "Filter and split"}), "multiselect", "Values to keep"
    )
    assert (control.value, control.proto.accept_new_options) == ([">=30"], True)


def test_a_backward_range_is_refused_and_among_words_a_sign_is_a_word():
    with pytest.raises(InputError, match="lower end first"):
        study(where={"age": "60..30"}).audit(prediction="hired")
    people = applicants().assign(band=[">50", "<=50"] * 300)
    result = study(people, where={"band": ">50"}).audit(prediction="hired")
    assert result.scorecard.n == 300


def branches(n=2000, seed=0):
    rng = np.random.default_rng(seed)
    unit = rng.integers(0, 20, n)
    hired = rng.random(n) < expit(rng.normal(size=20)[unit])
    return applicants(n, seed).assign(
        unit=unit, zip=rng.integers(10_000, 10_030, n), hired=np.where(hired, "yes", "no")
    )


def test_a_name_can_suggest_codes():
    named = ["zip", "Branch", "dept_no", "jobCode", "STATE"]
    amounts = ["age", "lines_of_code", "years_in_state", "branch_size", "n_site", "estate"]
    assert [n for n in named + amounts if is_named_as_code(pd.Series([1.0, 2, 3], name=n))] == named
    assert not is_named_as_code(pd.Series([1.5, 2, 3], name="zip"))


def test_most_codes_predict_as_codes():
    tables = (branches(seed=seed) for seed in range(40))
    found = [
        predicts_as_code(t["unit"].astype(float), t["hired"].eq("yes").to_numpy()) for t in tables
    ]
    assert np.mean(found) >= 0.9


@pytest.mark.parametrize("seed", range(10))
def test_an_amount_of_any_plain_shape_does_not(seed):
    people, rng = applicants(2000, seed), np.random.default_rng(seed)
    age = people["age"].astype(float)
    for worth in (0 * age, (age - 44) / 8, 1 - ((age - 44) / 12) ** 2, 3.0 * (age > 50) - 2):
        assert not predicts_as_code(age, (rng.random(len(age)) < expit(worth)).to_numpy())


def test_likely_codes_are_named_with_the_remedy_wherever_they_are_read_as_amounts():
    def named(result):
        return [str(each) for each in result.notices if each.code == "looks_like_codes"]

    unit, zip_code = named(study(branches()).tradeoff())
    assert ("“unit”" in unit, "“zip”" in zip_code, "categorical=" in unit) == (True, True, True)
    assert not named(study(branches(), categorical=["unit", "zip"]).tradeoff())
    assert named(study(branches()).audit(prediction="hired", within="unit")) == [unit]
    assert named(study(branches(), protected="zip").audit(prediction="hired")) == [zip_code]


def test_a_persons_repeated_rows_make_no_code_of_their_pay():
    people = applicants(150).assign(person=range(150), pay=lambda rows: rows["test score"] // 1)
    result = study(pd.concat([people] * 10), person="person").tradeoff()
    assert "looks_like_codes" not in codes(result.notices)


def test_the_guided_start_asks_which_are_codes():
    visit = Visit()
    visit.open_upload(Upload("people.csv", branches().to_csv(index=False).encode()))
    visit.ask(Question.BETTER)
    app = AppTest.from_string(
        "from fairshift_dashboard.views.data.start import start_page; start_page()",
        default_timeout=120,
    )
    app.session_state["visit"] = visit
    control = widget(app.run(), "multiselect", "Which of these numbers are only codes?")
    assert control.options == ["unit", "zip"]
    control.select("unit").run()
    visit.start(visit.answers)
    assert visit.settings.roles.categorical == ("unit",)
