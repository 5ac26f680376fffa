"""Running a trial over its folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.bench import Bench
from peerpulse.experiments.fitting import OnRows, check, cost_matrix, decide, fit_fold
from peerpulse.experiments.learners.classic import spread
from peerpulse.experiments.registry import reads
from peerpulse.experiments.trial import Trial
from peerpulse.models.depths import encoding_once
from peerpulse.stats.folds import group_numbers
from peerpulse.text.richness import MIN_AUTHORS

_TOP = 20
_WEIGHTS = {"code": pl.String, "feature": pl.String, "weight": pl.Float64}


@dataclass(frozen=True)
class Outcome:
    predictions: pl.DataFrame  # row (among the labelled items), fold, predicted (a column number), probabilities
    top_features: pl.DataFrame  # code (null for a forest, whose importances belong to no code), feature, weight
    folds: list[dict[str, Any]]  # what each fold trained on, chose and accepted


@encoding_once()
def run_trial(bench: Bench, trial: Trial) -> Outcome:
    check(bench, trial)
    codes, predictions, weights, facts = bench.truth.codes, [], [pl.DataFrame(schema=_WEIGHTS)], []
    costs = cost_matrix(trial.costs, codes) if trial.costs else None
    for number, fold in enumerate(bench.folds(trial)):
        try:
            fitted, chosen = fit_fold(bench, trial, fold, number)
            chances = spread(fitted, fold.test, np.arange(len(codes)))
        except ValueError as error:
            # This is how scikit-learn refuses an option, or one that the data is too small for.
            raise PeerpulseError(f"{trial.learner_names}: {error}") from error
        columns = {"row": fold.test, "predicted": decide(fitted.learner_, chances, costs), "probabilities": chances}
        predictions.append(pl.DataFrame(columns).with_columns(pl.col("probabilities").arr.to_list(), fold=number))
        weights += _weights(fitted)
        facts.append(chosen)
    mean = pl.concat(weights).group_by("code", "feature").agg(pl.col("weight").sum() / len(facts))
    ranked = mean.filter(pl.col("weight") > 0).sort("code", "weight", "feature", descending=[False, True, False])
    return Outcome(pl.concat(predictions).sort("row"), ranked.group_by("code", maintain_order=True).head(_TOP), facts)


def _weights(fitted: OnRows) -> list[pl.DataFrame]:
    """The weights of named features that at least five authors' training texts have."""
    learner, fold = fitted.learner_, fitted.fold()
    linear, bench = hasattr(learner, "coef_"), fold.bench
    if reads(fitted.spec) != "vectors" or not (linear or hasattr(learner, "feature_importances_")):
        return []
    if not any(fold.column_names):
        return []
    authors = bench.labelled["author"].gather(fold.train) if "author" in bench.labelled else None
    who, inputs = group_numbers(authors, len(fold.train))[0], sparse.csr_matrix(fold.of(fold.train, "vectors") != 0)
    if authors is not None and authors.count():
        # Unsigned texts may be by the same people, so they add no voice.
        who, inputs = who[authors.is_not_null()], inputs[authors.is_not_null().to_numpy()]
    voices = (sparse.csr_matrix((np.ones(len(who)), (who, np.arange(len(who))))) @ inputs).getnnz(axis=0)
    rows = {None: learner.feature_importances_} if not linear else _by_code(learner, bench.truth.codes)
    frames = (
        pl.DataFrame({"code": code, "feature": fold.column_names, "weight": row}, _WEIGHTS)
        for code, row in rows.items()
    )
    return [frame.filter(voices >= MIN_AUTHORS).drop_nulls("feature") for frame in frames]


def _by_code(learner: Any, codes: list[str]) -> dict[Any, np.ndarray]:
    rows = np.vstack([-learner.coef_, learner.coef_]) if len(learner.coef_) == 1 else learner.coef_
    return {codes[number]: row for number, row in zip(learner.classes_, rows, strict=True)}
