"""A board compares every option in one grid, at its own costs, and sums up on one page."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from fairshift.metrics.comparison import Doubts
from fairshift.metrics.finding import Doubt, Verdict
from fairshift.metrics.operating import Costs, OperatingPoint
from fairshift.metrics.standard import Standard
from fairshift.people.roles import AuditedColumn
from fairshift.questions.review.board import panels
from fairshift.questions.review.board_card import review_card
from fairshift.questions.review.cheapest import cheapest_blocks, cheapest_stretches
from fairshift.questions.review.grid import gives_up, options_grid
from fairshift.text import Text, as_label
from fairshift_dashboard import saving
from fairshift_dashboard.visit import Visit
from tests import cards, visits
from tests.people import lending

PEOPLE = lending(4000, gap=0.3, bias=2)
CUTS = {"low": 590, "middle": 640, "high": 700}


def lender(people=PEOPLE):
    visit = visits.uploaded(people)
    visit.assign(label="repaid", positive=("yes",), favourable="yes", protected=("group",))
    visit.assign(audited=AuditedColumn("score", is_score=True))
    visit.standing_audited = visit.settings.roles.audited
    return visit


def pin_cut(visit, name, cut, costs=None):
    visit.select(audits_column=True)
    visit.decide_column_at(OperatingPoint(cut, costs=costs))
    visits.pin(visit, name, page="audit")


@cache
def _three_cuts():
    visit = lender()
    for name, cut in CUTS.items():
        pin_cut(visit, name, cut)
    return visit


@pytest.fixture
def visit():
    return _three_cuts().copy()


def grid_of(review):
    """The grid's cells, by row and option."""
    grid = options_grid(panels(review)[0], review)
    names = [as_label(column.name) for column in grid.columns]
    return {row.name: dict(zip(names, row.cells, strict=False)) for row in grid.rows}


def best(row):
    return [name for name, cell in row.items() if cell.is_best]


def by_hand(cut):
    """The figures at one cut, where a false positive costs 2 and a false negative 5."""
    selected, repaid = PEOPLE["score"] >= cut, PEOPLE["repaid"] == "yes"
    rates = selected.groupby(PEOPLE["group"]).mean()
    return {
        "Demographic parity": rates.min() / rates.max(),
        "Equal opportunity": 100 * np.ptp(selected[repaid].groupby(PEOPLE["group"]).mean()),
        "Equal precision": 100 * np.ptp(repaid[selected].groupby(PEOPLE["group"]).mean()),
        "Accuracy": 100 * (selected == repaid).mean(),
        "Precision": 100 * repaid[selected].mean(),
        "Recall": 100 * selected[repaid].mean(),
        "Cost": 1000 * (2 * (selected & ~repaid) + 5 * (~selected & repaid)).mean(),
    }


@pytest.mark.slow
def test_the_grid_has_the_true_figures_and_marks_the_best(visit):
    grid = grid_of(replace(visit.review, costs=Costs(2, 5)))
    truth = {name: by_hand(cut) for name, cut in CUTS.items()}
    for row in truth["low"]:
        true = {name: figures[row] for name, figures in truth.items()}
        shown = {
            name: float(re.sub("[^\\d.]", "", cell.figure)) for name, cell in grid[row].items()
        }
        assert shown == pytest.approx(
            true, abs={"Cost": 0.51, "Demographic parity": 0.0051}.get(row, 0.051)
        )
        pick = min if row == "Cost" or row.startswith("Equal") else max
        assert best(grid[row]) == [pick(true, key=true.get)]


@settings(max_examples=200)
@given(some.lists(some.tuples(some.integers(0, 12), some.integers(0, 12)), min_size=1, max_size=7))
def test_the_cheapest_stretches_agree_with_brute_force(errors):
    stretches = cheapest_stretches(errors)
    assert all(stretch.low < stretch.high for stretch in stretches)
    for ratio in np.geomspace(0.01, 100, 60) * np.pi / 3:  # so that none is a crossing
        costs = np.array(errors) @ [1, ratio]
        (stretch,) = (each for each in stretches if each.low < ratio < each.high)
        assert list(stretch.indices) == np.flatnonzero(costs == costs.min()).tolist()


@pytest.mark.slow
def test_the_boards_costs_price_every_pin_move_nothing_and_are_saved(visit):
    before = grid_of(visit.review)
    assert "Cost" not in before
    visit.saved_as = visit.fingerprint
    app = visits.shown(visit, "review")
    visits.widget(app, "number_input", "Cost of a false positive").set_value(2e4).run()
    visits.widget(app, "number_input", "Cost of a false negative").set_value(5e6).run()
    assert visit.is_unsaved
    visit.rename_pin("low", "lowest")
    visit.rename_pin("lowest", "low")
    saving.reopen(again := Visit(), saving.saved(visit, with_data=False))
    assert again.review.costs == Costs(2e4, 5e6)
    after = grid_of(again.review)
    assert list(after.pop("Cost")) == list(CUTS)
    assert after == before
    summary = visits.summary(again)
    assert "a false negative 5,000,000" in summary
    assert not re.search(r"\de\+\d", summary)


