"""The one evaluation routine: predictions for items that a model has not seen, and their scores with 95% intervals."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from peerpulse.stats.folds import Fold
from peerpulse.stats.shares import clustered_shares
from peerpulse.stats.targets import Targets

MEASURES = ("precision", "recall", "f1", "auc")
_DRAWS, _DRAWS_AT_ONCE = 500, 25
_Z = 1.959964


@dataclass(frozen=True)
class Evaluation:
    """A measure that is undefined, such as the precision of a code that is never predicted, is null."""

    per_code: pl.DataFrame  # code, items, and each of MEASURES with its _low and _high
    overall: pl.DataFrame  # measure, value, low, high: accuracy (every code right) and the macro averages
    confusion: pl.DataFrame  # coded, predicted, items; with several codes to an item, also `code`


def cross_validate(folds: Sequence[Fold], fit_and_predict: Callable[[Fold], np.ndarray]) -> np.ndarray:
    """Each fold's output for its test items, joined in the items' own order."""
    joined = np.concatenate([fit_and_predict(fold) for fold in folds])
    return joined[np.argsort(np.concatenate([fold.test for fold in folds]), kind="stable")]


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(_macro(_counted(np.ones((1, len(truth))), truth, predicted)["f1"], truth)[0])


def f1_gain(
    truth: np.ndarray, before: np.ndarray, after: np.ndarray, clusters: np.ndarray, seed: int = 0
) -> tuple[float, float]:
    """How much macro F1 rises from one set of predictions to another, and the paired standard error of that."""
    gains = [
        _macro(_counted(weights, truth, after)["f1"] - _counted(weights, truth, before)["f1"], truth)
        for weights in _reweightings(clusters, seed)
    ]
    return macro_f1(truth, after) - macro_f1(truth, before), float(np.concatenate(gains).std())


def evaluate(
    truth: Targets,
    predicted: np.ndarray,
    probabilities: np.ndarray | None = None,
    *,
    clusters: np.ndarray | None = None,
    seed: int = 0,
) -> Evaluation:
    """Score predicted flags. Items with the same number in `clusters`, such as one author's, count as related.

    Precision, recall and accuracy have Wilson's interval, which stays honest for rare codes. So has F1, by way of
    the share J = tp / (tp + fp + fn), since F1 = 2J / (1 + J). AUC and averages have a bootstrap over clusters.
    """
    flags, predicted = truth.flags, predicted.astype(bool)
    clusters = np.arange(len(flags)) if clusters is None else clusters

    def measured(weights: np.ndarray) -> dict[str, np.ndarray]:
        ranked = {} if probabilities is None else {"auc": _auc(weights, flags, probabilities)}
        return _counted(weights, flags, predicted) | ranked

    point, batches = measured(np.ones((1, len(flags)))), list(map(measured, _reweightings(clusters, seed)))
    draws = {name: np.concatenate([batch[name] for batch in batches]) for name in point}
    hits, jaccard = flags & predicted, _shares(flags & predicted, flags | predicted, clusters)
    columns = {
        "precision": _shares(hits, predicted, clusters),
        "recall": _shares(hits, flags, clusters),
        "f1": 2 * jaccard / (1 + jaccard),
        "auc": np.full_like(jaccard, np.nan),
    }
    if probabilities is not None:
        columns["auc"] = _auc_bounds(point["auc"][0], draws["auc"], flags)
    per_code = pl.DataFrame({"code": truth.codes, "items": flags.sum(axis=0)}).with_columns(
        pl.Series(name + ending, values, nan_to_null=True)
        for name, bounds in columns.items()
        for ending, values in zip(("", "_low", "_high"), bounds, strict=True)
    )

    right = (flags == predicted).all(axis=1, keepdims=True)
    rows = [("accuracy", *_shares(right, np.ones_like(right), clusters)[:, 0])]
    for name, values in point.items():
        scored = flags & ~np.isnan(values) if name == "auc" else flags
        value, (low, high) = _macro(values, scored)[0], np.quantile(_macro(draws[name], scored), [0.025, 0.975])
        rows.append((f"macro_{name}", value, min(low, value), max(high, value)))
    overall = pl.DataFrame(rows, ["measure", "value", "low", "high"], orient="row").fill_nan(None)
    return Evaluation(per_code, overall, confusion(truth, predicted))


def confusion(truth: Targets, predicted: np.ndarray) -> pl.DataFrame:
    """Counts of every pair of codes; with several codes to an item, a yes-or-no table for each code."""
    flags, codes = truth.flags, truth.codes
    if truth.multiple:
        answers = {"yes": True, "no": False}
        cells = [
            (code, coded, guessed, int(((flags[:, column] == a) & (predicted[:, column] == b)).sum()))
            for column, code in enumerate(codes)
            for coded, a in answers.items()
            for guessed, b in answers.items()
        ]
        return pl.DataFrame(cells, ["code", "coded", "predicted", "items"], orient="row")
    counts = (flags.T.astype(float) @ predicted).astype(np.int64).ravel()
    return pl.DataFrame({"coded": [c for c in codes for _ in codes], "predicted": codes * len(codes), "items": counts})


def _reweightings(clusters: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    """Rubin's (1981) Bayesian bootstrap: no item's weight is ever zero, so no draw loses a rare code."""
    random, (names, cluster) = np.random.default_rng(seed), np.unique(clusters, return_inverse=True)
    for _ in range(_DRAWS // _DRAWS_AT_ONCE):
        yield random.standard_exponential((_DRAWS_AT_ONCE, len(names)))[:, cluster]


def _counted(weights: np.ndarray, truth: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
    """A row per weighting and a column per code. What is undefined counts as 0 in an average."""
    hits, coded, guessed = (weights @ flags for flags in (truth & predicted, truth, predicted))
    totals = {"precision": guessed, "recall": coded, "f1": (coded + guessed) / 2}
    return {name: np.divide(hits, total, out=np.zeros_like(hits), where=total > 0) for name, total in totals.items()}


def _macro(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    present = truth.any(axis=0)
    return values[:, present].mean(axis=1) if present.any() else np.full(len(values), np.nan)


def _shares(counted: np.ndarray, among: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Three rows, for the share and its bounds, and a column per code."""
    items, codes = np.nonzero(among)
    rows = pl.DataFrame({"code": codes, "cluster": clusters[items], "hit": counted[items, codes]})
    shares = clustered_shares(rows, {"hit": pl.col("hit")}, pl.col("hit").is_not_null(), by=["code"], cluster="cluster")
    result = np.full((3, among.shape[1]), np.nan)
    result[:, shares["code"].to_numpy()] = shares["share", "low", "high"].to_numpy().T
    return result


