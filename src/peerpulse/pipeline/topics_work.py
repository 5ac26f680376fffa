"""The work of the topics step's units. It imports the model, so only a unit that is due loads this module."""

from dataclasses import fields
from functools import partial
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.topics_documents import Documents, dated_pages, inherit, text_bytes
from peerpulse.pipeline.units import Output
from peerpulse.text.markup import HASHTAG_PATTERN
from peerpulse.topics.assign import Tally, assign, heard, voices
from peerpulse.topics.corpus import author_keys, prepare
from peerpulse.topics.epochs import Calendar
from peerpulse.topics.lineages import Lineages, trace
from peerpulse.topics.model import MIN_AUTHORS, TopicModel, fit_model, surprising_words
from peerpulse.topics.recipe import follow_recipe
from peerpulse.topics.tracking import describe_settings
from peerpulse.workers import Threads, Workers

Scans = dict[str, pl.LazyFrame]

_LEAST_DOCUMENTS = 30
_RECIPE_BYTES, _GLANCE_BYTES = 200_000_000, 4_000_000
_CLOUD_WORDS, _HASHTAGS = 50, 5


def fit(documents: Documents, options: dict[str, Any], previous: Scans | None, details: dict[str, Any]) -> Output:
    dates = documents.page_dates()
    sample = prepare(documents.sample(dates))
    usable = sample.filter(~pl.col("duplicate"), pl.col("tokens").list.len() > 0).height
    if usable < _LEAST_DOCUMENTS:
        why = f"Topics need at least {_LEAST_DOCUMENTS} different texts that hold more than stop words."
        return Output({}, details | {"why": why})
    model = fit_model(sample, previous=None if previous is None else _model(previous), **options)
    tables = {"_topic_model": model.topics, "_topic_counts": model.words, "_topic_pages": dates}
    return Output(tables, details | {"bytes": text_bytes(documents.posts)})


def brings_new_words(documents: Documents, model: Scans, share: float) -> bool:
    return bool(
        surprising_words(prepare(documents.sample(documents.page_dates(), _GLANCE_BYTES)), _model(model), share)
    )


def read_pages(pages: pl.LazyFrame, model: Scans, calendar: Calendar) -> Output:
    batch = dated_pages(pages, model["_topic_pages"]).collect()
    found, tally = assign(prepare(batch), _model(model), calendar, workers=None)
    return Output({"page_topics": _keyed(batch, found, "url"), **_stored(tally)})


def read_posts(documents: Documents, page_topics: pl.LazyFrame | None, model: Scans, calendar: Calendar) -> Output:
    batch = documents.own().collect()
    found, tally = assign(prepare(batch), _model(model), calendar, workers=None)
    topics = _post_topics(documents, _keyed(batch, found, "post_id"), page_topics)
    return Output({"post_topics": topics, "_topic_tags": _tags(documents.posts, topics), **_stored(tally)})


def conclude(
    batches: list[Scans], model: Scans, calendar: Calendar, options: dict[str, Any], details: dict[str, Any]
) -> Output:
    tally = Tally.combine(Threads().run(partial(_tally, batch) for batch in batches))
    if tally.sizes.is_empty():
        return Output({}, details | {"why": "No post that has a date holds more than stop words."})
    fitted, tags = _model(model), pl.concat([batch["_topic_tags"] for batch in batches if "_topic_tags" in batch])
    settings = describe_settings(fitted, calendar, method="evidence", min_authors=MIN_AUTHORS, **options)
    return Output(_results(trace(tally, fitted, calendar), fitted, tags), details | {"settings": settings})


