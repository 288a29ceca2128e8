"""Advice and warnings that must fit what was done: the divisor, the raises and an adjustment."""

import numpy as np
import pandas as pd
import pytest

from fairshift import Study
from fairshift.models.effects import Effect, Inside
from fairshift.reading.columns import Kind
from tests.people import codes


@pytest.mark.parametrize(("per", "is_advised"), [("hours", False), ("weeks", True)])
def test_nobody_is_told_to_divide_by_the_divisor_again(per, is_advised):
    rng = np.random.default_rng(0)
    hours = rng.uniform(10, 50, 400).round()
    pay = hours**2 * rng.lognormal(0, 0.05, 400)  # longer hours earn more for each hour, too
    people = pd.DataFrame({"sex": ["female", "male"] * 200, "hours": hours, "pay": pay})
    people["weeks"] = rng.integers(48, 53, 400)
    result = Study(people, protected="sex").audit(amount="pay", per=per)
    assert ("working_time" in codes(result.notices)) is is_advised
    assert ("is working time" in result._repr_html_()) is is_advised


def test_a_plan_of_raises_counts_the_categories_that_it_leaves(run, tmp_path):
    # In one grade women are as well paid for their years, but have fewer.
    rng = np.random.default_rng(0)
    is_woman = np.arange(600) % 2 == 0
    grade = np.repeat(["A", "B", "C"], 200)
    years = rng.uniform(10, 20, 600) - 8 * (is_woman & (grade == "A"))
    pay = 30_000 * np.exp(0.02 * years - 0.1 * is_woman + rng.normal(0, 0.02, 600))
    sex = np.where(is_woman, "female", "male")
    people = pd.DataFrame({"sex": sex, "grade": grade, "years": years, "pay": pay.round(2)})
    people.to_csv(tmp_path / "pay.csv", index=False)
    flags = ["--protected", "sex", "--amount", "pay", "--within", "grade", "--within", "years"]
    ran = run("audit", str(tmp_path / "pay.csv"), *flags, "--raises", str(tmp_path / "new.csv"))

    new = pd.read_csv(tmp_path / "new.csv")
    means = new.pivot_table("fairshift_new_amount", "grade", "sex")
    assert ((1 - means["female"] / means["male"]).abs() >= 0.05).sum() == 1
    said = "Categories afterwards: The mean gap is 5% or more for 1 of 3 in “grade”."
    assert said in " ".join(ran.out.split())


@pytest.mark.parametrize("rounding", [-1e-16, 0.0, 1e-16])
def test_rounding_does_not_decide_whether_an_effect_is_reversed(rounding):
    effect = Effect(
        "years", Kind.NUMBER, (0.0, 1.0), (0.5, 0.5, 0.0), (1.0, -1.0, 0.0), (0.0, rounding, 0.0)
    )
    inside = Inside((effect,), start=0.0, scale=1.0, is_sum=False)
    assert (inside.turned, inside.added) == ([], [effect])


def test_an_adjusted_score_names_the_effect_that_it_adds():
    rng = np.random.default_rng(0)
    is_woman = rng.random(1500) < 0.5
    years = rng.normal(size=1500) - 0.8 * is_woman
    score = 1 / (1 + np.exp(-years - rng.normal(size=1500)))
    people = pd.DataFrame({"sex": np.where(is_woman, "female", "male"), "years": years})
    people = people.assign(score=score, repaid=np.where(rng.random(1500) < score, "yes", "no"))
    study = Study(people, label="repaid", positive="yes", protected="sex")
    result = study.tradeoff(today="score", rate=0.5, model="adjusted", point=0)
    said = [each.message for each in result.notices if each.code == "turned_round"]
    assert said == [
        "The constraint adds an effect of “years”: a higher value counts against a person."
    ]
