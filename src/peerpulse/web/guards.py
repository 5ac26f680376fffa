"""Who may use the workbench: a browser on this machine that was given its address.

The token is the first part of every path, and not a cookie, which a browser would also send to other programs that
listen on this machine.
"""

import secrets
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.utils import redirect
from werkzeug.wrappers import Response

LOOPBACK = "127.0.0.1"
HEADERS = {
    # Plotly styles its charts inline. No script may be, so markup in a post could not run even if it got through.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self'"
    " data: blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self.token = secrets.token_urlsafe(24)
        self._ticket: str | None = None

    def ticket(self) -> str:
        """A path that leads in once. A browser's command line holds it, and other users can read command lines."""
        self._ticket = secrets.token_urlsafe(24)
        return self._ticket

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        given, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if why := _foreign(environ):
            return _refusal(why)(environ, start_response)
        if self._ticket and _same(given, self._ticket):
            self._ticket = None
            return redirect(f"/{self.token}/")(environ, start_response)
        if not _same(given, self.token):
            why = "Open the whole address that “peerpulse serve” printed. It is a new one each time."
            return _refusal(why)(environ, start_response)
        return self._app(environ | {"SCRIPT_NAME": f"/{given}", "PATH_INFO": slash + rest}, start_response)


def _foreign(environ: WSGIEnvironment) -> str | None:
    """The port is not compared, so that an SSH tunnel may use another."""
    host, origin = environ.get("HTTP_HOST", ""), environ.get("HTTP_ORIGIN")
    if host.partition(":")[0] not in (LOOPBACK, "localhost"):
        return f"The workbench answers only as {LOOPBACK} or localhost."
    if origin != f"http://{host}" and (origin is not None or environ["REQUEST_METHOD"] not in ("GET", "HEAD")):
        return "The workbench takes requests only from its own pages."
    return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _refusal(why: str) -> Response:
    return Response(why, 403, HEADERS, mimetype="text/plain")
