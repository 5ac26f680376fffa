"""How many independent documents use a topic in each period, alone or in company."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from peerpulse.topics.assign import Tally
from peerpulse.topics.corpus import count_voices

SOURCES = 5  # no author or thread counts for more in a topic than its fifth busiest


@dataclass(frozen=True)
class Series:
    counts: np.ndarray  # by period
    clustering: float  # Kish's design effect of threads that run over several periods


class Usage:
    """The evidence in a tally, over the periods that have any. Periods without data are not part of any series."""

    def __init__(self, tally: Tally) -> None:
        periods = tally.periods.filter(pl.col("evidence") > 0).sort("period")
        self.times = periods["period"].to_list()
        self.totals = periods["evidence"].to_numpy().astype(float)
        uses = tally.uses.with_columns(period=periods["period"].search_sorted(tally.uses["period"]))
        self._uses = {topic: rows for (topic,), rows in uses.partition_by("topic", as_dict=True).items()}
        self._documents = int(tally.uses["document"].to_numpy().max(initial=0)) + 1
        self.topics: list[int] = sorted(self._uses)
        self._raw = {
            topic: np.bincount(rows["period"].to_numpy(), rows["weight"].to_numpy(), len(self.totals))
            for topic, rows in self._uses.items()
        }

    def of(self, topic: int, without: int | None = None) -> Series:
        """The documents that use `topic`; with `without`, only those in which that other topic plays no real part."""
        uses = self._alone(topic, without)
        weights = uses["weight"].to_numpy().astype(float)
        threads, authors = (np.unique(uses[name].to_numpy(), return_inverse=True)[1] for name in ("thread", "author"))
        weights = _capped(_capped(weights, threads), authors)
        by_thread = np.bincount(threads, weights)
        clustering = (by_thread**2).sum() / max(by_thread.sum(), 1)
        return Series(np.bincount(uses["period"].to_numpy(), weights, len(self.totals)), float(clustering))

    def company(self) -> dict[tuple[int, int], np.ndarray]:
        """For (topic, other): in each period, the documents of `topic` that `other` accompanies, if ever five do."""
        uses = {topic: {name: rows[name].to_numpy() for name in rows.columns} for topic, rows in self._uses.items()}
        result = {}
        for other in self.topics:
            shares = self._shares(other)
            for topic in self.topics:
                both = _accompanied(uses[topic], shares)
                if topic != other and both.sum() >= SOURCES:
                    periods, weights = uses[topic]["period"][both], uses[topic]["weight"][both]
                    result[topic, other] = np.bincount(periods, weights, len(self.totals)).astype(np.float32)
        return result

    def raw(self, topic: int) -> np.ndarray:
        """The documents that use `topic` in each period, with no author or thread capped."""
        return self._raw[topic]

    def authors(self, topic: int, without: int | None, periods: slice) -> int:
        uses = self._alone(topic, without).filter(pl.col("period").is_between(periods.start, periods.stop - 1))
        return int(uses.select(count_voices(pl.col("author"))).item())

    def _alone(self, topic: int, without: int | None) -> pl.DataFrame:
        uses = self._uses[topic]
        return uses if without is None else uses.filter(~_accompanied(uses, self._shares(without)))

    def _shares(self, topic: int) -> np.ndarray:
        shares = np.zeros(self._documents, np.float32)
        shares[self._uses[topic]["document"].to_numpy()] = self._uses[topic]["share"].to_numpy()
        return shares


def _accompanied(uses: pl.DataFrame | dict[str, np.ndarray], others: np.ndarray) -> np.ndarray:
    return 3 * others[np.asarray(uses["document"])] >= np.asarray(uses["share"])


def _capped(weights: np.ndarray, sources: np.ndarray) -> np.ndarray:
    totals = np.bincount(sources, weights)
    cap = np.sort(totals)[-SOURCES] if len(totals) >= SOURCES else 0
    return weights * np.minimum(1, cap / np.maximum(totals, 1e-12))[sources]
