"""Where independent jobs run: one after another, or side by side on this machine's cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import wraps
from typing import ParamSpec, TypeVar

from peerpulse.errors import PeerpulseError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Jobs = Iterable[Callable[[], Result]]

_USUAL_THREADS = 4  # each holds a unit of work, so this bounds memory on a machine with many cores


def thread_count(wanted: int | None = None) -> int:
    """So many threads, or by default one for each core that this process may use."""
    if wanted is not None and wanted < 1:
        raise PeerpulseError(f"workers is {wanted}. Give 1 or more.")
    return wanted or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def one_at_a_time(load: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a function that caches something large, which threads that start together would otherwise each make."""
    turn = threading.RLock()

    @wraps(load)
    def in_turn(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        with turn:
            return load(*arguments, **options)

    return in_turn


class Workers:
    """Runs each job in the calling thread. Subclasses run several at once, and still answer in order."""

    def run(self, jobs: Jobs[Result]) -> Generator[Result, None, None]:
        return (job() for job in jobs)

    def unthreaded(self) -> "Workers":
        """The workers for jobs that this machine's threads would not speed up, as when one job fills every core."""
        return self


class Threads(Workers):
    """Polars, NumPy, ONNX Runtime and the compiled samplers release the interpreter's lock."""

    def __init__(self, count: int | None = None) -> None:
        self._count = count or min(thread_count(), _USUAL_THREADS)

    def run(self, jobs: Jobs[Result]) -> Generator[Result, None, None]:
        pool = ThreadPoolExecutor(self._count)
        try:
            yield from in_order(map(pool.submit, jobs), lambda: self._count + 1)
        finally:
            pool.shutdown(cancel_futures=True)

    def unthreaded(self) -> Workers:
        return Workers()


def in_order(futures: Iterator[Future[Result]], window: Callable[[], int]) -> Iterator[Result]:
    """The results of jobs that start as `futures` is read, with no more than `window()` of them held at once.

    If reading `futures` fails, the jobs before still give their results, as they would have one by one.
    """
    held: deque[Future[Result]] = deque()
    while True:
        try:
            held.append(next(futures))
        except Exception as end:
            while held:
                yield held.popleft().result()
            if isinstance(end, StopIteration):
                return
            raise
        while held and (len(held) >= window() or held[0].done()):
            yield held.popleft().result()
