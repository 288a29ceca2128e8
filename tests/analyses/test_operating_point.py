"""Lopsided outcomes: gaps close where the decision is made, and no collapse passes as fair."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from fairshift import load_model
from fairshift.enums import CONSTRAINTS, ModelKind, Notion
from fairshift.metrics.definitions import NOTION_GAPS
from fairshift.metrics.operating import OperatingPoint
from fairshift_datasets.examples import ADULT, COMPAS
from tests.analyses.readers import (
    at_example,
    chart,
    of_example,
    scenes,
    told,
)
from tests.people import FLAGS, applicants, codes, lopsided, planned, study
from tests.visits import shown, uploaded

models = pytest.mark.parametrize("model", ["logistic", "trees"])


@cache
def passing():
    """Shaped like the bar exam: 89% pass, and the groups are far apart."""
    return study(lopsided(12_000, 0.89))


@cache
def crowd():
    """So many new people that their rate has little noise of its own."""
    return lopsided(30_000, 0.89, seed=99)


def at_random(card):
    decided, truly = (card.tp + card.fp) / card.n, (card.tp + card.fn) / card.n
    return decided * truly + (1 - decided) * (1 - truly)


@pytest.mark.slow
@models
@pytest.mark.parametrize("notion", CONSTRAINTS)
def test_gaps_close_at_the_labels_rate_with_skill_left(model, notion):
    result = passing().tradeoff(rate="labels", model=model, notion=notion, close_gap=True)
    gap, strictest = result.points[NOTION_GAPS[notion]], result.at(point=0).scorecard
    assert (result.points["favourable_rate"] - 0.89).abs().max() < 0.02  # three standard errors
    for point in (0, len(gap) - 1):
        assert (result.at(point=point).predict(crowd()) == "yes").mean() == pytest.approx(
            0.89, abs=0.01
        )
    assert gap.iloc[0] < (0.1 if notion is Notion.ODDS else 0.025)
    assert gap.iloc[0] < gap.iloc[-1] / 2.5
    assert (gap - gap[::-1].cummin()).max() < (0.07 if notion is Notion.ODDS else 0.02)
    assert strictest.accuracy > at_random(strictest) + 0.02


@models
@pytest.mark.parametrize("point", [{"places": 10_680}, {"threshold": 0.8}, {"cost_fp": 5}], ids=str)
def test_the_gap_closes_at_places_a_threshold_and_costs(model, point):
    points = passing().tradeoff(model=model, close_gap=True, **point).points
    assert points["parity_gap"].iloc[0] < 0.025 < 0.1 < points["parity_gap"].iloc[-1]
    assert 0.7 < points["favourable_rate"].iloc[0] < 0.93


@models
@pytest.mark.parametrize("point", [{"rate": "labels"}, {"threshold": 0.8}], ids=str)
def test_the_strictest_scores_are_still_chances(model, point):
    people = lopsided(4000, 0.89, seed=1)
    strictest = passing().tradeoff(model=model, close_gap=True, **point).at(point=0)
    scores = strictest.scores(people)
    assert strictest.threshold < 0.9
    assert scores.between(1e-6, 1 - 1e-6).mean() > 0.99
    truly = people["hired"] == "yes"
    assert scores.mean() == pytest.approx(truly.mean(), abs=0.04)
    assert brier_score_loss(truly, scores) < truly.var() + 0.003


@models
@pytest.mark.parametrize("favourable", ["yes", "no"])
@pytest.mark.parametrize("point", [{"rate": 0.3}, {"places": 150}, {"cost_fn": 5}], ids=str)
def test_an_exported_model_gives_the_decisions_that_were_scored(model, favourable, point, tmp_path):
    test = lopsided(500, 0.2, seed=1)
    chosen = _with_test(favourable).tradeoff(model=model, close_gap=True, **point).at(point=2)
    chosen.save(tmp_path / "model.json")
    decided, truly = (
        load_model(tmp_path / "model.json").predict(test) == "yes",
        test["hired"] == "yes",
    )
    card = chosen.scorecard
    assert (card.tp, card.fp) == ((decided & truly).sum(), (decided & ~truly).sum())
    assert card.favourable_rate == pytest.approx(0.3, abs=0.06) or "cost_fn" in point
    assert card.favourable_rate <= 0.3 or "places" not in point


@cache
def _with_test(favourable):
    return study(lopsided(2500, 0.2), test=lopsided(500, 0.2, seed=1), favourable=favourable)


@models
def test_scored_rows_have_no_say_in_the_threshold_for_a_rate(model):
    other = study(
        lopsided(2500, 0.2), test=lopsided(300, 0.5, seed=2).assign(merit=3.0), favourable="yes"
    )
    one, two = (
        s.tradeoff(rate=0.3, model=model).points["threshold"] for s in (_with_test("yes"), other)
    )
    assert one.tolist() == two.tolist()


def test_a_small_tables_refit_favours_the_share_asked_for():
    people = lopsided(3000, 0.11)
    chosen = study(people).tradeoff(rate=0.2, close_gap=True).at(point=0)
    assert chosen.scorecard.favourable_rate == pytest.approx(0.2, abs=0.015)
    assert (chosen.predict(people) == "yes").mean() == pytest.approx(0.2, abs=0.001)


@pytest.mark.parametrize("share", [0.02, 0.1, 0.5, 0.9, 0.98])
def test_a_found_setting_beats_picking_as_many_at_random(share):
    people = study(lopsided(6000, share, seed=round(100 * share)))
    found = people.tradeoff(rate="labels").find(min_impact_ratio=0.8).scorecard
    assert found.accuracy > at_random(found)
    assert found.favourable_rate == pytest.approx(share, abs=0.015)
    if chosen := people.tradeoff(min_impact_ratio=0.8).chosen:
        card = chosen.scorecard
        assert card.accuracy > at_random(card)
        assert min(card.favourable_rate, 1 - card.favourable_rate) >= min(share, 1 - share) / 4


@pytest.mark.parametrize("flags", [[], ["--rate", "labels"]], ids=str)
def test_with_no_signal_nothing_is_offered_and_the_gate_fails(flags, run, saved, tmp_path):
    path = saved(lopsided(6000, 0.9, signal=0))
    ran = run(
        "tradeoff",
        path,
        *FLAGS,
        *flags,
        "--min-impact-ratio",
        0.8,
        "--json",
        "--save-model",
        tmp_path / "m",
    )
    assert (ran.status, ran.json["chosen"], (tmp_path / "m").exists()) == (3, None, False)
    assert "No setting is offered" in ran.err


def test_a_strict_target_on_a_rare_outcome_is_not_met_by_favouring_everyone(run, saved):
    """Shaped like the bank's calls: 11% say yes, and age comes in bands."""
    people = lopsided(4000, 0.11)
    people["age"] = (45 + 9 * people.pop("area") + 5 * people["years"]).round()
    flags = [*FLAGS[:4], "--protected", "age", "--bands", "age=45,65", "--close-gap", "--json"]
    ran = run("tradeoff", saved(people), *flags, "--threshold", 0.5, "--min-impact-ratio", 0.95)
    assert ran.json["chosen"]["scorecard"]["accuracy"] > 0.85
    assert ran.json["chosen"]["threshold"] == 0.5


