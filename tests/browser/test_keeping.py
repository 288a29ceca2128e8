"""No work is lost: to a quick click, a refresh, a sleep or a restart."""

import re

from playwright.sync_api import expect

from fairshift.study_file import read_study
from tests.browser.driving import (
    LAPTOP,
    choose,
    click,
    control,
    download,
    explore,
    go_to,
    only,
    pin,
    printed_link,
    reserved_port,
    runs,
    saved_study,
    serving,
    settle,
    shut_popover,
    state_in,
    until,
    upload,
    visit,
)
from tests.people import applicants, lending

# While it sleeps, a page's socket cannot reach the server.
SLEEPER = """WebSocket = class extends WebSocket {
  constructor(url, protocols) {
    super(window.asleep ? `${url}-asleep` : url, protocols);
    window.socket = this;
  }
}"""
# While `held` is a list, a page's messages wait in it, as they would for a busy server.
HOLDER = """{
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (data) {
    if (window.held) held.push(() => send.call(this, data));
    else send.call(this, data);
  };
}"""


def with_pins(page, url, path, *names):
    explore(page, url, path)
    for name in names:
        pin(page, name)
    go_to(page, "Review")


def test_the_last_words_typed_are_saved_and_a_pin_goes_once(page, url, saved):
    with_pins(page, url, saved(), "One", "Two", "Three")
    reason = page.get_by_label("Reason").first  # the last run's box can linger below it
    for at in range(4):
        reason.fill(f"words {at}")
        assert read_study(download(page, "Save the study")).review.decision.reason == f"words {at}"
        reason.fill(f"report {at}")
        assert f"report {at}".encode() in download(page, "Full report")

    page.route("**/download/*", lambda route: route.abort())
    page.get_by_role("button", name="Save the study").click()
    expect(page.get_by_text("did not reach the browser")).to_be_visible()  # it soon fades
    settle(page)
    expect(page.get_by_text("Not saved. Closing")).to_be_visible()
    page.unroute("**/download/*")
    download(page, "Save the study")
    expect(page.get_by_text("Not saved. Closing")).to_have_count(0)

    click(page, "Remove a pin")
    choose(page, "Pin", "One")
    page.get_by_role("button", name="Remove it").dblclick(delay=60)
    settle(page)
    shut_popover(page)
    names = page.locator(".fs-options thead th")
    expect(names).to_have_text([re.compile(each) for each in ("No constraint", "Two", "Three")])
    click(page, "Undo")
    expect(names.nth(1)).to_contain_text("One")


def test_a_refresh_keeps_the_upload_and_pins_for_that_tab_alone(page, url, saved):
    with_pins(page, url, saved(name="private.csv"), "Mine")
    for _ in range(2):
        visit(page, page.url)
        expect(page.locator(".fs-options")).to_contain_text("Mine")
    assert "?" not in page.url
    other = page.context.new_page()
    visit(other, page.url)
    expect(other.locator(".fs-lead")).to_contain_text("Nothing is pinned")
    go_to(page, "Trade-off")
    expect(page.get_by_text("private.csv")).to_be_visible()


def test_a_duplicated_tab_gets_a_copy_and_its_own_autosave(page, dashboard, saved):
    def autosaves():
        studies = {
            each.name: read_study(each.read_bytes())
            for each in dashboard.state.rglob("autosave*.fairshift")
        }
        return {name: [p.record.name for p in each.review.pins] for name, each in studies.items()}

    visit(page, dashboard.link)  # no other test has the shared server's key, which autosaves
    with_pins(page, dashboard.url, saved(), "Mine")
    (first,) = autosaves()
    with page.expect_popup() as opened:  # like a duplicate, it inherits the session storage
        page.evaluate("void window.open()")
    visit(copy := opened.value, page.url)
    expect(copy.locator(".fs-options")).to_contain_text("Mine")
    go_to(copy, "Trade-off")
    pin(copy, "Theirs")
    kept = autosaves()
    assert kept.pop(first) == ["Mine"]
    assert list(kept.values()) == [["Mine", "Theirs"]]
    visit(page, page.url)
    expect(page.locator(".fs-options")).to_contain_text("Mine")
    expect(page.locator(".fs-options")).not_to_contain_text("Theirs")


