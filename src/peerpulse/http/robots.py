"""robots.txt, as RFC 9309 sets it out."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import httpx
from protego import Protego

from peerpulse.http.messages import FetchError, Response, origin
from peerpulse.http.pacing import Clock
from peerpulse.http.reasons import PASSING, Reason

AGENT = "peerpulse"
LARGEST = 512 * 1024  # §2.5: at least 500 KiB is parsed
_KEPT_SECONDS = 24 * 3600  # §2.4
_UNREACHABLE_SECONDS = 600


@dataclass
class _Site:
    lock: threading.Lock = field(default_factory=threading.Lock)
    expires: float | None = None
    rules: Protego = field(default_factory=Protego)
    failure: tuple[Reason, str] | None = None


class Robots:
    def __init__(self, fetch: Callable[[str], Response], clock: Clock) -> None:
        self._fetch, self._clock = fetch, clock
        self._sites: dict[str, _Site] = {}

    def check(self, url: httpx.URL) -> float:
        """Raise unless the site lets this address be crawled; return the delay that it asks for."""
        site = self._sites.setdefault(origin(url), _Site())
        with site.lock:
            if site.expires is None or site.expires <= self._clock.now():
                self._load(site, origin(url))
        if site.failure:
            raise FetchError(site.failure[0], url.host, site.failure[1])
        if not site.rules.can_fetch(str(url), AGENT):
            raise FetchError(Reason.ROBOTS, url.host)
        return site.rules.crawl_delay(AGENT) or 0.0

    def _load(self, site: _Site, root: str) -> None:
        """§2.3.1: a file that is not there permits everything; one that cannot be reached permits nothing."""
        site.rules, site.failure = Protego(), None
        try:
            site.rules = Protego.parse(self._fetch(f"{root}/robots.txt").body.decode("utf-8-sig", "replace"))
        except FetchError as error:
            if error.response is None and error.reason in {*PASSING, Reason.PRIVATE}:
                site.failure = error.reason, error.detail
            elif error.reason in {*PASSING, Reason.UNREADABLE}:
                site.failure = Reason.NO_ROBOTS, error.detail
        site.expires = self._clock.now() + (_UNREACHABLE_SECONDS if site.failure else _KEPT_SECONDS)
