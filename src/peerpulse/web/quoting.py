"""Checking a quote. It is sent by POST, so that the browser's history does not keep it."""

from flask import Blueprint, render_template, request

from peerpulse.errors import PeerpulseError
from peerpulse.pipeline.browsing_query import Query
from peerpulse.pipeline.browsing_words import tokens
from peerpulse.pipeline.quotes import check_quote
from peerpulse.web.bench import bench
from peerpulse.web.marking import Marker

pages = Blueprint("quoting", __name__)


@pages.route("/quote", methods=["GET", "POST"])
def check() -> str:
    index, source = bench().index(), request.values.get("source", "").strip()
    quote, result, problem = request.form.get("quote", ""), None, None
    post = index.named([source]).get(source)
    if request.method == "POST":
        try:
            result = check_quote(index, quote, source)
            post = result.source or result.first
        except PeerpulseError as error:
            problem = str(error)
    run = "-".join(tokens([result.run])[0]) if result else ""  # words that are joined up are sought as a phrase
    marker = Marker(Query(search=run))
    marked = marker(post, whole=True) if post else None
    return render_template("quote.html", quote=quote, source=source, result=result, problem=problem, marked=marked)
