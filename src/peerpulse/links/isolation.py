"""Reading large pages in a process that can be stopped.

A parser's time can grow with the square of a page's size, as with one tag of 300,000 attributes, and a thread cannot
be interrupted inside C code. Small pages cannot take long, and are spared the process.
"""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict

import httpx

from peerpulse.http.messages import FetchError, Response
from peerpulse.http.reasons import Reason
from peerpulse.links.extraction import read_answer
from peerpulse.links.visits import Document, Visit

_SMALL_BYTES, _SECONDS = 64_000, 60.0


class IsolatedReader:
    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None

    def read(self, address: str, response: Response) -> tuple[Visit, Document | None]:
        if response.location is not None or len(response.body) <= _SMALL_BYTES:
            return read_answer(address, response)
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
        try:
            visit, document = read_answer(address, response)
        except FetchError as error:
            visit, document = Visit(address, reason=error.reason, detail=error.detail), None
        print(json.dumps([asdict(visit), document and asdict(document)]), flush=True)


if __name__ == "__main__":
    _serve()
