"""A study's folder: immutable Parquet parts under `parts/TABLE/`, a catalogue, and a lock for the one writer."""

import hashlib
import io
import secrets
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.files import clear_drafts, replacing
from peerpulse.study import activity, checksums, damage, database
from peerpulse.study.catalogue import Catalogue, Part
from peerpulse.study.damage import Damage, refuse
from peerpulse.study.losses import IMPORT
from peerpulse.workers import Threads, Workers

_CATALOGUE = "catalogue.sqlite"
#: The setting that records an unfinished `peerpulse forget`.
FORGETTING = "forget"
_LOCK_SECONDS = 0.2  # longer than `is_busy` holds the lock


class StudyFolder:
    def __init__(self, path: Path, workers: Workers | None = None) -> None:
        self.path = path
        self.workers = workers or Threads()
        self._lock = FileLock(path / ".lock", timeout=_LOCK_SECONDS)
        # Forgetting is done by a higher layer, which puts its own function here. Without one, writing is refused.
        self.finish_forgetting: Callable[[], None] = self.check_settled

    @property
    def exists(self) -> bool:
        return (self.path / _CATALOGUE).is_file()

    @property
    def catalogue(self) -> Catalogue:
        if self.exists:
            return Catalogue(self.path / _CATALOGUE)
        if self._was_a_study():
            raise PeerpulseError(f"{self.path / _CATALOGUE} is missing. Put it back from a backup.")
        raise PeerpulseError(f"There is no study in {self.path}. Start one: peerpulse run FILE --study {self.path}")

    @property
    def entries(self) -> Path:
        """What people enter cannot be recomputed. It has a file of its own, which needs no writer's lock."""
        if self._entries_are_lost():
            raise PeerpulseError(
                f"{self.path / database.ENTRIES} is missing or empty, and it held what people entered. Put it back from"
                f" a backup. To go on without it: peerpulse drop-damaged --study {self.path}"
            )
        return self.path / database.ENTRIES

    @contextmanager
    def writing(self, *, create: bool = False) -> Iterator[None]:
        """Be the study's only writer. It may be nested, and the system frees the lock if the process dies.

        `create` is for importing, which alone may go on while posts are damaged.
        """
        if self._lock.is_locked:
            if not create:
                self._refuse_lacking("posts")
            yield
            return
        with self._locked(create), activity.noted(self.path):
            try:
                found = self._prepare(create)
                yield
            except BaseException:
                with suppress(PeerpulseError):  # on a full disk, say, the first cause is the one to tell
                    self._settle()
                raise
            self.catalogue.write_off([loss for loss in self.catalogue.losses() if not loss.waiting])
            self._settle()
            if found:
                warnings.warn(damage.outcome(found, self.damage()), PeerpulseWarning, stacklevel=3)

    def is_busy(self) -> bool:
        """Whether a command is writing at this moment."""
        try:
            with FileLock(self._lock.lock_file, timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only disk
            return False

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
        file, content = f"parts/{table}/{secrets.token_hex(8)}.parquet", _as_parquet(frame)
        return Part(table, file, len(frame), len(content), self._write(file, content))

    def restore_part(self, part: Part, frame: pl.DataFrame) -> bool:
        """Put a damaged part back, if these are the very rows that it held."""
        content = _as_parquet(frame)
        return hashlib.sha256(content).hexdigest() == part.sha256 and bool(self._write(part.file, content))

    def tables(self) -> list[str]:
        return sorted({*self.catalogue.tables(), *damage.lacking(self.path, self.catalogue)})

    def has(self, table: str) -> bool:
        return table in self.tables()

    def scan(self, table: str) -> pl.LazyFrame:
        self._refuse_lacking(table)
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
        if damaged := checksums.damaged(self.path, parts := list(parts)):
            refuse(damage.of_parts(self.path, self.catalogue, damaged))
            raise PeerpulseError(f"Another command has just changed {self.path}. Try again.")
        scans = [pl.scan_parquet(self.path.absolute() / part.file, glob=False) for part in parts]
        return pl.concat(scans, how="diagonal_relaxed")

    def damage(self) -> list[Damage]:
        """Read every part, and return those that are not as they were written. A damaged database is an error."""
        catalogue = self.catalogue
        catalogue.check_version()
        for path in filter(Path.is_file, (self.path / _CATALOGUE, self.entries)):
            database.check_whole(path)
        changed = checksums.damaged(self.path, catalogue.parts())
        return [*damage.of_losses(self.path, catalogue), *damage.of_parts(self.path, catalogue, changed)]

    def check_whole(self) -> None:
        """For a step that must not work from part of the study."""
        refuse(self.damage())

    def drop_damaged(self) -> list[str]:
        """Give up on whatever is damaged, so that the study can go on without it. Returns those files."""
        with self._locked(create=False):
            lost_entries = [database.ENTRIES] * self._entries_are_lost()
            if lost_entries:
                (self.path / database.ENTERED).unlink()
            self.catalogue.put_back()
            found = self.damage()
            # A list of rejected rows can go alone: the posts that came with it may be sound.
            self.catalogue.drop_parts(each.file for each in found if each.table == "rejected")
            self.catalogue.drop_holders(each.file for each in found)
            self.catalogue.write_off(self.catalogue.losses())
            self.sweep()
        return [*lost_entries, *(each.file for each in found)]

    def sweep(self) -> None:
        """Delete replaced and half-written parts, so that `parts/TABLE/` is the table for any other program."""
        current = {part.file for part in self.catalogue.parts()}
        current |= {file for loss in self.catalogue.losses() if loss.waiting for _, file, *_ in loss.parts}
        for path in [*self.path.glob("parts/*/*.parquet"), *self.path.glob("parts/*/.*.draft")]:
            if f"parts/{path.parent.name}/{path.name}" not in current:
                path.unlink()
        clear_drafts(self.path)

    @contextmanager
    def _locked(self, create: bool) -> Iterator[None]:
        if not create or self.exists or self._was_a_study():
            self.catalogue.check_version()
        elif self.path.is_file() or (self.path / "parts").exists():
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
            database.check_whole(self.path / _CATALOGUE)  # nothing is swept away on the word of a damaged one
            yield
        finally:
            self._lock.release()

    def _prepare(self, importing: bool) -> list[Damage]:
        """Take damaged work out of the catalogue, for this command to do again if it is its own."""
        self.catalogue.put_back()
        found = self.damage()
        is_forgetting = bool(self.catalogue.setting(FORGETTING))
        if not (restores_posts := importing and not is_forgetting):
            refuse([each for each in found if each.table == "posts"])
        due = [each for each in found if each.table not in damage.RECORDS and (restores_posts or each.step != IMPORT)]
        if due:
            self.catalogue.set_aside([each.file for each in due])
        if is_forgetting:
            self.finish_forgetting()
        return found

    def _settle(self) -> None:
        self.catalogue.put_back()
        self.sweep()

    def _refuse_lacking(self, table: str) -> None:
        refuse(damage.lacking(self.path, self.catalogue).get(table, []))

    def _was_a_study(self) -> bool:
        return (self.path / "parts").is_dir() and (self.path / ".lock").exists()

    def _entries_are_lost(self) -> bool:
        path = self.path / database.ENTRIES
        return (self.path / database.ENTERED).exists() and not (path.is_file() and path.stat().st_size)

    def _write(self, file: str, content: bytes) -> str:
        with replacing(self.path / file, tidy=False) as draft:  # the sweep does it, once for thousands of parts
            draft.write_bytes(content)
        return checksums.remember(self.path / file, content)


def _as_parquet(frame: pl.DataFrame) -> bytes:
    frame.write_parquet(content := io.BytesIO())
    return content.getvalue()
