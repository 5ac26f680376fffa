"""The SQLite catalogue: which parts are current, and what each was made from."""

import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from peerpulse.errors import PeerpulseError
from peerpulse.study.database import transaction

FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE units (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    step TEXT NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    details TEXT NOT NULL,
    UNIQUE (step, name)
);
CREATE TABLE parts (
    unit INTEGER NOT NULL REFERENCES units ON DELETE CASCADE,
    "table" TEXT NOT NULL,
    file TEXT NOT NULL UNIQUE,
    rows INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    sha256 TEXT NOT NULL
);
CREATE INDEX parts_of_unit ON parts (unit);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Part:
    table: str
    file: str  # relative to the study folder
    rows: int
    bytes: int
    sha256: str


@dataclass(frozen=True)
class Finished:
    """A unit of work that is done. `fingerprint` is the hash of its inputs, settings and model."""

    name: str
    fingerprint: str
    details: dict[str, Any] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)


class Catalogue:
    def __init__(self, path: Path) -> None:
        self._path = path

    def create(self, settings: Mapping[str, Any]) -> None:
        with transaction(self._path, _SCHEMA) as database:
            _put(database, settings)

    def check_version(self) -> None:
        with transaction(self._path) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
        if version != FORMAT_VERSION:
            raise PeerpulseError(
                f"{self._path} has format version {version}; this peerpulse reads {FORMAT_VERSION}. Upgrade peerpulse."
            )

    def setting(self, name: str) -> Any:
        with transaction(self._path) as database:
            row = database.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def steps(self) -> list[str]:
        with transaction(self._path) as database:
            return [step for (step,) in database.execute("SELECT step FROM units GROUP BY step ORDER BY min(number)")]

    def units(self, step: str | None = None) -> list[Finished]:
        """The finished units of one step, or of all, oldest first."""
        with transaction(self._path) as database:
            rows = database.execute(
                'SELECT number, name, fingerprint, details, "table", file, rows, bytes, sha256'
                " FROM units LEFT JOIN parts ON unit = number WHERE ?1 IS NULL OR step = ?1 ORDER BY number",
                [step],
            ).fetchall()
        units: dict[int, Finished] = {}
        for number, name, fingerprint, details, table, *part in rows:
            if number not in units:
                units[number] = Finished(name, fingerprint, json.loads(details))
            if table:
                units[number].parts[table] = Part(table, *part)
        return list(units.values())

    def parts(self, table: str | None = None) -> list[Part]:
        with transaction(self._path) as database:
            rows = database.execute(
                'SELECT "table", file, rows, bytes, sha256 FROM parts WHERE ?1 IS NULL OR "table" = ?1 ORDER BY unit',
                [table],
            )
            return [Part(*row) for row in rows]

    def commit(self, step: str, *units: Finished, drop: Iterable[str] = (), settings: Any = None) -> None:
        """In one transaction: drop units of the step, add or replace others, and record the step's settings."""
        with transaction(self._path) as database:
            gone = [(step, name) for name in (*drop, *(unit.name for unit in units))]
            database.executemany("DELETE FROM units WHERE step = ? AND name = ?", gone)
            _add(database, step, units)
            if settings is not None:
                _put(database, {step: settings})

    def replace_all(self, units: Mapping[str, Iterable[Finished]], settings: Mapping[str, Any]) -> None:
        """In one transaction: leave only these units, by step, and only these settings."""
        with transaction(self._path) as database:
            database.execute("DELETE FROM units")
            database.execute("DELETE FROM settings")
            for step, some in units.items():
                _add(database, step, some)
            _put(database, settings)

    def drop_holders(self, files: Iterable[str]) -> None:
        """Forget the units that these files belong to, so that their work is done again."""
        with transaction(self._path) as database:
            holder = "DELETE FROM units WHERE number IN (SELECT unit FROM parts WHERE file = ?)"
            database.executemany(holder, [(file,) for file in files])


def _add(database: sqlite3.Connection, step: str, units: Iterable[Finished]) -> None:
    for unit in units:
        number = database.execute(
            "INSERT INTO units (step, name, fingerprint, details) VALUES (?, ?, ?, ?)",
            [step, unit.name, unit.fingerprint, json.dumps(unit.details)],
        ).lastrowid
        parts = [(number, p.table, p.file, p.rows, p.bytes, p.sha256) for p in unit.parts.values()]
        database.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)", parts)


def _put(database: sqlite3.Connection, settings: Mapping[str, Any]) -> None:
    rows = [(name, json.dumps(value)) for name, value in settings.items()]
    database.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)
