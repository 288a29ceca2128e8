"""Start the dashboard and use it as a person would. The benchmarks share this.

A test has one try, so nothing here depends on the machine's speed. Each act ends with the page at
rest. `click`, `go_to`, `download` and `pin` start at once, so that a test can race them against a
run; the others first wait for rest. After an act of its own, a test calls `settle` before it reads.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from fairshift.study_file import read_study
from tests import cards

LAPTOP = {"width": 1366, "height": 768}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DASHBOARD = [sys.executable, "-m", "fairshift_dashboard.launch", "open", "--no-browser", "--port"]
PATIENCE = 180  # seconds; only a fault waits so long, however busy the machine
expect.set_options(timeout=1000 * PATIENCE)

# It must hold before and after two frames, in which whatever is due gets sent or drawn.
_AT_REST = """async () => {
  const all = selector => [...document.querySelectorAll(selector)];
  const scripts = {
    "tab-secret": "fairshiftSecrets", "typed-words": "fairshiftTyping", presses: "fairshiftPresses",
  };
  const sliders = () => all(".fs-scene").flatMap(each => each.parentElement.scrubber.sliders);
  const isAtRest = () => all('[data-test-script-state="notRunning"]').length
    && !all('[data-testid=stSkeleton], [data-stale=true]').length
    && Object.entries(scripts).every(([key, name]) => window[name] || !all(`.st-key-${key}`).length)
    && !sliders().some(slider => slider.byKey && slider.unreported)
    && all('[data-testid^=stBidiComponent]').every(each =>
      each.closest('[class*=st-key-unseen]') || each.querySelector('[data-drawn]'));
  if (!isAtRest()) return false;
  for (const _ of [1, 2]) await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  return isAtRest();
}"""
_KEEP_SOCKET = """{
  const { send } = WebSocket.prototype;
  WebSocket.prototype.send = function (data) { window.lastSocket = this; send.call(this, data); };
}"""
_HEARTBEAT = list(BackMsg(app_heartbeat=True).SerializeToString())


def find_chromium(playwright):
    named = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    found = [*filter(None, named), playwright.chromium.executable_path]
    return next((path for path in found if Path(path).exists()), None)


def wait_until(holds, pause=time.sleep):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "what was waited for never came"
        pause(0.04)


def until(page, holds):
    """Wait, and meanwhile hear the page's events."""
    wait_until(holds, lambda seconds: page.wait_for_timeout(1000 * seconds))


@contextmanager
def reserved_port():
    """Yield a port that the system gives to nobody else, even between one server and the next."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port = holder.getsockname()[1]
        if sys.platform != "linux":  # only there can a server listen on a port that is held
            holder.close()
        yield port


def state_in(folder):
    """Return the environment of a server that keeps its autosaves in this folder."""
    return {"XDG_STATE_HOME": str(folder), "HOME": str(folder)}


@contextmanager
def serving(command=DASHBOARD, port=0, environment=None):
    """Run a server whose command ends in its port flag, away from the checkout."""

    def is_listening():
        assert server.poll() is None, "the server stopped"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with (
        nullcontext(port) if port else reserved_port() as port,
        tempfile.TemporaryDirectory() as folder,
    ):
        server = subprocess.Popen(
            [*command, str(port)],
            cwd=folder,
            env=os.environ | (environment or {}),
            stdout=subprocess.PIPE,
            text=True,
        )
        server.port, server.url = port, f"http://127.0.0.1:{port}"
        try:
            wait_until(is_listening)
            yield server
        finally:
            server.kill()
            server.wait()
            server.stdout.close()


class Runs:
    """Follows a page's runs through its socket, so that a test can wait for one and not sleep.

    A run does not say which request it answers. So after a request that overtook another, the run
    that ends may be the earlier one's. That `is_in_doubt` until the server has answered a heartbeat
    that was sent later still, and has started no other run.
    """

    def __init__(self, page):
        self.asked = 0
        self._socket = None
        self.is_started = self.is_finished = self.is_in_doubt = self._is_checking = False
        page.set_default_timeout(1000 * PATIENCE)
        page.add_init_script(_KEEP_SOCKET)
        page.on("websocket", self._follow)

    def _follow(self, socket):
        self._socket = socket
        self.is_started = self.is_finished = False
        socket.on("framesent", self._sent)
        socket.on("framereceived", lambda frame: socket is self._socket and self._received(frame))

    def _sent(self, frame):
        message = BackMsg.FromString(frame)
        if message.HasField("rerun_script"):
            self.asked += 1
            self.is_in_doubt |= not self.is_finished
            self.is_started = self.is_finished = self._is_checking = False
        elif message.HasField("app_heartbeat"):
            self._is_checking = self.is_finished

    def _received(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("new_session"):
            self.is_started = True
            self.is_finished = self._is_checking = False
        elif message.HasField("script_finished") and self.is_started:
            self.is_finished = message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
        elif message.HasField("heartbeat_ack") and self._is_checking:
            self.is_in_doubt = False


def runs(page):
    if not hasattr(page, "runs"):
        page.runs = Runs(page)
    return page.runs


def settle(page):
    """Wait until Python has answered, and every chart is drawn."""
    followed = runs(page)

    def is_at_rest():
        asked = followed.asked
        if not followed.is_finished:
            return False
        if followed.is_in_doubt:
            page.evaluate("bytes => lastSocket.send(new Uint8Array(bytes))", _HEARTBEAT)
            return False
        return page.evaluate(_AT_REST) and followed.is_finished and followed.asked == asked

    until(page, is_at_rest)
    raised = page.get_by_test_id("stException").all_inner_texts()
    assert not raised, raised


def printed_link(server):
    """The one with the key."""
    return server.stdout.readline().split()[-1]


def visit(page, url):
    runs(page)
    page.goto(url)
    page.locator(".fs-scene, .fs-card, .fs-lead, .fs-refusal").first.wait_for()
    settle(page)


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
    settle(page)


def upload(page, path, nth=0):
    settle(page)  # so that the next request is the file's
    asked = runs(page).asked
    page.locator("input[type=file]").nth(nth).set_input_files(path)
    until(page, lambda: runs(page).asked > asked)
    settle(page)


def only(locator):
    """During a run the last one's elements stand beside the new, and Playwright would not wait."""
    current = locator.and_(locator.page.locator(":not([data-stale=true] *)"))
    expect(current).to_have_count(1)
    return current.first


