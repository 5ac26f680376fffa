"""Reading: the posts that pass a search and filters, a post in its thread, and taking the selection out."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from flask import Blueprint, Response, abort, render_template, request

from peerpulse.pipeline.browsing import QUICK_COUNT, Index, Post
from peerpulse.pipeline.browsing_query import Query
from peerpulse.study.export import write_table
from peerpulse.web.bench import bench
from peerpulse.web.marking import Marker
from peerpulse.web.naming import kind_name, value_name

pages = Blueprint("reading", __name__)
_NOT_FILTERS = ("after", "before", "post")
_ORDER = ("polarity", "factuality", "emotion", "themes", "topic", "drug", "symptom", "condition", "procedure", "code")
_ON_CARDS = ("column", "themes", "topic", "code")
_MOST_OPTIONS, _DEEPEST, _CHUNK = 200, 4, 2**20


@pages.get("/read")
def posts() -> str:
    query, index, topics = _query(), bench().index(), bench().topic_labels()
    before = request.args.get("before", type=int)
    page = index.page(query, request.args.get("after", before, type=int), back=before is not None)
    pairs, marker = query.pairs(), Marker(query)
    chips = [
        (kind_name(kind), value_name(kind, value, topics), [pair for pair in pairs if pair != (kind, value)])
        for kind, value in pairs
        if kind != "order"
    ]
    return render_template(
        "read.html",
        query=query,
        pairs=pairs,
        chips=chips,
        menus=_menus(index, query, topics),
        page=page,
        marked=[marker(post) for post in page.posts],
        contexts=index.contexts(page.posts),
        count=index.count(query, quick=True) if page.has_earlier or page.has_later else len(page.posts),
        quick_count=QUICK_COUNT,
        **_cards(index, marker, topics),
    )


@pages.get("/read/count")
def count() -> str:
    return f"{bench().index().count(_query()):,}"


@pages.get("/thread")
def thread() -> str:
    query, index = _query(), bench().index()
    name = request.args.get("post", "")
    post = index.named([name]).get(name) or abort(404, "The study has no such post.")
    page, marker = index.thread(post), Marker(query)
    return render_template(
        "thread.html",
        post=post,
        pairs=query.pairs(),
        page=page,
        nested=[(marker(each, whole=True), depth, above) for each, depth, above in _nested(page.posts)],
        **_cards(index, marker, bench().topic_labels()),
    )


@pages.get("/read/posts.<any(xlsx, csv):ending>")
def export(ending: str) -> Response:
    index = bench().index()
    rows = bench().folder.scan("posts").filter(pl.col("id").is_in(index.ids(_query()).implode()))

    def content() -> Iterator[bytes]:
        # In the study's cache, since the file holds posts.
        with TemporaryDirectory(dir=index.path.parent) as scratch:
            path = Path(scratch, f"posts.{ending}")
            write_table(rows, path)
            yield b""
            with path.open("rb") as file:
                yield from iter(lambda: file.read(_CHUNK), b"")

    chunks = content()
    next(chunks)  # a refusal must come before the response begins
    headers = {"Content-Disposition": f"attachment; filename=posts.{ending}"}
    return Response(chunks, headers=headers, mimetype="application/octet-stream")


def _query() -> Query:
    return Query.parse(pair for pair in request.args.items(multi=True) if pair[0] not in _NOT_FILTERS)


def _menus(index: Index, query: Query, topics: dict[str, str]) -> list[tuple[str, str, list[tuple[str, str]]]]:
    """For each kind of tag: its name, and the commonest values that are not yet chosen."""

    def place(kind: str) -> tuple[int, str]:
        family = kind.partition(":")[0]
        return _ORDER.index(family) if family in _ORDER else len(_ORDER), kind

    menus = []
    for kind in sorted(index.values, key=place):
        values = [value for value in index.values[kind][:_MOST_OPTIONS] if value not in query.tags.get(kind, ())]
        options = sorted(((value, value_name(kind, value, topics)) for value in values), key=lambda o: o[1].casefold())
        menus.append((kind, kind_name(kind), options))
    return menus


def _cards(index: Index, marker: Marker, topics: dict[str, str]) -> dict[str, Any]:
    def tags(post: Post) -> list[tuple[str, list[tuple[str, str, str]]]]:
        kinds = [kind for family in _ON_CARDS for kind in index.values if kind.partition(":")[0] == family]
        values = {kind: [(k, v, value_name(k, v, topics)) for k, v in post.tags if k == kind] for kind in kinds}
        return [(kind_name(kind), some) for kind, some in values.items() if some]

    return {"tags_of": tags, "by_labels": marker.by_labels, "has_concepts": "drug" in index.values}


def _nested(posts: list[Post]) -> Iterator[tuple[Post, int, Post | None]]:
    """Each reply under its parent, with its depth. Only an earlier post counts as a parent, so no loop can form."""
    earlier: dict[str | None, Post] = {}
    replies: dict[str | None, list[Post]] = {}
    for post in posts:
        replies.setdefault(post.parent_id if post.parent_id in earlier else None, []).append(post)
        earlier[post.id] = post

    def below(parent: Post | None, depth: int) -> Iterator[tuple[Post, int, Post | None]]:
        for post in replies.get(parent.id if parent else None, []):
            yield post, min(depth, _DEEPEST), parent
            yield from below(post, depth + 1)

    return below(None, 0)
