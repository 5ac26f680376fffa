"""`Classifier`: a codebook of one's own, learnt from labelled texts."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from peerpulse.inputs import as_texts
from peerpulse.models import saving
from peerpulse.models.learning import gather_examples, learn
from peerpulse.models.recipe import Recipe
from peerpulse.models.trained import Trained
from peerpulse.models.validation import Validation, validate
from peerpulse.progress import Progress
from peerpulse.stats.targets import Targets, as_targets


class Classifier(ClassifierMixin, BaseEstimator):
    """A scikit-learn estimator of texts that needs no tuning. A label is a value, or a list of values.

    `fast` keeps only a distilled student, which runs without the encoder. With `self_training`, unlabelled texts that
    the model labels at `threshold` or more are learnt from, if validation says that it helps. With `balanced`,
    `predict` gives rare codes as much weight as common ones; without, it gives the likeliest.

    >>> model = Classifier().fit(texts, labels, unlabeled=more_texts)  # doctest: +SKIP
    >>> model.predict(["Has anyone had this rash on tamoxifen?"])  # doctest: +SKIP
    """

    def __init__(
        self,
        fast: bool = False,
        seed: int = 0,
        *,
        self_training: bool = True,
        threshold: float = 0.85,
        balanced: bool = True,
    ) -> None:
        self.fast = fast
        self.seed = seed
        self.self_training = self_training
        self.threshold = threshold
        self.balanced = balanced

    def fit(
        self,
        texts: Any,
        labels: Any,
        unlabeled: Any = None,
        *,
        groups: Any = None,
        definitions: Mapping[Any, str] | None = None,
    ) -> Self:
        """`groups` is a column, or a frame or dict of columns, such as authors and threads, that no split divides.
        `definitions` says in words what codes mean."""
        recipe = self._recipe()
        return self._become(learn(recipe, gather_examples(recipe, texts, labels, unlabeled, groups, definitions)))

    def validate(
        self,
        texts: Any,
        labels: Any,
        unlabeled: Any = None,
        *,
        groups: Any = None,
        definitions: Mapping[Any, str] | None = None,
    ) -> Validation:
        """Cross-validate what `fit` would do, encoding each text only once. The classifier itself is left as it is."""
        recipe = self._recipe()
        return validate(recipe, gather_examples(recipe, texts, labels, unlabeled, groups, definitions), Progress())

    def predict_proba(self, texts: Any) -> np.ndarray:
        """A row per text and a column for each of `classes_`."""
        return self._model().probabilities(as_texts(texts))

    def predict(self, texts: Any) -> Any:
        """An array of codes, or a list of lists of codes if the labels were lists."""
        model = self._model()
        flags = model.decide(self.predict_proba(texts))
        return Targets(model.codes, flags, True).labels() if model.multiple else self.classes_[flags.argmax(axis=1)]

    def score(self, texts: Any, labels: Any, sample_weight: Any = None) -> float:
        """The share of texts with every code right."""
        pairs = zip(as_targets(labels).labels(), self.predict(texts), strict=True)
        right = [set(a) == set(b) if self._model().multiple else a == b for a, b in pairs]
        return float(np.average(right, weights=sample_weight))

    def explain(self, text: str, code: Any = None, *, words: int = 10, samples: int = 500) -> pl.DataFrame:
        """The words that most raise or lower the probability of `code`, by default of the predicted codes (LIME)."""
        return self._model().explain(as_texts([text], "text")[0] or "", code, words=words, samples=samples)

    def save(self, folder: str | os.PathLike[str]) -> None:
        saving.write_folder(saving.to_files(self._model()), Path(folder).expanduser())

    @classmethod
    def load(cls, folder: str | os.PathLike[str]) -> Self:
        """Read a folder written by `save` or by `peerpulse train --out`."""
        model = saving.from_files(saving.read_folder(Path(folder).expanduser()))
        return cls(**model.facts["recipe"])._become(model)

    def _recipe(self) -> Recipe:
        return Recipe(
            bool(self.fast), int(self.seed), bool(self.self_training), float(self.threshold), bool(self.balanced)
        )

    def _become(self, model: Trained) -> Self:
        self.model_ = model
        self.classes_ = np.array(model.codes)
        self.self_training_ = model.facts["self_training"]
        return self

    def _model(self) -> Trained:
        check_is_fitted(self)
        return self.model_
