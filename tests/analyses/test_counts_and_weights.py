"""Rows that stand for many people, survey weights, and several rows a person."""

import json
import re
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_ratio, equalized_odds_difference
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from fairshift import Study
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.sampling import Sampling
from fairshift.metrics.scorecard import scorecard
from fairshift.people.groups import Attribute
from fairshift.people.labels import UNKNOWN
from fairshift.people.roles import Reference
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from tests.analyses.readers import (
    number,
    sheet,
    told,
)
from tests.people import applicants, berkeley, codes, study
from tests.visits import as_written, shown, text, uploaded, widget

DOCS = Path(__file__).parents[2] / "docs"


def coarse(seed, n=900):
    people = applicants(n, seed).drop(columns="age")
    return people.assign(years=people["years"] // 3, **{"test score": people["test score"] // 400})


def as_counts(people):
    return people.value_counts(dropna=False).reset_index(name="n")


def exported(setting, folder):
    """Its file's columns and coefficients."""
    setting.save(folder / "model.json")
    content = json.loads((folder / "model.json").read_text())["content"]
    return content["columns"], [term["coefficient"] for term in content["scorer"]["terms"]]


def test_berkeley_as_counts():
    table = as_counts(berkeley())
    roles = {"protected": "sex", "favourable": "admit"}
    assert "looks_like_counts" in codes(Study(table, **roles).audit(prediction="decision").notices)
    result = Study(table, count="n", **roles).audit(prediction="decision", within="department")
    groups = result.scorecard.groups
    assert groups["n"].tolist() == [2691, 1835]
    assert (groups["n"] * groups["favourable_rate"]).round().tolist() == [1198, 557]
    assert "no gap between “women” and “men” remains" in told(result)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "point", [{"threshold": 3}, {"rate": 0.4}, {"places": 300}, {"cost_fn": 3}]
)
def test_counts_give_the_expanded_tables_audit(seed, point):
    people = coarse(seed)
    asked = {"score": "years", "within": "team", "local_law_144": True, **point}
    whole = study(people).audit(**asked).to_dict()
    counted = study(as_counts(people), count="n").audit(**asked).to_dict()
    for key in ("scorecard", "threshold", "within", "local_law_144"):
        assert counted[key] == whole[key]


@pytest.mark.slow
def test_counts_give_the_expanded_tables_coefficients(tmp_path):
    people, test = coarse(0), coarse(1)
    whole = study(people, test=test).tradeoff()
    for scored in (test, as_counts(test)):
        counted = study(as_counts(people), count="n", test=scored).tradeoff()
        paths = (
            [exported(each.at(point=at), tmp_path)[1] for at in each.points.index]
            for each in (whole, counted)
        )
        np.testing.assert_allclose(*paths, atol=1e-6)
        assert counted.points["tp"].tolist() == whole.points["tp"].tolist()


def test_a_billion_people_are_counted_and_never_written_out(tmp_path):
    table = as_counts(coarse(0))
    table["n"] *= 1_200_000
    result = study(table, count="n").audit(score="years", threshold=3, within="team")
    small = study(coarse(0)).audit(score="years", threshold=3).scorecard
    assert result.scorecard.n == 1_080_000_000
    assert result.scorecard.impact_ratio == pytest.approx(small.impact_ratio)
    result.report(tmp_path / "report.html")
    assert "1,080,000,000" in as_written((tmp_path / "report.html").read_text("utf-8"))


def test_the_documented_query_reduces_a_log_exactly():
    query = re.search(r"```sql\n(.*?)```", (DOCS / "audit.md").read_text(), re.S)[1]
    people = applicants(5000)
    log = pd.DataFrame(
        {
            "sex": people["sex"].mask(people["age"] > 66),
            "department": people["team"],
            "decision": np.where(people["years"] > 10, "yes", "no"),
            "outcome": people["hired"].mask(people["age"] < 21),
        }
    )
    database = duckdb.connect()
    database.register("decisions", log)
    table = database.sql(query).df()
    roles = {"label": "outcome", "positive": "yes", "protected": "sex"}
    whole, counted = (
        Study(rows, **roles, **more).audit(prediction="decision", within="department").to_dict()
        for rows, more in ((log, {}), (table, {"count": "people"}))
    )
    assert len(table) < 60
    assert (counted["scorecard"], counted["within"]) == (whole["scorecard"], whole["within"])


@pytest.mark.parametrize(
    ("cell", "said"), [(-1, "0 or more"), (2.5, "survey weights"), (None, "is empty")]
)
def test_a_bad_count_is_refused_by_row(cell, said):
    table = as_counts(coarse(0)).astype({"n": float})
    table.loc[4, "n"] = cell
    with pytest.raises(ValueError, match=f"“n”.*{said}"):
        study(table, count="n").audit(score="years", threshold=3)


