"""Every notice can be raised through a public door, and is in the manual."""

import ast
import inspect
import io
import re
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import fairshift
from fairshift import Study
from fairshift.cohort.doubts import misreading
from fairshift.notices import Notice
from fairshift.options import ReadOptions
from fairshift.questions.predict import predict_file
from fairshift.reading.table import read_table
from tests.people import (
    FLAGS,
    applicants,
    berkeley,
    codes,
    decided,
    lender,
    lending,
    lopsided,
    monthly_log,
    payroll,
    scored,
    students,
    study,
)

ROOT = Path(__file__).parents[2]
RELEASED = ROOT / "tests" / "storage" / "files"
CASES = {}


def raises(*raised):
    """Register a scenario, which returns the codes that it got. Its arguments are fixtures."""

    def register(scenario):
        once = cache(scenario)
        for code in raised:
            assert CASES.setdefault(code, once) is once, f"{code} has two scenarios"
        return once

    return register


@raises("option_unused")
def a_lenient_gate_with_no_target():
    people = pd.DataFrame({"sex": ["f", "m"] * 20, "hired": [0, 0, 1, 1] * 10})
    result = Study(people, protected="sex").audit(prediction="hired", beyond_chance=True)
    return {notice.code for notice in result.notices}


# Reading a file


@raises(
    "header_found",
    "duplicate_header",
    "rows_skipped",
    "codes",
    "numbers_read",
    "dates_read",
    "date_order",
    "unreadable_cells",
    "mixed_column",
    "values_merged",
    "missing_marks",
)
def untidy_text():
    lines = ["Staff list", "badge,pay,born,start,hours,size,team,team"]
    for at in range(20):
        hours = "ask" if at == 3 else 20 + at
        size = "large" if at % 3 == 0 else at
        team = ("sales", "Sales", "plant", "N/A")[at % 4]
        lines.append(f"00{at},${at}50,25/03/{70 + at},2024-01-02,{hours},{size},{team},a")
    lines.insert(9, ",,,,,,,")
    undecided = b"day,team\n01/02/2024,sales\n03/04/2024,plant\n"
    tables = (read_table(data, "staff.csv") for data in ("\n".join(lines).encode(), undecided))
    return codes(notice for table in tables for notice in table.notices)


@raises("sheet_chosen", "merged_cells")
def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [("team", "years"), ("sales", 1), (None, 2), ("plant", 3), ("plant", 4)]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.create_sheet("Notes").append(["Synthetic"])
    book.save(data)
    return codes(read_table(data.getvalue(), "staff.xlsx").notices)


@raises("totals_kept")
def totals_that_do_not_add_up():
    data = b"sex,team,n\nf,a,10\nf,b,20\nf,Total,45\nm,a,30\nm,b,40\nm,Total,95\n"
    return codes(read_table(data, "counts.csv").notices)


# Roles and groups


@raises("filter_unread")
def filter_on_a_broken_cell():
    people = scored().assign(site=["#REF!", *["north"] * 599])
    return codes(study(people, where={"site": "north"}).audit(score="score", threshold=900).notices)


@raises(
    "filtered",
    "label_sides",
    "unlabelled_rows",
    "uneven_labels",
    "unlabelled_favoured",
    "not_stated",
    "missing_group",
    "small_groups",
    "default_bands",
    "no_decision",
)
def untidy_roles():
    people = scored(900)
    people.loc[:19, "sex"] = "prefer not to say"
    people.loc[20:39, "sex"] = None
    people.loc[40:54, "sex"] = "non-binary"
    people.loc[60:79, "hired"] = "withdrew"
    people.loc[80:89, "score"] = None
    people.loc[(people["sex"] == "female") & (people.index % 3 == 0), "hired"] = None
    asked = study(people, protected=["sex", "age"], where={"team": ["sales", "plant"]})
    return codes(asked.audit(score="score", threshold=850).notices)


@raises("age_from_birth", "impossible_age")
def dates_of_birth():
    people = scored()
    born = (2024 - people.pop("age")).astype(str) + "-03-15"
    born[0] = "2030-03-15"
    asked = study(people.assign(born=born), protected="born", age_on="2024-06-30")
    return codes(asked.audit(score="score", rate=0.5).notices)


