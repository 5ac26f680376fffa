"""Labelled texts from a table of their own, with no codebook behind them."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from peerpulse.coding.codebook import NONE, UNSURE, check_name
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.models.recipe import Recipe
from peerpulse.pipeline import training
from peerpulse.progress import Progress
from peerpulse.sources.reader import read

_LABEL_NAMES = ("label", "labels", "code", "codes", "category", "class")


@dataclass(frozen=True)
class LabelledFile:
    """A cell may hold several codes, parted by `|`, or `(none)`. A blank cell means that the text is unlabelled."""

    path: Path
    label_column: str | None = None
    text_column: str | None = None
    group_column: str | None = None
    name: str | None = None
    unit: str = "post"

    def read(self) -> tuple[training.Labelled, pl.Series]:
        """The labelled items, and the texts of the rest."""
        name = self.name or re.sub(r"\W+", "-", self.path.name.partition(".")[0])[:60].strip("-")
        check_name("codebook", name)
        if self.unit not in ("post", "sentence"):
            raise PeerpulseError(f"--unit {self.unit!r} is unknown. Choose from: post, sentence.")
        posts = read(self.path, text=self.text_column, time="").with_row_index("item", offset=1)
        cell = pl.col(self._column(posts, self.label_column, "--label-column")).cast(pl.String).str.strip_chars()
        # pandas writes 1 as 1.0 in a column that has blanks.
        codes = cell.str.replace(r"^(-?\d+)\.0$", "$1").str.extract_all(r"[^|\s](?:[^|]*[^|\s])?")
        if self.group_column:
            posts = posts.with_columns(author=self._column(posts, self.group_column, "--group-column"))
        elif "group" in posts and posts["author"].is_null().all():
            posts = posts.with_columns(author="group")
        posts = posts.select("item", "text", "author", "thread_id", labels=codes)
        known = (pl.col("labels").list.len() > 0) & ~pl.col("labels").list.contains(UNSURE)
        items, rest = posts.filter(known), posts.filter(~known.fill_null(False))
        items = items.with_columns(pl.col("labels").list.filter(pl.element() != NONE).list.unique(maintain_order=True))
        multiple = bool((items["labels"].list.len() != 1).any())
        if multiple and len(rest):
            message = f"{len(rest):,} rows have no label and count as unlabelled. Write {NONE} where no code applies."
            warnings.warn(f"{self.path}: {message}", PeerpulseWarning, stacklevel=2)
        return training.Labelled(name, items, multiple, self.unit), rest["text"]

    def train(self, recipe: Recipe, progress: Progress) -> training.Training:
        """Train with no study, on the file alone."""
        labelled, rest = self.read()
        return training.Training.of(labelled.name, training.fit(labelled, rest, recipe, progress).tables)

    def _column(self, posts: pl.DataFrame, given: str | None, option: str) -> str:
        names = {name.casefold(): name for name in posts.columns[1:] if posts[name].dtype == pl.String}
        names = {folded: name for folded, name in names.items() if posts[name].count() and name not in ("id", "text")}
        for wanted in [given.casefold()] if given else _LABEL_NAMES:
            if wanted in names:
                return names[wanted]
        problem = f"no column {given!r} has values" if given else "no column is headed label"
        raise PeerpulseError(f"{self.path}: {problem}. Give {option} one of: {', '.join(names.values()) or 'none'}.")
