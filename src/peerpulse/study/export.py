"""Writing a table to a file that other programs, spreadsheets above all, read back unharmed."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.files import replacing, scratch_beside

_SHEET_ROWS, _CELL_CHARACTERS = 1_048_575, 32_767
_FORMULA = r"^\s*[=@+-]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(?:\.\d+)?$"


def write_table(rows: pl.LazyFrame, path: Path, *, plain: bool = False) -> None:
    """Choose the format by the file's ending. `plain` leaves out a CSV file's protection against spreadsheets."""
    writers: dict[str, Callable[[Path], object]] = {
        ".csv": lambda draft: _write_csv(rows, draft, plain),
        ".xlsx": lambda draft: _write_xlsx(rows, draft, path),
        ".parquet": rows.sink_parquet,
        ".jsonl": rows.sink_ndjson,
    }
    if path.suffix.lower() not in writers:
        raise PeerpulseError(f"Cannot tell a format from the name {path}. End it in {', '.join(writers)}.")
    with replacing(path) as draft:
        writers[path.suffix.lower()](draft)


def spreadsheet_safe(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Put an apostrophe before whatever a spreadsheet would run as a formula."""

    def guard(text: pl.Expr) -> pl.Expr:
        return pl.when(text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)).then("'" + text).otherwise(text)

    rows = _flat(rows).with_columns(guard(pl.col(pl.String)).name.keep())
    names = rows.collect_schema().names()
    return rows.rename(dict(zip(names, pl.select(guard(pl.lit(pl.Series(names)))).to_series(), strict=True)))


def _flat(rows: pl.LazyFrame) -> pl.LazyFrame:
    return rows.with_columns(pl.selectors.list().cast(pl.List(pl.String)).list.join(" | "))


def _write_csv(rows: pl.LazyFrame, path: Path, plain: bool) -> None:
    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    ready = _flat(rows) if plain else spreadsheet_safe(rows)
    ready.sink_csv(path, include_bom=not plain, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ")


def _write_xlsx(rows: pl.LazyFrame, path: Path, name: Path) -> None:
    from xlsxwriter import Workbook

    flat = _flat(rows).with_columns(pl.selectors.datetime().dt.replace_time_zone(None))
    if (count := flat.select(pl.len()).collect().item()) > _SHEET_ROWS:
        raise PeerpulseError(f"{name}: {count:,} rows do not fit a sheet. Use .csv or .parquet, or add a filter.")
    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with scratch_beside(path) as scratch, Workbook(path, options | {"tmpdir": scratch}) as book:
        sheet, columns = book.add_worksheet(), flat.collect_schema().names()
        # write() would still take "{=...}" for an array formula.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.set_column(0, len(columns) - 1, 20)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
        for number, row in enumerate(_each_row(flat), 1):
            if sheet.write_row(number, 0, row):
                raise PeerpulseError(
                    f"{name}: row {number + 1} has a text of over {_CELL_CHARACTERS:,} characters, which Excel would"
                    " cut. Use .csv, .jsonl or .parquet."
                )


def _each_row(rows: pl.LazyFrame) -> Iterator[tuple[object, ...]]:
    for batch in rows.collect_batches(chunk_size=20_000):
        yield from batch.iter_rows()
