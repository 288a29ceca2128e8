import io
import re
from html import unescape

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import (
    answer,
    choose,
    click,
    download,
    go_to,
    pin,
    upload,
    visit,
)
from tests.people import lending


def test_from_a_score_column_to_a_report_of_the_chosen_alternative(page, url, saved):
    visit(page, f"{url}/data")
    upload(page, saved(lending(6000)))
    today = {"Today's decisions or scores, if any": "score", "A person wants it": "high"}
    answer(page, "Can we do better?", today | {"Or per cent favoured": "60"})
    click(page, "Back to the frontier")
    expect(page.locator(".fs-headline")).to_contain_text("today")
    click(page, "Find alternatives")
    expect(page.locator(".fs-lead")).to_contain_text("A fairer process does as well")
    changed = pd.read_csv(io.BytesIO(download(page, "The rows that change")))
    assert changed.query("group == 'B'")["fairshift_change"].mode()[0] == "gains"
    pin(page, "Without the postcode")
    go_to(page, "Review")
    choose(page, "Chosen setting", "Without the postcode")
    first, rest = unescape(download(page, "The report").decode()).split('class="page"', 1)
    assert "today's process (“score”, favouring 60%)" in first
    assert "Without the postcode" in first
    assert re.search(r"Of those it favours, [\d.]+ in 100 turn out .*, against [\d.]+ today", first)
    assert "The search for alternatives" in rest
