"""Which items train and which test."""

from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.stats.folds import Fold, group_numbers, make_folds
from peerpulse.stats.targets import as_targets

KINDS = ("grouped", "stratified", "holdout", "across")
#: Columns that say whose an item is, in the order in which they are taken for the intervals' clusters.
GROUPS = ("person", "subject", "author", "group", "thread_id")
_HOLDOUT_SLICES = 20


@dataclass(frozen=True)
class Protocol:
    """Under every kind, no text is both trained on and tested.

    `holdout` follows a column `split` if there is one, and otherwise draws a `test_share` of the groups. `across`
    tests each value of `column` (or those in `test`) on a model of the others (or of those in `train`). `within` runs
    the whole protocol apart for each value of a column.
    """

    kind: str = "grouped"
    folds: int = 5
    test_share: float = 0.2
    groups: list[str] = field(default_factory=list)
    column: str = "community"
    train: list[str] = field(default_factory=list)
    test: list[str] = field(default_factory=list)
    within: str = ""

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise PeerpulseError(f"There is no protocol {self.kind!r}. Choose from: {', '.join(KINDS)}.")
        if not 2 <= self.folds <= 100 or not 0.05 <= self.test_share <= 0.9:
            raise PeerpulseError("A protocol needs 2 to 100 folds, and a test_share from 0.05 to 0.9.")

    def kept_apart(self, items: pl.DataFrame) -> list[str]:
        """The columns of which no value is on both sides of a split."""
        if self.kind == "stratified":
            return []
        usual = ("thread_id",) if self.kind == "across" else GROUPS
        return [filled(items, name).name for name in self.groups] or [c for c in usual if _has(items, c)]

    def split(self, items: pl.DataFrame, seed: int) -> list[Fold]:
        if not self.within:
            return self._split(items, seed)
        values = filled(items, self.within)
        parts = [np.flatnonzero(values.eq_missing(value)) for value in values.drop_nulls().unique().sort()]
        return [Fold(rows[train], rows[test]) for rows in parts for train, test in self._split(items[rows], seed)]

    def description(self, items: pl.DataFrame) -> str:
        apart = f", with no {' or '.join(kept)} on both sides" if (kept := self.kept_apart(items)) else ""
        if self.kind == "across":
            others, tested = ", ".join(self.train) or "the others", ", ".join(self.test) or "each in turn"
            how = f"across {self.column}: tested on {tested}, trained on {others}"
        elif self.kind == "holdout":
            how = "the table's own test split" if _has(items, "split") else f"a {self.test_share:.0%} hold-out"
        else:
            how = f"stratified {self.folds}-fold cross-validation"
        return how + apart + (f", within each {self.within}" if self.within else "")

    def _split(self, items: pl.DataFrame, seed: int) -> list[Fold]:
        groups = group_numbers(items.select(pl.col("text").str.to_lowercase(), *self.kept_apart(items)), len(items))
        if self.kind == "across":
            return self._across(filled(items, self.column), groups)
        if self.kind == "holdout" and _has(items, "split"):
            tested = _among(items["split"], ["test"])
            return [_apart(~tested, tested, groups)]
        flags = as_targets(items["label"]).flags
        if self.kind != "holdout":
            return make_folds(flags, groups, self.folds, seed)
        slices = make_folds(flags, groups, _HOLDOUT_SLICES, seed)
        order = np.random.default_rng(seed).permutation(len(slices))
        taken = [slices[each] for each in order[: max(1, round(self.test_share * len(slices)))]]
        train, test = zip(*taken, strict=True)
        return [Fold(reduce(np.intersect1d, train), np.sort(np.concatenate(test)))]

    def _across(self, values: pl.Series, groups: np.ndarray) -> list[Fold]:
        trained = _among(values, self.train) if self.train else values.is_not_null().to_numpy()
        tested = self.test or [value for value in values.drop_nulls().unique().sort() if value not in self.train]
        if not tested:
            raise PeerpulseError(f"Every {self.column} is in `train`, so none is left to test on.")
        return [_apart(trained, _among(values, [value]), groups) for value in tested]


def clusters(items: pl.DataFrame, protocol: Protocol) -> np.ndarray:
    """Items that are not independent of each other share a number."""
    column = next((name for name in (*protocol.groups, *GROUPS) if _has(items, name)), None)
    return group_numbers(items[column] if column else None, len(items))[0]


def filled(items: pl.DataFrame, column: str) -> pl.Series:
    if not _has(items, column):
        others = ", ".join(name for name in items.columns if _has(items, name) and name not in ("text", "label"))
        raise PeerpulseError(f"It needs a column {column!r}. Add one, or name one of: {others}.")
    return items[column].cast(pl.String)


def _has(items: pl.DataFrame, column: str) -> bool:
    return column in items and bool(items[column].count())


def _among(values: pl.Series, wanted: list[str]) -> np.ndarray:
    if missing := [value for value in wanted if value not in values]:
        known = ", ".join(values.drop_nulls().unique().sort().head(12))
        raise PeerpulseError(f"No labelled item has {missing[0]!r} as its {values.name}. They have: {known}.")
    return values.is_in(wanted).fill_null(False).to_numpy()


def _apart(train: np.ndarray, test: np.ndarray, groups: np.ndarray) -> Fold:
    tied = np.any([np.isin(row, row[test]) for row in groups], axis=0)
    return Fold(np.flatnonzero(train & ~tied), np.flatnonzero(test))
