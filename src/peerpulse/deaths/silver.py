"""A silver standard: units of ten mentions, labelled by nothing but their dates."""

from collections.abc import Sequence

import numpy as np
import polars as pl

MOST_MENTIONS, UNIT_SIZE = 150, 10
SPLITS = {"train": 0.68, "validation": 0.17, "test": 0.15}
SEPARATOR = " _*_ "
_DAYS_BEFORE, _DAYS_AFTER = 3, 7


def label_by_date(mentions: pl.DataFrame) -> pl.DataFrame:
    """Add `label` to rows with `time` and `died`. The days around a death could be either, and are left out."""
    days = (pl.col("time").dt.date() - pl.col("died")).dt.total_days()
    alive, deceased = days <= -_DAYS_BEFORE, days.is_between(1, _DAYS_AFTER)
    label = pl.when(alive).then(pl.lit("alive")).when(deceased).then(pl.lit("deceased"))
    return mentions.with_columns(label=label).drop_nulls("label")


def spread_over_time(mentions: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Up to 150 rows for each `subject` and `label`, taken in turn from equal stretches of their span."""
    side, time = ("subject", "label"), pl.col("time").dt.epoch("s")
    stretch = ((time - time.min()) * MOST_MENTIONS // (time.max() - time.min() + 1)).over(side)
    shuffled = mentions.sort("time", "id", "subject")[np.random.default_rng(seed).permutation(len(mentions))]
    turns = shuffled.with_columns(stretch=stretch).with_columns(turn=pl.int_range(pl.len()).over(*side, "stretch"))
    taken = turns.sort("turn", maintain_order=True).filter(pl.int_range(pl.len()).over(side) < MOST_MENTIONS)
    return taken.drop("stretch", "turn")


def into_units(mentions: pl.DataFrame, people: Sequence[str], seed: int) -> tuple[pl.DataFrame, dict[str, int]]:
    """Add `unit` and `split`, keeping as many units of one label as of the other; and the units there were of each.

    `people` fixes the order in which subjects are drawn, so that the result does not depend on their pseudonyms.
    """
    rng, label = np.random.default_rng(seed), pl.col("label")
    order = pl.DataFrame({"subject": people}, {"subject": pl.String}).with_row_index("person")
    cut = mentions.join(order, on="subject").sort("person", "label", "time", "id")
    place = pl.int_range(pl.len()).over("person", "label")
    cut = cut.with_columns(unit=(place % UNIT_SIZE == 0).cum_sum())
    units = cut.select("unit", "label", "person").unique(maintain_order=True)
    before = {name: len(units.filter(label=name)) for name in ("alive", "deceased")}
    units = units[rng.permutation(len(units))].filter(pl.int_range(pl.len()).over(label) < min(before.values()))

    present = rng.permutation(np.unique(units["person"].to_numpy()))
    ends = np.round(np.cumsum(list(SPLITS.values())) * len(present))
    names = pl.Series(list(SPLITS)).gather(np.searchsorted(ends, np.arange(len(present)), "right"))
    splits = pl.DataFrame({"person": present, "split": names})
    # Numbered after shuffling, so that a unit's number and place tell a coder nothing of its label.
    units = units[rng.permutation(len(units))].join(splits, on="person", maintain_order="left")
    kept = cut.join(units.with_row_index("number", 1).select("unit", "number", "split"), on="unit")
    return kept.drop("unit", "person").rename({"number": "unit"}).sort("unit", "time", "id"), before
