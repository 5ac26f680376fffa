"""A study's codebooks, and the labels that people have settled on."""

from collections.abc import Iterator

import polars as pl

from peerpulse.coding.builtin import BUILT_IN
from peerpulse.coding.codebook import Codebook
from peerpulse.coding.settling import KEY, settle
from peerpulse.errors import PeerpulseError
from peerpulse.frames import picked
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.labels import LabelStore
from peerpulse.text.sentences import split_sentences


def codebooks(folder: StudyFolder) -> dict[str, Codebook]:
    """The study's own codebooks, and the built-in ones that people have begun to code."""
    return LabelStore(folder).codebooks()


def find_codebook(folder: StudyFolder, name: str | None) -> Codebook:
    """The codebook of that name, built in or not. Without a name, the study's only one."""
    own = codebooks(folder)
    if name is None and len(own) == 1:
        return next(iter(own.values()))
    books = BUILT_IN | own
    if name not in books:
        problem = "Name a codebook with --codebook" if name is None else f"There is no codebook {name!r}"
        raise PeerpulseError(f"{problem}. Choose from {', '.join(books)}, or add one: peerpulse code add FILE")
    return books[name]


def outcomes(folder: StudyFolder, book: Codebook) -> pl.DataFrame:
    """Every item that someone has answered: `labels` (null unless settled), `outcome`, `coders` and `random`."""
    store = LabelStore(folder)
    drawn = store.sampled(book.name).drop_nulls("chance").select(*KEY, random=True).unique()
    items = settle(store.current(book.name), multiple=book.multiple)
    joined = items.join(drawn, on=KEY, how="left", nulls_equal=True, maintain_order="left")
    return joined.with_columns(pl.col("random").fill_null(False))


def settled(folder: StudyFolder, name: str) -> pl.DataFrame:
    """`post_id`, `position` (null for a post), `text`, `author`, `thread_id`, `labels`, and `random`: whether the
    item was drawn by chance. Ties and doubts are not here."""
    book = find_codebook(folder, name)
    items = with_texts(folder, book, outcomes(folder, book).drop_nulls("labels"))
    return items.select(*KEY, "text", "author", "thread_id", "labels", "random").sort(KEY)


def with_texts(folder: StudyFolder, book: Codebook, items: pl.DataFrame) -> pl.DataFrame:
    """Add `text`, `author` and `thread_id` to items, in their order."""
    wanted = pl.col("id").is_in(items["post_id"].implode())
    posts = picked(folder.scan("posts").filter(wanted).select("id", "text", "author", "thread_id"))
    return items.join(as_items(posts, book.unit), on=KEY, nulls_equal=True, maintain_order="left")


def item_batches(folder: StudyFolder, selection: Selection, unit: str, *more: pl.Expr) -> Iterator[pl.DataFrame]:
    """The cohort's items with their `text` and `more` of their post, a part at a time so that memory is bounded."""
    columns = folder.scan("posts").collect_schema()
    for part in folder.catalogue.parts("posts"):
        posts = pl.concat([pl.LazyFrame(schema=columns), folder.scan_parts([part])], how="diagonal_relaxed")
        yield as_items(selection.narrow(posts).select("id", "text", *more).collect(), unit)


def as_items(posts: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Posts as things to code, with `post_id` and `position`. Sentences are numbered as in the table `sentences`,
    and also have their `start` and `end`."""
    posts = posts.rename({"id": "post_id"})
    if unit == "post":
        return posts.with_columns(position=pl.lit(None, pl.Int64))
    sentences = split_sentences(posts["text"]).with_columns(position=pl.int_range(pl.len()).over("row"))
    return posts[sentences["row"]].with_columns(sentences.drop("row"))
