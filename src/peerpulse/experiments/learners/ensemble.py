"""Perceptrons, alone and as the ensemble of Athira et al. (2021), which is Learn++ (Polikar et al. 2001)."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.features.base import Matrix
from peerpulse.experiments.learners.classic import Learner, spread

_TIE_BREAK = 1e-3


@dataclass(eq=False)
class Mlp(Learner):
    """`depth` hidden layers of `units` tanh units."""

    units: int = 50
    depth: int = 1
    epochs: int = 40
    rate: float = 0.01
    penalty: float = 0.01
    seed: int = 0

    def fit(self, inputs: Matrix, labels: np.ndarray) -> Self:
        options = {"alpha": self.penalty, "learning_rate_init": self.rate, "max_iter": self.epochs}
        network = MLPClassifier((self.units,) * self.depth, "tanh", random_state=self.seed, **options)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.model_ = network.fit(inputs, labels)
        # scikit-learn keeps Adam's moments for `partial_fit`. They are twice the size of the weights.
        del network._optimizer
        self.classes_ = network.classes_
        return self

    def predict_proba(self, inputs: Matrix) -> np.ndarray:
        return self.model_.predict_proba(inputs)[:, : len(self.classes_)]


@dataclass(eq=False)
class LearnPlusPlus(Learner):
    """Each of up to `networks` perceptrons learns a `share` of the items, drawn to favour those still got wrong.

    A network whose weighted error e is over a half is discarded. Otherwise beta = e / (1 - e) multiplies the weight
    of the items that it got right, and it votes with weight log(1 / beta). Probabilities are shares of the vote.
    """

    networks: int = 7
    share: float = 0.7
    units: int = 50
    epochs: int = 40
    seed: int = 0

    def fit(self, inputs: Matrix, labels: np.ndarray) -> Self:
        random, size = np.random.default_rng(self.seed), len(labels)
        self.classes_, weights = np.unique(labels), np.full(size, 1 / size)
        self.members_: list[Mlp] = []
        self.votes_: list[float] = []
        for attempt in range(2 * self.networks):
            drawn = random.choice(size, min(size, max(2, round(self.share * size))), replace=False, p=weights)
            member = Mlp(self.units, epochs=self.epochs, seed=self.seed + attempt).fit(inputs[drawn], labels[drawn])
            right = member.predict(inputs) == labels
            # A faultless network would have an infinite vote, so it is charged half an item.
            if (error := max(weights[~right].sum(), 0.5 / size)) >= 0.5:
                continue
            beta = error / (1 - error)
            self.members_.append(member)
            self.votes_.append(float(-np.log(beta)))
            if len(self.members_) == self.networks:
                break
            weights = np.where(right, weights * beta, weights)
            weights /= weights.sum()
        if not self.members_:
            raise PeerpulseError("No network of the ensemble got half of its items right. Raise `epochs` or `units`.")
        return self

    def predict_proba(self, inputs: Matrix) -> np.ndarray:
        chances = np.array([spread(member, inputs, self.classes_) for member in self.members_])
        votes = np.eye(len(self.classes_))[chances.argmax(axis=2)]
        return np.average((1 - _TIE_BREAK) * votes + _TIE_BREAK * chances, axis=0, weights=self.votes_)
