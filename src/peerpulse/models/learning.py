"""Training a classifier on texts that are encoded once, however many times they are then learnt from."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.inputs import as_texts
from peerpulse.models.decisions import Rule
from peerpulse.models.features import STATIC, Described, describe, describe_all, fit_scales, scaled, unit_rows
from peerpulse.models.recipe import MOST_LABELS, Recipe
from peerpulse.models.self_training import LookUpList
from peerpulse.models.student import distil
from peerpulse.models.teacher import Teacher
from peerpulse.models.trained import Trained, checksums
from peerpulse.progress import Progress
from peerpulse.stats.folds import group_numbers, make_folds
from peerpulse.stats.targets import Targets, as_targets

_FEW_EXAMPLES = 5
_ROUNDS = 3
_MOST_SELF_TAUGHT = 0.4  # in a round, as a share of the people's labels


@dataclass(frozen=True)
class Examples:
    texts: pl.Series
    labelled: Described
    truth: Targets
    groups: np.ndarray  # a row for each kind of group
    unlabelled: Described
    names: np.ndarray  # the encoder's vector for each code

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        texts, labelled, truth = self.texts.gather(rows), self.labelled[rows], self.truth[rows]
        return Examples(texts, labelled, truth, self.groups[:, rows], self.unlabelled, self.names)


def gather_examples(
    recipe: Recipe,
    texts: Any,
    labels: Any,
    unlabelled: Any = None,
    groups: Any = None,
    definitions: Mapping[Any, str] | None = None,
    progress: Progress | None = None,
) -> Examples:
    """Check what was given, and encode it."""
    series, truth = as_texts(texts), as_targets(labels)
    _check(series, truth)
    numbers = group_numbers(groups, len(series))
    pool = as_texts([] if unlabelled is None else unlabelled, "unlabeled").drop_nulls()
    pool = pool.gather(np.random.default_rng(recipe.seed).permutation(len(pool))[: recipe.most_unlabelled])
    every = describe_all(pl.concat([series, pool]), progress or Progress())
    names = [f"{code} {(definitions or {}).get(code, '')}".replace("_", " ") for code in truth.codes]
    labelled, others = every[: len(series)], every[len(series) :]
    return Examples(series, labelled, truth, numbers, others, describe(pl.Series(names)).blocks["meaning"])


def learn(recipe: Recipe, examples: Examples) -> Trained:
    truth = examples.truth
    every = Described.join([examples.labelled, examples.unlabelled])
    scales = fit_scales(every)
    blocks = scaled(every if recipe.fast or recipe.self_training else examples.labelled, scales)
    del every
    folds = make_folds(truth.flags, examples.groups, seed=recipe.seed)
    teacher = Teacher(blocks, truth, unit_rows(examples.names - examples.names.mean(axis=0)), folds, recipe.seed)

    self_training: dict[str, Any] = {"tried": False, "kept": False}
    if recipe.self_training:
        quota = max(1, round(_MOST_SELF_TAUGHT * len(truth) / len(truth.codes)))
        method = LookUpList(recipe.threshold, _ROUNDS, quota, recipe.seed)
        self_training = teacher.try_self_training(method, examples.groups[0])
    if recipe.fast:
        arrays, held_out = distil(teacher, blocks, scales, truth, folds)
        scales = {name: values for name, values in scales.items() if name.startswith(STATIC)}
    else:
        arrays, held_out = teacher.arrays(), teacher.validated.held_out
    rule = Rule.fit(held_out, truth.multiple, balanced=recipe.balanced)
    arrays |= scales | {"rule.bar": rule.bar, "rule.weight": rule.weight, "seen": np.unique(checksums(examples.texts))}
    facts = {"labelled": len(truth), "unlabelled": len(examples.unlabelled), "self_training": self_training}
    return Trained(truth.codes, truth.multiple, recipe.fast, arrays, facts | {"recipe": vars(recipe)})


def _check(texts: pl.Series, truth: Targets) -> None:
    if len(texts) != len(truth):
        raise PeerpulseError(f"There are {len(texts):,} texts but {len(truth):,} labels. Give one for each.")
    if len(texts) > MOST_LABELS:
        raise PeerpulseError(f"There are {len(texts):,} labels; the limit is {MOST_LABELS:,}. Train on a sample.")
    if not len(texts) or (truth.flags == truth.flags[0]).all():
        raise PeerpulseError("There is nothing to tell apart: training needs items with at least two different labels.")
    counts = truth.flags.sum(axis=0)
    if rare := [f"{code!r} ({n})" for code, n in zip(truth.codes, counts, strict=True) if n < _FEW_EXAMPLES]:
        warnings.warn(
            f"Codes with under {_FEW_EXAMPLES} examples will be learnt poorly: {', '.join(rare[:20])}"
            f"{' and more' * (len(rare) > 20)}. Label more of them, or merge them with others.",
            PeerpulseWarning,
            stacklevel=4,
        )