def recipe(
    documents: Documents, calendar: Calendar, options: dict[str, Any], details: dict[str, Any], workers: Workers
) -> Output:
    rows = documents.everything(documents.page_dates())
    if (size := text_bytes(rows)) > _RECIPE_BYTES:
        raise PeerpulseError(
            f"The recipe works in memory, on up to {_RECIPE_BYTES // 10**6} MB of text; this is {size // 10**6:,} MB."
            " Add a filter, or use --method evidence."
        )
    batch, options = rows.collect(), options | {"min_authors": MIN_AUTHORS}
    lineages, found, model = follow_recipe(prepare(batch), calendar, workers=workers, **options)
    pages = _keyed(batch, found, "url").filter(batch["page"])
    own = _keyed(batch, found, "post_id").filter(~batch["page"])
    topics = _post_topics(documents, own, pages.lazy())
    tables = _results(lineages, model, _tags(documents.posts, topics).lazy()) | {"post_topics": topics}
    settings = describe_settings(model, calendar, method="recipe", **options)
    return Output(tables | ({"page_topics": pages} if len(pages) else {}), details | {"settings": settings})


def _model(scans: Scans) -> TopicModel:
    return TopicModel(scans["_topic_model"].collect(), scans["_topic_counts"].collect())


def _tally(scans: Scans) -> Tally:
    return Tally(*(scans[f"_topic_{each.name}"].collect() for each in fields(Tally)))


def _stored(tally: Tally) -> dict[str, pl.DataFrame]:
    return {f"_topic_{name}": frame for name, frame in vars(tally).items()}


def _keyed(batch: pl.DataFrame, found: pl.DataFrame, key: str) -> pl.DataFrame:
    return found.select(batch["id"].gather(found["row"]).alias(key), pl.exclude("row"))


def _post_topics(documents: Documents, own: pl.DataFrame, page_topics: pl.LazyFrame | None) -> pl.DataFrame:
    own = own.with_columns(from_pages=False)
    if documents.post_pages is None or page_topics is None:
        return own
    return pl.concat([own, inherit(documents.posts, documents.post_pages, page_topics)])


def _tags(posts: pl.LazyFrame, topics: pl.DataFrame) -> pl.DataFrame:
    """How many posts of each topic carry each hashtag. The # of a link's fragment or an HTML entity starts none."""
    tags = pl.col("text").str.to_lowercase().str.extract_all(rf"(?:^|[\s(]){HASHTAG_PATTERN}")
    rows = posts.filter(~pl.col("is_repost").fill_null(False)).select("author", post_id="id", hashtag=tags).collect()
    rows = rows.explode("hashtag").drop_nulls("hashtag").with_columns(pl.col("hashtag").str.replace(r"^[^#]", ""))
    rows = rows.unique(["post_id", "hashtag"]).join(topics.drop_nulls("topic"), on="post_id")
    rows = rows.with_columns(author=author_keys(rows["author"], rows["post_id"]))
    counts = rows.group_by("topic", "hashtag").agg(voices(pl.col("author")), posts=pl.len())
    return counts.sort("topic", "hashtag")


def _results(lineages: Lineages, model: TopicModel, tags: pl.LazyFrame) -> dict[str, pl.DataFrame]:
    hashtags = tags.group_by("topic", "hashtag").agg(pl.sum("posts"), heard()).collect()
    hashtags = hashtags.filter(pl.col("authors") >= MIN_AUTHORS).drop("authors")
    hashtags = hashtags.sort("topic", "posts", "hashtag", descending=[False, True, False])
    beside = hashtags.group_by("topic").agg(hashtags=pl.col("hashtag").head(_HASHTAGS))
    topics = lineages.topics.join(beside, on="topic", how="left", maintain_order="left")
    words = model.words.with_columns(weight=pl.col("count") / pl.sum("count").over("topic")).filter("shareable")
    words = words.filter(pl.int_range(pl.len()).over("topic") < _CLOUD_WORDS).select("topic", "word", "weight")
    return {
        "topics": topics.with_columns(pl.col("hashtags").fill_null([])),
        "topic_words": words,
        "topic_hashtags": hashtags,
        **{f"topic_{name}": frame for name, frame in vars(lineages).items() if name != "topics"},
    }
