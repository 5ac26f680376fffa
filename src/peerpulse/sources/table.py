"""What a format hands to the shared path: frames of String cells, with a few columns of bookkeeping."""

import re
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Protocol

import polars as pl

from peerpulse.sources import limits
from peerpulse.sources.source import Source

ROW = "#row"  # Int64: the line, sheet row or item where a person would look
RECORD = "#record"  # the raw row, where the format has one
FAULT = "#fault"  # a Reason, or a Note for something that never was a row of posts; null if the row was read
# Only tables that `sources.platforms.post.post_table` made have these two.
LINKS = "#links"  # separated by spaces
FINAL = "#final"  # Boolean: see `Post.final`
BOOKKEEPING = (ROW, RECORD, FAULT, LINKS, FINAL)


class Reason(StrEnum):
    """Why a row did not become a post."""

    NO_TEXT = "no text"
    DELETED = "deleted or removed"
    TOO_LONG = "text too long"
    FIELDS = "wrong number of fields"
    QUOTES = "unclosed quote"
    JSON = "not a JSON object"
    NESTING = "nested too deeply"
    MALFORMED = "malformed record"
    PRIVATE = "private message"


class Note(StrEnum):
    """Something counted that the user should know."""

    ABOVE_TABLE = "rows above the table skipped"
    NO_HEADER = "first row read as a post (if it is a heading, give it as --text-column)"
    REPEATED_HEADER = "repeats of the header skipped"
    OTHER_SHEETS = "other sheets not read (see --sheet)"
    OTHER_LISTS = "items in other JSON lists not read"
    CONTEXT = "records that are not posts passed over (likes, follows, notices)"
    MORE = "places where the listing leaves replies out"
    DELETION = "notices of deleted posts not acted on (see `peerpulse forget`)"
    NOT_POSTS = "files that hold no posts passed over"
    DAMAGED_ID = "ids damaged by a spreadsheet, replaced by ids made from the content"
    DAMAGED_LINK = "thread or parent ids damaged by a spreadsheet, left blank"
    MISSING_ID = "blank ids replaced by ids made from the content"
    SELF_REPLY = "replies to themselves kept without a parent"
    UNREADABLE_TIME = "posts with an unreadable date kept without a time"
    IMPOSSIBLE_TIME = "posts dated in the future or before 1971 kept without a time"
    REPLY_TITLE = "'Re:' titles left out of the text"
    NOT_UTF8 = "posts read as Western European text, not UTF-8 (see --encoding)"
    UNDECODED = "posts with characters that could not be decoded (see --encoding)"


class Format(Protocol):
    """A module in `sources.formats`."""

    def recognise(self, source: Source) -> str | None:
        """The format's name, if the content is in this format."""

    def tables(self, source: Source) -> Iterator[pl.DataFrame]:
        """The rows in order, in frames of any size that `table` and `faults` made."""


def table(cells: pl.DataFrame, rows: Iterable[int], records: pl.Series | None = None) -> pl.DataFrame:
    """Rows that were read."""
    blank = pl.lit(None, pl.String)
    numbered = pl.DataFrame([pl.Series(ROW, rows, pl.Int64), *cells.get_columns()])
    return numbered.with_columns((blank if records is None else records).alias(RECORD), blank.alias(FAULT))


def faults(rows: Iterable[tuple[int, str | None, Reason | Note]]) -> pl.DataFrame:
    """Rows that could not be read, or were passed over: the place, the raw row and why."""
    schema = {ROW: pl.Int64, RECORD: pl.String, FAULT: pl.String}
    return pl.DataFrame([(row, record, why.value) for row, record, why in rows], schema, orient="row")


def in_order(*frames: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal").sort(ROW, maintain_order=True)


def cell_names(frame: pl.DataFrame) -> list[str]:
    return [name for name in frame.columns if name not in BOOKKEEPING]


def unique_names(names: Iterable[str], taken: Iterable[str] = BOOKKEEPING) -> list[str]:
    """Names that differ even to a program that ignores case, and that Polars will not take for a pattern."""
    used, result = {name.casefold() for name in taken}, []
    for place, given in enumerate(names, 1):
        name = stem = " ".join(given.replace("\0", "").split()).lstrip("^*\ufeff") or f"column_{place}"
        number = 1
        while name.casefold() in used:
            number += 1
            name = f"{stem}_{number}"
        used.add(name.casefold())
        result.append(name)
    return result


def is_unnamed(name: str) -> bool:
    return bool(re.fullmatch(r"column_\d+", name))


def check_width(source: Source, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise source.error(f"has {columns:,} columns; the limit is {limits.COLUMNS:,}. Export fewer.")
