"""When does a count start or stop? Change points in binomial series, with the search allowed for.

A series is the number of documents in each period that use a topic, out of all documents. It is cut into stretches of
constant rate by optimal partitioning (Jackson et al. 2005). A cut must raise the quasi-binomial likelihood by so much
that the false discovery rate among series is `LEVEL` (Benjamini and Hochberg 1995), after a Bonferroni correction for
the dates tried. Where nothing changes, chance therefore gives a cut in fewer than `LEVEL` of corpora.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import erfc, sqrt
from statistics import NormalDist

import numpy as np

LEVEL = 0.05
#: A topic is absent where it is in at most 2% of documents and an eighth as common as is usual for it. A smaller change
#: is a rise or a fall, however significant. Absent cannot mean zero: a few documents always get the wrong topic.
ABSENT_SHARE, ABSENT_RATIO = 0.02, 8


@dataclass(frozen=True)
class Change:
    """The series starts or stops at period `at`, between stretches that begin at `first` and stop before `end`."""

    starts: bool
    first: int
    at: int
    end: int
    rate: float  # on the side where the series is present
    p: float  # adjusted for the search

    def side(self, *, after: bool) -> slice:
        return slice(self.at, self.end) if after else slice(self.first, self.at)


def find_changes(
    counts: np.ndarray, totals: np.ndarray, clustering: np.ndarray, slack: float = 1
) -> list[list[Change]]:
    """The starts and stops of each row of `counts` (series x periods), out of `totals` documents per period.

    `clustering` is each series' least variance, as a multiple of the binomial's. `slack` multiplies the rates that
    count as absent.
    """
    if counts.shape[1] < 2:
        return [[] for _ in counts]
    dispersion = np.maximum(_dispersion(counts, totals), clustering)
    tests = counts.size / max(_discoveries(counts, totals, dispersion), 1)
    critical = NormalDist().inv_cdf(LEVEL / tests / 2) ** 2
    cuts = _partition(counts, totals, dispersion * critical / 2)
    return [_changes(row, totals, cuts[i], dispersion[i], tests, slack) for i, row in enumerate(counts)]


def adjusted_p(hits: np.ndarray, totals: np.ndarray, dispersion: float, tests: float) -> float:
    """Could these two rates be one? A G-test, scaled by the dispersion and multiplied by the number of tests."""
    deviance = 2 * (_log_likelihood(hits, totals).sum() - _log_likelihood(hits.sum(), totals.sum()))
    return min(1.0, tests * erfc(sqrt(max(deviance, 0) / dispersion / 2)))


def _changes(
    counts: np.ndarray, totals: np.ndarray, cuts: list[int], dispersion: float, tests: float, slack: float
) -> list[Change]:
    if len(cuts) == 2:
        return []
    hits, documents = np.add.reduceat(counts, cuts[:-1]), np.add.reduceat(totals, cuts[:-1])
    rates = hits / documents
    present = rates > slack * min(ABSENT_SHARE, np.average(rates, weights=hits) / ABSENT_RATIO)
    turns = np.flatnonzero(np.diff(present)) + 1
    edges = [0, *(cuts[turn] for turn in turns), len(counts)]
    changes = []
    for turn, ((first, at), (_, end)) in zip(turns, pairwise(pairwise(edges)), strict=True):
        sides, sizes = (np.array([row[first:at].sum(), row[at:end].sum()]) for row in (counts, totals))
        off, on = (sides / [at - first, end - at])[:: 1 if present[turn] else -1]
        low, high = np.sort(sides / sizes)
        # A topic that is only drowned out by a flood of other posts has not stopped.
        if (p := adjusted_p(sides, sizes, dispersion, tests)) < LEVEL and on >= 2 * off and high >= 4 * low:
            changes.append(Change(bool(present[turn]), first, at, end, float(high), p))
    return changes


def _discoveries(counts: np.ndarray, totals: np.ndarray, dispersion: np.ndarray) -> int:
    """How many series have a single best cut that passes Benjamini and Hochberg's test."""
    hits, documents = counts.cumsum(axis=1), totals.cumsum()
    cut = _log_likelihood(hits[:, :-1], documents[:-1])
    cut += _log_likelihood(hits[:, -1:] - hits[:, :-1], documents[-1] - documents[:-1])
    gains = np.maximum(cut.max(axis=1) - _log_likelihood(hits[:, -1], documents[-1]), 0) / dispersion
    p = np.sort([counts.size * erfc(sqrt(gain)) for gain in gains])
    ranks = np.arange(1, len(p) + 1)
    return int(ranks[p <= LEVEL * ranks].max(initial=0))


def _dispersion(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Variance as a multiple of the binomial's, from neighbouring periods, without the two largest jumps."""
    pooled = (counts[:, 1:] + counts[:, :-1]) / (totals[1:] + totals[:-1])
    variance = pooled * (1 - pooled) * (1 / totals[1:] + 1 / totals[:-1])
    informative = variance > 1e-12
    jumps = np.diff(counts / totals) ** 2 / np.where(informative, variance, np.inf)
    return np.maximum(np.sort(jumps)[:, :-2].sum(axis=1) / np.maximum(informative.sum(axis=1) - 2, 1), 1)


def _partition(counts: np.ndarray, totals: np.ndarray, penalties: np.ndarray) -> list[list[int]]:
    """For each series the edges of the stretches that maximise the log likelihood, less a penalty for each."""
    series, periods = counts.shape
    hits, documents = np.pad(counts.cumsum(axis=1), ((0, 0), (1, 0))), np.append(0, totals.cumsum())
    best, start = np.zeros((series, periods + 1)), np.zeros((series, periods + 1), int)
    for end in range(1, periods + 1):
        scores = best[:, :end] + _log_likelihood(hits[:, [end]] - hits[:, :end], documents[end] - documents[:end])
        start[:, end], best[:, end] = scores.argmax(axis=1), scores.max(axis=1) - penalties
    result = []
    for row in start:
        cuts = [periods]
        while cuts[-1]:
            cuts.append(int(row[cuts[-1]]))
        result.append(cuts[::-1])
    return result


def _log_likelihood(hits: np.ndarray, totals: np.ndarray) -> np.ndarray:
    rate = np.clip(hits / totals, 1e-12, 1 - 1e-12)
    return hits * np.log(rate) + (totals - hits) * np.log1p(-rate)
