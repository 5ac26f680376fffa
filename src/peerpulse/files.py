"""Writing a file so that it is either whole or absent, and the cache of such files."""

import errno
import hashlib
import os
import platform
import re
import secrets
import shutil
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.workers import one_at_a_time

# A draft's name says which process of which machine is writing it. A journal or a folder may lie beside it.
_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
_DRAFT = re.compile(r"\.([0-9a-f]{8})-(\d{1,7})-[0-9a-f]{8}\..+\.draft(?:-journal|-parts)?")
_ABANDONED_SECONDS = 86_400
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path, *, tidy: bool = True) -> Iterator[Path]:
    """Yield a draft beside `path` that takes its place, flushed to disk, only if the block succeeds.

    With `tidy`, the drafts that killed processes left in the same folder go first.
    """
    draft = path.with_name(f".{_MACHINE}-{os.getpid()}-{secrets.token_hex(4)}.{path.name}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if tidy:
            clear_drafts(path.parent)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except Exception as error:
        if cause := lack_of_room(error):
            raise no_room(path, cause) from error
        raise
    finally:
        with suppress(FileNotFoundError, NotADirectoryError):
            draft.unlink()


@contextmanager
def scratch_beside(draft: Path) -> Iterator[Path]:
    """A folder for the pieces of a draft. Unlike one in the system's temporary folder, it is cleared after a kill."""
    (folder := draft.with_name(f"{draft.name}-parts")).mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def clear_drafts(folder: Path) -> None:
    """Delete the drafts that nobody is writing any more."""
    for path in folder.glob(".*.draft*"):
        with suppress(OSError):  # another user's, or gone since
            if (name := _DRAFT.fullmatch(path.name)) and _is_abandoned(path, name[1], int(name[2])):
                (shutil.rmtree if path.is_dir() else Path.unlink)(path)


def _is_abandoned(draft: Path, machine: str, process: int) -> bool:
    if machine == _MACHINE and os.name == "posix":
        try:
            os.kill(process, 0)  # signal 0 only asks whether there is such a process
        except ProcessLookupError:
            return True
    return time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS


def lack_of_room(error: BaseException) -> str | None:
    """The system's words for a full disk, if that is the cause. Polars and XlsxWriter pass them on only as text."""
    if isinstance(error, PeerpulseError):
        return None
    return next((words for words in map(os.strerror, _NO_ROOM) if words in str(error)), None)


def no_room(path: Path | str, cause: str) -> PeerpulseError:
    return PeerpulseError(f"Cannot write {path}: {cause}. Free some disk space, then run the same command again.")


def sha256_of(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


@one_at_a_time
def cached(name: str, make: Callable[[], bytes]) -> Path:
    """Return a file of the per-user cache, made on first use. While it is whole, nothing looks at the network."""
    path = Path(os.environ.get("PEERPULSE_CACHE") or user_cache_path("peerpulse"), name)
    checksum = path.with_name(f"{name}.sha256")
    if path.is_file():
        found = sha256_of(path).encode()
        if not checksum.is_file():
            with suppress(OSError), replacing(checksum) as draft:  # the cache may be read-only
                draft.write_bytes(found)
            return path
        if found == checksum.read_bytes():
            return path
        warnings.warn(f"{path} is damaged. It is being made again.", PeerpulseWarning, stacklevel=2)
    content = make()
    checksum.unlink(missing_ok=True)
    for file, value in ((path, content), (checksum, hashlib.sha256(content).hexdigest().encode())):
        with replacing(file) as draft:
            draft.write_bytes(value)
    return path
