"""What the topic model reads from a study: a post's own text, or the pages that it links in its place."""

from dataclasses import dataclass

import polars as pl

from peerpulse.frames import picked

SAMPLE_BYTES = 20_000_000  # a little over the million tokens that the model fits
_COLUMNS = ("text", "time", "author", "thread_id")


@dataclass(frozen=True)
class Documents:
    """Unread frames of a cohort's `posts`, and of `pages` and `post_pages` where pages are used."""

    posts: pl.LazyFrame
    pages: pl.LazyFrame | None = None
    post_pages: pl.LazyFrame | None = None

    def own(self) -> pl.LazyFrame:
        """The posts that stand for themselves. A repost is keyed by its wording, not by who passed it on."""
        posts = self.posts
        if self.post_pages is not None:
            posts = posts.join(self.post_pages, left_on="id", right_on="post_id", how="anti", maintain_order="left")
        original = pl.when(~pl.col("is_repost").fill_null(False))
        return posts.select("id", "text", "time", original.then(pl.col("author", "thread_id")))

    def page_dates(self) -> pl.DataFrame:
        """Each linked page's `url`, with the `time` and `author` of the first post to link it."""
        columns = self.posts.select(url=pl.lit(None, pl.String), time="time", author="author").clear()
        if self.post_pages is None:
            return columns.collect()
        linking = self.post_pages.join(self.posts.select("time", "author", post_id="id"), on="post_id")
        first = pl.col("time", "author").sort_by("time", "author", nulls_last=True).first()
        return linking.group_by("url").agg(first).sort("url").collect(engine="streaming")

    def sample(self, dates: pl.DataFrame, most_bytes: int | None = None) -> pl.DataFrame:
        """All documents, or an even share of them if they are many. A thread's posts of one week stay together."""
        documents = self.everything(dates)
        key = pl.struct(pl.coalesce("thread_id", "id"), pl.col("time").dt.truncate("1w")).hash() / 2.0**64
        return picked(documents.filter(key <= (most_bytes or SAMPLE_BYTES) / max(text_bytes(documents), 1)))

    def everything(self, dates: pl.DataFrame) -> pl.LazyFrame:
        own = self.own().with_columns(page=False)
        if self.pages is None:
            return own
        return pl.concat([own, dated_pages(self.pages, dates.lazy()).with_columns(page=True)], how="vertical_relaxed")


def text_bytes(documents: pl.LazyFrame) -> int:
    return int(documents.select(pl.col("text").str.len_bytes().cast(pl.Int64).sum()).collect(engine="streaming").item())


def dated_pages(pages: pl.LazyFrame, dates: pl.LazyFrame) -> pl.LazyFrame:
    text = pl.concat_str("title", "text", separator="\n", ignore_nulls=True)
    pages = pages.join(dates, on="url", maintain_order="left")
    return pages.with_columns(text=text, thread_id=pl.lit(None, pl.String)).select(pl.col("url").alias("id"), *_COLUMNS)


def inherit(posts: pl.LazyFrame, post_pages: pl.LazyFrame, page_topics: pl.LazyFrame) -> pl.DataFrame:
    """The topics of posts that link pages: every topic of every page, with the pages weighted alike."""
    linked = post_pages.join(posts.select(post_id="id"), on="post_id", how="semi").collect(engine="streaming")
    found = page_topics.join(linked.lazy(), on="url").filter(pl.col("topic").is_not_null()).collect(engine="streaming")
    parts = found.with_columns(pages=pl.len().over("post_id")).explode("topics", "shares")
    parts = parts.group_by("post_id", "topics").agg(shares=(pl.sum("shares") / pl.first("pages")).cast(pl.Float32))
    lists = parts.sort("shares", "topics", descending=[True, False]).group_by("post_id").agg("topics", "shares")
    rows = (
        linked.select("post_id").unique().sort("post_id").join(lists, on="post_id", how="left", maintain_order="left")
    )
    topic = pl.col("topics").list.first().alias("topic")
    return rows.select("post_id", topic, pl.col("topics", "shares").fill_null([]), duplicate=False, from_pages=True)
