"""From posts to the documents and word numbers that the model reads."""

import numpy as np
import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.text.normalise import Normaliser
from peerpulse.topics.duplicates import find_copies, stable_hash
from peerpulse.topics.epochs import TIME
from peerpulse.topics.settings import check_coverage

POOLED_TOKENS = 400
MAX_VOCABULARY = 20_000
UNKNOWN = 1 << 32  # keys from here up stand for a post of its own, where the author is not known


def prepare(posts: pl.DataFrame, normaliser: Normaliser | None = None) -> pl.DataFrame:
    """Tokenise a frame of `text` and `time`, with `author` and `thread_id` if known, and mark its copies.

    The result is in time order, whatever the order given; `row` is the position in `posts`.
    """
    absent = [pl.lit(None, pl.String).alias(name) for name in ("author", "thread_id") if name not in posts.columns]
    posts = posts.with_columns(*absent, pl.col("time").cast(TIME)).select("text", "time", "author", "thread_id")
    posts = posts.with_row_index("row").sort("time", "text", "author", "thread_id", "row", nulls_last=True)
    tokens = (normaliser or Normaliser("topics")).tokens(posts["text"])
    copies, fingerprints = find_copies(tokens)
    own = pl.lit(pl.Series(fingerprints)).cast(pl.UInt64) + UNKNOWN
    return posts.select(
        "row",
        "time",
        tokens=tokens,
        duplicate=pl.Series(copies),
        # Without an author or thread a post is keyed by its wording, so copies in other batches count as one source.
        author=pl.lit(stable_hash(posts["author"])).cast(pl.UInt64).fill_null(own),
        thread=pl.lit(stable_hash(posts["thread_id"])).cast(pl.UInt64).fill_null(own),
    )


def pool(posts: pl.DataFrame, *within: str) -> pl.DataFrame:
    """Number documents and sort by them. A thread's posts are joined in runs of 400 tokens; copies stay apart."""
    posts = posts.with_row_index("order")
    alone = pl.when(pl.col("duplicate") | (pl.col("thread") >= UNKNOWN)).then("order")
    keys, length = ["thread", *within, "alone"], pl.col("length")
    posts = posts.with_columns(alone=alone, length=pl.col("tokens").list.len().cast(pl.Int64))
    posts = posts.with_columns(run=(length.cum_sum() - length).over(keys) // POOLED_TOKENS)
    posts = posts.with_columns(document=pl.col("order").min().over(*keys, "run").rank("dense") - 1)
    return posts.sort("document", "order").drop("order", "alone", "run", "length")


def author_keys(authors: pl.Series, ids: pl.Series) -> pl.Series:
    """A number for each author, or for the post where none is known."""
    return stable_hash(authors).cast(pl.UInt64).fill_null(stable_hash(ids).cast(pl.UInt64) + UNKNOWN)


def count_voices(keys: pl.Expr) -> pl.Expr:
    """Distinct authors, or posts where no author is known. The two are not added: unsigned posts may be theirs."""
    return pl.max_horizontal(keys.filter(keys < UNKNOWN).n_unique(), keys.filter(keys >= UNKNOWN).n_unique())


def choose_vocabulary(tokens: pl.Series, coverage: float) -> pl.Series:
    """The commonest words that together make up `coverage` of the text, with any as common as the last of them."""
    check_coverage(coverage)
    words = tokens.explode().drop_nulls().alias("word").value_counts().sort("count", "word", descending=[True, False])
    if words.is_empty():
        raise PeerpulseError("The texts hold no words but stop words, so there are no topics to find.")
    least = words["count"][int((words["count"].cum_sum() < coverage * int(words["count"].sum())).sum())]
    return words.filter(pl.col("count") >= least)["word"].head(MAX_VOCABULARY)


def encode(posts: pl.DataFrame, vocabulary: pl.Series) -> pl.DataFrame:
    """A row for each token in the vocabulary: its `place` in the text, `post` (row of `posts`), `document`, `word`."""
    numbers = vocabulary.to_frame("tokens").with_columns(word=pl.int_range(pl.len(), dtype=pl.Int32))
    tokens = posts.select("document", "tokens").with_row_index("post").explode("tokens").with_row_index("place")
    return tokens.join(numbers, on="tokens", maintain_order="left").drop("tokens")


def bounds(documents: pl.Series, count: int = 0) -> np.ndarray:
    """Where each document's tokens start, and where the last one's end."""
    return np.append(0, np.bincount(documents.to_numpy(), minlength=count).cumsum())
