"""Lexical richness and the commonest tokens, before and after normalising.

Count each part of a corpus with `token_counts`, then give the counts, concatenated, to `richness` and `top_tokens`.
"""

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.text.markup import MENTION_PATTERN
from peerpulse.text.normalise import Normaliser
from peerpulse.text.urls import URL_PATTERN

#: A token from fewer authors could identify them, so `top_tokens` leaves it out.
MIN_AUTHORS = 5
STAGES = ("before", "after")
_RAW_TOKEN = rf"{URL_PATTERN}|{MENTION_PATTERN}|\w+(?:['’]\w+|[.,][0-9]\w*)*|[^\w\s@]+|@"


def token_counts(texts: pl.Series, normaliser: Normaliser, authors: pl.Series | None = None) -> pl.DataFrame:
    """A row per `stage` and `token`, with its `count`, the number of `posts` it is in and up to five of its `authors`.

    Before normalising, a token is a word in its own case, a link, a mention or a run of punctuation.
    """
    if authors is None:
        authors = pl.repeat(None, len(texts), dtype=pl.String, eager=True)
    if len(authors) != len(texts):
        raise PeerpulseError(f"There are {len(texts)} texts but {len(authors)} authors. Give one author for each text.")
    stages = (texts.cast(pl.String).str.extract_all(_RAW_TOKEN), normaliser.tokens(texts))
    return pl.concat(
        pl.DataFrame({"token": tokens, "author": authors.cast(pl.String)})
        .with_row_index("row")
        .explode("token")
        .drop_nulls("token")
        .group_by("token")
        .agg(count=pl.len().cast(pl.Int64), posts=pl.col("row").n_unique().cast(pl.Int64), authors=_few("author"))
        .select(pl.lit(stage).alias("stage"), pl.all())
        .sort("token")
        for stage, tokens in zip(STAGES, stages, strict=True)
    )


def sum_counts(counts: pl.DataFrame) -> pl.DataFrame:
    """From the concatenated counts of several parts, the counts of the whole."""
    keys = ["stage", "token"]
    totals = counts.group_by(keys).agg(pl.col("count", "posts").sum())
    authors = counts.select(*keys, "authors").explode("authors").group_by(keys).agg(_few("authors"))
    both = totals.join(authors, on=keys, how="left")
    return both.with_columns(pl.col("authors").fill_null([])).sort(keys, descending=[True, False])


def richness(counts: pl.DataFrame) -> pl.DataFrame:
    """A row per `stage`: `tokens`, `distinct` tokens, and `richness`, their ratio (null when there are none)."""
    totals = counts.group_by("stage").agg(
        tokens=pl.col("count").sum(), distinct=pl.col("token").n_unique().cast(pl.Int64)
    )
    both = pl.DataFrame({"stage": STAGES}).join(totals, on="stage", how="left", maintain_order="left").fill_null(0)
    return both.with_columns(richness=(pl.col("distinct") / pl.col("tokens")).fill_nan(None))


def top_tokens(counts: pl.DataFrame, limit: int = 50) -> pl.DataFrame:
    """Each `stage`'s commonest tokens that are fit to publish: `rank`, `token`, `count` and `share` of all tokens.

    Links and mentions are left out, as is a token from under five authors (five posts, if no author is known at all).
    """
    counts = sum_counts(counts).with_columns(share=pl.col("count") / pl.col("count").sum().over("stage"))
    sources = pl.col("authors").list.len() if counts["authors"].list.len().sum() else pl.col("posts")
    token = pl.col("token")
    identifying = token.str.contains(f"{URL_PATTERN}|{MENTION_PATTERN}") & (token != "@user")
    return (
        counts.filter(sources >= MIN_AUTHORS, ~identifying)
        .sort("stage", "count", "token", descending=[True, True, False])
        .select("stage", pl.int_range(1, pl.len() + 1).over("stage").alias("rank"), "token", "count", "share")
        .filter(pl.col("rank") <= limit)
    )


def _few(column: str) -> pl.Expr:
    # The first five of a union are among the first five of its parts, which is what lets counts be summed.
    return pl.col(column).drop_nulls().unique().sort().head(MIN_AUTHORS)
