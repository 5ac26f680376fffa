"""Whatever sequence a caller of the Python API has, as a Polars series."""

from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError


def as_list(values: Any, name: str) -> list[Any]:
    """The items of a list, array, or pandas or Polars series, with None for each kind of missing value."""
    if isinstance(values, str | bytes) or getattr(values, "ndim", 1) != 1 or hasattr(values, "columns"):
        raise PeerpulseError(f"`{name}` must be a list or a single column, not a {type(values).__name__}.")
    if hasattr(values, "isna"):
        return [None if missing else value for value, missing in zip(values.tolist(), values.isna(), strict=True)]
    items = (
        values.to_list() if isinstance(values, pl.Series) else values.tolist() if hasattr(values, "tolist") else values
    )
    return [None if isinstance(item, float) and item != item else item for item in items]


def as_texts(values: Any, name: str = "texts") -> pl.Series:
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        return values.alias("text")
    items = as_list(values, name)
    for position, item in enumerate(items):
        if not isinstance(item, str | None):
            raise PeerpulseError(f"`{name}` must hold strings, but item {position} is of type {type(item).__name__}.")
    return pl.Series("text", items, pl.String)
