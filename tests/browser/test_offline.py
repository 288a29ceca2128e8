"""A report and the lessons open from disk with no network, and show the dashboard's figures."""

import re

from playwright.sync_api import expect

from fairshift.text import as_plain, sentences
from fairshift_dashboard.lessons.catalogue import LESSONS
from tests.browser.driving import answer, download, go_to, pin, press, tiles, upload, visit
from tests.people import applicants
from tests.storage.test_pickles import old

ODD = "</script><b>x</b> <img src=u>"
FIGURES = ".fs-scene :is(.fs-card, .fs-lines, .fs-figures)"


def opened(new_page, path):
    page = new_page(offline=True)
    page.goto(path.as_uri())
    page.locator(".fs-scene[data-drawn]").wait_for()
    return page


def figures_of(page):
    """Without the button to the next step, which only the dashboard has."""
    return [text.removesuffix("Go there") for text in page.locator(FIGURES).all_inner_texts()]


def test_a_reports_slider_reads_as_the_dashboards(page, new_page, url, saved):
    people = applicants(2000).replace({"female": ODD}).assign(years=lambda r: r["years"] + 0.000123)
    visit(page, f"{url}/data")
    upload(page, saved(people))
    answer(page, "Can we do better?", {"Call that outcome": f"!{ODD}"})
    pin(page, ODD)
    pinned, seen = figures_of(page), {}
    for keys in (("Home",), ("End", "ArrowLeft", "ArrowLeft")):
        press(page, "Covariance threshold c", *keys)
        seen[keys] = figures_of(page)
    go_to(page, "Review")
    data = download(page, "Full report")
    assert not re.search(rb"\d\.\d00123", data[data.index(b"const showPinned") :])

    report = opened(new_page, saved(data, "report.html"))
    assert figures_of(report) == pinned
    ring = report.locator(".fs-overlay circle").first
    for keys, figures in seen.items():
        was = ring.get_attribute("cx")
        for key in keys:
            report.get_by_role("slider").press(key)
        assert figures_of(report) == figures != pinned
        expect(ring).not_to_have_attribute("cx", was)
    report.get_by_role("button", name="Back to the pinned").click()
    assert figures_of(report) == pinned
    expect(report.locator(".fs-scene .fs-measured")).to_contain_text(f"predicted !{ODD}")
    assert report.locator("b:text-is('x'), img").count() == 0
    report.emulate_media(media="print")
    expect(report.get_by_role("slider")).to_be_hidden()


def test_the_slider_of_an_old_pickled_settings_report_moves(new_page, saved):
    setting, _ = old("setting")
    report = opened(new_page, saved(setting.html(), "report.html"))
    seen = []
    for key in ("Home", "End"):
        report.get_by_role("slider").press(key)
        seen.append(report.locator(".fs-scene :is(output, .fs-figures)").all_inner_texts())
    assert [strictest != loosest for strictest, loosest in zip(*seen, strict=True)] == [True, True]


def test_the_exported_lessons_have_the_same_frames(new_page, run, tmp_path):
    assert run("lessons", "--out", tmp_path / "course" / "week 3").status == 0
    page = new_page(offline=True, viewport={"width": 1280, "height": 720})
    page.goto((tmp_path / "course" / "week 3" / "index.html").as_uri())
    for lesson in LESSONS:
        with page.expect_navigation():  # or the last lesson's scene would pass for this one's
            page.get_by_role("link", name=lesson.title).click()
        page.locator(".fs-scene[data-drawn]").wait_for()
        expect(page.locator(".takeaway")).to_be_in_viewport(ratio=1)
        for exercise in lesson.exercises:
            page.get_by_role("button", name="Reset").click()
            for each in (c for c in lesson.controls if c.name in exercise.controls):
                page.get_by_label(each.label).select_option(str(exercise.controls[each.name]))
            frames = lesson.scene(**exercise.controls).frames
            page.get_by_role("slider").fill(str(exercise.frame % len(frames)))
            frame = frames[exercise.frame]
            headline = re.sub("[“”]", "", as_plain(sentences(frame.headline, frame.evidence)))
            expect(page.locator(".fs-headline")).to_have_text(headline)
            assert tiles(page)[exercise.tile] == lesson.answer(exercise)
        assert "\\" not in page.locator("math").first.text_content()


def test_a_folder_that_cannot_be_made_is_refused(run, saved):
    ran = run("lessons", "--out", saved())
    assert (ran.status, "Cannot make the folder" in ran.err) == (2, True)
