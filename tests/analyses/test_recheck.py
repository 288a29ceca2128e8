"""A signed review on a new table."""

import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binomtest

from fairshift import Study, recheck
from fairshift.enums import Notion
from fairshift.metrics.standard import Standard
from fairshift.questions.review.review import Review
from fairshift.study_file import read_study, study_bytes
from tests.people import applicants
from tests.signing import save_study, signed_review
from tests.visits import report

FILES = Path(__file__).parents[1] / "storage" / "files"
ROLES = {"label": "hired", "positive": "yes", "favourable": "yes", "protected": "sex"}
OLD = applicants(3000).drop(columns="age")
NEW = applicants(3000, seed=1).drop(columns="age")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("recheck")


@pytest.fixture(scope="module")
def settings(folder):
    OLD.to_csv(folder / "old.csv", index=False)
    study = Study(folder / "old.csv", **ROLES)
    frontier = study.tradeoff(model="logistic", rate=0.5)
    return {
        "Fair": frontier.at(point=0),
        "Plain": frontier.at(point=len(frontier.points) - 1),
        "Test": study.audit(score="test score", threshold=1500),
    }


@pytest.fixture(scope="module")
def review(settings):
    return signed_review(settings, "Fair")


@pytest.fixture(scope="module")
def study(review, folder):
    return save_study(folder / "review.fairshift", review)


@pytest.fixture
def sign(tmp_path):
    return lambda review: save_study(tmp_path / "other.fairshift", review)


def pins(result):
    return {pin["name"]: pin for pin in result.to_dict()["pins"]}


@pytest.mark.slow
def test_each_pin_decides_as_it_was_saved_and_the_study_is_left_alone(settings, study, run, saved):
    before = study.read_bytes()
    ran = run("recheck", study, saved(NEW), "--json")
    by_name = {pin["name"]: pin for pin in ran.json["pins"]}
    selected = {name: settings[name].predict(NEW) == "yes" for name in ("Fair", "Plain")}
    selected["Test"] = NEW["test score"] >= 1500
    for name, decisions in selected.items():
        rates = decisions.groupby(NEW.sex).mean()
        assert by_name[name]["new"]["impact_ratio"] == pytest.approx(rates.min() / rates.max())
        assert by_name[name]["new"]["tp"] == (decisions & (NEW.hired == "yes")).sum()
        assert by_name[name]["signed"]["tp"] == settings[name].scorecard.tp
    assert [pin["finding"]["verdict"] for pin in by_name.values()] == ["meets", "fails", "meets"]
    assert [pin["is_chosen"] for pin in by_name.values()] == [True, False, False]
    assert by_name["Plain"]["paired"]["gain"] == (selected["Plain"] & ~selected["Fair"]).sum()
    assert (ran.status, study.read_bytes()) == (0, before)


def test_a_change_has_newcombes_interval_corrected_for_every_change(study):
    by_name = pins(recheck(study, NEW))
    level = 1 - 0.05 / sum(len(pin["changes"]) for pin in by_name.values())
    pin = by_name["Fair"]
    old, new = (binomtest(pin[at]["tp"] + pin[at]["tn"], pin[at]["n"]) for at in ("signed", "new"))
    old_ci, new_ci = (test.proportion_ci(level, "wilson") for test in (old, new))
    change = new.statistic - old.statistic
    low = change - np.hypot(new.statistic - new_ci.low, old_ci.high - old.statistic)
    assert pin["changes"]["accuracy"]["value"] == pytest.approx(change)
    assert pin["changes"]["accuracy"]["low"] == pytest.approx(low)
    assert not any(c["is_beyond_chance"] for p in by_name.values() for c in p["changes"].values())


@pytest.mark.slow
def test_a_gap_that_opens_fails_and_is_significant(study, run, saved):
    drifted = NEW.assign(**{"test score": NEW["test score"] - 400 * (NEW.sex == "female")})
    ran = run("recheck", study, saved(drifted))
    assert (ran.status, "FAILS" in ran.out, "Not met" in ran.err) == (3, True, True)
    change = pins(recheck(study, drifted))["Fair"]["changes"]["impact_ratio"]
    assert (change["is_beyond_chance"], change["high"] < 0, change["group"]) == (
        True,
        True,
        "female",
    )


