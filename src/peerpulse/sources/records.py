"""JSON values as rows: parsed without loss, with nested objects flattened into columns such as `user.name`."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from peerpulse.sources import limits
from peerpulse.sources.columns import names_text
from peerpulse.sources.source import Source
from peerpulse.sources.table import check_width, unique_names

# Allows what Python and pandas write: NaN, and raw control characters in strings.
DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)

_ENCODE = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode
_LEVELS = 4  # deeper objects stay JSON
_KEYS = 200  # so does an object with more keys than this: they are data, not field names
_NONE = type(None)


def flatten(records: list[dict[str, Any]], source: Source) -> pl.DataFrame:
    check_width(source, len(set(chain.from_iterable(records))))
    columns = []
    for column in _columns(records, "", 1):
        columns.append(column)
        check_width(source, len(columns))
    names = unique_names(_without_surrogates(name) for name, _ in columns)
    return pl.DataFrame([values.alias(name) for name, (_, values) in zip(names, columns, strict=True)])


def has_text(record: Any, source: Source) -> bool:
    """Whether a value looks like a post."""
    if not isinstance(record, dict):
        return False
    names = [key for key, value in record.items() if not isinstance(value, list | dict)]
    names += [f"{key}.{inner}" for key, value in record.items() if isinstance(value, dict) for inner in value]
    return names_text(names, source)


def too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [item.values() if isinstance(item, dict) else item for item in level if type(item) in (dict, list)]
        if not containers:
            return False
        level = list(chain.from_iterable(containers))
    return True


def as_strings(values: list[Any], *, scalars_only: bool = False) -> pl.Series:
    """Strings as they are; anything else as JSON. With `scalars_only`, lists and objects are blank."""
    kinds = set(map(type, values)) - {_NONE}
    if scalars_only and kinds & {list, dict}:
        values = [None if type(value) in (list, dict) else value for value in values]
    try:
        if kinds <= {str}:
            return pl.Series(values, dtype=pl.String)
        if kinds in ({int}, {bool}):
            return pl.Series(values, dtype=pl.Int64 if int in kinds else pl.Boolean).cast(pl.String)
    except (TypeError, OverflowError, UnicodeEncodeError):  # a huge number, or half an emoji
        pass
    return pl.Series([None if value is None else _as_string(value) for value in values], dtype=pl.String)


def _as_string(value: Any) -> str:
    if type(value) in (int, float):
        return repr(value)
    return _without_surrogates(value if isinstance(value, str) else _ENCODE(value))


def _without_surrogates(text: str) -> str:
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _columns(records: list[dict[str, Any]], prefix: str, level: int) -> Iterator[tuple[str, pl.Series]]:
    for key in dict.fromkeys(chain.from_iterable(records)):
        values = [record.get(key) for record in records]
        if level < _LEVELS and dict in set(map(type, values)):
            objects = [value if type(value) is dict else {} for value in values]
            if len(set(chain.from_iterable(objects))) <= _KEYS:
                yield from _columns(objects, f"{prefix}{key}.", level + 1)
                values = [None if type(value) is dict else value for value in values]
                if values.count(None) == len(values):
                    continue
        yield prefix + key, as_strings(values)
