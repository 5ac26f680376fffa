"""Writing a file so that it is either whole or absent, and the cache of such files."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path` that takes its place, flushed to disk, only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name}.draft")
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def cached(name: str, make: Callable[[], bytes]) -> Path:
    """Return a file of the per-user cache, made on first use. Once it is there, nothing looks at the network."""
    path = Path(os.environ.get("PEERPULSE_CACHE") or user_cache_path("peerpulse"), name)
    if not path.is_file():
        content = make()
        with replacing(path) as draft:
            draft.write_bytes(content)
    return path
