"""A study's folder: immutable Parquet parts under `parts/TABLE/`, a catalogue, and a lock for the one writer."""

import hashlib
import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.files import replacing
from peerpulse.study.catalogue import Catalogue, Part
from peerpulse.workers import Threads, Workers

_CATALOGUE = "catalogue.sqlite"
#: The setting that records an unfinished `peerpulse forget`.
FORGETTING = "forget"


class StudyFolder:
    def __init__(self, path: Path, workers: Workers | None = None) -> None:
        self.path = path
        self.workers = workers or Threads()
        # What people enter cannot be recomputed. It has a file of its own, which needs no writer's lock.
        self.entries = path / "entries.sqlite"
        self._lock = FileLock(path / ".lock", timeout=0)
        # Forgetting is done by a higher layer, which puts its own function here. Without one, writing is refused.
        self.finish_forgetting: Callable[[], None] = self.check_settled

    @property
    def exists(self) -> bool:
        return (self.path / _CATALOGUE).is_file()

    @property
    def catalogue(self) -> Catalogue:
        if not self.exists:
            raise PeerpulseError(f"There is no study in {self.path}. Start one: peerpulse run FILE --study {self.path}")
        catalogue = Catalogue(self.path / _CATALOGUE)
        catalogue.check_version()
        return catalogue

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[None]:
        """Be the study's only writer. It may be nested, and the system frees the lock if the process dies."""
        if self._lock.is_locked:
            yield
            return
        if not create:
            self.catalogue.check_version()
        elif self.path.is_file() or (not self.exists and (self.path / "parts").exists()):
            raise PeerpulseError(f"{self.path} holds something other than a study. Give --study a new folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout:
            raise PeerpulseError(
                f"Another peerpulse command is writing to {self.path}. Wait for it to finish, or stop it."
            ) from None
        try:
            if not self.exists:
                with replacing(self.path / _CATALOGUE) as draft:
                    Catalogue(draft).create({"study": secrets.token_hex(8)})
            self._drop_damaged()
            try:
                if self.catalogue.setting(FORGETTING):
                    self.finish_forgetting()
                yield
            finally:
                self.sweep()
        finally:
            self._lock.release()

    def check_settled(self) -> None:
        """Refuse a study that may still hold what it was told to forget."""
        if self.catalogue.setting(FORGETTING):
            raise PeerpulseError(
                f"Forgetting is under way in {self.path}. If it was stopped, run: peerpulse forget --study {self.path}"
            )

    def __reduce__(self) -> tuple[type["StudyFolder"], tuple[Path]]:
        """A worker gets the place alone, with no lock: it reads and writes parts, and never the catalogue."""
        return StudyFolder, (self.path.absolute(),)

    def write_part(self, table: str, frame: pl.DataFrame) -> Part:
        """Write a file under a new name. It counts for nothing until the catalogue lists it."""
        file = f"parts/{table}/{secrets.token_hex(8)}.parquet"
        with replacing(self.path / file) as draft:
            frame.write_parquet(draft)
            content = draft.read_bytes()
        return Part(table, file, len(frame), len(content), hashlib.sha256(content).hexdigest())

    def tables(self) -> list[str]:
        return sorted({part.table for part in self.catalogue.parts()})

    def has(self, table: str) -> bool:
        return bool(self.catalogue.parts(table))

    def scan(self, table: str) -> pl.LazyFrame:
        if parts := self.catalogue.parts(table):
            return self.scan_parts(parts)
        if table == "posts":
            raise PeerpulseError(
                f"The study {self.path} has no posts yet. Import a file, with wider import filters if any."
            )
        choices = f"It has: {', '.join(tables)}." if (tables := self.tables()) else "Import a file first."
        raise PeerpulseError(f"The study {self.path} has no table {table!r}. {choices}")

    def scan_parts(self, parts: Iterable[Part]) -> pl.LazyFrame:
        """Parts as one table. Those of different files may have different columns."""
        scans = []
        for part in parts:
            if not self._is_whole(part):
                raise PeerpulseError(
                    f"{self.path / part.file} is missing or damaged. Run the command that made it again."
                )
            scans.append(pl.scan_parquet(self.path.absolute() / part.file, glob=False))
        return pl.concat(scans, how="diagonal_relaxed")

    def _is_whole(self, part: Part) -> bool:
        path = self.path / part.file
        return path.is_file() and path.stat().st_size == part.bytes

    def _drop_damaged(self) -> None:
        damaged = [part for part in self.catalogue.parts() if not self._is_whole(part)]
        self.catalogue.drop_holders(part.file for part in damaged)
        for part in damaged:
            remedy = (
                "Import its file again to restore the posts" if part.table == "posts" else "Its work will be redone"
            )
            warnings.warn(f"{self.path / part.file} is missing or damaged. {remedy}.", PeerpulseWarning, stacklevel=2)

    def sweep(self) -> None:
        """Delete replaced and half-written parts, so that `parts/TABLE/` is the table for any other program."""
        current = {self.path / part.file for part in self.catalogue.parts()}
        for path in [*self.path.glob("parts/*/*.parquet"), *self.path.glob("parts/*/.*.draft")]:
            if path not in current:
                path.unlink()
