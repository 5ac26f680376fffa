"""Holding little of a table that is too large to hold: a few of its rows, or hashes for its ids."""

from collections.abc import Callable, Sequence

import polars as pl

_ROWS_AT_ONCE = 500_000


def hashed(column: str) -> pl.Expr:
    """Polars gives a null a hash too, which would make all unknown authors one."""
    return pl.when(pl.col(column).is_not_null()).then(pl.col(column).hash())


def picked(rows: pl.LazyFrame) -> pl.DataFrame:
    """Collect rows with texts of their own. A filtered text is a view, which keeps all its neighbours in memory."""
    return rows.with_columns(pl.col(pl.String) + "").collect(engine="streaming")


def by_shares(rows: pl.DataFrame, key: pl.Expr, work: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.DataFrame:
    """`work` on the rows of some values of `key` at a time, since grouping takes many times the memory of its rows."""
    count = len(rows) // _ROWS_AT_ONCE + 1
    shares = rows.select(key.hash() % count).to_series().shrink_dtype()
    return pl.concat(work(rows.filter(shares == share).lazy()).collect() for share in range(count))


def evenly(rows: pl.LazyFrame, columns: Sequence[str], most: int) -> pl.DataFrame:
    """Some columns of every nth row, for up to `most` of them."""
    step = max(1, -(-rows.select(pl.len()).collect().item() // most))
    return picked(rows.with_row_index("_row").filter(pl.col("_row") % step == 0).select(pl.selectors.by_name(columns)))