@pytest.mark.slow
@pytest.mark.parametrize("table", [NEW.drop(columns="hired"), NEW.assign(hired=None)])
def test_only_parity_does_without_outcomes(review, study, sign, table):
    result = recheck(study, table)
    assert result.meets_target
    assert pins(result)["Fair"]["changes"]["accuracy"]["value"] is None
    finding = recheck(sign(replace(review, standard=Standard(Notion.OPPORTUNITY))), table).finding
    assert (finding.verdict, finding.cause) == ("cannot_tell", "missing_outcomes")


def test_another_librarys_frame_gives_the_same_figures(study):
    assert pins(recheck(study, pl.from_pandas(NEW).lazy())) == pins(recheck(study, NEW))


def test_a_respelt_outcome_is_no_negative(study):
    result = recheck(study, NEW.replace({"hired": {"yes": "taken on"}}))
    assert pins(result)["Fair"]["new"]["unlabelled"] == (NEW.hired == "yes").sum()
    assert "unreadable_cells" in {notice.code for notice in result.notices}


def test_with_nothing_chosen_several_pins_do_not_pass(settings, sign, run, saved):
    both_meet = {name: settings[name] for name in ("Fair", "Test")}
    ran = run("recheck", sign(signed_review(both_meet)), saved(NEW))
    assert (ran.status, "none is chosen" in ran.err) == (3, True)
    assert recheck(sign(signed_review({"Fair": settings["Fair"]})), NEW).meets_target


@pytest.mark.slow
def test_the_output_of_predict_is_rechecked_unless_it_is_the_signed_rows(
    settings, study, folder, run, saved, tmp_path
):
    model, out = tmp_path / "model.json", tmp_path / "out.csv"
    settings["Fair"].save(model)
    run("predict", model, saved(NEW), "--out", out)
    assert "fairshift recheck" in run("predict", model, out).err
    assert "recheck" in run("audit", "--help").out
    assert run("recheck", study, out).status == 0
    run("predict", model, folder / "old.csv", "--out", out)
    for table in (folder / "old.csv", out, saved(OLD.drop(columns="hired")[::-1])):
        ran = run("recheck", study, table)
        assert (ran.status, "not held out" in ran.err) == (3, True)


def test_a_copy_of_the_signed_rows_is_known_when_only_some_were_held_out(sign):
    dated = OLD.assign(day=pd.date_range("2020-01-01", periods=len(OLD)))
    setting = Study(dated, **ROLES, latest="day").tradeoff(model="logistic", rate=0.5).at(point=0)
    result = recheck(sign(signed_review({"Fair": setting})), dated.assign(note="copy"))
    assert "not held out" in result.finding.sentence


def test_a_pin_that_cannot_be_scored_does_not_stop_the_others(study, run, saved):
    ran = run("recheck", study, saved(NEW.drop(columns="years")), "--json")
    fair, _, test = ran.json["pins"]
    assert (ran.status, fair["new"], test["finding"]["verdict"]) == (3, None, "meets")
    assert "years" in fair["problem"]
    ran = run("recheck", study, saved(NEW.drop(columns="sex")))
    assert (ran.status, "sex" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("changed", "why"),
    [
        ({"years": None}, "wholly unlike"),
        ({"test score": NEW["test score"] + 900}, "nearly everyone"),
    ],
)
def test_a_broken_column_never_passes(review, sign, changed, why):
    lenient = replace(review, standard=Standard(min_impact_ratio=0.3))
    assert why in recheck(sign(lenient), NEW.assign(**changed)).finding.sentence


def test_groups_stay_as_signed(sign):
    old, new = applicants(3000), applicants(3000, seed=1)
    new["age"] += 6
    roles = {"protected": ["age", "team"], "reference": {"team": "plant"}, "where": {"sex": "male"}}
    audit = Study(old, **ROLES | roles).audit(score="test score", threshold=1400)
    study = sign(signed_review({"Test": audit}))
    pin = pins(recheck(study, new))["Test"]
    signed, now = (pd.DataFrame(pin[at]["groups"]) for at in ("signed", "new"))
    assert now.group.tolist() == signed.group.tolist()
    edge = int(now.group[0].removeprefix("under "))
    assert now.n[0] == ((new.age < edge) & (new.sex == "male")).sum()
    assert now.group[now.is_reference & (now.attribute == "team")].tolist() == ["plant"]
    assert pin["finding"]["verdict"] == "meets"

    for team in ("sales", "plant"):
        finding = recheck(study, new[new.team != team]).finding
        assert (finding.verdict, team in finding.sentence) == ("cannot_tell", True)
    with pytest.raises(ValueError, match="covers only rows"):
        recheck(study, new[new.sex == "female"])


