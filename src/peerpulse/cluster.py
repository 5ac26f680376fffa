"""Running jobs on Dask's workers. They share the study's folder, and only the command itself changes the catalogue."""

import json
import os
import pickle
import secrets
import threading
import time
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import polars as pl

from peerpulse import __version__
from peerpulse.errors import PeerpulseError, PeerpulseWarning
from peerpulse.models.base import FOLDER_VARIABLE
from peerpulse.progress import Progress
from peerpulse.workers import Jobs, Result, Workers, in_order

try:
    import dask
    from distributed import Client, KilledWorker, Security
    from distributed.comm import CommClosedError, get_address_host, resolve_address
except ImportError:
    raise PeerpulseError('--scheduler needs Dask. Install it in the clone with: pip install ".[cluster]"') from None

_CONNECT_SECONDS, _RECOUNT_SECONDS = 10, 5
_JOBS_PER_THREAD = 2  # one at work and one waiting
_GO_ON = "Finished work is kept: run the same command to go on."
_caught = threading.local()


@dataclass(frozen=True, repr=False)  # Dask logs the arguments of a task that fails, and a job may hold posts
class _Parcel:
    """The job goes as bytes, so that a worker checks its versions before it unpacks what may not fit them."""

    job: bytes
    versions: str
    study: Path
    models: str | None


class Cluster(Workers):
    """`scheduler` is an address, or the file that `dask scheduler --scheduler-file` wrote."""

    def __init__(self, scheduler: str | os.PathLike[str], study: Path, progress: Progress) -> None:
        self._name, self._study, self._progress = os.fspath(scheduler), study, progress
        self._threads, self._counted = 0, -float(_RECOUNT_SECONDS)
        try:
            self._client = Client(_address(self._name), timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, LookupError) as error:
            raise PeerpulseError(
                f"Cannot reach a Dask scheduler at {self._name} ({error.__cause__ or error}). Give an address such as"
                " tls://10.0.0.5:8786, or a scheduler file: see docs/cluster.md."
            ) from error

    def run(self, jobs: Jobs[Result]) -> Generator[Result, None, None]:
        with self._explained():
            for result, remarks in in_order(map(self._submit, jobs), self._window):
                for remark in remarks:
                    warnings.warn(remark, PeerpulseWarning, stacklevel=2)
                yield result

    def _submit(self, job: object) -> Any:
        parcel = _Parcel(pickle.dumps(job), _versions(), self._study.absolute(), os.environ.get(FOLDER_VARIABLE))
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
            return self._client.submit(_work, parcel, key=f"peerpulse-{secrets.token_hex(16)}")

    def _window(self) -> int:
        """Workers come and go, as under a batch queue."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
            if not self._threads:
                self._progress.say(f"Waiting for a worker to join {self._name}.")
        return _JOBS_PER_THREAD * self._threads + 1

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker as error:
            raise PeerpulseError(
                f"One unit of work killed several workers in turn, most likely for lack of memory. {_GO_ON}"
            ) from error
        except Exception as error:
            # A request can break off before the client has noticed, and changed its status.
            if isinstance(error, CancelledError | CommClosedError) or self._client.status != "running":
                raise PeerpulseError(f"Lost the connection to the scheduler at {self._name}. {_GO_ON}") from error
            if isinstance(error.__cause__ or error, ModuleNotFoundError) or "deserialization" in str(error):
                raise PeerpulseError(
                    f"The scheduler at {self._name}, or a worker, lacks peerpulse or a package that it needs. Start"
                    " them from the same environment as this command."
                ) from error
            raise


def _address(name: str) -> str:
    """Checked here, since a client that fails on its settings holds up the program's exit."""
    is_file = name.endswith(".json") or Path(name).is_file()
    address = resolve_address(json.loads(Path(name).read_bytes())["address"] if is_file else name)
    secure = Security().get_connection_args("client")["ssl_context"] is not None
    if address.startswith("tls://") and not secure:
        raise ValueError("it needs a certificate, and Dask's settings name none")
    if Security().require_encryption and not address.startswith("tls://"):
        raise ValueError("Dask's settings require TLS")
    is_open = address.startswith(("tcp:", "ws:")) and not ip_address(get_address_host(address)).is_loopback
    if is_open and dask.config.get("distributed.comm.require-encryption") is not False:
        raise PeerpulseError(
            f"The scheduler at {name} has no TLS, so anyone on the network could read the posts and the study's secret."
            " Start it with a certificate, or with --host 127.0.0.1: see docs/cluster.md."
        )
    return address


def _versions() -> str:
    return f"peerpulse {__version__} and Polars {pl.__version__}"


def _work(parcel: _Parcel) -> tuple[Any, list[str]]:
    """On a worker: the job's result, and the warnings that it gave."""
    if parcel.versions != _versions():
        raise PeerpulseError(f"A worker has {_versions()}, where this command has {parcel.versions}. Install the same.")
    if not parcel.study.is_dir():
        raise PeerpulseError(f"A worker cannot see {parcel.study}. Keep the study in a folder that all machines share.")
    if parcel.models:
        os.environ[FOLDER_VARIABLE] = parcel.models
    _catch_warnings()
    _caught.remarks = []
    return pickle.loads(parcel.job)(), _caught.remarks


@cache
def _catch_warnings() -> None:
    """`warnings.catch_warnings` would mix up the jobs of a worker's threads."""
    usual = warnings.showwarning

    def show(message: Warning | str, *details: Any, **more: Any) -> None:
        if isinstance(message, PeerpulseWarning) and hasattr(_caught, "remarks"):
            _caught.remarks.append(str(message))
        else:
            usual(message, *details, **more)

    warnings.showwarning = show
    warnings.simplefilter("always", PeerpulseWarning)
