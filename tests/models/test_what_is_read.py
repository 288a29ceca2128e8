"""No model reads a trait, a stand-in or a name, and a frontier's figures are its model's."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from benchmarks.claims import saved as saved_worlds
from fairshift import Study, load_model
from fairshift.cohort.analysis_settings import AnalysisSettings, Sources
from fairshift.cohort.build import build_cohort_to_fit
from fairshift.people.traits import trait_of
from fairshift.reading.columns import Kind
from fairshift_datasets.examples import ADULT, EXAMPLES, load
from tests.people import FLAGS, applicants, codes, study
from tests.visits import report

RNG = np.random.default_rng(0)


def features(frame, **more):
    return study(frame, **more).tradeoff(model="logistic").to_dict()["features"]


@pytest.mark.parametrize(
    "heading",
    [
        *("national_origin", "pregnant", "marital_status", "age", "ApplicantAge", "date of birth"),
        *("sexe", "Geschlecht", "Staatsangehörigkeit", "Staatsangehoerigkeit", "Familienstand"),
        *("estado_civil", "età", "religião", "leeftijd", "płeć", "PLEC", "Kön", "civilstånd"),
        *("Grad der Behinderung", "orientation sexuelle", "is_female", "RACE2"),
    ],
)
def test_a_heading_that_names_a_trait_is_known(heading):
    assert trait_of(pd.Series([1.0, 2.0], name=heading), Kind.NUMBER)


@pytest.mark.parametrize(
    "heading",
    ["white_blood_cells", "account_age", "average", "mortgage", "Konto", "Essex", "loan origin"],
)
def test_a_heading_that_only_looks_like_one_is_not(heading):
    assert not trait_of(pd.Series([1.0, 2.0], name=heading), Kind.NUMBER)


def test_traits_are_not_read_or_given_as_reasons_unless_asked_for():
    frame = applicants()
    traits = ["sexe", "Geschlecht", "national_origin", "pregnant", "marital_status"]
    frame = frame.assign(**{each: RNG.choice(["a", "b"], len(frame)) for each in traits})
    frame["x7"] = RNG.choice(["ledig", "verheiratet", "geschieden"], len(frame))
    assert features(frame) == ["years", "test score", "team"]
    result = study(frame, use="age").tradeoff(model="logistic")
    assert result.to_dict()["features"] == ["age", "years", "test score", "team"]
    assert "reads_protected" in codes(result.notices)


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("Versicherten-Nr", RNG.choice(900_000, 600, replace=False) + 100_000),
        ("xq", RNG.choice(9_000_000_000, 600) + 1_000_000_000),
        ("Sachbearbeiter", RNG.choice(["Müller", "Öztürk", "Nowak", "Weber", "Koch"], 600)),
        ("xq", RNG.choice(["Anna Weber", "Tom Okafor", "Zhen Wu", "Maria Rossi"], 600)),
        ("xq", RNG.choice(["Weber, Anna", "Okafor, Tom", "Wu, Zhen"], 600)),
    ],
)
def test_ids_and_the_names_of_staff_are_not_read(heading, values):
    assert heading not in features(applicants().assign(**{heading: values}))


def test_jobs_and_places_are_not_taken_for_names():
    jobs = RNG.choice(["Sales Manager", "Data Analyst", "Head Chef"], 600)
    towns = RNG.choice(["New York", "San Francisco", "Santa Maria", "Los Angeles"], 600)
    assert {"job", "town"} <= set(features(applicants().assign(job=jobs, town=towns)))


def married(n=3000):
    frame = applicants(n).drop(columns="age")
    spouse = np.where(frame["sex"] == "male", "Husband", "Wife")
    return frame.assign(role=np.where(np.random.default_rng(1).random(n) < 0.4, spouse, "Alone"))


def swapped(frame):
    return frame.replace({"Husband": "Wife", "Wife": "Husband"})


@pytest.mark.slow
@pytest.mark.parametrize("model", ["additive", "logistic", "trees"])
def test_merged_values_score_alike_in_a_saved_model(model, tmp_path):
    frame = married()
    setting = study(frame).tradeoff(model=model).at(point=0)
    setting.save(tmp_path / "model.json")
    opened = load_model(tmp_path / "model.json")
    assert "role" in opened.features
    assert opened.scores(swapped(frame)).to_numpy() == pytest.approx(setting.scores(frame))
    assert "stand_in_merged" in codes(setting.notices)
    asked = study(frame, use="role").tradeoff(model=model).at(point=0)
    assert (asked.predict(swapped(frame)) != asked.predict(frame)).mean() > 0.02


def test_merged_values_score_alike_in_a_pipeline():
    columns = make_column_transformer((OneHotEncoder(), ["role"]), ("passthrough", ["years"]))
    pipeline, frame = make_pipeline(columns, LogisticRegression()), married()
    setting = study(frame).tradeoff(model=pipeline).at(point=0)
    assert setting.scores(swapped(frame)).equals(setting.scores(frame))


@pytest.mark.slow
def test_the_search_for_alternatives_reads_no_stand_in():
    frame = married(1500)
    frame["title"] = np.where(frame["sex"] == "male", "t1", "t2")
    frame["offer"] = np.where(frame["years"] > 10, "yes", "no")
    result = study(frame).tradeoff(today="offer", alternatives=True)
    for at in range(len(result.candidates)):
        setting = result.at(candidate=at)
        assert "title" not in setting.model.features
        assert setting.scores(swapped(frame)).equals(setting.scores(frame))


@pytest.mark.parametrize("usual", [0.0, np.nan])
def test_a_number_that_only_one_group_has_is_not_read(usual):
    frame = applicants(3000)
    is_away = (frame["sex"] == "female") & (RNG.random(len(frame)) < 0.2)
    frame["weeks away"] = np.where(is_away, RNG.integers(1, 52, len(frame)), usual)
    assert "weeks away" not in features(frame)


def test_a_word_that_only_one_group_has_is_not_read():
    frame = applicants(1000)
    words = [" ".join(RNG.choice([f"w{at}" for at in range(60)], 6)) for _ in frame.index]
    is_told = (frame["sex"] == "female") & (RNG.random(len(frame)) < 0.3)
    frame["note"] = np.char.add(words, np.where(is_told, " netball", ""))
    values = set(study(frame).tradeoff().at(c=0).effects()["value"])
    assert ("w1" in values, "netball" in values) == (True, False)


def test_a_mostly_male_grade_is_no_stand_in():
    frame = applicants(3000)
    is_senior = RNG.random(len(frame)) < np.where(frame["sex"] == "male", 0.2, 0.015)
    result = study(frame.assign(grade=np.where(is_senior, "senior", "junior"))).tradeoff()
    assert "grade" in result.to_dict()["features"]
    assert "stand_in_merged" not in codes(result.notices)


@pytest.mark.slow
def test_adult_gives_a_wife_no_bonus_and_names_what_it_leans_on():
    people = ADULT.frame()
    roles = {"label": "income", "favourable": "over 50K", "protected": "sex"}
    setting = Study(people, **roles).tradeoff(threshold=0.5).at(c=0)
    assert setting.scores(swapped(people)).equals(setting.scores(people))
    assert setting.finding.verdict == "fails"
    assert "“Female”" in next(n.message for n in setting.notices if n.code == "proxies_raised")


@pytest.mark.parametrize("key", [key for key, each in EXAMPLES.items() if each.roles.label])
def test_no_example_reads_a_stand_in_or_assumes_its_direction(key):
    cohort = build_cohort_to_fit(Sources(load(key)), AnalysisSettings(EXAMPLES[key].roles))
    assert (cohort.screening.requested, cohort.outcome.is_assumed) == ({}, False)


@pytest.mark.slow
def test_the_weights_of_a_shift_still_see_a_trait():
    old, new = applicants(2000), applicants(4000, seed=1).query("age < 40")
    result = study(old).shift(new)
    assert np.average(old["age"], weights=result.weights) < 35
    assert "age" not in study(old).tradeoff(new=new).to_dict()["features"]


def fair_people(n, seed):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    is_hired, sex = rng.random(n) < expit(2 * x), rng.choice(["female", "male"], n)
    return pd.DataFrame({"x": x, "z": z, "sex": sex, "hired": np.where(is_hired, "yes", "no")})


@pytest.mark.parametrize("model", ["additive", "logistic"])
@pytest.mark.parametrize("seed", range(8))
def test_the_strictest_points_figures_are_its_saved_models(seed, model):
    result = study(fair_people(3000, seed)).tradeoff(rate=0.5, model=model)
    setting, new = result.at(point=0), fair_people(40_000, 99)
    truth = (setting.predict(new) == new["hired"]).mean()
    assert truth > setting.scorecard.accuracy - 0.03
    assert len(result.points) == 51


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "model"), [(5095, "trees"), (5021, "trees"), (5010, "additive")])
def test_a_frontier_whose_first_step_strays_is_the_unconstrained_model(seed, model):
    rows, rate = (1500, 3000, 6000, 3000)[seed % 4], (0.5, "labels")[seed % 5]
    world = Study(saved_worlds.people(seed, rows, 0), label="repaid", positive=1, protected="group")
    result, new = world.tradeoff(model=model, rate=rate), saved_worlds.people(seed, 20_000, 1)
    strictest = result.at(point=0)
    truth = (strictest.predict(new) == new["repaid"]).mean()
    assert truth == pytest.approx(strictest.scorecard.accuracy, abs=0.015)
    end = "with 0% of the gap closed" if model == "trees" else "at c = "
    assert f"The frontier ends {end}" in report(strictest)
    assert result.find(min_impact_ratio=0.99).scorecard.accuracy == strictest.scorecard.accuracy


def test_a_c_past_the_end_is_fitted_and_cannot_meet():
    results = (study(fair_people(3000, seed)).tradeoff(rate=0.5) for seed in range(8))
    cut = next(each for each in results if each.points["c"].iloc[0] > 0)
    assert "ends_sooner" in codes(cut.notices)
    past = cut.at(c=0)
    assert (past.c, past.finding.passes(beyond_chance=True)) == (0, False)
    assert "refit_differs" in codes(past.notices)


@pytest.mark.slow
def test_a_fair_table_needs_no_constraint(run, saved, tmp_path):
    path, model = saved(fair_people(3000, 0).drop(columns="z")), tmp_path / "model.json"
    assert "No constraint is needed" in run("tradeoff", path, *FLAGS, "--rate", 0.5).out
    ran = run("tradeoff", path, *FLAGS, "--rate", 0.5, "--c", 0, "--save-model", model)
    assert (ran.status, model.exists()) == (2, False)


@pytest.fixture
def model(tmp_path):
    study().tradeoff().at(point=25).save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    "change",
    [
        {"years": lambda rows: 1000 * rows["years"]},
        {"test score": lambda rows: rows["test score"] / 1000},
        {"years": np.nan},
        {"team": "Vertrieb"},
    ],
)
def test_predict_refuses_a_column_that_is_wholly_unlike_its_training(change, model, run, saved):
    path = saved(applicants(30).assign(**change))
    refused = run("predict", model, path)
    assert (refused.status, refused.out) == (2, "")
    assert f"“{next(iter(change))}”" in refused.err
    assert "--any-scale" in refused.err
    assert run("predict", model, path, "--any-scale").status == 0
    assert run("predict", model, saved(applicants(30).assign(**change).head(29))).status == 0


def test_one_stray_number_is_no_other_scale(model, run, saved):
    frame = applicants(100)
    frame.loc[0, "years"] = 99_999
    assert run("predict", model, saved(frame)).status == 0


def test_predict_writes_in_the_files_own_conventions(model, run, saved):
    frame, german = applicants(50), {"sep": ";", "decimal": ","}
    out = run("predict", model, saved(frame.to_csv(index=False, **german).encode())).out
    written = pd.read_csv(io.StringIO(out), **german)
    assert written[list(frame)].equals(frame)
    assert written["fairshift_score"].to_numpy() == pytest.approx(load_model(model).scores(frame))


@pytest.mark.slow
@pytest.mark.parametrize("as_file", [False, True])
def test_a_pickled_trade_off_holds_only_what_a_refit_needs(as_file, saved):
    frame = applicants(900).assign(email=[f"p{at}@example.org" for at in range(900)], note="secret")
    frame.index = frame["email"].to_numpy()
    result = study(saved(frame) if as_file else frame, ignore="note").tradeoff(min_impact_ratio=0.8)
    data = pickle.dumps(result)
    assert b"example.org" not in data
    assert b"secret" not in data
    opened = pickle.loads(data)
    assert opened.to_dict() == result.to_dict()
    assert opened.at(c=0.0123).scorecard.accuracy == result.at(c=0.0123).scorecard.accuracy


@pytest.mark.parametrize(("women_in_west", "is_named"), [(0.5, False), (0.7, True)])
def test_a_raised_category_is_a_proxy_only_if_it_goes_with_the_group(women_in_west, is_named):
    """The constraint takes weight off income, and the richer region's contribution rises."""
    rng, size = np.random.default_rng(0), 6000
    is_woman = rng.random(size) < 0.5
    is_west = rng.random(size) < np.where(is_woman, women_in_west, 0.5)
    income = rng.normal(size=size) + is_west - is_woman
    people = pd.DataFrame(
        {
            "sex": np.where(is_woman, "female", "male"),
            "region": np.where(is_west, "west", "east"),
            "income": income.round(2),
            "hired": np.where(2 * income + is_west + rng.logistic(size=size) > 0, "yes", "no"),
        }
    )
    result = study(people).tradeoff(threshold=0.5)
    strict, free = result.at(point=5), result.at(point=len(result.points) - 1)
    now, before = (each.effects().set_index("value")["points"]["west"] for each in (strict, free))
    assert now > before + 0.1
    assert ("proxies_raised" in codes(strict.notices)) == is_named
