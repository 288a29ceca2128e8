import io
import re

import pandas as pd
from playwright.sync_api import expect

from fairshift import Study
from tests import cards
from tests.analyses.test_several_columns import STAGES, funnel
from tests.browser.driving import (
    answer,
    bring,
    card,
    choose,
    click,
    download,
    go_to,
    pin,
    press,
    settle,
    tiles,
    type_into,
    unfold,
    upload,
    visit,
)
from tests.people import FLAGS, berkeley, hiring_log, payroll, scored


def test_an_uploaded_file_of_scores(page, url, run, saved):
    path = saved(scored())
    scores = run("audit", path, *FLAGS, "--score", "score", "--threshold", 950, "--json").json[
        "scorecard"
    ]
    visit(page, f"{url}/data")
    bring(page, path)
    go_to(page, "Audit")
    choose(page, "Audit", "score")
    type_into(page, "Threshold", "950")
    click(page, "Is it any good?", "tab")
    assert tiles(page)["Recall"] == f"{scores['recall']:.1%}"
    click(page, "Who is selected?", "tab")
    unfold(page, "Every group's figures")
    groups = pd.read_csv(io.BytesIO(download(page, "Group figures as CSV")))
    assert groups["FP"].tolist() == [group["fp"] for group in scores["groups"]]
    choose(page, "True outcomes", "No outcomes")
    choose(page, "True outcomes", "hired")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Who is selected?")
    click(page, "Why?", "tab")
    choose(page, "Try dropping a column", "years")
    expect(page.get_by_text("Without them or years")).to_be_visible()
    click(page, "What do group figures miss?", "tab")
    expect(page.get_by_text("from the person most like them")).to_be_visible()
    click(page, "Is it any good?", "tab")
    press(page, "Decision threshold", "Home")
    assert tiles(page)["Recall"] == "100.0%"


def test_the_compas_example_shows_propublicas_rates(page, url):
    visit(page, f"{url}/data")
    choose(page, "Table", "COMPAS: re-arrest in Florida")
    go_to(page, "Audit")
    unfold(page, "Every group's figures")
    for group, rates in {
        "African-American": ("44.8%", "28.0%"),
        "Caucasian": ("23.5%", "47.7%"),
    }.items():
        row = (
            page.locator(".fs-sheet:visible tr", has_text=group)
            .first.locator("td")
            .all_inner_texts()
        )
        assert (row[6][:5], row[7][:5]) == rates


def test_the_statistical_detail_fold_shows_a_tables_hidden_columns(page, url):
    visit(page, f"{url}/audit?example=compas")
    unfold(page, "Every group's figures")
    table = page.locator(".fs-folding", has_text="Exact p")
    headings = table.locator("th:visible")
    brief = headings.all_inner_texts()
    table.get_by_text("Statistical detail").click()
    expect(table.locator(".fs-sheet:visible")).to_have_count(1)
    assert {"Exact p", "Shortfall"} <= set(headings.all_inner_texts()) - set(brief)
    assert "Selection rate" in set(headings.all_inner_texts()) & set(brief)
    table.get_by_text("Statistical detail").click()
    expect(headings).to_have_text(brief)


def test_a_log_of_decisions_compared_like_with_like(page, url, saved):
    visit(page, f"{url}/data")
    upload(page, saved(berkeley()))
    answer(page, "Are these decisions fair?")
    expect(page.locator(".fs-bars")).to_contain_text(re.compile(r"women 30\.4%.*men 44\.5%"))
    choose(page, "Like for like, allowing for", "department")
    expect(page.locator(".fs-lines")).to_contain_text("no gap between women and men remains")


def test_a_log_with_no_outcomes_goes_from_upload_to_report(page, url, saved):
    visit(page, f"{url}/data")
    upload(page, saved(hiring_log()))
    click(page, "Skip")
    choose(page, "True outcomes", "previously_rejected")
    choose(page, "Protected attributes", "sex")
    click(page, "Audit decisions", "link")
    expect(page.locator(".fs-lead")).to_contain_text("Which column holds the decisions")
    choose(page, "Audit", "selected")
    choose(page, "True outcomes", "No outcomes")
    choose(page, "People want", "1")
    finding = cards.Read("fails", "The four-fifths rule", ("female", "male"), "0.50")
    assert card(page) == finding
    report = download(page, "The report").decode()
    assert cards.in_html(report) == finding
    assert "No constraint" not in report


def test_a_funnel_is_audited_stage_by_stage_and_a_stage_is_pinned(page, url, saved):
    visit(page, f"{url}/data")
    upload(page, saved(funnel().replace({"yes": "accepted", "no": "rejected"})))
    answer(
        page, "Are these decisions fair?", {"Which column is the decision or score?": "screened"}
    )
    click(page, "Compare several")
    page.get_by_text("They are later stages, in this order").click()
    settle(page)
    for stage in STAGES[1:]:
        choose(page, "Other columns of decisions or scores", stage)
    page.mouse.click(5, 400)
    settle(page)
    expect(page.locator(".fs-lines")).to_contain_text("The gap opens at interviewed")
    choose(page, "Look into, or pin", "offered")
    pin(page, "The offer")
    go_to(page, "Review")
    expect(page.locator(".fs-card")).to_contain_text("funnel")


def test_a_payroll_workbook_goes_to_a_report_with_both_gaps_and_the_cost(page, url, tmp_path):
    people, path = payroll(600, gap=0.09).rename(columns={"pay": "Salary"}), tmp_path / "pay.xlsx"
    with pd.ExcelWriter(path) as book:
        people.to_excel(book, index=False, startrow=2)
        sheet = book.sheets["Sheet1"]
        sheet["A1"] = "Payroll, full-time equivalents"
        for at, cell in enumerate(sheet["E"][3:]):
            cell.number_format = "£#,##0.00"
            cell.value = f"£{cell.value:,.2f}" if at % 7 == 0 else cell.value  # some were typed
    clean = Study(people, protected="sex").audit(amount="Salary", within=["grade", "years"])
    women = clean.amounts.set_index("group").loc["female"]
    visit(page, f"{url}/data")
    upload(page, path)
    answer(page, "Are these decisions fair?")
    for column in ("grade", "years"):
        choose(page, "Like for like, allowing for", column)
    raises = pd.read_csv(io.BytesIO(download(page, "The raises as CSV")))["fairshift_raise"]
    assert raises.tolist() == clean.raises["fairshift_raise"].tolist()
    (report := tmp_path / "report.html").write_bytes(download(page, "The report"))
    page.goto(report.as_uri())
    first = page.locator("#first-page").inner_text()
    for figure in (women["mean_gap"], women["like_for_like_gap"]):
        assert f"{figure:.1%}" in first
    assert re.search(rf"Cost of the raises\s+{raises.sum():,.0f}, in the units of", first)


def test_a_refresh_keeps_the_open_tab(page, url):
    visit(page, f"{url}/audit?example=compas")
    click(page, "Is it any good?", "tab")
    visit(page, page.url)
    expect(page.locator(".fs-tile").first).to_be_visible()
    expect(page.get_by_role("tab", selected=True)).to_have_text("Is it any good?")
