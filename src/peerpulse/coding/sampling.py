"""Choosing items to code. They come in random order, so that a half-coded sheet is a fair half."""

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError

MOST_STRATA = 500


def at_random(items: pl.DataFrame, size: int, rng: np.random.Generator, *, proportional: bool = False) -> pl.DataFrame:
    """`size` items with the `chance` that each had: as many from every `stratum`, or else in proportion."""
    strata = items.select("stratum").with_row_index().group_by("stratum").agg("index").sort("stratum")
    if len(strata) > min(size, MOST_STRATA):
        fix = "Use fewer --by columns" + (", or a larger --size." if len(strata) <= MOST_STRATA else ".")
        raise PeerpulseError(f"A sample of {size:,} cannot cover {len(strata):,} strata. {fix}")
    held = strata["index"].list.len().to_numpy().astype(np.int64)
    counts = _allocate(held, size, proportional)
    rows = [rng.choice(index.to_numpy(), n, replace=False) for index, n in zip(strata["index"], counts, strict=True)]
    chosen = items[np.concatenate(rows)].with_columns(chance=np.repeat(counts / held, counts))
    return _shuffled(chosen, rng)


def every_nth(items: pl.DataFrame, step: int, rng: np.random.Generator) -> pl.DataFrame:
    """Every `step`th item from a random start, which gives each the same chance."""
    if step > len(items):
        raise PeerpulseError(f"--every {step:,} is more than the {len(items):,} items that are left to draw.")
    return _shuffled(items.gather_every(step, int(rng.integers(step))).with_columns(chance=1 / step), rng)


def closeness(probabilities: pl.Expr, *, multiple: bool) -> list[pl.Expr]:
    """The `margin` by which a model made its closest decision on an item, and the `code` that it was about."""
    if multiple:
        distances = probabilities.list.eval((pl.element() - 0.5).abs())
        return [distances.list.min().alias("margin"), distances.list.arg_min().alias("code")]
    ranked = probabilities.list.sort(descending=True)
    margin = ranked.list.first() - ranked.list.get(1, null_on_oob=True).fill_null(0)
    return [margin.alias("margin"), probabilities.list.arg_max().alias("code")]


def most_informative(items: pl.DataFrame, size: int, rng: np.random.Generator) -> pl.DataFrame:
    """The items with the smallest `margin`, taking turns among the codes so that rare ones are not passed over."""
    # Copies of one text have one margin, and a second copy would teach nothing.
    ordered = items.sort("margin", maintain_order=True)
    turns = ordered.with_columns(copy=~pl.col("margin").is_first_distinct())
    turns = turns.with_columns(turn=pl.int_range(pl.len()).over("code", "copy"))
    chosen = turns.sort("copy", "turn", maintain_order=True).head(size)
    return _shuffled(chosen.with_columns(chance=pl.lit(None, pl.Float64)), rng)


def _allocate(held: np.ndarray, size: int, proportional: bool) -> np.ndarray:
    """Every stratum gets at least one item and at most all it holds; what a small one cannot take goes to the rest."""
    counts = np.ones_like(held)
    while left := min(size, held.sum()) - counts.sum():
        claim = np.where(counts < held, held if proportional else 1, 0)
        more = np.minimum(left * claim // claim.sum(), held - counts)
        if not more.any():
            more[np.argmax(claim / counts)] = 1
        counts += more
    return counts


def _shuffled(items: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    return items[rng.permutation(len(items))]
