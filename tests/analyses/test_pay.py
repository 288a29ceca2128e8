"""Pay on real scales: cells, parts and hours, the directive's figures, raises, and pins."""

import json
import pickle
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

from fairshift import Study
from fairshift.notices import InputError
from fairshift.study_file import read_study
from fairshift_dashboard import saving
from tests import cards, visits
from tests.people import codes, payroll

SCALE = {
    ("engineer", "senior"): 120,
    ("engineer", "junior"): 60,
    ("operator", "senior"): 55,
    ("operator", "junior"): 45,
}
CELLS = ["job", "level"]


def scaled(share, gap, noise=0.03, seed=0):
    """Women are this `share` of the first and last cells, and the rest of the other two."""
    rows = []
    for index, ((job, level), pay) in enumerate(SCALE.items()):
        women = round(100 * (share if index in (0, 3) else 1 - share))
        rows += [("female", job, level, 1000 * pay * (1 - gap))] * women
        rows += [("male", job, level, 1000 * pay)] * (100 - women)
    people = pd.DataFrame(rows, columns=["sex", *CELLS, "pay"])
    luck = np.random.default_rng(seed).normal(0, noise, len(people))
    return people.assign(pay=(people["pay"] * np.exp(luck)).round())


def graded(gaps, each=30, noise=0.02, seed=0):
    """A grade for each of the `gaps`, with so many of `each` sex."""
    grade = np.repeat(np.arange(len(gaps)), 2 * np.broadcast_to(each, len(gaps)))
    is_woman = np.arange(len(grade)) % 2 == 0
    luck = np.random.default_rng(seed).normal(0, noise, len(grade))
    pay = 30_000 * np.exp(0.05 * grade + luck) * (1 - np.array(gaps)[grade] * is_woman)
    sex = np.where(is_woman, "female", "male")
    return pd.DataFrame({"sex": sex, "grade": [f"G{each}" for each in grade], "pay": pay.round(2)})


def audited(people, within="grade", roles=None, amount="pay", **asked):
    study = Study(people, **{"protected": "sex"} | (roles or {}))
    return study.audit(amount=amount, within=within, **asked)


def women(result):
    return next(each for each in result.to_dict()["amounts"] if each["group"] == "female")


def html(result):
    return re.sub("<script.*?</script>", "", visits.report(result), flags=re.S)


# Cells


def test_a_gap_in_every_cell_fails_though_the_additive_fit_hides_it():
    result = audited(scaled(0.65, 0.08), CELLS, {"reference": {"sex": "male"}})
    assert (result.finding.verdict, result.finding.group) == ("fails", "female")
    assert result.finding.gap == pytest.approx(0.08, abs=0.005)
    assert women(result)["additive_gap"] == pytest.approx(0.01, abs=0.005)
    assert women(result)["like_for_like_gap"] == women(result)["cell_gap"]
    assert women(result)["share_with_counterpart"] == 1
    parts = women(result)["parts"]
    total = sum(parts.pop("columns").values()) + sum(parts.values())
    assert total == pytest.approx(women(result)["mean_gap"])


def test_equal_pay_in_every_cell_meets_though_the_additive_fit_shows_a_gap():
    result = audited(scaled(0.35, 0), CELLS)
    assert result.finding.verdict == "meets"
    assert women(result)["additive_gap"] == pytest.approx(0.08, abs=0.015)


def test_where_the_fits_agree_the_additive_figure_is_shown():
    found = women(audited(payroll(2000), ["grade", "team", "years"]))
    assert found["like_for_like_gap"] == found["additive_gap"] != found["cell_gap"]


@pytest.mark.parametrize("gap", [0, 0.2])
def test_cells_that_nobody_shares_settle_nothing(gap):
    people = scaled(1, gap, noise=0.01)
    people["pay"] = 50_000 * (1 - gap * (people["sex"] == "female")) + people.index % 7
    result = audited(people, CELLS)
    assert (result.finding.verdict, women(result)["cell_gap"]) == ("cannot_tell", None)
    assert "counterpart in their cell" in result.finding.sentence
    assert audited(people, CELLS, beyond_chance=True, max_gap=0.05).meets_target is False


