import gzip
import itertools
import logging
import threading
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import FakeClock, FakeNetwork, Reply, redirect

from peerpulse import PeerpulseError
from peerpulse.http.client import Client, Policy
from peerpulse.http.messages import FetchError, Response, web_address
from peerpulse.http.network import is_public
from peerpulse.http.pacing import asked_wait
from peerpulse.http.reasons import Reason

NOON = "Mon, 01 Jan 2024 12:00:00 GMT"
UNIX_NOON = 1704110400


@pytest.fixture
def connect(server):
    def make(network=None, **policy):
        policy = Policy(**{"trusted_hosts": ["a.test", "b.test", "127.0.0.1"]} | policy)
        return stack.enter_context(Client(policy, network=network or FakeNetwork(server), clock=FakeClock()))

    with ExitStack() as stack:
        yield make


def reason(client, address, **options):
    with pytest.raises(FetchError) as failure:
        client.get(address, **options)
    return failure.value.reason


def test_a_request_names_the_tool_and_keeps_its_query(server, monkeypatch):
    monkeypatch.setenv("PEERPULSE_CONTACT", "lab@example.org\r\nX: y")
    server.routes["/a"] = Reply({"ok": 1})
    with Client(Policy(trusted_hosts=["127.0.0.1"])) as client:
        assert client.get(f"{server.url}/a?x=1", params={"id[]": [1, 2], "no": None}).json() == {"ok": 1}
    assert server.asked[0].lists == {"x": ["1"], "id[]": ["1", "2"]}
    assert server.asked[0].headers["User-Agent"].startswith("peerpulse/")
    assert server.asked[0].headers["User-Agent"].endswith("(lab@example.org X: y)")


def test_an_address_is_sent_as_written(server, connect):
    server.routes["/a"] = Reply("page")
    connect().get("http://a.test/a?b&c=%20;d")
    assert server.asked[0].target == "/a?b&c=%20;d"


def test_redirects_are_followed_and_loops_and_endless_chains_end(server, connect):
    server.routes |= {"/1": redirect("/2"), "/2": redirect("//b.test/3"), "/3": Reply("end"), "/o": redirect("/o")}
    server.routes |= {"/n": lambda asked: redirect(f"/n?n={len(server.asked)}"), "/f": redirect("file:///notes")}
    client = connect()
    assert client.get("http://a.test/1").url == "http://b.test/3"
    assert reason(client, "http://a.test/o") == Reason.REDIRECT_LOOP
    assert reason(client, "http://a.test/n") == Reason.REDIRECTS
    assert reason(client, "http://a.test/f") == Reason.BAD_ADDRESS


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::",
        "fe80::1%eth0",
        "fd00::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
        "::10.0.0.1",
    ],
)
def test_addresses_inside_a_network_are_not_public(address):
    assert not is_public(address)


def test_ordinary_addresses_are_public():
    assert all(map(is_public, ["93.184.0.1", "2a00:1::1", "::ffff:93.184.0.1", "64:ff9b::5db8:1"]))


def test_a_name_with_any_private_address_is_never_dialled(server, connect):
    network = FakeNetwork(server, {"mixed.test": ["93.184.0.1", "127.0.0.1"]})
    assert reason(connect(network), "http://mixed.test/") == Reason.PRIVATE
    assert reason(connect(network, trusted_hosts=[]), server.url) == Reason.PRIVATE
    assert not network.dialled


def test_a_redirect_to_a_private_address_is_refused(server, connect):
    server.routes |= {"/out": redirect("http://inner.test/secret"), "/secret": Reply("secret")}
    assert reason(connect(), "http://a.test/out") == Reason.PRIVATE
    assert server.paths() == ["/out"]
    assert connect(allow_private=True).get("http://a.test/out").body == b"secret"


def test_a_connection_that_lands_on_a_private_address_carries_no_request(server, connect):
    network = FakeNetwork(server, {"shifty.test": ["93.184.0.1"]})
    assert reason(connect(network), "http://shifty.test/") == Reason.PRIVATE
    assert network.dialled == ["93.184.0.1"] and not server.asked


