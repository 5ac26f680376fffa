"""A web archive of forum pages, read one record at a time. Pages that are not threads are counted and passed over."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.sources.formats.forum_html import FILE_BYTES, cut, decode_pages_singly, page_table, warn_of_doubt
from peerpulse.sources.source import Source
from peerpulse.sources.table import Note, Reason, faults, in_order

_TABLE_RECORDS = 200


def recognise(source: Source) -> str | None:
    return "WARC of forum pages" if re.match(rb"WARC/\d\.\d+\r?\n", source.head) else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    """A post's row is the number of its record."""
    decode_pages_singly(source)
    frames: list[pl.DataFrame] = []
    left_out: list[tuple[int, str | None, Reason | Note]] = []
    doubtful, found = 0, False
    for row, headers, content_type, content in _pages(source):
        url = headers.get_header("WARC-Target-URI")
        if content is None:
            left_out.append((row, url, Reason.MALFORMED))
            continue
        try:
            page = cut(source, content, content_type, url, _captured(headers))
        except PeerpulseError:
            left_out.append((row, url, Reason.TOO_LONG))
            continue
        doubtful, found = doubtful + page.doubtful_dates, found or bool(page.posts)
        if page.posts:
            frames.append(page_table(page, [row] * len(page.posts)))
        else:
            left_out.append((row, None, Note.CONTEXT))
        if len(frames) + len(left_out) >= _TABLE_RECORDS:
            yield in_order(*frames, faults(left_out))
            frames, left_out = [], []
    if not found:
        raise source.no_posts("it is a web archive, but none of its whole pages is a forum thread.")
    warn_of_doubt(source, doubtful)
    yield in_order(*frames, faults(left_out))


def _pages(source: Source) -> Iterator[tuple[int, Any, str, bytes | None]]:
    """The HTML records: number, WARC headers, type and content, which is None where the crawler cut it short."""
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed
    from warcio.statusandheaders import StatusAndHeadersParserException

    row = 0
    with source.open() as stream:
        try:
            for row, record in enumerate(WARCIterator(stream), 1):
                if record.length is None:
                    raise source.truncated(f"record {row}")
                content_type = _html_type(record)
                content = record.content_stream().read(FILE_BYTES + 1) if content_type else b""
                while record.raw_stream.read(2**20):
                    pass
                if record.raw_stream.limit:
                    raise source.truncated(f"record {row}")
                whole = len(content) <= FILE_BYTES and not record.rec_headers.get_header("WARC-Truncated")
                if content_type:
                    yield row, record.rec_headers, content_type, content if whole else None
        # warcio raises AttributeError for a response that has no address.
        except (ArchiveLoadFailed, StatusAndHeadersParserException, EOFError, AttributeError):
            raise source.error(f"the web archive is damaged after record {row}. Copy it again.") from None


def _html_type(record: Any) -> str | None:
    if record.rec_type == "resource":
        content_type = record.content_type or ""
    elif record.rec_type == "response" and record.http_headers and record.http_headers.get_statuscode() == "200":
        content_type = record.http_headers.get_header("Content-Type", "text/html")
    else:
        return None
    return content_type if "html" in content_type.lower() else None


def _captured(headers: Any) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(headers.get_header("WARC-Date", ""))
    return None
