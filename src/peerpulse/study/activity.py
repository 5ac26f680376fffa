"""Which command is writing to a study, kept on disk so that `status` can tell that one never finished."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from peerpulse.errors import PeerpulseError

#: The name alone: a command's arguments may hold people's names.
command: ContextVar[str] = ContextVar("command", default="")
_FILE = ".unfinished"


@contextmanager
def noted(study: Path) -> Iterator[None]:
    """The note stays unless the block ends, or refuses with a cause that the user has been told."""
    note = study / _FILE
    note.write_text(command.get(), encoding="utf-8")
    try:
        yield
    except PeerpulseError:
        note.unlink()
        raise
    note.unlink()


def unfinished(study: Path) -> str | None:
    """The command that is writing or was stopped, in words."""
    try:
        name = (study / _FILE).read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return None
    return f"`peerpulse {name}`" if name else "a command"
