"""Compare how groups of posts are written."""

import warnings
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from peerpulse.comparing import measures
from peerpulse.comparing.contrasts import contrast_measures, contrast_words
from peerpulse.comparing.design import Design
from peerpulse.comparing.result import VADER_POSTS, WORD_POSTS, Comparison
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.inputs import as_list, as_texts
from peerpulse.text.categories import CategoryCounter
from peerpulse.text.dictionaries import load_dictionary
from peerpulse.text.wordlists import File


def compare(
    texts: Any,
    groups: Any,
    *,
    authors: Any = None,
    reference: Any = None,
    dictionary: File | None = None,
    models: bool = True,
    fast: bool = False,
    vader_posts: int = VADER_POSTS,
) -> Comparison:
    """Contrast groups of texts by polarity, emotion, length, word categories and distinctive words.

    `groups` has a label, a list of labels or None for each text. Without `authors`, every text counts as a different
    person's. `dictionary` is a `.dic` file in LIWC's format. `models=False` leaves out the built-in models.

    >>> found = compare(posts["text"], posts["forum"], authors=posts["author"])  # doctest: +SKIP
    >>> found.measures.filter("significant")  # doctest: +SKIP
    """
    texts = as_texts(texts)
    people = (
        pl.repeat(None, len(texts), dtype=pl.String, eager=True) if authors is None else _labels(authors, "authors")
    )
    columns = {"group": _labels(groups, "groups"), "author": people}
    for name, column in columns.items():
        if len(column) != len(texts):
            raise PeerpulseError(f"There are {len(texts):,} texts but {len(column):,} {name}s. Give one for each text.")
    if people.dtype == pl.List:
        raise PeerpulseError("`authors` must hold one author for each text, not lists.")
    scores = measures.score_posts(texts, CategoryCounter(load_dictionary(dictionary)))
    posts = scores.with_columns(text=texts, **columns)
    design = plan(posts, None if reference is None else str(reference), english_only=dictionary is None)
    found = measures.counted_measures(scores.columns, design.posts.get_column)
    if models:
        from peerpulse.models.builtin import analyze

        found = chain(measures.label_measures(analyze(design.posts["text"], fast).get_column), found)
    comparison = contrast(design, found, design.posts["text"].gather, vader_posts)
    if comparison.notes:
        warnings.warn(" ".join(comparison.notes), PeerpulseWarning, stacklevel=2)
    return comparison


def plan(posts: pl.DataFrame, reference: str | None, *, english_only: bool) -> Design:
    """A design for the posts that can be read. Beside `group` and `author`, they have `words` and `english`.

    A repost, marked by `is_repost` if there is such a column, is not its author's writing.
    """
    notes, unfit = [], {"without words": pl.col("words") == 0}
    if "is_repost" in posts.columns:
        unfit["marked as reposts"] = pl.col("is_repost")
    if english_only:
        unfit["not in English"] = ~pl.col("english")
    for why, condition in unfit.items():
        if count := posts.select(condition.sum()).item():
            notes.append(f"Left out: {count:,} post(s) {why}.")
            posts = posts.filter(~condition)
    return Design(posts, reference, notes)


def contrast(
    design: Design, found: Iterable[measures.Measure], texts: Callable[[np.ndarray], pl.Series], vader_posts: int
) -> Comparison:
    """Test the measures `found`, VADER's and the words. `texts` fetches rows of the design, in ascending order."""
    if vader_posts < 0:
        raise PeerpulseError(f"VADER cannot read {vader_posts} posts. Give 0 to leave it out, or more.")
    notes, total = list(design.notes), len(design.posts)
    if vader_posts:
        rows, compound = design.sample(vader_posts), np.full(total, np.nan)
        compound[rows] = measures.vader_scores(texts(rows))
        found = chain(measures.vader_measures(compound), found)
        if len(rows) < total:
            notes.append(f"VADER read a fixed random sample of {len(rows):,} of the {total:,} posts.")
        if unread := np.isnan(compound[rows]).sum():
            notes.append(
                f"VADER passed over {unread:,} post(s) that are not in English or are over"
                f" {measures.VADER_CHARACTERS:,} characters long."
            )
    tested = contrast_measures(design, found)
    if len(rows := design.sample(WORD_POSTS)) < total:
        notes.append(f"Distinctive words come from a fixed random sample of {len(rows):,} of the {total:,} posts.")
    return Comparison(design.summary(), tested, contrast_words(design, rows, texts(rows)), notes)


def _labels(values: Any, name: str) -> pl.Series:
    """Strings, or lists of strings if any item is a list."""
    items = as_list(values, name)
    several = (list, tuple, set, frozenset, np.ndarray)
    if not any(isinstance(item, several) for item in items):
        return pl.Series([None if item is None else str(item) for item in items], dtype=pl.String)
    lists = [item if item is None or isinstance(item, several) else [item] for item in items]
    spelt = [None if each is None else sorted({str(label) for label in each if label is not None}) for each in lists]
    return pl.Series(spelt, dtype=pl.List(pl.String))
