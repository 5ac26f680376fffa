"""A saved page of a forum thread, as HTML or as MHTML. `sources.forums` finds the posts."""

import email
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.sources.platforms.post import post_table
from peerpulse.sources.source import Source

if TYPE_CHECKING:
    from peerpulse.sources.forums.page import Page

FILE_BYTES = 64_000_000  # a browser may put the page's pictures in the same file

_START = re.compile(rb"(?:\xef\xbb\xbf)*\s*<|\xff\xfe<\0|\xfe\xff\0<")
_HTML = re.compile(rb"(?i)<(?:!doctype html|html|head|body|div|table|article|meta)[\s>]")
_FEED = re.compile(rb"<(?:rss|feed)[\s>]")
_MHTML = re.compile(rb"(?i)(?:[\w-]+:.*\n(?:[ \t].*\n){0,9}){1,12}?Content-Type: multipart/related")


def recognise(source: Source) -> str | None:
    start = source.head[:65_536]
    html = _START.match(start) and _HTML.search(start.replace(b"\0", b"")) and not _FEED.search(start[:1000])
    return "forum page" if html or _MHTML.match(start) else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    with source.open() as stream:
        content = stream.read(FILE_BYTES + 1)
    if len(content) > FILE_BYTES:
        raise source.error(f"the page is over the limit of {FILE_BYTES:,} bytes. Save it as HTML only.")
    decode_pages_singly(source)
    try:
        page = cut(source, *(_unpacked(content) if _MHTML.match(content[:65_536]) else (content, None, None, None)))
    except PeerpulseError as error:
        raise source.error(str(error)) from None
    if not page.posts:
        raise source.no_posts(
            "unknown format: it is a web page, but no forum posts were found on it. Save a page of a thread, from a"
            " browser if the forum needs JavaScript."
        )
    warn_of_doubt(source, page.doubtful_dates)
    yield page_table(page, list(range(1, len(page.posts) + 1)))


def cut(source: Source, content: bytes, content_type: str | None, url: str | None, saved: datetime | None) -> "Page":
    # Imported here because compiling their patterns would slow the reading of every other format.
    from peerpulse.sources.forums.decoding import decode_page
    from peerpulse.sources.forums.page import read_page

    named = source.options.encoding
    html = content.decode(source.encoding, errors="replace") if named else decode_page(content, content_type)
    return read_page(html, url, saved, source.options.day_first)


def decode_pages_singly(source: Source) -> None:
    """Each page declares its own encoding, so the shared path has none to guess for the file."""
    source.encoding = source.encoding if source.options.encoding else "utf-8"


def page_table(page: "Page", rows: list[int]) -> pl.DataFrame:
    frame = post_table((row, post, None) for row, post in zip(rows, page.posts, strict=True))
    return frame.with_columns(thread_title=pl.lit(page.title, pl.String))


def warn_of_doubt(source: Source, posts: int) -> None:
    if posts:
        message = f"{posts:,} dates such as 03/04/2021 can be read two ways. Give --day-first or --month-first."
        warnings.warn(f"{source.path}: {message}", PeerpulseWarning, stacklevel=2)


def _unpacked(content: bytes) -> tuple[bytes, str | None, str | None, datetime | None]:
    """MHTML is a MIME message whose first HTML part is the page (RFC 2557)."""
    try:
        message = email.message_from_bytes(content)
        part: Any = next(part for part in message.walk() if part.get_content_type() == "text/html")
    except (StopIteration, RecursionError):
        return b"", None, None, None
    saved = None
    with suppress(ValueError, OverflowError):
        saved = parsedate_to_datetime(str(message["Date"]))
    return part.get_payload(decode=True), str(part["Content-Type"]), str(part["Content-Location"]), saved
