import pytest
from playwright.sync_api import sync_playwright

from tests.browser.driving import LAPTOP, QUIET, find_chromium, printed_link, serving, state_in

NO_GRAPHICS_CARD = ["--disable-gpu", "--disable-software-rasterizer"]  # or one is emulated


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """A browser whose tabs share one disk cache, and so compile Streamlit's scripts only once."""
    with sync_playwright() as playwright:
        chromium = find_chromium(playwright)
        if chromium is None:
            pytest.skip("Chromium is not installed; `playwright install chromium` fetches it")
        with playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=chromium,
            args=[*QUIET, *NO_GRAPHICS_CARD],
            viewport=LAPTOP,
        ) as context:
            yield context


@pytest.fixture(scope="session")
def browser(profile):
    return profile.browser


@pytest.fixture(scope="session")
def dashboard(browser, tmp_path_factory):
    """The server that most tests share, with its `link` and the folder of its `state`."""
    state = tmp_path_factory.mktemp("state")
    with serving(environment=state_in(state)) as server:
        server.link, server.state = printed_link(server), state
        yield server


@pytest.fixture(scope="session")
def url(dashboard):
    return dashboard.url


@pytest.fixture
def new_page(profile, browser, url):
    """Each page is a new tab, and so a new visitor. With `options` it has a browser to itself.

    None may raise an error, or ask anything of another host.
    """
    contexts, errors, requests = [], [], []
    earlier_tabs = profile.pages

    def note(request):
        requests.append(request.url)

    def open_page(viewport=LAPTOP, **options):
        context = profile
        if options:
            context = browser.new_context(**options)
            context.on("request", note)
            contexts.append(context)
        page = context.new_page()
        page.set_viewport_size(viewport)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("websocket", lambda socket: requests.append(socket.url.replace("ws", "http", 1)))
        return page

    profile.on("request", note)
    yield open_page
    for opened in (*contexts, *(tab for tab in profile.pages if tab not in earlier_tabs)):
        opened.close()
    profile.remove_listener("request", note)
    assert errors == []
    own = (url, "data:", "blob:", "file:")
    assert [each for each in requests if not each.startswith(own)] == []


@pytest.fixture
def page(new_page):
    return new_page()
