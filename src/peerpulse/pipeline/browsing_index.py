"""Building the search index: an SQLite file in the study's `cache/`, which may be deleted at any time.

Posts are numbered in order of time, and their words and tags share one FTS5 index. So any page of any combination of
filters is the next few entries of an intersection, however many posts there are.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from peerpulse.errors import PeerpulseError
from peerpulse.files import replacing
from peerpulse.frames import picked
from peerpulse.pipeline import browsing_tags
from peerpulse.pipeline.browsing_counts import store_bitmaps
from peerpulse.pipeline.browsing_groups import current_comparisons, group_tags
from peerpulse.pipeline.browsing_words import TAG, folded, pair_tokens
from peerpulse.pipeline.units import contents, fingerprint
from peerpulse.progress import Progress
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder

CACHE = "cache"
IN_COHORT, BY_AUTHOR = f"{TAG}in", f"{TAG}by"
_VERSION = 2
_BATCH, _SLICE = 250_000, 10_000
_DOUBLINGS = 12  # replies are followed 2**12 deep
_KEPT = ("number", "id", "thread", "parent_id", "author", "time", "text", "quoted", "is_repost")
_SCHEMA = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -100000;
CREATE TABLE posts (
    number INTEGER PRIMARY KEY, id TEXT, thread INTEGER, parent_id TEXT, author TEXT, time INTEGER, text TEXT,
    quoted TEXT, is_repost INTEGER, tags TEXT, sentences TEXT, concepts TEXT
);
CREATE TABLE tags (kind TEXT, value TEXT, token TEXT);
CREATE VIRTUAL TABLE search USING fts5(words, content = '', tokenize = 'ascii');
INSERT INTO search (search, rank) VALUES ('hashsize', 64000000);
"""
_FINISH = f"""
INSERT INTO search (search) VALUES ('optimize');
CREATE INDEX posts_by_id ON posts (id);
CREATE INDEX posts_by_thread ON posts (thread);
CREATE INDEX posts_by_time ON posts (time);
CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab(main, search, row);
CREATE TABLE terms (term TEXT PRIMARY KEY, posts INTEGER, uses INTEGER) WITHOUT ROWID;
INSERT INTO terms SELECT term, doc, cnt FROM vocabulary;
CREATE TABLE totals AS
    SELECT (SELECT count(*) FROM posts) AS posts, total(uses) AS words FROM terms WHERE term NOT GLOB '{TAG}*';
"""
# Further tags, as frames of `post` (the hash of its id), `kind` and `value`.
MoreTags = Callable[[], Iterable[pl.DataFrame]]


def index_path(folder: StudyFolder, settings: Any) -> Path:
    """Its name says what it was made from, so an index that is there is current."""
    compared = sorted(fingerprint(unit.details) for unit in current_comparisons(folder))
    made_from = fingerprint(_VERSION, contents(folder, "posts", "link_outcomes", *browsing_tags.TABLES), compared)
    return folder.path / CACHE / f"index-{made_from}-{fingerprint(settings)[:8]}.sqlite"


def ensure_index(folder: StudyFolder, selection: Selection, path: Path, more: MoreTags, progress: Progress) -> None:
    """Takes no writer's lock, so a command may run meanwhile."""
    if path.is_file():
        return
    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_name("index.lock")):
        if path.is_file():
            return
        for abandoned in path.parent.glob(".*.index-*.draft"):
            abandoned.unlink()
        posts = set(contents(folder, "posts"))
        with replacing(path) as draft:
            try:
                with closing(sqlite3.connect(draft)) as database:
                    _fill(database, folder, selection, more, progress)
            except sqlite3.DatabaseError as error:
                raise PeerpulseError(f"Cannot write the search index in {path.parent}: {error}.") from error
            if not posts <= set(contents(folder, "posts")):
                raise PeerpulseError("Posts were removed while the search index was made. Try again.")
        for other in path.parent.glob("index-*.sqlite"):
            if not other.name.startswith(path.name.rpartition("-")[0]):
                other.unlink(missing_ok=True)


