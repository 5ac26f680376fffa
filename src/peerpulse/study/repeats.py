"""Keeping each post once, without taking two posts that merely share an id for one."""

import hashlib
from dataclasses import dataclass
from itertools import count

import numpy as np
import polars as pl

from peerpulse.study.folder import StudyFolder
from peerpulse.study.pseudonyms import ID_COLUMNS

# These hashes are never stored, so it does not matter that Polars may change them between versions.
_HASHES = {
    "id": pl.col("id").hash(),
    "text": pl.struct("id", "text").hash(),
    "origin": pl.struct("id", "author", "time").hash(),
}


@dataclass(frozen=True)
class Sorted:
    new: pl.DataFrame
    repeats: int
    edited: int  # of the repeats: the same id, author and time, but another text
    renamed: int  # of the new posts: given a longer id, because a different post has theirs


class KnownPosts:
    """What the study holds, at 24 bytes a post."""

    def __init__(self, folder: StudyFolder, leaving_out: set[str]) -> None:
        parts = [part for part in folder.catalogue.parts("posts") if part.file not in leaving_out]
        frames = [folder.scan_parts([part]).select(**_HASHES).collect() for part in parts]
        empty = np.empty(0, np.uint64)
        self._sorted = {
            name: np.sort(np.concatenate([empty, *(f[name].to_numpy() for f in frames)])) for name in _HASHES
        }

    def id_suffix(self, posts: pl.DataFrame) -> str:
        """What to append to every id of a file, given its first batch.

        Two forums may both number their posts from 1. Where most ids shared with the study belong to other posts,
        the file gets an id space of its own (`~2`, `~3`, ...), so that its threads and replies stay apart too.
        """
        for suffix in (f"~{number}" if number > 1 else "" for number in count(1)):
            seen = self._seen(with_suffix(posts, suffix))
            if 2 * (seen["text"] | seen["origin"]).sum() >= seen["id"].sum():
                return suffix
        raise AssertionError

    def take_new(self, posts: pl.DataFrame) -> Sorted:
        seen = self._seen(posts, within=True)
        clash = seen["id"] & ~seen["text"] & ~seen["origin"]
        if len(places := clash.arg_true()):
            marks = ["~" + hashlib.sha256(text.encode()).hexdigest()[:8] for text in posts["text"].gather(places)]
            posts = posts.with_columns(posts["id"].scatter(places, posts["id"].gather(places) + pl.Series(marks)))
            seen = self._seen(posts, within=True)
        new = posts.filter(~seen["id"])
        for name, hashes in new.select(**_HASHES).to_dict().items():
            added = np.sort(hashes.to_numpy())
            self._sorted[name] = np.insert(self._sorted[name], np.searchsorted(self._sorted[name], added), added)
        edited = seen["id"] & ~seen["text"]
        return Sorted(new, len(posts) - len(new), int(edited.sum()), int((clash & ~seen["id"]).sum()))

    def _seen(self, posts: pl.DataFrame, *, within: bool = False) -> dict[str, pl.Series]:
        """For each kind of hash, whether the study has it or, with `within`, an earlier row of the batch."""
        seen = {}
        for name, hashes in posts.select(**_HASHES).to_dict().items():
            known, wanted = self._sorted[name], hashes.to_numpy()
            found = pl.Series(np.searchsorted(known, wanted, "right") > np.searchsorted(known, wanted, "left"))
            seen[name] = found | ~hashes.is_first_distinct() if within else found
        # Without both an author and a clock time, an edit cannot be told from another post.
        timed = (posts["time"] != posts["time"].dt.truncate("1d")).fill_null(False)
        seen["origin"] &= posts["author"].is_not_null() & timed
        return seen


def with_suffix(posts: pl.DataFrame, suffix: str) -> pl.DataFrame:
    return posts.with_columns(pl.col(ID_COLUMNS) + suffix) if suffix else posts
