"""Where independent jobs run: one after another, or side by side on this machine's cores."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from peerpulse.errors import PeerpulseError

Result = TypeVar("Result")

_MOST_THREADS = 4  # each holds a unit of work, so this bounds memory on a machine with many cores


def thread_count(wanted: int | None = None) -> int:
    """So many threads, or by default one for each core that this process may use."""
    if wanted is not None and wanted < 1:
        raise PeerpulseError(f"workers is {wanted}. Give 1 or more.")
    return wanted or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


class Workers:
    """Runs each job in the calling thread. Subclasses run several at once, and still answer in order."""

    def run(self, jobs: Iterable[Callable[[], Result]]) -> Generator[Result, None, None]:
        return (job() for job in jobs)

    def for_heavy_jobs(self) -> "Workers":
        """Where to run jobs of which a single one keeps all of a machine's cores busy."""
        return self


class Threads(Workers):
    """Polars, NumPy, ONNX Runtime and the compiled samplers release the interpreter's lock."""

    def run(self, jobs: Iterable[Callable[[], Result]]) -> Generator[Result, None, None]:
        count = min(thread_count(), _MOST_THREADS)
        pool = ThreadPoolExecutor(count)
        try:
            yield from in_order(map(pool.submit, jobs), lambda: count + 1)
        finally:
            pool.shutdown(cancel_futures=True)

    def for_heavy_jobs(self) -> Workers:
        return Workers()


def in_order(futures: Iterable[Future[Result]], window: Callable[[], int]) -> Iterator[Result]:
    """The results of jobs that start as `futures` is read, with no more than `window()` of them held at once."""
    held: deque[Future[Result]] = deque()
    for future in futures:
        held.append(future)
        while held and (len(held) >= window() or held[0].done()):
            yield held.popleft().result()
    while held:
        yield held.popleft().result()
