"""An experiment's items, from a table of labels or from a study, with whatever else is known of them."""

import warnings
from dataclasses import dataclass, replace

import polars as pl

from peerpulse.coding.settling import KEY
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.experiments.design import Design
from peerpulse.experiments.features.context import thread_context
from peerpulse.frames import picked
from peerpulse.pipeline import labels, training
from peerpulse.pipeline.training import Labelled
from peerpulse.pipeline.training_files import LabelledFile
from peerpulse.sources.reader import read
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder

_UNUSED = ("quoted", "links", "is_repost", "time")
_NOT_CONTEXT = (*_UNUSED, "text", "item", "label", "labels")


@dataclass(frozen=True)
class Items:
    """`rows` has `text` and `label`, which is null for an unlabelled item. `pool` is how many of those there were."""

    name: str
    unit: str
    rows: pl.DataFrame
    pool: int


def from_file(file: LabelledFile, design: Design, code: str | None) -> Items:
    """A thread's posts are taken to be in the file's order. Sentences say which post they are of by `post_id`."""
    with warnings.catch_warnings(action="ignore", category=PeerpulseWarning):
        rows = read(file.path, text=file.text_column, time="").with_row_index("item", offset=1)
    if file.label_column is None and design.label in rows:
        file = replace(file, label_column=design.label)
    labelled, _ = file.read()
    if file.group_column:
        rows = rows.with_columns(author=next(c for c in rows if c.name.casefold() == file.group_column.casefold()))
    rows = rows.with_columns(id=pl.coalesce("post_id", "id")) if "post_id" in rows else rows
    posts = thread_context(rows.lazy().select("id", "thread_id", "parent_id").unique("id", maintain_order=True))
    context = posts.select("id", "post_position", "replies").collect()
    rows = rows.drop("label", "post_position", "replies", "post_id", *_UNUSED, strict=False)
    rows = rows.join(context, on="id", how="left", maintain_order="left").rename({"id": "post_id"})
    if "position" in rows:
        rows = rows.with_columns(pl.col("position").cast(pl.UInt32, strict=False))
    elif not rows["post_id"].is_unique().all():
        rows = rows.with_columns(position=pl.int_range(pl.len()).over("post_id"))
    rows = rows.join(_single(labelled, code).select("item", "label"), on="item", how="left", maintain_order="left")
    rows = _without_answers(rows, file.label_column or "")
    known = pl.col("label").is_not_null()
    pool = rows.filter(~known)
    drawn = pool.sample(min(len(pool), design.unlabelled), seed=design.seed).sort("item")
    return Items(labelled.name, labelled.unit, pl.concat([rows.filter(known), drawn]), len(pool))


def from_study(folder: StudyFolder, cohort: Selection, codebook: str | None, design: Design, code: str | None) -> Items:
    """The cohort's settled labels, and a sample of its other posts."""
    books = labels.codebooks(folder)
    labelled = training.study_labels(folder, codebook or (design.label if design.label in books else None), cohort)
    if labelled.items.is_empty():
        raise PeerpulseError(f"There are no labels for {labelled.name} to learn from. See `peerpulse code --help`.")
    known = _single(labelled, code).select(*KEY, "text", "label")
    ids = cohort.posts().select("id").filter(~pl.col("id").is_in(known["post_id"].implode()))
    every = ids.collect(engine="streaming")["id"].sort()
    drawn = every.sample(min(len(every), design.unlabelled), seed=design.seed)
    posts = cohort.posts().filter(pl.col("id").is_in(drawn.implode())).select("id", "text")
    pool = labels.as_items(picked(posts).sort("id"), labelled.unit).select(*KEY, "text")
    pool = pool.sample(min(len(pool), design.unlabelled), seed=design.seed).sort(KEY)
    rows = with_context(pl.concat([known, pool], how="diagonal_relaxed"), folder.scan("posts"))
    rows = _without_answers(rows, labelled.name)
    if labelled.unit == "sentence" and "factuality" in books and labelled.name != "factuality":
        coded = labels.settled(folder, "factuality").select(*KEY, factuality=pl.col("labels").list.first())
        rows = rows.drop("factuality", strict=False).join(coded, on=KEY, how="left", maintain_order="left")
    return Items(labelled.name, labelled.unit, rows, max(len(every), len(pool)))


def with_context(items: pl.DataFrame, posts: pl.LazyFrame) -> pl.DataFrame:
    """Add to items their posts' columns, and their place in threads that are read whole, in order of time."""
    own = posts.filter(pl.col("id").is_in(items["post_id"].implode()))
    columns = picked(own.drop(*_NOT_CONTEXT, *items.columns, "post_position", "replies", strict=False))
    threads = posts.filter(pl.col("thread_id").is_in(columns["thread_id"].drop_nulls().implode()))
    ordered = threads.select("id", "thread_id", "parent_id", "time").sort("time", maintain_order=True, nulls_last=True)
    places = thread_context(ordered).select("id", "post_position", "replies").collect()
    context = columns.join(places, on="id", how="left").rename({"id": "post_id"})
    joined = items.join(context, on="post_id", how="left", maintain_order="left")
    return joined.drop("position") if items["position"].is_null().all() else joined


def _without_answers(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """The labels' own column must not come back as a feature, as it would if factuality were what is predicted."""
    return rows.drop(name for name in rows.columns if name.casefold() == column.casefold() != "label")


def _single(labelled: Labelled, code: str | None) -> pl.DataFrame:
    """One label to an item: its only code, or whether it has `code`."""
    given, codes = pl.col("labels"), labelled.items["labels"].explode().drop_nulls().unique().sort()
    choices = ", ".join(codes.head(30))
    if code is None and labelled.multiple:
        raise PeerpulseError(f"Items have several codes, and an experiment learns one. Give --code one of: {choices}.")
    if code is None:
        return labelled.items.with_columns(label=given.list.first())
    if code not in codes:
        raise PeerpulseError(f"No item has the code {code!r}. Give --code one of: {choices}.")
    answer = pl.when(given.list.contains(code)).then(pl.lit(code)).otherwise(pl.lit(f"not {code}"))
    return labelled.items.with_columns(label=answer)