def control(page, label):
    widgets = page.locator("[data-testid=stSelectbox], [data-testid=stMultiSelect]")
    return widgets.filter(has=page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True))


def open_list(page, label):
    """Return the list's box. A scroll would shut the list, so that is over before it opens."""
    settle(page)
    box = control(page, label).locator("input")
    box.scroll_into_view_if_needed()
    page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    box.click()
    return box


def choose(page, label, option):
    open_list(page, label).fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)
    if page.locator("input[aria-expanded=true]").count():  # a list for several stays open
        page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_have_count(0)


def shut_popover(page):
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stPopoverBody")).to_have_count(0)
    settle(page)


def type_into(page, label, text):
    settle(page)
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


def explore(page, url, path):
    """Go the shortest way from a table whose suggested roles are right to its Trade-off page."""
    visit(page, f"{url}/data")
    upload(page, path)
    answer(page, "Can we do better?")


def click(page, name, role="button"):
    page.get_by_role(role, name=name).filter(visible=True).first.click()
    settle(page)


def unfold(page, title):
    only(page.locator("summary").get_by_text(title, exact=True)).click()
    settle(page)


def press(page, slider, *keys):
    settle(page)
    handle = only(page.get_by_role("slider", name=slider))
    for key in keys:
        handle.press(key)
    handle.blur()
    settle(page)


def tiles(page):
    """By each figure's name, without the outcome that precision and recall add to theirs."""
    if hasattr(page, "runs"):  # a file on disk has none
        settle(page)
    labels = page.locator(".fs-tile .fs-label").all_inner_texts()
    values = page.locator(".fs-tile .fs-value").all_inner_texts()
    return dict(zip((label.split(", of ")[0] for label in labels), values, strict=True))


def card(page):
    settle(page)
    return cards.in_html(page.locator(".fs-card").first.evaluate("card => card.outerHTML"))


def hold_to(page, notion=None, typed=()):
    """Change the standard of fairness."""
    click(page, re.compile("^Fairness:"))
    if notion:
        page.get_by_role("radiogroup").get_by_text(notion, exact=True).click()
        settle(page)
    for label, target in dict(typed).items():
        type_into(page, label, target)
    shut_popover(page)


def download(page, name):
    with page.expect_download() as started:
        only(page.get_by_role("button", name=name)).click()
    settle(page)  # the browser reports the file's arrival, which is one more run
    return Path(started.value.path()).read_bytes()


def pin(page, name):
    """At a person's pace: nothing settles between the typing and the click."""
    only(page.get_by_role("button", name="Pin", exact=True)).click()
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("button", name="Pin it").click()
    expect(page.get_by_text(f"Pinned {name}")).to_be_visible()
    shut_popover(page)


def saved_study(page):
    go_to(page, "Review")
    return read_study(download(page, "Save the study"))
