"""Training a trial on one fold. Features, search, resampling and self-training see nothing of the tested items."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import has_fit_parameter

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.bench import Bench, FoldInputs
from peerpulse.experiments.extra import require
from peerpulse.experiments.learners.classic import Learner, spread
from peerpulse.experiments.learners.neural import Neural
from peerpulse.experiments.protocols import clusters
from peerpulse.experiments.registry import FEATURES, LEARNERS, Spec, build, reads
from peerpulse.experiments.resampling import smote, undersample
from peerpulse.experiments.settings import listed
from peerpulse.experiments.trial import Trial
from peerpulse.models.self_training import SelfTraining
from peerpulse.stats.evaluation import cross_validate, macro_f1
from peerpulse.stats.folds import Fold, make_folds

_SEARCH_FOLDS = 5


@dataclass(eq=False)
class OnRows(Learner):
    """A learner whose inputs are row numbers, so that two learners can see the same items in different ways."""

    spec: Spec
    fold: Callable[[], FoldInputs]  # a function, which `clone` does not copy

    def fit(self, rows: np.ndarray, labels: np.ndarray) -> Self:
        bench, trial = self.fold().bench, self.fold().trial
        self.classes_, self.learner_ = np.unique(labels), build(LEARNERS, self.spec, trial.seed)
        resample = "none" if self.spec["kind"] == "majority" else trial.resample
        kept = undersample(labels, trial.seed) if resample == "undersample" else np.arange(len(rows))
        inputs = self.inputs(rows[kept])
        if resample == "smote":
            inputs, kept = smote(inputs, labels, trial.seed)
        groups = _groups(bench, trial)[rows[kept]]
        self.learner_.fit(
            inputs, labels[kept], **{"groups": groups} if has_fit_parameter(self.learner_, "groups") else {}
        )
        return self

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return self.learner_.predict_proba(self.inputs(rows))

    def inputs(self, rows: np.ndarray) -> Any:
        return self.fold().of(rows, reads(self.spec), getattr(self.learner_, "length", 0))


def check(bench: Bench, trial: Trial) -> None:
    """Say what the trial lacks, before any work is done."""
    for name, spec in trial.features:
        try:
            build(FEATURES, spec, trial.seed).check(bench.labelled)
        except PeerpulseError as error:
            raise PeerpulseError(f"{name}: {str(error).replace('.NAME.', f'.{name}.')}") from None
    for name, spec in filter(None, (trial.learner, trial.final)):
        if isinstance(LEARNERS[spec["kind"]], Neural):
            require(name, "torch", "transformers")
    if trial.threshold and trial.label_share == 1 and bench.pool.is_empty():
        raise PeerpulseError("Self-training needs unlabelled texts. Add rows with no label, or set a label_share.")
    cost_matrix(trial.costs, bench.truth.codes)


def fit_fold(bench: Bench, trial: Trial, fold: Fold, number: int | None) -> tuple[OnRows, dict[str, Any]]:
    """The fitted learner, and what was chosen on the way. `number` is None when every item is trained on."""
    if len(np.unique(bench.labels[fold.train])) < 2:
        raise PeerpulseError("A training fold has under two different labels. Label more, or change the protocol.")
    pool = bench.unlabelled_rows(trial.protocol, fold.test)
    inputs = FoldInputs(bench, trial, fold.train, pool, (vars(trial.protocol), number))
    rows, withheld = _with_labels(fold.train, bench.labels, trial)
    chosen: dict[str, Any] = {}

    def learner(spec: Spec) -> OnRows:
        best = _search(spec, inputs, rows)
        chosen.update(best)
        return OnRows({**spec, **best}, lambda: inputs)

    first = learner(trial.learner[1])
    if not trial.threshold:
        return first.fit(rows, bench.labels[rows]), {"trained_on": len(rows), "chosen": chosen}
    final = learner(trial.final[1]) if trial.final else None
    teaching = SelfTraining(first, final, threshold=trial.threshold, seed=trial.seed, **trial.self_training)
    teaching.fit(rows, bench.labels[rows], np.concatenate([withheld, pool]))
    return teaching.learner_, {"trained_on": len(rows), "chosen": chosen, "accepted": len(teaching.pseudo_labels_.rows)}


def cost_matrix(costs: dict[str, dict[str, float]], codes: list[str]) -> np.ndarray:
    """A row per true label and a column per predicted one. An error that is not listed costs 1."""
    if unknown := [code for true, row in costs.items() for code in (true, *row) if code not in codes]:
        raise PeerpulseError(f"The costs name {unknown[0]!r}, which is not one of the labels: {', '.join(codes)}.")
    return np.array([[costs.get(true, {}).get(code, code != true) for code in codes] for true in codes], float)


def decide(learner: Any, probabilities: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """The column to predict: that of least expected cost, or else the learner's own choice."""
    if costs is not None:
        return (probabilities @ costs).argmin(axis=1)
    if hasattr(learner, "decide"):
        return learner.decide(probabilities[:, learner.classes_])
    return probabilities.argmax(axis=1)


def _with_labels(train: np.ndarray, labels: np.ndarray, trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    """The `label_share` of each label's rows that keep their labels, and the rest. A larger share holds a smaller."""
    shuffled = np.random.default_rng(trial.seed).permutation(train)
    by_label = [shuffled[labels[shuffled] == label] for label in np.unique(labels[train])]
    kept = np.sort(np.concatenate([rows[: max(1, round(trial.label_share * len(rows)))] for rows in by_label]))
    return kept, np.setdiff1d(train, kept)


def _search(spec: Spec, inputs: FoldInputs, rows: np.ndarray) -> dict[str, Any]:
    """The options with the best macro F1 over folds of the training rows."""
    grid = list(ParameterGrid({name: listed(values, None, name) for name, values in spec.get("search", {}).items()}))
    if len(grid) == 1:
        return grid[0]
    bench, classes = inputs.bench, np.arange(len(inputs.bench.truth.codes))
    flags, labels = bench.truth.flags[rows], bench.labels[rows]
    folds = make_folds(flags, _groups(bench, inputs.trial)[None, rows], _SEARCH_FOLDS, inputs.trial.seed)

    def score(options: dict[str, Any]) -> float:
        def predict(fold: Fold) -> np.ndarray:
            learner = OnRows({**spec, **options}, lambda: inputs).fit(rows[fold.train], labels[fold.train])
            return spread(learner, rows[fold.test], classes).argmax(axis=1)

        return macro_f1(flags, cross_validate(folds, predict)[:, None] == classes)

    return max(grid, key=score)


def _groups(bench: Bench, trial: Trial) -> np.ndarray:
    """For splits within a training fold. Each unlabelled text, and under `stratified` each item, stands alone."""
    numbers = np.arange(len(bench.labelled) + len(bench.pool))
    if trial.protocol.kind != "stratified":
        key = ("clusters", trial.protocol.groups)
        numbers[: len(bench.labelled)] = bench.remembered(key, lambda: clusters(bench.labelled, trial.protocol))
    return numbers
