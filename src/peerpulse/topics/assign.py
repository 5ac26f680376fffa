"""Give a batch of posts their topics, and tally the batch by period."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.topics.corpus import bounds, count_voices, encode, pool
from peerpulse.topics.epochs import Calendar
from peerpulse.topics.model import TopicModel
from peerpulse.workers import Threads, thread_count

USE_SHARE = 0.1  # a document uses a topic that explains this share of it,
USE_TOKENS = 2.5  # and this many tokens or most of them: one stray word is no use
VOICES = 10
PERIOD_WORDS = 30
_WORDS_AT_ONCE, _PERIODS_AT_ONCE = 2_000_000, 16
CHUNK = 500  # documents


@dataclass(frozen=True)
class Tally:
    """All that events and lineages need from a batch, as frames keyed by `period`. Batches add up with `combine`.

    `periods`: `posts`, `tokens`, and `evidence`, the number of independent documents.
    `sizes`: by `topic`: `posts`, `tokens`, and `voices`, the smallest keys of its authors.
    `words`: by `topic`, the `count` and `voices` of its commonest shareable words.
    `uses`: each `topic` that an independent `document` uses: `share`, `weight`, and keys of `thread` and `author`.
    """

    periods: pl.DataFrame
    sizes: pl.DataFrame
    words: pl.DataFrame
    uses: pl.DataFrame

    @classmethod
    def combine(cls, tallies: Iterable[Self]) -> Self:
        """Add up batches. The iterable is read as it goes, so memory holds the uses and a bounded number of words."""
        held, uses, documents, rows = list[Self](), [], 0, 0
        for tally in tallies:
            uses.append(tally.uses.with_columns(pl.col("document") + documents))
            documents += tally.uses["document"].n_unique()
            held.append(tally)
            rows += len(tally.words)
            if rows > max(_WORDS_AT_ONCE, 2 * len(held[0].words)):
                held = [cls._merged(held)]
                rows = len(held[0].words)
        if not held:
            raise PeerpulseError("There are no posts, so there are no topics to track.")
        return replace(cls._merged(held), uses=pl.concat(uses))

    @classmethod
    def _merged(cls, tallies: list[Self]) -> Self:
        periods, sizes, words = (pl.concat(getattr(each, f.name) for each in tallies) for f in fields(cls)[:3])
        # Periods do not mix, so a few at a time take little memory.
        runs = words.with_columns(run=pl.col("period").rank("dense") // _PERIODS_AT_ONCE)
        jobs = (partial(_added_words, run) for run in runs.partition_by("run", include_key=False) or [words])
        return cls(
            periods.group_by("period").sum().sort("period"),
            _added(sizes, "period", "topic"),
            pl.concat(Threads().run(jobs)).sort("period", maintain_order=True),
            tallies[0].uses.clear(),
        )


def voices(keys: pl.Expr) -> pl.Expr:
    """A group's smallest keys of authors. Such lists can be merged, and count authors exactly up to their length."""
    return keys.drop_nulls().unique().sort().head(VOICES).alias("voices")


def merged_voices() -> pl.Expr:
    return voices(pl.col("voices").explode())


def heard() -> pl.Expr:
    """How many authors the `voices` of a group's rows stand for, counted up to `VOICES`."""
    return count_voices(merged_voices()).alias("authors")


def assign(
    posts: pl.DataFrame, model: TopicModel, calendar: Calendar, *, workers: int | None = 1
) -> tuple[pl.DataFrame, Tally]:
    """The topics of each prepared post, in the order given to `prepare`, and the batch's tally.

    A post is read together with those of its thread in the same period and batch, and keeps its own words' topics.
    """
    from peerpulse.topics.hdp import Mixer

    posts = pool(posts.with_columns(period=calendar.period(pl.col("time"))), "period")
    tokens = encode(posts, model.vocabulary)
    starts, words = bounds(tokens["document"], 1), tokens["word"].to_numpy()
    mixer, ids = Mixer(model.components, model.topics["prior"].to_numpy()), model.topics["topic"].to_numpy()

    def fit(first: int) -> tuple[np.ndarray, pl.DataFrame]:
        edges = starts[first : first + CHUNK + 1]
        shares, topics = mixer(edges - edges[0], words[edges[0] : edges[-1]])
        rows, columns = np.nonzero(_is_use(shares, np.diff(edges)[:, None]))
        uses = {"document": (rows + first).astype(np.uint32), "topic": ids[columns], "share": shares[rows, columns]}
        return ids[topics], pl.DataFrame(uses).cast({"share": pl.Float32})

    with ThreadPoolExecutor(thread_count(workers)) as threads:
        topics, uses = zip(*threads.map(fit, range(0, len(starts) - 1, CHUNK)), strict=True)
    tokens = tokens.with_columns(topic=np.concatenate(topics))
    # A text on no topic at all is still given the nearest one, so a use needs one of the topic's key words.
    keyed = tokens.join(model.key_words, on=["topic", "word"], how="semi")
    evident = pl.concat(uses).join(keyed, on=["document", "topic"], how="semi")
    return tally(posts, tokens, evident, model.vocabulary, model)