def test_behind_a_proxy_only_trusted_hosts_are_asked(server, connect, monkeypatch):
    monkeypatch.setenv("PEERPULSE_PROXY", "http://me:pw@proxy.test:3128")
    server.routes["/a"] = Reply("page")
    assert connect().get("http://a.test/a").body == b"page"
    assert reason(connect(), "http://stranger.test/a") == Reason.PRIVATE
    assert [(asked.target, "Proxy-Authorization" in asked.headers) for asked in server.asked] == [
        ("http://a.test/a", True)
    ]


def test_credentials_stay_with_their_host_and_out_of_logs(server, connect, caplog):
    caplog.set_level(logging.DEBUG)
    server.routes |= {"/1": redirect("http://b.test/2"), "/2": redirect("http://127.0.0.1:1/3"), "/3": Reply("end")}
    client = connect()
    client.authorise(server.url, {"Authorization": "Bearer s3cret"})
    client.get(f"{server.url}/1")
    assert [asked.headers["Authorization"] for asked in server.asked] == ["Bearer s3cret", None, None]
    with pytest.raises(PeerpulseError, match="line break") as failure:
        client.authorise(server.url, {"Authorization": "Bearer s3cret\n"})
    assert "s3cret" not in caplog.text + str(failure.value)


def test_secrets_need_https_and_a_posted_one_follows_no_redirect(server, connect):
    server.routes["/login"] = redirect("http://b.test/login", 307)
    with pytest.raises(PeerpulseError, match="unencrypted"):
        connect().authorise("http://a.test", {"Api-Key": "k"})
    with pytest.raises(FetchError, match="redirected a login"):
        connect().post(f"{server.url}/login", {"password": "p"})
    assert len(server.asked) == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "90"},
        {"Retry-After": "Mon, 01 Jan 2024 12:01:30 GMT"},
        {"x-rate-limit-remaining": "0", "x-rate-limit-reset": UNIX_NOON + 90},
        {"RateLimit-Remaining": "0", "RateLimit-Reset": UNIX_NOON + 90},
        {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "2024-01-01T12:01:30.000000Z"},
    ],
)
def test_each_services_rate_limit_is_waited_out(server, connect, headers):
    server.routes["/"] = [Reply("slow down", 429, {"Date": NOON, **headers}), Reply("page")]
    client = connect()
    assert client.get("http://a.test/").body == b"page"
    assert client.clock.slept == [90]


def test_a_used_up_allowance_delays_the_next_request_to_that_host_only(server, connect):
    spent = {"Date": NOON, "RateLimit-Remaining": "0", "RateLimit-Reset": UNIX_NOON + 40}
    server.routes["/"] = [Reply("page", headers=spent), Reply("page")]
    client = connect()
    for host in "abaa":
        client.get(f"http://{host}.test/")
    assert client.clock.slept == [40, 1]


def test_a_wait_beyond_the_limit_is_a_failure_and_the_host_is_left_alone(server, connect):
    server.routes["*"] = Reply(status=429, headers={"Retry-After": "86400"})
    client = connect()
    assert reason(client, "http://a.test/1") == reason(client, "http://a.test/2") == Reason.RATE_LIMITED
    assert server.paths() == ["/1"]


def test_passing_failures_are_retried_with_longer_pauses_and_others_are_not(server, connect):
    cut = Reply(iter([b"half"]), headers={"Content-Length": 99})
    server.routes |= {"/flaky": [Reply(status=503), cut, Reply("page")], "/down": Reply(status=500)}
    client = connect()
    assert client.get("http://a.test/flaky").body == b"page"
    assert client.clock.slept == [2, 4]
    assert reason(client, "http://a.test/down") == Reason.SERVER_ERROR
    assert reason(client, "http://a.test/gone") == Reason.NOT_FOUND
    assert server.paths()[3:] == ["/down"] * 4 + ["/gone"]


