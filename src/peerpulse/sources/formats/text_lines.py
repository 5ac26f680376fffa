"""Plain text, one post a line."""

from collections.abc import Iterator

import polars as pl

from peerpulse.sources.source import Source
from peerpulse.sources.table import RECORD, ROW, table


def recognise(source: Source) -> str | None:
    return "plain text"


def tables(source: Source) -> Iterator[pl.DataFrame]:
    for first, block in source.blocks():
        lines = numbered_lines(first, block)
        yield table(lines.select(text=RECORD), lines[ROW], lines[RECORD])


def numbered_lines(first: int, block: str) -> pl.DataFrame:
    """The lines that are not blank."""
    lines = pl.Series(RECORD, block.split("\n")).to_frame().with_row_index(ROW, first)
    return lines.filter(pl.col(RECORD).str.contains(r"\S"))
