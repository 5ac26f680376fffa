"""Running the real command line in a fork of a process that has imported the libraries, so that a fault lands in
the work and not in start-up. That process must never run a Polars query: the thread pool does not survive a fork."""

import gc
import json
import os
import pkgutil
import resource
import select
import signal
import sqlite3
import sys
import time
import traceback
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module

_PATIENCE_SECONDS = 600
_LIBRARIES = ("onnxruntime", "tokenizers", "safetensors.numpy", "xlsxwriter", "scipy.stats", "scipy.sparse", "numba")
_MORE_LIBRARIES = ("sklearn.linear_model", "sklearn.feature_extraction.text", "trafilatura", "plotly.graph_objects")
_LEFT_OUT = ("__main__", "cluster", "networks", "torch_encoders")


def import_libraries():
    import peerpulse

    for name in (*_LIBRARIES, *_MORE_LIBRARIES):
        with warnings.catch_warnings(action="ignore"):
            import_module(name)
    for module in pkgutil.walk_packages(peerpulse.__path__, "peerpulse."):
        if not module.name.endswith(_LEFT_OUT):
            import_module(module.name)
    gc.freeze()  # or each child's first collection would copy every page


@dataclass(frozen=True)
class Ended:
    code: int  # negative for a signal
    said: str
    seconds: float

    @property
    def killed(self):
        return self.code == -signal.SIGKILL


class Child:
    """Runs `job`. All that it prints goes to a pipe, which no full disk affects."""

    def __init__(self, job):
        self._output, writing = os.pipe()
        sys.stdout.flush()
        self._start, self.pid = time.monotonic(), os.fork()
        if self.pid:
            os.close(writing)
            return
        code = 1
        try:
            os.setpgid(0, 0)
            os.dup2(writing, 1)
            os.dup2(writing, 2)
            job()
            code = 0
        except SystemExit as end:
            code = end.code or 0
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(code)

    def wait(self, kill_after=_PATIENCE_SECONDS):
        said, deadline = b"", self._start + kill_after
        while select.select([self._output], [], [], max(0, deadline - time.monotonic()))[0]:
            if not (more := os.read(self._output, 2**16)):
                break
            said += more
        else:
            os.kill(self.pid, signal.SIGKILL)
        os.close(self._output)
        os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)  # whatever it started
        code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        return Ended(code, said.decode(errors="replace"), time.monotonic() - self._start)


def answer(function, *arguments):
    """What a function returns when it runs in a child."""
    ended = Child(lambda: print(json.dumps(function(*arguments)))).wait()
    if ended.code:
        raise AssertionError(ended.said)
    return json.loads(ended.said.splitlines()[-1])


def start(line, *, before=lambda: None):
    """Start `peerpulse LINE`. Every new study gets the same secret, so that their pseudonyms can be compared."""

    def job():
        import secrets

        from peerpulse.cli.main import main

        secrets.token_bytes = lambda size: bytes(size) if size == 32 else os.urandom(size)
        sys.argv = ["peerpulse", *line.split()]
        before()
        main()

    return Child(job)


def peerpulse(line, **options):
    return start(line, **options).wait()


def at_each_write(action):
    """Call `action` before a file is renamed or deleted, and before and after a database commits a change."""

    class Watched(sqlite3.Connection):
        def __exit__(self, *outcome):
            if self.total_changes:
                action()
            super().__exit__(*outcome)
            if self.total_changes:
                action()

    def audit(event, arguments):
        if event in ("os.rename", "os.remove") and os.path.lexists(arguments[0]):
            action()

    sqlite3.connect = partial(sqlite3.connect, factory=Watched)
    sys.addaudithook(audit)


def die_at_write(number):
    left = iter(range(number, -1, -1))
    at_each_write(lambda: next(left, 0) or os.kill(os.getpid(), signal.SIGKILL))


def limit_files(size):
    """Python ignores SIGXFSZ, so a write past this size fails as one to a full disk does."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