def test_weighted_figures_equal_fairlearns():
    people = applicants(2000).assign(w=np.random.default_rng(0).lognormal(size=2000))
    truth, decisions = people["hired"] == "yes", people["years"] >= 10
    given = {"sensitive_features": people["sex"], "sample_weight": people["w"]}
    for card in (
        study(people, weight="w").audit(score="years", threshold=10).scorecard,
        scorecard(truth, decisions, **given),
    ):
        assert card.n == 2000
        assert card.impact_ratio == pytest.approx(
            demographic_parity_ratio(truth, decisions, **given)
        )
        assert card.odds_gap == pytest.approx(equalized_odds_difference(truth, decisions, **given))
        assert card.f1 == pytest.approx(f1_score(truth, decisions, sample_weight=people["w"]))


def test_a_model_learns_from_the_weights(tmp_path):
    people = applicants(1500).assign(w=lambda p: np.where(p["hired"] == "yes", 4.0, 1.0))
    free = study(people, weight="w", test=people).tradeoff(model="logistic").at(point=50)
    (*numbers, _), coefficients = exported(free, tmp_path)
    scaled = [(people[each["column"]] - each["mean"]) / each["scale"] for each in numbers]
    X = np.column_stack([*scaled, pd.get_dummies(people["team"])])
    oracle = LogisticRegression(tol=1e-10, max_iter=1000)
    oracle.fit(X, people["hired"] == "yes", people["w"] / people["w"].mean())
    np.testing.assert_allclose(coefficients, oracle.coef_[0], atol=1e-4)


@pytest.mark.slow
def test_weights_that_undo_a_shift_leave_none():
    old, pool = applicants(3000), applicants(6000, seed=1)
    chance = np.where(pool["team"] == "sales", 1, 0.25)
    new = pool.assign(w=1 / chance)[np.random.default_rng(0).random(6000) < chance]
    plain = study(old).shift(new).to_dict()["discriminator_auc"]
    weighted = study(old.assign(w=1), weight="w").shift(new).to_dict()["discriminator_auc"]
    assert weighted < 0.53 < 0.6 < plain


def weighted_draw(rng):
    """Favoured people are sampled a fifth as often, and weigh five times as much."""
    group = rng.integers(2, size=2500)
    favoured = rng.random(2500) < np.where(group, 0.3, 0.2)
    chance = np.where(favoured, 0.1, 0.5) * rng.uniform(0.5, 1.5, 2500)
    kept = rng.random(2500) < chance
    return group[kept], favoured[kept], Sampling(weights=1 / chance[kept])


def clustered_draw(rng):
    person = np.repeat(np.arange(300), 5)
    mean = np.where(person[::5] % 2, 0.3, 0.2)
    favoured = rng.random(1500) < rng.beta(mean * 0.7, (1 - mean) * 0.7)[person]
    return person % 2, favoured, Sampling(person_ids=person)


@pytest.mark.slow
@pytest.mark.parametrize("draw", [weighted_draw, clustered_draw])
def test_intervals_cover(draw):
    rng, covered = np.random.default_rng(0), []
    truths = {Metric.FAVOURABLE_RATE: 0.25, Metric.IMPACT_RATIO: 2 / 3, Metric.PARITY_GAP: 0.1}
    for _ in range(600):
        group, favoured, sampling = draw(rng)
        attribute = Attribute("g", ("a", "b"), group)
        people = People(np.full(len(group), UNKNOWN), (attribute,), True, sampling)
        found = (people.count(favoured).estimate(metric) for metric in truths)
        covered.append([e.low <= t <= e.high for e, t in zip(found, truths.values(), strict=True)])
    assert np.mean(covered, axis=0).min() >= 0.92


def test_five_copies_of_each_person_add_no_evidence():
    people = applicants().assign(id=range(600))
    once, fivefold = (
        study(pd.concat([people] * n), person="id").audit(score="years", threshold=10).scorecard
        for n in (1, 5)
    )
    for figure in ("accuracy", "impact_ratio"):
        assert fivefold.intervals[figure] == pytest.approx(once.intervals[figure])


@pytest.mark.slow
def test_a_weighted_pin_keeps_its_figures_through_a_study_file():
    visit = uploaded(people := applicants().assign(w=np.arange(600) % 7 + 1.0))
    visit.assign(
        weight="w", label="hired", positive=("yes",), references=(Reference("sex", "female"),)
    )
    visit.select(point=5)
    widget(shown(visit), "button", "Pin it").click().run()
    saving.reopen(again := Visit(), saving.saved(visit, with_data=True))
    live = study(people, weight="w", reference={"sex": "female"}).tradeoff().at(point=5)
    kept = sheet(text(shown(again, "review")), "Accuracy").loc["Option 1"]
    accuracy, ratio = (
        [number(n) for n in re.split(r"\(| to ", kept[c])] for c in ("Accuracy", "Impact ratio")
    )
    assert accuracy == pytest.approx(
        [live.scorecard.accuracy, *live.scorecard.intervals["accuracy"]], abs=5e-4
    )
    assert ratio == pytest.approx([live.finding.ratio, *live.finding.interval], abs=5e-3)
