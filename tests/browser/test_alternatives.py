import io
import re
from html import unescape

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import (
    answer,
    choose,
    click,
    control,
    download,
    go_to,
    open_list,
    pin,
    saved_study,
    settle,
    upload,
    visit,
)
from tests.people import lending
from tests.visits import as_written


def test_from_a_score_column_to_a_report_of_the_chosen_alternative(page, url, saved):
    visit(page, f"{url}/data")
    upload(page, saved(lending(6000)))
    today = {"Current decisions or scores, if any": "score", "A person wants it": "high"}
    answer(page, "Can we do better?", today | {"Or selection rate (%)": "60"})
    click(page, "Back to the frontier")
    expect(page.locator(".fs-lines")).to_contain_text("Against the current process")
    click(page, "Find alternatives")
    expect(page.locator(".fs-banner")).to_contain_text("A fairer alternative performs as well")
    picked = "Boosted trees without “debt”"
    choose(page, "Candidate", picked)
    go_to(page, "Review")
    go_to(page, "Trade-off")
    expect(control(page, "Candidate").locator("input")).to_have_value(picked)
    click(page, "Show on its frontier")
    expect(page.get_by_text("Shown without debt")).to_be_visible()
    assert "debt" not in saved_study(page).settings.roles.ignore
    go_to(page, "Trade-off")
    click(page, "Find alternatives")
    open_list(page, "Candidate")
    page.get_by_role("option").first.click()
    settle(page)
    changed = pd.read_csv(io.BytesIO(download(page, "The rows that change")))
    assert changed.query("group == 'B'")["fairshift_change"].mode()[0] == "gains"
    pin(page, "Without the postcode")
    go_to(page, "Review")
    choose(page, "Chosen setting", "Without the postcode")
    first, rest = unescape(as_written(download(page, "Full report").decode())).split(
        "</section>", 1
    )
    assert "Current process" in first
    assert "“score”, selecting 60%" in first
    assert "Without the postcode" in first
    cost = r"Of those selected, [\d.]+% have the outcome .*, against [\d.]+% under the current"
    assert re.search(cost, first)
    assert "The search that found “Without the postcode”" in rest
