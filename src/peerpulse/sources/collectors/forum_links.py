"""Finding the way through a forum: which links are threads, and which is the next page."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import httpx
from lxml.html import HtmlElement

from peerpulse.http.messages import FetchError, web_address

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
        self._own = re.compile(re.escape(threads).replace(r"\*", "[^/?&]*")) if threads else None

    def thread(self, url: httpx.URL) -> str | None:
        """What is common to the addresses of all a thread's pages, or None if this is no thread."""
        target = url.raw_path.decode()
        if self._own:
            return (found := self._own.search(target)) and found[0]
        return (found := _THREAD.search(target)) and found[found.lastindex or 0]

    def threads(self, page: HtmlElement, url: httpx.URL) -> dict[str, httpx.URL]:
        """A list also links to each thread's later pages and last post. The shortest address is its beginning."""
        found: dict[str, httpx.URL] = {}
        for link in _addresses(page.iter("a"), page, url):
            if (name := self.thread(link)) and (name not in found or len(str(link)) < len(str(found[name]))):
                found[name] = link
        return found

    def following(self, page: HtmlElement, url: httpx.URL) -> httpx.URL | None:
        """The next page of this list or thread; never "next topic"."""
        marked = [each for each in page.iter("link", "a") if "next" in each.get("rel", "").lower().split()]
        worded = (each for each in page.iter("a") if _says_next(each))
        links = (link for some in (marked, worded) for link in _addresses(some, page, url))
        return next((link for link in links if link != url and self.thread(link) == self.thread(url)), None)


def without_session(url: httpx.URL) -> httpx.URL:
    kept = [pair for pair in url.query.decode().split("&") if pair and not _SESSION.fullmatch(pair)]
    return url.copy_with(query="&".join(kept).encode() or None)


def _says_next(anchor: HtmlElement) -> bool:
    labels = (anchor.text_content(), anchor.get("title", ""), anchor.get("aria-label", ""))
    return any(_SAYS_NEXT.fullmatch(" ".join(label.split())[:80]) for label in labels)


def _addresses(elements: Iterable[HtmlElement], page: HtmlElement, url: httpx.URL) -> Iterator[httpx.URL]:
    """Where the elements lead, if that is on the same host."""
    base = url
    with suppress(FetchError):
        base = web_address(page.xpath("string(//base/@href)").strip() or url, url)
    for element in elements:
        with suppress(FetchError):
            link = web_address(element.get("href", "").strip() or url, base)
            if link.netloc == url.netloc:
                yield without_session(link)
