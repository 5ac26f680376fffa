"""How long work tells its caller where it stands."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Says nothing. The command line passes a subclass that draws on the terminal."""

    def say(self, message: str) -> None:
        """A line for the user."""

    @contextmanager
    def task(self, title: str, total: int | None) -> Iterator[Callable[[int], None]]:
        """Yield a function to call with each amount of work done."""
        yield lambda amount: None
