"""What a user can say about a file. Kept free of heavy imports, for the command line's sake."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

ROLES = ("text", "title", "time", "id", "author", "thread", "parent")


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what is otherwise found from the file. A role set to "" is given no column.

    The fields from `keywords` on are the import filters. A post must pass all that are given; within one, any value
    will do.
    """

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
    keywords: Sequence[str] = ()
    communities: Sequence[str] = ()
    languages: Sequence[str] = ()
    since: str | date | None = None
    until: str | date | None = None

    def __post_init__(self) -> None:
        """One spelling for each choice, which is the same again after being stored as JSON."""
        for name in ("keywords", "communities", "languages"):
            object.__setattr__(self, name, tuple(listed(getattr(self, name) or ())))
        for name in ("since", "until"):
            value = getattr(self, name)
            object.__setattr__(
                self, name, value.strftime("%Y-%m-%d") if isinstance(value, date) else value and str(value)
            )

    def named_columns(self) -> dict[str, str]:
        """The roles that the user has settled, each with its column."""
        return {role: name for role in ROLES if (name := getattr(self, role)) is not None}


def listed(values: str | Sequence[str]) -> list[str]:
    """One value or several, each once and in order."""
    return sorted({str(value).strip() for value in ([values] if isinstance(values, str | int) else values)})
