"""A trial trained on every label, in the two files that any saved classifier has. skops stores its components."""

import zipfile
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.bench import Bench, side_by_side, with_normalised
from peerpulse.experiments.extra import require
from peerpulse.experiments.features.context import Factuality, Position
from peerpulse.experiments.fitting import check, cost_matrix, decide, fit_fold
from peerpulse.experiments.learners.classic import spread
from peerpulse.experiments.learners.neural import Neural
from peerpulse.experiments.registry import FEATURES, LEARNERS, reads
from peerpulse.experiments.trial import Trial
from peerpulse.models import saving
from peerpulse.models.trained import Trained, checksums
from peerpulse.stats.folds import Fold

_ITEMS_AT_ONCE = 2_000
#: All that a saved model may hold, beyond the plain types and estimators that skops itself trusts.
_TRUSTED = [
    *(f"{type(each).__module__}.{type(each).__name__}" for each in (*FEATURES.values(), *LEARNERS.values())),
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.tree._tree.Tree",
]


@dataclass(frozen=True)
class ExperimentModel(Trained):
    """Applied and explained like any trained classifier. `of_items` also takes the columns that a feature needs."""

    @classmethod
    def train(cls, bench: Bench, trial: Trial, facts: dict[str, Any]) -> "ExperimentModel":
        import skops.io

        check(bench, trial)
        fitted, _ = fit_fold(bench, trial, Fold(np.arange(len(bench.labelled)), np.empty(0, int)), None)
        fold, inputs = fitted.fold(), reads(fitted.spec)
        features = [fold.feature(named) for named in trial.features] if inputs == "vectors" else []
        features += [fold.for_sequences()] if inputs == "sequences" else []
        # A network's weights are slow to deflate, and hardly shrink.
        packing = zipfile.ZIP_STORED if isinstance(fitted.learner_, Neural) else zipfile.ZIP_DEFLATED
        packed = skops.io.dumps({"features": features, "learner": fitted.learner_}, compression=packing)
        arrays = {"components": np.frombuffer(packed, np.uint8), "seen": np.unique(checksums(bench.labelled["text"]))}
        about = {
            "features": trial.feature_names,
            "learner": trial.learner_names,
            "reads": inputs,
            "normalise": trial.normalise,
            "costs": trial.costs,
            "stamps": [getattr(feature, "file", "") and feature.stamp() for feature in features],
            "threads": any(isinstance(feature, Position) for feature in features),
            "columns": [feature.column for feature in features if isinstance(feature, Factuality)],
        }
        return cls(
            bench.truth.codes, False, False, arrays, facts | {"labelled": len(bench.labelled), "experiment": about}
        )

    @classmethod
    def load(cls, files: saving.Files) -> "ExperimentModel":
        from safetensors.numpy import load

        about = saving.description(files)
        return cls(about["codes"], False, False, load(files[saving.WEIGHTS]), about["facts"])

    def probabilities(self, texts: pl.Series) -> np.ndarray:
        return self.of_items(texts.alias("text").to_frame())

    def of_items(self, items: pl.DataFrame) -> np.ndarray:
        items = items.with_columns(pl.col("text").fill_null(""))
        for feature in self._components["features"] if len(items) else ():
            feature.check(items)
        found = [self._of_batch(batch) for batch in items.iter_slices(_ITEMS_AT_ONCE)]
        return np.concatenate([np.empty((0, len(self.codes))), *found])

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        costs = self.facts["experiment"]["costs"]
        chosen = decide(self._components["learner"], probabilities, cost_matrix(costs, self.codes) if costs else None)
        return chosen[:, None] == np.arange(len(self.codes))

    def _of_batch(self, items: pl.DataFrame) -> np.ndarray:
        about, features, learner = self.facts["experiment"], self._components["features"], self._components["learner"]
        items = with_normalised(items, about["normalise"])
        if about["reads"] == "vectors":
            inputs = side_by_side([feature.vectors(feature.describe(items)) for feature in features])
        elif about["reads"] == "sequences":
            inputs = features[0].sequences(items, learner.length)
        else:
            inputs = items[about["reads"]].to_numpy()
        return spread(learner, inputs, np.arange(len(self.codes)))

    @cached_property
    def _components(self) -> dict[str, Any]:
        import skops.io
        from skops.io.exceptions import UntrustedTypesFoundException

        try:
            found = skops.io.loads(self.arrays["components"].tobytes(), trusted=_TRUSTED)
        except UntrustedTypesFoundException as error:
            raise PeerpulseError(
                f"The model holds what peerpulse does not save, so it is not loaded. {error}"
            ) from None
        if isinstance(found["learner"], Neural):
            require("This model", "torch", "transformers")
        for feature, stamp in zip(found["features"], self.facts["experiment"]["stamps"], strict=True):
            if stamp and feature.stamp() != stamp:
                raise PeerpulseError(f"{feature.file} has changed since the model was trained. Put the old one back.")
        return found
