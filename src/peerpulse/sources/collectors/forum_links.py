"""Finding the way through a forum: which links are threads, and which is the next page."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import httpx

from peerpulse.http.messages import FetchError, web_address
from peerpulse.sources.forums.addresses import Place, next_page
from peerpulse.sources.forums.tree import Element, text_of

# The one group that matches is the thread's number.
_THREAD = re.compile(
    r"(?:viewtopic|showthread)\.php\?(?:[^#]*&)?t(?:id)?=(\d+)"  # phpBB, vBulletin, MyBB
    r"|showthread\.php[?/](\d+)"  # vBulletin 4
    r"|[/?]threads/[^/?]*\.(\d+)(?:/|$)"  # XenForo
    r"|[/?](?:threads?|topic|discussion)/(\d+)"  # vBulletin, Invision, Vanilla
    r"|[?&;]topic=(\d+)"  # Simple Machines
    r"|/t/[^/?]+/(\d+)"  # Discourse
)
# A forum that gets no cookie back puts a new session in every link.
_SESSION = re.compile(r"(?:sid|s|phpsessid|jsessionid)=[0-9a-z]{16,}", re.IGNORECASE)
_SAYS_NEXT = re.compile(r"\W*next(?: page)?(?: - .*)?\W*|[›>]", re.IGNORECASE)


class Navigator:
    """`threads` is the user's own description of a thread's address, for software that is not known here."""

    def __init__(self, threads: str | None) -> None:
        self._own = re.compile(re.escape(threads).replace(r"\*", "[^/?&]+")) if threads else None

    def thread(self, url: httpx.URL) -> str | None:
        """What is common to the addresses of all a thread's pages, or None if this is no thread."""
        target = url.raw_path.decode()
        if self._own:
            return found[0] if (found := self._own.search(target)) else None
        return found[found.lastindex or 0] if (found := _THREAD.search(target)) else None

    def threads(self, page: Element, url: httpx.URL) -> dict[str, httpx.URL]:
        """A list also links to each thread's later pages and last post. The shortest address is its beginning."""
        found: dict[str, httpx.URL] = {}
        for link in _addresses(page.xpath("//a/@href"), page, url):
            if (name := self.thread(link)) and (name not in found or len(str(link)) < len(str(found[name]))):
                found[name] = link
        return found

    def following(self, page: Element, url: httpx.URL) -> httpx.URL | None:
        """The next page of this list or thread; never "next topic"."""
        marked = next_page(page, Place(None, "", None, str(_base(page, url))))
        worded = (anchor.get("href") for anchor in page.iter("a") if _says_next(anchor))
        links = _addresses(chain([marked], worded), page, url)
        return next((link for link in links if link != url and self.thread(link) == self.thread(url)), None)


def without_session(url: httpx.URL) -> httpx.URL:
    kept = [pair for pair in url.query.decode().split("&") if pair and not _SESSION.fullmatch(pair)]
    return url.copy_with(query="&".join(kept).encode() or None)


def _says_next(anchor: Element) -> bool:
    labels = (text_of(anchor), anchor.get("title", ""), anchor.get("aria-label", ""))
    return any(_SAYS_NEXT.fullmatch(" ".join(label.split())[:80]) for label in labels)


def _base(page: Element, url: httpx.URL) -> httpx.URL:
    with suppress(FetchError):
        return web_address(page.xpath("string(//base/@href)").strip() or url, url)
    return url


def _addresses(references: Iterable[str | None], page: Element, url: httpx.URL) -> Iterator[httpx.URL]:
    """Where the references lead, if that is on the same host."""
    base = _base(page, url)
    for reference in filter(None, references):
        with suppress(FetchError):
            if (link := web_address(reference.strip(), base)).netloc == url.netloc:
                yield without_session(link)
