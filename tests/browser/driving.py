"""Start the dashboard and use it as a person would. The benchmarks share this."""

import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

LAPTOP = {"width": 1366, "height": 768}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DASHBOARD = [sys.executable, "-m", "fairshift_dashboard.launch", "open", "--no-browser", "--port"]
expect.set_options(timeout=60_000)


def find_chromium(playwright):
    named = (shutil.which(name) for name in ("chromium", "chromium-browser", "google-chrome"))
    found = [*filter(None, named), playwright.chromium.executable_path]
    return next((path for path in found if Path(path).exists()), None)


@contextmanager
def serving(command=DASHBOARD):
    """Run a server whose command ends in its port flag, away from the checkout."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        server = subprocess.Popen([*command, str(port)], cwd=folder, stdout=subprocess.DEVNULL)
        server.url = f"http://127.0.0.1:{port}"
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


def settle(page):
    """Wait until Python has answered, and every visible chart is drawn."""
    for _ in range(2):
        page.wait_for_timeout(250)
        page.wait_for_function(
            """document.querySelector('[data-test-script-state="notRunning"]')
            && ![...document.querySelectorAll('.fs-scene:not([data-drawn]) .fs-plot')].length""",
            timeout=180_000,
        )
    raised = page.get_by_test_id("stException").all_inner_texts()
    assert not raised, raised


def visit(page, url):
    page.goto(url)
    page.locator(".fs-scene, .fs-lead, .fs-refusal").first.wait_for(timeout=120_000)
    settle(page)


def go_to(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).last.click()
    settle(page)


def upload(page, path, nth=0):
    page.locator("input[type=file]").nth(nth).set_input_files(path)
    page.wait_for_timeout(500)
    settle(page)


def control(page, label):
    widgets = page.locator("[data-testid=stSelectbox], [data-testid=stMultiSelect]")
    return widgets.filter(has=page.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True))


def choose(page, label, option):
    box = control(page, label).locator("input")
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    if "stMultiSelect" in control(page, label).get_attribute("data-testid"):
        page.keyboard.press("Escape")
    settle(page)


def type_into(page, label, text):
    box = page.get_by_label(label, exact=True).and_(page.locator("input, textarea"))
    box.fill(text)
    box.press("Tab")
    settle(page)


def click(page, name, role="button"):
    page.get_by_role(role, name=name).filter(visible=True).first.click()
    settle(page)


def press(page, slider, *keys):
    handle = page.get_by_role("slider", name=slider)
    for key in keys:
        handle.press(key)
    page.wait_for_timeout(400)
    settle(page)


def tiles(page):
    parts = (page.locator(f".fs-tile .fs-{part}").all_inner_texts() for part in ("label", "value"))
    return dict(zip(*parts, strict=True))


def download(page, name):
    with page.expect_download(timeout=120_000) as started:
        page.get_by_role("button", name=name).click()
    return Path(started.value.path()).read_bytes()
