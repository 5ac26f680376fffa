"""A polite client that threads can share."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import httpx
import orjson

from peerpulse import __version__
from peerpulse.errors import PeerpulseError
from peerpulse.http.messages import FetchError, Response, origin, web_address
from peerpulse.http.network import Network
from peerpulse.http.pacing import Clock, Host, asked_wait
from peerpulse.http.reasons import Reason, status_reason
from peerpulse.http.robots import AGENT, LARGEST, Robots
from peerpulse.http.transport import Request, Transport, proxy
from peerpulse.progress import Progress

_RETRIED_STATUSES = (429, 500, 502, 503, 504)
_WORTH_SAYING = 5.0  # seconds


@dataclass(frozen=True)
class Policy:
    delay: float = 1.0  # seconds between one answer from a host and the next request to it
    timeout: float = 30.0  # seconds for a whole request, from connecting to the last byte
    retries: int = 3
    longest_wait: float = 960.0  # X renews its allowances every 15 minutes
    largest: int = 20_000_000  # bytes, after decompression
    redirects: int = 10
    robots: bool = False
    trusted_hosts: Collection[str] = ()  # named by the user, and so allowed a private address
    allow_private: bool = False
    #: Whether a failure that looks passing is not, such as a 429 for a monthly cap.
    hopeless: Callable[[Response], bool] = field(default=lambda response: False, repr=False)


class Client:
    """Every failure, a status other than 2xx included, is a `FetchError`.

    >>> with Client(Policy(timeout=65, trusted_hosts=[host])) as client:
    ...     rows = client.get(endpoint, params={"query": query}).json()
    """

    def __init__(
        self,
        policy: Policy | None = None,
        progress: Progress | None = None,
        *,
        network: Network | None = None,
        clock: Clock | None = None,
    ) -> None:
        self.policy, self.clock = policy or Policy(), clock or Clock()
        self._progress, self._proxy = progress or Progress(), proxy()
        self._hosts: dict[str, Host] = {}
        self._credentials: dict[str, Mapping[str, str]] = {}
        self._robots = Robots(self._get_robots, self.clock)
        self._agent = _user_agent()
        dialled = (lambda host: True) if self._proxy else self._trusts
        self._transport = Transport(network or Network(), dialled, self.policy.timeout, self.policy.largest)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.clock.stopped.set()
        self._transport.close()

    def authorise(self, address: str, headers: Mapping[str, str]) -> None:
        """Send these secret headers to this scheme, host and port, and nowhere else, whatever redirects say."""
        url = _secure(web_address(address))
        # Checked here because the HTTP library's own complaint would quote the secret.
        if not all(re.fullmatch(r"[!-~]+(?: [!-~]+)*", value) for value in headers.values()):
            raise PeerpulseError(f"The credentials for {url.host} hold a line break or odd character. Copy them again.")
        self._credentials[origin(url)] = headers

    def get(
        self,
        address: str | httpx.URL,
        *,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        types: Collection[str] = (),
    ) -> Response:
        """Follow redirects to the answer. A list among `params` repeats its name; None leaves it out."""
        url = web_address(address)
        if params:
            url = url.copy_merge_params({name: value for name, value in params.items() if value is not None})
        return self._follow(Request(url, headers or {}, types=types), self.hop)

    def post(self, address: str, json: Any) -> Response:
        """A body may hold a password, so it needs HTTPS and never follows a redirect."""
        request = Request(_secure(web_address(address)), {"Content-Type": "application/json"}, orjson.dumps(json))
        if (response := self._persist(request)).location:
            raise FetchError(Reason.REJECTED, request.url.host, "it redirected a login", response)
        return response

    def hop(self, request: Request) -> Response:
        """One address, with retries. A redirect is returned and not followed."""
        if self.policy.robots:
            self._host(request.url).crawl_delay = self._robots.check(request.url)
        return self._persist(request)

    def wait(self, url: httpx.URL) -> float:
        """Seconds until this address's host may be asked again."""
        return max(self._host(url).free_at - self.clock.now(), 0.0)

    def _host(self, url: httpx.URL) -> Host:
        return self._hosts.setdefault(url.host, Host())

    def _trusts(self, host: str) -> bool:
        return self.policy.allow_private or host in self.policy.trusted_hosts

    def _get_robots(self, address: str) -> Response:
        return self._follow(Request(web_address(address), first_bytes=LARGEST), self._persist)

    def _follow(self, request: Request, send: Callable[[Request], Response]) -> Response:
        seen = {request.url}
        while (location := (response := send(request)).location) is not None:
            url = web_address(location, request.url)
            if url in seen:
                raise FetchError(Reason.REDIRECT_LOOP, url.host)
            if len(seen) > self.policy.redirects:
                raise FetchError(Reason.REDIRECTS, url.host, f"over {self.policy.redirects}")
            seen.add(url)
            request = replace(request, url=url)
        return response

    def _persist(self, request: Request) -> Response:
        url, host = request.url, self._host(request.url)
        if self._proxy and not self._trusts(url.host):
            raise FetchError(Reason.PRIVATE, url.host, "its address cannot be checked behind PEERPULSE_PROXY")
        headers = {"User-Agent": self._agent, **request.headers, **self._credentials.get(origin(url), {})}
        attempt = 0
        with host.turn:
            while True:
                self._await_turn(url)
                try:
                    return self._attempt(replace(request, headers=headers), host)
                except FetchError as error:
                    if attempt == self.policy.retries or not self._worth_retrying(error):
                        raise
                    attempt += 1
                    host.free_at = max(host.free_at, self.clock.now() + self.policy.delay * 2**attempt)

    def _await_turn(self, url: httpx.URL) -> None:
        wait = self.wait(url)
        if wait > max(self.policy.longest_wait, self.policy.delay):
            raise FetchError(Reason.RATE_LIMITED, url.host, f"it asks for a wait of {wait:,.0f} s")
        if wait > max(_WORTH_SAYING, self.policy.delay, self._host(url).crawl_delay):
            self._progress.say(f"Waiting {wait:,.0f} s for {url.host}.")
        self.clock.sleep(wait)

    def _attempt(self, request: Request, host: Host) -> Response:
        pause = self.policy.delay
        try:
            response = self._transport.send(request)
            failed = not (200 <= response.status < 300 or response.location)
            # A redirect costs a server little, and a link shortener answers nothing else.
            pause = max(pause / 5 if response.location else pause, asked_wait(response) or 0.0)
        finally:
            host.free_at = self.clock.now() + max(pause, host.crawl_delay)
        if failed:
            raise FetchError(status_reason(response.status), request.url.host, f"HTTP {response.status}", response)
        return response

    def _worth_retrying(self, error: FetchError) -> bool:
        if error.response is None:
            return error.reason in (Reason.CONNECTION, Reason.TIMED_OUT)
        return error.response.status in _RETRIED_STATUSES and not self.policy.hopeless(error.response)


def _secure(url: httpx.URL) -> httpx.URL:
    if url.scheme != "https" and url.host not in ("localhost", "127.0.0.1", "::1"):
        raise PeerpulseError(f"Credentials are not sent to {url.host} unencrypted. Use its https:// address.")
    return url


def _user_agent() -> str:
    """Tool, version and contact, as Wikimedia's policy asks."""
    contact = " ".join(os.environ.get("PEERPULSE_CONTACT", "").split()) or "research on online health communities"
    return f"{AGENT}/{__version__} ({contact.encode('ascii', 'replace').decode()})"
