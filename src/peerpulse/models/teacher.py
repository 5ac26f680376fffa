"""The default model: ridge regressions on different views of a text, blended as validation on people's labels says."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import linalg

from peerpulse.models.decisions import Blend, Rule
from peerpulse.models.features import Block, nearness
from peerpulse.models.ridge import Ridge
from peerpulse.models.self_training import LookUpList
from peerpulse.stats.evaluation import f1_gain, macro_f1
from peerpulse.stats.folds import Fold
from peerpulse.stats.targets import Targets
from peerpulse.workers import Threads

_VIEWS = (
    {"nearness": 1.0, "words": 0.4, "letters": 0.3},  # subject matter
    {"usual": 0.5, "peak": 0.5, "pairs": 0.4},  # manner
)
_PENALTY = 1.0
_MOST_LANDMARKS = 1_500
_FEWEST_TO_SELF_TRAIN = 100


@dataclass(frozen=True)
class Lesson:
    """The models of one training set, and their scores for every text: by model, text and code."""

    duals: list[np.ndarray]
    scores: np.ndarray
    accepted: int = 0


@dataclass(frozen=True)
class Validated:
    """A lesson for each fold, and what their held-out scores say."""

    lessons: list[Lesson]
    blend: Blend
    held_out: np.ndarray


class Teacher:
    """The first rows of `blocks` are the labelled texts, and any others are unlabelled. `names` has a unit vector for
    each code's name, whose likeness to a text is one more score for the blend to use or ignore."""

    def __init__(
        self, blocks: dict[str, Block], truth: Targets, names: np.ndarray, folds: list[Fold], seed: int
    ) -> None:
        self._truth, self._names, self._folds, self._seed = truth, names, folds, seed
        meaning = blocks["meaning"]
        self._landmarks = meaning[np.random.default_rng(seed).permutation(len(truth))[:_MOST_LANDMARKS]]
        # Nyström features. They are exact while every labelled text is a landmark.
        among = nearness(self._landmarks.astype(float), self._landmarks) + 1e-3 * np.eye(len(self._landmarks))
        self._whitening = linalg.solve_triangular(linalg.cholesky(among), np.eye(len(among))).astype(np.float32)
        blocks = blocks | {"nearness": nearness(meaning, self._landmarks) @ self._whitening}
        self._ridges = [Ridge(blocks, view, _PENALTY, remember=True) for view in _VIEWS]
        self._likeness = meaning @ names.T

        self.validated = self._validate([self._learn(fold.train) for fold in folds])
        self.final = self._learn(np.arange(len(truth)))

    def try_self_training(self, method: LookUpList, clusters: np.ndarray) -> dict[str, Any]:
        """Self-train inside each fold, and keep the method if held-out macro F1 gains over its standard error."""
        if (pool := len(self._likeness) - len(self._truth)) < _FEWEST_TO_SELF_TRAIN:
            return {"tried": False, "kept": False}
        plain, truth = self.validated, self._truth
        starts = zip(self._folds, plain.lessons, strict=True)
        taught = self._validate(
            list(Threads().run(partial(self._self_train, f.train, first, method) for f, first in starts))
        )
        before, after = (Rule.fit(v.held_out, truth.multiple, balanced=True)(v.held_out) for v in (plain, taught))
        gain, error = f1_gain(truth.flags, before, after, clusters, self._seed)
        if kept := gain > error:
            self.final = self._self_train(np.arange(len(truth)), self.final, method)
            self.validated = taught
        scores = {"f1_without": macro_f1(truth.flags, before), "f1_with": macro_f1(truth.flags, after), "error": error}
        return {"tried": True, "kept": kept, "pool": pool, "accepted": self.final.accepted} | scores

    def arrays(self) -> dict[str, np.ndarray]:
        """The blend folded into one matrix of weights for each block."""
        *slopes, of_names = self.validated.blend.slopes
        weights = {"meaning": self._names.T * of_names}
        for ridge, dual, slope in zip(self._ridges, self.final.duals, slopes, strict=True):
            weights |= {name: matrix * slope for name, matrix in ridge.weights(dual).items()}
        weights["nearness"] = self._whitening @ weights["nearness"]
        named = {f"{name}.weights": matrix.astype(np.float32) for name, matrix in weights.items()}
        return named | {"landmarks": self._landmarks, "bias": self.validated.blend.bias}

    def _learn(self, rows: np.ndarray, guessed: np.ndarray | None = None, flags: np.ndarray | None = None) -> Lesson:
        targets = self._truth.flags[rows]
        if guessed is not None and flags is not None:
            rows, targets = np.append(rows, len(self._truth) + guessed), np.concatenate([targets, flags])
        duals = [ridge.fit(rows, targets) for ridge in self._ridges]
        scores = [ridge.scores(dual) for ridge, dual in zip(self._ridges, duals, strict=True)]
        return Lesson(duals, np.array([*scores, self._likeness]), 0 if guessed is None else len(guessed))

    def _self_train(self, rows: np.ndarray, first: Lesson, method: LookUpList) -> Lesson:
        def learn(guessed: np.ndarray, flags: np.ndarray) -> np.ndarray:
            lesson = self._learn(rows, guessed, flags) if len(guessed) else first
            return self.validated.blend(lesson.scores[:, len(self._truth) :])

        found = method.run(learn, len(self._truth.codes), multiple=self._truth.multiple)
        return self._learn(rows, found.rows, found.flags) if len(found.rows) else first

    def _validate(self, lessons: list[Lesson]) -> Validated:
        scores = np.empty_like(lessons[0].scores[:, : len(self._truth)])
        for fold, lesson in zip(self._folds, lessons, strict=True):
            scores[:, fold.test] = lesson.scores[:, fold.test]
        blend = Blend.fit(scores, self._truth)
        return Validated(lessons, blend, blend(scores))
