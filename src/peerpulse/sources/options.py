"""What a user can say about a file. Kept free of heavy imports, for the command line's sake."""

from dataclasses import dataclass

ROLES = ("text", "title", "time", "id", "author", "thread", "parent")


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what is otherwise found from the file. A role set to "" is given no column."""

    text: str | None = None
    title: str | None = None
    time: str | None = None
    id: str | None = None
    author: str | None = None
    thread: str | None = None
    parent: str | None = None
    day_first: bool | None = None
    timezone: str = "UTC"
    sheet: str | None = None
    encoding: str | None = None

    def named_columns(self) -> dict[str, str]:
        """The roles that the user has settled, each with its column."""
        return {role: name for role in ROLES if (name := getattr(self, role)) is not None}
