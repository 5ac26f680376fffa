"""Reading large pages in a process that can be stopped.

A parser's time can grow with the square of a page's size, as with one tag of 300,000 attributes, and a thread cannot
be interrupted inside C code. Small pages cannot take long, and are spared the process.
"""

import json
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import cache

import httpx

from peerpulse.http.messages import FetchError, Response
from peerpulse.http.reasons import Reason
from peerpulse.links.extraction import read_answer
from peerpulse.links.visits import Document, Visit

_SMALL_BYTES, _SECONDS = 64_000, 60.0


class IsolatedReader:
    """Reads one page at a time, for any number of threads."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None
        self._turn = threading.Lock()

    def __reduce__(self) -> tuple[Callable[[], "IsolatedReader"], tuple[()]]:
        """A worker keeps a reader of its own, whose process ends when the worker does."""
        return _own_reader, ()

    def read(self, address: str, response: Response) -> tuple[Visit, Document | None]:
        with self._turn:
            return self._read(address, response)

    def _read(self, address: str, response: Response) -> tuple[Visit, Document | None]:
        if response.location is not None or len(response.body) <= _SMALL_BYTES:
            return _outcome(address, response)
        process = self._process = self._process or _start()
        assert process.stdin and process.stdout
        timer, answer = threading.Timer(_SECONDS, process.kill), ""
        timer.start()
        try:
            with suppress(OSError):
                print(json.dumps([address, response.body.decode("latin-1")]), file=process.stdin, flush=True)
                answer = process.stdout.readline()
        finally:
            timer.cancel()
        if not answer.endswith("\n"):
            self.close()
            return Visit(address, reason=Reason.UNREADABLE, detail=f"not read within {_SECONDS:g} s"), None
        visit, document = json.loads(answer)
        return Visit(**visit), Document(**document) if document else None

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


@cache
def _own_reader() -> IsolatedReader:
    return IsolatedReader()


def _outcome(address: str, response: Response) -> tuple[Visit, Document | None]:
    try:
        return read_answer(address, response)
    except FetchError as error:
        return failed(address, error), None


def failed(address: str, error: FetchError) -> Visit:
    return Visit(address, reason=error.reason, detail=error.detail or None)


def _start() -> subprocess.Popen[str]:
    # Not multiprocessing, which would run a user's script again unless it has a main guard.
    command = [sys.executable, "-P", "-m", "peerpulse.links.isolation"]
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )


def _serve() -> None:
    for line in sys.stdin:
        address, body = json.loads(line)
        response = Response(httpx.URL(address), 200, httpx.Headers(), body.encode("latin-1"))
        visit, document = _outcome(address, response)
        print(json.dumps([asdict(visit), document and asdict(document)]), flush=True)


if __name__ == "__main__":
    _serve()
