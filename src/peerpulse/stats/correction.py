"""The corrected share of one code in every group, and its interval.

The classifier splits the items in two: those that it gives the code (a share P) and the rest. The coded sample shows
how often the code truly applies in each, p1 and p0, and the estimate is P p1 + (1 - P) p0. That is post-stratification,
and for a yes-or-no prediction it equals prediction-powered inference at its best weight, so a poor classifier costs
precision but brings no bias.

p1 and p0 each get a Korn-Graubard interval (Clopper-Pearson at the effective sample size), which keeps its width when
a code is never seen. The two are joined by recovering variances from their limits (MOVER, Zou and Donner 2008).
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import betaincinv, stdtrit

from peerpulse.stats.label_sets import unpacked

_TAIL = 0.025


class Correction:
    """Arrays have an entry per group, unless they are named for rows or clusters. A cluster lies in one group."""

    def __init__(self, cells: pl.DataFrame, sample: pl.DataFrame, groups: int) -> None:
        """`cells` counts the population's items in `len`; both frames number their group in `place`."""
        self._groups = groups
        both = pl.concat(rows.select("place", "cluster") for rows in (cells, sample))
        pairs = both.select(pl.col("cluster").rank("dense").cast(pl.Int64) * groups + pl.col("place")).to_series()
        index = (pairs.rank("dense") - 1).to_numpy()
        self._cell_cluster, self._row_cluster = index[: len(cells)], index[len(cells) :]
        self._cluster_group = np.zeros(len(index) and index.max() + 1, np.intp)
        self._cluster_group[index] = both["place"]
        self._true, self._row_weight = sample["labels"], sample["weight"].to_numpy()

        kinds = cells.select(pl.col("predicted").unique()).with_row_index("kind")
        self._cell_kind = (
            cells.select("predicted").join(kinds, on="predicted", maintain_order="left")["kind"].to_numpy()
        )
        self._kinds, self._guessed = (
            rows.select(unpacked(pl.col("predicted"))).to_series() for rows in (kinds, sample)
        )
        self._cell_items = cells["len"].to_numpy()
        self._cell_reached = self._cell_items * ~cells["unreached"].to_numpy()
        self._cluster_reached = self._clusters(self._cell_cluster, self._cell_reached)
        self._reached = self._total(self._cluster_reached)
        self.items = self._total(self._clusters(self._cell_cluster, self._cell_items)).astype(np.int64)
        self.coded = np.bincount(sample["place"].to_numpy(), minlength=groups)
        self.unreached = 1 - self._reached / self.items
        self._critical = _t(self._effective_clusters(self._cluster_reached))

    def of(self, family: Sequence[str]) -> dict[str, np.ndarray]:
        """The figures of a code that applies when any of these labels does."""
        cell_has = _has(self._kinds, family)[self._cell_kind]
        raw = self._total(self._clusters(self._cell_cluster, self._cell_items * cell_has))
        cluster_given = self._clusters(self._cell_cluster, self._cell_reached * cell_has)
        given = self._total(cluster_given)
        share = _ratio(given, self._reached)
        guessed, true = _has(self._guessed, family), _has(self._true, family)
        p1, low1, high1, errors1, seen = self._rate(guessed, true, unseen=1.0)
        p0, low0, high0, errors0, _ = self._rate(~guessed, true, unseen=0.0)
        estimate = share * p1 + (1 - share) * p0

        # Each cluster's part in the estimate's error: through P, p1 and p0. An author who writes much on a code
        # raises all three at once, so the products of the parts count as well as their squares.
        at = self._cluster_group
        parts = [
            _ratio(p1 - p0, self._reached)[at] * (cluster_given - share[at] * self._cluster_reached),
            share[at] * errors1,
            (1 - share)[at] * errors0,
        ]
        products = 2 * self._total(parts[0] * (parts[1] + parts[2]) + parts[1] * parts[2])
        shared = self._critical**2 * (self._total(parts[0] ** 2) + products.clip(0))
        low = estimate - np.sqrt((share * (p1 - low1)) ** 2 + ((1 - share) * (p0 - low0)) ** 2 + shared)
        high = estimate + np.sqrt((share * (high1 - p1)) ** 2 + ((1 - share) * (high0 - p0)) ** 2 + shared)

        # Nothing is known of unreached items: the estimate takes them to be like the rest, but the limits do not.
        reached = 1 - self.unreached
        return {
            "raw": raw / self.items,
            "estimate": estimate,
            "low": reached * low.clip(0, 1),
            "high": reached * high.clip(0, 1) + self.unreached,
            "precision": np.where(seen, p1, np.nan),
            "recall": np.where((estimate > 0) & (seen | (given == 0)), _ratio(share * p1, estimate), np.nan),
        }

    def _rate(self, chosen: np.ndarray, true: np.ndarray, *, unseen: float) -> tuple[np.ndarray, ...]:
        """How often the code applies among some sampled rows: the rate, its limits, each cluster's part in its error,
        and whether there is any such row."""
        row_weight, at = self._row_weight * chosen, self._cluster_group
        cluster_weight, cluster_hits = (self._clusters(self._row_cluster, w) for w in (row_weight, row_weight * true))
        weight = self._total(cluster_weight)
        seen = weight > 0
        rate = np.where(seen, _ratio(self._total(cluster_hits), weight), unseen)
        errors = _ratio(cluster_hits - rate[at] * cluster_weight, weight[at])

        rows = _ratio(weight**2, self._total(self._clusters(self._row_cluster, row_weight**2)))  # Kish's size
        clusters = self._effective_clusters(cluster_weight)
        variance = self._total(errors**2) * _ratio(clusters * (rows - 1), (clusters - 1) * rows)
        size = np.minimum(rows, _ratio(rate * (1 - rate), variance)) * (_t(rows) / _t(clusters)) ** 2
        # At worst an author's items are all alike, and at a rate of 0 or 1 nothing shows that they are not.
        size = np.maximum(size, clusters)
        hits, misses = rate * size, (1 - rate) * size
        low = np.where(hits > 0, betaincinv(hits, misses + 1, _TAIL), 0)
        high = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - _TAIL), 1)
        return rate, low, high, errors, seen

    def _effective_clusters(self, cluster_weight: np.ndarray) -> np.ndarray:
        return _ratio(self._total(cluster_weight) ** 2, self._total(cluster_weight**2))

    def _clusters(self, cluster: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.bincount(cluster, values, len(self._cluster_group))

    def _total(self, cluster_values: np.ndarray) -> np.ndarray:
        return np.bincount(self._cluster_group, cluster_values, self._groups)


def _has(labels: pl.Series, family: Sequence[str]) -> np.ndarray:
    return labels.list.eval(pl.element().is_in(family)).list.any().to_numpy()


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros(len(above)), where=below > 0)


def _t(size: np.ndarray) -> np.ndarray:
    return stdtrit(np.maximum(size - 1, 1), 1 - _TAIL)
