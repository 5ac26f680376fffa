"""JSON Lines: one object a line."""

import re
from collections.abc import Iterator
from typing import Any

import orjson
import polars as pl

from peerpulse.sources import limits
from peerpulse.sources.formats.text_lines import numbered_lines
from peerpulse.sources.records import DECODER, flatten, has_text, too_deep
from peerpulse.sources.source import Source
from peerpulse.sources.table import RECORD, ROW, Reason, faults, in_order, table

_HUGE_NUMBER = r"[:,\[]\s*(?:\d{20}|-\d{19})"  # orjson would round it to a float


def first_objects(source: Source) -> list[str]:
    """The first lines that open an object. Empty unless the file has one object a line."""
    lines = [line for line in _first_lines(source) if line.strip()]
    objects = [line for line in lines if line.lstrip().startswith('{"') or line.startswith("{ ")]
    if len(objects) < max(2, len(lines) / 2) or re.match(r"\s*(\[|\{(.*[\[{])?\s*$)", lines[0]):
        return []
    return objects


def recognise(source: Source) -> str | None:
    if not (objects := first_objects(source)):
        return None
    first = _parse_carefully(objects[0])
    if isinstance(first, Reason) or has_text(first, source):
        return "JSONL"
    # A line that wraps a list of posts is a page of an API's answers, not a post.
    wraps = any(isinstance(value, list) and value and has_text(value[0], source) for value in first.values())
    return None if wraps else "JSONL"


def _first_lines(source: Source) -> Iterator[str]:
    left = limits.RECORD_CHARS
    with source.text() as stream:
        for _ in range(50):
            line = stream.readline(left)
            left -= len(line)
            yield line


def tables(source: Source) -> Iterator[pl.DataFrame]:
    for first, block in source.blocks():
        lines = numbered_lines(first, block)
        raw = lines[RECORD]
        careful = raw.str.contains(_HUGE_NUMBER) | (raw.str.count_matches(r"[\[{]") > limits.NESTING)
        values = [
            _parse_carefully(line) if care else parse(line)
            for line, care in zip(raw.to_list(), careful.to_list(), strict=True)
        ]
        read = pl.Series([type(value) is dict for value in values], dtype=pl.Boolean)
        check_ending(source, first, block)
        reasons = [value for value in values if isinstance(value, Reason)]
        broken = [(row, line, why) for (row, line), why in zip(lines.filter(~read).rows(), reasons, strict=True)]
        cells = flatten([value for value in values if isinstance(value, dict)], source)
        yield in_order(table(cells, lines[ROW].filter(read), raw.filter(read)), faults(broken))


def check_ending(source: Source, first: int, block: str) -> None:
    last = block[block.rfind("\n") + 1 :].strip()
    if last.startswith("{") and not last.endswith("}") and isinstance(parse(last), Reason):
        raise source.truncated(f"line {first + block.count(chr(10))}")


def parse(line: str) -> dict[str, Any] | Reason:
    try:
        value = orjson.loads(line)
    except ValueError:
        return _parse_carefully(line)
    return value if type(value) is dict else Reason.JSON


def _parse_carefully(line: str) -> dict[str, Any] | Reason:
    try:
        value = DECODER.decode(line.strip().lstrip("\ufeff").removesuffix(","))
    except ValueError:
        return Reason.JSON
    except RecursionError:
        return Reason.NESTING
    if not isinstance(value, dict):
        return Reason.JSON
    return Reason.NESTING if too_deep(value) else value