@pytest.mark.slow
def test_the_pins_own_costs_are_used_only_while_they_agree(visit):
    pin_cut(visit, "priced", 600, Costs(1, 8_206_420))
    assert len(grid_of(visit.review)["Cost"]) == 4
    assert not re.search(r"\de\+\d", visits.text(visits.shown(visit, "review")))
    pin_cut(visit, "priced otherwise", 610, Costs(1, 2))
    assert "Cost" not in grid_of(visit.review)


def test_an_option_that_selects_everyone_is_never_best_and_is_cheapest_only_with_a_warning(visit):
    pin_cut(visit, "all", 0)
    review = replace(visit.review, costs=Costs(1, 100))
    grid = grid_of(review)
    assert (grid["Recall"]["all"].figure, best(grid["Recall"])) == ("100.0%", ["low"])
    assert not any(row["all"].is_best for row in grid.values())
    _, ranges, _ = cheapest_blocks(panels(review)[0], review)
    assert "“all” (cannot tell; gives nearly everyone the same decision) above" in ranges.text


def test_missing_outcomes_leave_costs_unranked_and_the_chart_undrawn():
    visit = lender(PEOPLE.assign(repaid=PEOPLE["repaid"].where(PEOPLE["score"] >= 640)))
    pin_cut(visit, "low", 590)
    pin_cut(visit, "middle", 640)
    review = replace(visit.review, costs=Costs(2, 5))
    costs = grid_of(review)["Cost"]
    assert (" to " in costs["low"].figure, best(costs)) == (True, [])
    (why,) = cheapest_blocks(panels(review)[0], review)
    assert "cannot be drawn" in why.text


@pytest.mark.slow
def test_the_summary_says_what_the_choice_gives_up_and_begins_the_report(visit):
    visit.review = visit.review.choosing("high")
    high, low = by_hand(CUTS["high"]), by_hand(CUTS["low"])
    loss = f"recall ({low['Recall']:.1f}% against {high['Recall']:.1f}%)"
    assert re.search(
        f"“low” is better on [^;]*{re.escape(loss)}",
        gives_up(panels(visit.review)[0], visit.review),
    )
    summary = visits.summary(visit)
    assert loss in summary
    assert ("<script" in summary, len(summary.encode()) < 200_000) == (False, True)
    assert cards.first_page(summary) == cards.first_page(visits.report(visit))


def test_cautions_that_do_not_fit_are_counted(visit):
    cautions = tuple(Text("Doubt {number}, at length. " * 8, number=number) for number in range(30))
    visit.review = visit.review.with_last_changed(cautions=cautions)
    distinct = {caution for pin in visit.review.pins for caution in pin.record.cautions}
    summary = visits.summary(visit)
    more = int(re.search(r"The full report has (\d+) more cautions", summary)[1])
    assert summary.count("<b>Caution:</b>") + more == len(distinct)


def test_with_none_that_meets_the_card_says_to_find_a_setting(visit):
    card = review_card(visit.review)
    assert (card.badge.word, card.tone) == ("0 of 3 options meet", "bad")
    assert "Find a setting" in card.next_step


@pytest.mark.slow
def test_three_pins_that_meet_and_then_the_current_process():
    visit = lender(lending(4000, bias=2).drop(columns="postcode"))
    for number in range(3):
        visits.pin(visit, f"fair {number}", -1)
    pin_cut(visit, "today", 640)
    card = review_card(visit.review)
    assert (card.badge.word, card.tone) == ("3 of 4 options meet", "plain")
    assert "choose “fair 0”, “fair 1” or “fair 2”" in card.next_step
    assert "Find a setting" not in visits.text(visits.shown(visit, "review"))
    assert "Find a setting" not in review_card(visit.review.choosing("today")).next_step


@pytest.mark.slow
def test_pins_at_two_thresholds_have_baselines_that_can_be_told_apart():
    visit = lender()
    points = {0.5: OperatingPoint(0.5), 0.6: OperatingPoint(costs=Costs(3, 2))}
    for threshold, point in points.items():
        visit.operate_at(point)
        visits.pin(visit, f"at {threshold}", -1)
    assert list(grid_of(visit.review)["Accuracy"]) == [
        "No constraint (threshold 0.5)",
        "at 0.5",
        "No constraint (threshold 0.6)",
        "at 0.6",
    ]


@pytest.mark.slow
def test_a_doubt_withdraws_a_baselines_pass_too():
    visits.pin(visit := lender(lending(4000, bias=0)), "plain", -1)
    review = visit.review
    assert panels(review)[0].columns[0].finding(review.standard).verdict is Verdict.MEETS
    doubts = Doubts(always=Doubt(Text("it may leak")))
    path = tuple(replace(step, doubts=doubts) for step in review.lead.path)
    baseline, _ = panels(review.with_last_changed(path=path, doubts=doubts))[0].columns
    assert baseline.finding(review.standard).verdict is Verdict.CANNOT_TELL


def test_the_summary_names_a_more_accurate_option_only_if_it_meets_the_standard(visit):
    def said(min_impact_ratio):
        review = visit.review.choosing("high")
        review = replace(review, standard=Standard(min_impact_ratio=min_impact_ratio))
        return gives_up(panels(review)[0], review)

    low, high = (by_hand(CUTS[name])["Accuracy"] for name in ("low", "high"))
    assert (
        f"“low” meets the standard and is more accurate ({low:.1f}% against {high:.1f}%)"
        in said(0.01)
    )
    assert "meets the standard" not in said(0.95)
