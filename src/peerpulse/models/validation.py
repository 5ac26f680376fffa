"""How good a classifier is, found by training it again without each fifth of the labels."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.models.learning import Examples, learn
from peerpulse.models.recipe import Recipe
from peerpulse.progress import Progress
from peerpulse.stats.evaluation import Evaluation, cross_validate, evaluate
from peerpulse.stats.folds import Fold, group_numbers, make_folds
from peerpulse.stats.targets import Targets

_CURVE = (0.125, 0.25, 0.5)
_FEWEST_ON_CURVE = 20


@dataclass(frozen=True)
class Validation:
    """`probabilities` and `predicted` come, for each item, from a model that saw neither it nor its groups."""

    probabilities: np.ndarray
    predicted: Targets
    scores: Evaluation
    curve: pl.DataFrame  # labels, f1, low, high
    doubts: pl.DataFrame  # row, coded, suggested, margin: the likeliest label errors first


def validate(recipe: Recipe, examples: Examples, progress: Progress) -> Validation:
    """Everything is learnt inside the training side: features, blend, rule, self-training and student.

    Copies of one text stay on one side, as do the groups. The curve's smaller sizes go without self-training.
    """
    truth, copies = examples.truth, group_numbers(examples.texts.str.to_lowercase(), len(examples.truth))
    folds = make_folds(truth.flags, np.vstack([examples.groups, copies]), seed=recipe.seed)
    size = np.mean([len(fold.train) for fold in folds])
    shares = [*(share for share in _CURVE if share * size >= _FEWEST_ON_CURVE), 1]
    # Items are taken a group at a time, so that a smaller sample has fewer authors too.
    turn = np.random.default_rng(recipe.seed).permutation(len(truth))[examples.groups[0]]
    points = []
    with progress.task("Validating", len(shares) * len(folds)) as advance:

        def held_out(fold: Fold) -> np.ndarray:
            model = learn(recipe if share == 1 else replace(recipe, self_training=False), examples[fold.train])
            probabilities = model.of_described(examples.labelled[fold.test])
            advance(1)
            return np.stack([probabilities, model.decide(probabilities)], axis=1)

        for share in shares:
            part = [Fold(f.train[np.argsort(turn[f.train])][: round(share * len(f.train))], f.test) for f in folds]
            try:
                results = cross_validate(part, held_out)
            except PeerpulseError:  # too few groups are left to split again
                if share == 1:
                    raise
                continue
            probabilities, flags = results[:, 0], results[:, 1].astype(bool)
            scores = evaluate(truth, flags, probabilities, clusters=examples.groups[0], seed=recipe.seed)
            points.append((round(share * size), *scores.overall.filter(measure="macro_f1").row(0)[1:]))
    predicted = Targets(truth.codes, flags, truth.multiple)
    curve = pl.DataFrame(points, ["labels", "f1", "low", "high"], orient="row")
    return Validation(probabilities, predicted, scores, curve, _doubts(truth, probabilities))


def _doubts(truth: Targets, probabilities: np.ndarray) -> pl.DataFrame:
    """Items whose label the model finds less likely than another, ranked by the margin."""
    if truth.multiple:
        suggested = probabilities > 0.5
        margin = np.where(suggested != truth.flags, np.abs(2 * probabilities - 1), 0).max(axis=1)
    else:
        suggested = probabilities.argmax(axis=1)[:, None] == np.arange(len(truth.codes))
        margin = probabilities.max(axis=1) - probabilities[truth.flags]
    names = [str(code) for code in truth.codes]
    lists = {
        name: pl.Series(Targets(names, flags, True).labels(), dtype=pl.List(pl.String))
        for name, flags in {"coded": truth.flags, "suggested": suggested}.items()
    }
    rows = pl.DataFrame(lists | {"margin": pl.Series(margin)}).with_row_index("row")
    return rows.filter(pl.col("margin") > 0).sort("margin", descending=True, maintain_order=True)
