"""Reviewing what the analyses found: naming topics, and deciding on death candidates."""

import re
from typing import Any

import polars as pl
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from peerpulse.api.study import Study
from peerpulse.pipeline import deaths, deaths_review, topics
from peerpulse.pipeline.browsing_query import Query, event_name
from peerpulse.study.key import PSEUDONYM, Key
from peerpulse.study.verdicts import CONFIRMED, DISMISSED
from peerpulse.web.bench import bench
from peerpulse.web.marking import Marker

pages = Blueprint("reviewing", __name__)
_WAITING, _PER_PAGE = "waiting", 10


@pages.get("/topics")
def topic_list() -> str:
    folder, rows, events = bench().folder, [], []
    if folder.has("topics"):
        generated = folder.scan("topics").select("topic", generated="label")
        rows = topics.named(folder, "topics").join(generated, on="topic", maintain_order="left").collect().to_dicts()
        events = topics.named(folder, "topic_events").with_columns(event_name()).collect().to_dicts()
    return render_template("topics.html", topics=rows, events=events, state=topics.state(folder))


@pages.post("/topics/<int:topic>")
def rename(topic: int) -> ResponseReturnValue:
    bench().study.rename_topic(topic, request.form["name"])
    return redirect(url_for(".topic_list", saved=topic, _anchor=f"topic-{topic}"), 303)


@pages.get("/deaths")
def death_list() -> str:
    if not bench().folder.has(deaths.FINDINGS):
        return render_template("deaths.html", counts=None)
    everyone, stale = bench().kept(_candidates)
    status, start = request.args.get("status", _WAITING), max(0, min(request.args.get("from", 0, int), len(everyone)))
    chosen, names = everyone.filter(status=status), bench().kept(_account_names, entries=False)
    return render_template(
        "deaths.html",
        counts={name: len(everyone.filter(status=name)) for name in (_WAITING, CONFIRMED, DISMISSED)},
        status=status,
        stale=stale,
        candidates=[_with_posts(row) for row in chosen.slice(start, _PER_PAGE).to_dicts()],
        earlier=max(0, start - _PER_PAGE) if start else None,
        later=start + _PER_PAGE if start + _PER_PAGE < len(chosen) else None,
        reveal=lambda text: re.sub(PSEUDONYM, lambda found: names.get(found[0], found[0]), text),
    )


@pages.post("/deaths")
def decide() -> ResponseReturnValue:
    form = request.form
    if not deaths_review.decide(bench().folder, form["subject"], form["verdict"] or None, form.get("note") or None):
        abort(404, "The last search for deaths did not meet this person.")
    return redirect(url_for(".death_list", status=form["status"], saved=form["verdict"] or _WAITING), 303)


def _candidates(study: Study) -> tuple[pl.DataFrame, str | None]:
    found = deaths_review.candidates(study.folder).with_columns(pl.col("status").replace(deaths_review.NEW, _WAITING))
    posts = study.folder.scan(deaths.EVIDENCE).group_by(subject="author").agg(evidence=pl.struct("post_id", "words"))
    return found.join(posts.collect(), on="subject", how="left", maintain_order="left"), deaths.why_stale(study.folder)


def _account_names(study: Study) -> dict[str, str]:
    """A reviewer must know who is meant, which only the holder of the study's key can."""
    if not (study.key_file and study.key_file.is_file()):
        return {}
    return {pseudonym: name for pseudonym, name in Key(study.folder).identities().items() if pseudonym[:5] == "user_"}


def _with_posts(candidate: dict[str, Any]) -> dict[str, Any]:
    words = {each["post_id"]: each["words"] for each in candidate["evidence"] or []}
    posts = sorted(bench().index().named(list(words)).values(), key=lambda post: post.number)
    return candidate | {"evidence": [Marker(Query(), words[post.id])(post) for post in posts]}
