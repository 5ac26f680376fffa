"""Serving the workbench on the loopback address."""

import logging
import threading
import webbrowser
from contextlib import suppress
from typing import Self

from waitress import wasyncore
from waitress.server import create_server

from peerpulse.api.study import Study
from peerpulse.coding.codebook import check_name
from peerpulse.errors import PeerpulseError
from peerpulse.web.app import create_app
from peerpulse.web.guards import LOOPBACK, Guard

_LARGEST_REQUEST = 200_000


class Workbench:
    """Serves at `url` inside a `with` block. With a `coder` it offers only coding, as that person.

    >>> with Workbench(Study("diabetes")) as workbench:  # doctest: +SKIP
    ...     workbench.open_browser()
    ...     workbench.wait()
    """

    def __init__(self, study: Study, *, port: int = 0, coder: str | None = None) -> None:
        study.folder.scan("posts")
        study.selection()
        if coder is not None:
            check_name("coder", coder)
        self._guard = Guard(create_app(study, coder))
        self._sockets: dict[int, object] = {}
        # Requests that wait their turn are no news to the user.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        try:
            self._server = create_server(
                self._guard, self._sockets, host=LOOPBACK, port=port, threads=6, max_request_body_size=_LARGEST_REQUEST
            )
        except OSError as error:
            raise PeerpulseError(f"Cannot use port {port} ({error.strerror}). Leave --port out.") from error
        self._origin = f"http://{LOOPBACK}:{self._server.effective_port}"
        self.url = f"{self._origin}/{self._guard.token}/"
        self._thread = threading.Thread(target=self._server.run, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._server.task_dispatcher.shutdown(timeout=2)
        # Sockets are closed by the thread that polls them, whose loop then ends.
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._sockets))
        self._thread.join(2)

    def open_browser(self) -> None:
        webbrowser.open(f"{self._origin}/{self._guard.ticket()}")

    def wait(self) -> None:
        """Until Ctrl+C. On Windows an endless join would not notice that."""
        with suppress(KeyboardInterrupt):
            while self._thread.is_alive():
                self._thread.join(0.5)
