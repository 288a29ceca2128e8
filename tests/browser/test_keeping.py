"""No work is lost: to a quick click, a refresh, a sleep or a restart."""

import re
import sys
from pathlib import Path

from playwright.sync_api import expect

from fairshift.storage.study_file import read_study
from tests.browser.driving import (
    LAPTOP,
    bring,
    choose,
    click,
    download,
    go_to,
    pin,
    serving,
    settle,
    visit,
)
from tests.people import applicants

LOCAL = [sys.executable, Path(__file__).with_name("local_server.py")]
# While it sleeps, a page's socket cannot reach the server.
SLEEPER = """WebSocket = class extends WebSocket {
  constructor(url, protocols) {
    super(window.asleep ? `${url}-asleep` : url, protocols);
    window.socket = this;
  }
}"""


def with_pins(page, url, path, *names):
    visit(page, f"{url}/data")
    bring(page, path)
    go_to(page, "Trade-off")
    for name in names:
        pin(page, name)
    go_to(page, "Review")


def test_the_last_words_typed_are_saved_and_a_pin_goes_once(page, url, saved):
    with_pins(page, url, saved(), "One", "Two", "Three")
    reason = page.get_by_label("Reason")
    for at in range(4):
        reason.fill(f"words {at}")
        assert read_study(download(page, "Save the study")).review.decision.reason == f"words {at}"
        reason.fill(f"report {at}")
        assert f"report {at}".encode() in download(page, "The report")

    page.route("**/download/*", lambda route: route.abort())
    click(page, "Save the study")
    expect(page.get_by_text("did not reach the browser")).to_be_visible()
    expect(page.get_by_text("Not saved. Closing")).to_be_visible()
    page.unroute("**/download/*")
    download(page, "Save the study")
    expect(page.get_by_text("Not saved. Closing")).to_have_count(0)

    click(page, "Remove a pin")
    choose(page, "Pin", "One")
    page.get_by_role("button", name="Remove it").dblclick(delay=60)
    settle(page)
    page.keyboard.press("Escape")
    names = page.locator(".fs-board thead th")
    expect(names).to_have_text([re.compile(each) for each in ("People", "Uncon", "Two", "Three")])
    click(page, "Undo")
    expect(names.nth(2)).to_contain_text("One")


def test_a_refresh_keeps_the_upload_and_pins_for_that_tab_alone(page, url, saved):
    with_pins(page, url, saved(name="private.csv"), "Mine")
    for _ in range(2):
        visit(page, page.url)
        expect(page.locator(".fs-board")).to_contain_text("Mine")
    assert "?" not in page.url
    other = page.context.new_page()
    visit(other, page.url)
    expect(other.locator(".fs-lead")).to_contain_text("Nothing is pinned")
    go_to(page, "Trade-off")
    expect(page.get_by_text("private.csv")).to_be_visible()


def test_after_a_sleep_the_work_is_there_and_after_a_restart_its_loss_is_said(
    browser, saved, tmp_path
):
    state = {
        "XDG_STATE_HOME": str(tmp_path / "state"),
        "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1",
    }
    with browser.new_context(viewport=LAPTOP) as context:
        page = context.new_page()
        page.add_init_script(SLEEPER)
        with serving(environment=state) as server:
            with_pins(page, server.url, saved(), "Mine")
            page.evaluate(
                "window.asleep = true; socket.close(); new Promise(done => setTimeout(done, 2000))"
            )
            page.evaluate("window.asleep = false")
            page.wait_for_function("socket.readyState === 1")
            go_to(page, "Trade-off")
            expect(page.get_by_text("people.csv")).to_be_visible()
        with serving(port=server.port, environment=state):
            visit(page, server.url)
            expect(page.get_by_text("Your table and pins are gone")).to_be_visible()
    assert not (tmp_path / "state").exists()


def test_on_ones_own_machine_a_restart_offers_the_work_back(browser, saved, tmp_path):
    state = {"XDG_STATE_HOME": str(tmp_path / "state"), "HOME": str(tmp_path / "state")}
    path = saved(applicants().assign(years=lambda rows: rows["years"] + 0.000123))
    with browser.new_context(viewport=LAPTOP) as context:
        with serving(LOCAL, environment=state) as server:
            with_pins(page := context.new_page(), server.url, path, "Mine")
            choose(page, "Chosen setting", "Mine")
        (kept,) = (tmp_path / "state").rglob("autosave*")
        assert read_study(kept.read_bytes()).table.data is None
        with serving(LOCAL, environment=state) as server:
            visit(page := context.new_page(), f"{server.url}/review")
            click(page, "Restore them")
            expect(page.locator(".fs-lead")).to_contain_text("Chosen: “Mine”")
            expect(page.get_by_text("upload “people.csv”")).to_be_visible()
