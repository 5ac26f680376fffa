"""Visiting many addresses: hosts side by side, and each host's addresses in turn."""

import heapq
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, MutableMapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Protocol

import httpx

from peerpulse.http.messages import FetchError, Response
from peerpulse.http.reasons import PASSING
from peerpulse.http.transport import Request
from peerpulse.links.isolation import IsolatedReader, failed
from peerpulse.links.visits import Document, Visit, chain
from peerpulse.workers import Workers

PERSONAL = "leads to a person's profile"
LONGEST_WAIT = 120.0
_HTML = ("text/html", "application/xhtml+xml")
_ACCEPT = {"Accept": "text/html,application/xhtml+xml;q=0.9,*/*;q=0.1"}
_MOST_FAILURES = 5  # in a row, after which a host is taken to be down for this run


class Web(Protocol):
    """The network or an archive of it."""

    def hop(self, request: Request) -> Response: ...

    def wait(self, url: httpx.URL) -> float: ...


class Crawl:
    """Each redirect is a task of its own, so that two short links to one page cost one fetch of it.

    `visits` holds what is already known and gains what is found. Pages are fetched here, so that each host is paced
    in one place, and `extractors` take their text.
    """

    def __init__(
        self, web: Web, visits: MutableMapping[str, Visit], personal: Callable[[str], bool], extractors: Workers
    ) -> None:
        self._web, self._visits, self._personal, self._extractors = web, visits, personal, extractors
        self._pages = {visit.page for visit in visits.values()}
        self._waiting: dict[str, list[str]] = {}  # an address to visit, and the links that end there so far
        self._queues: dict[str, deque[str]] = defaultdict(deque)  # the first of a queue may be in flight
        self._ready: list[tuple[float, str]] = []
        self._failures: dict[str, list[str | None]] = defaultdict(list)
        self._reader = IsolatedReader()
        self.finished = 0

    def run(self, links: Iterable[str], workers: int) -> Iterator[tuple[Visit, Document | None]]:
        self._advance(links)
        flying: dict[Future[tuple[Visit, Document | None]], str] = {}
        pool = ThreadPoolExecutor(workers)
        try:
            while self._ready or flying:
                free = self._ready and len(flying) < workers
                pause = self._ready[0][0] - time.monotonic() if free else None
                if pause is not None and (pause <= 0 or not flying):
                    host = heapq.heappop(self._ready)[1]
                    if visit := self._without_asking(host):
                        yield self._record(host, visit), None
                    else:
                        flying[pool.submit(self._visit, self._queues[host][0])] = host
                    continue
                for answer in wait(flying, pause, FIRST_COMPLETED).done:
                    host = flying.pop(answer)
                    visit, document = answer.result()
                    self._failures[host] = [*self._failures[host], visit.reason] if visit.reason in PASSING else []
                    yield self._record(host, visit), document
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            self._reader.close()

    def _advance(self, links: Iterable[str]) -> None:
        for link in links:
            end = chain(link, self._visits)[-1]
            if end.page or end.reason:
                self.finished += 1
                continue
            if end.address not in self._waiting:
                host = httpx.URL(end.address).host
                self._queues[host].append(end.address)
                if len(self._queues[host]) == 1:
                    self._schedule(host)
            self._waiting.setdefault(end.address, []).append(link)

    def _schedule(self, host: str) -> None:
        pause = self._web.wait(httpx.URL(self._queues[host][0]))
        # A longer wait is refused at once by the client, with its reason.
        heapq.heappush(self._ready, (time.monotonic() + (pause if pause <= LONGEST_WAIT else 0), host))

    def _without_asking(self, host: str) -> Visit | None:
        address = self._queues[host][0]
        if address in self._pages:
            return Visit(address, page=address)
        if len(self._failures[host]) >= _MOST_FAILURES:
            return Visit(address, reason=self._failures[host][-1], detail="not tried, as the host kept failing")
        return None

    def _visit(self, address: str) -> tuple[Visit, Document | None]:
        try:
            response = self._web.hop(Request(httpx.URL(address), _ACCEPT, types=_HTML))
        except FetchError as error:
            return failed(address, error), None
        ((visit, document),) = self._extractors.run([partial(self._reader.read, address, response)])
        if self._personal(visit.redirect or visit.page or ""):
            return Visit(address, reason=PERSONAL), None
        return visit, document

    def _record(self, host: str, visit: Visit) -> Visit:
        self._visits[visit.address] = visit
        self._pages.add(visit.page)
        self._queues[host].popleft()
        if self._queues[host]:
            self._schedule(host)
        self._advance(self._waiting.pop(visit.address))
        return visit
