"""A web server on this machine, and a network in which every name and number leads to it and nowhere else."""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import httpcore

from peerpulse.http.network import Network
from peerpulse.http.pacing import Clock


@dataclass
class Reply:
    body: object = b""  # bytes, HTML as text, JSON as a dict or list, or a generator of chunks
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(to, status=302):
    return Reply(status=status, headers={"Location": to})


@dataclass
class Asked:
    host: str
    target: str
    headers: object
    body: bytes

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def lists(self):
        return parse_qs(urlsplit(self.target).query)

    @property
    def query(self):
        return {name: values[0] for name, values in self.lists.items()}


class Server(ThreadingHTTPServer):
    """`routes` maps "host/path" or "/path" to a Reply, a function of the request, or a list of Replies in turn."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.asked = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def reply(self, asked):
        self.asked.append(asked)
        names = (asked.host + asked.target, asked.host + asked.path, asked.target, asked.path, "*")
        route = next((self.routes[name] for name in names if name in self.routes), Reply(status=404))
        if isinstance(route, list):
            route = route.pop(0) if len(route) > 1 else route[0]
        return route(asked) if callable(route) else route

    def paths(self):
        return [asked.path for asked in self.asked if asked.path != "/robots.txt"]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.reply(Asked(urlsplit(f"//{self.headers['Host']}").hostname, self.path, self.headers, sent))
        body, headers = reply.body, {"Content-Type": "text/html; charset=utf-8"}
        if isinstance(body, dict | list):
            body, headers = json.dumps(body), {"Content-Type": "application/json"}
        body = body.encode() if isinstance(body, str) else body
        whole = isinstance(body, bytes)
        headers |= {"Content-Length": len(body)} if whole else {"Connection": "close"}
        self.send_response_only(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if whole else body:
            self.wfile.write(chunk)

    do_POST = do_GET


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class FakeNetwork(Network):
    """Names are looked up in `names`; whatever number is then dialled, the socket goes to the test's server."""

    def __init__(self, server, names=None):
        self.port, self.names, self.dialled = server.server_port, names or {}, []

    def resolve(self, host, port):
        if (addresses := self.names.get(host, ["127.0.0.1"])) is None:
            raise socket.gaierror
        return addresses

    def dial(self, address, port, timeout):
        self.dialled.append(address)
        return httpcore.SyncBackend().connect_tcp("127.0.0.1", self.port, timeout)


class FakeClock(Clock):
    """Sleeping moves the time on at once."""

    def __init__(self):
        super().__init__()
        self.time, self.slept = 0.0, []

    def now(self):
        return self.time

    def sleep(self, seconds):
        self.time += seconds
        self.slept += [round(seconds, 3)] if seconds else []


def confine(monkeypatch, *servers):
    """Fail the test, before anything leaves, if a name is looked up or a socket aims at anything but these servers."""
    ports, look_up = {server.server_port for server in servers}, socket.getaddrinfo

    def only_ours(host, port, *more, **options):
        assert host == "127.0.0.1" and port in ports, f"the test tried to reach {host}:{port}"
        return look_up(host, port, *more, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_ours)
    monkeypatch.delenv("PEERPULSE_PROXY", raising=False)
