"""Which posts are set against which, and who wrote them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from peerpulse.errors import PeerpulseError
from peerpulse.text.richness import MIN_AUTHORS

MOST_GROUPS = 100
REST = "the rest"


@dataclass(frozen=True)
class Contrast:
    """`rows` against `others`, which is None for all the other posts."""

    group: str
    against: str
    rows: np.ndarray
    others: np.ndarray | None


class Design:
    """Two groups are set against each other; more are each set against the rest, or against the `reference`.

    `posts` has `author` and `group`: a label, a list of labels, or null for a post that takes no part. The attribute
    `posts` holds those that do take part, and every row number refers to it. `notes` say what was left out.
    """

    def __init__(self, posts: pl.DataFrame, reference: str | None = None, notes: Sequence[str] = ()) -> None:
        self.notes = list(notes)
        if ungrouped := posts["group"].null_count():
            self.notes.append(f"Left out: {ungrouped:,} post(s) without a group.")
        overlapping = posts["group"].dtype == pl.List
        self.posts = posts.drop_nulls("group")
        names = self._large_groups()
        if not overlapping:
            self.posts = self.posts.filter(pl.col("group").is_in(names))

        # A post without an author is a cluster of its own, numbered after the known authors.
        known = self.posts["author"].rank("dense").cast(pl.Int64) - 1
        self._known = known.drop_nulls().n_unique()
        self.authors = known.fill_null(known.is_null().cum_sum().cast(pl.Int64) + self._known - 1).to_numpy()
        self.size = self._known + known.null_count()
        if known.null_count():
            self.notes.append(f"{known.null_count():,} post(s) have no author; each counts as a different person's.")

        groups = self.posts["group"]
        self.members = {
            name: (groups.list.contains(name) if overlapping else groups == name).arg_true().to_numpy()
            for name in names
        }
        if reference is None and len(names) == 2 and not overlapping:
            reference = names[0]
        self.contrasts = self._contrasts(reference)

    def voices(self, present: np.ndarray) -> int:
        """Of the authors marked `present`, the known ones or the unknown. They are not added: they may be the same."""
        return int(max(np.count_nonzero(present[: self._known]), np.count_nonzero(present[self._known :])))

    def voices_by_column(self, table: sparse.csr_array) -> np.ndarray:
        """`voices` for each column of a table that has a row per author, and stores no zero."""
        known, unknown = np.split(table.indices, [table.indptr[self._known]])
        return np.maximum(*(np.bincount(columns, minlength=table.shape[1]) for columns in (known, unknown)))

    def summary(self) -> pl.DataFrame:
        rows = [(name, len(rows), self._voices_of(rows)) for name, rows in self.members.items()]
        return pl.DataFrame(rows, {"group": pl.String, "posts": pl.Int64, "authors": pl.Int64}, orient="row")

    def sample(self, limit: int) -> np.ndarray:
        """Up to `limit` rows, the same each time. Groups get equal room, unless that would distort "the rest"."""
        if len(self.posts) <= limit:
            return np.arange(len(self.posts))
        order = np.random.default_rng(0).permutation(len(self.posts))
        if self.contrasts[0].others is None or self.posts["group"].dtype == pl.List:
            return np.flatnonzero(order < limit)
        chosen: list[np.ndarray] = []
        for done, rows in enumerate(sorted(self.members.values(), key=len)):
            room = (limit - sum(map(len, chosen))) // (len(self.members) - done)
            chosen.append(rows[np.argsort(order[rows])[:room]])
        return np.sort(np.concatenate(chosen))

    def _voices_of(self, rows: np.ndarray) -> int:
        return self.voices(np.bincount(self.authors[rows], minlength=self.size))

    def _large_groups(self) -> list[str]:
        pairs = self.posts.lazy().select("group", "author")
        if self.posts["group"].dtype == pl.List:
            pairs = pairs.explode("group").drop_nulls("group")
        author = pl.col("author")
        voices = pl.max_horizontal(author.drop_nulls().n_unique(), author.null_count())
        sizes = pairs.group_by("group").agg(pl.len(), large=voices >= MIN_AUTHORS).collect()
        large, small = sizes.filter("large"), sizes.filter(~pl.col("large"))
        if len(large) > MOST_GROUPS:
            raise PeerpulseError(
                f"There are {len(large):,} groups, and the limit is {MOST_GROUPS}. Use wider groups, or a filter."
            )
        if len(small):
            self.notes.append(
                f"Left out: {len(small):,} group(s) with under {MIN_AUTHORS} authors ({small['len'].sum():,} posts)."
            )
        label = pl.col("group").cast(pl.String)
        # Numbers go by size, and "before" comes before "after".
        order = label != "before", label.cast(pl.Float64, strict=False), label
        return large.select(label).sort(order, nulls_last=True)["group"].to_list()

    def _contrasts(self, reference: str | None) -> list[Contrast]:
        if reference is not None and self.members and reference not in self.members:
            raise PeerpulseError(
                f"There is no group {reference!r} to refer to. Choose from: {', '.join(self.members)}."
            )
        contrasts = []
        for name, rows in self.members.items():
            outside = np.ones(len(self.posts), bool)
            outside[rows] = False
            others = None if reference is None else self.members[reference][outside[self.members[reference]]]
            if self._voices_of(outside if others is None else others) >= MIN_AUTHORS:
                contrasts.append(Contrast(name, REST if reference is None else reference, rows, others))
            elif name != reference and len(self.members) > 1:
                self.notes.append(f"Too few authors are outside the group “{name}” to compare it with.")
        if not contrasts:
            raise PeerpulseError(
                f"A comparison needs two groups with at least {MIN_AUTHORS} authors each, and there"
                f" {'is one' if len(self.members) == 1 else f'are {len(self.members)}'}. {' '.join(self.notes)}".strip()
            )
        return contrasts
