"""The Flask application: its pages, and what they all do."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, g, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue
from jinja2 import ChoiceLoader, StrictUndefined
from werkzeug.exceptions import HTTPException

from peerpulse.api.study import Study
from peerpulse.errors import PeerpulseError
from peerpulse.report import page as report_page
from peerpulse.text.entities import decoded
from peerpulse.web import coding, overview, quoting, reading, reviewing
from peerpulse.web.bench import Bench, bench
from peerpulse.web.guards import HEADERS
from peerpulse.web.keeping import NotReady

_TABS = {
    "overview.show": "Overview",
    "reading.posts": "Read",
    "coding.choose": "Code",
    "reviewing.topic_list": "Topics",
    "reviewing.death_list": "Deaths",
    "quoting.check": "Quotes",
}
_DAY_SECONDS = 86_400


def create_app(study: Study, coder: str | None = None) -> Flask:
    """It has no guards of its own: serve it inside a `Guard`."""
    app = Flask(__name__)
    app.extensions["bench"] = Bench(app, study, coder)
    app.config["SEND_FILE_MAX_AGE_DEFAULT"] = _DAY_SECONDS
    _set_up_templates(app, study, coder)
    app.register_blueprint(coding.pages)
    if coder is None:
        for pages in (coding.shared_pages, overview.pages, reading.pages, reviewing.pages, quoting.pages):
            app.register_blueprint(pages)
    else:
        app.add_url_rule("/", "home", lambda: redirect(url_for("coding.choose")))
    app.add_url_rule("/report/<any('report.css', 'report.js', 'plotly.min.js'):name>", "asset", _asset)
    app.before_request(_note_version)
    app.before_request(study.folder.check_settled)
    app.after_request(_protect)
    for kind in (PeerpulseError, OSError, HTTPException):
        app.register_error_handler(kind, _problem)
    app.register_error_handler(NotReady, _preparing)
    return app


def _set_up_templates(app: Flask, study: Study, coder: str | None) -> None:
    report = report_page.environment()
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.loader = ChoiceLoader([loader for loader in (app.jinja_env.loader, report.loader) if loader])
    app.jinja_env.filters |= report.filters | {"decoded": decoded}
    app.jinja_env.globals |= {
        "study_name": study.path.resolve().name,
        "study_path": study.path,
        "cohort": [each.description for each in study.selection().filters],
        "tabs": _TABS if coder is None else {"coding.choose": "Code"},
        "only_coder": coder,
        "address": _address,
    }


def _address(endpoint: str, pairs: Iterable[tuple[str, Any]] = (), **more: Any) -> str:
    """Unlike `url_for`, this takes any name, and takes it repeatedly."""
    query = urlencode([(name, value) for name, value in (*pairs, *more.items()) if value is not None])
    return url_for(endpoint) + f"?{query}" * bool(query)


def _asset(name: str) -> Response:
    library = report_page.library()
    return send_file(library if name == library.name else Path(report_page.__file__).with_name("assets") / name)


def _note_version() -> None:
    g.version = bench().version()


def _protect(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint not in ("static", "asset"):
        response.headers["Cache-Control"] = "no-store"  # posts stay out of the browser's cache
    return response


def _problem(error: Exception) -> ResponseReturnValue:
    if isinstance(error, HTTPException):
        return render_template("problem.html", heading=error.name, message=error.description), error.code or 500
    if request.method != "POST" and g.version != bench().version():
        return _preparing(error)  # a command replaced a part that the page was reading
    status = 400 if isinstance(error, PeerpulseError) else 500
    return render_template("problem.html", heading="That did not work", message=str(error)), status


def _preparing(error: Exception) -> ResponseReturnValue:
    return render_template("preparing.html"), 503, {"Retry-After": "2"}
