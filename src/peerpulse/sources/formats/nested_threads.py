"""Threads in plain JSON: a post that holds its comments, each of which may hold its replies."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from hashlib import blake2b
from typing import Any

import polars as pl

from peerpulse.sources.columns import role_key
from peerpulse.sources.json_values import first_values, json_values
from peerpulse.sources.platforms.walk import platform_of
from peerpulse.sources.records import flatten
from peerpulse.sources.source import BLOCK_CHARS, Source
from peerpulse.sources.table import Note, Reason, faults, in_order, table

Record = dict[str, Any]

_REPLIES = {"comments", "replies", "children", "answers", "responses", "posts"}
_ROLES = ("text", "title", "time", "id", "author", "thread", "parent", "community")
_PERSON = ("username", "screen_name", "handle", "name", "id")


def recognise(source: Source) -> str | None:
    roots = [root for value in first_values(source) for root in _roots(value, source)]
    nested = [root for root in roots if any(_is_post(reply, source) for reply in _replies(root))]
    # An object with a title and a flat list of `posts` is a table with a heading, unless there are several.
    if not nested or (len(roots) == 1 and "posts" in roots[0] and "text" not in _fields(roots[0], source)):
        return None
    platform = platform_of(nested[0])
    return "JSON threads" if platform is None or platform.name == "Reddit" else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    records: list[Record] = []
    rows: list[int] = []
    left_out: list[tuple[int, str | None, Reason | Note]] = []
    size = 0
    for row, value, raw in json_values(source):
        found = [record for root in _roots(value, source) for record in _thread(root, source)]
        records += found
        rows += [row] * len(found)
        if not found:
            left_out.append((row, raw, Reason.NO_TEXT if isinstance(value, dict) else Reason.JSON))
        if (size := size + len(raw)) > BLOCK_CHARS:
            yield in_order(table(flatten(records, source), rows), faults(left_out))
            records, rows, left_out, size = [], [], [], 0
    yield in_order(table(flatten(records, source), rows), faults(left_out))


def _roots(value: Any, source: Source) -> Iterator[Record]:
    """The first posts of a value's threads. In `{"post": {...}, "comments": [...]}` the two are put together."""
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, list):
            stack += reversed(item)
        elif _is_post(item, source):
            yield item
        elif isinstance(item, dict):
            heads = [part for part in item.values() if _is_post(part, source)]
            if len(heads) == 1 and (replies := _replies(item)):
                yield heads[0] | {"comments": replies}
            else:
                stack += reversed(item.values())


def _thread(root: Record, source: Source) -> Iterator[Record]:
    """A thread's posts in reading order, with their fields under the same names at every depth."""
    alike = Counter[str]()
    stack: list[tuple[Record, Record | None]] = [(root, None)]
    while stack:
        post, parent = stack.pop()
        fields = _fields(post, source)
        record = {"id": None, "thread_id": None, "parent_id": parent and parent["id"]}
        record |= {
            role: _scalar(post[fields[role]]) for role in ("id", "text", "title", "time", "author") if role in fields
        }
        if record["id"] in (None, ""):
            content = repr([record.get(name) for name in ("parent_id", "author", "time", "title", "text")])
            digest = blake2b(content.encode(), digest_size=8).hexdigest()
            alike[digest] += 1
            record["id"] = f"made-{digest}-{alike[digest]}"
        elif parent and str(record["id"]).isdigit():  # comments are often numbered apart from threads, or within each
            record["id"] = f"{parent['thread_id']}/{record['id']}"
        record["thread_id"] = parent["thread_id"] if parent else record["id"]
        if parent and "community" not in fields and "community" in parent:
            record["community"] = parent["community"]
        elif "community" in fields:
            record["community"] = _scalar(post[fields["community"]])
        others = {key: cell for key, cell in post.items() if key not in fields.values() and key not in record}
        yield record | {key: cell for key, cell in others.items() if not isinstance(cell, list | dict)}
        stack += [(reply, record) for reply in reversed(_replies(post))]


def _replies(post: Record) -> list[Record]:
    lists = (value for key, value in post.items() if isinstance(value, list) and key.lower() in _REPLIES)
    replies = (reply for some in lists for reply in some if isinstance(reply, dict | str))
    return [{"text": reply} if isinstance(reply, str) else reply for reply in replies if _is_reply(reply)]


def _is_reply(item: Record | str) -> bool:
    """A list of strings may hold the comments themselves, or only their ids."""
    return isinstance(item, dict) or " " in item


def _is_post(value: Any, source: Source) -> bool:
    return isinstance(value, dict) and not {"text", "title"}.isdisjoint(_fields(value, source))


def _fields(post: Record, source: Source) -> dict[str, str]:
    usable = tuple(
        key
        for key, value in post.items()
        if not isinstance(value, list) and (isinstance(value, str) or not _is_wording(key))
    )
    return _keys(usable) | {role: key for role, key in source.options.named_columns().items() if key in post}


@lru_cache(maxsize=1024)
def _is_wording(key: str) -> bool:
    """Such a key holds the text only if it holds a string: `comments` may be a count."""
    return bool(role_key([key], "text") or role_key([key], "title"))


@lru_cache(maxsize=1024)
def _keys(names: tuple[str, ...]) -> dict[str, str]:
    fields: dict[str, str] = {}
    for role in _ROLES:
        if key := role_key([name for name in names if name not in fields.values()], role):
            fields[role] = key
    if "id" not in fields and "thread" in fields and "title" in fields:
        fields["id"] = fields.pop("thread")
    return fields


def _scalar(value: Any) -> Any:
    """An author or community may be given as an object."""
    if isinstance(value, dict):
        value = next((value[key] for key in _PERSON if value.get(key)), None)
    return None if isinstance(value, list | dict) else value
