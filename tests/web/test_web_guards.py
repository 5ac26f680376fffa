import re
import signal
import subprocess
import sys
import webbrowser

import httpx
import pytest

from peerpulse.coding.codebook import Codebook
from peerpulse.errors import PeerpulseError
from peerpulse.web.server import Workbench

SECRET = "my biopsy is on Tuesday"


@pytest.fixture
def small(imported):
    return imported(id=["a", "b"], text=[SECRET, "good luck"])


def test_without_the_token_nothing_is_served(client, small):
    web = client(small)
    assert web.base_url.host == "127.0.0.1"
    assert SECRET in web.get("read").text
    for path in ("/", "/read", "/static/desk.js", "/guess/read", "/é/read", web.base_url.path[:-2] + "/read"):
        refused = web.get(web.base_url.copy_with(path=path))
        assert (refused.status_code, SECRET in refused.text) == (403, False)


def test_each_start_has_a_token_of_its_own(client, small):
    first, second = client(small), client(small)
    assert first.get(first.base_url.copy_with(path=second.base_url.path)).status_code == 403


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:1234", 200), ("site.test", 403), ("localhost.site.test", 403)]
)
def test_only_loopback_names_are_answered(client, small, host, status):
    web = client(small)
    del web.headers["Origin"]
    assert web.get("read", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("origin", [None, "null", "http://site.test", "http://127.0.0.1:1"])
def test_another_page_cannot_enter_a_label(client, small, origin):
    small.add_codebook(Codebook("needs", {"advice": "", "comfort": ""}))
    small.sample(size=2)
    web, desk = client(small), "code/desk?codebook=needs&coder=ann"
    answer = {"item": re.search(r'data-item="(\w+)"', web.get(desk).text)[1], "code": "advice"}
    own = web.headers.pop("Origin")
    assert web.post(desk, data=answer, headers={"Origin": origin} if origin else {}).status_code == 403
    assert small.table("labels").is_empty()
    assert web.post(desk, data=answer, headers={"Origin": own}).status_code == 303
    assert len(small.table("labels")) == 1


def test_posts_are_not_cached_framed_or_read_by_another_page(client, small):
    web = client(small)
    headers = web.get("read").headers
    assert headers["Cache-Control"] == "no-store"
    assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
    assert web.get("read", headers={"Origin": "http://site.test"}).status_code == 403


def test_the_browser_is_started_with_an_address_that_works_once(small, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with Workbench(small) as workbench, httpx.Client(trust_env=False, verify=False) as web:
        workbench.open_browser()
        assert workbench.url.split("/")[-2] not in opened[0]
        assert web.get(opened[0]).next_request.url == workbench.url
        assert web.get(opened[0]).status_code == 403


def test_a_port_in_use_is_named(serve, small):
    port = httpx.URL(serve(small)).port
    with pytest.raises(PeerpulseError, match=f"port {port}"):
        Workbench(small, port=port)


def test_the_command_prints_its_address_and_stops_cleanly(small):
    line = [sys.executable, "-m", "peerpulse", "serve", "--no-browser", "--study", small.path]
    # A test runner in the background passes on that Ctrl+C is to be ignored.
    heeding = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        signal.signal(signal.SIGINT, heeding)
        try:
            assert httpx.get(server.stdout.readline().strip() + "code", trust_env=False, timeout=120).status_code == 200
        finally:
            server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.stderr.read()
    assert server.returncode == 0
