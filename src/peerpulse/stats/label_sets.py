"""A caller's labels, which may be values or lists of values, as lists of strings and back."""

from typing import Any

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.inputs import as_list

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)
_MOST_CODES = 1_000
_SEPARATOR = "\x1f"


def packed(labels: pl.Expr) -> pl.Expr:
    """Lists of labels as categories, which millions of rows hold and group by far more cheaply."""
    return labels.list.join(_SEPARATOR).cast(pl.Categorical)


def unpacked(labels: pl.Expr) -> pl.Expr:
    return labels.cast(pl.String).str.split(_SEPARATOR)


class LabelSets:
    """Reads several columns of labels alike: 1 in one is the same label as 1.0 or "1" in another."""

    def __init__(self) -> None:
        self.multiple = False
        self._values: dict[str, Any] = {}

    def read(self, values: Any, name: str) -> pl.Series:
        """Null for a blank. An empty list says that no code applies."""
        places: dict[Any, int] = {}
        items = as_list(values, name)
        if not {*map(type, items)} <= {str, int, type(None)}:
            items = [tuple(item) if isinstance(item, _COLLECTIONS) else item for item in items]
        try:
            order = [places.setdefault(item, len(places)) for item in items]
        except TypeError:
            raise PeerpulseError(f"Each item of `{name}` must be a label or a flat list of labels.") from None
        distinct = [self._set(item) for item in places]
        if len(self._values) > _MOST_CODES:
            raise PeerpulseError(
                f"`{name}` has over {_MOST_CODES:,} different labels. Give labels, not scores or texts."
            )
        return pl.Series(name, distinct, pl.List(pl.String)).gather(pl.Series(order, dtype=pl.UInt32))

    def codes(self) -> list[str]:
        if not self._values:
            raise PeerpulseError("Every label is blank.")
        return pl.Series(list(self._values)).gather(self._originals().arg_sort()).to_list()

    def restore(self, codes: pl.Series) -> pl.Series:
        return codes.replace_strict(list(self._values), self._originals())

    def _originals(self) -> pl.Series:
        return pl.Series(list(self._values.values()), strict=False)

    def _set(self, item: Any) -> list[str] | None:
        if isinstance(item, tuple):
            self.multiple = True
            return sorted({self._code(value) for value in item})
        return None if item is None or item == "" else [self._code(item)]

    def _code(self, value: Any) -> str:
        value = value.item() if isinstance(value, np.generic) else value
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        self._values.setdefault(str(value), value)
        return str(value)
