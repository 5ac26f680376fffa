"""Any forum that has lists of threads, and pages of posts, in HTML."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

import charset_normalizer
import httpx
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.http.client import Client
from peerpulse.http.messages import FetchError, origin
from peerpulse.http.reasons import Reason
from peerpulse.sources.collectors.collector import Collector, Job, Page, Place, site_address
from peerpulse.sources.collectors.forum_links import Navigator, without_session
from peerpulse.sources.forums.page import read_page
from peerpulse.sources.forums.tree import parse

_HTML = ("text/html", "application/xhtml+xml")


class Forum(Collector):
    """A pass visits every thread once. The next pass takes each up at its last page, where any new posts begin."""

    title = "Forum pages"
    robots = True

    def __init__(self, job: Job) -> None:
        self._starts = [without_session(site_address(target)) for target in job.targets]
        if len({start.netloc for start in self._starts}) > 1:
            raise PeerpulseError("The addresses are on several sites. Collect from each with its own command.")
        super().__init__(job, origin(self._starts[0]))
        self._navigator = Navigator(job.threads)

    def pages(self, client: Client, place: Place) -> Iterator[Page]:
        this_pass, seen = place.get("pass", 1), set[str]()
        for name, first in (thread for start in self._starts for thread in self._threads(client, start)):
            key = f"thread {name}"
            reached, finished_in = place.get(key) or (first, 0)
            if key not in seen and finished_in < this_pass:
                seen.add(key)
                yield from self.unless_failing(self._posts(client, key, httpx.URL(reached), this_pass))
        yield Page(self.reader.read(), {"pass": this_pass + 1})

    def _threads(self, client: Client, start: httpx.URL) -> Iterator[tuple[str, httpx.URL]]:
        if name := self._navigator.thread(start):
            yield name, start
            return
        seen: set[str] = set()
        following: httpx.URL | None = start
        while following:
            url, html = self._get(client, following)
            page = parse(html)
            new = {name: link for name, link in self._navigator.threads(page, url).items() if name not in seen}
            if not new and not seen:
                raise PeerpulseError(
                    f"{url} links to no threads. Give a page that lists them, or describe their addresses, as in"
                    " --threads '/talk/*'."
                )
            seen.update(new)
            yield from new.items()
            following = self._navigator.following(page, url) if new else None

    def _posts(self, client: Client, key: str, last: httpx.URL, this_pass: int) -> Iterator[Page]:
        seen: set[str | None] = set()
        following: httpx.URL | None = last
        while following:
            url, html = self._get(client, following)
            page = read_page(html, str(url), datetime.now(UTC), self.job.day_first)
            if not page.posts:
                self.gaps["page(s) showed no posts; they may need a login or JavaScript"] += 1
                return
            if page.doubtful_dates:
                raise PeerpulseError(
                    "Dates such as 03/04/2021 can be read two ways. Give --day-first or --month-first."
                )
            # Some forums answer any page past the end with the last one, and still offer a next.
            if not (new := {post.id for post in page.posts} - seen):
                yield Page(self.reader.read(), {key: (str(last), this_pass)})
                return
            seen |= new
            last, following = url, self._navigator.following(parse(html), url)
            batch = self.reader.batch(list(page.posts), "forum page")
            batch = replace(batch, posts=batch.posts.with_columns(thread_title=pl.lit(page.title, pl.String)))
            yield Page(batch, {key: (str(following), 0) if following else (str(url), this_pass)})

    def _get(self, client: Client, url: httpx.URL) -> tuple[httpx.URL, str]:
        answer = client.get(url, types=_HTML)
        if answer.url.host.removeprefix("www.") != url.host.removeprefix("www."):
            raise FetchError(Reason.REFUSED, url.host, f"it redirected to {answer.url.host}")
        kind = {"content-type": answer.headers.get("content-type", "")}
        html = httpx.Response(200, headers=kind, content=answer.body, default_encoding=_encoding).text
        return without_session(answer.url), html


def _encoding(body: bytes) -> str:
    return charset_normalizer.detect(body)["encoding"] or "utf-8"
