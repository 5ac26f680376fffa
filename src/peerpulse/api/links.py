"""Following the links in posts."""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from peerpulse.api.base import File, StudyBase, Views
from peerpulse.pipeline import links
from peerpulse.pipeline.units import StepState


class LinkMethods(StudyBase):
    def links(
        self,
        *,
        warc: File | Sequence[File] = (),
        allow_private: bool = False,
        delay: float = 1.0,
        workers: int = 16,
        retry: bool = False,
    ) -> pl.DataFrame:
        """Fill `pages`, `post_pages` and `link_outcomes`, and return how many distinct links had each outcome.

        With `warc` the pages come from those files and the network is not used. Failures that may pass, such as a
        time-out, are tried again on every call; `retry` tries all the others too.

        >>> Study("autism").links(delay=2)  # doctest: +SKIP
        """
        from peerpulse.pipeline.links_fetching import LinkOptions, follow_links

        files = [Path(file).expanduser() for file in ([warc] if isinstance(warc, str | os.PathLike) else warc)]
        options = LinkOptions(files, allow_private, delay, workers, retry)
        follow_links(self.folder, self.selection(), options, self.progress)
        outcomes = self.scan("link_outcomes").unique("link").select(outcome=pl.col("reason").fill_null("page"))
        pages = self.scan("post_pages").select(pl.col("url").n_unique()).collect().item()
        counts = outcomes.group_by("outcome").len("links").sort("links", "outcome", descending=[True, False]).collect()
        self.progress.say(f"{counts['links'].sum():,} distinct link(s) lead to {pages:,} page(s).")
        return counts

    def _views(self) -> Views:
        views = super()._views()
        if {"pages", "post_pages"} <= views.keys():
            views["pages"] = lambda: (
                self.folder.scan("pages").drop("digest").join(self.scan("post_pages"), on="url", how="semi")
            )
        return views

    def _states(self) -> list[StepState | None]:
        return [links.state(self.folder), *super()._states()]