def _fill(
    database: sqlite3.Connection, folder: StudyFolder, selection: Selection, more: MoreTags, progress: Progress
) -> None:
    posts = folder.scan("posts")
    tables = {name: folder.scan(name) for name in browsing_tags.TABLES if folder.has(name)}
    order, extra = _ordered(posts, selection), [*more(), *group_tags(folder, selection)]
    known = pl.DataFrame(schema=dict.fromkeys(("kind", "value", "token"), pl.String))
    database.executescript(_SCHEMA)
    with progress.task("Indexing posts", len(order)) as advance:
        for batch in order.iter_slices(_BATCH):
            rows = browsing_tags.rows_about(batch, tables)
            hashes = batch.select("number", post=pl.col("id").hash())
            found = [*browsing_tags.tags(rows), *(each.join(hashes, on="post").drop("post") for each in extra)]
            known, tagged = _numbered(known, found)
            whole = picked(posts.select("id", *_KEPT[3:]).join(batch.lazy(), on="id"))
            for more_columns in (tagged, *browsing_tags.spans(rows)):
                whole = whole.join(more_columns, on="number", how="left")
            for some in whole.sort("number").iter_slices(_SLICE):
                _insert(database, some)
                advance(len(some))
    database.executemany("INSERT INTO tags VALUES (?, ?, ?)", known.iter_rows())
    database.executescript(_FINISH)
    store_bitmaps(database)
    database.commit()


def _ordered(posts: pl.LazyFrame, selection: Selection) -> pl.DataFrame:
    """`number`, `id`, `thread` (a hash) and `chosen`. Posts without a date come first."""
    hashed = {
        name: pl.when(pl.col(name).is_not_null()).then(pl.col(name).hash()) for name in ("thread_id", "parent_id")
    }
    order = posts.select("id", "time", own=pl.col("id").hash(), **hashed).collect(engine="streaming")
    # Where the source names no thread, a post belongs with the first of the posts that it replies to.
    order = order.with_columns(thread=pl.coalesce("thread_id", "parent_id", "own"))
    loose = pl.col("thread_id").is_null() & pl.col("parent_id").is_not_null()
    for _ in range(_DOUBLINGS if order.select(loose.any()).item() else 0):
        above = pl.when(loose).then(pl.col("thread").replace(order["own"], order["thread"])).otherwise("thread")
        before, order = order["thread"], order.with_columns(thread=above)
        if before.equals(order["thread"]):
            break
    chosen = pl.lit(True)
    if selection.filters:
        chosen = pl.col("own").is_in(
            selection.narrow(posts).select(pl.col("id").hash()).collect().to_series().implode()
        )
    order = order.sort("time", maintain_order=True).select(
        "id", pl.col("thread").reinterpret(signed=True), chosen=chosen
    )
    return order.with_row_index("number", 1)


def _numbered(known: pl.DataFrame, found: list[pl.DataFrame]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Give new tags their tokens. Returns all tags so far, and each post's tokens."""
    pairs = [pl.DataFrame(schema={"number": pl.UInt32, "token": pl.String})]
    for each in found:
        new = each.select("kind", "value").unique().join(known, on=["kind", "value"], how="anti")
        token = pl.format(TAG + "{}", pl.int_range(pl.len()) + len(known))
        known = pl.concat([known, new.with_columns(token=token)])
        pairs.append(each.join(known, on=["kind", "value"]).select("number", "token").unique())
    tagged = pl.concat(pairs).group_by("number").agg(tags="token")
    return known, tagged.with_columns(pl.col("tags").list.join(" "))


def _insert(database: sqlite3.Connection, posts: pl.DataFrame) -> None:
    results = [
        name if name in posts.columns else pl.lit(None).alias(name) for name in ("tags", "sentences", "concepts")
    ]
    stored = posts.with_columns(pl.col("time").dt.epoch("s")).select(*_KEPT, *results)
    database.executemany(f"INSERT INTO posts VALUES ({', '.join('?' * stored.width)})", _rows(stored))
    texts = posts.select(folded(pl.col("text"))).to_series()
    words = pl.concat_str(
        pl.lit(texts),
        pl.lit(pair_tokens(texts)),
        "tags",
        pl.when("chosen").then(pl.lit(IN_COHORT)),
        BY_AUTHOR + pl.col("author").str.encode("hex"),
        separator=" ",
        ignore_nulls=True,
    )
    database.executemany("INSERT INTO search (rowid, words) VALUES (?, ?)", _rows(posts.select("number", words)))


def _rows(frame: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_list() for column in frame), strict=True)
