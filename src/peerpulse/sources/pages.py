"""Reading a platform's answers as they arrive, with no file."""

from typing import Any

import polars as pl

from peerpulse.sources.batch import Batch
from peerpulse.sources.platforms.post import COLUMNS, Context, Entry, Post, post_table
from peerpulse.sources.platforms.walk import entries, platform_of
from peerpulse.sources.posts import PostMaker, tidy


class PageReader:
    """Serves one stream of pages: a Discourse reply finds its parent on an earlier one.

    `site` is a forum's host, which becomes part of its ids. `community` is given to posts that name none, and
    replaces a Discourse category's number; it may be changed between pages.

    >>> PageReader().read({"data": [{"id": "20", "text": "Hello"}], "meta": {"result_count": 1}}).posts["id"].item()
    'x:20'
    """

    def __init__(self, site: str | None = None, community: str | None = None) -> None:
        self.community = community
        self._context = Context(site=site)
        self._maker = PostMaker("UTC", lambda: True)
        self._format, self._row = "API pages", 0

    def read(self, *pages: Any) -> Batch:
        """One batch from decoded JSON answers. A page with no posts adds nothing."""
        self._context.community = self.community
        found: list[Entry] = []
        for page in pages:
            if platform := platform_of(page):
                self._format = platform.name
                found += entries(page, platform, self._context)
        return self.batch(found, self._format)

    def batch(self, found: list[Entry], format: str) -> Batch:
        """One batch from posts that the caller has made."""
        first, self._row = self._row + 1, self._row + len(found)
        if self.community:
            found = [e._replace(community=e.community or self.community) if isinstance(e, Post) else e for e in found]
        frame: pl.DataFrame = tidy(post_table((row, entry, None) for row, entry in enumerate(found, first)))
        posts, rejected, notes = self._maker.make(frame, COLUMNS)
        return Batch(posts, rejected, format, {}, dict(notes))
