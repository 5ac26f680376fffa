"""The SQLite catalogue: which parts are current, and what each was made from."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass, field, replace
from pathlib import Path
from typing import Any

from peerpulse.errors import PeerpulseError
from peerpulse.study.database import damaged, transaction
from peerpulse.study.losses import IMPORT, Batch, Loss, after_import, after_work

FORMAT_VERSION = 1
_LOSSES = "losses"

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
        with self._opened():
            pass

    def setting(self, name: str) -> Any:
        with self._opened() as database:
            return _get(database, name)

    def steps(self) -> list[str]:
        with self._opened() as database:
            return [step for (step,) in database.execute("SELECT step FROM units GROUP BY step ORDER BY min(number)")]

    def tables(self) -> list[str]:
        with self._opened() as database:
            return [table for (table,) in database.execute('SELECT DISTINCT "table" FROM parts')]

    def units(self, step: str | None = None) -> list[Finished]:
        """The finished units of one step, or of all, oldest first."""
        units: dict[int, Finished] = {}
        with self._opened() as database:
            rows = database.execute(
                'SELECT number, name, fingerprint, details, "table", file, rows, bytes, sha256 FROM units LEFT JOIN'
                f" parts ON unit = number WHERE {'? IS NULL' if step is None else 'step = ?'} ORDER BY number",
                [step],
            )
            for number, name, fingerprint, details, table, *part in rows.fetchall():
                if number not in units:
                    units[number] = Finished(name, fingerprint, json.loads(details))
                if table:
                    units[number].parts[table] = Part(table, *part)
        return list(units.values())

    def parts(self, table: str | None = None) -> list[Part]:
        with self._opened() as database:
            rows = database.execute(
                'SELECT "table", file, rows, bytes, sha256 FROM parts WHERE ?1 IS NULL OR "table" = ?1 ORDER BY unit',
                [table],
            )
            return [Part(*row) for row in rows]

    def holder(self, file: str) -> tuple[str, dict[str, Any]] | None:
        """The step and the details of the unit that a file belongs to, if it still belongs to one."""
        with self._opened() as database:
            query = "SELECT step, details FROM units JOIN parts ON unit = number WHERE file = ?"
            row = database.execute(query, [file]).fetchone()
            return (row[0], json.loads(row[1])) if row else None

    def commit(self, step: str, *units: Finished, drop: Iterable[str] = (), settings: Any = None) -> None:
        """In one transaction: drop units of the step, add or replace others, and record the step's settings."""
        with self._opened(writing=True) as database:
            gone = [(step, name) for name in (*drop, *(unit.name for unit in units))]
            database.executemany("DELETE FROM units WHERE step = ? AND name = ?", gone)
            losses = before = _losses(database)
            for unit in units:
                if losses and step == IMPORT:
                    same, losses = after_import(losses, unit.name, unit.fingerprint, _batches(unit.details))
                else:
                    same, losses = after_work(losses, step, unit.name)
                name, number = (same.name, same.number) if same else (unit.name, None)
                _add(database, step, replace(unit, name=name), number)
            if before:
                begun = step if step != IMPORT else None
                _put_losses(database, [replace(each, waiting=False) if each.step == begun else each for each in losses])
            if settings is not None:
                _put(database, {step: settings})

    def replace_all(self, units: Mapping[str, Iterable[Finished]], settings: Mapping[str, Any]) -> None:
        """In one transaction: leave only these units, by step, and only these settings."""
        with self._opened(writing=True) as database:
            database.execute("DELETE FROM units")
            database.execute("DELETE FROM settings")
            for step, some in units.items():
                for unit in some:
                    _add(database, step, unit)
            _put(database, settings)

    def drop_holders(self, files: Iterable[str]) -> None:
        """Forget the units that these files belong to."""
        with self._opened(writing=True) as database:
            holder = "DELETE FROM units WHERE number IN (SELECT unit FROM parts WHERE file = ?)"
            database.executemany(holder, [(file,) for file in files])

    def drop_parts(self, files: Iterable[str]) -> None:
        with self._opened(writing=True) as database:
            database.executemany("DELETE FROM parts WHERE file = ?", [(file,) for file in files])

    def losses(self) -> list[Loss]:
        with self._opened() as database:
            return _losses(database)

    def set_aside(self, files: list[str]) -> None:
        """Turn the units that these files belong to into losses."""
        with self._opened(writing=True) as database:
            losses, named = _losses(database), set(files)
            holders = "SELECT * FROM units WHERE number IN (SELECT unit FROM parts WHERE file IN"
            holders += " (SELECT value FROM json_each(?))) ORDER BY number"
            for number, step, name, fingerprint, details in database.execute(holders, [json.dumps(files)]).fetchall():
                parts = [list(row[1:]) for row in database.execute("SELECT * FROM parts WHERE unit = ?", [number])]
                batches = _batches(json.loads(details)) if step == IMPORT else []
                file = next(file for _, file, *_ in parts if file in named)
                losses.append(Loss(step, name, fingerprint, details, parts, file, number, batches))
                database.execute("DELETE FROM units WHERE number = ?", [number])
            _put_losses(database, losses)

    def put_back(self) -> None:
        """List again the losses that no work has touched, unless their names have been taken."""
        if not self.losses():
            return
        with self._opened(writing=True) as database:
            left = []
            for loss in _losses(database):
                row = [loss.number, loss.step, loss.name, loss.fingerprint, loss.details]
                insert = "INSERT OR IGNORE INTO units VALUES (?, ?, ?, ?, ?)"
                if loss.waiting and loss.number is not None and database.execute(insert, row).rowcount:
                    _add_parts(database, loss.number, loss.parts)
                else:
                    left.append(loss)
            _put_losses(database, left)

    def write_off(self, losses: list[Loss]) -> None:
        if losses:
            with self._opened(writing=True) as database:
                _put_losses(database, [loss for loss in _losses(database) if loss not in losses])

    @contextmanager
    def _opened(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        # A connection costs a tenth of a millisecond. One that was kept would have to be shared by threads and forks.
        with transaction(self._path, "BEGIN IMMEDIATE;" if writing else "") as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version < 1:
                raise damaged(self._path)
            if version != FORMAT_VERSION:
                raise PeerpulseError(
                    f"{self._path} has format version {version}; this peerpulse reads {FORMAT_VERSION}."
                    " Upgrade peerpulse."
                )
            yield database


def _add(database: sqlite3.Connection, step: str, unit: Finished, number: int | None = None) -> None:
    row = [number, step, unit.name, unit.fingerprint, json.dumps(unit.details)]
    number = database.execute("INSERT OR REPLACE INTO units VALUES (?, ?, ?, ?, ?)", row).lastrowid
    _add_parts(database, number, map(astuple, unit.parts.values()))


def _add_parts(database: sqlite3.Connection, unit: int | None, parts: Iterable[Iterable[Any]]) -> None:
    database.executemany("INSERT INTO parts VALUES (?, ?, ?, ?, ?, ?)", [(unit, *part) for part in parts])


def _batches(details: dict[str, Any]) -> list[Batch]:
    return [(member, number) for member, number, _ in details["batches"]]


def _losses(database: sqlite3.Connection) -> list[Loss]:
    return [Loss(**each | {"batches": [*map(tuple, each["batches"])]}) for each in _get(database, _LOSSES) or ()]


def _put_losses(database: sqlite3.Connection, losses: list[Loss]) -> None:
    database.execute("DELETE FROM settings WHERE name = ?", [_LOSSES])
    if losses:
        _put(database, {_LOSSES: [asdict(loss) for loss in losses]})


def _get(database: sqlite3.Connection, name: str) -> Any:
    row = database.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
    return json.loads(row[0]) if row else None


def _put(database: sqlite3.Connection, settings: Mapping[str, Any]) -> None:
    rows = [(name, json.dumps(value)) for name, value in settings.items()]
    database.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)
