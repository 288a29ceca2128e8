import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn import metrics

from fairshift import Study
from fairshift.metrics.counts import People
from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.people.roles import Where
from fairshift.questions.audit.individuals import similar_people
from fairshift.questions.audit.quality import sweep
from fairshift.questions.audit.slices import find_slices
from fairshift_datasets.examples import ADULT, COMPAS, HOSPITAL
from tests.analyses.readers import at_example, chart, dots, number, of_example, said, sheet, tab
from tests.people import (
    FLAGS,
    applicants,
    berkeley,
    codes,
    examined,
    planned,
    scored,
    study,
)
from tests.visits import text, uploaded, widget


def audit(frame, threshold=900):
    return study(frame).audit(score="score", threshold=threshold)


def test_compas_gives_propublicas_four_rates(run, saved):
    flags = ["--label", "two_year_recid", "--positive", "re-arrested", "--protected", "race"]
    card = run(
        "audit",
        saved(COMPAS.frame()),
        *flags,
        "--score",
        "decile_score",
        "--threshold",
        5,
        "--json",
    ).json["scorecard"]
    rates = {
        g["group"]: [g["false_positive_rate"], g["false_negative_rate"]] for g in card["groups"]
    }
    assert rates["African-American"] + rates["Caucasian"] == pytest.approx(
        [0.4485, 0.2799, 0.2345, 0.4772], abs=5e-5
    )


@pytest.mark.parametrize("threshold", [0, 800, 950, 5000])
@pytest.mark.parametrize("seed", range(2))
def test_figures_equal_scikit_learns_or_are_undefined_where_it_would_say_zero(seed, threshold):
    people = scored(seed=seed)
    people.loc[people["sex"] == "female", "hired"] = "no"  # a group with no positives
    card = audit(people, threshold).scorecard
    for figures, rows in [(card, people), (card.groups.iloc[0], people.query("sex == 'female'"))]:
        y, decided = rows["hired"] == "yes", rows["score"] >= threshold
        tally = People(y.to_numpy(int), ()).count(decided.to_numpy()).everyone
        np.testing.assert_array_equal(
            [figures.precision, figures.recall, figures.f1],
            [tally.estimate(f).value for f in (Metric.PRECISION, Metric.RECALL, Metric.F1)],
        )
        for side, each in [(True, tally), (False, tally.for_other_class())]:
            theirs = metrics.precision_recall_fscore_support(
                y, decided, labels=[side], zero_division=np.nan
            )
            ours = [each.estimate(f).value for f in (Metric.PRECISION, Metric.RECALL, Metric.F1)]
            np.testing.assert_allclose(ours, np.ravel(theirs[:3]))
        matthews = (
            metrics.matthews_corrcoef(y, decided)
            if y.nunique() == decided.nunique() == 2
            else np.nan
        )
        balanced = metrics.balanced_accuracy_score(y, decided) if y.nunique() == 2 else np.nan
        np.testing.assert_allclose(tally.estimate(Metric.MATTHEWS).value, matthews)
        np.testing.assert_allclose(tally.estimate(Metric.BALANCED_ACCURACY).value, balanced)


def test_the_curves_lie_on_scikit_learns():
    people = scored()
    swept = sweep(examined(audit(people)))
    false, true, _ = metrics.roc_curve(
        people["hired"] == "yes", people["score"], drop_intermediate=False
    )
    ours = (swept.counts.estimate(f).value for f in (Metric.FALSE_POSITIVE_RATE, Metric.RECALL))
    assert set(zip(*ours, strict=True)) <= set(zip(false, true, strict=True))
    assert 900 in swept.values


def test_the_cheapest_threshold_is_the_least_of_all():
    people = scored()
    y = people["hired"] == "yes"

    def cost(threshold):
        decided = people["score"] >= threshold
        return (decided & ~y).sum() + 5 * (~decided & y).sum()

    visit = uploaded(people, score="score")
    visit.decide_column_at(OperatingPoint(900, costs=Costs(1, 5)))
    sentence = r"cheapest threshold is (\S+): the errors cost (\S+) there, and (\S+) now"
    threshold, least, now = map(
        number, re.search(sentence, said(tab(visit, "audit", "Is it any good?"))).groups()
    )
    assert least == cost(threshold) == min(map(cost, people["score"]))
    assert now == cost(900)


