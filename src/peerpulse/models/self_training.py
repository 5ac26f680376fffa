"""Self-training with a look-up list (Athira et al. 2021), around any learner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from peerpulse.errors import PeerpulseError

#: Given the unlabelled items accepted so far and their flags, learn; return the probabilities of all unlabelled items.
Round = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class PseudoLabels:
    rows: np.ndarray  # positions among the unlabelled items
    flags: np.ndarray
    rounds: np.ndarray  # the round in which each was accepted
    stopped: str


@dataclass(frozen=True)
class LookUpList:
    """A confident label goes on the list, and is accepted only when the next round's model gives it again.

    Every code gains the same number of items in a round, at most `per_code`, the most confident first. A code with
    no candidate sits the round out, so that one rare code does not halt the rest.
    """

    threshold: float = 0.85
    rounds: int = 5
    per_code: int = 200
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.threshold <= 1 or self.rounds < 2 or self.per_code < 1:
            raise PeerpulseError(f"{self} needs a threshold in (0, 1], at least 2 rounds and per_code of at least 1.")

    def run(self, learn: Round, codes: int, *, multiple: bool = False) -> PseudoLabels:
        rows, flags, when = np.empty(0, int), np.empty((0, codes), bool), np.empty(0, int)
        listed: np.ndarray | None = None
        for number in range(1, self.rounds + 1):
            # With nothing accepted yet the same model would only agree with itself, so it hears the list out first:
            # each half of the list is judged by a model that has also learnt the other half.
            if listed is None or len(rows):
                chances = learn(rows, flags)
            else:
                chances = self._second_opinion(learn, listed, chances)
            guess = chances >= 0.5 if multiple else np.eye(codes, dtype=bool)[chances.argmax(axis=1)]
            confidence = np.maximum(chances, 1 - chances).min(axis=1) if multiple else chances.max(axis=1)
            confident = guess & (confidence >= self.threshold)[:, None]
            confident[rows] = False
            if listed is not None:
                new = self._balanced(confident & (confident == listed).all(axis=1, keepdims=True), confidence)
                if not len(new):
                    return PseudoLabels(rows, flags, when, "no confident label was repeated")
                rows, flags = np.concatenate([rows, new]), np.concatenate([flags, guess[new]])
                when = np.concatenate([when, np.full(len(new), number)])
            elif not confident.any():
                return PseudoLabels(rows, flags, when, "no label was confident")
            listed = confident
        return PseudoLabels(rows, flags, when, "the last round was reached")

    def _second_opinion(self, learn: Round, listed: np.ndarray, first: np.ndarray) -> np.ndarray:
        chances, side = first.copy(), np.random.default_rng(self.seed).random(len(listed)) < 0.5
        for half in (side, ~side):
            taught = self._balanced(listed & half[:, None], first.max(axis=1))
            chances[~half] = learn(taught, listed[taught])[~half]
        return chances

    def _balanced(self, candidates: np.ndarray, confidence: np.ndarray) -> np.ndarray:
        order = np.argsort(-confidence, kind="stable")
        queues = [order[column[order]] for column in candidates.T if column.any()]
        quota = min(self.per_code, *map(len, queues)) if queues else 0
        return np.unique(np.concatenate([np.empty(0, int), *(queue[:quota] for queue in queues)]))


class SelfTraining(ClassifierMixin, BaseEstimator):
    """Look-up-list self-training around any scikit-learn classifier that has `predict_proba`.

    `final`, if given, is a different learner that is trained on the people's labels and the accepted ones.
    """

    def __init__(
        self,
        learner: Any,
        final: Any = None,
        *,
        threshold: float = 0.85,
        rounds: int = 5,
        per_code: int = 200,
        seed: int = 0,
    ) -> None:
        self.learner = learner
        self.final = final
        self.threshold = threshold
        self.rounds = rounds
        self.per_code = per_code
        self.seed = seed

    def fit(self, features: Any, labels: Any, unlabeled: Any = None) -> Self:
        """`unlabeled` has the form of `features`: an array, a sparse matrix, or a list of whatever `learner` takes."""
        self.classes_, known = np.unique(labels, return_inverse=True)

        def trained(learner: Any, rows: np.ndarray, flags: np.ndarray) -> Any:
            joined = _joined(features, unlabeled, rows) if len(rows) else features
            return clone(learner).fit(joined, self.classes_[np.concatenate([known, flags.argmax(axis=1)])])

        def learn(rows: np.ndarray, flags: np.ndarray) -> np.ndarray:
            if unlabeled is None or not (unlabeled.shape[0] if sparse.issparse(unlabeled) else len(unlabeled)):
                return np.empty((0, len(self.classes_)))
            return trained(self.learner, rows, flags).predict_proba(unlabeled)

        found = LookUpList(self.threshold, self.rounds, self.per_code, self.seed).run(learn, len(self.classes_))
        self.pseudo_labels_ = found
        self.learner_ = trained(self.learner if self.final is None else self.final, found.rows, found.flags)
        return self

    def predict(self, features: Any) -> np.ndarray:
        return self.learner_.predict(features)

    def predict_proba(self, features: Any) -> np.ndarray:
        return self.learner_.predict_proba(features)


def _joined(features: Any, unlabeled: Any, rows: np.ndarray) -> Any:
    if sparse.issparse(features):
        return sparse.vstack([features, unlabeled.tocsr()[rows]], format="csr")
    if isinstance(features, np.ndarray):
        return np.concatenate([features, np.asarray(unlabeled)[rows]])
    pool = list(unlabeled)
    return [*features, *(pool[row] for row in rows)]
