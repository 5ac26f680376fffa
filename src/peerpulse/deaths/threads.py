"""Replies that speak of a person without naming them, because the thread is about them."""

import polars as pl

from peerpulse.deaths.mentions import mask
from peerpulse.deaths.reading import CONCERNING, Reader, read_mentions

COLUMNS = ("id", "thread_id", "parent_id", "author", "time", "text", "is_repost")
_REPLY_DAYS = 365


def with_replies(mentions: pl.DataFrame, posts: pl.LazyFrame, reader: Reader) -> pl.DataFrame:
    """Add the replies to each mention of a death or grave illness, and the whole thread if the mention opens it."""
    concerning = mentions.filter(pl.col("concern") >= CONCERNING)
    starts = concerning.lazy().select("subject", "id", "thread_id", "parent_id", started="time")
    in_threads = posts.select(COLUMNS).filter(pl.col("thread_id").is_in(concerning["thread_id"].implode()))
    opening = in_threads.group_by("thread_id").agg(pl.col("id").sort_by("time", maintain_order=True).first())
    openers = starts.filter(pl.col("parent_id").is_null()).join(opening, on=["thread_id", "id"], how="semi")
    direct = starts.select("subject", "started", parent_id="id")
    replies = (
        pl.concat(
            [
                in_threads.join(openers.select("subject", "started", "thread_id"), on="thread_id"),
                posts.select(COLUMNS).join(direct, on="parent_id"),
            ]
        )
        .filter(((pl.col("time") - pl.col("started")).dt.total_days() <= _REPLY_DAYS).fill_null(True))
        .unique(["subject", "id"])
        .join(mentions.lazy(), on=["subject", "id"], how="anti")
        .collect(engine="streaming")
    )
    masked = mask(replies["text"], replies["subject"])
    read = replies.with_columns(masked).hstack(read_mentions(masked, reader))
    return pl.concat([mentions, read.select(mentions.columns)], how="vertical_relaxed")
