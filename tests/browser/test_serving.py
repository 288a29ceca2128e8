"""Whom the server answers, and who sees the file that it was started with."""

import os
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from subprocess import PIPE, Popen
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.driving import DASHBOARD, LAPTOP, answer, printed_link, serving, visit
from tests.people import applicants

SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("given") / "private.csv"
    applicants().to_csv(path, index=False)
    command = [*DASHBOARD[:-1], path, "--port"]
    with serving(command, environment={"STREAMLIT_SERVER_ALLOWED_HOSTS": "proxy.test"}) as server:
        server.link = printed_link(server)
        yield server


@pytest.mark.parametrize(
    ("name", "is_answered"),
    [
        *((name, True) for name in ("localhost", "127.0.0.1", "[::1]", "proxy.test")),
        *((name, False) for name in ("other.test", "localhost.other.test")),
    ],
)
def test_the_server_answers_only_to_its_own_names(server, name, is_answered):
    def status(path, **headers):
        with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
            connection.request("GET", path, headers={"Host": f"{name}:{server.port}"} | headers)
            return connection.getresponse().status

    got = status("/"), status("/_stcore/stream", **SOCKET)
    assert got == ((200, 101) if is_answered else (403, 403))


def test_the_link_that_is_printed_and_opened_has_the_port_that_the_system_chose(tmp_path):
    command = [sys.executable, Path(__file__).with_name("local_server.py"), "0"]
    state = {"XDG_STATE_HOME": str(tmp_path), "HOME": str(tmp_path)}
    with Popen(command, cwd=tmp_path, env=os.environ | state, stdout=PIPE, text=True) as server:
        try:
            printed, _, opened = (printed_link(server) for _ in range(3))
            assert printed == opened
            assert urlsplit(printed).port
            with closing(HTTPConnection(urlsplit(printed).netloc)) as connection:
                connection.request("GET", "/")
                assert connection.getresponse().status == 200
        finally:
            server.kill()


def test_a_file_from_the_command_line_is_shown_only_through_its_link(browser, server):
    with browser.new_context(viewport=LAPTOP) as context:
        visit(owner := context.new_page(), server.link)
        answer(owner, "Can we do better?")
        assert "?" not in owner.url
        for address in (owner.url, server.link):  # neither starts the work afresh
            visit(owner, address)
            expect(owner.locator(".st-key-table-line")).to_contain_text("private.csv")
            expect(owner.locator(".st-key-guide")).to_have_count(0)
        for address in (f"{server.url}/data", f"{server.url}/data?open=é"):
            visit(other := context.new_page(), address)
            assert "private.csv" not in other.content()
        expect(other.get_by_text("key is out of date")).to_be_visible()
