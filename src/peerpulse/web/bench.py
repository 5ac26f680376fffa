"""What the pages share: the study, and what is kept of it between requests."""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from flask import Flask, current_app, g

from peerpulse.api.study import Study
from peerpulse.pipeline import topics
from peerpulse.pipeline.browsing import Index
from peerpulse.pipeline.browsing_coding import Texts
from peerpulse.pipeline.units import contents
from peerpulse.web.keeping import Kept

Value = TypeVar("Value")
_TICK_SECONDS = 0.02


@dataclass(frozen=True)
class _Standing:
    version: Hashable
    posts: frozenset[str]
    index: Path


class Bench:
    def __init__(self, app: Flask, study: Study, coder: str | None) -> None:
        self.study, self.folder, self.coder = study, study.folder, coder
        self.texts = Texts(study.folder)
        self._app = app
        self._index = Kept(study.search_index)
        self._kept: dict[Hashable, Kept[Any]] = {}
        self._last: _Standing | None = None

    def version(self) -> Hashable:
        return _version(self.folder.path / "catalogue.sqlite")

    def start_indexing(self) -> None:
        standing = self._standing()
        self._index.start(standing.index, standing.posts)

    def index(self) -> Index:
        standing = self._standing()
        self._index.drop(lambda index: not index.path.is_file())
        return self._noted(self._index.get(standing.index, standing.posts))

    def kept(self, make: Callable[[Study], Value], *, entries: bool = True) -> Value:
        """What `make` gives, made again when the study's results change or, with `entries`, what people entered."""
        standing = self._standing()
        kept = self._kept.setdefault(make, Kept(partial(self._make, make)))
        state = standing.version, entries and _version(self.folder.entries)
        value: Value = self._noted(kept.get(state, standing.posts))
        return value

    def topic_labels(self) -> dict[str, str]:
        return self.kept(topic_labels)

    def _make(self, make: Callable[[Study], Value]) -> Value:
        with self._app.app_context():
            return make(self.study)

    def _standing(self) -> _Standing:
        """Listing a large study's parts takes longer than a page, so it waits for the catalogue to change."""
        version = self.version()
        if self._last is None or self._last.version != version:
            self._last = _Standing(version, frozenset(contents(self.folder, "posts")), self.study.search_index_path())
        return self._last

    @staticmethod
    def _noted(result: tuple[Value, bool]) -> Value:
        g.behind = g.get("behind") or not result[1]
        return result[0]


def bench() -> Bench:
    shared: Bench = current_app.extensions["bench"]
    return shared


def _version(database: Path) -> Hashable:
    """A file's time is coarse: one that changed a moment ago may change again unseen, so its tick is waited out."""
    if not database.is_file():
        return None
    status = database.stat()
    time.sleep(min(_TICK_SECONDS, max(0, status.st_mtime + _TICK_SECONDS - time.time())))
    return status.st_mtime_ns, status.st_size


def topic_labels(study: Study) -> dict[str, str]:
    if not study.folder.has("topics"):
        return {}
    rows = topics.named(study.folder, "topics").select("topic", "label").collect().rows()
    return {str(topic): label for topic, label in rows}
