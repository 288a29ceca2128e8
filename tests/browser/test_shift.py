import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.driving import bring, choose, click, download, go_to, tiles, upload, visit
from tests.people import FLAGS, old_and_new

OLD, NEW = old_and_new()


def test_the_whole_job_from_two_uploads(page, url, run, saved):
    old, new = saved(OLD, "old.csv"), saved(NEW, "new.xlsx")
    expected = run("shift", old, new, *FLAGS, "--json").json
    visit(page, f"{url}/data")
    bring(page, old)
    go_to(page, "Shift")
    click(page, "Or upload the new rows")
    upload(page, new)
    expect(page.locator(".fs-card")).to_contain_text(f"AUC {expected['discriminator_auc']:.2f}")
    weights = pd.read_csv(io.BytesIO(download(page, "with their weights")))["fairshift_weight"]
    assert weights.sum() ** 2 / (weights**2).sum() == pytest.approx(
        expected["effective_sample_size"]
    )

    click(page, "What helps?", "tab")
    shown = page.locator(".fs-sheet:visible").first.locator("td:nth-child(3)").all_inner_texts()
    assert shown == [f"{each['scorecard']['accuracy']:.1%}" for each in expected["methods"]]
    click(page, "Which effects changed?", "tab")
    expect(page.get_by_text("Effects that differ most")).to_be_visible()
    click(page, "Is it still fair?", "tab")
    click(page, "What helps?", "tab")
    choose(page, "Method, here and on the Trade-off page", "Augmented")
    expect(page.locator(".fs-card").last).to_contain_text("Augmented against the old model")
    expect(page.locator(".fs-card").last).to_be_in_viewport(ratio=1)

    go_to(page, "Trade-off")
    expect(page.get_by_text("Method: Augmented")).to_be_visible()
    page.get_by_role("slider").first.press("End")
    assert tiles(page)["Accuracy"] == shown[4]
