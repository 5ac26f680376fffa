"""Searching the posts, and checking a quote against them."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from peerpulse.api.base import StudyBase
from peerpulse.report import writing

if TYPE_CHECKING:
    from peerpulse.pipeline.browsing import Index
    from peerpulse.pipeline.quotes import QuoteCheck
    from peerpulse.report.source import Source


class WorkbenchMethods(StudyBase):
    def check_quote(self, quote: str, *, source: str | None = None) -> "QuoteCheck":
        """Whether a quote could be traced to a post of the study, in the cohort or not. `source` is that post's id.

        >>> Study("diabetes").check_quote("The pump gave me my nights back").traceable  # doctest: +SKIP
        """
        from peerpulse.pipeline.quotes import check_quote

        return check_quote(self.search_index(), quote, source)

    def search_index(self) -> "Index":
        """The index behind the workbench, made first if the study has changed."""
        from peerpulse.pipeline.browsing import Index
        from peerpulse.pipeline.browsing_index import ensure_index

        path = self.search_index_path()
        ensure_index(self.folder, self.selection(), path, self._charted_tags, self.progress)
        return Index(path)

    def search_index_path(self) -> Path:
        from peerpulse.pipeline.browsing_index import index_path

        return index_path(self.folder, [repr(self.cohort), self._last_groups()])

    def report_source(self) -> "Source":
        """What the report's sections read, grouped as the last report was."""
        from peerpulse.report.source import Source

        return Source(self.folder, self.selection(), self._last_groups())

    def _last_groups(self) -> list[str]:
        last = self.folder.catalogue.setting(writing.STEP)
        return last["options"]["by"] if last else []

    def _charted_tags(self) -> Iterator[pl.DataFrame]:
        """Groups and domains as the report's charts have them, so that a bar and its posts agree."""
        from peerpulse.report.sections.links import shared_links

        source = self.report_source()
        for name, column in source.groups.items():
            value = pl.selectors.by_name(column).as_expr().cast(pl.String)
            yield source.posts.select("post", kind=pl.lit(f"column:{name}"), value=value)
        links = shared_links(source, self.folder.has("link_outcomes"))
        yield links.select("post", kind=pl.lit("domain"), value="domain").drop_nulls()
