"""What every collector is given, and what it gives back."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from typing import Any, ClassVar

import httpx

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client, Policy
from peerpulse.http.messages import FetchError, web_address
from peerpulse.http.reasons import Reason
from peerpulse.sources.batch import Batch, total
from peerpulse.sources.pages import PageReader

Place = Mapping[str, Any]
_MOST_EMPTY_PAGES = 200  # in a row, each with a cursor to the next
_MOST_FAILURES = 5  # threads in a row, after which the site is taken to be down
_OF_ONE_THREAD = (
    Reason.REFUSED,
    Reason.ROBOTS,
    Reason.SERVER_ERROR,
    Reason.REJECTED,
    Reason.PRIVATE,
    Reason.TOO_LARGE,
    Reason.WRONG_TYPE,
    Reason.REDIRECT_LOOP,
    Reason.REDIRECTS,
)


@dataclass(frozen=True)
class Job:
    service: str
    targets: tuple[str, ...]
    server: str | None = None
    start: datetime | None = None
    end: datetime | None = None  # the first moment that is left out
    threads: str | None = None
    day_first: bool | None = None
    deaths: Mapping[str, date] = field(default_factory=dict)  # by handle

    @property
    def identity(self) -> str:
        """Two runs with the same identity are one collection. A list of deaths may grow between them."""
        return json.dumps([self.service, self.targets, self.server, self.start, self.end, self.threads], default=str)


@dataclass(frozen=True)
class Page:
    """`progress` updates the place that the collector is given on its next run, if this batch gets stored."""

    batch: Batch
    progress: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Slice:
    """One answer from a feed that runs from new to old."""

    content: Any
    cursor: str | None  # None at the end
    newest: str | None  # what to give as the floor, to get only later posts
    notes: dict[str, int] = field(default_factory=dict)


class Collector:
    """Making one checks the job and uses no network."""

    title: ClassVar[str]
    robots = False

    def __init__(self, job: Job, server: str) -> None:
        self.job, self.server = job, site_address(server)
        self.reader = PageReader(self.server.netloc.decode())
        self.gaps = Counter[str]()  # what could not be had, although the collector went on
        self._failures = 0

    @property
    def label(self) -> str:
        """For the report, so it names no account and no query."""
        return f"{self.title} at {self.server.host}"

    def policy(self, delay: float) -> Policy:
        return Policy(delay=delay, timeout=35, retries=5, robots=self.robots, trusted_hosts=[self.server.host])

    def pages(self, client: Client, place: Place) -> Iterator[Page]:
        raise NotImplementedError

    def at(self, path: str) -> str:
        return str(self.server).rstrip("/") + path

    def newest_first(self, key: str, place: Place, fetch: Callable[[str | None, str | None], Slice]) -> Iterator[Page]:
        """Page to the end of a feed with `fetch(cursor, floor)`. The next walk then stops where this one began."""
        cursor, floor, newest = place.get(key) or (None, None, None)
        seen, empty = {cursor}, 0
        while True:
            got = fetch(cursor, floor)
            cursor, newest = got.cursor, newest or got.newest
            batch = self.reader.read(got.content)
            reached = (cursor, floor, newest) if cursor else (None, newest or floor, None)
            yield Page(replace(batch, notes=total([batch.notes, got.notes])), {key: reached})
            if not cursor:
                return
            empty = 0 if got.newest else empty + 1
            if cursor in seen or empty > _MOST_EMPTY_PAGES:
                raise FetchError(Reason.UNREADABLE, self.server.host, "its pages lead nowhere")
            seen.add(cursor)

    def unless_failing(self, thread: Iterator[Page]) -> Iterator[Page]:
        """One closed or broken thread is a gap, and does not cost the others. A deleted one is not even that."""
        try:
            yield from thread
        except FetchError as error:
            if error.reason == Reason.NOT_FOUND:
                return
            self._failures += error.reason == Reason.SERVER_ERROR
            if error.reason not in _OF_ONE_THREAD or self._failures == _MOST_FAILURES:
                raise
            self.gaps[f"thread(s) left out: {error.reason}"] += 1
        else:
            self._failures = 0

    def own_secret(self, variable: str, host_variable: str) -> str | None:
        """A credential for a service that has many servers, if it was issued by this one."""
        if not (secret := os.environ.get(variable, "").strip()):
            return None
        if not (issuer := os.environ.get(host_variable, "").strip()):
            raise PeerpulseError(f"Set {host_variable} to the server that issued {variable}, so that no other gets it.")
        return secret if site_address(issuer).netloc == self.server.netloc else None


def site_address(text: str) -> httpx.URL:
    return web_address(text if "://" in text else f"https://{text}")


def required_secret(variable: str, purpose: str) -> str:
    if secret := os.environ.get(variable, "").strip():
        return secret
    raise PeerpulseError(f"Put {purpose} in the environment variable {variable}.")


def status(error: FetchError) -> int | None:
    return error.response.status if error.response else None


def problem(error: FetchError) -> dict[str, Any]:
    """The JSON object in which a service explains a failure, if it sent one."""
    try:
        said = error.response.json() if error.response else None
    except FetchError:
        return {}
    return said if isinstance(said, dict) else {}


def timestamp(moment: datetime | None) -> str | None:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def before(time: str | None, limit: datetime | None) -> bool:
    return bool(time and limit and datetime.fromisoformat(time) < limit)
