"""JSON: an array of posts, or an object that holds one. Items are decoded one at a time, so size does not matter."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import polars as pl

from peerpulse.sources import limits
from peerpulse.sources.records import DECODER, flatten, has_text, too_deep
from peerpulse.sources.source import BLOCK_CHARS, Source
from peerpulse.sources.table import Note, Reason, faults, in_order, table

Place = tuple[str, ...]  # the keys that lead to a list

_BODIES = ("text", "full_text", "body", "selftext", "content")
_SPACE = re.compile(r"\s*")
_TRUNCATED = re.compile(r"[\w.+\\-]*\s*")  # what a cut leaves of a number, a keyword or an escape


def recognise(source: Source) -> str | None:
    return "JSON" if re.match(r'\s*(\[\s*([\[{"\]]|\Z)|\{\s*["}])', source.start) else None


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
        cursor = _Cursor(stream, source)
        while cursor.peek():
            if whole and cursor.peek() != "[":
                yield (), *cursor.value()
            else:
                yield from _walk(cursor, ())


def _walk(cursor: "_Cursor", place: Place) -> Iterator[tuple[Place, Any, str]]:
    if len(place) > limits.NESTING:
        raise cursor.too_deep()
    if cursor.take("["):
        while not cursor.take("]"):
            yield place, *cursor.value()
            cursor.after_item("]")
    elif cursor.take("{"):
        while not cursor.take("}"):
            key, _ = cursor.value()
            if not cursor.take(":"):
                raise cursor.invalid("expecting ':'")
            yield from _walk(cursor, (*place, str(key)))
            cursor.after_item("}")
    else:
        cursor.value()


class _Cursor:
    """A position in JSON text, of which only the part near the position is in memory."""

    def __init__(self, stream: TextIO, source: Source) -> None:
        self._stream, self._source = stream, source
        self._text, self._at, self._lines_before = "", 0, 0

    def peek(self) -> str:
        """The next character that is not white space, or nothing at the end."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self._at += found
        return found

    def after_item(self, closer: str) -> None:
        if not self.take(",") and self.peek() != closer:
            raise self.invalid(f"expecting ',' or '{closer}'")

    def value(self) -> tuple[Any, str]:
        """The next value, and its text."""
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or _TRUNCATED.fullmatch(self._text, error.pos)
                if cut and self._read_more():
                    continue
                self._at = len(self._text) if cut else error.pos
                raise self.invalid(error.msg.lower()) from None
            except ValueError:
                raise self.invalid("a number is too long") from None
            except RecursionError:
                raise self.too_deep() from None
            if end + 3 < len(self._text) or not self._read_more():  # a number may go on in the next block
                raw, self._at = self._text[self._at : end], end
                return value, raw

    def invalid(self, cause: str) -> Exception:
        if self._at >= len(self._text):
            return self._source.truncated(f"the JSON at line {self._line}")
        near = self._text[self._at : self._at + 20]
        return self._source.error(f"line {self._line} is not valid JSON ({cause}, at {near!r}). Correct it.")

    def too_deep(self) -> Exception:
        return self._source.error(f"line {self._line} is nested over the limit of {limits.NESTING} levels.")

    @property
    def _line(self) -> int:
        return self._lines_before + self._text.count("\n", 0, self._at) + 1

    def _read_more(self) -> bool:
        if len(self._text) - self._at > limits.RECORD_CHARS:
            raise self._source.oversized(self._line)
        if more := self._stream.read(BLOCK_CHARS):
            self._lines_before = self._line - 1
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
