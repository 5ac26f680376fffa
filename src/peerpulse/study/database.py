"""Short SQLite transactions, for the catalogue, the key, and what people enter."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from peerpulse.errors import PeerpulseError
from peerpulse.files import no_room

#: SQLite takes a missing or emptied file for a new one. The second file says that the first has held something.
ENTRIES, ENTERED = "entries.sqlite", ".entered"
# How SQLite and Python's module report a spoilt name, header or text. None has an error code of its own.
_SPOILT = ("no such table", "no such column", "unsupported file format", "Could not decode")


@contextmanager
def transaction(path: Path, schema: str = "") -> Iterator[sqlite3.Connection]:
    """Run `schema`, then commit what the block does unless it raises."""
    # The default journal, not WAL: a study may sit on a network share or a read-only disk.
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.executescript(f"PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; {schema}")
            yield database
    except sqlite3.DatabaseError as error:
        raise _explained(path, error) from error
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise damaged(path) from error
    if schema and path.name == ENTRIES and not path.with_name(ENTERED).exists():
        path.with_name(ENTERED).touch()


def check_whole(path: Path) -> None:
    """Have SQLite read every page and index. It keeps no checksums, so a changed value may pass."""
    with transaction(path) as database:
        if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise damaged(path)


def damaged(path: Path) -> PeerpulseError:
    return PeerpulseError(f"{path} is damaged. Put it back from a backup.")


def _explained(path: Path, error: sqlite3.DatabaseError) -> PeerpulseError:
    code = getattr(error, "sqlite_errorname", "")
    if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith(_SPOILT):
        return damaged(path)
    if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
        return no_room(path, "the disk is full" if code == "SQLITE_FULL" else "the disk is full or failing")
    return PeerpulseError(f"Cannot use {path}: {error}.")