def test_a_host_has_one_request_at_a_time(server, connect):
    busy = threading.Lock()

    def alone(asked):
        if not busy.acquire(blocking=False):
            return Reply(status=400)
        time.sleep(0.005)
        busy.release()
        return Reply("page")

    server.routes["/"] = alone
    with ThreadPoolExecutor(4) as pool:
        assert {answer.status for answer in pool.map(connect().get, ["http://a.test/"] * 8)} == {200}


def test_size_is_capped_before_and_after_decompression(server, connect):
    def bomb():
        packer = zlib.compressobj(wbits=31)
        while True:
            yield packer.compress(bytes(100_000)) + packer.flush(zlib.Z_SYNC_FLUSH)

    zipped = {"Content-Encoding": "gzip"}
    server.routes |= {
        "/fits": Reply(gzip.compress(bytes(1000)), headers=zipped),
        "/declared": Reply(bytes(1001)),
        "/endless": Reply(itertools.repeat(bytes(500))),
        "/bomb": Reply(bomb(), headers=zipped),
        "/cut": Reply(gzip.compress(bytes(1000))[:-6], headers=zipped),
    }
    client = connect(largest=1000)
    assert client.get("http://a.test/fits").body == bytes(1000)
    assert {reason(client, f"http://a.test/{path}") for path in ("declared", "endless", "bomb")} == {Reason.TOO_LARGE}
    assert reason(client, "http://a.test/cut") == Reason.UNREADABLE


def test_a_server_that_drips_bytes_is_cut_off(server, connect):
    server.routes["/"] = Reply(time.sleep(0.02) or b"." for _ in itertools.count())
    assert reason(connect(timeout=0.2, retries=0), "http://a.test/") == Reason.TIMED_OUT


def test_an_unwanted_type_is_not_read(server, connect):
    server.routes["/"] = Reply(itertools.repeat(bytes(500)), headers={"Content-Type": "video/mp4"})
    assert reason(connect(), "http://a.test/", types=["text/html"]) == Reason.WRONG_TYPE


def test_robots_rules_and_delay_are_obeyed_at_every_redirect(server, connect):
    rules = "User-agent: *\nDisallow: /\n\nUser-agent: PeerPulse\nDisallow: /m/\nAllow: /m/open$\nCrawl-delay: 7\n"
    server.routes |= {"a.test/robots.txt": redirect("/r"), "/r": Reply(rules + "#" * 600_000), "/m/open": Reply("ok")}
    server.routes["/short"] = redirect("http://a.test/m/closed")
    client = connect(robots=True)
    client.get("http://a.test/m/open")
    client.get("http://a.test/m/open")
    assert client.clock.slept[-1] == 7
    assert reason(client, "http://b.test/short") == Reason.ROBOTS
    assert server.paths() == ["/r", "/m/open", "/m/open", "/short"]


def test_a_missing_robots_file_permits_and_a_failing_one_forbids(server, connect):
    server.routes |= {"a.test/robots.txt": Reply(status=403), "b.test/robots.txt": Reply(status=503), "/": Reply("ok")}
    client = connect(robots=True)
    assert client.get("http://a.test/").status == 200
    assert reason(client, "http://b.test/") == Reason.NO_ROBOTS
    server.routes["a.test/robots.txt"] = Reply("User-agent: *\nDisallow: /")
    client.clock.time += 24 * 3600
    assert reason(client, "http://a.test/") == Reason.ROBOTS


@given(st.sampled_from(["", "http://", "https://[", "http://xn--", "http://a.test:"]), st.text())
def test_any_address_is_usable_or_a_clean_failure(start, rest):
    with suppress(FetchError):
        url = web_address(start + rest)
        assert url.scheme in ("http", "https") and url.host and not url.userinfo


@given(st.text(st.characters(codec="ascii")) | st.floats().map(str), st.text(st.characters(codec="ascii")))
def test_any_retry_header_gives_a_wait_or_none(value, date):
    wait = asked_wait(Response(httpx.URL(), 429, httpx.Headers({"Retry-After": value, "Date": date})))
    assert wait is None or 0 <= wait < float("inf")
