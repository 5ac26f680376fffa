"""JSON from a platform: an API's answers, a dump or an archive. `sources.platforms` knows the records."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from peerpulse.sources.json_cursor import Cursor
from peerpulse.sources.json_values import ARCHIVE, first_values, json_values
from peerpulse.sources.platforms import convokit
from peerpulse.sources.platforms.post import Context, Entry, Platform, Record, dig, post_table
from peerpulse.sources.platforms.walk import entries, platform_of
from peerpulse.sources.source import Source
from peerpulse.sources.table import Reason

_TABLE_POSTS, _TABLE_CHARS = 10_000, 2**25
_ARCHIVED_POSTS = ("tweet", "tweets", "community_tweet")  # not its likes, messages or deleted posts


def recognise(source: Source) -> str | None:
    if ARCHIVE.match(source.start):
        return "X archive"
    platform = None if source.options.named_columns() else _platform(source)
    return platform.name if platform else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    platform, archive = _platform(source), ARCHIVE.match(source.start)
    if platform is None or (archive and (archive[1] or archive[2]) not in _ARCHIVED_POSTS):
        raise source.no_posts("holds no posts. Those of an X archive are in data/tweets.js.")
    context = Context()
    if archive:
        context.owner, context.long_texts = _owner(source), _long_texts(source)
    elif platform is convokit.PLATFORM:
        context.threads = _conversations(source)

    held: list[tuple[int, Entry, str | None]] = []
    size = 0
    for row, value, raw in json_values(source):
        for entry in entries(value, platform, context):
            # A page is kept as the record of a rejected post only as far as is needed to know it again.
            held.append((row, entry, raw[:10_000] if type(entry) is Reason else None))
        size += len(raw)
        if len(held) >= _TABLE_POSTS or size > _TABLE_CHARS:
            yield post_table(held)
            held, size = [], 0
    yield post_table(held)


def _platform(source: Source) -> Platform | None:
    return next(filter(None, map(platform_of, first_values(source))), None)


def _archived(source: Source, name: str) -> Iterator[Any]:
    if other := source.beside(name):
        yield from (value for _, value, _ in json_values(other))


def _owner(source: Source) -> Record:
    account = dig(next(_archived(source, "account.js"), None), "account")
    return {"screen_name": dig(account, "username"), "name": dig(account, "accountDisplayName")}


def _long_texts(source: Source) -> dict[str, Record]:
    notes = (dig(value, "noteTweet") for value in _archived(source, "note-tweet.js"))
    return {str(dig(note, "createdAt"))[:19]: dig(note, "core") for note in notes}


def _conversations(source: Source) -> dict[str, Record]:
    """ConvoKit keeps the title of a thread apart from its first post."""
    threads: dict[str, Record] = {}
    if other := source.beside("conversations.json"):
        with other.text() as stream:
            cursor = Cursor(stream, other)
            for key in cursor.keys() if cursor.take("{") else ():
                value, _ = cursor.value()
                if title := dig(value, "meta", "title") or dig(value, "title"):
                    threads[key] = {"title": title}
    return threads
