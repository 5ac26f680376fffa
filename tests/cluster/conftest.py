import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask(ExitStack):
    """A real scheduler and worker processes on loopback. They start elsewhere than the command does."""

    def __init__(self, folder, *options):
        super().__init__()
        self.file, self._options, self.workers = folder / "scheduler.json", options, []
        self.scheduler = self._start("scheduler", "--port", "0")
        while not (self.file.is_file() and self.file.stat().st_size):
            assert self.scheduler.poll() is None, (folder / "dask.log").read_text()
            time.sleep(0.05)
        self.client = self.enter_context(Client(scheduler_file=str(self.file), set_as_default=False))
        self.address = self.client.scheduler.address

    def fill(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        for _ in range(count - len(self.workers)):
            self.workers.append(self._start("worker", "--nthreads", "1", "--no-nanny", "--memory-limit", "0"))
        self.client.wait_for_workers(count, timeout=120)

    def jobs_done(self):
        return sum(self.client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    def _start(self, *line):
        line = [sys.executable, "-m", "dask", *line, "--scheduler-file", self.file, *LOOPBACK, *self._options]
        log = self.enter_context((self.file.parent / "dask.log").open("a"))
        process = self.enter_context(subprocess.Popen(line, cwd=self.file.parent, stdout=log, stderr=log))
        self.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Dask(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    running.fill(2)
    return running


@pytest.fixture
def closed_cluster(tmp_path):
    """A cluster with TLS, set up by the manual's own lines; and the variables that those export."""
    import dask

    manual = (Path(__file__).parents[2] / "docs/cluster.md").read_text(encoding="utf-8")
    lines = re.search(r"```sh\n(\(umask.*?)```", manual, re.S)[1]
    shell = subprocess.run(
        ["bash", "-ec", f"{lines}env"],
        env=os.environ | {"HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    variables = dict(re.findall(r"^(DASK_DISTRIBUTED__COMM\w+)=(.*)$", shell.stdout, re.M))
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch, dask.config.set(_flat(variables)):
            for name, value in variables.items():
                patch.setenv(name, value)
            cluster = stack.enter_context(Dask(tmp_path, "--protocol", "tls"))
            cluster.fill(1)
        yield cluster, variables


def _flat(variables):
    return {name[5:].lower().replace("__", "."): value == "True" or value for name, value in variables.items()}
