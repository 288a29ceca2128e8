from playwright.sync_api import expect

from fairshift_dashboard.lessons.catalogue import LESSONS
from tests.browser.driving import (
    bring,
    choose,
    click,
    go_to,
    press,
    settle,
    tiles,
    type_into,
    until,
    visit,
)


def test_each_lesson_fits_a_projector_and_a_phone_and_moves_by_keyboard(new_page, url):
    projector = {"width": 1280, "height": 720}
    page = new_page(viewport=projector)
    page.emulate_media(color_scheme="dark")
    main = page.get_by_test_id("stMain")
    visit(page, f"{url}/lessons")
    for lesson in LESSONS:
        click(page, lesson.title, "link")
        for part in (".fs-control", ".fs-panels", ".fs-confirmation"):
            expect(page.locator(part).first).to_be_in_viewport(ratio=1)
        before = page.locator(".fs-panels").first.inner_html()
        slider = page.get_by_role("slider")
        key, at = (
            ("Home", 0) if slider.input_value() == slider.get_attribute("max") else ("End", -1)
        )
        slider.press(key)
        expect(page.locator("output.fs-label").first).to_have_text(lesson.scene().frames[at].label)
        page.wait_for_function(
            "was => document.querySelector('.fs-panels').innerHTML !== was", arg=before
        )
        page.set_viewport_size({"width": 390, "height": 800})
        settle(page)
        until(page, lambda: main.evaluate("e => e.scrollWidth") <= 390)  # the charts redraw in turn
        page.get_by_text("The formula").click()
        formulas = page.locator(".katex-display:visible")
        expect(formulas).to_have_count(len(lesson.formulas))
        page.evaluate("document.fonts.ready.then(() => {})")
        for formula in formulas.all():
            assert formula.evaluate("e => e.scrollWidth <= e.clientWidth + 2"), lesson.route
        page.set_viewport_size(projector)
        main.evaluate("e => e.scrollTo(0, 0)")
        settle(page)


def test_a_crowd_of_nobody_leaves_the_rest_of_the_picture(page, url):
    visit(page, f"{url}/lesson-precision")
    dots = page.locator(".fs-plot").first.locator(".point")
    for key, drivers in (("Home", 40), ("End", 190)):
        press(page, "Sober, let go (TN)", key)
        expect(dots).to_have_count(drivers)


def test_the_address_carries_the_controls_and_reset_clears_them(page, url):
    visit(page, f"{url}/lesson-precision?at=banana&fp=-3")
    assert tiles(page)["F1"] == "22.2%"
    type_into(page, "Drunk, stopped (TP)", "15")
    type_into(page, "Drunk, let go (FN)", "5")
    visit(page, page.url)
    assert (tiles(page)["F1"], tiles(page)["Accuracy"]) == ("54.5%", "75.0%")
    expect(page.get_by_label("Drunk, stopped (TP)")).to_have_value("15")
    page.get_by_role("slider").press("End")
    page.get_by_label("Sober, stopped (FP)").fill("33")
    click(page, "Reset")
    expect(page.get_by_label("Sober, stopped (FP)")).to_have_value("20")
    assert (tiles(page)["F1"], tiles(page)["Accuracy"]) == ("22.2%", "65.0%")


def test_a_lesson_leaves_the_study_alone_and_asks_before_replacing_it(page, url, saved):
    visit(page, f"{url}/data")
    bring(page, saved())
    go_to(page, "Lessons")
    click(page, "Bending the boundary", "link")
    click(page, "Open this case")
    expect(page.get_by_text("Your table people.csv is kept")).to_be_visible()
    click(page, "Open it")
    expect(page.get_by_text("synthetic-lesson-boundary.csv")).to_be_visible()
    go_to(page, "Data")
    choose(page, "Table", "people.csv")
    expect(page.locator(".fs-lead")).to_contain_text("There are 600 people")


def test_a_case_opens_at_the_lessons_setting_and_back_finds_the_place(page, url):
    visit(page, f"{url}/lesson-boundary?at=0")
    assert tiles(page)["Impact ratio"] == "0.442"  # a saved link counts from the unconstrained end
    press(page, "Covariance threshold c", "Home")
    expect(page.locator("output")).to_have_text("c = 0")
    press(page, "Covariance threshold c", *["ArrowRight"] * 9)
    setting = page.locator("output").inner_text()
    click(page, "Open this case")
    expect(page.locator(".fs-subject")).to_contain_text(f"{setting} (")
    page.go_back()
    expect(page.locator("output")).to_have_text([setting])