def tally(
    posts: pl.DataFrame, tokens: pl.DataFrame, uses: pl.DataFrame, vocabulary: pl.Series, model: TopicModel
) -> tuple[pl.DataFrame, Tally]:
    """Each post's topics and the sums by period, from tokens that have a `topic` and from each document's uses."""
    posts = posts.drop("tokens").with_row_index("post")
    posts = posts.with_columns(length=np.bincount(tokens["post"].to_numpy(), minlength=len(posts)))
    parts = tokens.group_by("post", "topic").agg(tokens=pl.len().cast(pl.Int64)).join(posts, on="post")
    parts = parts.sort("post", "tokens", "topic", descending=[False, True, False]).with_columns(
        share=(pl.col("tokens") / pl.col("length")).cast(pl.Float32),
        listed=pl.col("post").is_first_distinct() | (pl.col("tokens") >= (USE_SHARE * pl.col("length")).clip(2)),
    )
    listed = parts.filter("listed").group_by("post").agg(topics="topic", shares="share")
    documents = posts.join(listed, on="post", how="left").sort("row", "post")
    documents = documents.select(
        "row", pl.col("topics").list.first().alias("topic"), pl.col("topics", "shares").fill_null([]), "duplicate"
    )

    posts, parts = posts.drop_nulls("period"), parts.drop_nulls("period")
    # A thread counts once in a period, however many documents it fills.
    units = posts.filter(~pl.col("duplicate"), pl.col("length") > 0).unique(
        "document", keep="first", maintain_order=True
    )
    units = units.with_columns(weight=(1 / pl.len().over("period", "thread")).cast(pl.Float32))
    periods = posts.group_by("period").agg(posts=pl.len().cast(pl.Int64), tokens=pl.sum("length"))
    periods = periods.join(units.group_by("period").agg(evidence=pl.col("thread").n_unique()), on="period", how="left")
    sizes = parts.group_by("period", "topic").agg(
        posts=pl.sum("listed").cast(pl.Int64),
        tokens=pl.sum("tokens"),
        voices=voices(pl.col("author").filter("listed")),
    )
    words = tokens.join(posts.filter(~pl.col("duplicate")).select("post", "period", "author"), on="post")
    words = words.group_by("period", "topic", "word").agg(
        count=pl.len().cast(pl.Int64), voices=voices(pl.col("author"))
    )
    words = words.with_columns(word=vocabulary.gather(words["word"]))
    words = words.join(model.words.filter("shareable"), on=["topic", "word"], how="semi")
    uses = uses.join(units.select("document", "period", "weight", "thread", "author"), on="document")
    uses = uses.sort("document", "topic").with_columns(pl.col("document").rank("dense").cast(pl.UInt32))
    sums = periods.fill_null(0).sort("period"), sizes.sort("period", "topic"), _commonest(words), uses
    return documents, Tally(*sums)


def _is_use(shares: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return (shares >= USE_SHARE) & ((shares * lengths >= USE_TOKENS) | (shares > 0.6))


def _added(rows: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """Sum rows and merge their voices. One sort of all the keys is far quicker than a sort in each group."""
    rows = rows.with_columns(group=pl.int_range(pl.len(), dtype=pl.UInt32)).with_columns(pl.first("group").over(keys))
    ordered = rows.select("group", "voices").explode("voices").drop_nulls().unique().sort("voices")
    merged = ordered.group_by("group").agg("voices").with_columns(pl.col("voices").list.head(VOICES))
    sums = rows.drop("voices").group_by("group", *keys).sum().join(merged, on="group", how="left")
    return sums.with_columns(pl.col("voices").fill_null([])).drop("group")


def _added_words(words: pl.DataFrame) -> pl.DataFrame:
    return _commonest(_added(words, "period", "topic", "word"))


def _commonest(words: pl.DataFrame) -> pl.DataFrame:
    words = words.sort("period", "topic", "count", "word", descending=[False, False, True, False])
    return words.filter(pl.int_range(pl.len()).over("period", "topic") < PERIOD_WORDS)
