"""The few numbers that the report keeps of each post, worked out a part at a time so that every join is small."""

from collections.abc import Mapping

import polars as pl

from peerpulse.models.identity import EMOTIONS, FACTUALITIES, POLARITIES, THEMES

_POLARITY, _FACTUALITY, _EMOTION = (
    pl.col(name).cast(pl.Enum(labels))
    for name, labels in {"polarity": POLARITIES, "factuality": FACTUALITIES, "emotion": EMOTIONS}.items()
)
_COUNTS = {
    f"{polarity} {factuality}": (pl.col("polarity") == polarity) & (pl.col("factuality") == factuality)
    for polarity in POLARITIES
    for factuality in FACTUALITIES
} | {emotion: pl.col("emotion") == emotion for emotion in EMOTIONS if emotion != "none"}
_POST = pl.col("post_id").hash().alias("post")


def described(posts: pl.LazyFrame, groups: Mapping[str, str], period: pl.Expr) -> pl.LazyFrame:
    """`post`, `author` and `thread` as hashes, `cluster` (the author, or else the post), `period` and the groups."""
    present = posts.collect_schema()
    author = pl.when(pl.col("author").is_not_null()).then(pl.col("author").hash())
    values = {
        alias: pl.selectors.by_name(name).as_expr() if name in present else pl.lit(None)
        for name, alias in groups.items()
    }
    return posts.select(
        *(value.cast(pl.String).cast(pl.Categorical).alias(alias) for alias, value in values.items()),
        post=pl.col("id").hash(),
        author=author,
        cluster=pl.coalesce(author, pl.col("id").hash(1)),
        thread=pl.when(pl.col("thread_id").is_not_null()).then(pl.col("thread_id").hash()),
        period=period,
    )


def with_labels(posts: pl.LazyFrame, analysis: pl.LazyFrame, sentences: pl.LazyFrame) -> pl.LazyFrame:
    """Adds `english`, `sentences`, a flag per theme, and sentence counts named for an emotion or as
    `POLARITY FACTUALITY`. All are null for a post that has not been analysed."""
    themes = pl.col("themes").cast(pl.List(pl.Enum(THEMES)))
    flags = {theme: pl.col("themes").list.contains(theme) for theme in THEMES}
    summary = analysis.with_columns(themes).select(_POST, "english", "sentences", **flags)
    counts = sentences.with_columns(_POLARITY, _FACTUALITY, _EMOTION).select(_POST, **_COUNTS).group_by("post").sum()
    return posts.join(summary, on="post", how="left", maintain_order="left").join(
        counts, on="post", how="left", maintain_order="left"
    )
