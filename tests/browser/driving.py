"""Start the dashboard and use it as a person would. The benchmarks share this."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from fairshift.study_file import read_study
from tests import cards

LAPTOP = {"width": 1366, "height": 768}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DASHBOARD = [sys.executable, "-m", "fairshift_dashboard.launch", "open", "--no-browser", "--port"]
expect.set_options(timeout=30_000)
_AT_REST = """async () => {
  for (const _ of [1, 2]) await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  const all = selector => [...document.querySelectorAll(selector)];
  return all('[data-test-script-state="notRunning"]').length
    && !all('[data-testid=stSkeleton], [data-stale=true]').length
    && all('[data-testid^=stBidiComponent]').every(each =>
      each.closest('[class*=st-key-unseen]') || each.querySelector('[data-drawn]'));
}"""


def find_chromium(playwright):
    named = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    found = [*filter(None, named), playwright.chromium.executable_path]
    return next((path for path in found if Path(path).exists()), None)


@contextmanager
def serving(command=DASHBOARD, port=0, environment=None):
    """Run a server whose command ends in its port flag, away from the checkout."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind(("127.0.0.1", port))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen(
            [*command, str(port)],
            cwd=folder,
            env=os.environ | (environment or {}),
            stdout=subprocess.PIPE,
            text=True,
        )
        server.port, server.url = port, f"http://127.0.0.1:{port}"
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                assert server.poll() is None, "the server stopped"
                time.sleep(0.1)
            yield server
        finally:
            server.kill()
            server.wait()
            server.stdout.close()


class Runs:
    """Follows a page's runs through its socket, so that a test can wait for one and not sleep."""

    def __init__(self, page):
        self.asked, self.is_started, self.is_finished = 0, False, False
        page.on("websocket", self._follow)

    def _follow(self, socket):
        socket.on("framesent", self._sent)
        socket.on("framereceived", self._received)

    def _sent(self, frame):
        if BackMsg.FromString(frame).HasField("rerun_script"):
            self.asked, self.is_started, self.is_finished = self.asked + 1, False, False

    def _received(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            self.is_started, self.is_finished = True, False
        elif message.HasField("script_finished") and self.is_started:
            self.is_finished = message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN


def runs(page):
    if not hasattr(page, "runs"):
        page.runs = Runs(page)
    return page.runs


def until(page, holds, seconds=180):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "the page did not come to rest"
        page.evaluate("new Promise(done => setTimeout(done, 25))")


def settle(page):
    """Wait until Python has answered, and every chart is drawn."""

    def is_at_rest():
        asked = runs(page).asked
        is_ready = runs(page).is_finished and page.evaluate(_AT_REST)
        return is_ready and runs(page).is_finished and runs(page).asked == asked

    until(page, is_at_rest)
    raised = page.get_by_test_id("stException").all_inner_texts()
    assert not raised, raised


def printed_link(server):
    """The one with the key."""
    return server.stdout.readline().split()[-1]


def visit(page, url):
    runs(page)
    page.goto(url)
    page.locator(".fs-scene, .fs-card, .fs-lead, .fs-refusal").first.wait_for(timeout=120_000)
    settle(page)


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
    settle(page)


def upload(page, path, nth=0):
    asked = runs(page).asked
    page.locator("input[type=file]").nth(nth).set_input_files(path)
    until(page, lambda: runs(page).asked > asked)
    settle(page)


def only(locator):
    """During a run the last one's elements stand beside the new, and Playwright would not wait."""
    current = locator.and_(locator.page.locator(":not([data-stale=true] *)"))
    expect(current).to_have_count(1, timeout=120_000)
    return current.first


def control(page, label):
    widgets = page.locator("[data-testid=stSelectbox], [data-testid=stMultiSelect]")
    return widgets.filter(has=page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True))


def choose(page, label, option):
    widget = only(control(page, label))
    takes_many, box = (
        "stMultiSelect" in widget.get_attribute("data-testid"),
        widget.locator("input"),
    )
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    if takes_many:
        page.keyboard.press("Escape")
    settle(page)


def type_into(page, label, text):
    box = only(page.get_by_label(label, exact=True).and_(page.locator("input, textarea")))
    box.fill(text)
    page.keyboard.press("Tab")
    settle(page)


def answer(page, question, answers=()):
    """Go through the guided start. Whatever `answers` leave out stays as it was suggested."""
    only(page.get_by_text(question, exact=True)).click()
    settle(page)
    for label, value in dict(answers).items():
        (choose if control(page, label).count() else type_into)(page, label, value)
    only(page.get_by_role("button", name="Show me")).click()
    expect(page.locator(".st-key-guide")).to_have_count(0)
    settle(page)


def bring(page, path):
    """Upload a table whose suggested roles are right, and stay on the Data page."""
    upload(page, path)
    if page.locator(".st-key-guide").count():
        answer(page, "Will it hold on new people?")  # that page fits nothing until it is told who
        go_to(page, "Data")


def click(page, name, role="button"):
    page.get_by_role(role, name=name).filter(visible=True).first.click()
    settle(page)


def unfold(page, title):
    only(page.locator("summary").get_by_text(title, exact=True)).click()
    settle(page)


def press(page, slider, *keys):
    handle = only(page.get_by_role("slider", name=slider))
    for key in keys:
        handle.press(key)
    handle.blur()
    settle(page)


def tiles(page):
    """By each figure's name, without the outcome that precision and recall add to theirs."""
    labels = page.locator(".fs-tile .fs-label").all_inner_texts()
    values = page.locator(".fs-tile .fs-value").all_inner_texts()
    return dict(zip((label.split(", of ")[0] for label in labels), values, strict=True))


def card(page):
    return cards.in_html(page.locator(".fs-card").first.evaluate("card => card.outerHTML"))


def hold_to(page, notion=None, typed=()):
    """Change the standard of fairness."""
    click(page, re.compile("^Fairness:"))
    if notion:
        page.get_by_role("radiogroup").get_by_text(notion, exact=True).click()
        settle(page)
    for label, target in dict(typed).items():
        type_into(page, label, target)
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
    settle(page)


def download(page, name):
    with page.expect_download(timeout=120_000) as started:
        only(page.get_by_role("button", name=name)).click()
    return Path(started.value.path()).read_bytes()


def pin(page, name):
    """At a person's pace: nothing settles between the typing and the click."""
    only(page.get_by_role("button", name="Pin", exact=True)).click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("button", name="Pin it").click()
    expect(page.get_by_text(f"Pinned {name}")).to_be_visible()
    page.keyboard.press("Escape")
    settle(page)


def saved_study(page):
    go_to(page, "Review")
    return read_study(download(page, "Save the study"))
