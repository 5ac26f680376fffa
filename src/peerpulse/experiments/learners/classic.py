"""Learners that are a thin step from scikit-learn's, so that each takes any features and gives probabilities."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.svm import SVC, LinearSVC

from peerpulse.experiments.features.base import Matrix
from peerpulse.models import saving
from peerpulse.stats.folds import group_numbers, make_folds
from peerpulse.stats.targets import as_targets


class Learner(ClassifierMixin, BaseEstimator):
    """`reads` is "vectors", "sequences" of vectors, or the column of the items that holds its texts."""

    reads: ClassVar[str] = "vectors"

    def predict(self, inputs: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(inputs).argmax(axis=1)]


def spread(learner: Any, inputs: Any, classes: np.ndarray) -> np.ndarray:
    """Probabilities with a column for each of `classes`, even those that the learner never saw."""
    known = learner.predict_proba(inputs)
    chances = np.zeros((len(known), len(classes)))
    chances[:, np.searchsorted(classes, learner.classes_)] = known
    return chances


@dataclass(eq=False)
class NaiveBayes(Learner):
    """Multinomial over counts and TF-IDF. Gaussian over features that go below zero, as embeddings do."""

    alpha: float = 0.1

    def fit(self, inputs: Matrix, labels: np.ndarray) -> Self:
        self.model_ = GaussianNB(var_smoothing=1e-3) if inputs.min() < 0 else MultinomialNB(alpha=self.alpha)
        self.classes_ = self.model_.fit(self._suited(inputs), labels).classes_
        return self

    def predict_proba(self, inputs: Matrix) -> np.ndarray:
        return self.model_.predict_proba(self._suited(inputs))

    @property
    def coef_(self) -> np.ndarray:
        if isinstance(self.model_, GaussianNB):
            return (self.model_.theta_ - self.model_.theta_.mean(axis=0)) / np.sqrt(self.model_.var_.mean(axis=0))
        return self.model_.feature_log_prob_ - self.model_.feature_log_prob_.mean(axis=0)

    def _suited(self, inputs: Matrix) -> Matrix:
        return inputs.toarray() if isinstance(self.model_, GaussianNB) and sparse.issparse(inputs) else inputs


class _Svm(Learner):
    """The SVM's own decision, with margins made probabilities by one temperature that inner folds choose."""

    seed: int

    def machine(self) -> Any:
        raise NotImplementedError

    def fit(self, inputs: Matrix, labels: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.model_ = self.machine().fit(inputs, labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        margins, truth = [np.zeros((0, len(self.classes_)))], [np.zeros(0, int)]
        for train, test in make_folds(as_targets(labels).flags, group_numbers(groups, len(labels)), 3, self.seed):
            if len(np.unique(labels[train])) == len(self.classes_):
                margins.append(_margins(self.machine().fit(inputs[train], labels[train]), inputs[test]))
                truth.append(numbers[test])
        held_out, right = np.concatenate(margins), np.concatenate(truth)

        def loss(log_scale: float) -> float:
            return (
                log_scale**2 / 8 - log_softmax(held_out * np.exp(log_scale), axis=1)[np.arange(len(right)), right].sum()
            )

        self.scale_ = float(np.exp(minimize_scalar(loss, bounds=(-5, 5)).x))
        return self

    def predict_proba(self, inputs: Matrix) -> np.ndarray:
        return softmax(_margins(self.model_, inputs) * self.scale_, axis=1)


def _margins(machine: Any, inputs: Matrix) -> np.ndarray:
    margins = machine.decision_function(inputs)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


@dataclass(eq=False)
class LinearSvm(_Svm):
    C: float = 1.0
    seed: int = 0

    def machine(self) -> Any:
        return LinearSVC(C=self.C, random_state=self.seed)

    @property
    def coef_(self) -> np.ndarray:
        return self.model_.coef_


@dataclass(eq=False)
class RbfSvm(_Svm):
    C: float = 10.0
    gamma: float | str = "scale"
    seed: int = 0

    def machine(self) -> Any:
        return SVC(C=self.C, gamma=self.gamma)


@dataclass(eq=False)
class Vote(Learner):
    """The mean of its members' probabilities."""

    members: list[Any] = field(default_factory=list)

    def fit(self, inputs: Matrix, labels: np.ndarray) -> Self:
        self.members_ = [clone(member).fit(inputs, labels) for member in self.members]
        self.classes_ = np.unique(labels)
        return self

    def predict_proba(self, inputs: Matrix) -> np.ndarray:
        return np.mean([member.predict_proba(inputs) for member in self.members_], axis=0)


@dataclass(eq=False)
class DefaultClassifier(Learner):
    """`peerpulse.Classifier`, which has features and a decision rule of its own. It sees only the labelled texts."""

    fast: bool = False
    seed: int = 0
    reads: ClassVar[str] = "text"

    def fit(self, texts: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None) -> Self:
        from peerpulse.models.classifier import Classifier

        model = Classifier(self.fast, self.seed).fit(texts, labels, groups=groups)
        self.classes_, self.files_ = model.classes_, dict(saving.to_files(model.model_))
        return self

    def predict_proba(self, texts: np.ndarray) -> np.ndarray:
        return saving.from_files(self.files_).probabilities(pl.Series(texts.tolist(), dtype=pl.String))

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return self.classes_[saving.from_files(self.files_).decide(probabilities).argmax(axis=1)]

    def predict(self, texts: np.ndarray) -> np.ndarray:
        return self.decide(self.predict_proba(texts))
