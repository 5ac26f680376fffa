"""The one set of filters that narrows a command to some of a study's posts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from peerpulse.errors import PeerpulseError
from peerpulse.sources.filters import Filter, any_of, date_filters, keyword_filter
from peerpulse.sources.options import listed
from peerpulse.study.folder import StudyFolder
from peerpulse.study.key import PSEUDONYM, Key, keeps_identities


@dataclass(frozen=True)
class Cohort:
    """A post must pass every filter that is given. Within `keywords`, or one column's values, any one will do.

    >>> cohort = Cohort(since="2024", until="2024-06", keywords=["metformin", "inject*"], where={"forum": "type2"})
    """

    since: str | date | None = None
    until: str | date | None = None
    keywords: Sequence[str] = ()
    where: Mapping[str, str | Sequence[str]] = field(default_factory=dict)
    exclude_authors: Sequence[str] = ()
    exclude_bots: bool = False
    exclude_moderators: bool = False


class Selection:
    """A cohort, checked against one study. `settings` holds no identity, and makes the same selection again."""

    def __init__(self, folder: StudyFolder, cohort: Cohort | None = None) -> None:
        cohort = cohort or Cohort()
        self._folder = folder
        self.filters: list[Filter] = []
        self.settings: dict[str, Any] = {}
        for day, each in date_filters(cohort.since, cohort.until):
            self._add(each.name, day, each.description, each.passes)
        if keywords := listed(cohort.keywords):
            mentions = keyword_filter(keywords, "--keyword")
            self._add("keywords", keywords, mentions.description, mentions.passes)
        for name, values in cohort.where.items():
            self._where(name, listed(values))
        if names := listed(cohort.exclude_authors):
            authors = self._stored("author", names)
            passes = ~pl.col("author").str.to_lowercase().is_in([name.lower() for name in authors]).fill_null(False)
            self._add("exclude_authors", authors, f"are not by {len(authors)} excluded author(s)", passes)
        for role in ("bot", "moderator"):
            if getattr(cohort, f"exclude_{role}s"):
                self._add(f"exclude_{role}s", True, f"are not by a {role}", pl.col("author_role") != role)

    def narrow(self, posts: pl.LazyFrame) -> pl.LazyFrame:
        """Filter posts. A part that lacks a column has no post with a value in it."""
        if not self.filters:
            return posts
        absent = [name for name in self.settings.get("where", {}) if name not in posts.collect_schema()]
        widened = posts.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
        return widened.filter(*(each.passes for each in self.filters))

    def posts(self) -> pl.LazyFrame:
        return self.narrow(self._folder.scan("posts"))

    def restrict(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """The cohort's rows of a table that is derived from the posts and has a `post_id`; any other table whole."""
        if not self.filters or "post_id" not in (columns := rows.collect_schema()) or "is_repost" in columns:
            return rows
        return rows.join(self.posts().select(post_id="id"), on="post_id", how="semi", maintain_order="left")

    def _add(self, name: str, setting: Any, description: str, passes: pl.Expr) -> None:
        self.settings[name] = setting
        self.filters.append(Filter(name.replace("_", " "), description, passes.fill_null(False)))

    def _where(self, name: str, values: list[str]) -> None:
        columns = [
            c for c, kind in self._folder.scan("posts").collect_schema().items() if kind in (pl.String, pl.Boolean)
        ]
        column = name if name in columns else next((c for c in columns if c.casefold() == name.casefold()), None)
        if column is None:
            raise PeerpulseError(f"--where: the posts have no column {name!r}. Choose from: {', '.join(columns)}.")
        values = self._stored(column, values)
        personal = column in ("id", "thread_id", "parent_id", "author", "text") or re.search(
            PSEUDONYM, " ".join(values)
        )
        shown = f"one of {len(values)} chosen value(s)" if personal else any_of(values)
        passes = _folded(column).is_in([value.lower() for value in values])
        self._add("where", self.settings.get("where", {}) | {column: values}, f"have {shown} as their {column}", passes)

    def _stored(self, column: str, values: list[str]) -> list[str]:
        """The values as the study holds them: an account's name becomes its pseudonym. A typo is an error."""
        held = self._folder.scan("posts").select(_folded(column).drop_nulls().unique()).collect().to_series()
        hidden = not keeps_identities(self._folder) and held.str.contains(f"^{PSEUDONYM}$").any()
        stored = []
        for value in values:
            known = value.lower() in held or not hidden
            stored.append(value if known else Key(self._folder).account(value))
            if stored[-1].lower() not in held:
                some = (
                    ""
                    if hidden or column == "author"
                    else f" It has: {', '.join(held.sort().head(12).str.slice(0, 40))}."
                )
                raise PeerpulseError(f"No post has {value!r} as its {column}.{some}")
        return stored


def _folded(column: str) -> pl.Expr:
    return pl.selectors.by_name(column).as_expr().cast(pl.String).str.to_lowercase()
