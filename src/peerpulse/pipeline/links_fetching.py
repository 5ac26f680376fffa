"""Following the links that have no outcome yet, and saving what is found as it comes."""

import hashlib
import re
import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client, Policy
from peerpulse.http.messages import FetchError
from peerpulse.http.reasons import PASSING, Reason
from peerpulse.links.addresses import canonical
from peerpulse.links.archive import Archive
from peerpulse.links.crawl import LONGEST_WAIT, Crawl, Web
from peerpulse.links.domains import domain
from peerpulse.links.visits import Document, Visit
from peerpulse.pipeline import links, tables
from peerpulse.pipeline.units import Output, Unit, finish
from peerpulse.progress import Progress
from peerpulse.study import identifiers
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import keeps_identities

_LARGEST_PAGE, _MOST_WORKERS = 5_000_000, 128
_SAVE_EVERY_SECONDS, _SAVE_EVERY_VISITS = 60, 2_000
_PROFILE = re.compile(identifiers.PROFILE, re.IGNORECASE)
_CONTACTS = re.compile(
    "|".join((identifiers.PROFILE, identifiers.EMAIL, identifiers.HANDLE, identifiers.REDDITOR, identifiers.PHONE)),
    re.IGNORECASE,
)
_VISITS = pl.Schema({**dict.fromkeys(links.VISIT_COLUMNS, pl.String()), "time": pl.Datetime("us", "UTC")})
_PAGES = pl.Schema(dict.fromkeys(("url", "domain", "title", "text", "digest"), pl.String()))


@dataclass(frozen=True)
class LinkOptions:
    warc: Sequence[Path]
    allow_private: bool
    delay: float
    workers: int
    retry: bool

    def __post_init__(self) -> None:
        if not 0 <= self.delay <= LONGEST_WAIT:
            raise PeerpulseError(f"--delay {self.delay} is not between 0 and {LONGEST_WAIT:g} seconds.")
        if not 1 <= self.workers <= _MOST_WORKERS:
            raise PeerpulseError(f"--workers {self.workers} is not between 1 and {_MOST_WORKERS}.")

    @property
    def policy(self) -> Policy:
        return Policy(
            delay=self.delay,
            timeout=20,
            retries=2,
            longest_wait=LONGEST_WAIT,
            largest=_LARGEST_PAGE,
            robots=True,
            allow_private=self.allow_private,
        )

    def tries_again(self, visit: Visit) -> bool:
        if visit.reason == Reason.PRIVATE and self.allow_private:
            return True
        return visit.reason is not None and (self.retry or visit.reason in {*PASSING, Reason.NOT_ARCHIVED})


def follow_links(folder: StudyFolder, selection: Selection, options: LinkOptions, progress: Progress) -> None:
    with folder.writing(), Client(options.policy) as client:
        web: Web = Archive(options.warc, _LARGEST_PAGE) if options.warc else client
        addresses: dict[str, None] = {}
        for link in selection.restrict(tables.urls(folder)).select("url").unique(maintain_order=True).collect()["url"]:
            with suppress(FetchError):  # matching gives such a link its reason
                addresses[canonical(link)] = None
        visits = {a: visit for a, visit in links.known_visits(folder).items() if not options.tries_again(visit)}
        private = not keeps_identities(folder)
        crawl = Crawl(
            web, visits, lambda address: private and bool(_PROFILE.match(address)), folder.workers.unthreaded()
        )
        findings, counted = _Findings(folder, private), 0
        try:
            with progress.task("Following links", len(addresses)) as advance:
                for visit, document in crawl.run(addresses, options.workers):
                    findings.add(visit, document)
                    advance(crawl.finished - counted)
                    counted = crawl.finished
        finally:
            findings.save()
            links.match_posts(folder, progress)


class _Findings:
    """Keeps `pages` unique: by address, and by text within a site, where one page often has several addresses."""

    def __init__(self, folder: StudyFolder, private: bool) -> None:
        self._folder, self._private, self._saved = folder, private, time.monotonic()
        self._urls = {key: url for url, digest in links.stored_pages(folder).rows() for key in (url, digest)}
        self._visits: list[tuple[object, ...]] = []
        self._pages: list[tuple[object, ...]] = []

    def add(self, visit: Visit, document: Document | None) -> None:
        if document and document.url not in self._urls:
            site = domain(document.url)
            digest = hashlib.sha256(f"{site} {document.text}".encode()).hexdigest()[:24]
            if digest not in self._urls:
                self._pages.append((document.url, site, self._mask(document.title), self._mask(document.text), digest))
            self._urls[document.url] = self._urls.setdefault(digest, document.url)
        if visit.page:
            visit = replace(visit, page=self._urls[visit.page])
        self._visits.append((*astuple(visit), datetime.now(UTC)))
        if len(self._visits) >= _SAVE_EVERY_VISITS or time.monotonic() - self._saved > _SAVE_EVERY_SECONDS:
            self.save()

    def save(self) -> None:
        found = {"visits": (self._visits, _VISITS), "pages": (self._pages, _PAGES)}
        frames = {
            name: pl.DataFrame(rows, schema, orient="row").sort(pl.first())
            for name, (rows, schema) in found.items()
            if rows
        }
        # An empty first unit records that links were asked for, although there were none to follow.
        if frames or not self._folder.catalogue.units(links.FETCH_STEP):
            unit = Unit(secrets.token_hex(8), "", partial(Output, frames))
            self._folder.catalogue.commit(links.FETCH_STEP, finish(self._folder, unit))
        self._visits, self._pages, self._saved = [], [], time.monotonic()

    def _mask(self, text: str) -> str:
        return _CONTACTS.sub("[…]", text) if self._private else text
