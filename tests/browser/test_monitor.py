import re

from playwright.sync_api import expect

from tests.browser.driving import (
    answer,
    click,
    download,
    go_to,
    press,
    shut_popover,
    upload,
    visit,
)
from tests.people import monthly_log
from tests.visits import as_written

FALL = re.compile(
    r"the selection rate for group B is \d+%, down from \d+% in the baseline\. "
    r"The change began in 2024-05"
)


def test_from_a_log_and_late_labels_to_the_report_and_on_to_shift(page, url, saved):
    log = monthly_log()
    log.loc[(log["date"].dt.month >= 5) & (log["group"] == "B"), "score"] -= 0.2
    visit(page, f"{url}/data")
    upload(page, saved(log.drop(columns="repaid")))
    score = {"Which column is the decision or score?": "score"}
    answer(page, "Has it changed?", score | {"A person wants it": "high", "Threshold": "0.5"})
    expect(page.locator(".fs-banner")).to_contain_text(FALL)
    click(page, "More files")
    upload(page, saved(log[["id", "repaid"]][:10_000], "late.csv"), nth=1)
    upload(page, saved(log[["id", "repaid"]][10_000:10_100], "later.csv"), nth=1)
    shut_popover(page)
    expect(page.locator(".legendtext", has_text="estimated")).to_be_visible()
    report = as_written(download(page, "The report").decode())
    assert FALL.search(re.sub("[“”]", "", report))
    assert "“late.csv” has SHA-256" in report
    assert "“later.csv” has SHA-256" in report
    press(page, "Period", "ArrowLeft")
    expect(page.get_by_text("In 2024-05, no column moved significantly")).to_be_visible()
    click(page, "Open this period in Shift")
    expect(page.locator(".fs-sheet").first).to_contain_text("the current process, score")
    go_to(page, "Monitor")
    click(page, "Back to your log")
    expect(page.locator(".fs-banner")).to_contain_text(FALL)
