"""What the sections of a report read: the cohort's posts without their texts, and the labels counted per post."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, partial

import numpy as np
import polars as pl

from peerpulse.report.post_rows import POSTS, PostRows, narrow
from peerpulse.report.privacy import TOO_FEW, by_voice, voices
from peerpulse.study.cohort import Selection
from peerpulse.study.folder import StudyFolder
from peerpulse.study.groups import grouping_columns
from peerpulse.text.richness import MIN_AUTHORS
from peerpulse.workers import Threads

_MOST_GROUPS, _POSTS_AT_ONCE = 15, 100_000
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
    """The posts that the built-in models have read, those not in English, those with sentences, the sentences,
    and the posts that were searched for concepts."""

    analysed: int
    foreign: int
    labelled: int
    sentences: int
    searched: int


class Source:
    def __init__(self, folder: StudyFolder, selection: Selection, by: Sequence[str] = ()) -> None:
        self.folder, self.selection = folder, selection
        self._by = list(by)

    @cached_property
    def groups(self) -> dict[str, str]:
        """Each grouping column of the study, and its name in `posts`."""
        return {name: f"by {name}" for name in self._by or grouping_columns(self.selection.posts())}

    @cached_property
    def rows(self) -> PostRows:
        return PostRows(self.folder, self.selection, list(self.groups))

    @cached_property
    def _dated(self) -> pl.DataFrame:
        return self.rows.read(POSTS)

    @cached_property
    def period(self) -> Period | None:
        days = self._dated["day"].drop_nulls()
        if days.is_empty():
            return None
        charted = _without_strays(days)
        first, last = charted.to_frame().select(pl.min("day").alias("first"), pl.max("day")).row(0)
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
        day, rows = pl.col("day"), self._dated
        if span := self.period:
            day = pl.when(day.is_between(span.first, span.last)).then(day.dt.truncate(span.length))
        groups = (_largest_groups(rows, alias) for alias in self.groups.values())
        return rows.with_columns(*groups, period=day).drop("day")

    @cached_property
    def posts(self) -> pl.DataFrame:
        """`post`, `author`, `cluster` and `thread` as in `PostRows`, with `period` and the largest groups."""
        return self._rows.select(*self.groups.values(), "post", "author", "cluster", "thread", "period")

    @cached_property
    def counts(self) -> Counts:
        english, sentences = pl.col("english"), pl.col("sentences")
        figures = (
            english.count(),
            (~english).sum(),
            (sentences > 0).sum(),
            sentences.cast(pl.Int64).sum(),
            pl.col("searched").count(),
        )
        return Counts(*self._rows.select(each.alias(str(n)) for n, each in enumerate(figures)).row(0))

    def labelled(self, by: str | None = None) -> pl.LazyFrame:
        """The labels of `PostRows` and the number of `posts` that have sentences, summed `by_voice`.

        `by` is a group's column, `period`, or `late`: whether the period is after that of the middle post.
        """
        return pl.concat(_wide(each[by]) for each in self._sums)

    @cached_property
    def _sums(self) -> list[dict[str | None, pl.DataFrame]]:
        """A share of the voices at a time, which bounds the memory of grouping."""
        labelled = pl.col("sentences") > 0
        middle = self._rows.select(pl.col("period").cast(pl.Int32).filter(labelled).median()).item()
        rows, count = self._rows.drop("post", "thread", "english", "searched"), len(self._rows) // _POSTS_AT_ONCE + 1
        shares = rows.select(pl.when(labelled).then(pl.col("cluster") % count)).to_series().shrink_dtype()
        groups = list(self.groups.values())
        return list(Threads().run(partial(_summed, rows.filter(shares == n), groups, middle) for n in range(count)))

    def why_no_labels(self) -> str | None:
        """Why a section on the built-in labels cannot be drawn, if it cannot."""
        if self.posts.is_empty():
            return "No post passes the filters."
        if not self.counts.analysed:
            return "These posts have not been analysed. Run “peerpulse analyze”, then “peerpulse report”."
        if not self.counts.labelled:
            return "None of these posts is in English, and the built-in models read only English."
        signed = self.labelled().select("signed").collect().to_series()
        return TOO_FEW if max(signed.sum(), (~signed).sum()) < MIN_AUTHORS else None

    def why_no_trend(self) -> str | None:
        if self.period is None:
            return "No change over time is shown, because the posts have no dates."
        return (
            "No change over time is shown, because the posts are all from one day."
            if len(self.period.starts) < 2
            else None
        )


def _summed(rows: pl.DataFrame, groups: list[str], middle: float | None) -> dict[str | None, pl.DataFrame]:
    keys, posts = {"period", *groups}, _wide(rows).with_columns(posts=pl.lit(1, pl.UInt32))
    sums: dict[str | None, pl.DataFrame] = {by: by_voice(posts.drop(keys - {by}), by).collect() for by in keys}
    halves = sums["period"].with_columns(late=pl.col("period").cast(pl.Int32) > pl.lit(middle)).drop("period")
    halves = halves.group_by("late", "voice", "signed").sum()
    sums |= {"late": halves.drop_nulls("late"), None: halves.drop("late").group_by("voice", "signed").sum()}
    return {by: narrow(each.drop("voice"), each.select(pl.col(pl.UInt32)).columns) for by, each in sums.items()}


def _wide(counts: pl.DataFrame) -> pl.LazyFrame:
    """Counts are held `narrow`, and would overflow if they were added so."""
    return counts.lazy().cast(dict.fromkeys((pl.UInt8, pl.UInt16), pl.UInt32))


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
    shown = named.sort("len", column, descending=[True, False])[column].head(_MOST_GROUPS)
    names, value = pl.Enum(sorted({*shown, "(blank)", "(other)"})), pl.col(column)
    rest = pl.when(value.is_null()).then(pl.lit("(blank)", names)).otherwise(pl.lit("(other)", names))
    return pl.coalesce(value.cast(names, strict=False), rest).alias(column)
