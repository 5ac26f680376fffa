"""Reading a file of posts, whatever its format."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.sources.batch import Batch, total
from peerpulse.sources.columns import find_columns, role_key
from peerpulse.sources.filters import import_filters, narrowed
from peerpulse.sources.folders import Member, is_container, members
from peerpulse.sources.formats import (
    delimited,
    forum_html,
    json_document,
    json_lines,
    nested_threads,
    parquet,
    platform_json,
    text_lines,
    twarc_csv,
    unsupported,
    warc,
    xlsx,
)
from peerpulse.sources.options import ROLES, ReadOptions
from peerpulse.sources.platforms.post import COLUMNS
from peerpulse.sources.posts import PostMaker, tidy
from peerpulse.sources.repeats import KnownPosts, NewPosts
from peerpulse.sources.source import File, NoPostsError, Source
from peerpulse.sources.table import FAULT, FINAL, ROW, Format, Note, Reason, cell_names, check_width
from peerpulse.sources.times import order_evidence

# The first to recognise a file reads it, so a platform's own format goes before the general one that it is written in.
FORMATS: tuple[Format, ...] = (
    parquet,
    xlsx,
    forum_html,
    warc,
    unsupported,
    nested_threads,
    platform_json,
    json_lines,
    json_document,
    twarc_csv,
    delimited,
    text_lines,
)

_SAMPLE_ROWS = 2_000
_BATCH_ROWS, _BATCH_BYTES = 20_000, 2**28


def read(path: str | os.PathLike[str], **options: Any) -> pl.DataFrame:
    """The posts in a file, folder or zip, each once. The options are the fields of `ReadOptions`.

    >>> read("forum.csv", text="Message", day_first=True, timezone="Europe/London")  # doctest: +SKIP
    >>> read("RC_2024-01.zst", keywords=["autism", "adhd"], since="2024-01-15")  # doctest: +SKIP
    """
    known, frames, reasons, notes = KnownPosts(), [], Counter[str](), Counter[str]()
    for batches in _files(Path(path).expanduser(), ReadOptions(**options)):
        notes[Note.NOT_POSTS.value] += batches is None
        for batch in map(NewPosts(known).take, batches or ()):
            frames.append(batch.posts)
            reasons.update(total([Counter(batch.rejected["reason"]), batch.unlisted]))
            notes.update(batch.notes | {"repeats of a post dropped": batch.repeats})

    remarks = [f"{note}: {count:,}" for note, count in notes.items() if count]
    if reasons:
        why = ", ".join(f"{reason}: {count:,}" for reason, count in reasons.most_common())
        remarks.insert(0, f"{reasons.total():,} {'row' if reasons.total() == 1 else 'rows'} rejected ({why})")
    if remarks:
        warnings.warn(f"{path}: {'; '.join(remarks)}.", PeerpulseWarning, stacklevel=2)
    return pl.concat(frames, how="diagonal")


def read_batches(
    path: str | os.PathLike[str],
    options: ReadOptions = ReadOptions(),  # noqa: B008
    rows: int = _BATCH_ROWS,
) -> Iterator[Batch]:
    """Streams a file, `rows` rows at a time (fewer if they are huge). The same file always gives the same batches.

    Repeats of a post are left in. JSON records may bring new columns in any batch.
    """
    if rows < 1:
        raise PeerpulseError(f"rows must be at least 1, not {rows}.")
    return _batches(Path(path).expanduser(), options, rows)


def member_batches(member: Member, options: ReadOptions) -> Iterator[Batch] | None:
    """The batches of a file in a folder or zip. None if it is not a file of posts."""
    if not member.may_hold_posts:
        return None
    batches = _batches(member.file, options, _BATCH_ROWS)
    try:
        first = next(batches)
    except NoPostsError:
        return None
    # Nobody named this file, so it takes more than lines of words or a column of prose to be believed.
    if first.format == "plain text":
        believed = ".txt" in member.file.name.lower()
    else:
        believed = len(first.columns) != 1 or bool(options.text or role_key([first.columns["text"]], "text"))
    return chain([first], batches) if believed else None


def no_posts_in(path: Path, names: list[str]) -> PeerpulseError:
    why = f" To see why a file was passed over, import it alone: {', '.join(names[:3])}." if names else ""
    return PeerpulseError(f"{path}: none of its {len(names):,} files holds posts.{why}")


def _files(path: Path, options: ReadOptions) -> Iterator[Iterator[Batch] | None]:
    if not is_container(path):
        yield read_batches(path, options)
        return
    passed_over, read_any = [], False
    with members(path) as found:
        for member in found:
            yield (batches := member_batches(member, options))
            read_any |= batches is not None
            passed_over += [] if batches else [member.name]
    if not read_any:
        raise no_posts_in(path, passed_over)


def _batches(file: File, options: ReadOptions, rows: int) -> Iterator[Batch]:
    _check_timezone(options.timezone)
    filters = import_filters(options)
    source = Source(file, options)
    if not source.head.strip():
        raise source.no_posts("the file is empty.")
    reader, name = next((reader, name) for reader in FORMATS if (name := reader.recognise(source)))

    tables = map(tidy, reader.tables(source))
    opening = _opening(tables, source)
    settled = FINAL in opening.columns
    columns = COLUMNS if settled else find_columns(_sample(opening), source)
    _check_filters(source, opening, columns)
    known = opening.clear()
    maker = PostMaker(options.timezone, cache(lambda: _day_first(source, reader, columns["time"][0])))
    western = reader not in (parquet, xlsx) and not options.encoding and not source.encoding.startswith("utf")

    for frame in _regroup(chain([opening], tables), rows):
        widened = not set(frame.columns) <= set(known.columns)
        frame = pl.concat([known, frame], how="diagonal")
        if widened:
            known = frame.clear()
            check_width(source, len(cell_names(known)))
        if widened and not settled:
            columns = _extended(columns, find_columns(_sample(opening, frame), source), set(opening.columns))
        posts, rejected, notes = maker.make(frame, columns)
        if western and (count := int(posts["text"].str.contains(r"[^\x00-\x7f]").sum())):
            notes[Note.NOT_UTF8.value] = count
        chosen = {role: " + ".join(columns[role]) for role in ROLES if role in columns and not settled}
        yield narrowed(Batch(posts, rejected, name, chosen, dict(notes)), filters)


def _check_filters(source: Source, opening: pl.DataFrame, columns: dict[str, list[str]]) -> None:
    """A filter on what a file does not have would leave out all of it. A folder may mix such files with others."""
    options = source.options
    lacking = {
        "community": options.communities and not role_key(opening.columns, "community"),
        "language": options.languages and "en" not in options.languages and not role_key(opening.columns, "language"),
        "date": (options.since or options.until) and "time" not in columns,
    }
    if what := next((what for what, lacks in lacking.items() if lacks), None):
        message = f"{source.path}: the posts have no {what}, so none can pass the import filter on it."
        warnings.warn(message, PeerpulseWarning, stacklevel=2)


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
    withheld = [Reason.PRIVATE.value, Reason.DELETED.value]  # posts, though none can be used
    height = height or sum(frame[FAULT].is_in(withheld).any() for frame in frames)
    if not height or not any(map(cell_names, frames)):
        broken = [row for frame in frames for row in frame.head(1).select(ROW, FAULT).rows() if row[1] in list(Reason)]
        raise source.error("no row can be read (row {}: {}).".format(*broken[0])) if broken else source.no_posts()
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
