"""What a table leaves open is asked on the page, with its answers as buttons."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import (
    answer,
    card,
    choose,
    click,
    control,
    go_to,
    settle,
    type_into,
    upload,
    visit,
)
from tests.people import applicants


def test_a_wrong_encoding_and_two_readings_are_settled_by_a_click_each(page, url, saved):
    rows = [f"Männer;1.{100 + at}" for at in range(60)] + [
        f"Frauen;{950 + at % 40}" for at in range(60)
    ]
    visit(page, f"{url}/data")
    upload(page, saved("\n".join(["Geschlecht;salary", *rows]).encode("cp1252")))
    click(page, "Western European")
    answer(page, "Are these decisions fair?")
    expect(page.locator(".fs-refusal")).to_contain_text("can be read in two ways")
    click(page, "It is 1100")
    expect(page.locator(".fs-card")).to_contain_text("Frauen")
    expect(page.locator(".fs-refusal")).to_have_count(0)


def test_a_published_table_needs_only_show_me(page, url, saved):
    visit(page, f"{url}/data")
    upload(page, saved(b"group,applicants,selected\nWomen,400,100\nMen,600,240\n"))
    answer(page, "Are these decisions fair?")
    assert card(page).verdict == "fails"
    expect(page.locator(".fs-card")).to_contain_text("25.0%")


def test_an_assumed_direction_is_asked_about_under_the_card(page, url, saved):
    sex = np.repeat(["women", "men"], 1000)
    risk = np.concatenate([np.arange(1000) + 100, np.arange(1000)])
    visit(page, f"{url}/data")
    upload(page, saved(pd.DataFrame({"sex": sex, "risk": risk})))
    click(page, "Skip, and set the roles myself")
    choose(page, "Protected attributes", "sex")
    go_to(page, "Audit")
    choose(page, "Audit", "risk")
    type_into(page, "Threshold", "200")
    assert card(page).verdict == "cannot_tell"
    click(page, "low score")
    assert card(page).verdict == "fails"
    expect(page.get_by_text("Which does a person want?")).to_have_count(0)


def test_the_guided_start_shows_what_is_read_and_one_click_brings_a_column_back(page, url, saved):
    people = applicants()
    visit(page, f"{url}/data")
    upload(page, saved(people.assign(code=np.where(people["sex"] == "male", "k1", "k2"))))
    page.get_by_text("Can we do better?", exact=True).click()
    settle(page)
    guide = page.locator(".st-key-guide")
    expect(guide).to_contain_text("code (a strong proxy for sex)")
    control(page, "Columns that no model reads").get_by_label("Remove age").click()
    settle(page)
    expect(guide).to_contain_text("Our models read age, years")
    click(page, "Show me")
    expect(page.locator(".st-key-table-line")).to_contain_text("On request, models read age")
