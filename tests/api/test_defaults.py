"""One set of defaults, for the page, the commands and Python."""

import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fairshift import Study
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.shift.fitting import fit_weighted
from tests.people import FLAGS, applicants, berkeley, codes, decided, lopsided, study
from tests.visits import repeating_command, sheet, shown, uploaded, widget


def features(frame, model="logistic", **roles):
    return study(frame, **roles).tradeoff(model=model).to_dict()["features"]


def sorted_by_outcome(rows=600):
    return applicants(rows).sort_values("hired").assign(applicant=np.arange(rows) * 3 + 100)


@pytest.mark.slow
def test_an_id_is_never_a_feature_unless_asked(run, saved):
    people = sorted_by_outcome()
    plain, used = (study(people, use=use).tradeoff() for use in (None, "applicant"))
    assert plain.points.accuracy.iloc[-1] < 0.85 < 0.95 < used.points.accuracy.iloc[-1]
    assert "“applicant” (an identifier) (--use)" in run("tradeoff", saved(people), *FLAGS).err
    assert "--use applicant" in shlex.join(repeating_command(used.at(point=3)))
    assert run("tradeoff", saved(people), *FLAGS, "--use", "sex").status == 2


RNG = np.random.default_rng(0)
WORDS = [a + b for a in ("Ka", "Lo", "Mi", "Ne", "Ru", "So") for b in ("bar", "del", "fin", "mor")]
PEOPLE = [f"{first} {last}son" for first in WORDS for last in WORDS][:300]


@pytest.mark.parametrize(
    ("name", "values", "is_learnt"),
    [
        ("income", np.sort(RNG.choice(200_000, 300, replace=False)), True),
        ("white_blood_cells", RNG.integers(4, 12, 300), True),
        ("white_collar", RNG.integers(0, 2, 300), True),
        ("race_time", RNG.normal(size=300), False),
        ("key_rate", RNG.normal(size=300), True),
        ("department_name", RNG.choice(WORDS[:12], 300), True),
        ("automobile_make", RNG.choice(PEOPLE[:55], 300), True),
        ("product_name", RNG.choice(PEOPLE[:55], 300), True),
        ("DAYS_ID_PUBLISH", RNG.integers(0, 900, 300), True),
        ("case no", np.sort(RNG.choice(200_000, 300, replace=False)), False),
        ("Unnamed: 0", np.arange(300), False),
        ("is_female", RNG.integers(0, 2, 300), False),
        ("applicant_race_1", RNG.choice(["a", "b", "c"], 300), False),
        ("prob_black", RNG.random(300), False),
        ("first name", RNG.choice(WORDS, 300), False),
        ("who", PEOPLE, False),
        ("colour", RNG.choice(["Black", "White"], 300), False),
        ("status", RNG.choice(["male single", "female married", "other"], 300), False),
        ("paint", RNG.choice(["black", "white", "red", "blue", "silver"], 300), True),
    ],
)
def test_which_columns_are_left_out(name, values, is_learnt):
    assert (name in features(applicants(300).assign(**{name: values}))) is is_learnt


@pytest.mark.slow
def test_a_pipeline_keeps_the_columns_that_it_names_and_no_id_that_it_does_not():
    people = sorted_by_outcome().assign(male=lambda rows: 1 * (rows.sex == "male"))

    def picking(columns):
        return make_pipeline(
            make_column_transformer((StandardScaler(), columns)), LogisticRegression()
        )

    assert "male" in features(people, picking(["years", "male"]))
    numbers = picking(make_column_selector(dtype_include="number"))
    assert not {"male", "applicant"} & set(features(people.dropna(), numbers))


def test_a_trait_that_is_no_longer_compared_does_not_become_a_feature():
    visit = uploaded(applicants())
    widget(shown(visit, "data"), "multiselect", "Protected attributes").set_value(["team"]).run()
    assert "sex" not in build_cohort_to_fit(visit.sources, visit.settings).inputs


@pytest.mark.slow
def test_a_lopsided_table_holds_the_labels_rate_and_says_so(run, saved):
    people = lopsided(3000, 0.95)
    result = study(people).tradeoff()
    assert result.points.favourable_rate.iloc[0] == pytest.approx(0.95, abs=0.015)
    assert "rate_held" in codes(result.notices)
    assert "rate_held" in codes(study(people).shift(lopsided(900, 0.95, seed=1)).notices)
    fixed = study(people).tradeoff(threshold=0.5)
    assert fixed.points.favourable_rate.iloc[0] > 0.99
    assert "rate_held" not in codes(fixed.notices)