def test_opposite_gaps_in_cells_do_not_cancel_in_the_columns():
    people = scaled(0.5, 0)
    is_diagonal = (people["job"] == "engineer") == (people["level"] == "senior")
    people["pay"] *= np.where(is_diagonal == (people["sex"] == "female"), 0.88, 1)
    assert audited(people, CELLS).finding.verdict == "fails"


def test_a_category_too_sparse_for_its_cells_still_withholds_a_pass():
    people = graded([0] * 9 + [0.2], each=[300] * 9 + [8])
    people["site"] = np.where(people["grade"] == "G9", people.index % 2, people.index // 2 % 2)
    result = audited(people, ["grade", "site"])
    assert result.finding.verdict == "cannot_tell"
    assert "G9" in " ".join(result.finding.notes)


@pytest.mark.parametrize(("blanks", "are_left_out"), [(6, True), (200, False)])
def test_a_rare_blank_makes_nobody_alike_and_a_common_one_is_a_category(blanks, are_left_out):
    people = payroll()
    people["grade"] = people["grade"].mask(people.index < blanks)
    as_read = people.dropna() if are_left_out else people.fillna("none")
    assert women(audited(people))["cell_gap"] == pytest.approx(women(audited(as_read))["cell_gap"])


def staff(*kinds, noise=0.01):
    """Each kind is a number of people, and their sex, job and pay."""
    rows = [kind[1:] for kind in kinds for _ in range(kind[0])]
    people = pd.DataFrame(rows, columns=["sex", "grade", "pay"])
    luck = np.random.default_rng(0).normal(0, noise, len(people))
    return people.assign(pay=(people["pay"] * np.exp(luck)).round())


EQUAL_OFFICE = (100, "female", "office", 50_000), (100, "male", "office", 50_000)


def test_most_women_being_behind_a_few_men_is_no_pass():
    people = staff(
        *EQUAL_OFFICE, (300, "female", "care", 32_000), (2, "male", "care", 40_000), noise=0.03
    )
    assert audited(people).finding.verdict != "meets"


def test_a_few_zeros_and_a_few_executives_hide_no_gap():
    jobs = [
        (2, sex, f"j{job}", pay)
        for job in range(60)
        for sex, pay in (("female", 27e3), ("male", 3e4))
    ]
    top = (2, "female", "top", 4e5), (20, "male", "top", 4e5)
    unpaid = (4, "female", "unpaid", 0), (4, "male", "unpaid", 0)
    assert audited(staff(*jobs, *top, *unpaid)).finding.verdict != "meets"


def test_two_people_far_behind_fail():
    result = audited(staff(*EQUAL_OFFICE, (2, "other", "office", 20_000), noise=0.03))
    assert result.finding.verdict == "fails"


@pytest.mark.parametrize("scale", ["concave", "in one job"])
@pytest.mark.parametrize(("gap", "verdict"), [(0, "meets"), (0.08, "fails")])
def test_a_number_whose_effect_is_no_straight_line_neither_hides_nor_invents_a_gap(
    scale, gap, verdict
):
    rng = np.random.default_rng(0)
    is_woman, in_a = rng.random((2, 2000)) < 0.5
    if scale == "concave":
        years = 40 * np.where(
            is_woman == (gap == 0), rng.beta(0.6, 0.6, 2000), rng.beta(4, 4, 2000)
        )
        effect = 0.06 * years - 0.001 * years**2
    else:
        years = rng.uniform(0, 20, 2000) + 10 * (is_woman == (in_a == (gap > 0)))
        effect = 0.02 * years * in_a
    pay = 40_000 * np.exp(effect + rng.normal(0, 0.03, 2000)) * (1 - gap * is_woman)
    sex, grade = np.where(is_woman, "female", "male"), np.where(in_a, "a", "b")
    people = pd.DataFrame({"sex": sex, "grade": grade, "years": years, "pay": pay})
    result = audited(people, ["grade", "years"])
    assert (result.finding.verdict, result.finding.gap) == (verdict, pytest.approx(gap, abs=0.01))
    assert abs(women(result)["additive_gap"]) != pytest.approx(gap, abs=0.04)


def sampled(kind):
    people = payroll(900).assign(w=np.random.default_rng(0).lognormal(0, 0.5, 900))
    people["who"] = people.groupby("sex").cumcount() // 3 + 10_000 * (people["sex"] == "male")
    people["woman"] = (people["sex"] == "female").astype(float)
    errors = {"cov_type": "HC3"}
    if kind == "clusters":
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": people["who"]}}

    def theirs(terms):
        weights = people["w"] ** (kind == "weights")
        return smf.wls(f"np.log(pay) ~ {terms} + years", people, weights=weights).fit(**errors)

    roles = {"weights": {"weight": "w"}, "clusters": {"person": "who"}}.get(kind)
    return audited(people, ["grade", "team", "years"], roles)._audit.parts[0], theirs


@pytest.mark.parametrize("kind", ["plain", "weights", "clusters"])
def test_both_fits_and_each_category_match_statsmodels(kind):
    part, theirs = sampled(kind)
    for fit, terms in ((part.additive_fit, "grade + team"), (part.cell_fit, "grade * team")):
        oracle = theirs(f"woman + {terms}")
        assert fit.contrast(0, 1) == pytest.approx(oracle.params["woman"], rel=1e-8)
        assert fit.variances(0, 1)[0] ** 0.5 == pytest.approx(oracle.bse["woman"], rel=1e-8)
    grades = part.categories[0]
    ours = grades.pair_fit(0, 1, is_provisional=False).fit
    oracle = theirs("woman:grade + grade * team")
    names = [f"woman:grade[{name}]" for name in grades.names]
    assert ours.difference == pytest.approx(oracle.params[names].to_numpy(), rel=1e-8)
    assert ours.robust_variance**0.5 == pytest.approx(oracle.bse[names].to_numpy(), rel=1e-8)


# One verdict


@pytest.mark.parametrize(("more", "verdict"), [(0.052, "meets"), (0.054, "fails")])
def test_no_reference_changes_the_verdict_or_its_figure(more, verdict):
    people = graded([-more], each=4000, noise=0.002)
    for within in ([], ["grade"]):
        for reference in ("male", "female"):
            finding = audited(people, within, {"reference": {"sex": reference}}).finding
            assert (finding.verdict, finding.group) == (verdict, "male")
            assert finding.gap == pytest.approx(1 - 1 / (1 + more), abs=2e-4)


@pytest.mark.parametrize("others", [20, 1000])  # with many, the zeros are too rare to rule out logs
@pytest.mark.parametrize("reference", ["male", "female"])
def test_a_grade_where_one_group_gets_nothing_fails_and_is_mended(others, reference):
    people = graded([0, 0], each=[others, 10])
    in_grade = people["grade"] == "G1"
    people.loc[in_grade, "pay"] = 300 * (people["sex"] == "female")
    result = audited(people, roles={"reference": {"sex": reference}})
    assert result.finding.verdict == "fails"
    assert "“G1”, gap 100%" in " ".join(result.finding.notes)
    assert set(result.raises["fairshift_new_amount"][in_grade]) == {300}


def test_categories_at_five_per_cent_are_counted_before_any_is_withheld():
    people = graded([0] * 17 + [0.07, 0.12, 0.17], each=[200] * 17 + [1, 1, 1], noise=0.001)
    result = audited(people)
    assert result.finding.verdict == "meets"
    assert "3 of 20" in result.finding.sentence
    assert "3 of 20 in “grade”" in html(result).split("</article>")[1].split("<h2>")[0]
    assert "In 3 of 20 categories" in html(result)
    assert result.to_dict()["article_9"][0]["at_5_percent"] == [
        {"column": "grade", "over": 3, "total": 20}
    ]


def test_every_attribute_has_its_categories_and_a_clawback_hides_nobody():
    people = payroll(1500).assign(race=np.resize(["a", "b", "c"], 1500))
    people["pay"] *= people.index % 2
    people.loc[0, "pay"] = -50
    result = audited(people, roles={"protected": ["sex", "race"]})
    assert {each["attribute"] for each in result.to_dict()["categories"]} == {"sex", "race"}
    page = html(result)
    assert "By “grade”, for “female” against “male”" in page
    assert "By “grade”, for the main groups of “race”" in page
    assert "Who gets any" in page


def test_two_of_each_sex_are_too_few_to_tell(run, saved):
    people = graded([0, 0], each=[50, 2])
    people.loc[100:, "pay"] = [10, 9000, 30_000, 200]
    out = run(
        "audit", saved(people), "--protected", "sex", "--amount", "pay", "--within", "grade"
    ).out
    (row,) = (line for line in out.splitlines() if "2 and 2" in line and "(too few" in line)
    assert row.count("too few to tell") == 2
    assert not re.search(r"\d,?\d{3}\.\d%", out)


# Parts and hours


def part_time(gap=0.0, n=1200):
    rng = np.random.default_rng(1)
    people = payroll(n, gap=gap)
    is_part_time = rng.random(n) < np.where(people["sex"] == "female", 0.6, 0.1)
    people["hours"] = np.where(is_part_time, rng.uniform(8, 32, n).round(1), 40)
    people["pay"] = (people["pay"] * people["hours"] / 40).round(2)
    gets_bonus = rng.random(n) < np.where(people["sex"] == "female", 0.3, 0.5)
    return people.assign(bonus=(gets_bonus * rng.uniform(5, 20, n) * people["hours"]).round(2))


@pytest.mark.parametrize("heading", ["hours", "x17"])
def test_hours_as_a_control_give_no_false_failure_and_point_to_per(heading):
    people = part_time(n=3000).rename(columns={"hours": heading})
    result = audited(people, ["grade", "years", heading])
    assert result.finding.verdict == "meets"
    assert "per=" in next(str(each) for each in result.notices if each.code == "working_time")
    assert "working_time" not in codes(audited(people, per=heading).notices)


def test_hours_in_the_table_are_pointed_out_unless_pay_is_hourly():
    people = part_time()
    assert "working_time" in codes(audited(people).notices)
    hourly = people.assign(pay=people["pay"] / people["hours"])
    assert "working_time" not in codes(audited(hourly, ["grade", "hours"]).notices)


def test_parts_and_hours_equal_the_amount_made_by_hand():
    people = part_time(0.08)
    by_hand = people.assign(pay=(people["pay"] + people["bonus"]) / people["hours"])
    ours = audited(people.replace({"bonus": {0: np.nan}}), amount=["pay", "bonus"], per="hours")
    for key in ("mean", "median_gap", "like_for_like_gap", "quartiles"):
        assert women(ours)[key] == pytest.approx(women(audited(by_hand))[key])
    assert "blank_is_zero" in codes(ours.notices)


def test_raises_are_in_the_money_that_is_paid(run, saved, tmp_path):
    people, out = part_time(0.1), tmp_path / "raises.csv"
    flags = [
        "--protected",
        "sex",
        "--within",
        "grade",
        "--within",
        "years",
        "--per",
        "hours",
        "--json",
    ]
    first = run(
        "audit", saved(people), "--amount", "pay", "--amount", "bonus", *flags, "--raises", out
    )
    sheet = pd.read_csv(out)
    paid = sheet["pay"] + sheet["bonus"] + sheet["fairshift_raise"]
    assert sheet["fairshift_new_amount"].to_numpy() == pytest.approx(paid)
    assert sheet["fairshift_raise"].sum() == pytest.approx(first.json["raises"]["cost"])
    again = run("audit", out, "--amount", "fairshift_new_amount", *flags).json["finding"]
    assert (first.json["finding"]["verdict"], first.json["raises"]["verdict"]) == ("fails", "meets")
    assert (again["verdict"], again["gap"]) == ("meets", pytest.approx(0, abs=1e-5))


@pytest.mark.parametrize("column", ["bonus", "hours"])
def test_an_unread_part_or_divisor_withholds_a_pass(column, saved):
    people = part_time(n=3000).astype(object)
    asked = {"amount": ["pay", "bonus"], "per": "hours", "within": ["grade", "years"]}
    assert Study(saved(people), protected="sex").audit(**asked).finding.verdict == "meets"
    people.loc[people.index[people["sex"] == "male"][:60], column] = "see file"
    assert Study(saved(people), protected="sex").audit(**asked).finding.verdict == "cannot_tell"


def test_people_with_no_hours_are_left_out_aloud():
    people = part_time()
    people.loc[:2, "hours"] = [0, np.nan, -1]
    result = audited(people, per="hours")
    assert result.to_dict()["rows"]["used"] == len(people) - 3
    assert any("3 rows with nothing above 0 in “hours”" in str(each) for each in result.notices)


@pytest.mark.parametrize(
    ("asked", "named"),
    [
        ({"amount": ["pay", "PAY"]}, "“pay” is named twice"),
        ({"amount": "pay", "per": "pay"}, "“pay” is named twice"),
        ({"amount": "pay", "per": "team"}, "“team” must hold numbers"),
        ({"amount": ["pay", "bonus"], "within": "bonus"}, "cannot also say who is alike"),
        ({"score": "pay", "rate": 0.5, "per": "hours"}, "belongs to an amount"),
    ],
)
def test_bad_parts_are_refused_by_name(asked, named):
    with pytest.raises(InputError, match=named):
        Study(part_time(n=200), protected="sex").audit(**asked)


@pytest.mark.parametrize(
    "written", ["{},- €", "{} kr", "R$ {}", "{}kr.", "Fr. {}.–", "{}\u00a0zł", "{} SEK"]
)
def test_money_is_read_as_people_write_it(written, saved):
    people = graded([0.1, 0.1]).assign(pay=lambda rows: rows["pay"].round().astype(int))
    path = saved(people.assign(pay=people["pay"].map(written.format)))
    assert women(audited(path)) == women(audited(people))


@pytest.mark.parametrize(("one", "another"), [("{} kr", "{} zł"), ("R$ {}", "$ {}")])
def test_two_of_those_currencies_are_refused(one, another):
    people = graded([0]).assign(pay=np.resize([one.format(900), another.format(901)], 60))
    with pytest.raises(InputError, match="one currency"):
        audited(people)


# The directive


@pytest.mark.parametrize("gap", [0.1, -0.5])  # its base is men, even where women get more
def test_article_9_equals_its_definitions(gap):
    people = part_time(gap)
    (found,) = audited(people, amount=["pay", "bonus"], per="hours").to_dict()["article_9"]
    hourly = people[["pay", "bonus"]].div(people["hours"], axis=0)
    hourly["total"] = hourly["pay"] + hourly["bonus"]

    def gap_in(column, how, rows=slice(None)):
        by_sex = hourly[rows].groupby(people["sex"])[column].agg(how)
        return pytest.approx((by_sex["male"] - by_sex["female"]) / by_sex["male"])

    ours, is_woman = found["groups"][0], people["sex"] == "female"
    assert (found["against"], ours["group"]) == ("male", "female")
    assert (ours["mean_gap"], ours["median_gap"]) == (
        gap_in("total", "mean"),
        gap_in("total", "median"),
    )
    assert ours["variable_mean_gap"] == gap_in("bonus", "mean")
    assert ours["variable_median_gap_with_any"] == gap_in("bonus", "median", hourly["bonus"] > 0)
    assert ours["share_with_variable"] == pytest.approx((people["bonus"] > 0)[is_woman].mean())
    bands = is_woman.groupby(pd.qcut(hourly["total"], 4)).mean().tolist()
    assert ours["quartiles"] == pytest.approx(bands, abs=0.004)
    assert len(found["categories"]) == 4
    for row in found["categories"]:
        rows = people["grade"] == row["category"]
        assert row["basic_gap"] == gap_in("pay", "mean", rows)
        assert row["variable_gap"] == gap_in("bonus", "mean", rows)


def test_a_category_has_its_plain_gap_in_the_json():
    people = payroll()
    means = people.groupby(["grade", "sex"])["pay"].mean().unstack()
    found = {
        each["category"][1]: each["mean_gap"] for each in audited(people).to_dict()["categories"]
    }
    assert found == pytest.approx((1 - means["female"] / means["male"]).to_dict())


# Raises


def test_one_small_grade_is_mended_and_nobody_else_is_paid():
    people = graded([0] * 5 + [0.2], each=[200] * 5 + [8])
    result = audited(people)
    raised = people[result.raises["fairshift_raise"] > 0]
    assert result.finding.verdict == "fails"
    assert set(raised["grade"] + raised["sex"]) == {"G5female"}
    assert result.to_dict()["raises"]["cost"] == pytest.approx(raised["pay"].sum() / 4, rel=0.1)
    assert "No raise" not in html(result)


def test_each_category_is_mended_for_whoever_is_behind_in_it():
    people = graded([0.15, -0.15, 0])
    raised = people[audited(people).raises["fairshift_raise"] > 0]
    assert set(raised["grade"] + raised["sex"]) == {"G0female", "G1male"}


def test_equal_pay_needs_no_raise():
    result = audited(graded([0, 0, 0], each=100))
    assert (result.to_dict()["raises"]["people"], "No raise is needed" in html(result)) == (0, True)


def test_a_price_needs_its_direction_and_is_cut(run, saved, tmp_path):
    rng = np.random.default_rng(0)
    race = np.resize(["Black", "White"], 400)
    loans = pd.DataFrame(
        {"race": race, "apr": np.where(race == "Black", 7, 6) + rng.normal(0, 0.2, 400)}
    )
    command = ["audit", saved(loans), "--protected", "race", "--amount", "apr"]
    refused = run(*command, "--raises", tmp_path / "cuts.csv")
    assert (refused.status, "--favourable low" in refused.err) == (2, True)
    result = Study(loans, protected="race", favourable="low").audit(amount="apr")
    cuts = result.raises["fairshift_raise"]
    assert (result.finding.verdict, result.finding.group) == ("fails", "Black")
    assert (cuts.max(), cuts[race == "White"].min()) == (0, 0)
    assert cuts[race == "Black"].mean() == pytest.approx(-1, abs=0.05)
    assert "Cost of the cuts" in html(result)


def random_payroll(seed):
    """Return a payroll with uneven gaps by two attributes, and the options to audit it with."""
    rng = np.random.default_rng(seed)
    n = rng.choice([60, 250, 900])
    job, level = rng.integers(rng.integers(2, 12), size=n), rng.integers(3, size=n)
    is_woman = rng.random(n) < rng.uniform(0.2, 0.8, 12)[job]
    race = rng.choice(3, n, p=[0.6, 0.37, 0.03])
    effects = rng.normal(0, 0.3, (12, 3))[job, level] + rng.normal(0, 0.1, 3)[race]
    effects -= is_woman * (rng.normal(0.05, 0.1) + rng.normal(0, 0.15, 12)[job] * rng.integers(2))
    hours = rng.choice([20, 32, 40], n)
    pay = 900 * hours * np.exp(effects + rng.normal(0, rng.choice([0, 0.02, 0.12]), n))
    if rng.random() < 0.25:
        pay *= (
            rng.random(n) < rng.choice([0, 0.6, 1], (12, 2), p=[0.2, 0.4, 0.4])[job, 1 * is_woman]
        )
    people = pd.DataFrame({"job": job, "level": level, "race": race}).astype(str).radd("v")
    people = people.assign(sex=np.where(is_woman, "F", "M"), hours=hours, pay=pay.round(2))
    people["years"] = rng.uniform(0, 30, n)
    within = [column for column in ("job", "level", "years") if rng.random() < 0.7]
    roles = {"protected": ["sex", "race"][: rng.integers(1, 3)]}
    roles["favourable"] = "low" if rng.random() < 0.2 else "high"
    by = "job" if rng.random() < 0.3 else None
    return (
        people,
        roles,
        {"within": within, "per": "hours", "by": by, "max_gap": [None, 0.05][seed % 2]},
    )


@pytest.mark.slow
@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_pay_after_its_raises_never_fails_and_nobody_loses(seed):
    people, roles, asked = random_payroll(seed)
    result = Study(people, **roles).audit(amount="pay", **asked)
    sign = 1 if roles["favourable"] == "high" else -1
    assert (sign * result.raises["fairshift_raise"]).min() >= 0
    new_pay = result.raises["fairshift_new_amount"]
    again = Study(people.assign(pay=new_pay), **roles).audit(amount="pay", **asked).finding
    assert again.verdict == result.to_dict()["raises"]["verdict"] != "fails"


# What leaves the machine


@pytest.mark.parametrize("name", ["r.xlsx", "r.PARQUET"])
def test_raises_are_not_written_as_csv_under_another_kind_of_name(name, run, saved, tmp_path):
    ran = run(
        "audit",
        saved(payroll()),
        "--protected",
        "sex",
        "--amount",
        "pay",
        "--raises",
        tmp_path / name,
    )
    assert (ran.status, ".csv" in ran.err, (tmp_path / name).exists()) == (2, True, False)


@pytest.mark.parametrize("reference", ["male", "other"])
def test_the_json_has_nothing_on_the_pay_of_a_group_of_one(reference):
    people = part_time()
    people.loc[0, ["sex", "pay", "bonus"]] = ["other", 12_345, 0]
    result = audited(people, roles={"reference": {"sex": reference}}, amount=["pay", "bonus"])
    for record in (result.to_dict(), pickle.loads(pickle.dumps(result)).to_dict()):
        (lone,) = (each for each in record["amounts"] if each["group"] == "other")
        assert {key for key, value in lone.items() if value} <= {
            "attribute", "group", "n", "is_reference", "share_with_counterpart"
        }  # fmt: skip
        assert "12345" not in json.dumps(record)
        assert "“other”" not in str(record["finding"])
        assert (women(result)["mean_gap"] is None) == (reference == "other")


def test_no_subtraction_or_pickle_tells_the_pay_of_a_group_of_one():
    people = staff(*EQUAL_OFFICE, (1, "other", "office", 23_456), noise=0)
    people["pay"] += people.index % 50 * (people["sex"] != "other")
    result = audited(
        people.assign(race=np.resize(["a", "b"], 201)), roles={"protected": ["sex", "race"]}
    )
    totals = (
        (result.amounts["n"] * result.amounts["mean"]).groupby(result.amounts["attribute"]).sum()
    )
    assert totals["race"] == pytest.approx(totals["sex"])
    for kept in (result, audited(people)):
        assert not re.search(rb"23,?456", pickle.dumps(kept))
        assert 23_456 not in [x for trace in kept.plot().data for x in trace.x]


def test_a_categorys_only_bonus_is_withheld():
    people = staff(
        *EQUAL_OFFICE,
        (9, "female", "b", 0),
        (1, "female", "b", 7777),
        (10, "male", "b", 1000),
        noise=0,
    )
    result = audited(people)
    assert {each["category"][1]: each["mean_gap"] for each in result.to_dict()["categories"]}[
        "b"
    ] is None
    assert "22.2%" not in html(result)


# Pins


def pay_visit(people):
    visit = visits.Visit()
    visit.open_upload(visits.Upload("pay.csv", people.to_csv(index=False).encode()))
    visit.is_asking = False
    visit.assign(protected=("sex",))
    visit.audit_column("pay")
    visit.audit_as_amount()
    visit.audit_option("within")(["grade", "years"])
    return visit


def pin(visit, name, is_raised):
    app = visits.shown(visit, "audit")
    visits.widget(app, "radio", "Pin the amounts").set_value(is_raised)
    visits.widget(app, "text_input", "Name").set_value(name)
    assert not visits.widget(app, "button", "Pin it").click().run().exception
    return app


def test_the_page_sums_parts_and_divides_by_hours():
    people = part_time(0.1)
    app = visits.shown(pay_visit(people), "audit")
    visits.widget(app, "multiselect", "Add further parts").set_value(["bonus"]).run()
    visits.widget(app, "selectbox", "Divide by").set_value("hours").run()
    expected = audited(people, ["grade", "years"], amount=["pay", "bonus"], per="hours").finding
    assert f"<b>{expected.gap:.1%}</b>" in visits.text(app)
    assert "(“pay” + “bonus”) per “hours”" in visits.text(app)


@pytest.mark.slow
def test_pay_is_pinned_as_it_stands_and_after_the_raises():
    people = payroll(2000, gap=0.1)
    people.loc[:1, ["sex", "pay"]] = ["Zebedee", 41_417]
    visit = pay_visit(people)
    pin(visit, "Now", False)
    pin(visit, "Plan", True)
    board = visits.text(visits.shown(visit, "review"))
    cost = audited(people, ["grade", "years"]).to_dict()["raises"]["cost"]
    assert "1 of 2 options meets" in board
    assert f"{cost:,.0f}" in board

    visit.review = visit.review.choosing("Now")
    visit.rename_pin("Now", "Today")
    assert cards.in_html(visits.summary(visit)).verdict == "fails"
    visit.remove_pin("Today")
    assert visit.review.decision.chosen is None
    visit.undo_removal()
    assert visit.review.decision.chosen == "Today"

    saved = saving.saved(visit, with_data=False)
    report = visits.report(visit)
    assert read_study(saved).review == visit.review
    assert "Within each category" in report
    assert not re.search("Zebedee|41,?417", report + saved.decode())


@pytest.mark.slow
def test_a_review_does_not_mix_pay_with_decisions():
    visit = visits.uploaded(payroll().assign(hired=lambda r: 1 * (r["pay"] > 48_000)))
    visits.pin(visit, "Model")
    with pytest.raises(InputError, match="cannot be compared in one review"):
        audited(payroll()).pinned(visit.review, "Pay")
