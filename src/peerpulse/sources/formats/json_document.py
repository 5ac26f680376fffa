"""JSON: an array of posts, or an object that holds one. Items are decoded one at a time, so size does not matter."""

import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from peerpulse.sources import limits
from peerpulse.sources.json_cursor import Cursor, Place, list_items
from peerpulse.sources.records import DECODER, flatten, has_text, too_deep
from peerpulse.sources.source import BLOCK_CHARS, Source
from peerpulse.sources.table import Note, Reason, faults, in_order, table

_BODIES = ("text", "full_text", "body", "selftext", "content")


def recognise(source: Source) -> str | None:
    """JSON behind a comment or a code fence counts, so that it is refused by line and not read as lines of text."""
    return "JSON" if re.match(r'(?:\s*(?:```|//|/\*|#).*\n)*\s*(\[\s*([\[{"\]]|\Z)|\{\s*["}])', source.start) else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    if re.match(r'\s*\{\s*"[^"]*"\s*:\s*\{\s*"0"\s*:', source.start):
        raise source.error("is keyed by row number, as pandas writes by default. Save it with orient='records'.")
    wanted = _find_list(source)
    records: list[dict[str, Any]] = []
    numbers: list[int] = []
    left_out: list[tuple[int, str | None, Reason | Note]] = []
    number = size = 0
    for place, item, raw in _items(source, whole=wanted is None):
        size += len(raw) + 50
        if wanted is not None and place != wanted:
            left_out.append((number, None, Note.OTHER_LISTS))
        else:
            number += 1
            if not isinstance(item, dict | str):
                left_out.append((number, raw, Reason.JSON))
            elif raw.count("{") + raw.count("[") > limits.NESTING and too_deep(item):
                left_out.append((number, raw, Reason.NESTING))
            else:
                records.append(item if isinstance(item, dict) else {"text": item})
                numbers.append(number)
        if size > BLOCK_CHARS:
            yield in_order(table(flatten(records, source), numbers), faults(left_out))
            records, numbers, left_out, size = [], [], [], 0
    yield in_order(table(flatten(records, source), numbers), faults(left_out))


def _find_list(source: Source) -> Place | None:
    """The first list whose items have a text field, or else the biggest. None if there is no list of posts."""
    if _starts_with_post(source):
        return None
    sizes: dict[Place, int] = {}
    for place, item, raw in _items(source):
        if not place or has_text(item, source):
            return place
        if isinstance(item, dict) or (isinstance(item, str) and " " in item):
            sizes[place] = sizes.get(place, 0) + len(raw)
    return max(sizes, key=sizes.__getitem__, default=None)


def _starts_with_post(source: Source) -> bool:
    """Whether the file is one post, or posts with no list around them, as `jq` prints them."""
    text = source.start.lstrip()
    try:
        first, end = DECODER.raw_decode(text)
    except (ValueError, RecursionError):
        return False
    if not has_text(first, source):
        return False
    # A lone object's `title` or `message` may only describe the list that it holds.
    return text[end:].lstrip().startswith("{") or any(isinstance(first.get(name), str) for name in _BODIES)


def _items(source: Source, whole: bool = False) -> Iterator[tuple[Place, Any, str]]:
    """Every item of every list that is not inside another list, or else each `whole` top-level value."""
    with source.text() as stream:
        cursor = Cursor(stream, source)
        while cursor.peek():
            if whole and cursor.peek() != "[":
                yield (), *cursor.value()
            else:
                yield from list_items(cursor)
