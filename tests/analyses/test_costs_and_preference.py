"""Costs price decisions without moving them, and challengers say which is to be preferred."""

import re

import numpy as np
import pytest
from scipy.stats import norm

from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.people.roles import Today
from fairshift.render.phrases import describe_operating_point
from fairshift_dashboard.visit import Visit
from tests.analyses.readers import number, reported, said, scenes, sheet, tab
from tests.people import lender, lending
from tests.visits import shown, uploaded, widget

MOVE = "Move to the cheapest threshold"


def loans(n=4000):
    """`score` is biased and `fair` is not. `noisy` is a worse `fair`, and `twin` as good."""
    rng = np.random.default_rng(1)
    people = lending(n)
    fair = 600 + 40 * (1.2 * people["income"] - 0.9 * people["debt"])
    return people.assign(
        fair=fair.round(2),
        noisy=(fair + rng.normal(0, 80, n)).round(2),
        twin=(fair + rng.normal(0, 2, n)).round(2),
        worse=(people["score"] + rng.normal(0, 80, n)).round(2),
        loss=rng.lognormal(10, 1, n).round(),
    )


def row_costs(people, selected, false_negative):
    repays = people["repaid"] == "yes"
    return (selected & ~repays) * people["loss"] + (~selected & repays) * false_negative


def at_660(people):
    visit = uploaded(people)
    visit.set_current_process(Today("score", is_score=True, threshold=660))
    return visit


def enter(app, label, value, kind="number_input"):
    assert not widget(app, kind, label).set_value(value).run().exception


def preferred(result):
    return dict(result.card.facts)["Prefer"]


@pytest.mark.slow
def test_costs_on_audit_leave_the_cut_until_it_is_moved():
    people = loans()
    app = shown(at_660(people), "audit")
    assert widget(app, "button", MOVE).disabled
    enter(app, "Cost of a false negative", 9000.0)
    enter(app, "Column of false positive costs", "loss", "selectbox")
    by_hand = 1000 * row_costs(people, people["score"] >= 660, 9000).mean()
    assert "cut at 660" in said(app)
    assert f"<b>Cost:</b> {by_hand:,.0f} for each 1,000" in said(app)
    assert "Shown here" not in said(app)

    widget(app, "button", MOVE).click().run()
    cut = app.session_state["visit"].view.column_point("score").threshold
    assert cut == lender(people).audit(score="score", cost_fp="loss", cost_fn=9000).threshold != 660
    assert f"Shown here: “score”, at a threshold of {cut:g}, which is not the current" in said(app)
    enter(app, "Cost of a false negative", 90_000.0)
    assert f"cut at {cut:g}" in said(app)


@pytest.mark.slow
def test_costs_on_tradeoff_leave_both_sliders_until_the_threshold_is_moved():
    app = shown(Visit())
    point, threshold = scenes(app)[0]["at"]
    enter(app, "Cost of a false negative", 4.0)
    assert scenes(app)[0]["at"] == [point, threshold]
    widget(app, "button", MOVE).click().run()
    assert scenes(app)[0]["at"] == [point, pytest.approx(1 / (1 + 4))]
    enter(app, "Cost of a false negative", 9.0)
    assert scenes(app)[0]["at"] == [point, pytest.approx(1 / (1 + 4))]


def test_costs_that_alone_set_the_threshold_no_longer_move_it_once_changed():
    visit = at_660(loans())
    visit.decide_column_at(OperatingPoint(costs=Costs(1, 3)))  # as an earlier study may hold
    app = shown(visit, "audit")
    cut = re.search(r"cut at [\d.]+", said(app))[0]
    enter(app, "Cost of a false positive", 20.0)
    assert cut in said(app)


def test_a_column_of_costs_that_is_refused_can_be_removed():
    app = shown(at_660(loans(300)), "audit")
    enter(app, "Column of false positive costs", "income", "selectbox")  # some are negative
    assert "must be a number of 0 or more" in said(app)
    widget(app, "button", "Remove the costs").click().run()
    assert "cut at 660" in said(app)