@raises("estimated_groups")
def groups_as_chances():
    loans = lending(600)
    chance = np.where(loans.pop("group") == "A", 0.9, 0.2)
    asked = lender(
        loans.assign(p_a=chance, p_b=1 - chance), protected="race", group={"race": ["p_a", "p_b"]}
    )
    return codes(asked.audit(score="score", threshold=620).notices)


@raises("direction_assumed")
def decisions_with_no_tone():
    log = decided(a=(40, 100), b=(50, 100)).replace({"hired": "1", "rejected": "0"})
    return codes(Study(log, protected="group").audit(prediction="decision").notices)


@raises("unplaced_decisions")
def third_decision():
    log = decided(a=(40, 100), b=(50, 100))
    log.loc[::10, "decision"] = "pending"
    asked = Study(log, protected="group")
    return codes(asked.audit(prediction="decision", favoured="hired").notices)


def admissions():
    return berkeley().value_counts().reset_index()


@raises("looks_like_counts")
def counts_taken_for_people():
    asked = Study(admissions(), protected="sex")
    return codes(asked.audit(prediction="decision", favoured="admit").notices)


@raises("rows_sampled")
def more_people_than_a_model_takes(monkeypatch):
    monkeypatch.setattr("fairshift.cohort.cohort.MAX_EXPANDED", 500)
    asked = Study(admissions(), label="decision", positive="admit", protected="sex", count="count")
    return codes(asked.tradeoff(model="logistic").notices)


@raises("summed")
def a_lazy_frame():
    frame = pl.LazyFrame({"sex": ["female", "male"] * 20, "hired": [1, 1, 0, 0] * 10})
    return codes(Study(frame, protected="sex").audit(prediction="hired").notices)


@raises("no_row_weights")
def weights_in_one_file():
    people = applicants().assign(weight=np.arange(600) % 3 + 1)
    asked = study(people, weight="weight", test=applicants(300, seed=1))
    return codes(asked.tradeoff(model="logistic").notices)


@raises("repeated_people")
def two_rows_each():
    people = scored(300).assign(person_id=[f"P{at}" for at in range(300)])
    return codes(study(pd.concat([people, people])).audit(score="score", rate=0.5).notices)


@raises("rows_set_aside")
def latest_with_undated_rows():
    log = monthly_log(3, 200)
    log.loc[:9, "date"] = None
    return codes(lender(log, latest="date").tradeoff(model="logistic").notices)


# What a model reads


@raises(
    "left_out",
    "stand_in_merged",
    "reads_protected",
    "identifier",
    "looks_like_score",
    "looks_like_codes",
    "many_categories",
    "extreme_value",
)
def suspect_columns():
    people, rng = scored(), np.random.default_rng(1)
    is_married = rng.random(600) < 0.5
    spouse = np.where(people["sex"] == "male", "husband", "wife")
    people = people.assign(
        religion=rng.choice(["Christian", "Muslim", "none"], 600),
        household=np.where(is_married, spouse, rng.choice(["alone", "lodger", "child"], 600)),
        applicant_id=[f"A{at:04}" for at in range(600)],
        branch=rng.integers(1, 9, 600),
    )
    people.loc[0, "test score"] = 999_999_999
    people.loc[1:2, "team"] = "archive"
    asked = study(people, use=["age", "applicant_id"])
    return codes(asked.tradeoff(model="logistic").notices)


@raises("label_leak")
def column_known_after_the_outcome():
    people = applicants()
    desk = people["hired"].map({"yes": "given", "no": "lacking"})
    return codes(study(people.assign(desk=desk)).tradeoff(model="logistic").notices)


@raises("reads_groups", "today_fitted")
def threshold_for_each_group():
    result = lender(lending(600)).tradeoff(model="by-group", today="score", today_threshold=620)
    return codes(result.notices)


@raises("infers_groups")
def fairer_trees():
    return codes(study(applicants(300)).tradeoff(model="trees", point=0).notices)


# Figures and verdicts


@raises("upside_down", "no_better_than_guess")
def score_the_wrong_way_up():
    return codes(study(scored()).audit(score="score", rate=0.5, low_is_positive=True).notices)


@raises("one_decision")
def threshold_under_every_score():
    return codes(study(scored()).audit(score="score", threshold=0).notices)


