"""An experiment's items, with each feature computed once per fold however many learners then use it."""

import json
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.features.base import Matrix
from peerpulse.experiments.protocols import Protocol
from peerpulse.experiments.registry import FEATURES, build
from peerpulse.experiments.trial import Named, Trial
from peerpulse.stats.folds import Fold
from peerpulse.stats.targets import Targets, as_targets
from peerpulse.text.normalise import Normaliser
from peerpulse.text.steps import PRESETS

T = TypeVar("T")
MOST_ITEMS = 200_000
_CACHE_BYTES = 2**30
_MOST_TOKENS = 4_000_000  # 3 GB of MiniLM's vectors


def with_normalised(items: pl.DataFrame, preset: str) -> pl.DataFrame:
    if preset == "none":
        return items.with_columns(normalised="text")
    # TF-IDF makes its own bigrams, and to any other feature they would be noise after the text.
    steps = [step for step in PRESETS[preset] if step != "bigrams"]
    return items.with_columns(normalised=Normaliser(steps=steps)(items["text"]))


def side_by_side(blocks: list[Matrix]) -> Matrix:
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack([sparse.csr_matrix(block) for block in blocks], "csr", np.float32)
    return np.hstack(blocks, dtype=np.float32)


class Bench:
    """`items` has `text` and `label`. Rows are numbered with the labelled ones first; a null label means none."""

    def __init__(self, items: pl.DataFrame) -> None:
        known = pl.col("label").is_not_null()
        self.labelled, self.pool = items.filter(known), items.filter(~known)
        if len(self.labelled) > MOST_ITEMS:
            raise PeerpulseError(
                f"There are {len(self.labelled):,} labels; the limit is {MOST_ITEMS:,}. Take a sample."
            )
        self.truth: Targets = as_targets(self.labelled["label"])
        if len(self.truth.codes) < 2:
            raise PeerpulseError("There is nothing to tell apart: an experiment needs at least two different labels.")
        self.labels = self.truth.flags.argmax(axis=1)
        self._kept: OrderedDict[str, tuple[Any, int]] = OrderedDict()

    def folds(self, trial: Trial) -> list[Fold]:
        key = ("folds", vars(trial.protocol), trial.seed)
        return self.remembered(key, lambda: trial.protocol.split(self.labelled, trial.seed))

    def unlabelled_rows(self, protocol: Protocol, test: np.ndarray) -> np.ndarray:
        """Those that share no text, and nothing that the protocol keeps apart, with a tested item."""
        keys = [pl.col("text").str.to_lowercase(), *map(pl.col, protocol.kept_apart(self.labelled))]
        keys += [pl.col(protocol.column)] * (protocol.kind == "across")
        tested = self.labelled[test]
        tied = pl.any_horizontal(key.is_in(tested.select(key).to_series().implode()).fill_null(False) for key in keys)
        return len(self.labelled) + np.flatnonzero(~self.pool.select(tied).to_series().to_numpy())

    def part(self, normalise: str, *, pool: bool) -> pl.DataFrame:
        items = self.pool if pool else self.labelled
        return self.remembered(("items", normalise, pool), lambda: with_normalised(items, normalise))

    def remembered(self, key: Any, make: Callable[[], T]) -> T:
        """Past a gigabyte, what was used longest ago is let go."""
        name = json.dumps(key, sort_keys=True)
        if name not in self._kept:
            value = make()
            self._kept[name] = value, _bytes(value)
            while len(self._kept) > 1 and sum(size for _, size in self._kept.values()) > _CACHE_BYTES:
                self._kept.popitem(last=False)
        self._kept.move_to_end(name)
        return self._kept[name][0]


@dataclass(frozen=True)
class FoldInputs:
    """What a trial's learners see of any rows, when features may learn from `train` and `unlabelled` alone."""

    bench: Bench
    trial: Trial
    train: np.ndarray
    unlabelled: np.ndarray
    name: Any  # tells this fold from every other

    def feature(self, named: Named) -> Any:
        def learn() -> Any:
            feature = self._new(named)
            rows = np.concatenate([self.train, self.unlabelled]) if feature.reads_unlabelled else self.train
            return feature.learn(self._gather(rows, lambda pool: self._described(named, pool)))

        return self.bench.remembered(("fitted", self._key(named), self.name), learn)

    def of(self, rows: np.ndarray, reads: str, length: int = 0) -> Any:
        if reads == "vectors":
            return side_by_side([self._vectors(named, rows) for named in self.trial.features])
        if reads == "sequences":
            return self._gather(rows, lambda pool: self._sequences(pool, length))
        return self._gather(rows, lambda pool: self._part(pool)[reads].to_numpy())

    def for_sequences(self) -> Any:
        """Only vectors that are trained on the texts need fitting to give sequences."""
        feature = self._new(self.trial.features[0])
        return self.feature(self.trial.features[0]) if feature.reads_unlabelled else feature

    @cached_property
    def column_names(self) -> list[str | None]:
        """None for a column that means nothing alone."""
        names: list[str | None] = []
        for named in self.trial.features:
            own, width = self.feature(named).names(), self._vectors(named, self.train[:1]).shape[1]
            names += [n if named[1]["kind"] == "tfidf" else f"{named[0]}: {n}" for n in own] if own else [None] * width
        return names

    def _vectors(self, named: Named, rows: np.ndarray) -> Matrix:
        def of_part(pool: bool) -> Matrix:
            key = ("vectors", self._key(named), self.name, pool)
            return self.bench.remembered(key, lambda: self.feature(named).vectors(self._described(named, pool)))

        return self._gather(rows, of_part)

    def _sequences(self, pool: bool, length: int) -> np.ndarray:
        feature, items = self.for_sequences(), self._part(pool)
        if items["normalised"].str.count_matches(r"\w+|\S").clip(0, length).cast(pl.Int64).sum() > _MOST_TOKENS:
            raise PeerpulseError(f"The texts have over {_MOST_TOKENS:,} tokens. Lower `length` or `unlabelled`.")
        key = ("sequences", self._key(self.trial.features[0]), feature.reads_unlabelled and self.name, pool, length)
        return self.bench.remembered(key, lambda: feature.sequences(items, length))

    def _described(self, named: Named, pool: bool) -> np.ndarray:
        key = ("described", self._key(named), pool)
        return self.bench.remembered(key, lambda: self._new(named).describe(self._part(pool)))

    def _gather(self, rows: np.ndarray, of_part: Callable[[bool], Any]) -> Any:
        """Unlabelled texts are read only when a row asks for one."""
        if rows.max() < len(self.bench.labelled):
            return of_part(False)[rows]
        parts = [of_part(False), of_part(True)]
        return (sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.concatenate(parts))[rows]

    def _part(self, pool: bool) -> pl.DataFrame:
        return self.bench.part(self.trial.normalise, pool=pool)

    def _new(self, named: Named) -> Any:
        return build(FEATURES, named[1], self.trial.seed)

    def _key(self, named: Named) -> Any:
        return named[1], self.trial.normalise, self.trial.seed


def _bytes(value: Any) -> int:
    if sparse.issparse(value):
        return 2 * value.data.nbytes
    if isinstance(value, np.ndarray):
        return (
            sum(getattr(row, "nbytes", 0) or 8 * len(row) for row in value) if value.dtype == object else value.nbytes
        )
    return sum(each.nbytes for each in getattr(value, "__dict__", {}).values() if isinstance(each, np.ndarray))
