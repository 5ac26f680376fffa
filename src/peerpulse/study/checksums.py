"""Telling whether parts still have the bytes that were written. A process reads each once, until the file changes."""

import hashlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from peerpulse.files import sha256_of
from peerpulse.study.catalogue import Part
from peerpulse.workers import Threads, Workers

_State = tuple[int, int, int, int]

_seen: dict[Path, tuple[_State, str]] = {}


def remember(path: Path, content: bytes) -> str:
    """Return the checksum of what has just been written, which then need not be read back."""
    digest = hashlib.sha256(content).hexdigest()
    if state := _state(path):
        _seen[path.absolute()] = state, digest
    return digest


def damaged(study: Path, parts: Iterable[Part]) -> list[Part]:
    """Those that are missing or have changed."""
    top = study.absolute()
    listed = [(part, top / part.file) for part in parts]
    states = {path: state for part, path in listed if (state := _state(path)) and state[0] == part.bytes}
    unread = [path for path, state in states.items() if path not in _seen or _seen[path][0] != state]
    digests = (Threads() if len(unread) > 1 else Workers()).run(partial(_digest, path) for path in unread)
    _seen.update({path: (states[path], digest) for path, digest in zip(unread, digests, strict=True)})
    return [part for part, path in listed if path not in states or _seen[path][1] != part.sha256]


def _state(path: Path) -> _State | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _digest(path: Path) -> str:
    try:
        return sha256_of(path)
    except FileNotFoundError:  # a writer has just replaced it
        return ""
