"""What people decide about death candidates, and which candidates they have been shown."""

import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import UTC, datetime

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.study.database import transaction
from peerpulse.study.folder import StudyFolder

CONFIRMED, DISMISSED = "confirmed", "dismissed"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS death_verdicts (
    subject TEXT PRIMARY KEY,
    verdict TEXT NOT NULL,
    note TEXT,
    decided TEXT NOT NULL,
    last_report TEXT
);
CREATE TABLE IF NOT EXISTS death_listings (subject TEXT PRIMARY KEY);
"""
_COLUMNS = dict.fromkeys(("subject", "verdict", "note", "decided", "last_report"), pl.String)


def record(
    folder: StudyFolder, subject: str, verdict: str, *, last_report: datetime | None = None, note: str | None = None
) -> None:
    """`last_report` is the time of the latest report that was judged: a dismissal does not cover much later ones."""
    if verdict not in (CONFIRMED, DISMISSED):
        raise PeerpulseError(f"A verdict is {CONFIRMED} or {DISMISSED}, not {verdict!r}.")
    row = (subject, verdict, note, _stamp(datetime.now(UTC)), _stamp(last_report) if last_report else None)
    with _entries(folder) as database:
        database.execute("INSERT OR REPLACE INTO death_verdicts VALUES (?, ?, ?, ?, ?)", row)
        database.execute("DELETE FROM death_listings WHERE subject = ?", [subject])


def withdraw(folder: StudyFolder, subjects: Iterable[str]) -> None:
    """Delete all that was entered about these people, to review them afresh or to forget them."""
    rows = [(subject,) for subject in subjects]
    with _entries(folder) as database:
        database.executemany("DELETE FROM death_verdicts WHERE subject = ?", rows)
        database.executemany("DELETE FROM death_listings WHERE subject = ?", rows)


def verdicts(folder: StudyFolder) -> pl.DataFrame:
    """`subject`, `verdict`, `note`, `decided` and `last_report`."""
    rows = _read(folder, "death_verdicts")
    times = pl.col("decided", "last_report").str.to_datetime("%Y-%m-%dT%H:%M:%S%z", time_unit="us", time_zone="UTC")
    return pl.DataFrame(rows, _COLUMNS, orient="row").with_columns(times)


def listed(folder: StudyFolder) -> list[str]:
    return [subject for (subject,) in _read(folder, "death_listings")]


def mark_listed(folder: StudyFolder, subjects: Iterable[str]) -> None:
    with _entries(folder) as database:
        database.executemany("INSERT OR IGNORE INTO death_listings VALUES (?)", [(subject,) for subject in subjects])


def _read(folder: StudyFolder, table: str) -> list[tuple[str, ...]]:
    """Reading creates nothing, since a study may be on a read-only disk."""
    if not folder.entries.is_file():
        return []
    with transaction(folder.entries) as database:
        exists = database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone()
        return database.execute(f"SELECT * FROM {table} ORDER BY subject").fetchall() if exists else []


def _entries(folder: StudyFolder) -> AbstractContextManager[sqlite3.Connection]:
    return transaction(folder.entries, _SCHEMA)


def _stamp(time: datetime) -> str:
    return time.astimezone(UTC).isoformat(timespec="seconds")
