"""One standard on every page, and its card on every kind of screen."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests import cards, shapes
from tests.browser.driving import (
    answer,
    card,
    download,
    go_to,
    hold_to,
    only,
    pin,
    settle,
    upload,
    visit,
)

FAIR = "Are these decisions fair?"


def test_a_hospitals_analyst_is_never_told_of_four_fifths(page, url, saved):
    patients = shapes.hospitals()
    patients["diagnosis"] = np.where(patients["heart_disease_status"] > 0, "disease", "healthy")
    visit(page, f"{url}/data")
    upload(page, saved(patients))
    only(page.get_by_text(FAIR, exact=True)).click()
    settle(page)
    hold_to(page, "Equal opportunity")
    answers = {
        "Which column is the decision or score?": "diagnosis",
        "Which decision does a person want?": "healthy",
        "Which outcome does a person want?": "0",
    }
    answer(page, FAIR, answers)
    assert card(page).verdict == "meets"
    pin(page, "The diagnosis")
    for title in ("Trade-off", "Audit", "Review"):
        go_to(page, title)
        assert card(page).title.startswith("Equal opportunity")
        said = page.get_by_test_id("stMain").inner_text().lower()
        beside = " ".join(page.locator(".fs-chips").all_inner_texts()).lower()
        assert said.count("four-fifths") == beside.count("four-fifths") == 1
    assert cards.in_html(download(page, "Full report").decode()) == card(page)


def test_the_sliders_hold_still_while_the_card_changes(page, url):
    visit(page, f"{url}/?example=boston")
    slider = page.get_by_role("slider", name="Covariance threshold c")
    heights, figures = set(), set()
    for at in range(0, int(slider.get_attribute("max")), 4):
        slider.evaluate("(e, at) => { e.value = at; e.dispatchEvent(new Event('input')) }", at)
        page.evaluate("new Promise(requestAnimationFrame)")
        heights.add(slider.bounding_box()["y"])
        figures.add(card(page).figure)
    assert len(heights) == 1
    assert len(figures) > 3


@pytest.mark.parametrize("route", ["audit", "tradeoff"])
def test_the_card_fits_a_phone(new_page, url, route):
    page = new_page(viewport={"width": 390, "height": 844})
    visit(page, f"{url}/{route}?example=compas")
    shown = page.locator(".fs-card").first
    expect(shown.locator("header")).to_be_in_viewport(ratio=1)
    assert shown.evaluate("card => card.scrollWidth <= card.clientWidth")
