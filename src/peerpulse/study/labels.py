"""Codebooks, samples and people's labels, in the study's file of entries.

Rows are only ever added. A changed mind, an undo and a revised codebook are each a new row, and the last one counts.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import polars as pl

from peerpulse.coding.codebook import Codebook, Codes, check_name
from peerpulse.errors import PeerpulseError
from peerpulse.study.database import damaged, transaction
from peerpulse.study.folder import StudyFolder

_NOW = "TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))"
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS codebooks (number INTEGER PRIMARY KEY, name TEXT NOT NULL, book TEXT NOT NULL, time {_NOW});
CREATE TABLE IF NOT EXISTS samples (number INTEGER PRIMARY KEY, codebook TEXT NOT NULL, design TEXT, time {_NOW});
CREATE TABLE IF NOT EXISTS sampled (
    sample INTEGER NOT NULL REFERENCES samples,
    post_id TEXT NOT NULL,
    position INTEGER,
    stratum TEXT,
    chance REAL,
    known INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS labels (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    codebook TEXT NOT NULL,
    post_id TEXT NOT NULL,
    position INTEGER,
    coder TEXT NOT NULL COLLATE NOCASE,
    adjudicator INTEGER NOT NULL,
    codes TEXT,
    withdrawn INTEGER NOT NULL,
    note TEXT NOT NULL,
    source TEXT NOT NULL,
    time {_NOW}
);
CREATE INDEX IF NOT EXISTS labels_of_item ON labels (codebook, post_id, position, coder, adjudicator);
CREATE TRIGGER IF NOT EXISTS labels_stand BEFORE UPDATE ON labels BEGIN SELECT RAISE(ABORT, 'labels never change'); END;
"""
_ITEM = {"post_id": pl.String(), "position": pl.Int64()}
_ANSWER = "codebook = ? AND post_id = ? AND position IS ? AND coder = ? AND adjudicator = ?"


@dataclass(frozen=True)
class Label:
    """One person's answer for one item. `codes` is None if they were unsure, and empty if no code applies."""

    post_id: str
    position: int | None
    coder: str
    codes: Codes | None
    adjudicator: bool = False
    note: str = ""
    withdrawn: bool = False  # takes the person's earlier answer back


@dataclass(frozen=True)
class Design:
    """How a sample was drawn. `frame` names the unit that lists what it was drawn from, if it was drawn at random."""

    method: str
    population: int
    seed: int
    by: list[str]
    cohort: list[str]
    frame: str | None


