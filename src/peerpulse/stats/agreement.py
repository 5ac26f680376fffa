"""How well coders agree: raw agreement, Cohen's kappa and Krippendorff's alpha, overall and for each code.

Both coefficients are 1 - observed / expected disagreement. Each is worked out for every code as a yes-or-no
question, and the overall figure divides the sums over codes. For single choice that is exactly the nominal
coefficient; for multiple choice it is the pooled one (De Vries et al. 2008). With over two coders kappa also sums
over the pairs of coders, which is Conger's (1980) form of Cohen's.

Their intervals come from a Bayesian bootstrap over items with Jeffreys' prior, so that twenty items in perfect
agreement do not give an interval of no width. Raw agreement has Wilson's interval.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import binomtest

from peerpulse.errors import PeerpulseError
from peerpulse.stats.label_sets import LabelSets, packed

OVERALL = "(all codes)"
MEASURES = ("raw", "kappa", "alpha")
_DRAWS, _MOST_CODERS = 1_000, 100
_YES, _BLANK = 1, -1


def agreement(coders: Any, codes: Mapping[str, Sequence[str]] | None = None) -> pl.DataFrame:
    """A row for all codes together and one per `label`: `raw`, `kappa` and `alpha`, each with `_low` and `_high`.

    `coders` is a frame or mapping with a column per coder, or a list of such columns. An answer is a label, a list of
    labels, or blank. `items` counts those with two answers or more, which alone say anything, and `chosen` those of
    them to which someone gave the code. A coefficient is null where it is undefined, as when every answer is the
    same. `codes` gives the labels that count towards each code.

    >>> agreement([[1, 1, 2], [1, 1, None], [None, 1, 2]])["alpha"][0]
    1.0
    """
    named = hasattr(coders, "columns") or isinstance(coders, Mapping)
    columns = [coders[name] for name in getattr(coders, "columns", coders)] if named else list(coders)
    if not 2 <= len(columns) <= _MOST_CODERS:
        raise PeerpulseError(f"Agreement needs 2 to {_MOST_CODERS} coders, not {len(columns):,}.")
    sets = LabelSets()
    answers = [sets.read(column, f"coder {place}") for place, column in enumerate(columns, 1)]
    if len(lengths := {len(column) for column in answers}) > 1:
        raise PeerpulseError(f"The coders have {min(lengths):,} to {max(lengths):,} answers. Fill gaps with None.")
    shared = pl.DataFrame(answers).filter(pl.sum_horizontal(pl.all().is_not_null()) > 1)
    if shared.is_empty():
        raise PeerpulseError("No item has a label from two coders, so there is no agreement to measure.")

    patterns = _Patterns(shared)
    labels = sets.codes()
    pooled = sum(patterns.disagreement([label], prior=min(1, 2 / len(labels))) for label in labels)
    rows = [_row(OVERALL, len(shared), len(shared), patterns.raw(None), np.asarray(pooled))]
    for code, family in (codes or {label: [label] for label in labels}).items():
        rows.append(
            _row(code, len(shared), patterns.chosen(family), patterns.raw(family), patterns.disagreement(family))
        )
    figures = {f"{name}{end}": pl.Float64 for name in MEASURES for end in ("", "_low", "_high")}
    return pl.DataFrame(rows, {"label": pl.String, "items": pl.Int64, "chosen": pl.Int64} | figures, orient="row")


class _Patterns:
    """Items that got the same answers are one pattern, with a weight in the data and in each draw."""

    def __init__(self, answers: pl.DataFrame) -> None:
        patterns = answers.group_by(pl.all(), maintain_order=True).len()
        self._answers, self._counts = patterns.drop("len"), patterns["len"].to_numpy().astype(float)
        self._given = self._answers.select(pl.all().is_not_null()).to_numpy()
        overlap = np.triu((self._given.T * self._counts) @ self._given, 1)
        self._first, self._second = np.nonzero(overlap)
        # The prior is four made-up items, one for each way that the two closest coders can answer yes or no.
        self._prior = np.full((4, answers.width), _BLANK)
        self._prior[:, np.unravel_index(overlap.argmax(), overlap.shape)] = [(0, 0), (0, 1), (1, 0), (1, 1)]
        self._rng = np.random.default_rng(0)
        self._weights = np.vstack([self._counts, self._rng.gamma(self._counts, size=(_DRAWS, len(self._counts)))])

    def chosen(self, family: Sequence[str]) -> int:
        return int(self._counts @ (self._votes(family) == _YES).any(axis=1))

    def raw(self, family: Sequence[str] | None) -> float:
        """The mean over items of the share of pairs that answer alike: on one code, or on all."""
        if family is None:
            kinds = (
                pl.concat(self._answers.select(packed(pl.all()).cast(pl.String)).get_columns())
                .rank("dense")
                .fill_null(0)
            )
            answers = kinds.to_numpy().reshape(self._answers.width, -1).T
        else:
            answers = self._votes(family)
        both = self._given[:, self._first] & self._given[:, self._second]
        alike = both & (answers[:, self._first] == answers[:, self._second])
        return float(np.average(alike.sum(axis=1) / both.sum(axis=1), weights=self._counts))

    def disagreement(self, family: Sequence[str], prior: float = 1) -> np.ndarray:
        """Observed and expected disagreement, for kappa and for alpha: 2 x 2 x (the data, then each draw)."""
        votes = np.vstack([self._votes(family), self._prior])
        made_up = np.vstack([np.zeros(4), self._rng.gamma(prior / 2, size=(_DRAWS, 4))])
        yes, given = votes == _YES, votes != _BLANK

        def total(values: np.ndarray) -> np.ndarray:
            return self._weights @ values[:-4] + made_up @ values[-4:]

        both = given[:, self._first] & given[:, self._second]
        first, second = yes[:, self._first] & both, yes[:, self._second] & both
        n, a, b = total(both), total(first), total(second)
        kappa = total((first != second).sum(axis=1)), ((a * (n - b) + b * (n - a)) / n).sum(axis=1)

        answers, ayes = given.sum(axis=1), yes.sum(axis=1)
        noes = answers - ayes
        alpha = total(ayes * noes / (answers - 1)), total(ayes) * total(noes) / np.maximum(total(answers) - 1, 1)
        return np.array([kappa, alpha])

    def _votes(self, family: Sequence[str]) -> np.ndarray:
        has = pl.all().list.eval(pl.element().is_in(family)).list.any()
        return self._answers.select(has.cast(pl.Int8).fill_null(_BLANK)).to_numpy()


def _row(label: str, items: int, chosen: int, raw: float, disagreement: np.ndarray) -> list[Any]:
    limits = binomtest(round(raw * items), items).proportion_ci(method="wilson")
    row = [label, items, chosen, raw, min(limits.low, raw), max(limits.high, raw)]
    for observed, expected in disagreement:
        if expected[0] == 0:
            row += [None] * 3
            continue
        value, *draws = 1 - observed / expected
        low, high = np.quantile(draws, [0.025, 0.975])
        row += [value, min(max(low, -1), value), max(high, value)]
    return row
