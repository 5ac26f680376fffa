"""Where an item stands in its post and thread, and what kind of statement it is."""

from dataclasses import dataclass

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.experiments.features.base import Counts
from peerpulse.models.identity import FACTUALITIES, weights_digest, weights_file

_NO_THREADS = "It needs threads. Give the table a column thread_id, or use a study whose posts have them."


def thread_context(posts: pl.LazyFrame) -> pl.LazyFrame:
    """Add `post_position` and `replies` to posts that are in order and have `id`, `thread_id` and `parent_id`.

    In a thread where no post names its parent, every later post counts as a reply.
    """
    answered = posts.filter(pl.col("parent_id") != pl.col("id")).group_by(id="parent_id").agg(replies=pl.len())
    place, flat = pl.int_range(pl.len()).over("thread_id"), pl.col("parent_id").is_null().all().over("thread_id")
    replies = pl.when(flat).then(pl.len().over("thread_id") - 1 - place).otherwise(pl.col("replies").fill_null(0))
    joined = posts.drop("replies", strict=False).join(answered, on="id", how="left", maintain_order="left")
    threaded = pl.when(pl.col("thread_id").is_not_null())
    return joined.with_columns(post_position=threaded.then(place), replies=threaded.then(replies))


def _has(items: pl.DataFrame, column: str) -> bool:
    return column in items and bool(items[column].count())


@dataclass(eq=False)
class Position(Counts):
    """Of the post in its thread and, when items are sentences, of the sentence in its post."""

    def check(self, items: pl.DataFrame) -> None:
        if not _has(items, "post_position"):
            raise PeerpulseError(_NO_THREADS)

    def counted(self, items: pl.DataFrame) -> pl.DataFrame:
        columns = {"position in thread": "post_position", "position in post": "position"}
        return items.select(pl.col(c).log1p().alias(name) for name, c in columns.items() if c in items)


@dataclass(eq=False)
class Thread(Position):
    """How many replies the post has, and whether it opens its thread."""

    def counted(self, items: pl.DataFrame) -> pl.DataFrame:
        return items.select(pl.col("replies").log1p(), (pl.col("post_position") == 0).alias("first post"))


@dataclass(eq=False)
class Factuality(Counts):
    """People's own label of fact, opinion or experience, from a `column`. A blank is none of them."""

    column: str = "factuality"

    def check(self, items: pl.DataFrame) -> None:
        if not _has(items, self.column):
            raise PeerpulseError(
                f"It needs a column {self.column!r}. Add one, or use the feature predicted-factuality."
            )
        if wrong := set(items[self.column].cast(pl.String).drop_nulls().str.to_lowercase()) - {*FACTUALITIES, ""}:
            raise PeerpulseError(f"The column {self.column!r} holds {min(wrong)!r}. Use {', '.join(FACTUALITIES)}.")

    def counted(self, items: pl.DataFrame) -> pl.DataFrame:
        given = items[self.column].cast(pl.String).str.to_lowercase()
        return pl.DataFrame({kind: given == kind for kind in FACTUALITIES})


@dataclass(eq=False)
class PredictedFactuality(Counts):
    """The built-in model's probabilities of fact, opinion and experience."""

    fast: bool = False

    def stamp(self) -> str:
        return weights_digest(weights_file(fast=self.fast))

    def counted(self, items: pl.DataFrame) -> pl.DataFrame:
        from peerpulse.models.builtin import analyze

        return analyze(items["text"], self.fast).select(pl.col(f"p_{kind}").alias(kind) for kind in FACTUALITIES)
