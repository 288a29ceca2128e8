"""From an upload to the right finding, in a few choices and with no headline on a guess."""

import re

import pytest
from playwright.sync_api import expect

from tests import shapes
from tests.browser.driving import (
    answer,
    bring,
    choose,
    click,
    control,
    go_to,
    saved_study,
    settle,
    upload,
    visit,
)
from tests.people import applicants

FAIR, BETTER, HOLDS = (
    "Are these decisions fair?",
    "Can we do better?",
    "Will it hold on new people?",
)
DECISION, OUTCOME = (f"Which {part} does a person want?" for part in ("decision", "outcome"))
CASES = {
    "mortgages": (
        BETTER,
        {"Which column is the outcome?": "high_priced", OUTCOME: "0"},
        r"high_priced = 0 (black|white|asian) \d",
    ),
    "law_school": (BETTER, {OUTCOME: "1"}, r"pass_bar = 1 Non-White \d"),
    "bank": (BETTER, {OUTCOME: "yes"}, r"by age: .*y = yes"),
    "berkeley_counts": (
        FAIR,
        {"Only among people with the same…": "Dept"},
        r"women 30\.4%.* men 44\.5%.*no gap between",
    ),
    "exam": (
        FAIR,
        {"Call that decision": "promotion"},
        r"promotion\) Non White 30\.0%.* White 60\.\d%.*0\.50",
    ),
    "risk_decisions": (FAIR, {DECISION: "0", OUTCOME: "0"}, r"score = 0\) male \d"),
}


@pytest.mark.parametrize("shape", CASES)
def test_each_shape_of_table_takes_at_most_six_choices(page, url, saved, shape):
    question, answers, finding = CASES[shape]
    visit(page, f"{url}/data")
    upload(page, saved(getattr(shapes, shape)()))
    answer(page, question, answers)
    said = " ".join(page.locator(".fs-card, .fs-lines").all_inner_texts())
    assert re.search(finding, " ".join(said.split()))


def test_a_shift_within_one_table(page, url, saved):
    visit(page, f"{url}/data")
    upload(page, saved(shapes.hospitals()))
    answer(page, HOLDS, {OUTCOME: "0"})
    choose(page, "New rows are marked by the column", "dataset_location")
    choose(page, "with the values", "plant")
    expect(page.locator(".fs-card")).to_contain_text("The new population differs")
    assert saved_study(page).settings.roles.positive == ("1", "2", "3", "4")


@pytest.mark.parametrize("table", [shapes.staff, applicants])
def test_no_page_gives_a_figure_before_the_roles_are_confirmed(page, url, saved, table):
    def gives_no_figure():
        for title in ("Trade-off", "Audit", "Shift", "Monitor", "Review", "Data"):
            go_to(page, title)
            assert "Selection rate" not in page.get_by_test_id("stMain").inner_text()
            assert page.locator(".fs-scene").count() == 0

    visit(page, f"{url}/data")
    upload(page, saved(table()))
    expect(page.locator(".fs-sheet")).to_contain_text("male, female")
    gives_no_figure()
    click(page, "Skip")
    expect(page.locator(".fs-lead")).to_have_text("Say what the columns are for.")
    gives_no_figure()


def test_a_missing_answer_is_named_and_a_change_of_mind_loses_nothing(page, url, saved):
    visit(page, url)
    expect(page.get_by_text("fairshift shows whether")).to_be_in_viewport()
    go_to(page, "Data")
    upload(page, saved(shapes.staff()))
    page.get_by_text(FAIR).click()
    choose(page, "Which column is the decision or score?", "raise")
    click(page, "Show me")
    expect(page.locator(".fs-refusal")).to_contain_text("which value of “raise”")
    choose(page, DECISION, "1")
    page.get_by_label("Call that decision").fill("a raise")
    page.get_by_role("button", name="Show me").click()
    settle(page)
    expect(page.locator(".fs-measured")).to_contain_text("a raise")
    go_to(page, "Trade-off")
    click(page, "Choose that column")
    answer(page, BETTER)
    expect(page.locator(".fs-measured")).to_contain_text("predicted a raise")


def test_another_positive_value_leaves_what_people_want_alone(page, url, saved):
    visit(page, f"{url}/data")
    bring(page, saved())
    before = page.locator(".fs-lead").inner_text()
    control(page, "Positive value").locator("input").press("Backspace")
    settle(page)
    choose(page, "Positive value", "no")
    expect(page.locator(".fs-lead")).to_have_text(before)