@raises("gap_widened")
def biased_score():
    return codes(lender(lending(600)).audit(score="score", threshold=640).notices)


@raises("rate_missed")
def tied_scores():
    people = scored().assign(score=lambda rows: rows["score"] // 300)
    return codes(study(people).audit(score="score", rate=0.25).notices)


@raises("too_few_rows")
def handful():
    return codes(study(scored(30)).audit(score="score", rate=0.5).notices)


@raises("few_labels")
def small_group_with_few_hired():
    people = scored()
    people.loc[:39, "sex"] = "non-binary"
    return codes(study(people).audit(score="score", rate=0.5).notices)


@raises("stage_order", "stage_skipped", "blank_is_refusal")
def untidy_stages():
    at = np.arange(600)
    screened, hired = at % 2 == 0, (at % 6 == 0) | (at == 1)
    funnel = pd.DataFrame(
        {
            "sex": np.where(at < 300, "female", "male"),
            "screened": np.where(screened, "yes", "no"),
            "hired": np.where(hired, "yes", None),
        }
    )
    asked = Study(funnel, protected="sex")
    return codes(asked.audit(prediction=["hired", "screened"], stages=True).notices)


@raises("working_time", "blank_is_zero")
def part_time_with_a_bonus():
    staff = payroll(300).assign(
        hours=np.resize([20, 30, 40], 300), bonus=np.resize([9, np.nan], 300)
    )
    staff["pay"] *= staff["hours"] / 40
    return codes(Study(staff, protected="sex").audit(amount=["pay", "bonus"]).notices)


@raises("model_memorised")
def forest_on_its_own_rows():
    people = applicants(1000)
    forest = RandomForestClassifier(20, random_state=0)
    forest.fit(people[["years", "test score"]], people["hired"])
    result = study(people).tradeoff(model=FrozenEstimator(forest), notion="opportunity")
    finding = result.at(point=len(result.points) - 1).finding
    assert (finding.verdict, "trained on these rows" in finding.sentence) == ("cannot_tell", True)
    on_new_rows = study(applicants(1000, seed=5)).tradeoff(model=FrozenEstimator(forest))
    assert "model_memorised" not in codes(on_new_rows.notices)
    return codes(result.notices)


@raises("rows_not_compared")
def unpaid_row():
    staff = payroll(300)
    staff.loc[0, "pay"] = 0
    return codes(Study(staff, protected="sex").audit(amount="pay", within="grade").notices)


# The frontier


@raises("rate_held")
def nearly_everyone_hired():
    return codes(study(lopsided(1000, 0.95)).tradeoff(model="logistic").notices)


@raises("collapsed", "constant_model")
def too_many_constraints():
    crossed = study(protected=["sex", "team"], intersect=True)
    return codes(crossed.tradeoff(threshold=0.5, model="logistic", point=0).notices)


@raises("refit_differs")
def places_among_equal_scores():
    people = applicants()[["years", "sex", "hired"]]
    return codes(study(people).tradeoff(c=0, places=300).notices)


@raises("ends_sooner")
def every_column_favours_men():
    people = students(1000)[["test", "grades", "sex", "hired"]]
    return codes(study(people).tradeoff(rate="labels").notices)


@raises("turned_round")
def free_coefficients():
    return codes(study(students(1000)).tradeoff(rate="labels", model="logistic", point=0).notices)


@raises("stretch_overfits")
def gap_closed_on_few_people():
    result = study(students(300, seed=1)).tradeoff(rate=0.5, model="logistic", close_gap=True)
    return codes(result.notices)


@raises("proxies_raised", "search")
def category_that_tells_a_group():
    people = applicants(1000)
    is_evening = np.random.default_rng(1).random(1000) < np.where(people["sex"] == "male", 0.2, 0.6)
    asked = study(people.assign(course=np.where(is_evening, "evening", "day")))
    return codes(asked.tradeoff(rate=0.5, model="logistic", min_impact_ratio=0.8).notices)


@raises("not_saved")
def target_that_is_missed(run, saved, tmp_path):
    model = tmp_path / "model.json"
    asked = ["--model", "logistic", "--point", 50, "--min-impact-ratio", 0.95]
    ran = run("tradeoff", saved(), *FLAGS, *asked, "--save-model", model, "--json")
    assert (ran.status, model.exists()) == (3, False)
    return {each["code"] for each in ran.json["notices"]}


# A new population


@raises("domain_leak", "no_overlap", "few_new_labels", "no_new_groups")
def bare_new_rows_from_another_day():
    new = applicants(300, seed=1).drop(columns=["sex", "hired"]).assign(day="2024-05-01")
    old = applicants(300).assign(day="2023-05-01")
    return codes(study(old).shift(new, model="logistic").notices)


@raises("weights_collapsed")
def new_rows_from_a_corner_of_the_old():
    old, new = applicants(3000), applicants(300, seed=1).drop(columns="hired")
    old["site"] = np.where(old.index < 100, "north", "south")
    return codes(study(old).shift(new.assign(site="north"), model="logistic").notices)


# A log


@raises(
    "no_period", "empty_periods", "new_group", "small_baseline", "no_estimate", "rises_with_time"
)
def thin_log():
    log = monthly_log(4, 30).assign(clock=lambda rows: rows["id"] / 7)
    month = log["date"].dt.month
    log.loc[(month == 4) & (log["id"] % 3 == 0), "group"] = "C"
    log.loc[0, "date"] = None
    result = lender(log[month != 3]).monitor(
        period="date", every="month", score="score", threshold=0.5
    )
    return codes(result.notices)


@raises("period_order", "late_labels")
def named_waves_with_later_labels():
    log = monthly_log(3, 200).assign(date=np.repeat(["pilot", "launch", "review"], 200))
    late = pd.DataFrame({"id": [0, 9999], "repaid": [log["repaid"][0], "no"]})
    result = lender(log).monitor(period="date", score="score", threshold=0.5, labels=late, key="id")
    return codes(result.notices)


# Predicting


@cache
def model_file():
    return study().tradeoff(model="logistic", point=50).chosen.model_file()


@raises("other_scale", "unseen_categories", "formulas_guarded")
def rows_unlike_the_training(saved):
    rows = applicants(10, seed=1).assign(years=5000, team="archive", note="=1+1")
    return codes(predict_file(saved(model_file(), "model.json"), saved(rows), ReadOptions())[1])


@raises("model_frozen", "model_refitted")
def a_model_that_is_fitted_already():
    people = applicants(200)
    fitted = LogisticRegression().fit(people[["years"]], people["hired"])
    results = [study(people).tradeoff(model=model) for model in (fitted, FrozenEstimator(fitted))]
    return {notice.code for result in results for notice in result.notices}


@raises("no_typical_person")
def reasons_from_an_early_model_file():
    model, rows = RELEASED / "linear-v1.json", RELEASED / "rows-v1.csv"
    return codes(predict_file(model, rows, ReadOptions(), reasons=2)[1])


@pytest.mark.parametrize("code", CASES)
def test_a_notice_is_raised(code, request):
    scenario = CASES[code]
    assert code in scenario(*map(request.getfixturevalue, inspect.signature(scenario).parameters))


def codes_in_source():
    """Only unpickling, which restores a stored code, may make a notice from no literal."""
    found, computed = set(), []
    for path in Path(fairshift.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and name_of(node.func) == "Notice":
                code = next(
                    iter([*node.args, *(k.value for k in node.keywords if k.arg == "code")])
                )
                if isinstance(code, ast.Constant):
                    found.add(code.value)
                else:
                    computed.append(path.name)
    assert computed == ["messages.py"]
    return found


def name_of(function):
    return getattr(function, "id", None) or getattr(function, "attr", None)


def rows_in_manual():
    """Each code, with the mark that follows it."""
    manual = (ROOT / "docs" / "notices.md").read_text("utf-8")
    return re.findall(r"^\| `(\w+)` ?([†‡]?) \|", manual, re.MULTILINE)


@pytest.mark.slow
def test_the_source_the_manual_and_the_cases_have_the_same_codes():
    in_source = sorted(codes_in_source())
    assert sorted(code for code, _ in rows_in_manual()) == in_source
    assert sorted(CASES) == in_source


def test_the_manual_marks_every_misreading_as_withdrawing_a_pass():
    misreadings = {code for code in CASES if misreading([Notice(code, "", warning=True)])}
    assert misreadings
    assert misreadings <= {code for code, mark in rows_in_manual() if mark == "†"}