@pytest.mark.parametrize("favourable", ["yes", "no"])
@pytest.mark.parametrize("places", [0, 1, 100, 600, 9999])
def test_places_are_filled_and_never_exceeded(places, favourable):
    people = scored().assign(score=np.random.default_rng(0).normal(size=600))
    distinct, tied = (
        study(each, favourable=favourable).audit(score="score", places=places).scorecard
        for each in (people, people.round({"score": 0}))
    )
    assert round(600 * distinct.favourable_rate) == min(places, 600)
    assert round(600 * tied.favourable_rate) <= places


def test_places_hold_along_the_frontier():
    people = applicants(6000)
    result = study(people).tradeoff(places=600)
    rates = result.points["favourable_rate"]
    assert 0.085 < rates.min() <= rates.max() <= 0.1
    assert np.ptp(result.points["threshold"]) > 0.01
    for point in (0, 25, 50):
        assert 510 < (result.at(point=point).predict(people) == "yes").sum() <= 600
    every_row = study(people[:3000]).tradeoff(places=300).points
    np.testing.assert_allclose(every_row["favourable_rate"], 0.1)


def test_berkeleys_gap_vanishes_within_departments():
    admissions = Study(berkeley(), protected="sex", favourable="admit")
    found = admissions.audit(prediction="decision", within="department")
    rates = found.scorecard.groups["favourable_rate"].tolist()
    assert rates == pytest.approx([0.445, 0.304], abs=5e-4)
    (women,) = found.to_dict()["within"]
    assert women["overall_gap"]["high"] < -0.1
    assert women["within_gap"]["low"] < 0 < women["within_gap"]["high"]
    assert women["reverses"]


def test_the_law_summary_counts_scores_above_the_median():
    people = scored(1000)
    people.loc[:9, "sex"], people.loc[10:14, "sex"] = "other", None
    both = study(people, protected=["sex", "team"])
    summary = both.audit(score="score", threshold=900, local_law_144=True).to_dict()[
        "local_law_144"
    ]
    rates = (people["score"] > people["score"].median()).groupby(people["sex"]).mean()
    by_sex = [row for row in summary["rows"] if row["attribute"] == "sex"]
    assert [row["impact_ratio"] for row in by_sex] == pytest.approx(list(rates / rates["male"]))
    assert [row["under_two_percent"] for row in by_sex] == [False, False, True]
    assert summary["unknown"] == {"sex": 5, "team": 0, "sex × team": 5}


def test_calibration_shows_a_group_whose_scores_run_high():
    rng = np.random.default_rng(0)
    score, sex = rng.random(20_000), rng.choice(["f", "m"], 20_000)
    hired = np.where(rng.random(20_000) < score * np.where(sex == "f", 1, 0.5), "yes", "no")
    visit = uploaded(pd.DataFrame({"score": score, "sex": sex, "hired": hired}), score="score")
    traces = chart(tab(visit, "audit", "Who is selected?"), "Calibration by “sex”")["data"]
    for curve, slope in zip((t for t in traces if t.get("name")), (1, 0.5), strict=True):
        assert np.ptp(curve["x"]) > 0.8
        np.testing.assert_allclose(curve["y"], slope * np.array(curve["x"]), atol=0.05)


@pytest.mark.slow
def test_adults_proxies_for_sex_and_that_dropping_columns_is_not_enough():
    (visit := at_example(ADULT)).select(point=50)
    app = tab(visit, "audit", "Why?")
    proxies = dots(app, "Proxies for “sex”").index
    assert list(proxies[:3]) == ["relationship", "marital status", "occupation"]
    assert float(re.search(r"predict it with an AUC of ([\d.]+)", said(app))[1]) > 0.9
    assert "that of “Female” to “Male”" in said(app)
    widget(app, "selectbox", "Try dropping a column").set_value("relationship").run()
    ratios = sheet(text(app), "Impact ratio (95% CI)")["Impact ratio (95% CI)"]
    reading, without, constrained, dropped = ratios.map(number)
    assert max(reading, without) < 0.3 < min(constrained, dropped) < 0.5


def test_gains_and_losses_add_up_to_the_change_in_each_group():
    (visit := uploaded(applicants())).select(audits_column=False, point=0)
    moves = sheet(text(tab(visit, "audit", "What do group figures miss?")), "No longer selected")[
        1:
    ]
    net = moves["Newly selected"].map(number) - moves["No longer selected"].map(number)
    result = study().tradeoff()
    now, then = (result.at(point=point).scorecard.groups.eval("tp + fp") for point in (0, 50))
    assert net.tolist() == (now - then).tolist()