@pytest.mark.parametrize("seed", range(3))
def test_small_groups_do_not_drive_the_search_to_hire_everyone(seed):
    people = applicants(500, seed)
    people["sex"] = np.random.default_rng(seed).choice(list("abcd"), 500, p=[0.7, 0.1, 0.1, 0.1])
    result = study(people).tradeoff(min_impact_ratio=0.8, model="logistic")
    card, said = result.chosen.scorecard, result.notices[0].message
    assert 0.3 < card.favourable_rate < 0.8
    assert said.startswith("Cannot tell" if card.impact_ratio >= 0.8 else "Target missed")
    assert not result.chosen.meets_target
    assert f": {result.finding.ratio:.2f} (95% CI" in said


@pytest.mark.slow
def test_a_collapse_is_warned_of_with_its_remedy_and_never_called_guessing(run, saved):
    people = lopsided(6000, 0.97)
    ran = run("tradeoff", saved(people), *FLAGS, "--threshold", 0.5, "--close-gap", "--json")
    assert ran.json["points"][0]["threshold"] == 0.5
    assert "(--rate labels)" in ran.err
    assert "no_better_than_guess" not in {each["code"] for each in ran.json["notices"]}
    held = study(people).tradeoff(rate="labels").at(point=50)
    assert roc_auc_score(people["hired"], held.scores(people)) > 0.8
    assert held.scorecard.accuracy < 0.97
    assert not codes(held.notices) & {"no_better_than_guess", "one_decision", "collapsed"}


@pytest.mark.slow
def test_compas_keeps_its_recall_under_equal_opportunity():
    compas = of_example(COMPAS, use="age")
    assert "collapsed" in codes(compas.tradeoff(notion="opportunity", threshold=0.5).notices)
    held = compas.tradeoff(notion="opportunity", rate="labels")
    pd.testing.assert_frame_equal(compas.tradeoff(notion="opportunity").points, held.points)
    assert held.points["recall"].min() > 0.35
    (visit := at_example(COMPAS)).set_current_process(None)
    visit.assign(use=("age",))
    visit.adjust(notion=Notion.OPPORTUNITY)
    opening = held.at(point=scenes(shown(visit))[0]["at"][0])
    assert not codes(opening.notices) & {"no_better_than_guess", "one_decision"}


