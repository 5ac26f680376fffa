"""Results that take long on a large study: made in the background, and kept until the study changes."""

import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")
PATIENCE_SECONDS = 3.0


class NotReady(Exception):
    """There is nothing to show yet."""


class Kept(Generic[Value]):
    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make
        self._lock = threading.Lock()
        self._worker: threading.Thread | None = None
        self._deadline = 0.0
        self._made: tuple[Hashable, frozenset[str], Value] | None = None
        self._failed: tuple[Hashable, Exception] | None = None

    def get(self, state: Hashable, posts: frozenset[str]) -> tuple[Value, bool]:
        """The value, and whether it is for this `state` of the study.

        An older value stands in while the new one is made, unless any of the parts of `posts` that it was made from
        has gone: what has been forgotten is never shown.
        """
        if worker := self.start(state, posts):
            worker.join(max(0, self._deadline - time.monotonic()))
        with self._lock:
            if self._failed and self._failed[0] == state:
                error, self._failed = self._failed[1], None
                raise error
            if self._made and self._made[1] <= posts:
                return self._made[2], self._made[0] == state
        raise NotReady

    def start(self, state: Hashable, posts: frozenset[str]) -> threading.Thread | None:
        """Set to work if that is needed, one state at a time, and return the thread that is working."""
        with self._lock:
            if any(outcome and outcome[0] == state for outcome in (self._made, self._failed)):
                return None
            if not (self._worker and self._worker.is_alive()):
                self._worker = threading.Thread(target=self._work, args=(state, posts), daemon=True)
                self._deadline = time.monotonic() + PATIENCE_SECONDS
                self._worker.start()
            return self._worker

    def drop(self, unusable: Callable[[Value], bool]) -> None:
        with self._lock:
            if self._made and unusable(self._made[2]):
                self._made = None

    def _work(self, state: Hashable, posts: frozenset[str]) -> None:
        try:
            value = self._make()
        except Exception as error:  # raised again in the request that asks for this state
            with self._lock:
                self._failed = state, error
        else:
            with self._lock:
                self._made, self._failed = (state, posts, value), None
