"""What the sections of a report read: the cohort's posts without their texts, and the labels counted per post."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl

from peerpulse.pipeline import analysing
from peerpulse.pipeline.per_post import results
from peerpulse.report.post_rows import described, with_labels
from peerpulse.report.privacy import TOO_FEW, by_voice, voices
from peerpulse.study.catalogue import Part
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.groups import grouping_columns
from peerpulse.text.richness import MIN_AUTHORS

_MOST_GROUPS = 15
# The longest span, in days, that each period serves.
_PERIODS = {"day": (21, "1d"), "week": (100, "1w"), "month": (3700, "1mo"), "year": (float("inf"), "1y")}


@dataclass(frozen=True)
class Period:
    name: str
    length: str
    starts: pl.Series  # every period of the span, with posts or without
    first: date
    last: date
    strays: int  # dated posts outside the span


@dataclass(frozen=True)
class Counts:
    """The posts that the built-in models have read, those not in English, those with sentences, and the sentences."""

    analysed: int
    foreign: int
    labelled: int
    sentences: int


class Source:
    def __init__(self, folder: StudyFolder, selection: Selection, by: Sequence[str] = ()) -> None:
        self.folder, self.selection = folder, selection
        self._by = list(by)
        self._sums: dict[tuple[str, ...], pl.DataFrame] = {}

    @cached_property
    def groups(self) -> dict[str, str]:
        """Each grouping column of the study, and its name in `posts`."""
        return {name: f"by {name}" for name in self._by or grouping_columns(self.selection.posts())}

    @cached_property
    def period(self) -> Period | None:
        days = self.selection.posts().select(pl.col("time").dt.date().drop_nulls()).collect().to_series()
        if days.is_empty():
            return None
        charted = _without_strays(days)
        first, last = charted.to_frame().select(pl.min("time").alias("first"), pl.max("time")).row(0)
        name, length = next((name, length) for name, (most, length) in _PERIODS.items() if (last - first).days <= most)
        start = pl.Series([first]).dt.truncate(length).item()
        return Period(
            name,
            length,
            pl.date_range(start, last, length, eager=True).alias("period"),
            first,
            last,
            len(days) - len(charted),
        )

    @cached_property
    def _rows(self) -> pl.DataFrame:
        day = pl.col("time").dt.date()
        if span := self.period:
            day = pl.when(day.is_between(span.first, span.last)).then(day.dt.truncate(span.length))
        analysis, sentences = (results(self.folder, analysing.STEP, table) for table in ("analysis", "sentences"))

        def query(part: Part, posts: pl.LazyFrame) -> pl.LazyFrame:
            rows = described(posts, self.groups, day)
            if part in analysis:
                return with_labels(rows, analysis[part], sentences[part])
            return rows.with_columns(english=pl.lit(None, pl.Boolean), sentences=pl.lit(None, pl.UInt32))

        rows = self.selection.by_part(query)
        return rows.with_columns(_largest_groups(rows, alias) for alias in self.groups.values())

    @cached_property
    def posts(self) -> pl.DataFrame:
        """The columns of `post_rows.described`."""
        return self._rows.select(*self.groups.values(), "post", "author", "cluster", "thread", "period")

    @cached_property
    def counts(self) -> Counts:
        english, sentences = pl.col("english"), pl.col("sentences")
        figures = english.count(), (~english).sum(), (sentences > 0).sum(), sentences.cast(pl.Int64).sum()
        return Counts(*self._rows.select(each.alias(str(n)) for n, each in enumerate(figures)).row(0))

    def labelled(self, *by: str) -> pl.DataFrame:
        """The columns of `post_rows.with_labels` and the number of `posts` that have sentences, summed `by_voice`."""
        if by not in self._sums:
            labels = self._rows.lazy().drop(*{*self.posts.columns, "english"} - {*by, "author", "cluster"})
            self._sums[by] = by_voice(labels.filter(pl.col("sentences") > 0).with_columns(posts=1), *by).collect()
        return self._sums[by]

    def labelled_by_half(self) -> pl.DataFrame:
        """`labelled` by whether a period is `late`: after that of the middle post."""
        number = pl.col("period").cast(pl.Int32)
        middle = self._rows.select(number.filter(pl.col("sentences") > 0).median()).item()
        halves = self.labelled("period").lazy().drop_nulls("period").with_columns(late=number > pl.lit(middle))
        return halves.drop("period").group_by("late", "voice", "signed").sum().collect()

    def why_no_labels(self) -> str | None:
        """Why a section on the built-in labels cannot be drawn, if it cannot."""
        if self.posts.is_empty():
            return "No post passes the filters."
        if not self.counts.analysed:
            return "These posts have not been analysed. Run “peerpulse analyze”, then “peerpulse report”."
        if not self.counts.labelled:
            return "None of these posts is in English, and the built-in models read only English."
        signed = self.labelled()["signed"]
        return TOO_FEW if max(signed.sum(), (~signed).sum()) < MIN_AUTHORS else None

    def why_no_trend(self) -> str | None:
        if self.period is None:
            return "No change over time is shown, because the posts have no dates."
        return (
            "No change over time is shown, because the posts are all from one day."
            if len(self.period.starts) < 2
            else None
        )


def _without_strays(days: pl.Series) -> pl.Series:
    """A few pinned posts from years before would squeeze all the others into a corner of every chart."""
    number = days.cast(pl.Int32)
    low, high = np.quantile(number.to_numpy(), [0.02, 0.98], method="nearest")
    if np.ptp(number.to_numpy()) <= 3 * max(high - low, 7):
        return days
    return days.filter(number.is_between(low - (high - low) // 4, high + (high - low) // 4))


def _largest_groups(posts: pl.DataFrame, column: str) -> pl.Expr:
    sizes = posts.select(column, "author").drop_nulls(column).group_by(column).agg(pl.len(), voices=voices())
    named = sizes.filter(pl.col("voices") >= MIN_AUTHORS).cast({column: pl.String})
    named, value = named.sort("len", column, descending=[True, False]), pl.col(column).cast(pl.String)
    shown = value.is_in(named[column].head(_MOST_GROUPS).implode())
    return (
        pl.when(value.is_null())
        .then(pl.lit("(blank)"))
        .when(shown)
        .then(value)
        .otherwise(pl.lit("(other)"))
        .alias(column)
    )
