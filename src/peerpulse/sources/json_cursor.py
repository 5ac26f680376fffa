"""Reading JSON of any size a value at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from peerpulse.sources import limits
from peerpulse.sources.records import DECODER
from peerpulse.sources.source import BLOCK_CHARS, Source

Place = tuple[str, ...]  # the keys that lead to a list

_SPACE = re.compile(r"\s*")
_TRUNCATED = re.compile(r"[\w.+\\-]*\s*")  # what a cut leaves of a number, a keyword or an escape


def list_items(cursor: "Cursor", place: Place = ()) -> Iterator[tuple[Place, Any, str]]:
    """The items of the next value's lists, other than of lists inside those, each with its place and text."""
    if len(place) > limits.NESTING:
        raise cursor.too_deep()
    if cursor.take("["):
        while not cursor.take("]"):
            yield place, *cursor.value()
            cursor.after_item("]")
    elif cursor.take("{"):
        for key in cursor.keys():  # noqa: SIM118
            yield from list_items(cursor, (*place, key))
    else:
        cursor.value()


class Cursor:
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

    def keys(self) -> Iterator[str]:
        """The keys of an object that was just opened. The caller takes each one's value."""
        while not self.take("}"):
            key, _ = self.value()
            if not self.take(":"):
                raise self.invalid("expecting ':'")
            yield str(key)
            self.after_item("}")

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
