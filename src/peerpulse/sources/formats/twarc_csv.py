"""The tables that twarc-csv makes of X's API v2. Each row is put back into the API's shape."""

import json
from collections.abc import Iterator
from typing import Any

import polars as pl

from peerpulse.sources.dialect import sniff
from peerpulse.sources.formats import delimited
from peerpulse.sources.platforms import x_v2
from peerpulse.sources.platforms.post import Context, Entry, Record, post_table
from peerpulse.sources.platforms.x_text import SHORT_LINK
from peerpulse.sources.source import Source
from peerpulse.sources.table import FAULT, RECORD, ROW, Reason, in_order

_KINDS = ("replied_to", "retweeted", "quoted")
_SAME = ("id", "conversation_id", "author_id", "created_at", "lang")


def recognise(source: Source) -> str | None:
    if source.options.named_columns() or "public_metrics.like_count" not in source.start:
        return None
    dialect = sniff(source)
    return "twarc-csv" if dialect and {"id", "text", "public_metrics.like_count"} <= set(dialect.names) else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    for frame in delimited.tables(source):
        read = frame[FAULT].is_null()
        posts = post_table((row[ROW], _entry(row), row[RECORD]) for row in frame.filter(read).iter_rows(named=True))
        yield in_order(posts, frame.filter(~read).select(ROW, RECORD, FAULT))


def _entry(row: Record) -> Entry:
    try:
        return x_v2.read_post(
            _as_api({name: kept for name, cell in row.items() if name != ROW and (kept := (cell or "").strip())}),
            Context(),
        )
    except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
        return Reason.MALFORMED


def _as_api(row: Record) -> Record:
    text = _text(row.get("text", ""))
    urls: list[Any] = json.loads(row.get("entities.urls", "[]"))
    if urls and isinstance(urls[0], str):  # later versions list only the targets, in the order of the short links
        urls = [{"url": short, "expanded_url": url} for short, url in zip(SHORT_LINK.findall(text), urls, strict=False)]
    post = {name: row.get(name) for name in _SAME} | {"text": text, "entities": {"urls": urls}}
    references = json.loads(row.get("referenced_tweets", "[]"))
    for kind in _KINDS:
        if other := row.get(f"referenced_tweets.{kind}.id"):
            references.append({"type": kind, "id": other})
            if kind == "retweeted" and not text.startswith("RT @"):  # the row has the original's whole text
                references[-1] = post | references[-1] | {"author": {"username": row.get("retweeted_username")}}
    return post | {
        "referenced_tweets": references,
        "author": {"username": row.get("author.username"), "name": row.get("author.name")},
        "public_metrics": {"like_count": row.get("public_metrics.like_count")},
    }


def _text(cell: str) -> str:
    """Early versions write the text as a JSON string. Later ones escape only its line breaks."""
    if cell.startswith('"') and cell.isascii():
        try:
            return str(json.loads(cell))
        except ValueError:
            pass  # the post itself starts with a quotation mark
    return cell.replace("\\n", "\n")