@pytest.mark.slow
@settings(max_examples=6)
@given(st.sampled_from([0.06, 0.5, 0.93]), st.integers(0, 9), st.booleans())
def test_the_page_and_study_get_the_same_figures(share, seed, has_id):
    people = lopsided(500, share, seed).assign(religion=np.arange(500) % 3)
    people = people.assign(person_id=np.arange(500) // 2) if has_id else people
    page = sheet(shown(uploaded(people)), "The frontier as CSV")
    own = study(people).tradeoff()
    cells, gaps = ["tp", "fp", "fn", "tn"], ["opportunity_gap", "odds_gap"]
    assert np.array_equal(page[cells], own.points[cells])
    np.testing.assert_allclose(page[gaps], own.points[gaps])
    for at, point in enumerate(own.to_dict()["points"]):
        for each in point["scorecard"]["groups"]:
            rate = page[f"favourable_rate: sex = {each['group']}"][at]
            assert rate == pytest.approx(each["favourable_rate"])


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.06, 0.5, 0.93])
def test_the_command_and_its_repeat_get_studys_figures(share, run, saved, monkeypatch):
    path = saved(lopsided(500, share).assign(religion=np.arange(500) % 3, id=np.arange(500) // 2))
    own = study(path).tradeoff(point=7)
    ran = run("tradeoff", path, *FLAGS, "--point", 7, "--json").json
    monkeypatch.chdir(path.parent)
    again = run(*repeating_command(own), "--json").json
    assert ran["chosen"]["scorecard"] == own.to_dict()["chosen"]["scorecard"]
    assert again["chosen"]["scorecard"]["tp"] == ran["chosen"]["scorecard"]["tp"]


@pytest.mark.slow
@pytest.mark.parametrize("heading", ["patient_id", "mrn", None])
def test_repeated_people_are_not_learnt_by_heart(heading):
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(150, 4)), columns=list("abcd"))
    people = people.assign(sex=rng.choice(["f", "m"], 150), hired=rng.choice(["yes", "no"], 150))
    rows = pd.concat([people] * 10)
    if heading:  # then the rows need not be copies
        rows[list("abcd")] += rng.normal(0, 0.01, (1500, 4))
        rows[heading] = rows.index
    result = study(rows.reset_index(drop=True), ignore=heading).tradeoff(
        model="trees", threshold=0.5
    )
    assert result.points.accuracy.iloc[-1] < 0.62
    assert {"repeated_people"} & codes(result.notices)


def test_kinds_of_row_and_ids_that_restart_in_another_file_are_not_people():
    admissions = Study(berkeley(), label="decision", positive="admit", protected="sex")
    assert not {"repeated_people"} & codes(admissions.tradeoff().notices)
    old, test = (applicants(600, seed).assign(id=np.arange(600) // 2) for seed in (0, 1))
    assert study(old, test=test).tradeoff().to_dict()["rows"]["used"] == 1200


@pytest.mark.parametrize(
    "twice",
    [
        ("--favourable", "hired", "--favourable", "rejected"),
        ("--favourable", "hired", "--min-impact-ratio=0.9", "--min-impact-ratio", "0.1"),
        ("--favourable", "hired", "--call", "hired=in", "--call", "hired=out"),
        ("--favourable", "hired", "--merge", "group=A=x", "--merge", "group=A=y"),
    ],
)
def test_a_flag_that_is_given_two_values_is_refused(twice, run, saved):
    log = ("audit", saved(decided(A=(50, 99), B=(40, 99))), "--prediction", "decision")
    ran = run(*log, "--protected", "group", *twice)
    assert (ran.status, "once" in ran.err) == (2, True)
    assert run(*log, "--protected", "group", *twice[:2], *twice[:2]).status == 0


def test_a_calibrated_pipeline_is_calibrated_with_the_weights():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4000, 1))
    y = rng.random(4000) < expit(X[:, 0])
    weights = np.where(y, 1.0, 9.0)
    model = CalibratedClassifierCV(make_pipeline(StandardScaler(), LogisticRegression()))
    chances = fit_weighted(model, X, y, weights).predict_proba(X)[:, 1]
    assert np.average(chances, weights=weights) == pytest.approx(
        np.average(y, weights=weights), abs=0.01
    )