def test_challengers_have_their_real_cost_from_a_column():
    people = loans()
    visit = at_660(people)
    visit.compare_with(["fair", "noisy"])
    visit.decide_column_at(OperatingPoint(610), visit.compared[1])
    visit.examined = "fair"
    app = shown(visit, "audit")
    enter(app, "Column of false positive costs", "loss", "selectbox")
    enter(app, "Cost of a false negative", 9000.0)
    current = people["score"] >= 660
    selected = {
        "score": current,
        "fair": people["fair"].rank(ascending=False) <= current.sum(),
        "noisy": people["noisy"] >= 610,
    }
    costs = sheet(said(app), "fair").loc["Cost for each 1,000 people"].map(number)
    by_hand = [1000 * row_costs(people, each, 9000).mean() for each in selected.values()]
    assert costs.tolist() == pytest.approx(by_hand, abs=0.5)
    assert "<b>Prefer:</b>" in said(app)

    enter(app, "Cost of a false negative", None)
    assert "Cost for each 1,000" not in said(app)


def test_the_cheapest_that_meets_is_preferred_with_an_interval_for_all_pairs(tmp_path):
    people = loans()
    columns = ["score", "noisy", "fair"]
    result = lender(people).audit(score=columns, threshold=600, cost_fp="loss", cost_fn=30_000)
    assert [each.finding.verdict for each in result.processes] == ["fails", "meets", "meets"]
    assert result.finding.verdict == "fails"
    assert preferred(result).startswith("“fair”, on cost, among those that meet")
    noisy, fair = (row_costs(people, people[name] >= 600, 30_000) for name in columns[1:])
    saving = 1000 * (noisy - fair)
    pattern = r"cost (\S+) less than those of “noisy”.*CI (\S+) to (\S+)\)"
    size, low, high = map(number, re.search(pattern, preferred(result)).groups())
    assert size == pytest.approx(saving.mean(), abs=0.5)
    assert (high - low) / 2 == pytest.approx(norm.isf(0.025 / 3) * saving.sem(), rel=0.01)
    assert preferred(result) in reported(result, tmp_path)


@pytest.mark.parametrize(
    ("columns", "opening", "evidence"),
    [
        (["noisy", "fair"], "“fair”, on accuracy", "higher than that of “noisy”"),
        (["score", "noisy"], "“noisy”, the only column", "lower than that of “score”"),
        (["noisy", "fair", "twin"], "None can be preferred", "not statistically significant"),
        (["worse", "score"], "None on fairness", "On accuracy alone, “score”"),
    ],
)
def test_the_standard_comes_before_accuracy(columns, opening, evidence):
    choice = preferred(lender(loans()).audit(score=columns, rate=0.55))
    assert choice.startswith(opening)
    assert evidence in choice


def test_a_column_that_cannot_be_told_is_not_preferred_as_fair():
    result = lender(loans(80)).audit(score=["score", "fair"], rate=0.55)
    assert [each.finding.verdict for each in result.processes] == ["fails", "cannot_tell"]
    assert preferred(result).startswith("None on fairness")


def test_none_is_preferred_on_accuracy_where_the_refused_have_no_outcome():
    people = loans()
    people["repaid"] = people["repaid"].where(people["noisy"] >= 600)
    choice = preferred(lender(people).audit(score=["noisy", "fair"], threshold=600))
    assert choice.startswith("None can be preferred")
    assert "have no outcome" in choice


def test_large_costs_are_written_in_full():
    costs = Costs(8_206_420, 12_500_000)
    visit = at_660(loans())
    visit.decide_column_at(OperatingPoint(660, costs=costs))
    page = said(tab(visit, "audit", "Is it any good?"))
    assert re.search(r"errors cost [\d,]{13,} there", page)
    assert not re.search(r"\de\+\d", page)
    assert "costs 8,206,420 and" in describe_operating_point(OperatingPoint(660, costs=costs))
