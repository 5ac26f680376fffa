"""The share of each code, corrected for a classifier's errors with a random sample that people have coded."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.inputs import as_list
from peerpulse.stats.correction import Correction
from peerpulse.stats.label_sets import LabelSets, packed

FEWEST_CODED = 10
MOST_UNREACHED = 0.1


def prevalence(
    predicted: Any,
    *,
    sample_predicted: Any = None,
    sample_labels: Any = None,
    sample_chances: Any = None,
    authors: Any = None,
    sample_authors: Any = None,
    groups: Any = None,
    sample_groups: Any = None,
) -> pl.DataFrame:
    """A row per `label` (and `group`): the classifier's `raw` share, and the corrected `estimate` with a 95% interval
    from `low` to `high`. Those three are null, and `corrected` is false, with under 10 coded items.

    A prediction or label is a value, or a list of them. The sample must be drawn at random from the predicted items,
    with `sample_chances` if those differ, and its predictions must come from a model that never saw its labels.
    Items without a prediction are left out, and so are sampled items without a label; `items` and `coded` count the
    rest.

    >>> guess = ["a"] * 60 + ["b"] * 40
    >>> result = prevalence(guess, sample_predicted=guess[::5], sample_labels=["a"] * 10 + ["b"] * 10)
    >>> result["label", "raw", "estimate"].rows()
    [('a', 0.6, 0.5), ('b', 0.4, 0.5)]
    """
    if (sample_predicted is None) != (sample_labels is None):
        raise PeerpulseError("Give `sample_predicted` and `sample_labels` together, or neither.")
    sets = LabelSets()
    every, coded = sets.read(predicted, "predicted"), sets.read(_or_empty(sample_labels), "sample_labels")
    guessed = _as_long(sets.read(_or_empty(sample_predicted), "sample_predicted"), coded, "sample_predicted")
    for name, whole, part in (("authors", authors, sample_authors), ("groups", groups, sample_groups)):
        if len(coded) and (whole is None) != (part is None):
            raise PeerpulseError(f"Give `{name}` and `sample_{name}` together, or neither.")
    if not every.count():
        raise PeerpulseError("`predicted` holds no predictions.")

    population = pl.DataFrame({"predicted": every, "unreached": False}).with_columns(
        predicted=packed(pl.col("predicted")),
        cluster=_clusters(authors, every, "authors"),
        group=_column(groups, every, "groups"),
    )
    sample = pl.DataFrame({"predicted": guessed, "labels": coded}).with_columns(
        predicted=packed(pl.col("predicted")),
        cluster=_clusters(sample_authors, coded, "sample_authors"),
        group=_column(sample_groups, coded, "sample_groups").cast(population["group"].dtype),
        weight=1 / _chances(sample_chances, coded),
    )
    codes = {code: [code] for code in sets.codes()}
    cells = population.drop_nulls("predicted").group_by(pl.all(), maintain_order=True).len()
    result = estimate_shares(cells, sample.drop_nulls(["predicted", "labels"]), codes, single=not sets.multiple)
    result = result.with_columns(sets.restore(result["label"]))
    return result.drop("unreached", *(["group"] if groups is None else []))


def estimate_shares(
    population: pl.DataFrame, sample: pl.DataFrame, codes: Mapping[str, Sequence[str]], *, single: bool
) -> pl.DataFrame:
    """`prevalence` for frames. `codes` gives the labels that count towards each code.

    Both frames have `group`, `cluster` and `predicted`, which is `packed`. A row of the population stands for `len`
    items, which are `unreached` if they had no chance of being coded. The sample has `labels` and `weight`. With
    `single`, an item has exactly one label.
    """
    groups = population.select(pl.col("group").unique().sort(nulls_last=True)).with_row_index("place")

    def placed(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.join(groups, on="group", nulls_equal=True, maintain_order="left")

    correction = Correction(placed(population), placed(sample), len(groups))
    usable = (correction.coded >= FEWEST_CODED) & (correction.unreached <= MOST_UNREACHED)
    figures = {code: correction.of(family) for code, family in codes.items()}
    if single:
        # Each code is corrected by itself, which leaves their sum near 1 but not at it.
        inner = {label for code, family in codes.items() for label in family if label != code}
        total = np.sum([figures[code]["estimate"] for code in codes if code not in inner], axis=0)
        for each in figures.values():
            each["estimate"] = each["estimate"] / np.where(total > 0, total, 1)

    estimate = pl.col("estimate")
    counts = {"items": correction.items, "coded": correction.coded, "unreached": correction.unreached}
    rows = pl.concat(
        groups.hstack(pl.DataFrame({"label": code, **each, "corrected": usable, **counts}))
        for code, each in figures.items()
    ).with_columns(low=pl.min_horizontal("low", estimate), high=pl.max_horizontal("high", estimate))
    shown = pl.when("corrected").then(pl.col("estimate", "low", "high", "precision", "recall").fill_nan(None))
    return rows.with_columns(shown).sort("place", maintain_order=True).drop("place")


def _or_empty(values: Any) -> Any:
    return [] if values is None else values


def _as_long(column: pl.Series, beside: pl.Series, name: str) -> pl.Series:
    if len(column) != len(beside):
        raise PeerpulseError(f"`{name}` has {len(column):,} items but `{beside.name}` has {len(beside):,}.")
    return column


def _column(values: Any, beside: pl.Series, name: str) -> pl.Series:
    if values is None:
        return pl.repeat(None, len(beside), dtype=pl.String, eager=True)
    return _as_long(pl.Series(name, as_list(values, name), strict=False), beside, name)


def _clusters(authors: Any, beside: pl.Series, name: str) -> pl.Expr:
    """An item with no author is a cluster by itself."""
    known = _column(authors, beside, name).cast(pl.String)
    return pl.when(known.is_not_null()).then(known.hash()).otherwise(pl.int_range(pl.len()).hash(len(name)))


def _chances(values: Any, beside: pl.Series) -> pl.Series:
    if values is None:
        return pl.ones(len(beside), eager=True)
    chances = _column(values, beside, "sample_chances").cast(pl.Float64, strict=False)
    if len(bad := (~chances.is_between(0, 1, closed="right").fill_null(False)).arg_true()):
        raise PeerpulseError(f"`sample_chances` must be above 0 and at most 1, but item {bad[0]} is {chances[bad[0]]}.")
    return chances
