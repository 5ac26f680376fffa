"""The record of forgetting, and erasure from the databases beside the catalogue: the entries and the key.

Each finished act is a unit of the step `forget`. An unfinished one is that step's setting.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse.study.database import transaction
from peerpulse.study.folder import FORGETTING as STEP
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import key_path
from peerpulse.study.mentions import Names

Cleaner = Callable[[pl.Series], pl.Series]

_AMONG = "IN (SELECT value FROM json_each(?))"
# Where people write freely. In any table, a `note` counts too.
_PROSE, _JSON = {("topic_names", "name")}, {("codebooks", "book"), ("samples", "design")}


def unfinished(folder: StudyFolder) -> dict[str, Any]:
    return folder.catalogue.setting(STEP) or {}


def log(folder: StudyFolder) -> list[dict[str, Any]]:
    """What each act removed, in counts, oldest first."""
    return [unit.details for unit in folder.catalogue.units(STEP)]


def not_redone(folder: StudyFolder) -> list[str]:
    """The steps whose results an act removed, and which have not run since."""
    current = folder.catalogue.steps()
    return list(dict.fromkeys(step for act in log(folder) for step in act["steps"] if step not in current))


def count_labels(folder: StudyFolder, posts: Sequence[str], resplit: Sequence[str]) -> int:
    with _opened(folder.entries) as (database, tables):
        if "labels" not in tables:
            return 0
        query = f"SELECT count(*) FROM labels WHERE post_id {_AMONG} OR (position IS NOT NULL AND post_id {_AMONG})"
        return int(database.execute(query, [json.dumps(posts), json.dumps(resplit)]).fetchone()[0])


def erase_entries(
    folder: StudyFolder, posts: Sequence[str], resplit: Sequence[str], accounts: Sequence[str], clean: Cleaner
) -> None:
    """Delete every row about these posts or accounts, and about the sentences of `resplit`; clean what people wrote.

    Tables are found by their columns, so one that is added later is covered.
    """
    with _opened(folder.entries) as (database, tables):
        for table, columns in tables.items():
            about = {"post_id": posts, "author": accounts, "subject": accounts}
            for column in about.keys() & columns:
                database.execute(f'DELETE FROM "{table}" WHERE {column} {_AMONG}', [json.dumps(about[column])])
            if {"post_id", "position"} <= set(columns):
                sentences = f'DELETE FROM "{table}" WHERE position IS NOT NULL AND post_id {_AMONG}'
                database.execute(sentences, [json.dumps(resplit)])
            for column in columns:
                if column == "note" or (table, column) in _PROSE | _JSON:
                    _clean_column(database, table, columns, column, clean)


def erase_from_journal(folder: StudyFolder, names: Names, clean: Cleaner) -> None:
    """A collection keeps its number, which names its stream. What loses its place is fetched again."""

    def telling(rows: list[tuple[int, str]]) -> list[tuple[int]]:
        texts = pl.Series([json.dumps(json.loads(text), ensure_ascii=False) for _, text in rows], dtype=pl.String)
        compared = zip(rows, texts, clean(texts), strict=True)
        return [(row[0],) for row, text, cleaned in compared if cleaned != text or names.are_in(text)]

    for path in (folder.entries, key_path(folder)):
        with _opened(path) as (database, tables):
            if "places" in tables:
                jobs = telling(database.execute("SELECT number, job FROM collections").fetchall())
                places = telling(database.execute("SELECT rowid, changes FROM places").fetchall())
                database.executemany("DELETE FROM places WHERE rowid = ?", places)
                database.executemany("DELETE FROM places WHERE collection = ?", jobs)
                database.executemany("UPDATE collections SET job = number WHERE number = ?", jobs)


def identities_of(folder: StudyFolder, pseudonyms: Sequence[str]) -> list[str]:
    with _opened(key_path(folder)) as (database, tables):
        query = f"SELECT identity FROM identities WHERE pseudonym {_AMONG}"
        return [name for (name,) in database.execute(query, [json.dumps(pseudonyms)])] if tables else []


def addresses_of(folder: StudyFolder, names: Names) -> list[str]:
    """The pseudonyms of the profile links and e-mail addresses that hold one of these names."""
    with _opened(key_path(folder)) as (database, tables):
        query = (
            "SELECT pseudonym, identity FROM identities WHERE pseudonym GLOB 'profile_*' OR pseudonym GLOB 'email_*'"
        )
        return [
            pseudonym for pseudonym, address in (database.execute(query) if tables else ()) if names.are_in(address)
        ]


def erase_identities(folder: StudyFolder, unwanted: Callable[[str, str], bool]) -> None:
    """Close the way back from each pseudonym for which `unwanted(pseudonym, identity)` holds."""
    with _opened(key_path(folder)) as (database, tables):
        if tables:
            database.create_function("unwanted", 2, unwanted)
            database.execute("DELETE FROM identities WHERE unwanted(pseudonym, identity)")


def erase_rejected(folder: StudyFolder) -> None:
    """A row that could not be read has no sure author, id or date, so the content of all of them goes."""
    with _opened(key_path(folder)) as (database, tables):
        if tables:
            database.execute("DELETE FROM rejected")


def compact(folder: StudyFolder) -> None:
    """Rebuild the databases, so that they have no free pages, whichever program last deleted from them."""
    for path in (*folder.path.glob("*.sqlite"), key_path(folder)):
        with _opened(path) as (database, _):
            database.execute("VACUUM")


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with its texts changed, but not its keys."""
    if isinstance(value, dict):
        return {name: each_text(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [each_text(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


@contextmanager
def _opened(path: Path) -> Iterator[tuple[sqlite3.Connection, dict[str, list[str]]]]:
    """A database and its tables' columns. One that does not exist is not made, and has no tables."""
    with transaction(path if path.is_file() else Path(":memory:")) as database:
        tables: dict[str, list[str]] = {}
        listing = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        for table, column in database.execute(listing):
            tables.setdefault(table, []).append(column)
        yield database, tables


def _clean_column(database: sqlite3.Connection, table: str, columns: list[str], column: str, clean: Cleaner) -> None:
    texts = [text for (text,) in database.execute(f"SELECT DISTINCT {column} FROM \"{table}\" WHERE {column} != ''")]
    if (table, column) in _JSON:
        cleaned = [json.dumps(each_text(json.loads(text), lambda one: clean(pl.Series([one]))[0])) for text in texts]
    else:
        cleaned = clean(pl.Series(texts, dtype=pl.String)).to_list()
    # A trigger forbids updating a label, so the row is replaced under its own number.
    values = ", ".join("?" if name == column else f'"{name}"' for name in columns)
    statement = f'REPLACE INTO "{table}" SELECT {values} FROM "{table}" WHERE {column} = ?'
    changes = [(new, old) for old, new in zip(texts, cleaned, strict=True) if new != old]
    database.executemany(statement, changes)
    database.executemany(f'DELETE FROM "{table}" WHERE {column} = ?', [(old,) for _, old in changes])
