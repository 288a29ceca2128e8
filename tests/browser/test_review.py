import re
from datetime import date

from playwright.sync_api import expect

from fairshift.study_file import read_study
from fairshift_datasets.examples import csv_bytes
from tests.browser.driving import (
    answer,
    bring,
    choose,
    click,
    download,
    go_to,
    pin,
    press,
    tiles,
    type_into,
    unfold,
    upload,
    visit,
)
from tests.people import scored

ODD = "<b>x</b> *y* $a$ :red[z]: [l](u)"


def test_from_upload_to_a_decision_a_report_and_a_study_that_reopens(new_page, url, saved):
    page, data = new_page(), saved(scored(2000))
    visit(page, f"{url}/data")
    bring(page, data)
    go_to(page, "Audit")
    choose(page, "Audit", "score")
    type_into(page, "Threshold", "900")
    pin(page, "Today")
    go_to(page, "Trade-off")
    pin(page, "Mild")
    press(page, "Covariance threshold c", "Home")
    pin(page, "Strict")
    figures = tiles(page)
    expect(page.get_by_text("Not saved")).to_be_visible()
    go_to(page, "Review")
    choose(page, "Chosen setting", "Strict")
    type_into(page, "Reason", "It closes most of the gap.")
    board = page.locator(".fs-options").inner_text()
    study = saved(download(page, "Save the study"), "study.fairshift")
    report = saved(download(page, "Full report"), "report.html")

    fresh = new_page()
    visit(fresh, f"{url}/review")
    upload(fresh, study)
    assert fresh.locator(".fs-options").inner_text() == board
    expect(fresh.get_by_label("Reason")).to_have_value("It closes most of the gap.")
    go_to(fresh, "Trade-off")
    upload(fresh, data)
    assert tiles(fresh) == figures
    go_to(fresh, "Review")
    expect(fresh.get_by_text("gives other figures")).to_have_count(0)

    offline = new_page(offline=True)
    offline.goto(report.as_uri())
    expect(offline.locator(".chart .scatterlayer")).to_have_count(offline.locator(".chart").count())
    assert set(re.findall(r"\d+", board)) <= set(re.findall(r"\d+", offline.inner_text("body")))
    offline.emulate_media(media="print")
    too_wide = (
        "[...document.querySelectorAll('table, pre, svg.main-svg')].filter(e => "
        "e.getBoundingClientRect().width > 661)"
    )
    assert offline.evaluate(f"{too_wide}.length") == 0


def test_an_examples_settings_survive_a_refresh(page, url):
    visit(page, f"{url}/tradeoff?example=german")
    press(page, "Covariance threshold c", "Home", "ArrowRight")
    press(page, "Decision threshold", "ArrowRight", "ArrowRight")
    before = page.locator(".fs-card, .fs-lines, .fs-controls, .fs-figures").all_inner_texts()
    visit(page, page.url)
    assert (
        page.locator(".fs-card, .fs-lines, .fs-controls, .fs-figures").all_inner_texts() == before
    )


def test_markup_in_a_users_text_appears_as_typed(new_page, url, saved):
    people = (
        scored(1500).replace({"female": ODD, "yes": f"={ODD}"}).rename(columns={"years": f"{ODD}!"})
    )
    page = new_page()
    visit(page, f"{url}/data")
    upload(page, saved(people))
    answer(page, "Can we do better?")
    go_to(page, "Data")

    def shows_it_in(*selectors):
        for selector in selectors:
            expect(page.locator(selector).filter(has_text=ODD[:12]).first).to_be_attached()
        assert page.locator("b:text-is('x'), em:text-is('y'), .katex, a[href=u]").count() == 0

    shows_it_in(".fs-lead", ".fs-sheet td", ".ytick")
    go_to(page, "Audit")
    click(page, "Examine our own model")
    unfold(page, "AUC and calibration by group")
    shows_it_in(".fs-sheet td", ".legendtext")
    click(page, "Why?", "tab")
    shows_it_in("figcaption", ".ytick")
    go_to(page, "Shift")
    choose(page, "New rows are marked by the column", "team")
    choose(page, "with the values", "sales")
    shows_it_in(".ytick")
    go_to(page, "Trade-off")
    click(page, "By group")
    shows_it_in(".fs-card", ".fs-matrix", ".ytick")
    pin(page, ODD)
    go_to(page, "Review")
    type_into(page, "Reason", f"</script>{ODD}")
    shows_it_in(".fs-card", ".fs-options th", ".fs-board th")
    page.goto(saved(download(page, "Full report"), "report.html").as_uri())
    shows_it_in("dd", ".fs-board th", ".legendtext", ".ytick")


def test_a_report_of_many_groups_stays_within_the_page(page, run, tmp_path):
    table, report = tmp_path / "compas.csv", tmp_path / "report.html"
    table.write_bytes(csv_bytes("compas").replace(b"Caucasian", b"Caucasian_or_white_not_Hispanic"))
    roles = ["--label", "two_year_recid", "--positive", "re-arrested", "--protected", "race"]
    run("audit", table, *roles, "--score", "decile_score", "--threshold", 5, "--report", report)
    page.goto(report.as_uri())
    widths = page.locator("#first-page, table").evaluate_all(
        "all => all.map(e => e.getBoundingClientRect().width)"
    )
    assert len(widths) > 2
    assert max(widths) <= 661


def test_five_pins_fit_a_projector_and_page_one_is_enough(new_page, url, saved):
    page = new_page(viewport={"width": 1280, "height": 720})
    visit(page, f"{url}/?example=compas")
    names = ["One", "Two", "A long name that the chair insisted on having in full, here", "4", "5"]
    for name in names:
        press(page, "Covariance threshold c", "ArrowRight")
        pin(page, name)
    go_to(page, "Review")
    box, header = (
        page.locator(each).bounding_box() for each in (".fs-options", ".fs-options thead")
    )
    assert (box["x"] + box["width"] <= 1280, header["height"] < 130) == (True, True)
    choose(page, "Chosen setting", "Two")
    type_into(page, "Decided by", "The board")
    type_into(page, "Reason", "It narrows the gap at a cost that we can carry.")
    day = read_study(download(page, "Save the study")).review.decision.decided_on
    assert abs((date.today() - day).days) <= 1

    page.goto(saved(download(page, "Full report"), "report.html").as_uri())
    page.emulate_media(media="print")
    first = page.locator("#first-page")
    for words in (
        "Current process",
        "gives up",
        "Impact ratio",
        "The board",
        day,
    ):
        expect(first).to_contain_text(str(words))
    expect(page.locator("body")).to_contain_text("Of those selected")
    box = first.bounding_box()
    assert box["y"] + box["height"] < 980  # US Letter, less its margins; A4 is taller
    sizes = first.locator("*").evaluate_all("all => all.map(e => getComputedStyle(e).fontSize)")
    assert min(float(size[:-2]) for size in sizes) * 0.75 >= 8
