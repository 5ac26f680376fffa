"""Counting many posts without visiting each: the index keeps a bit per post for every common word and tag."""

import json
import sqlite3
from functools import reduce
from operator import and_, or_

import numpy as np

from peerpulse.pipeline.browsing_words import PAIR

_COMMON = 0.01  # the share of posts from which a term has a bitmap


def store_bitmaps(database: sqlite3.Connection) -> None:
    database.execute("CREATE TABLE bitmaps (term TEXT PRIMARY KEY, bits BLOB)")
    common = "SELECT term FROM terms WHERE posts >= ? * (SELECT posts FROM totals) AND term NOT GLOB ?"
    for (term,) in database.execute(common, [_COMMON, f"{PAIR}*"]).fetchall():
        database.execute("INSERT INTO bitmaps VALUES (?, ?)", [term, _bitmap(database, f'"{term}"')])


def count_by_bitmaps(
    database: sqlite3.Connection, needed: list[list[str]], barred: list[str], low: int, high: int
) -> int | None:
    """The posts from `low` to `high` that match an FTS5 expression of each `needed` group, and none of `barred`.

    None if a group has no common term: FTS5 then does better, by skipping from one post of that group to the next.
    """
    terms = {each: each.strip('"') for group in [*needed, barred] for each in group}
    chosen = "SELECT term, bits FROM bitmaps WHERE term IN (SELECT value FROM json_each(?))"
    stored = dict(database.execute(chosen, [json.dumps(list(terms.values()))]))
    if not all(any(terms[each] in stored for each in group) for group in needed):
        return None

    def either(group: list[str]) -> int:
        bitmaps = (stored.get(terms[each]) or _bitmap(database, each) for each in group)
        return reduce(or_, (int.from_bytes(bitmap, "little") for bitmap in bitmaps), 0)

    found: int = reduce(and_, map(either, needed)) & ~either(barred)
    return max(0, (found >> low).bit_count() - (found >> high + 1).bit_count())


def _bitmap(database: sqlite3.Connection, match: str) -> bytes:
    (listed,) = database.execute("SELECT group_concat(rowid) FROM search(?)", [match]).fetchone()
    numbers = np.fromstring(listed or "", np.int64, sep=",")
    return np.packbits(np.bincount(numbers) > 0, bitorder="little").tobytes()
