import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import LAPTOP, QUIET, find_chromium, serving


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        chromium = find_chromium(playwright)
        if chromium is None:
            pytest.skip("Chromium is not installed; `playwright install chromium` fetches it")
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="session")
def url(browser):
    with serving() as server:
        yield server.url


@pytest.fixture
def new_page(browser, url):
    """Each page is a fresh browser. None may raise an error, or ask anything of another host."""
    contexts, errors, requests = [], [], []

    def open_page(**options):
        contexts.append(browser.new_context(**{"viewport": LAPTOP} | options))
        contexts[-1].on("request", lambda request: requests.append(request.url))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("websocket", lambda socket: requests.append(socket.url.replace("ws", "http", 1)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
    assert [
        each for each in requests if not each.startswith((url, "data:", "blob:", "file:"))
    ] == []


@pytest.fixture
def page(new_page):
    return new_page()