def test_after_a_sleep_the_work_is_there_and_after_a_restart_its_loss_is_said(
    browser, saved, tmp_path
):
    state = {
        "XDG_STATE_HOME": str(tmp_path / "state"),
        "STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL": "1",
    }
    with browser.new_context(viewport=LAPTOP) as context, reserved_port() as port:
        page = context.new_page()
        page.add_init_script(SLEEPER)
        with serving(port=port, environment=state) as server:
            with_pins(page, server.url, saved(), "Mine")
            page.evaluate(
                "window.asleep = true; socket.close(); new Promise(done => setTimeout(done, 2000))"
            )
            page.evaluate("window.asleep = false")
            page.wait_for_function("socket.readyState === 1")
            settle(page)
            go_to(page, "Trade-off")
            expect(page.get_by_text("people.csv")).to_be_visible()
        with serving(port=port, environment=state):
            visit(page, server.url)
            expect(page.get_by_text("Your table and pins are gone")).to_be_visible()
    assert not (tmp_path / "state").exists()


def test_after_a_restart_only_the_link_with_the_key_is_offered_each_tabs_work(
    browser, saved, tmp_path
):
    def autosaves():
        return [read_study(each.read_bytes()) for each in tmp_path.rglob("autosave*.fairshift")]

    state = state_in(tmp_path / "state")
    path = saved(applicants().assign(years=lambda rows: rows["years"] + 0.000123))
    with browser.new_context(viewport=LAPTOP) as context, reserved_port() as port:
        with serving(port=port, environment=state) as server:
            visit(page := context.new_page(), link := printed_link(server))
            with_pins(page, server.url, path, "Mine")
            visit(page, page.url)  # a reload starts no second autosave
            choose(page, "Chosen setting", "Mine")
            page.get_by_label("Reason").fill("The box is never left.")
            until(page, lambda: autosaves()[0].review.decision.reason)
            visit(other := context.new_page(), link)
            with_pins(other, server.url, saved(name="other.csv"), "Theirs")
        assert [each.table.data for each in autosaves()] == [None, None]
        with serving(port=port, environment=state) as server:
            visit(other, printed := printed_link(server))
            expect(other.get_by_role("button", name="Restore them")).to_have_count(2)
            for address in (f"{server.url}/review", link):  # with no key, and with the old one
                visit(page := context.new_page(), address)
                assert "Mine" not in page.content()
                expect(page.get_by_role("button", name="Restore them")).to_have_count(0)
            visit(page, printed)
            go_to(page, "Review")
            expect(page.locator(".fs-caution")).to_contain_text(["“Theirs”", "“Mine”"])
            page.get_by_role("button", name="Restore them").last.click()
            settle(page)
            expect(page.locator(".fs-subject")).to_contain_text("The chosen setting, Mine")
            expect(page.get_by_label("Reason")).to_have_value("The box is never left.")
            expect(page.get_by_text("upload “people.csv”")).to_be_visible()
            go_to(other, "Review")
            click(other, "Restore them")
            expect(other.locator(".fs-options")).to_contain_text("Theirs")
        assert len(list((tmp_path / "state").rglob("autosave*"))) == 2


def test_after_a_restart_the_old_tab_opens_a_study_the_first_time(browser, saved):
    with browser.new_context(viewport=LAPTOP) as context, reserved_port() as port:
        with serving(port=port) as server:
            with_pins(page := context.new_page(), server.url, saved(), "Mine")
            study = saved(download(page, "Save the study"), "study.fairshift")
            click(page, "Remove a pin")
            choose(page, "Pin", "Mine")
            click(page, "Remove it")
            asked = runs(page).asked
        with serving(port=port):
            until(page, lambda: runs(page).asked > asked)  # the tab has found the new server
            upload(page, study)
            expect(page.locator(".fs-options")).to_contain_text("Mine")