class LabelStore:
    def __init__(self, folder: StudyFolder) -> None:
        folder.catalogue.check_version()
        self._folder = folder

    def codebooks(self) -> dict[str, Codebook]:
        rows = self._read("SELECT name, book FROM codebooks ORDER BY number")
        with self._decoding():
            return {name: Codebook(**json.loads(book)) for name, book in dict(rows).items()}

    def save_codebook(self, book: Codebook) -> None:
        """Add or revise a codebook. A revision may not change the meaning of labels that have been given."""
        old = self.codebooks().get(book.name)
        if old == book and old.codes == book.codes:
            return
        if old and (self.samples(book.name) or not self.history(book.name).is_empty()):
            used = set(self.current(book.name)["labels"].explode().drop_nulls())
            if (old.unit, old.multiple) != (book.unit, book.multiple):
                raise PeerpulseError(
                    f"{book.name} is in use as {old.choice} choice for each {old.unit},"
                    " and that cannot change. Give the same options, or another --name."
                )
            if lost := sorted(used - set(book.codes)):
                raise PeerpulseError(
                    f"People have used {', '.join(map(repr, lost))} of {book.name}. Keep those codes, or give the new"
                    " codebook another --name."
                )
        with self._writing() as database:
            database.execute("INSERT INTO codebooks (name, book) VALUES (?, ?)", [book.name, json.dumps(asdict(book))])

    def add_sample(self, codebook: str, design: Design, items: pl.DataFrame) -> int:
        """Store `items` in the order for coding, with the last five columns of `sampled`; return its number."""
        with self._writing() as database:
            row = [codebook, json.dumps(asdict(design))]
            number = database.execute("INSERT INTO samples (codebook, design) VALUES (?, ?)", row).lastrowid
            rows = items.select(pl.lit(number), *_ITEM, "stratum", "chance", "known").iter_rows()
            database.executemany("INSERT INTO sampled VALUES (?, ?, ?, ?, ?, ?)", rows)
        return number or 0

    def samples(self, codebook: str) -> dict[int, Design]:
        rows = self._read("SELECT number, design FROM samples WHERE codebook = ? ORDER BY number", codebook)
        with self._decoding():
            return {number: Design(**json.loads(design)) for number, design in rows}

    def sampled(self, codebook: str) -> pl.DataFrame:
        """Every drawn item in the order for coding: `sample`, `method`, `post_id`, `position`, `stratum`, `chance`
        (null unless drawn at random) and `known` (whether it already had an answer)."""
        rows = self._read(
            "SELECT sample, json_extract(design, '$.method'), post_id, position, stratum, chance, known"
            " FROM sampled JOIN samples ON sample = number WHERE codebook = ? ORDER BY sampled.rowid",
            codebook,
        )
        schema = (
            {"sample": pl.Int64(), "method": pl.String()} | _ITEM | {"stratum": pl.String(), "chance": pl.Float64()}
        )
        return pl.DataFrame(rows, schema | {"known": pl.Boolean()}, orient="row")

    def record(self, codebook: str, labels: Sequence[Label], source: str, *, replay: bool = False) -> tuple[int, int]:
        """Add the answers that say something new, all or none. Returns how many are new and how many are changes.

        `replay` is for files, which may be read twice: what `source` has said before does not undo a later answer.
        """
        for coder in {label.coder for label in labels}:
            check_name("coder", coder)
        new = changed = 0
        with self._writing() as database:
            for label in labels:
                who = (codebook, label.post_id, label.position, label.coder, label.adjudicator)
                says = (None if label.codes is None else json.dumps(sorted(label.codes)), label.withdrawn, label.note)
                query = f"SELECT codes, withdrawn, note, source FROM labels WHERE {_ANSWER} ORDER BY number DESC"
                earlier = database.execute(query, who).fetchall()
                from_source = [row for row in earlier if replay and row[3] == source]
                if any(row[:3] == says for row in earlier[:1] + from_source[:1]):
                    continue
                database.execute(
                    "INSERT INTO labels (codebook, post_id, position, coder, adjudicator, codes, withdrawn, note,"
                    " source) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    [*who, *says, source],
                )
                new, changed = new + (not earlier), changed + bool(earlier)
        return new, changed

    def history(self, codebook: str) -> pl.DataFrame:
        """Every answer ever given, oldest first. A coder keeps the letter case that their name first had."""
        columns = _ITEM | {
            "coder": pl.String(),
            "adjudicator": pl.Boolean(),
            "codes": pl.String(),
            "withdrawn": pl.Boolean(),
            "note": pl.String(),
            "source": pl.String(),
            "time": pl.String(),
        }
        rows = self._read(f"SELECT {', '.join(columns)} FROM labels WHERE codebook = ? ORDER BY number", codebook)
        with self._decoding():
            answers = pl.DataFrame(rows, columns, orient="row").with_columns(
                pl.col("coder").first().over(pl.col("coder").str.to_lowercase()),
                pl.col("codes").str.json_decode(pl.List(pl.String)),
                pl.col("time").str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_zone="UTC"),
            )
        return answers.rename({"codes": "labels"})

    def current(self, codebook: str) -> pl.DataFrame:
        """Each person's standing answer for each item, oldest first."""
        latest = self.history(codebook).unique([*_ITEM, "coder", "adjudicator"], keep="last", maintain_order=True)
        return latest.filter(~pl.col("withdrawn")).drop("withdrawn")

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with transaction(self._folder.entries, _SCHEMA) as database:
            yield database

    @contextmanager
    def _decoding(self) -> Iterator[None]:
        """Only this class writes these rows, so one that cannot be decoded has been damaged."""
        try:
            yield
        except (ValueError, TypeError, pl.exceptions.PolarsError) as error:
            raise damaged(self._folder.entries) from error

    def _read(self, query: str, *values: Any) -> list[Any]:
        """Reading creates nothing, so that it leaves the report current and works on a read-only study."""
        if not (path := self._folder.entries).is_file():
            return []
        with transaction(path) as database:
            begun = database.execute("SELECT 1 FROM sqlite_master WHERE name = 'codebooks'").fetchone()
            return database.execute(query, values).fetchall() if begun else []
