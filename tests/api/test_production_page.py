"""The manual's page on production, run block by block as it is printed."""

import re
import shlex
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from fairshift import Study, load_model
from tests.signing import save_study, signed_review

PAGE = Path(__file__).parents[2] / "docs" / "production.md"


def loans(seed, n=3000):
    rng = np.random.default_rng(seed)
    is_woman = rng.random(n) < 0.5
    income, debt, years = rng.normal(size=(3, n)) - np.outer([0.9, 0, 0.5], is_woman)
    repaid = rng.logistic(size=n) < 1.2 + income - 1.2 * debt + 0.3 * years
    people = pd.DataFrame(
        {"income": 50 + 10 * income, "debt": 20 + 4 * debt, "years": 12 + 3 * years}
    )
    sex = np.where(is_woman, "female", "male")
    return people.round(2).assign(sex=sex, repaid=np.where(repaid, "yes", "no"))


@pytest.mark.slow
def test_its_commands_lead_from_a_pipeline_to_next_quarter(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans(0).to_csv("past.csv", index=False)
    loans(1).to_csv("loans.csv", index=False)
    names, commands = {}, []

    def scored(people):
        columns = people[["income", "debt", "years"]]
        return people.assign(score=names["pipeline"].predict_proba(columns)[:, 1])

    def decide_in_the_warehouse():
        applications = scored(loans(2)).drop(columns="repaid")
        warehouse = duckdb.connect()
        warehouse.register("applications", applications)
        decided = warehouse.sql(Path("score.sql").read_text("utf-8")).df()
        expected = load_model("model.json").predict(decided[applications.columns])
        assert decided["fairshift_decision"].tolist() == expected.tolist()
        decided.to_csv("decisions.csv", index=False)

    def sign_as_the_page_does():
        study = Study("scored.csv", label="repaid", positive="yes", protected="sex")
        frontier = study.tradeoff(today="score", rate=0.6, model="adjusted")
        assert frontier.today.impact_ratio < 0.75
        review = signed_review({"Fair": frontier.find(min_impact_ratio=0.8)}, "Fair")
        save_study(Path("review.fairshift"), review)
        scored(loans(3)).drop(columns="repaid").to_csv("next_quarter.csv", index=False)

    before = {"audit": decide_in_the_warehouse, "recheck": sign_as_the_page_does}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", PAGE.read_text("utf-8"), re.S):
        if language == "python":
            exec(code, names)
            continue
        _, command, *arguments = shlex.split(code.replace("\\\n", " "))
        before.get(command, lambda: None)()
        ran = run(command, *arguments)
        assert ran.status == 0, ran.out + ran.err
        commands.append(command)
    assert commands == ["tradeoff", "export", "audit", "recheck"]
    assert set(names["decisions"]) == {"yes", "no"}
    assert Path("recheck.html").exists()
