"""Labels, one or several to an item, as a table of flags."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from peerpulse.errors import PeerpulseError
from peerpulse.inputs import as_list

_SEVERAL = (list, tuple, set, frozenset, np.ndarray)
MOST_CODES = 1_000


@dataclass(frozen=True)
class Targets:
    """`flags` has a row per item and a column per code. Unless `multiple`, each row has exactly one flag."""

    codes: list[Any]
    flags: np.ndarray
    multiple: bool

    def __len__(self) -> int:
        return len(self.flags)

    def __getitem__(self, rows: np.ndarray) -> "Targets":
        return Targets(self.codes, self.flags[rows], self.multiple)

    def labels(self) -> list[Any]:
        """A code for each item, or a list of codes if `multiple`."""
        if self.multiple:
            return [[code for code, has in zip(self.codes, row, strict=True) if has] for row in self.flags.tolist()]
        return [self.codes[column] for column in self.flags.argmax(axis=1).tolist()]


def as_targets(labels: Any, codes: Sequence[Any] | None = None) -> Targets:
    """Read labels that are each a value, or a list of values. The codes are those that occur, unless given."""
    items = as_list(labels, "labels")
    multiple = any(isinstance(item, _SEVERAL) for item in items)
    lists = [as_list(item, "labels") if isinstance(item, _SEVERAL) else [item] for item in items]
    for position, item in enumerate(lists):
        if not all(isinstance(code, str | int | float | np.generic) for code in item):
            raise PeerpulseError(
                f"Label {position} is {items[position]!r}, not a string, a number or a list of them."
                " Leave out items that have no label; an empty list means that no code applies."
            )
    found = {code.item() if isinstance(code, np.generic) else code for item in lists for code in item}
    if len({isinstance(code, str) for code in found}) > 1:
        raise PeerpulseError("The labels mix strings and numbers. Use one kind.")
    if len(found) > MOST_CODES:
        raise PeerpulseError(f"The labels have {len(found):,} codes; the limit is {MOST_CODES:,}. Are they labels?")
    columns = {code: column for column, code in enumerate(sorted(found) if codes is None else codes)}
    if unknown := sorted(found - columns.keys()):
        raise PeerpulseError(f"The label {unknown[0]!r} is not one of the codes: {', '.join(map(str, columns))}.")
    flags = np.zeros((len(lists), len(columns)), bool)
    for row, item in enumerate(lists):
        flags[row, [columns[code] for code in item]] = True
    return Targets(list(columns), flags, multiple)
