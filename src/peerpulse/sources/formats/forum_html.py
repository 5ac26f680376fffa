"""A saved page of a forum thread. `sources.forums` finds the posts."""

import re
import warnings
from collections.abc import Iterator

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.sources.forums.page import Page, read_page
from peerpulse.sources.forums.tree import PAGE_CHARS
from peerpulse.sources.platforms.post import post_table
from peerpulse.sources.source import Source

_START = re.compile(rb"(?:\xef\xbb\xbf)*\s*<|\xff\xfe<\0|\xfe\xff\0<")
_HTML = re.compile(r"(?i)<(?:!doctype html|html|head|body|div|table|article|meta)[\s>]")


def recognise(source: Source) -> str | None:
    return "forum page" if _START.match(source.head) and _HTML.search(source.start) else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    with source.text() as stream:
        html = stream.read(PAGE_CHARS + 1)
    try:
        page = read_page(html, day_first=source.options.day_first)
    except PeerpulseError as error:
        raise source.error(str(error)) from None
    if not page.posts:
        raise source.no_posts(
            "it is a web page, but no forum posts were found on it. Save a page of a thread, from a browser if the"
            " forum needs JavaScript."
        )
    warn_of_doubt(source, page.doubtful_dates)
    yield page_table(page, 1)


def page_table(page: Page, first_row: int) -> pl.DataFrame:
    frame = post_table((row, post, None) for row, post in enumerate(page.posts, first_row))
    return frame.with_columns(thread_title=pl.lit(page.title, pl.String))


def warn_of_doubt(source: Source, posts: int) -> None:
    if posts:
        message = f"{posts:,} dates such as 03/04/2021 can be read two ways. Give --day-first or --month-first."
        warnings.warn(f"{source.path}: {message}", PeerpulseWarning, stacklevel=2)
