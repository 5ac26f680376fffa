"""Excel workbooks. One sheet is read: the one named, or else the one that looks most like posts."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum

from peerpulse.sources import limits
from peerpulse.sources.columns import names_text
from peerpulse.sources.header import Header, find_header
from peerpulse.sources.source import Source, packed_size
from peerpulse.sources.table import Note, check_width, faults, table, unique_names


def recognise(source: Source) -> str | None:
    return (
        "xlsx" if source.head.startswith(b"PK\x03\x04") and re.search(rb"xl/work(book|sheets)", source.head) else None
    )


def tables(source: Source) -> Iterator[pl.DataFrame]:
    with source.on_disk() as file:
        try:
            _check_size(file, source)
            file.seek(0)
            with CalamineWorkbook.from_filelike(file) as book:
                sheet, header, others = _choose_sheet(book, source)
        except (zipfile.BadZipFile, zlib.error, CalamineError) as error:
            raise source.error(f"the workbook is truncated or damaged ({error}). Save it again.") from error
    check_width(source, sheet.width)
    names = unique_names(header.names or [""] * sheet.width)
    rows = _rows(sheet)
    above = [(number, None, Note.ABOVE_TABLE) for number, _ in islice(rows, header.row)]
    yield faults(above + [(0, None, Note.OTHER_SHEETS)] * others)
    if header.names:
        next(rows)
    while chunk := list(islice(rows, 20_000)):
        numbers, cells = zip(*chunk, strict=True)
        yield table(pl.DataFrame(cells, dict.fromkeys(names, pl.String), orient="row"), numbers)


def _check_size(file: IO[bytes], source: Source) -> None:
    with zipfile.ZipFile(file) as archive:
        limit = min(limits.WORKBOOK_BYTES, limits.unpacked(packed_size(source.path)))
        if sum(member.file_size for member in archive.infolist()) > limit:
            raise source.error(f"the workbook unpacks to over {limit:,} bytes. Save the sheet as CSV.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as member:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', member.read(4096))
                width = corner and sum((letter - 64) * 26**i for i, letter in enumerate(reversed(corner[1])))
                if corner and width and width * int(corner[2]) > limits.SHEET_CELLS:
                    raise source.error(
                        f"a sheet reaches cell {(corner[1] + corner[2]).decode()}; the limit is"
                        f" {limits.SHEET_CELLS:,} cells. Delete the unused rows and columns, or save it as CSV."
                    )


def _choose_sheet(book: CalamineWorkbook, source: Source) -> tuple[CalamineSheet, Header, int]:
    """The sheet, its header, and how many other sheets hold something."""
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if (wanted := source.options.sheet) is not None:
        matches = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        if not matches:
            raise source.error(f"--sheet {wanted!r} is not a sheet. The sheets are {', '.join(map(repr, names))}.")
        names = matches[:1]
    best, others = None, -1
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        if start := [cells for _, cells in islice(_rows(sheet), 100)]:
            header = find_header(start, source)
            score = (names_text(header.names or [], source), header.roles, sheet.height)
            others += 1
            if best is None or score > best[0]:
                best = (score, sheet, header)
    if best is None:
        raise source.no_posts()
    return best[1], best[2], others


def _rows(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, with the numbers that Excel shows."""
    for number, row in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        cells = [cell if type(cell) is str else _as_string(cell) for cell in row]
        if any(cells):
            yield number, cells


def _as_string(cell: Any) -> str:
    if type(cell) in (int, float):
        if abs(cell) >= 1e15:  # Excel keeps 15 digits, so this must not pass for a whole id
            return f"{cell:.14E}"
        return repr(cell).removesuffix(".0")
    return str(cell).lower() if isinstance(cell, bool) else str(cell)
