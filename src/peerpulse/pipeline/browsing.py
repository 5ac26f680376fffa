"""Reading posts from the search index: by query, by thread and by id."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.browsing_counts import count_by_bitmaps
from peerpulse.pipeline.browsing_index import BY_AUTHOR, IN_COHORT
from peerpulse.pipeline.browsing_query import MOST_FILTERS, Query, Term
from peerpulse.pipeline.browsing_tags import JOIN, TOGETHER
from peerpulse.pipeline.browsing_words import TAG, is_ruled_out, phrase

PAGE, THREAD_PAGE, QUICK_COUNT = 20, 100, 1000
_MOST_SPELLINGS = 50
_DAY, _END = 86_400, 2**62
_NOTHING = f"{TAG}nothing"
_MATCHES = "FROM search WHERE search MATCH ? AND rowid BETWEEN ? AND ?"


@dataclass(frozen=True)
class Post:
    number: int
    id: str
    thread: int
    parent_id: str | None
    author: str | None
    time: datetime | None
    text: str
    quoted: str | None
    is_repost: bool
    tags: list[tuple[str, str]]
    sentences: list[tuple[int, int, str, str, str]]  # start, end, polarity, factuality, emotion
    concepts: list[dict[str, Any]]  # start, end, concept, kind, negated


@dataclass(frozen=True)
class Page:
    posts: list[Post]
    has_earlier: bool  # in the order of reading
    has_later: bool


class Index:
    """Holds no file open, so that deleting the index really deletes it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self.connect() as database:
            tags = database.execute(
                "SELECT kind, value, token, posts FROM tags JOIN terms ON term = token ORDER BY posts DESC, value"
            ).fetchall()
            self.posts, self.words = database.execute("SELECT posts, words FROM totals").fetchone()
            self._is_narrowed = self._frequency(database, IN_COHORT) < self.posts
        self._tokens = {(kind, value): token for kind, value, token, _ in tags}
        self._tags = {token: (kind, value) for kind, value, token, _ in tags if JOIN not in kind}
        # The values of each kind of tag, commonest first.
        self.values: dict[str, list[str]] = defaultdict(list)
        for kind, value in self._tags.values():
            self.values[kind].append(value)
        self.values = dict(self.values)

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(f"{self.path.resolve().as_uri()}?mode=ro&immutable=1", uri=True)) as database:
                yield database
        except sqlite3.DatabaseError as error:
            raise PeerpulseError(
                f"Cannot read the search index ({error}). Try again, or delete {self.path.parent} to have it remade."
            ) from error

    def page(self, query: Query, beyond: int | None = None, *, back: bool = False) -> Page:
        """The posts that follow the one numbered `beyond`, or with `back` those that come before it."""
        rising = query.oldest_first != back
        with self.connect() as database:
            match, low, high = self._matching(database, query)
            if beyond is not None:
                beyond = min(max(beyond, 0), self.posts + 1)
                low, high = (max(low, beyond + 1), high) if rising else (low, min(high, beyond - 1))
            chosen = f"SELECT rowid {_MATCHES} ORDER BY rowid {'ASC' if rising else 'DESC'} LIMIT {PAGE + 1}"
            numbers = [number for (number,) in database.execute(chosen, [match, low, high])]
        posts, more = self.numbered(numbers[:PAGE]), len(numbers) > PAGE
        return Page(posts[::-1], more, True) if back else Page(posts, beyond is not None, more)

    def count(self, query: Query, *, quick: bool = False) -> int | None:
        """With `quick`, None stands for a number over `QUICK_COUNT` that would take a while to find."""
        with self.connect() as database:
            match, low, high = self._matching(database, query)
            if " " not in match and "*" not in match and (low, high) == (0, _END):
                return self._frequency(database, match.strip('()"'))
            known = None if quick else count_by_bitmaps(database, *self._groups(database, query), low, high)
            if known is not None:
                return known
            counting = f"SELECT count(*) FROM (SELECT 1 {_MATCHES} LIMIT {QUICK_COUNT + 1 if quick else -1})"
            count: int = database.execute(counting, [match, low, high]).fetchone()[0]
        return None if quick and count > QUICK_COUNT else count

    def ids(self, query: Query) -> pl.Series:
        with self.connect() as database:
            chosen = f"SELECT id FROM posts WHERE number IN (SELECT rowid {_MATCHES})"
            rows = database.execute(chosen, self._matching(database, query))
            return pl.Series("id", (post for (post,) in rows), pl.String)

    def numbered(self, numbers: Sequence[int]) -> list[Post]:
        return self._posts("json_each(?) JOIN posts ON number = value ORDER BY key", json.dumps(numbers))

    def named(self, ids: Sequence[str]) -> dict[str, Post]:
        return {post.id: post for post in self._posts("json_each(?) JOIN posts ON posts.id = value", json.dumps(ids))}

    def contexts(self, posts: Sequence[Post]) -> dict[str, Post]:
        """For each post that has one: the post that it replies to, or else the first of its thread."""
        parents = self.named([post.parent_id for post in posts if post.parent_id])
        first = "json_each(?) JOIN posts ON number = (SELECT min(number) FROM posts WHERE thread = value)"
        others = json.dumps([post.thread for post in posts if post.parent_id not in parents])
        openings = {post.thread: post for post in self._posts(first, others)}
        above = {post.id: parents.get(post.parent_id or "") or openings[post.thread] for post in posts}
        return {name: post for name, post in above.items() if post.id != name}

    def thread(self, post: Post) -> Page:
        """The post's thread in order of time; of a long one, the stretch around it."""
        near = "posts WHERE thread = ? AND number {} ? ORDER BY number {} LIMIT " + str(THREAD_PAGE + 1)
        before = self._posts(near.format("<", "DESC"), post.thread, post.number)
        after = self._posts(near.format(">=", "ASC"), post.thread, post.number)
        earlier = min(len(before), max(THREAD_PAGE // 2, THREAD_PAGE - len(after)))
        later = THREAD_PAGE - earlier
        return Page([*reversed(before[:earlier]), *after[:later]], len(before) > earlier, len(after) > later)

    def _posts(self, source: str, *values: Any) -> list[Post]:
        with self.connect() as database:
            rows = database.execute(f"SELECT posts.* FROM {source}", values).fetchall()
        return [self._post(*row) for row in rows]

    def _post(self, number: int, name: str, thread: int, parent: str, author: str, *rest: Any) -> Post:
        seconds, text, quoted, repost, tokens, sentences, concepts = rest
        time = None if seconds is None else datetime.fromtimestamp(seconds, UTC)
        tags = sorted({self._tags[token] for token in (tokens or "").split() if token in self._tags})
        spans = (json.loads(each or "[]") for each in (sentences, concepts))
        return Post(number, name, thread, parent, author, time, text, quoted, bool(repost), tags, *spans)

    def _matching(self, database: sqlite3.Connection, query: Query) -> tuple[str, int, int]:
        """An FTS5 expression, and the first and last number within the dates."""
        groups, barred = self._groups(database, query)
        match = " AND ".join(f"({' OR '.join(group)})" for group in groups)
        if barred:
            match = f"({match}) NOT ({' OR '.join(barred)})"
        if not query.since and not query.until:
            return match, 0, _END
        start = _midnight(query.since) if query.since else -_END
        end = _midnight(query.until) + _DAY if query.until else _END
        edge = "SELECT number FROM posts WHERE time >= ?1 AND time < ?2 ORDER BY time {0}, number {0} LIMIT 1"
        low, high = (database.execute(edge.format(way), [start, end]).fetchone() for way in ("ASC", "DESC"))
        return (match, low[0], high[0]) if low else (_NOTHING, 0, 0)

    def _groups(self, database: sqlite3.Connection, query: Query) -> tuple[list[list[str]], list[str]]:
        """FTS5 expressions: the groups of which a post must match one each, and those that it may not match."""

        def spelt(terms: list[Term]) -> list[str]:
            return [each for term in terms for each in self._spellings(database, term)]

        needed, barred = query.terms()
        groups = [*map(spelt, needed), *self._tag_groups(query)]
        if self._is_narrowed or not groups:
            groups.append([IN_COHORT])
        return groups, spelt(barred)

    def _tag_groups(self, query: Query) -> Iterator[list[str]]:
        tags = dict(query.tags)
        if authors := tags.pop("author", None):
            yield [BY_AUTHOR + author.encode().hex() for author in authors]
        joint = [kind for kind in ("drug", *TOGETHER) if kind in tags]
        if prod(len(tags[kind]) for kind in joint) > MOST_FILTERS:
            raise PeerpulseError("These are too many drugs and labels at once. Remove some filters.")
        if joint:
            tags[JOIN.join(joint)] = [JOIN.join(values) for values in product(*(tags.pop(kind) for kind in joint))]
        for kind, values in tags.items():
            yield [self._tokens.get((kind, value), _NOTHING) for value in values]

    def _spellings(self, database: sqlite3.Connection, term: Term) -> list[str]:
        """FTS5 reads every post that has a prefix before it gives the first, so a few spellings are listed instead."""
        if not term.prefix:
            return [_NOTHING if is_ruled_out(database, term.words) else phrase(term.words)]
        *start, stem = term.words
        longer = f"SELECT term FROM terms WHERE term >= ?1 AND term < ?1 || char(1114111) LIMIT {_MOST_SPELLINGS + 1}"
        spellings = [phrase([*start, word]) for (word,) in database.execute(longer, [stem])]
        if len(spellings) > _MOST_SPELLINGS:
            return [phrase(term.words, prefix=True)]
        return spellings or [_NOTHING]

    @staticmethod
    def _frequency(database: sqlite3.Connection, term: str) -> int:
        row = database.execute("SELECT posts FROM terms WHERE term = ?", [term]).fetchone()
        return row[0] if row else 0


def _midnight(day: str) -> int:
    return int(datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp())
