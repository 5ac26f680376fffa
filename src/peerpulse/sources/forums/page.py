"""One page of a forum thread, cut into posts."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from peerpulse.sources.forums.addresses import Place, digest, locate, next_page, saved_at
from peerpulse.sources.forums.body import read_body
from peerpulse.sources.forums.byline import Byline, read_byline
from peerpulse.sources.forums.dates import Clock, Written, day_comes_first, find_dates, page_zone
from peerpulse.sources.forums.engines import engine_cuts
from peerpulse.sources.forums.layout import layout_cuts
from peerpulse.sources.forums.measures import Measures
from peerpulse.sources.forums.openings import opening_post
from peerpulse.sources.forums.schema_org import json_ld_cuts, microdata_cuts
from peerpulse.sources.forums.tree import Cut, Element, first, parse, strip_unseen, text_of
from peerpulse.sources.platforms.post import Post

_POST_ID = re.compile(
    r"(?i)(?:^|[\W_]|^el|^js)(?:post|p|pid|msg|message|comment|reply|answer|entry|edit)\D{0,12}(\d{1,20})$|^(\d{1,20})$"
)
_ID_ATTRIBUTES = ("data-post-id", "data-postid", "data-pid", "data-comment-id", "data-node-id", "data-message-id")


class Page(NamedTuple):
    posts: list[Post]  # empty if the page is not a thread
    title: str | None
    method: str  # the engine's name, "schema.org" or "general"
    next_url: str | None
    doubtful_dates: int  # posts left without a time because their day and month could be either way round


def read_page(
    html: str,
    url: str | None = None,
    saved: datetime | None = None,
    day_first: bool | None = None,
    general_only: bool = False,
) -> Page:
    """The posts on a page. `url` is where it came from and `saved` is when, which gives "Yesterday" a meaning.

    A time is in ISO form, with an offset if the page states one. Raises `PeerpulseError` for a page past the limits.
    """
    if saved and not 1990 < saved.year < 3000:
        saved = None
    root = parse(html)
    described = [] if general_only else json_ld_cuts(root)
    strip_unseen(root)
    method, cuts = ("general", layout_cuts(root)) if general_only else _cuts(root, html, described)
    title = _text(root, "title")
    place = locate(root, html, url, title or "")

    bodies = {cut.body for cut in cuts}
    bylines = [read_byline(cut, bodies) for cut in cuts]
    dates = [byline.date for byline in bylines if byline.date]
    if day_first is None:
        language = (root.get("lang") or root.get("xml:lang") or "").lower()
        day_first = day_comes_first(dates, _all_dates(root), language)
    local = any(date.zone is None for date in dates)
    clock = Clock(day_first, page_zone(text_of(root)[-5000:]) if local else None, saved or saved_at(html))
    posts = list(_posts(cuts, bylines, place, clock))
    return Page(posts, _heading(root, title), method, next_page(root, place), sum(map(clock.in_doubt, dates)))


def _cuts(root: Element, html: str, described: list[Cut]) -> tuple[str, list[Cut]]:
    engine, cuts = engine_cuts(root, html)
    if engine and cuts and engine.replies_only:
        return engine.name, opening_post(cuts, Measures(root)) + cuts
    if engine and len(cuts) > 1:
        return engine.name, cuts
    marked, general = microdata_cuts(root), layout_cuts(root)
    # A theme may keep the engine's template for the first post only.
    if (
        engine
        and cuts
        and (len(general) < 3 or len(text_of(cuts[0].body)) > sum(len(text_of(cut.body)) for cut in general))
    ):
        return engine.name, cuts
    # Sites often mark up only the question, or only the best answers.
    if marked and len(marked) >= max(len(general), len(described)):
        return "schema.org", marked
    return ("schema.org", described) if len(described) > len(general) else ("general", general)


def _posts(cuts: list[Cut], bylines: list[Byline], place: Place, clock: Clock) -> Iterator[Post]:
    thread = f"forum:{place.site or 'unknown'}/{place.thread}"
    seen = Counter[str]()
    for cut, byline, number, position in zip(cuts, bylines, _numbers(cuts), _positions(bylines, place), strict=True):
        said = read_body(cut.body, place.base)
        time = byline.date and clock.time(byline.date)
        if number and not place.site:
            number = digest(number, byline.author)
        elif not number:
            # One member may write "Thanks" on two pages. A date is otherwise left out, since "Today" will change.
            day = byline.date.text if byline.date and byline.date.year and len(said.text) < 60 else None
            content = digest(byline.author, said.text, day)
            seen[content] += 1
            number = f"{content}-{seen[content]}"
        yield Post(
            f"{thread}/{number}",
            said.text,
            byline.author,
            # Any text that is no date makes the shared path count the post as having an unreadable one.
            time.isoformat() if time else byline.date and "unknown",
            thread_id=thread,
            quoted=said.quoted,
            links=said.links,
            final=True,
            platform="Forum",
            community=place.site,
            position=position,
        )


def _numbers(cuts: list[Cut]) -> list[str | None]:
    """The forum's own ids. Numbers that only count the posts on the page are none."""
    numbers = [_number(cut) for cut in cuts]
    counts = Counter(numbers)
    if {"0", "1"} & set(numbers[:2]):
        return [None] * len(cuts)
    return [number if counts[number] == 1 else None for number in numbers]


def _number(cut: Cut) -> str | None:
    top = cut.frame[0]
    for element in (*cut.frame, cut.body, *islice(top.iterdescendants(), 40), *islice(top.iterancestors(), 1)):
        for value in map(element.get, (*_ID_ATTRIBUTES, "id", "name")):
            if value and (match := _POST_ID.search(value[-80:])):
                return match[1] or match[2]
    return None


def _positions(bylines: list[Byline], place: Place) -> list[int | None]:
    """The numbers that the page shows, unless they are ids. Otherwise a count, if it is known where to start."""
    shown = [(index, byline.number) for index, byline in enumerate(bylines) if byline.number]
    if len(shown) > len(bylines) / 2:
        (index, low), (_, high) = shown[0], shown[-1]
        if index < low <= high < min(low + 2 * len(bylines), 100_000):
            return [byline.number for byline in bylines]
    return [None if place.before is None else place.before + index + 1 for index in range(len(bylines))]


def _all_dates(root: Element) -> Iterator[Written]:
    for text in root.itertext():
        if len(text := text.strip()) < 80:
            yield from find_dates(text)


def _text(root: Element, selector: str) -> str | None:
    element = first(root, selector)
    return None if element is None else text_of(element)[:500]


def _heading(root: Element, title: str | None) -> str | None:
    """The longest heading that the window's title repeats, since that title also names the site."""
    headings = (text_of(element) for element in islice(root.iter("h1", "h2"), 20))
    return max((heading for heading in headings if heading and heading in (title or "")), key=len, default=title)
