"""Taking a few rows from a table that is too large to hold."""

from collections.abc import Sequence

import polars as pl


def picked(rows: pl.LazyFrame) -> pl.DataFrame:
    """Collect rows with texts of their own. A filtered text is a view, which keeps all its neighbours in memory."""
    return rows.with_columns(pl.col(pl.String) + "").collect(engine="streaming")


def evenly(rows: pl.LazyFrame, columns: Sequence[str], most: int) -> pl.DataFrame:
    """Some columns of every nth row, for up to `most` of them."""
    step = max(1, -(-rows.select(pl.len()).collect().item() // most))
    return picked(rows.with_row_index("_row").filter(pl.col("_row") % step == 0).select(pl.selectors.by_name(columns)))
