"""An audit of an amount, against statsmodels and against itself once the raises are made."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from fairshift import Study
from fairshift.notices import InputError
from tests import cards
from tests.analyses.readers import sheet
from tests.people import codes, payroll
from tests.visits import repeating_command, report

ALIKE = ["grade", "years"]
FORMULA = "np.log(pay) ~ C(sex, Treatment('male')) + grade + years"


def audited(people, within=ALIKE, roles=None, **asked):
    return Study(people, **{"protected": "sex"} | (roles or {})).audit(
        amount="pay", within=within, **asked
    )


def of(result, group="female"):
    return next(each for each in result.to_dict()["amounts"] if each["group"] == group)


def text_of(result):
    return re.sub("<script.*?</script>", "", report(result), flags=re.S)


@pytest.mark.parametrize("kind", ["plain", "weights", "clusters"])
def test_like_for_like_matches_statsmodels(kind):
    people = payroll(1200).assign(w=np.random.default_rng(0).lognormal(0, 0.5, 1200), who=0)
    people["who"] = people.groupby("sex").cumcount() // 3 + 10_000 * (people["sex"] == "male")
    roles = {"weights": {"weight": "w"}, "clusters": {"person": "who"}}.get(kind)
    errors = {"cov_type": "HC3"}
    if kind == "clusters":
        errors = {"cov_type": "cluster", "cov_kwds": {"groups": people["who"]}}
    theirs = smf.wls(FORMULA, people, weights=people["w"] ** (kind == "weights")).fit(**errors)
    result = audited(people, roles=roles)
    fit = result._audit.parts[0].additive_fit
    value, (variance, _) = fit.contrast(0, 1), fit.variances(0, 1)
    assert value == pytest.approx(theirs.params.iloc[1], rel=1e-9)
    assert variance**0.5 == pytest.approx(theirs.bse.iloc[1], rel=1e-9)
    assert of(result)["like_for_like_gap"] == pytest.approx(1 - np.exp(theirs.params.iloc[1]))
    ends = 1 - np.exp(theirs.conf_int().iloc[1].to_numpy()[::-1])
    assert of(result)["intervals"]["like_for_like_gap"] == pytest.approx(ends, abs=5e-4)


def test_means_medians_and_quarters_match_pandas():
    people = payroll(400).assign(pay=lambda rows: rows["pay"] + rows.index / 1000)
    found, by_sex = of(audited(people, within=[])), people.groupby("sex")["pay"]
    for name, figures in (("mean", by_sex.mean()), ("median", by_sex.median())):
        assert found[name] == pytest.approx(figures["female"])
        assert found[f"{name}_gap"] == pytest.approx(1 - figures["female"] / figures["male"])
    quarters = (people["sex"] == "female").groupby(pd.qcut(people["pay"], 4)).mean()
    assert found["quartiles"] == pytest.approx(quarters.tolist())
    assert found["like_for_like_gap"] is None
    women, men = (pay for _, pay in by_sex)
    assert (
        stats.ttest_ind(women, men, equal_var=False).pvalue
        < 0.01
        < found["intervals"]["mean_gap"][0]
    )


def test_tied_people_share_the_quarters_alike():
    people = pd.DataFrame({"sex": ["female"] * 30 + ["male"] * 90, "pay": [100] * 119 + [200]})
    assert of(audited(people, []))["quartiles"][:3] == pytest.approx([30 / 119] * 3)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shift", [0, 45_000])
def test_the_parts_of_the_gap_add_up_and_each_column_can_be_left_out(seed, shift):
    people = payroll(seed=seed).assign(pay=lambda rows: (rows["pay"] - shift).clip(lower=0))
    found = of(audited(people))
    parts = found["parts"]
    assert sum(parts["columns"].values()) + parts["spread"] + parts[
        "like_for_like"
    ] == pytest.approx(found["mean_gap"])
    beyond_additive = found["additive_gap"] - found["like_for_like_gap"]
    assert abs(parts["spread"] - beyond_additive) < (1e-9 if shift else 0.02)
    assert parts["columns"]["grade"] > 3 * abs(parts["columns"]["years"])
    assert found["without"]["grade"] == pytest.approx(
        of(audited(people, ["years"]))["like_for_like_gap"]
    )


def test_a_table_of_counts_equals_its_rows():
    rows = payroll(3000).assign(pay=lambda r: r["pay"].round(-4)).drop(columns=["years", "team"])
    counted = rows.value_counts().rename("people").reset_index()
    one, other = of(audited(rows, ["grade"])), of(audited(counted, ["grade"], {"count": "people"}))
    for key in ("n", "mean_gap", "median", "like_for_like_gap", "quartiles"):
        assert one[key] == pytest.approx(other[key])
    assert one["intervals"]["like_for_like_gap"] == pytest.approx(
        other["intervals"]["like_for_like_gap"]
    )


@pytest.mark.parametrize("within", [ALIKE, []])
@pytest.mark.parametrize("line", [None, 0.05])
def test_applying_the_raises_gives_the_promised_gap(run, saved, tmp_path, within, line):
    people, out = payroll(4000, gap=0.09), tmp_path / "raises.csv"
    flags = ["--protected", "sex", *(word for c in within for word in ("--within", c)), "--json"]
    flags += ["--max-gap", line] if line else []
    ran = run("audit", saved(people), "--amount", "pay", *flags, "--raises", out)
    sheet, promised = pd.read_csv(out), ran.json["raises"]
    assert (ran.status, ran.json["finding"]["verdict"]) == (3 if line else 0, "fails")
    assert sheet["fairshift_raise"].sum() == pytest.approx(promised["cost"])
    assert (
        sheet["fairshift_raise"].min() == sheet.query("sex == 'male'")["fairshift_raise"].max() == 0
    )
    again = run("audit", out, "--amount", "fairshift_new_amount", *flags)
    gap = 1 - again.json["finding"]["ratio"]
    assert gap == pytest.approx(promised["gap_left"]["value"], abs=1e-7)
    assert 0.005 < gap < line if line else abs(gap) < 1e-5
    assert (again.status, again.json["finding"]["verdict"]) == (0, "meets")


def test_raises_go_to_the_underpaid_in_proportion():
    people = payroll(gap=0.09).set_axis(np.arange(1000) + 500)
    fit = smf.ols(FORMULA, people).fit()
    under = (np.exp(fit.predict(people.assign(sex="male"))) - people["pay"]).clip(lower=0)
    under, raises = under * (people["sex"] == "female"), audited(people).raises["fairshift_raise"]
    assert np.allclose(raises, under * raises.sum() / under.sum(), atol=0.01)


def test_a_price_is_judged_from_the_lowest_and_is_reduced():
    people = payroll(gap=-0.1)
    result = audited(people, ["grade"], {"favourable": "low"}, by="team")
    assert result.finding.verdict == "fails"
    assert result.raises["fairshift_raise"].max() == 0 > result.raises["fairshift_raise"].min()
    assert abs(result.to_dict()["raises"]["gap_left"]["value"]) < 1e-5


@pytest.mark.parametrize(
    ("rows", "gap", "verdict"),
    [(4000, 0.0, "meets"), (40, 0.0, "cannot_tell"), (4000, 0.08, "fails"), (4000, -0.08, "fails")],
)
def test_the_verdict_needs_the_whole_interval_and_no_reference_changes_it(rows, gap, verdict):
    people = payroll(rows, gap=gap)
    found = [audited(people, roles={"reference": {"sex": g}}).finding for g in ("male", "female")]
    assert [each.verdict for each in found] == [verdict] * 2


def test_opposite_gaps_in_two_departments_do_not_cancel():
    people = payroll(3000, gap=0)
    way = people["team"].map({"sales": 0.88, "plant": 1.12, "office": 1})
    people["pay"] *= np.where(people["sex"] == "female", way, 1)
    assert audited(people).finding.verdict == "meets"
    for result in (audited(people, [*ALIKE, "team"]), audited(people, by="team")):
        assert result.finding.verdict == "fails"
        assert "within one or more categories" in result.finding.sentence
        (failing,) = (note for note in result.finding.notes if note.startswith("Failing:"))
        assert re.findall("“team” = “(.*?)”", failing) == ["plant", "sales"]
        assert abs(of(result)["like_for_like_gap"]) < 0.02


def test_a_real_gap_within_the_line_is_in_the_verdict():
    said = [audited(payroll(8000, gap=gap)).finding.sentence for gap in (0.025, 0)]
    assert [each.startswith("Meets") for each in said] == [True, True]
    assert ["a statistically significant difference" in each for each in said] == [True, False]


def test_meets_is_withdrawn_by_blanks_and_by_having_no_counterpart():
    people = payroll(6000, gap=0)
    is_hit = (people["sex"] == "female") & (people.index % 3 > 0)
    blank = audited(people.assign(pay=people["pay"].mask(is_hit)))
    apart = audited(people.assign(grade=people["grade"].mask(is_hit, "helper")))
    assert (blank.finding.verdict, apart.finding.verdict) == ("cannot_tell", "cannot_tell")
    assert "have nothing in “pay”" in blank.finding.sentence
    assert "counterpart" in apart.finding.sentence


def test_zeros_in_one_group_are_not_left_out():
    people = payroll(6000, gap=0)
    people.loc[people.index[people["sex"] == "female"][:250], "pay"] = 0
    assert audited(people).finding.verdict == "fails"
    rare = audited(payroll().assign(pay=lambda rows: rows["pay"].mask(rows.index < 2, 0)))
    assert "rows_not_compared" in codes(rare.notices)


def test_a_bonus_gives_who_gets_any_and_the_gap_among_them():
    people = payroll()
    people["pay"] *= np.random.default_rng(7).random(1000) < np.where(
        people["sex"] == "male", 0.6, 0.3
    )
    found, paid = of(result := audited(people)), people[people["pay"] > 0].groupby("sex")["pay"]
    assert found["share_with_any"] == pytest.approx(
        (people.query("sex == 'female'")["pay"] > 0).mean()
    )
    assert found["mean_gap_with_any"] == pytest.approx(
        1 - paid.mean()["female"] / paid.mean()["male"]
    )
    assert "Who gets any" in text_of(result)


def test_a_short_scale_is_shown_level_by_level_and_has_no_raises():
    people = payroll().assign(pay=lambda rows: pd.qcut(rows["pay"], 5, labels=False) + 1)
    result = audited(people)
    theirs = smf.ols(FORMULA.replace("np.log(pay)", "pay"), people).fit().params.iloc[1]
    assert of(result)["like_for_like_gap"] == pytest.approx(-theirs / of(result, "male")["mean"])
    assert ("Level by level" in text_of(result), result.to_dict()["raises"]) == (True, None)
    assert result.plot().data


def test_crossed_and_small_groups_are_judged():
    people = payroll(6000, gap=0).assign(race=np.tile(["a", "a", "b", "b"], 1500))
    people["pay"] *= np.where((people["sex"] == "female") == (people["race"] == "a"), 0.96, 1.04)
    both = {"protected": ["sex", "race"]}
    assert abs(audited(people, roles=both).finding.ratio - 1) < 0.03
    assert audited(people, roles=both | {"intersect": True}).finding.verdict == "fails"
    people = payroll(4000, gap=0)
    people.loc[:11, ["sex", "pay"]] = people.loc[:11].assign(
        sex="other", pay=lambda r: r["pay"] * 0.6
    )
    assert (audited(people).finding.verdict, audited(people).finding.group) == ("fails", "other")


def test_a_report_gives_away_nobodys_pay_and_keeps_the_verdict():
    people = payroll(2000, gap=0)
    people.loc[:2, ["sex", "pay"]] = [["other", 11_111], ["other", 11_113], ["other", 11_115]]
    people.loc[3:9, ["sex", "pay"]] = [["seven", 60_123 + 1000 * at] for at in range(7)]
    result = audited(people, ["years"])
    page = report(result)
    assert not re.search(
        r"11,?11\d|“other”|>other<", page.split("</script>", 1)[1] + text_of(result)
    )
    assert "<td>63,123</td><td>63,000</td>" in page
    card = cards.in_html(page)
    assert (card.verdict, card.title) == ("fails", "The 5% target for the gap in “pay”")
    assert "under 5 people, whose figures are not shown" in page
    assert not hasattr(pickle.loads(pickle.dumps(result)), "raises")
    assert len(pickle.dumps(result)) < 60_000


def test_the_reports_command_repeats_it(run, saved, monkeypatch):
    path = saved(payroll())
    monkeypatch.chdir(path.parent)
    result = Study(path, protected="sex", favourable="low").audit(
        amount="PAY", within=ALIKE, by="team", max_gap=0.03
    )
    assert run(*repeating_command(result), "--json").json["amounts"] == result.to_dict()["amounts"]


@pytest.mark.parametrize(
    ("asked", "named"),
    [
        ({"amount": "team"}, "“team” must hold numbers"),
        (
            {"amount": "pay", "within": ["years", "title"]},
            "the same “title” also has the same “sex”",
        ),
        ({"amount": "pay", "within": ["pay"]}, "cannot also say who is alike"),
        ({"amount": "pay", "within": ["code"]}, "too many values in “code”"),
        ({"amount": "pay", "within": ["blank"]}, "Nothing is recorded in “blank”"),
        ({"score": "pay", "rate": 0.5, "within": ["blank"]}, "Nothing is recorded in “blank”"),
        ({"amount": "pay", "max_gap": 5}, "such as 0.05"),
        ({"amount": "pay", "min_impact_ratio": 0.8}, "its target is a gap"),
        ({"score": "pay", "by": "team"}, "belongs to an amount"),
        ({"score": "pay"}, "an amount such as pay"),
    ],
)
def test_bad_input_names_the_column_and_the_remedy(asked, named):
    people = payroll(200).assign(code=[f"c{at}" for at in range(200)], blank=None)
    people["title"] = people["sex"].map({"male": "Mr", "female": "Ms"})
    with pytest.raises(InputError, match=named):
        Study(people, protected="sex").audit(**asked)


def graded(gap, overlap=True):
    """Numbered grades, whose steps widen at the top. Women are in the middle ones."""
    rng, is_woman = np.random.default_rng(0), np.arange(4000) % 2 == 0
    low, high = (
        ([2, 3, 4, 5] * 3 + [1, 6], [1, 6] * 3 + [2, 3, 4, 5]) if overlap else ([1, 2], [3, 4])
    )
    grade = np.where(is_woman, rng.choice(low, 4000), rng.choice(high, 4000))
    pay = 30_000 * np.exp(0.6 * np.sqrt(grade) + rng.normal(0, 0.05, 4000)) * (1 - gap * is_woman)
    return pd.DataFrame({"sex": np.where(is_woman, "female", "male"), "grade": grade, "pay": pay})


def test_a_grade_that_is_a_number_hides_no_gap():
    assert of(audited(graded(0.08), ["grade"]))["like_for_like_gap"] == pytest.approx(
        0.08, abs=0.01
    )
    blurred = graded(0, overlap=False).assign(grade=lambda rows: rows["grade"] + rows.index / 1e5)
    assert audited(blurred, ["grade"]).finding.verdict != "meets"
    people = payroll(8000, gap=0).assign(level=np.arange(8000) % 20)
    people.loc[(people["level"] == 10) & (people["sex"] == "female"), "pay"] *= 0.8
    assert audited(people, by="level").finding.verdict == "fails"


def test_people_with_no_counterpart_stay_in_the_plain_gaps_and_withhold_a_pass():
    people = payroll(6000, gap=0)
    lone = people.query("sex == 'female' and team == 'sales'").index[:400]
    people.loc[lone, "grade"], people.loc[lone, "pay"] = lone.astype(str), 20_000
    result, means = (
        audited(people, by="team"),
        people.query("team == 'sales'").groupby("sex")["pay"],
    )
    gap = 1 - means.mean()["female"] / means.mean()["male"]
    assert sheet(text_of(result), "People in each group")["Mean gap"]["sales"].startswith(
        f"{gap:.1%} ("
    )
    assert result.finding.verdict == "cannot_tell"
    people = payroll(6000, gap=0)
    people.loc[:24, ["sex", "grade", "pay"]] = ["other", "helper", 20_000]
    assert "its members have no counterpart" in audited(people).finding.sentence


def test_one_negative_amount_does_not_change_the_method():
    people = payroll()
    corrected = audited(people.assign(pay=people["pay"].mask(people.index == 0, -100)))
    assert of(corrected)["like_for_like_gap"] == of(audited(people[1:]))["like_for_like_gap"]


@pytest.mark.parametrize("rows_each", [1, 12])
def test_a_report_withholds_a_group_in_which_one_person_gets_a_bonus(rows_each):
    people = payroll(400).rename_axis("who").reset_index()
    people.loc[people.index[people["sex"] == "female"][1:], "pay"] = 0
    result = audited(people.loc[people.index.repeat(rows_each)], [], {"person": "who"})
    assert (result.finding.verdict, "female" in text_of(result)) == ("fails", False)