def _auc(weights: np.ndarray, truth: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The chance that an item with the code outscores one without, a tie counting half."""
    result = np.full((len(weights), truth.shape[1]), np.nan)
    for code in np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0)):
        score, having, others = scores[:, code], np.flatnonzero(truth[:, code]), np.flatnonzero(~truth[:, code])
        others = others[np.argsort(score[others])]
        below = np.pad(np.cumsum(weights[:, others], axis=1), ((0, 0), (1, 0)))
        under, up_to = (np.searchsorted(score[others], score[having], side) for side in ("left", "right"))
        beaten = (weights[:, having] * (below[:, under] + below[:, up_to])).sum(axis=1) / 2
        result[:, code] = beaten / (weights[:, having].sum(axis=1) * below[:, -1])
    return result


def _auc_bounds(auc: np.ndarray, draws: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The bootstrap's interval, widened to Newcombe's (2006) score interval, which holds with a handful of items."""
    having, lacking, grid = truth.sum(axis=0), (~truth).sum(axis=0), np.linspace(0, 1, 2001)[:, None]
    spread = 1 + (len(truth) / 2 - 1) * ((1 - grid) / (2 - grid) + grid / (1 + grid))
    plausible = (grid - auc) ** 2 * having * lacking <= _Z**2 * grid * (1 - grid) * spread
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    low = np.minimum.reduce([low, auc, np.where(plausible, grid, 1).min(axis=0)])
    return np.array([auc, low, np.maximum.reduce([high, auc, np.where(plausible, grid, 0).max(axis=0)])])
