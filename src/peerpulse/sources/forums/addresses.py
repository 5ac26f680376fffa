"""What a page's addresses say: its site, its thread, its place in the thread, and the page after it."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import parse_qsl, urljoin, urlsplit

from peerpulse.sources.forums.dates import Clock, machine_date
from peerpulse.sources.forums.tree import Element, first

# Left by browsers, SingleFile and HTTrack in the pages that they save.
_SAVED_FROM = re.compile(r"saved from url=\(\d+\)(\S+)|SingleFile\s+url: (\S+)|Mirrored from (\S+) by HTTrack")
_WAYBACK = re.compile(r"^https?://web\.archive\.org/web/\d+\w*/(?=https?://)")
_THREAD_KEYS = ("t", "topic", "tid", "showtopic", "threadid", "thread_id", "topicid", "topic_id", "thread")
_PASSING = re.compile(r"(?i)^(?:s|sid|\w*sess\w*|utm_\w+|\w+clid|hilit|highlight|sort\w*|order\w*|lang|style\w*|pp)$")
_PAGE_KEYS, _OFFSET_KEYS = ("page", "pg", "paged", "pageno", "seite", "pagina"), ("start", "st", "offset")
_PAGE = re.compile(r"(?i)(?:/(?:page|seite|pagina|strona)[/-]?|/p|[_-]page-?)(\d{1,4})(?=/?$|\.html?$)")
_THREAD = re.compile(
    r"(?i)^(.*?/(?:threads?|topics?|discussions?|questions|t|d|showthread\.php))[/?]"
    r"(?:[^/]*\.(\d+)(?:/|$)|(?<=/t/)(?!\d+/)[^/]+/(\d+)(?:/\d+)?$|(\d+)(?:-|/|$))"
)
_NEXT = (
    "link[rel=next] | a[rel~=next] | a.pageNav-jump--next | .pagination .next a, .pagination a.next, a.pagination_next"
    " | a.Next, a.next, li.next a"
)


class Place(NamedTuple):
    site: str | None
    thread: str  # a digest, since an address or title would lead a reader straight to the authors
    before: int | None  # the posts on earlier pages, if that is known
    base: str  # what relative links start from


def locate(root: Element, html: str, url: str | None, title: str) -> Place:
    saved = _SAVED_FROM.search(html, 0, 4000)
    noted = saved and (saved[1] or saved[2] or f"http://{saved[3]}")
    given = _web(url) or _web(noted)
    base = _web(_attribute(root, "base[href]", "href"), given)
    claims = _attribute(root, "link[rel=canonical]", "href"), _attribute(root, "meta[property='og:url']", "content")
    # Some templates give every page the address of the home page.
    own = next((each for claim in claims if (each := _web(claim, base or given)) and _is_inner(each)), given)
    host = urlsplit(own or base or "").hostname
    site = host and host.removeprefix("www.")
    key, before = _thread(own) if own else (re.sub(r"(?i)\W*\b(?:page|seite) \d+(?: \w+ \d+)?", "", title), 0)
    if given and before == 0:
        before = _thread(given)[1]
    if before == 0 and first(root, "link[rel=prev]") is not None:
        before = None
    return Place(site, digest(key), before, base or given or own or "")


def saved_at(html: str) -> datetime | None:
    """SingleFile notes when it saved a page."""
    noted = re.search(r"SingleFile[^>]*?saved date: (.*)", html[:4000])
    date = noted and machine_date(noted[1])
    return Clock(None, UTC, None).time(date) if date and date.clock else None


def next_page(root: Element, place: Place) -> str | None:
    return _web(_attribute(root, _NEXT, "href"), place.base)


def digest(*parts: object) -> str:
    """Studies store these in ids: the recipe must never change."""
    return blake2b("\x1f".join(map(str, parts)).encode(errors="replace"), digest_size=8).hexdigest()


def _attribute(root: Element, selectors: str, name: str) -> str | None:
    element = first(root, selectors)
    return None if element is None else element.get(name)


def _web(address: str | None, base: str | None = None) -> str | None:
    with suppress(ValueError):
        whole = _WAYBACK.sub("", urljoin(base or "", (address or "").strip()))
        if address and len(whole) < 2000 and urlsplit(whole).scheme in ("http", "https") and urlsplit(whole).hostname:
            return whole
    return None


def _is_inner(address: str) -> bool:
    parts = urlsplit(address)
    return bool(parts.query or not re.fullmatch(r"/*(?:\w+\.php)?|.*/(?:index|viewtopic|showthread)\.php", parts.path))


def _thread(address: str) -> tuple[str, int | None]:
    """What all the pages of a thread have in common, and the number of posts before this one."""
    parts = urlsplit(address)
    # Without URL rewriting, XenForo, vBulletin, Invision and WoltLab put a path where the query goes.
    route = re.match(r"/?([^=&]+)(?:&|$)", parts.query)
    path = f"{parts.path.removesuffix('/index.php')}/{route[1]}" if route else parts.path
    query = {key.lower(): value for key, value in parse_qsl(parts.query.replace(";", "&")) if not _PASSING.match(key)}
    paged = _PAGE.search(path)
    page = paged[1] if paged else next((query[key] for key in _PAGE_KEYS if key in query), "1")
    offset = next((query[key] for key in _OFFSET_KEYS if key in query), "0")
    path = _PAGE.sub("", path).rstrip("/")
    if number := next((query[key] for key in _THREAD_KEYS if key in query), None):
        number, _, start = number.partition(".")  # SMF writes topic=12.30
        key, offset = f"{path} {number}", start or offset
    elif match := _THREAD.match(path):
        key = f"{match[1]} {match[2] or match[3] or match[4]}"
    else:
        key = f"{path} {sorted(item for item in query.items() if item[0] not in _PAGE_KEYS + _OFFSET_KEYS)}"
    return key, int(offset) if page in ("0", "1") and re.fullmatch(r"\d{1,7}", offset) else None
