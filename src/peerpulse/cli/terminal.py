"""What commands print. Messages and progress go to standard error, results to standard output."""

import re
import shlex
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import box
from rich import progress as bars
from rich.console import Console
from rich.table import Table

from peerpulse.progress import Progress

_LOG_EVERY_SECONDS = 30


def console(*, errors: bool = False) -> Console:
    """Users' text may hold square brackets and colons, so nothing is read as markup."""
    return Console(stderr=errors, markup=False, emoji=False, highlight=False)


def say(message: str) -> None:
    console(errors=True).print(message, soft_wrap=True)


def command_line(command: str, **options: str | Path | None) -> str:
    """A command to suggest, ready to paste. An option that is None is left out."""
    values = {name: value.as_posix() if isinstance(value, Path) else value for name, value in options.items() if value}
    return " ".join(["peerpulse", command, *(f"--{name} {shlex.quote(value)}" for name, value in values.items())])


def printable(line: str) -> str:
    """A post must not be able to send commands to the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line)


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    if title:  # as the table's own, it would be folded to the table's width
        console().print(title, soft_wrap=True)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in columns:
        table.add_column(printable(name), overflow="fold")
    for row in rows:
        table.add_row(*(_spelt(value) for value in row))
    console().print(table)
    console().print()


def _spelt(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else f"{value:,}" if type(value) is int else printable(str(value))


class TerminalProgress(Progress):
    def __init__(self) -> None:
        self._console = console(errors=True)

    def say(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)

    @contextmanager
    def task(self, title: str, total: int | None) -> Iterator[Callable[[int], None]]:
        amount = bars.TextColumn("{task.percentage:3.0f}%" if total else "{task.completed:,}")
        clock = bars.TimeRemainingColumn() if total else bars.TimeElapsedColumn()
        columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), amount, clock)
        live = self._console.is_terminal
        with bars.Progress(
            *columns, console=self._console, transient=True, disable=not live, speed_estimate_period=600
        ) as bar:
            task, logged = bar.add_task(title, total=total), time.monotonic()

            def advance(done: int) -> None:
                nonlocal logged
                bar.advance(task, done)
                if not live and time.monotonic() - logged > _LOG_EVERY_SECONDS:
                    self.say(" ".join(str(column.render(bar.tasks[0])) for column in (columns[0], amount, clock)))
                    logged = time.monotonic()

            yield advance
