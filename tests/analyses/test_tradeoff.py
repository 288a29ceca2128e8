from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from fairshift.cohort.plan import Scoring
from fairshift.cohort.settings import Settings
from fairshift.metrics.definitions import FAIRNESS, Metric
from fairshift.questions.start.overview import analyse_overview
from tests.people import ROLES, SETTINGS, applicants, codes, sources, traced


@pytest.mark.parametrize(
    ("n", "scoring", "scored"), [(4999, Scoring.OUT_OF_FOLD, 4999), (5000, Scoring.HELD_OUT, 1500)]
)
def test_every_score_is_scikit_learns_from_a_fit_without_that_row(n, scoring, scored):
    people = applicants(n)
    result = traced(sources(people), SETTINGS)
    assert (result.split.scoring, len(set(result.split.scored))) == (scoring, scored)
    encode = make_column_transformer(
        (StandardScaler(), ["age", "years", "test score"]), (OneHotEncoder(), ["team"])
    )
    model = make_pipeline(encode, LogisticRegression(solver="newton-cholesky", tol=1e-10))
    expected = []
    for fold in result.split.folds:
        fit, held = people.drop(index=fold.scored), people.iloc[fold.scored]
        assert (held["hired"] == "yes").mean() == pytest.approx(
            (fit["hired"] == "yes").mean(), abs=2e-3
        )
        expected += list(model.fit(fit, fit["hired"]).predict_proba(held)[:, 1])
    np.testing.assert_allclose(result.frontier.scores(-1), expected, atol=1e-5)


def test_an_overfitted_model_shows_its_held_out_figures():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(200, 150))).assign(
        sex=["f", "m"] * 100, hired=rng.choice(["yes", "no"], 200)
    )
    result = traced(sources(noise), SETTINGS)
    in_sample = result.frontier.final.path.scores(result.fits.final.training.X, -1) >= 0.5
    assert np.mean(in_sample == (noise["hired"] == "yes")) > 0.95
    assert result.metrics.estimates[Metric.ACCURACY].value[-1] < 0.6
    assert "no_better_than_guess" in codes(result.metrics.cautions[-1])


def test_unlabelled_rows_count_in_the_constraint_and_the_rates():
    people = applicants(2000)
    refused = (people["sex"] == "female") & (people["years"] < 8)
    people.loc[refused, "hired"] = None
    result = traced(sources(people), SETTINGS)
    score = result.frontier.final.path.scores(result.fits.final.training.X, 0)
    margin, male = np.log(score / (1 - score)), people["sex"] == "male"
    assert margin[male].mean() == pytest.approx(margin[~male].mean(), abs=1e-6)
    everyone = result.metrics.counts.everyone[0]
    assert (everyone.n, everyone.unlabelled) == (2000, refused.sum())
    assert {"unlabelled_rows", "uneven_labels"} <= codes(result.notices)


def test_an_intersection_gives_the_figures_of_a_joined_column():
    people = applicants(1500)
    joined = people.assign(sex=people["sex"] + "/" + people["team"]).drop(columns="team")
    crossed = Settings(replace(ROLES, protected=("sex", "team"), intersect=True))
    one = traced(sources(joined), SETTINGS).metrics
    other = traced(sources(people), crossed).metrics
    np.testing.assert_array_equal(
        one.counts[-1].breakdowns[0].tally.cells, other.counts[-1].breakdowns[2].tally.cells
    )
    for metric in FAIRNESS:
        np.testing.assert_array_equal(
            one.estimates[metric].value[-1], other.estimates[metric].value[-1]
        )


def test_too_many_constraints_force_a_constant_model_and_say_so():
    roles = replace(ROLES, protected=("sex", "team"), intersect=True)
    result = traced(sources(applicants()), Settings(roles))
    assert "constant_model" in codes(result.notices)
    assert "one_decision" in codes(result.metrics.cautions[0])


def test_a_model_that_widens_the_gap_in_the_labels_is_flagged():
    curve = traced(sources(applicants(4000)), SETTINGS).metrics
    assert "gap_widened" in codes(curve.cautions[-1])
    assert "gap_widened" not in codes(curve.cautions[0])
    pair = curve.finding(25).lead
    low, high = np.subtract(pair.rates, pair.rates_in(curve.baseline[25]))
    assert (pair.group, low > 0, high < 0) == ("female", True, True)


def test_an_exact_c_becomes_a_point_and_a_fine_threshold_is_counted_exactly():
    result = traced(sources(applicants()), replace(SETTINGS, exact_c=0.0123), threshold=0.4321)
    at = result.point_for(0.0123)
    assert result.frontier.points[at].c == 0.0123
    decided = result.frontier.scores(at) >= 0.4321
    assert result.metrics.estimates[Metric.FAVOURABLE_RATE].value[at] == decided.mean()


def test_a_test_file_is_scored_and_never_fitted():
    test = applicants(300, seed=1)
    flipped = test.assign(hired=np.where(test["hired"] == "yes", "no", "yes"))
    one, other = (traced(sources(applicants(), test=t), SETTINGS) for t in (test, flipped))
    assert (one.rows.read, one.rows.scored) == (900, 300)
    np.testing.assert_array_equal(one.frontier.scores(10), other.frontier.scores(10))


def test_identifiers_and_leaks_are_pointed_out():
    people = applicants()
    people["badge"] = np.arange(600)
    people["start pay"] = np.where(people["hired"] == "yes", 30_000 + people["years"], np.nan)
    people["letter"] = people["hired"].map({"yes": "offer", "no": "regret"})
    suspects = analyse_overview(sources(people), ROLES).suspects
    assert {name: notice.code for name, notice in suspects.items()} == {
        "badge": "identifier",
        "start pay": "label_leak",
        "letter": "label_leak",
    }


def test_one_blank_protected_cell_does_not_bend_the_model():
    people = applicants()
    blank = people.assign(sex=people["sex"].where(people.index != 3))
    whole, holed = (traced(sources(each), SETTINGS) for each in (people, blank))
    np.testing.assert_allclose(holed.frontier.scores(0), whole.frontier.scores(0), atol=0.03)


def test_an_extreme_cell_is_named():
    people = applicants()
    people.loc[9, "years"] = 999_999
    assert (
        "“999999” in row 10" in analyse_overview(sources(people), ROLES).suspects["years"].message
    )


def test_a_test_files_own_label_values_are_refused():
    test = applicants(100).replace({"yes": "Approved"})
    with pytest.raises(ValueError, match="another has “Approved”"):
        traced(sources(applicants(), test=test), SETTINGS)
