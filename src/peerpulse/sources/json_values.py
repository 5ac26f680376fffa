"""A JSON file as a stream of values, however it is laid out: a line each, in an array, or one after another."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

from peerpulse.errors import PeerpulseError
from peerpulse.sources.formats import json_lines
from peerpulse.sources.json_cursor import Cursor, list_items
from peerpulse.sources.source import BLOCK_CHARS, OversizedError, Source

Value = tuple[int, Any, str]  # the line or position, the value (a Reason if its line is broken), and its text

# The files of an X archive are JavaScript: one assignment of a JSON array.
ARCHIVE = re.compile(r"\s*(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.(tweets)_\w+)\s*=")


@lru_cache(maxsize=1)
def first_values(source: Source) -> list[Any]:
    """What a format is recognised from. A fault in the file is left for its reader to report."""
    if objects := json_lines.first_objects(source):
        return [json_lines.parse(line) for line in objects]
    if not re.match(r"\s*[\[{]", source.start) and not ARCHIVE.match(source.start):
        return []
    # An object with a fault in it is still known by its lists' first items.
    return _first(_top_values(source)) or _first(_top_values(source, whole=False))


def _first(values: Iterator[tuple[Any, str]]) -> list[Any]:
    first, size = [], 0
    with suppress(PeerpulseError):
        for value, raw in islice(values, 50):
            first.append(value)
            if (size := size + len(raw)) > BLOCK_CHARS:
                break
    return first


def json_values(source: Source) -> Iterator[Value]:
    return _lines(source) if json_lines.first_objects(source) else _document(source)


def _lines(source: Source) -> Iterator[Value]:
    for first, block in source.blocks():
        json_lines.check_ending(source, first, block)
        for number, line in enumerate(block.split("\n"), first):
            if line and not line.isspace():
                yield number, json_lines.parse(line), line


def _document(source: Source) -> Iterator[Value]:
    return ((number, value, raw) for number, (value, raw) in enumerate(_top_values(source), 1))


def _top_values(source: Source, whole: bool = True) -> Iterator[tuple[Any, str]]:
    """An object is given whole if it fits the limit on a record. If not, as an array is: by its lists' items."""
    with source.text() as stream:
        if assignment := ARCHIVE.match(source.start):
            stream.read(assignment.end())
        cursor = Cursor(stream, source)
        while cursor.peek():
            if whole and cursor.peek() != "[":
                with suppress(OversizedError):
                    yield cursor.value()
                    continue
            yield from ((item, raw) for place, item, raw in list_items(cursor) if "includes" not in place)
            cursor.take(";")