def test_a_pins_name_is_never_lost_and_can_be_changed(page, url, saved):
    def names():
        return [each.record.name for each in saved_study(page).review.pins]

    explore(page, url, saved())
    name, button = page.get_by_label("Name", exact=True), page.get_by_role("button", name="Pin it")
    page.get_by_role("button", name="Pin", exact=True).click()
    button.dblclick()
    name.fill("Named late")
    expect(page.get_by_text("Pinned Option 1")).to_be_visible()
    button.click()
    assert names() == ["Named late"]

    go_to(page, "Trade-off")
    page.get_by_role("slider", name="Covariance threshold c").press("Home")
    page.get_by_role("button", name="Pin", exact=True).click()
    name.fill("Strict")
    button.dblclick()
    assert names() == ["Named late", "Strict"]

    choose(page, "Chosen setting", "Strict")
    page.get_by_role("button", name="Rename a pin").click()
    page.get_by_label("Pin 1").fill("Strict")
    page.keyboard.press("Enter")
    settle(page)
    expect(page.get_by_text("There is a pin called “Strict” already")).to_be_visible()
    page.get_by_label("Pin 2").fill("Strictest")
    page.keyboard.press("Enter")
    settle(page)
    expect(page.locator(".fs-subject")).to_contain_text("The chosen setting, Strictest")
    assert names() == ["Named late", "Strictest"]


def test_a_reason_survives_a_reload_and_back_and_stays_with_its_choice(page, url, saved):
    def pick(name):
        """Straight from the typing, with no rest between."""
        only(control(page, "Chosen setting")).locator("input").click()
        page.get_by_role("option", name=name, exact=True).click()
        settle(page)

    def type_and_pause(word):
        """The pause sends the words, and their run must not upset the typing of the next."""
        asked = runs(page).asked
        page.keyboard.type(word)
        until(page, lambda: runs(page).asked > asked)

    with_pins(page, url, saved(), "One", "Two")
    choose(page, "Chosen setting", "One")
    reason = page.get_by_label("Reason").first  # the last run's box can linger below it
    reason.fill("Before a reload")
    visit(page, page.url)
    expect(reason).to_have_value("Before a reload")

    go_to(page, "Data")
    go_to(page, "Review")
    reason.fill("Before going back")
    page.go_back()
    expect(reason).to_have_count(0)
    go_to(page, "Review")
    expect(reason).to_have_value("Before going back")

    slowly = "Typed with pauses"
    reason.fill("")
    for word in re.findall(r"\w+ ?", slowly):
        type_and_pause(word)
    pick("Two")
    expect(reason).to_have_value("")
    reason.fill("For the second")
    pick("One")
    expect(reason).to_have_value(slowly)
    review = saved_study(page).review
    assert [(each.chosen, each.reason) for each in (review.decision, *review.other_decisions)] == [
        ("One", slowly),
        ("Two", "For the second"),
    ]


def test_changes_that_reach_the_server_together_are_all_kept(page, url, saved):
    page.add_init_script(HOLDER)
    with_pins(page, url, saved(), "One", "Two")
    choose(page, "Chosen setting", "One")
    page.evaluate("window.held = []")
    page.get_by_label("Reason").fill("For the first")
    only(control(page, "Chosen setting")).locator("input").click()
    page.get_by_role("option", name="Two", exact=True).click()
    page.wait_for_function("held.length >= 2")
    before = page.evaluate("held.length")
    page.get_by_test_id("stTopNavLink").filter(has_text="Data").last.click()
    page.wait_for_function("before => held.length > before", arg=before)
    page.evaluate("() => { const all = held; held = null; all.forEach(send => send()); }")
    expect(page.locator(".fs-lead")).to_contain_text("There are 600 people")
    settle(page)
    review = saved_study(page).review
    assert [(each.chosen, each.reason) for each in (review.decision, *review.other_decisions)] == [
        ("Two", ""),
        ("One", "For the first"),
    ]


def test_an_upload_and_an_opened_study_can_be_undone_and_nothing_crosses_over(page, url, saved):
    with_pins(page, url, saved(), "Saved")
    study = saved(download(page, "Save the study"), "study.fairshift")
    go_to(page, "Data")
    for name in ("wrong.csv", "wrong again.csv"):
        upload(page, saved(lending(300), name))
    page.get_by_role("button", name="Undo the upload").dblclick()
    settle(page)
    expect(page.locator(".fs-lead")).to_contain_text("There are 600 people")
    go_to(page, "Trade-off")
    for name in ("Unsaved", "Removed"):
        pin(page, name)
    go_to(page, "Review")
    click(page, "Remove a pin")
    choose(page, "Pin", "Removed")
    click(page, "Remove it")
    shut_popover(page)
    upload(page, study)
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    expect(page.locator(".fs-options")).not_to_contain_text("Unsaved")
    click(page, "Bring it back")
    assert [each.record.name for each in saved_study(page).review.pins] == ["Saved", "Unsaved"]
