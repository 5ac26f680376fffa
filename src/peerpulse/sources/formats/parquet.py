"""Parquet."""

from collections.abc import Iterator

import polars as pl

from peerpulse.sources.records import as_strings
from peerpulse.sources.source import Source
from peerpulse.sources.table import check_width, table, unique_names


def recognise(source: Source) -> str | None:
    return "Parquet" if source.head.startswith(b"PAR1") else None


def tables(source: Source) -> Iterator[pl.DataFrame]:
    row = 1
    with source.on_disk() as file:
        try:
            for frame in pl.scan_parquet(file).collect_batches(chunk_size=20_000):
                columns = [flat for column in frame for flat in _flattened(column, column.name)]
                check_width(source, len(columns))
                names = unique_names(name for name, _ in columns)
                cells = pl.DataFrame([values.alias(name) for name, (_, values) in zip(names, columns, strict=True)])
                yield table(cells, range(row, row + frame.height))
                row += frame.height
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise source.error(f"the Parquet file is truncated or damaged ({cause}). Copy it again.") from error


def _flattened(column: pl.Series, name: str) -> Iterator[tuple[str, pl.Series]]:
    if column.dtype == pl.Struct:
        for field in column.struct.unnest():
            yield from _flattened(field, f"{name}.{field.name}")
    elif column.dtype.is_nested():
        yield name, as_strings(column.to_list())
    elif column.dtype == pl.Binary:  # older writers store text without saying so
        yield name, as_strings([value.decode(errors="replace") if value else None for value in column])
    elif column.dtype == pl.Duration:
        yield name, column.dt.to_string()
    elif column.dtype.is_float():
        yield name, column.fill_nan(None).cast(pl.String)
    else:
        yield name, column.cast(pl.String)
