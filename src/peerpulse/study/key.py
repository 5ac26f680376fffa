"""The private key of a study: the secret behind its pseudonyms, and the way back from them.

It lives outside the study folder, so that the folder can be shared.
"""

import hashlib
import os
import secrets
from collections.abc import Iterable
from pathlib import Path

import polars as pl
from platformdirs import user_data_path

from peerpulse.errors import PeerpulseError
from peerpulse.files import replacing
from peerpulse.study.database import damaged, transaction
from peerpulse.study.folder import StudyFolder
from peerpulse.text.accounts import unmarked

PSEUDONYM = r"(?:user|email|phone|profile|post)_[0-9a-f]{12,20}"

_SCHEMA = """
CREATE TABLE secret (value BLOB NOT NULL);
CREATE TABLE identities (pseudonym TEXT PRIMARY KEY, identity TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE rejected (source TEXT, row INTEGER, record TEXT, PRIMARY KEY (source, row));
"""


def key_path(folder: StudyFolder) -> Path:
    keys = os.environ.get("PEERPULSE_KEYS") or user_data_path("peerpulse") / "keys"
    return Path(keys, f"{folder.catalogue.setting('study')}.key")


def keeps_identities(folder: StudyFolder) -> bool:
    return bool((folder.catalogue.setting("import") or {}).get("keep_identities"))


def pseudonyms_in(rows: pl.DataFrame) -> set[str]:
    columns = rows.select(pl.col(pl.String).str.extract_all(PSEUDONYM))
    return {name for column in columns for name in column.explode().drop_nulls().unique().to_list()}


class Pseudonyms:
    """Gives out the pseudonyms of one secret, and notes in `given` what each stands for."""

    def __init__(self, secret: bytes) -> None:
        self.secret = secret
        self.given: dict[str, str] = {}

    def pseudonym(self, kind: str, identity: str, spelling: str | None = None) -> str:
        """The stable stand-in for an identity. `spelling` is what `identities` gives back, if that differs."""
        size = 10 if kind == "post" else 6  # a study has many more posts than people, and two must never share an id
        name = f"{kind}_{hashlib.blake2b(identity.encode(), key=self.secret, digest_size=size).hexdigest()}"
        self.given.setdefault(name, spelling or identity)
        return name

    def account(self, name: str) -> str:
        """`Sam`, `@sam` and `u/SAM` are one account."""
        bare = unmarked(name)
        return self.pseudonym("user", bare.casefold(), bare)


class Key(Pseudonyms):
    def __init__(self, folder: StudyFolder, *, create: bool = False) -> None:
        self.path = key_path(folder)
        if not self.path.is_file():
            if not create:
                raise PeerpulseError(
                    f"This needs the private key of {folder.path}, and {self.path} is not there. Copy it from the"
                    " machine that made the study, or name its folder in the variable PEERPULSE_KEYS."
                )
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with replacing(self.path) as draft:
                draft.touch(mode=0o600)
                with transaction(draft, _SCHEMA) as database:
                    database.execute("INSERT INTO secret VALUES (?)", [secrets.token_bytes(32)])
        with transaction(self.path) as database:
            super().__init__(*database.execute("SELECT value FROM secret").fetchone())
            known = database.execute("SELECT * FROM identities WHERE pseudonym GLOB 'user_*' LIMIT 3").fetchall()
        # SQLite keeps no checksums, and a changed secret would quietly give everyone a second pseudonym.
        check = Pseudonyms(self.secret)
        if known and all(check.pseudonym("user", identity.casefold()) != name for name, identity in known):
            raise damaged(self.path)

    def save(self, rejected: Iterable[tuple[str, int, str]] = (), only: set[str] | None = None) -> None:
        """Store the pseudonyms given out so far, or `only` some; and rejected rows, which may name anyone anywhere."""
        names = sorted(self.given if only is None else only & self.given.keys())
        identities = [(name, self.given[name]) for name in names]
        with transaction(self.path) as database:
            database.executemany("INSERT OR IGNORE INTO identities VALUES (?, ?)", identities)
            database.executemany("INSERT OR REPLACE INTO rejected VALUES (?, ?, ?)", rejected)
        for name in names:
            del self.given[name]

    def identities(self) -> dict[str, str]:
        with transaction(self.path) as database:
            return dict(database.execute("SELECT pseudonym, identity FROM identities"))

    def rejected(self) -> list[tuple[str, int, str]]:
        with transaction(self.path) as database:
            return database.execute("SELECT source, row, record FROM rejected").fetchall()
