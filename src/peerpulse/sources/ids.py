"""Ids for posts that have none, or whose own was destroyed."""

from hashlib import blake2b

import polars as pl

# 1.2316E+18, or more digits than a float holds before ".0". "1e5432" is a sound Reddit id.
DAMAGED = r"^(?:\d[.,]\d+[eE]\+?\d+|\d[eE]\+\d+|\d{16,}\.0+)$"

ID_COLUMNS = ("id", "thread_id", "parent_id")
PLATFORM_ID = r"^(?:x|reddit|bluesky|mastodon|discourse):"
# Ids that name one post in all the world. Mastodon's early ones, and a nameless forum's, count up from 1 on each site.
WORLDWIDE = r"^(?:x:|reddit:|bluesky:|mastodon:(?:\d{16}|\D)|discourse:[^/]+/)"


class ContentIds:
    """Makes `made-HASH-N` for the Nth post of a file with the same content.

    Row numbers play no part, so a longer or reordered export gives the same ids. Studies store these ids: the
    recipe must never change.
    """

    def __init__(self) -> None:
        self._seen: list[pl.Series] = []  # sorted runs of hashes, 8 bytes a post, merged as they grow

    def make(self, contents: pl.Series) -> pl.Series:
        digests = pl.Series([blake2b(text, digest_size=8).digest() for text in contents.cast(pl.Binary).to_list()])
        hashes = digests.bin.reinterpret(dtype=pl.UInt64).rename("hash")
        frame = hashes.to_frame().with_row_index().sort("hash", maintain_order=True)
        run = frame["hash"]
        # In a stable sort, a hash's distance from the first of its kind counts its repeats so far.
        number = pl.int_range(1, len(run) + 1, eager=True) - run.search_sorted(run, "left")
        for earlier in self._seen:
            number += earlier.search_sorted(run, "right") - earlier.search_sorted(run, "left")
        while self._seen and len(self._seen[-1]) <= len(run):
            run = pl.concat([self._seen.pop(), run]).sort()
        self._seen.append(run)
        return "made-" + digests.bin.encode("hex") + "-" + number.gather(frame["index"].arg_sort()).cast(pl.String)
