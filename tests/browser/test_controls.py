"""Only a user's own act on a control changes the study."""

import random
import re
from functools import partial

import pytest
from playwright.sync_api import expect

from fairshift.metrics.definitions import Metric
from fairshift.metrics.operating import OperatingPoint
from fairshift_datasets.examples import ZAFAR
from tests.browser.driving import (
    bring,
    card,
    choose,
    click,
    control,
    go_to,
    hold_to,
    pin,
    press,
    saved_study,
    settle,
    shut_popover,
    type_into,
    upload,
    visit,
)
from tests.people import applicants

POPOVERS = ("Find me a setting", "More settings", "Pin")


def peek(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_test_id("stPopoverBody")).to_be_visible()
    shut_popover(page)


def test_a_pin_holds_the_setting_that_was_found(page, url):
    visit(page, f"{url}/?example=german")
    peek(page, "More settings")
    hold_to(page, typed={"Impact ratio, at least": "0.9"})
    click(page, "Find me a setting")
    click(page, "Search")
    shut_popover(page)
    found = card(page)
    pin(page, "Found")
    assert card(page) == found
    study = saved_study(page)
    ratio = study.review.pins[0].record.process.counts.estimate(Metric.IMPACT_RATIO).value
    assert ratio == pytest.approx(float(found.figure), abs=0.005)
    assert study.settings.close_gap
    assert study.review.pins[0].record.found_for.min_impact_ratio == 0.9


def test_one_files_reading_settings_do_not_reach_the_next(page, url, saved):
    people = applicants().replace({"female": "Süd"})
    visit(page, f"{url}/data")
    upload(page, saved(b"a,b,c,d,e,f\n\n" + people.to_csv(index=False).encode("cp1252"), "old.csv"))
    click(page, "Reading settings")
    choose(page, "Encoding", "windows-1252")
    click(page, "Reading settings")  # the file can now be read, so the guided start has opened
    type_into(page, "Header row", "3")
    shut_popover(page)
    bring(page, saved(people, "clean.csv"))
    click(page, "Groups", "tab")
    expect(page.locator(".fs-lead")).to_contain_text(re.compile("There are 600 people.*Süd"))


def test_a_walk_that_opens_everything_between_changes_ends_as_it_was_set(page, url):
    expected = {"notion": "parity", "seed": 0, "fairness": None, "point": None}
    expected["operating"] = OperatingPoint()

    def notion(name, key):
        hold_to(page, name)
        expected.update(notion=key, fairness=None, point=None)

    def figure():
        click(page, "More settings")
        choose(page, "Fairness metric", "Parity gap")
        shut_popover(page)
        expected.update(fairness="parity_gap")

    def seed():
        click(page, "More settings")
        type_into(page, "Seed", "4")
        shut_popover(page)
        expected.update(seed=4, point=None)

    def strictest():
        press(page, "Covariance threshold c", "Home", "ArrowRight")
        expected.update(point=1)

    def places_then_threshold():
        choose(page, "Who is selected", "A number of places")
        choose(page, "Who is selected", "By a score threshold")
        press(page, "Covariance threshold c", "End")
        press(page, "Decision threshold", "ArrowLeft")
        expected.update(operating=OperatingPoint(0.49), point=50)

    changes = [
        partial(notion, "Equal opportunity", "opportunity"),
        figure,
        seed,
        strictest,
        places_then_threshold,
    ]
    rng = random.Random(3)
    visit(page, f"{url}/?example=zafar")
    for change in rng.sample(changes, len(changes)):
        change()
        for name in rng.sample(POPOVERS, len(POPOVERS)):
            peek(page, name)
        page.get_by_text("Every group at this setting").click()
        settle(page)
    for title in ("Audit", "Data"):
        go_to(page, title)
        for tab in page.get_by_role("tab").all()[1:]:
            tab.click()
            settle(page)
    study = saved_study(page)
    settings, view = study.settings, study.view
    assert expected == {
        "notion": settings.notion,
        "seed": settings.seed,
        "fairness": view.fairness,
        "point": view.point,
        "operating": settings.operating_point,
    }
    assert settings.roles == ZAFAR.roles


def test_the_operating_points_controls_are_true_on_every_page(page, url):
    visit(page, f"{url}/?example=boston")
    rule = "By a selection rate"
    choose(page, "Who is selected", rule)
    type_into(page, "Selection rate, typed", "79")
    for title, box in (("Audit", "Per cent"), ("Trade-off", "Selection rate, typed")):
        go_to(page, title)
        if title == "Audit":
            click(page, "Is it any good?", "tab")
        expect(page.get_by_label(box)).to_have_value("79")
        expect(control(page, "Who is selected").locator("input")).to_have_value(rule)
