import io
import re
from html import unescape

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import choose, click, download, go_to, pin, type_into, upload, visit
from tests.people import lending


def test_from_a_score_column_to_a_report_of_the_chosen_alternative(page, url, saved):
    visit(page, f"{url}/data")
    upload(page, saved(lending(6000)))
    choose(page, "Today's process", "score")
    type_into(page, "Or per cent favoured", "60")
    go_to(page, "Trade-off")
    expect(page.locator(".fs-headline")).to_contain_text("today")
    click(page, "Find alternatives")
    expect(page.locator(".fs-lead")).to_contain_text("A fairer one does as well")
    changed = pd.read_csv(io.BytesIO(download(page, "The rows that change")))
    assert changed.query("group == 'B'")["fairshift_change"].mode()[0] == "gains"
    pin(page, "Without the postcode")
    go_to(page, "Review")
    choose(page, "Chosen setting", "Without the postcode")
    first, rest = unescape(download(page, "The report").decode()).split('class="page"', 1)
    assert "today's process, “score”, favouring 60%" in first
    assert "Without the postcode" in first
    assert re.search(r"in 100 of those it favours turn out .*, against [\d.]+ today", first)
    assert "The search for alternatives" in rest
