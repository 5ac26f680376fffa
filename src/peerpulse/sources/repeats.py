"""Keeping each post once, without taking two posts that merely share an id for one."""

import hashlib
from collections.abc import Iterable
from dataclasses import replace
from itertools import count

import numpy as np
import polars as pl

from peerpulse.sources.batch import Batch, total
from peerpulse.sources.ids import ID_COLUMNS, WORLDWIDE
from peerpulse.workers import Threads

_EDITED = "posts had been edited since an earlier row or import; the first text stands"
_RENAMED = "posts got a longer id, because a different post has the same one"

# These hashes are never stored, so it does not matter that Polars may change them between versions.
_HASHES = {
    "id": pl.col("id").hash(),
    "text": pl.struct("id", "text").hash(),
    "origin": pl.struct("id", "author", "time").hash(),
    # Each Mastodon server gives its own id to its copy of a post. Zero stands for a post from anywhere else.
    "copy": pl.when(pl.col("id").str.starts_with("mastodon:"))
    .then(pl.struct("author", pl.col("time").dt.truncate("1s"), "text").hash())
    .otherwise(0),
}


class _HashSet:
    """Sorted runs that are merged as they grow, so that adding costs no more than sorting."""

    def __init__(self) -> None:
        self._runs: list[np.ndarray] = []

    def add(self, hashes: pl.Series) -> None:
        run = np.sort(hashes.filter(hashes != 0).to_numpy())
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")
        if len(run):
            self._runs.append(run)

    def holds(self, hashes: pl.Series) -> pl.Series:
        order = np.argsort(hashes.to_numpy())  # searching in order keeps to the processor's cache
        wanted, found = hashes.to_numpy()[order], np.zeros(len(order), bool)
        for run in self._runs:
            found[order] |= run.take(np.searchsorted(run, wanted), mode="clip") == wanted
        return pl.Series(found)


class KnownPosts:
    """The posts so far, at 24 bytes each."""

    def __init__(self, posts: Iterable[pl.LazyFrame] = ()) -> None:
        self._stored = list(posts)
        self._sets = {name: _HashSet() for name in _HASHES}
        self._unread = set(_HASHES)

    def id_suffix(self, posts: pl.DataFrame) -> str:
        """What to append to every id of a file, given its first batch.

        Two forums may both number their posts from 1. Where most ids shared with the study belong to other posts,
        the file gets an id space of its own (`~2`, `~3`, ...), so that its threads and replies stay apart too.
        """
        for suffix in (f"~{number}" if number > 1 else "" for number in count(1)):
            seen, _ = self._seen(_with_suffix(posts, suffix))
            if 2 * seen["same"].sum() >= seen["id"].sum():
                return suffix
        raise AssertionError

    def take_new(self, batch: Batch, suffix: str) -> Batch:
        """The batch with only its new posts, which are known from now on."""
        posts = _with_suffix(batch.posts, suffix)
        seen, hashes = self._seen(posts, within=True)
        clash = seen["id"] & ~seen["same"]
        if len(places := clash.arg_true()):
            marks = ["~" + hashlib.sha256(text.encode()).hexdigest()[:8] for text in posts["text"].gather(places)]
            posts = posts.with_columns(posts["id"].scatter(places, posts["id"].gather(places) + pl.Series(marks)))
            seen, hashes = self._seen(posts, within=True)
        is_new = ~seen["id"] & ~seen["copy"]
        new = posts.filter(is_new)
        self._add(hashes.filter(is_new))
        notes = {_EDITED: int((seen["id"] & ~seen["text"]).sum()), _RENAMED: int((clash & is_new).sum())}
        if suffix:
            notes[f"posts got {suffix} after their ids, which another file uses too"] = len(new)
        return replace(batch, posts=new, repeats=len(posts) - len(new), notes=total([batch.notes, notes]))

    def _add(self, hashes: pl.DataFrame) -> None:
        for column in hashes:
            self._sets[column.name].add(column)

    def _holds(self, name: str, hashes: pl.Series) -> pl.Series:
        """Stored posts are read only for the hashes that are asked for: new ids need none of their texts."""
        if name in self._unread and self._stored and hashes.ne(0).any():
            read = Threads().run(some.select(_HASHES[name]).collect for some in self._stored)
            self._sets[name].add(pl.concat(frame.to_series().cast(pl.UInt64) for frame in read))
            self._unread.remove(name)
        return self._sets[name].holds(hashes)

    def _seen(self, posts: pl.DataFrame, *, within: bool = False) -> tuple[dict[str, pl.Series], pl.DataFrame]:
        """For each kind of hash, whether it is known or, with `within`, is that of an earlier row of the batch."""
        hashes = posts.select(**_HASHES)

        def known(name: str) -> pl.Series:
            found = self._holds(name, hashes[name])
            return found | (~hashes[name].is_first_distinct() & (hashes[name] != 0)) if within else found

        seen = {"id": known("id"), "copy": known("copy")}
        if not seen["id"].any():
            return seen | {"text": seen["id"], "same": seen["id"]}, hashes
        # Without both an author and a clock time, an edit cannot be told from another post.
        timed = (posts["time"] != posts["time"].dt.truncate("1d")).fill_null(False)
        edited = known("origin") & posts["author"].is_not_null() & timed
        seen["text"] = known("text")
        seen["same"] = seen["text"] | edited | (seen["id"] & posts["id"].str.contains(WORLDWIDE))
        return seen, hashes


class NewPosts:
    """Serves the batches of one file."""

    def __init__(self, known: KnownPosts) -> None:
        self._known = known
        self._suffix: str | None = None

    def look_at(self, batch: Batch) -> None:
        """The first batch with posts settles the file's id space, even if it was stored by an earlier run."""
        if self._suffix is None and len(batch.posts):
            self._suffix = self._known.id_suffix(batch.posts)

    def take(self, batch: Batch) -> Batch:
        self.look_at(batch)
        return self._known.take_new(batch, self._suffix or "")


def _with_suffix(posts: pl.DataFrame, suffix: str) -> pl.DataFrame:
    return posts.with_columns(pl.col(ID_COLUMNS) + suffix) if suffix else posts
