"""The `new_page` fixture fails any test in which a page asks anything of another host."""

import sys
import time
from pathlib import Path

from tests.browser.driving import LAPTOP, bring, go_to, serving, visit, wait_until
from tests.people import applicants


def test_an_upload_reaches_no_other_host_visitor_or_address(new_page, url, saved):
    owner, other = new_page(), new_page(storage_state={})  # with no cookie in common
    visit(owner, f"{url}/data")
    bring(owner, saved(applicants().replace({"female": "confidential"}), "private.csv"))
    visit(other, url)
    for title in ("Trade-off", "Audit", "Shift", "Review", "Lessons", "Data"):
        for page in (owner, other):
            go_to(page, title)
        assert "?" not in owner.url
        assert all(secret not in other.content() for secret in ("confidential", "private.csv"))
    assert "confidential" in owner.content()


def test_an_upload_is_freed_when_its_owner_has_left(browser, saved, tmp_path):
    answer = tmp_path / "held.txt"

    def held():
        answer.unlink()
        wait_until(answer.exists)
        return int(answer.read_text())

    with serving(
        [sys.executable, Path(__file__).with_name("counting_server.py"), answer]
    ) as server:
        with browser.new_context(viewport=LAPTOP) as context:
            page = context.new_page()
            visit(page, f"{server.url}/data")
            bring(page, saved(applicants(), "mine.csv"))
            for title in ("Trade-off", "Audit", "Review"):
                go_to(page, title)
            assert held() > 0
        wait_until(lambda: held() == 0, lambda _: time.sleep(0.5))  # counting is slow
