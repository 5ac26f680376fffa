"""The fast model: a weight for each wordpiece and pair, learnt from labels and from the default model."""

from functools import partial

import numpy as np

from peerpulse.models.decisions import Blend
from peerpulse.models.depths import input_vectors
from peerpulse.models.features import STATIC, Arrays, Block
from peerpulse.models.ridge import Ridge
from peerpulse.models.teacher import Lesson, Teacher
from peerpulse.stats.folds import Fold
from peerpulse.stats.targets import Targets
from peerpulse.workers import Threads

_SHARES = {"words": 0.5, "pairs": 0.5, "vectors": 0.3}
_PENALTY = 0.7
_SOFTENING = 0.5  # the teacher's say in the target of a labelled text


def distil(
    teacher: Teacher, blocks: dict[str, Block], scales: Arrays, truth: Targets, folds: list[Fold]
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The student's arrays, and its held-out probabilities. A fold's student is taught by that fold's teacher.

    Wordpiece vectors let words of like meaning share what is learnt. They are then folded into the words' weights, so
    applying the student costs little more than tokenising.
    """
    table = input_vectors()[scales["words.kept"]]
    vectors = blocks["words"] @ table
    centre = vectors.mean(axis=0)
    ridge = Ridge(blocks | {"vectors": vectors - centre}, _SHARES, _PENALTY, remember=False)
    validated, unlabelled = teacher.validated, np.arange(len(truth), len(vectors))
    softened = (1 - _SOFTENING) * truth.flags + _SOFTENING * validated.held_out

    def learn(rows: np.ndarray, lesson: Lesson) -> np.ndarray:
        opinions = validated.blend(lesson.scores[:, unlabelled])
        return ridge.fit(np.append(rows, unlabelled), np.concatenate([softened[rows], opinions]))

    scores = np.empty((1, *truth.flags.shape))
    lessons = [
        *zip((fold.train for fold in folds), validated.lessons, strict=True),
        (np.arange(len(truth)), teacher.final),
    ]
    *duals, final = Threads().run(partial(learn, *each) for each in lessons)
    for fold, dual in zip(folds, duals, strict=True):
        scores[0, fold.test] = ridge.scores(dual)[fold.test]
    blend = Blend.fit(scores, truth)
    weights = {name: matrix * blend.slopes for name, matrix in ridge.weights(final).items()}
    weights["words"] += table @ weights["vectors"]
    arrays = {f"{name}.weights": weights[name].astype(np.float32) for name in STATIC}
    return arrays | {"bias": blend.bias - centre @ weights["vectors"]}, blend(scores)