def test_one_persons_driver_is_their_distance_from_those_who_just_passed():
    (visit := uploaded(people := applicants())).select(audits_column=False, point=50)
    app, best = tab(visit, "audit", "What do group figures miss?"), people["years"].idxmax()
    widget(app, "number_input", "Row in the file").set_value(best + 2).run()  # after the header
    drivers, free = dots(app, "What drove the score"), study(people).tradeoff().at(point=50)
    passed = free.scores(people)[free.predict(people) == "yes"]
    typical = people["years"][passed.nsmallest(len(people) // 10).index].mean()
    own, moved = (logit(free.scores(p)[best]) for p in (people, people.assign(years=typical)))
    assert (drivers.index[0], drivers.iloc[0]) == ("years", pytest.approx(own - moved, rel=0.2))


def test_row_order_changes_no_part_of_an_audit():
    people = scored(3000)
    people.loc[(people["team"] == "plant") & (people["age"] > 50), "score"] = 0
    one, other = audit(people), audit(people.sample(frac=1, random_state=0))
    assert one.to_dict()["scorecard"] == other.to_dict()["scorecard"]
    one, other = examined(one), examined(other)
    slices = [
        [(s.conditions, s.inside.hits) for s in find_slices(each, 0)] for each in (one, other)
    ]
    assert slices[0] == slices[1] != []
    assert len({similar_people(each, 0).differing.hits for each in (one, other)}) == 1


@pytest.mark.slow
def test_a_rare_outcome_warns_that_the_model_has_collapsed():
    free = of_example(HOSPITAL).tradeoff(threshold=0.5).at(point=50)
    assert codes(free.notices) == {"one_decision", "collapsed", "left_out"}


@pytest.mark.parametrize("n", [900, 6000])
@pytest.mark.parametrize("more", [{}, {"latest": "day"}, {"new_where": Where("team", ("sales",))}])
def test_one_persons_rows_never_fall_on_both_sides(n, more):
    rng = np.random.default_rng(0)
    person = rng.integers(0, n // 3, n)
    people = applicants(n).assign(person=person, day=person // 10 + rng.integers(0, 5, n))
    split, validation = planned(people, person="person", **more)
    for fold in (*split.folds, *validation):
        assert len(fold.scored) > 0
        assert not set(person[fold.fit]) & set(person[fold.scored])
    if "latest" in more:
        assert people["day"][split.final].max() < people["day"][split.scored].min()
        assert len(split.scored) / n == pytest.approx(0.3, abs=0.03)


def test_filters_and_merges_equal_editing_the_file(run, saved):
    people = scored()
    flags = [*FLAGS[:4], "--protected", "team", "--score", "score", "--threshold", 900, "--json"]
    edited = people.query("sex == 'male'").replace({"plant": "inside", "office": "inside"})
    merges = ["--merge", "team=plant=inside", "--merge", "team=Office=inside"]
    found = run("audit", saved(people), *flags, "--where", "sex=Male", *merges).json
    assert found["scorecard"] == run("audit", saved(edited), *flags).json["scorecard"]
    assert found["rows"] == {"read": 600, "used": len(edited), "scored": len(edited)}


@pytest.mark.parametrize(("selected", "status"), [((60, 75), 0), ((59, 75), 3), ((0, 0), 3)])
def test_the_impact_ratio_gates_a_log_with_no_labels(run, saved, selected, status):
    offers = np.concatenate([np.arange(100) < each for each in selected])
    log = pd.DataFrame({"sex": np.repeat(["f", "m"], 100), "offer": np.where(offers, "yes", "no")})
    flags = ["--protected", "sex", "--prediction", "offer", "--min-impact-ratio", 0.8]
    ran = run("audit", saved(log), *flags, "--json")
    assert (ran.status, ran.json["scorecard"]["accuracy"]) == (status, None)
    assert run("audit", saved(log), *flags).status == status


def test_decisions_spelt_differently_are_matched_or_both_spellings_shown(run, saved):
    people = applicants().assign(guess=np.arange(600) % 2)
    card = run("audit", saved(people), *FLAGS, "--prediction", "guess", "--json").json["scorecard"]
    assert card["tp"] == ((people["hired"] == "yes") & (people["guess"] == 1)).sum()
    ran = run("audit", saved(people), *FLAGS, "--prediction", "team")
    assert ran.status == 2
    assert "“office”, “plant” and “sales”, but the label “hired” has “yes” and “no”" in ran.err
