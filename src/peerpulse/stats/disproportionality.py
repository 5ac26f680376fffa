"""Which symptoms are mentioned with a drug by more authors than would be expected."""

import numpy as np
import polars as pl

from peerpulse.stats.discoveries import LEVEL, benjamini_hochberg

# Among very many authors, even what the strata leave of their talkativeness is significant, at ratios near 1.
LEAST_RATIO = 2
_Z = 1.959964
_PAIR = ["drug", "symptom"]


def disproportionality(drugs: pl.DataFrame, symptoms: pl.DataFrame, fewest: int) -> pl.DataFrame:
    """Compare rows of `author`, `post` and `drug` with rows of `author`, `post` and `symptom`.

    A row per pair that `fewest` authors have in one post: `authors`, `drug_authors`, `expected`, the reporting odds
    `ratio` with its 95% interval from `low` to `high`, `q`, and whether it is `raised`.

    An author counts once. The drug's authors, in their posts that name it, are set against all other authors. Some
    people mention everything, so authors are compared only with those who mention as many different symptoms
    (Mantel and Haenszel 1959).
    """
    takers = drugs.select("author", "drug").unique()
    said = symptoms.select("author", "symptom").unique().with_columns(stratum=pl.len().over("author"))
    together = drugs.join(symptoms.drop("author"), on="post").select("author", *_PAIR).unique()
    together = together.with_columns(stratum=pl.len().over("author", "drug"))
    pairs = together.group_by(_PAIR).agg(authors=pl.len()).filter(pl.col("authors") >= fewest)
    takers_by_drug = takers.group_by("drug").agg(drug_authors=pl.len())
    sums = _sums(_strata(pairs.select(_PAIR), together, takers, said))
    found = pairs.join(takers_by_drug, on="drug").join(sums, on=_PAIR)

    # Pairs that are too rare to list were looked at too, so they count among the tests.
    common_symptoms = int((said["symptom"].value_counts()["count"] >= fewest).sum())
    tests = int((takers_by_drug["drug_authors"] >= fewest).sum()) * common_symptoms
    p_values = _upper_tail(*(found[name].to_numpy().astype(float) for name in ("authors", "expected", "variance")))
    q = np.minimum(1, benjamini_hochberg(p_values) * tests / max(1, len(found)))
    ratio, spread = pl.col("ratio"), (_Z * pl.col("error")).exp()
    return (
        found.select(*_PAIR, "authors", "drug_authors", "expected", ratio, low=ratio / spread, high=ratio * spread, q=q)
        .with_columns(raised=(pl.col("q") <= LEVEL) & (pl.col("low") > 1) & (ratio >= LEAST_RATIO))
        .sort("raised", "low", *_PAIR, descending=[True, True, False, False])
    )


def _strata(pairs: pl.DataFrame, together: pl.DataFrame, takers: pl.DataFrame, said: pl.DataFrame) -> pl.DataFrame:
    """A two-by-two table for each pair and stratum: `a` and `b` name the drug, `a` and `c` the symptom."""
    takers = takers.join(pairs, on="drug", how="semi")
    speakers = said.unique("author").drop("symptom")
    counted: dict[str, tuple[pl.DataFrame | pl.LazyFrame, list[str]]] = {
        "a": (together, _PAIR),
        "symptom_all": (said, ["symptom"]),
        "symptom_takers": (
            takers.lazy().join(said.lazy(), on="author").join(pairs.lazy(), on=_PAIR, how="semi"),
            _PAIR,
        ),
        "all": (speakers, []),
        "takers": (takers.join(speakers, on="author"), ["drug"]),
    }
    cells = pairs.join(together.unique(["author", "drug"]).group_by("drug", "stratum").len("exposed"), on="drug")
    for name, (rows, keys) in counted.items():
        counts = rows.lazy().group_by(*keys, "stratum").len(name).collect(engine="streaming")
        cells = cells.join(counts, on=[*keys, "stratum"], how="left")
    cells = cells.with_columns(pl.col("exposed", *counted).fill_null(0).cast(pl.Float64))
    c = pl.col("symptom_all") - pl.col("symptom_takers")
    return cells.select(*_PAIR, "a", b=pl.col("exposed") - pl.col("a"), c=c, d=pl.col("all") - pl.col("takers") - c)


def _sums(strata: pl.DataFrame) -> pl.DataFrame:
    """The common odds ratio and the standard error of its log (Robins, Breslow and Greenland 1986).

    One more stratum, with a half in each cell, keeps both finite when nobody else mentions the symptom.
    """
    a, b, c, d = (pl.col(name) for name in "abcd")
    n = a + b + c + d
    tested = strata.group_by(_PAIR).agg(
        expected=((a + b) * (a + c) / n).sum(),
        variance=((a + b) * (c + d) * (a + c) * (b + d) / (n**2 * (n - 1).clip(1))).sum(),
    )
    halves = tested.select(*_PAIR, *(pl.lit(0.5).alias(name) for name in "abcd"))
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    variance = (p * r).sum() / r.sum() ** 2 + (p * s + q * r).sum() / (r.sum() * s.sum()) + (q * s).sum() / s.sum() ** 2
    ratios = pl.concat([strata, halves]).group_by(_PAIR).agg(ratio=r.sum() / s.sum(), error=(variance / 2).sqrt())
    # Threads add in any order, which would show in the last digits.
    return tested.join(ratios, on=_PAIR).with_columns(pl.col(pl.Float64).round_sig_figs(9))


def _upper_tail(observed: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The chance of so many authors or more, from the binomial with this mean and variance.

    The usual normal approximation is far too bold where under one author is expected.
    """
    from scipy.special import betainc

    chance = np.clip(1 - variance / mean, 1e-9, 1 - 1e-9)
    tail = betainc(observed, np.maximum(mean / chance - observed + 1, 1), chance)
    return np.where((variance > 0) & (observed > mean), tail, 1.0)
