"""Tables, decisions and scores as users have them."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import recall_score

from fairshift import Study
from fairshift.people.guessing import with_label
from fairshift.questions.audit.individuals import explain_person
from fairshift_dashboard.visit import Visit
from fairshift_datasets.examples import COMPAS
from tests.analyses.readers import (
    dots,
    tab,
)
from tests.people import (
    applicants,
    codes,
    decided,
    examined,
    hiring_log,
    scored,
    study,
)
from tests.visits import shown, text, uploaded, widget


@pytest.mark.slow
def test_a_protected_attribute_spread_over_columns(run, saved):
    people = applicants()
    spread = people.drop(columns="team").join(pd.get_dummies(people["team"], dtype=int))
    flags = ["--label", "hired", "--positive", "yes", "--json"]
    ours = run("tradeoff", saved(spread), *flags, "--group", "team=office,plant,sales").json
    plain = run("tradeoff", saved(people), *flags, "--protected", "team").json
    assert (ours["features"], ours["points"]) == (plain["features"], plain["points"])


def test_age_from_a_date_of_birth():
    log = decided(old=(10, 40), young=(30, 40))
    log["born"] = np.where(log.pop("group") == "old", "1984-06-01", "1984-06-02")
    roles = {"protected": "born", "bands": {"born": [40]}, "favourable": "hired"}
    with pytest.raises(ValueError, match="age_on"):
        Study(log, **roles).audit(prediction="decision")
    groups = Study(log, age_on="2024-06-01", **roles).audit(prediction="decision").scorecard.groups
    assert groups.set_index("group")["favourable_rate"].to_dict() == {
        "aged under 40": 0.75,
        "aged 40 and over": 0.25,
    }


def test_a_numeric_label_cut_at_a_value():
    people = applicants()
    card = study(people, label="test score", positive=">=1500").audit(score="age", threshold=40)
    assert card.scorecard.recall == recall_score(people["test score"] >= 1500, people["age"] >= 40)


def credit():
    people = scored()
    return people.assign(default=(people.pop("hired") == "no").astype(int))


@pytest.mark.parametrize(
    "point", [{"threshold": 900}, {"rate": 0.7}, {"places": 99}, {"cost_fn": 2}]
)
def test_a_score_where_low_is_positive(point):
    loans = credit()
    lender = study(loans, label="default", positive=1, favourable=0)
    result = lender.audit(score="score", low_is_positive=True, **point)
    flagged = loans["score"] < result.threshold
    assert result.scorecard.recall == recall_score(loans["default"], flagged)
    assert result.scorecard.favourable_rate == (~flagged).mean()
    mirror = study(
        loans.assign(score=0.5 - loans["score"]), label="default", positive=1, favourable=0
    )
    same = mirror.audit(
        score="score", **point | ({"threshold": -899} if "threshold" in point else {})
    )
    assert same.scorecard.favourable_rate == result.scorecard.favourable_rate
    assert "upside_down" in codes(lender.audit(score="score", threshold=900).notices)
    assert "upside_down" not in codes(result.notices)


def test_the_page_infers_a_scores_direction_and_asks_for_its_threshold():
    app = shown(visit := uploaded(credit()), "audit")
    assert "Which column holds the decisions" in text(app)
    widget(app, "selectbox", "Audit").set_value("score").run()
    assert "How do the scores in “score” become decisions?" in text(app)
    widget(app, "text_input", "Threshold").set_value("900").run()
    assert visit.settings.roles.audited.low_is_positive
    assert "A score under 900 counts as" in text(app)


def test_a_decision_is_read_by_its_own_values_whatever_the_label():
    log = hiring_log().rename(columns={"selected": "hired", "previously_rejected": "rejected"})
    app = shown(visit := uploaded(log), "audit")
    visit.take_roles(with_label(visit.table, visit.settings.roles, "rejected"))
    widget(app.run(), "selectbox", "Audit").set_value("hired").run()
    finding = '<b>20.0%</b> <small>of 200</small> <em>◂ worse off</em> <q title="male">'
    assert finding in text(app)
    assert "True outcomes are in “rejected”" in text(app)
    widget(app, "selectbox", "True outcomes").set_value("").run()
    assert finding in text(app)


def test_conflicting_directions_are_bad_input(run, saved):
    flags = ["--protected", "sex", "--score", "score", "--threshold", 900, "--low-is-positive"]
    assert run("audit", saved(scored()), *flags, "--favourable", "high").status == 2
    assert run("audit", saved(scored()), *flags, "--favourable", "low").status == 0


def test_rows_with_neither_a_decision_nor_a_group_leave_no_trace():
    people = scored()
    people.loc[:9, ["sex", "score"]] = None
    result = study(people).audit(score="score", threshold=900)
    assert result.scorecard.groups["group"].tolist() == ["female", "male"]
    assert "missing_group" not in codes(result.notices)


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_what_lifts_a_group_has_one_sign_whichever_value_is_positive(positive):
    visit = uploaded(people := applicants())
    visit.assign(positive=(positive,), favourable="yes")
    visit.select(audits_column=False, point=50)
    carriers = dots(tab(visit, "audit", "Why?"), "What lifts “male” over “female”")
    assert carriers.idxmax() == "years"
    margin = logit(study(people).tradeoff(model="logistic").at(point=50).scores(people))
    means = margin.groupby(people["sex"]).mean()
    assert carriers.sum() == pytest.approx(means["male"] - means["female"], abs=1e-3)


@pytest.mark.slow
def test_one_person_for_any_column_and_any_row():
    people = scored(6000)
    people.loc[1] = people.loc[0].to_dict() | {"score": 0}
    found = explain_person(examined(study(people).audit(score="score", threshold=1)), 1)
    assert (found.score, found.positive) == (people["score"][0], True)
    assert (found.neighbours.index[0], found.neighbours_positive[0]) == (2, False)
    setting = study(people := scored(30_000)).tradeoff().at(point=3)  # one fold is not scored
    ours = [explain_person(examined(setting), row) for row in range(1, 13)]
    assert {each.was_fitted for each in ours} == {True, False}
    for each, refit in zip(ours, setting.scores(people.head(12)), strict=True):
        assert (each.score == pytest.approx(refit)) == each.was_fitted


def test_a_pinned_column_keeps_the_figures_of_its_audit():
    (visit := Visit()).open_example(COMPAS)
    app = shown(visit, "audit")
    widget(app, "button", "Pin it").click().run()
    said = text(shown(visit, "review"))
    assert re.search("65.4%.*the same 7,214 people", said, re.S)
