import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests.analyses.readers import said, sheet, tab
from tests.people import FLAGS, applicants, codes, planned, study
from tests.visits import uploaded

CROSSED = {"protected": ["sex", "team"], "intersect": True}


@pytest.mark.slow
@pytest.mark.parametrize(("n", "folds", "scored"), [(4999, 5, 4999), (100_000, 1, 20_000)])
def test_every_score_is_scikit_learns_from_a_fit_without_that_row(n, folds, scored):
    people = applicants(n)
    split, truly = planned(people)[0], people["hired"] == "yes"
    assert (len(split.folds), len(set(split.scored))) == (folds, scored)
    encode = make_column_transformer(
        (StandardScaler(), ["years", "test score"]), (OneHotEncoder(), ["team"])
    )
    model = make_pipeline(encode, LogisticRegression(solver="newton-cholesky", tol=1e-10))
    expected = []
    for fold in split.folds:
        fit, held = people.drop(index=fold.scored), people.iloc[fold.scored]
        assert truly[held.index].mean() == pytest.approx(truly[fit.index].mean(), abs=2e-3)
        expected += list(model.fit(fit, fit["hired"]).predict_proba(held)[:, 1])
    ours, truly = study(people), truly[split.scored]
    for threshold in np.arange(1, 10) / 10:
        free = ours.tradeoff(threshold=threshold, model="logistic").at(point=50)
        decided = expected >= threshold
        card = free.scorecard
        assert (card.tp, card.fp) == ((truly & decided).sum(), (~truly & decided).sum())
    model.fit(fit := people.iloc[split.final], fit["hired"])
    np.testing.assert_allclose(free.scores(people), model.predict_proba(people)[:, 1], atol=1e-5)


@pytest.mark.slow
def test_an_overfitted_model_shows_its_held_out_figures():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(200, 150))).assign(
        sex=["f", "m"] * 100, hired=rng.choice(["yes", "no"], 200)
    )
    free = study(noise).tradeoff(threshold=0.5).at(point=50)
    assert (free.predict(noise) == noise["hired"]).mean() > 0.95
    assert free.scorecard.accuracy < 0.6
    assert "no_better_than_guess" in codes(free.notices)


def test_unlabelled_rows_count_in_the_constraint_and_the_rates():
    people = applicants(2000)
    refused = (people["sex"] == "female") & (people["years"] < 8)
    people.loc[refused, "hired"] = None
    result = study(people).tradeoff().at(point=0)
    margin, male = logit(result.scores(people)), people["sex"] == "male"
    assert margin[male].mean() == pytest.approx(margin[~male].mean(), abs=1e-6)
    everyone = result.scorecard
    assert (everyone.n, everyone.unlabelled) == (2000, refused.sum())
    assert {"unlabelled_rows", "uneven_labels"} <= codes(result.notices)


def test_an_intersection_gives_the_figures_of_a_joined_column():
    people = applicants(1500)
    joined = people.assign(sex=people["sex"] + "/" + people["team"]).drop(columns="team")
    one, other = (
        each.tradeoff(threshold=0.5).at(point=50).scorecard
        for each in (study(joined), study(people, **CROSSED))
    )
    cells, crossing = ["n", "tp", "fp", "fn", "tn"], other.groups["attribute"] == "sex × team"
    np.testing.assert_array_equal(one.groups[cells], other.groups[crossing][cells])
    for figure in ("impact_ratio", "parity_gap", "opportunity_gap", "odds_gap"):
        assert getattr(one, figure) == getattr(other, figure)


def test_too_many_constraints_force_a_constant_model_and_say_so():
    strictest = study(**CROSSED).tradeoff(threshold=0.5, model="logistic").at(point=0)
    assert {"constant_model", "one_decision"} <= codes(strictest.notices)


@pytest.mark.slow
def test_a_model_that_widens_the_gap_in_the_labels_is_flagged(run, saved):
    result = study(people := applicants(4000)).tradeoff()
    assert "gap_widened" in codes(result.at(point=50).notices)
    assert "gap_widened" not in codes(result.at(point=0).notices)
    out = run("tradeoff", saved(people), *FLAGS, "--point", 25).out
    assert re.search(r"People selected: “female” \+\d+, “male” −\d+", out)


def test_an_exact_c_becomes_a_point_and_a_fine_threshold_is_counted_exactly():
    test = applicants(seed=1)
    result = study(test=test).tradeoff(c=0.0123, threshold=0.4321)
    assert (result.chosen.c, 0.0123 in result.points["c"].tolist()) == (0.0123, True)
    assert result.chosen.scorecard.favourable_rate == (result.chosen.scores(test) >= 0.4321).mean()


def test_a_test_file_is_scored_and_never_fitted():
    test = applicants(300, seed=1)
    flipped = test.assign(hired=np.where(test["hired"] == "yes", "no", "yes"))
    one, other = (study(test=t).tradeoff(threshold=0.5).at(point=10) for t in (test, flipped))
    rows = one.to_dict()["rows"]
    assert (rows["read"], rows["scored"]) == (900, 300)
    np.testing.assert_array_equal(one.scores(test), other.scores(test))
    assert (one.scorecard.tp, one.scorecard.fp) == (other.scorecard.fp, other.scorecard.tp)


def test_identifiers_leaks_and_extreme_cells_are_pointed_out():
    people = applicants()
    people["badge"] = np.arange(600)
    people["start pay"] = np.where(people["hired"] == "yes", 30_000 + people["years"], np.nan)
    people["letter"] = people["hired"].map({"yes": "offer", "no": "regret"})
    people.loc[9, "years"] = 999_999
    (visit := uploaded(people)).assign(label="hired", positive=("yes",), ignore=())
    page = said(tab(visit, "data", "Columns"))
    notes = sheet(page, "Note")["Note"]
    assert notes[notes != ""].to_dict() == {
        "years": "has an extreme value",
        "badge": "looks like an identifier",
        "start pay": "leaks the outcome",
        "letter": "leaks the outcome",
    }
    assert "“years” has “999999” in row 11" in page  # the header is row 1
    assert "“badge” looks like an identifier" in page


def test_one_blank_protected_cell_does_not_bend_the_model():
    people = applicants()
    blank = people.assign(sex=people["sex"].where(people.index != 3))
    whole, holed = (study(each).tradeoff().at(point=0).scores(people) for each in (people, blank))
    np.testing.assert_allclose(holed, whole, atol=0.03)


def test_a_test_files_own_label_values_are_refused():
    test = applicants(100).replace({"yes": "Approved"})
    with pytest.raises(ValueError, match="another has “Approved”"):
        study(test=test).tradeoff()
