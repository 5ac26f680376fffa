"""Short SQLite transactions, for the catalogue, the key, and what people enter."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from peerpulse.errors import PeerpulseError


@contextmanager
def transaction(path: Path, schema: str = "") -> Iterator[sqlite3.Connection]:
    """Run `schema`, then commit what the block does unless it raises."""
    # The default journal, not WAL: a study may sit on a network share or a read-only disk.
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.executescript(f"PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; {schema}")
            yield database
    except sqlite3.DatabaseError as error:
        raise PeerpulseError(f"Cannot use {path}: {error}.") from error