def test_a_decision_that_was_not_signed_could_be_either(sign):
    def decided(frame):
        return frame.assign(offer=np.where(frame["test score"] > 1500, "made", "declined"))

    audit = Study(decided(OLD), protected="sex", favourable="made").audit(prediction="offer")
    study, new = sign(signed_review({"Offers": audit})), decided(NEW)
    assert recheck(study, new).meets_target
    new.loc[(new.offer == "declined") & (new.sex == "male") & (new.team != "sales"), "offer"] = "b"
    assert "third value" in recheck(study, new).finding.sentence


@pytest.mark.slow
def test_a_report_and_a_pickle_name_no_small_group(study):
    table = NEW.copy()
    table.loc[:1, "sex"] = "Zebulon"
    table.loc[5, "team"] = "Quentin"
    result = recheck(study, table)
    page = report(result)
    assert ("Zebulon" in page, "Quentin" in page, "Signed" in page) == (False, False, True)
    opened = pickle.loads(pickle.dumps(result))
    assert opened.to_dict()["pins"] == result.to_dict()["pins"]
    assert (opened.finding.verdict, bool(opened.plot().data)) == (result.finding.verdict, True)


@pytest.mark.parametrize("name", ["study-v1", "study-v2", "today-v2", "study-v3", "chances-v3"])
def test_an_old_study_keeps_its_groups_and_does_not_pass_on_its_own_rows(name, saved):
    path = FILES / f"{name}.fairshift"
    result = recheck(path, saved(read_study(path.read_bytes()).table.data))
    for pin in pins(result).values():
        signed, new = ([each["group"] for each in pin[at]["groups"]] for at in ("signed", "new"))
        assert (new, pin["finding"]["verdict"] == "meets") == (signed, False)
    assert "not held out" in report(result)


@pytest.mark.parametrize(
    ("roles", "asked"),
    [
        ({"protected": ["sex", "team"], "intersect": True, "weight": "w"}, {}),
        ({"count": "w", "protected": "team", "merge": {"team": {"plant": "sales"}}}, {}),
        ({"label": "years", "positive": "<9", "favourable": ">=9"}, {"low_is_positive": True}),
        ({"label": None, "positive": None, "favourable": "low"}, {"low_is_positive": True}),
        ({"count": "w"}, {"score": None, "threshold": None, "selected": "some"}),
    ],
)
def test_a_column_is_counted_as_its_audit_would_count_it(sign, roles, asked):
    def audited(frame):
        study = Study(frame, **ROLES | roles)
        return study.audit(**{"score": "test score", "threshold": 1500} | asked)

    old, new = (
        frame[:400].assign(w=np.arange(400) % 4 + 1, some=lambda f: 1 * (f.years > 9))
        for frame in (OLD, NEW)
    )
    result = recheck(sign(signed_review({"Own": audited(old)})), new)
    expected = audited(new).to_dict()["scorecard"]
    scorecard = pins(result)["Own"]["new"]
    for key in ("n", "tp", "favourable_rate", "impact_ratio"):
        assert scorecard[key] == pytest.approx(expected[key])
    interval = expected["intervals"]["impact_ratio"]
    assert scorecard["intervals"]["impact_ratio"] == pytest.approx(interval)


def test_with_one_group_left_it_cannot_tell(study, run, saved, tmp_path):
    ran = run("recheck", study, saved(NEW[NEW.sex == "male"]), "--report", tmp_path / "r.html")
    assert (ran.status, "CANNOT TELL" in ran.out, "female" in ran.out) == (3, True, True)
    assert recheck(study, NEW[NEW.sex == "male"]).to_dict()["finding"]["cause"] == "one_group"


def test_a_review_of_pay_is_refused_with_its_command(study, tmp_path):
    pay = Study(OLD, protected="sex").audit(amount="test score")
    path = tmp_path / "pay.fairshift"
    saved = replace(read_study(study.read_bytes()), review=pay.pinned(Review(), "Pay"))
    path.write_bytes(study_bytes(saved))
    with pytest.raises(ValueError, match=r"fairshift audit .* --amount 'test score'"):
        recheck(path, NEW)
