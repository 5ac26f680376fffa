"""Where each collection has got to.

A query, a cursor or a thread's address can hold an account's name, so these stay with the private key. The catalogue
has only a bookmark into this journal, stored with the posts that it stands for.
"""

import json
import secrets
from pathlib import Path
from typing import Any

from peerpulse.study.database import transaction

_SCHEMA = """
CREATE TABLE IF NOT EXISTS collections (number INTEGER PRIMARY KEY, job TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS places (
    collection INTEGER NOT NULL, run TEXT NOT NULL, step INTEGER NOT NULL, changes TEXT NOT NULL,
    PRIMARY KEY (collection, run, step)
);
"""

Bookmark = tuple[str, int]


class Journal:
    def __init__(self, path: Path, job: str) -> None:
        self._path, self._run, self._step = path, secrets.token_hex(8), -1
        with transaction(path, _SCHEMA) as database:
            database.execute("INSERT OR IGNORE INTO collections (job) VALUES (?)", [job])
            (self.number,) = database.execute("SELECT number FROM collections WHERE job = ?", [job]).fetchone()

    def resume(self, bookmark: Bookmark | None) -> dict[str, Any]:
        """The place at a bookmark. One that is unknown, as in an old copy of the study, means the beginning."""
        run, step = bookmark or ("", 0)
        place: dict[str, Any] = {}
        with transaction(self._path) as database:
            database.execute("DELETE FROM places WHERE collection = ? AND run != ?", [self.number, run])
            steps = "SELECT changes FROM places WHERE collection = ? AND step <= ? ORDER BY step"
            for (changes,) in database.execute(steps, [self.number, step]):
                place |= json.loads(changes)
        self._append(place)
        return place

    def record(self, changes: dict[str, Any]) -> Bookmark:
        if changes:
            self._append(changes)
        return self._run, self._step

    def _append(self, changes: dict[str, Any]) -> None:
        self._step += 1
        with transaction(self._path) as database:
            row = [self.number, self._run, self._step, json.dumps(changes)]
            database.execute("INSERT INTO places VALUES (?, ?, ?, ?)", row)
