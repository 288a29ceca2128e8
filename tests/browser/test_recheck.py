from playwright.sync_api import expect

from tests.browser.driving import download, settle, unfold, upload, visit
from tests.people import applicants, study
from tests.signing import save_study, signed_review


def test_a_new_table_is_checked_and_stays_out_of_the_study(new_page, url, saved, tmp_path):
    audit = study(applicants(2000), favourable="yes").audit(score="test score", threshold=1500)
    signed = save_study(tmp_path / "signed.fairshift", signed_review({"Test": audit}, "Test"))
    later = applicants(2000, seed=1)
    later.loc[later.sex == "female", "test score"] -= 400

    page = new_page()
    visit(page, f"{url}/review")
    upload(page, signed)
    before = download(page, "Save the study")
    unfold(page, "Check on new data")
    fold = page.locator(".st-key-recheck-fold")
    fold.locator("input[type=file]").set_input_files(saved(later, "later.csv"))
    expect(fold).to_contain_text("Fails")
    settle(page)
    assert b"later.csv" in download(page, "Report of this check")
    assert download(page, "Save the study") == before