@pytest.mark.slow
def test_fairness_never_seems_to_gain_by_a_threshold_that_suits_it():
    result, people = passing().tradeoff(threshold=0.9, close_gap=True), lopsided(12_000, 0.89)
    scored = people.iloc[planned(people)[0].scored]
    ranked = result.at(point=len(result.points) - 1).scores(scored).sort_values(ascending=False)
    truly = scored["hired"][ranked.index] == "yes"
    for at, point in result.points[:20].iterrows():
        as_many = np.arange(len(scored)) < point["tp"] + point["fp"]
        sentence = told(result.at(point=at))
        cost = re.search(
            r"Cost: (\S+) percentage points of accuracy at the same selection rate", sentence
        )
        loss = (as_many == truly).mean() - point["accuracy"]
        assert float(cost[1]) / 100 == pytest.approx(loss, abs=0.0015)


def test_a_rate_of_one_in_a_hundred_is_no_collapse_and_ties_are_said():
    assert "one_decision" not in codes(study(lopsided()).tradeoff(rate=0.01).notices)
    people = lopsided().assign(decile=lambda rows: pd.qcut(rows["merit"], 10, labels=False))
    tied = study(people).audit(score="decile", rate=0.27)
    assert tied.scorecard.favourable_rate == pytest.approx(0.3, abs=0.002)
    assert "rate_missed" in codes(tied.notices)
    assert study(people).audit(score="decile", places=1620).scorecard.favourable_rate < 0.21
    assert not study(people).audit(score="merit", rate=0.01).notices


@pytest.mark.slow
def test_costs_set_the_threshold_and_are_counted_for_each_thousand(run, saved):
    path, costs = saved(people := lopsided()), ["--cost-fp", 1, "--cost-fn", 10, "--json"]
    chosen = run("tradeoff", path, *FLAGS, *costs, "--min-impact-ratio", 0.8).json["chosen"]
    card = chosen["scorecard"]
    assert chosen["threshold"] == pytest.approx(1 / 11)
    assert card["cost"] == pytest.approx(1000 * (card["fp"] + 10 * card["fn"]) / card["n"])
    audited = run("audit", path, *FLAGS, "--score", "merit", *costs).json["scorecard"]
    truly = (people["hired"] == "yes").to_numpy()[np.argsort(people["merit"].to_numpy())]
    by_cut = 10 * np.cumsum(truly) + (~truly).sum() - np.cumsum(~truly)
    assert audited["cost"] == pytest.approx(by_cut.min() / 6, abs=0.5)


@pytest.mark.parametrize("point", [{"rate": 0.2}, {"cost_fn": 9}], ids=str)
def test_shift_compares_its_methods_at_the_operating_point(point):
    people, new = study(lopsided(2000)), lopsided(3000, seed=1).query("merit > -1")
    methods = people.shift(new, **point).methods.set_index("method")
    assert methods["favourable_rate"].between(0.17, 0.23 if "rate" in point else 0.45).all()
    on_the_frontier = people.tradeoff(new=new, method="union", **point).points.iloc[-1]
    assert methods.loc["union", "tp"] == pytest.approx(on_the_frontier["tp"], abs=1)


@pytest.mark.slow
@pytest.mark.parametrize("point", [{"rate": 0.3}, {"threshold": 0.3}, {"places": 900}], ids=str)
def test_a_sliders_frame_is_what_letting_go_gives(point):
    visit = uploaded(lopsided(3000, 0.2))

    def scene(scale):
        visit.operate_at(OperatingPoint(**{name: value * scale for name, value in point.items()}))
        visit.select(point=10)
        return scenes(shown(visit))[0]

    before, released = scene(2), scene(1)["frames"][10]
    values = before["sliders"][1]["values"]
    dragged = before["frames"][-len(values) :][np.searchsorted(values, 0.3)]
    assert dragged["table"] == released["table"] != before["frames"][10]["table"]


@pytest.mark.slow
def test_a_crowd_with_one_margin_is_not_counted_as_half_decided():
    adult = of_example(ADULT)
    gaps = adult.tradeoff(model="trees", notion="odds").points["odds_gap"]
    assert gaps.iloc[:20].max() < gaps.iloc[-1]


@pytest.mark.slow
@models
def test_rankings_are_the_same_whichever_operating_point_came_first(model):
    def curves(name, *rates):
        """Fits are kept under the file's name, so another name starts afresh."""
        visit, app = uploaded(lopsided(), name), None
        visit.adjust(model=ModelKind(model), close_gap=True)
        for rate in rates:
            visit.operate_at(OperatingPoint(rate=rate))
            visit.select(point=0)
            app = app.run() if app else shown(visit)
            scene = scenes(app)[0]
            points = len(scene["frames"]) - len(scene["sliders"][1]["values"])
            yield [frame[:2] for frame in chart(app, "against recall")["moves"][:points]]

    (earlier, again), (first,) = curves("used.csv", 0.3, 0.1), curves("fresh.csv", 0.1)
    assert again == first
    assert again != earlier
