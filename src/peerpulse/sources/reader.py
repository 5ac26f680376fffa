"""Reading a file of posts, whatever its format."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.sources.columns import find_columns
from peerpulse.sources.formats import delimited, json_document, json_lines, parquet, text_lines, unsupported, xlsx
from peerpulse.sources.options import ROLES, ReadOptions
from peerpulse.sources.posts import PostMaker, tidy
from peerpulse.sources.source import Source
from peerpulse.sources.table import FAULT, ROW, Format, Note, Reason, cell_names, check_width
from peerpulse.sources.times import order_evidence

# The first to recognise a file reads it, so a platform's own format goes before the general one that it is written in.
FORMATS: tuple[Format, ...] = (parquet, xlsx, unsupported, json_lines, json_document, delimited, text_lines)

_SAMPLE_ROWS = 2_000
_BATCH_BYTES = 2**28


@dataclass(frozen=True)
class Batch:
    """A run of a file's rows. Its counts are its own: add them up over the file."""

    posts: pl.DataFrame
    rejected: pl.DataFrame  # row, reason, record
    format: str
    columns: dict[str, str]  # role -> the file's column
    notes: dict[str, int]


def read(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """The posts in a file, each once. The options are the fields of `ReadOptions`.

    >>> read("forum.csv", text="Message", day_first=True, timezone="Europe/London")  # doctest: +SKIP
    """
    frames, reasons, notes = [], Counter[str](), Counter[str]()
    for batch in read_batches(path, ReadOptions(**options), rows=100_000):
        frames.append(batch.posts)
        reasons.update(batch.rejected["reason"])
        notes.update(batch.notes)
    every = pl.concat(frames, how="diagonal")
    posts = every.filter(pl.col("id").is_first_distinct())
    notes["repeats of a post dropped"] = every.height - posts.height

    remarks = [f"{note}: {count:,}" for note, count in notes.items() if count]
    if reasons:
        why = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
        remarks.insert(0, f"{reasons.total():,} {'row' if reasons.total() == 1 else 'rows'} rejected ({why})")
    if remarks:
        warnings.warn(f"{path}: {'; '.join(remarks)}.", PeerpulseWarning, stacklevel=2)
    return posts


def read_batches(
    path: str | os.PathLike[str],
    options: ReadOptions = ReadOptions(),  # noqa: B008
    rows: int = 20_000,
) -> Iterator[Batch]:
    """Streams a file, `rows` rows at a time (fewer if they are huge). The same file always gives the same batches.

    Repeats of a post are left in. JSON records may bring new columns in any batch.
    """
    if rows < 1:
        raise PeerpulseError(f"rows must be at least 1, not {rows}.")
    _check_timezone(options.timezone)
    source = Source(Path(path).expanduser(), options)
    if not source.head.strip():
        raise source.error("the file is empty.")
    reader, name = next((reader, name) for reader in FORMATS if (name := reader.recognise(source)))

    tables = map(tidy, reader.tables(source))
    opening = _opening(tables, source)
    columns = find_columns(_sample(opening), source)
    known = opening.clear()
    maker = PostMaker(options.timezone, cache(lambda: _day_first(source, reader, columns["time"][0])))
    western = reader not in (parquet, xlsx) and not options.encoding and not source.encoding.startswith("utf")

    for frame in _regroup(chain([opening], tables), rows):
        widened = not set(frame.columns) <= set(known.columns)
        frame = pl.concat([known, frame], how="diagonal")
        if widened:
            known = frame.clear()
            check_width(source, len(cell_names(known)))
            columns = _extended(columns, find_columns(_sample(opening, frame), source), set(opening.columns))
        posts, rejected, notes = maker.make(frame, columns)
        if western and (count := int(posts["text"].str.contains(r"[^\x00-\x7f]").sum())):
            notes[Note.NOT_UTF8.value] = count
        chosen = {role: " + ".join(columns[role]) for role in ROLES if role in columns}
        yield Batch(posts, rejected, name, chosen, dict(notes))


def _check_timezone(name: str) -> None:
    try:
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(name)
    except pl.exceptions.PolarsError:
        raise PeerpulseError(f"--timezone {name!r} is unknown. Use a name such as Europe/London.") from None


def _opening(tables: Iterator[pl.DataFrame], source: Source) -> pl.DataFrame:
    """Enough of the first rows to choose columns from."""
    frames, height = [], 0
    for frame in tables:
        frames.append(frame)
        height += frame[FAULT].null_count()
        if height >= _SAMPLE_ROWS or sum(frame.estimated_size() for frame in frames) > _BATCH_BYTES:
            break
    if not height or not any(map(cell_names, frames)):
        broken = [row for frame in frames for row in frame.head(1).select(ROW, FAULT).rows() if row[1] in list(Reason)]
        raise source.error("no row can be read (row {}: {}).".format(*broken[0]) if broken else "holds no posts.")
    return pl.concat(frames, how="diagonal")


def _sample(*frames: pl.DataFrame) -> pl.DataFrame:
    sample = pl.concat([frame.filter(pl.col(FAULT).is_null()).head(_SAMPLE_ROWS) for frame in frames], how="diagonal")
    return sample.select(cell_names(sample))


def _extended(columns: dict[str, list[str]], found: dict[str, list[str]], old: set[str]) -> dict[str, list[str]]:
    """Choices stand, but a key that first appears late can fill an empty role or be another place for the text."""
    taken = old.union(*columns.values())
    late = {role: new for role, names in found.items() if (new := [name for name in names if name not in taken])}
    return late | columns | {"text": columns["text"] + late.get("text", [])}


def _regroup(tables: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    held = pl.DataFrame()
    for frame in tables:
        held = pl.concat([held, frame], how="diagonal") if held.height else frame
        while held.height >= rows or (held.height and held.estimated_size() > _BATCH_BYTES):
            yield held.head(rows)
            held = held.slice(rows)
    if held.height:
        yield held


def _day_first(source: Source, reader: Format, column: str) -> bool:
    """Reads the file again as far as is needed to tell whether 03/04/2021 is in April."""
    if source.options.day_first is not None:
        return source.options.day_first
    doubt = None
    for frame in reader.tables(source):
        if column not in frame.columns:
            continue
        dates = tidy(frame.select(ROW, column))
        evidence = order_evidence(dates[column])
        day, month, ambiguous = (
            [f"{value!r} (row {row})" for row, value in dates.filter(kind).head(1).rows()] for kind in evidence
        )
        if day and month:
            raise source.error(
                f"column {column!r} has both {day[0]} and {month[0]}. Make the dates alike, or give --day-first"
                " or --month-first to leave the others without a time."
            )
        if day or month:
            return bool(day)
        doubt = doubt or ambiguous
    if doubt:
        raise source.error(f"{doubt[0]} in column {column!r} can be read two ways. Give --day-first or --month-first.")
    return True
