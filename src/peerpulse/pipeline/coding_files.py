"""Reading the small tables of a coding round with the readers that posts go through."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from peerpulse.coding import tables
from peerpulse.coding.codebook import Codebook, fold
from peerpulse.errors import PeerpulseError
from peerpulse.sources.options import ReadOptions
from peerpulse.sources.posts import tidy
from peerpulse.sources.reader import FORMATS
from peerpulse.sources.source import Source
from peerpulse.sources.table import FAULT, ROW, Reason, cell_names

MOST_ROWS = 2_000_000
_BLANKS = ["NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null"]


def read_codebook(path: Path, name: str | None, *, multiple: bool, unit: str) -> Codebook:
    heading, rows = _rows(path, tables.CODE_HEADINGS, "definition")
    with about(path):
        return Codebook(name or path.name.partition(".")[0], tables.definitions(rows, heading), multiple, unit)


def read_answers(path: Path, named: tables.Columns) -> list[tables.Answer]:
    headings = [fold(name) for name in (named.id, named.text) if name] or tables.ITEM_HEADINGS
    _, rows = _rows(path, headings, named.label or "code")
    with about(path):
        return list(tables.answers(rows, named))


def read_coders(path: Path, columns: Sequence[str], *, multiple: bool) -> pl.DataFrame:
    """Some columns of a table, by heading or by number from 1. In a table with headings, use the headings."""
    numbered = all(name.isdecimal() for name in columns)
    table = _table(path, *([None] if numbered else columns[:2])).drop(ROW)
    places = {fold(name): name for name in table.columns} | {str(n): name for n, name in enumerate(table.columns, 1)}
    for name in columns:
        if fold(name) not in places:
            raise PeerpulseError(f"{path}: there is no column {name!r}. It has: {', '.join(table.columns[:30])}.")
    chosen = table.select(*dict.fromkeys(places[fold(name)] for name in columns))
    cells = chosen.select(pl.when(~pl.all().is_in(_BLANKS)).then(pl.all().str.to_lowercase()))
    cells = cells.select(pl.all().str.replace(r"^(\d+)\.0$", "$1"))  # as pandas writes numbers beside blanks
    return cells.select(pl.all().str.extract_all(r"[^|;,\s](?:[^|;,]*[^|;,\s])?")) if multiple else cells


@contextmanager
def about(place: object) -> Iterator[None]:
    """Say where an error arose."""
    try:
        yield
    except PeerpulseError as error:
        raise PeerpulseError(f"{place}: {error}") from None


def _rows(path: Path, headings: Sequence[str], other: str) -> tuple[str, list[tables.Row]]:
    """The table that has one of these headings, and which. The readers find a header by the names they are told."""
    for heading in headings:
        table = _table(path, heading, other)
        if table.is_empty():
            raise PeerpulseError(f"{path}: there are no rows under the headings.")
        names = [fold(name) for name in table.columns[1:]]
        if heading in names or f"data.{heading}" in names:
            return heading, [(number, dict(zip(names, row, strict=True))) for number, *row in table.iter_rows()]
    raise PeerpulseError(f"{path}: no column is headed {' or '.join(headings)}. Put such a heading in the first row.")


def _table(path: Path, heading: str | None, other: str | None = None) -> pl.DataFrame:
    source = Source(path, ReadOptions(text=heading, title=other))
    if not source.head.strip():
        raise source.error("the file is empty.")
    reader = next(reader for reader in FORMATS if reader.recognise(source))
    frames, height = [], 0
    for frame in reader.tables(source):
        frames.append(frame)
        if (height := height + len(frame)) > MOST_ROWS:
            raise source.error(f"has over {MOST_ROWS:,} rows. Split it into several files.")
    table = pl.concat(frames, how="diagonal")
    for row, why in table.filter(pl.col(FAULT).is_in([reason.value for reason in Reason])).select(ROW, FAULT).rows():
        raise source.error(f"row {row} cannot be read ({why}). Mend it, or save the table as xlsx.")
    return tidy(table.filter(pl.col(FAULT).is_null()).select(ROW, *cell_names(table)))
